"""get_url, uri and wait_for, and the full agent that carries HTTP."""

import email
import hashlib
import socket
import ssl
import threading

import pytest

from converge import converge, outcome, outcomes, refuse
from web import Server

DIGEST = hashlib.sha256(b"payload").hexdigest()
LOGIN = {"url_username": "me", "url_password": "hunter2"}


@pytest.fixture
def web():
    with Server() as server:
        server.files["a.bin"] = b"payload"
        yield server


def requests(project, *arguments):
    return outcomes(project, [{"uri": args} for args in arguments])


def test_get_url_downloads_once(project, target, web):
    args = {"url": f"{web.url}/files/a.bin", "dest": "target/a", "mode": "0640"}
    result = converge(project, {"get_url": args})
    assert (target / "a").read_bytes() == b"payload"
    assert (result["status_code"], result["msg"], result["mode"]) == (200, "OK (7 bytes)", "0640")
    assert result["checksum_src"] == hashlib.sha1(b"payload").hexdigest()
    assert outcome(project, {"get_url": args})["status_code"] == 304
    web.files["a.bin"] = b"newer"
    result = converge(project, {"get_url": args | {"force": True, "backup": True}})
    assert (target / "a").read_bytes() == b"newer"
    assert open(result["backup_file"]).read() == "payload"


@pytest.mark.parametrize(
    "listing",
    [
        f"{'0' * 64}  other\r\n{DIGEST.upper()} *./a.bin\r\n",
        f"\ufeff{DIGEST}\n",
        f"SHA256 (a.bin) = {DIGEST}\n",
    ],
)
def test_get_url_replaces_a_file_with_another_checksum(project, target, web, listing):
    web.files["sums"] = listing.encode()
    project.write("target/a", "old")
    args = {"url": f"{web.url}/files/a.bin", "dest": "target/a"}
    converge(project, {"get_url": args | {"checksum": f"sha256:{web.url}/files/sums"}})
    assert (target / "a").read_bytes() == b"payload"
    web.seen.clear()
    result = outcome(project, {"get_url": args | {"checksum": f"sha256:{DIGEST}"}})
    assert (result["msg"], web.seen) == ("file already exists", [])


def test_a_checksum_on_another_server_gets_no_credentials(project, target, web):
    secrets = LOGIN | {"force_basic_auth": True, "headers": {"Private-Token": "token"}}
    args = {"url": f"{web.url}/files/a.bin", "dest": "target/a"} | secrets
    with Server() as other:
        web.files["sum"] = other.files["sum"] = DIGEST.encode()
        lists = [f"{web.url}/files/sum", f"{other.url}/files/sum", f"{other.url}/private"]
        near, far, private = outcomes(
            project, [{"get_url": args | {"checksum": f"sha256:{url}"}} for url in lists]
        )
    assert near["changed"] and far["msg"] == "file already exists"
    assert "got neither the credentials nor `headers`" in private["msg"]
    assert {"Authorization", "Private-Token"} <= web.header_names["/files/sum"]
    assert not {"Authorization", "Private-Token"} & other.header_names["/files/sum"]


@pytest.mark.parametrize(
    "path, more, message",
    [
        ("files/a.bin", {"checksum": "sha256:" + "0" * 64}, f"it was {DIGEST}"),
        ("files/a.bin", {"checksum": DIGEST}, "has to be in format"),
        ("files/a.bin", {"checksum": "sha256:xyz"}, "checksum format is invalid"),
        ("files/a.bin", {"dest": "target/no/a"}, "Destination target/no does not exist"),
        ("files/a.bin", {"headers": {"A": "b\r\nC: d"}}, "character that HTTP forbids"),
        ("broken", {}, "Incomplete read"),
        ("missing", {}, "Request failed"),
        ("redirect/302?Location=file:///etc/passwd", {}, "Request failed"),
        ("loop", {}, "more than 10 redirects"),
    ],
)
def test_a_bad_download_leaves_the_destination(project, target, web, path, more, message):
    project.write("target/a", "old")
    args = {"url": f"{web.url}/{path}", "dest": "target/a", "force": True}
    refuse(project, {"get_url": args | more}, message)


