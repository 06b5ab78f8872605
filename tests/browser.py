"""Headless Chromium, through Playwright's JavaScript interface. Keywords are a call's options.

    with Browser() as browser, browser.tab(server.url, token) as tab:
        tab.open("/audit").getByRole("button", name="Verify the chain").click()
"""

import contextlib
import json
import shutil
import subprocess
from pathlib import Path

from plans import eventually

PATIENCE_MS = 60_000
DESKTOP = {"viewport": {"width": 1440, "height": 900}}
PHONE = {"viewport": {"width": 375, "height": 740}, "isMobile": True, "hasTouch": True}


class Remote:
    """An object of Playwright, or one of its members."""

    def __init__(self, browser, number, path=()):
        self._browser, self._number, self._path = browser, number, path

    def __getattr__(self, name):
        return Remote(self._browser, self._number, (*self._path, name))

    def __call__(self, *values, **options):
        values = [*values, options] if options else values
        return self._browser.call({"object": self._number, "path": self._path, "values": values})


class Tab:
    def __init__(self, page, url):
        self.page, self.url = page, url

    def open(self, path):
        self.page.goto(self.url + path)
        return self.page

    def button(self, name, within=None):
        return (within or self.page).getByRole("button", name=name, exact=True)

    def link(self, name, within=None):
        return (within or self.page).getByRole("link", name=name, exact=True)

    def node(self, action, status=None):
        state = f"[data-status={status}]" if status else ""
        return self.page.locator(f'[data-action="{action}"]{state}')

    def see(self, text, within=None):
        """Waits until that text is shown."""
        (within or self.page).getByText(text).filter(visible=True).first().waitFor()

    def until(self, expression):
        """The page's policy forbids the eval of Playwright's waitForFunction."""
        eventually(lambda: self.page.evaluate(expression))

    def complaints(self):
        """Exceptions, and errors and warnings on the console, but for failed requests."""
        said = [each for each in self.page.consoleMessages() if each.type() in ("error", "warning")]
        texts = [each.text() for each in said] + self.page.pageErrors()
        return [text for text in texts if not text.startswith("Failed to load resource")]

    def outside_requests(self):
        urls = [request.url() for request in self.page.requests()]
        return [url for url in urls if not url.startswith(f"{self.url}/")]


class Browser:
    def __init__(self):
        chromium = shutil.which("chromium")
        assert chromium, "chromium is not on PATH"
        self.process = subprocess.Popen(
            ["node", Path(__file__).parent / "lab/browser.mjs", chromium],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def call(self, request):
        print(json.dumps(request), file=self.process.stdin, flush=True)
        answer = json.loads(self.process.stdout.readline(), object_hook=self.decode)
        assert "value" in answer, answer["error"]
        return answer["value"]

    def decode(self, fields):
        return Remote(self, fields["$object"]) if "$object" in fields else fields

    @contextlib.contextmanager
    def tab(self, url, token=None, **options):
        """A window with cookies of its own. It must end without complaints or outside requests."""
        context = Remote(self, 0).newContext(**DESKTOP | {"locale": "en-GB"} | options)
        context.setDefaultTimeout(PATIENCE_MS)
        try:
            if token:
                assert context.request.post(f"{url}/auth/token", data={"token": token}).ok()
            tab = Tab(context.newPage(), url)
            yield tab
            assert not tab.complaints(), tab.complaints()
            assert not tab.outside_requests(), tab.outside_requests()
        finally:
            context.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.communicate()
