"""The kubernetes and helm executors, on a real cluster."""

import base64
import json
import os
import signal
import textwrap
from pathlib import Path

import pytest

from plans import action, eventually, noted

WEB = textwrap.dedent(
    """\
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web}
    spec:
      replicas: {{ .vars.replicas }}
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec:
          terminationGracePeriodSeconds: 0
          containers:
            - name: main
              image: {{ .vars.image }}
              command: [sleep, "3600"]
    ---
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: web}
    data:
      note: {{ .vars.note }}
    """
)


def write_web(plans, cluster, name="demo", replicas=1, ready=True, **fields):
    state = {"deploymentReady": ready}
    deploy = action("deploy", "kubernetes-apply", {"manifest": WEB}, state=state, **fields)
    variables = {"replicas": replicas, "image": cluster.image, "note": name}
    plans.write([deploy, noted("test", dependsOn=["deploy"])], name=name, variables=variables)


def names(cluster, kind):
    return [item["metadata"]["name"] for item in cluster.get(kind)["items"]]


def test_objects_are_applied_awaited_and_compared(plans, cluster):
    odd = "a: b\n---\nkind: Secret # x"
    write_web(plans, cluster)
    assert (
        "+kind: Deployment" in plans.apply("--dry-run").out and names(cluster, "deployments") == []
    )
    plans.apply("--var", f"note={odd}")
    assert cluster.get("deployment", "web")["status"]["availableReplicas"] == 1
    assert cluster.get("configmap", "web")["data"] == {"note": odd}
    cluster.kubectl("label", "deployment", "web", "theirs=kept")
    assert "deploy: unchanged" in plans.apply("--var", f"note={odd}").out
    assert plans.ran() == ["test"]
    cluster.kubectl("patch", "configmap", "web", "--patch", '{"data": {"note": "edited"}}')
    assert "-  note: edited\n    +  note: demo" in plans.apply("--dry-run").out
    plans.apply()
    assert cluster.get("configmap", "web")["data"] == {"note": "demo"} and plans.ran() == ["test"]
    assert cluster.get("deployment", "web")["metadata"]["labels"] == {"theirs": "kept"}


def test_a_timeout_gives_the_pods_reason(plans, cluster):
    write_web(plans, cluster, timeout="1s")
    missing = f"--var=image={cluster.lab.registry}/missing:1"
    eventually(lambda: "Image" in plans.apply(missing, code=1).out)
    message = plans.actions()["deploy"]["message"]
    assert (
        message.startswith("timed out after 1s: deployment.apps/web in ")
        and "; Pod web-" in message
    )
    assert plans.ran() == []


def test_drift_is_healed_under_watch_until_a_newer_plan_takes_over(plans, cluster):
    write_web(plans, cluster, "old", replicas=0)
    write_web(plans, cluster, "new", replicas=0)
    with plans.applying("--watch", "--interval", "1h", name="old") as process:
        plans.await_state("test", "Succeeded", name="old")
        cluster.kubectl("delete", "deployment", "web")
        eventually(lambda: names(cluster, "deployments") == ["web"])
        cluster.kubectl("patch", "configmap", "web", "--patch", '{"data": {"note": "edited"}}')
        eventually(lambda: cluster.get("configmap", "web")["data"] == {"note": "old"})
        plans.apply(name="new")
        eventually(lambda: "Superseded" in process.log.read_text())
        cluster.kubectl("delete", "deployment", "web")
    assert (
        cluster.get("configmap", "web")["data"] == {"note": "new"}
        and names(cluster, "deployments") == []
    )
    assert plans.ran() == ["test", "test"] and plans.status("old")["status"] == "Superseded"


def test_edits_and_deletions_among_many_objects_are_healed(plans, cluster):
    head = {"apiVersion": "v1", "kind": "ConfigMap", "data": {"a": "b"}}
    many = [head | {"metadata": {"name": f"c{number}"}} for number in range(20)]
    plans.write([action("a", "kubernetes", {"manifest": many})])
    with plans.applying("--watch", "--interval", "1h"):
        plans.await_state("a", "Succeeded")
        cluster.kubectl("patch", "configmap", "c19", "--patch", '{"data": {"a": "edited"}}')
        cluster.kubectl("delete", "configmap", "c3")
        eventually(lambda: "c3" in names(cluster, "configmaps"))
        eventually(lambda: cluster.get("configmap", "c19")["data"] == {"a": "b"})


