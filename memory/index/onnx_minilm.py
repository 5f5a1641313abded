"""The default embedding model's weights without torch: the same vectors, and seconds sooner."""

import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from erstwhile.index.arrays import Floats
from erstwhile.index.cpus import cpu_limit
from erstwhile.index.pooling import Piece, embed_whole

_EXPORT = "Xenova/all-MiniLM-L6-v2"
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_MOST_TOKENS = 256
_BATCH_TOKENS = 1024
_ROOM_TO_SPARE = 10**9  # A copy for speed must not take the last of a disk.


class OnnxMiniLM:
    def __init__(self) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        from tokenizers import Tokenizer

        self._tokenizer = Tokenizer.from_file(_hub_file("tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._session = _load_model(cpu_limit() or 0)  # Zero is one thread for each core.
        self._sparing_session: Any = self._session if cpu_limit() == 1 else None

    def embed(self, texts: Sequence[str], *, as_query: bool = False, sparing: bool = False) -> Floats:
        if sparing and not self._sparing_session:  # A session's threads can't be changed.
            self._sparing_session = _load_model(max(1, (cpu_limit() or os.cpu_count() or 1) // 2))
        embed_pieces = partial(_embed, self._sparing_session if sparing else self._session)
        return embed_whole(texts, lambda text: self._tokenizer.encode(text).ids, _MOST_TOKENS, embed_pieces)


def _embed(session: Any, pieces: list[Piece]) -> Floats:
    tokens = [piece.tokens for piece in pieces]
    vectors = np.empty((len(tokens), 384), np.float32)
    waiting = sorted(range(len(tokens)), key=lambda index: -len(tokens[index]))
    while waiting:  # Texts of like length go together, so little work is spent on padding.
        longest = len(tokens[waiting[0]])
        batch = [i for i in waiting[: _BATCH_TOKENS // longest] if len(tokens[i]) >= 0.75 * longest]
        vectors[batch] = _run(session, [tokens[index] for index in batch])
        del waiting[: len(batch)]
    return vectors


def _run(session: Any, batch: list[list[int]]) -> Floats:
    ids = np.zeros((len(batch), len(batch[0])), np.int64)
    mask = np.zeros_like(ids)
    for row, tokens in enumerate(batch):
        ids[row, : len(tokens)], mask[row, : len(tokens)] = tokens, 1
    inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
    states = session.run(None, inputs)[0]
    pooled: Floats = np.einsum("btd,bt->bd", states, mask.astype(np.float32))
    pooled /= np.linalg.norm(pooled, axis=1, keepdims=True)
    return pooled


def _load_model(threads: int) -> Any:
    """From an optimised copy, whose weights are mapped instead of read: that saves start-up time and memory."""
    from huggingface_hub.constants import HF_ASSETS_CACHE

    original, folder = _hub_file("onnx/model.onnx"), Path(HF_ASSETS_CACHE, "erstwhile", _REVISION)
    with suppress(Exception):  # The cache may be read-only, full or damaged. The runtime has no error class.
        if not folder.is_dir():
            _save_optimised(original, folder)
        return _session(folder / "model.onnx", _options("ORT_DISABLE_ALL", threads))
    return _session(original, _options("ORT_ENABLE_EXTENDED", threads))


def _save_optimised(original: str, folder: Path) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    if shutil.disk_usage(folder.parent).free < _ROOM_TO_SPARE:
        return
    with TemporaryDirectory(dir=folder.parent) as beside:
        (draft := Path(beside, "draft")).mkdir()
        options = _options("ORT_ENABLE_EXTENDED", 1)  # The highest level that suits any CPU.
        options.optimized_model_filepath = str(draft / "model.onnx")
        options.add_session_config_entry("session.optimized_model_external_initializers_file_name", "weights")
        _session(original, options)
        for path in draft.iterdir():
            with path.open("r+b") as file:
                os.fsync(file.fileno())  # Or a power cut could leave weights of zeros.
        draft.rename(folder)


def _options(optimisation: str, threads: int) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = getattr(onnxruntime.GraphOptimizationLevel, optimisation)
    options.log_severity_level = 4
    options.intra_op_num_threads = threads
    # Idle threads would otherwise spin, taking a core from the Python that runs between calls.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return options


def _session(model: str | Path, options: Any) -> Any:
    import onnxruntime

    # Its own fallback would try again on the same CPU, and print to stdout.
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"], enable_fallback=False)


def _hub_file(filename: str) -> str:
    import huggingface_hub
    from huggingface_hub.constants import HF_HUB_CACHE

    # Its own look-up imports an HTTP client, which would be a tenth of a new process's first query.
    cached = Path(HF_HUB_CACHE, f"models--{_EXPORT.replace('/', '--')}", "snapshots", _REVISION, filename)
    if cached.is_file():
        return str(cached)
    return huggingface_hub.hf_hub_download(_EXPORT, filename, revision=_REVISION)
