"""The operator's plans, as kubectl shows and steers them."""

import base64
import json

from operators import action, actions_of, call, config_map, eventually, plan_object


def test_status_events_editing_and_healing(operate, space, cluster, listener):
    operator = operate()
    first = listener.post("first", body="{{ .plan.name }}")
    status = space.run(plan_object("web-v1.5.0", [first], [config_map("settings")]))
    assert listener.requests[0].body == b"web-v1.5.0"
    assert [phase["state"] for phase in status["phases"]] == ["Succeeded"] * 2
    assert status["phases"][0]["finishedAt"] <= actions_of(status)["settings"]["startedAt"]
    cluster.kubectl("wait", "--for=condition=Ready", "plan/web-v1.5.0")
    assert cluster.kubectl("get", "plans").split()[6:10] == [
        "web-v1.5.0",
        "True",
        "Succeeded",
        "2/2",
    ]
    eventually(lambda: "Succeeded" in [event["reason"] for event in space.get("events")])
    described = cluster.kubectl("describe", "plan", "web-v1.5.0")
    assert "p2/settings: applied configmap/settings" in described and "Started At:" in described
    entries = [json.loads(line) for line in operator.text.splitlines() if line.startswith("{")]
    assert {(entry["namespace"], entry["plan"]) for entry in entries} == {
        (space.name, "web-v1.5.0")
    }

    space.delete("configmaps", "settings")
    eventually(lambda: space.value("settings") == "1")

    edited = plan_object(
        "web-v1.5.0", [first], [config_map("settings", "2"), listener.post("held")]
    )
    space.apply(edited)
    (ready,) = eventually(lambda: space.status("web-v1.5.0"))["conditions"]
    assert (ready["status"], ready["observedGeneration"]) == ("False", 2)
    listener.gate.set()
    space.until("web-v1.5.0", "Succeeded")
    assert (listener.paths, space.value("settings")) == (["/first", "/held"], "2")

    space.delete("plans", "web-v1.5.0")
    space.run(plan_object("web-v1.5.0", [first]))
    assert (listener.paths[2:], space.value("settings")) == (["/first"], "2")


def test_text_of_several_lines_is_passed_on_as_it_is(operate, space):
    texts = [
        "a\n",
        "a\n\n",
        "all:\n\tmake\n",
        "a \nb",
        "a\r\nb\r",
        "\n  é\x1b\n",
        "- '\n# \"\n---\n",
    ]
    operate()
    space.run(plan_object("texts", [config_map(f"t{n}", text) for n, text in enumerate(texts)]))
    assert [space.value(f"t{n}") for n in range(len(texts))] == texts


def test_an_edit_does_not_wait_for_what_it_mends(operate, space, cluster):
    def version(replicas):
        labels = {"app": "web"}
        pod = {
            "containers": [{"name": "a", "image": cluster.image}],
            "nodeSelector": {"no": "node"},
        }
        spec = {"replicas": replicas, "selector": {"matchLabels": labels}}
        spec["template"] = {"metadata": {"labels": labels}, "spec": pod}
        manifest = {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}}
        step = action("web", "kubernetes", manifest=manifest | {"spec": spec}, deploymentReady=True)
        return plan_object("stuck", [step])

    operate()
    space.apply(version(1))
    eventually(lambda: space.get("deployments"))
    space.run(version(0))


def test_cancel_retry_and_delete(operate, space, listener):
    operator = operate()
    listener.statuses["/flaky"] = 500
    status = space.run(
        plan_object("one", [listener.post("flaky")], [listener.post("held")]), "Failed"
    )
    assert "status 500" in status["conditions"][0]["message"] and status["progress"] == "0/2"
    del listener.statuses["/flaky"]
    space.ask("one", "retry", "1")
    eventually(lambda: "/held" in listener.paths)
    space.ask("one", "cancel", "1")
    space.until("one", "Cancelled")

    operator.stop()
    operator = operate()
    space.apply(plan_object("two", [listener.post("held")], [listener.post("never")]))
    eventually(lambda: listener.paths.count("/held") == 2)
    space.delete("plans", "two")
    operator.until('"Deleted"')
    listener.gate.set()
    assert space.status("one")["state"] == "Cancelled"
    space.ask("one", "retry", "2")
    space.until("one", "Succeeded")
    assert listener.paths == ["/flaky", "/flaky", "/held", "/held", "/held"]


def test_a_cancellation_wins_over_an_edit_and_a_retry_that_wait(operate, space, listener):
    operate()
    space.apply(plan_object("busy", [listener.post("held")]))
    eventually(lambda: listener.paths)
    space.run(plan_object("busy", [listener.post("held"), listener.post("never")]), "Pending")
    space.ask("busy", "retry", "1")
    space.ask("busy", "cancel", "1")
    space.until("busy", "Cancelled")
    assert listener.paths == ["/held"]


