"""Logins and workers that are kept, and logins that start early or crowd a jump host."""

import os
import re
import signal
import subprocess

import pytest

from harness import Fleet

WHICH_LOGIN = """
    - {shell: echo $SSH_CONNECTION, become: false, register: seen}
    - debug: {msg: "{{ seen.stdout }}"}
    """


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    if os.geteuid() != 0:
        pytest.skip("test hosts need root")
    fleet = Fleet(tmp_path_factory.mktemp("logins") / "fleet", 1)
    yield fleet
    fleet.down()


@pytest.fixture
def sockets(project, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cp")
    project.env["ANSIBLE_SSH_CONTROL_PATH_DIR"] = str(folder)
    return folder


def test_the_next_run_uses_the_same_login_unless_its_options_differ(project, fleet, sockets):
    def login(*arguments):
        return project.tasks(WHICH_LOGIN, *arguments, on=fleet).messages

    first = login()
    assert login() == first
    for other in ("--ssh-extra-args=-oCompression=yes", "-eansible_ssh_args=-C"):
        assert login(other) != first
    assert len(list(sockets.iterdir())) == 2
    named_like_a_flag = "--ssh-extra-args=-oSendEnv=web-server"
    assert login(named_like_a_flag) == login(named_like_a_flag)
    unshared = "--ssh-extra-args=-oControlMaster=no"
    assert login(unshared) != login(unshared)
    project.tasks("- meta: reset_connection", on=fleet)
    assert login() != first


@pytest.mark.parametrize("included", [False, True])
def test_a_login_is_not_used_once_ssh_config_says_something_else(project, fleet, sockets, included):
    def user_with(text):
        project.write("hosts.conf", text)
        arguments = ["-i", fleet.inventory, f"--ssh-extra-args=-F {config}", "-eansible_user="]
        return project.run("adhoc", "all", "-a", "id -un", *arguments).out.split()[-1]

    fleet.shell("id bob || useradd -m -p '*' bob")
    project.write("outer.conf", f"Include {project.folder}/hosts.*")
    config = "outer.conf" if included else "hosts.conf"
    users = ["deploy", "bob", "deploy"]
    assert [user_with(f"User {user}") for user in users] == users
    assert len(list(sockets.iterdir())) == 2


def test_a_worker_is_replaced_when_a_file_of_profile_d_is_written_in_place(project, fleet):
    tasks = """
        - shell: echo export STAGE=old > /etc/profile.d/stage.sh
        - {shell: echo export STAGE=new >> /etc/profile.d/stage.sh, become_flags: -i}
        - {command: printenv STAGE, become_flags: -i, register: seen}
        - debug: {msg: "{{ seen.stdout }}"}
        """
    assert project.tasks(tasks, on=fleet).messages == ["new"]


@pytest.mark.parametrize("way", ["ansible_become_user", "ansible_user"])
def test_the_agents_copy_in_another_home_is_seen_by_the_next_task(project, fleet, way):
    user = way.replace("_", "")
    fleet.shell(f"useradd -m -p '*' {user}")
    tasks = f"""
        - ping:
        - {{ping: , become: {"become" in way}, vars: {{{way}: {user}}}}}
        - file: {{path: /home/{user}/.ansible, state: absent}}
        """
    assert project.tasks(tasks, on=fleet).recap("h1")["changed"] == 1


def test_a_user_task_that_is_answered_ahead_still_stops_idle_workers(project, fleet):
    fleet.shell("useradd -m idle")
    tasks = """
        - {command: "true", become_user: idle}
        - ping:
        - user: {name: idle}
        - command: usermod -u 4321 idle
        """
    project.tasks(tasks, on=fleet)


@pytest.mark.parametrize("folder", ["/proc/none", "long" * 30, "/tmp"])
def test_without_a_safe_place_for_the_socket_no_login_is_kept(project, fleet, folder):
    project.env["ANSIBLE_SSH_CONTROL_PATH_DIR"] = folder
    assert len({project.tasks(WHICH_LOGIN, on=fleet).messages[0] for _ in range(2)}) == 2


def test_a_master_whose_host_has_gone_silent_is_replaced(project, fleet, sockets):
    first = project.tasks(WHICH_LOGIN, on=fleet).messages
    port = first[0].split()[1]
    listing = subprocess.run(["ss", "-Htnp", "dport", port], capture_output=True, text=True).stdout
    servers = [int(pid) for pid in re.findall(r'"sshd",pid=(\d+)', listing)]
    for pid in servers:
        os.kill(pid, signal.SIGSTOP)
    try:
        assert servers and project.tasks(WHICH_LOGIN, "-T1", on=fleet).messages != first
    finally:
        for pid in servers:
            os.kill(pid, signal.SIGKILL)


def test_a_jump_host_that_drops_handshakes_loses_no_host(project, fleet):
    fleet.shell(
        """
        sshd="/usr/sbin/sshd -f /etc/fleet/sshd_config -oListenAddress=127.0.0.1"
        $sshd -p 2201 -oMaxStartups=2 -oLogLevel=VERBOSE -E /tmp/jump.log
        $sshd -p 2202 -oMaxStartups=100
        """
    )
    address, port = re.search(
        r"host=(\S+) ansible_port=(\d+)", fleet.inventory.read_text()
    ).groups()
    project.write(
        "ssh_config",
        f"""
        Host door
          HostName {address}
          Port {port}
          ControlMaster auto
          ControlPersist 5
          ControlPath {project.folder.parent}/door
        Host jump
          HostName 127.0.0.1
          Port 2201
          ProxyJump door
        Host far*
          HostName 127.0.0.1
          Port 2202
          ProxyJump jump
        Host *
          User deploy
          IdentityFile {fleet.folder}/key
          UserKnownHostsFile /dev/null
          StrictHostKeyChecking no
          LogLevel INFO
        """,
    )
    subprocess.run(["ssh", "-F", project.folder / "ssh_config", "door", "true"], check=True)
    names = ",".join(f"far{number}" for number in range(12))
    run = project.run("adhoc", "all", "-i", names, "-m", "ping", "-eansible_ssh_args=-Fssh_config")
    assert run.out.count("SUCCESS") == 12
    assert "past MaxStartups" in fleet.shell("cat /tmp/jump.log")


@pytest.mark.parametrize(
    "first_play, flags, is_early",
    [
        ("", [], True),
        ("gather_facts: false", [], False),
        ("serial: 1", [], False),
        ("", ["--syntax-check"], False),
        ("", ["--guardrails", "enforce"], False),
    ],
)
def test_logins_start_while_later_plays_are_read(project, first_play, flags, is_early):
    """The later play is a pipe, which only ssh's start, or else the test, gives its text."""
    os.mkfifo(project.folder / "later.yml")
    ssh = project.write("ssh", "#!/bin/sh\necho '- {hosts: all, early: 1}' > later.yml\n", 0o755)
    late = subprocess.Popen(
        [
            "sh",
            "-c",
            f"sleep {30 if is_early else 0.3}; echo '- {{hosts: all, late: 1}}' > later.yml",
        ],
        cwd=project.folder,
        start_new_session=True,
    )
    playbook = f"- {{hosts: all, vars: {{ansible_ssh_executable: {ssh}}}, {first_play}}}\n"
    run = project.play(playbook + "- import_playbook: later.yml", "-i", "web,", *flags, code=4)
    os.killpg(late.pid, signal.SIGKILL)
    late.wait()
    assert f"'{'early' if is_early else 'late'}' is not a valid" in run.err
