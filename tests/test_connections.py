"""Logins, become and their faults, over a real sshd as the user `deploy`."""

import json
import lzma
import os
import pty
import re
import shlex
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from converge import outcomes
from harness import BUILD, Fleet, command_line
from test_commands import wait_until

CACHE = "/home/deploy/.ansible/tmp/muster-deploy"
PASSWORD = "pa ss'$word"
USUAL_SUDO = "deploy ALL=(ALL) NOPASSWD: ALL"
# A pattern that does not match the command line that holds it.
LEFT_RUNNING = "pgrep -af 'agent[-]|slee[p] 600' || true"
# A command's parents are its worker, sudo, the hub and the session's sshd, which this kills.
CUT_CONNECTION = (
    '-e{"cut_connection": "p=$$; until grep -qx sshd /proc/$p/comm; '
    'do p=$(ps -o ppid= $p | xargs); done; kill -9 $p"}'
)


@pytest.fixture(scope="module")
def shared_fleet(tmp_path_factory):
    if os.geteuid() != 0:
        pytest.skip("test hosts need root")
    fleet = Fleet(tmp_path_factory.mktemp("connections") / "fleet", 2, stock=["opendoas", "tcsh"])
    fleet.shell(
        f"""
        apt-get -qq update
        apt-get -qq -y -o Dpkg::Options::=--force-unsafe-io install opendoas tcsh >/dev/null 2>&1
        useradd -m -s /bin/sh app
        sed -i 's/^auth.*pam_unix.so.*/& nodelay/' /etc/pam.d/common-auth
        printf '%s:'{shlex.quote(PASSWORD)}'\\n' root deploy app | chpasswd -c SHA256
        """
    )
    yield fleet
    fleet.down()


@pytest.fixture
def fleet(shared_fleet):
    """h1 and h2. What these tests change on h1 is put back."""
    yield shared_fleet
    shared_fleet.shell(
        f"""
        echo '{USUAL_SUDO}' > /etc/sudoers.d/deploy
        usermod -s /bin/bash deploy
        for path in /home/deploy /var/tmp /mnt; do umount $path 2>/dev/null || true; done
        rm -rf /home/deploy/.*shrc /home/deploy/.ansible /tmp/* /var/tmp/* /dev/shm/*
        """
    )


def on_h1(project, fleet, tasks, *arguments, **options):
    return project.tasks(tasks, "-l", "h1", *arguments, on=fleet, **options)


def write_wrapper(project, body):
    """An ssh that runs `body` first. Returns the option that chooses it."""
    path = project.write("ssh-wrapper", f'#!/bin/sh\n{body}\nexec ssh "$@"\n', 0o755)
    return f"-eansible_ssh_executable={path}"


def test_one_login_serves_every_task_and_user(project, fleet):
    fleet.shell("echo 'Defaults logfile=/tmp/sudo.log, loglinelen=0' >> /etc/sudoers.d/deploy")
    counting = write_wrapper(project, "echo >> logins")
    tasks = """
        - shell: echo $(id -un) $HOME $PWD
          become: "{{ item != 'deploy' }}"
          become_user: "{{ item }}"
          loop: [deploy, root, app, nobody, root, app]
          register: seen
        - debug: {msg: "{{ seen.results | map(attribute='stdout') | unique | join(',') }}"}
        """
    assert on_h1(project, fleet, tasks, counting).messages == [
        "deploy /home/deploy /home/deploy,root /root /home/deploy,"
        "app /home/app /home/deploy,nobody /nonexistent /home/deploy"
    ]
    assert (project.folder / "logins").read_text() == "\n"
    assert fleet.shell("grep -c COMMAND /tmp/sudo.log") == "3\n"
    assert fleet.shell(LEFT_RUNNING) == ""


