"""`muster resource` on files: where scripts come from, the output, the guards and the built-ins."""

import json
import re

import pytest
import yaml

from harness import ROOT
from resources import ACTIONS_KEY, FAILED, actions_text, manifest

EXAMPLE = ROOT / "examples/actions"
DEPLOYMENT = manifest("Deployment", "apps/v1", spec={"replicas": 1})
DEPLOYMENT_KEY = "resource.customizations.actions.apps_Deployment"
CHANGED = "Following fields have been changed:\n\n"
TIMESTAMP = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ"
NOTE = "{operation = 'create', resource = {apiVersion = 'v1', kind = 'ConfigMap', data = obj.spec}}"
GROW_AND_NOTE = f"obj.spec.size = 2 return {{{{operation = 'patch', resource = obj}}, {NOTE}}}"


def test_the_example(project):
    def run(command, file, *more, **options):
        scripts = f"--argocd-cm-path={EXAMPLE}/argocd-cm.yaml"
        return project.run("resource", command, EXAMPLE / file, *more, scripts, **options)

    table = "NAME      DISABLED\npause     false\nresume    true\nscale-up  false\n"
    assert run("list-actions", "widget.yaml").out == table
    paused = "6c6\n<   paused: false\n---\n>   paused: true\n"
    assert run("run-action", "widget.yaml", "pause").out == CHANGED + paused
    assert run("action", "widget.yaml", "scale-up", "-opatch").out == '{"spec":{"replicas":3}}\n'
    assert "resume is disabled for Widget" in run("action", "widget.yaml", "resume", code=20).err
    assert "image: nginx:2\n" in run("action", "deployment.yaml", "pin-image", "--param=tag=2").out
    assert run("health", "widget.yaml").out == "STATUS: Healthy\nMESSAGE: \n"
    crd = f"--crd={EXAMPLE}/widget-crd.yaml"
    assert run("test", ".", "--strict", crd).out == "9 passed, 0 failed\n"


def test_nothing_is_configured(resources):
    resources.configure(None)
    pod = manifest("Pod", "v1")
    assert resources.run("list-actions", pod).out == "Actions are not configured for '/Pod'\n"
    said = resources.run("run-action", manifest(), "go").out
    assert said == "Actions are not configured for 'example.com/Widget'\n"
    said = resources.run("health", manifest()).out
    assert said == "Health script is not configured for 'example.com/Widget'\n"


def test_no_actions_is_an_error_where_data_is_wanted(resources):
    run = resources.run("run-action", manifest(), "go", "-o", "yaml", code=FAILED)
    assert not run.out and "action go is not defined" in run.err


def test_output_formats(resources):
    def output(*arguments):
        return resources.act(GROW_AND_NOTE, *arguments).out

    note = {"apiVersion": "v1", "kind": "ConfigMap", "data": {"size": 2}}
    both = [manifest(spec={"size": 2}), note]
    assert output() == (
        f"{CHANGED}7c7\n<   size: 1\n---\n>   size: 2\nFollowing resource was created:\n"
        "apiVersion: v1\ndata:\n  size: 2\nkind: ConfigMap\n\n"
    )
    assert list(yaml.safe_load_all(output("-o", "yaml"))) == both
    assert json.loads(output("-o", "json"))["items"] == both
    patches = [json.loads(line) for line in output("-o", "patch").splitlines()]
    assert patches == [{"spec": {"size": 2}}, note]
    removal = resources.act("obj.spec.size = nil return obj", "-o", "patch").out
    assert removal == '{"spec":{"size":null}}\n'
    external = resources.act(GROW_AND_NOTE, env={"KUBECTL_EXTERNAL_DIFF": "diff -U0"}).out
    assert "-  size: 1\n+  size: 2\n" in external


@pytest.mark.parametrize("result", ["obj", "{}"])
def test_no_change_is_said(resources, result):
    assert resources.act(f"return {result}").out == "No fields had been changed by action: \ngo\n"
    run = resources.act(f"return {result}", "-o", "patch")
    assert run.out == "{}\n" and "No fields had been changed" in run.err


def test_yaml_is_read_as_kubernetes_does(resources):
    head = "apiVersion: example.com/v1\nkind: Widget\n"
    text = f"\ufeff{head}spec: {{a: yes, day: 2024-01-01, 80: 'no', at: 1:30}}\n---\n{head}"
    run = resources.act("return obj", "-o", "yaml", subject=text.replace("\n", "\r\n"))
    spec = {"a": True, "day": "2024-01-01", "80": "no", "at": "1:30"}
    assert yaml.safe_load(run.out)["spec"] == spec


def test_parameters(resources):
    script = "obj.spec = actionParams return obj"
    run = resources.act(script, "--param=a=1", "--param", "b=x=y,z", "--param=a=", "-o", "json")
    assert json.loads(run.out)["spec"] == {"a": "", "b": "x=y,z"}
    assert "Invalid parameter format: a" in resources.act(script, "--param=a", code=1).err


