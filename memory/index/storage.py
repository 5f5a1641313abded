"""One open store with its indexes. Each index is built, and imported, when first needed."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from erstwhile.core.forks import renew_after_fork
from erstwhile.core.settings import Settings, make_home
from erstwhile.store.database import Database
from erstwhile.store.uploads import undo_if_abandoned

if TYPE_CHECKING:
    from erstwhile.index.passage_cache import PassageCaches
    from erstwhile.index.vector_index import VectorIndex

T = TypeVar("T")


class Storage:
    def __init__(self, home: Path, settings: Settings) -> None:
        if not (settings.database_url and settings.chroma_url):
            make_home(home)
        self.home, self.settings = home, settings
        self.database = Database(
            settings.database_url, home, masks=settings.mask_credentials, undo_upload=undo_if_abandoned
        )
        self._parts: dict[str, Any] = {}
        self._lock = threading.RLock()
        renew_after_fork(self, Storage._leave_parent)

    def _leave_parent(self) -> None:
        """The parts hold locks and connections of the parent's, so the child builds its own."""
        self._parts, self._lock = {}, threading.RLock()

    def close(self) -> None:
        if "index" in self._parts:
            self.index.close()
        self._parts.pop("caches", None)
        self.database.close()

    def _once(self, name: str, build: Callable[[], T]) -> T:
        with self._lock:
            if name not in self._parts:
                self._parts[name] = build()
            part: T = self._parts[name]
            return part

    @property
    def caches(self) -> "PassageCaches":
        from erstwhile.index.passage_cache import PassageCaches

        return self._once("caches", lambda: PassageCaches(self.database))

    @property
    def index(self) -> "VectorIndex":
        from erstwhile.index.vector_index import VectorIndex

        return self._once("index", lambda: VectorIndex(self.database, self.settings, self.home))
