"""The operator as `helm install` puts it into the cluster."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from builds import use_trivy
from harness import ROOT
from operators import action, actions_of, config_map, eventually, plan_object
from pods import bring

CHART = ROOT / "deploy/chart"
ASK = "#!/bin/sh\ncat >/workspace/asking; mv /workspace/asking /workspace/asked; echo; echo\n"


@pytest.fixture
def install(cluster, space, new_space, image, project):
    """Installs a release that is named as the test's namespace, and gives its own namespace."""
    system = new_space("system", **{"pod-security.kubernetes.io/enforce": "restricted"})

    def helm(*arguments):
        command = [cluster.lab.bin / "helm", *map(str, arguments), "--namespace", system.name]
        done = subprocess.run(command, env=project.env, capture_output=True, text=True)
        assert done.returncode == 0 and not done.stderr, done.stderr

    def install(**values):
        given = project.write("values.json", json.dumps(values | {"namespaces": [space.name]}))
        helm("install", space.name, CHART, "--skip-crds", "--set", f"image={image}", "-f", given)
        return system

    yield install
    for pod in system.get("pods"):
        with space.api.open("GET", system.path("pods", f"{pod['metadata']['name']}/log")) as log:
            print(log.read().decode())
    helm("uninstall", space.name, "--ignore-not-found")


def leaders(system):
    pods = [pod["metadata"] for pod in system.get("pods")]
    return [pod["name"] for pod in pods if "planifest.io/leader" in pod["labels"]]


def kill_container(system, name):
    """As a crash would, with no chance to give up the Lease."""
    (container,) = system.get("pods", name)["status"]["containerStatuses"]
    identifier = container["containerID"].rpartition("/")[2]
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if identifier in (process / "cgroup").read_text():
                return os.kill(int(process.name), 9)
        except OSError:
            continue
    pytest.fail(f"the Pod {name} has no process")


def prepare_workspace(project, folder):
    use_trivy(project)
    shutil.copytree(project.env["TRIVY_CACHE_DIR"], folder / "cache")
    subprocess.run(["chown", "-R", "65532", folder / "cache"], check=True)
    for program in ("trivy", "buildah", "docker-registry"):
        bring(shutil.which(program, path=project.env["PATH"]), folder / "bin")
    files = {
        "source/Makefile": "lint:\n\ttest -s Dockerfile\n",
        "source/Dockerfile": "FROM scratch\nCOPY Makefile /\n",
        "registry.yaml": "{version: 0.1, storage: {inmemory: {}}, http: {addr: ':5000'}}",
        "cgi-bin/ask": ASK,
    }
    for name, text in files.items():
        project.write(folder / name, text, mode=0o755)


def start_services(space, folder, **containers):
    """One Pod, whose address is returned."""
    mounts = [{"name": "workspace", "mountPath": "/workspace"}]
    spec = {
        "containers": [
            {"name": name, "image": image, "command": command.split(), "volumeMounts": mounts}
            for name, (image, command) in containers.items()
        ],
        "volumes": [{"name": "workspace", "hostPath": {"path": str(folder)}}],
        "terminationGracePeriodSeconds": 0,
    }
    eventually(lambda: space.get("serviceaccounts", "default"))
    space.add("Pod", "services", spec=spec)
    return eventually(lambda: space.get("pods", "services")["status"].get("podIP"))


def test_a_whole_delivery(install, cluster, space, new_space, project, volume, bare_image):
    prepare_workspace(project, volume)
    images = [f"{name}={bare_image}" for name in ("trivy", "buildah")]
    system = install(
        replicaCount=2,
        jobs={"workspace_class": space.name, "images": images, "builder_level": "privileged"},
        config={"executor_backends": ["kaniko=buildah"], "operator": {"lease_duration": 4}},
    )
    address = start_services(
        space,
        volume,
        registry=(bare_image, "docker-registry serve /workspace/registry.yaml"),
        desk=(cluster.image, "httpd -f -p 8080 -h /workspace"),
    )
    staging, production = new_space("test"), new_space("prod")
    for target in (staging, production):
        space.let("default", "edit", target)
    plan = yaml.safe_load((ROOT / "tests/delivery.yaml").read_text())
    plan["spec"]["variables"] |= {
        "imageRegistry": f"{address}:5000",
        "serverImage": cluster.image,
        "desk": f"http://{address}:8080",
        "testNamespace": staging.name,
        "prodNamespace": production.name,
    }
    name = plan["metadata"]["name"]
    cluster.apply(json.dumps(plan))

    eventually((volume / "lint-runs").exists, lambda: space.status(name))
    kill_container(system, eventually(lambda: leaders(system))[0])
    (volume / "may-end").touch()
    for step in ("code-lint", "build-image", "run-integration-tests"):
        space.until(name, "Succeeded", step)
    eventually((volume / "asked").exists, lambda: space.status(name))
    assert not production.get("deployments") and len(leaders(system)) == 1

    url = json.loads((volume / "asked").read_text())["callbackUrl"]
    post = ["wget", "-qO-", "--post-data", '{"approved": true}', url]
    cluster.kubectl("exec", "services", "--container=desk", "--", *post)
    cluster.kubectl("wait", "--for=condition=Ready", "--timeout=90s", f"plan/{name}")
    assert (volume / "lint-runs").read_text() == "ran\n"
    described = cluster.kubectl("describe", "plan", name).partition("\nStatus:")[2]
    steps = [step["name"] for phase in plan["spec"]["phases"] for step in phase["actions"]]
    assert [step for step in steps if f" {step}\n" in described] == steps
    assert {step["state"] for step in actions_of(space.status(name)).values()} == {"Succeeded"}

    production.delete("deployments", "accounts")
    eventually(lambda: production.get("deployments", "accounts"))
    logs = cluster.kubectl("logs", "-n", system.name, "-l", "app=planifest-controller", "--tail=50")
    assert "deploy-production/deploy-prod-k8s" in logs


