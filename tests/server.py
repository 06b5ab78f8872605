"""A running `muster serve`, and clients that check each answer against its OpenAPI document.

    server = serve("--policy", path, state="other.db")    # the fixture; or `with Server(project)`
    server.admin.post("/api/v1/plans", data=text, status=201).json
    server.client(server.token("ana", "readonly")).get("/metrics", status=403)
    with server.admin.events("/api/v1/events") as events:
        events.until(lambda event: event.name == "plan").data
    server.kill(); server.start()                         # on the same port
"""

import functools
import http.client
import json as jsonlib
import re
import signal
import socket
import ssl
import subprocess
import time
import uuid
from dataclasses import dataclass
from urllib.parse import urlsplit

import jsonschema

from harness import SANITIZER_REPORT, command_line
from plans import eventually

PATIENCE = 60


def open_socket(server, sent=b""):
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=PATIENCE)
    connection.sendall(sent)
    return connection


def read_to_end(connection):
    with connection, connection.makefile("rb") as file:
        return file.read()


def exchange_raw(server, sent):
    """All that comes back for those bytes, until the server closes the connection."""
    return read_to_end(open_socket(server, sent))


def metric(server, series):
    found = re.search(rf"^{re.escape(series)} (.*)$", server.admin.get("/metrics").text, re.M)
    return float(found[1]) if found else 0


def certify(project):
    """Writes a new certificate, and gives a client's context that trusts only it."""
    command = """openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -subj /CN=test
        -addext subjectAltName=IP:127.0.0.1,DNS:muster.test -keyout key.pem -out cert.pem"""
    subprocess.run(command.split(), cwd=project.folder, check=True, capture_output=True)
    return ssl.create_default_context(cafile=project.folder / "cert.pem")


def as_json_schema(node):
    """OpenAPI 3.0 has `nullable` where JSON Schema has a list of types."""
    if isinstance(node, list):
        return [as_json_schema(item) for item in node]
    if not isinstance(node, dict):
        return node
    node = {key: as_json_schema(value) for key, value in node.items()}
    if node.get("nullable") is True and "type" in node:
        node["type"] = [node["type"], "null"]
    return node


class Contract:
    """What an OpenAPI document promises."""

    def __init__(self, document):
        self.document = document
        self.components = as_json_schema(document["components"])
        literal_first = sorted(document["paths"], key=lambda path: path.replace("{", "\uffff"))
        self.patterns = [
            (re.compile(re.sub(r"\\\{\w+\\\}", "[^/]+", re.escape(path))), path)
            for path in literal_first
        ]

    def operation(self, method, path):
        for pattern, template in self.patterns:
            if pattern.fullmatch(path) and method in self.document["paths"][template]:
                return self.document["paths"][template][method]
        return None

    @functools.cache
    def validator(self, name):
        schema = {"$ref": f"#/components/schemas/{name}", "components": self.components}
        return jsonschema.Draft7Validator(schema)

    def validate(self, name, value):
        self.validator(name).validate(value)

    def check(self, method, target, reply):
        where = f"{method} {target} answered {reply.status}"
        operation = self.operation(method.lower(), urlsplit(target).path)
        if reply.status >= 400 and method != "HEAD":
            assert reply.media_type == "application/json", where
            self.validate("Error", reply.json)
        if not operation or reply.status >= 300:
            return
        promised = next(item for code, item in operation["responses"].items() if code != "default")
        if "content" not in promised:
            assert not reply.body, f"{where} with a body that its route does not declare"
            return
        assert reply.media_type in promised["content"], f"{where} as {reply.media_type}"
        if reply.media_type == "application/json":
            reference = promised["content"][reply.media_type]["schema"]["$ref"]
            self.validate(reference.rpartition("/")[2], reply.json)


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def text(self):
        return self.body.decode()

    @functools.cached_property
    def json(self):
        return jsonlib.loads(self.body)

    @property
    def media_type(self):
        return self.headers.get("Content-Type", "").partition(";")[0]


@dataclass
class Event:
    name: str
    id: str | None
    data: object


class Events:
    """An open stream of server-sent events. Iterating ends when the stream does."""

    def __init__(self, connection, response):
        self.connection, self.response = connection, response

    def __iter__(self):
        fields = {}
        while line := self.response.readline().decode():
            name, _, value = line.rstrip("\n").partition(": ")
            if name:
                fields[name] = value
            elif "data" in fields:
                yield Event(fields["event"], fields.get("id"), jsonlib.loads(fields["data"]))
                fields = {}

    def until(self, accepts=lambda event: True):
        """The next event that passes the test, or has that name."""
        deadline = time.monotonic() + PATIENCE
        for event in self:
            if event.name == accepts if isinstance(accepts, str) else accepts(event):
                return event
            assert time.monotonic() < deadline, "the event did not come"
        raise AssertionError("the stream has ended")

    def close(self):
        self.response.close()
        self.connection.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()


