"""Outside services on loopback, which take a task or a notice and answer as a test says."""

import http.server
import json
import queue
import threading
from dataclasses import dataclass

import requests

from plans import eventually
from server import PATIENCE


@dataclass
class Call:
    path: str
    headers: object
    body: bytes

    def __getitem__(self, key):
        return json.loads(self.body)[key]

    def send(self, body=None, to="callbackUrl", **options):
        """Posts to one of the URLs that it has brought."""
        return requests.post(self[to], json=body, timeout=PATIENCE, **options)

    def report(self, status, **fields):
        return self.send({"status": status, **fields})


class Handler(http.server.BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_POST(self):
        call = Call(
            self.path, self.headers, self.rfile.read(int(self.headers.get("Content-Length", 0)))
        )
        self.server.seen.append(call)
        answer = self.server.answer(call)
        if answer:
            status, body, *headers = answer
            body = body if isinstance(body, bytes) else json.dumps(body).encode()
            self.send_response(status)
            for header in [("Content-Length", len(body)), *headers]:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body)
        self.server.answered.put(call)

    do_GET = do_POST


class Service(http.server.ThreadingHTTPServer):
    """`answer(call)` gives the status, the body and any headers, or None to hang up."""

    request_queue_size = 1024

    def __init__(self, answer=lambda call: (202, {"accepted": True})):
        super().__init__(("127.0.0.1", 0), Handler)
        self.answer, self.seen, self.answered = answer, [], queue.Queue()
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def handle_error(self, *problem):
        pass

    def next(self):
        return self.answered.get(timeout=PATIENCE)

    def __exit__(self, *problem):
        self.shutdown()
        self.server_close()


def submit(server, path):
    server.admin.post("/api/v1/plans", data=path.read_bytes(), status=201)


def await_plan(server, name, status):
    def show():
        plan = server.admin.get(f"/api/v1/plans/{name}").json
        has_ended = plan["status"] in ("Succeeded", "Failed", "Cancelled")
        assert plan["status"] == status or not has_ended, plan
        return plan["status"] == status and plan

    return eventually(show)


def stored_bytes(plans):
    return b"".join(path.read_bytes() for path in plans.folder.glob("state.db*") if path.is_file())
