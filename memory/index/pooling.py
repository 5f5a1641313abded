"""Lets a model read all of a text that is over its token limit: in pieces, whose vectors are averaged."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from erstwhile.index.arrays import Floats
from erstwhile.language.chunks import CHUNK_CHARS, split_text

_MOST_CHARS = 4 * CHUNK_CHARS  # Of a text that is over the limit. Only a query can be longer.
_FEWEST_CHARS = 16


class Piece(NamedTuple):
    text: str
    tokens: list[int]


def embed_whole(
    texts: Sequence[str],
    tokenize: Callable[[str], list[int]],
    limit: int,
    embed_pieces: Callable[[list[Piece]], Floats],
) -> Floats:
    """A text within the limit gets exactly the model's own vector."""
    groups = [list(_pieces(text, tokenize, limit)) for text in texts]
    vectors = embed_pieces([piece for group in groups for piece in group])
    if len(vectors) == len(texts):
        return vectors
    parts = np.split(vectors, np.cumsum([len(group) for group in groups])[:-1])
    return np.stack([_average(part, group) for part, group in zip(parts, groups, strict=True)])


def _pieces(text: str, tokenize: Callable[[str], list[int]], limit: int) -> Iterator[Piece]:
    tokens = tokenize(text)
    if len(tokens) <= limit or len(text) <= _FEWEST_CHARS:
        yield Piece(text, tokens[:limit])
        return
    most = min(len(text) * limit // len(tokens), _MOST_CHARS)
    for _, part in list(split_text(text.strip()[:_MOST_CHARS], max(most, _FEWEST_CHARS))) or [(0, "")]:
        yield from _pieces(part, tokenize, limit)


def _average(vectors: Floats, pieces: list[Piece]) -> Floats:
    if len(pieces) == 1:
        total: Floats = vectors[0]
        return total
    total = np.array([len(piece.tokens) for piece in pieces], np.float32) @ vectors
    total /= np.linalg.norm(total)
    return total
