"""Times muster, Ansible, Mitogen and bare SSH on the same hosts, and prints the ratios.

Ansible is the one in ANSIBLE_BIN, or else Debian's. Mitogen always runs on Debian's.
"""

import argparse
import json
import os
import random
import re
import signal
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from bridge import bridge
from cluster_operator import operator
from engines import Engine, Job, ansible, check_recap, mitogen, muster
from external import external
from floor import far, loop, new, unchanged, wide
from graphql import graphql
from healing import healing
from hosts import Fleet, seconds_of
from lint import lint
from page import page
from plans import plans
from resources import action, corpus
from roles import roles
from serve import serve
from sizing import sizing
from table import Table
from workload import BENCH, Bench


def render(bench: Bench) -> None:
    """render.yml, and then with ten times the hosts"""
    count, runs = bench.options.render_hosts, range(bench.options.runs)
    files: set[bytes] = set()

    def render_job(hosts: int) -> Job:
        def check(output: str) -> None:
            check_recap(output, hosts + 1, changes=True)
            files.add((bench.scratch / "peers.txt").read_bytes())
            (bench.scratch / "peers.txt").unlink()

        variables = json.dumps({"count": hosts, "out": str(bench.scratch)})
        return Job("play", ["-i", "localhost,", "-e", variables, str(BENCH / "render.yml")], check)

    table = Table(f"render.yml, {count} hosts")
    job = render_job(count)
    table.start([bench.muster.seconds(job) for _ in runs], bench.muster.peak_bytes(job))
    table.compare(bench.ansible.name, [bench.ansible.seconds(job)])
    if len(files) != 1:
        sys.exit("bench: muster and Ansible wrote different files")
    job = render_job(count * 10)
    times = [bench.muster.seconds(job) for _ in runs[:3]]
    table.compare(f"muster, {count * 10} hosts", times, bench.muster.peak_bytes(job))


