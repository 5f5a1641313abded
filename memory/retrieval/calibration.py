"""Turns sums of lanes, which only order one query's hits, into scores from 0 to 1 that compare across queries."""

import math
from collections.abc import Mapping, Sequence

from erstwhile.core.models.pages import Hit
from erstwhile.language.tone import is_small_talk
from erstwhile.retrieval import weights
from erstwhile.retrieval.fusion import Ranked

_JUDGED = 3
_LANE = "calibration"


def calibrated(ranked: Sequence[Ranked], query: str, *, has_meaning: bool, strategy: str) -> list[Ranked]:
    """The best hit scores the chance that memory bears on the query, and the others less by how far they trail."""
    if not ranked:
        return []
    model = weights.BEARING if has_meaning else weights.BEARING_BY_WORDS
    chance, top = max(_bearing(entry, model) for entry in ranked[:_JUDGED]), ranked[0].score
    chance *= weights.SMALL_TALK_SHARE if is_small_talk(query) else 1

    def scored(entry: Ranked) -> Ranked:
        is_by_rank = strategy == "rrf" and has_meaning
        score = chance * (entry.score / top if is_by_rank else trailing(top - entry.score))
        lanes = entry.lanes and entry.lanes | {_LANE: score - entry.score}
        return Ranked(entry.passage, score, lanes, entry.coverage, entry.cosine, entry.follows)

    return [scored(entry) for entry in ranked]


def trailing(distance: float) -> float:
    return math.exp(-weights.SCORE_DECAY * distance)


def _bearing(entry: Ranked, model: Mapping[str, float]) -> float:
    evidence = {"bias": 1, "cosine": entry.cosine, "keyword": min(entry.coverage, 1.2)}
    return 1 / (1 + math.exp(-sum(weight * evidence[name] for name, weight in model.items())))


def rescore(hit: Hit, score: float) -> None:
    """Keeps `explain` adding up."""
    hit.score = round(score, 6)
    if hit.explain:
        hit.explain[_LANE] = round(
            score - sum(part for lane, part in hit.explain.items() if lane != _LANE), 4
        )
