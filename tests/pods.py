"""What the tests of Jobs share: an operator with an image, a volume, and reading what Jobs leave."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from image import publish
from operators import action, actions_of, eventually

STORAGE = '[storage]\ndriver = "overlay"\ngraphroot = "/var/lib/c"\nrunroot = "/run/c"\n'
RESTRICTED = {"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}}


def shell(name, script, **more):
    return action(name, "shell", script=script) | more


def finish(space, plan):
    """Its actions, by name, once it has come to any end."""
    name = plan["metadata"]["name"]
    space.apply(plan)
    ends = ("Succeeded", "Failed", "Cancelled", "Invalid", "Superseded")
    eventually(lambda: space.status(name).get("state") in ends, lambda: space.status(name))
    assert space.status(name)["state"] != "Invalid", space.status(name)
    return actions_of(space.status(name))


def failures(actions):
    return {name: step["message"] for name, step in actions.items() if step["state"] != "Succeeded"}


def kept_logs(space):
    """Without the notes on a Pod's start, which depend on the kubelet's timing."""
    found = (item["data"] for item in space.get("configmaps") if "log" in item.get("data", {}))
    return {
        data["action"].partition("/")[2]: re.sub(r"(?m)^\S+ waits for its Pod.*\n", "", data["log"])
        for data in found
    }


def await_tidiness(space):
    def leftovers():
        orders = [item for item in space.get("configmaps") if "order.json" in item.get("data", {})]
        return space.get("jobs") + orders

    eventually(lambda: not leftovers(), leftovers)


def bring(program, folder):
    """Puts a large program where Pods see it, without the time that an image of it would take."""
    folder.mkdir(exist_ok=True)
    source = os.path.realpath(program)
    try:
        os.link(source, folder / os.path.basename(program))
    except OSError:
        shutil.copy(source, folder / os.path.basename(program))


@pytest.fixture
def operate_jobs(operate, image):
    """Starts an operator with these settings of `jobs`."""

    def start(*flags, env=(), **settings):
        named = {f"MUSTER_JOBS_{name.upper()}": str(value) for name, value in settings.items()}
        return operate(*flags, env={"MUSTER_JOBS_IMAGE": image} | named | dict(env))

    return start


@pytest.fixture
def volume(space, tmp_path):
    """The folder of a PersistentVolume whose storage class is named as the namespace is."""
    folder = tmp_path / "volume"
    folder.mkdir()
    folder.chmod(0o777)
    spec = {
        "storageClassName": space.name,
        "capacity": {"storage": "1Gi"},
        "accessModes": ["ReadWriteOnce"],
        "hostPath": {"path": str(folder)},
    }
    body = {"metadata": {"name": space.name}, "spec": spec}
    space.api.send("POST", "/api/v1/persistentvolumes", body)
    yield folder
    space.api.send("DELETE", f"/api/v1/persistentvolumes/{space.name}")


@pytest.fixture(scope="session")
def bare_image(lab):
    """No shell and no program: only buildah's libraries. Its PATH is /workspace/bin."""
    buildah = shutil.which("buildah")

    def build(run, name):
        container = run("buildah", "from", "scratch")
        root = run("buildah", "mount", container)
        words = subprocess.check_output(["ldd", buildah], text=True).split()
        files = [word for word in words if word.startswith("/")] + ["/etc/containers/policy.json"]
        run("cp", "--dereference", "--parents", *files, root)
        Path(root, "etc/passwd").write_text("root:x:0:0::/tmp:\n")
        Path(root, "etc/containers/storage.conf").write_text(STORAGE)
        run("mkdir", "-p", f"{root}/var/tmp")
        run("buildah", "config", "--env", "PATH=/workspace/bin", container)
        run("buildah", "commit", "--quiet", container, name)

    return publish(lab, "bare", [buildah, __file__], build)
