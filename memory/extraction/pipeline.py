"""One job, from its turns to its facts. No transaction is open while a model is called."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

from erstwhile.core.errors import ModelError
from erstwhile.extraction import candidates, windows
from erstwhile.extraction.applying import Applier, WindowResult, targets_have_changed
from erstwhile.extraction.quotes import Grounded, ground
from erstwhile.extraction.reextraction import pair_with_earlier_versions
from erstwhile.extractors.protocol import Extractor, Verdict
from erstwhile.history.version_chains import fact_digest
from erstwhile.index.embedders import Floats
from erstwhile.index.passage_cache import PassageCaches
from erstwhile.index.vector_index import VectorIndex
from erstwhile.llm.meter import Meter
from erstwhile.store import jobs, pages, turns
from erstwhile.store.database import Database, Tx
from erstwhile.store.jobs import Job
from erstwhile.store.namespace_state import NamespaceState
from erstwhile.store.turns import StoredTurn

_MOST_RECHECKS = 8


@dataclass(frozen=True)
class Task:
    """A job cut to one window, with the turns before it."""

    job: Job
    namespace: NamespaceState
    turns: list[StoredTurn]
    first_new: int


@dataclass(frozen=True)
class Pipeline:
    database: Database
    caches: PassageCaches
    index: VectorIndex
    extractor: Extractor
    window_tokens: int

    def prepare(self, job: Job) -> Task:
        with self.database.reading(job.scope) as tx:
            stop = min(job.stop, job.start + windows.MOST_TURNS + 1)
            near, state = (
                turns.turn_range(tx, job.session_id, job.start - windows.LOOK_BACK, stop),
                tx.namespace,
            )
        first_new = sum(turn.position < job.start for turn in near)
        end = first_new + windows.turns_that_fit(near[first_new:], self.window_tokens)
        if end < len(near):
            with self.database.writing(job.scope, create=False) as tx:
                job = jobs.split(tx, job, near[end])
        return Task(job, state, near[:end], first_new)

    def extract(self, task: Task, meter: Meter) -> tuple[list[Grounded], Counter[str]]:
        window = windows.make_window(task.turns, task.first_new)
        proposed = windows.extract_in_parts(self.extractor, window, self.window_tokens, meter)
        return ground(proposed, task.turns, task.first_new)

    def store(
        self, task: Task, grounded: list[Grounded], rejected: Counter[str], meter: Meter
    ) -> WindowResult | None:
        """None if the job must be done again: its lease was lost, or its turns may have been erased."""
        scope = task.job.scope
        for recheck in range(_MOST_RECHECKS + 1):
            with self.database.reading(scope) as tx:
                if tx.namespace.epoch != task.namespace.epoch:
                    return None
                facts, earlier_versions, settled = pair_with_earlier_versions(tx, grounded)
            gathered, vectors = candidates.Gathered([], [], 0), None
            if facts:
                with suppress(ModelError):
                    self.index.embed_pending(scope)
                vectors = candidates.embed_facts(self.index, task.namespace, facts)
                with self.caches.reading(scope) as cache:
                    gathered = candidates.gather(cache, self.index, facts, vectors, earlier_versions)
            verdicts = self.extractor.reconcile(gathered.comparisons, meter) if gathered.comparisons else {}
            with self.database.writing(scope, create=False) as tx:
                if tx.namespace.epoch != task.namespace.epoch:
                    return None
                if (
                    facts
                    and recheck < _MOST_RECHECKS
                    and self._is_stale(tx, facts, vectors, gathered, verdicts)
                ):
                    continue
                if not jobs.finish(tx, task.job):
                    return None
                outcome = WindowResult(Counter(windows=1, duplicates=settled), Counter(rejected))
                Applier(tx, self.extractor.name, outcome).apply(
                    facts, earlier_versions, gathered.known, verdicts
                )
                tx.namespace.rejections = dict(Counter(tx.namespace.rejections) + outcome.rejected)
                record_usage(tx, meter)
                return outcome
        return None

    def _is_stale(
        self,
        tx: Tx,
        facts: list[Grounded],
        vectors: Floats | None,
        gathered: candidates.Gathered,
        verdicts: dict[int, Verdict],
    ) -> bool:
        """Whether another writer has changed something that these verdicts could depend on."""
        if targets_have_changed(tx, gathered, verdicts):
            return True
        repeats = {fact_digest(fact.proposed.text) for fact in facts}  # These need no judging.
        arrivals = [v for v in pages.facts_since(tx, gathered.newest_version_id) if v.digest not in repeats]
        if not self.extractor.uses_network:
            return bool(arrivals)  # Judging again is free.
        return candidates.may_relate(self.index, tx.namespace, facts, vectors, arrivals)

    def fail(self, job: Job, message: str, wait_seconds: float, meter: Meter) -> None:
        with self.database.writing(job.scope, create=False) as tx:
            jobs.fail(tx, job, message, wait_seconds)
            record_usage(tx, meter)


def record_usage(tx: Tx, meter: Meter) -> None:
    tx.namespace.calls += meter.calls
    tx.namespace.tokens += meter.tokens


def queue_again(tx: Tx, session_id: str | None) -> None:
    """Queues every stored turn that isn't queued already."""
    for session in [turns.existing_session(tx, session_id)] if session_id else turns.all_sessions(tx):
        start = 0
        for queued_start, queued_stop in [*jobs.queued_ranges(tx, session.id), (session.turn_count, 0)]:
            if start < queued_start:
                jobs.enqueue(tx, turns.turn_range(tx, session.id, start, start + 1)[0], queued_start)
            start = queued_stop
