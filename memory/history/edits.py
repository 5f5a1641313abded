"""Changes that a caller makes by hand. No model judges them."""

from dataclasses import dataclass, replace
from typing import get_args

from erstwhile.core import limits
from erstwhile.core.errors import InvalidInputError, NotFoundError
from erstwhile.core.models.base import Kind
from erstwhile.core.recall_block import strip_recall
from erstwhile.core.slugs import check_slug, slug_for
from erstwhile.core.text import storable
from erstwhile.core.times import When, now, parse_time, to_micros
from erstwhile.history.version_chains import MANUAL, Claim, VersionChains, manual_claim
from erstwhile.index.indexing import is_spoken
from erstwhile.language.quoting import find_quote
from erstwhile.language.terms import topic_words
from erstwhile.store import pages, turns, views
from erstwhile.store.database import Tx
from erstwhile.store.pages import Cite, Version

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


def remember(tx: Tx, request: Remembering) -> Version:
    if request.kind not in (None, *get_args(Kind)):
        raise InvalidInputError(f"The kind must be one of {', '.join(get_args(Kind))}, not {request.kind!r}.")
    chains, text = VersionChains(tx), _fact_text(request.text)
    slug = check_slug(request.slug) if request.slug is not None else None
    replaced = _fact(tx, request.supersedes) if request.supersedes is not None else None
    target = _fact(tx, slug) if slug and pages.history(tx, slug) else None if slug else replaced
    kind = request.kind or next((page.kind for page in (target, replaced) if page and page.kind), "fact")
    cite = _cite(tx, request, text)
    claim = manual_claim(text, kind, cite.said_at, cite)
    if target:
        version = chains.extend(target.slug, claim)
        if replaced and version.status == "current":
            _absorb_copy(chains, version)
    elif not slug and (
        same := [v for v in pages.with_digest(tx, claim.version.digest) if v.status == "current"]
    ):
        version = chains.confirm(same[0], claim)
    else:
        version = chains.start_page(slug or pages.free_slug(tx, slug_for(kind, topic_words(text))), claim)
    if replaced and replaced.slug != version.slug and replaced.status == "current" == version.status:
        older, newer = sorted([replaced, version], key=lambda each: each.valid_from)
        chains.end(older, "replaced", newer.valid_from, by=newer)
    return version


def _absorb_copy(chains: VersionChains, version: Version) -> None:
    """A caller may store a fact, see what it replaces, and store it again there. That is one fact, not two."""
    for copy in pages.with_digest(chains.tx, version.digest):
        if copy.page_id != version.page_id and (copy.status, copy.number, copy.extractor) == (
            "current",
            1,
            MANUAL,
        ):
            chains.confirm(version, Claim(copy, pages.cites_of(chains.tx, [copy.id])))
            chains.end(copy, "relocated", by=version)


def correct(tx: Tx, slug: str, text: str) -> Version:
    mistake, text = _fact(tx, slug), _fact_text(text)
    claim = manual_claim(text, mistake.kind or "fact", now(), Cite(text, now(), label="correction"))
    if text == mistake.content and mistake.status == "current":
        return mistake
    if mistake.status != "current":
        return VersionChains(tx).extend(mistake.slug, claim)
    return VersionChains(tx).correct(mistake, claim)


def retract(tx: Tx, slug: str) -> Version:
    version = views.latest(views.existing_history(tx, check_slug(slug)))
    if version.status == "current":
        VersionChains(tx).end(version, "withdrawn")
    elif version.status != "retracted":
        raise InvalidInputError(f"{slug} has no current version to retract.")
    return version


def restore(tx: Tx, wanted: Version) -> Version:
    chain = pages.history(tx, wanted.slug)
    wanted = views.numbered(tx, chain, wanted.number)
    if wanted.status == "current":
        return wanted
    chains = VersionChains(tx)
    newer = [
        version
        for version in chain
        if version.status != "retracted"
        and (version.status == "current" or chain.index(version) > chain.index(wanted))
    ]
    if newer:
        last = newer[-1]
        chains.move(newer, pages.free_slug(tx, slug_for(last.kind or "fact", topic_words(last.content))))
    if any(
        version.status == "superseded" and (version.valid_to or 0) > wanted.valid_from
        for version in chain
        if version not in newer and version is not wanted
    ):
        # Its time was given to another version, so it starts afresh.
        again = replace(wanted, status="current", valid_to=None, successor_id=None, ending=None)
        latest_end = max(version.valid_to or 0 for version in chain if version.status == "superseded")
        claim = Claim(replace(again, valid_from=max(now(), latest_end)), pages.cites_of(tx, [wanted.id]))
        restored = chains.extend(wanted.slug, claim)
        chains.end(wanted, "relocated", by=restored)
        return restored
    chains.set_status(wanted, "current", None, None, None)
    return wanted


def settle(tx: Tx, keep: str, other: str, *, keep_both: bool) -> Version:
    kept, rival = _fact(tx, keep), _fact(tx, other)
    if (
        kept.status != "current"
        or rival.status != "current"
        or not pages.remove_conflict(tx, kept.id, rival.id)
    ):
        raise NotFoundError(f"{keep} and {other} are not in conflict in {tx.scope}.")
    if not keep_both:
        VersionChains(tx).end(
            rival, "replaced", kept.valid_from if kept.valid_from > rival.valid_from else None, by=kept
        )
    return kept


def _fact(tx: Tx, slug: str) -> Version:
    version = views.latest(views.existing_history(tx, check_slug(slug)))
    if version.type != "fact":
        raise InvalidInputError(f"{slug} is a note, not a fact. Change it with put.")
    return version


def _fact_text(text: str) -> str:
    if cleaned := strip_recall(storable("The fact", text, limits.FACT_CHARS)).strip():
        return cleaned
    raise InvalidInputError("The fact has no text of its own.")


def _cite(tx: Tx, request: Remembering, text: str) -> Cite:
    """A quote is tied to its turn if one holds it. If none does, its label says that it is unchecked."""
    given_time = None if request.timestamp is None else to_micros(parse_time(request.timestamp))
    label = request.source and storable("The source", request.source, limits.SLUG_CHARS)
    said_at = now() if given_time is None else given_time
    if not (request.quote or "").strip():
        return Cite(text, said_at, label=label)
    quote = storable("The quote", request.quote, limits.FACT_CHARS)
    if request.session_id:
        searched = turns.turn_range(tx, turns.existing_session(tx, request.session_id).id)[::-1]
    else:
        searched = turns.recent_turns(tx, _TURNS_SEARCHED)
    for turn in sorted(filter(is_spoken, searched), key=lambda turn: turn.role != "user"):
        if found := find_quote(quote, turn.content):
            return Cite(found, turn.said_at if given_time is None else given_time, turn.id)
    if request.session_id:
        raise InvalidInputError(
            f"The quote is in no turn of session {request.session_id!r}. Copy it exactly."
        )
    return Cite(quote, said_at, label=f"{label or 'given by the caller'}; in no captured turn")
