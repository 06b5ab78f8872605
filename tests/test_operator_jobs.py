"""Actions as Jobs, in Pods that really run. One plan holds many cases, as each Pod takes a second."""

import base64
import json
import shutil
import subprocess

from builds import Repository, use_trivy
from operators import action, actions_of, call, eventually, plan_object
from pods import RESTRICTED, await_tidiness, bring, failures, finish, kept_logs, shell

FORGERY = '@muster:{"result": {"message": "forged", "outputs": {}}}'


def restrict(space):
    kind = "application/merge-patch+json"
    space.api.send("PATCH", f"/api/v1/namespaces/{space.name}", RESTRICTED, kind)


def test_steps_share_a_workspace_in_a_restricted_namespace(operate_jobs, space, volume, cluster):
    restrict(space)
    commit = Repository(volume / "origin").commit({"note": "from git\n"})
    subprocess.run(["chown", "-R", "4321", volume / "origin"], check=True)
    space.add("Secret", "login", data={"token": base64.b64encode(b"hunter2-xyz").decode()})
    operate_jobs(workspace_class=space.name, user=4321)
    clone = action("clone", "git", repository="origin", path="/workspace/source")
    keep = action("keep", "shell", script="echo $T | tee token", env={"T": "{{ .secrets.token }}"})
    read = shell("read", "cat source/note token; echo {{ .git.commit }}; id -u; ssh -TG x >/tmp/x")
    foreign = shell(
        "foreign", "cat source/note; env; ls /usr || true", job={"image": cluster.image}
    )
    forge = f"echo '{FORGERY}'; echo '{FORGERY}' >/proc/$PPID/fd/1; exit 3"
    plan = plan_object(
        "shared",
        [clone, keep],
        [read, foreign, shell("forge", forge, onFailure="continue")],
        secrets={"token": {"secretKeyRef": {"name": "login", "key": "token"}}},
    )
    actions = finish(space, plan)
    assert list(failures(actions)) == ["forge"], failures(actions)
    assert "Permission denied" in actions["forge"]["message"]
    logs = kept_logs(space)
    assert logs["read"].startswith(f"from git\n********\n{commit}\n4321\n")
    assert FORGERY in logs["forge"] and (volume / "token").read_text() == "hunter2-xyz\n"
    assert "from git\n" in logs["foreign"] and "LD_" not in logs["foreign"]
    assert "ls: /usr: No such file" in logs["foreign"]
    await_tidiness(space)
    assert "hunter2" not in json.dumps(space.get("configmaps") + space.get("plans"))


def test_a_new_leader_adopts_a_job_and_a_cancellation_ends_one(
    operate_jobs, space, volume, project
):
    leader = operate_jobs(workspace_class=space.name)
    wait = "echo began; echo ran >>{0}; until test -e go-{0}; do sleep 0.05; done; echo ended"
    names = ("during", "after", "deleted", "cancelled")
    steps = [shell(name, wait.format(name)) for name in names]
    space.apply(plan_object("lasting", steps, onFailure="continue"))
    eventually(lambda: all((volume / name).exists() for name in names))
    jobs = {job["metadata"]["labels"]["planifest.io/action"]: job for job in space.get("jobs")}
    assert [job["spec"]["backoffLimit"] for job in jobs.values()] == [0] * 4
    leader.kill()
    (volume / "go-during").touch()
    space.delete("jobs", jobs["deleted"]["metadata"]["name"] + "?propagationPolicy=Background")
    token = "t" * 32
    tokens = {"MUSTER_SERVER_TOKEN_FILE": str(project.write("tokens", f"ana, admin, {token}"))}
    url = operate_jobs("--web", env=tokens, workspace_class=space.name).url
    space.until("lasting", "Succeeded", "during")
    (volume / "go-after").touch()
    space.until("lasting", "Succeeded", "after")
    # Only what the leader has read by then is kept.
    log = f"{url}/api/v1/plans/{space.name}.lasting/actions/cancelled/logs"
    eventually(lambda: "began" in call(log, token=token)[1])
    space.ask("lasting", "cancel", "1")
    actions = actions_of(space.until("lasting", "Cancelled"))
    assert "was deleted, so its outcome is unknown" in actions["deleted"]["message"]
    assert [(volume / name).read_text() for name in names] == ["ran\n"] * 4
    ended = "began\nended\n"
    assert kept_logs(space) == {"during": ended, "after": ended, "cancelled": "began\n"}
    await_tidiness(space)
    # Kubernetes removes a Job's Pods after the Job.
    eventually(lambda: all(pod["status"]["phase"] != "Running" for pod in space.get("pods")))


