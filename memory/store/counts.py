"""How much each namespace holds."""

from collections import Counter

import sqlalchemy as sa

from erstwhile.core.models.upkeep import Namespace
from erstwhile.store.namespace_state import NamespaceState
from erstwhile.store.pages import CONFLICTS, OPEN_CONFLICTS, PAGES, VERSIONS, is_current
from erstwhile.store.tables import NamespaceRow
from erstwhile.store.turns import SESSIONS

_NAMESPACES = NamespaceRow.__table__


def _within(table: sa.Table, states: list[NamespaceState]) -> sa.ColumnElement[bool]:
    """Callers ask about one namespace or all of them."""
    return sa.true() if len(states) > 1 else table.c.namespace_id.in_([state.id for state in states])


def of_namespaces(connection: sa.Connection, states: list[NamespaceState]) -> list[Namespace]:
    current = (
        sa.select(PAGES.c.namespace_id, PAGES.c.type, sa.func.count())
        .join(VERSIONS)
        .where(is_current(), _within(PAGES, states))
        .group_by(PAGES.c.namespace_id, PAGES.c.type)
    )
    captured = (
        sa.select(SESSIONS.c.namespace_id, sa.func.count(), sa.func.sum(SESSIONS.c.turn_count))
        .join(_NAMESPACES)
        .where(
            _within(SESSIONS, states),
            SESSIONS.c.id + 0 <= sa.func.coalesce(_NAMESPACES.c.last_session, 2**62),
        )
        .group_by(SESSIONS.c.namespace_id)
    )
    counts = Counter({(state, page_type): count for state, page_type, count in connection.execute(current)})
    for state, sessions, turns in connection.execute(captured):
        counts[state, "session"], counts[state, "turn"] = sessions, turns
    return [
        Namespace(
            name=state.name, **{f"{of}s": counts[state.id, of] for of in ("fact", "note", "session", "turn")}
        )
        for state in states
    ]


def of_conflicts(connection: sa.Connection, states: list[NamespaceState]) -> int:
    conflicts = OPEN_CONFLICTS.where(_within(CONFLICTS, states)).subquery()
    return int(connection.execute(sa.select(sa.func.count()).select_from(conflicts)).scalar_one())
