"""Of two statements on the same matter, puts the newer first. Both are listed: it is only a guess."""

import numpy as np

from erstwhile.index.arrays import Floats, Ints, Mask
from erstwhile.index.passage_cache import PassageCache
from erstwhile.index.vector_index import best
from erstwhile.retrieval import weights
from erstwhile.retrieval.intent import Intent
from erstwhile.store.passages import Flag, Type

_COMPARED = 12
_MOST_LIFT, _MOST_LIFT_OF_A_CHANGE = 1.0, 2.5
_LEAST_WORDS = 0.2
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


def _may_outdate(cache: PassageCache, seqs: Ints, scores: Floats, words: Floats, intent: Intent) -> Mask:
    """Whether each passage (rows) may be the later word on the matter of each other (columns)."""
    vectors, flags, is_fact = cache.vectors(seqs), cache.flags[seqs], cache.type[seqs] == Type.FACT
    alike = np.einsum("ad,bd->ab", vectors, vectors)
    decisions, figures = _both(flags & Flag.DECIDES > 0), _both(flags & Flag.QUANTITY > 0)
    changes = (flags & Flag.CHANGES > 0)[:, None]
    is_alike = alike >= weights.SAME_MATTER_COSINE
    is_a_change = changes & (alike >= weights.SAME_CHANGE_COSINE)
    has_the_words = words[:, None] >= np.maximum(weights.SAME_MATTER_WORDS * words, _LEAST_WORDS)
    # A new figure is often told in passing, in a turn that is about something else.
    restates = has_the_words & figures & _both(words >= weights.RESTATING_WORDS)

    is_likely = (has_the_words & (is_alike | is_a_change)) | restates
    is_likely &= (_both(is_fact) | figures | decisions) & _are_of_a_kind(flags)
    is_sure = (changes & restates) | (is_a_change & decisions & intent.of_decision)
    if not intent.names_a_figure:  # Or that figure is the one wanted.
        is_sure |= changes & figures & is_alike & _both(words > 0)

    gap = scores - scores[:, None]
    turns, status = np.where(is_fact, cache.link[seqs], cache.head[seqs]), cache.status[seqs]
    is_one_telling = (turns[:, None] == turns) & (turns >= 0)
    is_near = (is_likely & (gap <= _MOST_LIFT)) | (is_sure & (gap <= _MOST_LIFT_OF_A_CHANGE))
    return np.asarray(is_near & ~is_one_telling & (status[:, None] <= status))


def _are_of_a_kind(flags: Ints) -> Mask:
    """My sister's rent is no news of mine, a task ends no decision, and only a price replaces a price."""
    only_newer = flags[:, None] & ~flags
    return np.asarray((only_newer & (Flag.OF_ANOTHER | Flag.TASK) == 0) & (only_newer.T & Flag.MONEY == 0))


def _both(holds: Mask) -> Mask:
    return holds[:, None] & holds
