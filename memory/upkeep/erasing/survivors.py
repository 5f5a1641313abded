"""Takes erased words out of what was made from them: other facts, their labels, rejections and entities."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence

from erstwhile.core.slugs import slug_for, title_of
from erstwhile.core.text import ERASED
from erstwhile.history.claims import MANUAL, Claim
from erstwhile.language.bearing import Quoted, Surroundings, doubt_about
from erstwhile.language.terms import terms, topic_words
from erstwhile.store import entities, erasure, pages, rejections, turns
from erstwhile.store.database import Tx
from erstwhile.store.page_tables import Cite
from erstwhile.store.pages import Version
from erstwhile.upkeep.erasing.loss import Loss
from erstwhile.upkeep.erasing.telling_words import telling

Leaks = Callable[[str], bool]
_TURNS_AROUND = 10


class Survivors:
    """Made once the erased rows are gone. A word is gone if nobody says or writes it in what is left."""

    def __init__(self, tx: Tx, loss: Loss, related: Collection[int]) -> None:
        """`related` are the pages whose versions stood beside, against or on what was erased."""
        self._tx, self._loss, self._related = tx, loss, related
        self._chains: defaultdict[int, list[Version]] = defaultdict(list)
        for version in pages.all_versions(tx):
            if version.type == "fact":
                self._chains[version.page_id].append(version)
        self._erased = set(terms(loss.text())) - set(terms(ERASED))
        candidates = telling(self._erased)
        self.gone = candidates - erasure.still_written(tx, candidates) - self._given_by_hand()

    def leaks(self, text: str) -> bool:
        return not self.gone.isdisjoint(terms(text)) or bool(
            self._loss.names and self._loss.names.spans(text)
        )

    def forget(self) -> set[int]:
        """Returns the versions that must be indexed again."""
        changed = set(self._loss.touched)
        for page_id, chain in self._chains.items():
            if page_id in self._related or self.leaks("\n".join(map(_everything_in, chain))):
                self._forget_in_page(chain)
                changed |= {version.id for version in chain}
        for conflict in pages.all_conflicts(self._tx):
            is_changed = conflict.first_id in changed or conflict.second_id in changed
            reason = conflict.reason or ""
            if self.leaks(reason) or (is_changed and not self._erased.isdisjoint(terms(reason))):
                pages.add_conflict(self._tx, conflict.first_id, conflict.second_id, None)
        erasure.delete_rejections(
            self._tx,
            [
                each
                for each in rejections.newest_first(self._tx)
                if each.turn_id in self._loss.redacted
                or each.turn_id in self._loss.turns
                or self.leaks(f"{each.text}\n{each.quote}\n{each.detail or ''}")
            ],
        )
        erasure.forget_errors(self._tx, self.leaks)
        return changed - self._loss.versions.keys()

    def _given_by_hand(self) -> set[str]:
        facts = [v for chain in self._chains.values() for v in chain if v.extractor == MANUAL]
        subjects = entities.subjects_of(self._tx, [fact.id for fact in facts])
        named = entities.by_id(self._tx, {id_ for ids in subjects.values() for id_ in ids}).values()
        return set(terms("\n".join([*(fact.content for fact in facts), *(entity.name for entity in named)])))

    def _forget_in_page(self, chain: Sequence[Version]) -> None:
        cites = pages.cites_of(self._tx, [version.id for version in chain])
        is_related = chain[0].page_id in self._related
        borrowed = (self._erased if is_related else set()) - set(terms("\n".join(c.quote for c in cites)))
        for version in chain:
            own = [cite for cite in cites if cite.version_id == version.id]
            if version.extractor != MANUAL and own and self._rests_on_erased_words(version, own, borrowed):
                version.content = " ".join(dict.fromkeys(cite.quote for cite in own))
                version.digest = Claim(version).fingerprinted().version.digest
                version.details = {
                    name: value for name, value in version.details.items() if name != "completed"
                }
                erasure.rewrite_version(self._tx, version.id, content=version.content, digest=version.digest)
        borrowed -= set(terms("\n".join(version.content for version in chain)))
        self._forget_labels(chain, borrowed)

    def _rests_on_erased_words(self, version: Version, cites: Sequence[Cite], borrowed: set[str]) -> bool:
        stated = set(terms(version.content))
        if stated & self.gone or (version.details.get("completed") and stated & borrowed):
            return True
        return version.id in self._loss.weakened and self._is_in_doubt(version, cites)

    def _is_in_doubt(self, version: Version, cites: Sequence[Cite]) -> bool:
        if not all(cite.turn_id for cite in cites):
            return False
        cited = turns.turns_by_id(self._tx, {cite.turn_id or 0 for cite in cites})
        quotes = [
            Quoted(turn.content, span.start, span.stop, turn.role, turn.speaker, turn.local_day)
            for cite in cites
            if (span := cite.span_in((turn := cited[cite.turn_id or 0]).content))
        ]
        beside = [
            (other.speaker, other.content)
            for turn in list(cited.values())[:_TURNS_AROUND]
            for other in turns.turn_range(
                self._tx, turn.session_id, turn.position - _TURNS_AROUND, turn.position + 1
            )
        ]
        subjects = entities.by_id(self._tx, entities.subjects_of(self._tx, [version.id])[version.id]).values()
        known = [entity.name for entity in subjects]
        return doubt_about(version.content, quotes, Surroundings(beside, known)) is not None

    def _forget_labels(self, chain: Sequence[Version], borrowed: set[str]) -> None:
        def gives_away(label: str | None) -> bool:
            return bool(label) and (self.leaks(label or "") or not borrowed.isdisjoint(terms(label or "")))

        slug, last = chain[0].slug, chain[-1]
        named_by_caller = any(version.number == 1 and version.extractor == MANUAL for version in chain)
        if self.leaks(title_of(slug)) or (
            telling(borrowed) & set(terms(title_of(slug))) and not named_by_caller
        ):
            name = topic_words(last.content.replace(ERASED, " "))
            slug = pages.free_slug(self._tx, slug_for(last.kind or "fact", name))
            erasure.rename_page(self._tx, last.page_id, slug)
        for version in chain:
            is_renamed = slug != version.slug or self.leaks(version.title)
            erasure.rewrite_version(
                self._tx,
                version.id,
                title=title_of(slug) if is_renamed else version.title,
                details={
                    name: value
                    for name, value in version.details.items()
                    if name not in ("topic", "context") or not gives_away(value)
                },
                **dict.fromkeys(
                    name for name in ("reason", "rationale") if gives_away(getattr(version, name))
                ),
            )


def _everything_in(version: Version) -> str:
    labels = (version.reason, version.rationale, version.details.get("topic"), version.details.get("context"))
    return "\n".join(filter(None, [version.content, version.title, title_of(version.slug), *labels]))
