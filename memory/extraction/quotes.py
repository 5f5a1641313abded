"""Checks each proposed fact against the turns that it cites."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from erstwhile.core import limits
from erstwhile.core.text import ERASED, shorten, storable
from erstwhile.core.times import now
from erstwhile.entities import names
from erstwhile.entities.names import Mention
from erstwhile.extraction import trust
from erstwhile.extractors.protocol import Evidence, ProposedFact, Window
from erstwhile.index.indexing import is_spoken
from erstwhile.language.bearing import Doubt, Quoted, Surroundings, doubt_about, doubt_about_task
from erstwhile.language.numbers import stated_numbers
from erstwhile.language.quoting import find_span
from erstwhile.language.terms import beginnings, terms
from erstwhile.store.page_tables import Cite, Rejection
from erstwhile.store.turns import StoredTurn

_LEAST_SUPPORT = 0.25
_MOST_QUOTES = 12
_ASKS = re.compile(
    r"[?？]$|^(?:did|does|do|is|are|has|have|can|what|when|who|where|how) (?:we|you|the|is|are|did)\b", re.I
)


@dataclass(frozen=True)
class Quote:
    number: int
    turn: StoredTurn
    start: int
    stop: int

    @property
    def text(self) -> str:
        return self.turn.content[self.start : self.stop]

    def in_its_turn(self) -> Quoted:
        turn = self.turn
        return Quoted(turn.content, self.start, self.stop, turn.role, turn.speaker, turn.local_day)

    def as_voice_of(self, fact: str) -> trust.Voice:
        return trust.Voice(
            self.turn,
            share=support(fact, self.text),
            asks=bool(_ASKS.search(self.in_its_turn().sentence)),
            gives_its_number=bool(stated_numbers(fact) & stated_numbers(self.text)),
        )


@dataclass(frozen=True, eq=False)
class Grounded:
    """A fact that passed, with its quotes in the order said, and the turn that asserted or accepted it."""

    proposed: ProposedFact
    quotes: Sequence[Quote]
    turn: StoredTurn

    def cites(self) -> list[Cite]:
        return [
            Cite(
                quote=quote.text,
                said_at=quote.turn.ordered_at,
                turn_id=quote.turn.id,
                start=quote.start,
                asserts=quote.turn.id == self.turn.id,
            )
            for quote in self.quotes
        ]


def support(text: str, *sources: str) -> float:
    """The share of a text's words that its sources have. A weak model can hang an invention on a real quote."""
    return _share(text, beginnings(*sources))


def _share(text: str, stems: set[str]) -> float:
    claimed = set(terms(text)) - {"user"}
    return sum(term[:4] in stems for term in claimed) / max(1, len(claimed))


def tidy(text: str | None, *, masks: bool, most: int = limits.FACT_CHARS) -> str:
    return shorten(storable("The reply", (text or "")[:most], most, mask=masks), most)


