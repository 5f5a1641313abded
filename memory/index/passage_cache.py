"""A namespace's passages as arrays in memory, so that filters and ranking are a few vector operations.

Every reader gets a view that is level with its own transaction, made at the cost of what changed. No view is
altered under its reader, so none holds a lock. Postings and vectors are fetched when first needed.
"""

import copy
import threading
from bisect import bisect_left
from collections import OrderedDict
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from erstwhile.core.scope import Scope
from erstwhile.core.times import FOREVER, now
from erstwhile.index.arrays import Floats, Ints
from erstwhile.index.vector_cache import VectorCache
from erstwhile.store import blocks, passages, postings, vectors
from erstwhile.store.database import Database, Tx
from erstwhile.store.interrupts import interruptible

T = TypeVar("T")

_MOST_CACHES = 64
_MOST_PASSAGES = 1_000_000
_MOST_TERMS = 20_000
_VECTORS_AT_ONCE = 5000
_NO_POSTINGS = np.zeros(0, np.int64)


@dataclass
class _Fetched:
    """What the views of one epoch share. Each entry is replaced whole, and says how far it reaches."""

    postings: dict[str, tuple[Ints, int]] = field(default_factory=dict)
    terms: dict[str, tuple[list[str], int]] = field(default_factory=dict)  # By their first character.
    vectors: VectorCache = field(default_factory=VectorCache)
    centroids: dict[tuple[int, int], Floats] = field(default_factory=dict)
    # Vectors that a query made of the newest passages, which the database doesn't have yet.
    unstored: tuple[Mapping[int, bytes], int] = field(default_factory=lambda: ({}, 0))
    lock: threading.Lock = field(default_factory=threading.Lock)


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

    def __init__(self, epoch: str = "") -> None:
        self.size = 0
        self.embedded_count = 0  # Every passage before this number has a vector.
        self.speakers: dict[str, int] = {"": 0}
        self.names: dict[int, list[str]] = {}
        self._epoch, self._revision = epoch, -1
        self._columns: Ints = np.zeros((len(passages.NUMERIC) + 1, 0), np.int64)
        self._status_holds = range(0)
        self._derived: dict[Any, Any] = {}
        self._fetched = _Fetched()
        self._unstored: Mapping[int, bytes] = {}

    def following(self, tx: Tx) -> "PassageCache":
        """A view for this transaction, which is no older than the last."""
        state = tx.namespace
        is_void = state.epoch != self._epoch or state.revision < self._revision
        view = PassageCache(state.epoch) if is_void else copy.copy(self)
        view.tx = tx
        if state.revision != view._revision:
            view._load_changes()
        view._unstored, reached = view._fetched.unstored
        if (embedded := min(view.size, max(state.embedded_count, reached))) != view.embedded_count:
            view.embedded_count, view._derived = embedded, {}
        if now() not in view._status_holds:
            view._follow_the_clock(now())
        return view

    def _load_changes(self) -> None:
        state, shared = self.tx.namespace, self.size
        self.size, self.speakers, self.names = state.passage_count, dict(self.speakers), dict(self.names)
        if (width := self._columns.shape[1]) < self.size:
            grown = np.zeros((len(self._columns), self.size + self.size // 8), np.int64)
            grown[[passages.NUMERIC.index("type"), passages.NUMERIC.index("link")]] = -1
            grown[:, :width] = self._columns
            self._columns, shared = grown, 0
        if self._revision < 0 and state.packed_count:
            self._unpack()
        for rows in passages.changed_since(self.tx, self._revision):
            speakers, names, seqs, *numeric = zip(*rows, strict=True)
            if min(seqs) < shared:  # Older views end before what is new, but would see this.
                self._columns, shared = self._columns.copy(), 0
            self._columns[:, seqs] = [*numeric, [self._code_of(speaker) for speaker in speakers]]
            self.names |= {seq: text.split("\n") for seq, text in zip(seqs, names, strict=True) if text}
        for name, column in zip((*passages.NUMERIC, "speaker"), self._columns, strict=True):
            setattr(self, name, column[: self.size])
        self.stored_status, self._revision, self._status_holds = self.status, state.revision, range(0)

    def _unpack(self) -> None:
        samples = set()
        for block in blocks.packed(self.tx):
            values = np.frombuffer(block, np.int64).reshape(len(blocks.COLUMNS), -1)
            seqs, first = values[0], int(values[0, 0])
            is_whole = np.array_equal(seqs, np.arange(first, first + len(seqs)))
            self._columns[:, slice(first, first + len(seqs)) if is_whole else seqs] = values[1:]
            samples.update(np.unique(values[-1]).tolist())
        named = np.flatnonzero(self._columns[passages.NUMERIC.index("flags")] == passages.Flag.NAMES)
        codes = np.zeros(self.size, np.int64)
        for seq, (speaker, names) in sorted(passages.labels(self.tx, samples.union(named.tolist())).items()):
            codes[seq] = self._code_of(speaker)
            self.names |= {seq: names.split("\n")} if names else {}
        self._columns[-1] = codes[self._columns[-1]]
        self._revision = self.tx.namespace.packed_revision

    def _code_of(self, speaker: str) -> int:
        return self.speakers.setdefault(speaker, len(self.speakers))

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
        if len(held := self._fetched.postings) > _MOST_TERMS:
            held.clear()
        found = {term: held.get(term, (_NO_POSTINGS, 0)) for term in terms}
        behind: dict[int, list[str]] = {}
        for term, (entries, reached) in found.items():
            if reached < self.size:
                behind.setdefault(min(reached, 1), []).append(term)
            elif reached > self.size:  # A newer view fetched them.
                found[term] = (entries[entries < self.size << passages.COUNT_BITS], self.size)
        for group in behind.values():
            fetched = postings.of_terms(self.tx, group, min(found[term][1] for term in group))
            for term in group:
                (entries, reached), new = found[term], np.fromstring(fetched.get(term, ""), np.int64, sep=" ")
                if len(new := new[new >= reached << passages.COUNT_BITS]):
                    entries = np.concatenate([entries, new])
                held[term] = found[term] = (entries, self.size)
        return {
            term: (entries >> passages.COUNT_BITS, entries & (1 << passages.COUNT_BITS) - 1)
            for term, (entries, _) in found.items()
        }

    def terms_starting(self, prefix: str) -> list[str]:
        initial = prefix[:1]
        words, revision = self._fetched.terms.get(initial, ([], -1))
        if revision < 0:
            words = postings.terms_starting(self.tx, initial)
        elif revision < self._revision:
            if (key := ("terms since", revision)) not in self._derived:
                self._derived[key] = postings.terms_since(self.tx, revision)
            if new := [term for term in self._derived[key] if term.startswith(initial)]:
                words = sorted(words + new)
        self._fetched.terms[initial] = (words, max(revision, self._revision))
        return words[bisect_left(words, prefix) : bisect_left(words, prefix + "\U0010ffff")]

    def similarities(self, seqs: Ints, queries: Floats) -> Floats:
        """The cosine of each embedded passage (rows) with each query (columns)."""
        parts = [np.zeros((0, len(queries)), np.float32)]
        for batch in _in_batches(seqs):
            rows, slots = self._fetched.vectors.find(batch, self._fetch_vectors)
            # Multiplying every cached row is cheaper than copying out most of them.
            is_most = 3 * len(slots) > len(rows)
            # BLAS would leave threads spinning.
            products = np.einsum("pd,qd->pq", rows if is_most else rows[slots], queries)
            parts.append(products[slots] if is_most else products)
        return np.vstack(parts)

    def vectors(self, seqs: Ints) -> Floats:
        rows, slots = self._fetched.vectors.find(seqs, self._fetch_vectors)
        return rows[slots]

    def hold_unstored(self, made: Mapping[int, bytes]) -> None:
        """The vectors of every passage from `embedded_count` on, for the views to come."""
        with self._fetched.lock:
            held, reached = self._fetched.unstored
            stored = self.tx.namespace.embedded_count
            kept = {seq: vector for seq, vector in {**held, **made}.items() if seq >= stored}
            self._fetched.unstored = (kept, max(reached, self.size))

    def _fetch_vectors(self, seqs: list[int]) -> dict[int, bytes]:
        held = {seq: self._unstored[seq] for seq in seqs if seq in self._unstored}
        return held | vectors.by_seq(self.tx, [seq for seq in seqs if seq not in held])

    def centroid(self, head: int, chunks: Ints) -> Floats:
        """The direction of a note as a whole."""
        if (head, len(chunks)) not in self._fetched.centroids:
            total = np.sum([self.vectors(batch).sum(axis=0) for batch in _in_batches(chunks)], axis=0)
            self._fetched.centroids[head, len(chunks)] = total / np.linalg.norm(total)
        return self._fetched.centroids[head, len(chunks)]

    def weight(self) -> int:
        """Memory in use, counted in passages. A vector costs as much as fifteen."""
        return self.size + 15 * self._fetched.vectors.used


def _in_batches(seqs: Ints) -> Iterator[Ints]:
    return (seqs[start : start + _VECTORS_AT_ONCE] for start in range(0, len(seqs), _VECTORS_AT_ONCE))


@dataclass
class _Latest:
    view: PassageCache = field(default_factory=PassageCache)
    lock: threading.Lock = field(default_factory=threading.Lock)


class PassageCaches:
    """The caches of the namespaces used most lately."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock = threading.Lock()
        self._caches: OrderedDict[Scope, _Latest] = OrderedDict()

    @interruptible
    def reading(self, scope: Scope) -> Generator[PassageCache, None, None]:
        with self._lock:
            latest = self._caches.pop(scope) if scope in self._caches else _Latest()
            self._caches[scope] = latest
            while len(self._caches) > 1 and self._too_large():
                self._caches.popitem(last=False)
        with ExitStack() as stack:
            with latest.lock:  # The transaction begins inside it, and so is never older than the last view.
                view = latest.view = latest.view.following(stack.enter_context(self._database.reading(scope)))
            yield view

    def forget(self, scope: Scope) -> None:
        with self._lock:
            self._caches.pop(scope, None)

    def _too_large(self) -> bool:
        weight = sum(latest.view.weight() for latest in self._caches.values())
        return len(self._caches) > _MOST_CACHES or weight > _MOST_PASSAGES
