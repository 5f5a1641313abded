"""A turn that states a replaced value is history, and so is the assistant's echo of it."""

import re
from collections.abc import Iterable, Mapping, Sequence

from erstwhile.language.terms import terms
from erstwhile.store import pages, passages, turns
from erstwhile.store.database import Tx
from erstwhile.store.pages import Cite, Version
from erstwhile.store.passages import Type
from erstwhile.store.turns import StoredTurn

ECHO_DISTANCE = 6
_NUMBER_OR_NAME = re.compile(r"\S*\d\S*|(?<=[^.!?]\s)[^\W\d_a-zа-я]\S*")


def refresh_turns(tx: Tx, turn_ids: Iterable[int]) -> None:
    for turn in turns.turns_by_id(tx, set(turn_ids)).values():
        near = turns.turn_range(
            tx, turn.session_id, turn.position - ECHO_DISTANCE, turn.position + ECHO_DISTANCE + 1
        )
        cites = pages.cites_in(tx, [other.id for other in near])
        versions = pages.versions_by_id(tx, {cite.version_id for cite in cites})
        versions |= pages.versions_by_id(tx, {v.successor_id for v in versions.values() if v.successor_id})
        outdated = _outdated_by(near, cites, versions)
        for other in near:
            if other.id == turn.id or (other.position > turn.position and other.role == "assistant"):
                version = outdated.get(other.id, Version())
                passages.set_status(tx, Type.TURN, other.id, version.status, version.valid_to)


def _outdated_by(
    near: Sequence[StoredTurn], cites: Sequence[Cite], versions: Mapping[int, Version]
) -> dict[int, Version]:
    """For each turn that is history, the version that makes it so."""
    positions = {turn.id: turn.position for turn in near}
    ended = [(cite, versions[cite.version_id]) for cite in cites]
    ended = [(cite, version) for cite, version in ended if version.ending not in (None, "relocated")]
    outdated: dict[int, Version] = {}
    for cite, version in sorted(ended, key=lambda pair: (pair[1].status != "retracted", pair[1].valid_to)):
        assert cite.turn_id is not None
        outdated.setdefault(cite.turn_id, version)
        successor = versions[version.successor_id].content if version.successor_id else ""
        old, new = values_only_in(version.content, successor), values_only_in(successor, version.content)
        for turn in near:
            if turn.role == "assistant" and 0 < turn.position - positions[cite.turn_id] <= ECHO_DISTANCE:
                said = set(terms(turn.content))
                if said & old and not (new and new <= said):
                    outdated.setdefault(turn.id, version)
    return outdated


def values_only_in(text: str, other: str) -> set[str]:
    """The numbers and names that set `text` apart from `other`, or failing those, any words that do."""
    apart = set(terms(text)) - set(terms(other))
    return apart & set(terms(" ".join(_NUMBER_OR_NAME.findall(text)))) or apart
