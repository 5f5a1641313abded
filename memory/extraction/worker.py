"""Works through the queue: embeds what was captured, extracts its facts, and brings Chroma up to date."""

import logging
import threading
from collections import Counter
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace

from erstwhile.core import priority
from erstwhile.core.errors import ModelError, StorageError, cause_of
from erstwhile.core.models.processing import OnProgress, ProcessReport, Progress
from erstwhile.core.scope import Scope
from erstwhile.extraction import tasks
from erstwhile.extraction.leases import Leases
from erstwhile.extraction.pipeline import OpenWindow, Pipeline
from erstwhile.llm.errors import StoppedError, UnavailableError
from erstwhile.llm.meter import Meter
from erstwhile.store import blocks, jobs, vectors
from erstwhile.store.jobs import Wanted
from erstwhile.store.spending import spent_budget

_OUTAGE_AFTER = 3
_MOST_HELD_UP = 64
_NOT_THE_WINDOWS_FAULT = (UnavailableError, StoppedError, StorageError)
_log = logging.getLogger("erstwhile")


@dataclass(frozen=True)
class _Finished:
    window: OpenWindow
    meter: Meter
    counts: Counter[str] | None = None
    error: Exception | None = None


def index_pending(pipeline: Pipeline, scope: Scope | None, on_progress: OnProgress | None) -> ProcessReport:
    return Run(pipeline, Wanted(0, scope), 1, on_progress, None).index_only()


