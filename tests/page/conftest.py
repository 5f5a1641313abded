"""Real Chromium, and a server for it to open."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from erstwhile import Memory
from tests.support.model import ScriptedModel
from tests.support.processes import serving
from tests.support.servers import require
from tests.support.site import Site


@pytest.fixture(scope="module")
def browser():
    program = require(shutil.which("chromium") or shutil.which("google-chrome"), "Chromium")
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=program, args=["--disable-quic"])
        expect.set_options(timeout=30_000)
        yield launched
        launched.close()


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        yield context.new_page()


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    model, home = ScriptedModel(), tmp_path_factory.mktemp("served")
    with (
        Memory(home, **model.settings) as memory,
        serving("--no-worker", "--home", home, env=model.environment) as server,
    ):
        yield server.url, memory, model
    model.close()


@pytest.fixture
def site(served, request):
    opened = Site(*served, request.node.name[5:35].strip("_"))
    yield opened
    opened.model.intercept = lambda request: None
