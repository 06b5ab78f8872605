"""A scripted API server on loopback, for what a real cluster will not do on demand."""

import http.server
import json
import select
import socket
import threading
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlsplit

CONFIG_MAPS = {"name": "configmaps", "kind": "ConfigMap", "namespaced": True, "shortNames": ["cm"]}
WIDGETS = {"name": "widgets", "singularName": "widget", "kind": "Widget", "namespaced": True}
DISCOVERY = {
    "/api": {"versions": ["v1"]},
    "/api/v1": {"resources": [CONFIG_MAPS | {"name": "configmaps/status"}, CONFIG_MAPS]},
    "/apis": {
        "groups": [
            {"name": name, "versions": [{"version": "v1"}]} for name in ("gone.test", "example.com")
        ]
    },
    "/apis/example.com/v1": {"resources": [WIDGETS]},
}


@dataclass
class Reply:
    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Stream:
    """Events or raw bytes, after which the server will "end", "cut" or "hold" the connection."""

    parts: list
    then: str = "end"


DROP = object()


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: object
    body: object
    port: int


def refusal(code, message="refused", **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return Reply({"kind": "Status", "code": code, "message": message}, code, headers)


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def do_GET(self):
        url = urlsplit(self.path)
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        query, port = dict(parse_qsl(url.query)), self.client_address[1]
        reply = self.server.reply(Request(self.command, url.path, query, self.headers, body, port))
        if reply is DROP:
            self.close_connection = True
        elif isinstance(reply, Stream):
            self.stream(reply)
        else:
            self.answer(reply if isinstance(reply, Reply) else Reply(reply))

    do_POST = do_PUT = do_PATCH = do_DELETE = do_GET

    def answer(self, reply):
        body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.send_response(reply.status)
        for name, value in (reply.headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def stream(self, stream):
        self.send_response(200)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for part in stream.parts:
            data = part if isinstance(part, bytes) else json.dumps(part).encode() + b"\n"
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
        if stream.then == "end":
            self.wfile.write(b"0\r\n\r\n")
        elif stream.then == "hold":
            self.rfile.read()
        self.close_connection = stream.then != "end"

    def do_CONNECT(self):
        """It is also a proxy, to loopback only."""
        self.server.tunnels.append(self.path)
        with socket.create_connection(("127.0.0.1", self.path.split(":")[1])) as far:
            self.send_response(200)
            self.end_headers()
            other = {far: self.connection, self.connection: far}
            while data := (source := select.select(list(other), [], [])[0][0]).recv(65536):
                other[source].sendall(data)
        self.close_connection = True


class MockCluster(http.server.ThreadingHTTPServer):
    """Answers discovery itself, has no schemas, and takes every other answer from `script`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script, self.requests, self.tunnels = [], [], []
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def handle_error(self, request, client_address):
        pass

    def reply(self, request):
        if request.path in DISCOVERY:
            return DISCOVERY[request.path]
        if request.path == "/apis/gone.test/v1":
            return refusal(503)
        if request.path.startswith("/openapi/"):
            return refusal(404)
        self.requests.append(request)
        return self.script.pop(0) if self.script else refusal(400, "the script has ended")

    def kubeconfig(self, user=None):
        return {
            "current-context": "mock",
            "contexts": [{"name": "mock", "context": {"cluster": "mock", "user": "me"}}],
            "clusters": [{"name": "mock", "cluster": {"server": self.url}}],
            "users": [{"name": "me", "user": user}],
        }
