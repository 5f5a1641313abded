"""How near each passage is to the time that a query names."""

from datetime import date

import numpy as np

from erstwhile.core.times import DAY, from_micros, now, parse_time, to_micros
from erstwhile.index.arrays import Floats, Ints
from erstwhile.index.passage_cache import PassageCache
from erstwhile.language.dates import dates_in
from erstwhile.retrieval.periods import periods_in
from erstwhile.store.passages import Type

_TOLD_WITHIN_DAYS = 7
_MOST_MENTIONS = 5
_VAGUE_SHARE = 0.5
_AFTER_SILENCE_SHARE = 0.5


def _span(cache: PassageCache) -> tuple[int, int]:
    """From the first to the last thing said. A note's time is only when it was synced."""
    times = cache.said_at[(cache.type >= 0) & (cache.type != Type.NOTE)]
    return (int(times.min()), int(times.max())) if len(times) else (now(), now())


def nearness(cache: PassageCache, text: str, moment: int | None) -> Floats | None:
    """1 within the period and fading after it, as people tell of things a little later. `moment` is today."""
    first, last = cache.derived(_span)
    today, share = now() if moment is None else moment, 1.0
    periods = _relative(text, today)
    if periods is None:
        periods = periods_in(text, range(from_micros(first).year, from_micros(last).year + 1)[-20:])
    elif periods and min(periods)[0] > last + DAY:
        # Nothing has been said since, so "yesterday" can only help if it is counted from the last talk.
        periods, share = _relative(text, last) or [], _AFTER_SILENCE_SHARE
    if not periods:
        return None
    found = np.zeros(cache.size, np.float32)
    events = np.flatnonzero((cache.type == Type.FACT) & (cache.occurred_at != cache.said_at))
    for start, end in periods:
        weight = share * (_VAGUE_SHARE if end - start > 300 * DAY else 1)
        near = np.flatnonzero((cache.said_at >= start - 10 * DAY) & (cache.said_at < end + 40 * DAY))
        found[near] = np.maximum(found[near], weight * _fade(cache.said_at[near], start, end))
        happened = events[(cache.occurred_at[events] >= start) & (cache.occurred_at[events] < end)]
        found[happened] = np.maximum(found[happened], weight)
    found[cache.type == Type.NOTE] = 0
    return found


def _fade(times: Ints, start: int, end: int) -> Floats:
    days_late, days_early = (times - end) / DAY, (start - times) / DAY
    faded: Floats = np.exp(-np.maximum(np.maximum(days_late, 0) / _TOLD_WITHIN_DAYS, days_early / 2))
    return faded


def _relative(text: str, moment: int) -> list[tuple[int, int]] | None:
    """The past periods that words like "last Friday" mean. None if the query writes a date out."""
    today = from_micros(moment).date()
    mentions = dates_in(text, today, leaning="past")
    if not all(mention.relative for mention in mentions):
        return None
    return [
        (_start_of(mention.first), _start_of(mention.last) + DAY)
        for mention in mentions[:_MOST_MENTIONS]
        if mention.first <= today
    ]


def _start_of(day: date) -> int:
    return to_micros(parse_time(day))
