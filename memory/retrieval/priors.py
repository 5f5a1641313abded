"""What speaks for a passage apart from its topic: who said it, what it does, and whether that is what was asked."""

import numpy as np

from erstwhile.index.arrays import Floats, Ints, Mask
from erstwhile.index.passage_cache import PassageCache
from erstwhile.retrieval import conversation, weights
from erstwhile.retrieval.intent import Intent
from erstwhile.store.passages import Flag, Type

_FULL_LENGTH = 25
_SHORT_QUESTION = 8


def of_passages(
    cache: PassageCache, shown: Ints, turns: Ints, intent: Intent, own: Floats
) -> dict[str, Floats]:
    """`shown` is each candidate's best passage, `turns` the turn that it comes from, and `own` its evidence."""
    is_fact = cache.type[shown] == Type.FACT
    # A fact is worded afresh, so how it was told is known from its turn.
    told = cache.flags[shown] | np.where(is_fact & (turns >= 0), cache.flags[turns], 0)

    def has(flag: int, flags: Ints = cache.flags[shown]) -> Floats:
        return (flags & flag > 0).astype(np.float32)

    is_persons = 1 - has(Flag.ASSISTANT, told)
    at_work = conversation.is_at_work(cache, shown)
    # Where the assistant's words may be the answer, nothing favours a person's.
    is_favoured = ~at_work & (not intent.of_assistant)
    decides = np.maximum(has(Flag.DECIDES), has(Flag.CHANGES) / 2)
    is_idle = only_prompts(cache, shown, intent)
    return {
        "answer": intent.of_time * has(Flag.TIME, told)
        + intent.of_quantity * weights.QUANTITY_SHARE * has(Flag.QUANTITY)
        + intent.of_money * has(Flag.MONEY)
        + intent.for_advice * has(Flag.PREFERS) * is_persons,
        "decision": intent.of_decision * (decides * is_persons - has(Flag.TASK) / 2),
        "assistant": has(Flag.ASSISTANT) * _against_assistant(at_work, intent),
        "substance": _substance(cache, turns),
        # It loses in step with its match: "Let's talk about pricing" matches "pricing" as well as anything can.
        "chatter": np.where(
            is_idle, 1 + 1.5 * np.maximum(own, 0), has(Flag.TELLS_NOTHING) / 2 * (not intent.of_asking)
        ),
        "personal": (has(Flag.PERSONAL, told) + has(Flag.RECOUNTS, told)) * is_persons * is_favoured,
        "opening": conversation.earliness(cache, turns) * is_favoured * ~is_idle,
        "fact": is_fact.astype(np.float32),
    }


def only_prompts(cache: PassageCache, seqs: Ints, intent: Intent) -> Mask:
    """A long question gives much away, so only short ones count."""
    is_short = cache.length[seqs] <= _SHORT_QUESTION
    return np.asarray((cache.flags[seqs] & Flag.TELLS_NOTHING > 0) & is_short & (not intent.of_asking))


def _against_assistant(at_work: Mask, intent: Intent) -> Floats:
    """An assistant that replies mostly echoes and advises. One that works on its own has news to tell."""
    if intent.of_assistant:
        return np.full(len(at_work), weights.ASKED_OF_ASSISTANT_SHARE, np.float32)
    replying = weights.ASKED_OF_SELF_SHARE if intent.of_self else 1
    return np.where(at_work, weights.AT_WORK_SHARE + replying - 1, replying).astype(np.float32)


def _substance(cache: PassageCache, turns: Ints) -> Floats:
    """Zero for a full turn, and below it for a short one or a question."""
    shortfall = np.log((np.minimum(cache.length[turns], _FULL_LENGTH) + 2) / (_FULL_LENGTH + 2))
    asks = cache.flags[turns] & Flag.QUESTION > 0
    return np.where(turns >= 0, shortfall - weights.QUESTION_DISCOUNT * asks, 0).astype(np.float32)
