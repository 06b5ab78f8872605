"""What the policy means on the server, and that every route obeys it."""

import json
import re

import pytest

from plans import eventually
from sign_in import TOKEN_FILE, Browser, audit, gated_plan, last_refusal, write_tokens

NAME = "walked"
OPEN = {
    "GET /api/v1/openapi.json",
    "GET /auth/login",
    "GET /auth/options",
    "GET /healthz",
    "GET /openapi.json",
}
WITH_OWN_PROOF = {
    "GET /auth/callback",
    "GET /auth/link",
    "POST /auth/token",
    "POST /api/v1/callbacks/{secret}",
    "POST /api/v1/callbacks/{secret}/approve",
    "POST /api/v1/callbacks/{secret}/reject",
    "POST /api/v1/templates/{template}/webhook",
}
FOR_ANYBODY_SIGNED_IN = {"GET /api/v1/plan-schema", "GET /api/v1/session", "DELETE /api/v1/session"}


def filled_in(pattern):
    return re.sub(r"\{\w+\}", NAME, pattern)


class Route:
    def __init__(self, method, path, operation):
        self.method, self.path, self.guard = method.upper(), filled_in(path), operation["x-guard"]
        self.name = f"{self.method} {path}"
        self.token_name = operation["operationId"]
        needed = operation.get("x-permission", {})
        self.permission = filled_in(
            f"{needed.get('resource')}, {needed.get('action')}, {needed.get('object') or NAME}"
        )

    def call(self, client):
        body = None if self.method == "GET" else gated_plan(NAME)
        return client.request(self.method, self.path, data=body, status=None)


def routes_of(server, *guards):
    """Those that only read come first."""
    routes = [
        Route(method, path, operation)
        for path, operations in server.contract.document["paths"].items()
        for method, operation in operations.items()
        if operation["x-guard"] in guards
    ]
    return sorted(routes, key=lambda route: route.method != "GET")


def wait_until_waiting(server, name):
    eventually(lambda: server.admin.get(f"/api/v1/plans/{name}").json["status"] == "Waiting")


def test_few_routes_need_no_permission(server):
    for guard, known in (
        ("open", OPEN),
        ("own", WITH_OWN_PROOF),
        ("signed-in", FOR_ANYBODY_SIGNED_IN),
    ):
        assert {route.name for route in routes_of(server, guard)} == known


def test_every_route_refuses_strangers_and_forgeries(server):
    browser = Browser(server)
    browser.use_token(server.admin.token)
    for route in routes_of(server, "policy", "filter", "signed-in"):
        for stranger in (server.anonymous, server.client("wrong")):
            reply = route.call(stranger)
            assert reply.status == 401 and reply.headers["WWW-Authenticate"], route.name
        if route.method != "GET":
            reply = route.call(server.client(headers=browser.cookie))
            assert reply.status == 403 and "CSRF" in reply.text, route.name


def test_a_route_with_its_own_proof_refuses_without_it(server):
    routes = routes_of(server, "own")
    routes.remove(next(route for route in routes if route.path == "/auth/callback"))
    before = len(audit(server, "Refused"))
    for route in routes:
        reply = server.anonymous.request(route.method, route.path, {}, status=None)
        assert reply.status in (303, 401, 404) and "Set-Cookie" not in reply.headers, route.name
    refusals = [entry["detail"].partition(" from ")[0] for entry in audit(server, "Refused")]
    assert refusals[before:] == [route.name for route in routes]


