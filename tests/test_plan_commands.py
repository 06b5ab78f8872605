"""Approvals, the commands around a stored plan, and the audit log."""

import json
import os
import pty
import re
import subprocess

import jsonschema
import pytest
import yaml

from harness import ROOT, command_line
from plans import action, eventually, noted, shell


def gated(plans, **fields):
    ask = action("ask", "pause", {"message": "Ship {{ .vars.v }}?"}, **fields)
    ship = noted("ship", ": {{ .vars.v }}", dependsOn=["ask"])
    plans.write([noted("build")], [ask, ship], [noted("last")], variables={"v": 1})


def test_an_approval_lets_a_waiting_plan_go_on(plans):
    gated(plans)
    with plans.applying() as process:
        plans.await_state("ask", "Waiting")
        messages = {name: entry["message"] for name, entry in plans.actions().items()}
        assert messages["ask"] == "waits for approval: Ship 1?"
        assert messages["ship"] == "waits for p2/ask"
        assert messages["last"] == "waits for the phase p2"
        assert plans.status()["status"] == "Waiting"
        assert (
            "name one of the actions that wait: p2/ask"
            in plans.run("approve", "demo", "ship", code=1).err
        )
        plans.run("approve", "demo", "--comment", "looks good")
        assert process.wait(60) == 0
    assert "muster plan approve demo p2/ask" in process.log.read_text()
    assert plans.actions()["ask"]["message"].endswith(": looks good")
    plans.apply()
    assert plans.ran() == ["build", "ship", "last"]
    assert "nothing in demo waits" in plans.run("approve", "demo", code=1).err
    [entry] = [entry for entry in plans.audit() if entry["event"] == "Approved"]
    assert "@" in entry["actor"] and entry["action"] == "p2/ask" and "looks good" in entry["detail"]


def test_a_rejection_fails_the_plan_and_the_next_apply_asks_again(plans):
    gated(plans)
    with plans.applying() as process:
        plans.await_state("ask", "Waiting")
        plans.run("reject", "demo", "p2/ask")
        assert process.wait(60) == 1
    assert plans.states() == {
        "build": "Succeeded",
        "ask": "Failed",
        "ship": "Skipped",
        "last": "Skipped",
    }
    with plans.applying():
        plans.await_state("ask", "Waiting")
    assert plans.ran() == ["build"]


@pytest.mark.parametrize("policy", ["continue", "stopPhase"])
def test_a_rejection_stops_the_plan_unless_the_pause_itself_says_otherwise(plans, policy):
    for own, ran in (({}, []), ({"onFailure": policy}, ["ship"])):
        plans.write([action("ask", "pause", **own)], [noted("ship")], onFailure=policy)
        with plans.applying() as process:
            plans.await_state("ask", "Waiting")
            plans.run("reject", "demo")
            process.wait(60)
        assert plans.ran() == ran


def test_an_approval_that_was_not_reached_holds_up_later_phases(plans):
    test = shell("test", "false", onFailure="stopPhase")
    plans.write([test, action("ask", "pause", dependsOn=["test"])], [noted("ship")])
    plans.apply(code=1)
    assert plans.states() == {"test": "Failed", "ask": "Skipped", "ship": "Skipped"}


def test_an_approval_shows_where_to_decide(plans):
    spec = {"approvalUrl": "http://127.0.0.1/approve/{{ .plan.name }}"}
    plans.write([action("ask", "pause", spec, state={"approved": True})])
    wait_and_leave(plans)
    assert plans.actions()["ask"]["message"].endswith("(http://127.0.0.1/approve/demo)")
    spec = {"message": "{{ .secrets.t }}"}
    plans.write([action("ask", "pause", spec)], secrets={"t": {"env": "T"}})
    assert "an approval cannot show a secret" in plans.apply(code=2).err


def wait_and_leave(plans, *arguments):
    with plans.applying(*arguments) as process:
        eventually(lambda: "to go on" in process.log.read_text())
    assert process.returncode == 99


def test_an_approval_is_kept_for_a_plan_that_nobody_runs(plans):
    gated(plans)
    wait_and_leave(plans)
    assert "apply it again" in plans.run("approve", "demo").out
    assert "has already decided" in plans.run("reject", "demo", code=1).err
    plans.apply()
    assert plans.ran() == ["build", "ship", "last"]


@pytest.mark.parametrize("was_followed", [False, True])
def test_a_change_voids_an_approval_for_good(plans, was_followed):
    gated(plans)
    wait_and_leave(plans)
    plans.run("approve", "demo")
    if was_followed:
        plans.apply()
    plans.ran()
    wait_and_leave(plans, "--var", "v=2")
    assert "as the plan or its inputs have changed" in plans.actions()["ask"]["message"]
    wait_and_leave(plans)
    assert plans.ran() == []
    assert "Voided" in [entry["event"] for entry in plans.audit()]


