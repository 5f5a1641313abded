"""Finds where a namespace's days differ from UTC's."""

from datetime import date

import sqlalchemy as sa

from erstwhile.core.times import DAY, SECOND, parse_time, to_micros
from erstwhile.store.database import Tx, own
from erstwhile.store.turns import TURNS

_DAY, _MINUTE = (sa.literal_column(str(length), sa.BigInteger) for length in (DAY, 60 * SECOND))
_SAID = TURNS.c.said_at
_LOCAL_DAY = (_SAID + sa.cast(TURNS.c.utc_offset, sa.BigInteger) * _MINUTE) // _DAY
_BETWEEN = sa.and_(own(TURNS), _SAID.between(sa.bindparam("start"), sa.bindparam("last")))
_OFFSET = sa.select(TURNS.c.utc_offset).where(_BETWEEN, _SAID // _DAY != _LOCAL_DAY).limit(1)
_SPAN = sa.select(sa.func.min(_SAID), sa.func.max(_SAID)).where(_BETWEEN, sa.bindparam("day") == _LOCAL_DAY)


def offset_at(tx: Tx, second: int) -> int | None:
    return tx.run(_OFFSET, start=second * SECOND, last=(second + 1) * SECOND - 1).scalar()


def span_of(tx: Tx, day: date) -> tuple[int, int] | None:
    start = to_micros(parse_time(day))
    first, last = tx.run(_SPAN, start=start - DAY, last=start + 2 * DAY, day=start // DAY).one()
    return None if first is None else (first, last)
