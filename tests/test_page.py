"""The page, in real Chromium."""

import shutil
import threading

import pytest
from playwright.sync_api import expect, sync_playwright

from erstwhile import Memory
from tests.support.model import Reply, ScriptedModel
from tests.support.processes import serving
from tests.support.servers import require
from tests.support.site import Site
from tests.support.stores import current_facts, say, summaries

HOSTILE = "<script>document.title='hit'</script><img src=x onerror=\"document.title='hit'\">{{ 7 * 7 }}"
PRICE = {"slug": "decisions/price", "kind": "decision", "about": "companies/Acme"}
DANA = "people/dana-whitfield"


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


def press(page, name):
    page.get_by_role("button", name=name).first.click()


def follow(page, name):
    page.get_by_role("link", name=name).first.click()


def says(page, text):
    expect(page.locator("main")).to_contain_text(text)


def two_prices(site):
    site.hears("We charge $40 a seat.", "2026-01-12", "kickoff", **PRICE)
    site.hears("We charge $55 a seat.", "2026-03-09", "review", **PRICE)


def in_conflict(site):
    for month, relation in (("May", "supersedes"), ("June", "conflicts")):
        fact = site.model.knows(f"The launch is in {month}", "launch", relation=relation)
        say(site.memory, fact, namespace=site.namespace)


def test_a_call_is_prepared_from_the_brief(page, site):
    two_prices(site)
    site.hears("Dana is the CFO.", "2026-03-10", about="people/Dana Whitfield")
    site.hears("Dana sends the forecast.", "2026-03-11", owner="Dana", due="2026-03-20")
    site.hears("We charge $60 a seat.", "2026-03-12", valid_from="2999-01-01", **PRICE)
    page.goto(site.at("/"))
    expect(page.locator(".urgent")).to_contain_text("due 20 Mar 2026")
    expect(page.locator("li.upcoming")).to_contain_text("Now: We charge $55")
    page.get_by_role("button", name="Done: Dana sends").press("Enter")
    expect(page.get_by_role("status")).to_have_text("Marked done: Dana sends the forecast.")
    expect(page.locator(".urgent")).to_have_count(0)
    page.goto(site.at("/", as_of="2026-02-01"))
    says(page, "what held on that day")
    expect(page.locator(".statement")).to_have_text(["We charge $40 a seat."])
    follow(page, "Actions")
    expect(page.get_by_role("status")).to_have_count(0)
    page.get_by_label("State").select_option("Done")
    press(page, "Filter")
    press(page, "Reopen")
    says(page, "Opened again")
    follow(page, "Changes")
    expect(page.locator(".change > .badge")).to_have_text(
        ["reopened", "done", "changed", "new", "new", "changed", "new"]
    )
    follow(page, "Conversations")
    follow(page, "9 Mar 2026")
    expect(page.locator("section", has_text="Decisions")).to_contain_text("$55")
    follow(page, "People")
    follow(page, "Companies")
    follow(page, "Acme")
    expect(page.locator(".chart rect")).to_have_count(3)
    old, held, announced = (bar.bounding_box() for bar in page.locator(".chart rect").all())
    assert old["x"] + old["width"] == pytest.approx(held["x"], abs=1)
    assert held["x"] < page.locator("line.today").first.bounding_box()["x"] < announced["x"]


def test_people_are_named_merged_and_separated(page, site):
    site.remember("Dana is the CFO.", about="people/Dana Whitfield")
    site.remember("DW likes tea.", about="people/DW")
    for task, due in (("Sign the lease.", "2026-02-01"), ("File the accounts.", "2026-01-01")):
        site.remember(task, owner="Dana", due=due)
    page.goto(site.at("/page", slug=DANA))
    expect(page.locator("li.overdue .statement")).to_have_text(["File the accounts.", "Sign the lease."])
    page.get_by_label("Another name").fill("Dee")
    page.keyboard.press("Enter")
    says(page, "Also called Dee")
    page.get_by_label("The same as").select_option("DW")
    press(page, "Merge into this")
    says(page, "likes tea")
    press(page, "Separate")
    says(page, "DW is separate again.")
    assert [each.facts for each in site.entities()] == [3, 1]


def test_searching_filters_and_dates_are_the_speakers_own(page, site):
    site.hears("We charge $40 a seat.", "2026-01-12", **PRICE)
    site.hears("We charge $55 a seat.", "2026-03-02T18:30:00-08:00", **PRICE)
    site.hears("Every seat is red.", "2026-03-03T09:00:00-08:00")
    site.add_turn("chat", "user", "Take a seat.", timestamp="2026-01-01")
    page.goto(site.at("/", q="seat"))
    expect(page.locator("article", has_text="Take a seat").locator(".badge")).to_have_text("said")
    for choices, found in (
        ({"kind": "decision"}, ["$55"]),
        ({"about": "companies/acme", "history": "true"}, ["$55", "$40"]),
        ({"as_of": "2026-03-01"}, ["$40"]),
        ({"as_of": "2026-03-02"}, ["$55"]),
        ({"since": "2026-03-03"}, ["red"]),
        ({"since": "2026-03-02", "until": "2026-03-02"}, ["$55"]),
    ):
        for words in ("", "seat"):
            page.goto(site.at("/search", q=words, type="fact", **choices))
            shown = page.locator("article h2").all_inner_texts()
            assert len(shown) == len(found) and all(part in str(shown) for part in found), (choices, words)
    page.get_by_role("link", name="We charge $55").press("Enter")
    expect(page.locator(".timeline .meta strong")).to_have_text(
        ["since 2 Mar 2026", "12 Jan 2026 to 2 Mar 2026"]
    )
    expect(page.locator("figcaption").first).to_contain_text("2 Mar 2026")


