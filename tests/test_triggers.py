"""Templates, and the requests and webhooks that make plans of them."""

import base64
import hashlib
import hmac
import itertools
import json
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import pytest
import yaml

from outside import await_plan
from plans import shell

SECRET = "whsec_" + base64.b64encode(b"a key that both sides know").decode()
NUMBERS = itertools.count()
COMMIT = "0123456789" * 4


def plan_text(**variables):
    script = "printf %s {{ toJson .vars }} > {{ .plan.name }}.json"
    spec = {"variables": variables, "phases": [{"name": "p", "actions": [shell("note", script)]}]}
    head = {"apiVersion": "planifest.io/v1alpha1", "kind": "Plan", "metadata": {"name": "any"}}
    return yaml.safe_dump(head | {"spec": spec})


class Template:
    def __init__(self, server, declared=None, **webhook):
        self.server, self.name = server, f"deploy{next(NUMBERS)}"
        self.path = f"/api/v1/templates/{self.name}"
        secret = server.project.write("hook-secret", f"{SECRET}\n")
        body = {
            "text": plan_text(**(declared or {"gitCommit": None})),
            "folder": str(server.project.folder),
            "webhook": {"secret": {"file": str(secret)}, **webhook},
        }
        server.admin.put(self.path, body)

    def deliver(self, body, headers, status):
        path = f"{self.path}/webhook"
        return self.server.anonymous.post(path, data=body, headers=headers, status=status).json

    def github(self, payload, event="push", id=None, secret=SECRET, status=201):
        body = payload if isinstance(payload, str) else json.dumps(payload)
        digest = hmac.new(secret.encode(), body.encode(), hashlib.sha256).hexdigest()
        headers = {"X-Hub-Signature-256": f"sha256={digest}", "X-GitHub-Event": event}
        return self.deliver(body, headers | {"X-GitHub-Delivery": id or str(uuid.uuid4())}, status)

    def gitlab(self, payload, headers=None, status=201):
        headers = {"X-Gitlab-Token": SECRET, "X-Gitlab-Event": "Push Hook"} | (headers or {})
        return self.deliver(json.dumps(payload), headers, status)

    def run(self, status=201, key=None, client=None, **body):
        headers = {"Idempotency-Key": key} if key else {}
        client = client or self.server.admin
        return client.post(f"{self.path}/run", body, headers=headers, status=status).json

    def variables(self, answer):
        """What the plan that was made has seen."""
        await_plan(self.server, answer["name"], "Succeeded")
        return json.loads((self.server.project.folder / f"{answer['name']}.json").read_text())

    def plans(self):
        return self.server.admin.get(f"/api/v1/plans?search={self.name}-").json["items"]


def push(ref="refs/heads/main", commit=COMMIT, **more):
    repository = {"full_name": "shop/web", "clone_url": "http://127.0.0.1/shop/web.git"}
    return {
        "ref": ref,
        "after": commit,
        "repository": repository,
        "sender": {"login": "ana"},
    } | more


def gitlab_push(**more):
    project = {"path_with_namespace": "shop/web", "git_http_url": "http://127.0.0.1/web.git"}
    fields = {"ref": "refs/heads/main", "after": COMMIT, "checkout_sha": COMMIT}
    return {"object_kind": "push", "project": project} | fields | more


def test_templates_are_checked_stored_and_audited(server):
    admin, path, text = server.admin, "/api/v1/templates/kept", plan_text(a=1)
    admin.put(path, data=text)
    assert admin.get(path).json["text"] == text
    assert "kept" in [item["name"] for item in admin.get("/api/v1/templates").json["items"]]
    secret = {"secret": {"env": "HOOK"}}
    for body, message in [
        ({"text": text.replace("shell", "shel")}, "unknown executor"),
        ({"text": "{"}, "line "),
        ({"text": text, "folder": "relative"}, "absolute"),
        ({"text": text, "webhook": {"secret": "plain"}}, "secret"),
        ({"text": text, "webhook": {"secret": {"file": "relative"}}}, "absolute"),
        ({"text": text, "webhook": secret | {"variables": {"b": "ref"}}}, "no variable 'b'"),
        ({"text": text, "webhook": secret | {"when": "a =="}}, "when"),
    ]:
        assert message in admin.put(path, body, status=400).json["error"]
    admin.put(path, data=text.encode() + b"# \xff\n", status=400)
    admin.put("/api/v1/templates/a%20b", data=text, status=400)
    admin.delete(path)
    admin.get(path, status=404)
    admin.post(f"{path}/run", status=404)
    entries = admin.get("/api/v1/audit?search=kept&order=asc").json["items"]
    assert [entry["event"] for entry in entries] == ["TemplateStored", "TemplateDeleted"]


