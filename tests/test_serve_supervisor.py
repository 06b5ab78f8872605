"""How the server takes plans up, resumes them and keeps them healed."""

import os
import signal

import pytest

from plans import action, eventually, noted, shell
from server import metric

UNTIL_GO = "while [ ! -e go ]; do sleep 0.01; done"


# It is harmless while the plan is loaded, when no action has a status yet.
ENDLESS = (
    '{{ if eq .actions.first.status "Succeeded" }}'
    '{{ range until 100000 }}{{ $hash := bcrypt "x" }}{{ end }}{{ end }}true'
)


def keeps(name, path, text="x"):
    return shell(name, f"echo {text} > {path}; echo {name} >> ran", f"grep -qx {text} {path}")


class Served:
    def __init__(self, plans, server):
        self.plans, self.server = plans, server

    def submit(self, *phases, name="demo", **options):
        body = {"text": self.plans.write(*phases, name=name).read_text()}
        body["folder"] = str(self.plans.folder)
        return self.server.admin.post("/api/v1/plans", body, **options)

    def status(self, name="demo"):
        return self.server.admin.get(f"/api/v1/plans/{name}").json

    def await_status(self, status, name="demo"):
        eventually(lambda: self.status(name)["status"] == status)


@pytest.fixture
def served(plans, serve):
    def start(*flags):
        rate = {"MUSTER_SERVER_HEALING_RATE": "200"}
        return Served(plans, serve("--interval", "20ms", *flags, env=rate))

    return start


def test_a_finished_plan_is_healed_without_being_held(plans, served):
    here = served()
    here.submit([keeps("page", "page"), noted("after", dependsOn=["page"])])
    here.await_status("Succeeded")
    assert plans.ran() == ["page", "after"]
    eventually(lambda: metric(here.server, "muster_driven_plans") == 0)
    for _ in range(2):
        (plans.folder / "page").unlink()
        eventually(
            lambda: (plans.folder / "ran").exists() and here.status()["status"] == "Succeeded"
        )
        here.server.stop()
        assert plans.ran() == ["page"]
        here.server.start()
    assert [entry["event"] for entry in plans.audit()].count("Applied") == 1


def test_healing_that_fails_goes_on_until_it_works(plans, served):
    here = served()
    here.submit([shell("page", "[ ! -e blocked ] && touch page", "test -e page")])
    here.await_status("Succeeded")
    (plans.folder / "blocked").touch()
    (plans.folder / "page").unlink()
    here.await_status("Failed")
    (plans.folder / "blocked").unlink()
    here.await_status("Succeeded")


def test_two_releases_do_not_undo_each_other(plans, served):
    here = served()
    for name, path, text in (("other", "own", "1"), ("v1", "release", "1"), ("v2", "release", "2")):
        here.submit([keeps("deploy", path, text)], name=name)
        here.await_status("Succeeded", name)
    here.await_status("Superseded", "v1")
    assert (plans.folder / "release").read_text() == "2\n"
    latest = "SELECT max(started_at) FROM actions"
    eventually(lambda: plans.sql(f"SELECT 1 FROM actions WHERE confirmed_at = ({latest})"))
    (plans.folder / "own").unlink()
    eventually((plans.folder / "own").exists)


def test_with_no_heal_nothing_is_restored(plans, served):
    here = served("--no-heal")
    here.submit([keeps("page", "page")])
    here.await_status("Succeeded")
    (plans.folder / "page").unlink()
    here.submit([shell("wait", "sleep 0.2")], name="later")
    here.await_status("Succeeded", "later")
    assert not (plans.folder / "page").exists()


def test_local_commands_take_over_a_plan_that_is_only_healed(plans, served):
    here = served()
    here.submit([keeps("page", "page")])
    here.await_status("Succeeded")
    for _ in range(3):
        plans.apply()
    assert "already ended" in plans.run("cancel", "demo", code=1).err
    plans.run("delete", "demo")
    here.server.admin.get("/api/v1/plans/demo", status=404)


def test_a_plan_in_the_foreground_is_left_alone_and_adopted_when_that_dies(plans, served):
    here = served()
    phases = [noted("first")], [action("ask", "pause")], [noted("last")]
    plans.write(*phases)
    with plans.applying() as process:
        plans.await_state("ask", "Waiting")
        assert "already being run" in here.submit(*phases, status=409).json["error"]
        process.send_signal(signal.SIGKILL)
    here.server.admin.post("/api/v1/plans/demo/approve", {})
    here.await_status("Succeeded")
    assert plans.ran() == ["first", "last"]


def test_new_content_waits_for_running_actions_and_the_same_content_joins(plans, served):
    here = served()
    slow = noted("slow", UNTIL_GO)
    here.submit([slow], [noted("old")])
    plans.await_state("slow", "Running")
    here.submit([slow], [noted("old")])
    assert here.status()["status"] == "Running"
    here.submit([slow], [noted("new")])
    assert here.status()["status"] == "Pending"
    (plans.folder / "go").touch()
    here.await_status("Succeeded")
    assert plans.ran() == ["slow", "new"]


