"""Keeps vectors up to date, from the outbox to SQL to Chroma, and finds the nearest ones."""

import logging
import threading
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from erstwhile.core.errors import ModelError, StorageError
from erstwhile.core.scope import Scope
from erstwhile.core.settings import DEFAULT_EMBEDDING_MODEL, Settings
from erstwhile.index import embedders
from erstwhile.index.chroma import ChromaServer
from erstwhile.index.chroma_embedded import EmbeddedChroma
from erstwhile.index.embedders import Floats
from erstwhile.index.passage_cache import Ints, Mask, PassageCache, as_matrix
from erstwhile.store import vectors
from erstwhile.store.database import Database
from erstwhile.store.namespace_state import NamespaceState

_EMBED_BATCH = 256
EXACT_UP_TO = 4096  # Scoring this many vectors directly costs less than a call to Chroma, and misses none.
_MOST_FETCHED = 300
_TOLERATED_LAG = 512


def embedded_passages(cache: PassageCache) -> Ints:
    return np.flatnonzero(cache.type[: cache.tx.namespace.embedded_count] >= 0)


def best(scores: Floats, count: int) -> Ints:
    """The places of the highest scores, in no order."""
    return np.arange(len(scores)) if len(scores) <= count else np.argpartition(scores, -count)[-count:]


