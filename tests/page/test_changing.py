"""Mending, uploading and erasing, on the page."""

import threading

from playwright.sync_api import expect

from tests.page.steps import DANA, PRICE, follow, in_conflict, press, says, two_prices
from tests.support.model import Reply
from tests.support.stores import current_facts, summaries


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
