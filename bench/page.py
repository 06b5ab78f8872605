"""The web page while a plan of 1,000 actions runs, in headless Chromium without a GPU."""

import json
import os
import shutil
import subprocess
import sys

from plans import layered
from serve import running, show, show_times
from workload import BENCH, Bench

ROWS = {
    "delays": "a change, until it is drawn",
    "running": "a frame while the plan runs",
    "panning": "a frame while panning",
}


def page(bench: Bench) -> None:
    """the web page with a plan of 1,000 actions"""
    chromium = shutil.which("chromium") or sys.exit("bench: chromium is not on PATH")
    brief = {"executor": "shell", "spec": {"command": ["/bin/sleep", "0.1"]}}
    graph = layered(100)
    actions = [{"name": name, "dependsOn": graph[name] or ["gate"]} | brief for name in graph]
    folder = bench.scratch / "page"
    folder.mkdir()
    with running(bench.muster.commands["play"][0], folder) as server:
        server.submit("large", [{"name": "gate", "executor": "pause"}, *actions])
        url = f"http://127.0.0.1:{server.port}"
        measured = subprocess.check_output(
            ["node", BENCH / "page.mjs", chromium, url, "large"],
            env=os.environ | {"MUSTER_TOKEN": server.token},
        )
    times = json.loads(measured)
    if len(times["delays"]) != len(actions) + 1:
        sys.exit(f"bench: the page showed only {len(times['delays'])} actions succeed")
    print("\nThe page with a plan of 1,000 actions, where a smooth frame takes 16.7 ms")
    show("opening it", f"{times['opening']:.0f} ms")
    for key, name in ROWS.items():
        show_times(name, [milliseconds / 1000 for milliseconds in times[key]])
