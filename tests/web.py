"""A loopback web server for tests. Paths below /files/ serve the `files` of the server."""

import base64
import gzip
import http.server
import json
import ssl
import subprocess
import threading
from urllib.parse import parse_qsl, urlsplit


class Handler(http.server.BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def answer(self, status, body=b"", headers=(), length=None):
        self.send_response(status)
        for name, value in headers:
            self.send_header(name, value)
        self.send_header("Content-Length", str(length or len(body)))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def do_GET(self):
        url = urlsplit(self.path)
        query = parse_qsl(url.query)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append(self.path)
        self.server.header_names[self.path] = set(self.headers)
        name = url.path.removeprefix("/files/")
        secret = "Basic " + base64.b64encode(b"me:hunter2").decode()
        if name in self.server.files and "If-Modified-Since" in self.headers:
            self.answer(304)
        elif name in self.server.files:
            self.answer(200, self.server.files[name], query)
        elif url.path.startswith("/redirect/"):
            self.answer(int(url.path[-3:]), b"moved", query)
        elif url.path == "/loop":
            self.answer(302, headers=[("Location", "/loop")])
        elif url.path == "/broken":
            self.answer(200, b"half", length=100)
        elif url.path == "/gzip":
            self.answer(200, gzip.compress(b"plain"), [("Content-Encoding", "gzip")])
        elif url.path == "/private" and self.headers["Authorization"] != secret:
            self.answer(401, b"who?", [("WWW-Authenticate", 'Basic realm="test"')])
        elif url.path in ("/echo", "/private"):
            echo = {"method": self.command, "body": body.decode(), "headers": dict(self.headers)}
            self.answer(
                200, json.dumps(echo).encode(), [("Content-Type", "application/json")] + query
            )
        else:
            self.answer(404, b"nothing here")

    do_HEAD = do_POST = do_PUT = do_DELETE = do_GET


class Server(http.server.ThreadingHTTPServer):
    """With a folder, it speaks HTTPS and leaves its `certificate` there."""

    def __init__(self, folder=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.files, self.seen, self.header_names = {}, [], {}
        self.url = f"http{'s' * bool(folder)}://127.0.0.1:{self.server_port}"
        if folder:
            self.certificate = str(folder / "server.pem")
            command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
            names = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
            files = ["-out", self.certificate, "-keyout", folder / "server.key"]
            subprocess.run([*command.split(), *names, *files], check=True, capture_output=True)
            self.context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            self.context.minimum_version = ssl.TLSVersion.TLSv1_3
            self.context.load_cert_chain(self.certificate, folder / "server.key")
            self.socket = self.context.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *problem):
        self.shutdown()
        self.server_close()
