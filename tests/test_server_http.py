"""What the server makes of requests, well-formed or not."""

import http.client
import json
import re
import signal
import socket
import ssl
import subprocess

import pytest

from plans import eventually
from server import certify, exchange_raw, metric
from sign_in import gated_plan

HOST = b"Host: localhost\r\n"


def test_health_needs_no_credentials_and_has_security_headers(server):
    reply = server.anonymous.get("/healthz")
    assert reply.json == {"status": "ok"}
    assert "default-src 'self'" in reply.headers["Content-Security-Policy"]
    assert "unsafe" not in reply.headers["Content-Security-Policy"]
    assert reply.headers["X-Content-Type-Options"] == "nosniff"
    assert reply.headers["Cache-Control"] == "no-store"
    assert "Strict-Transport-Security" not in reply.headers


@pytest.mark.parametrize(
    "method, target, status, says",
    [
        ("GET", "/api/v1/nothing", 404, "there is nothing at /api/v1/nothing"),
        ("GET", "/../../etc/passwd", 404, "there is nothing at"),
        ("POST", "/api/v1/hooks/github", 404, "as POST /api/v1/templates/{template}/webhook"),
        ("POST", "/api/v1/plans/a/approvals", 405, "POST /api/v1/plans/{plan}/approve"),
        ("POST", "/api/v1/templates", 405, "as PUT /api/v1/templates/{template}"),
        ("PATCH", "/metrics", 405, "takes only GET, HEAD"),
        ("OPTIONS", "/api/v1/plans", 405, "takes only GET, HEAD, POST"),
        (
            "GET",
            "/api/v1/plans?serach=a",
            400,
            "unknown query parameter 'serach'; this route takes",
        ),
        ("GET", "/api/v1/plans?search=a&search=b", 400, "'search' is given twice"),
        ("GET", "/api/v1/plans?search=%00", 400, "'search' must be text in UTF-8"),
        ("GET", "/api/v1/plans?limit=many", 400, "limit must be a whole number"),
        ("GET", "/api/v1/plans/%ff", 400, "'plan' must be text in UTF-8"),
        ("GET", "/api/v1/plans/%zz", 400, "malformed escape"),
    ],
)
def test_a_wrong_request_is_explained_only_to_those_signed_in(server, method, target, status, says):
    reply = server.admin.request(method, target, status=status)
    assert says in reply.json["error"] and reply.json["status"] == status
    assert ("Allow" in reply.headers) == (status == 405)
    refused = server.anonymous.request(method, target, status=401)
    assert refused.json["code"] == "unauthorized" and "Allow" not in refused.headers
    assert refused.headers.get_all("WWW-Authenticate") == ['Bearer realm="muster"']


@pytest.mark.parametrize(
    "body, says",
    [
        (b"{", "the body is not JSON"),
        (b"[]", "must be a JSON object"),
        (b"[" * 100_000, "the body is not JSON"),
        (b'{"comment": "\xff"}', "not UTF-8"),
        (b'{"coment": ""}', "unknown field 'coment'; it takes action, subject, comment"),
        (b'{"comment": 1}', "comment must be of type string, not integer"),
        (b'{"comment": "%s"}' % (b"x" * 2001), "comment must have at most 2000 characters"),
    ],
    ids=lambda value: value[:20],
)
def test_a_body_is_checked_against_its_schema(server, body, says):
    assert says in server.admin.post("/api/v1/plans/p/approve", data=body, status=400).json["error"]