class Client:
    """Each request has a connection of its own, and no redirect is followed."""

    def __init__(self, server, token=None, headers=None):
        self.server, self.token = server, token
        self.headers = ({"Authorization": f"Bearer {token}"} if token else {}) | (headers or {})

    def send(self, method, target, json=None, data=None, headers=None):
        headers = self.headers | (headers or {})
        if json is not None:
            data, headers = jsonlib.dumps(json), {"Content-Type": "application/json"} | headers
        connection = self.server.connect()
        connection.request(
            method, target, data.encode() if isinstance(data, str) else data, headers
        )
        return connection, connection.getresponse()

    def request(self, method, target, json=None, *, data=None, headers=None, status="success"):
        """`status` is what must come back: a number, None for any, or by default one below 400."""
        connection, response = self.send(method, target, json, data, headers)
        is_stream = response.headers.get("Content-Type") == "text/event-stream"
        reply = Reply(response.status, response.headers, b"" if is_stream else response.read())
        response.close()
        connection.close()
        is_expected = reply.status < 400 if status == "success" else status in (None, reply.status)
        assert is_expected, f"{method} {target}: {reply.status} {reply.body[:2000]!r}"
        self.server.contract.check(method, target, reply)
        return reply

    get = functools.partialmethod(request, "GET")
    post = functools.partialmethod(request, "POST")
    put = functools.partialmethod(request, "PUT")
    delete = functools.partialmethod(request, "DELETE")

    def events(self, target, headers=None):
        connection, response = self.send("GET", target, headers=headers)
        assert response.status == 200, response.read()
        self.server.contract.check("GET", target, Reply(200, response.headers, b""))
        return Events(connection, response)


class Server:
    """Runs in a project's folder. Without `state`, it shares that of `project.run`."""

    contracts = {}

    def __init__(self, project, *arguments, state=None, env=None, tls=None, listen="127.0.0.1"):
        """`tls` is the ssl.SSLContext for clients of a server that has a certificate."""
        self.project, self.arguments, self.env, self.tls = project, arguments, env or {}, tls
        self.state = ["--state", str(state)] if state else []
        self.listen, self.port, self.process = listen, 0, None
        self.anonymous = Client(self)
        self.start()

    def start(self):
        """Starts it again, on the same port."""
        self.log = self.project.folder / f"home/serve-{uuid.uuid4().hex[:8]}.log"
        flags = ["--listen", f"{self.listen}:{self.port}", *self.state, *self.arguments]
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(
                command_line("serve", *flags),
                cwd=self.project.folder,
                env=self.project.env | self.env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.url = self.wait_for_output(r"Listening on (\S+)\n")[1]
        self.port = urlsplit(self.url).port
        self.contract = self.read_contract()

    def read_contract(self):
        connection = self.connect()
        connection.request("GET", "/api/v1/openapi.json")
        text = connection.getresponse().read()
        connection.close()
        if text not in self.contracts:
            self.contracts[text] = Contract(jsonlib.loads(text))
        return self.contracts[text]

    @property
    def output(self):
        """All that it has printed since its last start."""
        return self.log.read_text(errors="replace")

    def wait_for_output(self, pattern):
        def match():
            has_ended = self.process.poll() is not None
            found = re.search(pattern, self.output)
            assert found or not has_ended, self.output
            return found

        return eventually(match)

    def connect(self):
        host = urlsplit(self.url).hostname
        if self.tls:
            return http.client.HTTPSConnection(host, self.port, timeout=PATIENCE, context=self.tls)
        return http.client.HTTPConnection(host, self.port, timeout=PATIENCE)

    def token(self, name, role, *flags):
        run = self.project.run(
            "token", "create", name, "--role", role, *flags, *self.state, env=self.env
        )
        return run.out.strip()

    def client(self, token=None, headers=None):
        return Client(self, token, headers)

    @functools.cached_property
    def admin(self):
        """A client with a token of role:admin."""
        taken = getattr(self.project, "admin_count", 0)
        self.project.admin_count = taken + 1
        return self.client(self.token(f"admin{taken or ''}", "admin"))

    def wait(self, code=0):
        """Waits for its end, and checks how that came."""
        try:
            self.process.wait(PATIENCE)
        finally:
            self.process.kill()
        self.process, ended = None, self.process
        assert not SANITIZER_REPORT.search(self.output), self.output
        assert ended.returncode == code, f"exit code {ended.returncode}\n{self.output}"

    def stop(self):
        """SIGTERM, after which it must exit with 0."""
        if self.process:
            self.process.terminate()
            self.wait()

    def kill(self):
        self.process.kill()
        self.wait(-signal.SIGKILL)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
