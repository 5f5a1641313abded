"""Wires the parts of one open memory together. Each is built, and imported, when first needed."""

from functools import partial
from typing import TYPE_CHECKING

from erstwhile.core.settings import DEFAULT_EMBEDDING_MODEL
from erstwhile.index.storage import Storage

if TYPE_CHECKING:
    from erstwhile.extraction.pipeline import Pipeline
    from erstwhile.extractors.protocol import Extractor
    from erstwhile.llm.client import ModelClient
    from erstwhile.retrieval.searcher import Searcher


class Services(Storage):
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
            self.database, self.caches, self.index, self._extractor(), self.settings.window_tokens
        )

    def _extractor(self) -> "Extractor":
        from erstwhile.extractors.builtin import BuiltinExtractor
        from erstwhile.extractors.llm import LLMExtractor
        from erstwhile.index.embedders import embed

        client = self.client
        return LLMExtractor(client) if client else BuiltinExtractor(partial(embed, DEFAULT_EMBEDDING_MODEL))