def test_get_url_names_and_decodes(project, target, web):
    hostile = "Content-Disposition=attachment%3B+filename=%22../../b%3B.txt%22"
    source = project.write("local", "from a file")
    downloads = [
        {"url": f"{web.url}/redirect/302?Location=/files/a.bin", "dest": "target"},
        {"url": f"{web.url}/files/a.bin?{hostile}", "dest": "target"},
        {"url": f"{web.url}/gzip", "dest": "target"},
        {"url": f"{web.url}/gzip", "dest": "target/packed", "decompress": False},
        {"url": f"file://{source}", "dest": "target", "tmp_dest": str(project.folder)},
    ]
    outcomes(project, [{"get_url": args} for args in downloads])
    assert {path.name: path.read_bytes()[:2] for path in target.iterdir()} == {
        "a.bin": b"pa",
        "b;.txt": b"pa",
        "gzip": b"pl",
        "packed": b"\x1f\x8b",
        "local": b"fr",
    }


def test_uri_reports_the_answer(project, web):
    good, missing, expected, silent = requests(
        project,
        {"url": f"{web.url}/echo?X-A=1&X-A=2&Set-Cookie=k%3Dv%3B+Path%3D/&Failed=1&Path=/etc"},
        {"url": f"{web.url}/missing", "return_content": True},
        {"url": f"{web.url}/missing", "status_code": "200,404"},
        {"url": "http://127.0.0.1:1/"},
    )
    assert (good["status"], good["x_a"], good["cookies"]) == (200, "1, 2", {"k": "v"})
    assert not (good["changed"] or good["failed"] or good["redirected"] or "content" in good)
    assert good["json"]["headers"]["User-Agent"] == "ansible-httpget"
    assert missing["msg"] == "Status code was 404 and not [200]: HTTP Error 404: Not Found"
    assert (missing["content"], expected["failed"]) == ("nothing here", False)
    assert silent["status"] == -1 and "[Errno 111] Connection refused" in silent["msg"]
    assert outcome(project, {"uri": {"url": web.url}}, "--check")["skipped"]


def test_uri_sends_bodies(project, web):
    project.write("files/up.txt", "uploaded")
    post = {"url": f"{web.url}/echo", "method": "post"}
    parts = {"a": "1", "f": {"filename": "up.txt"}, "g": {"filename": "g.bin", "content": "x"}}
    *plain, multipart = (
        result["json"]
        for result in requests(
            project,
            post | {"body": {"a": [1]}, "body_format": "json"},
            post | {"body": {"a b": ["&", 2], "c": None}, "body_format": "form-urlencoded"},
            post | {"src": "up.txt", "method": "PUT", "headers": {"Content-Type": "a/b"}},
            post | {"body": parts, "body_format": "form-multipart"},
        )
    )
    assert [(echo["method"], echo["headers"]["Content-Type"], echo["body"]) for echo in plain] == [
        ("POST", "application/json", '{"a": [1]}'),
        ("POST", "application/x-www-form-urlencoded", "a+b=%26&a+b=2"),
        ("PUT", "a/b", "uploaded"),
    ]
    head = f"Content-Type: {multipart['headers']['Content-Type']}\n\n"
    received = email.message_from_string(head + multipart["body"]).get_payload()
    assert [(part.get_filename(), part.get_payload(decode=True)) for part in received] == [
        (None, b"1"),
        ("up.txt", b"uploaded"),
        ("g.bin", b"x"),
    ]


def test_uri_sends_null_for_no_json_body(project, web):
    task = {"url": f"{web.url}/echo", "body_format": "json"}
    results = requests(project, task, task | {"method": "POST"})
    assert [result["json"]["body"] for result in results] == ["null", "null"]