def test_every_route_enforces_its_permission(project, serve):
    project.write("policy.csv", "")
    write_tokens(project, {})
    server = serve("--policy", "policy.csv", env=TOKEN_FILE)
    routes = routes_of(server, "policy", "filter")
    lines, roles = [], {}
    for route in routes:
        only, other = f"only-{route.token_name}", f"other-{route.token_name}"
        roles |= {only: only, other: other}
        lines += [
            f"p, role:{only}, {route.permission}, allow",
            f"p, role:{other}, *, *, *, allow",
            f"p, role:{other}, {route.permission}, deny",
        ]
    project.write("policy.csv", "\n".join(lines))
    clients = {name: server.client(token) for name, token in write_tokens(project, roles).items()}
    server.admin.post("/api/v1/plans", data=gated_plan(NAME))
    server.admin.put(f"/api/v1/templates/{NAME}", {"text": gated_plan(NAME)})
    wait_until_waiting(server, NAME)

    expected = []
    for route in routes:
        lack = f"lacks '{route.permission}'"
        without = route.call(clients[f"other-{route.token_name}"])
        if route.guard == "filter":
            assert without.status == 403 or NAME not in without.text, route.name
        else:
            assert without.status == 403 and lack in without.json["error"], route.name
            expected.append((f"token:other-{route.token_name}", f"{route.method} {route.path} "))
        reply = route.call(clients[f"only-{route.token_name}"])
        assert reply.status not in (401, 403), f"{route.name}: {reply.text}"
    refusals = {entry["actor"]: entry["detail"] for entry in audit(server, "Refused")}
    for actor, start in expected:
        assert refusals[actor].startswith(start)
    assert "matches nothing" not in server.output


def test_one_who_may_do_nothing_is_refused_everywhere_even_lists(project, serve):
    project.write("policy.csv", "p, role:barred, *, *, *, allow\np, role:barred, *, *, */*, deny")
    tokens = write_tokens(project, {"barred": "barred", "unknown": "unknown"})
    server = serve("--policy-file", "policy.csv", env=TOKEN_FILE)
    for route in routes_of(server, "policy", "filter"):
        for token in tokens.values():
            assert route.call(server.client(token)).status == 403, route.name


def test_the_built_in_roles(serve):
    server = serve()
    viewer = server.client(server.token("admin-by-name", "readonly"))
    for route in routes_of(server, "policy", "filter"):
        is_reading = route.permission.split(", ")[1] == "get"
        assert (route.call(viewer).status != 403) == is_reading, route.name
        assert route.call(server.admin).status != 403, route.name


POLICY = """
    p, role:argo, applications, get, */*, allow
    p, role:argo, applications, sync, default/web, allow
    p, role:argo, applications, action/apps/Deployment/*, default/*, allow
    p, role:argo, applications, action//Pod/evict, */*, allow
    p, role:argo, logs, get, */*, allow
    p, role:maker, plans, create, web-*, allow
    p, role:near, plans, c*, *, allow
    p, role:near, plans, get, d*, allow
    p, plain, plans, *, *, allow
    p, plain, applications, delete, */web, deny
    p, token:limited, plans, approve, *, deny
    g, ann, role:admin
    p, role:idle, plan, get, *, allow
    p, role:idle, plans, reject, *, allow
    p, role:idle, plans, action/restart, *, allow
    p, role:idle, applications, get, shop/*, allow
"""
QUESTIONS = [
    ("argo", "get plans web", True),
    ("argo", "get logs web", True),
    ("argo", "retry plans web", True),
    ("argo", "cancel plans db", False),
    ("argo", "submit plans web", False),
    ("argo", "action/apps/Deployment/restart plans web", True),
    ("argo", "action/apps/StatefulSet/restart plans web", False),
    ("argo", "action//Pod/evict plans web", True),
    ("argo", "get audit", False),
    ("maker", "submit plans web-1", True),
    ("maker", "submit plans db", False),
    ("near", "submit plans web", False),
    ("near", "get plans web", False),
    ("plain", "delete plans db", True),
    ("plain", "delete plans web", False),
    ("limited", "approve plans web", False),
    ("limited", "cancel plans web", True),
    ("admin", "get plans web", False),
    ("ann", "get plans web", False),
]


def ask_server(client, action, resource, name=""):
    plan = f"/api/v1/plans/{name}"
    if action.startswith("action/"):
        _, group, kind, verb = action.split("/")
        reply = client.post(
            f"/api/v1/resources/{name}/{group or '-'}/{kind}/-/x/actions/{verb}", status=None
        )
    elif action == "submit":
        reply = client.post("/api/v1/plans", data=gated_plan(name), status=None)
    elif action == "get":
        paths = {"plans": plan, "logs": f"{plan}/logs", "audit": "/api/v1/audit"}
        reply = client.get(paths[resource], status=None)
    elif action == "delete":
        reply = client.delete(plan, status=None)
    else:
        reply = client.post(f"{plan}/{action}", status=None)
    return reply.status != 403


