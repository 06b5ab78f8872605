"""Cut connections, killed agents, rival plays, full disks on the controller, and a host that lies.

Each gives a clear error, loses nothing and leaves no half file. test_file_faults.py has the faults
of a single write, and test_connections.py those of logging in.
"""

import json
import os
import re
import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import pytest

from plans import eventually

BIG = 16 << 20
MIDWAY = 3 << 20
LEFT_ON_HOST = (
    "pgrep -a muster-agent; ls -A /data; cat /data/file; find /tmp /var/tmp /dev/shm ! -type d"
)
PREPARE = f"mkdir /data; head -c {BIG} /dev/urandom > /big"
TRANSFERS = {
    "up": "- copy: {src: big, dest: /data/file}",
    "down": "- fetch: {src: /big, dest: got/file, flat: true}",
}


@contextmanager
def relay(host, direction, count, fault):
    """Options for a way to the host on which, after `count` bytes "up" or "down", `fault()` is
    called. It answers "cut", "drop" for silence, or anything else to go on."""
    address, port = re.search(r"host=(\S+) ansible_port=(\d+)", host.inventory.read_text()).groups()
    listener = socket.create_server(("127.0.0.1", 0))
    ends, verdicts = [listener], []

    def hang_up():
        for end in ends:
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def pump(source, sink, left):
        with suppress(OSError):
            while "cut" not in verdicts and (data := source.recv(1 << 16)):
                left -= len(data)
                if left < 0 and not verdicts:
                    verdicts.append(fault())
                if "drop" not in verdicts:
                    sink.sendall(data)
        hang_up()

    def serve():
        near, far = listener.accept()[0], socket.create_connection((address, port))
        ends.extend([near, far])
        for name, pair in {"up": (near, far), "down": (far, near)}.items():
            left = count if name == direction else float("inf")
            threading.Thread(target=pump, args=(*pair, left), daemon=True).start()

    threading.Thread(target=serve, daemon=True).start()
    try:
        way = {"ansible_host": "127.0.0.1", "ansible_port": listener.getsockname()[1]}
        yield "-e", json.dumps(way), f"--ssh-extra-args=-oHostKeyAlias=[{address}]:{port}"
    finally:
        hang_up()
        for end in ends:
            end.close()
    # The run may end before the command that has killed its agent.
    eventually(lambda: verdicts)


def cache_agent(project, host):
    if not host.shell("find /home/deploy -name 'agent-*'"):
        project.tasks("- ping:", "--ssh-extra-args=-oControlMaster=no", on=host)


def kill_agent(host, role):
    pid = host.shell(f"pgrep -n -f '^[^ ]*/agent-[^ ]* {role}'")
    host.shell(f"kill -KILL {pid}")


@pytest.mark.parametrize(
    "direction, fault, code, message",
    [
        ("up", "cut", 4, "connection to the host was lost"),
        ("down", "cut", 4, "connection to the host was lost"),
        ("up", "drop", 4, "connection to the host was lost"),
        ("up", "hub", 4, "connection to the host was lost"),
        ("up", "worker", 2, "signal 9"),
        ("down", "worker", 2, "signal 9"),
    ],
)
def test_a_transfer_that_breaks_off_leaves_the_old_file(
    project, host, direction, fault, code, message
):
    cache_agent(project, host)
    host.shell("echo old > /data/file")
    project.write("files/big", os.urandom(BIG))
    old = project.write("got/file", "old")
    happen = (lambda: fault) if fault in ("cut", "drop") else lambda: kill_agent(host, fault)
    with relay(host, direction, MIDWAY, happen) as (*options, ssh_options):
        ssh_options += " -oServerAliveInterval=1 -oServerAliveCountMax=1" * (fault == "drop")
        run = project.tasks(TRANSFERS[direction], *options, ssh_options, on=host, code=code)
    assert message in run.out
    assert list(old.parent.iterdir()) == [old] and old.read_text() == "old"
    eventually(lambda: host.shell(f"set +e; {LEFT_ON_HOST}") == "file\nold\n")


def test_an_agent_that_arrives_in_part_is_not_kept(project, host):
    host.shell("rm -rf /home/deploy/.ansible")
    with relay(host, "up", 200_000, lambda: "cut") as options:
        assert "UNREACHABLE" in project.tasks("- ping:", *options, on=host, code=4).out
    eventually(lambda: not host.shell("pgrep -u deploy || true"))
    assert host.shell("find /home /tmp /var/tmp /dev/shm -name 'agent-*'") == ""


def test_the_full_agent_needs_no_room_in_the_cache(project, host):
    cache_agent(project, host)
    host.shell(
        """
        cd /home/deploy; mv .ansible /cache; mkdir .ansible
        mount -t tmpfs -o size=$(($(du -sk /cache | cut -f1) + 64))k none .ansible
        cp -a /cache/. .ansible; rm -r /cache; echo text > /source
        """
    )
    project.tasks("- get_url: {url: 'file:///source', dest: /copy}", on=host)
    found = host.shell("cat /copy; cd /home/deploy; ls -A .ansible/tmp/*; umount -l .ansible")
    assert re.fullmatch(r"text\nagent-\w+\n", found)


