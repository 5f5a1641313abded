"""Facts, stored or new, as an extractor sees them when it judges how they relate."""

from collections.abc import Sequence
from dataclasses import replace

from erstwhile.core.times import day_of, from_micros
from erstwhile.extraction.claiming import dated
from erstwhile.extraction.quotes import Grounded
from erstwhile.extractors.protocol import Statement
from erstwhile.store import pages, turns
from erstwhile.store.database import Tx
from erstwhile.store.pages import Version
from erstwhile.store.turns import StoredTurn

_PREVIOUS_SHOWN = 2


def of_fact(number: int, fact: Grounded) -> Statement:
    proposed = fact.proposed
    details = {"topic": proposed.topic, "context": proposed.context}
    return _statement(
        number, dated(fact).but(content=proposed.text, kind=proposed.kind, details=details), fact.turn
    )


def of_versions(tx: Tx, known: Sequence[Version]) -> list[Statement]:
    cites = pages.cites_of(tx, [version.id for version in known])
    last_cited = {cite.version_id: cite.turn_id for cite in cites if cite.turn_id and cite.asserts}
    cited = turns.turns_by_id(tx, set(last_cited.values()))
    statements = []
    for number, version in enumerate(known, 1):
        chain = pages.history(tx, version.slug) if version.number > 1 else []
        earlier = [
            other.content
            for other in reversed(chain)
            if other.ending == "replaced" and other.placed_at <= version.placed_at
        ]
        previous = [text for text in dict.fromkeys(earlier) if text != version.content][:_PREVIOUS_SHOWN]
        turn = cited.get(last_cited.get(version.id, 0), StoredTurn())
        statements.append(replace(_statement(number, version, turn), previous=previous))
    return statements


def _statement(number: int, version: Version, turn: StoredTurn) -> Statement:
    has_own_start = version.valid_from != version.said_at and version.occurred_at is None
    return Statement(
        number,
        version.content,
        turn.speaker,
        from_micros(version.said_at, turn.utc_offset),
        turn.session_id,
        turn.id,
        turn.content,
        kind=version.kind or "fact",
        topic=version.details.get("topic", ""),
        context=version.details.get("context", ""),
        valid_from=day_of(version.valid_from) if has_own_start else None,
        valid_until=day_of(version.expires_at if version.valid_to is None else version.valid_to),
        occurred_at=day_of(version.occurred_at),
        precision=version.occurred_precision or "day",
        due=day_of(version.due),
        state=version.state,
        place=version.placed_at,
    )
