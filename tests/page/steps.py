"""What the page's tests do and store, in a word each."""

from playwright.sync_api import expect

from tests.support.stores import say

PRICE = {"slug": "decisions/price", "kind": "decision", "about": "companies/Acme"}
DANA = "people/dana-whitfield"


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