def test_exit_codes_and_json_errors(resources):
    resources.act("return obj", "-o", "xml", code=1)
    resources.run("run-action", manifest(), code=1)
    assert "it has no kind" in resources.run("health", "a: 1", code=FAILED).err
    assert "object.yaml:1" in resources.run("health", "a: b: c", code=FAILED).err
    record = json.loads(resources.refusal("error('no')", "--logformat=json"))
    assert record["level"] == "fatal" and "action.lua:1: no" in record["msg"]
    resources.project.write("cm.yaml", "metadata: {name: other}")
    assert "argocd-cm" in resources.run("health", manifest(), code=FAILED).err


@pytest.mark.parametrize(
    "script, cause",
    [
        ("obj.spec.size = 2", "expect table output from Lua script, not nil"),
        ("return 'x'", "expect table output from Lua script, not string"),
        ("return obj.spec", "it has no kind"),
        ("return {{operation = 'delete', resource = obj}}", 'unsupported operation: "delete"'),
        ("return {{resource = obj}}", "it has no operation"),
        ("return {{operation = 'patch'}}", "it has no resource"),
        ("obj.metadata.name = 'b' return obj", "cannot patch Widget shop/b"),
        ("obj.metadata.namespace = 'bank' return obj", "cannot patch Widget bank/a"),
        ("obj.apiVersion = 'other/v1' return obj", "refused a patch to another object"),
        ("obj.kind = 'Secret' return {{operation = 'patch', resource = obj}}", "cannot patch"),
    ],
)
def test_bad_results(resources, script, cause):
    message = resources.refusal(script)
    assert cause in message and f"{ACTIONS_KEY}: action go: " in message


@pytest.mark.parametrize(
    "script, cause",
    [
        ("obj.spec.pasued = true", "spec.pasued is not in the schema"),
        ("obj.status = {phase = 'x'}", "status.phase is not in the schema"),
        ("obj.spec.replicas = '2'", "spec.replicas is a string, but the schema says integer"),
        ("obj.metadata.label = 'x'", "metadata.label is not in the schema"),
    ],
)
def test_a_field_that_the_schema_lacks(resources, script, cause):
    crd = f"--crd={EXAMPLE}/widget-crd.yaml"
    assert cause in resources.refusal(f"{script} return obj", crd)
    resources.act("obj.spec.paused = true obj.metadata.labels = {a = 'b'} return obj", crd)


def test_discovery(resources):
    discovery = "return {b = {1}, B = {Disabled = true}, c = {name = 'a', params = {}}}"
    resources.configure({ACTIONS_KEY: actions_text(discovery, B="return obj", hide="return obj")})
    assert list(resources.listed(manifest()).items()) == [("B", True), ("a", False), ("b", False)]
    assert "B is disabled" in resources.run("run-action", manifest(), "B", code=FAILED).err
    assert "script does not exist" in resources.run("run-action", manifest(), "b", code=FAILED).err
    resources.run("run-action", manifest(), "hide")


@pytest.mark.parametrize(
    "discovery, cause",
    [
        ("return {'go'}", "not a list"),
        ("return {go = true}", "action go: expected a table"),
        ("return {go = {disabled = 'yes'}}", "disabled must be a boolean"),
        ("return obj.status.x", "discovery.lua:1: attempt to index field 'status'"),
    ],
)
def test_a_broken_discovery_lets_no_action_run(resources, discovery, cause):
    resources.configure({ACTIONS_KEY: actions_text(discovery, go="return obj")})
    assert cause in resources.run("list-actions", manifest(), code=FAILED).err
    assert cause in resources.run("run-action", manifest(), "go", code=FAILED).err


def test_configured_actions_hide_or_join_the_built_in_ones(resources):
    def configure(**extra):
        discovery = "return {own = {}, pause = {disabled = true}}"
        resources.configure({DEPLOYMENT_KEY: actions_text(discovery, extra, scale="return obj")})

    configure()
    assert resources.listed(DEPLOYMENT) == {"own": False, "pause": True}
    assert "restartedAt" in resources.run("run-action", DEPLOYMENT, "restart").out
    assert "No fields" in resources.run("run-action", DEPLOYMENT, "scale").out
    configure(mergebuiltinactions=True)
    disabled = {name: name in ("pause", "resume") for name in "own pause restart resume".split()}
    assert resources.listed(DEPLOYMENT) == disabled | {"scale": False}


def test_the_legacy_key(resources):
    entry = {
        "actions": actions_text("return {old = {}}"),
        "health.lua": "return {status = 'Missing'}",
    }
    wildcard = {"actions": actions_text("return {any = {}}")}
    data = {"resource.customizations": yaml.safe_dump({"example.com/Widget": entry, "*": wildcard})}
    resources.configure(data)
    assert resources.listed(manifest()) == {"old": False}
    assert "not configured" in resources.run("list-actions", manifest("Gadget")).out
    resources.configure(data | {ACTIONS_KEY: actions_text("return {new = {}}")})
    assert resources.listed(manifest()) == {"new": False}
    assert resources.health(manifest()) == ("Missing", "")


