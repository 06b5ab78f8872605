"""`muster serve` under many plans at once, and at rest after them."""

import http.client
import json
import multiprocessing
import re
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from multiprocessing.connection import Connection
from pathlib import Path
from statistics import median, quantiles
from typing import Any

from workload import Bench

ACTIONS, SUBMITTERS, APPROVALS, REST_SECONDS = 10, 4, 20, 10
READ_PAUSE = 0.002


class Server:
    def __init__(self, pid: int, port: int, token: str) -> None:
        self.pid, self.port, self.token = pid, port, token

    def send(self, method: str, path: str, body: str = "") -> http.client.HTTPResponse:
        connection = http.client.HTTPConnection("127.0.0.1", self.port)
        headers = {"Authorization": f"Bearer {self.token}", "Connection": "close"}
        connection.request(method, path, body, headers)
        response = connection.getresponse()
        if response.status >= 300:
            sys.exit(f"bench: {method} {path}: {response.read().decode()}")
        return response

    def submit(self, name: str, actions: list[dict[str, Any]]) -> None:
        plan = {"apiVersion": "planifest.io/v1alpha1", "kind": "Plan", "metadata": {"name": name}}
        phases = [{"name": "p", "actions": actions}]
        self.send("POST", "/api/v1/plans", json.dumps(plan | {"spec": {"phases": phases}})).read()

    def metric(self, series: str) -> float:
        text = self.send("GET", "/metrics").read().decode()
        return float(re.findall(rf"^{re.escape(series)} (.*)$", text, re.M)[0])

    def await_succeeded(self, count: int) -> None:
        while self.metric('muster_plans{status="Succeeded"}') < count:
            if self.metric('muster_plans{status="Failed"}'):
                sys.exit("bench: a plan has failed")
            time.sleep(0.2)

    def megabytes(self, field: str) -> float:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(re.findall(rf"{field}:\s+(\d+) kB", status)[0]) * 1024 / 1e6


@contextmanager
def running(muster: str, folder: Path) -> Iterator[Server]:
    state = f"--state={folder}/serve.db"
    token = subprocess.check_output([muster, "token", "create", "bench", "--role=admin", state])
    command = [muster, "serve", "--listen=127.0.0.1:0", state]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            port = int(process.stdout.readline().rpartition(":")[2])
            yield Server(process.pid, port, token.decode().strip())
        finally:
            process.terminate()


def short_actions() -> list[dict[str, Any]]:
    """Two chains, side by side."""
    return [
        {
            "name": f"a{number}",
            "executor": "shell",
            "dependsOn": [f"a{number - 2}"] if number >= 2 else [],
            "spec": {"command": ["/bin/true"]},
        }
        for number in range(ACTIONS)
    ]


def read_statuses(server: Server, pipe: Connection) -> None:
    """On a bare socket in a process of its own, so that the time is the server's."""
    request = (
        "GET /api/v1/plans/watched HTTP/1.1\r\nHost: localhost\r\n"
        f"Authorization: Bearer {server.token}\r\n\r\n"
    ).encode()
    times = []
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        while not pipe.poll(READ_PAUSE):
            began = time.perf_counter()
            connection.sendall(request)
            answer = connection.recv(1 << 16)
            while answer.startswith(b"HTTP/1.1 200") and not answer.endswith(b"}\n"):
                answer += connection.recv(1 << 16)
            times.append(time.perf_counter() - began)
            if b'"Succeeded"' not in answer:
                sys.exit(f"bench: a status read gave {answer!r}")
    pipe.send(times)


@contextmanager
def timed_reads(server: Server, times: list[float]) -> Iterator[None]:
    ours, theirs = multiprocessing.Pipe()
    multiprocessing.Process(target=read_statuses, args=(server, theirs), daemon=True).start()
    theirs.close()
    yield
    ours.send("stop")
    times += ours.recv()


def p99(times: list[float]) -> float:
    return quantiles(times, n=100)[-1]


def show(name: str, figure: str, note: str = "") -> None:
    print(f"  {name:<28}{figure:>12}   {note}".rstrip(), flush=True)


