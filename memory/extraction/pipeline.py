"""One window, from its turns to its facts. No transaction is open while a model is called."""

import threading
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from erstwhile.core.errors import ModelError
from erstwhile.entities import linking
from erstwhile.extraction import candidates, subjects, windows
from erstwhile.extraction.applying import Applier
from erstwhile.extraction.candidates import Gathered
from erstwhile.extraction.quotes import Grounded, QuoteCheck
from erstwhile.extraction.reextraction import Reextraction, plan_reextraction
from erstwhile.extraction.tasks import Task
from erstwhile.extraction.unstored import Unstored
from erstwhile.extractors.protocol import Extractor, Verdict
from erstwhile.history import outdated_words
from erstwhile.history.claims import BUILTIN, fact_digest
from erstwhile.index.arrays import Floats
from erstwhile.index.passage_cache import PassageCaches
from erstwhile.index.vector_index import VectorIndex
from erstwhile.llm.meter import Meter
from erstwhile.store import jobs, pages, rejections, spending
from erstwhile.store.database import Database, Tx
from erstwhile.store.page_tables import Rejection
from erstwhile.store.turns import StoredTurn

_MOST_RECHECKS = 8


@dataclass
class OpenWindow:
    """A window under way, as the namespace's later windows see it."""

    task: Task
    facts: list[Grounded] = field(default_factory=list)
    vectors: dict[Grounded, Floats] = field(default_factory=dict)
    rejected: list[Rejection] = field(default_factory=list)
    refused: list[tuple[StoredTurn, str]] = field(default_factory=list)
    version_ids: dict[Grounded, int] = field(default_factory=dict)
    written: range = range(0)  # The ids of the versions that it added.
    is_read: threading.Event = field(default_factory=threading.Event)
    is_over: threading.Event = field(default_factory=threading.Event)


