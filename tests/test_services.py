"""systemd, service, sysvinit, service_facts and hostname, on a host that systemd runs."""

from converge import converge, outcome, outcomes

SYSTEMD = True
STAND_IN = "/usr/local/bin/systemctl"
PREPARE = r"""
    printf '[Service]\nExecStart=sleep infinity\nExecReload=true\n[Install]\nWantedBy=multi-user.target\n' \
        > /lib/systemd/system/demo.service
    printf '[Service]\nType=oneshot\nExecStart=false\n' > /lib/systemd/system/broken.service
    printf '%s\n' '#!/bin/sh' '### BEGIN INIT INFO' '# Provides: old' '# Default-Start: 2 3 4 5' \
        '# Default-Stop: 0 1 6' '### END INIT INFO' \
        'case $1 in start) echo "$2" > /run/old;; stop) rm /run/old;; *) test -e /run/old || exit 3;; esac' \
        > /etc/init.d/old
    chmod +x /etc/init.d/old
    echo 127.0.1.2 new.test new >> /etc/hosts
"""


def unit(host):
    return host.shell("systemctl is-active demo || :; systemctl is-enabled demo || :").split()


def test_a_unit_is_started_stopped_and_masked(project, host):
    def run(task):
        return converge(project, task, on=host, watch=lambda: unit(host))

    result = run({"service": {"name": "demo", "state": "started", "enabled": True}})
    assert (result["state"], result["enabled"], result["status"]["Id"]) == (
        "started",
        True,
        "demo.service",
    )
    assert unit(host) == ["active", "enabled"]

    host.shell("rm /etc/systemd/system/multi-user.target.wants/demo.service")
    run({"systemd": {"name": "demo", "enabled": True}})
    run({"systemd_service": {"name": "demo.service", "state": "stopped", "masked": True}})
    assert unit(host) == ["inactive", "masked"]
    run({"systemd": {"name": "demo", "state": "started", "masked": False}})
    assert unit(host) == ["active", "enabled"]


def test_an_enabled_unit_is_asked_about_once(project, host):
    host.shell("systemctl enable --now demo 2> /dev/null")
    log = "printf '#!/bin/sh\\necho $2 >> /run/asked; exec /bin/systemctl \"$@\"'"
    host.shell(f"{log} > {STAND_IN}; chmod +x {STAND_IN}")
    task = {"systemd": {"name": "demo", "state": "started", "enabled": True, "masked": False}}
    try:
        assert not outcome(project, task, on=host)["changed"]
        assert host.shell("cat /run/asked") == "show\n"
        host.shell("ln -s /dev/null /etc/systemd/system/demo.service")
        assert outcome(project, task, on=host)["changed"]
    finally:
        host.shell(f"rm {STAND_IN} /run/asked")
    assert unit(host) == ["active", "enabled"]


def test_templates_and_a_systemctl_that_stops_half_way(project, host):
    host.shell(
        rf"""
        sed 's/^.Install./&\nDefaultInstance=first/' /lib/systemd/system/demo.service > /lib/systemd/system/each@.service
        printf '#!/bin/sh\n/bin/systemctl "$@" | sed "/^CapabilityBoundingSet=/Q"' > {STAND_IN}
        """
    )
    cases = [{"name": "each@one", "state": "started"}, {"name": "each@.service", "enabled": True}]
    tasks = [{"systemd": case} for case in cases for _ in range(2)]
    stop = {"systemd": {"name": "each@one", "state": "stopped"}}
    try:
        *results, _, stopped, again = outcomes(
            project, [*tasks, {"file": {"path": STAND_IN, "mode": "+x"}}, stop, stop], on=host
        )
    finally:
        host.shell(f"rm {STAND_IN}")
    assert [result["changed"] for result in [*results, stopped, again]] == [True, False] * 3
    assert "Id" not in again["status"] and not again.get("failed")


def test_a_restart_and_a_reload_always_change(project, host):
    tasks = [
        {"systemd": {"name": "demo", "state": state}}
        for state in ("started", "reloaded", "restarted", "started")
    ]
    *results, facts, reload = outcomes(
        project, [*tasks, {"service_facts": {}}, {"systemd": {"daemon_reload": True}}], on=host
    )
    assert [result["changed"] for result in results[1:]] == [True, True, False]
    first, second, third = (result["status"]["MainPID"] for result in results[1:])
    assert first == second != third
    demo = facts["ansible_facts"]["services"]["demo.service"]
    assert (demo["state"], demo["source"]) == ("running", "systemd")
    assert not reload["changed"]