def test_the_job_of_an_action_that_was_removed_meanwhile_is_ended(operate, space, cluster):
    leader = operate(
        env={
            "MUSTER_JOBS_IMAGE": cluster.image,
            "MUSTER_JOBS_REQUESTS": "cpu=999",
            "MUSTER_JOBS_LIMITS": "cpu=999",
        }
    )
    space.apply(plan_object("changed", [action("old", "shell", script="true")]))
    eventually(lambda: space.get("jobs"))
    leader.kill()
    space.apply(plan_object("changed", [config_map("new")]))
    operate()
    space.until("changed", "Succeeded")
    eventually(lambda: not space.get("jobs"))


def test_a_setting_that_it_cannot_obey_is_refused(project, mock_cluster):
    refused = project.run("operator", env={"MUSTER_SERVER_PREVENT_SELF_APPROVAL": "true"}, code=5)
    assert "prevent_self_approval" in refused.err


def test_invalid_plans_say_why_and_harm_no_other(operate, space, listener):
    operate(env={"MUSTER_ALLOWED_EXECUTORS": "http,shell,pause", "MUSTER_ALLOWED_COMMANDS": "make"})
    good = listener.post("good")
    cases = {
        "spec.phases[p1].actions[good]: unknown field 'dependOn'": plan_object(
            "a", [good | {"dependOn": []}]
        ),
        "spec.timeuot: unknown field": plan_object("b", [good], timeuot="1s"),
        "spec.urll: unknown field": plan_object(
            "c", [action("x", "http", urll="", url="http://x")]
        ),
        "unknown executor 'nope'": plan_object("d", [action("x", "nope")]),
        "not in allowed_executors": plan_object("e", [config_map("x")]),
        "allowed_commands": plan_object("f", [action("x", "shell", command=["rm", "x"])]),
        "too large": plan_object("g", [listener.post(f"step-{n}") for n in range(2000)]),
        "phases: unknown field": plan_object("h", [good]) | {"phases": []},
    }
    for words, plan in cases.items():
        status = space.run(plan, "Invalid")
        assert words in status["message"] and status["conditions"][0]["reason"] == "Invalid"
    eventually(lambda: "Invalid" in [event["reason"] for event in space.get("events")])
    space.run(plan_object("a", [good]))
    space.run(plan_object("a", [good | {"dependsOn": ["good"]}]), "Invalid")
    space.run(plan_object("a", [good, listener.post("more")]))
    assert listener.paths == ["/good", "/more"]


def test_a_plan_cannot_take_the_memory_or_the_time_of_all(operate, space, listener):
    operate()
    good = listener.post("good")
    aliases = [f"k{n + 1}: &a{n + 1} [{f'*a{n}, ' * 8}]" for n in range(6)]
    manifest = "\n".join(["apiVersion: v1", "kind: ConfigMap", "k0: &a0 x", *aliases])
    doubled = {f"v{n + 1}": f"{{{{ list .vars.v{n} .vars.v{n} }}}}" for n in range(22)}
    chain = {f"v{n:04}": f"{{{{ .vars.v{n + 1:04} }}}}" for n in range(300)}
    cases = {
        "4 MiB of text": {"variables": {"a": '{{ repeat 200000000 "x" }}'}},
        "32 MiB of memory": {
            "variables": {f"v{n}": '{{ len (repeat 999 (repeat 3000 "x")) }}' for n in range(30)}
        },
        "4 MiB when written out": {"variables": doubled | {"v0": "x"}},
        "over 200 deep": {"variables": chain | {"v0300": "x"}},
    }
    for number, (words, spec) in enumerate(cases.items()):
        assert words in space.run(plan_object(f"p{number}", [good], **spec), "Invalid")["message"]
    status = space.run(plan_object("y", [action("x", "kubernetes", manifest=manifest)]), "Invalid")
    assert "Aliases expand to more than 78125" in status["message"]
    slow = listener.post("slow", body='{{ range until 9999 }}{{ len (bcrypt "x") }}{{ end }}')
    assert "processor time" in space.run(plan_object("slow", [slow]), "Invalid")["message"]
    space.run(plan_object("good", [good]))


def test_what_a_plan_gets_back_stays_within_its_room(operate, space, listener):
    operate()
    sizes = {"unread": 20_000, "read": 20_000, "large": 200_000, "huge": 9 << 20}
    listener.bodies = {f"/{name}": b"x" * size for name, size in sizes.items()}
    lengths = [
        listener.post(f"of-{name}", body=f"{{{{ len .actions.{name}.outputs.body }}}} bytes")
        for name in ("read", "large")
    ]
    steps = [listener.post(name) for name in sizes]
    status = space.run(plan_object("greedy", steps, lengths, onFailure="continue"))
    found = actions_of(status)
    assert "larger than 8 MiB" in found["huge"]["message"]
    assert "the output 'body' is too large for the status" in found["large"]["message"]
    assert found["of-large"]["state"] == "Failed" and 20_000 < len(status["resume"]) < 40_000
    assert listener.requests[-1].body == b"20000 bytes"


