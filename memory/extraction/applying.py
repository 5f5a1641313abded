"""Writes a window's facts. The extractor has judged their relations; this carries out what the rules allow."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from erstwhile.core.models.base import ActionState
from erstwhile.core.slugs import slug_for
from erstwhile.extraction import relations, trust
from erstwhile.extraction.claiming import claim_of
from erstwhile.extraction.quotes import Grounded, tidy
from erstwhile.extraction.reextraction import Revision, is_awaiting_revision
from erstwhile.extraction.relations import REPLACING
from erstwhile.extractors.protocol import Relation, Verdict
from erstwhile.history.claims import BUILTIN, Claim, marks
from erstwhile.history.edits import in_state
from erstwhile.history.importance import importance_of
from erstwhile.history.version_chains import Fate, VersionChains
from erstwhile.language.terms import topic_words
from erstwhile.store import entities, pages
from erstwhile.store.database import Tx
from erstwhile.store.page_tables import Ending
from erstwhile.store.pages import SET_ASIDE, Version

Link = tuple[Relation, Version]
_REASON_CHARS = 300


class Applier:
    """`version_ids` gives the stored version for each statement's id, and gains those of the new facts."""

    def __init__(self, tx: Tx, extractor: str, version_ids: dict[int, int], counts: Counter[str]) -> None:
        self._tx, self._chains, self._extractor = tx, VersionChains(tx), extractor
        self._version_ids, self._counts = version_ids, counts

    def apply(
        self, facts: Mapping[int, Grounded], revision: Revision, verdicts: Mapping[int, Verdict]
    ) -> None:
        for junk in revision.discarded:
            self._chains.undo(pages.afresh(self._tx, junk), "discarded")
        for number, fact in facts.items():
            verdict = verdicts.get(number, Verdict())
            claim = claim_of(self._tx, fact, self._extractor)
            if fact in revision.confirmed:
                version = pages.afresh(self._tx, revision.confirmed[fact])
                self._chains.enrich(version, claim)
                self._counts["duplicates"] += 1
            else:
                version = self._write(fact, claim, verdict, revision.reworded.get(fact))
            self._version_ids[number] = version.id

    def _write(self, fact: Grounded, claim: Claim, verdict: Verdict, earlier: Version | None) -> Version:
        targets = [
            target for target in self._stored(verdict.targets) if not earlier or target.id != earlier.id
        ]
        if verdict.relation != "duplicate":
            targets = [target for target in targets if not self._was_replaced_in(fact.turn.id, target)]
        claim = self._completed(fact, claim, verdict, targets)
        closing = self._closing(claim.version, verdict, targets)
        links = [
            (relation, target)
            for target in targets
            if target.id not in closing
            and (relation := relations.allowed(verdict.relation, claim.version, target)) != "new"
        ]
        if earlier:
            version = self._reword(fact, pages.afresh(self._tx, earlier), claim, links)
        elif closing and claim.version.state in (
            "done",
            "dropped",
        ):  # It is their new state, and nothing more.
            return self._close(closing, claim)[0]
        else:
            version = self._place(fact, claim, links)
        self._close(closing, claim)
        self._relate(version, claim, links)
        if verdict.rest and links and links[0][0] in REPLACING:
            self._keep_remainder(tidy(verdict.rest, masks=self._tx.masks), links[0][1], claim)
        return self._close_late_arrival(version, verdict)

    def _stored(self, numbers: Sequence[int]) -> list[Version]:
        """The versions that these statements are now. One that was refined or reworded lives on in another."""
        found: dict[int, Version] = {}
        for version_id in filter(None, map(self._version_ids.get, numbers)):
            version = pages.versions_by_id(self._tx, [version_id]).get(version_id)
            while version and version.ending in ("refined", *SET_ASIDE):
                version = pages.versions_by_id(self._tx, [version.successor_id or 0]).get(
                    version.successor_id or 0
                )
            found |= {version.id: version} if version else {}
        return list(found.values())

    def _completed(self, fact: Grounded, claim: Claim, verdict: Verdict, targets: Sequence[Version]) -> Claim:
        """With what its target supplies: the words that it lacks, its subjects, and a task's owner and date."""
        version = claim.version.but(
            reason=tidy(verdict.reason, masks=self._tx.masks, most=_REASON_CHARS) or None
        )
        moves_it = (
            verdict.relation == "duplicate"
            and targets
            and relations.allowed("duplicate", version, targets[0]) == "supersedes"
        )
        if moves_it or (targets and verdict.relation in (*REPLACING, "refines")):
            target, rewritten = targets[0], tidy(verdict.text, masks=self._tx.masks)
            chain = [each.content for each in pages.history(self._tx, target.slug)]
            if rewritten and relations.is_fair_rewording(rewritten, version.content, chain):
                version.content, version.details = rewritten, version.details | marks(completed=True)
            if version.kind == "fact" and (fact.proposed.lifted or verdict.relation == "refines"):
                is_inherited = target.state is None or (fact.proposed.lifted and fact.proposed.due)
                version.kind = target.kind if is_inherited and version.basis != "reported" else version.kind
            if version.kind == "action_item":
                version.state, version.owner_id = version.state or "open", version.owner_id or target.owner_id
                version.due = version.due or (target.due if target.state == "open" else None)
            if not claim.subjects or verdict.relation == "refines" or version.state:
                inherited = entities.subjects_of(self._tx, [target.id])[target.id]
                kept = [each for each in inherited if each != target.owner_id or each == version.owner_id]
                claim = replace(claim, subjects=[*claim.subjects, *kept])
        about = fact.turn.speaker if fact.proposed.about_speaker else None
        return replace(claim, version=version).fingerprinted(about)

    def _place(self, fact: Grounded, claim: Claim, links: Sequence[Link]) -> Version:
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

    def _reword(self, fact: Grounded, earlier: Version, claim: Claim, links: Sequence[Link]) -> Version:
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
        version = self._place(
            fact, claim, [(relation, pages.afresh(self._tx, each)) for relation, each in links]
        )
        self._chains.end(earlier, "relocated", by=version)
        return version

    def _relate(self, version: Version, claim: Claim, links: Sequence[Link]) -> None:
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

    def _closing(
        self, claim: Version, verdict: Verdict, targets: Sequence[Version]
    ) -> dict[int, ActionState]:
        """The open actions that the claim closes. Work reported, or an event, that replaces a task has done it."""
        is_work = verdict.relation in REPLACING and (claim.basis == "reported" or claim.is_event)
        done, dropped = (
            [*self._stored(verdict.done), *(targets if is_work else ())],
            self._stored(verdict.dropped),
        )
        states: list[tuple[Version, ActionState]] = [(action, "done") for action in done]
        states += [(action, "dropped") for action in dropped if claim.basis != "reported"]
        is_closed_itself = claim.state != "open"
        return {
            action.id: state
            for action, state in states
            if is_closed_itself
            and (action.state, action.status) == ("open", "current")
            and action.placed_at <= claim.placed_at
        }

    def _close(self, closing: Mapping[int, ActionState], told: Claim) -> list[Version]:
        self._counts["superseded"] += len(closing)
        return [
            self._chains.extend(action.slug, in_state(self._tx, action, closing[action.id], told))
            for action in pages.versions_by_id(self._tx, closing).values()
        ]

    def _close_late_arrival(self, action: Version, verdict: Verdict) -> Version:
        """A task from an old log, which a fact that is already held shows to be over."""
        for state, numbers in {"done": verdict.done, "dropped": verdict.dropped}.items():
            for told in self._stored(numbers) if (action.state, action.status) == ("open", "current") else ():
                if told.state is None and told.placed_at > action.placed_at:
                    self._close(
                        {action.id: "done" if state == "done" else "dropped"}, Claim.copy_of(self._tx, told)
                    )
                    return action
        return action

    def _keep_remainder(self, rest: str, target: Version, claim: Claim) -> None:
        """The part of a replaced fact that still holds rests on both its quotes and the change's."""
        has_ended = pages.afresh(self._tx, target).status != "current"
        if (
            not has_ended
            or claim.placed_at < target.placed_at
            or not relations.is_fair_remainder(rest, target, claim.version)
        ):
            return
        whole = Claim.copy_of(self._tx, target)
        times = claim.version.model_dump(include={"said_at", "placed_at", "valid_from", "extractor"})
        remainder = (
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
        if not self._same_text(remainder):
            self._chains.start_page(
                pages.free_slug(self._tx, slug_for(target.kind or "fact", topic_words(rest))), remainder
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
            and not is_awaiting_revision(self._tx, version, self._extractor)
        ]
        return min(held, key=lambda version: version.placed_at, default=None)

    def _last_said(self, version: Version) -> int:
        return max(
            (cite.said_at for cite in pages.cites_of(self._tx, [version.id])), default=version.placed_at
        )

    def _was_replaced_in(self, turn_id: int, version: Version) -> bool:
        """Two facts of one turn may both end an old one, but the second mustn't then replace the first."""
        successors = [version.successor_id] if version.successor_id else []
        return any(cite.turn_id == turn_id for cite in pages.cites_of(self._tx, successors))


def _as_it_was(claim: Claim, text: str) -> Claim:
    """The old value, when it is only heard of as it changes."""
    unknown = dict.fromkeys(["expires_at", "occurred_at", "occurred_precision", "rationale", "reason"])
    start = min(claim.version.said_at, claim.version.valid_from)
    return claim.but(
        **unknown, content=text, valid_from=start, importance=importance_of(text)
    ).fingerprinted()
