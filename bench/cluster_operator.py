"""The operator on a real cluster: its cost for each step, its memory, and a change of leader."""

import contextlib
import http.server
import json
import os
import re
import subprocess
import sys
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from table import Table
from workload import BENCH, Bench

Manifest = dict[str, Any]
ROOT = BENCH.parent
REQUESTS, SHELL_STEPS, PLANS = 50, 20, 500


class Listener(http.server.ThreadingHTTPServer):
    """Notes when each request comes."""

    class Handler(http.server.BaseHTTPRequestHandler):
        server: "Listener"

        def log_message(self, *arguments: object) -> None:
            pass

        def do_POST(self) -> None:
            self.server.arrivals.append(time.perf_counter())
            self.send_response(200)
            self.end_headers()

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), self.Handler)
        self.arrivals: list[float] = []
        self.request_spec = {"url": f"http://127.0.0.1:{self.server_port}", "method": "POST"}
        threading.Thread(target=self.serve_forever, daemon=True).start()


class Lab:
    """A namespace of the cluster, and the operators that run for it."""

    def __init__(self, bench: Bench, folder: Path, cleanup: contextlib.ExitStack) -> None:
        self.folder, self.cleanup, self.scratch = folder, cleanup, bench.scratch
        self.muster = bench.muster.commands["play"][0]
        self.namespace = f"bench-{uuid.uuid4().hex[:8]}"
        self.flags = [f"--kubeconfig={folder}/kubeconfig", f"--namespace={self.namespace}"]
        self.image = f"{(folder / 'registry').read_text().strip()}/muster:{self.namespace}"
        for verb in (["apply"], ["wait", "--for=condition=Established"]):
            self.kubectl(*verb, f"--filename={ROOT}/deploy/crds")
        self.kubectl("create", "namespace", self.namespace)
        cleanup.callback(self.kubectl, "delete", "namespace", self.namespace, "--wait=false")
        account = f"--serviceaccount={self.namespace}:default"
        self.kubectl("create", "rolebinding", "plans", "--clusterrole=edit", account)

    def kubectl(self, *arguments: str, objects: list[Manifest] | None = None) -> str:
        program = [f"{self.folder}/bin/kubectl", f"--cache-dir={self.folder}/cache", *self.flags]
        given = "\n".join(map(json.dumps, objects or []))
        return subprocess.check_output([*program, *arguments], input=given, text=True)

    def create(self, objects: list[Manifest]) -> None:
        self.kubectl("create", "--validate=false", "--filename=-", objects=objects)

    def wait(self, condition: str, name: str) -> None:
        self.kubectl("wait", "--timeout=300s", f"--for=condition={condition}", name)

    def publish_image(self) -> None:
        settings = self.scratch / "storage.conf"
        places = f'graphroot = "{self.scratch}/images"\nrunroot = "{self.scratch}/running"'
        settings.write_text(f'[storage]\ndriver = "vfs"\n{places}\n')
        environment = os.environ | {"CONTAINERS_STORAGE_CONF": str(settings)}
        push = ["buildah", "push", "--quiet", "--tls-verify=false", self.image]
        for command in ([f"{ROOT}/scripts/build-image", self.muster, self.image], push):
            subprocess.check_output(command, env=environment)

    def operate(self, words: str) -> "subprocess.Popen[bytes]":
        """Starts an operator, and waits until it has said those words."""
        log = self.scratch / f"operator-{uuid.uuid4().hex}.log"
        flags = [*self.flags, "--listen=127.0.0.1:0", "--allow-local-addresses"]
        with log.open("w") as output:
            process = subprocess.Popen(
                [self.muster, "operator", *flags],
                env=os.environ | {"MUSTER_JOBS_IMAGE": self.image},
                stdout=subprocess.DEVNULL,
                stderr=output,
            )
        self.cleanup.callback(process.wait)
        self.cleanup.callback(process.terminate)
        until(lambda: words in log.read_text(), 0.01)
        return process


def until(probe: Callable[[], object], pause: float) -> None:
    deadline = time.monotonic() + 300
    while not probe():
        if time.monotonic() > deadline:
            sys.exit("bench: the operator did not do its work in time")
        time.sleep(pause)


