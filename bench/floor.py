"""Playbooks against a bare login, at a distance and at size."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from statistics import median

from engines import Engine, Job, check_recap
from hosts import Fleet
from table import Table
from workload import BENCH, Bench


def site_job(fleet: Fleet, changes: bool) -> Job:
    arguments = ["-i", str(fleet.inventory), "-f", "10", str(BENCH / "site.yml")]
    return Job("play", arguments, lambda output: check_recap(output, fleet.count, changes))


def against_floor(bench: Bench, fleet: Fleet, title: str) -> Table:
    """Runs take turns with the floor, so that both meet the same noise."""
    table = Table(f"site.yml, {fleet.count} hosts, nothing to change, {title}")
    bench.muster.seconds(site_job(fleet, changes=True))
    job = site_job(fleet, changes=False)
    pairs = [(bench.muster.seconds(job), fleet.floor_seconds()) for _ in range(bench.options.runs)]
    table.start([ours for ours, _ in pairs], bench.muster.peak_bytes(job))
    table.compare("SSH floor", [floor for _, floor in pairs])
    return table


def reusing(engine: Engine, sockets: Path) -> Engine:
    return replace(
        engine, settings=engine.settings | {"ANSIBLE_SSH_CONTROL_PATH_DIR": str(sockets)}
    )


def unchanged(bench: Bench) -> None:
    """site.yml on hosts that need no change, with new and with reused connections"""
    with Fleet(bench.scratch / "fleet", bench.options.hosts) as fleet:
        table, job = against_floor(bench, fleet, "new connections"), site_job(fleet, changes=False)
        mitogen = reusing(bench.mitogen, bench.scratch / "theirs")
        table.compare("Ansible", [bench.ansible.seconds(job)])
        table.compare("Mitogen", [mitogen.seconds(job)])
        table = Table("The same, with the connections of the run before")
        theirs, muster = mitogen.seconds(job), reusing(bench.muster, bench.scratch / "ours")
        table.start([muster.seconds(job) for _ in range(bench.options.runs + 1)][1:])
        table.compare("Mitogen", [theirs])


def far(bench: Bench) -> None:
    """the same on hosts that are 30 ms away"""
    with Fleet(bench.scratch / "fleet", bench.options.hosts, rtt=30) as fleet:
        against_floor(bench, fleet, "30 ms away")


def new(bench: Bench) -> None:
    """site.yml on new hosts, with the agent's upload"""

    def on_new_hosts(measure: Callable[[Job], float]) -> float:
        with Fleet(bench.scratch / "fleet", bench.options.hosts) as fleet:
            return measure(site_job(fleet, changes=True))

    table = Table(f"site.yml, {bench.options.hosts} new hosts")
    times = [on_new_hosts(bench.muster.seconds) for _ in range(bench.options.runs)]
    table.start(times, on_new_hosts(bench.muster.peak_bytes))
    table.compare("Mitogen", [on_new_hosts(bench.mitogen.seconds)])


def wide_job(fleet: Fleet, names_each: int) -> Job:
    def aliases(line: re.Match[str]) -> str:
        return "".join(f"{line[1]}-{number}{line[2]}" for number in range(names_each))

    inventory = fleet.folder / "names.ini"
    inventory.write_text(re.sub(r"(?m)^(h\d+)( .*\n)", aliases, fleet.inventory.read_text()))
    arguments = ["-i", str(inventory), str(BENCH / "wide.yml")]
    return Job("play", arguments, lambda out: check_recap(out, fleet.count * names_each, True))


def wide(bench: Bench) -> None:
    """wide.yml on many new hosts, and then with ten names for each"""
    count, ours, floors = bench.options.wide_hosts, [], []
    for _ in range(3):
        with Fleet(bench.scratch / "fleet", count) as fleet:
            floors.append(fleet.floor_seconds())
            ours.append(bench.muster.seconds(wide_job(fleet, 1)))
    table = Table(f"wide.yml, {count} new hosts")
    table.start(ours)
    table.compare("SSH floor", floors)
    with Fleet(bench.scratch / "fleet", count) as fleet:
        job = wide_job(fleet, 10)
        table.compare(
            f"{count * 10} names", [bench.muster.seconds(job)], bench.muster.peak_bytes(job)
        )


def loop(bench: Bench) -> None:
    """a loop of file items"""

    def seconds(engine: Engine, fleet: Fleet, count: int, changes: bool) -> float:
        if changes:
            fleet.shell("rm -rf /srv/items")
        arguments = ["-i", str(fleet.inventory), "-e", f"count={count}", str(BENCH / "loop.yml")]
        return engine.seconds(Job("play", arguments, lambda out: check_recap(out, 1, changes)))

    with Fleet(bench.scratch / "fleet", 1) as fleet:
        seconds(bench.muster, fleet, 10_000, changes=True)
        for changes in (False, True):
            table = Table(f"A loop of 1,000 file items, {'all' if changes else 'none'} changed")
            small, large = (
                [seconds(bench.muster, fleet, count, changes) for _ in range(3)]
                for count in (1000, 10_000)
            )
            table.start(small)
            table.compare("10,000 items", large)
            # The difference of two runs leaves the start-up and the login out.
            few, more = (seconds(bench.mitogen, fleet, count, changes) for count in (100, 1100))
            theirs, ours = (more - few) / 1000, (median(large) - median(small)) / 9000
            print(
                f"  An item takes {ours * 1000:.3f} ms, and {theirs * 1000:.1f} ms under Mitogen:"
                f" {theirs / ours:.0f}x"
            )
