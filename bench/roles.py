"""The second run of playbooks that use roles, with and without the programs that they run.

A case is a playbook for the group `fleet`, below comment lines that may be repeated:

    # source: OWNER/NAME   the role OWNER+NAME, from the git directory MIRROR/OWNER+NAME/repo
    # stock: PACKAGE...    what its host must be able to install
"""

import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median

from engines import Engine, Job
from hosts import FLEET, Fleet
from workload import Bench

PROGRAM_TIMES = re.compile(r'"delta": "(\d+):(\d+):([\d.]+)", "end": "([^"]+)"')
SET_UP_AT_ONCE = 4


@dataclass
class Run:
    seconds: float
    program_seconds: float
    recap: list[str]


def program_seconds(output: str) -> float:
    """As the tasks tell it. A result that is shown twice counts once, and a hidden one not."""
    return sum(
        int(hours) * 3600 + int(minutes) * 60 + float(seconds)
        for hours, minutes, seconds, _ in set(PROGRAM_TIMES.findall(output))
    )


@dataclass
class Case:
    playbook: Path
    scratch: Path

    def words(self, directive: str) -> list[str]:
        lines = re.findall(rf"^# {directive}:(.*)", self.playbook.read_text(), re.M)
        return " ".join(lines).split()

    def fleet(self) -> Fleet:
        return Fleet(self.scratch / self.playbook.stem, 1, systemd=True)

    def run(self, engine: Engine) -> Run:
        """All runs share one login, as a second run does with the first."""
        fleet, outputs = self.fleet(), list[str]()
        settings = {
            "ANSIBLE_ROLES_PATH": str(self.scratch),
            "ANSIBLE_SSH_CONTROL_PATH": f"{fleet.folder}.login",
            "ANSIBLE_ALLOW_BROKEN_CONDITIONALS": "1",
        }
        job = Job("play", ["-v", "-i", str(fleet.inventory), str(self.playbook)], outputs.append)
        seconds = replace(engine, settings=engine.settings | settings).seconds(job)
        recap = outputs[0].rpartition("PLAY RECAP")[2]
        return Run(seconds, program_seconds(outputs[0]), re.findall(r"\w+=\d+", recap))


def unpack_role(source: str, mirror: Path, folder: Path) -> None:
    role = source.replace("/", "+")
    git = ["git", f"--git-dir={mirror / role / 'repo'}", "archive", f"--prefix={role}/", "HEAD"]
    archive = subprocess.run(git, check=True, stdout=subprocess.PIPE).stdout
    subprocess.run(["tar", "-xC", folder], check=True, input=archive)


def converge(bench: Bench, case: Case, hosts: ExitStack) -> None:
    hosts.enter_context(case.fleet()).shell("apt-get -qq update")
    case.run(bench.muster)


def measure(bench: Bench, case: Case) -> None:
    ours = [case.run(bench.muster) for _ in range(min(bench.options.runs, 3) + 1)][1:]
    theirs = case.run(bench.ansible)
    if not theirs.recap or any(run.recap != theirs.recap for run in ours):
        sys.exit(f"bench: {case.playbook}: muster has {ours[0].recap}, Ansible {theirs.recap}")
    whole = median(run.seconds for run in ours)
    own = median(run.seconds - run.program_seconds for run in ours)
    print(
        f"  {case.playbook.stem:<20}{whole:8.3f} s{theirs.seconds:8.1f} s"
        f"{theirs.seconds / whole:7.0f}x{whole - own:9.3f} s"
        f"{(theirs.seconds - theirs.program_seconds) / own:12.0f}x",
        flush=True,
    )


def roles(bench: Bench) -> None:
    """the second run of playbooks that use roles"""
    scratch = bench.scratch / "roles"
    scratch.mkdir()
    cases = [
        Case(path, scratch) for path in sorted(bench.options.role_cases.resolve().glob("*.yml"))
    ]
    if not cases:
        sys.exit(f"bench: {bench.options.role_cases} has no case")
    for source in {source for case in cases for source in case.words("source")}:
        unpack_role(source, bench.options.mirror, scratch)
    if packages := [package for case in cases for package in case.words("stock")]:
        subprocess.run([FLEET, "stock", *packages], check=True)
    with ExitStack() as hosts:
        with ThreadPoolExecutor(SET_UP_AT_ONCE) as pool:
            list(pool.map(lambda case: converge(bench, case, hosts), cases))
        print(f"\nThe second run{'muster':>18}{'Ansible':>10}{'Programs':>19}{'Without them':>14}")
        for case in cases:
            measure(bench, case)
