"""Every change to a page's chain of versions. Order is when a thing was said, not when it arrived."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from erstwhile.core.models.base import VersionStatus
from erstwhile.core.slugs import title_of, wing_of
from erstwhile.core.times import DAY, now
from erstwhile.history import outdated_words, validity
from erstwhile.history.claims import Claim
from erstwhile.index.indexing import index_version
from erstwhile.store import entities, pages, passages
from erstwhile.store.database import Tx
from erstwhile.store.page_tables import Cite, Ending
from erstwhile.store.pages import SET_ASIDE, Version
from erstwhile.store.passages import Writer


@dataclass(frozen=True)
class Fate:
    """Whether a version is the head of its chain, and if not, when and how it stopped being that."""

    status: VersionStatus = "current"
    ended_at: int | None = None
    successor_id: int | None = None
    ending: Ending | None = None

    @classmethod
    def of(cls, version: Version) -> "Fate":
        return cls(version.status, version.ended_at, version.successor_id, version.ending)

    @classmethod
    def replaced_by(cls, successor: Version) -> "Fate":
        return cls("superseded", successor.placed_at, successor.id, "replaced")


class VersionChains:
    def __init__(self, tx: Tx) -> None:
        self.tx = tx

    def start_page(self, slug: str, claim: Claim) -> Version:
        page = Version(page_id=pages.add_page(self.tx, slug, claim.version.type), slug=slug)
        return self._insert(claim, Fate(), page, 1)

    def extend(self, slug: str, claim: Claim, ending: Ending = "replaced") -> Version:
        """Puts the claim in its place in time: as the current version, or as history if it arrived late."""
        chain = pages.history(self.tx, slug)
        held = [version for version in chain if version.status != "retracted"]
        before = next((version for version in reversed(held) if version.placed_at <= claim.placed_at), None)
        after = next((version for version in held if version.placed_at > claim.placed_at), None)
        if before and before.ended_at is not None and before.ended_at <= claim.placed_at:
            before = None  # It had already ended.
        if before and before.digest == claim.version.digest and not _had_run_out(before, claim):
            return self._add_sources(before, claim)
        if not before and after and after.digest == claim.version.digest:
            return self._add_sources(after, claim)
        if after and after is held[0] and (earlier := self._said_before(after, claim.placed_at)):
            before = earlier
        elif (
            before
            and ending != "refined"
            and (resumed := self._resume_if_said_again(before, claim.placed_at))
        ):
            before, after = pages.afresh(self.tx, before), resumed
        fate = Fate.of(before) if before else Fate.replaced_by(after) if after else Fate()
        return self._take_over(slug, claim, fate, before, Fate("superseded", claim.placed_at, ending=ending))

    def confirm(self, version: Version, claim: Claim) -> Version:
        """The same thing said again. If it had ended by then, it is true once more."""
        has_ended = version.ended_at is not None and claim.placed_at >= version.ended_at
        still_held = version.outlasts_its_ending and version.status_at(claim.version.said_at) == "current"
        if (has_ended and not still_held) or _had_run_out(version, claim):
            return self.extend(version.slug, claim.but(content=version.content, digest=version.digest))
        return self._add_sources(version, claim)

    def correct(self, mistake: Version, claim: Claim, ending: Ending = "corrected") -> Version:
        """The claim takes the mistake's whole place, since it was true all along."""
        if mistake.status == "retracted":
            return self.extend(mistake.slug, claim)
        conflicts = pages.open_conflicts(self.tx, [mistake.id])
        start = claim.version.valid_from if claim.has_own_start else mistake.valid_from
        placed = claim.but(placed_at=mistake.placed_at, valid_from=start)
        version = self._take_over(
            mistake.slug, placed, Fate.of(mistake), mistake, Fate("retracted", claim.placed_at, ending=ending)
        )
        self.hand_over_predecessors(mistake, version)
        for conflict in conflicts:
            rival_id = conflict.second_id if conflict.first_id == mistake.id else conflict.first_id
            if pages.versions_by_id(self.tx, [rival_id])[rival_id].digest != version.digest:
                pages.add_conflict(self.tx, rival_id, version.id, conflict.reason)
        return version

    def hand_over_predecessors(self, old: Version, new: Version) -> None:
        for earlier in pages.predecessors(self.tx, [old.id]):
            if earlier.status == "superseded" and earlier.id != new.id:
                self.set_fate(earlier, replace(Fate.of(earlier), successor_id=new.id))

    def end(self, version: Version, ending: Ending, at: int | None = None, by: Version | None = None) -> None:
        """Takes a version out of force with no successor on its own page."""
        status: VersionStatus = "superseded" if ending in ("replaced", "refined", "removed") else "retracted"
        self.set_fate(
            version, Fate(status, max(at or now(), version.placed_at), by.id if by else None, ending)
        )

    def undo(self, version: Version, ending: Ending, at: int | None = None) -> None:
        """Retracts a version as if it had never come: what it replaced takes its place again."""
        fate = Fate.of(version)
        self.end(version, ending, at)
        for earlier in pages.predecessors(self.tx, [version.id]):
            is_vacant = all(other.status != "current" for other in pages.history(self.tx, earlier.slug))
            if (
                earlier.ending not in SET_ASIDE
                and fate.successor_id != earlier.id
                and (is_vacant or fate.ending)
            ):
                self.set_fate(earlier, fate)

    def move(self, versions: Sequence[Version], slug: str) -> None:
        """Gives part of a chain a page of its own. The old page keeps a retracted record of each version."""
        page = Version(page_id=pages.add_page(self.tx, slug, "fact"), slug=slug)
        moved: dict[int | None, int] = {}
        for number, version in reversed(list(enumerate(versions, 1))):
            fate = replace(
                Fate.of(version), successor_id=moved.get(version.successor_id, version.successor_id)
            )
            copy = Claim.copy_of(self.tx, version).but(title="", wing="", reason=None)
            new = self._insert(copy, fate, page, number)
            moved[version.id] = new.id
            self.end(version, "relocated", by=new)

    def enrich(self, version: Version, claim: Claim) -> None:
        """Adds what a version didn't know of itself. Nothing that it knew is changed."""
        entities.add_subjects(self.tx, version.id, claim.subjects)
        new, known = claim.version, version.model_dump()
        learnt = {name: getattr(new, name) for name in _OPTIONAL if known[name] is None}
        if version.kind != "action_item":
            learnt |= {"owner_id": None, "due": None}
        if version.outlasts_its_ending:
            learnt["expires_at"] = version.expires_at
        if claim.has_own_start and version.valid_from == version.said_at:
            is_same_telling = abs(new.said_at - version.said_at) < DAY
            learnt["valid_from"] = (
                new.valid_from if is_same_telling else min(new.valid_from, version.valid_from)
            )
        learnt |= {"importance": max(new.importance, version.importance)}
        if changes := {name: value for name, value in learnt.items() if value != known[name]}:
            enriched = version.but(**changes)
            pages.save_fields(self.tx, enriched, *changes)
            self.set_fate(enriched, Fate.of(enriched))

    def set_fate(self, version: Version, fate: Fate) -> None:
        for name, value in vars(fate).items():
            setattr(version, name, value)
        pages.save_status(self.tx, version)
        self._settle_times(version)

    def _settle_times(self, changed: Version) -> None:
        """Works out when each version on the page ends, and lets the index and the cited turns follow."""
        chain = pages.history(self.tx, changed.slug)
        outside = {v.successor_id for v in chain if v.successor_id} - {version.id for version in chain}
        ends = validity.ends_of(chain, pages.versions_by_id(self.tx, outside))
        changed.valid_to = ends[changed.id]
        moved = [
            version for version in chain if version.id == changed.id or version.valid_to != ends[version.id]
        ]
        for version in moved:
            version.valid_to = ends[version.id]
            pages.save_fields(self.tx, version, "valid_to")
            passages.follow_version(self.tx, version)
        outdated_words.follow_versions(self.tx, moved)

    def _take_over(self, slug: str, claim: Claim, fate: Fate, old: Version | None, old_fate: Fate) -> Version:
        chain = pages.history(self.tx, slug)
        if old:  # First, since the database allows one current version.
            pages.save_fields(self.tx, old.but(status=old_fate.status), "status")
        new = self._insert(claim, fate, chain[0], max(version.number for version in chain) + 1)
        if old:
            ended_at = max(old_fate.ended_at or 0, old.placed_at)
            self.set_fate(old, replace(old_fate, ended_at=ended_at, successor_id=new.id))
        return new

    def _resume_if_said_again(self, version: Version, interrupted_at: int) -> Version | None:
        """A late arrival interrupts a fact, but can't end one that was stated again after it."""
        whole = Claim.copy_of(self.tx, version)
        until = version.ended_at if version.outlasts_its_ending else None
        later = [cite for cite in whole.cites if interrupted_at < cite.said_at <= (until or cite.said_at)]
        if not later:
            return None
        if len(later) < len(whole.cites):
            pages.remove_cites(self.tx, later)
        resumed = replace(whole, cites=later).said_again(later[0].said_at)
        return self._take_over(
            version.slug,
            resumed,
            Fate.of(version),
            version,
            Fate("superseded", later[0].said_at, ending="replaced"),
        )

    def _said_before(self, version: Version, interrupted_at: int) -> Version | None:
        """Late sources can show that a fact also held before the claim that now comes between."""
        whole = Claim.copy_of(self.tx, version)
        earlier = [cite for cite in whole.cites if cite.said_at < interrupted_at]
        if not earlier or len(earlier) == len(whole.cites):
            return None
        pages.remove_cites(self.tx, earlier)
        first = replace(whole, cites=earlier).said_again(earlier[0].said_at)
        return self._take_over(version.slug, first, Fate.replaced_by(version), None, Fate())

    def _add_sources(self, version: Version, claim: Claim) -> Version:
        held = {_identity(cite) for cite in pages.cites_of(self.tx, [version.id])}
        new = [cite for cite in claim.cites if _identity(cite) not in held]
        pages.add_cites(self.tx, version.id, new)
        self.enrich(version, claim)
        outdated_words.refresh_turns(self.tx, [cite.turn_id for cite in new if cite.turn_id])
        return pages.afresh(self.tx, version)

    def _insert(self, claim: Claim, fate: Fate, page: Version, number: int) -> Version:
        version = claim.version.but(
            **vars(fate), page_id=page.page_id, slug=page.slug, number=number, valid_to=None
        )
        version.title = version.title or title_of(page.slug)
        version.wing = version.wing or wing_of(page.slug)
        pages.add_version(self.tx, version)
        pages.add_cites(self.tx, version.id, claim.cites)
        entities.add_subjects(self.tx, version.id, claim.subjects)
        with Writer(self.tx) as writer:
            index_version(writer, version, claim.cites, claim.note)
        if version.status != "current" or version.expires_at is not None:
            self._settle_times(version)
        return version


_OPTIONAL = ("expires_at", "occurred_at", "occurred_precision", "owner_id", "due")


def _had_run_out(version: Version, claim: Claim) -> bool:
    """Whether the claim says that a fact holds after the end that its words gave."""
    goes_on = claim.version.expires_at != version.expires_at
    return goes_on and version.expires_at is not None and version.expires_at <= claim.version.said_at


def _identity(cite: Cite) -> object:
    """A turn is one source, and so are the same words entered again on one day."""
    return cite.turn_id or (cite.quote, cite.label, cite.said_at // DAY)
