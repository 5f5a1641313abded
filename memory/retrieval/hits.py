"""Reads ranked passages back from SQL as hits."""

from collections.abc import Sequence
from dataclasses import dataclass

from erstwhile.core.models.pages import Entry, Hit, Page, Source
from erstwhile.retrieval.fusion import Ranked
from erstwhile.store import pages, passages, turns, views
from erstwhile.store.database import Tx
from erstwhile.store.passages import Flag, Passage, Type

_ENTRY_FIELDS = tuple(Entry.model_fields)


@dataclass(frozen=True)
class Found:
    hit: Hit
    coverage: float = 1
    cosine: float = 0
    follows: bool = False


def as_hit(page: Page, score: float, **changes: object) -> Hit:
    return Hit.model_validate(
        {name: getattr(page, name) for name in _ENTRY_FIELDS} | {"score": round(score, 6), **changes}
    )


def hydrate(tx: Tx, ranked: Sequence[Ranked], limit: int) -> list[Found]:
    """`ranked` holds more than `limit`, since a turn and a fact that cites it are never both listed."""
    found: list[Found] = []
    start = 0
    while len(found) < limit and start < len(ranked):
        batch = ranked[start : start + limit - len(found) + 2]
        stored = passages.by_seq(tx, [entry.passage for entry in batch])
        shown = [stored[entry.passage] for entry in batch]
        for entry, passage, page in zip(batch, shown, pages_of(tx, shown), strict=True):
            explain = {name: round(part, 4) for name, part in entry.lanes.items()} or None
            found.append(
                Found(
                    as_hit(page, entry.score, explain=explain, **excerpt(page, passage)),
                    entry.coverage,
                    entry.cosine,
                    entry.follows,
                )
            )
        found, start = without_repeated_turns(found), start + len(batch)
    return found[:limit]


def pages_of(tx: Tx, shown: Sequence[Passage]) -> list[Page]:
    spoken = turns.turns_by_id(tx, [passage.owner_id for passage in shown if passage.type == Type.TURN])
    versions = pages.versions_by_id(tx, [passage.owner_id for passage in shown if passage.type != Type.TURN])
    written = dict(zip(versions, views.to_pages(tx, list(versions.values())), strict=True))
    return [
        views.turn_page(tx, spoken[passage.owner_id], passage.text, passage)
        if passage.type == Type.TURN
        else written[passage.owner_id]
        for passage in shown
    ]


def excerpt(page: Page, passage: Passage) -> dict[str, object]:
    if page.type != "note" or passage.flags == Flag.NAMES:
        return {}
    source = Source(
        quote=passage.text, path=page.sources[0].path, heading=passage.heading or None, line=passage.line
    )
    return {"summary": passage.text, "sources": [source]}


def without_repeated_turns(found: Sequence[Found]) -> list[Found]:
    """Of a turn and a fact that cites it, the one ranked higher stays. Ties go to the fact."""
    kept: list[Found] = []
    listed_as: dict[tuple[str | None, str | None], str] = {}
    for entry in found:
        hit = entry.hit
        cited = [(source.session_id, source.turn_id) for source in hit.sources if source.turn_id]
        if hit.type == "turn" and cited[0] in listed_as:
            continue
        if hit.type == "fact" and (shown := [turn for turn in cited if listed_as.get(turn) == "turn"]):
            places = [
                at
                for at, other in enumerate(kept)
                if other.hit.type == "turn" and _turn_of(other.hit) in shown
            ]
            if entry.coverage < 0.5 * kept[places[0]].coverage:
                continue
            hit.score = kept[places[0]].hit.score
            kept[places[0]] = entry
            kept = [other for at, other in enumerate(kept) if at not in places[1:]]
        else:
            kept.append(entry)
        listed_as |= dict.fromkeys(cited, hit.type)
    return kept


def _turn_of(hit: Hit) -> tuple[str | None, str | None]:
    return hit.sources[0].session_id, hit.sources[0].turn_id
