"""Registered executors, under `plan apply` and under a server."""

import json
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import requests
import yaml
from werkzeug.serving import make_server

import flask_executor
import web
from harness import ROOT
from outside import Service, await_plan, stored_bytes, submit
from plans import action, eventually, noted

AGAIN = {"retryPolicy": {"maxAttempts": 2, "backoff": {"initialInterval": "1ms"}}}


def register(plans, executors, **settings):
    plans.project.write("muster.yml", yaml.safe_dump({"executors": executors, **settings}))


@pytest.fixture
def service(plans):
    with Service() as started:
        register(plans, {"outside": started.url})
        yield started


def task(name="task", spec=None, **fields):
    return action(name, "outside", spec, **fields)


def await_acceptance(plans, count=1):
    eventually(lambda: len(plans.sql("SELECT 1 FROM callbacks WHERE is_accepted = 1")) == count)


def test_flask_executor_works_with_and_without_a_server(plans, serve):
    flask = make_server("127.0.0.1", 0, flask_executor.app, threaded=True)
    threading.Thread(target=flask.serve_forever, args=[0.01], daemon=True).start()
    register(plans, [{"name": "outside", "url": f"http://127.0.0.1:{flask.port}/execute"}])
    good = task("good", {"command": ["echo", "{{ .vars.word }}"]})
    bad = task("bad", {"command": ["sh", "-c", "echo broken >&2; false"]})
    plans.write([good], [bad], variables={"word": "hello"})
    plans.apply(code=1)
    server = serve()
    submit(server, plans.write([good], [bad], name="served", variables={"word": "hello"}))
    await_plan(server, "served", "Failed")
    flask.shutdown()
    for name in ("demo", "served"):
        results = [(entry["status"], entry["message"]) for entry in plans.actions(name).values()]
        assert results == [("Succeeded", "hello"), ("Failed", "broken")]


def test_request_and_direct_result(plans, service):
    service.answer = lambda call: (200, {"status": "SUCCEEDED", "outputs": {"id": call["attempt"]}})
    spec = {"list": "{{ .vars.list }}", "deep": {"text": "v{{ .vars.version }}"}, "state": 5}
    plans.write(
        [task(spec=spec, state={"ready": True})],
        [noted("id{{ .actions.task.outputs.id }}") | {"name": "later"}],
        variables={"version": "1.5", "list": [1, 2], "unread": "a"},
    )
    plans.apply()
    call = service.next()
    body = json.loads(call.body)
    assert body.pop("taskId") and body.pop("callbackUrl").startswith("http://127.0.0.1:")
    assert body == {
        "executor": "outside",
        "plan": "demo",
        "phase": "p1",
        "action": "task",
        "attempt": 1,
        "spec": {"list": [1, 2], "deep": {"text": "v1.5"}, "state": 5},
        "state": {"ready": True},
        "variables": {"version": "1.5", "list": [1, 2], "unread": "a"},
    }
    assert call.path == "/execute" and "Authorization" not in call.headers
    assert plans.ran() == ["id1"]
    plans.apply()
    assert len(service.seen) == 1
    plans.apply("--var", "unread=b")
    assert service.next()["variables"]["unread"] == "b"


def test_only_a_stated_success_succeeds(plans, service):
    success = {"status": "SUCCEEDED"}
    cases = {
        "failed": ((200, {"status": "FAILED", "message": "no disk"}), "no disk"),
        "refused": ((400, {"message": "bad spec"}), "status 400: bad spec"),
        "crashed": ((500, success), "status 500"),
        "moved": ((307, b"", ("Location", "/elsewhere")), "status 307"),
        "taken": ((202, success), "timed out"),
        "silent": ((200, {}), "timed out"),
        "unknown": ((200, {"status": "ok"}), "timed out"),
        "huge": ((200, success | {"message": "x" * (3 << 20)}), "timed out"),
        "gateway": ((504, b""), "timed out"),
        "lost": (None, "timed out"),
    }
    service.answer = lambda call: cases[call["action"]][0]
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        register(plans, {"outside": service.url, "away": "http://%s:%d" % closed.getsockname()})
        waits = {name: "1s" if cases[name][1] == "timed out" else "1m" for name in cases}
        tasks = [task(name, timeout=waits[name]) for name in cases]
        plans.write([*tasks, action("away", "away")], onFailure="continue")
        plans.apply()
    results = plans.actions()
    assert {entry["status"] for entry in results.values()} == {"Failed"}
    assert "Connection refused" in results["away"]["message"]
    for name, (_, message) in cases.items():
        assert message in results[name]["message"]
    assert sorted(call["action"] for call in service.seen) == sorted(cases)
    assert "its answer 200 states no result" in plans.run("logs", "demo", "silent").out


