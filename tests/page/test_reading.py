"""Finding out what memory holds, on the page."""

import pytest
from playwright.sync_api import expect

from tests.page.steps import PRICE, follow, press, says, two_prices
from tests.support.model import Reply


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
