"""Stores a fact as a caller gives it. No model judges it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, get_args

from erstwhile.core import limits
from erstwhile.core.errors import InvalidInputError
from erstwhile.core.kinds import Kind
from erstwhile.core.recall_block import strip_recall
from erstwhile.core.slugs import check_slug, slug_for
from erstwhile.core.text import storable
from erstwhile.core.times import When, micros_of, now
from erstwhile.entities import linking, resolving
from erstwhile.entities.names import PEOPLE
from erstwhile.history.claims import MANUAL, Claim, marks
from erstwhile.history.importance import importance_of
from erstwhile.history.ordering import place_in_time
from erstwhile.history.version_chains import VersionChains
from erstwhile.index.indexing import is_spoken
from erstwhile.language.quoting import find_span
from erstwhile.language.terms import topic_words
from erstwhile.store import entities, pages, turns, views
from erstwhile.store.database import Tx
from erstwhile.store.page_tables import Cite
from erstwhile.store.pages import Version

_TURNS_SEARCHED = 500


@dataclass(frozen=True)
class Remembering:
    text: str
    kind: Kind | None = None
    slug: str | None = None
    supersedes: str | None = None
    timestamp: When | None = None
    source: str | None = None
    quote: str | None = None
    session_id: str | None = None
    about: str | Sequence[str] | None = None
    valid_from: When | None = None
    valid_to: When | None = None
    occurred_at: When | None = None
    owner: str | None = None
    due: When | None = None
    metadata: Mapping[str, Any] = field(default_factory=dict)


def remember(tx: Tx, request: Remembering) -> Version:
    chains = VersionChains(tx)
    slug = check_slug(request.slug) if request.slug is not None else None
    replaced = latest_fact(tx, request.supersedes) if request.supersedes is not None else None
    target = latest_fact(tx, slug) if slug and pages.history(tx, slug) else None if slug else replaced
    claim = _claim(tx, request, target or replaced)
    if target:
        version = chains.extend(target.slug, claim)
        if replaced and version.status == "current":
            _absorb_copy(chains, version)
    elif not slug and (
        same := [v for v in pages.with_digest(tx, claim.version.digest) if v.status == "current"]
    ):
        version = chains.confirm(same[0], claim)
    else:
        name = slug or pages.free_slug(
            tx, slug_for(claim.version.kind or "fact", topic_words(claim.version.content))
        )
        version = chains.start_page(name, claim)
    if replaced and replaced.slug != version.slug and replaced.status == "current" == version.status:
        older, newer = sorted([replaced, version], key=lambda each: each.placed_at)
        chains.end(older, "replaced", newer.placed_at, by=newer)
    return pages.afresh(tx, version)


def latest_fact(tx: Tx, slug: str) -> Version:
    version = views.latest(views.existing_history(tx, check_slug(slug)))
    if version.type != "fact":
        raise InvalidInputError(f"{slug} is a note, not a fact. Change it with put.")
    return version


def fact_text(tx: Tx, text: str) -> str:
    if cleaned := strip_recall(storable("The fact", text, limits.FACT_CHARS, mask=tx.masks)).strip():
        return cleaned
    raise InvalidInputError("The fact has no text of its own.")


def by_hand(text: str, placed_at: int) -> Version:
    said_at = min(placed_at, now())
    times = {"said_at": said_at, "placed_at": placed_at, "valid_from": said_at}
    return Version(content=text, extractor=MANUAL, basis="stated", importance=importance_of(text)).but(
        **times
    )


def _claim(tx: Tx, request: Remembering, before: Version | None) -> Claim:
    text = fact_text(tx, request.text)
    cite = _cite(tx, request, text)
    version = by_hand(text, cite.said_at).but(
        kind=_kind(request, before), details=marks(metadata=dict(request.metadata))
    )
    _set_times(version, request)
    about = [request.about] if isinstance(request.about, str) else list(request.about or ())
    if len(about) > limits.SUBJECTS:
        raise InvalidInputError(
            f"A fact can be about at most {limits.SUBJECTS} subjects, not {len(about):,}."
        )
    subjects = [resolving.find_or_make(tx, name).id for name in about] or [
        e.id for e in linking.named_in(tx, text)
    ]
    if before and not subjects:
        subjects = entities.subjects_of(tx, [before.id])[before.id]
    if version.kind == "action_item":
        inherited = before or Version()
        version.state, version.due = "open", micros_of(request.due) or inherited.due
        owner = None if request.owner is None else resolving.find_or_make(tx, request.owner, PEOPLE)
        version.owner_id = owner.id if owner else inherited.owner_id
    return Claim(version, [cite], [*subjects, *filter(None, [version.owner_id])]).fingerprinted()


def _kind(request: Remembering, before: Version | None) -> Kind:
    if request.kind not in (None, *get_args(Kind)):
        raise InvalidInputError(f"The kind must be one of {', '.join(get_args(Kind))}, not {request.kind!r}.")
    if request.owner is None and request.due is None:
        return request.kind or (before and before.kind) or "fact"
    if request.kind not in (None, "action_item"):
        raise InvalidInputError(f"Only an action_item has an owner or a due date, not a {request.kind}.")
    return "action_item"


def _set_times(version: Version, request: Remembering) -> None:
    start, version.expires_at = micros_of(request.valid_from), micros_of(request.valid_to, end_of_day=True)
    if request.occurred_at is not None:
        version.occurred_at, version.occurred_precision = micros_of(request.occurred_at), "day"
    if start is not None and version.expires_at is not None and version.expires_at <= start:
        raise InvalidInputError("valid_to must be later than valid_from.")
    # What had happened, or run out, by the time that it was told can't have begun then.
    earlier = [moment for moment in (version.occurred_at, version.expires_at) if moment is not None]
    version.valid_from = min([version.said_at, *earlier]) if start is None else start


def _absorb_copy(chains: VersionChains, version: Version) -> None:
    """A caller may store a fact, see what it replaces, and store it again there. That is one fact, not two."""
    for copy in pages.with_digest(chains.tx, version.digest):
        if copy.page_id != version.page_id and (copy.status, copy.number, copy.extractor) == (
            "current",
            1,
            MANUAL,
        ):
            chains.confirm(version, Claim.copy_of(chains.tx, copy))
            chains.end(copy, "relocated", by=version)


def _cite(tx: Tx, request: Remembering, text: str) -> Cite:
    """A quote is tied to its turn if one holds it. If none does, its label says that it is unchecked."""
    given_time = micros_of(request.timestamp)
    label = request.source and storable("The source", request.source, limits.SLUG_CHARS, mask=tx.masks)
    said_at = place_in_time(tx, given_time)
    if not (request.quote or "").strip():
        return Cite(quote=text, said_at=said_at, label=label)
    quote = storable("The quote", request.quote, limits.FACT_CHARS, mask=tx.masks)
    if request.session_id:
        searched = turns.turn_range(tx, turns.existing_session(tx, request.session_id).id)[::-1]
    else:
        searched = turns.recent_turns(tx, _TURNS_SEARCHED)
    for turn in sorted(filter(is_spoken, searched), key=lambda turn: turn.role != "user"):
        if span := find_span(quote, turn.content):
            said_at = turn.ordered_at if given_time is None else said_at
            return Cite(
                quote=turn.content[span[0] : span[1]], said_at=said_at, turn_id=turn.id, start=span[0]
            )
    if request.session_id:
        raise InvalidInputError(
            f"The quote is in no turn of session {request.session_id!r}. Copy it exactly."
        )
    return Cite(quote=quote, said_at=said_at, label=f"{label or 'given by the caller'}; in no captured turn")
