"""Which passages a search may list. Every lane is cut only after this."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from erstwhile.core.slugs import TURN_WING
from erstwhile.index.arrays import Mask
from erstwhile.index.passage_cache import PassageCache
from erstwhile.retrieval.options import SearchOptions
from erstwhile.retrieval.page_filters import page_filter, viewpoint
from erstwhile.store import listing
from erstwhile.store.listing import PageFilter, Viewpoint
from erstwhile.store.passages import STATUSES, UNLISTED, Flag, Type


def in_time(cache: PassageCache, options: SearchOptions) -> Mask:
    allowed = cache.derived(_unerased) & _in_view(cache, viewpoint(options))
    if options.since is not None or options.until is not None:
        since, until = options.since or np.iinfo(np.int64).min, options.until or np.iinfo(np.int64).max
        happened = np.minimum(cache.occurred_at, cache.said_at)
        allowed &= ((cache.said_at >= since) & (cache.said_at <= until)) | (
            (happened >= since) & (happened <= until)
        )
    return allowed


def _unerased(cache: PassageCache) -> Mask:
    return cache.type >= 0


def _current(cache: PassageCache) -> Mask:
    return np.asarray(cache.status == 0)


def _in_view(cache: PassageCache, view: Viewpoint) -> Mask:
    """`Viewpoint.conditions`, for passages. Where history is shown, a whole turn stands for its remainders."""
    if view.moment is None and not view.with_history:
        return cache.derived(_current)
    is_remainder = cache.flags & Flag.REMAINDER > 0
    allowed: Mask = cache.stored_status != UNLISTED
    stood, end = cache.stored_status != STATUSES.index("retracted"), cache.valid_to
    if view.as_of is not None:
        allowed &= cache.valid_from <= view.as_of
    if view.known_at is not None:
        unended = cache.ended_at > view.known_at
        allowed &= cache.said_at <= view.known_at
        stood, end = stood | unended, np.where(unended, cache.expires_at, end)
    if view.moment is None or view.with_history:
        return np.asarray(allowed & ~is_remainder & (stood | (view.as_of is None)))
    has_begun = ~is_remainder | (cache.valid_from <= view.moment + 1)
    return np.asarray(allowed & stood & has_begun & (end > view.moment) & (end > cache.valid_from))


def listable(
    cache: PassageCache, options: SearchOptions, subject_wings: Collection[str] | None = None
) -> Mask:
    allowed = in_time(cache, options)
    if options.types:
        allowed &= np.isin(cache.type, [Type[name.upper()] for name in options.types if name != "entity"])
    wanted = replace(page_filter(cache.tx, options), entity_wings=subject_wings)
    if wanted != PageFilter():
        is_turn = cache.type == Type.TURN
        pages = ~is_turn & np.isin(cache.owner_id, listing.matching_ids(cache.tx, wanted))
        allowed &= pages | (is_turn & _matching_turns(cache, wanted, options, pages))
    return allowed


def _matching_turns(cache: PassageCache, wanted: PageFilter, options: SearchOptions, pages: Mask) -> Mask:
    is_for_pages = wanted.kind or wanted.collection or wanted.tags or wanted.wing not in (None, TURN_WING)
    allowed = np.full(cache.size, not is_for_pages)
    if (
        wanted.entity_ids is not None
    ):  # A turn has no subjects, so it is listed only if asked for, by its facts'.
        cited = cache.link[pages & (cache.link >= 0)]
        allowed &= np.isin(cache.owner_id, cache.owner_id[cited]) & ("turn" in options.types)
    if wanted.speakers is not None:
        allowed &= np.isin(cache.speaker, [cache.speakers.get(name, -1) for name in wanted.speakers])
    if wanted.session_id is not None:
        allowed &= cache.session_id == wanted.session_id
    if wanted.turn_ids is not None:
        allowed &= np.isin(cache.owner_id, list(wanted.turn_ids))
    return allowed
