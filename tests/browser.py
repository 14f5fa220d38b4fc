"""Headless Chromium and a local server, for the tests of pages."""

import shutil
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.helpers import ROOT

SITE = ROOT / "_build/html"
_FLAGS = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]


@contextmanager
def chromium():
    program = (
        shutil.which("chromium")
        or shutil.which("chromium-browser")
        or shutil.which("google-chrome")
    )
    if not program:
        pytest.skip("needs Chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=_FLAGS)


@contextmanager
def served(folder, fetched=None):
    """Serve `folder` under a sub-path, as GitHub Pages does. `fetched` gathers the files sent."""

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *arguments):
            if fetched is not None:
                fetched.append(Path(self.translate_path(self.path)))

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder.parent)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/{folder.name}/"
        server.shutdown()


def watched_page(browser, allowed, **options):
    """A page, and a list that gathers its errors. Requests outside `allowed` are never sent."""
    page, problems = browser.new_page(**options), []

    def refuse(route):
        problems.append(f"asked for {route.request.url}")
        route.abort()

    page.route(lambda url: not url.startswith(allowed), refuse)
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on(
        "console", lambda m: m.type == "error" and problems.append(f"{m.text} {m.location['url']}")
    )
    return page, problems
