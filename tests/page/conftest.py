import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from servers import PATIENCE, Server
from service import Service

BROWSERS = ["chromium", "chromium-browser", "google-chrome"]

expect.set_options(timeout=PATIENCE * 1000)


@pytest.fixture(scope="session")
def browser():
    program = next(filter(None, map(shutil.which, BROWSERS)), None)
    assert program, f"put one of {BROWSERS} on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def server(tmp_path):
    with Server(tmp_path) as server:
        yield server


@pytest.fixture
def service(server):
    return Service(server.url, server.key)


@pytest.fixture
def open_service(tmp_path):
    with Server(tmp_path, keys=False) as server:
        yield Service(server.url, None)


@pytest.fixture
def visit(browser):
    """Opens the page, and signs in with a key or a name.

    The test fails if a script does, if the page breaks its own policy, or if it calls anywhere else.
    """
    contexts, faults = [], []

    def visit(service, credential=None, at="", **options):
        contexts.append(browser.new_context(locale="en-US", **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(PATIENCE * 1000)
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: faults.append(dialog.message))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda it: it.url.startswith(service.url + "/") or faults.append(it.url))
        page.goto(f"{service.url}/#/{at}")
        if credential:
            page.get_by_label("Your key" if service.key else "Your name").fill(credential)
            page.keyboard.press("Enter")
            expect(page.get_by_role("button", name="Sign out")).to_be_visible()
        return page

    yield visit
    for context in contexts:
        context.close()
    assert faults == []