def test_a_callback_counts_whatever_the_answer_was(plans, service):
    answers = {"early": (202, {}), "crashed": (500, {}), "lost": None, "silent": (200, b"OK")}

    def answer(call):
        if call["action"] in ("early", "crashed"):
            call.report("SUCCEEDED")
        return answers[call["action"]]

    service.answer = answer
    plans.write([task(name) for name in answers])
    with plans.applying() as process:
        for call in [service.next() for _ in answers]:
            if call["action"] in ("lost", "silent"):
                assert call.report("SUCCEEDED").ok
        assert process.wait(60) == 0
    assert len(service.seen) == len(answers)


def test_late_repeated_and_malformed_callbacks_do_no_harm(plans, service, serve):
    server = serve()
    submit(server, plans.write([task(**AGAIN)], [noted("after")]))
    first = service.next()
    for body in (b"", b"{", b"[]", b"{}", b'{"status":"DONE"}', b'{"status":"FAILED","outputs":1}'):
        assert first.send(data=body).status_code == 400
    assert not requests.get(first["callbackUrl"]).ok
    assert requests.post(first["callbackUrl"] + "/approve").status_code == 404
    assert requests.post(first["callbackUrl"][:-1], json={"status": "FAILED"}).status_code == 404
    for number in range(3):
        assert first.report("RUNNING", message=f"step {number}").json() == {"accepted": True}
    first.report("FAILED", message="flaky")
    second = service.next()
    assert (second["attempt"], first["attempt"]) == (2, 1) and second["taskId"] != first["taskId"]
    assert first.report("SUCCEEDED").status_code == 404
    assert plans.states() == {"task": "Running", "after": "Pending"}
    with ThreadPoolExecutor(8) as pool:
        receipts = list(pool.map(lambda _: second.report("succeeded").json(), range(8)))
    assert receipts.count({"accepted": True}) == 1
    await_plan(server, "demo", "Succeeded")
    for status in ("FAILED", "RUNNING"):
        assert second.report(status, message="late").json() == {"accepted": False}
    assert plans.states() == {"task": "Succeeded", "after": "Succeeded"}
    log = plans.run("logs", "demo").out
    assert [line[-1] for line in log.splitlines() if "step" in line] == ["0", "1", "2"]
    assert "late" not in log


def test_giving_up_closes_the_callback(plans, service, serve):
    server = serve()
    submit(server, plans.write([task(timeout="300ms")], name="slow"))
    slow = service.next()
    submit(server, plans.write([task()]))
    cancelled = service.next()
    server.admin.post("/api/v1/plans/demo/cancel")
    await_plan(server, "slow", "Failed")
    await_plan(server, "demo", "Cancelled")
    assert [call.report("SUCCEEDED").status_code for call in (slow, cancelled)] == [410, 410]
    server.admin.post("/api/v1/plans/demo/retry")
    service.next().report("SUCCEEDED")
    await_plan(server, "demo", "Succeeded")


def test_secrets_and_urls_are_not_stored_or_shown(plans, service, serve):
    plans.project.write("token", "bearer-of-news\n")
    register(plans, {"outside": {"url": service.url, "token": {"file": "token"}}})
    server = serve(env={"PASSWORD": "open-sesame"})
    spec = {"plain": "{{ .secrets.password }}", "made": "{{ .secrets.password | upper }}"}
    submit(server, plans.write([task(spec=spec)], secrets={"password": {"env": "PASSWORD"}}))
    call = service.next()
    assert call.headers["Authorization"] == "Bearer bearer-of-news"
    assert call["spec"] == {"plain": "open-sesame", "made": "OPEN-SESAME"}
    secrets = ["open-sesame", "OPEN-SESAME", "bearer-of-news", call["callbackUrl"].split("/")[-1]]
    await_acceptance(plans)
    server.kill()
    server.start()
    requests.get(call["callbackUrl"])
    requests.post(call["callbackUrl"] + "/other")
    call.report("RUNNING", message=" ".join(secrets))
    call.report("SUCCEEDED", message=" ".join(secrets), outputs={"leak": secrets[0], "fine": 1})
    await_plan(server, "demo", "Succeeded")
    assert plans.actions()["task"]["outputs"] == {"fine": 1}
    paths = ["/metrics", "/api/v1/audit", "/api/v1/plans/demo/actions/task"]
    shown = "".join(server.admin.get(path).text for path in paths) + server.output
    log = plans.run("logs", "demo").out
    assert "******** ******** ******** ********" in log and "'leak' is not kept" in log
    for secret in secrets:
        assert secret not in shown + log and secret.encode() not in stored_bytes(plans)