@pytest.mark.parametrize("is_read_before", [False, True])
def test_a_changed_output_that_is_built_on_voids_an_approval(plans, is_read_before):
    fetch = shell("fetch", "cat version | tee fetched", check="cmp version fetched")
    build = [shell("build", ": {{ .actions.fetch.outputs.stdout }}")]
    before, after = (build, []) if is_read_before else ([], build)
    ship = noted("ship", dependsOn=["build"])
    plans.write([fetch, *before], [action("ask", "pause")], [*after, ship])
    plans.project.write("version", "1")
    wait_and_leave(plans)
    plans.run("approve", "demo")
    plans.project.write("version", "2")
    wait_and_leave(plans)
    assert plans.ran() == []


def test_an_approval_times_out_only_by_its_own_limit(plans):
    gated(plans, timeout="50ms")
    assert "nobody approved it" in plans.apply(code=1).out
    plans.write([action("ask", "pause")], timeout="1ms")
    wait_and_leave(plans)


def test_cancel_ends_what_runs_and_retry_goes_on(plans):
    plans.write(
        [noted("a"), noted("slow", "test -e quick || sleep 300", dependsOn=["a"])], [noted("b")]
    )
    with plans.applying() as process:
        plans.await_state("slow", "Running")
        assert "already being run" in plans.run("delete", "demo", code=1).err
        plans.run("cancel", "demo")
        assert plans.states() == {"a": "Succeeded", "slow": "Cancelled", "b": "Cancelled"}
        assert process.wait(60) == 1
    (plans.folder / "quick").touch()
    plans.run("retry", "demo")
    assert plans.ran() == ["a", "slow", "slow", "b"]
    assert "already ended" in plans.run("cancel", "demo", code=1).err


def test_cancel_of_a_plan_that_nobody_runs_drops_its_approval(plans):
    gated(plans)
    wait_and_leave(plans)
    plans.run("approve", "demo")
    plans.run("cancel", "demo")
    assert plans.status()["status"] == "Cancelled"
    wait_and_leave(plans)


def test_retry_of_one_action_leaves_other_failures(plans):
    plans.write([noted("a", "test -e fine"), noted("b", "false"), noted("c")], onFailure="continue")
    plans.apply()
    plans.ran()
    (plans.folder / "fine").touch()
    assert "nothing to retry" in plans.run("retry", "demo", "c", code=1).err
    plans.run("retry", "demo", "a")
    assert plans.ran() == ["a"]
    assert plans.actions()["a"]["attempts"] == 2


def test_retry_of_one_action_is_refused_while_another_failure_stops_the_plan(plans):
    plans.write([shell("a", "false"), shell("b", "false")])
    plans.apply(code=1)
    assert "p1/a has failed too" in plans.run("retry", "demo", "b", code=1).err
    assert plans.states() == {"a": "Failed", "b": "Failed"}


def test_a_plan_is_shown_without_the_configuration_that_it_was_applied_with(plans):
    plans.project.write("other.yml", "executor_backends: [script=shell]\n")
    plans.write([action("a", "script", {"script": "echo hello"}), noted("b", dependsOn=["a"])])
    plans.apply("--config", "other.yml")
    assert plans.states() == {"a": "Succeeded", "b": "Succeeded"}
    assert plans.run("logs", "demo", "a").out == "hello\n"
    assert "-->" in plans.run("graph", "demo").out


def test_list_and_delete(plans):
    assert json.loads(plans.run("list", "--json").out) == []
    assert not plans.state.exists() and not plans.has_state()
    plans.write([noted("a")])
    plans.apply()
    assert plans.run("list").out.splitlines()[1].split()[:2] == ["demo", "Succeeded"]
    assert "did you mean 'demo'" in plans.run("status", "dmeo", code=1).err
    plans.run("delete", "demo")
    assert plans.status() is None and plans.audit()[-1]["event"] == "Deleted"
    plans.apply()
    assert plans.ran() == ["a", "a"]
    assert plans.url or plans.state.stat().st_mode & 0o077 == 0


def test_logs_follow_a_running_plan(plans):
    script = "echo first; until test -e go; do sleep 0.01; done; printf 'last\\033[2J' >&2"
    plans.write([shell("a", script), shell("b", "echo other", dependsOn=["a"])])
    with plans.applying():
        plans.await_state("a", "Running")
        with plans.started("logs", "-f", "demo") as reader:
            eventually(lambda: reader.log.read_text() == "p1/a | first\n")
            (plans.folder / "go").touch()
            assert reader.wait(60) == 0
    assert reader.log.read_text() == "p1/a | first\np1/a | last\\u001b[2J\np1/b | other\n"
    assert plans.run("logs", "demo", "b").out == "other\n"


def test_a_flood_of_output_is_cut_off(plans):
    plans.write([shell("a", "yes 0123456789 | head -c 40000000")])
    plans.apply()
    assert plans.run("logs", "demo", "a").out.endswith("an attempt keeps 16 MiB\n")
    assert "stdout" not in plans.actions()["a"]["outputs"]


