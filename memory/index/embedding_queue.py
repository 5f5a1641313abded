"""One thread embeds for a crowd of requests, several at a time, while the interpreter gets on with the rest."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from queue import SimpleQueue

from erstwhile.index.arrays import Floats

Key = tuple[str, bool]  # A text, and whether it is a query.
_MOST_ORDERS = 8  # More would cost hardly less for each, and leave the interpreter idle meanwhile.


class EmbeddingQueue:
    def __init__(self, embed: Callable[[Sequence[Key]], dict[Key, Floats]]) -> None:
        self._embed = embed
        self._orders: SimpleQueue[tuple[Sequence[Key], Future[dict[Key, Floats]]]] = SimpleQueue()
        threading.Thread(target=self._serve, name="erstwhile-embedding", daemon=True).start()

    def embed(self, keys: Sequence[Key]) -> dict[Key, Floats]:
        made = Future[dict[Key, Floats]]()
        self._orders.put((keys, made))
        # If the batch failed, each caller tries alone, and so meets only its own error.
        return made.result() or self._embed(keys)

    def _serve(self) -> None:
        while True:
            self._serve_batch()

    def _serve_batch(self) -> None:
        orders, made = [self._orders.get()], {}
        while len(orders) < _MOST_ORDERS and not self._orders.empty():
            orders.append(self._orders.get())
        with suppress(BaseException):  # Even a panic in a model's Rust must not end this thread.
            made = self._embed([key for keys, _ in orders for key in keys])
        for keys, future in orders:
            future.set_result(made and {key: made[key] for key in keys})