def chain(name: str, steps: list[tuple[str, Manifest]]) -> Manifest:
    phases = [
        {"name": f"p{n}", "actions": [{"name": f"a{n}", "executor": executor, "spec": spec}]}
        for n, (executor, spec) in enumerate(steps)
    ]
    head = {"apiVersion": "planifest.io/v1alpha1", "kind": "Plan", "metadata": {"name": name}}
    return head | {"spec": {"phases": phases}}


def time_for_each_step(lab: Lab, listener: Listener) -> None:
    lab.create([chain("steps", [("http", listener.request_spec)] * REQUESTS)])
    lab.wait("Ready", "plan/steps")
    if len(listener.arrivals) != REQUESTS:
        sys.exit(f"bench: expected {REQUESTS} requests")
    gaps = [later - earlier for earlier, later in zip(listener.arrivals, listener.arrivals[1:])]
    Table("the operator, from one step's request to the next one's").start(gaps)


def chain_of_jobs(lab: Lab) -> None:
    def seconds_by_operator(name: str, steps: int) -> float:
        began = time.perf_counter()
        lab.create([chain(name, [("shell", {"command": ["true"]})] * steps)])
        lab.wait("Ready", f"plan/{name}")
        return time.perf_counter() - began

    lab.publish_image()
    seconds_by_operator("pull", 1)
    table = Table(f"a chain of {SHELL_STEPS} shell steps that do nothing")
    table.start([seconds_by_operator("chain", SHELL_STEPS)])
    began = time.perf_counter()
    for number in range(SHELL_STEPS):
        lab.kubectl("create", "job", f"plain-{number}", f"--image={lab.image}", "--", "true")
        lab.wait("Complete", f"job/plain-{number}")
    table.compare("Jobs with kubectl", [time.perf_counter() - began])


def peak_bytes(process: "subprocess.Popen[bytes]") -> float:
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.findall(r"VmHWM:\s+(\d+)", status)[0]) * 1024


def many_plans(lab: Lab, leader: "subprocess.Popen[bytes]") -> None:
    """Each keeps an object in place, and half of them then wait for an approval."""

    def plan(number: int) -> Manifest:
        name = f"many-{number}"
        kept = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}}
        gate: list[tuple[str, Manifest]] = [("pause", {})] * (number % 2)
        return chain(name, [("kubernetes", {"manifest": kept}), *gate])

    def have_settled() -> bool:
        states = lab.kubectl("get", "plans", "--output=jsonpath={.items[*].status.state}").split()
        return len(states) >= PLANS and set(states) == {"Succeeded", "Waiting"}

    began = time.perf_counter()
    lab.create([plan(number) for number in range(PLANS)])
    until(have_settled, 1)
    Table(f"{PLANS} plans, until all have succeeded or wait").start(
        [time.perf_counter() - began], peak_bytes(leader)
    )


def takeover(
    lab: Lab, listener: Listener, end_leader: Callable[[], None], signal: str
) -> "subprocess.Popen[bytes]":
    successor = lab.operate("stands by")
    listener.arrivals.clear()
    began = time.perf_counter()
    end_leader()
    lab.create([chain(f"after-{signal.lower()}", [("http", listener.request_spec)])])
    until(lambda: listener.arrivals, 0.01)
    time.sleep(5)  # Its memory peaks while it looks at the other plans' objects.
    Table(f"from {signal} for the leader of those plans to the next one's work").start(
        [listener.arrivals[0] - began], peak_bytes(successor)
    )
    return successor


@contextlib.contextmanager
def cluster(bench: Bench) -> Iterator[Path]:
    """MUSTER_TEST_CLUSTER=DIR names one that is already up."""
    if given := os.environ.get("MUSTER_TEST_CLUSTER"):
        yield Path(given)
        return
    script, folder = ROOT / "tests/lab/kube-lab", bench.scratch / "cluster"
    subprocess.check_output([script, "up", folder])
    try:
        yield folder
    finally:
        subprocess.run([script, "down", folder], check=True)


def operator(bench: Bench) -> None:
    """the operator's steps, Jobs, memory and takeover"""
    with cluster(bench) as folder, contextlib.ExitStack() as cleanup, Listener() as listener:
        lab = Lab(bench, folder, cleanup)
        leader = lab.operate("Listening")
        time_for_each_step(lab, listener)
        chain_of_jobs(lab)
        many_plans(lab, leader)
        successor = takeover(lab, listener, leader.kill, "SIGKILL")
        takeover(lab, listener, successor.terminate, "SIGTERM")
