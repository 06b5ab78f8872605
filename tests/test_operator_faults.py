"""Leaders that die, freeze or step down, and an API server that fails."""

import json
import signal
import threading
from urllib.parse import urlencode

from kube_mock import DROP, Stream, refusal
from operators import FaultyCluster, action, actions_of, config_map, eventually, plan_object
from pods import await_tidiness, shell

UNTIL_GO = "echo | tee -a ran; until test -e go; do sleep 0.05; done"


def test_a_killed_leader_loses_nothing_and_repeats_no_one_shot(operate, space, listener):
    leader = operate().until("leads")
    standby = operate().until("stands by")
    space.run(plan_object("old", [config_map("shared", "old"), config_map("kept")]))
    space.run(plan_object("new", [config_map("shared", "new")]))
    space.until("old", "Superseded")
    space.delete("plans", "new")
    space.run(plan_object("healed", [config_map("own")]))
    space.run(plan_object("edited", [listener.post("once")]))
    space.apply(plan_object("cut", [listener.post("first")], [listener.post("held")]))
    eventually(lambda: "/held" in listener.paths)
    leader.kill()
    space.apply(plan_object("edited", [listener.post("once"), listener.post("added")]))
    space.delete("configmaps", "own")

    space.until("edited", "Succeeded")
    held = actions_of(space.until("cut", "Failed"))["held"]
    assert held["state"] == "Interrupted" and "planifest.io/retry" in held["message"]
    eventually(lambda: space.value("own") == "1")
    space.delete("configmaps", "kept")
    eventually(lambda: space.value("kept") == "1")
    assert listener.paths == ["/once", "/first", "/held", "/added"]
    assert (space.value("shared"), space.status("old")["state"]) == ("new", "Superseded")

    standby.stop()
    space.patch("plans", "edited/status", {"status": {"resume": "bm90IG91cnM="}})
    operate()
    assert "status.resume is damaged" in space.until("edited", "Invalid")["message"]
    assert len(listener.paths) == 4


def test_a_frozen_leader_does_nothing_when_it_wakes(operate, space, listener):
    frozen = operate().until("leads")
    successor = operate(env={"MUSTER_OPERATOR_LEASE_DURATION": "600"})
    space.apply(
        plan_object("slow", [listener.post("held")], [listener.post("next"), config_map("made")])
    )
    eventually(lambda: "/held" in listener.paths)
    frozen.process.send_signal(signal.SIGSTOP)
    listener.gate.set()
    before = space.until("slow", "Failed")
    frozen.process.send_signal(signal.SIGCONT)
    frozen.until("has been deposed")
    assert (space.status("slow"), listener.paths, space.value("made")) == (before, ["/held"], None)

    # Its Lease would last ten minutes, so it must be given up, and only after the request has ended.
    listener.gate.clear()
    space.ask("slow", "retry", "1")
    eventually(lambda: len(listener.paths) == 2)
    successor.process.terminate()
    listener.gate.set()
    space.until("slow", "Succeeded")
    assert listener.paths == ["/held", "/held", "/next"]


def test_an_outage_and_refusals_only_delay_work(operate, space, project, listener):
    gone = {"type": "ERROR", "object": {"kind": "Status", "code": 410, "message": "too old"}}
    busy = refusal(429, Retry_After="0")
    watch_faults, status_faults = [busy, Stream([gone]), refusal(410)], [busy, refusal(500), DROP]
    object_faults, unrecorded = [DROP, DROP, refusal(503)], []

    def fault(request):
        if request.path.endswith("/plans") and "watch" in request.query:
            return watch_faults and watch_faults.pop(0)
        if request.path.endswith("/status") and status_faults:
            unrecorded.extend(listener.paths)
            return status_faults.pop(0)
        if request.path.endswith("/configmaps/made"):
            return object_faults and object_faults.pop(0)

    with FaultyCluster(space.api) as faulty:
        faulty.fault = fault
        kubeconfig = project.write("faulty.json", json.dumps(faulty.kubeconfig()))
        operator = operate("--kubeconfig", kubeconfig).until("Listening")
        space.apply(plan_object("across", [listener.post("held")], [listener.post("next")]))
        space.run(plan_object("doomed", [action("gate", "pause")]), "Waiting")
        eventually(lambda: "/held" in listener.paths and not watch_faults)
        assert not unrecorded and not status_faults

        faulty.go_down()
        listener.gate.set()
        space.apply(plan_object("meanwhile", [config_map("made")]))
        space.delete("plans", "doomed")
        operator.until("cannot renew the Lease").until("still trying to watch")
        assert listener.paths == ["/held"]
        watch_faults.append(Stream([gone]))
        faulty.is_down = False
        space.until("across", "Succeeded")
        space.until("meanwhile", "Succeeded")
        operator.until('"Deleted"').stop()
        assert listener.paths == ["/held", "/next"] and "deposed" not in operator.text
        faulty.shutdown()