@pytest.mark.parametrize(
    "key, text, cause",
    [
        (".action.Pod", "", "resource customization type action not supported"),
        (".health.a_b_c", "", "the key must end in"),
        (".useOpenLibs.Pod", "yes", "expected true or false"),
        (".health.Pod", {"a": 1}, "the value must be text"),
        ("", "- a", "expected a map"),
        (".actions.example.com_Widget", "definitions: 1", "definitions must be an array"),
        (".actions.example.com_Widget", "definitions: []", "has no discovery.lua"),
    ],
)
def test_bad_configuration(resources, key, text, cause):
    resources.configure({f"resource.customizations{key}": text})
    message = resources.run("list-actions", manifest(), code=FAILED).err
    assert cause in message and f"resource.customizations{key}" in message and "cm.yaml" in message


def test_a_tree_of_scripts(resources):
    folder = "tree/example.com/Widget/actions"
    resources.project.write(f"{folder}/discovery.lua", "\ufeffreturn {go = {}}\r\n")
    resources.project.write(f"{folder}/go/action.lua", "\r\nerror('from the tree')")
    resources.project.write(f"{folder}/../out/action.lua", "return obj")

    def failure(action):
        return resources.run("run-action", manifest(), action, "--scripts=tree", code=FAILED).err

    assert resources.listed(manifest(), "--scripts=tree") == {"go": False}
    assert f"{folder}/go/action.lua:2: from the tree" in failure("go")
    assert "is not defined" in failure("../out")
    assert "No fields" in resources.act("return obj", "--scripts=tree").out
    assert "not a folder" in resources.run("health", manifest(), "--scripts=no", code=FAILED).err


def built_in(resources, subject, *arguments):
    return json.loads(resources.run("run-action", subject, *arguments, "-o", "patch").out)


def test_workload_actions(resources):
    daemons, stateful = manifest("DaemonSet", "apps/v1"), manifest("StatefulSet", "apps/v1")
    paused = manifest("Deployment", "apps/v1", spec={"paused": True})
    assert resources.listed(daemons) == {"restart": False}
    assert resources.listed(stateful) == {"restart": False, "scale": False}
    annotations = built_in(resources, daemons, "restart")["spec"]["template"]["metadata"]
    assert re.fullmatch(TIMESTAMP, annotations["annotations"]["kubectl.kubernetes.io/restartedAt"])
    assert built_in(resources, stateful, "scale", "--param=replicas=0") == {"spec": {"replicas": 0}}
    assert built_in(resources, DEPLOYMENT, "pause") == {"spec": {"paused": True}}
    assert built_in(resources, paused, "resume") == {"spec": {"paused": None}}
    assert "is disabled" in resources.run("run-action", paused, "pause", code=FAILED).err
    assert "replicas is missing" in resources.run("run-action", paused, "scale", code=FAILED).err
    for count in "many", "-1", "1.5", "nan":
        run = resources.run("run-action", paused, "scale", f"--param=replicas={count}", code=FAILED)
        assert f"invalid number: {count}" in run.err


def test_job_actions(resources):
    def job(**fields):
        return manifest("Job", "batch/v1", **fields)

    running, held = job(status={"active": 1}), job(spec={"suspend": True})
    done = job(status={"conditions": [{"type": "Complete", "status": "True"}]})
    offered = [list(resources.listed(subject)) for subject in (running, held, done)]
    assert offered == [["suspend", "terminate"], ["resume"], []]
    assert built_in(resources, running, "suspend") == {"spec": {"suspend": True}}
    assert built_in(resources, held, "resume") == {"spec": {"suspend": False}}
    assert built_in(resources, done, "terminate") == {}
    [condition] = built_in(resources, running, "terminate")["status"]["conditions"]
    assert (condition["type"], condition["reason"]) == ("FailureTarget", "ManuallyTerminated")


def test_create_job_keeps_empty_maps(resources):
    spec = {"template": {"spec": {"volumes": [{"name": "work", "emptyDir": {}}]}}}
    template = {"metadata": {"labels": {"a": "b"}}, "spec": spec}
    cron = manifest("CronJob", "batch/v1", metadata={"uid": "7"}, spec={"jobTemplate": template})
    assert resources.listed(cron) == {"create-job": False, "suspend": False}
    job = built_in(resources, cron, "create-job")
    assert re.fullmatch(r"a-\d{10}", job["metadata"].pop("name")) and job["spec"] == spec
    owner = {"apiVersion": "batch/v1", "kind": "CronJob", "name": "a", "uid": "7"}
    assert job["metadata"] == {
        "labels": {"a": "b"},
        "namespace": "shop",
        "annotations": {"cronjob.kubernetes.io/instantiate": "manual"},
        "ownerReferences": [owner | {"controller": True, "blockOwnerDeletion": True}],
    }