def write_inventory(path: Path, count: int) -> None:
    """Racks of 500 hosts under one parent, with variables on hosts and on groups."""
    racks = range((count + 499) // 500)
    lines = ["[site:children]", *(f"rack{rack}" for rack in racks), "[site:vars]", "tier=web"]
    for rack in racks:
        lines += [f"[rack{rack}:vars]", f"rack={rack}", f"[rack{rack}]"]
        for host in range(rack * 500, min(count, rack * 500 + 500)):
            lines.append(f"node{host} ansible_host=127.1.{host // 250 % 250}.{host % 250 + 1}")
    path.write_text("\n".join(lines) + "\n")


def inventory(bench: Bench) -> None:
    """listing a large inventory"""
    count, runs = bench.options.inventory_hosts, range(bench.options.runs)
    write_inventory(bench.scratch / "large.ini", count)
    listings: set[str] = set()
    job = Job("inventory", ["-i", str(bench.scratch / "large.ini"), "--list"], listings.add)
    table = Table(f"Listing an inventory of {count} hosts")
    table.start([bench.muster.seconds(job) for _ in runs], bench.muster.peak_bytes(job))
    table.compare(bench.ansible.name, [bench.ansible.seconds(job)])
    first, *others = (json.loads(listing)["_meta"]["hostvars"] for listing in listings)
    if len(first) != count or any(other != first for other in others):
        sys.exit("bench: muster and Ansible listed different hosts or variables")


def copy_job(fleet: Fleet, source: str, changes: bool) -> Job:
    arguments = ["-i", str(fleet.inventory), "-e", f"source={source}", str(BENCH / "copy.yml")]
    return Job("play", arguments, lambda output: check_recap(output, 1, changes))


def tree(bench: Bench) -> None:
    """copying 5,000 small files, and checking them again"""
    source, chance, runs = bench.scratch / "tree", random.Random(1), range(bench.options.runs)
    for number in range(5000):
        path = source / f"{number % 10}/{number % 70}/file{number}"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(chance.randbytes(chance.randrange(100, 4000)))
    with Fleet(bench.scratch / "fleet", 1, stock=["rsync"]) as fleet:
        options, host = fleet.logins()[0]
        rsync = ["rsync", "-a", "-e", " ".join(["ssh", *options]), f"{source}/", f"{host}:synced"]
        for changes in (True, False):
            job = copy_job(fleet, f"{source}/", changes)
            ours, theirs = [], []
            for _ in runs:
                if changes:
                    fleet.shell("rm -rf ~deploy/copied ~deploy/synced; sync")
                ours.append(bench.muster.seconds(job))
                theirs.append(seconds_of(rsync))
            table = Table(f"5,000 small files, {'new' if changes else 'unchanged'}")
            table.start(ours)
            table.compare("rsync -a", theirs)
        fleet.shell("diff -r ~deploy/copied ~deploy/synced")


def large(bench: Bench) -> None:
    """copying one file of 1 GB"""
    source, chance = bench.scratch / "large", random.Random(1)
    with source.open("wb") as file:
        for _ in range(1000):
            file.write(chance.randbytes(1_000_000))
    with Fleet(bench.scratch / "fleet", 1) as fleet:
        options, host = fleet.logins()[0]
        job = copy_job(fleet, str(source), changes=True)
        ours, theirs = [], []
        for _ in range(min(bench.options.runs, 3)):
            fleet.shell("rm -f ~deploy/copied ~deploy/sent; sync")
            ours.append(bench.muster.seconds(job))
            theirs.append(seconds_of(["scp", *options, str(source), f"{host}:sent"]))
        fleet.shell("cmp ~deploy/copied ~deploy/sent; rm ~deploy/copied")
        outputs: list[str] = []
        table = Table("One file of 1 GB")
        table.start(
            ours,
            bench.muster.peak_bytes(Job("play", job.arguments + ["-tall,peak"], outputs.append)),
        )
        table.compare("scp", theirs)
        print(
            f"  the agent's peak memory: {int(re.findall(r'VmHWM:.*?([0-9]+) kB', outputs[0])[0]) * 1024 / 1e6:.1f} MB"
        )
    source.unlink()


def modules(bench: Bench) -> None:
    """each module with nothing to change"""
    stock = (BENCH / "modules/packages.txt").read_text().split()
    with Fleet(bench.scratch / "fleet", 1, stock, systemd=True) as fleet:
        fleet.shell((BENCH / "modules/prepare.sh").read_text())

        def milliseconds(engine: Engine, repeat: int) -> dict[str, float]:
            play = str(BENCH / "modules/play.yml")
            arguments = ["-i", str(fleet.inventory), "-e", f"repeat={repeat}", play]
            job = Job("play", arguments, check_last_pass)
            return {name: took * 1000 / repeat for name, took in engine.task_seconds(job).items()}

        # Looking ahead would move a task's time to an earlier one.
        in_turn = bench.muster.settings | {"MUSTER_LOOK_AHEAD": "false"}
        ours = milliseconds(replace(bench.muster, settings=in_turn), 10)
        theirs = milliseconds(bench.mitogen, 2)
    print(f"\nOne call with nothing to change{'muster':>12}{'Mitogen':>13}")
    del ours["Gathering Facts"]
    for name in sorted(ours, key=lambda name: theirs[name] / ours[name]):
        ratio = theirs[name] / ours[name]
        print(f"  {name:<28}{ours[name]:10.2f} ms{theirs[name]:10.1f} ms{ratio:9.1f}x")


def check_last_pass(output: str) -> None:
    last = output.rpartition("TASK [ping]")[2]
    if re.search(r"^(changed|fatal|failed)", last, re.M):
        sys.exit(f"{last}bench: expected no change")


ON_HOSTS = (
    unchanged,
    far,
    new,
    wide,
    loop,
    roles,
    tree,
    external,
    large,
    modules,
    healing,
    operator,
    sizing,
    bridge,
)
LOCAL = (
    render,
    inventory,
    plans,
    serve,
    graphql,
    lint,
    action,
    corpus,
    page,
)
WORKLOADS = {workload.__name__: workload for workload in (*ON_HOSTS, *LOCAL)}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    described = "; ".join(f"{name}: {workload.__doc__}" for name, workload in WORKLOADS.items())
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help=described)
    parser.add_argument("--muster", type=Path, default=BENCH.parent / "build/muster")
    parser.add_argument("--runs", type=int, default=5, help="of each fast measurement")
    parser.add_argument("--hosts", type=int, default=10, help="for site.yml")
    parser.add_argument("--wide-hosts", type=int, default=100, help="for wide.yml")
    parser.add_argument("--render-hosts", type=int, default=300)
    parser.add_argument("--inventory-hosts", type=int, default=50_000)
    parser.add_argument("--serve-plans", type=int, default=1000, help="in each round")
    parser.add_argument("--serve-rounds", type=int, default=10)
    parser.add_argument("--lint-project", type=Path, help="in place of a generated one")
    parser.add_argument("--corpus", type=Path, help="in place of a generated one")
    parser.add_argument("--role-cases", type=Path, default=BENCH / "cases", help="see roles.py")
    parser.add_argument("--mirror", type=Path, default=Path(), help="the repositories of those")
    options = parser.parse_args()
    options.workloads = options.workloads or list(WORKLOADS)
    for name in options.workloads:
        if name not in WORKLOADS:
            parser.error(f"'{name}' is not one of {', '.join(WORKLOADS)}")
    if os.geteuid() != 0 and any(WORKLOADS[name] in ON_HOSTS for name in options.workloads):
        parser.error("the throwaway hosts need root")
    return options


def main() -> None:
    options = parse_options()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the hosts are taken down
    engines = (muster(options.muster.resolve()), ansible(), mitogen())
    for engine in engines:
        print(f"{engine.name}: {engine.version()}")
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    with tempfile.TemporaryDirectory(prefix="bench-") as scratch:
        for name in options.workloads:
            WORKLOADS[name](Bench(*engines, Path(scratch), options))


if __name__ == "__main__":
    main()
