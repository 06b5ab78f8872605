"""Tokens, login links and sessions."""

import hashlib
import json
import re
from datetime import datetime, timedelta, timezone

import pytest

from plans import eventually
from sign_in import SESSION, TOKEN_FILE, Browser, audit, last_refusal, write_tokens

LINK = r"http://\S+/auth/link\S+"


def test_a_token_is_printed_once_and_stored_hashed(server):
    run = server.project.run("token", "create", "ci", "--role", "readonly")
    assert re.fullmatch(r"muster_[0-9a-f]{64}\n", run.out) and not run.err
    token = run.out.strip()
    session = server.client(token).get(SESSION).json
    assert (session["actor"], session["role"]) == ("token:ci", "role:readonly")
    lifetime = datetime.fromisoformat(session["expiresAt"]) - datetime.now(timezone.utc)
    assert timedelta(days=89) < lifetime <= timedelta(days=90)
    assert "token:ci" in audit(server, "TokenCreated")[-1]["detail"]
    for path in server.project.folder.rglob("*"):
        assert not path.is_file() or token[7:].encode() not in path.read_bytes()
    again = server.project.run("token", "create", "ci", "--role", "admin", code=1)
    assert "already" in again.err and not again.out


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["x"], "needs a role"),
        (["role:admin", "--role", "admin"], "name"),
        (["x", "--role", "admin", "--expires", "soon"], "--expires"),
        (["x", "--role", "admin", "--expires", "0d"], "--expires"),
        (["x", "--role", "admin", "--expires=-1h"], "--expires"),
        (["x", "--role", "admin", "--expires", "1d1"], "--expires"),
    ],
)
def test_a_bad_order_makes_no_token(project, arguments, message):
    run = project.run("token", "create", *arguments, code=5)
    assert message in run.err and not run.out


def test_tokens_expire_and_are_revoked_on_every_server(project, serve):
    first, second = serve(), serve()
    brief = first.client(first.token("brief", "admin", "--expires", "1ms"))
    first.token("lasting", "admin", "--expires", "never")
    token = first.token("ci", "admin", "--expires", "1d12h")
    browser = Browser(second)
    browser.use_token(token)
    assert "expired" in brief.get("/metrics", status=401).json["error"]
    assert browser.session

    with second.client(token).events("/api/v1/audit/events") as events:
        project.run("token", "revoke", "ci")
        assert "revoked" in list(events)[-1].data["error"]
    first.client(token).get("/metrics", status=401)
    assert "the token of ci is revoked" in last_refusal(first)["detail"]
    assert not browser.session and browser.use_token(token).status == 401
    listed = json.loads(project.run("token", "list", "--json").out)
    assert [(item["name"], item["status"], bool(item["expiresAt"])) for item in listed] == [
        ("brief", "expired", True),
        ("ci", "revoked", True),
        ("lasting", "active", False),
    ]
    assert "no token named" in project.run("token", "revoke", "other", code=1).err
    first.client(first.token("ci", "admin")).get("/metrics")
    first.client(token).get("/metrics", status=401)


def test_tokens_follow_their_file(project, serve):
    tokens = write_tokens(project, {"ann": "admin", "bob": "readonly"})
    server = serve(env=TOKEN_FILE)
    ann, bob = (server.client(token) for token in tokens.values())
    assert bob.get(SESSION).json["role"] == "role:readonly"
    digest = hashlib.sha256(bob.token.encode()).hexdigest()
    project.write("tokens.csv", f"\ufeff# only bob\r\n bob , admin , sha256:{digest} \r\n".encode())
    ann.get(SESSION, status=401)
    assert bob.get(SESSION).json["role"] == "role:admin"
    project.write("tokens.csv", "eve, admin, hunter2\n")
    bob.get(SESSION)
    server.wait_for_output("line 1: a token has at least 32")
    assert "hunter2" not in server.output
    serve()
    bob.get(SESSION, status=401)


def test_a_revoked_token_stays_so_when_its_line_is_edited(project, serve):
    token = write_tokens(project, {"ann": "admin"})["ann"]
    server = serve(env=TOKEN_FILE)
    project.run("token", "revoke", "ann")
    for line in (f"ann, readonly, {token}", f"anna, admin, {token}"):
        project.write("tokens.csv", line)
        server.client(token).get(SESSION, status=401)
    project.write("tokens.csv", f"ann, admin, new-{token}")
    server.client(f"new-{token}").get(SESSION)
    assert "is ignored" not in server.output


