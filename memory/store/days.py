"""Finds where a namespace's days differ from UTC's."""

import sqlalchemy as sa

from erstwhile.core.local_days import LocalDays
from erstwhile.core.times import DAY, SECOND, from_micros
from erstwhile.store.database import Tx, own
from erstwhile.store.turns import TURNS

_DAY, _MINUTE = (sa.literal_column(str(length), sa.BigInteger) for length in (DAY, 60 * SECOND))
_SAID = TURNS.c.said_at
_LOCAL_DAY = (_SAID + sa.cast(TURNS.c.utc_offset, sa.BigInteger) * _MINUTE) // _DAY
_ON_ANOTHER_DATE = sa.select(_SAID, TURNS.c.utc_offset).where(own(TURNS), _SAID // _DAY != _LOCAL_DAY)
_SPANS = sa.select(_LOCAL_DAY, sa.func.min(_SAID), sa.func.max(_SAID)).where(own(TURNS)).group_by(_LOCAL_DAY)


def local_days(tx: Tx) -> LocalDays:
    offsets = {said_at // SECOND: offset for said_at, offset in tx.run(_ON_ANOTHER_DATE)}
    spans = tx.run(_SPANS) if offsets else ()
    return LocalDays(offsets, {from_micros(day * DAY).date(): (first, last) for day, first, last in spans})
