"""`muster operator` as a process on this machine, against the test cluster."""

import base64
import contextlib
import fcntl
import http.client
import http.server
import json
import signal
import ssl
import subprocess
import threading
import time
import urllib.error
import urllib.request
from urllib.parse import urlencode, urlsplit

import pytest
import yaml

from harness import ROOT, SANITIZER_REPORT, command_line
from kube_mock import DROP, MockCluster, Reply, Stream

GROUP = "/apis/planifest.io/v1alpha1"
PATIENCE = 90


def eventually(probe, explain=lambda: ""):
    """The first true value of `probe()`."""
    deadline = time.monotonic() + PATIENCE
    while not (value := probe()):
        assert time.monotonic() < deadline, explain()
        time.sleep(0.05)
    return value


def plan_object(name, *phases, **spec):
    """Each phase is a list of actions."""
    phases = [{"name": f"p{n}", "actions": actions} for n, actions in enumerate(phases, 1)]
    head = {"apiVersion": "planifest.io/v1alpha1", "kind": "Plan", "metadata": {"name": name}}
    return head | {"spec": spec | {"phases": phases}}


def call(url, body=None, token=None, method=None, **headers):
    """The answer's status and text."""
    headers |= {"Content-Type": "application/json"}
    headers |= {"Authorization": f"Bearer {token}"} if token else {}
    data = None if body is None else json.dumps(body).encode()
    request = urllib.request.Request(url, data, headers, method=method)
    try:
        answer = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)
    except urllib.error.HTTPError as refusal:
        answer = refusal
    return answer.status, answer.read().decode()


def action(name, executor, **fields):
    return {"name": name, "executor": executor, "spec": fields}


def config_map(name, value="1", **fields):
    manifest = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}}
    return action(name, "kubernetes", manifest=manifest | {"data": {"value": value}}, **fields)


def actions_of(status):
    return {step["name"]: step for phase in status.get("phases", []) for step in phase["actions"]}


class Api:
    """The cluster's API as its admin, at less cost than kubectl."""

    def __init__(self, lab, folder):
        config = yaml.safe_load((lab.folder / "kubeconfig").read_text())
        server, user = config["clusters"][0]["cluster"], config["users"][0]["user"]
        identity = folder / "admin.pem"
        identity.touch(mode=0o600)
        parts = (user["client-certificate-data"], user["client-key-data"])
        identity.write_bytes(b"".join(map(base64.b64decode, parts)))
        authority = base64.b64decode(server["certificate-authority-data"]).decode()
        self.tls = ssl.create_default_context(cadata=authority)
        self.tls.load_cert_chain(identity)
        self.address = urlsplit(server["server"]).netloc

    def open(self, method, path, body=None, headers=()):
        connection = http.client.HTTPSConnection(self.address, context=self.tls, timeout=PATIENCE)
        headers = {"Content-Type": "application/json", "Connection": "close"} | dict(headers)
        connection.request(method, path, None if body is None else json.dumps(body), headers)
        return connection.getresponse()

    def send(self, method, path, body=None, kind="application/json"):
        """None if there is no such object."""
        with self.open(method, path, body, {"Content-Type": kind}) as answer:
            text = answer.read()
        assert answer.status < 300 or (method, answer.status) == ("GET", 404), text
        return json.loads(text) if answer.status < 300 else None


class Space:
    """A namespace with plans in it."""

    def __init__(self, api, name):
        self.api, self.name = api, name

    def path(self, plural, name=""):
        group = GROUP if plural in ("plans", "approvals", "executors") else "/api/v1"
        group = {"jobs": "/apis/batch/v1", "deployments": "/apis/apps/v1"}.get(plural, group)
        return f"{group}/namespaces/{self.name}/{plural}/{name}".rstrip("/")

    def get(self, plural, name=""):
        found = self.api.send("GET", self.path(plural, name))
        return found if name else found["items"]

    def delete(self, plural, name):
        self.api.send("DELETE", self.path(plural, name))

    def patch(self, plural, name, change):
        self.api.send("PATCH", self.path(plural, name), change, "application/merge-patch+json")

    def apply(self, manifest):
        path = self.path(f"{manifest['kind'].lower()}s", manifest["metadata"]["name"])
        query = "?fieldManager=test&force=true"
        return self.api.send("PATCH", path + query, manifest, "application/apply-patch+yaml")

    def add(self, kind, name, **content):
        version = "planifest.io/v1alpha1" if kind in ("Approval", "Executor") else "v1"
        return self.apply(
            {"apiVersion": version, "kind": kind, "metadata": {"name": name}} | content
        )

    def ask(self, name, request, value):
        self.patch("plans", name, {"metadata": {"annotations": {f"planifest.io/{request}": value}}})

    def let(self, account, role, space):
        """Gives one of this namespace's accounts a ClusterRole in `space`."""
        rbac = "rbac.authorization.k8s.io"
        binding = {
            "metadata": {"generateName": "test-"},
            "roleRef": {"apiGroup": rbac, "kind": "ClusterRole", "name": role},
            "subjects": [{"kind": "ServiceAccount", "name": account, "namespace": self.name}],
        }
        self.api.send("POST", f"/apis/{rbac}/v1/namespaces/{space.name}/rolebindings", binding)

    def status(self, name):
        """Empty until it is that of the present generation."""
        plan = self.get("plans", name)
        status = plan.get("status", {})
        return status if status.get("observedGeneration") == plan["metadata"]["generation"] else {}

    def until(self, name, state, step=None):
        def probe():
            status = self.status(name)
            reached = actions_of(status).get(step, {}) if step else status
            return reached.get("state") == state and status

        return eventually(probe, lambda: yaml.safe_dump(self.status(name) | {"resume": ""}))

    def run(self, plan, state="Succeeded"):
        self.apply(plan)
        return self.until(plan["metadata"]["name"], state)

    def value(self, config_map_name):
        return (self.get("configmaps", config_map_name) or {"data": {}})["data"].get("value")


