"""Changes that a caller makes by hand to a fact that is stored."""

from dataclasses import replace
from typing import get_args

from erstwhile.core.errors import ChangedError, InvalidInputError, NotFoundError
from erstwhile.core.models.base import ActionState
from erstwhile.core.slugs import check_slug, slug_for
from erstwhile.core.times import now
from erstwhile.entities import linking
from erstwhile.history.claims import Claim, marks
from erstwhile.history.ordering import place_in_time
from erstwhile.history.remembering import by_hand, fact_text, latest_fact
from erstwhile.history.version_chains import Fate, VersionChains
from erstwhile.language.terms import topic_words
from erstwhile.store import entities, pages, views
from erstwhile.store.database import Tx
from erstwhile.store.page_tables import Cite
from erstwhile.store.pages import Version

_KEPT_BY_A_CORRECTION = {
    "kind",
    "expires_at",
    "occurred_at",
    "occurred_precision",
    "owner_id",
    "due",
    "state",
}


def correct(tx: Tx, slug: str, text: str, number: int | None) -> Version:
    latest_fact(tx, slug)
    mistake, text = _seen(tx, slug, number), fact_text(tx, text)
    if text == mistake.content and mistake.status_at(now()) == "current":
        return mistake
    placed_at = place_in_time(tx, None)
    version = by_hand(text, placed_at).but(**mistake.model_dump(include=_KEPT_BY_A_CORRECTION))
    version.details = marks(**{name: mistake.details.get(name) for name in ("topic", "context", "metadata")})
    claim = Claim(
        version, [Cite(quote=text, said_at=placed_at, label="correction")], _subjects(tx, mistake, text)
    )
    if mistake.status == "current" or mistake.status_at(now()) == "current":
        return VersionChains(tx).correct(mistake, claim.fingerprinted())
    return VersionChains(tx).extend(mistake.slug, claim.but(expires_at=None).fingerprinted())


def _subjects(tx: Tx, mistake: Version, text: str) -> list[int]:
    """The mistake's, unless its mistake was whom it named."""
    held = entities.subjects_of(tx, [mistake.id])[mistake.id]
    before, after = ([entity.id for entity in linking.named_in(tx, each)] for each in (mistake.content, text))
    dropped = set(before) - set(after) if set(after) - set(before) else set()
    return [entity_id for entity_id in dict.fromkeys([*held, *after]) if entity_id not in dropped]


def retract(tx: Tx, slug: str, number: int | None) -> Version:
    version = _seen(tx, slug, number)
    if version.is_upcoming_at(now()):  # A change that is called off leaves what holds now in force.
        VersionChains(tx).undo(version, "withdrawn")
    elif version.status == "current" or version.status_at(now()) == "current":
        VersionChains(tx).end(version, "withdrawn")
    elif version.status != "retracted":
        raise InvalidInputError(f"{slug} has no current version to retract.")
    return version


def _seen(tx: Tx, slug: str, number: int | None) -> Version:
    """The version that `get` shows, or the one that the caller saw, provided that it is still current."""
    chain = views.existing_history(tx, check_slug(slug))
    shown = views.in_force(chain) or views.latest(chain)
    if number is None:
        return shown
    seen = views.numbered(tx, chain, number)
    if seen.status != "current" and seen.status_at(now()) != "current":
        state = f"version {shown.number} is current" if views.in_force(chain) else "it has no current version"
        raise ChangedError(
            f"{slug} has changed since version {number}: {state}. Nothing was changed; read it again."
        )
    return seen


def close_action(tx: Tx, slug: str, state: ActionState) -> Version:
    if state not in get_args(ActionState):
        raise InvalidInputError(
            f"The state must be one of {', '.join(get_args(ActionState))}, not {state!r}."
        )
    action = latest_fact(tx, slug)
    if action.state is None or action.status != "current":
        raise InvalidInputError(f"{slug} is not a current action item.")
    if action.state == state:
        return action
    placed_at = max(place_in_time(tx, None), action.placed_at)
    cite = Cite(quote=f"Marked {state}.", said_at=placed_at, label="by hand")
    told = Claim(by_hand(action.content, placed_at), [cite])
    return VersionChains(tx).extend(action.slug, in_state(tx, action, state, told))


