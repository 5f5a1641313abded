"""Writes a window's facts. The extractor has judged their relations; this carries out what the rules allow."""

from collections import Counter
from collections.abc import Mapping, Sequence

from erstwhile.extraction import closing, relations
from erstwhile.extraction.claiming import claim_of, completed
from erstwhile.extraction.placing import Placer
from erstwhile.extraction.quotes import Grounded, tidy
from erstwhile.extraction.reextraction import Reextraction
from erstwhile.extractors.protocol import REPLACING, Verdict
from erstwhile.history.claims import Claim
from erstwhile.history.version_chains import VersionChains
from erstwhile.store import pages
from erstwhile.store.database import Tx
from erstwhile.store.pages import SET_ASIDE, Version


class Applier:
    """`version_ids` gives the stored version for each statement's id, and gains those of the new facts."""

    def __init__(self, tx: Tx, extractor: str, version_ids: dict[int, int], counts: Counter[str]) -> None:
        self._tx, self._chains, self._extractor = tx, VersionChains(tx), extractor
        self._version_ids, self._counts, self._placer = version_ids, counts, Placer(tx, extractor, counts)

    def apply(
        self, facts: Mapping[int, Grounded], reextraction: Reextraction, verdicts: Mapping[int, Verdict]
    ) -> None:
        for junk in reextraction.discarded:
            self._chains.undo(pages.afresh(self._tx, junk), "discarded")
        for number, fact in facts.items():
            verdict = verdicts.get(number, Verdict())
            claim = claim_of(self._tx, fact, self._extractor)
            if fact in reextraction.confirmed:
                version = pages.afresh(self._tx, reextraction.confirmed[fact])
                self._chains.enrich(version, claim)
                self._counts["duplicates"] += 1
            else:
                version = self._write(fact, claim, verdict, reextraction.reworded.get(fact))
            self._version_ids[number] = version.id

    def _write(self, fact: Grounded, claim: Claim, verdict: Verdict, earlier: Version | None) -> Version:
        targets = [each for each in self._stored(verdict.targets) if not earlier or each.id != earlier.id]
        if verdict.relation != "duplicate":
            targets = [target for target in targets if not self._was_replaced_in(fact.turn.id, target)]
        done, dropped = self._stored(verdict.done), self._stored(verdict.dropped)
        if called_off := {version.id for version in closing.call_off(self._tx, dropped, claim.version)}:
            targets = [pages.afresh(self._tx, target) for target in targets if target.id not in called_off]
        claim = completed(self._tx, fact, claim, verdict, targets[0] if targets else None)
        # Work reported, or an event, that replaces a task has done it.
        is_work = verdict.relation in REPLACING and (
            claim.version.basis == "reported" or claim.version.is_event
        )
        closings = closing.closed_by(claim.version, [*done, *(targets if is_work else ())], dropped)
        closed = closing.close(self._tx, closings, claim)
        self._counts["superseded"] += len(closed)
        if closed and claim.version.state and not earlier:  # It is their new state, and nothing more.
            return closed[0]
        links = [
            (relation, target)
            for target in targets
            if all(target.id != action.id for action, _ in closings)
            and (relation := relations.allowed(verdict.relation, claim.version, target)) != "new"
        ]
        if earlier:
            version = self._placer.reword(fact, pages.afresh(self._tx, earlier), claim, links)
        else:
            version = self._placer.place(fact, claim, links)
        self._placer.relate(version, claim, links)
        if verdict.rest and links and links[0][0] in REPLACING:
            self._placer.keep_rest(tidy(verdict.rest, masks=self._tx.masks), links[0][1], claim)
        closing.close_late_arrival(self._tx, version, done, dropped)
        return version

    def _stored(self, numbers: Sequence[int]) -> list[Version]:
        """The versions that these statements are now. One that was refined or reworded lives on in another."""
        found: dict[int, Version] = {}
        for version_id in map(self._version_ids.get, numbers):
            version = self._version(version_id)
            while version and version.ending in ("refined", *SET_ASIDE):
                version = self._version(version.successor_id)
            found |= {version.id: version} if version else {}
        return list(found.values())

    def _version(self, version_id: int | None) -> Version | None:
        return pages.versions_by_id(self._tx, [version_id]).get(version_id) if version_id else None

    def _was_replaced_in(self, turn_id: int, version: Version) -> bool:
        """Two facts of one turn may both end an old one, but the second mustn't then replace the first."""
        successors = [version.successor_id] if version.successor_id else []
        return any(cite.turn_id == turn_id for cite in pages.cites_of(self._tx, successors))