@dataclass(frozen=True)
class Pipeline:
    database: Database
    caches: PassageCaches
    index: VectorIndex
    extractor: Extractor
    window_tokens: int

    def extract(self, current: OpenWindow, before: Sequence[OpenWindow], meter: Meter) -> None:
        task = current.task
        known = self._subjects(task)
        if before and not known:  # The namespace's first window settles what its subjects are called.
            before[0].is_over.wait()
            known = self._subjects(task)
        window = replace(
            windows.make_window(task.turns, task.first_new),
            subjects=known,
            instructions=task.namespace.instructions,
        )
        reader = windows.WindowReader(self.extractor, self.window_tokens, meter)
        proposed = reader.read(window)
        if reader.refused and len(reader.refused) == len(window.turns):
            raise next(iter(reader.refused.values()))
        check = QuoteCheck(task.turns, window, self.extractor.name, masks=self.database.masks)
        facts, current.rejected = check.sort(proposed)
        if (vectors := candidates.embed_facts(self.index, task.namespace, facts)) is not None:
            current.vectors = dict(zip(facts, vectors, strict=True))
        current.refused = [(task.turns[number - 1], str(error)) for number, error in reader.refused.items()]
        current.facts = facts

    def _subjects(self, task: Task) -> dict[str, str]:
        if self.extractor.name == BUILTIN:
            return {}
        with self.database.reading(task.scope) as tx:
            return subjects.likeliest(tx, task.new_turns)

    def store(self, current: OpenWindow, before: Sequence[OpenWindow], meter: Meter) -> Counter[str] | None:
        """None if the window must be done again: its lease was lost, or its turns may have been erased."""
        task = current.task
        for earlier in before:
            earlier.is_read.wait()
        for recheck in range(_MOST_RECHECKS + 1):
            under_way = [earlier for earlier in before if not earlier.is_over.is_set()]
            if not (judged := self._judge(current, under_way, meter)):
                return None
            unstored, reextraction, gathered, verdicts = judged
            for earlier in under_way:
                earlier.is_over.wait()
            with self.database.writing(task.scope, create=False) as tx:
                if tx.namespace.epoch != task.namespace.epoch:
                    return None
                if recheck < _MOST_RECHECKS and self._is_stale(tx, unstored, under_way, gathered, verdicts):
                    continue
                # The windows before may have revised the same pages.
                reextraction = (
                    plan_reextraction(tx, current.facts, task.new_turns, self.extractor.name)
                    if under_way
                    else reextraction
                )
                if not jobs.finish(tx, task.jobs):
                    return None
                spending.record(tx, meter.calls, meter.tokens, meter.cost)
                return self._write(tx, current, under_way, reextraction, gathered, verdicts)
        return None

    def _judge(
        self, current: OpenWindow, under_way: Sequence[OpenWindow], meter: Meter
    ) -> tuple[Unstored, Reextraction, Gathered, dict[int, Verdict]] | None:
        task = current.task
        vectors = {fact: vector for each in (*under_way, current) for fact, vector in each.vectors.items()}
        unstored = Unstored([fact for earlier in under_way for fact in earlier.facts], current.facts, vectors)
        if current.facts:
            with suppress(ModelError):
                self.index.embed_pending(task.scope)
        with self.caches.reading(task.scope) as cache:
            if cache.tx.namespace.epoch != task.namespace.epoch:
                return None
            reextraction = plan_reextraction(cache.tx, current.facts, task.new_turns, self.extractor.name)
            gathered = candidates.gather(cache, self.index, unstored, reextraction, self.extractor.name)
        verdicts = self.extractor.reconcile(gathered.comparisons, meter) if gathered.comparisons else {}
        return unstored, reextraction, gathered, verdicts

    def _write(
        self,
        tx: Tx,
        current: OpenWindow,
        under_way: Sequence[OpenWindow],
        reextraction: Reextraction,
        gathered: Gathered,
        verdicts: dict[int, Verdict],
    ) -> Counter[str]:
        task, newest = current.task, pages.newest_version_id(tx)
        counts = Counter(
            windows=len(task.jobs), duplicates=len(reextraction.settled), rejected=len(current.rejected)
        )
        for job in task.jobs:
            spoken = (
                turn for turn in task.turns if turn.session_id == job.session_id and turn.role == "user"
            )
            linking.meet_speakers(tx, {turn.speaker for turn in spoken if turn.speaker})
        version_ids = {number: version.id for number, version in enumerate(gathered.known, 1)}
        for earlier in under_way:
            version_ids |= {
                gathered.ids[fact]: id_ for fact, id_ in earlier.version_ids.items() if fact in gathered.ids
            }
        facts = {gathered.ids[fact]: fact for fact in current.facts if fact not in reextraction.settled}
        Applier(tx, self.extractor.name, version_ids, counts).apply(facts, reextraction, verdicts)
        outdated_words.refresh_repeats(tx, task.new_turns)
        rejections.record(tx, current.rejected)
        for turn, error in current.refused:
            jobs.set_aside(tx, turn, error)
        current.version_ids = {fact: version_ids[number] for number, fact in facts.items()}
        current.written = range(newest + 1, pages.newest_version_id(tx) + 1)
        return counts + Counter(failed=len(current.refused))

    def _is_stale(
        self,
        tx: Tx,
        unstored: Unstored,
        under_way: Sequence[OpenWindow],
        gathered: Gathered,
        verdicts: dict[int, Verdict],
    ) -> bool:
        """Whether another writer has changed something that these verdicts could depend on."""

        def is_foreseen(version_id: int | None) -> bool:
            return any((version_id or 0) in earlier.written for earlier in under_way)

        targets = {
            target
            for verdict in verdicts.values()
            for target in (*verdict.targets, *verdict.done, *verdict.dropped)
        }
        relied_on = {
            version.id: version for number, version in enumerate(gathered.known, 1) if number in targets
        }
        for version in pages.versions_by_id(tx, relied_on).values():
            if version.ended_at != relied_on[version.id].ended_at and not is_foreseen(version.successor_id):
                return True
        repeats = {fact_digest(fact.proposed.text) for fact in unstored.own}  # These need no judging.
        arrivals = [
            version
            for version in (pages.facts_since(tx, gathered.newest_version_id) if unstored.own else ())
            if version.digest not in repeats and not is_foreseen(version.id)
        ]
        if not self.extractor.uses_network:
            return bool(arrivals)  # Judging again is free.
        return candidates.may_relate(self.index, tx.namespace, unstored, arrivals)

    def fail(self, task: Task, message: str, wait_seconds: float, meter: Meter, *, is_outage: bool) -> None:
        with self.database.bookkeeping(task.scope) as tx:
            for job in task.jobs:
                jobs.fail(tx, job, message, wait_seconds, is_outage=is_outage)
            spending.record(tx, meter.calls, meter.tokens, meter.cost)
