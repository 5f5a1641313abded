"""What it would take a model to extract from some turns."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from erstwhile.core.settings import Settings
from erstwhile.core.text import estimate_tokens
from erstwhile.extraction import windows
from erstwhile.llm.prices import estimate_cost
from erstwhile.prompts import load_prompt

_REPLY_AND_RECONCILE_SHARE = 0.6
_REPLY_SHARE = 0.4


class Estimate(NamedTuple):
    calls: int
    tokens: int
    cost: float | None  # Unknown without a model that has a listed price.


def estimate(texts: Sequence[str], settings: Settings) -> Estimate:
    read = sum(estimate_tokens(text) + windows.TURN_OVERHEAD_TOKENS for text in texts)
    count = math.ceil(max(read / settings.window_tokens, len(texts) / windows.MOST_TURNS))
    prompts = estimate_tokens(load_prompt("extract") + load_prompt("reconcile"))
    tokens = count * prompts + round(read * (1 + _REPLY_AND_RECONCILE_SHARE))
    written = round(read * _REPLY_SHARE)
    cost = estimate_cost(settings.model, tokens - written, written) if settings.model else None
    return Estimate(2 * count, tokens, cost)
