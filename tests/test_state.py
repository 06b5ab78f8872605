"""A state over its life: migrated, copied into PostgreSQL, and pruned."""

import json
import sqlite3
import subprocess
from contextlib import closing

import pytest

from harness import ROOT
from plans import Plans, action, eventually, execute, noted, shell
from postgres import PASSWORD, postgres_program
from server import Server

DAY = 24 * 60 * 60 * 1000


@pytest.fixture
def old(project):
    """Plans in a state of version 1, with their files."""
    plans = Plans(project)
    dump = (ROOT / "tests/state-version-1.sql").read_text()
    with closing(sqlite3.connect(plans.state)) as database:
        database.executescript(dump.replace("/srv/plans", str(project.folder)))
    for name, text in plans.sql("SELECT file, text FROM plan_sources"):
        project.write(name, text.encode())
    return plans


def check_old_state_goes_on(plans):
    listed = json.loads(plans.run("list", "--json").out)
    assert {plan["name"]: plan["status"] for plan in listed} == {
        "approved": "Waiting",
        "done": "Succeeded",
        "failed": "Failed",
        "killed": "Interrupted",
    }
    assert (
        "ok: 24 entries; the last has the hash 93b6b3cd" in plans.project.run("audit", "verify").out
    )
    assert plans.run("logs", "done", "once").out == "café\n"
    (plans.folder / "mended").touch()
    for name in "done", "failed", "approved":
        plans.apply(name=name)
    assert "p1/doubt" in plans.apply(name="killed", code=None).text
    assert plans.ran() == ["after"] and (plans.folder / "kept").exists()
    plans.write([shell("a", "echo new")])
    plans.apply()
    assert plans.sql("SELECT id FROM plans WHERE name = 'demo'") == [(6,)]
    plans.project.run("audit", "verify")


def test_a_state_of_version_1_opens_whole(old):
    check_old_state_goes_on(old)


def all_rows(address, tables):
    return {table: sorted(execute(address, f"SELECT * FROM {table}")) for table in tables}


@pytest.mark.slow
def test_a_state_is_copied_whole(old, postgres):
    url = postgres.new_state()
    assert PASSWORD not in old.project.run("state", "copy", old.state, url).text
    tables = [name for (name,) in old.sql("SELECT name FROM sqlite_schema WHERE type = 'table'")]
    tables = set(tables) - {"sqlite_sequence", "receipts"}
    assert all_rows(url, tables) == all_rows(old.state, tables)
    check_old_state_goes_on(Plans(old.project, url))
    assert "is not empty" in old.project.run("state", "copy", old.state, url, code=1).err


@pytest.mark.slow
def test_a_copy_is_whole_or_nothing(project, postgres):
    plans, url = Plans(project), postgres.new_state()
    copy = ["state", "copy", plans.state, url]
    assert "there is no state" in project.run(*copy, code=1).err
    assert "SQLite file first" in project.run("state", "copy", url, plans.state, code=5).err
    plans.write([shell("a", "seq 3")], [action("ask", "pause")])
    with plans.applying():
        plans.await_state("ask", "Waiting")
        assert "is in use" in project.run(*copy, code=1).err
    plans.sql("INSERT INTO logs VALUES (1 << 40, 1, 'p1/a', 1, 'no number', '')")
    project.run(*copy, code=1)
    assert execute(url, "SELECT count(*) FROM audit") == [(0,)]
    assert "ok: no entries" in project.run("audit", "verify", "--state", url).out
    plans.sql("UPDATE logs SET at = 1, text = text || x'61ff00620a'")
    plans.sql("UPDATE audit SET actor = 'nobody' WHERE id = 2")
    assert "entry 2 was changed" in project.run(*copy).err
    assert plans.run("logs", "demo", "--state", url).out == plans.run("logs", "demo").out