class Operator:
    def __init__(self, project, *flags, env=None):
        self.log = project.folder / f"operator-{time.monotonic_ns()}.log"
        with open(self.log, "w") as log:
            self.process = subprocess.Popen(
                command_line("operator", *flags),
                cwd=project.folder,
                env=project.env | {"MUSTER_JOBS_IMAGE": "unused"} | (env or {}),
                stdout=log,
                stderr=log,
            )

    @property
    def text(self):
        return self.log.read_text()

    def until(self, words):
        eventually(lambda: words in self.text, lambda: self.text)
        return self

    @property
    def url(self):
        return self.until("Listening on ").text.rpartition("Listening on ")[2].split()[0]

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        if self.process.poll() is None:
            self.process.send_signal(signal.SIGCONT)
            self.process.terminate()
            assert self.process.wait(PATIENCE) == 0, self.text
        assert not SANITIZER_REPORT.search(self.text), self.text


class Listener(http.server.ThreadingHTTPServer):
    """Keeps what is sent to it. A request for /held gets its answer once `gate` is set."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def log_message(self, *arguments):
            pass

        def do_POST(self):
            self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.server.requests.append(self)
            if self.path == "/held":
                self.server.gate.wait(PATIENCE)
            self.send_response(self.server.statuses.get(self.path, 200))
            self.end_headers()
            self.wfile.write(self.server.bodies.get(self.path, b""))

        do_GET = do_POST

    def __init__(self):
        super().__init__(("127.0.0.1", 0), self.Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.statuses, self.bodies, self.gate = [], {}, {}, threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def handle_error(self, request, client_address):
        pass

    @property
    def paths(self):
        return [request.path for request in self.requests]

    def post(self, name, **fields):
        """A one-shot action that shows here as /NAME."""
        return action(name, "http", url=f"{self.url}/{name}", method="POST", **fields)


class FaultyCluster(MockCluster):
    """Passes requests on to the real cluster, but for those that `fault` answers."""

    def __init__(self, api):
        super().__init__()
        self.api, self.fault, self.is_down, self.outages = api, lambda request: None, False, 0

    def go_down(self):
        self.is_down = True
        self.outages += 1

    def events(self, answer):
        outages = self.outages
        with answer:
            while (line := answer.readline()) and outages == self.outages:
                yield line

    def reply(self, request):
        if faulty := DROP if self.is_down else self.fault(request):
            return faulty
        passed = ("Accept", "Content-Type", "Impersonate-User")
        headers = {name: request.headers[name] for name in passed if name in request.headers}
        path = f"{request.path}?{urlencode(request.query)}"
        answer = self.api.open(request.method, path, request.body, headers)
        if "watch" in request.query and answer.status == 200:
            return Stream(self.events(answer), "cut")
        with answer:
            return Reply(answer.read(), answer.status)


@pytest.fixture(scope="session")
def cluster_api(lab, tmp_path_factory):
    """With the CRDs installed."""
    kubectl = [lab.bin / "kubectl", f"--kubeconfig={lab.folder}/kubeconfig"]
    kubectl += [f"--cache-dir={lab.folder}/cache"]
    with open(lab.folder / "crds.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        for verb in (["apply"], ["wait", "--for=condition=Established"]):
            subprocess.run([*kubectl, *verb, "-f", ROOT / "deploy/crds"], check=True)
    return Api(lab, tmp_path_factory.mktemp("api"))


@pytest.fixture
def space(cluster_api, cluster):
    """The test's namespace, whose default account may edit what is in it."""
    space = Space(cluster_api, cluster.namespace)
    space.let("default", "edit", space)
    return space


@pytest.fixture
def new_space(cluster_api, cluster):
    """Makes further namespaces, whose accounts may do nothing."""
    api = cluster_api
    with contextlib.ExitStack() as made:

        def make(suffix, **labels):
            name = f"{cluster.namespace}-{suffix}"
            api.send("POST", "/api/v1/namespaces", {"metadata": {"name": name, "labels": labels}})
            made.callback(api.send, "DELETE", f"/api/v1/namespaces/{name}")
            return Space(api, name)

        yield make


@pytest.fixture
def operate(project, space):
    """Starts operators for the test's namespace. Later flags win."""
    project.env["MUSTER_OPERATOR_LEASE_DURATION"] = "3"
    with contextlib.ExitStack() as started:

        def start(*flags, **options):
            usual = [
                "--namespace",
                space.name,
                "--listen",
                "127.0.0.1:0",
                "--allow-local-addresses",
            ]
            operator = Operator(project, *usual, *flags, **options)
            started.callback(lambda: (operator.stop(), print(operator.text)))
            return operator

        yield start


@pytest.fixture
def listener():
    with Listener() as server:
        yield server
        server.gate.set()
        server.shutdown()
