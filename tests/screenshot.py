"""Takes the README's picture of the page, from a real server. `make screenshot` runs it."""

import tempfile
from pathlib import Path

from browser import Browser
from harness import ROOT, Project
from server import Server

TOUR = ROOT / "examples/plans/tour"
VIEWPORT = {"width": 1560, "height": 720}


def take(server, browser, path):
    token = server.token("ana", "admin")
    submission = {
        "text": (TOUR / "plan.yaml").read_text(),
        "folder": str(TOUR),
        "variables": {"root": str(server.project.folder)},
    }
    plan = server.client(token).post("/api/v1/plans", submission).json["name"]
    with browser.tab(server.url, token, viewport=VIEWPORT) as tab:
        page = tab.open(f"/plans/{plan}?action=staging%2Froll-out&tab=hosts")
        tab.node("production/go-live", "Waiting").waitFor()
        page.waitForTimeout(3000)
        page.screenshot(path=str(path))
    server.kill()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        with Server(Project(Path(folder))) as server, Browser() as browser:
            take(server, browser, ROOT / "docs/page.png")
