"""Signing in through OpenID Connect: with npm's oidc-provider, and with a mock that forges."""

import json
from pathlib import Path
from urllib.parse import parse_qsl, quote, urlsplit

import pytest

from centres import node_server
from oidc_mock import MockProvider, ec_key
from plans import eventually
from server import Server
from sign_in import Browser, audit, last_refusal

POLICY = """
    g, release, role:admin
    g, staff, role:readonly
    g, token:ci, role:admin
    p, operators, metrics, get, *, allow
    g, dora, operators
    g, ann@example.test, role:admin
    g, owners, admin
    g, olga, admin
"""
SECRET = "a secret: with+odd/bytes%"


def oidc_flags(project, issuer):
    policy = project.write("policy.csv", POLICY)
    return ["--oidc-issuer", issuer, "--oidc-client-id", "muster", "--policy", policy]


def login_error(reply):
    return dict(parse_qsl(urlsplit(reply.headers["Location"]).query)).get("login_error")


@pytest.fixture(scope="module")
def issuer():
    with node_server("tests/oidc/provider.mjs") as address:
        yield address


def register(issuer, server, **client):
    client |= {"client_id": "muster", "redirect_uris": [f"{server.url}/auth/callback"]}
    assert Browser(server).open(f"{issuer}/start", data=json.dumps(client).encode()).status == 200


def visit_provider(browser, account, start="/auth/login"):
    """Gives the URL by which the provider sends the browser back."""
    url = start
    while "/auth/callback?" not in url:
        url = browser.next_url(browser.open(url, headers={"X-Account": account}))
    return url


def test_people_sign_in_with_a_real_provider(project, serve, issuer):
    secret_file = project.write("secret", f"{SECRET}\n")
    server = serve(*oidc_flags(project, issuer), "--oidc-client-secret-file", secret_file)
    register(issuer, server, client_secret=SECRET)
    assert server.anonymous.get("/auth/options").json == {"oidc": True}
    ann, bob, stranger = Browser(server), Browser(server), Browser(server)

    back = visit_provider(ann, "ann", "/auth/login?return=" + quote("/plans/web?action=a#b"))
    assert login_error(stranger.open(back)) == "expired"
    assert ann.open(back).headers["Location"] == "/plans/web?action=a#b"
    session = ann.session
    assert (session["user"], session["name"]) == ("ann", "ann@example.test")
    assert session["groups"] == ["release", "staff"] and session["permissions"]["submit"]
    assert login_error(ann.open(back)) == "expired"

    bob.open(visit_provider(bob, "bob", f"http://localhost:{server.port}/auth/login"))
    assert bob.session["permissions"]["audit"] and not bob.session["permissions"]["submit"]

    assert login_error(stranger.open(visit_provider(stranger, "nobody"))) == "denied"
    assert not stranger.session
    project.run("token", "sign-out", "ann")
    assert not ann.session and bob.session
    entries = audit(server)
    assert [e["actor"] for e in entries if e["event"] == "SignedIn"] == ["oidc:ann", "oidc:bob"]
    assert SECRET not in json.dumps(entries) + server.output


@pytest.mark.parametrize("algorithm", ["ES256", "PS256"])
def test_a_public_client_and_other_algorithms(project, serve, issuer, algorithm):
    server = serve(*oidc_flags(project, issuer), env={"MUSTER_OIDC_USER_CLAIM": "email"})
    register(
        issuer, server, token_endpoint_auth_method="none", id_token_signed_response_alg=algorithm
    )
    bob = Browser(server)
    bob.open(visit_provider(bob, "bob"))
    assert bob.session["actor"] == "oidc:bob@example.test"


def test_a_secret_in_the_environment_reaches_only_the_provider(plans, serve, issuer):
    project = plans.project
    server = serve(*oidc_flags(project, issuer), env={"MUSTER_OIDC_CLIENT_SECRET": SECRET})
    for registered, error in ((SECRET, None), ("another", "denied")):
        register(issuer, server, client_secret=registered)
        ann = Browser(server)
        assert login_error(ann.open(visit_provider(ann, "ann"))) == error
    assert "invalid_client" in last_refusal(server)["detail"]

    seen = project.folder / "seen"
    script = {"script": f"env > {seen}.part; mv {seen}.part {seen}"}
    plan = plans.write([{"name": "look", "executor": "shell", "spec": script}])
    server.admin.post("/api/v1/plans", data=plan.read_text())
    eventually(seen.exists)
    assert SECRET not in seen.read_text()
    assert SECRET.encode() not in Path(f"/proc/{server.process.pid}/environ").read_bytes()


@pytest.fixture(scope="module")
def mock():
    with MockProvider() as provider:
        yield provider


@pytest.fixture(scope="module")
def server(mock, shared_project):
    with Server(shared_project, *oidc_flags(shared_project, mock.url)) as started:
        yield started


def log_in(server, mock, place="/", extra="", **token):
    """Gives the browser, and the answer to its return from the provider."""
    browser = Browser(server)
    start = browser.open(f"/auth/login?return={quote(place, safe='')}")
    asked = dict(parse_qsl(urlsplit(start.headers["Location"]).query))
    assert (asked["tenant"], asked["code_challenge_method"]) == ("1", "S256")
    mock.issue(asked["nonce"], **token)
    return browser, browser.open(f"/auth/callback?code=c&authuser=0&state={asked['state']}{extra}")


