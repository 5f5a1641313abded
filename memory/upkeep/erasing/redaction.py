"""Takes erased facts' words out of the turns that state or repeat them, and leaves the rest."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace

from erstwhile.history.outdated_spans import overlap, sentences
from erstwhile.history.repeats import ECHO_DISTANCE
from erstwhile.language.terms import fold, terms
from erstwhile.store import erasure, pages, turns
from erstwhile.store.database import Tx
from erstwhile.store.page_tables import Cite
from erstwhile.store.pages import Version
from erstwhile.store.turns import StoredTurn
from erstwhile.upkeep.erasing.blanking import blanked, blanked_throughout, joined, words_with
from erstwhile.upkeep.erasing.loss import Loss
from erstwhile.upkeep.erasing.telling_words import Nearness, Secret

FindSpans = Callable[[str], Sequence[range]]
_HINT_CHARS = 3  # A stem shares at least this much with its word.


class Redaction:
    """Made while the facts still have their quotes. Without `whole_sessions`, only nearby turns lose lone words."""

    def __init__(
        self, tx: Tx, loss: Loss, doomed: Iterable[Version], *, whole_sessions: bool = False
    ) -> None:
        self._tx, self._loss, self._whole_sessions = tx, loss, whole_sessions
        facts = {version.id: version for version in doomed if version.type == "fact"}
        cites = _by_version(pages.cites_of(tx, facts))
        cited = turns.turns_by_id(tx, {c.turn_id for each in cites.values() for c in each if c.turn_id})
        held = _held_terms(tx, loss) if facts else set()
        self._quotes: defaultdict[int, list[tuple[str, Secret]]] = defaultdict(list)
        self._sources: defaultdict[tuple[Secret, int], list[int]] = defaultdict(list)
        self._by_term: defaultdict[str, set[Secret]] = defaultdict(set)
        for fact in facts.values():
            quotes = [cite.quote for cite in cites[fact.id]]
            secret = Secret.of(fact.content, "\n".join([fact.rationale or "", *quotes]), held)
            loss.quotes += quotes
            for term in secret.stated | secret.telling:
                self._by_term[term].add(secret)
            for cite in (cite for cite in cites[fact.id] if cite.turn_id):
                source = cited[cite.turn_id or 0]
                self._quotes[source.id].append((cite.quote, secret))
                self._sources[secret, source.session_id].append(source.position)
        self._sessions = {session_id for _, session_id in self._sources}
        self._hints = re.compile("|".join({re.escape(term[:_HINT_CHARS]) for term in self._by_term}) or "$^")
        self.has_secrets = bool(facts)

    def of_turn(self, turn: StoredTurn, names_in: FindSpans = lambda text: ()) -> None:
        text, named = turn.content, names_in(turn.content)
        self.of_metadata(turn, names_in)
        is_near = turn.session_id in self._sessions
        # What a person says in another session is theirs. The assistant may be reciting its memory.
        repeats = is_near or named or (turn.role != "user" and self._hints.search(fold(text)))
        words = list(self._given_away(text, turn, named)) if repeats else []
        if not (words or named or turn.id in self._quotes):
            return
        cites = [
            cite for cite in pages.cites_in(self._tx, [turn.id]) if cite.version_id not in self._loss.versions
        ]
        facts = pages.versions_by_id(self._tx, {cite.version_id for cite in cites})
        kept = [(cite.span_in(text), set(terms(facts[cite.version_id].content))) for cite in cites]
        hidden = list(named)
        for quote, secret in self._quotes.get(turn.id, ()):
            for span in (range(*match.span()) for match in re.finditer(re.escape(quote), text)):
                hidden += _outside(span, joined(text, (other for other, _ in kept)))
                words += words_with(text, span, secret.own)
        for word in words:
            said = set(terms(text[word.start : word.stop]))
            if not any(overlap(word, span) and said <= stated for span, stated in kept):
                hidden.append(word)
        if hidden:
            self._rewrite(turn, joined(text, hidden), cites)

    def of_metadata(self, turn: StoredTurn, names_in: FindSpans = lambda text: ()) -> None:
        def spans_in(text: str) -> list[range]:
            quoted = (re.finditer(re.escape(quote), text) for quote, _ in self._quotes.get(turn.id, ()))
            whole = [range(*match.span()) for matches in quoted for match in matches]
            return [*whole, *(named := names_in(text)), *self._given_away(text, turn, named)]

        if turn.extra and (extra := blanked_throughout(turn.extra, spans_in)) != turn.extra:
            turn.extra = extra
            turns.update_turn(self._tx, turn.id, extra=extra)
            self._loss.redacted[turn.id] = turn

    def of_facts_metadata(self) -> None:
        """An imported fact has metadata of its own."""
        for fact in pages.all_versions(self._tx) if self.has_secrets else ():
            if (held := fact.details.get("metadata")) and fact.id not in self._loss.versions:
                left = blanked_throughout(held, lambda text: self._given_away(text, None, ()))
                if left != held:
                    erasure.rewrite_version(self._tx, fact.id, details=fact.details | {"metadata": left})

    def _given_away(self, text: str, turn: StoredTurn | None, named: Sequence[range]) -> Iterator[range]:
        for span in sentences(text):
            sentence = text[span.start : span.stop]
            said, is_named = set(terms(sentence)), any(overlap(span, name) for name in named)
            hidden: set[str] = set()
            for secret in {secret for term in said for secret in self._by_term.get(term, ())}:
                hidden |= secret.given_away_by(sentence, said, self._nearness(secret, turn, is_named))
            yield from words_with(text, span, hidden)

    def _nearness(self, secret: Secret, turn: StoredTurn | None, is_named: bool) -> Nearness:
        if not turn:
            return Nearness.ELSEWHERE
        distances = [turn.position - at for at in self._sources.get((secret, turn.session_id), ())]
        if any(0 <= distance <= ECHO_DISTANCE for distance in distances):
            return Nearness.ECHO
        return Nearness.SESSION if is_named or (distances and self._whole_sessions) else Nearness.ELSEWHERE

    def _rewrite(self, turn: StoredTurn, hidden: Sequence[range], kept: Sequence[Cite]) -> None:
        text, content = turn.content, blanked(turn.content, hidden)
        turns.update_turn(self._tx, turn.id, content=content)
        for cite in kept:
            quote = blanked(text, hidden, span) if (span := cite.span_in(text)) else cite.quote
            start = content.find(quote, max(0, len(blanked(text, hidden, range(span.start))) - len(quote)))
            erasure.rewrite_cite(self._tx, cite.id, quote=quote, start=start if start >= 0 else None)
            self._loss.touched.add(cite.version_id)
        self._loss.redacted[turn.id] = replace(turn, content=content)


def _outside(span: range, others: Sequence[range]) -> Iterator[range]:
    at = span.start
    for other in (other for other in others if overlap(span, other)):
        yield range(at, other.start)
        at = other.stop
    yield range(at, span.stop)


def _by_version(cites: Collection[Cite]) -> defaultdict[int, list[Cite]]:
    grouped = defaultdict(list)
    for cite in cites:
        grouped[cite.version_id].append(cite)
    return grouped


def _held_terms(tx: Tx, loss: Loss) -> set[str]:
    """The speakers' names, and what surviving facts state on the strength of their own quotes."""
    facts = {v.id: v for v in pages.all_versions(tx) if v.type == "fact" and v.id not in loss.versions}
    held = set(terms(" ".join(turns.speakers(tx))))
    for version_id, cites in _by_version(pages.cites_of(tx, facts)).items():
        held |= set(terms(facts[version_id].content)) & set(terms("\n".join(cite.quote for cite in cites)))
    return held