def test_facts_give_each_unit_file_the_state_that_systemd_lists(project, host):
    host.shell(
        r"""
        cd /lib/systemd/system
        for name in bare wanted renamed amended hidden Shadowed many@ lasting; do
            printf '[Service]\nExecStart=true\n' > $name.service
        done
        : > empty.service
        mkdir amended.service.d
        printf '[Install]\nWantedBy=a.target\n' > amended.service.d/install.conf
        mkdir -p /run/systemd/system/a.target.wants /etc/systemd/system/a.target.wants
        ln -s $PWD/wanted.service /run/systemd/system/a.target.wants
        cd /etc/systemd/system
        ln -s /lib/systemd/system/lasting.service a.target.wants
        ln -s /lib/systemd/system/many@.service a.target.wants/many@one.service
        ln -s /lib/systemd/system/renamed.service second-name.service
        ln -s /dev/null hidden.service
        printf '[Service]\nExecStart=true\n[Install]\nWantedBy=a.target\n' > Shadowed.service
        """
    )
    found = outcome(project, {"service_facts": {}}, on=host)["ansible_facts"]["services"]
    lines = host.shell("systemctl list-unit-files --type=service --no-legend").splitlines()
    listed = dict(line.split()[:2] for line in lines)
    assert listed["bare.service"] == "static" != listed["amended.service"]
    assert {name: found[name]["status"] for name in listed} == listed


def test_a_script_is_not_asked_for_its_status_ahead_of_its_task(project, host):
    host.shell(
        "printf '#!/bin/sh\\ntouch /run/asked' > /etc/init.d/nosy; chmod +x /etc/init.d/nosy"
    )
    task = "service: {name: nosy, state: started, use: service}"
    host.shell("mv /run/systemd/system /run/systemd/hidden")
    try:
        project.tasks(f"- ping:\n- fail:\n- {task}", on=host, code=2)
        host.shell("test ! -e /run/asked")
        project.tasks(f"- ping:\n- {task}", on=host)
        host.shell("test -e /run/asked")
    finally:
        host.shell("mv /run/systemd/hidden /run/systemd/system; rm /etc/init.d/nosy")


def test_a_unit_is_enabled_through_another(project, host):
    host.shell(
        r"""
        cd /lib/systemd/system
        printf '[Service]\nExecStart=true\n[Install]\nAlso=other.socket\n' > other.service
        printf '[Socket]\nListenStream=/run/other\n[Install]\nWantedBy=sockets.target\n' > other.socket
        """
    )
    tasks = [{"systemd": {"name": "other", "enabled": on}} for on in (False, True, True, False)]
    results = outcomes(project, tasks, on=host)
    assert [result["changed"] for result in results] == [False, True, False, True]


def test_failures_name_their_cause(project, host):
    cases = [
        (
            {"service": {"name": "none", "state": "stopped"}},
            "Could not find the requested service none",
        ),
        (
            {"systemd": {"name": "--version", "enabled": True}},
            "Could not find the requested service",
        ),
        ({"systemd": {"name": "a", "state": "stopped", "scope": "user"}}, "Failed to connect to"),
        ({"systemd": {"name": "demo*", "state": "stopped"}}, "glob patterns"),
        ({"systemd": {"name": "broken", "state": "started"}}, "Unable to start service broken"),
        ({"systemd": {"state": "started"}}, "required by 'state': name"),
        (
            {"sysvinit": {"name": "none", "state": "started"}},
            "Could not find the requested service",
        ),
        ({"hostname": {"name": "a" * 65}}, "longer than 64 characters"),
    ]
    for (_, message), result in zip(
        cases, outcomes(project, [task for task, _ in cases], on=host), strict=True
    ):
        assert result.get("failed") and message in result["msg"], result


def test_an_init_script(project, host):
    def state():
        return host.shell("cat /run/old 2>&1 || :; ls /etc/rc2.d | grep old || :")

    task = {"name": "old", "state": "started", "enabled": True, "arguments": "'a; b'"}
    converge(project, {"sysvinit": task}, on=host, watch=state)
    assert state() == "a; b\nS01old\n"
    task = {"name": "old", "state": "stopped", "enabled": False, "use": "sysvinit"}
    converge(project, {"service": task}, on=host, watch=state)
    assert state().endswith("No such file or directory\nK01old\n")


def test_the_host_is_renamed(project, host):
    def names():
        return host.shell("uname -n; cat /etc/hostname")

    result = converge(project, {"hostname": {"name": "new"}}, on=host, watch=names)
    assert names() == "new\nnew\n"
    assert result["ansible_facts"]["ansible_fqdn"] == "new.test"
    host.shell("mkdir /etc/sysconfig; printf 'A=1\\nHOSTNAME=old\\n' > /etc/sysconfig/network")
    assert outcome(project, {"hostname": {"name": "new", "use": "redhat"}}, on=host)["changed"]
    assert host.shell("cat /etc/sysconfig/network") == "A=1\nHOSTNAME=new\n"
