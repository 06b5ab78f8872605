"""synchronize, with real rsync and ssh."""

import json

from converge import converge, outcome, snapshot

STOCK = ["rsync"]
PREPARE = "apt-get update; apt-get install -qy rsync"


def synchronize(src, dest, **arguments):
    return {"ansible.posix.synchronize": {"src": str(src), "dest": str(dest)} | arguments}


def test_a_tree_is_pushed_as_root_and_pulled_back(project, host, target):
    project.write("files/site/it's here", "one")
    host.shell("mkdir /opt/site; touch /opt/site/old")
    pushed = converge(project, synchronize("site/", "/opt/site", delete=True), on=host)
    assert "<f+++++++++ it's here" in pushed["stdout_lines"]
    assert host.shell("ls /opt/site") == "it's here\n"

    pull = synchronize("/opt/site", target, mode="pull")
    converge(project, pull, on=host, watch=lambda: snapshot(target))
    assert (target / "site/it's here").read_text() == "one"

    denied = outcome(project, synchronize("site/", "/opt/other") | {"become": False}, on=host)
    # The far end's words can be lost as rsync ends its ssh, but not its status for a file error.
    assert denied["failed"] and denied["rc"] == 11 and host.shell("ls /opt") == "site\n"


def test_a_delegate_runs_rsync(project, host):
    host.shell("mkdir /root/a; touch /root/a/secret")
    itself = synchronize("/root/a/", "/root/b") | {"delegate_to": "{{ inventory_hostname }}"}
    converge(project, itself, on=host)
    assert host.shell("ls /root/b") == "secret\n"

    project.write("page", "two")
    converge(project, synchronize("page", "/opt/page") | {"delegate_to": "localhost"}, on=host)
    assert host.shell("cat /opt/page") == "two"


def test_a_local_copy_keeps_names_as_arguments(project, target):
    project.write("source/file", "one")
    converge(project, synchronize("source/", target, archive=False, recursive=True, checksum=True))
    assert (target / "file").read_text() == "one"
    assert "--version" in outcome(project, synchronize("--version", target))["msg"]


def test_a_delegate_logs_in_to_the_host(project, host):
    host.shell(
        """
        cd /home/deploy; runuser -u deploy -- ssh-keygen -qt ed25519 -N '' -f 'my key'
        ip link set lo up; mkdir -p /run/sshd
        /usr/sbin/sshd -f /dev/null -h /etc/fleet/host_key -o ListenAddress=127.0.0.1:2222 \\
            -o UsePAM=yes -o 'AuthorizedKeysFile "my key.pub"' </dev/null >/dev/null 2>&1
        """
    )
    inner = {"name": "inner", "ansible_host": "127.0.0.1", "ansible_user": "deploy"}
    task = synchronize("/etc/passwd", "/root/copy", dest_port=2222, private_key="~/my key")
    task |= {"delegate_to": "h1", "become": True}
    steps = [("h1", {"add_host": inner}), ("inner", task)]
    plays = [{"hosts": name, "gather_facts": False, "tasks": [step]} for name, step in steps]
    project.play(json.dumps(plays), "-i", host.inventory)
    host.shell("cmp /etc/passwd /root/copy")
