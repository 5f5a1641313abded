"""One conversation in short: its goal, what it settled, found and did, and what it left open."""

from erstwhile.core.models.pages import Hit
from erstwhile.index.indexing import is_spoken
from erstwhile.language.terms import terms
from erstwhile.retrieval import budget
from erstwhile.retrieval.hits import as_hit
from erstwhile.store import listing, passages, turns, views
from erstwhile.store.database import Tx
from erstwhile.store.listing import Listing, PageFilter, Viewpoint
from erstwhile.store.pages import Version
from erstwhile.store.passages import Flag
from erstwhile.store.turns import StoredTurn

SECTIONS = ("Goal", "Decisions", "Left open", "Findings", "Work done", "Last reply", "Preferences", "Facts")
_TURNS_READ = 12
_LEAST_TERMS = 3
_GOAL_TOKENS, _REPLY_TOKENS = 100, 200


def compile_recap(tx: Tx, session_id: str, tokens: int | None) -> list[Hit]:
    """What a later conversation replaced is shown as superseded. What this one itself replaced is left out."""
    session = turns.existing_session(tx, session_id)
    told = listing.list_versions(
        tx,
        PageFilter(session_id=session.id),
        Listing(Viewpoint(with_history=True), "oldest"),
        listing.IS_LISTED,
    )
    own = {version.id for version in told}
    lasting = [
        each
        for each in told
        if each.status != "retracted" and (each.successor_id not in own or each.outlasts_its_ending)
    ]
    found = [
        as_hit(page, 1.0, section=_section(version))
        for version, page in zip(lasting, views.to_pages(tx, lasting), strict=True)
    ]
    opening = turns.turn_range(tx, session.id, 0, _TURNS_READ)
    found += _first_of_substance(tx, [turn for turn in opening if turn.role == "user"], "Goal", _GOAL_TOKENS)
    if all(
        version.basis != "reported" for version in lasting
    ):  # Then only its own words say how the work ended.
        closing = reversed(turns.turn_range(tx, session.id, session.turn_count - _TURNS_READ))
        found += _first_of_substance(
            tx, [turn for turn in closing if turn.role == "assistant"], "Last reply", _REPLY_TOKENS
        )
    # Over the budget, each section loses its earliest lines: the outcome comes last.
    places = {name: [hit for hit in reversed(found) if hit.section == name] for name in SECTIONS}
    by_need = sorted(
        ((place, hit) for hits in places.values() for place, hit in enumerate(hits)), key=lambda each: each[0]
    )
    kept = budget.within_budget([hit for _, hit in by_need], tokens)
    return [hit for name in SECTIONS for hit in reversed(kept) if hit.section == name]


def _section(version: Version) -> str:
    if version.state:
        is_open = version.state == "open" and version.status == "current"
        return (
            "Left open"
            if is_open
            else "Work done"
            if version.state == "done"
            else "Decisions"
            if version.state == "dropped"
            else "Facts"
        )
    if version.basis == "reported":
        return "Work done" if version.is_event else "Findings"
    return {"decision": "Decisions", "preference": "Preferences"}.get(version.kind or "", "Facts")


def _first_of_substance(tx: Tx, spoken: list[StoredTurn], section: str, tokens: int) -> list[Hit]:
    """Without its outdated words, if it has any."""
    for turn in (
        turn for turn in filter(is_spoken, spoken) if len(terms(turn.content[:500])) >= _LEAST_TERMS
    ):
        stored = [passage for passage, _ in passages.of_turn(tx, turn.id)]
        left = [
            passage
            for passage in stored
            if passage.flags & Flag.REMAINDER and not passage.line and not passage.status
        ]
        shown = left[-1] if left and stored[0].status else stored[0]
        return [
            budget.cut(as_hit(views.turn_page(tx, turn, shown.text, shown), 1.0, section=section), tokens)
        ]
    return []
