"""Keeps vectors up to date, from the outbox to SQL to Chroma, and finds the nearest ones."""

import logging
import math
import threading
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from erstwhile.core import priority
from erstwhile.core.errors import ModelError, StorageError
from erstwhile.core.scope import Scope
from erstwhile.core.settings import DEFAULT_EMBEDDING_MODEL, Settings
from erstwhile.index import embedders, embedding
from erstwhile.index.arrays import Floats, Ints, Mask, as_matrix
from erstwhile.index.chroma import ChromaServer
from erstwhile.index.chroma_embedded import EmbeddedChroma
from erstwhile.index.errands import Errands
from erstwhile.index.passage_cache import PassageCache
from erstwhile.store import vectors
from erstwhile.store.database import Database
from erstwhile.store.namespace_state import NamespaceState

_EMBED_BATCH = 256
FEW_PASSAGES = 256  # A query embeds this many of the newest itself, if no worker has yet.
_WORTH_STORING = 32  # Or each new process would embed them again.
EXACT_UP_TO = 4096  # Scoring this many vectors directly costs less than a call to Chroma, and misses none.
_ALWAYS_WORTH_FETCHING = 300
_TOLERATED_LAG = 512
_PUBLISHED_WHEN_BUSY, _PUBLISHED_A_TURN, _REPAIRED_A_SEARCH = 100, 1000, 5000


def embedded_passages(cache: PassageCache) -> Ints:
    return np.flatnonzero(cache.type[: cache.embedded_count] >= 0)


def best(scores: Floats, count: int) -> Ints:
    """The places of the highest scores, in no order."""
    return np.arange(len(scores)) if len(scores) <= count else np.argpartition(scores, -count)[-count:]