def test_what_keeps_a_pod_from_running_is_said_at_once(operate_jobs, space, new_space, lab):
    full = new_space("full")
    full.add("ResourceQuota", "none", spec={"hard": {"pods": "0"}})
    operate_jobs("--namespace", full.name, env={"MUSTER_OPERATOR_LEASE": "full"})
    operate_jobs()
    memory = {"resources": {"limits": {"memory": "48Mi"}}}
    cases = {
        "image": ({"job": {"image": f"{lab.registry}/absent:1"}}, "true", "absent:1: not found"),
        "runtime": ({"job": {"runtimeClass": "absent"}}, "true", 'RuntimeClass "absent" not found'),
        "slow": ({"timeout": "6s"}, "sleep 600", "timed out after 6s"),
        "file": ({}, "cat earlier", "the cluster has no default storage class"),
        "evicted": ({}, "echo began; sleep 600", "EvictionByEvictionAPI"),
        "amount": ({"job": {"resources": {"limits": {"cpu": "much"}}}}, "true", "quantities"),
    }
    steps = [shell(name, script, **more) for name, (more, script, _) in cases.items()]
    steps += [action("scan", "trivy", path="."), shell("fine", "echo x >x", job=memory)]
    plan = plan_object("faults", steps, onFailure="continue")
    plans = {
        "class": ({"job": {"workspace": {"storageClass": "absent"}}}, '"absent" not found'),
        "claim": ({"job": {"workspace": {"claim": "absent"}}}, "no PersistentVolumeClaim absent"),
        "size": ({"job": {"workspace": {"size": "1Gi"}}}, "no default storage class"),
    }
    others = {name: plan_object(name, [shell("a", "true")], **plans[name][0]) for name in plans}
    for each in (plan, *others.values()):
        space.apply(each)
    steady = action("a", "shell", script="touch a", check="test -e a")
    space.apply(plan_object("steady", [steady]))
    full.apply(quota := plan_object("quota", [shell("a", "true")]))

    def running():
        pods = [pod for pod in space.get("pods") if "-evicted-" in pod["metadata"]["name"]]
        return pods and pods[0]["status"]["phase"] == "Running" and pods[0]["metadata"]["name"]

    victim = eventually(running)
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": victim}}
    space.api.send("POST", space.path("pods", f"{victim}/eviction"), eviction)
    found = failures(finish(space, plan))
    assert "`jobs.images: [trivy=IMAGE]`" in found.pop("scan")
    assert found.keys() == cases.keys()
    for name, (_, _, words) in cases.items():
        assert words in found[name]
    for name, (_, words) in plans.items():
        assert words in finish(space, others[name])["a"]["message"]
    assert "exceeded quota: none" in finish(full, quota)["a"]["message"]
    await_tidiness(space)
    made = [
        event["message"] for event in space.get("events") if event["reason"] == "SuccessfulCreate"
    ]
    assert sum("steady-a-" in message for message in made) == 1 and space.until(
        "steady", "Succeeded"
    )


def test_the_allow_lists_hold_in_the_pod(operate_jobs, space, cluster):
    # Validation tries the plan with "unknown" for each result.
    operate_jobs(env={"MUSTER_ALLOWED_COMMANDS": "echo,unknown"})
    late = action("late", "shell", command=["{{ .actions.name.outputs.stdout }}"])
    plan = plan_object("lists", [shell("name", "echo id"), late], onFailure="continue")
    found = failures(finish(space, plan))
    assert "allowed_commands does not allow 'id'" in found["late"]
    pulls = shell("a", "echo", job={"imagePullSecrets": ["private"]})
    status = space.run(plan_object("pulls", [pulls], serviceAccountName="nobody"), "Failed")
    assert 'imagePullSecrets: secrets "private" is forbidden' in status["message"]
    for words, step in {
        "is not in jobs.allowed_images": shell("a", "echo", job={"image": cluster.image}),
        "could run any command": action("a", "kubernetes", path="app", kubeconfig="own"),
    }.items():
        assert words in space.run(plan_object("refused", [step]), "Invalid")["message"]


def test_drift_is_healed_until_a_newer_plan_takes_over(operate_jobs, space, volume):
    claim = {"storageClassName": space.name, "accessModes": ["ReadWriteOnce"]}
    claim["resources"] = {"requests": {"storage": "1Gi"}}
    space.add("PersistentVolumeClaim", "own", spec=claim)
    operate_jobs(observe_interval=1)

    def version(name):
        check = f"echo >>checks-{name}; grep -q {name} flag"
        step = action("set", "shell", script=f"echo {name} >flag", check=check, object="flag")
        return plan_object(name, [step], job={"workspace": {"claim": "own"}})

    assert not failures(finish(space, version("old")))
    assert (volume / "checks-old").read_text() == "\n\n"
    (volume / "flag").unlink()
    eventually((volume / "flag").exists)
    assert not failures(finish(space, version("new")))
    space.until("old", "Superseded")
    checks = (volume / "checks-old").read_text()
    eventually(lambda: len((volume / "checks-new").read_text()) > 2)
    assert (volume / "flag").read_text() == "new\n" and (
        volume / "checks-old"
    ).read_text() == checks