@pytest.mark.slow
def test_a_backup_is_restored(project, postgres):
    for name in "saved", "restored":
        postgres.administer(f"CREATE DATABASE {name} OWNER muster")
    saved, restored = postgres.url("saved"), postgres.url("restored")
    plans = Plans(project, saved)
    plans.write([noted("a")])
    plans.apply()
    anchor = plans.audit()[-1]["hash"]
    dump = subprocess.check_output([postgres_program("pg_dump"), "--format=custom", saved])
    subprocess.run([postgres_program("pg_restore"), "--dbname", restored], input=dump, check=True)
    plans.apply("--state", restored)
    assert plans.ran() == ["a"]
    project.run("audit", "verify", "--anchor", anchor, "--state", restored)


def grow_old(plans, days):
    plans.sql(f"UPDATE plans SET finished_at = finished_at - {days * DAY} WHERE finished_at > 0")
    plans.sql(f"UPDATE logs SET at = at - {days * DAY}")


def add_log_lines(plans, name, count):
    plans.sql(
        f"WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < {count})"
        " INSERT INTO logs (plan_id, action, attempt, at, text) SELECT plan_id, action, 1, at, text"
        f" FROM n, logs WHERE plan_id = (SELECT id FROM plans WHERE name = '{name}')"
    )


@pytest.mark.only_on("sqlite", "postgres")
def test_retention_removes_only_what_is_old_and_over(plans):
    def logged(name, *more, check=None):
        plans.write([shell("a", "echo line; touch made", check)], *more, name=name)

    def line_counts():
        joined = "plans LEFT JOIN logs ON plans.id = plan_id"
        return dict(plans.sql(f"SELECT name, count(logs.id) FROM {joined} GROUP BY name"))

    logged("healed", check="test -e made")
    logged("waits", [action("ask", "pause")])
    for name in "ancient", "aging", "recent":
        logged(name)
    plans.apply(name="healed")
    plans.apply(name="ancient")
    with plans.applying(name="waits"):
        plans.await_state("ask", "Waiting", name="waits")
    add_log_lines(plans, "ancient", 2500)
    grow_old(plans, 60)
    plans.apply(name="aging")
    add_log_lines(plans, "aging", 2500)
    grow_old(plans, 40)
    plans.apply(name="recent")
    before, entries = line_counts(), plans.audit()
    with Server(plans.project):
        pass
    assert line_counts() == before

    (folder,) = plans.folder.glob("**/*.d")
    (folder / "workspace-99").mkdir()
    (folder / "workspace-1").mkdir()
    plans.sql(
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < 1500)"
        " INSERT INTO deliveries SELECT 'old' || i, '', '', 1 FROM n"
        " UNION SELECT 'new', '', '', max(at) FROM logs"
    )
    ages = "{plans: 90d, logs: 720h, deliveries: 1d}"
    plans.project.write("muster.yml", f"server: {{retention: {ages}}}")
    with Server(plans.project):
        eventually(lambda: not (folder / "workspace-99").exists())
    assert line_counts() == {"healed": 0, "waits": 1, "aging": 0, "recent": 1}
    assert (folder / "workspace-1").exists()
    assert plans.sql("SELECT mark FROM deliveries") == [("new",)]
    after = plans.audit()
    assert after[: len(entries)] == entries
    assert [entry["plan"] for entry in after if entry["event"] == "Deleted"] == ["ancient"]
    counts = [int(it["detail"].split()[0]) for it in after if it["event"] == "LogsDeleted"]
    assert sum(counts) == 2502 and max(counts) <= 1000
    plans.project.run("audit", "verify")


@pytest.mark.parametrize(
    "text, complaint",
    [
        ("server: {retention: {plans: soon}}", "'soon' is not"),
        ("server: {retention: {plans: -1h}}", "'-1h' is not"),
        ("server: {retention: {plans: 90}}", "'90' is not a time with its unit"),
        ("server: {retention: 30d}", "server.retention must be a map"),
        ("server: {retention: {plan: 1d}}", "did you mean 'server.retention.plans'"),
        ("sever: {retention: {plans: 1d}}", "did you mean 'server'"),
    ],
)
def test_a_wrong_retention_is_refused(project, text, complaint):
    project.write("muster.yml", text)
    assert complaint in project.run("config", "dump", code=5).err
