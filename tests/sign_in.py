"""What the tests of identity share: a browser without a page, and the audit log."""

import http.cookiejar
import json
import urllib.request
from urllib.error import HTTPError
from urllib.parse import urljoin

from server import PATIENCE, Reply

SESSION = "/api/v1/session"


class StayPut(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *_):
        return None


class Browser:
    """Keeps cookies. It follows a redirect only when asked to."""

    def __init__(self, server):
        self.server = server
        self.jar = http.cookiejar.CookieJar()
        self.opener = urllib.request.build_opener(
            urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor(self.jar), StayPut
        )
        self.url = server.url

    def open(self, target, method=None, data=None, headers=None):
        """A path is one of the server."""
        self.url = urljoin(self.server.url, target)
        request = urllib.request.Request(self.url, data, headers or {}, method=method)
        try:
            response = self.opener.open(request, timeout=PATIENCE)
        except HTTPError as error:
            response = error
        with response:
            return Reply(response.status, response.headers, response.read())

    def next_url(self, reply):
        return urljoin(self.url, reply.headers["Location"])

    def use_token(self, token, headers=None):
        headers = {"Content-Type": "application/json"} | (headers or {})
        return self.open("/auth/token", data=json.dumps({"token": token}).encode(), headers=headers)

    @property
    def session(self):
        """None unless it is signed in."""
        reply = self.open(SESSION)
        assert reply.status in (200, 401), reply.text
        return reply.json if reply.status == 200 else None

    @property
    def cookie(self):
        return {"Cookie": "; ".join(f"{cookie.name}={cookie.value}" for cookie in self.jar)}


def audit(server, event=None):
    entries = json.loads(server.project.run("audit", "list", "--json", *server.state).out)
    return [entry for entry in entries if event in (None, entry["event"])]


def last_refusal(server):
    return audit(server, "Refused")[-1]


def write_tokens(project, roles):
    """Writes a token file from a map of names to roles. Gives the token of each name."""
    tokens = {name: f"{name}-".ljust(40, "x") for name in roles}
    lines = "".join(f"{name}, {role}, {tokens[name]}\n" for name, role in roles.items())
    project.write("tokens.csv", lines)
    return tokens


TOKEN_FILE = {"MUSTER_SERVER_TOKEN_FILE": "tokens.csv"}


def gated_plan(name, executor="pause", **spec):
    action = {"name": "ask", "executor": executor, "spec": {"approved": True, **spec}}
    return json.dumps(
        {
            "apiVersion": "planifest.io/v1alpha1",
            "kind": "Plan",
            "metadata": {"name": name},
            "spec": {"phases": [{"name": "gate", "actions": [action]}]},
        }
    )
