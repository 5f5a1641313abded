"""What each namespace has spent on models, in all and by the day."""

import sqlalchemy as sa

from erstwhile.core.scope import Scope
from erstwhile.core.times import DAY, now
from erstwhile.store.database import Tx, own
from erstwhile.store.tables import NamespaceRow, SpendingRow

SPENDING = SpendingRow.__table__
_NAMESPACES = NamespaceRow.__table__


def record(tx: Tx, calls: int, tokens: int, cost: float) -> None:
    if not (calls and tx.exists):
        return
    tx.namespace.calls += calls
    tx.namespace.tokens += tokens
    tx.namespace.cost += cost
    amounts = {"calls": calls, "tokens": tokens, "cost": cost}
    today = sa.update(SPENDING).where(own(SPENDING), SPENDING.c.day == now() // DAY)
    if not tx.run(
        today.values({name: SPENDING.c[name] + amount for name, amount in amounts.items()})
    ).rowcount:
        tx.add_all(SPENDING, [{"day": now() // DAY, **amounts}])


def is_within_cap() -> sa.ColumnElement[bool]:
    """A condition on the table of namespaces."""
    today = sa.select(SPENDING.c.tokens).where(
        SPENDING.c.namespace_id == _NAMESPACES.c.id, SPENDING.c.day == now() // DAY
    )
    cap = _NAMESPACES.c.daily_tokens
    return sa.or_(cap.is_(None), sa.func.coalesce(today.scalar_subquery(), 0) < cap)


def today(connection: sa.Connection) -> dict[int, tuple[int, float]]:
    """Tokens and dollars, by the namespace's id."""
    statement = sa.select(SPENDING.c.namespace_id, SPENDING.c.tokens, SPENDING.c.cost)
    return {
        row[0]: (row[1], row[2])
        for row in connection.execute(statement.where(SPENDING.c.day == now() // DAY))
    }


def spent_budget(scope: Scope) -> str:
    return f"The daily_tokens of {scope} are used up. Its work waits until midnight UTC, or a higher cap."


def is_spent(tx: Tx) -> bool:
    over = sa.select(_NAMESPACES.c.id).where(_NAMESPACES.c.id == tx.namespace.id, ~is_within_cap())
    return tx.namespace.daily_tokens is not None and tx.run(over).first() is not None