@pytest.mark.only_on("sqlite", "postgres")
def test_a_restart_loses_none_and_any_server_takes_it(plans, service, serve):
    server = serve()
    submit(server, plans.write([task("a"), task("b"), task("c")]))
    calls = [service.next() for _ in range(3)]
    await_acceptance(plans, 3)
    calls[0].report("SUCCEEDED")
    server.kill()
    server.start()
    calls[1].report("SUCCEEDED")
    url = calls[2]["callbackUrl"].replace(server.url, serve().url)
    assert requests.post(url, json={"status": "SUCCEEDED"}).ok
    await_plan(server, "demo", "Succeeded")
    assert len(service.seen) == 3


def test_a_draining_server_takes_callbacks(plans, service, serve):
    server = serve()
    submit(server, plans.write([task()]))
    call = service.next()
    await_acceptance(plans)
    server.process.terminate()
    eventually(lambda: requests.get(f"{server.url}/api/v1/plans").status_code == 503)
    assert call.report("SUCCEEDED").ok
    server.wait()
    plans.apply()
    assert len(service.seen) == 1


@pytest.mark.parametrize("signal", ["kill", "terminate"])
def test_a_resumed_apply_listens_where_it_did(plans, service, signal):
    held = threading.Event()
    service.answer = lambda call: (202, {}) if call["action"] == "taken" else held.wait(60) and None
    plans.write([task("taken"), task("unanswered")])
    with plans.applying() as process:
        eventually(lambda: len(service.seen) == 2)
        await_acceptance(plans)
        getattr(process, signal)()
        process.wait(60)
    held.set()
    with plans.applying("-v") as process:
        eventually(lambda: "for a callback" in process.log.read_text())
        for call in service.seen:
            assert call.report("RUNNING", message="still here").ok
            assert call.report("SUCCEEDED").ok
        assert process.wait(60) == 0
    assert len(service.seen) == 2 and process.log.read_text().count("still here") == 2


