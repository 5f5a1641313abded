"""Puts a claim on its page: as a repeat, a replacement, a refinement or a new fact."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from erstwhile.core.slugs import slug_for
from erstwhile.extraction import relations, trust
from erstwhile.extraction.quotes import Grounded
from erstwhile.extraction.reextraction import awaits_reextraction
from erstwhile.extractors.protocol import REPLACING, Relation
from erstwhile.history.claims import BUILTIN, Claim, marks
from erstwhile.history.importance import importance_of
from erstwhile.history.version_chains import Fate, VersionChains
from erstwhile.language.terms import topic_words
from erstwhile.store import pages
from erstwhile.store.database import Tx
from erstwhile.store.page_tables import Ending
from erstwhile.store.pages import SET_ASIDE, Version

Link = tuple[Relation, Version]


class Placer:
    def __init__(self, tx: Tx, extractor: str, counts: Counter[str]) -> None:
        self._tx, self._chains, self._extractor, self._counts = tx, VersionChains(tx), extractor, counts

    def place(self, fact: Grounded, claim: Claim, links: Sequence[Link]) -> Version:
        relation, target = links[0] if links else ("new", None)
        if repeated := self._same_text(claim) or (target if relation == "duplicate" else None):
            is_heard = trust.may_confirm(claim.version, repeated)
            version = self._chains.confirm(repeated, claim) if is_heard else repeated
            self._counts.update(["duplicates"] if version.id == repeated.id else ["facts", "superseded"])
            return version
        self._counts["facts"] += 1
        if target and relation == "refines":
            return self._refine(target, claim)
        replaced = [each for how, each in links if how in REPLACING]
        if replaced and (successor := self._replace(replaced, claim, is_correction=relation == "corrects")):
            self._counts["superseded"] += 1
            return successor
        slug = pages.free_slug(self._tx, slug_for(fact.proposed.kind, fact.proposed.topic))
        if fact.proposed.previously and not replaced and claim.version.state is None:
            self._chains.start_page(slug, _as_it_was(claim, fact.proposed.previously))
            return self._chains.extend(slug, claim)
        return self._chains.start_page(slug, claim)

    def _replace(self, targets: Sequence[Version], claim: Claim, *, is_correction: bool) -> Version | None:
        """None if the claim must not take the place of what now heads the page."""
        target = next(
            (each for each in targets if each.page_id == targets[0].page_id and each.status == "current"),
            targets[0],
        )
        if is_correction and claim.placed_at >= self._last_said(target):
            return self._chains.correct(target, claim)
        head = next(
            (each for each in pages.history(self._tx, target.slug) if each.status == "current"), target
        )
        if head.id != target.id and not trust.may_replace(claim.version, head):
            return None
        if (
            head.id != target.id
            and target.outlasts_its_ending
            and claim.placed_at >= head.placed_at
            and claim.version.valid_from <= claim.version.said_at < head.valid_from
        ):
            return self._until_the_planned_change(target, head, claim)
        return self._chains.extend(target.slug, claim)

    def _until_the_planned_change(self, target: Version, planned: Version, claim: Claim) -> Version:
        """A value changes while a later change is announced, which still stands."""
        interim = claim.but(
            expires_at=min(claim.version.expires_at or planned.valid_from, planned.valid_from)
        )
        version = self._chains.start_page(pages.free_slug(self._tx, target.slug), interim)
        self._chains.set_fate(target, Fate.replaced_by(version))
        return version

    def _refine(self, target: Version, claim: Claim) -> Version:
        unsaid = ("expires_at", "occurred_at", "occurred_precision", "rationale")
        kept = {name: getattr(target, name) for name in unsaid if getattr(claim.version, name) is None}
        start = claim.version.valid_from if claim.has_own_start else target.valid_from
        fuller = claim.but(
            **kept, valid_from=start, importance=max(claim.version.importance, target.importance)
        )
        quoted = {(cite.turn_id, cite.quote) for cite in claim.cites}
        older = [
            cite for cite in pages.cites_of(self._tx, [target.id]) if (cite.turn_id, cite.quote) not in quoted
        ]
        return self._chains.extend(target.slug, replace(fuller, cites=[*older, *claim.cites]), "refined")

    def reword(self, fact: Grounded, earlier: Version, claim: Claim, links: Sequence[Link]) -> Version:
        """Another extractor's reading of the same words keeps their page, if it agrees on what they replaced."""
        quoted = {cite.turn_id for cite in claim.cites}
        others = [cite for cite in pages.cites_of(self._tx, [earlier.id]) if cite.turn_id not in quoted]
        claim = replace(claim, cites=[*claim.cites, *others]).but(
            reason=f"extracted again by {self._extractor}"
        )
        before = {
            each.page_id
            for each in pages.predecessors(self._tx, [earlier.id])
            if each.ending not in SET_ASIDE
        }
        judged = {target.page_id for relation, target in links if relation != "conflicts"}
        is_repeat = any(relation == "duplicate" for relation, _ in links)
        if earlier.extractor != BUILTIN or (before == judged and not is_repeat):
            self._counts["facts"] += 1
            return self._chains.correct(earlier, claim, "relocated")
        self._chains.undo(earlier, "relocated")
        version = self.place(
            fact, claim, [(relation, pages.afresh(self._tx, each)) for relation, each in links]
        )
        self._chains.end(earlier, "relocated", by=version)
        return version

    def relate(self, version: Version, claim: Claim, links: Sequence[Link]) -> None:
        """Deals with the targets on other pages."""
        for relation, target in ((relation, pages.afresh(self._tx, each)) for relation, each in links):
            if target.page_id == version.page_id or target.status != "current" or version.status != "current":
                continue
            if relation in REPLACING and claim.placed_at >= self._last_said(target):
                ending: Ending = "corrected" if relation == "corrects" else "replaced"
                self._chains.end(target, ending, claim.placed_at, by=version)
                self._counts["superseded"] += 1
            elif relation in (*REPLACING, "conflicts"):
                pages.add_conflict(self._tx, target.id, version.id, claim.version.reason)
                self._counts["conflicts"] += 1

    def keep_rest(self, rest: str, target: Version, claim: Claim) -> None:
        """The part of a replaced fact that still holds rests on both its quotes and the change's."""
        has_ended = pages.afresh(self._tx, target).status != "current"
        if (
            not has_ended
            or claim.placed_at < target.placed_at
            or not relations.is_fair_rest(rest, target, claim.version)
        ):
            return
        whole = Claim.copy_of(self._tx, target)
        times = claim.version.model_dump(include={"said_at", "placed_at", "valid_from", "extractor"})
        kept = (
            replace(whole, cites=[*whole.cites, *(cite.but(asserts=False) for cite in claim.cites)])
            .but(
                **times,
                content=rest,
                title="",
                wing="",
                reason="what still holds",
                details=marks(completed=True),
            )
            .fingerprinted()
        )
        if not self._same_text(kept):
            self._chains.start_page(
                pages.free_slug(self._tx, slug_for(target.kind or "fact", topic_words(rest))), kept
            )
            self._counts["facts"] += 1

    def _same_text(self, claim: Claim) -> Version | None:
        """The version that says exactly this of the same thing, and hadn't ended when it was said."""
        held = [
            version
            for version in pages.with_digest(self._tx, claim.version.digest)
            if version.ending not in SET_ASIDE
            and (version.ended_at is None or claim.placed_at < version.ended_at)
            and relations.is_same(claim.version, version)
            and not awaits_reextraction(self._tx, version, self._extractor)
        ]
        return min(held, key=lambda version: version.placed_at, default=None)

    def _last_said(self, version: Version) -> int:
        return max(
            (cite.said_at for cite in pages.cites_of(self._tx, [version.id])), default=version.placed_at
        )


def _as_it_was(claim: Claim, text: str) -> Claim:
    """The old value, when it is only heard of as it changes."""
    unknown = dict.fromkeys(["expires_at", "occurred_at", "occurred_precision", "rationale", "reason"])
    start = min(claim.version.said_at, claim.version.valid_from)
    return claim.but(
        **unknown, content=text, valid_from=start, importance=importance_of(text)
    ).fingerprinted()