def test_what_people_plausibly_send_works_or_is_shown_the_way(server):
    text = gated_plan("guessed")
    server.admin.post("/api/v1/plans/", data=text)
    name = server.admin.get("/api/v1/plans/guessed/actions").json["items"][0]["name"]
    assert server.admin.get(f"/api/v1/plans/guessed/actions/{name}").json["name"] == name
    server.admin.get(f"/api/v1/plans/guessed/actions/{name}/logs")
    server.admin.get("/api/v1/plans/guessed/actions/any/approve", status=405)
    for body, headers, says in (
        ("apiVersion: planifest.io/v1alpha1kind: Plan", {}, "--data-binary"),
        ("--part", {"Content-Type": "multipart/form-data; boundary=part"}, "--data-binary"),
        (json.dumps({"plan": text}), {}, "unknown field 'plan'; it takes text"),
        (gated_plan("guessed", "mine"), {}, "in muster.yml registers one"),
    ):
        assert (
            says in server.admin.post("/api/v1/plans", data=body, headers=headers, status=400).text
        )
    stray = server.anonymous.post("/webhook", headers={"X-GitHub-Event": "push"}, status=401)
    assert "/api/v1/templates/NAME/webhook" in stray.text


def test_head_gives_the_headers_alone_and_keeps_the_connection(server):
    connection = server.connect()
    for target in "/healthz", "/app.js", "/api/v1/nothing":
        length = len(server.admin.get(target, status=None).body)
        connection.request("HEAD", target, headers=server.admin.headers)
        response = connection.getresponse()
        assert int(response.headers["Content-Length"]) == length and response.read() == b""
    connection.request("HEAD", "/api/v1/events", headers=server.admin.headers)
    assert connection.getresponse().headers["Content-Type"] == "text/event-stream"


def test_a_load_balancers_probe_needs_no_host(server):
    token = f"Authorization: Bearer {server.admin.token}\r\n".encode()
    for target, status in (b"/healthz", b"200"), (b"/metrics", b"403"):
        answer = exchange_raw(server, b"GET %s HTTP/1.0\r\n%s\r\n" % (target, token))
        assert answer.split()[1] == status


def test_requests_may_be_pipelined_or_chunked(server):
    request = b"GET /healthz HTTP/1.1\r\n" + HOST
    chunked = request + b"Transfer-Encoding: chunked\r\n\r\n2\r\nab\r\n0\r\n\r\n"
    answers = exchange_raw(
        server, (request + b"\r\n") * 50 + chunked + request + b"Connection: close\r\n\r\n"
    )
    assert answers.count(b"HTTP/1.1 200 OK") == 52


@pytest.mark.parametrize(
    "request_bytes, status",
    [
        (b"\x16\x03\x01 nonsense\r\n\r\n", 400),
        (b"BREW / HTTP/1.1\r\n" + HOST + b"Connection: close\r\n\r\n", 401),
        (b"GET /healthz HTTP/1.1\r\n\r\n", 400),
        (b"GET /healthz HTTP/1.1\r\n" + HOST + HOST + b"\r\n", 400),
        (b"GET /" + b"a" * 100_000 + b" HTTP/1.1\r\n" + HOST + b"\r\n", 400),
        (b"GET / HTTP/1.1\r\n" + b"a: b\r\n" * 50_000 + b"\r\n", 400),
        (b"POST / HTTP/1.1\r\n" + HOST + b"Content-Length: -1\r\n\r\n", 400),
        (b"POST / HTTP/1.1\r\n" + HOST + b"Content-Length: 10000000000\r\n\r\n", 413),
        (b"POST / HTTP/1.1\r\n" + HOST + b"Content-Length: 0\r\nContent-Length: 9\r\n\r\n", 400),
        (b"POST / HTTP/1.1\r\n" + HOST + b"Content-Length : 9\r\n\r\n", 400),
        (b"POST / HTTP/1.1\r\n" + HOST + b"Transfer-Encoding: gzip, chunked\r\n\r\n0\r\n\r\n", 400),
        (b"POST / HTTP/1.1\r\n" + HOST + b"Transfer-Encoding: chunked\r\n\r\nfffffff\r\n", 413),
    ],
    ids=lambda value: value if isinstance(value, int) else "",
)
def test_malformed_http_gets_one_answer_in_json(server, request_bytes, status):
    head, _, body = exchange_raw(server, request_bytes).partition(b"\r\n\r\n")
    assert head.split()[1] == b"%d" % status and b"Content-Security-Policy" in head
    assert json.loads(body)["status"] == status