def test_the_cache_is_used_pruned_and_repaired(project, fleet):
    fleet.shell(
        f"""
        runuser -u deploy -- sh -c 'mkdir -p {CACHE}; cd {CACHE}
            touch -d yesterday agent-old unrelated; touch agent-recent'
        """
    )
    on_h1(project, fleet, "- ping:")
    names = set(fleet.shell(f"ls {CACHE}").split())
    (agent,) = names - {"agent-recent", "unrelated"}
    assert len(names) == 3
    assert fleet.shell(f"sha256sum {CACHE}/{agent}").startswith(agent.removeprefix("agent-"))

    identity = f"stat -c '%i %y %s' {CACHE}/{agent}"
    first = fleet.shell(identity)
    on_h1(project, fleet, "- ping:")
    assert fleet.shell(identity) == first

    fleet.shell(f"truncate -s 5000 {CACHE}/{agent}")
    wipe = "- shell: rm -r ~deploy/.ansible\n- {command: id, become_user: daemon}\n"
    on_h1(project, fleet, wipe + "- {command: id, become: false}")


def test_a_damaged_upload_is_not_kept(project, fleet):
    garble = "tee /tmp/upload >/dev/null; sed s/muster-XXXXXX/muster-YYYYYY/ /tmp/upload"
    fleet.shell(
        f"""
        mkdir /tmp/bin; printf '#!/bin/sh\\n/usr/bin/head "$@" | {garble}' > /tmp/bin/head
        chmod +x /tmp/bin/head; echo 'PATH=/tmp/bin:$PATH' > /home/deploy/.bashrc
        """
    )
    assert "the agent was damaged" in on_h1(project, fleet, "- ping:", code=4).out
    assert fleet.shell(f"ls {CACHE}") == ""


def test_unusable_folders_are_passed_over(project, fleet):
    fleet.shell(
        """
        mount -t tmpfs -o ro,uid=$(id -u deploy) tmpfs /home/deploy
        mount -t tmpfs -o noexec tmpfs /var/tmp
        mount -t tmpfs -o size=64k tmpfs /mnt
        runuser -u app -- mkdir -m 777 /tmp/muster-deploy
        """
    )
    project.write("hello.sh", "#!/bin/sh\necho hello\n")
    tasks = "- {script: hello.sh, become: false}\n- ping:"
    on_h1(project, fleet, tasks)
    on_h1(
        project, fleet, tasks, "-eansible_remote_tmp=/mnt", env={"ANSIBLE_SYSTEM_TMPDIRS": "/tmp"}
    )
    found = fleet.shell("find /tmp /var/tmp /mnt /dev/shm -type f -printf '%h\\n'")
    assert found == "/dev/shm/muster-deploy\n"

    fleet.shell("rm -r /dev/shm/*; mkdir /dev/shm/muster-deploy")
    refused = on_h1(project, fleet, "- ping:", code=2)
    assert "none of these folders" in refused.out and "ansible_remote_tmp" in refused.out
    on_h1(project, fleet, "- ping:", "-eansible_remote_tmp=/mnt", code=2)
    assert fleet.shell("find /mnt -type f") == ""
    on_h1(project, fleet, "- ping:", '-e{"ansible_remote_tmp": "/tmp/it\'s `id` $LOGNAME"}')
    assert fleet.shell("ls -d /tmp/it*/*") == "/tmp/it's `id` deploy/muster-deploy\n"


@pytest.mark.parametrize("shell", ["/bin/bash", "/bin/tcsh"])
def test_any_login_shell_and_its_noise(project, fleet, shell):
    fleet.shell(
        f"""
        usermod -s {shell} deploy
        echo 'echo Welcome; printf "no newline"' | tee /home/deploy/.bashrc > /home/deploy/.cshrc
        """
    )
    on_h1(project, fleet, "- ping:\n- {ping: , become_user: app, become_flags: -i}")


def test_password_login_and_key_under_tilde(project, fleet):
    shutil.copy(fleet.folder / "key", project.folder / "home/my key")
    on_h1(project, fleet, "- ping:", '-eansible_ssh_private_key_file="~/my key"')

    spying = write_wrapper(project, 'echo "$@" >> seen; env >> seen')
    keyless = ("--ssh-extra-args=-oPubkeyAuthentication=no", spying)
    project.write("right.yml", f'ansible_password: "{PASSWORD}"')
    on_h1(project, fleet, "- ping:\n- raw: id", *keyless, "-e@right.yml")
    assert PASSWORD not in (project.folder / "seen").read_text()
    wrong = on_h1(project, fleet, "- ping:", *keyless, "-eansible_password=wrong", code=4)
    assert "Permission denied" in wrong.out


