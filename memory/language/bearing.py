"""Checks that the words quoted for a fact bear it out."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from erstwhile.language.numbers import numbers_in
from erstwhile.language.terms import terms


@dataclass(frozen=True)
class Quoted:
    """A quote, as a span of the whole turn."""

    content: str
    start: int
    stop: int
    role: str
    speaker: str | None
    said_on: date


@dataclass(frozen=True)
class Surroundings:
    """What else the model saw: other turns as speaker and text, and known names and facts."""

    turns: Sequence[tuple[str | None, str]] = ()
    known: Sequence[str] = ()


@dataclass(frozen=True)
class Doubt:
    """`reason` is a fixed phrase without anybody's words; `detail` is the word or number at fault."""

    reason: str
    detail: str


def doubt_about(text: str, quotes: Sequence[Quoted], around: Surroundings) -> Doubt | None:
    """Why the quotes don't bear the fact out, if they plainly don't."""
    said = [quote.content[max(0, quote.start - 200) : quote.stop + 200] for quote in quotes]
    if not any(terms(quote.content[quote.start : quote.stop]) for quote in quotes):
        return Doubt("the quote says nothing of it", "")
    stated = {value for words in said for number in numbers_in(words) for value in number.values}
    for number in numbers_in(text):
        if not number.values & stated:
            return Doubt("a number is not in the quote", text[number.start : number.stop])
    return None