def test_a_fact_is_corrected_and_restored_and_each_step_is_told(page, site):
    two_prices(site)
    page.goto(site.at("/page", slug=PRICE["slug"]))
    expect(page.locator("mark")).to_have_text(["We charge $55 a seat.", "We charge $40 a seat."])
    page.get_by_text("Correct this fact").press("Enter")
    page.get_by_label("The corrected fact").fill("We charge $56 a seat.")
    press(page, "Save correction")
    says(page, "Corrected.")
    follow(page, "Search")
    expect(page.locator("article blockquote")).to_have_text("We charge $55 a seat.")
    follow(page, "We charge $56")
    press(page, "Restore version 1")
    says(page, "The newer fact stays current too")
    moved = page.locator(".timeline > li", has_text="$56")
    expect(moved.locator(".badge")).to_have_text("moved")
    expect(moved.locator(".statement")).to_have_css("text-decoration-line", "none")
    press(page, "Retract")
    says(page, "Retracted version")
    for words in ("", "seat"):
        page.goto(site.at("/search", q=words, history="true"))
        expect(page.locator("article h2", has_text="$56")).to_have_count(1)
    assert current_facts(site.memory, site.namespace) == ["We charge $56 a seat."]


def test_a_newer_version_is_never_mended_unseen(page, site):
    two_prices(site)
    page.goto(site.at("/page", slug=PRICE["slug"]))
    site.remember("We charge $60 a seat.", **PRICE)
    press(page, "Retract")
    expect(page.get_by_role("alert")).to_contain_text("has changed")
    site.remember("We charge $70 a seat.", **PRICE)
    page.get_by_text("Correct this fact").click()
    page.get_by_label("The corrected fact").fill("We charge $61 a seat.")
    press(page, "Save correction")
    expect(page.locator("h1")).to_have_text("We charge $70 a seat.")
    expect(page.get_by_label("The corrected fact")).to_have_value("We charge $61 a seat.")
    assert "retracted" not in [version.status for version in site.history(PRICE["slug"])]


def test_a_form_sent_twice_acts_once(page, site):
    in_conflict(site)
    two_prices(site)
    page.goto(site.at("/conflicts"))
    other_tab = page.context.new_page()
    other_tab.goto(site.at("/conflicts"))
    for name, notice in (("Keep only this one: The launch is in June", "Settled."), ("Retract", "Retracted")):
        button = page.get_by_role("button", name=name)
        action, fields = button.evaluate("b => [b.form.action, Object.fromEntries(new FormData(b.form))]")
        assert page.request.post(action, form=fields).ok  # The first click, whose answer is never shown.
        button.click()
        expect(page.get_by_role("status")).to_contain_text(notice)
        page.goto(site.at("/page", slug=PRICE["slug"]))
    press(other_tab, "Both are true")
    says(other_tab, "settled already")
    assert current_facts(site.memory, site.namespace) == ["The launch is in June"]


def test_a_double_click_settles_a_conflict_with_no_error(page, site):
    in_conflict(site)
    page.goto(site.at("/conflicts"))
    page.get_by_role("button", name="Both are true").dblclick(delay=30)
    says(page, "No conflicts.")
    expect(page.get_by_role("status")).to_have_text("Settled. Both stay current.")


def test_the_keyboard_skips_the_menu_and_dark_mode_is_followed(page, site):
    two_prices(site)
    page.goto(site.at("/"))
    for key in ("Tab", "Enter", "Tab", "Tab"):  # The skip link, the last conversation, the topic.
        page.keyboard.press(key)
    page.keyboard.type("seat\n")
    expect(page.locator("section", has_text="On this topic")).to_contain_text("$55")
    for scheme, is_ink_darker in (("light", True), ("dark", False)):
        page.emulate_media(color_scheme=scheme)
        ink, paper = page.locator(".panel").first.evaluate(
            "e => ['color', 'backgroundColor'].map(name => parseInt(getComputedStyle(e)[name].slice(4)))"
        )
        assert (ink < paper, abs(ink - paper) > 150) == (is_ink_darker, True)