def test_an_approval_counts_once_and_only_for_what_waits(operate, space, project, listener):
    def decide(name, request, approved=True, by="ana"):
        spec = {"plan": "gated", "request": request, "approved": approved, "approver": by}
        space.add("Approval", name, spec=spec)
        return eventually(lambda: space.get("approvals", name).get("status"))["state"]

    def next_request():
        return space.until("gated", "Waiting")["waitingForApproval"][0]["request"]

    operate()
    plan = plan_object("gated", [action("gate", "pause")], [listener.post("after")])
    space.apply(plan)
    requests = [next_request()]
    assert decide("guess", "0" * 32) == "Refused"
    assert decide("own", requests[0], by=f"system:serviceaccount:{space.name}:default") == "Refused"
    assert decide("no", requests[0], approved=False) == "Accepted"
    assert "rejected by ana" in space.until("gated", "Failed")["message"]
    space.ask("gated", "retry", "1")
    requests.append(next_request())
    space.apply(plan | {"spec": plan["spec"] | {"description": "edited"}})
    requests.append(next_request())
    space.delete("plans", "gated")
    space.apply(plan)
    assert next_request() not in requests
    assert [decide(f"replay-{n}", old) for n, old in enumerate(requests)] == ["Refused"] * 3
    assert listener.paths == []

    approve = ["plan", "approve", "--namespace", space.name, "gated"]
    assert "name one of the actions" in project.run(*approve, "other", code=1).err
    assert "approved p1/gate" in project.run(*approve, "--comment", "fine").out
    assert (
        actions_of(space.until("gated", "Succeeded"))["gate"]["message"]
        == "approved by admin: fine"
    )
    assert "nothing in gated waits" in project.run(*approve, code=1).err


def test_executor_objects_and_callbacks_outlast_the_leader(operate, space, listener):
    operator = operate()
    listener.statuses["/execute"] = 202
    notice = action("gate", "webhook-wait", approvalUrl=f"{listener.url}/notice")
    announce = listener.post("ticket", body="{{ .actions.ticket_desk.outputs.id }}")
    space.run(
        plan_object("outside", [action("ticket-desk", "desk")], [notice], [announce]), "Invalid"
    )
    space.add("Executor", "typo", spec={"url": listener.url, "timeuot": "1s"})
    assert "timeuot" in str(eventually(lambda: space.get("executors", "typo").get("status")))
    space.add("Secret", "desk", stringData={"token": "desk-secret"})
    token = {"name": "desk", "key": "token"}
    space.add("Executor", "desk", spec={"url": listener.url, "tokenSecretRef": token})

    outcomes = {
        "/execute": {"status": "SUCCEEDED", "outputs": {"id": "T-7"}},
        "/notice": {"approved": True},
    }
    for path, outcome in outcomes.items():
        request = eventually(lambda: [sent for sent in listener.requests if sent.path == path])[0]
        url = json.loads(request.body)["callbackUrl"]
        status = space.status("outside")
        kept = json.dumps(status) + base64.b64decode(status["resume"]).decode()
        assert url.rpartition("/")[2] not in kept and "desk-secret" not in kept
        address = operator.url.removeprefix("http://")
        operator.stop()
        operator = operate("--listen", address).until("Listening")
        assert call(url[:-4] + "0000", outcome)[0] == 404
        assert call(url, outcome)[0] == 200
    space.until("outside", "Succeeded")
    assert listener.requests[0].headers["Authorization"] == "Bearer desk-secret"
    # A new leader may repeat the notice, and that can arrive last.
    tickets = [sent.body for sent in listener.requests if sent.path == "/ticket"]
    assert (listener.paths.count("/execute"), tickets) == (1, [b"T-7"])


def test_the_web_page_steers_plans_and_stores_nothing_of_its_own(operate, space, project, image):
    token = "t" * 32
    settings = {"MUSTER_SERVER_TOKEN_FILE": str(project.write("tokens", f"ana, admin, {token}"))}
    settings["MUSTER_JOBS_IMAGE"] = image
    first = operate(env=settings)
    steps = [action("say", "shell", script="echo from-a-job"), config_map("kept")]
    space.run(plan_object("shown", steps, [action("gate", "pause")]), "Waiting")
    assert call(f"{first.url}/api/v1/plans", token=token)[0] == 404
    first.stop()

    url = operate("--web", env=settings | {"MUSTER_SERVER_BEHIND_TLS_PROXY": "true"}).url
    assert call(f"{url}/auth/token", {"token": token}, Origin=url)[0] < 300
    assert call(f"{url}/auth/token", {"token": token}, Origin="http://127.0.0.1:1")[0] == 403
    plan = f"{url}/api/v1/plans/{space.name}.shown"
    assert call(url)[0] == 200 and call(plan)[0] == 401
    assert "from-a-job" in call(f"{plan}/logs", token=token)[1]
    eventually(lambda: '"kept"' in call(f"{plan}/resources", token=token)[1])
    for method, address in (("POST", f"{url}/api/v1/plans"), ("DELETE", plan)):
        status, text = call(
            address, plan_object("own", steps) if method == "POST" else None, token, method
        )
        assert status == 501 and "use kubectl" in text
    assert call(f"{plan}/approve", {}, token)[0] == 200
    assert "ana" in actions_of(space.until("shown", "Succeeded"))["gate"]["message"]