def test_the_first_start_prints_a_link_that_works_once(project, serve):
    server = serve()
    link = server.wait_for_output(LINK)[0]
    previewer, person, latecomer = Browser(server), Browser(server), Browser(server)
    previewer.open(previewer.next_url(previewer.open(link)))
    assert person.open(link).headers["Location"] == "/"
    assert person.session["role"] == "role:admin"
    assert not previewer.session
    assert latecomer.open(link).headers["Location"] == "/?login_error=link"
    code = link.partition("=")[2]
    server.client(code).get(SESSION, status=401)
    assert code not in json.dumps(audit(server))

    server.kill()
    server.start()
    assert person.session and not re.search(LINK, server.output)
    brief = project.run("token", "link", env={"MUSTER_LINK_LIFETIME": "0"}).out.strip()
    assert latecomer.open(brief).headers["Location"] == "/?login_error=link"
    latecomer.open(project.run("token", "link").out.strip())
    assert latecomer.session["actor"] == "admin"


def test_a_session_ends(serve):
    server = serve(env={"MUSTER_SESSION_LIFETIME": "1s"})
    browser = Browser(server)
    assert browser.use_token(server.admin.token).status == 200
    eventually(lambda: not browser.session)


def test_a_cookie_changes_nothing_without_the_pages_token(server):
    browser, other = Browser(server), Browser(server)
    reply = browser.use_token(f" {server.admin.token}\n")
    assert reply.headers["Set-Cookie"].endswith("; Path=/; HttpOnly; SameSite=Strict")
    own = {"X-CSRF-Token": reply.json["csrfToken"]}
    foreign = {"X-CSRF-Token": other.use_token(server.admin.token).json["csrfToken"]}
    origins = [{"Origin": "http://127.0.0.1:1"}, {"Origin": "null"}, {"Origin": server.url + "0"}]
    for headers in ({}, {"X-CSRF-Token": ""}, foreign, *(own | origin for origin in origins)):
        assert browser.open(SESSION, "DELETE", headers=headers).status == 403, headers
    refusal = last_refusal(server)
    assert refusal["actor"] == "token:admin" and "CSRF" in refusal["detail"]
    assert Browser(server).use_token(server.admin.token, origins[0]).status == 403

    stolen = server.client(headers=browser.cookie)
    server.client(stolen.headers["Cookie"].partition("=")[2]).get(SESSION, status=401)
    assert browser.open(SESSION, "DELETE", headers=own | {"Origin": server.url}).status == 204
    stolen.get(SESSION, status=401)
    assert other.session and not browser.cookie["Cookie"]


def test_cookies_are_secure_under_tls(serve):
    server = serve("--behind-tls-proxy", "--url", "https://localhost")
    cookie = server.anonymous.post("/auth/token", {"token": server.admin.token}).headers[
        "Set-Cookie"
    ]
    assert cookie.startswith("__Host-muster_session=") and cookie.endswith("; Secure")
    pair = cookie.partition(";")[0]
    server.client(headers={"Cookie": f"a=b; {pair}"}).get(SESSION)
    server.client(headers={"Cookie": pair.removeprefix("__Host-")}).get(SESSION, status=401)


def test_a_wrong_host_is_audited(server):
    server.admin.get("/metrics", headers={"Host": "elsewhere.test"}, status=403)
    assert "elsewhere.test" in last_refusal(server)["detail"]


def test_a_flood_of_refusals_is_counted(serve):
    server = serve()
    stranger, total = server.client("not-a-token"), 260
    for _ in range(total):
        stranger.send("GET", "/metrics")[0].close()
    server.client(server.token("nobody", "none")).get("/metrics", status=403)
    server.stop()
    *single, known, tally = audit(server, "Refused")
    assert 200 <= len(single) < 220 and known["actor"] == "token:nobody"
    assert tally["detail"].startswith(f"{total - len(single)} more requests")
    assert "not-a-token" not in json.dumps(single)