class Run:
    """One pass over the work that `wanted` selects."""

    def __init__(
        self,
        pipeline: Pipeline,
        wanted: Wanted,
        concurrency: int,
        on_progress: OnProgress | None,
        stop: threading.Event | None,
    ) -> None:
        self._pipeline, self._stop = pipeline, stop or threading.Event()
        self._wanted = replace(wanted, spends_tokens=pipeline.extractor.uses_network)
        self._owns_stop = stop is None
        self._concurrency = concurrency if pipeline.extractor.uses_network else 1
        self._on_progress = on_progress or (lambda progress: None)
        self._counts: Counter[str] = Counter()
        self._cost = 0.0
        self._errors: list[str] = []
        self._provider_failures = 0
        self._turns_done = 0
        self._idle_looks = 0

    def everything(self) -> ProcessReport:
        with priority.patient():
            self._embed()
            self.extract_only(set)
            return self.index_only()

    def extract_only(self, held_up: Callable[[], set[str]]) -> list[str]:
        """`held_up` names the namespaces to pass over for now. Returns the errors."""
        self._pipeline.database.undo_abandoned_uploads(self._wanted.scope)
        self._extract(held_up)
        self._tell_of_spent_budgets()
        return list(dict.fromkeys(self._errors))

    def index_only(self) -> ProcessReport:
        with priority.patient():
            self._embed()
            self._publish()
        return ProcessReport(**self._counts, cost=self._cost, errors=list(dict.fromkeys(self._errors)))

    def _embed(self) -> None:
        states = self._pipeline.database.states_where(vectors.IS_BEHIND, self._wanted.scope)
        behind = [state for state in states if state.embedded_count < state.passage_count]
        progress = Progress(
            stage="embedding", done=0, total=sum(s.passage_count - s.embedded_count for s in behind)
        )

        def advance(count: int) -> None:
            progress.done = min(progress.total, progress.done + count)
            self._on_progress(progress.model_copy())
            if self._stop.is_set():
                raise StoppedError("Stopped.")

        for scope in (Scope(state.name) for state in behind):
            try:
                self._counts["embedded"] += self._pipeline.index.embed_pending(scope, advance)
            except StoppedError:
                return
            except ModelError as error:
                self._errors.append(f"{error} Search uses keywords alone until then.")

    def _publish(self) -> None:
        """It also repairs what Chroma has lost."""
        database, index = self._pipeline.database, self._pipeline.index
        behind = {Scope(state.name) for state in database.states_where(vectors.IS_BEHIND, self._wanted.scope)}
        try:
            for scope in behind:
                blocks.pack(database, scope)
            for scope in behind.union(index.may_have_lost(self._wanted.scope)):
                if not self._stop.is_set():
                    index.publish(scope)
        except StorageError as error:
            self._errors.append(f"{error} The vector index will be rebuilt when that is over.")

    def _extract(self, held_up: Callable[[], set[str]]) -> None:
        if not (total := self._remaining_turns()):
            return
        pipeline = self._pipeline
        packing = self._wanted if pipeline.extractor.uses_network else None
        running: dict[Future[list[_Finished]], OpenWindow] = {}
        with (
            Leases(pipeline.database) as leases,
            ThreadPoolExecutor(self._concurrency + _MOST_HELD_UP) as pool,
        ):
            try:
                leases.free_abandoned()
                while True:
                    self._on_progress(
                        Progress(stage="extracting", done=min(self._turns_done, total), total=total)
                    )
                    waiting = held_up()  # Their windows leave their places to other namespaces'.
                    while (
                        sum(each.task.scope.name not in waiting for each in running.values())
                        < self._concurrency
                        and self._may_go_on()
                        and (job := leases.take(self._wanted, waiting))
                    ):
                        window = OpenWindow(
                            tasks.prepare(pipeline.database, job, pipeline.window_tokens, packing)
                        )
                        before = [other for other in running.values() if other.task.scope == job.scope]
                        running[pool.submit(self._work, window, before)] = window
                    if not running and not self._wait_for_others(leases):
                        return
                    for future in wait(running, 1, FIRST_COMPLETED).done:
                        outcomes = future.result()
                        for finished in outcomes:
                            self._record(finished)
                        leases.done(
                            running.pop(future).task.jobs[0],
                            release=any(each.counts is None for each in outcomes),
                        )
            except BaseException:
                if self._owns_stop:  # Calls off the other windows, but not a background worker.
                    self._stop.set()
                raise

    def _tell_of_spent_budgets(self) -> None:
        if self._wanted.spends_tokens:
            with self._pipeline.database.transaction() as connection:
                waiting = jobs.waiting_for_budget(connection, self._wanted.scope)
            self._errors += [spent_budget(Scope(name)) for name in waiting]

    def _may_go_on(self) -> bool:
        return not self._stop.is_set() and self._provider_failures < _OUTAGE_AFTER

    def _remaining_turns(self) -> int:
        with self._pipeline.database.transaction() as connection:
            return jobs.remaining_turns(connection, self._wanted)

    def _wait_for_others(self, leases: Leases) -> bool:
        """A caller who asked for all pending work expects it done, whichever process holds it."""
        if self._wanted.only_due or not self._may_go_on() or not self._remaining_turns():
            return False
        self._idle_looks = 0 if leases.free_abandoned() else self._idle_looks + 1
        self._stop.wait(0.1)
        return self._idle_looks < 5

    def _work(self, window: OpenWindow, before: list[OpenWindow]) -> list[_Finished]:
        try:
            finished = self._attempt(window, before, Meter(self._stop))
            is_own_fault = finished.error and not isinstance(finished.error, _NOT_THE_WINDOWS_FAULT)
            if not is_own_fault or len(window.task.jobs) == 1:
                return [finished]
            # One session must not sink those that were packed with it.
            window.facts = []
            window.is_read.set()
            first, *others = map(OpenWindow, window.task.unpacked())
            return [
                self._attempt(first, before, finished.meter),
                *(self._attempt(other, before, Meter(self._stop)) for other in others),
            ]
        finally:
            window.is_read.set()
            window.is_over.set()

    def _attempt(self, window: OpenWindow, before: list[OpenWindow], meter: Meter) -> _Finished:
        try:
            with priority.patient():
                self._pipeline.extract(window, before, meter)
                window.is_read.set()
                return _Finished(window, meter, self._pipeline.store(window, before, meter))
        except Exception as error:  # Whatever one window does, the others must go on.
            return _Finished(window, meter, error=error)

    def _record(self, finished: _Finished) -> None:
        task, error = finished.window.task, finished.error
        self._counts.update(calls=finished.meter.calls, tokens=finished.meter.tokens)
        self._cost += finished.meter.cost
        if finished.counts:
            self._counts.update(finished.counts)
            self._errors += [message for _, message in finished.window.refused]
            self._provider_failures = 0
        elif isinstance(error, StorageError):
            raise error  # Not the window's fault, so it doesn't count against it.
        elif error and not isinstance(error, StoppedError):
            message = cause_of(error)
            is_outage = isinstance(error, UnavailableError)
            self._pipeline.fail(
                task, message, getattr(error, "retry_after", 0), finished.meter, is_outage=is_outage
            )
            self._provider_failures += is_outage
            self._counts["failed"] += len(task.jobs)
            self._errors.append(message)
            _log.info("Extraction failed and stays queued: %s", message)
        self._turns_done += len(task.new_turns)