def test_a_namespace_that_is_lost_stops_no_other(operate, space, new_space, project, listener):
    lost, refusals = new_space("lost"), [refusal(403)]
    with FaultyCluster(space.api) as faulty:
        faulty.fault = lambda request: lost.name in request.path and refusals and refusals[0]
        kubeconfig = project.write("faulty.json", json.dumps(faulty.kubeconfig()))
        operator = operate("--kubeconfig", kubeconfig, "--namespace", f"{space.name},{lost.name}")
        lost.apply(plan_object("late", [listener.post("late")]))
        space.run(plan_object("early", [listener.post("early")]))
        assert f"the namespace {lost.name} is left out for now" in operator.text
        refusals.clear()
        lost.until("late", "Succeeded")
        assert listener.paths == ["/early", "/late"]
        operator.stop()
        faulty.shutdown()


def test_a_deposed_leader_with_a_result_in_hand_stands_by_again(
    operate_jobs, space, volume, project
):
    is_cut_off, reads_log, has_log = threading.Event(), threading.Event(), threading.Event()

    def whole_log(request):
        reads_log.set()
        with space.api.open("GET", f"{request.path}?{urlencode(request.query)}") as answer:
            log = answer.read()
        has_log.set()
        yield log

    def fault(request):
        if request.path.endswith("/log"):
            return Stream(whole_log(request), "cut")
        return is_cut_off.is_set() and "/leases/" in request.path and DROP

    with FaultyCluster(space.api) as faulty:
        faulty.fault = fault
        kubeconfig = project.write("faulty.json", json.dumps(faulty.kubeconfig()))
        deposed = operate_jobs("--kubeconfig", kubeconfig, workspace_class=space.name)
        space.apply(plan_object("slow", [shell("a", UNTIL_GO)]))
        eventually(reads_log.is_set)
        is_cut_off.set()
        operate_jobs(workspace_class=space.name).until("leads")
        (volume / "go").touch()
        space.until("slow", "Succeeded")
        eventually(has_log.is_set)
        is_cut_off.clear()
        deposed.until("has been deposed").stop()
        faulty.shutdown()
    assert (volume / "ran").read_text() == "\n"


def test_a_job_outlasts_the_refusals_of_a_server_that_has_just_started(
    operate_jobs, space, volume, project
):
    leader = operate_jobs(workspace_class=space.name)
    space.apply(plan_object("slow", [shell("a", UNTIL_GO, retryPolicy={"maxAttempts": 2})]))
    eventually((volume / "ran").exists)
    leader.kill()
    refusals = {part: [refusal(403), refusal(500)] for part in ("/jobs/", "/configmaps/", "/pods")}

    def fault(request):
        for part, left in refusals.items():
            if part in request.path and request.method == "GET" and left:
                return left.pop(0)

    with FaultyCluster(space.api) as faulty:
        faulty.fault = fault
        kubeconfig = project.write("faulty.json", json.dumps(faulty.kubeconfig()))
        operator = operate_jobs("--kubeconfig", kubeconfig, workspace_class=space.name)
        eventually(lambda: not refusals["/pods"], lambda: operator.text)
        (volume / "go").touch()
        assert actions_of(space.until("slow", "Succeeded"))["a"]["attempts"] == 1
        operator.stop()
        faulty.shutdown()
    assert (volume / "ran").read_text() == "\n"


def test_a_cancellation_between_two_leaders_ends_the_job(operate, space, cluster):
    unplaced = {"image": cluster.image, "resources": {"limits": {"cpu": "999"}}}
    leader = operate()
    space.apply(plan_object("unwanted", [shell("a", "true", job=unplaced)]))
    eventually(lambda: space.get("jobs"))
    leader.kill()
    space.ask("unwanted", "cancel", "1")
    operate()
    assert actions_of(space.until("unwanted", "Cancelled"))["a"]["state"] == "Cancelled"
    await_tidiness(space)


def test_a_plan_that_is_restored_from_a_backup_stays_as_it_was(operate, space, listener):
    leader = operate()
    listener.statuses["/broken"] = 500
    space.run(plan_object("failed", [listener.post("first")]))
    plan = plan_object("failed", [listener.post("first")], [listener.post("broken")])
    status = space.run(plan, "Failed")
    leader.stop()
    space.delete("plans", "failed")
    space.apply(plan)
    space.patch("plans", "failed/status", {"status": status})
    operate()
    assert space.until("failed", "Failed")["phases"] == status["phases"]
    assert listener.paths == ["/first", "/broken"]


def test_a_setting_that_is_taken_back_starts_no_plan_that_had_ended(operate, space, listener):
    leader = operate()
    listener.statuses["/broken"] = 500
    space.run(plan_object("failed", [config_map("a")], [listener.post("broken")]), "Failed")
    space.run(plan_object("healed", [config_map("b"), listener.post("once")]))
    space.run(plan_object("cancelled", [action("gate", "pause")]), "Waiting")
    space.ask("cancelled", "cancel", "1")
    space.until("cancelled", "Cancelled")
    leader.stop()
    leader = operate(env={"MUSTER_ALLOWED_EXECUTORS": "shell"})
    for name in "failed", "healed", "cancelled":
        space.until(name, "Invalid")
    leader.stop()
    space.delete("configmaps", "b")
    operate()
    eventually(lambda: space.value("b"))
    space.until("failed", "Failed")
    assert listener.paths == ["/broken", "/once"]
    space.until("cancelled", "Cancelled")