def test_graphs(plans):
    odd = 'say "hi" <b>'
    plans.write(
        [noted("a", onFailure={"run": "undo"}), shell(odd, ":", dependsOn=["a"])], [noted("undo")]
    )
    mermaid = plans.run("graph", "demo.yaml").out
    assert 'a1["say #34;hi#34; #60;b#62;<br>shell"]' in mermaid
    assert "a0 --> a1" in mermaid and "a0 -. on failure .-> a2" in mermaid
    plans.apply()
    dot = plans.run("graph", "demo", "--format", "dot").out
    assert 'a1 [label="say \\"hi\\" <b>\\nshell: Succeeded"]' in dot and "a0 -> a1;" in dot


def test_a_terminal_shows_a_live_tree(plans):
    plans.write([noted("a"), shell("b", "until test -e go; do sleep 0.01; done")])
    ours, theirs = pty.openpty()
    env = plans.project.env | {"TERM": "xterm"}
    process = subprocess.Popen(
        command_line("plan", "apply", "demo.yaml"), cwd=plans.folder, env=env, stdout=theirs
    )
    shown = b""
    while "└ ▸ b".encode() not in shown:
        shown += os.read(ours, 4096)
    (plans.folder / "go").touch()
    while b"demo: Succeeded" not in shown:
        shown += os.read(ours, 4096)
    assert process.wait(60) == 0 and "p1  2/2" in shown.decode() and "└ ✓ b" in shown.decode()
    os.close(ours)
    os.close(theirs)


def test_the_schema_is_current_and_tells_good_plans_from_bad(plans):
    text = plans.run("schema").out
    assert text == (ROOT / "schemas/plan.json").read_text(), "run: make docs"
    validator = jsonschema.Draft7Validator(json.loads(text))
    validator.check_schema(validator.schema)
    examples = [
        path
        for path in (ROOT / "examples/plans").rglob("*.yaml")
        if "kind: Plan" in path.read_text()
    ]
    assert examples
    for path in examples:
        validator.validate(yaml.safe_load(path.read_text()))
    for wrong in (
        noted("a", timeout="soon"),
        action("a", "shell", {"comand": "x"}),
        action("a", "shel"),
    ):
        assert not validator.is_valid(yaml.safe_load(plans.write([wrong]).read_text()))


@pytest.mark.parametrize(
    "statement, complaint",
    [
        ("UPDATE audit SET actor = 'nobody' WHERE id = 2", "entry 2 was changed"),
        ("UPDATE audit SET at = at + 1 WHERE id = 4", "entry 4 was changed"),
        ("DELETE FROM audit WHERE id = 1", "entry 1 is missing"),
        ("DELETE FROM audit WHERE id = 4", "entry 4 is missing"),
        ("DELETE FROM audit", "entry 1 is missing"),
        (
            "INSERT INTO audit SELECT 5, at, actor, event, plan, action, detail, hash FROM audit LIMIT 1",
            "entry 5",
        ),
    ],
)
def test_the_audit_log_shows_tampering(plans, statement, complaint):
    plans.write([noted("a")])
    plans.apply()
    assert [entry["event"] for entry in plans.audit()] == [
        "Applied",
        "Running",
        "Succeeded",
        "Succeeded",
    ]
    assert "ok: 4 entries" in plans.project.run("audit", "verify").out
    plans.sql(statement)
    assert complaint in plans.project.run("audit", "verify", code=1).err


def test_an_anchor_shows_that_the_whole_log_was_replaced(plans):
    plans.write([noted("a")])
    assert "there is no state" in plans.project.run("audit", "verify", code=1).err
    plans.apply()
    anchor = plans.audit()[-1]["hash"]
    plans.apply()
    plans.project.run("audit", "verify", "--anchor", anchor)
    plans.erase_state()
    plans.apply()
    assert "was rewritten" in plans.project.run("audit", "verify", "--anchor", anchor, code=1).err


def test_a_newer_or_foreign_store_is_refused_and_left_alone(plans):
    plans.write([noted("a")])
    plans.apply()
    plans.sql("UPDATE schema_version SET version = 99")
    assert "written by a newer muster" in plans.apply(code=1).err
    plans.sql("DROP TABLE schema_version")
    assert "of another program" in plans.apply(code=1).err
    text = plans.project.write("notes.txt", "not a database\n" * 20)
    assert "not a database" in plans.apply("--state", text, code=1).err
    assert text.read_text() == "not a database\n" * 20


@pytest.mark.only_on("postgres")
def test_the_hint_to_approve_has_no_password(plans):
    gated(plans)
    with plans.applying("--state", plans.url) as process:
        eventually(lambda: "to go on" in process.log.read_text())
    assert "postgres://muster@127.0.0.1" in process.log.read_text()


@pytest.mark.only_on("sqlite")
def test_the_hint_to_approve_leads_to_the_configured_state(plans):
    gated(plans)
    for name in ("MUSTER_STATE", "MUSTER_SERVER"):
        plans.project.env.pop(name, None)
    plans.project.write("other.yml", "state: other.db")
    with plans.applying("-c", "other.yml") as process:
        hint = eventually(lambda: re.search("to go on: muster (.*)\n", process.log.read_text()))
        plans.project.run(*hint[1].split())
        assert process.wait(60) == 0
