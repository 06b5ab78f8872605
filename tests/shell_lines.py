"""Checks shell text without carrying it out: what it would start, and whether muster takes that."""

import shutil
import subprocess

from harness import BUILD

# With an empty PATH no program is found, so bash hands each command's words to this function.
RECORDER = """
    exec 3>&1 >/dev/null
    command_not_found_handle() { printf '%s\\37' "$@" $'\\36' >&3; }
    enable -n cd
"""


def commands_in(script, folder):
    """The words of each command. Redirections write into `folder`."""
    done = subprocess.run(
        [shutil.which("bash"), "--norc", "-ec", RECORDER + script],
        cwd=folder,
        env={"PATH": str(folder / "no-programs"), "HOME": str(folder)},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0 and not done.stderr, f"{script}\n{done.stderr}"
    return [line.split("\37")[:-1] for line in done.stdout.split("\36\37")[:-1]]


def run_unstarted(words):
    """A bad setting stops every command after its line is accepted, and before it does anything."""
    program = BUILD / words[0] if words[0] == "muster" else BUILD / "compat" / words[0]
    return subprocess.run(
        [program, *words[1:]], env={"MUSTER_FORKS": "stop"}, capture_output=True, text=True
    )


def assert_accepted(words):
    done = run_unstarted(words)
    assert "'MUSTER_FORKS' has an invalid value" in done.stderr, f"{words}: {done.stderr}"