def test_the_server_and_rbac_can_agree(project, serve):
    project.write("policy.csv", POLICY)
    roles = {name: name for name, _, _ in QUESTIONS}
    roles |= {"limited": "admin", "admin": "none", "ann": "none"}
    tokens = write_tokens(project, roles)
    server = serve("--policy", "policy.csv", env=TOKEN_FILE)
    for name, question, answer in QUESTIONS:
        assert ask_server(server.client(tokens[name]), *question.split()) == answer, question
        flags = ["--role", roles[name], "--policy-file", "policy.csv"]
        project.run("rbac", "can", f"token:{name}", *question.split(), *flags, code=int(not answer))
    idle = re.findall(r"line 'p,\s+(\S+),", server.output)
    assert idle == ["role:idle"] * 4


def test_the_policy_follows_its_file(project, serve):
    def write(rules, **more):
        data = {"policy.csv": rules, **more}
        project.write("rbac.yaml", json.dumps({"kind": "ConfigMap", "data": data}))

    write("p, role:watcher, audit, get, *, allow")
    server = serve("--policy", "rbac.yaml")
    client = server.client(server.token("watcher", "watcher"))
    client.get("/metrics", status=403)
    with client.events("/api/v1/audit/events") as events:
        write("p, role:watcher, metrics, get")
        client.get("/api/v1/audit")
        server.wait_for_output(r"rbac.yaml:1\s+is\s+ignored")
        write("p, role:watcher, metrics, get, *, allow")
        client.get("/api/v1/audit", status=403)
        assert "lacks 'audit, get, *'" in list(events)[-1].data["error"]
    assert any("GET /api/v1/audit/events " in entry["detail"] for entry in audit(server, "Refused"))
    write("", **{"policy.default": "role:readonly"})
    client.get("/api/v1/audit")
    server.anonymous.get("/api/v1/audit", status=401)


def test_a_bad_policy_stops_the_start(project):
    project.write("policy.csv", "g, ann, role:admin\np, ann, plans\n")
    run = project.run("serve", "--listen", "127.0.0.1:0", "--policy", "policy.csv", code=None)
    assert run.code and "policy.csv:2" in run.err


@pytest.mark.parametrize(
    "executor, spec, settings",
    [
        ("pause", {"preventSelfApproval": True}, {}),
        ("webhook-wait", {"preventSelfApproval": True}, {}),
        ("pause", {"preventSelfApproval": False}, {"MUSTER_SERVER_PREVENT_SELF_APPROVAL": "true"}),
    ],
)
def test_an_approval_can_need_a_second_person(project, serve, executor, spec, settings):
    tokens = write_tokens(project, dict.fromkeys(["ann", "bob", "cat"], "admin"))
    server = serve(env=TOKEN_FILE | settings)
    ann, bob, cat = (server.client(token) for token in tokens.values())
    for submitter in (ann, bob):
        submitter.post("/api/v1/plans", data=gated_plan("web", executor, **spec))
        wait_until_waiting(server, "web")
    for submitter in (ann, bob):
        reply = submitter.post("/api/v1/plans/web/approve", status=403)
        assert "other than its submitter" in reply.json["error"]
    refusal = last_refusal(server)
    assert (refusal["actor"], refusal["plan"]) == ("token:bob", "web")
    cat.post("/api/v1/plans/web/approve")
    eventually(lambda: ann.get("/api/v1/plans/web").json["status"] == "Succeeded")


def test_the_command_line_needs_a_second_person_too(plans):
    plans.project.write("demo.yaml", gated_plan("demo", preventSelfApproval=True))
    with plans.started("apply", "demo.yaml"):
        eventually(lambda: "submitter" in plans.run("status", "demo", code=None).out)
        assert "other than its submitter" in plans.run("approve", "demo", code=1).err
        plans.run("reject", "demo")
