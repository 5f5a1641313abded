"""Streams whole texts, for exact matching."""

from collections.abc import Iterator

import sqlalchemy as sa

from erstwhile.core.slugs import turn_slug
from erstwhile.store.database import Tx, own
from erstwhile.store.pages import PAGES, VERSIONS
from erstwhile.store.passages import Type
from erstwhile.store.turns import SESSIONS, TURNS

_PAGE = 2000


def newest_first(tx: Tx, of: Type, fragment: str) -> Iterator[tuple[int, list[str], str]]:
    """Each text's id, the names that a glob may match, and the text. Those without `fragment` may be left out."""
    if of == Type.TURN:
        table, statement = (
            TURNS,
            sa.select(TURNS.c.id, SESSIONS.c.name, TURNS.c.name, TURNS.c.content).join(SESSIONS),
        )
    else:
        table, statement = (
            VERSIONS,
            sa.select(VERSIONS.c.id, PAGES.c.slug, VERSIONS.c.path, VERSIONS.c.content),
        )
        statement = statement.join(PAGES).where(PAGES.c.type == of.name.lower())
    statement = statement.where(own(table)).order_by(table.c.id.desc()).limit(_PAGE)
    if fragment:
        statement = statement.where(table.c.content.contains(fragment[:200], autoescape=True))
    rows = tx.run(statement).all()
    while rows:
        for owner, first, second, content in rows:
            yield owner, [turn_slug(first, second)] if of == Type.TURN else [first, second or first], content
        rows = tx.run(statement.where(table.c.id < rows[-1][0])).all() if len(rows) == _PAGE else []
