"""Embedding and reranking models. Each loads on first use, and from the cache without a network check."""

import logging
import os
import sys
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, Protocol, TypeVar

import numpy as np

from erstwhile.core import priority
from erstwhile.core.errors import ModelError
from erstwhile.core.forks import abandon, around_fork
from erstwhile.core.settings import DEFAULT_EMBEDDING_MODEL
from erstwhile.core.text import digest
from erstwhile.index.cpus import cpu_limit
from erstwhile.index.pooling import Floats as Floats
from erstwhile.index.pooling import Piece, embed_whole
from erstwhile.index.query_batches import Key, QueryBatches

T = TypeVar("T")

_ONNX_EXPORT = "Xenova/all-MiniLM-L6-v2"
# A change upstream must not alter the vectors or the ranking of a store that exists.
_REVISIONS = {
    _ONNX_EXPORT: "751bff37182d3f1213fa05d7196b954e230abad9",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    "cross-encoder/ms-marco-MiniLM-L6-v2": "233902d25c440f23af6f7d6e94d2946bac0bee0a",
}
_ONNX_TOKENS = 256
_RETRY_SECONDS = 30
_BATCH_TOKENS = 1024
_RECENT_TEXTS = 4096
_CHARS_AT_ONCE, _CHARS_WHEN_BUSY = 16_000, 300
_MOST_CHARS_BATCHED = 4000


class Embedder(Protocol):
    def embed(self, texts: Sequence[str], *, as_query: bool = False) -> Floats:
        """One unit vector for each text."""