def test_uri_gives_an_absent_body_no_type_of_its_own(project, web):
    task = {"url": f"{web.url}/echo", "method": "POST"}
    results = requests(project, task, task | {"headers": {"Content-Type": "text/plain"}})
    types = [result["json"]["headers"].get("Content-Type") for result in results]
    assert types == [None, "text/plain"]


def test_uri_redirects(project, web):
    def post(status, rule):
        url = f"{web.url}/redirect/{status}?Location=/echo&Set-Cookie=k%3Dv%3BPath%3D/"
        return {"url": url, "method": "POST", "body": "b", "follow_redirects": rule}

    safe, see_other, repeated, once = requests(
        project, post(302, "safe"), post(303, "all"), post(307, "all"), post(307, "urllib2")
    )
    assert (safe["status"], safe["location"], once["status"]) == (302, f"{web.url}/echo", 307)
    assert (see_other["json"]["method"], see_other["json"]["body"]) == ("GET", "")
    assert (repeated["json"]["method"], repeated["json"]["body"]) == ("POST", "b")
    assert repeated["redirected"] and repeated["json"]["headers"]["Cookie"] == "k=v"


def test_credentials_stay_with_their_host(project, web):
    project.write("home/.netrc", "machine localhost login me password hunter2\n", 0o600)
    with Server() as other:
        away = f"{web.url}/redirect/302?Location={other.url}"
        headers = {"Authorization": "Bearer t", "Cookie": "a=b", "X-Key": "k", "X-Kept": "y"}
        asked, near, netrc, far, forced, custom = requests(
            project,
            {"url": f"{web.url}/private"} | LOGIN,
            {"url": f"{web.url}/redirect/302?Location=/private"} | LOGIN,
            {"url": f"http://localhost:{web.server_port}/private"},
            {"url": f"{away}/private"} | LOGIN,
            {"url": f"{away}/echo", "force_basic_auth": True} | LOGIN,
            {"url": f"{away}/echo", "headers": headers, "unredirected_headers": ["x-key"]},
        )
    assert [result["status"] for result in (asked, near, netrc, far)] == [200, 200, 200, 401]
    assert "Authorization" not in forced["json"]["headers"]
    assert set(custom["json"]["headers"]) & set(headers) == {"X-Kept"}


def test_uri_saves(project, target, web):
    save = {"url": f"{web.url}/files/a.bin", "dest": "target", "mode": "0600"}
    first, again, skipped = requests(project, save, save, save | {"creates": "target/a.bin"})
    assert (first["changed"], first["path"], first["mode"]) == (True, "target/a.bin", "0600")
    assert not again["changed"] and skipped["stdout"] == "skipped, since 'target/a.bin' exists"


def test_certificates_are_verified(project):
    with Server(project.folder) as server:
        echo = {"url": f"{server.url}/echo"}
        trusted = echo | {"ca_path": server.certificate}
        misnamed = trusted | {"url": f"https://localhost:{server.server_port}/echo"}
        results = requests(project, echo, misnamed, trusted, echo | {"validate_certs": False})
        assert [result["status"] for result in results] == [-1, -1, 200, 200]
        assert "certificate verify failed" in results[0]["msg"]
        store = {"SSL_CERT_FILE": server.certificate}
        assert outcome(project, {"uri": echo, "environment": store})["status"] == 200

        server.context.verify_mode = ssl.CERT_REQUIRED
        server.context.load_verify_locations(server.certificate)
        identity = {"client_cert": server.certificate, "client_key": "server.key"}
        results = requests(project, trusted, trusted | identity)
        assert [result["status"] for result in results] == [-1, 200]


