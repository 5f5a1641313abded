"""How much each namespace holds."""

from collections import Counter

import sqlalchemy as sa

from erstwhile.core.models.upkeep import Namespace
from erstwhile.store.database import Space
from erstwhile.store.pages import CONFLICTS, OPEN_CONFLICTS, PAGES, VERSIONS
from erstwhile.store.turns import SESSIONS


def _within(table: sa.Table, spaces: list[Space]) -> sa.ColumnElement[bool]:
    """Callers ask about one namespace or all of them."""
    return sa.true() if len(spaces) > 1 else table.c.namespace_id.in_([space.id for space in spaces])


def of_namespaces(connection: sa.Connection, spaces: list[Space]) -> list[Namespace]:
    current = (
        sa.select(PAGES.c.namespace_id, PAGES.c.type, sa.func.count())
        .join(VERSIONS)
        .where(VERSIONS.c.status == "current", _within(PAGES, spaces))
        .group_by(PAGES.c.namespace_id, PAGES.c.type)
    )
    captured = (
        sa.select(SESSIONS.c.namespace_id, sa.func.count(), sa.func.sum(SESSIONS.c.turn_count))
        .where(_within(SESSIONS, spaces))
        .group_by(SESSIONS.c.namespace_id)
    )
    counts = Counter({(space, page_type): count for space, page_type, count in connection.execute(current)})
    for space, sessions, turns in connection.execute(captured):
        counts[space, "session"], counts[space, "turn"] = sessions, turns
    return [
        Namespace(
            name=space.name, **{f"{of}s": counts[space.id, of] for of in ("fact", "note", "session", "turn")}
        )
        for space in spaces
    ]


def of_conflicts(connection: sa.Connection, spaces: list[Space]) -> int:
    conflicts = OPEN_CONFLICTS.where(_within(CONFLICTS, spaces)).subquery()
    return int(connection.execute(sa.select(sa.func.count()).select_from(conflicts)).scalar_one())