def test_roles_and_admission_policies(install, cluster, space, project):
    system = install()
    operator = f"system:serviceaccount:{system.name}:{space.name}"
    for user, role in (("eddie", "editor"), ("ana", "approver"), ("reg", "registrar")):
        cluster.kubectl(
            "create", "rolebinding", user, f"--clusterrole={space.name}-{role}", f"--user={user}"
        )

    def refusal(user, manifest, path=""):
        path = space.path(f"{manifest['kind'].lower()}s", path)
        verb = "PUT" if path.endswith("/status") else "POST"
        with space.api.open(verb, path, manifest, {"Impersonate-User": user}) as answer:
            return json.load(answer).get("message", "")

    def dry_refusal(plan):
        return refusal("eddie", plan, "?dryRun=All")

    gate = action("gate", "pause")
    misspelt = plan_object("a", [gate | {"dependOn": []}, config_map("x", namespce="y")], timeuot=1)
    found = eventually(lambda: "unknown fields" in dry_refusal(misspelt) and dry_refusal(misspelt))
    assert found.endswith("unknown fields: spec.timeuot, gate: dependOn, x: spec.namespce")
    assert "timeout" in dry_refusal(plan_object("a", [gate], timeout="soon"))
    named = plan_object("a", [gate], serviceAccounts={"shell": "deployer"})
    assert "you need the verb use or impersonate" in dry_refusal(named)
    cluster.kubectl("create", "role", "use", "--verb=impersonate", "--resource=serviceaccounts")
    cluster.kubectl("create", "rolebinding", "use", "--role=use", "--user=eddie")
    eventually(lambda: not dry_refusal(named))

    assert not refusal("eddie", yaml.safe_load((ROOT / "examples/operator/plan.yaml").read_text()))
    request = space.until("greeter", "Waiting")["waitingForApproval"][0]["request"]
    spec = {"plan": "greeter", "request": request, "approved": True, "approver": "ana"}
    approval = plan_object("yes") | {"kind": "Approval", "spec": spec}
    assert "cannot create" in refusal("eddie", approval)
    assert "cannot update" in refusal("eddie", space.get("plans", "greeter"), "greeter/status")
    assert "cannot create" in refusal("ana", plan_object("a", [gate]))
    assert "your own user name: ana" in refusal(
        "ana", approval | {"spec": spec | {"approver": "boss"}}
    )
    assert "cannot create" in refusal(operator, {"apiVersion": "v1", "kind": "Secret"})
    desk = {"url": "http://127.0.0.1:1", "tokenSecretRef": {"name": "any", "key": "token"}}
    assert "verb get on the Secret" in refusal("reg", approval | {"kind": "Executor", "spec": desk})
    assert not refusal("reg", approval | {"kind": "Executor", "spec": {"url": desk["url"]}})
    assert not refusal("ana", approval)
    space.until("greeter", "Succeeded")
    assert space.get("configmaps", "greeting")["data"] == {"text": "Hello, world"}


def test_the_chart_and_the_crd_know_every_field_of_a_plan():
    schema = (ROOT / "schemas/plan.json").read_text()
    made = subprocess.check_output([ROOT / "scripts/plan-fields"], input=schema, text=True)
    assert made == (CHART / "plan-fields.json").read_text(), "run: make docs"
    definition = yaml.safe_load((ROOT / "deploy/crds/plans.yaml").read_text())
    level = definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]
    for name, inner in (("spec", "phases"), ("phase", "actions"), ("action", None)):
        assert sorted(level["properties"]) == json.loads(made)[name]
        level = inner and level["properties"][inner]["items"]
