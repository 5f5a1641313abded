"""A namespace's passages as arrays in memory, so that filters and ranking are a few vector operations.

Every use first brings it level with the transaction that reads beside it, at the
cost of what changed. Postings and vectors are fetched when first needed.
"""

import threading
from bisect import bisect_left
from collections import OrderedDict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from erstwhile.core.errors import StorageError
from erstwhile.core.scope import Scope
from erstwhile.core.times import FOREVER, now
from erstwhile.index.embedders import Floats
from erstwhile.store import passages, vectors
from erstwhile.store.database import Database, Tx

Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]
T = TypeVar("T")

_MOST_CACHES = 64
_MOST_PASSAGES = 1_000_000
_MOST_TERMS = 20_000
_MOST_VECTORS = 40_000
_VECTORS_AT_ONCE = 5000


class PassageCache:
    """Each array has an entry for every passage number. Erased numbers have type -1."""

    type: Ints
    owner_id: Ints
    head: Ints
    link: Ints
    session_id: Ints
    length: Ints
    flags: Ints
    stored_status: Ints
    status: Ints  # By the clock: what has run out is superseded.
    valid_from: Ints
    valid_to: Ints
    said_at: Ints
    ended_at: Ints
    expires_at: Ints
    occurred_at: Ints
    speaker: Ints
    tx: Tx

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self._reset("")

    def _reset(self, epoch: str) -> None:
        self.size = 0
        self.speakers: dict[str, int] = {"": 0}
        self.names: dict[int, list[str]] = {}
        self._epoch, self._revision = epoch, -1
        self._columns: Ints = np.zeros((len(passages.NUMERIC) + 1, 0), np.int64)
        self._status_holds = range(0)
        self._derived: dict[Any, Any] = {}
        self._postings: dict[str, tuple[Ints, int]] = {}
        self._vocabulary: list[str] = []
        self._vocabulary_revision = -1
        self._vectors: Floats = np.zeros((0, 0), np.float32)
        self._centroids: dict[tuple[int, int], Floats] = {}
        self._slots: Ints = np.zeros(0, np.int64)  # Each passage's row in _vectors, or -1.
        self._used = 0

    def follow(self, tx: Tx) -> None:
        self.tx = tx
        if tx.namespace.epoch != self._epoch or tx.namespace.revision < self._revision:
            self._reset(tx.namespace.epoch)
        if tx.namespace.revision != self._revision:
            self._load_changes(tx)
        if now() not in self._status_holds:
            self._follow_the_clock(now())

    def _load_changes(self, tx: Tx) -> None:
        self.size = tx.namespace.passage_count
        if (missing := self.size - self._columns.shape[1]) > 0:
            room = np.zeros((len(self._columns), missing + self.size // 8), np.int64)
            room[[passages.NUMERIC.index("type"), passages.NUMERIC.index("link")]] = -1
            self._columns = np.hstack([self._columns, room])
            self._slots = np.append(self._slots, np.full(room.shape[1], -1))
        for rows in passages.changed_since(tx, self._revision):
            speakers, names, seqs, *numeric = zip(*rows, strict=True)
            codes = [self.speakers.setdefault(speaker, len(self.speakers)) for speaker in speakers]
            self._columns[:, seqs] = [*numeric, codes]
            self.names |= {seq: text.split("\n") for seq, text in zip(seqs, names, strict=True) if text}
        for name, column in zip((*passages.NUMERIC, "speaker"), self._columns, strict=True):
            setattr(self, name, column[: self.size])
        self.stored_status, self._revision, self._status_holds = self.status, tx.namespace.revision, range(0)

    def _follow_the_clock(self, moment: int) -> None:
        is_stored_current = self.stored_status == 0
        is_early = (self.flags & passages.Flag.REMAINDER > 0) & (self.valid_from > moment)
        self.status = np.where(
            is_early, passages.UNLISTED, self.stored_status + (is_stored_current & (self.valid_to <= moment))
        )
        next_end = self.valid_to[is_stored_current & (self.valid_to > moment)].min(initial=FOREVER)
        self._status_holds = range(moment, int(self.valid_from[is_early].min(initial=next_end)))
        self._derived = {}

    def derived(self, compute: Callable[["PassageCache"], T]) -> T:
        """`compute(self)`, kept until the namespace changes."""
        if compute not in self._derived:
            self._derived[compute] = compute(self)
        value: T = self._derived[compute]
        return value

    def postings(self, terms: Sequence[str]) -> dict[str, tuple[Ints, Ints]]:
        """For each term, the passages that hold it and how often."""
        if len(self._postings) > _MOST_TERMS:
            self._postings = {}
        nothing = (np.zeros(0, np.int64), 0)
        behind: dict[int, set[str]] = {}
        for term in terms:
            if term not in self._postings or self._postings[term][1] < self.size:
                behind.setdefault(self._postings.get(term, nothing)[1], set()).add(term)
        for start, group in behind.items():
            fetched = passages.postings(self.tx, group, start)
            for term in group:
                entries = np.fromstring(fetched.get(term, ""), np.int64, sep=" ")
                self._postings[term] = (
                    np.concatenate([self._postings.get(term, nothing)[0], entries]),
                    self.size,
                )
        packed = {term: self._postings[term][0] for term in terms}
        return {term: np.divmod(entries, 1 << passages.COUNT_BITS) for term, entries in packed.items()}

    def terms_starting(self, prefix: str) -> list[str]:
        if self._vocabulary_revision != self._revision:
            if new := passages.terms_since(self.tx, self._vocabulary_revision):
                self._vocabulary = sorted(self._vocabulary + new)
            self._vocabulary_revision = self._revision
        words = self._vocabulary
        return words[bisect_left(words, prefix) : bisect_left(words, prefix + "\U0010ffff")]

    def similarities(self, seqs: Ints, queries: Floats) -> Floats:
        """The cosine of each embedded passage (rows) with each query (columns)."""
        parts = [np.zeros((0, len(queries)), np.float32)]
        for batch in _in_batches(seqs):
            slots = self._load(batch)
            # Multiplying every cached row is cheaper than copying out most of them.
            is_most = 3 * len(slots) > self._used
            rows = self._vectors[: self._used] if is_most else self._vectors[slots]
            products = np.einsum("pd,qd->pq", rows, queries)  # BLAS would leave threads spinning.
            parts.append(products[slots] if is_most else products)
        return np.vstack(parts)

    def vectors(self, seqs: Ints) -> Floats:
        slots = self._load(seqs)
        return self._vectors[slots]

    def _load(self, seqs: Ints) -> Ints:
        if self._used + len(seqs) > _MOST_VECTORS:
            self._slots[:], self._used = -1, 0
        if missing := seqs[self._slots[seqs] < 0].tolist():
            fetched = vectors.by_seq(self.tx, missing)
            if len(fetched) < len(missing):
                raise StorageError("Some vectors are missing. Run `erstwhile doctor --fix`.")
            rows, used = as_matrix(list(fetched.values())), self._used
            self._used += len(rows)
            if self._used > len(self._vectors):
                grown = np.empty((2 * self._used, rows.shape[1]), np.float32)
                grown[:used] = self._vectors[:used].reshape(used, rows.shape[1])
                self._vectors = grown
            self._vectors[used : self._used] = rows
            self._slots[list(fetched)] = range(used, self._used)
        return self._slots[seqs]

    def centroid(self, head: int, chunks: Ints) -> Floats:
        """The direction of a note as a whole."""
        if (head, len(chunks)) not in self._centroids:
            total = np.sum([self.vectors(batch).sum(axis=0) for batch in _in_batches(chunks)], axis=0)
            self._centroids[head, len(chunks)] = total / np.linalg.norm(total)
        return self._centroids[head, len(chunks)]

    def weight(self) -> int:
        """Memory in use, counted in passages. A vector costs as much as fifteen."""
        return self.size + 15 * self._used


def _in_batches(seqs: Ints) -> Iterator[Ints]:
    return (seqs[start : start + _VECTORS_AT_ONCE] for start in range(0, len(seqs), _VECTORS_AT_ONCE))


def as_matrix(blobs: Sequence[bytes]) -> Floats:
    if len({len(blob) for blob in blobs}) > 1:
        raise StorageError("Some vectors are damaged. Run `erstwhile doctor --fix`.")
    return np.frombuffer(b"".join(blobs), "<f4").reshape(len(blobs), -1)


class PassageCaches:
    """The caches of the namespaces used most lately."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock = threading.Lock()
        self._caches: OrderedDict[Scope, PassageCache] = OrderedDict()

    @contextmanager
    def reading(self, scope: Scope) -> Iterator[PassageCache]:
        with self._lock:
            cache = self._caches.pop(scope) if scope in self._caches else PassageCache()
            self._caches[scope] = cache
            while len(self._caches) > 1 and self._too_large():
                self._caches.popitem(last=False)
        # The transaction begins inside the lock, so it is never older than the cache.
        with cache.lock, self._database.reading(scope) as tx:
            cache.follow(tx)
            yield cache

    def forget(self, scope: Scope) -> None:
        with self._lock:
            self._caches.pop(scope, None)

    def _too_large(self) -> bool:
        weight = sum(cache.weight() for cache in self._caches.values())
        return len(self._caches) > _MOST_CACHES or weight > _MOST_PASSAGES
