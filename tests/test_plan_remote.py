"""`--server URL`. With MUSTER_TEST_SERVER=all, the other tests of plans use a server too."""

import re
import signal
import socket
import subprocess

import pytest

from harness import Project
from plans import Plans, action, eventually, noted, shell
from server import certify

VARYING = re.compile(
    r"\d{4}-\d\d-\d\d[ T][\d:.]+Z?|\d+(\.\d+)?m?s\b|token:admin|\w+@[\w.-]+( \(sudo by \w+\))?"
    r"| --server \S+| in /\S+state.db.*"
)


@pytest.fixture
def remote(project, server):
    return Plans(project).use(server)


def test_each_command_prints_and_exits_as_it_does_locally(remote, tmp_path):
    again = {"maxAttempts": 2, "backoff": {"initialInterval": "1ms"}}
    commands = """\
        validate same.yaml bad.yaml torn.yaml missing.yaml
        apply bad.yaml
        graph same.yaml
        apply same.yaml --dry-run --parallel 1
        apply same.yaml --parallel 1
        status same --details
        logs same flaky
        retry same first
        retry same nothing
        approve same
        touch
        retry same flaky -v
        apply same.yaml --parallel 1
        apply same.yaml --var word=other --dry-run --parallel 1
        status same
        status same --json
        logs -f -t same
        graph same --format dot
        cancel same
        schema
        delete same
        status same"""
    transcripts = []
    for plans in (Plans(Project(tmp_path / "local")), remote):
        plans.write(
            [shell("first", "echo {{ .vars.word }}"), shell("never", ":", when=False)],
            [shell("flaky", "echo trying; test -e fixed", retryPolicy=again)],
            [shell("kept", "touch kept", "test -e kept")],
            name="same",
            variables={"word": "hi"},
        )
        plans.write([action("a", "nothing"), shell("b", "{{ .vars.x }}")], name="bad")
        plans.project.write("torn.yaml", "a: [")
        transcripts.append([])
        for line in commands.splitlines():
            if line.strip() == "touch":
                plans.project.write("fixed", "")
                continue
            run = plans.run(*line.split(), code=None)
            texts = (re.sub(" +", " ", VARYING.sub("", text)) for text in (run.out, run.err))
            transcripts[-1].append((line, run.code, *texts))
    for local, through_server in zip(*transcripts):
        assert through_server == local
    assert {"Submitted", "Deleted"} <= {entry["event"] for entry in remote.audit()}
    assert remote.project.run("audit", "verify").out.startswith("ok: ")
    assert "rewritten" in remote.project.run("audit", "verify", "--anchor", "0", code=1).err


def test_apply_outlasts_a_restart_and_leaves_the_plan_running_on_an_interrupt(plans, serve):
    server = serve()
    plans.use(server).write([noted("first")], [action("gate", "pause")], [noted("last")])
    with plans.applying() as left:
        eventually(lambda: f"p2/gate --server {server.url}" in left.log.read_text())
        left.send_signal(signal.SIGINT)
        assert left.wait() == 99 and "the plan goes on at the server" in left.log.read_text()
    with plans.applying() as joined:
        eventually(lambda: "to go on" in joined.log.read_text())
        server.kill()
        eventually(lambda: "trying again" in joined.log.read_text())
        server.start()
        plans.run("approve", "demo")
        assert joined.wait() == 0 and joined.log.read_text().endswith("demo: Succeeded\n")
    assert plans.ran() == ["first", "last"] and "demo " in plans.run("list").out


def test_watch_shows_the_healing_and_trusts_only_the_named_authority(plans, serve):
    tls = certify(plans.project)
    server = serve("--tls-cert", "cert.pem", "--tls-key", "key.pem", "--interval", "0.1s", tls=tls)
    plans.use(server).write([shell("file", "touch made", "test -e made")])
    assert "certificate verify failed" in plans.apply(code=4).err
    with plans.applying("--watch", "--ca-file", "cert.pem") as watching:
        eventually(lambda: "demo: Succeeded" in watching.log.read_text())
        seen = len(watching.log.read_text())
        (plans.folder / "made").unlink()
        eventually(
            lambda: "p1/file" in watching.log.read_text()[seen:]
            and (plans.folder / "made").exists()
        )
        assert watching.poll() is None
        plans.run("delete", "demo", "--ca-file", "cert.pem")
        assert watching.wait(60) == 1 and "demo has been deleted" in watching.log.read_text()


def test_a_follower_learns_that_its_plan_was_replaced_or_cancelled(remote):
    remote.write([shell("a", "sleep {{ .vars.n }}")], name="turns", variables={"n": 600})
    with remote.applying(name="turns") as cancelled:
        eventually(lambda: "Running" in cancelled.log.read_text())
        remote.run("cancel", "turns")
        assert cancelled.wait() == 1 and "turns: Cancelled" in cancelled.log.read_text()
    remote.write(
        [action("gate", "pause", {"message": "{{ .vars.n }}"})], name="turns", variables={"n": 1}
    )
    with remote.applying(name="turns") as replaced:
        eventually(lambda: "to go on" in replaced.log.read_text())
        assert remote.apply("--var", "n=2", "--no-wait", name="turns").out == "turns: submitted\n"
        assert replaced.wait() == 1 and "other content" in replaced.log.read_text()


def test_a_workspace_has_the_clients_commit_and_none_of_its_files(remote):
    git = ["git", "-C", remote.folder, "-c", "user.name=a", "-c", "user.email=a@localhost"]
    subprocess.run([*git, "init", "-q"], check=True)
    subprocess.run([*git, "commit", "-qm", "x", "--allow-empty"], check=True)
    commit = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True)
    remote.project.write("tool.sh", "")
    remote.write([shell("a", "echo {{ .git.commit }} && test ! -e tool.sh")], name="far")
    assert "(tool.sh)" in remote.apply("--folder", "", name="far").err
    assert remote.run("logs", "far", "a").out == commit
    assert "no folder" in remote.apply("--folder", "/no/such", name="far", code=1).err


def test_options_that_cannot_work_are_refused_by_name(remote, server):
    remote.write([noted("a")], name="refused")
    for flags, words in {
        "--watch --interval 1s": "--interval",
        "--no-wait --dry-run": "--no-wait",
        "--state s.db --no-wait": "--no-wait needs --server",
        "--state s.db --folder /": "--folder needs --server",
        f"--state s.db --server {server.url}": "--state",
        f"--server localhost:{server.port}": "URL",
        f"--server http://a:b@127.0.0.1:{server.port}": "no user or password",
        f"--server http://0.0.0.0:{server.port}": "use https",
    }.items():
        assert words in remote.apply(*flags.split(), name="refused", code=5).err
    assert "MUSTER_TOKEN" in remote.run("list", "--token", "x", code=2).err
    assert "MUSTER_TOKEN" in remote.run("list", env={"MUSTER_TOKEN": ""}, code=1).err
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        assert "no answer" in remote.run("list", "--server", url, code=4).err
    token = remote.project.write("token", f"\ufeff{server.admin.token}\r\n".encode())
    remote.run("list", "--token-file", token, env={"MUSTER_TOKEN": "wrong"})
    assert remote.ran() == []
