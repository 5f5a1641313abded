"""What was learnt in a period: each new fact, and each one replaced, corrected or withdrawn."""

from erstwhile.core.errors import InvalidInputError
from erstwhile.core.models.base import Listed
from erstwhile.core.models.pages import Change
from erstwhile.core.times import FOREVER, from_micros
from erstwhile.entities import resolving
from erstwhile.store import pages, selections, views
from erstwhile.store.database import Tx
from erstwhile.store.listing import PageFilter
from erstwhile.store.pages import SET_ASIDE, Version


def between(tx: Tx, since: int | None, until: int | None, about: str | None, wanted: slice) -> Listed[Change]:
    since = -FOREVER if since is None else since
    until = FOREVER if until is None else until
    if since > until:
        raise InvalidInputError("since is later than until.")
    facts = PageFilter(type="fact", entity_ids=resolving.ids_for(tx, about))
    said = selections.said_between(tx, facts, since, until, None)
    earlier = [
        each
        for each in pages.predecessors(tx, [version.id for version in said])
        if each.ending not in SET_ASIDE
    ]
    ended = {each.id: each for each in earlier if since <= (each.ended_at or 0) <= until}
    ended |= {each.id: each for each in selections.ended_between(tx, facts, since, until, None)}
    successors = pages.versions_by_id(tx, {each.successor_id for each in ended.values() if each.successor_id})
    found: list[tuple[int, Version | None, Version | None]] = [
        (each.ended_at or 0, each, successors.get(each.successor_id or 0)) for each in ended.values()
    ]
    has_predecessor = {each.successor_id for each in earlier}
    found += [(version.said_at, None, version) for version in said if version.id not in has_predecessor]
    found.sort(
        key=lambda change: (-change[0], -max(side.id for side in change[1:] if side), change[1] is None)
    )
    shown = views.by_id(tx, [side for _, *sides in found[wanted] for side in sides if side])
    changes = [
        Change(
            at=from_micros(at),
            before=shown[before.id] if before else None,
            after=shown[after.id] if after else None,
        )
        for at, before, after in found[wanted]
    ]
    return Listed(changes, len(found))
