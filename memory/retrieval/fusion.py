"""Joins the lanes into one score."""

from dataclasses import dataclass, field, replace

import numpy as np

from erstwhile.index.arrays import Floats, Ints, Mask
from erstwhile.index.passage_cache import PassageCache
from erstwhile.retrieval import weights
from erstwhile.store.passages import Type

_COVERS = 0.5
_LENT_BY_OTHER_WORDS = 0.6
_SIBLING_SHARE = 0.4
_BY_MEANING = ("semantic", "centroid")


@dataclass(frozen=True)
class Lanes:
    """Weighted scores, with an entry for each of the sorted `heads`."""

    heads: Ints
    own: dict[str, Floats]
    context: dict[str, Floats]
    listable: Mask
    matched: Mask


@dataclass(frozen=True)
class Ranked:
    passage: int  # The best one of its fact, note or turn.
    score: float
    lanes: dict[str, float] = field(default_factory=dict)
    coverage: float = 0
    cosine: float = 0
    follows: bool = False  # It is listed for the sake of the one before it.


def fold_turns_into_facts(cache: PassageCache, lanes: Lanes) -> Lanes:
    """A matching turn lifts the best fact that cites it and gives way to it.

    If the query matched words of the turn that no fact holds, the turn is listed instead.
    """
    heads = lanes.heads
    direct = np.sum(list(lanes.own.values()), axis=0)
    words = lanes.own["keyword"] + lanes.own["literal"]
    facts = np.flatnonzero(
        (cache.type[heads] == Type.FACT) & lanes.listable & np.isin(cache.link[heads], heads)
    )
    facts = facts[np.argsort(-direct[facts], kind="stable")]
    turns, firsts = np.unique(np.searchsorted(heads, cache.link[heads[facts]]), return_index=True)
    leaders, siblings = facts[firsts], np.delete(facts, firsts)
    covers = (words[leaders] >= _COVERS * words[turns]) | (direct[leaders] >= direct[turns])
    is_history = cache.status[heads[turns]] > cache.status[heads[leaders]]
    share = np.where(covers, 1, np.where(lanes.listable[turns] | is_history, 0, _LENT_BY_OTHER_WORDS))
    lift = np.zeros(len(heads), np.float32)
    lift[leaders] = np.maximum(0, share * direct[turns] - direct[leaders]) * (share > 0)
    listable, matched = lanes.listable.copy(), lanes.matched.copy()
    listable[turns[covers]] = False
    matched[leaders] |= lanes.matched[turns] & (share > 0)
    context = {name: scores.copy() for name, scores in lanes.context.items()}
    for name in (
        "nearby",
        "neighbours",
        "reply",
        "session",
    ):  # Or one turn's facts would fill the list on borrowed evidence.
        context[name][siblings] *= _SIBLING_SHARE
    return replace(
        lanes, own=lanes.own | {"cited turn": lift}, context=context, listable=listable, matched=matched
    )


def fuse(lanes: Lanes, strategy: str) -> tuple[Floats, dict[str, Floats]]:
    """The scores, minus infinity for what isn't listed, and each lane's part in them."""
    parts = lanes.own | lanes.context
    has_meaning = bool(parts["semantic"].any())
    answers_a_match = (
        has_meaning & (parts["neighbours"] > 0.5 * weights.WEIGHTS.neighbours)
        | (parts["date"] > 0) & has_meaning
    )
    listed = lanes.listable & (
        lanes.matched | answers_a_match | (parts["subject"] + parts["history"].clip(0) > 0)
    )
    if strategy == "rrf" and has_meaning:
        shared = np.sum([parts["cited turn"], *lanes.context.values()], axis=0) / 2
        by_words = np.sum(
            [part for name, part in lanes.own.items() if name not in (*_BY_MEANING, "cited turn")], axis=0
        )
        by_meaning = np.sum([parts[name] for name in _BY_MEANING], axis=0)
        parts = {
            "keyword rank": _reciprocal_ranks(
                by_words + shared, listed & (by_words + parts["cited turn"] > 0)
            ),
            "semantic rank": _reciprocal_ranks(by_meaning + shared, listed),
        }
    return np.where(listed, np.sum(list(parts.values()), axis=0), -np.inf).astype(np.float32), parts


def _reciprocal_ranks(scores: Floats, among: Mask) -> Floats:
    ranked = np.flatnonzero(among)[np.argsort(-scores[among], kind="stable")]
    shares = np.zeros(len(scores), np.float32)
    shares[ranked] = 1 / (weights.RRF_OFFSET + 1 + np.arange(len(ranked)))
    return shares
