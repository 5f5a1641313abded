"""Wires the parts of one open memory together. Each is built, and imported, when first needed."""

from pathlib import Path
from typing import TYPE_CHECKING

from erstwhile.core.errors import InvalidInputError
from erstwhile.core.settings import Settings
from erstwhile.index.storage import Storage

if TYPE_CHECKING:
    from erstwhile.extraction.pipeline import Pipeline
    from erstwhile.extractors.protocol import Extractor
    from erstwhile.llm.client import ModelClient
    from erstwhile.retrieval.searcher import Searcher


class Services(Storage):
    def __init__(self, home: Path, settings: Settings, extractor: "Extractor | None") -> None:
        if lacking := [
            name
            for name in ("name", "uses_network", "extract", "reconcile")
            if extractor and not hasattr(extractor, name)
        ]:
            raise InvalidInputError(f"The extractor lacks {', '.join(lacking)}. See erstwhile.Extractor.")
        super().__init__(home, settings)
        self._own_extractor = extractor

    @property
    def extractor_name(self) -> str:
        return self._own_extractor.name if self._own_extractor else self.settings.model or "builtin"

    @property
    def concurrency(self) -> int:
        return (
            self.client.concurrency if self.client and not self._own_extractor else self.settings.concurrency
        )

    @property
    def searcher(self) -> "Searcher":
        from erstwhile.retrieval.searcher import Searcher

        return Searcher(self.database, self.caches, self.index, self.settings)

    @property
    def client(self) -> "ModelClient | None":
        if not (model := self.settings.model):
            return None
        from erstwhile.llm.client import ModelClient

        return self._once("client", lambda: ModelClient(model, self.settings))

    @property
    def pipeline(self) -> "Pipeline":
        from erstwhile.extraction.pipeline import Pipeline

        return Pipeline(
            self.database,
            self.caches,
            self.index,
            self._own_extractor or self._extractor(),
            self.settings.window_tokens,
        )

    def _extractor(self) -> "Extractor":
        from erstwhile.extractors.builtin import BuiltinExtractor
        from erstwhile.extractors.llm import LLMExtractor

        client = self.client
        return LLMExtractor(client) if client else BuiltinExtractor()
