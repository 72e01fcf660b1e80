"""Chromium and Firefox behind one small interface, and what every page must pass in both."""

import json
import shutil
import socket
import subprocess
import time
from base64 import b64decode
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote

import pytest
from playwright.sync_api import sync_playwright

PROGRAMS = {
    "chromium": ["chromium", "chromium-browser", "google-chrome"],
    "firefox": ["firefox-esr", "firefox"],
}
FAULTS = r"""(() => {
  const every = (selector) => [...document.querySelectorAll(selector)];
  const named = (parts) => parts.map((part) => part.closest("[id]").id);
  const ids = every("[id]").map((part) => part.id);
  const room = document.documentElement.clientWidth;
  const found = {
    "wider than the window": document.documentElement.scrollWidth > room ? [room] : [],
    "cut off": named(every(".scroll, .formula, pre").filter((x) => x.scrollWidth > x.clientWidth + 1)),
    "TeX left over": named(every("math").filter((x) => /[\\&]/.test(x.textContent))),
    "not typeset": named(every(".formula").filter((x) => !x.querySelector("math")?.clientWidth)),
    "wrapped too soon": named(every(".formula span").filter((x) => {
      const [first, last] = [x.firstChild, x.lastChild].map((part) => part.getBoundingClientRect());
      return last.top >= first.bottom - 1 && x.offsetWidth < x.closest(".formula").clientWidth - 2;
    })),
    "bad picture": named(every("img").filter((x) => !x.naturalWidth || !x.alt)),
    "repeated id": ids.filter((id, place) => ids.indexOf(id) !== place),
    "dead link": every("a[href^='#']").map((a) => a.hash.slice(1)).filter((x) => !ids.includes(x)),
    "fetched": performance.getEntriesByType("resource").filter((x) => !x.name.startsWith("data:")),
  };
  return Object.fromEntries(Object.entries(found).filter(([, list]) => list.length));
})()"""


class Browser:
    """`visit`, `evaluate`, `click` and `pdf` are left to each kind."""

    def settle(self):
        self.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")

    def faults(self, path, width):
        """What is wrong with a page at this width, with all its parts open."""
        self.visit(path, width)
        self.evaluate("document.querySelectorAll('details').forEach((part) => part.open = true)")
        self.settle()
        links = self.evaluate(
            "[...document.links].filter((a) => a.protocol == 'file:').map((a) => a.pathname)"
        )
        missing = [link for link in set(links) if not Path(unquote(link)).is_file()]
        return self.evaluate(FAULTS) | ({"missing file": missing} if missing else {})


class Chromium(Browser):
    def __init__(self, page):
        self.page, self.evaluate, self.click, self.pdf = page, page.evaluate, page.click, page.pdf

    def visit(self, path, width, fragment=""):
        self.page.set_viewport_size({"width": width, "height": 800})
        self.page.goto("about:blank")
        self.page.goto(path.as_uri() + fragment)


class Firefox(Browser):
    """Playwright drives only its own build of Firefox, so this speaks Marionette: JSON after its length."""

    def __init__(self, stream):
        self.stream = stream
        self.receive()
        self.send("NewSession")

    def receive(self):
        return json.loads(self.stream.read(int(b"".join(iter(lambda: self.stream.read(1) or b":", b":")))))

    def send(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self.receive()
        assert not error, error
        return result.get("value")

    def visit(self, path, width, fragment=""):
        self.send("Navigate", url="about:blank")
        self.send("SetWindowRect", width=width, height=900)  # no window is narrower than 500
        self.send("Navigate", url=path.as_uri() + fragment)

    def evaluate(self, expression):
        return self.send("ExecuteScript", script=f"return {expression}", args=[])

    def click(self, selector):
        (element,) = self.send("FindElement", using="css selector", value=selector).values()
        self.send("ElementClick", id=element)

    def pdf(self):
        return b64decode(self.send("Print"))


@contextmanager
def chromium(program, _):
    with sync_playwright() as playwright:
        yield Chromium(playwright.chromium.launch(executable_path=program).new_page(offline=True))


@contextmanager
def firefox(program, profile):
    preferences = {"marionette.port": 0, "network.dns.disabled": True}
    lines = [f"user_pref({json.dumps(key)}, {json.dumps(value)});" for key, value in preferences.items()]
    (profile / "user.js").write_text("\n".join(lines))
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            port, deadline = profile / "MarionetteActivePort", time.monotonic() + 120
            while not (port.exists() and port.read_text()):
                assert process.poll() is None and time.monotonic() < deadline, "Firefox did not start"
                time.sleep(0.1)
            with socket.create_connection(("127.0.0.1", int(port.read_text())), timeout=120) as connection:
                yield Firefox(connection.makefile("rwb"))
        finally:
            process.terminate()


@pytest.fixture
def browsers(tmp_path):
    """Each browser in turn. The test is skipped at the first that is not installed."""

    def each():
        for start in chromium, firefox:
            program = next(filter(None, map(shutil.which, PROGRAMS[start.__name__])), None)
            if not program:
                pytest.skip(f"All is right so far, but the rest needs {start.__name__}.")
            (profile := tmp_path / start.__name__).mkdir()
            with start(program, profile) as browser:
                yield browser

    turns = each()
    yield turns
    turns.close()
