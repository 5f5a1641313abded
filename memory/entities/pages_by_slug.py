"""Finds the page that a slug names: an entity's, a fact's, a note's or a turn's."""

from erstwhile.core.errors import NotFoundError
from erstwhile.core.models.pages import Page
from erstwhile.entities import compiling, names, resolving
from erstwhile.store import pages, selections, views
from erstwhile.store.database import Tx

_MOST_SUGGESTED = 5


def page_at(tx: Tx, slug: str, number: int | None, as_of: int | None) -> Page:
    if number is None and (entity := resolving.at_slug(tx, slug)):
        return compiling.page_of(tx, entity, as_of)
    page = _stored_page(tx, slug, number, as_of)
    if page.type != "turn":
        page.backlinks = [*page.about, *selections.notes_linking_to(tx, page.slug, page.title)]
    return page


def _stored_page(tx: Tx, slug: str, number: int | None, as_of: int | None) -> Page:
    if number is not None:
        return views.to_page(tx, views.numbered(tx, views.existing_history(tx, slug), number))
    if as_of is not None:
        return views.to_page(tx, views.valid_at(tx, slug, as_of))
    if page := views.find_page(tx, slug):
        return page
    if pages.history(tx, slug):
        raise NotFoundError(f"The page {slug!r} has no current version. See its history.")
    named = resolving.distinct(resolving.matches(tx, [names.folded(slug)]))[:_MOST_SUGGESTED]
    hint = f" Did you mean {' or '.join(entity.slug for entity in named)}?" if named else ""
    raise NotFoundError(f"There is no page {slug!r} in {tx.scope}.{hint}")