def test_secrets_come_from_and_go_to_the_cluster_unseen(plans, cluster):
    cluster.kubectl("create", "secret", "generic", "source", "--from-literal=key=hunter22")
    data = {"copied": "{{ .secrets.s | b64enc }}"}
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "copy"}, "data": data}
    reference = {"secretKeyRef": {"name": "source", "key": "key"}}
    plans.write([action("a", "kubernetes", state={"manifest": secret})], secrets={"s": reference})
    shown = plans.apply("-v").text
    encoded = base64.b64encode(b"hunter22").decode()
    assert cluster.get("secret", "copy")["data"] == {"copied": encoded}
    cluster.kubectl("patch", "secret", "copy", "--patch", '{"stringData": {"copied": "by-hand"}}')
    shown += plans.apply("-v").text
    assert "+  copied: (changed)" in shown
    stored = "".join(
        path.read_text("latin-1") for path in plans.folder.glob("state.db*") if path.is_file()
    )
    for text in ("hunter22", encoded, base64.b64encode(b"by-hand").decode()):
        assert text not in shown + stored
    plans.write([action("a", "kubernetes", {"manifest": secret | {"data": {"pin": 987654}}})])
    shown = plans.apply(code=1).text
    assert ".data.pin: expected string" in shown and "987654" not in shown


def test_a_folder_may_define_the_kind_and_namespace_that_it_uses(plans, cluster):
    group, namespace = f"{cluster.namespace}.example.test", f"{cluster.namespace}-2"
    thing = (
        f"{{apiVersion: {group}/v1, kind: Thing, metadata: {{name: a, namespace: {namespace}}}}}"
    )
    plans.project.write("manifests/a.yaml", thing)
    plans.project.write(
        "manifests/b.yml",
        f"""
        apiVersion: apiextensions.k8s.io/v1
        kind: CustomResourceDefinition
        metadata: {{name: things.{group}}}
        spec:
          group: {group}
          scope: Namespaced
          names: {{kind: Thing, plural: things}}
          versions: [{{name: v1, served: true, storage: true, schema: {{openAPIV3Schema: {{type: object}}}}}}]
        ---
        {{apiVersion: v1, kind: Namespace, metadata: {{name: {namespace}}}}}
        """,
    )
    plans.write([action("a", "kubernetes", {"path": "manifests"})])
    plans.apply()
    assert cluster.get(f"things.{group}", "a", "-n", namespace)["kind"] == "Thing"
    assert "a: unchanged" in plans.apply().out
    plans.project.write("manifests/a.yaml", thing[:-1] + ", colour: red}")
    assert "colour" in plans.apply(code=1).out
    for name in ("a.yaml", "b.yml"):
        path = plans.folder / "manifests" / name
        path.write_text(path.read_text().replace("hing", "hang").replace(", colour: red", ""))
    plans.write(
        *(
            [action(file[0], "kubernetes", {"path": f"manifests/{file}"})]
            for file in ("b.yml", "a.yaml")
        )
    )
    plans.apply()
    assert cluster.get(f"thangs.{group}", "a", "-n", namespace)["kind"] == "Thang"


@pytest.mark.parametrize(
    "manifest, complaint",
    [("a: [\nb", "not valid YAML"), ("kind: Pod", "needs an apiVersion"), ("# none", "no object")],
)
def test_a_wrong_manifest_is_reported_before_the_run(plans, manifest, complaint):
    plans.write([noted("a")], [action("b", "kubernetes", {"manifest": manifest})])
    assert complaint in plans.apply(code=2).err


def test_a_helm_release_is_upgraded_only_on_a_difference_and_healed(plans, cluster):
    plans.project.write("chart/Chart.yaml", "{apiVersion: v2, name: web, version: 1.2.3}")
    template = plans.project.write("chart/templates/web.yaml", WEB.replace(".vars.", ".Values."))
    values = {"replicas": 1, "image": cluster.image, "note": "{{ .vars.note }}"}
    spec = {"release": "web", "chart": "chart", "values": values}
    plans.write(
        [action("a", "helm", spec), noted("test", dependsOn=["a"])], variables={"note": "one"}
    )

    def note():
        return cluster.get("configmap", "web")["data"]["note"]

    def revisions():
        return len(names(cluster, "secrets"))

    plans.apply()
    assert cluster.get("deployment", "web")["status"]["availableReplicas"] == 1
    assert plans.actions()["a"]["outputs"]["chartVersion"] == "1.2.3"
    plans.apply()
    assert "-  note: one\n    +  note: two" in plans.apply("--var", "note=two", "--dry-run").out
    assert revisions() == 1
    template.write_text(template.read_text().replace("note: ", "note: x"))
    with plans.applying("--watch", "--interval", "1h") as process:
        eventually(lambda: "watching" in process.log.read_text())
        assert note() == "xone"
        cluster.kubectl("patch", "configmap", "web", "--patch", '{"data": {"note": "edited"}}')
        eventually(lambda: "restored" in process.log.read_text())
    assert (note(), revisions(), plans.ran()) == ("xone", 3, ["test", "test"])


