"""Approvals that an outside tool is told of, and decides."""

import hashlib
import hmac

import pytest
import requests

from outside import Service, await_plan, submit
from plans import action, eventually, noted


@pytest.fixture
def tool():
    with Service(lambda call: (200, {"approved": True})) as started:
        yield started


def gate(tool, name="gate", fields=None, **spec):
    spec = {"approvalUrl": f"{tool.url}/approve/plan-123"} | spec
    return action(name, "webhook-wait", spec, state={"approved": True}, **(fields or {}))


def test_the_notice_and_its_single_use(plans, tool):
    signed = {"token": "{{ .secrets.key }}", "signingSecret": "{{ .secrets.key }}"}
    plans.write(
        [gate(tool, message="Ship {{ .vars.version }}?", **signed)],
        [noted("after", "until [ -e go ]; do sleep 0.01; done")],
        variables={"version": "1.5"},
        secrets={"key": {"env": "KEY"}},
    )
    with plans.applying(env={"KEY": "shared-key"}) as process:
        notice = tool.next()
        told = [notice[key] for key in ("plan", "phase", "action", "message", "variables")]
        assert told == ["demo", "p1", "gate", "Ship 1.5?", {"version": "1.5"}]
        assert notice.path == "/approve/plan-123"
        assert notice.headers["Authorization"] == "Bearer shared-key"
        digest = hmac.new(b"shared-key", notice.body, hashlib.sha256).hexdigest()
        assert notice.headers["X-Hub-Signature-256"] == f"sha256={digest}"
        assert not requests.get(notice["approveUrl"]).ok
        assert plans.states()["gate"] == "Waiting"
        assert notice.send({"approved": True, "by": "ana", "comment": "fine"}).ok
        for to in ("approveUrl", "rejectUrl"):
            assert notice.send(to=to).status_code == 410
        plans.project.write("go", "")
        assert process.wait(60) == 0
    assert plans.actions()["gate"]["outputs"] == {"approvedBy": "callback:ana"}
    (entry,) = [entry for entry in plans.audit() if entry["event"] == "Approved"]
    assert entry["actor"] == "callback:ana" and entry["detail"].endswith(": fine")
    assert len(tool.seen) == 1 and plans.ran() == ["after"]


def test_only_the_token_and_the_signing_secret_may_be_secret(plans, tool):
    spec = {"token": "{{ .secrets.key }}", "message": "{{ .secrets.key }}"}
    plans.write([gate(tool, **spec)], secrets={"key": {"env": "KEY"}})
    assert plans.run("validate", "demo.yaml", code=2).err.count("cannot show a secret") == 1


def test_bodies_that_decide_and_bodies_that_do_not(plans, tool, serve):
    bodies = [
        ("Succeeded", {"body": {"status": "SUCCEEDED"}}),
        ("Succeeded", {"body": {"decision": "approve"}}),
        ("Succeeded", {"data": {"approved": "true", "user": "ana b"}}),
        ("Succeeded", {"to": "approveUrl"}),
        ("Failed", {"body": {"approved": False}}),
        ("Failed", {"body": {"status": "FAILED", "message": "no"}}),
        ("Failed", {"body": {"decision": "Rejected"}}),
        ("Failed", {"to": "rejectUrl", "body": {"reason": "no"}}),
    ]
    server, going_on = serve(), {"onFailure": "continue"}
    submit(server, plans.write([gate(tool, f"g{at}", going_on) for at in range(len(bodies))]))
    notices = sorted((tool.next() for _ in bodies), key=lambda notice: notice["action"])
    for body in (
        None,
        {},
        {"status": "RUNNING"},
        {"approved": None},
        {"approved": "maybe"},
        {"rejected": False},
        {"approved": True, "decision": "reject"},
        {"approved": True, "by": "ana\nroot"},
    ):
        assert notices[0].send(body).status_code == 400, body
    assert notices[0].send({"approved": False}, to="approveUrl").status_code == 400
    assert set(plans.states().values()) == {"Waiting"}
    for notice, (_, options) in zip(notices, bodies):
        assert notice.send(**options).ok, options
    await_plan(server, "demo", "Succeeded")
    assert list(plans.states().values()) == [status for status, _ in bodies]


def test_it_is_repeated_until_delivered_and_outlasts_a_restart(plans, tool, serve):
    answers = iter([(503, b""), (302, b"", ("Location", "/elsewhere")), (204, b"")])
    tool.answer = lambda call: next(answers)
    server = serve()
    submit(server, plans.write([gate(tool)]))
    notices = [tool.next() for _ in range(3)]
    assert len({(notice.path, notice.body) for notice in notices}) == 1
    eventually(lambda: plans.sql("SELECT 1 FROM callbacks WHERE is_accepted = 1"))
    server.kill()
    server.start()
    assert notices[0].send(to="approveUrl").ok
    await_plan(server, "demo", "Succeeded")
    assert len(tool.seen) == 3


def test_it_is_void_after_a_change_or_another_decision(plans, tool, serve):
    def version(number):
        submit(server, plans.write([gate(tool)], [noted("after")], variables={"v": number}))
        return tool.next()

    server = serve()
    first, second = version(1), version(2)
    assert first.send(to="approveUrl").status_code in (404, 410)
    plans.run("reject", "demo")
    assert second.send(to="approveUrl").status_code == 410
    await_plan(server, "demo", "Failed")
    third = version(2)
    assert third["taskId"] != second["taskId"]
    assert second.send(to="approveUrl").status_code in (404, 410)
    server.admin.post("/api/v1/plans/demo/approve")
    assert third.send(to="rejectUrl").status_code == 410
    await_plan(server, "demo", "Succeeded")


def test_a_callback_must_name_someone_other_than_the_submitter(plans, tool, serve):
    server = serve()
    submit(server, plans.write([gate(tool, preventSelfApproval=True)]))
    notice = tool.next()
    for body in (
        {},
        {"by": "admin"},
        {"by": "Token:Admin"},
        {"user": {"name": "admin"}},
        {"by": []},
    ):
        assert notice.send(body, to="approveUrl").status_code == 403
    assert notice.send({"by": "ana"}, to="approveUrl").ok
    await_plan(server, "demo", "Succeeded")