def test_a_token_sets_only_declared_variables_and_they_stay_data(server):
    template = Template(server, {"word": None, "count": 1, "hosts": [], "copy": "{{ .vars.word }}"})
    word = "{{ .plan.name }} $(touch injected) '\""
    answer = template.run(variables={"word": word, "count": 3, "hosts": ["a"]})
    assert template.variables(answer) == {"word": word, "count": 3, "hosts": ["a"], "copy": word}
    assert "no variable 'wort'" in template.run(400, variables={"wort": "a"})["error"]
    assert "'word' has no value" in template.run(400)["error"]
    template.run(400, variables={"word": "a"}, text=plan_text())
    template.run(400, variables={"word": "a", "hosts": "no list"})
    assert len(template.plans()) == 1


def test_an_idempotency_key_makes_one_plan(server):
    template, variables = Template(server), {"gitCommit": "abc"}
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda _: template.run(None, "k", variables=variables), range(8)))
    assert len({answer["name"] for answer in answers}) == 1
    assert [answer["created"] for answer in answers].count(True) == 1
    template.run(409, "k", variables={"gitCommit": "other"})
    template.run(201, variables=variables)
    template.run(201, variables=variables)
    assert len(template.plans()) == 3


def test_running_is_a_permission_of_its_own(project, serve):
    project.write(
        "policy.csv",
        "p, role:ci, templates, run, deploy*, allow\np, role:ci, templates, get, x, allow",
    )
    server = serve("--policy", "policy.csv")
    template, ci = Template(server), server.client(server.token("ci", "ci"))
    template.run(client=ci, variables={"gitCommit": "abc"})
    template.run(401, client=server.anonymous)
    ci.put(template.path, data=plan_text(), status=403)
    ci.post("/api/v1/plans", data=plan_text(), status=403)
    assert ci.get("/api/v1/templates").json["items"] == []


def test_a_github_push_gives_the_variables(server):
    declared = dict.fromkeys(
        ["gitCommit", "ref", "branch", "gitRepository", "title", "missing"], ""
    )
    mapping = {"title": "head_commit.message", "missing": "no.such"}
    template = Template(server, declared | {"repository": "registry/web"}, variables=mapping)
    answer = template.github(push(head_commit={"message": "{{ fail }} é"}), id="d-1")
    assert template.variables(answer) == {
        "gitCommit": COMMIT,
        "ref": "refs/heads/main",
        "branch": "main",
        "gitRepository": "http://127.0.0.1/shop/web.git",
        "repository": "registry/web",
        "title": "{{ fail }} é",
        "missing": "",
    }
    entry = server.admin.get(f"/api/v1/audit?plan={answer['name']}&order=asc").json["items"][0]
    assert (entry["event"], entry["actor"]) == ("Triggered", "webhook:github")
    for fact in (template.name, "push", "shop/web", COMMIT, "user ana", "delivery d-1"):
        assert fact in entry["detail"]
    tag = push("refs/tags/v1", "f" * 40, head_commit={"id": "e" * 40})
    answer = template.github(urlencode({"payload": json.dumps(tag)}))
    assert template.variables(answer)["gitCommit"] == "e" * 40


def test_events_that_start_nothing(server):
    template = Template(server, branches=["main", "release/*"], when="!forced")
    for payload, event, reason in [
        ({"zen": "calm"}, "ping", "ping"),
        (push(), "issues", "this event"),
        (push("refs/heads/topic"), "push", "this branch"),
        (push("refs/tags/main"), "push", "this branch"),
        (push(commit="0" * 40), "push", "deleted"),
        (push(forced=True), "push", "condition"),
    ]:
        assert reason in template.github(payload, event, status=200)["reason"]
    template.gitlab(gitlab_push(after="0" * 40, checkout_sha=None), status=200)
    for malformed in ("{", "[]", "{}", "payload=%zz"):
        template.github(malformed, status=400)
    assert template.plans() == []
    template.github(push("refs/heads/release/1.5"))


def test_other_events(server):
    declared = {"gitCommit": "none", "gitRef": ""}
    events = ["pull_request", "merge_request", "release"]
    template = Template(server, declared, events=events, branches=["main"], tags=["v*"])
    request = {"head": {"sha": "a1", "ref": "topic"}, "base": {"ref": "main"}}
    merge = {"last_commit": {"id": "a1"}, "source_branch": "topic", "target_branch": "main"}
    for answer in (
        template.github({"pull_request": request}, "pull_request"),
        template.gitlab({"object_kind": "merge_request", "object_attributes": merge}),
    ):
        assert template.variables(answer) == {"gitCommit": "a1", "gitRef": "refs/heads/topic"}
    answer = template.github({"release": {"tag_name": "v2"}}, "release")
    assert template.variables(answer)["gitRef"] == "refs/tags/v2"


