"""Where history is shown, keeps a fact and the version that it replaced side by side."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from erstwhile.index.arrays import Mask
from erstwhile.index.passage_cache import PassageCache
from erstwhile.retrieval.fusion import Ranked
from erstwhile.retrieval.subjects import heads_of
from erstwhile.store import pages
from erstwhile.store.passages import Type

_MOST_PREDECESSORS = 2


def side_by_side(cache: PassageCache, ranked: Sequence[Ranked], listable: Mask) -> list[Ranked]:
    """Each fact is followed by what it replaced or, if it is history itself, by what replaced it."""
    facts = {
        int(cache.owner_id[each.passage]): each for each in ranked if cache.type[each.passage] == Type.FACT
    }
    beside: defaultdict[int | None, list[int]] = defaultdict(list)
    for version in pages.versions_by_id(cache.tx, facts).values():
        beside[version.id] += [version.successor_id] if version.successor_id else []
    before: defaultdict[int | None, list[int]] = defaultdict(list)
    for version in sorted(pages.predecessors(cache.tx, facts), key=lambda each: -each.said_at):
        before[version.successor_id].append(version.id)
    placed: dict[int, Ranked] = {}
    for entry in ranked:
        if int(cache.head[entry.passage]) in placed:
            continue
        placed[int(cache.head[entry.passage])] = entry
        own = int(cache.owner_id[entry.passage]) if cache.type[entry.passage] == Type.FACT else None
        for other in [*beside[own], *before[own][:_MOST_PREDECESSORS]]:
            for head in heads_of(cache, [other]).tolist():
                if listable[head]:
                    placed.setdefault(head, _following(facts.get(other, Ranked(head, 0)), entry))
    return list(placed.values())


def _following(entry: Ranked, leader: Ranked) -> Ranked:
    lanes = entry.lanes | {"other version": leader.score - entry.score} if leader.lanes else {}
    return replace(entry, score=leader.score, lanes=lanes, follows=True)
