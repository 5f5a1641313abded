"""Every change to a page's chain of versions. Order is when a thing was said, not when it arrived."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from erstwhile.core.models.base import Kind, VersionStatus
from erstwhile.core.slugs import title_of, wing_of
from erstwhile.core.text import digest
from erstwhile.core.times import DAY, now
from erstwhile.history.outdated_words import refresh_turns
from erstwhile.index.indexing import index_version
from erstwhile.language.markdown import Note
from erstwhile.store import pages, passages
from erstwhile.store.database import Tx
from erstwhile.store.pages import Cite, Ending, Version
from erstwhile.store.passages import Type, Writer

MANUAL = "manual"


@dataclass(frozen=True)
class Claim:
    """A version that has no place in a chain yet, and its sources."""

    version: Version
    cites: Sequence[Cite] = ()
    note: Note | None = None

    @property
    def said_at(self) -> int:
        return self.version.valid_from


def fact_digest(text: str, about: str | None = None) -> str:
    """Equal for texts that differ only in case, spacing or the final stop. `about` is who "I" is."""
    return digest(re.sub(r"\s+", " ", text.casefold()).strip(" .!。"), about or "")


def marks(*, lifted: bool, completed: bool) -> dict[str, bool]:
    """A lifted fact is its speaker's sentence. A completed one borrows words from the fact that it replaced."""
    return {name: True for name, is_so in (("lifted", lifted), ("completed", completed)) if is_so}


def manual_claim(text: str, kind: Kind, said_at: int, cite: Cite) -> Claim:
    version = Version(content=text, digest=fact_digest(text), kind=kind, extractor=MANUAL, valid_from=said_at)
    return Claim(version, [cite])


