"""What survives kill -9, a full disk, and a second process."""

import fcntl
import random
import signal
import subprocess
import time
from collections import Counter

import pytest

from plans import action, eventually, noted, shell

UNTIL_GO = "until test -e go; do sleep 0.01; done"


def kill_once_started(plans, *arguments):
    with plans.applying(*arguments) as process:
        eventually((plans.folder / "started").exists)
        process.kill()


def test_an_interrupted_one_shot_is_repeated_only_by_retry(plans):
    slow = noted("slow", f"touch started; {UNTIL_GO}", dependsOn=["a"])
    plans.write([noted("a"), slow], [noted("b", ": {{ .vars.v }}")], variables={"v": 1})
    kill_once_started(plans)
    assert plans.status()["status"] == "Interrupted"
    for version in (1, 1, 2):
        assert "interrupted" in plans.apply("--var", f"v={version}", code=1).out
        assert plans.states() == {"a": "Succeeded", "slow": "Interrupted", "b": "Skipped"}
    assert "still runs" in plans.run("delete", "demo", code=1).err
    assert plans.ran() == ["a", "slow"]
    (plans.folder / "go").touch()
    plans.run("retry", "demo")
    assert plans.ran() == ["slow", "b"]
    assert plans.actions()["slow"]["attempts"] == 2


@pytest.mark.parametrize("wrapper", [[], ["env", "-i"]])
@pytest.mark.parametrize("check", [None, "test -e done"])
def test_nothing_is_repeated_while_its_first_process_runs(plans, wrapper, check):
    script = f"echo start >> ran; sleep 0.1; touch started; {UNTIL_GO}; touch done; echo end >> ran"
    spec = {"command": [*wrapper, "/bin/sh", "-c", script], "check": check}
    plans.write([action("a", "shell", spec, retryPolicy={"maxAttempts": 1 if check else 2})])
    kill_once_started(plans)
    with plans.applying() as process:
        eventually(lambda: "waiting for the process" in plans.run("logs", "demo").out)
        (plans.folder / "go").touch()
        assert process.wait(60) == 0
    assert plans.ran() == ["start", "end"] * (1 if check else 2)


def test_a_leftover_process_is_ended_by_its_timeout_or_by_cancel(plans):
    script = "test -e started || { touch started; exec flock held sleep 300; }; flock -n held true"
    plans.write([shell("a", script, timeout="1s", retryPolicy={"maxAttempts": 2})])
    kill_once_started(plans)
    plans.apply()
    (plans.folder / "started").unlink()
    plans.write([shell("b", script)])
    kill_once_started(plans)
    plans.run("cancel", "demo")
    subprocess.run(["flock", "-w", "30", plans.folder / "held", "true"], check=True)


# It keeps its lock for as long after SIGKILL as the kernel takes to free its memory.
SLOW_TO_DIE = """exec flock held /usr/bin/python3 -c '
import mmap, signal
signal.signal(signal.SIGTERM, signal.SIG_IGN)
pages = mmap.mmap(-1, 1 << 29, flags=mmap.MAP_SHARED | mmap.MAP_POPULATE)
open("started", "w")
signal.pause()'"""


@pytest.mark.parametrize("is_leftover", [True, False])
def test_a_killed_process_is_gone_before_anything_follows(plans, is_leftover):
    plans.write([shell("a", SLOW_TO_DIE)])
    with plans.applying() as process:
        eventually((plans.folder / "started").exists)
        process.send_signal(signal.SIGKILL if is_leftover else signal.SIGINT)
        process.wait()
        if is_leftover:
            plans.run("cancel", "demo")
        with (plans.folder / "held").open() as held:
            fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)


def test_consumers_of_a_change_that_was_cut_short_are_still_redone(plans):
    conf = shell("conf", f"touch f started; {UNTIL_GO}", check="test -e f")
    plans.write([conf, noted("reload", dependsOn=["conf"])])
    (plans.folder / "go").touch()
    plans.apply()
    for name in ("f", "go", "started"):
        (plans.folder / name).unlink()
    kill_once_started(plans)
    (plans.folder / "go").touch()
    plans.apply()
    assert plans.ran() == ["reload", "reload"]


def test_a_failure_that_was_let_pass_is_not_run_again_on_resuming(plans):
    plans.write([noted("bad", "false", onFailure="continue")], [action("ask", "pause")])
    with plans.applying() as process:
        plans.await_state("ask", "Waiting")
        process.kill()
    plans.run("approve", "demo")
    plans.apply()
    assert plans.ran() == ["bad"]


def test_a_remedy_is_not_repeated_when_resuming_meets_another_failure_first(plans):
    late = shell("late", "until test -e seen; do sleep 0.01; done; false")
    undo = noted("undo", f"touch started; {UNTIL_GO}")
    plans.write([late, shell("early", "false"), undo], onFailure={"run": "undo"})
    with plans.applying() as process:
        plans.await_state("early", "Failed")
        (plans.folder / "seen").touch()
        eventually((plans.folder / "started").exists)
        process.kill()
    (plans.folder / "go").touch()
    plans.apply(code=1)
    assert plans.ran() == ["undo"] and plans.states()["undo"] == "Interrupted"