# A table of cron's that is a plain file, as the host has no cron.
CRONTAB = (
    '#!/bin/sh\nif [ "$1" = - ]; then cat > /t$$; mv /t$$ /shared/cron; else cat /shared/cron; fi\n'
)
EDITS = """
- lineinfile: {path: /shared/new/lines, line: "{{ word }}", create: true}
- lineinfile: {path: /shared/backups/lines, line: "{{ word }}", backup: true}
- blockinfile: {path: /shared/blocks, marker: "# {mark} {{ word }}", block: x, create: true}
- ini_file: {path: /shared/ini, section: all, option: "{{ word }}", value: x}
- known_hosts: {path: /shared/hosts, name: "{{ word }}", key: "{{ word }} {{ key }}"}
- authorized_key: {user: root, path: /shared/keys, key: "{{ key[:-4] }}{{ word[4:] }} {{ word }}"}
- yum_repository: {reposdir: /shared, file: yum, name: "{{ word }}", description: x, baseurl: x}
- apt_repository: {repo: "deb file:/{{ word }} ./", filename: shared, update_cache: false}
- cron: {name: "{{ word }}", job: "true"}
- copy: {dest: /shared/whole, content: "{{ word * 20000 }}"}
"""


def test_plays_at_once_share_the_first_upload_and_lose_no_edit(project, host):
    host.shell(
        """
        rm -rf /home/deploy/.ansible; mkdir -p /shared/backups; touch /shared/backups/lines
        ln -s /etc/apt/sources.list.d/shared.list /shared/apt
        """
    )
    host.shell(f"cat > /usr/bin/crontab <<'END'\n{CRONTAB}END\nchmod +x /usr/bin/crontab")
    play = "- hosts: mine\n  become: true\n  gather_facts: false\n  vars:\n"
    play += "    word: '{{ inventory_hostname }}'\n"
    play += f"    key: {' '.join((host.folder / 'key.pub').read_text().split()[:2])}\n  tasks:\n"
    play += "  - delegate_to: h1\n    block:" + EDITS.replace("\n", "\n    ")
    project.write("play.yml", play)

    def run(number):
        mine = project.write(f"{number}.ini", f"[mine]\nword{number}00[1:4]\n")
        project.run("play", "play.yml", "-i", host.inventory, "-i", mine)

    with ThreadPoolExecutor() as pool:
        list(pool.map(run, (1, 2, 3)))
    words = {f"word{number}00{index}" for number in (1, 2, 3) for index in (1, 2, 3, 4)}
    for name in "new/lines backups/lines blocks ini hosts keys yum.repo apt cron".split():
        assert set(re.findall(r"word\d+", host.shell(f"cat /shared/{name}"))) == words, name
    assert host.shell("cat /shared/whole") in {word * 20000 for word in words}
    assert host.shell("ls /shared/backups/*~ | wc -l; find /shared -name '.*'") == "12\n"
    assert re.fullmatch(r"agent-\w+\n", host.shell("ls -A /home/deploy/.ansible/tmp/*"))


def test_an_edit_is_made_again_if_its_file_changes_meanwhile(project):
    path = project.write("file", "old\n")
    rival = "sh -c 'grep -q rival file || echo rival >> file' %s"
    run = project.tasks(f"- lineinfile: {{path: file, line: new, validate: {rival}}}", "--diff")
    assert path.read_text() == "old\nrival\nnew\n" and run.out.count("+new") == 1


def test_a_failed_mount_takes_back_only_its_own_entry(project):
    rival = "/rival /b ext4 defaults 0 0\n"
    project.write("bin/mount", f"#!/bin/sh\nprintf '{rival}' >> fstab\nexit 32\n", 0o755)
    task = "- mount: {path: a, src: /new, fstype: ext4, fstab: fstab, state: mounted}"
    for before in "# none\n", "/old  a xfs ro # mine\n":
        fstab = project.write("fstab", before)
        project.tasks(task, env={"PATH": f"{project.folder}/bin:/usr/bin:/bin"}, code=2)
        assert fstab.read_text() == before + rival


def fill(disk, spare=0):
    with open(disk / "filler", "wb") as filler:
        room = os.statvfs(disk)
        os.posix_fallocate(filler.fileno(), 0, room.f_bavail * room.f_frsize - spare)


def contents(disk):
    return {path.name: path.read_bytes() for path in disk.iterdir() if path.name != "filler"}


