"""The page under errors, hostile text and keys."""

import pytest
from playwright.sync_api import expect

from erstwhile import Memory
from tests.page.steps import follow, in_conflict, press, says
from tests.support.processes import serving
from tests.support.site import Site

HOSTILE = "<script>document.title='hit'</script><img src=x onerror=\"document.title='hit'\">{{ 7 * 7 }}"


def test_an_error_is_a_page_that_leads_back_to_the_same_client(page, site):
    site.memory.remember("Another client's secret.", namespace="another")
    site.remember("Ours.")
    for address in (site.at("/nowhere"), site.at("/page", slug="no/such"), site.at("/search", as_of="soon")):
        assert page.goto(address).status in (400, 404)
        follow(page, "Back to the start")
        expect(page.locator("h1")).to_contain_text(site.namespace)
    page.goto(f"{site.url}/nowhere")
    follow(page, "Back to the start")
    expect(page.locator("h1")).to_have_text("Whose memory?")


def test_every_screen_keeps_markup_as_text_fetches_nothing_and_fits_a_phone(page, site):
    task = site.hears(HOSTILE, "2026-01-12", HOSTILE, HOSTILE, owner=f"people/{HOSTILE}", due="2026-02-01")
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.set_viewport_size({"width": 320, "height": 640})
    page.emulate_media(color_scheme="dark")
    plain = ("/", "/actions", "/changes", "/sessions", "/search", "/entities")
    for address in (
        *map(site.at, plain),
        site.at("/entity", slug=task.owner),
        site.at("/session", session_id=HOSTILE),
        site.at("/erase", session_id=HOSTILE),
        site.at("/page", slug=task.slug),
    ):
        page.goto(address)
        says(page, HOSTILE)
        assert (page.locator("script, img").count(), page.title() == "hit") == (0, False)
        assert page.evaluate("document.documentElement.scrollWidth") == 320, address
    assert page.locator("figure .turn p").bounding_box()["width"] > 220
    for path in ("/ask", "/conflicts", "/rejected", "/backlog", "/spending", "/upload", "/erase", "/login"):
        assert page.goto(site.at(path)).ok
        assert page.evaluate("document.documentElement.scrollWidth") == 320, path
    assert [url for url in requested if not url.startswith(site.url) or url.endswith("/x")] == []


def test_a_key_opens_the_link_that_was_followed_and_its_namespace_alone(page, memory_in_conflict):
    key = memory_in_conflict.create_key(namespace="acme", read_only=True)
    slug = memory_in_conflict.conflicts(namespace="acme")[0].first.slug
    with serving("--no-worker") as server:
        for address, title in (
            (f"/page?slug={slug}#main", "The launch is in"),
            ("/login?next=//localhost/", "acme, in brief"),
        ):
            page.goto(server.url + address)
            for secret in ("wrong", key.secret):
                page.get_by_label("Key").fill(secret)
                press(page, "Sign in")
            expect(page.locator("h1")).to_contain_text(title)
        for path in (
            f"page?slug={slug}",
            "conflicts",
            "backlog",
            "spending",
            "upload",
            "erase?everything=true",
        ):
            assert page.goto(f"{server.url}/{path}").ok
            expect(page.get_by_role("button")).to_have_text(["Sign out"])
            expect(page.locator("main")).not_to_contain_text("Settle")
        assert page.goto(f"{server.url}/?namespace=borealis").status == 403
        follow(page, "Back to the start")
        says(page, "acme, in brief")


@pytest.fixture
def memory_in_conflict(model):
    with Memory(**model.settings) as memory:
        in_conflict(Site(None, memory, model, "acme"))
        yield memory