def test_forged_tokens_are_refused(server, mock):
    unsigned = "no key of the provider"
    forgeries = [
        ({"header": {"alg": "none"}}, "algorithm"),
        ({"header": {"alg": "HS256"}}, "algorithm"),
        ({"header": {"crit": ["b64"]}}, "critical"),
        ({"header": {"alg": "ES256", "kid": "ec"}, "key": ec_key()}, unsigned),
        ({"header": {"kid": "ec"}, "key": mock.keys["rsa"]}, unsigned),
        ({"header": {"kid": "short"}}, unsigned),
        ({"swapped": {"groups": ["release"]}}, unsigned),
        ({"iss": f"{mock.url}/other"}, "another issuer"),
        ({"aud": "other"}, "meant for another client"),
        ({"aud": None}, "meant for another client"),
        ({"aud": ["muster", "other"]}, "issued to another client"),
        ({"azp": "other"}, "issued to another client"),
        ({"exp": 1000}, "expired"),
        ({"exp": None}, "expired"),
        ({"exp": "9999999999"}, "expired"),
        ({"nbf": 9999999999}, "not valid yet"),
        ({"nonce": "other"}, "another login"),
        ({"nonce": None}, "another login"),
        ({"sub": None}, "no subject"),
        ({"sub": "ann\nbob"}, "no name"),
        ({"groups": None, "userinfo": {"sub": "bob", "groups": ["release"]}}, "another subject"),
        ({"groups": ["g"] * 2001}, "more than 2000 groups"),
        ({"extra": "&iss=http://127.0.0.1:1"}, "another provider"),
    ]
    for token, _ in forgeries:
        browser, reply = log_in(server, mock, **token)
        assert login_error(reply) == "denied" and not browser.session, token
    refusals = audit(server, "Refused")[-len(forgeries) :]
    for (_, reason), refusal in zip(forgeries, refusals, strict=True):
        assert reason in refusal["detail"]


def test_sound_tokens_are_taken_and_keys_may_change(server, mock):
    for token in ({}, {"header": {"alg": "PS256"}}, {"aud": ["muster", "other"], "azp": "muster"}):
        assert log_in(server, mock, **token)[0].session
    assert log_in(server, mock, groups="staff")[0].session["groups"] == ["staff"]
    header = {"alg": "ES256", "kid": "next"}
    key = mock.keys["next"] = ec_key()
    assert log_in(server, mock, header=header)[0].session
    del mock.keys["next"]
    assert not log_in(server, mock, header=header, key=key)[0].session


def test_a_providers_names_borrow_nothing(server, mock):
    def metrics(**claims):
        return log_in(server, mock, **claims)[0].open("/metrics").status

    assert metrics(sub="dora") == metrics(groups=["staff"]) == 200
    assert metrics(sub="olga") == metrics(groups=["owners"]) == 200
    for name in ("admin", "role:admin", "token:ci", "operators"):
        assert metrics(sub=name) == metrics(groups=[name]) == 403, name


def test_a_login_returns_only_to_this_server(server, mock):
    for place in ("//127.0.0.1:1", "/\\127.0.0.1:1", "/\t/127.0.0.1:1", mock.url, "/a\r\nX: y"):
        assert log_in(server, mock, place)[1].headers["Location"] == "/"


def test_a_callback_needs_the_state_of_its_own_browser(server):
    browser = Browser(server)
    browser.open("/auth/login")
    for query in ("code=c", "code=c&state=", "code=c&state=guess"):
        assert login_error(browser.open(f"/auth/callback?{query}")) == "expired"


def test_claims_can_be_chosen(project, serve, mock):
    settings = "server: {oidc: {user_claim: email, groups_claim: realm.roles}}"
    project.write("muster.yml", settings)
    server = serve(*oidc_flags(project, mock.url))
    claims = {"email": "ann@example.test", "realm": {"roles": ["staff"]}}
    for verified in (False, None, "false"):
        assert not log_in(server, mock, email_verified=verified, **claims)[0].session
    other = {"email": "eve@example.test"}
    half = {"email": claims["email"], "email_verified": True}
    assert not log_in(server, mock, userinfo=other, **half)[0].session
    other["email_verified"] = True
    session = log_in(server, mock, userinfo=other, **claims)[0].session
    assert session["user"] == other["email"]
    session = log_in(server, mock, email_verified=True, **claims)[0].session
    assert (session["user"], session["groups"]) == ("ann@example.test", ["staff"])


def test_a_broken_provider_stops_only_logins(project, serve):
    with MockProvider() as mock:
        mock.answers.clear()
        server = serve(*oidc_flags(project, mock.url))
        assert login_error(Browser(server).open("/auth/login")) == "provider"
        server.admin.get("/metrics")
        for changes in ({"issuer": "http://127.0.0.1:1"}, {"jwks_uri": "file:///dev/null"}):
            mock.describe_as(**changes)
            assert login_error(Browser(server).open("/auth/login")) == "provider"
        mock.describe_as()
        assert log_in(server, mock)[0].session


@pytest.mark.parametrize(
    "flags, message",
    [
        (["--oidc-issuer", "http://127.0.0.1:1"], "needs both"),
        (["--oidc-issuer", "ftp://127.0.0.1:1", "--oidc-client-id", "m"], "https://"),
    ],
)
def test_bad_settings_stop_the_start(project, flags, message):
    assert message in project.run("serve", "--listen", "127.0.0.1:0", *flags, code=5).err