@pytest.mark.parametrize(
    "target, size", [("/api/v1/plans", 40 << 20), ("/api/v1/plans/p/approve", (1 << 20) + 1)]
)
def test_a_client_that_sends_too_much_is_told_so(server, target, size):
    assert "over" in server.admin.post(target, data=b" " * size, status=413).json["error"]


def test_only_its_own_names_are_answered(server):
    for host in "localhost", "LOCALHOST.:1", "127.0.0.1:9", "[::1]:8080":
        server.admin.get("/metrics", headers={"Host": host})
    for host in (
        "evil.test",
        "localhost.evil.test",
        "127.0.0.1.evil.test",
        "localhost@evil.test",
        "",
    ):
        for target in "/metrics", "/", "/healthz":
            server.admin.get(target, headers={"Host": host}, status=403)
    server.admin.get("/metrics", headers={"Host": "10.1.2.3"}, status=403)
    server.anonymous.get("/healthz", headers={"Host": "10.1.2.3:8080"})
    eventually(lambda: "evil.test" in server.admin.get("/api/v1/audit").text)


def test_the_page_is_served_at_its_own_addresses_and_cached(server):
    page = server.anonymous.get("/")
    assert page.media_type == "text/html"
    for target in "/plans/a.b/timeline?action=p%2Fa", "/audit", "/?login_error=link":
        assert server.anonymous.get(target).body == page.body
    for target in re.findall(r'(?:src|href)="([^"]+)"', page.text):
        tag = server.anonymous.get(target).headers["ETag"]
        assert tag != page.headers["ETag"]
        assert server.anonymous.get(target, headers={"If-None-Match": tag}, status=304).body == b""


def test_the_openapi_document_is_whole(server):
    document = server.anonymous.get("/openapi.json").json
    assert document == server.contract.document
    schemas = document["components"]["schemas"]
    assert set(re.findall(r'"#/components/schemas/(\w+)"', json.dumps(document))) <= set(schemas)
    for name in schemas:
        server.contract.validator(name).check_schema(server.contract.components["schemas"][name])
    operations = [
        (path, item) for path, items in document["paths"].items() for item in items.values()
    ]
    assert len({item["operationId"] for _, item in operations}) == len(operations)
    for path, item in operations:
        in_path = [each["name"] for each in item["parameters"] if each["in"] == "path"]
        assert item["summary"] and in_path == re.findall(r"\{(\w+)\}", path)


def test_bodies_use_only_the_keywords_that_the_server_checks(server):
    known = """$ref type nullable enum required properties additionalProperties items description
        minimum maximum minLength maxLength minItems maxItems""".split()
    document = server.contract.document

    def walk(schema):
        if "$ref" in schema:
            schema = document["components"]["schemas"][schema["$ref"].rpartition("/")[2]]
        assert set(schema) <= set(known)
        inner = [schema.get("items"), schema.get("additionalProperties")]
        for each in filter(
            lambda each: isinstance(each, dict), inner + list(schema.get("properties", {}).values())
        ):
            walk(each)

    for items in document["paths"].values():
        for item in filter(lambda item: "requestBody" in item, items.values()):
            walk(item["requestBody"]["content"]["application/json"]["schema"])


def test_metrics_pass_promtool_and_have_bounded_labels(server):
    series = 'muster_http_requests_total{method="GET",route="/api/v1/plans/{plan}",code="404"}'
    before = metric(server, series)
    server.admin.get("/api/v1/plans/a-private-name", status=404)
    server.admin.get("/a-private-name", status=404)
    assert metric(server, series) == before + 1
    assert metric(server, "process_resident_memory_bytes") > 1e6
    text = server.admin.get("/metrics").text
    assert "private" not in text and 'muster_plans{status="Failed"} 0' in text
    subprocess.run(["promtool", "check", "metrics"], input=text, text=True, check=True)
    server.anonymous.get("/metrics", status=401)