def test_long_lists_and_conversations_are_counted_and_paged(page, site):
    log = [
        {"role": "user", "content": f"Crane {n}.", "timestamp": f"2026-03-0{1 + n // 150}"}
        for n in range(450)
    ]
    log[300]["content"] = "Filler line.\n" * 200 + "The tide is high."
    site.ingest(log, session_id="log", process=False)
    for number in range(65):
        site.remember(f"Berth {number} is free.")
    site.remember("It is high tide.", quote="The tide is high.", session_id="log", slug="facts/tide")
    page.goto(site.at("/search"))
    for link, place in (("Older", "31–60 of 66"), ("Older", "61–66 of 66"), ("First", "1–30 of 66")):
        follow(page, link)
        says(page, place)
    page.goto(site.at("/page", slug="facts/tide"))
    page.locator("figcaption a").click()
    expect(page.locator("mark")).to_be_in_viewport()
    says(page, "Turns 201–400 of 450")
    expect(page.locator("#turns h2")).to_contain_text(["2 Mar 2026", "3 Mar 2026"])
    for link, place in (("Later", "401–450"), ("Earlier", "201–400")):
        follow(page, link)
        says(page, place)
    page.goto(site.at("/search", q="berth", type="fact"))
    says(page, "1–20; more follow")
    follow(page, "Next")
    says(page, "21–40")
    site.erase()


def test_an_answers_citation_opens_its_quote(page, site):
    two_prices(site)
    answer = {"found": True, "answer": "It is $55 [1]."}
    site.model.intercept = lambda request: Reply(answer) if request["prompt"] == "answer" else None
    address, asked = site.at("/ask", q="what do we charge a seat?"), len(site.model.calls("answer"))
    assert page.request.get(address, headers={"Sec-Fetch-Site": "cross-site"}).ok
    assert len(site.model.calls("answer")) == asked
    page.goto(address)
    follow(page, "Citation 1")
    page.locator(":target").get_by_role("link", name="review").click()
    expect(page.locator("mark")).to_have_text("We charge $55 a seat.")


def test_a_transcript_is_previewed_stored_and_processed_in_view(page, site):
    kept = site.model.knows("We deploy on Fridays", "deploys")
    doubted = site.model.knows("We have 3 servers", "servers", text="We have 30 servers")
    log = f"Maya: {kept}.\r\nTomas: {doubted}, in Malmö.\r\nMaya: Good.\r\n".encode("cp1252")
    page.goto(site.at("/upload"))
    page.get_by_label("File").set_input_files(
        {"name": "2026-03-04 sync.txt", "mimeType": "text/plain", "buffer": log}
    )
    press(page, "Preview")
    expect(page.locator(".terms dd")).to_contain_text(["3 turns", "Maya (2)", "4 Mar 2026"])
    assert site.sessions() == []
    press(page, "Store in")
    says(page, "Stored 3 new turns.")
    follow(page, "Brief")
    says(page, "3 turns are waiting")
    expect(page.locator("main")).not_to_contain_text("Nothing here yet")

    site.model.intercept = lambda request: Reply(status=401)
    follow(page, "Backlog")
    press(page, "Process now")
    says(page, "may retry it")
    is_answered = threading.Event()
    site.model.intercept = lambda request: is_answered.wait(60) and None
    press(page, "Process now")
    expect(page.get_by_role("progressbar")).to_be_visible()
    is_answered.set()
    says(page, "Finished: 1 new fact")
    follow(page, "Rejected")
    says(page, "We have 30 servers")
    follow(page, "Spending")
    page.get_by_label("The most tokens").fill("5000")
    press(page, "Save")
    says(page, "Saved.")
    assert (
        site.configure().daily_tokens,
        "Malmö" in site.turns(site.sessions()[0].session_id)[1].content,
    ) == (5000, True)


def test_erasing_needs_a_preview_and_a_confirmation(page, site):
    two_prices(site)
    role = site.hears("I am the CFO.", "2026-03-10", speaker="Dana Whitfield", about="people/Dana Whitfield")
    page.goto(site.at("/entity", slug=DANA))
    follow(page, "Forget this person")
    expect(page.get_by_role("listitem")).to_contain_text(["1 turn", "1 page"])
    expect(page.locator("main .meta a")).to_have_text([role.slug])
    assert len(site.list_pages()) == 2
    page.get_by_role("checkbox").check()
    press(page, "Erase for good")
    says(page, "Erased")
    assert summaries(site.list_pages()) == ["We charge $55 a seat."]
    for fields in ({"confirm": "yes"}, {"slug": PRICE["slug"]}, {"everything": "true", "confirm": "yes"}):
        assert page.request.post(site.at("/erase"), form=fields).status == 400
    page.goto(site.at("/session", session_id="review"))
    follow(page, "Erase…")
    page.get_by_role("checkbox").check()
    press(page, "Erase for good")
    says(page, "Erased 1 conversation")
    says(page, "We charge $40 a seat.")
    follow(page, "Erase")
    follow(page, "Everything in")
    page.get_by_label("to confirm").fill(site.namespace)
    page.keyboard.press("Enter")
    says(page, "Nothing here yet")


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
