"""The server under slow clients, floods and signals. Its plans must go on."""

import contextlib
import json
import os
import re
import select
import signal
import socket
import struct
from concurrent.futures import ThreadPoolExecutor

from plans import action, eventually, noted, shell
from server import metric, open_socket, read_to_end

PLANS = "/api/v1/plans"


def head(server, method, target, more=""):
    lines = f"{method} {target} HTTP/1.1\r\nHost: localhost\r\n{more}"
    return f"{lines}Authorization: Bearer {server.admin.token}\r\n\r\n".encode()


def submission(plans, *actions, name="demo"):
    return {"text": plans.write(list(actions), name=name).read_text(), "folder": str(plans.folder)}


def submit(server, plans, *actions, name="demo"):
    server.admin.post(PLANS, submission(plans, *actions, name=name), status=201)


def await_status(server, status, name="demo"):
    eventually(lambda: server.admin.get(f"{PLANS}/{name}").json["status"] == status)


def held(name="held"):
    """An action that says that it has begun, and then waits for the file `go`."""
    return shell(name, "touch begun; until [ -e go ]; do sleep 0.02; done")


def is_closed(connection):
    try:
        return bool(select.select([connection], [], [], 0)[0]) and not connection.recv(1)
    except ConnectionError:
        return True


def test_slow_clients_are_cut_off_while_plans_run(plans, serve):
    server = serve(env={"MUSTER_SERVER_CLIENT_TIMEOUT": "1"})
    submit(server, plans, shell("loud", "head -c 12000000 /dev/zero | tr '\\0' x | fold -w 4000"))
    await_status(server, "Succeeded")
    silent = open_socket(server)
    in_headers = open_socket(server, b"GET /healthz HTTP/1.1\r\nA: ")
    in_body = open_socket(server, head(server, "POST", PLANS, "Content-Length: 100000\r\n"))
    deaf_to_answers = open_socket(server, head(server, "GET", "/app.js") * 400)
    deaf_to_events = open_socket(server, head(server, "GET", f"{PLANS}/demo/logs/events?after=0"))
    submit(server, plans, noted("meanwhile"), name="other")

    def have_all_been_cut_off():
        for dripping in in_headers, in_body:
            with contextlib.suppress(ConnectionError):
                dripping.send(b"a")
        return metric(server, "muster_http_connections") == 1

    eventually(have_all_been_cut_off)
    assert all(map(is_closed, (silent, in_headers, in_body)))
    assert metric(server, "muster_http_streams") == 0
    await_status(server, "Succeeded", "other")
    deaf_to_answers.close(), deaf_to_events.close()


def test_strangers_lose_their_connections_first_and_streams_are_limited(serve):
    server = serve(env={"MUSTER_SERVER_MAX_CONNECTIONS": "8"})
    known = server.connect()
    known.request("GET", "/metrics", headers=server.admin.headers)
    known.getresponse().read()
    streams = [server.admin.events("/api/v1/audit/events") for _ in range(4)]
    assert server.admin.get("/api/v1/events", status=429).headers["Retry-After"] == "1"
    server.process.send_signal(signal.SIGSTOP)  # so that it finds them all at once
    strangers = [open_socket(server, b"GET /") for _ in range(50)]
    server.process.send_signal(signal.SIGCONT)
    eventually(lambda: sum(map(is_closed, strangers)) >= 47)
    known.request("GET", "/metrics", headers=server.admin.headers)
    assert known.getresponse().status == 200
    server.client("wrong").get("/metrics", status=401)
    for stream in streams:
        assert stream.until("entry").data["event"] == "Refused"
        stream.close()
    eventually(lambda: metric(server, "muster_http_streams") == 0)


def test_bodies_that_never_end_take_bounded_memory(server):
    start = head(server, "POST", PLANS, f"Content-Length: {1 << 20}\r\n") + b" " * 1_000_000
    unfinished = []
    for _ in range(100):
        with contextlib.suppress(ConnectionError):
            unfinished.append(open_socket(server, start))
    eventually(lambda: metric(server, "muster_http_connections") < 70)
    for connection in unfinished:
        connection.close()


def test_clients_may_vanish_at_any_moment(server):
    requests = [head(server, "GET", target) for target in (PLANS, "/api/v1/events", "/app.js")]
    requests.append(b"GET /healthz HTTP/1.1\r\nContent-Length: 99999999999\r\n\r\n")
    for number in range(200):
        request = requests[number % len(requests)]
        with open_socket(server, request if number % 7 else request[:20]) as connection:
            if number % 3:
                connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            if number % 5 == 0 and number % 7:
                connection.recv(1)
    eventually(lambda: metric(server, "muster_http_connections") == 1)
    eventually(lambda: metric(server, "muster_http_streams") == 0)


