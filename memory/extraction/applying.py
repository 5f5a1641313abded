"""Writes a window's facts. The extractor has judged their relations; this enforces the rules."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from erstwhile.core import limits
from erstwhile.core.slugs import slug_for
from erstwhile.core.text import shorten, storable
from erstwhile.extraction.candidates import Gathered
from erstwhile.extraction.quotes import Grounded, numbers_in, support
from erstwhile.extractors.protocol import Verdict
from erstwhile.history.version_chains import MANUAL, Claim, VersionChains, fact_digest, marks
from erstwhile.store import pages
from erstwhile.store.database import Tx
from erstwhile.store.pages import Cite, Ending, Version

_RESEMBLANCE = 0.5


@dataclass
class WindowResult:
    counts: Counter[str] = field(default_factory=Counter)
    rejected: Counter[str] = field(default_factory=Counter)


def targets_have_changed(tx: Tx, gathered: Gathered, verdicts: Mapping[int, Verdict]) -> bool:
    targets = {target for verdict in verdicts.values() for target in verdict.targets}
    relied_on = [version.id for number, version in enumerate(gathered.known, 1) if number in targets]
    return any(version.status != "current" for version in pages.versions_by_id(tx, relied_on).values())


class Applier:
    def __init__(self, tx: Tx, extractor: str, outcome: WindowResult) -> None:
        self._tx, self._chains, self._extractor, self._outcome = tx, VersionChains(tx), extractor, outcome

    def apply(
        self,
        facts: Sequence[Grounded],
        earlier_versions: Sequence[Version | None],
        known: Sequence[Version],
        verdicts: Mapping[int, Verdict],
    ) -> None:
        version_ids = {number: version.id for number, version in enumerate(known, 1)}
        for number, (fact, earlier_version) in enumerate(
            zip(facts, earlier_versions, strict=True), len(known) + 1
        ):
            verdict = verdicts.get(number, Verdict())
            ids = list(
                dict.fromkeys(version_ids[target] for target in verdict.targets if target in version_ids)
            )
            fresh = pages.versions_by_id(self._tx, [*ids, earlier_version.id] if earlier_version else ids)
            targets = [
                fresh[version_id]
                for version_id in ids
                if not earlier_version or version_id != earlier_version.id
            ]
            if verdict.relation != "duplicate":
                targets = [target for target in targets if not self._was_replaced_in(fact.turn.id, target)]
            claim = self._claim(fact, verdict, targets)
            if earlier_version:
                version = self._revise(fresh[earlier_version.id], claim, verdict, targets)
            else:
                version = self._place(fact, claim, verdict, targets)
            version_ids[number] = version.id

    def _place(self, fact: Grounded, claim: Claim, verdict: Verdict, targets: list[Version]) -> Version:
        relation = verdict.relation if targets else "new"
        same = self._same_text(claim)
        if relation == "duplicate" and _numbers_differ(claim.version.content, targets[0].content):
            relation = "conflicts"
        if same or relation == "duplicate":
            repeated = same or targets[0]
            version = self._chains.confirm(repeated, claim)
            self._outcome.counts.update(
                ["duplicates"] if version.id == repeated.id else ["facts", "superseded"]
            )
        elif relation in ("supersedes", "corrects"):
            version = self._replace(targets[0], claim, is_correction=relation == "corrects")
        else:
            slug = pages.free_slug(self._tx, slug_for(fact.proposed.kind, fact.proposed.topic))
            version = self._chains.start_page(slug, claim)
            self._outcome.counts["facts"] += 1
        self._relate(version, claim, replace(verdict, relation=relation), targets)
        return version

    def _revise(
        self, earlier_version: Version, claim: Claim, verdict: Verdict, targets: list[Version]
    ) -> Version:
        """A fact extracted again keeps its page. Another extractor may reword it, or link it to an older one."""
        is_another = earlier_version.extractor != self._extractor and self._extractor != "builtin"
        if earlier_version.status != "current" or not is_another:
            self._outcome.counts["duplicates"] += 1
            return earlier_version
        version = earlier_version
        if claim.version.digest == earlier_version.digest:
            self._outcome.counts["duplicates"] += 1
        else:
            quoted = {cite.turn_id for cite in claim.cites}
            others = [
                cite for cite in pages.cites_of(self._tx, [earlier_version.id]) if cite.turn_id not in quoted
            ]
            reworded = replace(claim.version, reason=f"extracted again by {self._extractor}")
            version = self._chains.correct(
                earlier_version, Claim(reworded, [*claim.cites, *others]), "relocated"
            )
            self._outcome.counts["facts"] += 1
        if verdict.relation != "duplicate":
            self._relate(version, claim, verdict, [t for t in targets if not self._was_edited(t)])
        return version

    def _replace(self, target: Version, claim: Claim, *, is_correction: bool) -> Version:
        self._outcome.counts.update(["facts", "superseded"])
        if claim.version.kind == "fact" and claim.version.details.get("lifted"):
            claim = replace(claim, version=replace(claim.version, kind=target.kind))
        if is_correction and claim.said_at >= self._last_said(target):
            return self._chains.correct(target, claim)
        return self._chains.extend(target.slug, claim)

    def _relate(self, version: Version, claim: Claim, verdict: Verdict, targets: list[Version]) -> None:
        """Deals with the targets on other pages."""
        for target in targets:
            if target.page_id == version.page_id or target.status != "current" or version.status != "current":
                continue
            if verdict.relation in ("supersedes", "corrects") and claim.said_at >= self._last_said(target):
                ending: Ending = "corrected" if verdict.relation == "corrects" else "replaced"
                self._chains.end(target, ending, claim.said_at, by=version)
                self._outcome.counts["superseded"] += 1
            elif verdict.relation not in ("new", "duplicate"):
                pages.remove_conflict(self._tx, target.id, version.id)
                pages.add_conflict(self._tx, target.id, version.id, claim.version.reason)
                self._outcome.counts["conflicts"] += 1

    def _claim(self, fact: Grounded, verdict: Verdict, targets: list[Version]) -> Claim:
        proposed, text = fact.proposed, fact.proposed.text
        if targets and (rewritten := _tidy(verdict.text, limits.FACT_CHARS)):
            chain = [version.content for version in pages.history(self._tx, targets[0].slug)]
            text = (
                rewritten
                if support(rewritten, text, *chain) >= _RESEMBLANCE and _keeps_values(rewritten, text, chain)
                else text
            )
        version = Version(
            content=text,
            digest=fact_digest(text, fact.turn.speaker if proposed.about_speaker else None),
            kind=proposed.kind,
            rationale=proposed.rationale,
            extractor=self._extractor,
            reason=_tidy(verdict.reason, 300),
            details=marks(lifted=proposed.lifted, completed=text != proposed.text),
            valid_from=fact.turn.said_at,
        )
        return Claim(version, [Cite(quote, turn.said_at, turn.id) for turn, quote in fact.quotes])

    def _same_text(self, claim: Claim) -> Version | None:
        """The version that says exactly this and hadn't ended when it was said."""
        same = [
            version
            for version in pages.with_digest(self._tx, claim.version.digest)
            if version.ending != "relocated"
        ]
        held = [version for version in same if version.valid_to is None or claim.said_at < version.valid_to]
        return min(held, key=lambda version: version.valid_from, default=None)

    def _last_said(self, version: Version) -> int:
        return max(
            (cite.said_at for cite in pages.cites_of(self._tx, [version.id])), default=version.valid_from
        )

    def _was_replaced_in(self, turn_id: int, version: Version) -> bool:
        """Two facts of one turn may both end an old one, but the second mustn't then replace the first."""
        successors = [version.successor_id] if version.successor_id else []
        return any(cite.turn_id == turn_id for cite in pages.cites_of(self._tx, successors))

    def _was_edited(self, version: Version) -> bool:
        chain = pages.history(self._tx, version.slug)
        was_restored = any(other.ending == "relocated" and other.number > version.number for other in chain)
        return was_restored or version.extractor == MANUAL


def _tidy(text: str | None, most: int) -> str | None:
    return shorten(storable("The reply", text[:most], most), most) or None if text else None


def _numbers_differ(one: str, other: str) -> bool:
    return bool(numbers_in(one) - numbers_in(other) and numbers_in(other) - numbers_in(one))


def _keeps_values(rewritten: str, original: str, chain: Sequence[str]) -> bool:
    """A rewrite may borrow from the target, but may neither invent a number nor merely repeat the target."""
    is_copy = fact_digest(rewritten) == fact_digest(chain[-1])
    return not is_copy and numbers_in(rewritten) <= numbers_in(" ".join([original, *chain]))
