"""Of two statements on the same matter, puts the newer first. Both are listed: it is only a guess."""

import numpy as np

from erstwhile.index.embedders import Floats
from erstwhile.index.passage_cache import Ints, PassageCache
from erstwhile.index.vector_index import best
from erstwhile.retrieval import weights
from erstwhile.store.passages import Flag, Type

_COMPARED = 12
_MOST_LIFT = 0.8
_JUST_ABOVE = 0.002


def lifts(cache: PassageCache, shown: Ints, scores: Floats, words: Floats, of_decision: bool) -> Floats:
    """What takes each passage just above the older ones on its matter. `words` is its share of the query's."""
    top = best(scores, _COMPARED)
    seqs = shown[top]
    can_state = (cache.type[seqs] != Type.NOTE) & (
        cache.flags[seqs] & (Flag.TELLS_NOTHING | Flag.ASSISTANT) == 0
    )
    top = top[can_state & np.isfinite(scores[top]) & (seqs < cache.embedded_count)]
    lifted = scores.copy()
    if len(top) > 1:
        top = top[np.lexsort((cache.head[shown[top]], cache.said_at[shown[top]]))]
        outdates = _may_outdate(cache, shown[top], words[top], of_decision)
        outdates &= scores[top][None, :] - scores[top][:, None] <= _MOST_LIFT
        for row, at in enumerate(top):
            if len(older := top[:row][outdates[row, :row]]):
                lifted[at] = max(lifted[at], lifted[older].max() + _JUST_ABOVE)
    return np.subtract(lifted, scores, out=np.zeros_like(scores), where=np.isfinite(scores))


def _may_outdate(cache: PassageCache, seqs: Ints, words: Floats, of_decision: bool) -> np.ndarray:
    """Whether each passage (rows) may be the later word on the matter of each other (columns)."""
    vectors, flags = cache.vectors(seqs), cache.flags[seqs]
    alike = np.einsum("ad,bd->ab", vectors, vectors)

    def both(holds: np.ndarray) -> np.ndarray:
        return np.asarray(holds[:, None] & holds[None, :])

    decides = both(flags & Flag.DECIDES > 0)
    gives_a_value = both(cache.type[seqs] == Type.FACT) | both(flags & Flag.QUANTITY > 0) | decides
    has_the_words = words[:, None] >= weights.SAME_MATTER_WORDS * words[None, :]
    changes = (flags & Flag.CHANGES > 0)[:, None] & (alike >= weights.SAME_CHANGE_COSINE)
    is_same = (has_the_words & (changes | (alike >= weights.SAME_MATTER_COSINE))) | (
        changes & decides & of_decision
    )
    turns = np.where(cache.type[seqs] == Type.FACT, cache.link[seqs], cache.head[seqs])
    is_one_telling = (turns[:, None] == turns[None, :]) & (turns >= 0)
    return np.asarray(
        is_same
        & gives_a_value
        & ~is_one_telling
        & (cache.status[seqs][:, None] <= cache.status[seqs][None, :])
    )
