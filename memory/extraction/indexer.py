"""Embeds and indexes in the background, beside extraction, taking the namespaces in turn."""

import threading

from erstwhile.core.errors import ModelError, StorageError
from erstwhile.core.scope import Scope
from erstwhile.index.vector_index import FEW_PASSAGES, VectorIndex
from erstwhile.store import blocks, vectors
from erstwhile.store.database import Database
from erstwhile.store.namespace_state import NamespaceState

_EMBEDDED_A_TURN = 64


class Indexer:
    def __init__(self, database: Database, index: VectorIndex, scope: Scope | None) -> None:
        self._database, self._index, self._scope = database, index, scope
        self._unembeddable: set[str] = set()

    def catch_up(self, stop: threading.Event) -> list[str]:
        """Goes round for as long as any namespace has a backlog. Returns the errors."""
        errors: dict[str, str] = {}
        has_more = True
        while has_more and not stop.is_set():
            has_more = False
            for state in self._database.states_where(vectors.IS_BEHIND, self._scope):
                try:
                    has_more |= state.name not in errors and not stop.is_set() and self._advance(state)
                except ModelError as error:
                    self._unembeddable.add(state.name)
                    errors[state.name] = f"{error} Search uses keywords alone until then."
                except StorageError as error:
                    self._unembeddable.add(state.name)
                    errors[state.name] = f"{error} The vector index will be rebuilt when that is over."
        return list(dict.fromkeys(errors.values()))

    def held_up(self) -> set[str]:
        """The namespaces whose windows would only wait: for an upload, or for a backlog to be embedded."""
        states = self._database.states_where(vectors.is_busy(FEW_PASSAGES), self._scope)
        return {state.name for state in states if state.uploader or state.name not in self._unembeddable}

    def _advance(self, state: NamespaceState) -> bool:
        scope, waiting = Scope(state.name), state.passage_count - state.embedded_count
        if state.passage_count - state.packed_count >= blocks.BLOCK_SIZE:
            blocks.pack(self._database, scope)
        has_more = bool(waiting) and self._index.embed_some(scope, _EMBEDDED_A_TURN)
        self._unembeddable.discard(state.name)
        # A write to Chroma costs the same for one vector as for a hundred, so it waits for a lull.
        if not has_more and (not waiting or state.embedded_count - state.published_count >= FEW_PASSAGES):
            return self._index.publish_some(scope)
        return has_more
