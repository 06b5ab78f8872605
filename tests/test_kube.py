"""The Kubernetes client, through tests/probe/kube.c: on a scripted server, and on a real one."""

import base64
import json
import os
import re
import socket
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import yaml

from harness import BUILD
from kube_mock import DROP, Reply, Stream, refusal
from plans import action


class Probe:
    def __init__(self, project, env, wrapper):
        self.process = subprocess.Popen(
            ["timeout", "120", *wrapper, BUILD / "kube-probe"],
            env=project.env | env,
            cwd=project.folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def send(self, line):
        print(line, file=self.process.stdin, flush=True)

    def read(self):
        return tuple(json.loads(self.process.stdout.readline()))

    def ask(self, verb, **request):
        self.send(json.dumps({"verb": verb} | request))
        return self.read()

    def ok(self, verb, **request):
        word, result = self.ask(verb, **request)
        assert word == "ok", result
        return result

    def watch(self, **request):
        """Every report of a watch on ConfigMaps, with the one that ends it."""
        reports = [self.ask("watch", kind="cm", **request)]
        while reports[-1][0] in ("present", "deleted", "synced"):
            reports.append(self.read())
        self.send("")
        return [" ".join(filter(None, report)) for report in reports]


@pytest.fixture
def probe(project):
    """Starts a client: `probe(VARIABLE=...)`."""
    probes = []

    def start(*wrapper, **env):
        probes.append(Probe(project, env, wrapper))
        return probes[-1]

    yield start
    for started in probes:
        started.process.communicate()
        assert started.process.returncode == 0


def config_map(name, version="1", uid=None):
    return {"metadata": {"name": name, "resourceVersion": version, "uid": uid or name}}


def page(version, *objects, more=""):
    return {"metadata": {"resourceVersion": version, "continue": more}, "items": objects}


def event(type, *identity):
    return {"type": type, "object": config_map(*identity)}


def manifest(name, **data):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": data}


def log_in_as(project, mock_cluster, user):
    project.write("home/.kube/config", json.dumps(mock_cluster.kubeconfig(user)))


def tokens(mock_cluster):
    return [request.headers["Authorization"] for request in mock_cluster.requests]


def test_merged_files_and_a_rotated_token(project, mock_cluster, probe):
    first = """\ufeff
        current-context: work
        contexts: [{name: work, context: {cluster: mock, user: me, namespace: "7"}}]
        clusters: null
        users:
        - {name: me, user: {tokenFile: token, as: ann, as-groups: [a, b], as-user-extra: {x/y: [z]}}}
    """
    project.write("one/config", first.replace("\n", "\r\n"))
    project.write("empty", "")
    client = probe(KUBECONFIG="one/config:missing::empty:home/.kube/config")
    mock_cluster.script += [{}, {}]
    for token in ("old\n", "new\r\n"):
        project.write("one/token", token)
        client.ok("find", kind="cm", name="a b?")
    assert tokens(mock_cluster) == ["Bearer old", "Bearer new"]
    first, second = mock_cluster.requests
    assert first.path == "/api/v1/namespaces/7/configmaps/a%20b%3F" and first.port == second.port
    assert first.headers["Impersonate-User"] == "ann"
    assert first.headers.get_all("Impersonate-Group") == ["a", "b"]
    assert first.headers["Impersonate-Extra-x%2Fy"] == "z"


PLUGIN = """\
    #!/bin/sh
    echo "$KUBERNETES_EXEC_INFO" >> calls
    printf '{"kind": "ExecCredential", "apiVersion": "client.authentication.k8s.io/v1",
      "status": {"token": "%s", "expirationTimestamp": "%s"}}' "$1$(wc -l < calls)" "$EXPIRY"
"""


def plugin(**fields):
    return {"exec": {"apiVersion": "client.authentication.k8s.io/v1"} | fields}


@pytest.mark.parametrize(
    "expiry, lasts", [("2999-01-01T00:00:00.5+01:00", True), ("2001-01-01T00:00:00Z", False)]
)
def test_exec_plugin_runs_again_when_expired_or_refused(
    project, mock_cluster, probe, expiry, lasts
):
    project.write("home/.kube/login", PLUGIN, 0o755)
    env = [{"name": "EXPIRY", "value": expiry}]
    user = plugin(command="./login", args=["t"], env=env, provideClusterInfo=True)
    log_in_as(project, mock_cluster, user)
    mock_cluster.script += [{}, {}, refusal(401), {}, refusal(401), refusal(401)]
    client = probe()
    words = [client.ask("find", kind="cm", name="a")[0] for _ in range(4)]
    assert words == ["ok", "ok", "ok", "forbidden"]
    if lasts:
        assert tokens(mock_cluster) == [f"Bearer t{number}" for number in (1, 1, 1, 2, 2, 3)]
    else:
        assert len(set(tokens(mock_cluster))) == 6
    info = json.loads((project.folder / "calls").read_text().splitlines()[0])
    assert info["spec"] == {"interactive": False, "cluster": {"server": mock_cluster.url}}


@pytest.mark.parametrize(
    "user, message",
    [
        (
            {"auth-provider": {"name": "oidc"}},
            "config:1: the auth-provider 'oidc' is not supported",
        ),
        ({"token": ["hunter2"]}, "token must be text"),
        ({"token": "hunter2\nX: y"}, "a character that HTTP forbids"),
        ({"client-key-data": "hunter2"}, "client-key-data is not PEM"),
        ({"client-key": "key"}, "must be given together"),
        ({"tokenFile": "/missing"}, "/missing"),
        ({"as-groups": ["a"]}, "only with a user"),
        (plugin(command="x", apiVersion="v1alpha1"), "'v1alpha1' is not supported"),
        (plugin(command="no-such-plugin", installHint="Get it here."), "Get it here."),
        (plugin(command="false"), "plugin false: it exited with status 1"),
        (plugin(command="echo", args=["hunter2"]), "printed no ExecCredential"),
        (plugin(command="true", interactiveMode="Always"), "not a terminal"),
    ],
)
def test_bad_credentials_are_named_but_not_shown(project, mock_cluster, user, message):
    log_in_as(project, mock_cluster, user)
    run = project.run("resource", "health", "cm/a", code=20)
    assert message in run.err and "hunter2" not in run.text and not mock_cluster.requests


def test_bad_kubeconfig(project, mock_cluster):
    def error(*flags, **options):
        return project.run("resource", "health", "cm/a", *flags, code=20, **options).err

    assert "no context 'mokc'; did you mean 'mock'?" in error("--context=mokc")
    assert "no Kubernetes cluster is configured" in error(env={"KUBECONFIG": "missing"})
    project.write("broken", "users:\n- user: {token: hunter2\n")
    assert re.search(r"broken:\d", text := error("--kubeconfig=broken")) and "hunter2" not in text


def test_flags_override_the_kubeconfig(project, mock_cluster):
    def request(*flags):
        project.run("resource", "health", "cm/a", *flags, code=20)
        return mock_cluster.requests[-1]

    log_in_as(project, mock_cluster, {"username": "me", "password": "pw"})
    assert request().headers["Authorization"] == "Basic bWU6cHc="
    assert request(f"--proxy-url={mock_cluster.url}").headers["Authorization"] is None
    project.write("home/.kube/config", "")
    flags = ["--server", f"{mock_cluster.url}/", "--token=t", "-n", "shop", "--as=ann"]
    sent = request(*flags, "--as-uid=7", "--request-timeout=1m", "--insecure-skip-tls-verify=true")
    assert sent.path == "/api/v1/namespaces/shop/configmaps/a"
    assert (sent.headers["Authorization"], sent.headers["Impersonate-Uid"]) == ("Bearer t", "7")
    run = project.run("resource", "health", "cm/a", "--request-timeout=soon", code=1)
    assert "a duration such as" in run.err


@pytest.mark.parametrize("named_by", ["kubeconfig", "environment"])
def test_a_socks_proxy_resolves_the_name(project, probe, named_by):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        url = f"socks5://127.0.0.1:{proxy.getsockname()[1]}"
        cluster = {"server": "https://api.localhost:1"}
        env = {"https_proxy": url, "no_proxy": ""} if named_by == "environment" else {}
        config = {
            "current-context": "c",
            "contexts": [{"name": "c", "context": {"cluster": "c"}}],
            "clusters": [{"name": "c", "cluster": cluster | ({} if env else {"proxy-url": url})}],
        }
        project.write("home/.kube/config", json.dumps(config))
        client = probe(**env)
        client.send(json.dumps({"verb": "list", "kind": "cm"}))
        proxy.settimeout(60)
        with proxy.accept()[0] as connection:
            connection.recv(64)
            connection.sendall(b"\x05\x00")
            assert b"api.localhost" in connection.recv(64)
    assert client.read()[0] == "unreachable"


def test_an_object_that_is_being_deleted_is_applied_once_it_has_gone(plans, mock_cluster):
    leaving = config_map("a")
    leaving["metadata"]["deletionTimestamp"] = "2020-01-01T00:00:00Z"
    found = [leaving, page("1", leaving)]
    plans.write([action("deploy", "kubernetes", {"manifest": manifest("a")})])
    mock_cluster.script += [*found, Stream([event("DELETED", "a", "2")]), config_map("a")]
    plans.apply()
    assert [request.method for request in mock_cluster.requests] == ["GET"] * 3 + ["PATCH"]
    mock_cluster.script += [*found, refusal(403, "no watching")]
    assert "configmap/a in default: no watching" in plans.apply(code=1).text


def test_older_discovery_gets_past_a_broken_group(mock_cluster, probe):
    client = probe()
    for name in ("Widget", "widgets.example.com", "widget.v1.example.com"):
        assert client.ok("name", kind=name, name="a") == "widget.example.com/a"
    assert "in gone.test/v1: refused" in client.ask("name", kind="gadget")[1]
    assert client.ask("name", kind="widgte.example.com")[1].endswith("did you mean 'widget'?")


def test_a_name_cannot_lead_elsewhere(mock_cluster, probe):
    client = probe()
    for name in ("", "..", "a/status", "%2e", "a\0b", None):
        assert client.ask("delete", body=manifest(name))[0] == "error"
    assert client.ask("apply", body=manifest("a") | {"apiVersion": "../v1"})[0] == "error"
    assert client.ask("delete", body=manifest("a"), user=" ")[1] == "the user to act as has no name"
    assert not mock_cluster.requests


def test_list_turns_pages_and_starts_over_when_they_expire(mock_cluster, probe):
    a, b, c = map(config_map, "abc")
    mock_cluster.script += [page("1", a, more="x&"), refusal(410), page("2", b, more="y")]
    mock_cluster.script += [page("2", c)]
    found = probe().ok("list", kind="cm", labels="app in (a,b)")
    assert found == [{"apiVersion": "v1", "kind": "ConfigMap"} | item for item in (b, c)]
    queries = [request.query for request in mock_cluster.requests]
    assert [query.get("continue") for query in queries] == [None, "x&", None, "y"]
    assert {query["labelSelector"] for query in queries} == {"app in (a,b)"}


def test_a_write_is_repeated_only_after_429(mock_cluster, probe):
    client = probe()
    mock_cluster.script += [refusal(429), {}, DROP, Reply(b"<p>down</p>", 502, {"Retry-After": 1})]
    assert client.ask("create", body=manifest("a")) == ("ok", {})
    assert client.ask("create", body=manifest("b"))[0] == "unreachable"
    assert client.ask("create", body=manifest("c"))[1].endswith("status 502: <p>down</p>")
    assert [request.body["metadata"]["name"] for request in mock_cluster.requests] == list("aabc")


def test_trouble_in_etcd_is_an_outage_and_no_refusal(mock_cluster, probe):
    client = probe()
    for message, word in {
        "etcdserver: leader changed": "unreachable",
        "etcdserver: request timed out, possibly due to connection lost": "unreachable",
        "etcdserver: request is too large": "error",
    }.items():
        mock_cluster.script.append(refusal(500, message))
        assert client.ask("create", body=manifest("a")) == (word, message)


def test_watch_resumes_and_lists_again(mock_cluster, probe):
    split = json.dumps(event("MODIFIED", "a", "2")).encode() + b"\n"
    gone = {"type": "ERROR", "object": refusal(410).body}
    relisted = [config_map("a", "7", "new uid"), config_map("c")]
    mock_cluster.script += [
        page("1", config_map("a"), config_map("b")),
        Stream([split[:20], split[20:], b'{"type": "ADD'], then="cut"),
        refusal(429),
        Stream([event("BOOKMARK", "", "5")]),
        Stream([event("ADDED", "c", "6"), gone]),
        page("8", *relisted),
        refusal(410),
        page("9", *relisted),
        Stream([event("DELETED", "c", "10"), event("ADDED", "z", "11")], then="hold"),
    ]
    assert ", ".join(probe().watch(until="z")) == (
        "present a, present b, synced, present a, present c, "
        "deleted a, present a, present c, deleted b, synced, "
        "present a, present c, synced, deleted c, present z, ok"
    )
    versions = [request.query.get("resourceVersion") for request in mock_cluster.requests]
    assert versions == [None, "1", "2", "2", "5", None, "8", None, "9"]


def test_watch_outlasts_a_restart_but_not_a_refusal(mock_cluster, probe):
    mock_cluster.script += [page("1"), refusal(503), refusal(403), page("2", config_map("z"))]
    assert probe().watch(until="z") == ["synced", "present z", "ok"]
    mock_cluster.script += [page("1"), refusal(403, "not you")]
    assert probe().watch() == ["synced", "forbidden not you"]


@pytest.mark.parametrize("delay", ["200", "Fri, 01 Jan 2100 00:00:00 GMT"])
def test_watch_obeys_retry_after_until_its_deadline(mock_cluster, probe, delay):
    mock_cluster.script += [refusal(429, Retry_After=delay)]
    assert probe().watch(seconds=0.5) == ["timeout timed out"]
    assert len(mock_cluster.requests) <= 1


def test_another_thread_stops_a_watch(mock_cluster, probe):
    mock_cluster.script += [page("1"), Stream([event("ADDED", "a")], then="hold")]
    client = probe()
    assert [client.ask("watch", kind="cm", name="a,b"), client.read()][1] == ("present", "a")
    client.send("")
    assert client.read()[0] == "interrupted"
    assert mock_cluster.requests[1].query["fieldSelector"] == r"metadata.name=a\,b"


def test_memory_is_flat_in_a_long_watch(mock_cluster, probe):
    def churn(round):
        events = [event(type, f"{round}-{i}") for i in range(400) for type in ("ADDED", "DELETED")]
        return Stream(["".join(json.dumps(each) + "\n" for each in events).encode()])

    def kilobytes_after(reports):
        for _ in range(reports):
            client.process.stdout.readline()
        child = Path(f"/proc/{client.process.pid}/task/{client.process.pid}/children").read_text()
        return int(
            re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{child.strip()}/status").read_text())[1]
        )

    mock_cluster.script += [page("1"), *map(churn, range(60)), Stream([], then="hold")]
    client = probe(ASAN_OPTIONS="quarantine_size_mb=0:thread_local_quarantine_size_kb=0")
    client.ask("watch", kind="cm")
    early = kilobytes_after(10 * 800)
    assert kilobytes_after(50 * 800) - early < 1000


def test_real_writes(cluster, probe):
    client, text = probe(), "é \U0001f600 \x7f \x85 \u2028"
    assert client.ok("apply", body=manifest("a", key=text), dry_run=True)["data"]["key"] == text
    assert client.ok("find", kind="cm", name="a") is None
    stored = client.ok("apply", body=manifest("a", key="1"))
    word, message = client.ask("apply", body=manifest("a", key="2"), manager="other")
    assert word == "conflict" and 'conflict with "muster": .data.key' in message
    client.ok("apply", body=manifest("a", key="2"), manager="other", force=True)
    assert client.ask("replace", body=stored)[0] == client.ask("create", body=manifest("a"))[0]
    assert "data" not in client.ok("patch", kind="cm", name="a", body={"data": {"key": None}})
    for verb in ("apply", "patch"):
        word, message = client.ask(verb, body=manifest("a", key="hunter2") | {"dtaa": 1})
        assert word == "error" and "dtaa" in message and "hunter2" not in message
    client.ok("delete", kind="cm", name="a", dry_run=True)
    assert len(client.ok("list", kind="cm", fields="metadata.name=a")) == 1
    client.ok("delete", kind="cm", name="a")
    assert client.ask("delete", kind="cm", name="a") == ("not found", 'configmaps "a" not found')
    assert client.ask("list", kind="cm", user="ann")[0] == "forbidden"


def test_real_discovery_finds_a_new_kind(cluster, probe):
    client, group = probe(), f"{cluster.namespace}.example.com"
    names = {"deploy": "deployment.apps", "NS": "namespace", "events": "event"}
    names |= {"event.events.k8s.io": "event.events.k8s.io", "jobs.v1.batch": "job.batch"}
    assert {name: client.ok("name", kind=name) for name in names} == names
    gadget = {"apiVersion": f"{group}/v1", "kind": "Gadget", "metadata": {"name": "a"}}
    assert client.ask("name", body=gadget)[0] == "not found"
    cluster.define(group, "Gadget", {})
    client.ok("create", body=gadget)
    assert client.ask("watch", kind=f"gadget.{group}", until="a") == ("present", "a")


def test_real_watch(cluster, probe):
    watcher, writer = probe(), probe()
    assert watcher.ask("watch", kind="cm", name="a") == ("synced", None)
    writer.ok("create", body=manifest("other"))
    for verb, change in [("create", "present"), ("delete", "deleted")]:
        writer.ok(verb, body=manifest("a"))
        assert watcher.read() == (change, "a")


def test_real_certificates_names_and_proxy(project, cluster, mock_cluster, probe):
    def who(**changes):
        server.update(changes)
        project.write("elsewhere/config", yaml.safe_dump(cluster.config))
        return probe(KUBECONFIG="elsewhere/config").ask("whoami")

    server, user = cluster.config["clusters"][0]["cluster"], cluster.config["users"][0]["user"]
    for entry in (server, user):
        for name in [name for name in entry if name.endswith("-data")]:
            entry[name[:-5]] = project.write(
                f"elsewhere/{name}", base64.b64decode(entry.pop(name))
            ).name
    assert who() == ("ok", "admin")
    assert "certificate" in who(**{"tls-server-name": "wrong.test"})[1]
    assert who(**{"tls-server-name": "kubernetes.default"}) == ("ok", "admin")
    assert who(**{"proxy-url": mock_cluster.url}) == ("ok", "admin")
    assert mock_cluster.tunnels == [urlsplit(server["server"]).netloc]
    assert "certificate verify failed" in who(**{"certificate-authority": None})[1]
    assert who(**{"insecure-skip-tls-verify": True}) == ("ok", "admin")

    status = {
        "clientCertificateData": (
            project.folder / "elsewhere" / user.pop("client-certificate")
        ).read_text(),
        "clientKeyData": (project.folder / "elsewhere" / user.pop("client-key")).read_text(),
    }
    user |= plugin(command="cat", args=["credential"])
    answer = {"kind": "ExecCredential", "apiVersion": user["exec"]["apiVersion"], "status": status}
    project.write("credential", json.dumps(answer))
    assert who() == ("ok", "admin")


def test_real_service_account_as_in_a_pod(project, cluster, probe):
    if os.geteuid() != 0:
        pytest.skip("a private /run needs root")
    server = cluster.config["clusters"][0]["cluster"]
    folder = "secrets/kubernetes.io/serviceaccount"
    cluster.kubectl("create", "serviceaccount", "robot")
    project.write(f"run/{folder}/token", cluster.kubectl("create", "token", "robot"))
    project.write(f"run/{folder}/ca.crt", base64.b64decode(server["certificate-authority-data"]))
    project.write(f"run/{folder}/namespace", cluster.namespace)
    client = probe(
        *["unshare", "--mount", "sh", "-c", 'mount --no-mtab --bind run /run && exec "$0"'],
        KUBECONFIG="",
        KUBERNETES_SERVICE_HOST="127.0.0.1",
        KUBERNETES_SERVICE_PORT=str(urlsplit(server["server"]).port),
    )
    assert client.ok("whoami") == f"system:serviceaccount:{cluster.namespace}:robot"
    assert f'in the namespace "{cluster.namespace}"' in client.ask("list", kind="cm")[1]
