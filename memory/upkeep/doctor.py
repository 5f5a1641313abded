"""Checks the store from its pages up to its indexes, and repairs what can be derived again."""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from erstwhile.core.errors import ErstwhileError, StorageError
from erstwhile.core.models.upkeep import Problem
from erstwhile.core.scope import Scope
from erstwhile.history.outdated_words import refresh_everything
from erstwhile.index.indexing import index_turn, index_version, is_spoken
from erstwhile.index.storage import Storage
from erstwhile.language.terms import terms
from erstwhile.store import erasure, pages, passages, postings, turns, vectors
from erstwhile.store.database import Tx
from erstwhile.store.namespace_state import NamespaceState
from erstwhile.store.passages import Type, Writer, lifetime_of
from erstwhile.upkeep.checks import Fault
from erstwhile.upkeep.checks.chains import faults_of_chains
from erstwhile.upkeep.checks.entities import faults_of_entities
from erstwhile.upkeep.checks.quotes import faults_of_quotes
from erstwhile.upkeep.erasing import wiping

Repair = Callable[[], object]
Finding = tuple[str, Repair | None]


@dataclass(frozen=True)
class Doctor:
    storage: Storage
    fix: bool

    def examine(self, scope: Scope | None) -> list[Problem]:
        problems = []
        for name, check in (
            ("database", self._database),
            ("erasure", self._erasure),
            ("permissions", self._permissions),
        ):
            problems += self._run(name, None, check)
        checks: dict[str, Callable[[Scope], Iterator[Finding]]] = {
            "chains": partial(self._in_rows, faults_of_chains),
            "quotes": partial(self._in_rows, faults_of_quotes),
            "entities": partial(self._in_rows, faults_of_entities),
            "keywords": self._keywords,
            "vectors": self._vectors,
        }
        for each in (Scope(state.name) for state in self.storage.database.namespace_states(scope)):
            for name, scoped_check in checks.items():
                problems += self._run(name, each, partial(scoped_check, each))
        return problems

    def try_model(self) -> list[Problem]:
        from erstwhile.llm.probe import probe_model

        fault = probe_model(self.storage.settings)
        return [Problem(check="model", message=fault)] if fault else []

    def _run(self, name: Any, scope: Scope | None, check: Callable[[], Iterator[Finding]]) -> list[Problem]:
        """A problem counts as fixed only if the check no longer finds it."""

        def findings() -> list[Finding]:
            try:
                return list(check())
            except ErstwhileError as error:
                return [(str(error), None)]

        found = left = findings()
        if self.fix and found:
            for _, repair in found:
                with suppress(ErstwhileError, OSError):
                    if repair:
                        repair()
            left = findings()
        remaining = [message for message, _ in left]
        messages = dict.fromkeys([*(message for message, _ in found), *remaining])
        return [
            Problem(check=name, namespace=scope.name if scope else None, message=m, fixed=m not in remaining)
            for m in messages
        ]

    def _writing(self, scope: Scope, change: Callable[[Tx], object]) -> Repair:
        def repair() -> None:
            with self.storage.database.writing(scope, create=False) as tx:
                change(tx)

        return repair

    def _database(self) -> Iterator[Finding]:
        database = self.storage.database

        def rebuild() -> None:
            with database.guarded():
                database.dialect.rebuild_indexes()

        with database.guarded():
            faults = database.dialect.damage()
        for fault in faults:
            yield f"The database is damaged: {fault}. If that can't be fixed, restore an export.", rebuild

    def _erasure(self) -> Iterator[Finding]:
        with self.storage.database.transaction() as connection:
            unfinished = erasure.pending_scrubs(connection)
        if unfinished:
            yield (
                "An erasure is unfinished, and its bytes may remain.",
                partial(wiping.finish_erasures, self.storage, wiping.WAIT_SECONDS),
            )

    def _permissions(self) -> Iterator[Finding]:
        home = self.storage.home
        if os.name == "posix" and self.storage.database.dialect.file and home.stat().st_mode & 0o077:
            yield f"Other users can list the data folder {home}.", partial(home.chmod, 0o700)

    def _in_rows(self, faults_of: Callable[[Tx], Iterator[Fault]], scope: Scope) -> Iterator[Finding]:
        with self.storage.database.reading(scope) as tx:
            faults = list(faults_of(tx))
        return ((message, self._writing(scope, mend)) for message, mend in faults)

    def _keywords(self, scope: Scope) -> Iterator[Finding]:
        with self.storage.database.reading(scope) as tx:
            lifetimes = {(Type[v.type.upper()].value, v.id): lifetime_of(v) for v in pages.all_versions(tx)}
            expected: dict[tuple[int, int], object] = {
                owner: (life.status, life.valid_to) for owner, life in lifetimes.items()
            }
            expected |= {(Type.TURN.value, turn.id): -1 for turn in turns.all_turns(tx) if is_spoken(turn)}
            counts, indexed, wrong = postings.posting_counts(tx), set(), 0
            for passage in passages.all_passages(tx):
                indexed.add((passage.type, passage.owner_id))
                is_right = expected.get((passage.type, passage.owner_id)) in (
                    -1,
                    (passage.status, passage.valid_to),
                )
                wrong += not is_right or counts.pop(passage.seq, 0) < len(set(terms(passage.text)))
            wrong += len(expected.keys() - indexed) + len(counts) + (not postings.vocabulary_is_whole(tx))
            epoch = tx.namespace.epoch

        def rebuild() -> None:
            self._writing(scope, rebuild_index)()
            self.storage.index.chroma.drop(epoch)
            self._fill_vectors(scope)

        if wrong:
            yield f"The keyword index of {scope} is wrong or incomplete in {wrong:,} places.", rebuild

    def _vectors(self, scope: Scope) -> Iterator[Finding]:
        index = self.storage.index
        with self.storage.database.reading(scope) as tx:
            state, sizes = tx.namespace, vectors.sizes(tx)
            due = {passage.seq for passage in passages.all_passages(tx) if passage.seq < state.embedded_count}

        def embed_afresh() -> None:
            index.forget_vectors(state)
            self._fill_vectors(scope)

        def copy_afresh() -> None:
            index.chroma.drop(state.epoch)
            index.publish(scope)

        if mismatch := index.mismatch(state):
            yield mismatch, embed_afresh
        elif sizes.keys() != due or len(Counter(sizes.values())) > 1:
            yield f"Some of the vectors of {scope} are missing or damaged in the database.", embed_afresh
        elif not index.chroma.awaits_refill(state.epoch):
            try:
                wrong = self._differing_vectors(state, due)
            except StorageError as error:
                yield str(error), copy_afresh
                return
            if wrong:
                yield f"Chroma's copy of {scope} differs from the database by {wrong:,} vectors.", copy_afresh

    def _differing_vectors(self, before: NamespaceState, due: set[int]) -> int:
        """Others may write, erase or reindex between the look at the database and the look at Chroma."""
        copied = self.storage.index.chroma.numbers(before.epoch)
        after = next(iter(self.storage.database.namespace_states(Scope(before.name))), None)
        if not after or after.epoch != before.epoch:
            return 0
        strays = {seq for seq in copied - due if not before.embedded_count <= seq < after.passage_count}
        # Vectors that a search made wait for the next `process`, and are scored from SQL until then.
        return len(strays) + sum(seq < before.published_count for seq in due - copied)

    def _fill_vectors(self, scope: Scope) -> None:
        self.storage.index.embed_pending(scope)
        self.storage.index.publish(scope)


def rebuild_index(tx: Tx) -> None:
    """Makes every passage again from the turns and versions."""
    erasure.delete_index(tx)
    tx.namespace.start_epoch()
    versions = pages.all_versions(tx)
    with Writer(tx) as writer:
        for session in turns.all_sessions(tx):
            session.last_passage = None
            for turn in turns.turn_range(tx, session.id):
                turns.update_turn(
                    tx, turn.id, first_passage=tx.namespace.passage_count if is_spoken(turn) else None
                )
                index_turn(writer, session, turn)
            turns.save_session(tx, session)
        for version in versions:
            index_version(writer, version, pages.cites_of(tx, [version.id]))
    refresh_everything(tx)
