"""A fact beside what was said for it: what the checks of `bearing` read, and what they return."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from erstwhile.language.bearing.clauses import (
    Word,
    clause_around,
    keys_in,
    keys_of,
    sentence_around,
    word_set,
    words_in,
)
from erstwhile.language.word_classes import STOP_WORDS

# How much of a long turn is read closely: on each side of a quote, or at each end of another turn.
_NEARBY = 3_000

_FOREIGN = word_set(
    """der das und ist ich nicht ein eine einen mit wir hat habe des im fur von zu auf kein keine keinen sind
    wird mein meine nutzer benutzer el los las es una que por con para del mi soy tengo estoy usuario y en
    la de le les je est et une du pas ne suis il nous utilisateur di che non sono ho utente um uma nao eu
    em chez depuis avec pour dans het een ik niet och jag inte nie jest sie bir"""
)
_ENGLISH = (STOP_WORDS - word_set("a am an in so was no do me on i d m s t re ve im")) | {"will", "user"}
_MAYBE_ENGLISH = re.compile(r"\b(?:an?|in|on|no|was|\w{2,30}(?:s|ed|ing|ly))\b|\w[_/]\w", re.IGNORECASE)


@dataclass(frozen=True)
class Quoted:
    """A quote, as a span of the whole turn."""

    content: str
    start: int
    stop: int
    role: str
    speaker: str | None
    said_on: date

    @cached_property
    def words(self) -> str:
        return self.content[self.start : self.stop]

    @cached_property
    def clause(self) -> str:
        return clause_around(self.content, self.start, self.stop)

    @cached_property
    def sentence(self) -> str:
        return sentence_around(self.content, self.start, self.stop)

    @cached_property
    def nearby(self) -> str:
        return self.content[max(0, self.start - _NEARBY) : self.stop + _NEARBY]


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


@dataclass(frozen=True)
class QuotedFact:
    """A fact with its quotes, of which there is at least one, in the order said."""

    text: str
    quotes: Sequence[Quoted]
    around: Surroundings

    @cached_property
    def words(self) -> list[Word]:
        return words_in(self.text)

    @cached_property
    def keys(self) -> set[str]:
        return keys_of(self.words)

    @cached_property
    def clauses(self) -> str:
        return "\n\n".join(quote.clause for quote in self.quotes)

    @cached_property
    def sentences(self) -> str:
        return "\n\n".join(dict.fromkeys(quote.sentence for quote in self.quotes))

    @cached_property
    def context(self) -> list[str]:
        """Every text from which the fact may have been completed."""
        others = [*(text for _, text in self.around.turns), *self.around.known]
        return [*(quote.nearby for quote in self.quotes), *map(both_ends, others), *self.speakers]

    @cached_property
    def speakers(self) -> list[str]:
        names = [*(quote.speaker for quote in self.quotes), *(name for name, _ in self.around.turns)]
        return [name for name in dict.fromkeys(names) if name]

    @cached_property
    def in_english(self) -> bool:
        return is_english(self.text) and is_english(self.sentences)

    @cached_property
    def is_translated(self) -> bool:
        return is_english(self.text) != is_english(self.sentences)

    def shares(self, text: str) -> set[str]:
        return self.keys & keys_in(text)


def both_ends(text: str) -> str:
    return text if len(text) <= 2 * _NEARBY else f"{text[:_NEARBY]}\n\n{text[-_NEARBY:]}"


def is_english(text: str) -> bool:
    """Names and code count for neither side, so a few words with no sign of a language pass as English."""
    words = words_in(text)
    english = sum((word.plain in _ENGLISH and word.plain.isascii()) or word.text == "I" for word in words)
    foreign = sum(
        (word.plain in _FOREIGN and (word.text.islower() or not word.start))
        or (not word.text.isascii() and not word.text[0].isupper() and not re.search("['’]", word.text))
        for word in words
    )
    if english or foreign:
        return foreign <= english
    return sum(word.text.islower() for word in words) < (7 if _MAYBE_ENGLISH.search(text) else 3)