def test_what_succeeded_in_a_stopped_phase_still_counts_on_resuming(plans):
    bad = shell("bad", "false", dependsOn=["good"], onFailure="stopPhase")
    conf = shell("conf", f"touch started; {UNTIL_GO}", check="test -e go")
    plans.write([noted("good"), bad], [conf], [noted("last", dependsOn=["good"])])
    kill_once_started(plans)
    (plans.folder / "go").touch()
    plans.apply(code=1)
    assert plans.ran() == ["good", "last"]


def test_cancel_ends_the_leftover_of_a_plan_that_has_failed(plans):
    plans.write([shell("a", "touch started; exec sleep 300")])
    kill_once_started(plans)
    plans.apply(code=1)
    assert "`muster plan cancel demo` ends it" in plans.run("delete", "demo", code=1).err
    plans.run("cancel", "demo")
    plans.run("delete", "demo")


def test_ctrl_c_ends_the_commands_and_leaves_the_plan_to_resume(plans):
    plans.write([shell("a", "exec flock held sh -c 'touch started; sleep 300'")], [noted("b")])
    with plans.applying() as process:
        eventually((plans.folder / "started").exists)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 99
    assert plans.states() == {"a": "Interrupted", "b": "Pending"}
    subprocess.run(["flock", "-w", "30", plans.folder / "held", "true"], check=True)


def test_two_processes_never_drive_one_plan(plans):
    plans.write([noted("a", UNTIL_GO)])
    (plans.folder / "link.db").symlink_to(plans.state)
    with plans.applying() as first, plans.applying("--state", plans.url or "link.db") as second:
        eventually(lambda: first.poll() is not None or second.poll() is not None)
        (plans.folder / "go").touch()
        assert sorted([first.wait(60), second.wait(60)]) == [0, 1]
    assert "already being run by" in first.log.read_text() + second.log.read_text()
    assert plans.ran() == ["a"]


def stored_states(plans):
    return dict(
        plans.sql("SELECT substr(name, 4), status FROM actions") if plans.has_state() else []
    )


def random_actions(chance, count):
    actions = []
    for number in range(count):
        name, earlier = f"a{number}", chance.sample(range(number), min(number, 2))
        fields = {"dependsOn": [f"a{other}" for other in earlier]}
        if chance.random() < 0.25:
            actions.append(shell(name, f"touch {name}", check=f"test -e {name}", **fields))
        else:
            actions.append(noted(name, **fields))
    return actions


def ran_so_far(plans):
    path = plans.folder / "ran"
    return path.read_text().split() if path.exists() else []


def apply_until_a_random_moment(plans, chance):
    """Moments count from the plan's progress, so that they spread over it on any machine."""
    steps = chance.randrange(5)
    goal = len(ran_so_far(plans)) + steps
    with plans.applying("--parallel", "4") as process:
        while process.poll() is None and len(ran_so_far(plans)) < goal:
            time.sleep(0.001)
        time.sleep(chance.uniform(0, 0.005 if steps else 0.03))
        process.kill()
    assert process.returncode in (0, -signal.SIGKILL), process.log.read_text()
    return process.returncode != 0


def test_200_kills_lose_no_record_and_repeat_no_one_shot(plans):
    chance = random.Random(9)
    actions = random_actions(chance, 20)
    one_shots = {entry["name"] for entry in actions if "check" not in entry["spec"]}
    plans.write(actions, onFailure="continue")
    kills = interrupted = 0
    while kills < 200:
        for path in plans.folder.glob("a[0-9]*"):
            path.unlink()
        plans.erase_state()
        succeeded = set()
        while kills < 200 and apply_until_a_random_moment(plans, chance):
            kills += 1
            ran = ran_so_far(plans)
            states = stored_states(plans)
            assert all(states[name] != "Pending" for name in ran), "it ran with no record"
            assert all(states[name] == "Succeeded" for name in succeeded), "a success was lost"
            succeeded = {name for name in one_shots if states.get(name) == "Succeeded"}
        plans.apply()
        states, ran = stored_states(plans), Counter(plans.ran())
        in_doubt = {name for name in one_shots if states[name] == "Interrupted"}
        assert set(ran.values()) == {1} and one_shots - in_doubt <= set(ran)
        assert all(states[name] == "Succeeded" for name in set(states) - in_doubt)
        assert all((plans.folder / name).exists() for name in set(states) - one_shots)
        interrupted += len(in_doubt)
        plans.project.run("audit", "verify")
    assert interrupted > 10, "the kills never met a running action"


@pytest.mark.only_on("sqlite")
def test_a_full_disk_stops_the_plan_and_keeps_its_record(plans, small_disk):
    plans.project.env["MUSTER_STATE"] = str(small_disk / "state.db")
    fill = noted("fill", "cat /dev/zero > disk/filler || :", dependsOn=["a"])
    slow = noted("slow", "until test -s disk/filler; do sleep 0.01; done; sleep 0.2")
    plans.write([noted("a"), fill, slow, noted("b", dependsOn=["fill"])])
    assert "the disk is full" in plans.apply(code=1).err
    assert sorted(plans.ran()) == ["a", "fill", "slow"]
    (small_disk / "filler").unlink()
    assert plans.states() == {
        "a": "Succeeded",
        "fill": "Succeeded",
        "slow": "Succeeded",
        "b": "Pending",
    }
    plans.apply()
    assert plans.ran() == ["b"]
    plans.project.run("audit", "verify")
