"""The order of a plan's actions, its policies, and what applying again redoes."""

import json
import subprocess
from pathlib import Path

import pytest

from plans import action, eventually, noted, shell

QUICK = {"initialInterval": "1ms"}


def file_action(name, text="x", **fields):
    return shell(
        name,
        f"echo {name} >> ran; echo {text} > {name}.txt",
        check=f"grep -qx {text} {name}.txt",
        **fields,
    )


def test_phases_and_dependencies_give_the_order(plans):
    first = [noted("c", dependsOn=["b"]), noted("b", dependsOn=["p1/a"]), noted("a")]
    plans.write(first, [noted("d")])
    plans.apply()
    assert plans.ran() == ["a", "b", "c", "d"]
    shown = json.loads(plans.run("status", "demo", "--json").out)
    entry = {"status": "Succeeded", "attempts": 1, "message": "exit code 0"}
    actions = [{"name": name, **entry} for name in ("p1/c", "p1/b", "p1/a", "p2/d")]
    assert shown == {"name": "demo", "status": "Succeeded", "actions": actions}


def test_actions_of_a_phase_run_at_once_but_no_more_than_parallel(plans):
    plans.write([shell("a", "mkfifo f || :; cat f"), shell("b", "mkfifo f || :; echo > f")])
    plans.apply()
    alone = "mkdir busy; sleep 0.01; rmdir busy"
    plans.write([shell(f"a{number}", alone) for number in range(5)])
    plans.apply("--parallel", "1")


def test_parameters_go_under_state_or_spec(plans):
    in_state = action("a", "shell", state={"command": ["sh", "-c", "exit 3"], "exitCode": 3})
    split = action("b", "shell", {"command": ["sh", "-c"], "args": [":"]}, state={"exitCode": 3})
    plans.write([in_state], [split])
    plans.apply(code=1)
    assert plans.states() == {"a": "Succeeded", "b": "Failed"}


def test_a_script_runs_in_the_shell_of_its_first_line_and_in_its_folder(plans):
    for line in ("#!/bin/bash -u", "#!/usr/bin/env bash"):
        plans.write([shell("a", f"{line}\n[[ -n $BASH_VERSION ]]")])
        plans.apply()
    plans.write([shell("a", "#!/usr/bin/python3\nprint()")])
    assert "a script is for a shell" in plans.apply(code=2).err
    plans.write([action("a", "shell", {"command": ["pwd"], "workingDir": "absent"})])
    assert "absent, which is no folder" in plans.apply(code=1).out


def test_applying_again_redoes_what_changed_and_what_consumes_it(plans):
    def write(text):
        source = noted("source", f"echo {text}")
        reader = noted("reader", "echo {{ .actions.source.outputs.stdout }} > read")
        later = [
            noted("named", dependsOn=["reader"]),
            noted("var", ": {{ .vars.v }}"),
            noted("idle"),
        ]
        plans.write([reader, source], later, variables={"v": 1})

    write("one")
    plans.apply()
    assert sorted(plans.ran()) == ["idle", "named", "reader", "source", "var"]
    plans.apply()
    assert plans.ran() == []
    plans.apply("--var", "v=2")
    assert plans.ran() == ["var"]
    write("two")
    plans.apply("--var", "v=2")
    assert plans.ran() == ["source", "reader", "named"]
    assert (plans.folder / "read").read_text() == "two\n"
    write("'two'")
    plans.apply("--var", "v=2")
    assert plans.ran() == ["source"]


def test_a_template_with_the_clock_does_not_repeat_a_one_shot(plans):
    plans.write([noted("a", ": {{ uuidv4 }}")])
    plans.apply()
    plans.apply()
    assert plans.ran() == ["a"]


def test_a_failure_that_only_repeats_itself_is_no_change(plans):
    lint = noted("lint", "test -e fine", onFailure="continue")
    plans.write([lint, noted("ship", dependsOn=["lint"])])
    plans.apply()
    plans.apply()
    assert plans.ran() == ["lint", "ship", "lint"]
    (plans.folder / "fine").touch()
    plans.apply()
    assert plans.ran() == ["lint", "ship"]


