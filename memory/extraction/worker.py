"""Works through the queue: embeds what was captured, extracts its facts, and brings Chroma up to date."""

import logging
import threading
from collections import Counter
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass

from erstwhile.core.errors import ErstwhileError, ModelError, StorageError
from erstwhile.core.models.processing import OnProgress, ProcessReport, Progress
from erstwhile.core.scope import Scope
from erstwhile.extraction.applying import WindowResult
from erstwhile.extraction.leases import Leases
from erstwhile.extraction.pipeline import Pipeline, Task
from erstwhile.llm.errors import StoppedError, UnavailableError
from erstwhile.llm.meter import Meter
from erstwhile.store import jobs
from erstwhile.store.jobs import Wanted

_OUTAGE_AFTER = 3
_log = logging.getLogger("erstwhile")


@dataclass(frozen=True)
class _Finished:
    task: Task
    meter: Meter
    outcome: WindowResult | None = None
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
        self._pipeline, self._wanted, self._stop = pipeline, wanted, stop or threading.Event()
        self._owns_stop = stop is None
        self._concurrency = concurrency if pipeline.extractor.uses_network else 1
        self._on_progress = on_progress or (lambda progress: None)
        self._counts: Counter[str] = Counter()
        self._errors: list[str] = []
        self._touched: set[Scope] = set()
        self._provider_failures = 0
        self._turns_done = 0
        self._idle_looks = 0

    def everything(self) -> ProcessReport:
        self._embed()
        self._extract()
        return self.index_only()

    def index_only(self) -> ProcessReport:
        self._embed()
        self._publish()
        return ProcessReport(**self._counts, errors=list(dict.fromkeys(self._errors)))

    def _embed(self) -> None:
        states = self._pipeline.database.namespace_states(self._wanted.scope)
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
                self._touched.add(scope)
            except StoppedError:
                return
            except ModelError as error:
                self._errors.append(f"{error} Search uses keywords alone until then.")

    def _publish(self) -> None:
        """A background pass visits only what it changed. Any other also repairs what Chroma has lost."""
        states = [] if self._wanted.only_due else self._pipeline.database.namespace_states(self._wanted.scope)
        for scope in self._touched | {Scope(state.name) for state in states if state.embedded_count}:
            try:
                if not self._stop.is_set():
                    self._pipeline.index.publish(scope)
            except StorageError as error:
                self._errors.append(f"{error} The vector index will be rebuilt when that is over.")
                return

    def _extract(self) -> None:
        if not (total := self._remaining_turns()):
            return
        running: set[Future[_Finished]] = set()
        last_of: dict[Scope, Future[_Finished]] = {}
        with Leases(self._pipeline.database) as leases, ThreadPoolExecutor(self._concurrency) as pool:
            try:
                leases.free_abandoned()
                while True:
                    self._on_progress(
                        Progress(stage="extracting", done=min(self._turns_done, total), total=total)
                    )
                    while (
                        len(running) < self._concurrency
                        and self._may_go_on()
                        and (job := leases.take(self._wanted))
                    ):
                        last_of[job.scope] = pool.submit(
                            self._work, self._pipeline.prepare(job), last_of.get(job.scope)
                        )
                        running.add(last_of[job.scope])
                    if not running and not self._wait_for_others(leases):
                        return
                    finished, running = wait(running, 1, FIRST_COMPLETED)
                    for future in finished:
                        self._record(future.result(), leases)
            except BaseException:
                if self._owns_stop:  # Calls off the other windows, but not a background worker.
                    self._stop.set()
                raise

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

    def _work(self, task: Task, previous: Future[_Finished] | None) -> _Finished:
        meter = Meter(self._stop)
        try:
            grounded, rejected = self._pipeline.extract(task, meter)
            if previous:  # Extraction overlaps, but a namespace's facts are related in order.
                wait([previous])
            return _Finished(task, meter, self._pipeline.store(task, grounded, rejected, meter))
        except Exception as error:  # Whatever one window does, the others must go on.
            return _Finished(task, meter, error=error)

    def _record(self, finished: _Finished, leases: Leases) -> None:
        job, error = finished.task.job, finished.error
        self._counts.update(calls=finished.meter.calls, tokens=finished.meter.tokens)
        if finished.outcome:
            self._counts.update(finished.outcome.counts, rejected=finished.outcome.rejected.total())
            self._touched.add(job.scope)
            self._provider_failures = 0
        elif isinstance(error, StorageError):
            raise error  # Not the window's fault, so it doesn't count against it.
        elif error and not isinstance(error, StoppedError):
            message = (
                str(error) if isinstance(error, ErstwhileError) else f"Unexpected {type(error).__name__}."
            )
            self._pipeline.fail(job, message, getattr(error, "retry_after", 0), finished.meter)
            self._provider_failures += isinstance(error, UnavailableError)
            self._counts["failed"] += 1
            self._errors.append(message)
            _log.info("Extraction failed and stays queued: %s", message)
        self._turns_done += job.stop - job.start
        leases.done(job, release=not finished.outcome)
