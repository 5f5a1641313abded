"""The page, in real Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from erstwhile import Memory
from tests.support.processes import serving
from tests.support.servers import require
from tests.support.stores import current_facts, say

HOSTILE = "<script>document.title='hit'</script><img src=x onerror=\"document.title='hit'\">{{ 7 * 7 }}"


@pytest.fixture
def page():
    program = require(shutil.which("chromium") or shutil.which("google-chrome"), "Chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-quic"])
        expect.set_options(timeout=60_000)
        yield browser.new_page()
        browser.close()


@pytest.fixture
def store(model):
    with Memory(**model.settings) as memory:
        for price, day in ((40, "2026-01-12"), (55, "2026-03-09")):
            fact = model.knows(f"We charge ${price} a seat", "pricing", kind="decision")
            say(memory, f"Listen. {fact}. Agreed?", day, namespace="acme", speaker="Maya")
        say(memory, model.knows("The launch is in May", "launch"), namespace="acme")
        say(memory, model.knows("The launch is in June", "launch", relation="conflicts"), namespace="acme")
        say(memory, model.knows(HOSTILE, "markup"), namespace="borealis", speaker=HOSTILE, session=HOSTILE)
        yield memory


def test_a_person_searches_reads_corrects_restores_and_settles(page, store):
    store.add_turn("open", "user", "Hello", namespace="acme")
    with serving("--no-worker") as server:
        page.goto(server.url)
        page.get_by_role("searchbox").fill("what do we charge?")
        page.keyboard.press("Enter")
        expect(page.locator("article").first).to_contain_text("$55")
        expect(page.locator("main")).not_to_contain_text("$40")
        page.get_by_label("As of").fill("2026-02-01")
        page.get_by_role("button", name="Search").click()
        expect(page.locator("article").first).to_contain_text("$40")
        page.get_by_label("As of").fill("")
        page.get_by_label("Include history").press("Space")
        page.get_by_role("searchbox").press("Enter")
        page.get_by_role("link", name="We charge $55 a seat").press("Enter")
        expect(page.locator("mark")).to_have_text(["We charge $55 a seat", "We charge $40 a seat"])

        page.get_by_text("Correct this fact").click()
        page.get_by_label("The corrected fact").fill("We charge $56 a seat")
        page.get_by_role("button", name="Save correction").click()
        page.get_by_role("button", name="Restore version 1").click()
        page.get_by_role("link", name="Conflicts").click()
        page.get_by_role("button", name="Keep only this one").last.click()
        expect(page.get_by_text("No conflicts.")).to_be_visible()
        page.get_by_role("link", name="Backlog").click()
        expect(page.locator("dd").first).to_have_text("1")
    assert current_facts(store, "acme") == [
        "The launch is in June",
        "We charge $40 a seat",
        "We charge $56 a seat",
    ]


def test_hostile_markup_stays_text_and_nothing_else_is_fetched(page, store):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    with serving("--no-worker") as server:
        page.goto(server.url)
        page.get_by_label("Namespace").select_option("borealis")
        page.get_by_role("button", name="Open").click()
        for link in ("article h2 a", "figcaption a", "a.brand"):
            expect(page.locator("main")).to_contain_text(HOSTILE)
            assert (page.locator("script, img").count(), page.title() == "hit") == (0, False)
            page.locator(link).first.click()
        assert [url for url in requested if not url.startswith(server.url) or url.endswith("/x")] == []


def test_a_key_opens_the_page_for_its_namespace_alone(page, store):
    key = store.create_key(namespace="acme", read_only=True)
    with serving("--no-worker") as server:
        page.goto(server.url)
        page.get_by_label("Key").fill(key.secret)
        page.keyboard.press("Enter")
        page.get_by_role("link", name="We charge $55 a seat").click()
        expect(page.get_by_role("button")).to_have_text(["Sign out"])
        assert page.goto(f"{server.url}/?namespace=borealis").status == 403