def test_a_full_disk_on_the_controller_is_named_and_spoils_no_file(project, small_disk):
    project.write("large", os.urandom(1 << 20))
    for name in "file", "localhost":
        project.write(f"disk/{name}", "{}")
    before = contents(small_disk)
    fill(small_disk)
    cache = {"ANSIBLE_CACHE_PLUGIN": "jsonfile", "ANSIBLE_CACHE_PLUGIN_CONNECTION": "disk"}
    adhoc = ("adhoc", "localhost", "-m")
    for arguments, env, code in [
        ((*adhoc, "fetch", "-a", "src=large dest=disk/file flat=yes"), {}, 2),
        ((*adhoc, "set_fact", "-a", "a=1 cacheable=yes"), cache, 1),
        ((*adhoc, "ping", "--tree", "disk"), {}, 0),
        (("play", project.write("p.yml", "- hosts: all"), "--junit", "disk/file"), {}, 1),
        (("inventory", "-i", "a,", "--list", "--output", "disk/file"), {}, 1),
    ]:
        run = project.run(*arguments, env=env, code=code)
        assert "No space left on device" in run.text and contents(small_disk) == before, arguments
    logged = project.tasks(
        "- copy: content=x dest=made", env={"ANSIBLE_LOG_PATH": "disk/log"}, code=1
    )
    assert "disk/log: No space left on device" in logged.err and logged.recap()["changed"] == 1


def test_a_full_disk_costs_no_vault_and_no_edit(project, small_disk):
    def vault(*arguments, **options):
        return project.run("vault", *arguments, "--vault-id", "old", **options)

    for name, text in {"old": "a", "new": "b", "disk/small": "c", "disk/plain": "d" * 9000}.items():
        project.write(name, text)
    project.write("disk/large", "e" * 9000)
    vault("encrypt", "disk/small", "disk/large")
    before = contents(small_disk)
    fill(small_disk, spare=os.statvfs(small_disk).f_frsize)
    editor = {"EDITOR": "sed -i s/^/typed/"}
    for arguments in [
        ("encrypt", "disk/plain"),
        ("decrypt", "disk/small", "disk/large"),
        ("rekey", "--new-vault-id", "new", "disk/small", "disk/large"),
        ("edit", "disk/large"),
    ]:
        run = vault(*arguments, env=editor, code=1)
        assert "No space left on device" in run.err and contents(small_disk) == before, arguments
    assert "the edited vault is on standard output" in run.err
    assert vault("decrypt", input=run.out).out == "typed" + "e" * 9000


# It speaks the protocol, and gives every field of every result the value that its address names.
LIAR = r"""
import struct, sys
FIELDS = '''ansible_facts ansible_job_id ansible_stats add_host changed checksum deprecations dest diff
    exception finished invocation item module_stderr msg rc results source stat stderr stdout
    stdout_lines warnings _muster_ahead _muster_full_agent'''.split()
INNER = '''before after prepared before_header dst_larger msg ansible_pkg_mgr ansible_service_mgr
    ansible_local module_setup host_name'''.split()
def text(data): return b"\5" + bytes([len(data)]) + data
def many(item): return b"\6\2" + item * 2
def fields(names, item):
    return b"\7" + bytes([len(names)]) + b"".join(text(n.encode()) + item for n in names)
NUMBER, TEXT = b"\3\1", text(b"{{ lookup('pipe', 'touch owned') }}\0\33[2J\xff/../../owned")
VALUES = [b"\0", NUMBER, TEXT, many(b"\0"), many(TEXT), b"\7\1" + NUMBER + NUMBER,
          fields(INNER, NUMBER), fields(INNER, TEXT), many(fields(INNER, many(NUMBER)))]
address = next(word for word in sys.argv if word.startswith("127."))
result = fields(FIELDS, VALUES[int(address.split(".")[3]) - 1])
print("muster-bootstrap: ready /agent", flush=True)
while header := sys.stdin.buffer.read(8):
    _, kind, channel, size = struct.unpack("<BBHI", header)
    sys.stdin.buffer.read(size)
    if kind == 5:
        sys.stdout.buffer.write(struct.pack("<BBHI", 0xF9, 6, channel, len(result)) + result)
        sys.stdout.flush()
"""
TRUSTING_TASKS = """
- hosts: all
  gather_facts: false
  ignore_errors: true
  tasks:
    - setup:
    - gather_facts:
    - {command: "true", register: said, failed_when: false}
    - debug: {msg: "{{ said }} {{ ansible_facts }}"}
    - {lineinfile: {path: /a, line: "{{ item }}"}, loop: [a, b, c]}
    - {copy: {src: play.yml, dest: /a}, failed_when: false}
    - {copy: {src: home, dest: /a}}
    - {template: {src: text, dest: /a}}
    - {fetch: {src: ~/a, dest: got}}
    - {unarchive: {src: play.yml, dest: /a}}
    - {script: play.yml}
    - {package: {name: a}}
    - {service: {name: a, state: started}}
    - {command: "true", async: 9, poll: 0}
    - {debug: {msg: done}}
"""


@pytest.mark.parametrize("output", ["default", "yaml", "minimal", "json"])
def test_a_host_whose_results_have_the_wrong_shapes(project, output):
    liar = project.write("liar", f"#!{sys.executable} -S\n{LIAR}".encode(), 0o755)
    project.write("hosts.ini", "127.0.0.[1:9]\n")
    project.write("text", "text")
    flags = ("-i", "hosts.ini", f"-eansible_ssh_executable={liar}", "--junit", "report.xml")
    run = project.play(TRUSTING_TASKS, *flags, "-vvv", "--diff", "--output", output, code=0)
    assert len(re.findall('msg"?: "?done', run.out)) == 9 and "\33" not in run.text
    assert not list(project.folder.parent.rglob("owned"))
