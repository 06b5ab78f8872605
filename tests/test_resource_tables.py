"""`muster resource test`: tables of tests for actions and health checks."""

import json
import os
import shutil
import xml.etree.ElementTree as xml

import pytest

from harness import ROOT
from resources import FAILED, manifest

WIDGET = "tree/example.com/Widget"


class Example:
    """A copy of examples/actions."""

    def __init__(self, project):
        self.project = project
        shutil.copytree(ROOT / "examples/actions", project.folder, dirs_exist_ok=True)

    def alter(self, name, old, new):
        path = self.project.folder / name
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new, 1))

    def test(self, *flags, code=0):
        arguments = ["resource", "test", ".", "--argocd-cm-path=argocd-cm.yaml", *flags]
        return self.project.run(*arguments, code=code).out


@pytest.fixture
def example(project):
    return Example(project)


@pytest.mark.parametrize(
    "name, old, new, shown",
    [
        ("expected/widget-scaled.yaml", "3", "4", "-  replicas: 4\n+  replicas: 3\n"),
        ("expected/widget-scaled.yaml", "3", "'3'", '-  replicas: "3"\n'),
        ("expected/widget-scaled.yaml", "spec:", "spec:\n  more: 1", "-  more: 1\n"),
        (
            "expected/widget-scaled.yaml",
            "demo",
            "other",
            "no expected object has the result's name",
        ),
        ("expected/deployment-pinned.yaml", "1.27.3", "1", "+      - image: nginx:1.27.3\n"),
        ("action_test.yaml", "resume, disabled: true", "resume", "+  disabled: true\n"),
        ("action_test.yaml", "  - {name: pause}\n", "", "+pause:\n"),
        ("action_test.yaml", "a fixed version", "fixed", "+latest is not a fixed version\n"),
        ("action_test.yaml", "tag: latest", "tag: 2", "the action succeeded"),
        ("action_test.yaml", "widget-scaled", "absent", "absent.yaml"),
        ("action_test.yaml", "action: pause", "action: halt", "halt is not defined"),
        ("health_test.yaml", "Healthy", "Degraded", "-status: Degraded\n+status: Healthy\n"),
        ("health_test.yaml", ", message: The Widget is paused", "", "+message: The Widget"),
        ("argocd-cm.yaml", "spec.replicas or 1", "spec.size", "scale-up: action.lua:2: "),
    ],
)
def test_an_altered_value_fails(example, name, old, new, shown):
    example.alter(name, old, new)
    out = example.test(code=1)
    assert out.startswith("FAIL ") and shown in out and out.endswith("\n8 passed, 1 failed\n")


@pytest.mark.parametrize(
    "name, old, new, shown",
    [
        ("expected/widget-scaled.yaml", "  paused: false\n", "", "+  paused: false\n"),
        ("action_test.yaml", "  - {name: pause}\n", "  - {name: pause}\n  - {name: x}\n", "-x:\n"),
        (
            "expected/deployment-pinned.yaml",
            "      labels:",
            "      annotations: {owner: ann}\n      labels:",
            "-        owner: ann\n",
        ),
    ],
)
def test_what_only_strict_notices(example, name, old, new, shown):
    example.alter(name, old, new)
    assert example.test() == "9 passed, 0 failed\n"
    assert shown in example.test("--strict", code=1)


def test_a_renamed_field_fails_against_the_definition(example):
    example.alter("widget-crd.yaml", "replicas", "size")
    assert "spec.replicas is not in the schema" in example.test("--crd=widget-crd.yaml", code=1)


def test_update_records_what_differs(example):
    expected = example.project.folder / "expected"
    (expected / "deployment-pinned.yaml").unlink()
    example.alter("argocd-cm.yaml", "+ 1", "+ 5")
    example.alter("expected/widget-paused.yaml", "spec:", "# kept\nspec:")
    assert example.test("--update").count("updated ") == 2
    assert "replicas: 7" in (expected / "widget-scaled.yaml").read_text()
    assert "# kept" in (expected / "widget-paused.yaml").read_text()
    assert example.test("--strict") == example.test("--update") == "9 passed, 0 failed\n"