def test_waiting_actions_hold_no_thread(plans, service, serve):
    count, server = 100, serve("--parallel", "4")
    actions = [task(f"t{number}") for number in range(10)]
    for number in range(count // 10):
        submit(server, plans.write(actions, name=f"many{number}"))
    calls = [service.next() for _ in range(count)]
    assert len(list(Path(f"/proc/{server.process.pid}/task").iterdir())) < count / 2
    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(lambda call: call.report("SUCCEEDED").ok, calls))
    for number in range(count // 10):
        await_plan(server, f"many{number}", "Succeeded")


def test_only_what_is_registered_and_allowed_validates(plans, service):
    def problem(entry, **spec):
        plans.write([entry], **spec)
        return plans.run("validate", "demo.yaml", code=2).err

    plans.write([task(spec={"any": "thing"})])
    plans.run("validate", "demo.yaml")
    plans.apply("--dry-run")
    assert '"outside"' in plans.run("schema").out
    assert "did you mean 'outside'" in problem(action("a", "outsid")).lower()
    assert "unknown executor" in problem(action("a", service.url))
    assert "spec must be a map" in problem(task(spec=[1]))
    register(plans, {"outside": service.url}, allowed_executors=["shell"])
    assert "not in allowed_executors" in problem(task())
    register(plans, {"outside": {"url": service.url, "secrets": ["other"]}})
    reader = task(spec={"key": "{{ .secrets.key }}"})
    assert "to be given the secret 'key'" in problem(reader, secrets={"key": {"env": "KEY"}})
    assert not service.seen


def test_bad_registrations_are_refused(plans):
    url = "http://127.0.0.1:1"
    plans.write([task()])
    for executors, message in [
        ({"shell": url}, "built-in"),
        ({"a": "file:///etc/passwd"}, "http:// or https://"),
        ({"a": {"url": url, "token": "plain"}}, "must be a reference"),
        ({"a": {"url": url, "timeout": 5}}, "duration"),
        ({"a": {"url": url, "tokn": "x"}}, "tokn"),
        ([{"name": "a", "url": url}] * 2, "twice"),
        ("a", "map or a list"),
    ]:
        register(plans, executors)
        error = plans.run("validate", "demo.yaml", code=5).err
        assert message in error and "muster.yml:" in error


def test_certificates_are_checked_against_the_registered_authority(plans):
    with web.Server(plans.folder) as secure:
        trusted = {"url": secure.url, "ca_file": "server.pem"}
        register(plans, {"trusted": trusted, "outside": secure.url})
        plans.write([action("trusted", "trusted"), task()], onFailure="continue")
        plans.apply()
    assert secure.seen == ["/execute"] and "status 404" in plans.actions()["trusted"]["message"]
    assert "certificate verify failed" in plans.actions()["task"]["message"]


@pytest.mark.parametrize("ending, code", [("success", 0), ("failed", 1)])
def test_the_example_runs_a_gitlab_pipeline(plans, ending, code):
    examples, statuses = ROOT / "examples/executors", iter(["created", "running", ending])

    def pipeline(call):
        fields = {"id": 61, "sha": "abc", "web_url": "http://127.0.0.1/pipelines/61"}
        return 201 if call.body else 200, fields | {"status": next(statuses)}

    with Service(pipeline) as gitlab:
        env = {"GITLAB_URL": gitlab.url, "GITLAB_TOKEN": "glpat", "EXECUTOR_TOKEN": "shared-token"}
        with subprocess.Popen(
            [sys.executable, examples / "gitlab_pipeline.py"],
            env=env | {"PORT": "0", "POLL_SECONDS": "0.01"},
            stdout=subprocess.PIPE,
            text=True,
        ) as executor:
            try:
                url = executor.stdout.readline().split()[-1]
                settings = (examples / "muster.yml").read_text()
                plans.project.write("muster.yml", settings.replace("http://127.0.0.1:8090", url))
                run = plans.run("apply", examples / "plan.yaml", "-v", env=env, code=code)
            finally:
                executor.kill()
    start, poll, _ = gitlab.seen
    assert start.path == "/api/v4/projects/shop%2Facceptance-tests/pipeline"
    assert (start["ref"], start["variables"]) == ("main", [{"key": "VERSION", "value": "1.5.0"}])
    assert poll.path.endswith("/pipelines/61") and poll.headers["PRIVATE-TOKEN"] == "glpat"
    assert "pipelines/61 is running" in run.text and f"ended as {ending}" in run.text
    assert ("1.5.0 has passed http://127.0.0.1/pipelines/61" in run.text) == (code == 0)


def test_an_output_that_is_no_finite_number_leaves_the_api_valid_json(plans, service, serve):
    outputs = {"rate": float("nan"), "limits": [float("-inf"), 1.5]}
    service.answer = lambda call: (200, {"status": "SUCCEEDED", "outputs": outputs})
    server = serve()
    submit(server, plans.write([task()]))
    shown = await_plan(server, "demo", "Succeeded")
    with server.admin.events("/api/v1/plans/demo/events") as events:
        for plan in (shown, events.until("snapshot").data):
            assert plan["actions"][0]["outputs"] == {"rate": None, "limits": [None, 1.5]}


def test_an_output_too_deep_for_an_answer_is_left_out(plans, service, serve):
    outputs = {f"d{n}": json.loads("[" * n + "1" + "]" * n) for n in (100, 101, 198)}
    service.answer = lambda call: (200, {"status": "SUCCEEDED", "outputs": outputs})
    server = serve()
    submit(server, plans.write([task()]))
    shown = await_plan(server, "demo", "Succeeded")
    assert shown["actions"][0]["outputs"] == {"d100": outputs["d100"]}
    assert "'d101' is not kept: it nests" in plans.use(server).run("logs", "demo").text
