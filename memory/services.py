"""Wires the parts of one open memory together. Each is built, and imported, when first needed."""

import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from erstwhile.settings import DEFAULT_EMBEDDING_MODEL, Settings, make_home
from erstwhile.store.database import Database

if TYPE_CHECKING:
    from erstwhile.extractors.client import ModelClient
    from erstwhile.extractors.protocol import Extractor
    from erstwhile.index.mirror import Mirrors
    from erstwhile.index.vector_index import VectorIndex
    from erstwhile.ingest.extraction import Pipeline
    from erstwhile.retrieval.searcher import Searcher

T = TypeVar("T")


class Services:
    def __init__(self, home: Path, settings: Settings) -> None:
        if not (settings.database_url and settings.chroma_url):
            make_home(home)
        self.home, self.settings = home, settings
        self.database = Database(settings.database_url, home)
        self._parts: dict[str, Any] = {}
        self._lock = threading.RLock()

    def close(self) -> None:
        if "index" in self._parts:
            self.index.close()
        self._parts.pop("mirrors", None)
        self.database.close()

    def _once(self, name: str, build: Callable[[], T]) -> T:
        with self._lock:
            if name not in self._parts:
                self._parts[name] = build()
            part: T = self._parts[name]
            return part

    @property
    def mirrors(self) -> "Mirrors":
        from erstwhile.index.mirror import Mirrors

        return self._once("mirrors", lambda: Mirrors(self.database))

    @property
    def index(self) -> "VectorIndex":
        from erstwhile.index.vector_index import VectorIndex

        return self._once("index", lambda: VectorIndex(self.database, self.settings, self.home))

    @property
    def searcher(self) -> "Searcher":
        from erstwhile.retrieval.searcher import Searcher

        return Searcher(self.database, self.mirrors, self.index, self.settings)

    @property
    def client(self) -> "ModelClient | None":
        if not (model := self.settings.model):
            return None
        from erstwhile.extractors.client import ModelClient

        return self._once("client", lambda: ModelClient(model, self.settings))

    @property
    def pipeline(self) -> "Pipeline":
        from erstwhile.ingest.extraction import Pipeline

        return Pipeline(
            self.database, self.mirrors, self.index, self._extractor(), self.settings.window_tokens
        )

    def _extractor(self) -> "Extractor":
        from erstwhile.extractors.builtin import BuiltinExtractor
        from erstwhile.extractors.llm import LLMExtractor
        from erstwhile.index.embedders import embed

        client = self.client
        return LLMExtractor(client) if client else BuiltinExtractor(partial(embed, DEFAULT_EMBEDDING_MODEL))
