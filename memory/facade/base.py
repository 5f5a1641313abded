"""Opening and closing a memory."""

import os
import threading
from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any, Self, Unpack

from erstwhile.core.errors import InvalidInputError, StorageError
from erstwhile.core.scope import Scope
from erstwhile.core.settings import SettingArguments, find_home, load_settings
from erstwhile.core.times import now
from erstwhile.extractors.protocol import Extractor
from erstwhile.facade.services import Services
from erstwhile.store import erasure
from erstwhile.store.database import Tx

PathLike = str | os.PathLike[str]
_HURRY_SECONDS = 20


class Base(ABC):
    def __init__(
        self,
        home: PathLike | None = None,
        *,
        model: str | None = None,
        embedding_model: str | None = None,
        extractor: Extractor | None = None,
        auto_process: bool = False,
        **settings: Unpack[SettingArguments],
    ) -> None:
        folder = find_home(home)
        chosen = load_settings(folder, {"model": model, "embedding_model": embedding_model, **settings})
        self._services = Services(folder, chosen, extractor)
        with suppress(StorageError):  # A read-only folder still opens, and doctor reports what is left.
            self._finish_upgrades()
            self._finish_erasures()
        self._closing = threading.Event()
        self._worker: threading.Thread | None = None
        self._starting, self._opened_at = threading.Lock(), now()
        self._caught_up: set[str] = set()
        if auto_process:
            self._start_worker()

    @abstractmethod
    def work(self, stop: threading.Event, *, namespace: str | None = None) -> None: ...

    @abstractmethod
    def _hurry(self, scope: Scope | None, queued_by: int, seconds: float) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Releases files and connections. Everything written is already durable.

        With `auto_process`, it first spends up to 20 seconds on the turns that still await extraction.
        """
        try:
            if self._worker and self._worker.is_alive() and not self._closing.is_set():
                self._hurry(None, now(), _HURRY_SECONDS)
        finally:
            self._closing.set()
            if self._worker:
                self._worker.join()
            self._services.close()

    @property
    def home(self) -> Path:
        return self._services.home

    def config(self) -> dict[str, Any]:
        """The settings in force, with credentials masked."""
        return self._services.settings.shown()

    def _reading(self, namespace: str | None) -> AbstractContextManager[Tx]:
        return self._services.database.reading(Scope.of(namespace))

    def _writing(self, namespace: str | None) -> AbstractContextManager[Tx]:
        """If the change fails, a namespace that was made for it goes too."""
        return self._services.database.writing(Scope.of(namespace))

    def _start_worker(self) -> None:
        """Unless it is running. A forked process has lost its parent's."""
        if self._closing.is_set() or (self._worker and self._worker.is_alive()):
            return
        with self._starting:
            if not (self._worker and self._worker.is_alive()):
                worker = threading.Thread(
                    target=self.work, args=(self._closing,), daemon=True, name="erstwhile"
                )
                worker.start()
                self._worker = worker

    def _finish_upgrades(self) -> None:
        for scope in self._services.database.awaiting_upgrade():
            from erstwhile.upkeep.upgrade import finish_upgrade

            with self._services.database.writing(scope, create=False) as tx:
                finish_upgrade(tx)

    def _finish_erasures(self) -> None:
        with self._services.database.transaction() as connection:
            unfinished = erasure.pending_scrubs(connection)
        if unfinished:
            from erstwhile.upkeep.erasing.wiping import finish_erasures

            finish_erasures(self._services, wait_seconds=0)


def keep_processing(memory: Base, namespace: str) -> None:
    """Starts the worker. Once, it extracts what an earlier run left: a short script may not live until that is due."""
    memory._start_worker()
    if namespace not in memory._caught_up:
        memory._caught_up.add(namespace)
        memory._hurry(Scope.of(namespace), memory._opened_at, _HURRY_SECONDS)


def one_or_all(namespace: str | None) -> Scope | None:
    return None if namespace is None else Scope.of(namespace)


def check_paging(limit: int | None, offset: int) -> None:
    if not all(isinstance(number, int) and 0 <= number < 2**31 for number in (limit or 0, offset)):
        raise InvalidInputError("The limit and offset must be whole numbers from 0 to 2,147,483,647.")
