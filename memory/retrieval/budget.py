"""Fits hits, with their sources, to a budget of tokens."""

import json
from collections.abc import Sequence

from erstwhile.core.models.pages import Hit, Source, describe_entry
from erstwhile.core.text import estimate_tokens, shorten

_SOURCE_OVERHEAD = 20  # Its session, turn, speaker and time.
_FREE_CHARS = 200  # A hit's first quote and its metadata count only beyond this.


def line_cost(hit: Hit) -> int:
    return estimate_tokens(describe_entry(hit)) + 2


def within_budget(hits: Sequence[Hit], budget: int | None) -> list[Hit]:
    """Each hit costs its line in a prompt. The first that doesn't fit is cut short, and is the last.

    What is left pays for long quotes, further sources and metadata. A hit always keeps one source.
    """
    if budget is None:
        return list(hits)
    kept: list[Hit] = []
    for hit in hits:
        if (cost := line_cost(hit)) <= budget:
            kept.append(hit)
            budget -= cost
            continue
        room = budget - (cost - estimate_tokens(hit.summary)) - 1
        if room < 4 and not kept:
            room = budget  # Too small even for the labels: better the start of the best hit than nothing.
        if room >= 4 or not kept:
            kept.append(cut(hit, room))
            budget = 0
        break
    return with_extras_within(kept, budget)


def with_extras_within(hits: Sequence[Hit], budget: int) -> list[Hit]:
    fitted = []
    for hit in hits:
        sources = []
        for place, source in enumerate(hit.sources[:1] + hit.sources[:0:-1]):  # The first, then the newest.
            cost = _source_cost(hit, source, is_first=not place)
            if cost <= budget:
                sources.append(source)
                budget -= cost
            elif not place:
                sources.append(source.model_copy(update={"quote": source.quote[:_FREE_CHARS]}))
        cost = estimate_tokens(json.dumps(hit.metadata, default=str)[_FREE_CHARS:]) if hit.metadata else 0
        metadata, budget = (hit.metadata, budget - cost) if cost <= budget else ({}, budget)
        changes = {"sources": sources[:1] + sources[:0:-1], "metadata": metadata}
        is_whole = all(getattr(hit, name) == value for name, value in changes.items())
        fitted.append(hit if is_whole else hit.model_copy(update=changes))
    return fitted


def _source_cost(hit: Hit, source: Source, *, is_first: bool) -> int:
    if not is_first:
        return estimate_tokens(source.quote) + _SOURCE_OVERHEAD
    return 0 if len(source.quote) <= len(hit.summary) else estimate_tokens(source.quote[_FREE_CHARS:])


def cut(hit: Hit, tokens: int) -> Hit:
    summary = hit.summary
    while estimate_tokens(summary) > tokens and len(summary) > 1:
        summary = shorten(
            summary, max(1, min(len(summary) - 1, len(summary) * tokens // estimate_tokens(summary)))
        )
    sources = hit.sources
    if hit.type in ("note", "turn"):  # Its quote is the passage over again.
        sources = [
            source.model_copy(update={"quote": source.quote[: max(1, len(summary) - 1)]})
            for source in sources
        ]
    return hit.model_copy(update={"summary": summary, "sources": sources})