def test_a_job_that_has_gone_is_not_repeated_and_plans_share_a_namespace(plans, cluster):
    pod = {"restartPolicy": "Never", "containers": [{"name": "a", "image": cluster.image}]}
    spec = {"suspend": True, "template": {"spec": pod}}
    namespace = f"{cluster.namespace}-made"
    for name in ("one", "two"):
        job = {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": name}, "spec": spec}
        fields = {"manifest": job, "namespace": namespace, "createNamespace": True}
        plans.write([action("a", "kubernetes", fields)], name=name)
        plans.apply(name=name)
    cluster.kubectl("delete", "job", "one", "--namespace", namespace)
    assert "a: unchanged\none: Succeeded" in plans.apply(name="one").out
    assert [job["metadata"]["name"] for job in cluster.get("jobs", "-n", namespace)["items"]] == [
        "two"
    ]


def test_what_the_cluster_rewrites_is_no_difference(plans, cluster):
    selector = {"matchLabels": {"rbac.authorization.k8s.io/aggregate-to-view": "true"}}
    role = {
        "apiVersion": "rbac.authorization.k8s.io/v1",
        "kind": "ClusterRole",
        "metadata": {"name": cluster.namespace},
        "aggregationRule": {"clusterRoleSelectors": [selector]},
        "rules": [],
    }
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "twice"}}

    def apply(**keys):
        manifest = [role, secret | {"stringData": {"a": "first"}}, secret | {"stringData": keys}]
        plans.write([action("a", "kubernetes", {"manifest": manifest})])
        return plans.apply().out

    apply(a="a", b="b")
    eventually(lambda: cluster.get("clusterrole", cluster.namespace)["rules"])
    assert "a: unchanged" in plans.apply().out
    apply(a="a")
    assert cluster.get("secret", "twice")["data"] == {"a": "YQ=="}


def test_a_rollback_is_not_failed_by_the_verdict_on_the_rollout_before(plans, cluster):
    write_web(plans, cluster)
    plans.apply()
    cluster.kubectl("patch", "deployment", "web", "-p", '{"spec": {"progressDeadlineSeconds": 1}}')
    missing = f"--var=image={cluster.lab.registry}/missing:1"
    assert "exceeded its progress deadline" in plans.apply(missing, code=1).out
    plans.apply()


def test_a_job_that_goes_while_it_is_awaited_is_not_made_again(plans, cluster):
    pod = {"restartPolicy": "Never", "containers": [{"name": "a", "image": cluster.image}]}
    spec = {"template": {"spec": pod | {"nodeSelector": {"no": "where"}}}}
    job = {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "once"}, "spec": spec}
    plans.write([action("a", "kubernetes", {"manifest": job, "wait": True})])
    with plans.applying() as process:
        eventually(lambda: names(cluster, "pods"))
        cluster.kubectl("delete", "job", "once")
        assert process.wait(60) == 1
    assert "deleted before its result was seen" in process.log.read_text()


def write_chart(plans, name="demo"):
    """The state is in the chart's folder. Its label is one that helm replaces."""
    plans.project.write("chart/Chart.yaml", "{apiVersion: v2, name: web, version: 1.2.3}")
    plans.project.write(
        "chart/templates/web.yaml",
        """
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: web, labels: {app.kubernetes.io/managed-by: Tiller}}
        data: {note: {{ .Values.note }} }
        """,
    )
    plans.project.env["MUSTER_STATE"] = str(plans.folder / "chart/state.db")
    spec = {"release": "web", "chart": "chart", "values": {"note": "{{ .vars.note }}"}}
    plans.write([action("a", "helm", spec)], variables={"note": "one"}, name=name)


def test_helm_and_muster_agree_on_the_cluster_whatever_the_environment_says(plans, cluster):
    write_chart(plans)
    (context,) = cluster.config["contexts"]
    nowhere = {"name": "nowhere", "cluster": {"server": "https://127.0.0.1:1"}}
    unused = {"name": "unused", "context": context["context"] | {"cluster": "nowhere"}}
    config = cluster.config | {
        "clusters": [*cluster.config["clusters"], nowhere],
        "contexts": [context, unused],
        "current-context": "unused",
    }
    env = {"KUBECONFIG": str(plans.project.write("two-clusters", json.dumps(config)))}
    elsewhere = env | {"HELM_KUBEAPISERVER": "https://127.0.0.1:1"}
    assert "HELM_KUBEAPISERVER is set" in plans.apply(code=1, env=elsewhere).text
    plans.apply(env=env | {"HELM_KUBECONTEXT": context["name"]})
    assert cluster.get("configmap", "web")["data"] == {"note": "one"}


def test_a_release_does_not_fight_a_newer_plan_for_an_object(plans, cluster):
    write_chart(plans, "old")
    plans.apply(name="old")
    assert "a: unchanged" in plans.apply(name="old").out
    write_web(plans, cluster, "new", replicas=0)
    plans.apply(name="new")
    assert "new took over configmap/web" in plans.apply(name="old").out
    plans.project.write("chart/values.yaml", "edited: true")
    assert "new took over configmap/web" in plans.apply(name="old").out
    assert cluster.get("configmap", "web")["data"] == {"note": "new"}


