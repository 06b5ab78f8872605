"""The REST API. The clients check each answer against the OpenAPI document."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest
import yaml

from plans import action, eventually, shell
from server import Server

API = "/api/v1"
GATE = action("gate", "pause")
POLICY = """\
p, role:team, plans, get, team-*, allow
p, role:team, plans, submit, team-*, allow
"""


@pytest.fixture(scope="module")
def server(shared_project):
    policy = shared_project.write("policy.csv", POLICY)
    with Server(shared_project, "--policy", policy, env={"PASSWORD": "hunter2-secret"}) as started:
        started.team = started.client(started.token("team", "team"))
        yield started


def document(name, *phases, **spec):
    spec["phases"] = [{"name": f"p{n}", "actions": each} for n, each in enumerate(phases, 1)]
    head = {"apiVersion": "planifest.io/v1alpha1", "kind": "Plan", "metadata": {"name": name}}
    return yaml.safe_dump(head | {"spec": spec}, sort_keys=False)


def submit(server, text, status=201, **fields):
    return server.admin.post(f"{API}/plans", {"text": text, **fields}, status=status).json


def get(server, path):
    return server.admin.get(API + path).json


def reach(server, path, status):
    return eventually(
        lambda: (found := get(server, f"/plans/{path}"))["status"] == status and found
    )


def walk(client, path):
    items, cursor = [], ""
    while cursor is not None:
        page = client.get(f"{API}{path}&cursor={cursor}").json
        items, cursor = items + page["items"], page["next"]
    return items


def test_a_plan_is_taken_as_yaml_or_json_with_any_content_type(server):
    text = document("raw", [shell("say", "echo {{ .vars.word }}")], variables={"word": "a"})
    bodies = {
        "application/yaml": text,
        "application/x-www-form-urlencoded": "\ufeff" + text.replace("\n", "\r\n"),
        "application/json": json.dumps(yaml.safe_load(text)),
    }
    for number, (kind, body) in enumerate(bodies.items()):
        target = f"{API}/plans?variables=" + quote(json.dumps({"word": number}))
        reply = server.admin.post(target, data=body, headers={"Content-Type": kind}, status=201)
        assert reply.headers["Location"] == f"{API}/plans/raw"
        plan = reach(server, "raw", "Succeeded")
    assert plan["counts"] == {"Succeeded": 1} and all(plan["may"].values())
    assert [entry["text"] for entry in walk(server.admin, "/plans/raw/logs?limit=2")] == [
        "0\n",
        "1\n",
        "2\n",
    ]
    assert [entry["text"] for entry in get(server, "/plans/raw/logs?tail=1")["items"]] == ["2\n"]
    assert get(server, "/plans/raw/source")["variables"] == {"word": "2"}
    assert get(server, "/plans/raw/graph?format=dot")["text"].startswith("digraph")
    refused = server.admin.delete(f"{API}/plans/raw", {"dryRun": True}, status=400)
    assert "unknown field 'dryRun'" in refused.json["error"]
    server.admin.delete(f"{API}/plans/raw")
    assert server.admin.get(f"{API}/plans/raw", status=404).json["error"].endswith("plan 'raw'")


def test_bad_requests_are_refused_with_their_cause(server):
    text = document("bad", [action("a", "nothing"), shell("b", ":", dependsOn=["c"])])
    problems = submit(server, text, 400)["problems"]
    assert [problem["line"] > 5 for problem in problems] == [True, True]
    good = document("bad", [shell("a", "echo {{ .git.commit }}")])
    assert "commit" in submit(server, good, 400)["problems"][0]["message"]
    assert "no folder" in submit(server, good, 400, folder="relative")["error"]
    assert "colour" in submit(server, good, 400, colour="red")["error"]
    needy = document("bad", [action("a", "playbook", {"playbook": "site.yml"})])
    assert "empty workspace" in submit(server, needy, 400)["problems"][0]["message"]
    for body in ("", "[", "- 1", b"\xff\x00", '{"text": 1}'):
        server.admin.post(f"{API}/plans", data=body, status=400)
    server.admin.post(f"{API}/plans?dryRun=true", data=good, status=400)
    server.admin.post(f"{API}/plans/validate", {"text": good, "commit": "abc"})
    tried = server.admin.post(f"{API}/plans/dry-run", {"text": good, "commit": "abc"}).json
    assert tried["changes"][-1]["message"].startswith("would")
    server.admin.get(f"{API}/plans/bad", status=404)
    for query in ("limit=0", "limit=1001", "cursor=x", "cursor=1", "status=Odd", "order=up"):
        server.admin.get(f"{API}/plans?{query}", status=400)


def test_an_endless_template_fails_only_its_own_plan(server):
    endless = '{{ define "a" }}{{ template "a" }}{{ end }}{{ template "a" }}'
    submit(server, document("endless", [shell("a", f"echo {endless}")]), 400)
    server.anonymous.get("/healthz")


def test_a_dry_run_that_never_ends_is_given_up(serve):
    server = serve(env={"MUSTER_SERVER_REQUEST_TIMEOUT": "1"})
    text = document("stuck", [shell("a", ":", check="sleep 600")])
    server.admin.post(f"{API}/plans/dry-run", data=text, status=504)


def test_lists_are_paged_searched_and_show_only_what_is_permitted(server):
    with server.team.events(f"{API}/events") as events:
        start = events.until("ready").id
        for name in ("team-a_1", "hidden-1", "team-ab1", "team-c"):
            submit(server, document(name, [GATE if name != "team-c" else shell("a", "false")]))
            reach(server, name, "Failed" if name == "team-c" else "Waiting")
        server.admin.delete(f"{API}/plans/team-c")
        seen = set()
        events.until(lambda event: seen.add(event.data["name"]) or event.name == "deleted")
        assert "hidden-1" not in seen and "team-a_1" in seen
    with server.team.events(f"{API}/events", {"Last-Event-ID": start}) as events:
        assert events.until("plan").data["name"] == "team-a_1"

    def names(query):
        return [plan["name"] for plan in walk(server.team, f"/plans?limit=1&{query}")]

    assert names("") == ["team-ab1", "team-a_1"] and names("search=A_") == ["team-a_1"]
    assert names("status=failed,succeeded") == [] and len(names("order=name&status=Waiting")) == 2
    waiting = walk(server.team, "/approvals?limit=1")
    assert [(each["plan"], each["permitted"]) for each in waiting] == [
        ("team-a_1", False),
        ("team-ab1", False),
    ]
    server.team.get(f"{API}/plans/hidden-1", status=403)
    server.team.get(f"{API}/resources?plan=hidden-1", status=403)
    server.team.get(f"{API}/plans/team-ab1/events?logs=true", status=403)
    server.team.post(f"{API}/plans", data=document("hidden-2", [GATE]), status=403)


def test_one_who_may_submit_only_some_plans_is_told_of_a_typo(server):
    text = document("team-typo", [GATE])
    assert server.team.post(f"{API}/plans", data=text + "[", status=400).json["problems"]
    assert (
        "colour" in server.team.post(f"{API}/plans", {"text": text, "colour": 1}, status=400).text
    )
    viewer = server.client(server.token("viewer", "readonly"))
    viewer.post(f"{API}/plans", data=text + "[", status=403)


def test_a_decision_is_for_the_content_that_was_seen(server):
    text = document("gated", [GATE], [shell("go", "echo {{ .vars.v }}")], variables={"v": 1})
    submit(server, text)
    seen = reach(server, "gated/actions/gate", "Waiting")["subject"]
    assert submit(server, text)["joined"]
    submit(server, text, variables={"v": 2})
    eventually(lambda: get(server, "/plans/gated/actions/gate")["subject"] not in (seen, None))
    path = f"{API}/plans/gated/actions/p1%2Fgate"
    server.admin.post(f"{path}/approve", {"subject": seen}, status=409)
    server.admin.post(f"{path}/approve", {"subject": ""}, status=400)
    subject = get(server, "/plans/gated/approvals")["items"][0]["subject"]
    server.admin.post(f"{path}/reject", {"subject": subject, "comment": "not yet"})
    reach(server, "gated", "Failed")
    server.admin.post(f"{path}/retry", status=202)
    reach(server, "gated", "Waiting")
    server.admin.post(f"{API}/plans/gated/approve")
    reach(server, "gated", "Succeeded")
    history = get(server, "/plans/gated/actions/gate")["history"]
    assert [each["status"] for each in history[-2:]] == ["Failed", "Succeeded"]
    (entry,) = get(server, "/audit?plan=gated&search=NOT+YET&event=Rejected")["items"]
    assert entry["actor"] == "token:admin"
    rising = walk(server.admin, "/audit?plan=gated&order=asc&limit=7")
    assert rising == walk(server.admin, "/audit?plan=gated&limit=5")[::-1]
    assert get(server, "/audit/verify")["ok"] and not get(server, "/audit/verify?anchor=0")["ok"]


def test_no_decision_is_taken_that_newer_content_is_about_to_void(server):
    text = document("voided", [GATE, shell("busy", "sleep 600")], variables={"v": 1})
    submit(server, text)
    reach(server, "voided/actions/gate", "Waiting")
    reach(server, "voided/actions/busy", "Running")
    submit(server, text, variables={"v": 2})
    for verb in ("approve", "reject"):
        assert "newer content" in server.admin.post(f"{API}/plans/voided/{verb}", status=409).text
    server.admin.post(f"{API}/plans/voided/cancel")


def test_a_slow_retry_does_not_undo_a_newer_submission(server):
    slow = {"v": "{{ range until 500 }}{{ range until 1000 }}{{ end }}{{ end }}"}
    submit(server, document("overtaken", [shell("old", "false")], variables=slow))
    reach(server, "overtaken", "Failed")
    with ThreadPoolExecutor() as pool:
        retried = pool.submit(server.admin.post, f"{API}/plans/overtaken/retry", status=None)
        time.sleep(0.005)
        submit(server, document("overtaken", [shell("new", "true")]))
    assert retried.result().status in (202, 409)
    assert "name: new" in get(server, "/plans/overtaken/source")["text"]


def test_an_action_shows_its_attempts_and_its_state_without_secrets(server):
    script = "echo {{ .secrets.key }} {{ .vars.size }}; test -e tried || { touch tried; exit 3; }"
    again = {"maxAttempts": 2, "backoff": {"initialInterval": "1ms"}}
    spec = {"secrets": {"key": {"env": "PASSWORD"}}, "variables": {"size": 7}}
    submit(server, document("twice", [shell("a", script, retryPolicy=again)], **spec))
    detail = reach(server, "twice/actions/a", "Succeeded")
    assert "echo ******** 7;" in detail["desired"] and ".vars.size" in detail["declared"]
    assert [(each["attempt"], each["status"]) for each in detail["history"]] == [
        (1, "Failed"),
        (2, "Succeeded"),
    ]
    assert "exitCode: 0" in detail["observed"]
    assert "hunter2" not in json.dumps([detail, get(server, "/plans/twice/actions/a/logs")])
    server.admin.get(f"{API}/plans/twice/actions/b", status=404)
    server.admin.post(f"{API}/plans/twice/actions/a/retry", status=409)


def test_an_approval_that_newer_content_has_withdrawn_is_no_open_attempt(server):
    submit(server, document("withdrawn", [GATE]))
    reach(server, "withdrawn", "Waiting")
    submit(server, document("withdrawn", [GATE | {"dependsOn": ["a"]}, action("a", "pause")]))
    detail = reach(server, "withdrawn/actions/gate", "Pending")
    assert [each["status"] for each in detail["history"]] == ["Interrupted"]


def test_one_action_or_the_whole_plan_is_cancelled(server):
    first = shell("a", "sleep 600", onFailure="continue", retryPolicy={"maxAttempts": 3})
    submit(server, document("slow", [first, shell("b", "sleep 600")]))
    reach(server, "slow/actions/a", "Running")
    for body in ('{"action": "a"}', "action=a"):
        server.admin.post(f"{API}/plans/slow/cancel", data=body, status=400)
    server.admin.post(f"{API}/plans/slow/actions/a/cancel", {}, status=202)
    ended = reach(server, "slow/actions/a", "Failed")
    assert (ended["message"], ended["attempts"]) == ("cancelled by token:admin", 1)
    assert [
        each["name"] for each in get(server, "/plans/slow/actions?status=Running")["items"]
    ] == ["p1/b"]
    server.admin.post(f"{API}/plans/slow/actions/a/cancel", status=409)
    server.admin.delete(f"{API}/plans/slow", status=409)
    assert server.admin.post(f"{API}/plans/slow/cancel").json["status"] == "Cancelled"


def test_a_plans_events_carry_only_what_changed_and_resume(server):
    submit(server, document("live", [shell(f"a{n}", ":") for n in range(20)], [GATE]))
    reach(server, "live", "Waiting")
    with server.admin.events(f"{API}/plans/live/events") as events:
        snapshot = events.until("snapshot")
        server.admin.post(f"{API}/plans/live/approve")
        change = events.until(lambda event: event.data["actions"]).data
        server.contract.validate("PlanChange", change)
        assert [each["name"] for each in change["actions"]] == ["p2/gate"]
    reach(server, "live", "Succeeded")
    with server.admin.events(f"{API}/plans/live/events", {"Last-Event-ID": snapshot.id}) as events:
        passed = events.until("change").data["transitions"]
        assert [each["event"] for each in passed if each["action"]] == ["Succeeded"]
        with server.admin.events(f"{API}/audit/events?plan=live") as entries:
            server.admin.delete(f"{API}/plans/live")
            assert entries.until("entry").data["event"] == "Deleted"
        events.until("deleted")


def test_the_grid_grows_as_tasks_finish(server):
    server.project.write(
        "site.yml",
        """\
        - hosts: all
          gather_facts: false
          tasks:
            - {name: first, debug: {msg: hi}, when: inventory_hostname != 'h1'}
            - {name: quiet, fail: {msg: hush}, no_log: true, when: inventory_hostname == 'h250'}
            - name: wait
              shell: until test -e go; do sleep 0.02; done
              run_once: true
        """,
    )
    hosts = ",".join(f"h{n}" for n in range(1, 251))
    spec = {"playbook": "site.yml", "inventory": hosts, "connection": "local"}
    text = document("hosts", [action("play", "playbook", spec)])
    submit(server, text, folder=str(server.project.folder))
    with server.admin.events(f"{API}/plans/hosts/actions/play/events") as events:
        live = events.until(lambda event: (event.data["grid"] or {}).get("failures")).data
        server.project.write("go", "")
        grid = events.until(lambda event: event.data["status"] == "Failed").data["grid"]
    assert live["status"] == "Running" and "hush" not in json.dumps(grid)
    assert (grid["hostCount"], len(grid["hosts"]), grid["hosts"][:2]) == (250, 200, ["h250", "h1"])
    assert [task["cells"][:3] for task in grid["tasks"]] == ["oso", "fss", ".c."]
    assert grid["tasks"][0]["counts"] == {"skipped": 1, "ok": 249}