def test_a_forks_branch_does_not_pass_for_the_repositorys_own(server):
    def workflow_run(source):
        run = {"head_branch": "main", "head_sha": COMMIT, "head_repository": {"full_name": source}}
        return {"workflow_run": run, "repository": {"full_name": "shop/web"}}

    def pipeline(source):
        merge = {"source_project_id": source, "target_project_id": 1, "target_branch": "old"}
        facts = {"ref": "main", "sha": COMMIT}
        return {"object_kind": "pipeline", "object_attributes": facts, "merge_request": merge}

    template = Template(server, events=["workflow_run", "pipeline"], branches=["main"])
    for answer in (
        template.github(workflow_run("eve/web"), "workflow_run", status=200),
        template.gitlab(pipeline(2), status=200),
    ):
        assert "this branch" in answer["reason"]
    template.github(workflow_run("shop/web"), "workflow_run")
    template.gitlab(pipeline(1) | {"merge_request": None})


def test_without_the_secret_nothing_starts(server):
    template = Template(server)
    template.github(push(), secret="wrong", status=401)
    template.gitlab(gitlab_push(), {"X-Gitlab-Token": SECRET[:-1]}, 401)
    template.deliver(json.dumps(push()), {"X-GitHub-Event": "push"}, 401)
    for webhook in (None, {"secret": {"env": "UNSET"}}):
        server.admin.put(template.path, {"text": plan_text(), "webhook": webhook})
        template.github(push(), secret="", status=401)
        template.gitlab(gitlab_push(), {"X-Gitlab-Token": ""}, 401)
    server.admin.delete(template.path)
    template.github(push(), status=401)
    assert template.plans() == [] and "UNSET is empty or not set" in server.output
    refusals = server.admin.get(f"/api/v1/audit?event=Refused&search={template.name}").json
    assert len(refusals["items"]) == 8


def test_gitlab_deliveries(server):
    def signed(id, age=0, status=201):
        body, at = json.dumps(gitlab_push()), str(int(time.time()) - age)
        digest = hmac.digest(base64.b64decode(SECRET[6:]), f"{id}.{at}.{body}".encode(), "sha256")
        signatures = f"v1,b2xk v1,{base64.b64encode(digest).decode()}"
        headers = {"webhook-id": id, "webhook-timestamp": at, "webhook-signature": signatures}
        return template.deliver(body, headers | {"Idempotency-Key": str(uuid.uuid4())}, status)

    template = Template(server)
    first = template.gitlab(gitlab_push(), {"Idempotency-Key": "a", "X-Gitlab-Event-UUID": "1"})
    assert template.variables(first) == {"gitCommit": COMMIT}
    again = template.gitlab(
        gitlab_push(), {"Idempotency-Key": "a", "X-Gitlab-Event-UUID": "2"}, 200
    )
    assert again == {"name": first["name"], "created": False}
    tag = gitlab_push(object_kind="tag_push", ref="refs/tags/v1")
    template.gitlab(tag, {"X-Gitlab-Event-UUID": "3"})
    template.gitlab(tag, {"X-Gitlab-Event-UUID": "4"}, 200)
    assert signed("b")["name"] == signed("b", status=200)["name"]
    signed("c", age=3600, status=401)
    assert len(template.plans()) == 3


@pytest.mark.only_on("sqlite", "postgres")
def test_redelivery_makes_no_second_plan(serve):
    server = serve()
    template = Template(server)
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda _: template.github(push(), id="d", status=None), range(8)))
    (name,) = {answer["name"] for answer in answers}
    await_plan(server, name, "Succeeded")
    server.admin.delete(f"/api/v1/plans/{name}")
    server.kill()
    server.start()
    for id in ("d", "replayed"):
        assert template.github(push(), id=id, status=200)["name"] == name
    assert template.plans() == []
    assert template.github(push(commit="1" * 40))["name"] != name


@pytest.mark.parametrize("is_remote", [False, True])
def test_the_template_command(server, is_remote):
    def run(*arguments, **options):
        env = {"MUSTER_SERVER": server.url, "MUSTER_TOKEN": server.admin.token}
        return server.project.run("template", *arguments, env=env if is_remote else {}, **options)

    template = Template(server)
    name, text = template.name, plan_text(gitCommit=None, title="")
    server.project.write("plan.yaml", text)
    flags = ["--secret-file", "hook-secret", "--branch", "main", "--map", "title=sender.login"]
    assert f"{template.path}/webhook" in run("put", name, "plan.yaml", *flags).out
    assert template.variables(template.github(push()))["title"] == "ana"
    assert run("get", name).out == text
    assert json.loads(run("get", name, "--json").out)["webhook"]["branches"] == ["main"]
    assert name in run("list").out
    made = [run("run", name, "--var", "gitCommit=abc", "--key", "k").out for _ in range(2)]
    assert made[0] == made[1]
    assert template.variables({"name": made[0].strip()}) == {"gitCommit": "abc", "title": ""}
    assert "needs --secret" in run("put", name, "plan.yaml", "--branch", "main", code=5).err
    run("delete", name)
    assert "no template" in run("get", name, code=1).err
