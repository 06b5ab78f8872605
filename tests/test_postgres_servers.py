"""Several servers on one PostgreSQL."""

import http.client
import random
import signal
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest

from plans import action, eventually, shell
from postgres import Relay

pytestmark = [pytest.mark.only_on("postgres"), pytest.mark.slow]


def noting(plans, name, step, then=":", **fields):
    return shell(step, f"echo {name}/{step} >> {plans.folder}/ran; {then}", **fields)


def ran_so_far(plans):
    path = plans.folder / "ran"
    return path.read_text().split() if path.exists() else []


@contextmanager
def frozen(server):
    server.process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        server.process.send_signal(signal.SIGCONT)


def test_any_server_takes_a_request_for_a_plan_that_another_drives(plans, serve):
    first, second = serve(), serve()
    admin = second.client(first.admin.token)
    text = plans.write([action("ask", "pause")], [noting(plans, "demo", "after")]).read_text()
    with frozen(second):
        first.admin.post("/api/v1/plans", data=text)
        plans.await_state("ask", "Waiting")
    with admin.events("/api/v1/audit/events") as events:
        admin.post("/api/v1/plans/demo/approve", {})
        events.until(lambda it: (it.data.get("event"), it.data.get("action")) == ("Succeeded", ""))
    assert plans.ran() == ["demo/after"]
    assert plans.sql("SELECT driver FROM plans")[0][0].endswith(f" {first.process.pid}")


def test_a_list_takes_a_few_round_trips(plans, serve, postgres):
    plans.write([shell("a", "true")])
    plans.apply()
    plans.sql(
        "INSERT INTO plans (name, digest, seniority, round, status, message, started_at,"
        " finished_at, driver, cancelled_by) SELECT 'old' || n, '', 0, 0, 'Failed', '', n, n,"
        " '', '' FROM generate_series(1, 150) AS n"
    )
    with closing(Relay(postgres)) as relay:
        server, answers = serve("--state", relay.reroute(plans.url)), []
        relay.cuts = lambda data, is_answer: answers.append(is_answer and b"SELECT" in data)
        page = server.admin.get("/api/v1/plans?limit=120").json
        assert sum(answers) < 60
        rest = server.admin.get(f"/api/v1/plans?cursor={page['next']}").json
        server.stop()
    shown = page["items"] + rest["items"]
    assert [plan["name"] for plan in shown] == ["demo", *(f"old{n}" for n in range(150, 0, -1))]
    assert [plan["counts"] for plan in shown[:2]] == [{"Succeeded": 1}, {}]


def test_an_outage_is_a_503_and_no_more(plans, serve, postgres):
    server = serve()
    server.admin.get("/api/v1/plans")
    text = plans.write([noting(plans, "demo", "a")]).read_text()
    postgres.stop()
    server.admin.post("/api/v1/plans", data=text, status=503)
    stranger = server.client(server.admin.token[:-1] + "x").get("/api/v1/plans", status=None)
    assert stranger.status in (401, 503) and str(postgres.port) not in stranger.text
    postgres.start()
    server.admin.post("/api/v1/plans", data=text)
    plans.await_state("a", "Succeeded")


def submit(servers, token, text, chance):
    """As a client behind a load balancer would, until a server says that it has the plan."""
    while True:
        connection = http.client.HTTPConnection("127.0.0.1", chance.choice(servers).port, timeout=3)
        try:
            connection.request("POST", "/api/v1/plans", text, {"Authorization": f"Bearer {token}"})
            reply = connection.getresponse()
            if reply.status != 503:
                assert reply.status < 300, reply.read()
                return
        except (OSError, http.client.HTTPException):
            pass
        finally:
            connection.close()
        time.sleep(0.05)


def test_300_plans_outlast_kills_freezes_and_restarts(plans, serve, postgres):
    plans.project.env["MUSTER_STATE_LEASE"] = "2s"
    servers = [serve("--parallel", "6") for _ in range(3)]
    token, chance = servers[0].admin.token, random.Random(11)
    names, steps = [f"plan{number}" for number in range(300)], ["one", "two"]

    def text_of(name):
        made = f"{plans.folder}/{name}.made"
        phases = [[noting(plans, name, step, "sleep 0.05")] for step in steps]
        kept = shell("kept", f"touch {made}", check=f"test -e {made}")
        return plans.write(*phases, [kept], name=name, onFailure="continue").read_text()

    def kill(server):
        server.kill()
        server.start()

    def freeze(server):
        with frozen(server):
            mine = f"SELECT 1 FROM leases WHERE process = {server.process.pid}"
            eventually(lambda: not plans.sql(mine))

    def restart(crash):
        postgres.stop(crash)
        postgres.start()

    faults = [(kill, servers[0]), (freeze, servers[1]), (restart, False)]
    faults += [(kill, servers[2]), (restart, True), (freeze, servers[0]), (kill, servers[1])]
    with ThreadPoolExecutor(4) as clients:
        submissions = []
        for number, (fault, argument) in enumerate(faults):
            for name in names[number :: len(faults)]:
                submissions.append(clients.submit(submit, servers, token, text_of(name), chance))
            goal = (number + 0.3) * len(names) * len(steps) / len(faults)
            eventually(lambda: len(ran_so_far(plans)) > goal)
            fault(argument)
        for submission in submissions:
            submission.result()
    unfinished = "SELECT name FROM plans WHERE status IN ('Pending', 'Running', 'Waiting')"
    eventually(lambda: not plans.sql(unfinished), 120)

    assert sorted(name for (name,) in plans.sql("SELECT name FROM plans")) == sorted(names)
    joined = "actions JOIN plans ON plans.id = plan_id"
    states = dict(
        plans.sql(f"SELECT plans.name || substr(actions.name, 3), actions.status FROM {joined}")
    )
    ran = Counter(ran_so_far(plans))
    one_shots = {f"{name}/{step}" for name in names for step in steps}
    in_doubt = {name for name in one_shots if states[name] == "Interrupted"}
    assert set(ran.values()) == {1} and one_shots - in_doubt <= set(ran)
    assert {
        name: state for name, state in states.items() if state != "Succeeded"
    }.keys() == in_doubt
    assert all((plans.folder / f"{name}.made").exists() for name in names)
    assert 0 < len(in_doubt) < 150, "the faults met no running action, or too many"
    plans.project.run("audit", "verify")