def test_proxies_are_honoured(project, web):
    closed = {"url": "http://127.0.0.1:1/echo"}
    tasks = [
        {"uri": closed, "environment": {"http_proxy": web.url}},
        {"uri": closed, "environment": {"HTTP_PROXY": web.url}},
        {"uri": closed, "environment": {"http_proxy": web.url, "no_proxy": "127.0.0.1"}},
        {"uri": closed | {"use_proxy": False}, "environment": {"http_proxy": web.url}},
        {"uri": closed},
    ]
    assert [result["status"] for result in outcomes(project, tasks)] == [200, 200, -1, -1, -1]


def test_a_download_runs_under_async(project, target, web):
    args = {"url": f"{web.url}/files/a.bin", "dest": str(target)}
    assert outcome(project, {"get_url": args, "async": 60, "poll": 1})["status_code"] == 200


def test_the_full_agent_goes_only_where_it_is_needed(project, host):
    def agents():
        return host.shell("find /home /root /tmp -name 'agent-*' -printf '%u %i\\n'").splitlines()

    def fetch(name):
        return {"get_url": {"url": "file:///etc/passwd", "dest": f"/tmp/{name}"}}

    outcomes(project, [{"wait_for": {"path": "/etc/passwd"}}], on=host)
    assert len(agents()) == 1
    tasks = [fetch("root"), fetch("login") | {"become": False}, {"command": "id -u"}]
    root, login, after = outcomes(project, tasks, on=host)
    assert (root["owner"], login["owner"], after["stdout"]) == ("root", "deploy", "0")
    cached = agents()
    assert [line.split()[0] for line in cached] == ["deploy", "deploy"]
    assert outcome(project, fetch("again"), on=host)["changed"] and agents() == cached
    assert (
        outcome(project, fetch("other") | {"become_user": "nobody"}, on=host)["owner"] == "nobody"
    )


def test_wait_for_files(project):
    log = project.write("log", "starting\nready on 80\n")
    threading.Timer(0.3, lambda: project.write("late", "")).start()
    waits = [
        {"path": "late", "sleep": 0},
        {"path": str(log), "search_regex": r"^ready on (?P<port>\d+)"},
        {"path": "none", "state": "absent"},
        {"path": "log", "search_regex": "stopped", "timeout": 0},
        {"path": "log", "state": "absent", "timeout": 0, "msg": "still there"},
        {"path": "log", "port": 1},
    ]
    late, found, gone, *failed = outcomes(project, [{"wait_for": args} for args in waits])
    assert not (late["failed"] or gone["failed"] or found["changed"])
    assert (found["match_groups"], found["match_groupdict"]) == (["80"], {"port": "80"})
    assert [result["msg"] for result in failed] == [
        "Timeout when waiting for search string stopped in log",
        "still there",
        "port and path parameter can not both be passed to wait_for",
    ]


def test_wait_for_ports(project):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        peers = []

        def greet():
            peers.append(listener.accept()[0])
            peers[0].sendall(b"SSH-2.0-Test\r\n")

        threading.Thread(target=greet, daemon=True).start()
        waits = [
            {"port": port, "state": "drained", "active_connection_states": "ESTABLISHED"},
            {"port": port, "host": "localhost", "search_regex": "SSH-2"},
            {"port": 1, "state": "stopped"},
            {"port": 1, "timeout": 0},
            {"port": port, "state": "stopped", "timeout": 0},
        ]
        results = outcomes(project, [{"wait_for": args} for args in waits])
        assert [result.get("msg") for result in results] == [None] * 3 + [
            "Timeout when waiting for 127.0.0.1:1",
            f"Timeout when waiting for 127.0.0.1:{port} to stop.",
        ]
        with socket.create_connection(("127.0.0.1", port)):
            drain = {"port": port, "state": "drained", "timeout": 0}
            waits = [drain, drain | {"exclude_hosts": ["localhost"]}]
            results = outcomes(project, [{"wait_for": args} for args in waits])
        assert [result["failed"] for result in results] == [True, False]
