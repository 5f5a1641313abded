"""The vectors of a namespace that searches have used lately. Any number of threads may read them at once."""

import threading
from collections.abc import Callable, Mapping

import numpy as np

from erstwhile.core.errors import StorageError
from erstwhile.index.arrays import Floats, Ints, as_matrix

_MOST_VECTORS = 40_000


class VectorCache:
    """A row is never written twice, so what was handed out stays good."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._rows: Floats = np.zeros((0, 0), np.float32)
        self._slots: Ints = np.zeros(0, np.int64)  # Each passage's row, or -1.
        self.used = 0

    def find(self, seqs: Ints, fetch: Callable[[list[int]], Mapping[int, bytes]]) -> tuple[Floats, Ints]:
        """A matrix, and the row of each passage in it."""
        with self._lock:
            if (short := int(seqs.max(initial=-1)) + 1 - len(self._slots)) > 0:
                self._slots = np.append(self._slots, np.full(short + len(self._slots) // 8, -1))
            if self.used + np.count_nonzero(self._slots[seqs] < 0) > _MOST_VECTORS:
                self._rows, self._slots[:], self.used = np.zeros((0, 0), np.float32), -1, 0
            if missing := seqs[self._slots[seqs] < 0].tolist():
                if len(fetched := fetch(missing)) < len(set(missing)):
                    raise StorageError("Some vectors are missing. Run `erstwhile doctor --fix`.")
                self._add(list(fetched), as_matrix(list(fetched.values())))
            return self._rows[: self.used], self._slots[seqs]

    def _add(self, seqs: list[int], rows: Floats) -> None:
        start, stop = self.used, self.used + len(rows)
        if start and rows.shape[1] != self._rows.shape[1]:
            raise StorageError("Some vectors are damaged. Run `erstwhile doctor --fix`.")
        if stop > len(self._rows):
            grown = np.empty((2 * stop, rows.shape[1]), np.float32)
            grown[:start] = self._rows[:start].reshape(start, rows.shape[1])
            self._rows = grown
        self._rows[start:stop], self.used = rows, stop
        self._slots[seqs] = range(start, stop)