class VersionChains:
    def __init__(self, tx: Tx) -> None:
        self.tx = tx

    def start_page(self, slug: str, claim: Claim) -> Version:
        return self._insert(
            claim, Version(page_id=pages.add_page(self.tx, slug, claim.version.type), slug=slug), 1
        )

    def extend(self, slug: str, claim: Claim) -> Version:
        """Puts the claim in its place in time: as the current version, or as history if it arrived late."""
        chain = pages.history(self.tx, slug)
        held = [version for version in chain if version.status != "retracted"]
        before = next((version for version in reversed(held) if version.valid_from <= claim.said_at), None)
        after = next((version for version in held if version.valid_from > claim.said_at), None)
        if before and before.valid_to is not None and before.valid_to <= claim.said_at:
            before = None  # It had already ended.
        if before and before.digest == claim.version.digest:
            return self._add_sources(before, claim)
        if not before and after and after.digest == claim.version.digest:
            return self._add_sources(after, claim)
        if after and after is held[0] and (earlier := self._said_before(after, claim.said_at)):
            chain, before = pages.history(self.tx, slug), earlier
        elif before and (resumed := self._resume_if_said_again(before, claim.said_at)):
            chain, after = pages.history(self.tx, slug), resumed
            before = next(version for version in chain if version.id == before.id)
        status_fields = before or (_ended_by(after) if after else Version())
        return self._take_over(
            before, "superseded", "replaced", claim.said_at, _with(claim, status_fields), chain
        )

    def confirm(self, version: Version, claim: Claim) -> Version:
        """The same thing said again. If it had been replaced by then, it is true once more."""
        if version.valid_to is not None and claim.said_at >= version.valid_to:
            again = replace(claim.version, content=version.content, digest=version.digest)
            return self.extend(version.slug, replace(claim, version=again))
        return self._add_sources(version, claim)

    def correct(self, mistake: Version, claim: Claim, ending: Ending = "corrected") -> Version:
        """The claim takes the mistake's whole place, since it was true all along."""
        if mistake.status == "retracted":
            return self.extend(mistake.slug, claim)
        chain = pages.history(self.tx, mistake.slug)
        placed = _with(claim, mistake, valid_from=mistake.valid_from)
        version = self._take_over(mistake, "retracted", ending, claim.said_at, placed, chain)
        for earlier in chain:
            if earlier.successor_id == mistake.id and earlier.status == "superseded":
                self.set_status(earlier, earlier.status, earlier.valid_to, version.id, earlier.ending)
        return version

    def end(self, version: Version, ending: Ending, at: int | None = None, by: Version | None = None) -> None:
        """Takes a version out of force with no successor on its own page."""
        status: VersionStatus = "superseded" if ending in ("replaced", "removed") else "retracted"
        self.set_status(version, status, max(at or now(), version.valid_from), by.id if by else None, ending)

    def move(self, versions: Sequence[Version], slug: str) -> None:
        """Gives part of a chain a page of its own. The old page keeps a retracted record of each version."""
        page = Version(page_id=pages.add_page(self.tx, slug, "fact"), slug=slug)
        moved: dict[int | None, int] = {}
        for number, version in reversed(list(enumerate(versions, 1))):
            successor = moved.get(version.successor_id, version.successor_id)
            copy = replace(version, successor_id=successor, title="", wing="", reason=None)
            new = self._insert(Claim(copy, pages.cites_of(self.tx, [version.id])), page, number)
            moved[version.id] = new.id
            self.end(version, "relocated", by=new)

    def set_status(
        self,
        version: Version,
        status: VersionStatus,
        valid_to: int | None,
        successor: int | None,
        ending: Ending | None,
    ) -> None:
        version.status, version.valid_to, version.successor_id, version.ending = (
            status,
            valid_to,
            successor,
            ending,
        )
        pages.save_status(self.tx, version)
        passages.set_status(self.tx, Type[version.type.upper()], version.id, status, valid_to)
        self._refresh(pages.cites_of(self.tx, [version.id]))

    def _take_over(
        self,
        old: Version | None,
        status: VersionStatus,
        ending: Ending,
        at: int,
        claim: Claim,
        chain: list[Version],
    ) -> Version:
        if old:  # First, since the database allows one current version.
            old.status = status
            pages.save_status(self.tx, old)
        new = self._insert(claim, chain[0], max(version.number for version in chain) + 1)
        if old:
            self.set_status(old, status, max(at, old.valid_from), new.id, ending)
        return new

    def _resume_if_said_again(self, version: Version, interrupted_at: int) -> Version | None:
        """A late arrival interrupts a fact, but can't end one that was stated again after it."""
        later = [cite for cite in pages.cites_of(self.tx, [version.id]) if cite.said_at > interrupted_at]
        if not later:
            return None
        if len(later) < len(pages.cites_of(self.tx, [version.id])):
            pages.remove_cites(self.tx, later)
        resumed = Claim(replace(version, valid_from=later[0].said_at), later)
        chain = pages.history(self.tx, version.slug)
        return self._take_over(version, "superseded", "replaced", later[0].said_at, resumed, chain)

    def _said_before(self, version: Version, interrupted_at: int) -> Version | None:
        """Late sources can show that a fact also held before the claim that now comes between."""
        earlier = [cite for cite in pages.cites_of(self.tx, [version.id]) if cite.said_at < interrupted_at]
        if not earlier or len(earlier) == len(pages.cites_of(self.tx, [version.id])):
            return None
        pages.remove_cites(self.tx, earlier)
        return self._insert(
            _with(Claim(version, earlier), _ended_by(version), valid_from=earlier[0].said_at),
            version,
            max(other.number for other in pages.history(self.tx, version.slug)) + 1,
        )

    def _add_sources(self, version: Version, claim: Claim) -> Version:
        held = {_identity(cite) for cite in pages.cites_of(self.tx, [version.id])}
        new = [cite for cite in claim.cites if _identity(cite) not in held]
        pages.add_cites(self.tx, version.id, new)
        if version.status != "current":
            self._refresh(new)
        return version

    def _insert(self, claim: Claim, page: Version, number: int) -> Version:
        version = replace(claim.version, page_id=page.page_id, slug=page.slug, number=number)
        version.title = version.title or title_of(page.slug)
        version.wing = version.wing or wing_of(page.slug)
        pages.add_version(self.tx, version)
        pages.add_cites(self.tx, version.id, claim.cites)
        with Writer(self.tx) as writer:
            index_version(writer, version, claim.cites, claim.note)
        if version.status != "current":
            self._refresh(claim.cites)
        return version

    def _refresh(self, cites: Sequence[Cite]) -> None:
        refresh_turns(self.tx, [cite.turn_id for cite in cites if cite.turn_id])


def _identity(cite: Cite) -> object:
    """A turn is one source, and so are the same words entered again on one day."""
    return cite.turn_id or (cite.quote, cite.label, cite.said_at // DAY)


def _ended_by(successor: Version) -> Version:
    return Version(
        status="superseded", valid_to=successor.valid_from, successor_id=successor.id, ending="replaced"
    )


def _with(claim: Claim, status_fields: Version, valid_from: int | None = None) -> Claim:
    version = replace(
        claim.version,
        status=status_fields.status,
        valid_to=status_fields.valid_to,
        successor_id=status_fields.successor_id,
        ending=status_fields.ending,
        valid_from=claim.said_at if valid_from is None else valid_from,
    )
    return replace(claim, version=version)
