"""Embeds together the texts of the queries that wait at one time, which costs much less than one by one."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from erstwhile.index.arrays import Floats

Key = tuple[str, bool]  # A text, and whether it is a query.


@dataclass(eq=False)
class _Order:
    keys: Sequence[Key]
    vectors: list[Floats] | None = None


class QueryBatches:
    """Whoever finds the model idle does the work of all who are waiting."""

    def __init__(self, embed: Callable[[list[Key]], dict[Key, Floats]]) -> None:
        self._embed = embed
        self._changed = threading.Condition()
        self._waiting: list[_Order] = []
        self._leader: _Order | None = None

    def embed(self, keys: Sequence[Key]) -> list[Floats]:
        order = _Order(keys)
        try:
            with self._changed:
                self._waiting.append(order)
                self._changed.wait_for(lambda: order.vectors is not None or not self._leader)
                if order.vectors is not None:
                    return order.vectors
                self._leader, batch = order, [each for each in self._waiting if each.vectors is None]
            made = self._embed(list(dict.fromkeys(key for each in batch for key in each.keys)))
            for each in batch:
                each.vectors = [made[key] for key in each.keys]
            return [made[key] for key in keys]
        finally:
            with self._changed:
                self._waiting = [each for each in self._waiting if each is not order]
                if self._leader is order:  # If it failed, the next one tries.
                    self._leader = None
                    self._changed.notify_all()
