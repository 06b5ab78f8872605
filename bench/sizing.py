"""What one more host costs the controller, from which docs/production.md works out its sizes."""

import contextlib
import os
import re
import time
from dataclasses import astuple, dataclass
from pathlib import Path

from engines import Job, check_recap
from hosts import Fleet
from workload import BENCH, Bench

FEW, MANY, LISTED = 10, 40, 100_000


@dataclass
class Costs:
    muster_cpu_ms: float = 0
    muster_memory_kb: float = 0
    muster_descriptors: float = 0
    ssh_cpu_ms: float = 0
    ssh_memory_kb: float = 0
    ssh_processes: float = 0


def kilobytes(path: Path, field: str) -> int:
    return int(re.findall(rf"^{field}:\s+(\d+)", path.read_text(), re.M)[0])


def read_costs(pid: int) -> Costs:
    """An ssh that keeps its login leaves its parent, and is known by its folder."""
    own = Path(f"/proc/{pid}")
    ticks = sum(map(int, (own / "stat").read_text().split()[13:15]))
    costs = Costs(ticks * 1000 / os.sysconf("SC_CLK_TCK"), kilobytes(own / "status", "VmHWM"))
    costs.muster_descriptors = len(os.listdir(own / "fd"))
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if (process / "exe").resolve().name == "ssh" and (process / "cwd").samefile(
                own / "cwd"
            ):
                costs.ssh_cpu_ms += int((process / "schedstat").read_text().split()[0]) / 1e6
                costs.ssh_memory_kb += kilobytes(process / "smaps_rollup", "Pss_Anon")
                costs.ssh_memory_kb += kilobytes(process / "status", "VmPTE")
                costs.ssh_processes += 1
    return costs


def costs_of(bench: Bench, arguments: list[str], hosts: int) -> Costs:
    """Read while a last play waits for a pipe, with every login still open."""
    gate, hold = bench.scratch / "gate", bench.scratch / "hold.yml"
    os.mkfifo(gate)
    task = f"{{command: cat {gate}, changed_when: false, connection: local}}"
    hold.write_text(f"[{{hosts: localhost, gather_facts: false, tasks: [{task}]}}]")

    def check(output: str) -> None:
        check_recap(output.rpartition("PLAY RECAP")[2], hosts + 1, changes=False)

    costs = Costs()
    with bench.muster.start(Job("play", [*arguments, str(hold)], check)) as process:
        while process.poll() is None:
            try:
                writer = os.open(gate, os.O_WRONLY | os.O_NONBLOCK)
            except OSError:
                time.sleep(0.05)
                continue
            costs = read_costs(process.pid)
            os.close(writer)
            process.wait()
    gate.unlink()
    return costs


def show(title: str, few: Costs, many: Costs, more_hosts: int) -> None:
    print(f"\n{title}")
    for name, small, large in zip(vars(few), astuple(few), astuple(many)):
        each = (large - small) / more_hosts
        if large:
            print(f"  {name.replace('_', ' '):<20}{each:10.3f} for each host, {large:.0f} in all")


def site_costs(bench: Bench, hosts: int) -> list[Costs]:
    """With logins that are kept, and with those that are not."""
    with Fleet(bench.scratch / "fleet", hosts) as fleet:
        kept = ["-i", str(fleet.inventory), "-f", str(FEW), str(BENCH / "site.yml")]
        unkept = ["--ssh-extra-args=-oControlMaster=no", *kept]
        bench.muster.seconds(Job("play", unkept, lambda output: check_recap(output, hosts, True)))
        return [costs_of(bench, arguments, hosts) for arguments in (kept, unkept)]


def sizing(bench: Bench) -> None:
    """the controller's costs for each host of site.yml"""
    titles = ("kept logins", "logins that are not kept")
    for title, few, many in zip(titles, site_costs(bench, FEW), site_costs(bench, MANY)):
        show(f"site.yml on {MANY} hosts against {FEW}, {title}", few, many, MANY - FEW)
    listed = bench.scratch / "listed.ini"
    lines = (f"node{n} ansible_host=127.1.{n // 250 % 250}.{n % 250 + 1}\n" for n in range(LISTED))
    listed.write_text("".join(lines))
    few, many = (costs_of(bench, ["-i", source], 0) for source in ("node,", str(listed)))
    show(f"{LISTED} hosts that are only in the inventory", few, many, LISTED)
