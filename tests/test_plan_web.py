"""The http and http-query executors."""

import json
from urllib.parse import parse_qs, urlsplit

import pytest

from plans import action, noted, shell
from web import Server

ODD = 'a&b=c/../"d" #é?'


@pytest.fixture
def server():
    with Server() as running:
        yield running


def test_a_get_is_checked_at_every_apply_and_a_post_is_sent_once(plans, server):
    server.files["health"] = b'{"ready": true}'
    get = action("get", "http", {"url": f"{server.url}/files/health", "bodyContains": "true"})
    post = action(
        "post", "http", {"url": f"{server.url}/echo", "method": "post"}, dependsOn=["get"]
    )
    plans.write([get, post, shell("read", "echo {{ .actions.get.outputs.json.ready }}")])
    plans.apply()
    plans.apply()
    assert server.seen == ["/files/health", "/echo", "/files/health"]
    assert plans.actions()["read"]["outputs"]["stdout"] == "true"
    server.files["health"] = b"{}"
    assert "does not contain 'true'" in plans.apply(code=1).out


@pytest.mark.parametrize(
    "path, state, complaint",
    [
        ("/nothing", {}, "the status 404: nothing here"),
        ("/nothing", {"statusCode": [200, 404]}, None),
        ("/echo", {"statusCode": 201}, "the status 200"),
        ("/redirect/302?Location=/nothing", {"statusCode": 302}, None),
        ("/broken", {}, "GET http://127.0.0.1"),
    ],
)
def test_the_status_decides(plans, server, path, state, complaint):
    plans.write([action("a", "http", {"url": server.url + path}, state=state)])
    assert (complaint or "Succeeded") in plans.apply(code=bool(complaint)).out


def test_values_stay_values_in_a_url_a_header_and_a_body(plans, server):
    url = "{{ .vars.base }}/echo?a={{ .vars.v }}&b={{ .vars.v | urlquery }}"
    text = {
        "url": url,
        "method": "PUT",
        "params": {"c": "{{ .vars.v }}"},
        "body": '{"k": "{{ .vars.v }}"}',
    }
    structure = {
        "url": url,
        "method": "POST",
        "json": {"k": "{{ .vars.v }}"},
        "headers": {"X-N": 1.10},
    }
    plans.write(
        [action("text", "http", text)],
        [action("structure", "http", structure)],
        variables={"base": server.url},
    )
    plans.apply("--var", f"v={ODD}")
    assert parse_qs(urlsplit(server.seen[0]).query) == {name: [ODD] for name in "abc"}
    for entry in plans.actions().values():
        assert json.loads(entry["outputs"]["json"]["body"]) == {"k": ODD}
        assert entry["outputs"]["json"]["headers"]["Content-Type"] == "application/json"
    plans.write([action("a", "http", {"url": server.url + "/files/{{ .vars.v }}"})])
    assert "would lead out" in plans.apply("--var", "v=../echo", code=2).err
    plans.apply("--var", "v=a/b?c#d", code=1)
    assert server.seen[-1] == "/files/a/b%3Fc%23d"
    plans.write([action("a", "http", {"url": server.url, "headers": {"A": "{{ .vars.v }}"}})])
    plans.apply("--var", "v=1\r\nB: 2", code=1)
    plans.write([action("a", "http", {"url": "file:///etc/passwd"})])
    assert "must start with http" in plans.apply(code=2).err


def test_a_redirect_to_another_host_gets_no_header(plans, server):
    with Server() as other:
        spec = {
            "url": f"{server.url}/redirect/302?Location={other.url}/echo",
            "headers": {"X-Key": "k"},
        }
        plans.write([action("a", "http", spec)])
        plans.apply()
    assert "X-Key" not in plans.actions()["a"]["outputs"]["json"]["headers"]


def test_certificates_are_checked(plans):
    with Server(plans.folder) as server:
        plans.write([action("a", "http", {"url": f"{server.url}/echo"})])
        assert "certificate" in plans.apply(code=1).out
        plans.write([action("a", "http", {"url": f"{server.url}/echo", "caFile": "server.pem"})])
        plans.apply()