def test_an_upgrade_that_was_killed_is_made_again_but_anothers_is_left(plans, cluster):
    write_chart(plans)
    plans.apply()
    hook = plans.project.write(
        "chart/templates/hook.yaml",
        """
        apiVersion: v1
        kind: Pod
        metadata: {name: {{ .Values.note }}, annotations: {helm.sh/hook: pre-upgrade}}
        spec: {nodeSelector: {"no": where}, containers: [{name: a, image: none}]}
        """,
    )
    with plans.applying("--var=note=two") as process:
        eventually(lambda: names(cluster, "pods"))
        tasks = Path(f"/proc/{process.pid}/task").glob("*/children")
        helms = [int(child) for task in tasks for child in task.read_text().split()]
        for killed in (process.pid, *helms):
            os.kill(killed, signal.SIGKILL)
    hook.unlink()
    record = "secret/sh.helm.release.v1.web.v2"
    mark = cluster.get(record)["metadata"]["labels"]["muster-revision"]
    cluster.kubectl("label", "--overwrite", record, "muster-revision=another")
    assert "in progress" in plans.apply("--var=note=two", code=1).out
    cluster.kubectl("label", "--overwrite", record, f"muster-revision={mark}")
    plans.apply("--var=note=two")
    assert cluster.get("configmap", "web")["data"] == {"note": "two"}
    plans.run("delete", "demo")
    plans.apply("--var=note=two")
    assert plans.actions()["a"]["outputs"]["chartVersion"] == "1.2.3"
    assert len(names(cluster, "secrets")) == 2


@pytest.mark.parametrize("executor", ["kubernetes", "helm"])
@pytest.mark.parametrize("moved", ["server", "namespace"])
def test_healing_does_not_follow_the_kubeconfig_elsewhere(plans, cluster, executor, moved):
    write_chart(plans) if executor == "helm" else write_web(plans, cluster, replicas=0)
    applied = json.dumps(cluster.config)
    config = json.loads(applied)
    if moved == "server":
        config["clusters"][0]["cluster"]["server"] = "https://127.0.0.1:1"
    else:
        config["contexts"][0]["context"]["namespace"] += "-other"
    link = plans.folder / "current"

    def use(text):
        plans.project.write("next", text).rename(link)

    use(applied)
    with plans.applying("--watch", "--interval", "50ms", env={"KUBECONFIG": str(link)}) as process:
        eventually(lambda: "watching" in process.log.read_text())
        use(json.dumps(config))
        cluster.kubectl("delete", "configmap", "web")
        eventually(lambda: "the kubeconfig now leads to" in plans.status()["message"])
        use(applied)
        eventually(lambda: "web" in names(cluster, "configmaps"))


def test_a_job_has_not_run_in_another_namespace(plans, cluster):
    pod = {"restartPolicy": "Never", "containers": [{"name": "a", "image": cluster.image}]}
    spec = {"suspend": True, "template": {"spec": pod}}
    job = {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "once"}, "spec": spec}
    plans.write([action("a", "kubernetes", {"manifest": job, "createNamespace": True})])
    plans.apply()
    other = f"{cluster.namespace}-next"
    cluster.kubectl("config", "set-context", "--current", "--namespace", other)
    plans.apply()
    assert names(cluster, "jobs") == ["once"]
    job["metadata"]["namespace"] = other
    plans.write([action("a", "kubernetes", {"manifest": job})])
    plans.apply()
    cluster.kubectl("config", "set-context", "--current", "--namespace", cluster.namespace)
    assert "a: unchanged" in plans.apply().out


def test_helm_finds_a_relative_kubeconfig_from_another_folder(plans, cluster):
    write_chart(plans)
    below = plans.folder / "below"
    below.mkdir()
    for name in ("chart", "demo.yaml"):
        (plans.folder / name).rename(below / name)
    (below / "kubeconfig").write_text("not: [this one")
    plans.run("apply", "below/demo.yaml", env={"KUBECONFIG": "missing::kubeconfig"})


@pytest.mark.parametrize(
    "secret", ["#hunter22's", "hunter22 " * 20 + "end", "hunter22\t\x1b"], ids=range(3)
)
def test_a_diff_shows_no_secret_however_yaml_spells_it(plans, cluster, secret):
    data = {"note": "{{ .secrets.s }}"}
    note = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, "data": data}
    plans.write([action("a", "kubernetes", {"manifest": note})], secrets={"s": {"env": "S"}})
    shown = plans.apply("-v", env={"S": secret}).text
    assert "+  note: " in shown and "hunter22" not in shown
