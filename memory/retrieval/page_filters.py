"""The search options as a choice among stored versions."""

from erstwhile.entities import resolving
from erstwhile.retrieval.options import SearchOptions
from erstwhile.store import selections, turns
from erstwhile.store.database import Tx
from erstwhile.store.listing import PageFilter, Viewpoint


def page_filter(tx: Tx, options: SearchOptions) -> PageFilter:
    """An unknown name or session matches nothing. An ambiguous name is an error."""
    session = turns.find_session(tx, options.session_id) if options.session_id else None
    turn_ids, tagged_ids = selections.with_metadata(tx, options.metadata) if options.metadata else (None, [])
    return PageFilter(
        kind=options.kind,
        wing=options.wing,
        collection=options.collection,
        tags=tuple(options.tags),
        entity_ids=resolving.ids_for(tx, options.about),
        speakers=resolving.speakers_for(tx, options.speaker),
        session_id=session.id if session else -1 if options.session_id else None,
        turn_ids=turn_ids,
        tagged_ids=tuple(tagged_ids),
    )


def viewpoint(options: SearchOptions) -> Viewpoint:
    return Viewpoint(options.include_superseded, options.as_of, options.known_at)
