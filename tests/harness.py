"""Runs the built program. MUSTER_BUILD names the build folder.

With ANSIBLE_BIN set to the bin folder of a real Ansible, the same tests run against that instead,
which checks their expected values.
"""

import os
import re
import runpy
import subprocess
import textwrap
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("MUSTER_BUILD", ROOT / "build")).resolve()
FLEET = ROOT / "tests/lab/fleet"
LAB = runpy.run_path(str(FLEET))
ANSIBLE_BIN = os.environ.get("ANSIBLE_BIN")
ANSIBLE_NAMES = {"play": "ansible-playbook", "adhoc": "ansible"}
SANITIZER_REPORT = re.compile(r"(Address|Leak|UndefinedBehavior)Sanitizer|: runtime error: ")


def command_line(command, *arguments):
    if ANSIBLE_BIN:
        program = [f"{ANSIBLE_BIN}/{ANSIBLE_NAMES.get(command, f'ansible-{command}')}"]
    else:
        program = [str(BUILD / "muster"), command]
    return program + [str(argument) for argument in arguments]


@dataclass
class Run:
    code: int
    out: str
    err: str

    @property
    def text(self):
        return self.out + self.err

    def recap(self, host="localhost"):
        """The host's counts in the last recap: {"ok": 3, "changed": 1, ...}."""
        line = re.findall(rf"^{re.escape(host)} +: (ok=.*)$", self.out, re.M)[-1]
        return {name: int(count) for name, count in re.findall(r"(\w+)=(\d+)", line)}

    @property
    def messages(self):
        """What the debug tasks printed as plain text, in order."""
        return re.findall(r'^    "msg": "(.*)"$', self.out, re.M)


class Project:
    def __init__(self, folder):
        self.folder = folder
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder / "home"),
            "LC_ALL": "C.UTF-8",
            # Under that home, the path of a socket would be too long for logins to be shared.
            "ANSIBLE_SSH_CONTROL_PATH_DIR": str(folder.parent / "sockets"),
            # GCC 12 guesses where a loaded library keeps thread-local data, and can crash on it.
            "ASAN_OPTIONS": "intercept_tls_get_addr=0",
            "ANSIBLE_ALLOW_BROKEN_CONDITIONALS": "1",
            "ANSIBLE_PYTHON_INTERPRETER": "/usr/bin/python3",
        }
        (folder / "home").mkdir(parents=True, exist_ok=True)

    def write(self, name, text, mode=0o644):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).encode())
        path.chmod(mode)
        return path

    def run(self, *arguments, code=0, env=None, input=""):
        """Runs `muster ARGUMENTS` and checks its exit code, unless `code` is None."""
        done = subprocess.run(
            command_line(*arguments),
            cwd=self.folder,
            env=self.env | (env or {}),
            input=input.encode(),
            capture_output=True,
            timeout=300,
            start_new_session=True,
        )
        streams = (stream.decode(errors="replace") for stream in (done.stdout, done.stderr))
        run = Run(done.returncode, *streams)
        assert not SANITIZER_REPORT.search(run.text), run.text
        assert code is None or run.code == code, f"exit code {run.code}\n{run.text}"
        return run

    def play(self, playbook, *arguments, **options):
        """Runs the text of a playbook."""
        return self.run("play", self.write("play.yml", playbook), *arguments, **options)

    def tasks(self, tasks, *arguments, on=None, **options):
        """Runs the text of a task list on localhost, or as root on all hosts of the fleet `on`."""
        head = "- hosts: fleet\n  become: true\n" if on else "- hosts: localhost\n"
        body = textwrap.indent(textwrap.dedent(tasks), "    ")
        inventory = ["-i", on.inventory] if on else []
        playbook = f"{head}  gather_facts: false\n  tasks:\n{body}"
        return self.play(playbook, *inventory, *arguments, **options)


class Fleet:
    """Hosts h1..hN in the group `fleet`, with no Python. The login is `deploy`, who has sudo."""

    def __init__(self, folder, count, systemd=False, stock=(), python=False):
        self.folder = folder
        self.inventory = folder / "inventory.ini"
        if stock:
            LAB["stock"](list(stock))
        flags = (
            ["--quick-login"]
            + ["--systemd"] * systemd
            + ["--no-python"] * (not (python or ANSIBLE_BIN))
        )
        subprocess.run([FLEET, "up", folder, str(count), *flags], check=True)

    def shell(self, script, host="h1"):
        """Runs a script as root in a host and returns its output."""
        command = LAB["host_command"](self.folder, host, "sh", "-ec", textwrap.dedent(script))
        return subprocess.run(
            command, check=True, stdout=subprocess.PIPE, text=True, umask=0o022
        ).stdout

    def manifest(self, host="h1"):
        """What differs from a new host: each path with its mode, owner and content hash."""
        return LAB["manifest"](self.folder, host)

    def down(self):
        LAB["down"](self.folder)