class QuoteCheck:
    """For one window. No extractor and no instructions can switch any of this off."""

    def __init__(self, turns: Sequence[StoredTurn], window: Window, extractor: str, *, masks: bool) -> None:
        self._numbered = {number: turn for number, turn in enumerate(turns, 1) if is_spoken(turn)}
        self._first_new = window.turns[0].number if window.turns else len(turns) + 1
        self._extractor, self._masks = extractor, masks
        known = [f"{name.partition('/')[2]}. {fact}" for name, fact in window.subjects.items()]
        said = [f"{turn.speaker or ''} {turn.content}" for turn in self._numbered.values()]
        self._around = Surroundings([(turn.speaker, turn.content) for turn in self._numbered.values()], known)
        self._turn_stems = {number: beginnings(turn.content) for number, turn in self._numbered.items()}
        self._on_one_line = {
            number: " ".join(turn.content.split()) for number, turn in self._numbered.items()
        }
        speakers = {turn.speaker or "" for turn in self._numbered.values()}
        self._stems = beginnings(*speakers, *known).union(*self._turn_stems.values())
        self._said = " ".join([*said, *known])

    def sort(self, proposed: Sequence[ProposedFact]) -> tuple[list[Grounded], list[Rejection]]:
        """The facts that pass, in the order said, and those that don't."""
        results = [self._check(fact) for fact in proposed] if self._numbered else []
        places = {turn.id: number for number, turn in self._numbered.items()}
        passed = [result for result in results if isinstance(result, Grounded)]
        failed = [result for result in results if isinstance(result, Rejection)]
        return sorted(passed, key=lambda fact: places[fact.turn.id]), failed

    def _check(self, fact: ProposedFact) -> Grounded | Rejection:
        text = self._tidy(fact.text)
        found = (quote for item in fact.evidence[:_MOST_QUOTES] if (quote := self._locate(item)))
        quotes = [quote for _, quote in sorted({(q.number, q.start, q.stop): q for q in found}.items())]
        if doubt := self._doubt(fact, text, quotes):
            return self._rejection(fact, text, quotes, doubt)
        basis, asserting = trust.credit(fact, [quote.as_voice_of(text) for quote in quotes])
        said = " ".join(quote.turn.content for quote in quotes)
        checked = replace(
            fact,
            text=text,
            kind="fact" if basis == "reported" else fact.kind,
            topic=self._tidy(fact.topic),
            evidence=[Evidence(quote.number, quote.text) for quote in quotes],
            rationale=fact.rationale if fact.lifted else self._if_borne_out(fact.rationale, self._said),
            previously=self._if_borne_out(fact.previously, said),
            about=[name for given in fact.about[: limits.SUBJECTS] if (name := self._if_named(given))],
            owner=self._if_named(fact.owner or ""),
            context=self._tidy(fact.context),
            basis=basis,
        )
        return Grounded(checked, quotes, asserting)

    def _doubt(self, fact: ProposedFact, text: str, quotes: Sequence[Quote]) -> Doubt | None:
        if not terms(text) or len(fact.text) > limits.FACT_CHARS:
            return Doubt("empty or too long", "")
        if not quotes:
            return Doubt("quote not found", "")
        if ERASED in text or any(ERASED in quote.text for quote in quotes):
            return Doubt("quotes erased text", "")
        if all(quote.turn.role != "user" for quote in quotes) and not trust.may_be_reported(fact):
            return Doubt("only the assistant said it", "")
        if quotes[-1].number < self._first_new:
            return Doubt("quotes only earlier turns", "")
        if fact.lifted and any(text in self._on_one_line[quote.number] for quote in quotes):
            return None
        # Other turns may supply a fact's subject, but the cited ones must supply something.
        is_rooted = any(_share(text, self._turn_stems[quote.number]) > 0 for quote in quotes)
        share = max(_share(each, self._stems) for each in (text, re.sub(r"\d", "", text)))
        if not is_rooted or share < _LEAST_SUPPORT:
            return Doubt("not supported by the conversation", "")
        quoted = [quote.in_its_turn() for quote in quotes]
        if fact.kind == "action_item":
            return doubt_about_task(text, quoted, self._around, is_open=fact.state in (None, "open"))
        return doubt_about(text, quoted, self._around)

    def _rejection(self, fact: ProposedFact, text: str, quotes: Sequence[Quote], doubt: Doubt) -> Rejection:
        given = fact.evidence[0] if fact.evidence else Evidence(0, "")
        turn = (
            quotes[-1].turn if quotes else self._numbered.get(given.turn, self._numbered[max(self._numbered)])
        )
        return Rejection(
            turn_id=turn.id,
            text=text,
            quote=quotes[-1].text if quotes else self._tidy(given.quote),
            reason=doubt.reason,
            detail=doubt.detail or None,
            extractor=self._extractor,
            rejected_at=now(),
        )

    def _locate(self, evidence: Evidence) -> Quote | None:
        """Models miscount turns, so a quote found in another turn is cited from there."""
        most = limits.FACT_CHARS + 1
        quote = storable("The quote", evidence.quote[:most], most, mask=False)

        def unlikeliness(number: int) -> tuple[bool, bool, int]:
            return number != evidence.turn, self._numbered[number].role != "user", abs(number - evidence.turn)

        for number in sorted(self._numbered, key=unlikeliness):
            if span := find_span(quote, self._numbered[number].content):
                return Quote(number, self._numbered[number], *span)
        return None

    def _if_borne_out(self, words: str | None, said: str) -> str | None:
        text = self._tidy(words)
        is_supported = bool(text) and _share(text, self._stems) >= _LEAST_SUPPORT
        numbers = stated_numbers(text)
        return text if is_supported and (not numbers or numbers <= stated_numbers(said)) else None

    def _if_named(self, given: str) -> str | None:
        """A subject, with the aliases that somebody used. A person or company that nobody named is left out."""
        mention = Mention.of(self._tidy(given))
        needed = 1 if mention.wing == names.PEOPLE else 0.5
        is_named = _share(mention.name, self._stems) >= needed or f" {mention.name}" in f" {self._said}"
        if not names.folded(mention.name) or not (
            is_named or mention.name == names.USER or mention.wing == names.TOPICS
        ):
            return None
        aliases = [alias for alias in mention.aliases if alias.casefold() in self._said.casefold()]
        return str(replace(mention, aliases=tuple(aliases)))

    def _tidy(self, text: str | None) -> str:
        return tidy(text, masks=self._masks)
