"""How much each namespace holds."""

from collections import Counter
from functools import cache

import sqlalchemy as sa

from erstwhile.core.models.upkeep import Namespace
from erstwhile.core.times import now
from erstwhile.store.namespace_state import NamespaceState
from erstwhile.store.pages import CONFLICTS, OPEN_CONFLICTS, VERSIONS, is_current
from erstwhile.store.tables import NamespaceRow
from erstwhile.store.turns import SESSIONS

_NAMESPACES = NamespaceRow.__table__


def _within(table: sa.Table, is_one: bool) -> sa.ColumnElement[bool]:
    """Callers ask about one namespace or all of them."""
    return table.c.namespace_id == sa.bindparam("only") if is_one else sa.true()


def _only(states: list[NamespaceState]) -> dict[str, int]:
    return {} if len(states) > 1 else {"only": states[0].id if states else 0}


@cache
def _current(is_one: bool) -> sa.Executable:
    """Each namespace's current versions, and how many are facts. Those with no end are counted in an index."""
    c = VERSIONS.c
    counted = sa.select(c.namespace_id, sa.func.count(), sa.func.count(c.kind)).group_by(c.namespace_id)
    endless = sa.and_(c.valid_to.is_(None), c.status == "current")
    ending = sa.and_(c.valid_to > sa.bindparam("now", callable_=now, type_=sa.BigInteger), is_current())
    return sa.union_all(*(counted.where(_within(VERSIONS, is_one), each) for each in (endless, ending)))


@cache
def _captured(is_one: bool) -> sa.Executable:
    is_shown = SESSIONS.c.id + 0 <= sa.func.coalesce(_NAMESPACES.c.last_session, 2**62)
    return (
        sa.select(SESSIONS.c.namespace_id, sa.func.count(), sa.func.sum(SESSIONS.c.turn_count))
        .join(_NAMESPACES)
        .where(_within(SESSIONS, is_one), is_shown)
        .group_by(SESSIONS.c.namespace_id)
    )


@cache
def _conflicts(is_one: bool) -> sa.Executable:
    return sa.select(sa.func.count()).select_from(OPEN_CONFLICTS.where(_within(CONFLICTS, is_one)).subquery())


def of_namespaces(connection: sa.Connection, states: list[NamespaceState]) -> list[Namespace]:
    only, counts = _only(states), Counter[tuple[int, str]]()
    for state, versions, facts in connection.execute(_current(bool(only)), only):
        counts.update({(state, "fact"): facts, (state, "note"): versions - facts})
    for state, sessions, turns in connection.execute(_captured(bool(only)), only):
        counts[state, "session"], counts[state, "turn"] = sessions, turns
    return [
        Namespace(
            name=state.name, **{f"{of}s": counts[state.id, of] for of in ("fact", "note", "session", "turn")}
        )
        for state in states
    ]


def of_conflicts(connection: sa.Connection, states: list[NamespaceState]) -> int:
    only = _only(states)
    return int(connection.execute(_conflicts(bool(only)), only).scalar_one())