class _OnnxMiniLM:
    """The default model's weights without torch: the same vectors, and seconds sooner."""

    def __init__(self) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime
        from tokenizers import Tokenizer

        self._tokenizer = Tokenizer.from_file(_hub_file("tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        options.intra_op_num_threads = cpu_limit() or 0  # Zero is one for each core.
        # Idle threads would otherwise spin, taking a core from the Python that runs between calls.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        self._session = onnxruntime.InferenceSession(
            _hub_file("onnx/model.onnx"), options, providers=["CPUExecutionProvider"]
        )

    def embed(self, texts: Sequence[str], *, as_query: bool = False) -> Floats:
        return embed_whole(texts, lambda text: self._tokenizer.encode(text).ids, _ONNX_TOKENS, self._embed)

    def _embed(self, pieces: list[Piece]) -> Floats:
        tokens = [piece.tokens for piece in pieces]
        vectors = np.empty((len(tokens), 384), np.float32)
        waiting = sorted(range(len(tokens)), key=lambda index: -len(tokens[index]))
        while waiting:  # Texts of like length go together, so little work is spent on padding.
            longest = len(tokens[waiting[0]])
            batch = [i for i in waiting[: _BATCH_TOKENS // longest] if len(tokens[i]) >= 0.75 * longest]
            vectors[batch] = self._run([tokens[index] for index in batch])
            del waiting[: len(batch)]
        return vectors

    def _run(self, batch: list[list[int]]) -> Floats:
        ids = np.zeros((len(batch), len(batch[0])), np.int64)
        mask = np.zeros_like(ids)
        for row, tokens in enumerate(batch):
            ids[row, : len(tokens)], mask[row, : len(tokens)] = tokens, 1
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        states = self._session.run(None, inputs)[0]
        pooled: Floats = np.einsum("btd,bt->bd", states, mask.astype(np.float32))
        pooled /= np.linalg.norm(pooled, axis=1, keepdims=True)
        return pooled


class _SentenceTransformer:
    def __init__(self, name: str) -> None:
        self._model = _from_hub("SentenceTransformer", name)
        # E5 models were trained with these prefixes, but don't declare them.
        self._needs_prefix = "e5" in Path(name).name.split("-") and not any(self._model.prompts.values())
        # A static model has no limit, and another kind of tokenizer.
        limit = self._model.max_seq_length
        self._limit = limit if isinstance(limit, int) and callable(self._model.tokenizer) else None
        self._lock = threading.Lock()

    def embed(self, texts: Sequence[str], *, as_query: bool = False) -> Floats:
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
        return _OnnxMiniLM() if name == DEFAULT_EMBEDDING_MODEL else _SentenceTransformer(name)

    return _load_once("embedding", name, load)


_recent: OrderedDict[str, Floats] = OrderedDict()
_recent_lock = threading.Lock()
_batches: dict[str, QueryBatches] = {}


def embed(name: str, texts: Sequence[str], *, in_bulk: bool = True) -> Floats:
    """With a short memory: what a query or a new fact's judging has embedded is soon wanted for the index."""
    keys = {text: digest(name, text) for text in texts}
    with _recent_lock:
        known = {text: _recent[key] for text, key in keys.items() if key in _recent}
    missing = sorted((text for text in keys if text not in known), key=len)
    for group in _groups(missing) if in_bulk else filter(None, [missing]):
        known |= zip(group, embedder(name).embed(group), strict=True)
    with _recent_lock:
        _recent.update((keys[text], known[text]) for text in missing)
        while len(_recent) > _RECENT_TEXTS:
            _recent.popitem(last=False)
    return np.stack([known[text] for text in texts])


def _groups(texts: Sequence[str]) -> Iterator[list[str]]:
    """Small ones while queries are coming, which then never wait long for the model or the cores."""
    group: list[str] = []
    size = 0
    for text in texts:
        if group and size + len(text) > (_CHARS_WHEN_BUSY if priority.is_busy() else _CHARS_AT_ONCE):
            yield group
            priority.give_way()
            group, size = [], 0
        group.append(text)
        size += len(text)
    if group:
        yield group


def embed_for_query(
    name: str, queries: Sequence[str], passages: Sequence[str]
) -> tuple[Floats, list[Floats]]:
    """The vectors of a query's own texts, and of passages that it can't wait for the worker to embed."""

    def embed_all(keys: list[Key], *, in_bulk: bool = False) -> dict[Key, Floats]:
        asked, said = ([text for text, is_query in keys if is_query == wanted] for wanted in (True, False))
        vectors = [
            *embedder(name).embed(asked, as_query=True),
            *(embed(name, said, in_bulk=in_bulk) if said else ()),
        ]
        in_order = [*((text, True) for text in asked), *((text, False) for text in said)]
        return dict(zip(in_order, vectors, strict=True))

    keys = [*((text, True) for text in queries), *((text, False) for text in passages)]
    if sum(len(text) for text, _ in keys) > _MOST_CHARS_BATCHED:  # It would hold up the others.
        made = embed_all(keys, in_bulk=True)
        vectors = [made[key] for key in keys]
    else:
        vectors = (_batches.get(name) or _batches.setdefault(name, QueryBatches(embed_all))).embed(keys)
    return np.stack(vectors[: len(queries)]), vectors[len(queries) :]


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
    global _loading, _recent_lock
    _loading, _recent_lock = threading.Lock(), threading.Lock()
    if "torch" in sys.modules and any(not isinstance(model, _OnnxMiniLM) for model in _loaded.values()):
        sys.modules["torch"].set_num_threads(1)  # OpenMP would wait for the parent's threads for ever.
    for model in _loaded.values():
        abandon(model)
    _loaded.clear()
    _batches.clear()


around_fork(after_in_child=_leave_parent)


def _hub_file(filename: str) -> str:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    import huggingface_hub
    from huggingface_hub.constants import HF_HUB_CACHE

    # Its own look-up imports an HTTP client, which would be a tenth of a new process's first query.
    revision, folder = _REVISIONS[_ONNX_EXPORT], f"models--{_ONNX_EXPORT.replace('/', '--')}"
    if (cached := Path(HF_HUB_CACHE, folder, "snapshots", revision, filename)).is_file():
        return str(cached)
    return huggingface_hub.hf_hub_download(_ONNX_EXPORT, filename, revision=revision)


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