def test_a_jump_host_is_not_given_the_password(project, fleet):
    # The same host is the jump, so that it would accept the password if it got it.
    jump = "-oPubkeyAuthentication=no -oStrictHostKeyChecking=no -oUserKnownHostsFile=/dev/null"
    proxy = f"ssh {jump} -l deploy -p %p %h touch /tmp/jumped"
    through = {"ansible_password": PASSWORD, "ansible_ssh_extra_args": f"-oProxyCommand='{proxy}'"}
    project.write("through.json", json.dumps(through))
    command = command_line("adhoc", "h1", "-i", fleet.inventory, "-m", "ping", "-e@through.json")
    done = subprocess.run(
        command, cwd=project.folder, env=project.env, capture_output=True, start_new_session=True
    )
    assert b"no terminal on which to ask" in done.stdout
    assert "jumped" not in fleet.shell("ls /tmp")


def test_unknown_host_keys(project, fleet):
    forgetful = f"-eansible_ssh_common_args=-oUserKnownHostsFile={project.folder}/known"
    assert "Host key verification failed" in on_h1(project, fleet, "- ping:", forgetful, code=4).out

    command = command_line("adhoc", "fleet", "-i", fleet.inventory, "-m", "ping", forgetful)
    child, terminal = pty.fork()
    if child == 0:
        os.execve(command[0], command, project.env)
    screen = b""
    for answered in range(2):
        while screen.count(b"[fingerprint])?") == answered:
            screen += os.read(terminal, 4096)
        assert screen.count(b"The authenticity") == answered + 1
        os.write(terminal, b"yes\n")
    assert os.waitpid(child, 0)[1] == 0
    os.close(terminal)


@pytest.mark.parametrize(
    "method, sudoers",
    [("sudo", ""), ("sudo", "Defaults requiretty, use_pty"), ("su", ""), ("doas", "")],
)
def test_become_with_a_password(project, fleet, method, sudoers):
    fleet.shell(
        f"""
        printf 'deploy ALL=(ALL) ALL\\nDefaults timestamp_timeout=0\\n{sudoers}\\n' \\
            > /etc/sudoers.d/deploy
        echo 'permit deploy' > /etc/doas.conf
        """
    )
    content = bytes(range(256)) * 4000
    project.write("bytes", content)
    project.write("secret.yml", f'secret: "{PASSWORD}"')
    run = on_h1(
        project,
        fleet,
        """
        - vars: {ansible_become_password: "{{ secret }}"}
          block:
            - {command: id -un, register: root}
            - {raw: id -un, register: raw}
            - {copy: {src: bytes, dest: /tmp/bytes}, become_user: app}
            - {fetch: {src: /tmp/bytes, dest: back, flat: true}, become_user: app}
        - {ping: , ignore_errors: true, register: missing}
        - {ping: , ignore_errors: true, register: wrong, vars: {ansible_become_password: wrong}}
        - debug: {msg: "{{ root.stdout }} {{ raw.stdout | trim }}; {{ missing.msg }}; {{ wrong.msg }}"}
        """,
        f"--become-method={method}",
        "-e@secret.yml",
    )
    expected = f"root root; .*Missing {method} password; .*Incorrect {method} password"
    assert re.fullmatch(expected, run.messages[0])
    assert (project.folder / "back").read_bytes() == content
    assert fleet.shell("stat -c %U /tmp/bytes") == "app\n"
    assert fleet.shell(LEFT_RUNNING) == ""


def test_become_refused_and_a_become_user_removed(project, fleet):
    run = on_h1(
        project,
        fleet,
        """
        - {ping: , become_user: stranger, ignore_errors: true}
        - user: {name: brief}
        - {command: pwd, become_user: brief, vars: {ansible_sudo_chdir: /usr/share}, register: place}
        - assert: {that: place.stdout == '/usr/share'}
        - user: {name: brief, state: absent, remove: true}
        """,
    )
    assert "sudo: unknown user stranger" in run.out


def test_become_sees_what_a_command_did_to_its_session(project, fleet):
    on_h1(
        project,
        fleet,
        """
        - {ping: , become_user: app}
        - shell: usermod -aG games app; echo 'Defaults umask=077' >> /etc/sudoers.d/new
        - {shell: echo >> /tmp/runs; id -Gn, become_user: app, register: groups_now}
        - {shell: umask; rm /etc/sudoers.d/new; wc -l < /tmp/runs, register: root}
        - assert: {that: [groups_now.stdout == 'app games', "root.stdout_lines == ['0077', '1']"]}
        """,
    )