class VectorIndex:
    def __init__(self, database: Database, settings: Settings, home: Path) -> None:
        self._database, self._settings, self._home = database, settings, home
        self._chosen = settings.embedding_model and embedders.canonical_name(settings.embedding_model)
        self._embedding: dict[Scope, threading.Lock] = {}
        self._lagging: set[Scope] = set()

    @cached_property
    def chroma(self) -> ChromaServer | EmbeddedChroma:
        return (
            ChromaServer(self._settings)
            if self._settings.chroma_url
            else EmbeddedChroma(self._home / "chroma")
        )

    def close(self) -> None:
        if "chroma" in vars(self):
            self.chroma.close()

    def model_name(self, state: NamespaceState | None) -> str:
        return self._chosen or (state and state.embedding_model) or DEFAULT_EMBEDDING_MODEL

    def mismatch(self, state: NamespaceState) -> str | None:
        if state.embedding_model in (None, self.model_name(state)):
            return None
        return (
            f"The vectors of {Scope(state.name)} were made by {state.embedding_model}, not {self._chosen}. "
            "Run `erstwhile reindex` to rebuild them."
        )

    def embed(self, state: NamespaceState, texts: Sequence[str], *, as_query: bool = False) -> Floats:
        if mismatch := self.mismatch(state):
            raise ModelError(mismatch)
        name = self.model_name(state)
        return (
            embedders.embedder(name).embed(texts, as_query=True) if as_query else embedders.embed(name, texts)
        )

    def embed_pending(self, scope: Scope, on_batch: Callable[[int], None] = lambda count: None) -> int:
        """Empties the outbox into SQL, and returns how many passages had text that was new."""
        embedded = 0
        with self._embedding.setdefault(scope, threading.Lock()):
            while batch := self._embed_batch(scope):
                embedded += batch[1]
                on_batch(batch[0])
                if batch[0] < _EMBED_BATCH:
                    break
        return embedded

    def embed_if_cheap(self, state: NamespaceState) -> int:
        """Lets a query see the last few writes by meaning too. Returns how many are too many to wait for."""
        scope, waiting = Scope(state.name), state.passage_count - state.embedded_count
        if waiting > _EMBED_BATCH:
            return waiting
        lock = self._embedding.setdefault(scope, threading.Lock())
        if waiting and lock.acquire(blocking=False):  # If not, another thread is at it.
            try:
                self._embed_batch(scope)
            finally:
                lock.release()
        return 0

    def _embed_batch(self, scope: Scope) -> tuple[int, int] | None:
        with self._database.reading(scope) as tx:
            before = tx.namespace
            if before.embedded_count == before.passage_count:
                return None
            waiting = vectors.outbox(tx, _EMBED_BATCH)
            known = vectors.by_digest(tx, {digest for _, digest, _ in waiting})
        if mismatch := self.mismatch(before):
            raise ModelError(mismatch)
        if new := {digest: text for _, digest, text in waiting if digest not in known}:
            made = self.embed(before, list(new.values())).astype("<f4")
            known |= {digest: vector.tobytes() for digest, vector in zip(new, made, strict=True)}
        with self._database.writing(scope, create=False) as tx:
            if tx.namespace.epoch != before.epoch:
                return _EMBED_BATCH, 0  # Erased or reindexed meanwhile: look again.
            if tx.namespace.embedding_model not in (None, self.model_name(before)):
                raise ModelError(self.mismatch(tx.namespace) or "The embedding model changed. Try again.")
            vectors.add(
                tx, {seq: known[digest] for seq, digest, _ in waiting if seq >= tx.namespace.embedded_count}
            )
            done = waiting[-1][0] + 1 if len(waiting) == _EMBED_BATCH else before.passage_count
            tx.namespace.embedded_count = max(tx.namespace.embedded_count, done)
            tx.namespace.embedding_model = self.model_name(before)
        return len(waiting), len(new)

    def publish(self, scope: Scope, *, once: bool = False) -> None:
        """Copies to Chroma the vectors that it lacks."""
        self._lagging.discard(scope)
        while self.chroma.can_run and self._publish_batch(scope) and not once:
            pass

    def _publish_batch(self, scope: Scope) -> bool:
        states = self._database.namespace_states(scope)
        if not (states and states[0].embedded_count):
            return False
        epoch = states[0].epoch
        # Read under Chroma's lock, or vectors erased in between would be put back.
        with self.chroma.held(epoch):
            with self._database.reading(scope) as tx:
                if tx.namespace.epoch != epoch:
                    return True  # Erased or reindexed meanwhile: look again.
                batch = vectors.after_first(tx, self.chroma.size(epoch), self.chroma.batch_size)
            if not batch:
                return False
            self.chroma.append(epoch, list(batch), as_matrix(list(batch.values())))
        with self._database.writing(scope, create=False) as tx:
            if is_current := tx.namespace.epoch == epoch:
                tx.namespace.published_count = max(tx.namespace.published_count, max(batch) + 1)
        if not is_current:
            self.chroma.drop(epoch)  # A server has no such lock.
        return len(batch) == self.chroma.batch_size

    def repair_if_lagging(self, scope: Scope) -> None:
        if scope in self._lagging:
            self.publish(scope, once=True)

    def forget_vectors(self, state: NamespaceState) -> None:
        embedders.embedder(self.model_name(state))  # A model that won't load must not cost the old vectors.
        with self._database.writing(Scope(state.name), create=False) as tx:
            epoch = tx.namespace.epoch
            vectors.clear(tx)
            tx.namespace.embedding_model = self.model_name(tx.namespace)
        self.chroma.drop(epoch)

    def nearest(self, cache: PassageCache, queries: Floats, allowed: Mask, count: int) -> Ints:
        """Allowed passages among which are each query's `count` nearest."""
        embedded = cache.derived(embedded_passages)
        eligible = embedded[allowed[embedded]]
        share = len(eligible) / max(1, len(embedded))
        epoch = cache.tx.namespace.epoch
        if len(eligible) <= EXACT_UP_TO or count > share * _MOST_FETCHED or not self.chroma.can_run:
            return nearest_exactly(cache, queries, eligible, count)
        with self.chroma.held(epoch):
            copied = min(self.chroma.size(epoch), len(embedded))
            wanted = min(copied, int(count / share))
            found = self.chroma.nearest(epoch, queries, wanted) if wanted else []
        lists = [
            np.array([seq for seq in seqs if seq < cache.tx.namespace.embedded_count], np.int64)
            for seqs in found
        ]
        lists = [seqs[allowed[seqs]] for seqs in lists]
        if any(len(seqs) < wanted * share / 2 for seqs in lists):  # The filter excludes this neighbourhood.
            if not found[0]:  # Or the collection was just found damaged, and deleted.
                self._lagging.add(cache.tx.scope)
            return nearest_exactly(cache, queries, eligible, count)
        tail = embedded[copied:]
        if len(tail) > _TOLERATED_LAG or not copied:
            self._lagging.add(cache.tx.scope)
        return np.unique(
            np.concatenate([*lists, nearest_exactly(cache, queries, tail[allowed[tail]], count)])
        )

    def nearest_despite_chroma(self, cache: PassageCache, queries: Floats, allowed: Mask, count: int) -> Ints:
        """For extraction, where a fact that is missed would stay current beside its replacement for good."""
        try:
            return self.nearest(cache, queries, allowed, count)
        except StorageError as error:
            logging.getLogger("erstwhile").warning("%s Scoring the database's vectors instead.", error)
            embedded = cache.derived(embedded_passages)
            return nearest_exactly(cache, queries, embedded[allowed[embedded]], count)


def nearest_exactly(cache: PassageCache, queries: Floats, seqs: Ints, count: int) -> Ints:
    if len(seqs) <= count:
        return seqs
    return np.unique(
        np.concatenate([seqs[best(column, count)] for column in cache.similarities(seqs, queries).T])
    )