class VectorIndex:
    def __init__(self, database: Database, settings: Settings, home: Path) -> None:
        self._database, self._settings, self._home = database, settings, home
        self._chosen = settings.embedding_model and embedders.canonical_name(settings.embedding_model)
        self._embedding: dict[Scope, threading.Lock] = {}
        self._lagging: set[Scope] = set()
        self.errands = Errands()

    @cached_property
    def chroma(self) -> ChromaServer | EmbeddedChroma:
        return (
            ChromaServer(self._settings)
            if self._settings.chroma_url
            else EmbeddedChroma(self._home / "chroma")
        )

    def close(self) -> None:
        self.errands.wait()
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

    def embed(self, state: NamespaceState, texts: Sequence[str]) -> Floats:
        return embedding.embed(self._model_for(state), texts)

    def _model_for(self, state: NamespaceState) -> str:
        if mismatch := self.mismatch(state):
            raise ModelError(mismatch)
        return self.model_name(state)

    def unembedded(self, cache: PassageCache) -> dict[int, str]:
        """The texts that a query should embed to find the last few writes by meaning. None if they are many."""
        is_few = cache.size - cache.tx.namespace.embedded_count <= FEW_PASSAGES
        if cache.embedded_count == cache.size or not is_few:
            return {}
        return {seq: text for seq, _, text in vectors.outbox(cache.tx, cache.embedded_count, FEW_PASSAGES)}

    def embed_query(self, cache: PassageCache, texts: Sequence[str], unembedded: dict[int, str]) -> Floats:
        """It writes nothing, and needs no open transaction."""
        state, scope = cache.tx.namespace, cache.tx.scope
        asked, made = embedding.embed_for_query(self._model_for(state), texts, list(unembedded.values()))
        if unembedded:
            cache.hold_unstored(
                {seq: row.astype("<f4").tobytes() for seq, row in zip(unembedded, made, strict=True)}
            )
            if cache.size - state.embedded_count >= _WORTH_STORING:
                self.errands.start(("embed", scope), partial(self.embed_some, scope, FEW_PASSAGES))
        return asked

    def embed_pending(self, scope: Scope, on_batch: Callable[[int], None] = lambda count: None) -> int:
        """Empties the outbox into SQL, and returns how many passages had text that was new."""
        embedded, count = 0, _EMBED_BATCH
        while count == _EMBED_BATCH:
            with self._embedding.setdefault(scope, threading.Lock()):
                count, new = self._embed_batch(scope, _EMBED_BATCH)
            embedded += new
            if count:
                on_batch(count)
        return embedded

    def embed_some(self, scope: Scope, most: int) -> bool:
        """Whether there may be more. It leaves the namespace to any thread that is at it."""
        lock = self._embedding.setdefault(scope, threading.Lock())
        if not lock.acquire(blocking=False):
            return False
        try:
            return self._embed_batch(scope, most)[0] == most
        finally:
            lock.release()

    def _embed_batch(self, scope: Scope, most: int) -> tuple[int, int]:
        with self._database.reading(scope) as tx:
            before = tx.namespace
            if before.embedded_count == before.passage_count:
                return 0, 0
            waiting = vectors.outbox(tx, before.embedded_count, most)
            known = vectors.by_digest(tx, {digest for _, digest, _ in waiting})
        if mismatch := self.mismatch(before):
            raise ModelError(mismatch)
        if new := {digest: text for _, digest, text in waiting if digest not in known}:
            made = self.embed(before, list(new.values())).astype("<f4")
            known |= {digest: vector.tobytes() for digest, vector in zip(new, made, strict=True)}
        with self._database.bookkeeping(scope) as tx:
            if tx.namespace.epoch != before.epoch:
                return most, 0  # Erased or reindexed meanwhile: look again.
            if tx.namespace.embedding_model not in (None, self.model_name(before)):
                raise ModelError(self.mismatch(tx.namespace) or "The embedding model changed. Try again.")
            vectors.add(
                tx, {seq: known[digest] for seq, digest, _ in waiting if seq >= tx.namespace.embedded_count}
            )
            done = waiting[-1][0] + 1 if len(waiting) == most else before.passage_count
            tx.namespace.embedded_count = max(tx.namespace.embedded_count, done)
            tx.namespace.embedding_model = self.model_name(before)
        return len(waiting), len(new)

    def publish(self, scope: Scope, most: float = math.inf) -> None:
        """Copies to Chroma the vectors that it lacks."""
        self._lagging.discard(scope)
        while most > 0 and self._publish_batch(scope, size := self._batch_size()):
            most -= size
            priority.give_way()

    def may_have_lost(self, scope: Scope | None) -> list[Scope]:
        """The namespaces worth comparing with Chroma. Without a scope, none unless it lacks a collection."""
        if not scope:
            with self._database.transaction() as connection:
                expected = vectors.namespaces_with_any(connection)
            if not expected or not self.chroma.can_run or self.chroma.count() >= expected:
                return []
        return [Scope(state.name) for state in self._database.namespace_states(scope) if state.embedded_count]

    def publish_some(self, scope: Scope) -> bool:
        """Whether there may be more."""
        return self._publish_batch(scope, min(self._batch_size(), _PUBLISHED_A_TURN))

    def _batch_size(self) -> int:
        return _PUBLISHED_WHEN_BUSY if priority.is_busy() else self.chroma.batch_size

    def _publish_batch(self, scope: Scope, most: int) -> bool:
        states = self._database.namespace_states(scope)
        if not (states and states[0].embedded_count and self.chroma.can_run):
            return False
        epoch = states[0].epoch
        # Read under Chroma's lock, or vectors erased in between would be put back.
        with self.chroma.held(epoch):
            with self._database.reading(scope) as tx:
                if (state := tx.namespace).epoch != epoch:
                    return True  # Erased or reindexed meanwhile: look again.
                batch = vectors.after_first(tx, self.chroma.size(epoch), most)
            if batch:
                self.chroma.append(epoch, list(batch), as_matrix(list(batch.values())))
        reached = max(batch) + 1 if len(batch) == most else state.embedded_count
        if not batch and reached == state.published_count:
            return False
        with self._database.bookkeeping(scope) as tx:
            if is_current := tx.namespace.epoch == epoch:
                tx.namespace.published_count = reached
        if not is_current:
            self.chroma.drop(epoch)  # A server has no such lock.
        return len(batch) == most

    def repair_if_lagging(self, scope: Scope) -> None:
        if scope in self._lagging:
            self.errands.start(("publish", scope), partial(self.publish, scope, _REPAIRED_A_SEARCH))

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
        eligible = np.flatnonzero(allowed[: cache.embedded_count])
        share = len(eligible) / max(1, len(embedded))
        epoch = cache.tx.namespace.epoch
        if (
            len(eligible) <= EXACT_UP_TO
            or not self.chroma.can_run
            or count > share * self._worth_fetching(eligible)
        ):
            return nearest_exactly(cache, queries, eligible, count)
        with self.chroma.held(epoch):
            copied = min(self.chroma.size(epoch), len(embedded))
            wanted = min(copied, int(count / share))
            found = self.chroma.nearest(epoch, queries, wanted) if wanted else []
        lists = [np.array([seq for seq in seqs if seq < cache.embedded_count], np.int64) for seqs in found]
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

    def _worth_fetching(self, eligible: Ints) -> int:
        """How many neighbours Chroma gives sooner than these can be scored. A request's quota limits them too."""
        return min(max(_ALWAYS_WORTH_FETCHING, len(eligible) // 20), self.chroma.batch_size)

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