def test_unreachable_and_dying_hosts_do_not_stop_the_others(project, fleet):
    project.write(
        "more.ini",
        """
        [fleet]
        closed ansible_host=127.0.0.1 ansible_port=1
        dashed ansible_host="-oProxyCommand=touch injected"
        """,
    )
    run = project.tasks(
        """
        - shell: "{{ cut_connection }}; sleep 600"
          when: inventory_hostname == 'h1'
        - ping:
        """,
        "-i",
        "more.ini",
        CUT_CONNECTION,
        on=fleet,
        code=4,
    )
    assert re.search(r"\[h1\]: UNREACHABLE.*was lost: .*127\.0\.2\.1", run.out)
    assert re.search(r"\[closed\]: UNREACHABLE.*Connection refused", run.out)
    assert run.recap("dashed")["unreachable"] == 1 and not (project.folder / "injected").exists()
    assert run.recap("h2")["ok"] == 1
    wait_until(lambda: fleet.shell(LEFT_RUNNING) == "")


def test_what_ends_between_tasks_starts_again_and_a_crash_fails_one_task(project, fleet):
    noting = write_wrapper(project, "echo $$ > ssh.pid")
    on_h1(
        project,
        fleet,
        """
        - {shell: echo $PPID, register: worker}
        - shell: sudo kill -9 {{ worker.stdout }}; sleep 0.1
          become: false
        - shell: echo >> /tmp/runs
        - {shell: kill -9 $(cat ssh.pid); sleep 0.1, delegate_to: localhost, become: false}
        - shell: echo >> /tmp/runs
        - {shell: echo >> /tmp/runs; kill -KILL $PPID, register: crash, ignore_errors: true}
        - {shell: wc -l < /tmp/runs, register: runs}
        - assert: {that: [crash is failed, "'signal 9' in crash.msg", runs.stdout == '3']}
        """,
        noting,
    )


def test_timeout_and_interrupt_stop_the_module(project, fleet):
    stuck = "copy: {content: new, dest: /tmp/file, validate: sh -c 'sleep 600' %s}"
    leftovers = f"{LEFT_RUNNING}; ls -A /tmp; cat /tmp/file"
    fleet.shell("echo old > /tmp/file")
    on_h1(project, fleet, f"- {stuck}\n  timeout: 1", code=2)
    assert fleet.shell(leftovers) == "file\nold\n"

    project.write("play.yml", f"- hosts: h1\n  become: true\n  tasks:\n    - {stuck}")
    command = command_line("play", "play.yml", "-i", fleet.inventory)
    with subprocess.Popen(
        command, cwd=project.folder, env=project.env, stdout=subprocess.PIPE, start_new_session=True
    ) as run:
        wait_until(lambda: "sleep 600" in fleet.shell(LEFT_RUNNING))
        os.killpg(run.pid, signal.SIGINT)
        assert b"UNREACHABLE" not in run.communicate(timeout=30)[0]
    assert run.returncode == 99
    wait_until(lambda: fleet.shell(leftovers) == "file\nold\n")


def test_delegated_tasks_share_a_login_and_overlap(project, fleet):
    project.write("many.ini", "[many]\nm[1:12]\n")
    project.write("big", os.urandom(6 << 20))
    project.play(
        """
        - hosts: many
          gather_facts: false
          become: true
          tasks:
            - copy: {src: big, dest: "/tmp/{{ inventory_hostname }}.big"}
              delegate_to: h1
            - shell: touch /tmp/$$.here; until [ $(ls /tmp/*.here | wc -l) = 12 ]; do sleep .05; done
              delegate_to: h1
              timeout: 60
        """,
        *("-i", fleet.inventory, "-i", "many.ini", "-f12"),
        write_wrapper(project, "echo >> logins"),
    )
    assert (project.folder / "logins").read_text() == "\n"
    expected = subprocess.check_output(["cksum"], input=(project.folder / "big").read_bytes())
    assert fleet.shell("for file in /tmp/*.big; do cksum < $file; done | uniq") == expected.decode()