def test_update_spares_an_input_and_hides_no_failure(example):
    before = (example.project.folder / "widget.yaml").read_text()
    example.alter("action_test.yaml", "expected/widget-scaled.yaml", "widget.yaml")
    assert "is also the input" in example.test("--update", code=1)
    assert (example.project.folder / "widget.yaml").read_text() == before
    example.alter("action_test.yaml", "OutputPath: widget.yaml", "OutputPath: shared.yaml")
    example.alter("action_test.yaml", "OutputPath: widget.yaml", "OutputPath: shared.yaml")
    assert example.test("--update", code=1).endswith("8 passed, 1 failed\n")


def test_junit(example):
    example.alter("health_test.yaml", "The Widget is paused", '"<&\\e>"')
    assert example.test("--junit=out.xml", "-v", code=1).count("ok ./") == 8
    report = xml.parse(example.project.folder / "out.xml").getroot()
    assert (report.get("tests"), report.get("failures"), len(report)) == ("9", "1", 2)
    [failure] = report.iter("failure")
    assert "<&" in failure.text and len(list(report.iter("testcase"))) == 9


def test_junit_goes_into_a_pipe_and_through_a_link(example):
    pipe, link = example.project.folder / "pipe", example.project.folder / "link"
    os.mkfifo(pipe)
    link.symlink_to("out.xml")
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        example.test("--junit=pipe")
        example.test("--junit=link")
        assert pipe.is_fifo() and link.is_symlink()
        assert reader.read() == link.read_text()


def test_a_tree_uses_its_own_scripts(project):
    project.write(f"{WIDGET}/data.yaml", json.dumps(manifest(spec={"size": 1})))
    project.write(f"{WIDGET}/health.lua", "return {status = 'Healthy', message = ('a'):upper()}")
    cases = "tests: [{inputpath: data.yaml, healthStatus: {status: Healthy, message: A}}]"
    project.write(f"{WIDGET}/health_test.yaml", f"\ufeff{cases} \r\n")
    script = """
        obj.spec.size = obj.spec.size + actionParams.by
        local name = obj.metadata.name .. require('os').time()
        local job = {apiVersion = 'batch/v1', kind = 'Job', metadata = {name = name}}
        return {{operation = 'create', resource = job}, {operation = 'patch', resource = obj}}"""
    project.write(f"{WIDGET}/actions/grow/action.lua", script)
    job = {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "a-1"}}
    objects = [manifest(spec={"size": 3.0}), job, manifest("Unmade")]
    grown = "".join(f"- unstructuredObj: {json.dumps(item)}\n" for item in objects)
    project.write(f"{WIDGET}/actions/grown.yaml", grown)
    cases = """
        actionTests:
        - {action: grow, inputPath: ../data.yaml, parameters: {by: 2}, expectedOutputPath: grown.yaml}
        - action: grow
          inputPath: ../data.yaml
          expectedErrorMessage: '<string>:2: cannot perform add operation between number and nil'"""
    project.write(f"{WIDGET}/actions/action_test.yaml", cases)
    for folder in "tree", WIDGET:
        assert project.run("resource", "test", folder).out == "3 passed, 0 failed\n"
    strict = project.run("resource", "test", "tree", "--strict", code=1).out
    assert "did not return Unmade shop/a" in strict


def test_the_time_of_a_restart_is_not_compared(project):
    def deployment(annotations):
        template = {"metadata": {"annotations": annotations}}
        return json.dumps(manifest("Deployment", "apps/v1", spec={"template": template}))

    project.write("in.yaml", deployment({}))
    project.write(
        "out.yaml", deployment({"kubectl.kubernetes.io/restartedAt": "2020-01-01T00:00Z"})
    )
    case = "{action: restart, inputPath: in.yaml, expectedOutputPath: out.yaml}"
    project.write("action_test.yaml", f"actionTests: [{case}]")
    assert project.run("resource", "test", ".", "--strict").out == "1 passed, 0 failed\n"


def test_no_tests_is_no_success(project):
    assert "has no tests" in project.run("resource", "test", ".", code=FAILED).err
    assert "cannot read absent" in project.run("resource", "test", "absent", code=FAILED).err
    project.write("a/health_test.yaml", "test: []")
    project.write("b/action_test.yaml", "actionTests: [")
    project.write("c/health_test.yaml", "tests: [1]")
    out = project.run("resource", "test", ".", code=1).out
    assert "no list named tests" in out and "has no inputPath" in out
    assert out.endswith("0 passed, 3 failed\n")
