"""Which passages a search may list. Every lane is cut only after this."""

import numpy as np

from erstwhile.core.slugs import TURN_WING
from erstwhile.index.passage_cache import Mask, PassageCache
from erstwhile.retrieval.options import SearchOptions
from erstwhile.store import pages
from erstwhile.store.pages import PageFilter
from erstwhile.store.passages import STATUSES, Type


def in_time(cache: PassageCache, options: SearchOptions) -> Mask:
    allowed: Mask = cache.type >= 0
    if options.as_of is not None:
        allowed &= (cache.status != STATUSES.index("retracted")) & (cache.valid_from <= options.as_of)
        if not options.include_superseded:
            allowed &= cache.valid_to > options.as_of
    elif not options.include_superseded:
        allowed &= cache.status == STATUSES.index("current")
    if options.since is not None:
        allowed &= cache.valid_from >= options.since
    if options.until is not None:
        allowed &= cache.valid_from <= options.until
    return allowed


def listable(cache: PassageCache, options: SearchOptions) -> Mask:
    allowed = in_time(cache, options)
    if options.types:
        allowed &= np.isin(cache.type, [Type[name.upper()] for name in options.types])
    wanted = PageFilter(None, options.kind, options.wing, options.collection, tuple(options.tags))
    if wanted != PageFilter():
        is_matching_page = np.isin(cache.owner_id, pages.matching_ids(cache.tx, wanted))
        allowed &= np.where(cache.type == Type.TURN, wanted == PageFilter(wing=TURN_WING), is_matching_page)
    return allowed