def test_reboot_and_wait_for_connection(project, fleet):
    fleet.shell("echo 1 > /tmp/boot")
    run = on_h1(
        project,
        fleet,
        """
        - reboot:
            boot_time_command: cat /tmp/boot
            reboot_command: sh -c 'echo 2 > /tmp/boot; {{ cut_connection }}; sleep 600'
          register: done
        - wait_for_connection:
        - {reboot: {reboot_command: "true", reboot_timeout: 0}, register: stuck, ignore_errors: true}
        - {reboot: {search_paths: /nowhere}, register: lacking, ignore_errors: true}
        - {wait_for_connection: {timeout: 0}, vars: {ansible_port: 1}, register: closed, ignore_errors: true}
        - assert:
            that:
              - done is changed and done.rebooted
              - stuck.msg.startswith('Timed out waiting for last boot time check')
              - lacking.msg.startswith('Unable to find command "shutdown"')
              - closed is failed and 'Connection refused' in closed.msg
        """,
        CUT_CONNECTION,
    )
    assert run.recap("h1")["ignored"] == 3


def test_a_become_that_hangs_is_unreachable(project):
    silent = project.write("silent", "#!/bin/sh\nexec sleep 600\n", 0o755)
    run = project.tasks(
        f"- {{ping: , become: true, become_user: other, become_exe: {silent}}}",
        "-eansible_local_become_success_timeout=0",
        code=4,
    )
    assert "Timeout (2s) waiting for privilege escalation prompt" in run.out


# Each asks or refuses in the words of the program that it is named after.
SUDO_DIALECTS = {
    "sudo-rs": """
        [ $3 != -n ] || { echo 'sudo-rs: interactive authentication is required' >&2; exit 1; }
        until printf '[sudo: %s] Password: ' "$5" >&2; read word; [ "$word" = right ]; do
            echo 'sudo-rs: Authentication failed, try again.' >&2
        done""",
    "sudo-de": "true </dev/tty || { echo 'sudo: Sie müssen ein TTY haben' >&2; exit 1; }",
    "sudo-zh": "true </dev/tty || { echo 'sudo: 您必须拥有一个终端来执行 sudo' >&2; exit 1; }",
}


def test_other_sudos_and_languages(project):
    for name, check in SUDO_DIALECTS.items():
        check = check.replace("true </dev/tty", "(true </dev/tty) 2>&-")
        project.write(name, f'#!/bin/sh\n{check}\nshift $(($# - 3)); exec "$@"\n', 0o755)
    cases = [("sudo-rs", password) for password in ("right", "wrong", "")]
    tasks = [
        {
            "ping": None,
            "become": True,
            "become_user": "other",
            "become_exe": str(project.folder / name),
            "vars": {"ansible_become_password": password},
        }
        for name, password in [*cases, ("sudo-de", ""), ("sudo-zh", "")]
    ]
    assert [result.get("ping") or result["msg"] for result in outcomes(project, tasks)] == [
        "pong",
        "Incorrect sudo password",
        "Missing sudo password",
        "pong",
        "pong",
    ]


def test_a_login_that_a_new_ssh_reports_as_closed_is_tried_again(project):
    drop = "[ -e dropped ] || { echo Connection closed by 127.0.0.1 port 22 | tee dropped >&2; exit 255; }"
    ssh = write_wrapper(project, f'{drop}; shift $(($# - 1)); exec sh -c "$1"')
    project.run("adhoc", "all", "-i", "127.0.0.1,", "-m", "ping", ssh)

    banner = "echo Access Control; echo Permission denied; echo >> tries; exit 255"
    project.run(
        "adhoc", "all", "-i", "127.0.0.1,", "-m", "ping", write_wrapper(project, banner), code=4
    )
    assert (project.folder / "tries").read_text() == "\n"


def test_more_hosts_than_the_descriptor_limit_allows(project):
    project.write("many.ini", "m[1:25]\n")
    here = write_wrapper(project, 'shift $(($# - 1)); exec sh -c "$1"')
    command = command_line("adhoc", "all", "-i", "many.ini", "-m", "ping", here)
    limited = ["prlimit", "--nofile=64:", *command]
    subprocess.run(limited, cwd=project.folder, env=project.env, capture_output=True, check=True)
    assert len(list(project.folder.glob("home/.ansible/tmp/muster-*/*"))) == 1


