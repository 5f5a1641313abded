"""Turning captured conversations into facts."""

import logging
import threading
from types import EllipsisType

from erstwhile.core.errors import ErstwhileError, StorageError
from erstwhile.core.models.processing import NamespaceSettings, OnProgress, ProcessReport, RejectedFact
from erstwhile.core.scope import Scope
from erstwhile.core.times import now
from erstwhile.facade.base import Base, check_paging, one_or_all
from erstwhile.store import jobs, rejections
from erstwhile.store.jobs import Wanted


class Processing(Base):
    def process(
        self,
        *,
        namespace: str | None = None,
        again: bool = False,
        session_id: str | None = None,
        retry_set_aside: bool = True,
        on_progress: OnProgress | None = None,
    ) -> ProcessReport:
        """Runs all pending extraction and indexing, due or not, and retries what failed or was set aside.

        `again` first queues stored turns, or those of one session, for the model now in use.
        """
        from erstwhile.extraction.reextraction import queue_again

        scope = Scope.of(namespace) if session_id else one_or_all(namespace)
        for state in self._services.database.namespace_states(scope) if again else ():
            with self._services.database.writing(Scope(state.name), create=False) as tx:
                queue_again(tx, session_id)
        return self._run(Wanted(now(), scope, with_set_aside=retry_set_aside), on_progress)

    def work(self, stop: threading.Event, *, namespace: str | None = None) -> None:
        """Extracts and indexes whatever falls due, until `stop` is set. Run it in a thread of its own."""
        from erstwhile.extraction.background import side_by_side
        from erstwhile.extraction.indexer import Indexer
        from erstwhile.extraction.worker import Run

        services, scope = self._services, one_or_all(namespace)
        indexer = Indexer(services.database, services.index, scope)

        def extract() -> list[str]:
            wanted = Wanted(now(), scope, only_due=True, with_set_aside=False)
            run = Run(services.pipeline, wanted, services.concurrency, None, stop)
            return run.extract_only(indexer.held_up)

        def index() -> list[str]:
            errors = indexer.catch_up(stop)
            try:
                self._finish_erasures()
            except StorageError as error:
                return [*errors, f"An erasure is still to be wiped. {error}"]
            return errors

        side_by_side([extract, index], stop)

    def configure(
        self,
        *,
        namespace: str | None = None,
        instructions: str | EllipsisType | None = ...,
        daily_tokens: int | EllipsisType | None = ...,
    ) -> NamespaceSettings:
        """Changes the namespace's own settings that are given, and returns them all. None clears one.

        `instructions` tell the model what to record or leave out. They can't switch off a quote check.
        """
        from erstwhile.extraction.configuring import configure

        is_change = instructions is not ... or daily_tokens is not ...
        with self._writing(namespace) if is_change else self._reading(namespace) as tx:
            return configure(tx, instructions, daily_tokens)

    def rejected(
        self, *, namespace: str | None = None, limit: int | None = None, offset: int = 0
    ) -> list[RejectedFact]:
        """The proposed facts that failed a check, newest first, each with the reason."""
        check_paging(limit, offset)
        with self._reading(namespace) as tx:
            return rejections.shown(tx, rejections.newest_first(tx, limit, offset))

    def _hurry(self, scope: Scope | None, queued_by: int, seconds: float) -> None:
        """Extracts what isn't due yet, for a limited time. What fails is logged, and stays queued."""
        wanted, stop = Wanted(queued_by, scope, with_set_aside=False), threading.Event()
        timer = threading.Timer(seconds, stop.set)
        try:
            with self._services.database.transaction() as connection:
                if not jobs.remaining_turns(connection, wanted):
                    return
            timer.start()
            errors = self._run(wanted, None, stop).errors
        except (ErstwhileError, RuntimeError) as error:  # No thread can start while Python is exiting.
            errors = [str(error)]
        finally:
            timer.cancel()
        for message in errors:
            logging.getLogger("erstwhile").warning("%s", message)

    def _run(
        self, wanted: Wanted, on_progress: OnProgress | None, stop: threading.Event | None = None
    ) -> ProcessReport:
        from erstwhile.extraction.worker import Run

        return Run(
            self._services.pipeline, wanted, self._services.concurrency, on_progress, stop
        ).everything()