def test_a_reader_of_a_message_is_not_redone_by_a_change_elsewhere(plans):
    actions = [
        noted("a"),
        noted("tell", ": {{ .actions.a.message }}"),
        noted("v", ": {{ .vars.v }}"),
    ]
    plans.write(actions)
    plans.apply("--var", "v=1")
    plans.ran()
    plans.apply("--var", "v=2")
    assert plans.ran() == ["v"]


def test_a_variable_cannot_differ_at_each_apply(plans):
    plans.write([noted("a", ": {{ .vars.id }}")], variables={"id": "{{ now | unixEpoch }}"})
    assert "'now' would give another value at each apply" in plans.apply(code=2).err


def test_drift_is_mended_and_its_consumers_redone(plans):
    plans.write([file_action("conf"), noted("reload", dependsOn=["conf"]), noted("idle")])
    plans.apply()
    plans.ran()
    plans.apply()
    assert plans.ran() == []
    (plans.folder / "conf.txt").write_text("edited")
    plans.apply()
    assert plans.ran() == ["conf", "reload"]


def test_a_command_that_leaves_its_check_failing_has_failed(plans):
    plans.write([shell("a", ":", check="echo still absent; false")])
    assert "its check then exited with status 1: still absent" in plans.apply(code=1).out


def test_a_failure_upstream_forgets_no_success(plans):
    plans.write([shell("a", "test {{ .vars.v }} = 1")], [noted("b")], variables={"v": 1})
    plans.apply()
    plans.apply("--var", "v=2", code=1)
    assert plans.states() == {"a": "Failed", "b": "Skipped"}
    plans.apply()
    assert plans.ran() == ["b"]


@pytest.mark.parametrize(
    "policy, code, ran",
    [
        (None, 1, ["bad"]),
        ("stopPlan", 1, ["bad"]),
        ("stopPhase", 1, ["bad", "later"]),
        ("continue", 0, ["bad", "beside", "later", "needs"]),
    ],
)
@pytest.mark.parametrize("on_plan", [False, True])
def test_on_failure(plans, policy, code, ran, on_plan):
    given = {"onFailure": policy} if policy else {}
    first = [noted("bad", "false", **({} if on_plan else given)), noted("beside")]
    second = [noted("later"), noted("needs", dependsOn=["p1/bad"])]
    plans.write(first, second, **(given if on_plan else {}))
    plans.apply("--parallel", "1", code=code)
    assert plans.ran() == ran
    assert plans.states()["bad"] == "Failed"
    assert plans.status()["status"] == ("Failed" if code else "Succeeded")


def test_a_running_action_may_finish_after_a_failure(plans):
    plans.write([shell("bad", "false"), noted("slow", "sleep 0.2")])
    plans.apply(code=1)
    assert plans.states() == {"bad": "Failed", "slow": "Succeeded"}


def test_a_remedy_runs_only_after_a_failure_and_once_for_each(plans):
    deploy = noted("deploy", "test -e fine", onFailure={"run": "undo"})
    undo = noted("undo", "echo {{ .failure.action }} > cause")
    plans.write([deploy], [noted("announce"), undo])
    for _ in range(2):
        plans.apply(code=1)
        assert plans.ran() == ["deploy", "undo"]
    assert plans.states() == {"deploy": "Failed", "announce": "Skipped", "undo": "Succeeded"}
    assert (plans.folder / "cause").read_text() == "p1/deploy\n"
    (plans.folder / "fine").touch()
    plans.apply()
    assert plans.ran() == ["deploy", "announce"]
    assert plans.states()["undo"] == "Skipped"