def test_a_cancellation_also_stops_the_content_that_waits(plans, served):
    here = served()
    here.submit([noted("slow", UNTIL_GO)])
    plans.await_state("slow", "Running")
    here.submit([noted("new")])
    here.server.admin.post("/api/v1/plans/demo/cancel")
    here.server.stop()
    here.server.start()
    here.submit([noted("later")], name="later")
    here.await_status("Succeeded", "later")
    assert (here.status()["status"], plans.ran()) == ("Cancelled", ["slow", "later"])


def test_all_plans_share_the_limit_and_none_starts_without_room(plans, served):
    here = served("--parallel", "2")
    for number in range(6):
        here.submit([noted(f"a{number}", UNTIL_GO)], name=f"p{number}")
    eventually(lambda: metric(here.server, "muster_driven_plans") == 6)
    assert len(plans.sql("SELECT 1 FROM actions WHERE status = 'Running'")) == 2
    here.server.kill()
    (plans.folder / "go").touch()
    here.server.start()
    eventually(lambda: len(plans.sql("SELECT 1 FROM plans WHERE finished_at > 0")) == 6)
    ends = sorted(here.status(f"p{number}")["status"] for number in range(6))
    assert ends == ["Failed"] * 2 + ["Succeeded"] * 4
    assert sorted(plans.ran()) == [f"a{number}" for number in range(6)]


@pytest.mark.parametrize(
    "slow",
    [noted("slow", when=ENDLESS), action("slow", "pause", {"message": ENDLESS})],
    ids=["when", "approval"],
)
def test_an_endless_template_holds_up_no_other_plan_and_can_be_cancelled(plans, served, slow):
    here = served()
    here.submit([noted("first")], [slow], name="stuck")
    plans.await_state("first", "Succeeded", "stuck")
    here.submit([noted("other")])
    here.await_status("Succeeded")
    assert here.server.admin.post("/api/v1/plans/stuck/cancel").json["status"] == "Cancelled"
    here.submit([noted("first")], [slow | {"timeout": "50ms"}], name="timed")
    here.await_status("Failed", "timed")
    assert "timed out" in here.status("timed")["message"]


def test_a_plan_that_is_being_loaded_at_sigterm_runs_after_the_restart(served):
    here = served()
    here.submit([shell("slow", ': {{ $hash := bcrypt "x" }}')])
    here.server.stop()
    here.server.start()
    here.await_status("Succeeded")


def test_a_secret_in_a_pipe_holds_up_no_other_plan(plans, served):
    here = served()
    os.mkfifo(plans.folder / "pipe")
    text = plans.write([noted("only")], secrets={"key": {"file": "pipe"}}).read_text()
    here.server.admin.post("/api/v1/plans", {"text": text, "folder": str(plans.folder)})
    here.await_status("Succeeded")


def test_a_plan_that_waits_for_room_can_be_cancelled(plans, served):
    here = served("--parallel", "1")
    here.submit([noted("slow", UNTIL_GO)], name="busy")
    plans.await_state("slow", "Running", "busy")
    here.submit([noted("never")])
    here.await_status("Running")
    assert here.server.admin.post("/api/v1/plans/demo/cancel").json["status"] == "Cancelled"
    (plans.folder / "go").touch()


def test_actions_do_not_inherit_the_secrets_of_the_server(plans, serve):
    plans.project.write("own.yml", "executors: {x: {url: 'http://127.0.0.1:1', token: {env: ONE}}}")
    hidden = dict.fromkeys(["ONE", "TWO", "MUSTER_TOKEN"], "hush")
    here = Served(plans, serve("--config", "own.yml", env=hidden | {"THREE": "plain"}))
    phase = [shell("show", "env > seen")]
    template = {"text": plans.write(phase).read_text(), "webhook": {"secret": {"env": "TWO"}}}
    here.server.admin.put("/api/v1/templates/any", template)
    here.submit(phase)
    here.await_status("Succeeded")
    seen = (plans.folder / "seen").read_text()
    assert "THREE=plain" in seen and "hush" not in seen


def test_a_plan_that_the_server_may_not_run_fails_with_the_reason(plans, serve):
    plans.write([action("ask", "pause")], [noted("last")])
    with plans.applying():
        plans.await_state("ask", "Waiting")
    plans.project.write("strict.yml", "allowed_executors: [pause]")
    here = Served(plans, serve("--config", "strict.yml"))
    here.await_status("Failed")
    assert "it cannot run here" in here.status()["message"]


def test_a_plan_without_a_folder_gets_a_workspace_until_it_is_deleted(plans, served):
    here = served()
    text = plans.write([shell("where", f"touch made; pwd > {plans.folder}/where")]).read_text()
    here.server.admin.post("/api/v1/plans", data=text)
    here.await_status("Succeeded")
    workspace = plans.folder / (plans.folder / "where").read_text().strip()
    assert workspace != plans.folder and (workspace / "made").exists()
    here.server.admin.delete("/api/v1/plans/demo")
    assert not workspace.exists()
