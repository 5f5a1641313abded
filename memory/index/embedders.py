"""Embedding and reranking models. Each loads on first use, and from the cache without a network check."""

import logging
import os
import sys
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Protocol, TypeVar

import numpy as np

from erstwhile.core.errors import ModelError
from erstwhile.core.forks import abandon, around_fork
from erstwhile.core.settings import DEFAULT_EMBEDDING_MODEL
from erstwhile.index.arrays import Floats
from erstwhile.index.onnx_minilm import OnnxMiniLM
from erstwhile.index.pooling import Piece, embed_whole

T = TypeVar("T")

# A change upstream must not alter the vectors or the ranking of a store that exists.
_REVISIONS = {
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    "cross-encoder/ms-marco-MiniLM-L6-v2": "233902d25c440f23af6f7d6e94d2946bac0bee0a",
}
_RETRY_SECONDS = 30


class Embedder(Protocol):
    def embed(self, texts: Sequence[str], *, as_query: bool = False, sparing: bool = False) -> Floats:
        """One unit vector for each text. `sparing` asks it to leave some CPUs to other threads."""


class _SentenceTransformer:
    def __init__(self, name: str) -> None:
        self._model = _from_hub("SentenceTransformer", name)
        # E5 models were trained with these prefixes, but don't declare them.
        self._needs_prefix = "e5" in Path(name).name.split("-") and not any(self._model.prompts.values())
        # A static model has no limit, and another kind of tokenizer.
        limit = self._model.max_seq_length
        self._limit = limit if isinstance(limit, int) and callable(self._model.tokenizer) else None
        self._lock = threading.Lock()

    def embed(self, texts: Sequence[str], *, as_query: bool = False, sparing: bool = False) -> Floats:
        prefix = ("query: " if as_query else "passage: ") if self._needs_prefix else ""
        encode = self._model.encode_query if as_query else self._model.encode_document

        def tokenize(text: str) -> list[int]:
            tokens: list[int] = self._model.tokenizer.encode(prefix + text, verbose=False)
            return tokens

        def embed_pieces(pieces: list[Piece]) -> Floats:
            prefixed = [prefix + piece.text for piece in pieces]
            return np.asarray(
                encode(prefixed, normalize_embeddings=True, show_progress_bar=False), np.float32
            )

        with self._lock:
            if self._limit is None:
                return embed_pieces([Piece(text, []) for text in texts])
            return embed_whole(texts, tokenize, self._limit, embed_pieces)


def canonical_name(name: str) -> str:
    """sentence-transformers reads a bare name as one of its own models."""
    return name if "/" in name or Path(name).is_dir() else f"sentence-transformers/{name}"


def embedder(name: str) -> Embedder:
    def load() -> Embedder:
        return OnnxMiniLM() if name == DEFAULT_EMBEDDING_MODEL else _SentenceTransformer(name)

    return _load_once("embedding", name, load)


def rerank_scores(name: str, query: str, texts: Sequence[str]) -> list[float]:
    model = _load_once("reranking", name, lambda: _from_hub("CrossEncoder", name))
    with _loading:
        return [
            float(score)
            for score in model.predict([(query, text) for text in texts], show_progress_bar=False)
        ]


_loading = threading.Lock()
_loaded: dict[tuple[str, str], Any] = {}
_failed: dict[tuple[str, str], tuple[float, str]] = {}


def _load_once(purpose: str, name: str, load: Callable[[], T]) -> T:
    key = (purpose, name)
    if key not in _loaded:
        with _loading:
            retry_at, message = _failed.get(key, (0.0, ""))
            if time.monotonic() < retry_at:
                raise ModelError(message)
            try:
                _loaded[key] = _loaded.get(key) or load()
            except Exception as error:  # Hubs, runtimes and model code share no error class.
                cause = str(error).strip().partition("\n")[0][:200]
                message = f"The {purpose} model {name} can't be loaded ({type(error).__name__}: {cause})."
                _failed[key] = (time.monotonic() + _RETRY_SECONDS, message)
                raise ModelError(message) from error
    model: T = _loaded[key]
    return model


def _leave_parent() -> None:
    """A model's threads stay behind in the parent, so the child loads its own."""
    global _loading
    _loading = threading.Lock()
    if "torch" in sys.modules and any(not isinstance(model, OnnxMiniLM) for model in _loaded.values()):
        sys.modules["torch"].set_num_threads(1)  # OpenMP would wait for the parent's threads for ever.
    for model in _loaded.values():
        abandon(model)
    _loaded.clear()


around_fork(after_in_child=_leave_parent)


def _from_hub(class_name: str, name: str) -> Any:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    import sentence_transformers
    from transformers.utils.logging import disable_progress_bar

    disable_progress_bar()
    model_class = getattr(sentence_transformers, class_name)
    try:
        return model_class(name, revision=_REVISIONS.get(name), local_files_only=True)
    except (OSError, ValueError):
        logging.getLogger("erstwhile").info("Downloading %s", name)
        return model_class(name, revision=_REVISIONS.get(name))
