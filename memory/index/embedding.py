"""Decides how texts reach the model: from a short memory, in small steps, or in a queue with others' texts."""

import threading
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from erstwhile.core import priority
from erstwhile.core.forks import around_fork
from erstwhile.core.text import digest
from erstwhile.index.arrays import Floats
from erstwhile.index.embedders import embedder
from erstwhile.index.embedding_queue import EmbeddingQueue, Key

_RECENT_TEXTS = 4096
_CHARS_AT_ONCE, _CHARS_WHEN_BUSY = 16_000, 300
_MOST_CHARS_QUEUED = 4000

# What a query or a new fact's judging has embedded is soon wanted for the index.
_recent: OrderedDict[str, Floats] = OrderedDict()
_queues: dict[str, EmbeddingQueue] = {}
_lock = threading.Lock()


def embed(name: str, texts: Sequence[str]) -> Floats:
    made = _recall(name, texts)
    for group in _groups(sorted(dict.fromkeys(text for text in texts if (text, False) not in made), key=len)):
        made |= _embed_or_queue(name, [(text, False) for text in group])
    return np.stack([made[text, False] for text in texts])


def embed_for_query(
    name: str, queries: Sequence[str], passages: Sequence[str]
) -> tuple[Floats, list[Floats]]:
    """The vectors of a query's own texts, and of passages that it can't wait for the worker to embed."""
    asked, said = [(text, True) for text in queries], [(text, False) for text in passages]
    if passages and sum(map(len, (*queries, *passages))) > _MOST_CHARS_QUEUED:
        made = dict(zip(said, embed(name, passages), strict=True)) | _embed_or_queue(name, asked)
    else:
        made = _embed_or_queue(name, asked + said)
    return np.stack([made[key] for key in asked]), [made[key] for key in said]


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


def _embed_or_queue(name: str, keys: Sequence[Key]) -> dict[Key, Floats]:
    would_hold_up = sum(len(text) for text, _ in keys) > _MOST_CHARS_QUEUED
    if would_hold_up or not priority.is_crowded():
        return _embed_now(name, keys)
    with _lock:
        if name not in _queues:
            _queues[name] = EmbeddingQueue(partial(_embed_now, name, sparing=True))
    return _queues[name].embed(keys)


def _embed_now(name: str, keys: Sequence[Key], *, sparing: bool = False) -> dict[Key, Floats]:
    made = _recall(name, [text for text, is_query in keys if not is_query])
    for as_query in (True, False):
        if new := [key for key in dict.fromkeys(keys) if key[1] == as_query and key not in made]:
            vectors = embedder(name).embed([text for text, _ in new], as_query=as_query, sparing=sparing)
            made |= zip(new, vectors, strict=True)
    kept = {digest(name, text): vector for (text, is_query), vector in made.items() if not is_query}
    with _lock:
        _recent.update(kept)
        while len(_recent) > _RECENT_TEXTS:
            _recent.popitem(last=False)
    return made


def _recall(name: str, texts: Sequence[str]) -> dict[Key, Floats]:
    digests = {text: digest(name, text) for text in texts}
    with _lock:
        return {(text, False): _recent[known] for text, known in digests.items() if known in _recent}


def _leave_parent() -> None:
    global _lock
    _lock = threading.Lock()
    _queues.clear()


around_fork(after_in_child=_leave_parent)
