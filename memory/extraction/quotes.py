"""Checks each proposed fact against the turns that it cites."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from erstwhile.core import limits
from erstwhile.core.text import ERASED, storable
from erstwhile.extractors.protocol import Evidence, ProposedFact
from erstwhile.index.indexing import is_spoken
from erstwhile.language.quoting import find_quote
from erstwhile.language.terms import terms
from erstwhile.store.turns import StoredTurn

_LEAST_SUPPORT = 0.25


@dataclass(frozen=True)
class Grounded:
    """A fact, with each quote exactly as its turn has it, in the order of the turns."""

    proposed: ProposedFact
    quotes: Sequence[tuple[StoredTurn, str]]

    @property
    def turn(self) -> StoredTurn:
        """Where it was settled: the last turn quoted that is a person's."""
        return max((turn for turn, _ in self.quotes), key=lambda turn: (turn.role == "user", turn.position))


def support(text: str, *sources: str) -> float:
    """The share of a text's words that its sources have. A weak model can hang an invention on a real quote."""
    claimed = set(terms(text)) - {"user"}
    available = {term[:4] for source in sources for term in terms(source)}
    return sum(term[:4] in available for term in claimed) / max(1, len(claimed))


def numbers_in(text: str) -> set[str]:
    return {number.replace(",", "").lstrip("0") for number in re.findall(r"\d+(?:[.,]\d+)*", text)}


def _is_supported(text: str, cited: list[str], everything: list[str]) -> bool:
    """Earlier turns may supply a fact's subject, but the cited ones must supply something."""
    return (
        support(text, *cited) > 0
        and max(support(each, *everything) for each in (text, re.sub(r"\d", "", text))) >= _LEAST_SUPPORT
    )


def _checked_rationale(rationale: str | None, everything: list[str]) -> str | None:
    text = _tidy(rationale or "")
    is_borne_out = support(text, *everything) >= _LEAST_SUPPORT and numbers_in(text) <= numbers_in(
        " ".join(everything)
    )
    return text if is_borne_out else None


def ground(
    proposed: Sequence[ProposedFact], turns: Sequence[StoredTurn], first_new: int
) -> tuple[list[Grounded], Counter[str]]:
    """The facts that pass, in the order said, and how many failed for each reason."""
    numbered = {number: turn for number, turn in enumerate(turns, 1) if is_spoken(turn)}
    everything = [f"{turn.speaker or ''} {turn.content}" for turn in numbered.values()]
    grounded: list[Grounded] = []
    rejected: Counter[str] = Counter()
    for fact in proposed:
        located = sorted({found for item in fact.evidence if (found := _locate(item, numbered))})
        text = _tidy(fact.text)
        if not terms(text) or len(fact.text) > limits.FACT_CHARS:
            rejected["empty or too long"] += 1
        elif not located:
            rejected["quote not found"] += 1
        elif ERASED in text or any(ERASED in quote for _, quote in located):
            rejected["quotes erased text"] += 1
        elif all(numbered[number].role != "user" for number, _ in located):
            rejected["only the assistant said it"] += 1
        elif located[-1][0] <= first_new:
            rejected["quotes only earlier turns"] += 1
        elif not fact.lifted and not _is_supported(
            text, [numbered[n].content for n, _ in located], everything
        ):
            rejected["not supported by the conversation"] += 1
        else:
            evidence = [Evidence(number, quote) for number, quote in located]
            rationale = fact.rationale if fact.lifted else _checked_rationale(fact.rationale, everything)
            checked = replace(
                fact, text=text, topic=_tidy(fact.topic), rationale=rationale, evidence=evidence
            )
            grounded.append(Grounded(checked, [(numbered[number], quote) for number, quote in located]))
    return sorted(grounded, key=lambda fact: fact.turn.position), rejected


def _tidy(text: str) -> str:
    return " ".join(storable("The fact", text[: limits.FACT_CHARS], limits.FACT_CHARS).split())


def _locate(evidence: Evidence, numbered: dict[int, StoredTurn]) -> tuple[int, str] | None:
    """Models miscount turns, so a quote found in another turn is cited from there."""
    quote = storable("The quote", evidence.quote[: limits.FACT_CHARS + 1], limits.FACT_CHARS + 1)
    for number in sorted(numbered, key=lambda n: (n != evidence.turn, numbered[n].role != "user", -n)):
        if found := find_quote(quote, numbered[number].content):
            return number, found
    return None