def statuses_of(server, token, count):
    request = (
        f"GET {PLANS} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n".encode()
    )
    with open_socket(server) as connection, ThreadPoolExecutor(1) as pool:
        pool.submit(
            connection.sendall,
            (request + b"\r\n") * (count - 1) + request + b"Connection: close\r\n\r\n",
        )
        return [int(status) for status in re.findall(rb"HTTP/1.1 (\d+)", read_to_end(connection))]


def test_a_flood_of_strangers_locks_nobody_out_and_fills_no_disk(plans, serve):
    server = serve()
    statuses = statuses_of(server, "wrong", 1500)
    assert statuses[0] == 401 and statuses.count(429) > 800 and set(statuses) == {401, 429}
    assert set(statuses_of(server, server.admin.token, 1500)) == {200}
    server.anonymous.get("/healthz")
    server.anonymous.get("/")
    assert len(plans.audit()) < 300


def test_a_token_that_floods_is_slowed_alone(serve):
    server = serve(env={"MUSTER_SERVER_REQUEST_RATE": "2"})
    statuses = statuses_of(server, server.token("greedy", "readonly"), 100)
    assert statuses[:10] == [200] * 10 and statuses.count(429) > 50
    server.admin.get(PLANS)


def test_slow_requests_hold_up_no_others_and_end_at_their_deadline(plans, serve):
    server = serve(env={"MUSTER_SERVER_REQUEST_TIMEOUT": "2"})
    endless = submission(plans, shell("a", "true", check="echo >> begun; sleep 600"))
    client = server.admin
    with ThreadPoolExecutor(12) as pool:
        slow = [
            pool.submit(client.post, f"{PLANS}/dry-run", endless, status=None) for _ in range(12)
        ]
        eventually((plans.folder / "begun").exists)
        client.get(PLANS)
        client.get("/healthz")
        assert not any(request.done() for request in slow)
        assert {request.result().status for request in slow} == {504}
        assert "took over 2 seconds" in slow[0].result().json["error"]


def test_a_quiet_stream_is_kept_alive_until_its_token_expires(plans, serve):
    server = serve()
    brief = server.client(server.token("brief", "readonly"))
    with server.admin.events("/api/v1/events") as quiet, brief.events("/api/v1/events") as events:
        quiet.until("ready")
        events.until("ready")
        plans.sql("UPDATE credentials SET expires_at = 1 WHERE name = 'brief'")
        (last,) = events
        assert last.name == "failure" and "expired" in last.data["error"]
        assert quiet.response.readline() == b": alive\n"
    assert "expired" in plans.audit()[-1]["detail"]


def test_sigterm_drains(plans, serve):
    server = serve()
    submit(server, plans, held(), noted("later", dependsOn=["held"]))
    eventually((plans.folder / "begun").exists)
    body = json.dumps(submission(plans, noted("late"), name="late")).encode()
    more = (
        f"Content-Length: {len(body)}\r\nContent-Type: application/json\r\nExpect: 100-continue\r\n"
    )
    under_way = open_socket(server, head(server, "POST", PLANS, more))
    assert b"100 Continue" in under_way.recv(100)
    with server.admin.events("/api/v1/events") as events:
        server.process.terminate()
        assert "failure" not in [event.name for event in events]
    assert server.anonymous.get("/healthz", status=503).headers["Retry-After"]
    server.admin.get(PLANS, status=503)
    assert server.anonymous.post("/api/v1/callbacks/unknown", {}, status=None).status != 503
    under_way.sendall(body)
    assert read_to_end(under_way).startswith(b"HTTP/1.1 201")
    plans.project.write("go", "")
    server.wait()
    assert plans.states()["held"] == "Succeeded" and plans.ran() == []
    server.start()
    await_status(server, "Succeeded")
    await_status(server, "Succeeded", "late")
    assert sorted(plans.ran()) == ["late", "later"]


def test_draining_waits_neither_for_an_endless_action_nor_for_a_slow_client(plans, serve):
    server = serve("--drain-timeout", "1s")
    submit(server, plans, held())
    with open_socket(server, b"GET /"):
        eventually((plans.folder / "begun").exists)
        server.stop()
    assert plans.states()["held"] != "Succeeded"


def test_what_was_acknowledged_survives_kill_9(plans, serve):
    server = serve()
    names = [f"plan{number}" for number in range(20)]
    for name in names:
        submit(server, plans, action("ask", "pause"), name=name)
    server.kill()
    server.start()
    for name in names:
        await_status(server, "Waiting", name)
    for name in names:
        server.admin.post(f"{PLANS}/{name}/approve")
    server.kill()
    server.start()
    for name in names:
        await_status(server, "Succeeded", name)


def test_actions_inherit_no_socket_and_no_huge_descriptor_limit(plans, serve):
    server = serve()
    submit(server, plans, shell("a", "ls -l /proc/self/fd/ > open; ulimit -n > limit"))
    await_status(server, "Succeeded")
    assert "socket:" not in (plans.folder / "open").read_text()
    assert int((plans.folder / "limit").read_text()) <= max(os.sysconf("SC_OPEN_MAX"), 16384)
