"""iptables, ufw and firewalld, with the real tools in a host's own network."""

from converge import assert_no_process, converge, outcomes, refuse

STOCK = ["iptables", "ufw", "firewalld"]
PYTHON = True
PREPARE = """
    echo force-unsafe-io > /etc/dpkg/dpkg.cfg.d/fast
    apt-get update
    DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends iptables ufw firewalld
"""


def test_iptables_keeps_chains_rules_and_policies(project, host):
    def rules():
        return host.shell("iptables -S")

    def keep(**arguments):
        return converge(project, {"iptables": {"chain": "WEB"} | arguments}, on=host, watch=rules)

    rule = {"protocol": "tcp", "source": "!127.0.0.2", "destination_port": 80, "ctstate": "NEW"}
    rule |= {"jump": "ACCEPT", "comment": "-a; b"}
    keep(chain_management=True, **rule)
    keep(action="insert", protocol="udp", destination_ports=[53, 54], jump="DROP")
    keep(chain="FORWARD", policy="DROP")
    assert rules().splitlines()[1::3] == [
        "-P FORWARD DROP",
        "-A WEB -p udp -m multiport --dports 53,54 -j DROP",
    ]
    assert "-A WEB ! -s 127.0.0.2/32 -p tcp -m tcp --dport 80 -m conntrack" in rules()
    keep(state="absent", **rule)
    host.shell("iptables -F WEB")
    keep(state="absent", chain_management=True)
    for arguments, message in [
        ({"chain": "-F"}, "cannot start with"),
        ({"chain": "INPUT", "jump": "NONE"}, "NONE"),
    ]:
        refuse(project, {"iptables": arguments}, message, on=host, watch=rules)


def test_ufw_keeps_rules_and_settings(project, host):
    def stored():
        return host.shell("grep -h '^### tuple\\|^DEFAULT_OUT\\|^LOG' /etc/ufw/u* /etc/default/ufw")

    def keep(**arguments):
        converge(project, {"community.general.ufw": arguments}, on=host, watch=stored)

    keep(rule="allow", port=22, proto="tcp", comment="a b", default="reject", logging="high")
    keep(rule="deny", src="127.0.0.2", insert=1)
    assert [line.split()[3] for line in stored().splitlines() if "tuple" in line][:2] == [
        "deny",
        "allow",
    ]
    assert "LOGLEVEL=high" in stored()
    keep(rule="deny", src="127.0.0.2", delete=True)
    refuse(project, {"ufw": {"rule": "allow", "port": "none"}}, "Bad port", on=host, watch=stored)


def test_firewalld_is_configured_while_it_is_stopped(project, host):
    def zones():
        return host.shell("cat /etc/firewalld/zones/*.xml 2>/dev/null || true")

    def task(**arguments):
        return {
            "ansible.posix.firewalld": {"permanent": True, "state": "enabled", "zone": "web"}
            | arguments
        }

    converge(project, task(state="present"), on=host, watch=zones)
    converge(project, task(service="http"), on=host, watch=zones)
    assert '<service name="http"/>' in zones()
    rule = 'rule family="ipv4" service name="ftp" drop'
    ruled, port = outcomes(project, [task(rich_rule=rule), task(port="81/tcp")], on=host)
    assert ruled["changed"] and port["changed"]
    stock = task(service="ssh", zone="{{ omit }}")
    assert_no_process(project, [task(service="http"), task(port="81/tcp"), stock], host)
    assert outcomes(project, [task(service="ftp")], "--check", on=host)[0]["changed"]
    tasks = [
        task(service="http", state="disabled"),
        task(target="DROP"),
        task(service="none"),
        task(port="1/tcp", immediate=True),
    ]
    removed, aimed, unknown, immediate = outcomes(project, tasks, on=host)
    assert removed["changed"] and aimed["changed"]
    assert "http" not in zones() and 'target="DROP"' in zones()
    assert "INVALID_SERVICE" in unknown["msg"] and "not currently running" in immediate["msg"]


def test_a_running_firewall_that_needs_no_change_is_asked_once(project):
    tool = project.write(
        "bin/firewall-cmd", f'#!/bin/sh\necho "$@" >> {project.folder}/asked; echo yes'
    )
    tool.chmod(0o755)
    project.env["PATH"] = f"{tool.parent}:{project.env['PATH']}"
    task = {"ansible.posix.firewalld": {"port": "81/tcp", "state": "enabled"}}
    (result,) = outcomes(project, [task])
    assert (result["changed"], result["msg"]) == (False, "Non-permanent operation")
    assert (project.folder / "asked").read_text() == "--query-port=81/tcp\n"