def test_control_persist_is_obeyed_and_reset(project, fleet, tmp_path_factory):
    sockets = tmp_path_factory.mktemp("cp")
    env = {
        "ANSIBLE_SSH_ARGS": "-o ControlMaster=auto -o ControlPersist=60s",
        "ANSIBLE_SSH_CONTROL_PATH_DIR": str(sockets),
    }
    on_h1(project, fleet, "- ping:\n- raw: id", env=env)
    assert len(list(sockets.iterdir())) == 1
    on_h1(project, fleet, "- ping:\n- meta: reset_connection", env=env)
    assert not list(sockets.iterdir())


READY = "echo muster-bootstrap: ready /agent; "


@pytest.mark.parametrize(
    "answer, message",
    [
        ("echo This account is closed.; exit 1", "This account is closed."),
        ("yes", "printed more than 1 MiB"),
        ("printf 'Menu\\033[2J'; exec sleep 600", "did not start the agent, but said: Menu[2J"),
        ("while echo muster-bootstrap: missing z80; do :; done", "cannot have"),
        ("echo muster-bootstrap: more 1; cat >/dev/null", "more of the agent than there is"),
        (READY + "yes", "something else than a frame"),
        (READY + r"printf '\371\6\1\0\377\377\377\377'; cat >/dev/null", "larger than 256 MiB"),
        (READY + r"printf '\371\6\1\0\1\0\0\0\0'; cat >/dev/null", "out of turn"),
        (READY + r"printf '\371\7\1\0\4\0\0\0\6\1\3\0'; cat >/dev/null", "was not offered"),
        (READY + r"printf '\371\10\1\0\1\0\0\0x'; cat >/dev/null", "nobody asked for"),
    ],
)
def test_a_target_that_answers_garbage(project, answer, message):
    impostor = write_wrapper(project, f"{answer}; exit")
    run = project.run("adhoc", "all", "-i", "127.0.0.1,", "-m", "ping", "-T1", impostor, code=None)
    assert run.code in (2, 4) and message in run.out and "\x1b" not in run.text


# The handler is registered in a user namespace of its own, so the machine is left as it is.
EMULATE_AARCH64 = r"""
mount -t binfmt_misc none /proc/sys/fs/binfmt_misc
printf '%s' ":aarch64:M:18:\xb7\x00::$(command -v qemu-aarch64):" > /proc/sys/fs/binfmt_misc/register
echo aarch64 > machine
mount --bind machine /proc/sys/kernel/arch
shift $(($# - 1))
exec sh -c "$1"
"""


def test_the_aarch64_agent_under_qemu(project):
    emulator = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-e"]
    emulator.append(str(project.write("emulate.sh", EMULATE_AARCH64)))
    if not (BUILD / "aarch64/build/muster-agent").exists() or not shutil.which("qemu-aarch64"):
        pytest.skip("needs the cross-compiled agent and qemu-user")
    if subprocess.run([*emulator, "true"], cwd=project.folder).returncode:
        pytest.skip("needs Linux 6.7 for binfmt_misc in a user namespace")
    project.write("bytes", os.urandom(300_000))
    project.play(
        """
        - hosts: all
          tasks:
            - copy: {src: bytes, dest: "{{ playbook_dir }}/copied"}
            - lineinfile: {path: "{{ playbook_dir }}/lines", regexp: ^a, line: a=1, create: true}
            - {command: cat lines, register: lines}
            - assert: {that: [lines.stdout == 'a=1', ansible_architecture == 'aarch64']}
            - archive: {path: "{{ playbook_dir }}/lines", format: xz}
            - get_url: {url: "file://{{ playbook_dir }}/lines.xz", dest: "{{ playbook_dir }}/got"}
        """,
        *("-i", "127.0.0.1,", write_wrapper(project, f'exec {" ".join(emulator)} "$@"')),
    )
    assert (project.folder / "copied").read_bytes() == (project.folder / "bytes").read_bytes()
    assert lzma.decompress((project.folder / "got").read_bytes()) == b"a=1\n"
    cached = Path(project.folder, "home/.ansible/tmp").glob("muster-*/agent-*")
    built = (BUILD / "aarch64/build").glob("muster-agent*")
    assert {path.read_bytes() for path in cached} == {path.read_bytes() for path in built}