def test_a_remedy_of_the_plan_does_not_answer_its_own_failure(plans):
    plans.write([noted("a", "false"), noted("undo", "false")], onFailure={"run": "undo"})
    plans.apply(code=1)
    assert plans.ran() == ["a", "undo"]


def test_retries_back_off_and_end(plans):
    backoff = {"initialInterval": "2ms", "multiplier": 3, "maxInterval": "10ms"}
    plans.write([noted("a", "false")], retryPolicy={"maxAttempts": 4, "backoff": backoff})
    waits = [line.split()[-1] for line in plans.apply(code=1).out.splitlines() if "follows" in line]
    assert waits == ["2ms", "6ms", "10ms"]
    assert (len(plans.ran()), plans.actions()["a"]["attempts"]) == (4, 4)


def test_a_later_attempt_can_succeed(plans):
    policy = {"maxAttempts": 5, "backoff": QUICK}
    plans.write([noted("a", "test $(wc -l < ran) = 3", retryPolicy=policy)])
    plans.apply()
    assert plans.actions()["a"]["attempts"] == 3


def is_alive(pid):
    stat = Path(f"/proc/{pid}/stat")
    return stat.exists() and ") Z " not in stat.read_text()


def test_a_timeout_ends_the_whole_process_group(plans):
    script = "(trap '' TERM; exec sleep 300) & echo $! > child; wait"
    plans.write([shell("a", script, timeout="300ms")])
    assert "timed out after 300ms" in plans.apply(code=1).out
    eventually(lambda: not is_alive((plans.folder / "child").read_text().strip()))


def test_when(plans):
    actions = [
        noted("no", when='{{ eq .vars.env "prod" }}'),
        noted("yes", when='ne .vars.env "prod"', dependsOn=["no"]),
        noted("flag", when="{{ .vars.flag }}"),
        noted("read", when='{{ eq .actions.no.status "Skipped" }}'),
    ]
    plans.write(actions, variables={"env": "test", "flag": True})
    plans.apply("--var", "flag=false")
    assert sorted(plans.ran()) == ["read", "yes"]
    assert plans.states()["no"] == "Skipped"


def test_variables_keep_their_spelling_and_build_on_each_other(plans):
    plans.project.write(
        "demo.yaml",
        """
        apiVersion: planifest.io/v1alpha1
        kind: Plan
        metadata: {name: demo}
        spec:
          variables: {image: "app:{{ .vars.version }}", version: 1.10, commit: 0123456, count: 2}
          phases:
            - name: p
              actions:
                - name: a
                  executor: shell
                  spec:
                    command: [echo, 0755, on, "{{ .vars.image }}", "{{ .vars.commit }}"]
                    args: ["{{ add .vars.count 1 }}"]
        """,
    )
    plans.apply("--var", "count=41")
    assert plans.actions()["a"]["outputs"]["stdout"] == "0755 on app:1.10 0123456 42"


def test_git_commit_is_that_of_the_plans_repository_without_a_git_action(plans):
    plans.write([shell("a", "echo {{ .git.commit }}")])
    assert "needs a git action" in plans.apply(code=2).err
    git = ["git", "-C", plans.folder, "-c", "user.name=t", "-c", "user.email=t@localhost"]
    subprocess.run([*git, "init", "-q"], check=True)
    subprocess.run([*git, "commit", "-qm", "first", "--allow-empty"], check=True)
    plans.apply()
    head = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    assert plans.actions()["a"]["outputs"]["stdout"] == head


def test_a_dry_run_predicts_and_stores_nothing(plans):
    conf = shell("conf", "echo x > f", check="echo x | diff -uN f -")
    plans.write([conf, noted("reload", dependsOn=["conf"]), noted("idle")])
    assert "3 of 3 actions" in plans.apply("--dry-run").out
    assert not list(plans.folder.glob("state*")) and plans.ran() == []
    plans.apply()
    plans.ran()
    (plans.folder / "f").write_text("edited\n")
    before = plans.status(), plans.audit()
    out = plans.apply("--dry-run").out
    assert "-edited\n    +x\n" in out and "reload: would run" in out and "idle: unchanged" in out
    assert (plans.status(), plans.audit()) == before and plans.ran() == []