@pytest.mark.parametrize(
    "flags, says",
    [
        (["--listen", "0.0.0.0:0"], "not a loopback address, so it needs TLS"),
        (["--listen", ":0"], "needs TLS"),
        (["--listen", "[::]:0", "--behind-tls-proxy=false"], "needs TLS"),
        (["--listen", "localhost"], "is like 127.0.0.1:8080, not 'localhost'"),
        (["--listen", "127.0.0.1:65536"], "is like 127.0.0.1:8080"),
        (["--tls-cert", "a.pem"], "--tls-cert and --tls-key go together"),
        (["--listen", "0", "--tls-cert", "a.pem", "--tls-key", "b"], "a.pem: No such file"),
        (["--url", "https://localhost/muster"], "with no path"),
        (["--parallel", "0"], "--parallel: it must be above 0"),
    ],
)
def test_a_wrong_setup_does_not_start(project, flags, says):
    assert says in project.run("serve", *flags, code=5).err


def test_a_port_that_is_taken_is_named(server, project):
    run = project.run("serve", "--listen", f"127.0.0.1:{server.port}", code=1)
    assert f"cannot listen on 127.0.0.1:{server.port}: Address already in use" in run.err


def test_behind_a_proxy_it_has_the_proxys_name_and_the_clients_address(project, serve):
    project.write("muster.yml", "server: {allowed_hosts: [inner.test]}")
    server = serve("--behind-tls-proxy", "--url", "https://Muster.test:443/")
    server.wait_for_output(r"https://muster\.test/auth/link")
    server.admin.get("/metrics", headers={"Host": "inner.test:8080"})
    reply = server.admin.get("/metrics", headers={"Host": "muster.test"})
    assert "max-age" in reply.headers["Strict-Transport-Security"]
    forwarded = {"X-Forwarded-For": "127.0.0.8, 127.0.0.9"}
    server.client("wrong", forwarded).get("/metrics", status=401)
    audit = eventually(
        lambda: re.search(r"127\.0\.0\.[89]", server.admin.get("/api/v1/audit").text)
    )
    assert audit[0] == "127.0.0.9"


def is_trusted(server):
    try:
        return server.admin.get("/metrics")
    except ssl.SSLCertVerificationError:
        return False


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_tls_is_modern_and_sighup_reloads_its_certificate(project, serve):
    server = serve("--tls-cert", "cert.pem", "--tls-key", "key.pem", tls=certify(project))
    server.admin.get("/metrics", headers={"Host": "muster.test"})
    server.admin.post("/api/v1/plans", data=b" " * (20 << 20), status=413)
    plain = http.client.HTTPConnection("127.0.0.1", server.port)
    with pytest.raises((ConnectionError, http.client.HTTPException)):
        plain.request("GET", "/healthz")
        plain.getresponse()
    old = ssl.create_default_context(cafile=project.folder / "cert.pem")
    old.set_ciphers("DEFAULT:@SECLEVEL=0")
    old.minimum_version, old.maximum_version = ssl.TLSVersion.TLSv1, ssl.TLSVersion.TLSv1_1
    with pytest.raises(ssl.SSLError, match="PROTOCOL_VERSION"):
        old.wrap_socket(
            socket.create_connection(("127.0.0.1", server.port)), server_hostname="muster.test"
        )

    with server.admin.events("/api/v1/audit/events") as events:
        project.write("key.pem", "damaged")
        server.process.send_signal(signal.SIGHUP)
        server.wait_for_output("the old certificate stays in use")
        assert is_trusted(server)
        server.tls = certify(project)
        assert not is_trusted(server)
        server.process.send_signal(signal.SIGHUP)
        eventually(lambda: is_trusted(server))
        server.token("later", "readonly")
        events.until(lambda event: "later" in str(event.data))