@pytest.mark.parametrize(
    "values, condition, complaint",
    [
        (["0.0005"], "< 0.001", None),
        (["1e-3"], "<=0.001", None),
        (["1"], 1, None),
        (["0.001"], "< 0.001", "the value 0.001 is not < 0.001"),
        (["0", "0.5"], "< 0.001", "the value 0.5 is not"),
        (["+Inf"], "< 1", "the value +Inf is not"),
        (["NaN"], "!= 1", "NaN, which is not a number"),
        ([""], "< 1", "which is not a number"),
        ([], "< 1", "the result is empty"),
        (["0", None], "< 1", "the result is empty"),
    ],
)
def test_a_metric_gate(plans, server, values, condition, complaint):
    server.files["q"] = json.dumps(
        {"data": {"result": [{"value": [1, v]} for v in values]}}
    ).encode()
    spec = {"url": f"{server.url}/files/q", "query": 'up{job="{{ .vars.v }}"}'}
    plans.write(
        [action("gate", "http-query", spec, state={"metricValue": condition})], [noted("ship")]
    )
    assert (complaint or "Succeeded") in plans.apply(
        "--var", 'v=a"} or 0 #', code=bool(complaint)
    ).out
    assert plans.ran() == ([] if complaint else ["ship"])
    assert parse_qs(urlsplit(server.seen[0]).query) == {"query": ['up{job="a\\"} or 0 #"}']}


def test_each_form_of_a_prometheus_answer(plans, server):
    def answer(kind, result, **more):
        return {"status": "success", "data": {"resultType": kind, "result": result}} | more

    low = {"value": [1, "0"]}
    partial = answer("vector", [low], warnings=["remote read: connection refused"])
    cases = {
        "scalar": (answer("scalar", [1, "0.5"]), {}, "the value 0.5 is < 1"),
        "range": (answer("matrix", [{"values": [[1, "0"], [2, "3"]]}]), {}, "3 is not < 1"),
        "histogram": (answer("vector", [low, {"histogram": [1, {}]}]), {}, "has a histogram"),
        "partial": (partial, {}, "may be partial"),
        "by-path": (partial, {"jsonPath": "$..value[1]"}, "may be partial"),
        "allowed": (partial, {"allowWarnings": True}, "0 is < 1"),
        "remark": (answer("vector", [low], warnings=["PromQL info: no counter"]), {}, "0 is < 1"),
        "error": (partial | {"status": "error", "errorType": "x", "error": "late"}, {}, ": late"),
        "other": ({"n": 0, "warnings": ["old"]}, {"jsonPath": "$.n"}, "0 is < 1"),
    }
    gates = []
    for name, (body, spec, _) in cases.items():
        server.files[name] = json.dumps(body).encode()
        spec = spec | {"url": f"{server.url}/files/{name}", "metricValue": "< 1"}
        gates.append(action(name, "http-query", spec, onFailure="continue"))
    plans.write(gates)
    plans.apply()
    for name, gate in plans.actions().items():
        message = cases[name][2]
        assert message in gate["message"]
        assert gate["status"] == ("Succeeded" if message.endswith("is < 1") else "Failed")
    assert "PromQL info" in plans.run("logs", "demo", "remark").out


def test_a_gate_that_cannot_work_is_refused_before_the_run(plans):
    for spec in ({"metricValue": "low"}, {"metricValue": "< 1", "jsonPath": "$.a[0,1]"}, {}):
        plans.write([action("gate", "http-query", {"url": "http://127.0.0.1:9", **spec})])
        plans.apply(code=2)


@pytest.mark.parametrize("status, code", [(301, 1), (302, 1), (303, 0), (307, 1)])
def test_a_post_that_is_redirected_does_not_pass_as_a_get(plans, server, status, code):
    url = f"{server.url}/redirect/{status}?Location=/echo"
    plans.write([action("a", "http", {"url": url, "method": "POST", "body": "deploy"})])
    assert f"status {status}" in plans.apply(code=code).out and "/echo" not in server.seen


def test_a_secret_in_the_path_of_a_url_is_masked(plans, server):
    url = server.url + "/hooks/{{ .secrets.s }}"
    plans.write([action("a", "http", {"url": url})], secrets={"s": {"env": "S"}})
    shown = plans.apply("-v", env={"S": "a:b/hunter22+c="}, code=1).text
    assert "/hooks/********: 404" in shown and "hunter22" not in shown
