"""What is special to a state in PostgreSQL: its address, outages, leases and the fence."""

import contextlib
import itertools
import json
import random
import shutil
import signal
import subprocess
import time

import pytest

from harness import BUILD, SANITIZER_REPORT
from plans import action, eventually, execute, noted, shell
from postgres import AS_OWNER, PASSWORD, Relay

pytestmark = [pytest.mark.only_on("postgres"), pytest.mark.slow]

UNTIL_GO = "until test -e go; do sleep 0.01; done"
SHORT_LEASE = {"MUSTER_STATE_LEASE": "1s"}


@pytest.fixture
def relay(postgres):
    with contextlib.closing(Relay(postgres)) as relay:
        yield relay


def events(plans):
    plans.project.run("audit", "verify")
    return [(entry["action"], entry["event"]) for entry in plans.audit()]


def await_output(process, text):
    eventually(lambda: text in process.log.read_text())


def test_the_store_passes_its_unit_tests(project, database):
    env = project.env | {"MUSTER_TEST_STATE": database}
    done = subprocess.run([BUILD / "unit-tests", "store_*"], env=env, capture_output=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert not SANITIZER_REPORT.search(done.stderr.decode())
    assert execute(database, "SELECT count(*) > 3000 FROM claims") == [(True,)]
    assert execute(database, "SELECT * FROM leases") == []


def test_each_way_to_name_the_state_and_its_password(plans, postgres):
    project, url = plans.project, plans.project.env.pop("MUSTER_STATE")
    bare = url.replace(f":{PASSWORD}", "")
    plans.write([shell("a", "env; tr '\\0' '\\n' < /proc/$PPID/environ; echo $RUN", check="false")])
    schema = plans.sql("SELECT current_schema()")[0][0]
    project.write("passwords", f"127.0.0.1:*:*:muster:{PASSWORD}\n", 0o600)
    project.write("named.yml", f"state: {url.replace('postgres:', 'postgresql:')}\n")
    project.write(
        "services",
        f"[one]\nhost=127.0.0.1\nport={postgres.port}\nuser=muster\npassword={PASSWORD}\n"
        f"options=-csearch_path={schema}\n",
    )
    ways = [
        ([], {"MUSTER_STATE": url}),
        ([], {"MUSTER_STATE": f"{bare}&password={PASSWORD}"}),
        (["--state", bare], {"PGPASSWORD": PASSWORD}),
        (["--state", bare], {"PGPASSFILE": "passwords"}),
        (["--state", "postgres://?service=one"], {"PGSERVICEFILE": "services"}),
        (["--state", url], {}),
        (["--config", "named.yml"], {}),
    ]
    for flags, env in ways:
        assert PASSWORD not in plans.apply(*flags, env=env, code=None).text
    project.env["MUSTER_STATE"] = url
    logs = plans.run("logs", "demo").out
    assert f"MUSTER_STATE={bare}\n" in logs and PASSWORD not in logs
    assert [entry["event"] for entry in plans.audit()].count("Applied") == len(ways)
    assert len(list((project.folder / "home/.local/state/muster").iterdir())) == 1
    for shown in plans.run("status", "other", code=1), project.run("config", "dump"):
        assert bare in shown.text and PASSWORD not in shown.text


def test_a_service_entry_wins_over_defaults_and_the_environment(project, postgres):
    entry = f"host=127.0.0.1\nport={postgres.port}\nuser=muster\npassword={PASSWORD}\n"
    project.write("services", f"[one]\n{entry}target_session_attrs=standby\n")
    env = {"PGSERVICEFILE": "services", "PGPASSWORD": "of-another-database"}
    run = project.run("plan", "list", "--state", "postgres://?service=one", env=env, code=4)
    assert "not in hot standby mode" in run.err


@pytest.mark.parametrize(
    "url, code, complaint",
    [
        ("postgres://muster:wrong-word@127.0.0.1:{port}/muster", 4, "authentication failed"),
        ("postgres://muster:{password}@127.0.0.1:{port}/none", 4, '"none" does not exist'),
        ("postgres://muster:{password}@127.0.0.1:1/muster", 4, "Connection refused"),
        ("postgres://muster:{password}@127.0.0.1:{port}/?sslmode=require", 4, "not support SSL"),
        ("postgres://muster:{password}@127.0.0.1/?colour=red", 1, "colour"),
        ("postgres://muster:{password}%zz@127.0.0.1/", 1, "percent escape"),
        ("postgres://muster:a@{password}@127.0.0.1/", 1, "%40"),
        ("postgres://muster:a/{password}@127.0.0.1/", 1, "%2F"),
        ("postgres://muster:a/b?{password}@127.0.0.1/", 1, "%3F"),
        ("postgres://muster@127.0.0.1/?password=a&{password}", 1, "percent escape"),
        ("mysql://muster:{password}@127.0.0.1/", 1, "or a postgres:// URL"),
    ],
)
def test_a_wrong_url_is_explained_without_its_password(project, postgres, url, code, complaint):
    url = url.format(port=postgres.port, password=PASSWORD)
    text = project.run("plan", "list", "--state", url, code=code).text
    assert complaint in text and PASSWORD not in text and "wrong-word" not in text


def test_tls_is_checked_as_the_url_asks(plans, postgres):
    for name in "server", "other":
        request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
        request += f" -subj /CN=127.0.0.1 -keyout {name}.key -out {name}.crt"
        subprocess.run(request.split(), cwd=postgres.folder / "data", check=True, **AS_OWNER)
        shutil.copy(postgres.folder / f"data/{name}.crt", plans.folder)
    postgres.stop()
    postgres.start("ssl=on")
    try:
        plans.write([shell("a", "yes 0123456789 | head -c 500000")])
        checked = f"{plans.url}&sslmode=verify-full&sslrootcert="
        assert "verify failed" in plans.apply("--state", f"{checked}other.crt", code=4).err
        plans.apply("--state", f"{checked}server.crt")
        assert len(plans.run("logs", "demo", "a", "--state", f"{checked}server.crt").out) > 499999
    finally:
        postgres.stop()


def test_a_database_that_cannot_hold_all_text_is_refused(project, postgres):
    postgres.administer("CREATE DATABASE latin OWNER muster ENCODING LATIN1 TEMPLATE template0")
    assert "UTF8" in project.run("plan", "list", "--state", postgres.url("latin"), code=1).err


def test_an_object_may_have_a_very_long_name(plans):
    name = random.Random(1).randbytes(5000).hex()
    for plan, ending in ("first", "a"), ("second", "b"), ("third", "b"):
        spec = {"script": ":", "check": "true", "object": name + ending}
        plans.write([action("a", "shell", spec)], name=plan)
        plans.apply(name=plan)
    statuses = [plans.status(plan)["status"] for plan in ("first", "second", "third")]
    assert statuses == ["Succeeded", "Superseded", "Succeeded"]


def test_processes_that_start_at_once_make_one_schema(plans):
    names = [f"plan{number}" for number in range(6)]
    for name in names:
        plans.write([noted("a")], name=name)
    with contextlib.ExitStack() as stack:
        processes = [stack.enter_context(plans.applying(name=name)) for name in names]
        assert [process.wait(60) for process in processes] == [0] * len(names)
    assert len(events(plans)) == 4 * len(names)


@pytest.mark.parametrize("lost", ["answer", "request"])
def test_a_commit_is_stored_once_when_its_connection_breaks(plans, relay, lost):
    names = [f"a{number}" for number in range(4)]
    plans.write(*([noted(name, f"echo {name}; {UNTIL_GO}")] for name in names))
    counter, cut = itertools.count(), []

    def cuts(data, is_answer):
        if lost == "answer":
            cut.append(is_answer and b"COMMIT\0" in data)
        else:
            cut.append(not is_answer and b"Succeeded" in data and next(counter) % 5 in (0, 2))
        return cut[-1]

    with plans.applying("--state", relay.reroute(plans.url)) as process:
        eventually((plans.folder / "ran").exists)
        relay.cuts = cuts
        (plans.folder / "go").touch()
        assert process.wait(60) == 0, process.log.read_text()
    assert sum(cut) >= len(names) and plans.ran() == names
    assert [event for name, event in events(plans) if name] == ["Running", "Succeeded"] * len(names)
    assert [line.split()[-1] for line in plans.run("logs", "demo").out.splitlines()] == names


def test_an_outage_longer_than_the_lease_only_pauses_work(plans, postgres):
    slow = noted("slow", "until test -e back; do sleep 0.01; done")
    plans.write([noted("a", UNTIL_GO), slow, noted("b", dependsOn=["a"])], [action("ask", "pause")])
    with plans.applying(env=SHORT_LEASE) as process:
        eventually(lambda: plans.sql("SELECT 1") and (plans.folder / "ran").exists())
        postgres.stop(crash=True)
        (plans.folder / "go").touch()
        await_output(process, "work pauses")
        time.sleep(1.2)
        assert sorted(plans.ran()) == ["a", "slow"]
        postgres.start()
        (plans.folder / "back").touch()
        plans.await_state("ask", "Waiting")
        assert plans.ran() == ["b"]
        assert "already being run" in plans.apply(code=1).err
        plans.run("approve", "demo")
        assert process.wait(60) == 0, process.log.read_text()
    assert set(plans.states().values()) == {"Succeeded"}


@pytest.mark.parametrize("lack", ["disk_full", "out_of_memory"])
def test_a_full_database_only_pauses_work(plans, lack):
    plans.write([noted("a", UNTIL_GO)], [noted("b")])
    with plans.applying() as process:
        eventually((plans.folder / "ran").exists)
        plans.sql(
            "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql"
            f" AS 'BEGIN RAISE {lack}; END';"
            "CREATE TRIGGER is_full BEFORE INSERT ON audit EXECUTE FUNCTION refuse()"
        )
        (plans.folder / "go").touch()
        await_output(process, "work pauses")
        plans.sql("DROP TRIGGER is_full ON audit")
        assert process.wait(60) == 0, process.log.read_text()
    assert plans.ran() == ["a", "b"]


def test_a_shared_session_is_blamed_on_the_pooler(plans):
    plans.write([noted("a")])
    plans.apply()
    plans.sql(
        "CREATE FUNCTION clash() RETURNS trigger LANGUAGE plpgsql"
        " AS 'BEGIN RAISE duplicate_prepared_statement; END';"
        "CREATE TRIGGER is_shared BEFORE INSERT ON audit EXECUTE FUNCTION clash()"
    )
    assert "a pooler must be in session mode" in plans.apply(code=1).err


def test_a_frozen_process_that_wakes_up_cannot_write(plans):
    plans.write([noted("a", f"{UNTIL_GO}; touch ended")], [noted("b")], onFailure="continue")
    with plans.applying(env=SHORT_LEASE) as frozen:
        eventually((plans.folder / "ran").exists)
        frozen.send_signal(signal.SIGSTOP)
        try:
            (plans.folder / "go").touch()
            plans.await_state("a", "Interrupted")
            plans.apply(code=None)
            before = events(plans), plans.status()
        finally:
            frozen.send_signal(signal.SIGCONT)
        assert frozen.wait(60) == 1 and "lost the plan" in frozen.log.read_text()
    assert (events(plans), plans.status()) == before
    assert plans.states() == {"a": "Interrupted", "b": "Succeeded"} and plans.ran() == ["a", "b"]


def test_a_writer_that_falls_silent_does_not_block_the_others(plans, relay):
    plans.write([noted("a")], name="silent")
    plans.write([noted("b")])
    stalled = []

    def stalls(data, is_answer):
        if not stalled and not is_answer and b"Succeeded" in data:
            stalled.append(True)
            return "stall"

    relay.cuts = stalls
    with plans.applying("--state", relay.reroute(plans.url), name="silent") as silent:
        eventually(lambda: stalled)
        plans.apply(env=SHORT_LEASE)
        assert silent.wait(60) == 0
    listed = json.loads(plans.run("list", "--json").out)
    assert [plan["status"] for plan in listed] == ["Succeeded"] * 2 and len(events(plans)) == 8


def test_a_lock_that_the_database_has_forgotten_is_lost(plans, postgres):
    plans.write([noted("a", UNTIL_GO)], [noted("b")])
    with plans.applying() as process:
        eventually((plans.folder / "ran").exists)
        plans.sql("DELETE FROM locks")
        postgres.stop()
        postgres.start()
        (plans.folder / "go").touch()
        assert process.wait(60) == 1 and "lost the plan" in process.log.read_text()
    assert plans.ran() == ["a"]
