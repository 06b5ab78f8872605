"""Writes and applies plans. `Plans(project)` keeps its state in the project's folder."""

import json
import signal
import sqlite3
import subprocess
import time
from contextlib import closing, contextmanager

import psycopg2
import yaml

from harness import SANITIZER_REPORT, command_line


def action(name, executor, spec=None, **fields):
    return {"name": name, "executor": executor, **({"spec": spec} if spec else {}), **fields}


def shell(name, script, check=None, **fields):
    return action(
        name, "shell", {"script": script, **({"check": check} if check else {})}, **fields
    )


def noted(name, then=":", **fields):
    """A one-shot that adds its name to the file that `Plans.ran` reads."""
    return shell(name, f"echo {name} >> ran; {then}", **fields)


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never came to pass"
        time.sleep(0.01)
    return result


def execute(address, statement):
    """Runs SQL on a SQLite file or on PostgreSQL, and gives its rows."""
    if isinstance(address, str):
        connection = psycopg2.connect(address)
        connection.autocommit = True
    else:
        connection = sqlite3.connect(address, isolation_level=None)
    with closing(connection):
        cursor = connection.cursor()
        cursor.execute(statement)
        return cursor.fetchall() if cursor.description else None


class Plans:
    def __init__(self, project, url=None):
        self.project = project
        self.folder = project.folder
        self.state = project.folder / "state.db"
        self.url = url
        project.env["MUSTER_STATE"] = url or str(self.state)

    def sql(self, statement):
        return execute(self.url or self.state, statement)

    def has_state(self):
        if self.url:
            return self.sql("SELECT to_regclass('plans') IS NOT NULL")[0][0]
        return self.state.exists() and bool(self.sql("SELECT 1 FROM sqlite_schema"))

    def erase_state(self):
        if self.url:
            ((schema,),) = self.sql("SELECT current_schema()")
            self.sql(f"DROP SCHEMA {schema} CASCADE; CREATE SCHEMA {schema}")
        self.state.unlink(missing_ok=True)

    def use(self, server):
        """From now on the commands ask this server, as its admin."""
        self.project.env |= {"MUSTER_SERVER": server.url, "MUSTER_TOKEN": server.admin.token}
        return self

    def write(self, *phases, name="demo", **spec):
        """Each phase is a list of actions. They are called p1, p2..."""
        spec["phases"] = [
            {"name": f"p{number}", "actions": actions} for number, actions in enumerate(phases, 1)
        ]
        plan = {"apiVersion": "planifest.io/v1alpha1", "kind": "Plan", "metadata": {"name": name}}
        text = yaml.safe_dump(plan | {"spec": spec}, sort_keys=False)
        return self.project.write(f"{name}.yaml", text.encode())

    def run(self, *arguments, **options):
        return self.project.run("plan", *arguments, **options)

    def apply(self, *arguments, name="demo", **options):
        return self.run("apply", f"{name}.yaml", *arguments, **options)

    @contextmanager
    def started(self, *arguments, env=None):
        """Runs `muster plan ARGUMENTS` alongside. Its output is in the file `process.log`."""
        log = self.folder / f"driver-{time.monotonic_ns()}.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                command_line("plan", *arguments),
                cwd=self.folder,
                env=self.project.env | (env or {}),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        process.log = log
        try:
            yield process
        finally:
            process.send_signal(signal.SIGTERM)
            process.wait(60)
        assert not SANITIZER_REPORT.search(log.read_text()), log.read_text()

    def applying(self, *arguments, name="demo", **options):
        return self.started("apply", f"{name}.yaml", *arguments, **options)

    def status(self, name="demo"):
        """With times and outputs; None before the plan is stored."""
        run = self.run("status", name, "--details", code=None)
        return json.loads(run.out) if run.code == 0 else None

    def actions(self, name="demo"):
        """By their own names."""
        found = self.status(name) or {"actions": []}
        return {entry["name"].split("/")[1]: entry for entry in found["actions"]}

    def states(self, name="demo"):
        return {own: entry["status"] for own, entry in self.actions(name).items()}

    def await_state(self, own_name, state, name="demo", seconds=60):
        eventually(lambda: self.states(name).get(own_name) == state, seconds)

    def audit(self):
        return json.loads(self.project.run("audit", "list", "--json").out)

    def ran(self):
        """What `noted` actions have run since this was last asked."""
        path = self.folder / "ran"
        names = path.read_text().split() if path.exists() else []
        path.unlink(missing_ok=True)
        return names
