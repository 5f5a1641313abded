"""How much each namespace holds."""

import sqlalchemy as sa

from erstwhile.core.models.upkeep import Namespace
from erstwhile.store.namespace_state import NamespaceState
from erstwhile.store.pages import CONFLICTS, IS_ENDING, IS_ENDLESS, OF_TYPE, OPEN_CONFLICTS, VERSIONS
from erstwhile.store.tables import NamespaceRow
from erstwhile.store.turns import SESSIONS

_STATE = NamespaceRow.__table__.c


def _total(
    table: sa.Table, total: sa.ColumnElement[int], *conditions: sa.ColumnElement[bool]
) -> sa.ColumnElement[int]:
    """For each row of the table of namespaces. It is several times faster than grouping."""
    return sa.select(total).where(table.c.namespace_id == _STATE.id, *conditions).scalar_subquery()


def _current(page_type: str) -> sa.ColumnElement[int]:
    endless, ending = (
        _total(VERSIONS, sa.func.count(), each, OF_TYPE[page_type]) for each in (IS_ENDLESS, IS_ENDING)
    )
    return endless + ending


_IS_SHOWN = SESSIONS.c.id + 0 <= sa.func.coalesce(_STATE.last_session, 2**62)
_HELD = sa.select(
    _STATE.name,
    _current("fact").label("facts"),
    _current("note").label("notes"),
    _total(SESSIONS, sa.func.count(), _IS_SHOWN).label("sessions"),
    _total(SESSIONS, sa.func.coalesce(sa.func.sum(SESSIONS.c.turn_count), 0), _IS_SHOWN).label("turns"),
)
_HELD_BY_ONE = _HELD.where(_STATE.id == sa.bindparam("only"))
_CONFLICTS = OPEN_CONFLICTS.with_only_columns(sa.func.count())
_CONFLICTS_OF_ONE = _CONFLICTS.where(CONFLICTS.c.namespace_id == sa.bindparam("only"))


def _only(states: list[NamespaceState]) -> dict[str, int]:
    """Callers ask about one namespace or all of them."""
    return {} if len(states) > 1 else {"only": states[0].id if states else 0}


def of_namespaces(connection: sa.Connection, states: list[NamespaceState]) -> list[Namespace]:
    only = _only(states)
    held = {row.name: row._asdict() for row in connection.execute(_HELD_BY_ONE if only else _HELD, only)}
    return [Namespace(**held[state.name]) for state in states]


def of_conflicts(connection: sa.Connection, states: list[NamespaceState]) -> int:
    only = _only(states)
    return int(connection.execute(_CONFLICTS_OF_ONE if only else _CONFLICTS, only).scalar_one())
