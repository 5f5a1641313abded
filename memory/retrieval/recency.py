"""Of two statements on the same matter, puts the newer first. Both are listed: it is only a guess."""

import numpy as np

from erstwhile.index.embedders import Floats
from erstwhile.index.passage_cache import Ints, PassageCache
from erstwhile.index.vector_index import best
from erstwhile.retrieval import weights
from erstwhile.retrieval.intent import Intent
from erstwhile.store.passages import Flag, Type

_COMPARED = 12
_MOST_LIFT, _MOST_LIFT_OF_A_CHANGE = 0.8, 2.2
_JUST_ABOVE = 0.002


def lifts(cache: PassageCache, shown: Ints, scores: Floats, words: Floats, intent: Intent) -> Floats:
    """What takes each passage just above the older ones on its matter. `words` is its share of the query's."""
    can_state = (cache.type[shown] != Type.NOTE) & (
        cache.flags[shown] & (Flag.TELLS_NOTHING | Flag.ASSISTANT) == 0
    )
    top = np.flatnonzero(can_state & np.isfinite(scores) & (shown < cache.embedded_count))
    top = top[best(scores[top], _COMPARED)]
    lifted = scores.copy()
    if len(top) > 1:
        top = top[np.lexsort((cache.head[shown[top]], cache.said_at[shown[top]]))]
        outdates = _may_outdate(cache, shown[top], scores[top], words[top], intent)
        for row, at in enumerate(top):
            if len(older := top[:row][outdates[row, :row]]):
                lifted[at] = max(lifted[at], lifted[older].max() + _JUST_ABOVE)
    return np.subtract(lifted, scores, out=np.zeros_like(scores), where=np.isfinite(scores))


def _may_outdate(
    cache: PassageCache, seqs: Ints, scores: Floats, words: Floats, intent: Intent
) -> np.ndarray:
    """Whether each passage (rows) may be the later word on the matter of each other (columns)."""
    vectors, flags = cache.vectors(seqs), cache.flags[seqs]
    alike = np.einsum("ad,bd->ab", vectors, vectors)

    def both(holds: np.ndarray) -> np.ndarray:
        return np.asarray(holds[:, None] & holds[None, :])

    decides, figures = both(flags & Flag.DECIDES > 0), both(flags & Flag.QUANTITY > 0)
    gives_a_value = both(cache.type[seqs] == Type.FACT) | figures | decides
    has_the_words = words[:, None] >= weights.SAME_MATTER_WORDS * words[None, :]
    changes = (flags & Flag.CHANGES > 0)[:, None] & (alike >= weights.SAME_CHANGE_COSINE)
    # A new figure is often told in passing, in a turn that is about something else.
    restates = has_the_words & figures & both(words >= weights.RESTATING_WORDS)
    gap = scores[None, :] - scores[:, None]
    is_same = (has_the_words & (changes | (alike >= weights.SAME_MATTER_COSINE))) | restates
    is_sure = (flags & Flag.CHANGES > 0)[:, None] & (
        restates | (figures & both(words > 0) & (alike >= weights.SAME_MATTER_COSINE))
    ) | (changes & decides & intent.of_decision)
    # "My sister's rent" is no news of mine, a task ends no decision, and only a price replaces a price.
    only_newer = flags[:, None] & ~flags[None, :]
    is_same &= (only_newer & (Flag.OF_ANOTHER | Flag.TASK) == 0) & (only_newer.T & Flag.MONEY == 0)
    is_same = (is_same & (gap <= _MOST_LIFT)) | (is_sure & (gap <= _MOST_LIFT_OF_A_CHANGE))
    turns = np.where(cache.type[seqs] == Type.FACT, cache.link[seqs], cache.head[seqs])
    is_one_telling = (turns[:, None] == turns[None, :]) & (turns >= 0)
    return np.asarray(
        is_same
        & gives_a_value
        & ~is_one_telling
        & (cache.status[seqs][:, None] <= cache.status[seqs][None, :])
    )
