#!/usr/bin/env python3
"""A custom executor that starts a GitLab pipeline and waits for it.

    GITLAB_URL=https://gitlab.example.org GITLAB_TOKEN=... EXECUTOR_TOKEN=... ./gitlab_pipeline.py

For an executor of your own, replace `run_pipeline`. The rest is muster's contract.
"""

import hmac
import json
import os
import threading
import time
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import Request, urlopen

Json = dict[str, Any]

PORT = int(os.environ.get("PORT", "8090"))
POLL_SECONDS = float(os.environ.get("POLL_SECONDS", "5"))
PATIENCE_SECONDS = 600
ENDED = {"success", "failed", "canceled", "skipped"}


class GivenUp(Exception):
    """The action has timed out or was cancelled."""


def send(url: str, body: Json | None = None, headers: dict[str, str] | None = None) -> Json:
    data = None if body is None else json.dumps(body).encode()
    request = Request(url, data, {"Content-Type": "application/json"})
    for name, value in (headers or {}).items():
        request.add_unredirected_header(name, value)
    with urlopen(request, timeout=30) as response:
        answer: Json = json.load(response)
    return answer


def persistently(request: Callable[[], Json]) -> Json:
    """Repeats a request that is safe to repeat while its server is away."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            return request()
        except OSError as error:
            is_refusal = isinstance(error, HTTPError) and error.code < 500 and error.code != 429
            if is_refusal or time.monotonic() > deadline:
                raise
        time.sleep(POLL_SECONDS)


def report(task: Json, status: str, **fields: Any) -> None:
    try:
        persistently(lambda: send(task["callbackUrl"], {"status": status, **fields}))
    except HTTPError as error:
        if error.code in (404, 410):
            raise GivenUp from error
        raise


def gitlab(path: str, body: Json | None = None) -> Json:
    url = f"{os.environ['GITLAB_URL']}/api/v4/{path}"
    return send(url, body, {"PRIVATE-TOKEN": os.environ["GITLAB_TOKEN"]})


def run_pipeline(task: Json) -> tuple[bool, str, Json]:
    """Gives whether it succeeded, a message, and the action's outputs."""
    spec = task["spec"]
    project = f"projects/{quote(str(spec['project']), safe='')}"
    variables = [
        {"key": key, "value": str(value)} for key, value in spec.get("variables", {}).items()
    ]
    pipeline = gitlab(f"{project}/pipeline", {"ref": spec["ref"], "variables": variables})
    path = f"{project}/pipelines/{pipeline['id']}"
    told = None
    try:
        while pipeline["status"] not in ENDED:
            news = f"{pipeline['web_url']} is {pipeline['status']}"
            report(task, "RUNNING", message="" if news == told else news)
            told = news
            time.sleep(POLL_SECONDS)
            pipeline = persistently(lambda: gitlab(path))
    except GivenUp:
        gitlab(f"{path}/cancel", {})
        raise
    outputs = {"id": pipeline["id"], "url": pipeline["web_url"], "commit": pipeline["sha"]}
    return pipeline["status"] == "success", f"the pipeline ended as {pipeline['status']}", outputs


def perform(task: Json) -> None:
    try:
        try:
            has_succeeded, message, outputs = run_pipeline(task)
        except (OSError, KeyError, ValueError) as error:
            has_succeeded, message, outputs = False, f"{type(error).__name__}: {error}", {}
        report(task, "SUCCEEDED" if has_succeeded else "FAILED", message=message, outputs=outputs)
    except GivenUp:
        print(f"muster has given up the task {task['taskId']}", flush=True)


class Handler(BaseHTTPRequestHandler):
    def answer(self, status: int, body: Json) -> None:
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def do_POST(self) -> None:
        expected = f"Bearer {os.environ['EXECUTOR_TOKEN']}".encode()
        if not hmac.compare_digest(self.headers.get("Authorization", "").encode(), expected):
            self.answer(401, {"message": "the token is wrong"})
        elif self.path != "/execute":
            self.answer(404, {"message": "only /execute is here"})
        else:
            task = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            threading.Thread(target=perform, args=[task]).start()
            self.answer(202, {"accepted": True})


if __name__ == "__main__":
    for required in ("GITLAB_URL", "GITLAB_TOKEN", "EXECUTOR_TOKEN"):
        if not os.environ.get(required):
            raise SystemExit(f"{required} is not set")
    server = ThreadingHTTPServer(("127.0.0.1", PORT), Handler)
    print(f"Listening on http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