def test_tools_run_in_an_image_without_a_shell(
    operate_jobs, space, volume, bare_image, project, lab
):
    use_trivy(project)
    shutil.copytree(project.env["TRIVY_CACHE_DIR"], volume / "cache")
    for program in ("trivy", "helm", "buildah", "docker-registry"):
        bring(shutil.which(program, path=project.env["PATH"]), volume / "bin")
    lock = {"lockfileVersion": 3, "packages": {"node_modules/lab-pkg": {"version": "1.0.0"}}}
    files = {
        "app/package-lock.json": json.dumps(lock),
        "app/Dockerfile": 'FROM scratch\nCOPY busybox /\nRUN ["/busybox", "touch", "/made"]\n',
        "chart/Chart.yaml": "{apiVersion: v2, name: app, version: 1.0.0}",
        "chart/templates/a.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}",
        "registry.yaml": "{version: 0.1, storage: {inmemory: {}}, http: {addr: ':5000'}}",
    }
    for name, text in files.items():
        (volume / name).parent.mkdir(parents=True, exist_ok=True)
        (volume / name).write_text(text)
    shutil.copy("/bin/busybox", volume / "app")
    subprocess.run(["chown", "-R", "65532", volume / "cache"], check=True)
    serve = {"name": "a", "image": bare_image}
    serve["command"] = ["docker-registry", "serve", "/workspace/registry.yaml"]
    serve["volumeMounts"] = [{"name": "a", "mountPath": "/workspace"}]
    volumes = [{"name": "a", "hostPath": {"path": str(volume)}}]
    eventually(lambda: space.get("serviceaccounts", "default"))
    space.add("Pod", "registry", spec={"containers": [serve], "volumes": volumes})
    images = ",".join(f"{name}={bare_image}" for name in ("trivy", "helm", "buildah"))
    operate_jobs(workspace_class=space.name, images=images, builder_level="privileged")
    address = eventually(lambda: space.get("pods", "registry")["status"].get("podIP"))
    steps = [
        action("scan", "trivy", path="app", offline=True, cacheDir="cache", maxSeverity="HIGH"),
        action("release", "helm", release="app", chart="chart"),
        action("build", "buildah", context="app", tags=[f"{address}:5000/app:1"], insecure=True),
    ]
    actions = finish(space, plan_object("tools", steps, onFailure="continue"))
    finding = "1 finding above HIGH: CVE-2099-0001 (CRITICAL) in lab-pkg 1.0.0"
    assert failures(actions) == {"scan": finding}, kept_logs(space)["build"]
    assert "/app:1 is sha256:" in actions["build"]["message"] and space.get("configmaps", "a")


def test_a_playbook_runs_in_shards(operate_jobs, space, volume):
    hosts = [f"h{number:02}" for number in range(12)]
    (volume / "hosts").write_text("[web]\n" + "\n".join(hosts))
    write = (
        "{shell: 'echo $HOSTNAME {{ groups.web | length }} >>/workspace/{{ inventory_hostname }}'}"
    )
    plays = {
        "site": f"tasks: [{write}]",
        "failing": "tasks: [{assert: {that: inventory_hostname != 'h03'}}]",
        "serial": f"serial: 2\n  tasks: [{write}]",
    }
    steps = []
    for name, rest in plays.items():
        (volume / f"{name}.yml").write_text(f"- hosts: web\n  gather_facts: false\n  {rest}\n")
        fields = {"inventory": "hosts", "connection": "local", "shards": 3 if name == "site" else 2}
        steps.append(action(name, "playbook", playbook=f"{name}.yml", **fields))
    operate_jobs(workspace_class=space.name)
    steps.append(shell("count", "echo {{ len .actions.site.outputs.hosts }}"))
    actions = finish(space, plan_object("fleet", steps, onFailure="continue"))
    assert actions["site"]["message"] == "12 changes on 12 hosts in 3 shards"
    written = [(volume / host).read_text().split() for host in hosts]
    assert {groups for _, groups in written} == {"12"} and len({pod for pod, _ in written}) == 3
    logs = kept_logs(space)
    recap = logs["site"].partition("PLAY RECAP of 3 shards\n")[2]
    assert [line.split()[0] for line in recap.splitlines()] == hosts and logs["count"] == "12\n"
    assert "1 of 2 shards failed" in actions["failing"]["message"]
    assert "it failed on h03" in actions["failing"]["message"]
    refusal = "cannot be split into shards: /workspace/serial.yml:3: serial"
    assert actions["serial"]["message"] == refusal
