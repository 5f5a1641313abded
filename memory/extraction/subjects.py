"""Tells the extractor who and what the namespace already knows, so that a new conversation doesn't start blind."""

from collections.abc import Sequence

from erstwhile.core.text import shorten
from erstwhile.entities import names, resolving
from erstwhile.store import entities, selections
from erstwhile.store.database import Tx
from erstwhile.store.listing import Viewpoint
from erstwhile.store.turns import StoredTurn

_MOST_SPOKEN_OF, _MOST_NAMED, _MOST_INTRODUCED = 12, 24, 20
_INTRODUCTION_CHARS = 110
_MOST_CHARS = 100_000


def likeliest(tx: Tx, turns: Sequence[StoredTurn]) -> dict[str, str]:
    """Those that the turns may name, then those most spoken of lately, each with a fact that says who it is."""
    if not (lately := entities.most_spoken_of(tx, _MOST_SPOKEN_OF)):
        return {}
    text = " ".join(f"{turn.speaker or ''}. {turn.content}" for turn in turns)[:_MOST_CHARS]
    found = [
        match
        for match in resolving.matches(tx, names.possible_names(text))
        if match.entity.wing != names.TOPICS
    ]
    chosen = list(
        {entity.id: entity for entity in [*resolving.distinct(found)[:_MOST_NAMED], *lately]}.values()
    )
    introduced = [entity.id for entity in chosen if entity.wing != names.TOPICS][:_MOST_INTRODUCED]
    facts = selections.introductions(tx, introduced, Viewpoint())
    aliases: dict[int, list[str]] = {}
    for name in entities.names_of(tx, [entity.id for entity in chosen]):
        aliases.setdefault(name.entity_id, []).extend([name.name] * (name.kind == "alias"))
    return {
        str(names.Mention(entity.wing, entity.name, tuple(aliases.get(entity.id, ())[:2]))): (
            shorten(facts[entity.id].content, _INTRODUCTION_CHARS) if entity.id in facts else ""
        )
        for entity in chosen
    }