def show_times(name: str, times: list[float], note: str = "") -> None:
    show(name, f"{median(times) * 1000:.2f} ms", f"p99 {p99(times) * 1000:.2f} ms{note}")


def run_rounds(server: Server, plans: int, rounds: int) -> None:
    idle: list[float] = []
    loaded: list[float] = []
    seconds, resident, actions = [], [], short_actions()
    server.submit("watched", actions)
    server.await_succeeded(1)
    with timed_reads(server, idle):
        time.sleep(3)
    for number in range(rounds):
        began = time.perf_counter()
        with timed_reads(server, loaded), ThreadPoolExecutor(SUBMITTERS) as pool:
            names = (f"round{number}-{plan}" for plan in range(plans))
            list(pool.map(lambda name: server.submit(name, actions), names))
            server.await_succeeded(1 + plans * (number + 1))
        seconds.append(time.perf_counter() - began)
        resident.append(server.megabytes("VmRSS"))
    if server.metric("muster_succeeded_actions_total") != (1 + plans * rounds) * ACTIONS:
        sys.exit("bench: not every action ran exactly once")
    show("a round", f"{median(seconds):.2f} s", f"{min(seconds):.2f} to {max(seconds):.2f} s")
    show("peak memory", f"{server.megabytes('VmHWM'):.1f} MB")
    show(
        "memory after the last round",
        f"{resident[-1]:.1f} MB",
        "after each: " + " ".join(f"{each:.0f}" for each in resident),
    )
    show_times("a status read, idle", idle)
    ratios = f", {p99(loaded) / p99(idle):.1f}x the idle p99, {p99(loaded) / median(idle):.1f}x the idle median"
    show_times("a status read, under load", loaded, ratios)


def await_event(stream: http.client.HTTPResponse, action: str, status: str) -> float:
    for line in stream:
        if line.startswith(b"data: "):
            actions = json.loads(line.removeprefix(b"data: ")).get("actions", [])
            if any(each["name"] == action and each["status"] == status for each in actions):
                return time.time()
    sys.exit(f"bench: the stream ended before {action} was {status}")


def time_approvals(server: Server, folder: Path) -> None:
    """The action after each approval writes down the time, and then ends."""
    started, told = [], []
    for number in range(APPROVALS):
        name, mark = f"approved-{number}", folder / f"mark-{number}"
        stamp = {"script": f"date +%s.%N > {mark}"}
        after = {"name": "after", "executor": "shell", "dependsOn": ["ask"], "spec": stamp}
        server.submit(name, [{"name": "ask", "executor": "pause"}, after])
        with server.send("GET", f"/api/v1/plans/{name}/events") as stream:
            await_event(stream, "p/ask", "Waiting")
            approved = time.time()
            server.send("POST", f"/api/v1/plans/{name}/approve").read()
            heard = await_event(stream, "p/after", "Succeeded")
        ran = float(mark.read_text())
        started.append(ran - approved)
        told.append(heard - ran)
    for name, times in ("approval to next action", started), ("change to event", told):
        show(name, f"{median(times) * 1000:.2f} ms", f"at most {max(times) * 1000:.2f} ms")


def time_rest(server: Server) -> None:
    finished = server.metric('muster_plans{status="Succeeded"}')
    before = server.metric("process_cpu_seconds_total")
    time.sleep(REST_SECONDS)
    share = (server.metric("process_cpu_seconds_total") - before) / REST_SECONDS
    show("at rest", f"{share * 100:.3f} %", f"of a core, with {finished:,.0f} finished plans")


def serve(bench: Bench) -> None:
    """a server with 1,000 plans at once, ten times over"""
    plans, rounds = bench.options.serve_plans, bench.options.serve_rounds
    print(f"\nmuster serve, {rounds} rounds of {plans:,} plans of {ACTIONS} actions", flush=True)
    with running(bench.muster.commands["play"][0], bench.scratch) as server:
        run_rounds(server, plans, rounds)
        time_approvals(server, bench.scratch)
        time_rest(server)
