"""Turns a pair's signals into the odds that the later statement replaces the earlier.

The weights are a logistic regression's. `python -m benchmarks.fit_builtin` fits them again.
"""

import json
from collections.abc import Callable, Sequence
from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from erstwhile.core.errors import ModelError
from erstwhile.extractors.builtin.pairs import Pair

# Must be all-MiniLM-L6-v2, whichever model the namespace is searched with: the weights are for its cosines.
Embed = Callable[[Sequence[str]], NDArray[np.float32]]

REPLACE_AT = -1.5
CONFLICT_AT = -2.2
_HIGH_SIMILARITY = 0.75


@cache
def _weights() -> dict[str, float]:
    weights: dict[str, float] = json.loads((files(__package__) / "weights.json").read_text(encoding="utf-8"))
    return weights


def log_odds(pairs: Sequence[Pair], embed: Embed) -> dict[Pair, float]:
    """Leaves out the pairs that no similarity could save, and so spares embedding them."""
    weights = _weights()
    lexical = {
        pair: weights["bias"] + sum(weights[name] * value for name, value in pair.signals().items())
        for pair in pairs
    }
    hopeful = [
        pair for pair in pairs if lexical[pair] + weights["similarity"] * _HIGH_SIMILARITY >= CONFLICT_AT
    ]
    return {
        pair: lexical[pair] + weights["similarity"] * value
        for pair, value in zip(hopeful, similarities(hopeful, embed), strict=True)
    }


def similarities(pairs: Sequence[Pair], embed: Embed) -> list[float]:
    """Capped, since near-identical sentences are as often about twins as about a change."""
    texts = [each.statement.text for pair in pairs for each in (pair.earlier, pair.later)]
    try:
        vectors = embed(texts) if texts else np.zeros((0, 0), np.float32)
    except ModelError:
        return [
            len(p.earlier.words & p.later.words) / max(1, len(p.earlier.words | p.later.words)) for p in pairs
        ]
    return [
        min(_HIGH_SIMILARITY, float(one @ other))
        for one, other in zip(vectors[::2], vectors[1::2], strict=True)
    ]
