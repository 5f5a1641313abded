"""The order in which things were said, which no wrong clock or date may upset."""

from erstwhile.core.times import DAY, now
from erstwhile.store.database import Tx


def place_in_time(tx: Tx, said_at: int | None) -> int:
    """When a thing arriving now counts as said. A time in the future counts as its arrival."""
    moment = now()
    was_set_back = moment < tx.namespace.clock
    tx.namespace.clock = max(moment, tx.namespace.clock + was_set_back)
    is_live = said_at is None or said_at > (moment - DAY if was_set_back else moment)
    return tx.namespace.clock if is_live or said_at is None else said_at
