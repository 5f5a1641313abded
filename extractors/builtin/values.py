"""Finds the parts of a statement that could change: amounts, times, days and names."""

import re
from dataclasses import dataclass
from datetime import date

from erstwhile.extractors.builtin import lexicon
from erstwhile.language.dates import WEEKDAYS, dates_in
from erstwhile.language.terms import terms
from erstwhile.language.word_classes import STOP_WORDS

_NUMBERS = (
    "two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|twenty|"
    "(?:thir|four|for|fif|six|seven|eigh|nine)t(?:een|y)"
)
_NAME = r"[a-z]?[A-ZÀ-Þ](?:[\w&+-]|['’](?!s\b)|\.(?=\w))*"
_VALUE = re.compile(
    r"(?P<money>[$€£¥] ?\d[\d,.]*(?<![.,])[km]?\b|\b\d[\d,.]*[km]? ?(?:dollars|euros|pounds|usd|eur|gbp)\b)"
    r"|(?P<percent>\b\d[\d.]* ?(?:%|percent\b))"
    r"|(?P<clock>\b\d\d?:\d\d(?: ?[ap]m)?\b|\b\d\d? ?[ap]m\b|\bnoon\b)"
    rf"|(?P<date>\b(?:{'|'.join(WEEKDAYS)})s?\b)"
    r"|(?P<address>(?<![\w.+-])(?:#[a-z][\w-]+|[\w.+-]+@[\w.-]+\w|[a-z][\w-]+\.[a-z]{2,4}\b))"
    rf"|(?P<street>(?<=at )\d+[a-z]? (?-i:{_NAME}(?: {_NAME})+))"
    rf"|(?P<number>(?<![\w-])[a-z-]*\d(?:[\w,.-]*\w)?(?: \d{{2,4}}\b)*|\b(?:{_NUMBERS})\b)"
    rf"|(?P<name>(?-i:\b(?!I\b)(?:(?:Mrs?|Ms|Dr|St|Prof)\. )?{_NAME}(?: (?:& )?(?!I\b){_NAME})*))",
    re.IGNORECASE,
)
_WHEN_TOLD = re.compile(r"today|tonight|yesterday|ago|^last|^this", re.IGNORECASE)
_PHRASE_END = re.compile(r"[,;.!]| (?:but|because|since|and (?:now|i|we)|when|as|any ?more|lately|now)\b")


@dataclass(frozen=True)
class Value:
    type: str
    start: int
    stop: int
    terms: frozenset[str]


def content_of(text: str) -> set[str]:
    """The stems that say what a text is about."""
    return set(terms(text)) - lexicon.LIGHT


def first_phrase(text: str) -> str:
    return _PHRASE_END.split(text, maxsplit=1)[0]


def undated(text: str, today: date) -> str:
    """Keeps a date that is part of a name, as in "the March invoice"."""
    for mention in reversed(dates_in(text, today)):
        if mention.precision == "day" or mention.relative or not re.match(r" [a-z]", text[mention.stop :]):
            text = text[: mention.start] + text[mention.stop :]
    return text


def values_in(text: str, today: date) -> list[Value]:
    """In order. A capital at the start of a sentence proves no name, and "yesterday" only dates the news."""
    found, rest_of_text = [], text
    for mention in dates_in(text, today):
        phrase = text[mention.start : mention.stop]
        rest_of_text = rest_of_text[: mention.start] + "·" * len(phrase) + rest_of_text[mention.stop :]
        if not _WHEN_TOLD.search(phrase):
            found.append(Value("date", mention.start, mention.stop, frozenset(terms(phrase) or [phrase])))
    for match in _VALUE.finditer(rest_of_text):
        kind, start = str(match.lastgroup), match.start()
        if kind == "name" and re.search(r"(?:^|[.!?:] )\W*$", text[:start]):
            first, _, rest = match[0].partition(" ")
            if first.lower() in STOP_WORDS or not (rest or first[1:] != first[1:].lower()):
                start += len(first) + 1
        if key := frozenset(terms(re.sub(r"^v(?=\d)", "", text[start : match.end()]))):
            found.append(
                Value("name" if kind == "address" and "@" not in match[0] else kind, start, match.end(), key)
            )
    return sorted(found, key=lambda value: value.start)