def test_watch_heals_and_repeats_no_one_shot(plans):
    plans.write([file_action("conf"), noted("reload", dependsOn=["conf"])])
    conf = plans.folder / "conf.txt"
    with plans.applying("--watch", "--interval", "20ms") as process:
        plans.await_state("reload", "Succeeded")
        for _ in range(2):
            conf.unlink()
            eventually(conf.exists)
            plans.await_state("conf", "Succeeded")
    assert process.returncode == 0
    conf.unlink()
    with plans.applying("--watch"):
        eventually(conf.exists)
        eventually(lambda: plans.status()["status"] == "Succeeded")
    plans.apply()
    assert plans.ran() == ["conf", "reload", "conf", "conf", "conf"]


def test_watch_reports_what_it_cannot_heal_and_tries_on(plans):
    plans.write([shell("a", "touch folder/f", check="test -e folder/f")])
    folder = plans.folder / "folder"
    folder.mkdir()
    with plans.applying("--watch", "--interval", "50ms"):
        plans.await_state("a", "Succeeded")
        folder.rename(plans.folder / "gone")
        eventually(lambda: plans.status()["status"] == "Failed")
        folder.mkdir()
        eventually(lambda: plans.status()["status"] == "Succeeded")
    assert (folder / "f").exists()


def versioned(name, text):
    entry = shell(name, f"echo {text} >> ran; echo {text} > f", check=f"grep -qx {text} f")
    entry["spec"]["object"] = "the file"
    return entry


def test_a_newer_plan_takes_an_object_over_and_the_older_never_fights(plans):
    plans.write([versioned("a", "v1"), file_action("own")], name="old")
    plans.write([versioned("a", "v2")], name="new")
    own = plans.folder / "own.txt"

    def sweep():
        plans.await_state("own", "Succeeded", name="old")
        own.unlink()
        eventually(own.exists)

    with plans.applying("--watch", "--interval", "10ms", name="old"):
        plans.await_state("a", "Succeeded", name="old")
        plans.apply(name="new")
        plans.await_state("a", "Superseded", name="old")
        sweep()
        plans.run("delete", "new")
        sweep()
        sweep()
    assert [name for name in plans.ran() if name != "own"] == ["v1", "v2"]
    assert plans.actions("old")["a"]["message"] == "new took over the file"
    plans.apply(name="old")
    assert (plans.folder / "f").read_text() == "v1\n"


def test_an_older_plan_that_is_applied_again_stays_superseded(plans):
    plans.write([versioned("a", "v1")], name="old")
    plans.write([versioned("a", "v2")], name="new")
    for name in ("old", "new"):
        plans.apply(name=name)
    assert plans.status("old")["status"] == "Superseded"
    assert "old: Superseded" in plans.apply(name="old").out
    assert plans.ran() == ["v1", "v2"]


def test_a_plan_that_takes_an_object_through_states_keeps_up_the_last(plans):
    plans.write([versioned("canary", "some")], [versioned("full", "all")])
    plans.apply()
    plans.apply()
    assert plans.ran() == ["some", "all"]
    assert set(plans.states().values()) == {"Succeeded"}


def test_an_action_whose_condition_fails_hands_its_object_back(plans):
    more = versioned("more", "all") | {"when": ".vars.more"}
    plans.write([versioned("base", "some")], [more], variables={"more": True})
    plans.apply()
    plans.apply("--var", "more=false")
    assert plans.ran() == ["some", "all", "some"]


def test_an_action_whose_condition_reads_a_result_keeps_its_object(plans):
    more = versioned("more", "all") | {"when": 'eq .actions.base.status "Succeeded"'}
    plans.write([versioned("base", "some")], [more])
    plans.apply()
    plans.apply()
    assert plans.ran() == ["some", "all"]
