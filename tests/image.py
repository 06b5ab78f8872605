"""Images in the lab's registry, each built once for all the workers of a run."""

import fcntl
import hashlib
import os
import subprocess
import tempfile
from pathlib import Path

import pytest

from builds import buildah_environment, fetch
from harness import BUILD, ROOT


def is_published(lab, name, tag):
    accepted = {"Accept": "application/vnd.oci.image.manifest.v1+json"}
    return fetch(f"http://{lab.registry}/v2/{name}/manifests/{tag}", "HEAD", **accepted)


def publish(lab, name, sources, build):
    """The name for Pods. `build(run, local_name)` is called if those files are new."""
    versions = [(str(source), os.stat(source).st_mtime_ns) for source in sources]
    tag = hashlib.sha256(repr(versions).encode()).hexdigest()[:12]
    with open(lab.folder / f"{name}.lock", "w") as lock, tempfile.TemporaryDirectory() as store:
        fcntl.flock(lock, fcntl.LOCK_EX)
        environment = os.environ | buildah_environment(Path(store))

        def run(*command):
            return subprocess.check_output(command, env=environment, text=True).strip()

        if not is_published(lab, name, tag):
            build(run, name)
            target = f"docker://{lab.registry}/{name}:{tag}"
            flags = ["--quiet", "--tls-verify=false", "--compression-level=1"]
            run("buildah", "push", *flags, name, target)
    return f"{lab.registry}/{name}:{tag}"


def publish_muster(lab, program):
    script = ROOT / "scripts/build-image"
    return publish(lab, "muster", [program, script], lambda run, name: run(script, program, name))


@pytest.fixture(scope="session")
def image(lab):
    """What `make image` builds."""
    return publish_muster(lab, BUILD / "muster")