def in_state(tx: Tx, action: Version, state: ActionState, told: Claim) -> Claim:
    """The action item over again in another state, on the word and at the time of what was `told`."""
    source = told.version.model_dump(include={"said_at", "placed_at", "extractor", "basis"})
    start = (
        min(told.version.valid_from, told.version.said_at) if told.version.is_event else told.version.said_at
    )
    again = replace(Claim.copy_of(tx, action), cites=told.cites).but(**source, state=state, reason=None)
    details = action.details | marks(completed=True)
    return again.but(valid_from=max(start, action.valid_from), details=details).fingerprinted()


def restore(tx: Tx, wanted: Version) -> Version:
    chains = VersionChains(tx)
    if wanted.status_at(now()) == "current":
        return wanted
    if wanted.expires_at is not None and wanted.expires_at <= now():
        wanted.expires_at = None
        pages.save_fields(tx, wanted, "expires_at")
    if mistaken := _taken_for_it(tx, wanted):
        chains.hand_over_predecessors(mistaken, wanted)
        chains.end(mistaken, "corrected", by=wanted)
    chain = pages.history(tx, wanted.slug)
    place = [version.id for version in chain].index(wanted.id)
    others = [(at, v) for at, v in enumerate(chain) if v.status != "retracted" and at != place]
    if newer := [version for at, version in others if version.status == "current" or at > place]:
        chains.move(
            newer, pages.free_slug(tx, slug_for(newer[-1].kind or "fact", topic_words(newer[-1].content)))
        )
    ends = [version.ended_at or 0 for at, version in others if at < place and version.status == "superseded"]
    if max(ends, default=0) > wanted.placed_at:  # Its time was given to another version, so it starts afresh.
        restored = chains.extend(wanted.slug, Claim.copy_of(tx, wanted).said_again(max(now(), *ends)))
        chains.end(wanted, "relocated", by=restored)
        return restored
    chains.set_fate(wanted, Fate())
    _mark_as_chosen(tx, wanted)
    return wanted


def _taken_for_it(tx: Tx, wanted: Version) -> Version | None:
    """The correction or closing that restoring this version undoes. The two can't both be true."""
    chain = {version.id: version for version in pages.history(tx, wanted.slug)}
    del chain[wanted.id]
    successor = chain.pop(wanted.successor_id or 0, None)
    while successor and successor.ending in ("corrected", "relocated"):
        successor = chain.pop(successor.successor_id or 0, None)
    if not successor or successor.status == "retracted":
        return None
    was_closed = wanted.state == "open" and successor.state in ("done", "dropped")
    return successor if wanted.ending in ("corrected", "relocated") or was_closed else None


def settle(tx: Tx, keep: str, other: str, *, keep_both: bool) -> Version:
    kept_ids, rival_ids = ({v.id: v for v in _fact_history(tx, slug)} for slug in (keep, other))
    pairs = [
        (kept_ids[one], rival_ids[another])
        for conflict in pages.open_conflicts(tx, kept_ids)
        for one, another in ((conflict.first_id, conflict.second_id), (conflict.second_id, conflict.first_id))
        if one in kept_ids and another in rival_ids
    ]
    if not pairs:
        raise NotFoundError(f"{keep} and {other} are not in conflict in {tx.scope}.")
    kept, rival = pairs[0]
    pages.remove_conflict(tx, kept.id, rival.id)
    if not keep_both:
        # An older rival may have been true until then. A newer one contradicted the truth from the start.
        if kept.placed_at > rival.placed_at:
            VersionChains(tx).end(rival, "replaced", kept.placed_at, by=kept)
        else:
            VersionChains(tx).end(rival, "corrected", by=kept)
    for version in (kept, rival):
        _mark_as_chosen(tx, version)
    return kept


def _mark_as_chosen(tx: Tx, version: Version) -> None:
    """So that extracting its turn again leaves it alone."""
    version.details = version.details | marks(by_hand=True)
    pages.save_fields(tx, version, "details")


def _fact_history(tx: Tx, slug: str) -> list[Version]:
    return pages.history(tx, latest_fact(tx, slug).slug)
