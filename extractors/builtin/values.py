"""Finds the parts of a statement that could change: amounts, times, days and names."""

import re
from dataclasses import dataclass

from erstwhile.extractors.builtin.dates import RESOLVED, WEEKDAYS
from erstwhile.language.terms import terms
from erstwhile.language.word_classes import MONTHS, STOP_WORDS

_MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in MONTHS["en"])
_NUMBER_WORDS = "two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|fifteen|twenty|thirty|forty|fifty"
_VALUE = re.compile(
    rf"(?P<money>[$€£¥]\s?\d[\d,.]*(?<![.,])[km]?\b|\d[\d,.]*[km]?\s?(?:dollars|euros|pounds|usd|eur|gbp|bucks|quid)\b)"
    r"|(?P<percent>\d[\d.]*\s?(?:%|percent\b))"
    r"|(?P<clock>\b\d\d?:\d\d(?:\s?[ap]m)?\b|\b\d\d?\s?[ap]m\b|\bnoon\b)"
    rf"|(?P<date>\b\d\d?(?:st|nd|rd|th)? (?:of )?(?:{_MONTH})\b|\b(?:{_MONTH})\.? \d\d?(?:st|nd|rd|th)?\b"
    rf"|\b\d{{4}}-\d\d-\d\d\b"
    rf"|\b\d\d?(?:st|nd|rd|th)\b|\b(?:{'|'.join(name for name in MONTHS['en'] if name != 'may')})\b)"
    rf"|(?P<weekday>\b(?:{'|'.join(WEEKDAYS)})s?\b)"
    r"|(?P<address>\b[\w.+-]+@[\w.-]+\w|\b[a-z][\w-]+\.[a-z]{2,4}\b)"
    rf"|(?P<number>\b[\w-]*\d(?:[\w,.-]*\w)?|\b(?:{_NUMBER_WORDS})\b)"
    r"|(?P<name>(?-i:\b[a-z]?[A-ZÀ-ÞА-Я][\w&'’-]*(?: [A-ZÀ-ÞА-Я][\w&'’-]*)*))",
    re.IGNORECASE,
)
_SYNONYMS = {"mum": "mother", "mom": "mother", "dad": "father", "prod": "product", "dev": "develop"}
_INTERCHANGEABLE = [
    {"number", "money"},
    {"number", "percent"},
    {"number", "clock"},
    {"name", "address"},
    {"date", "weekday"},
]


@dataclass(frozen=True)
class Value:
    type: str
    text: str
    start: int
    terms: frozenset[str]


def roots(text: str) -> list[str]:
    """Terms cut short, so that "tracks" meets "tracker"."""
    found = (_SYNONYMS.get(term, term) for term in terms(text))
    return [term[:5] if term.isalpha() else term for term in found]


def values_in(text: str, *, with_opening_name: bool = False) -> list[Value]:
    """A capital at the start of a sentence proves no name."""
    found = []
    for match in _VALUE.finditer(RESOLVED.sub(lambda added: " " * len(added[0]), text)):
        kind, words, start = str(match.lastgroup), match[0], match.start()
        if kind == "name" and re.search(r"(?:^|(?<![DM]r)(?<!Mrs)(?<![MS][st])[.!?]\s+)\W*$", text[:start]):
            first, _, rest = words.partition(" ")
            if first.lower() in STOP_WORDS or not (
                rest or with_opening_name or first[1:] != first[1:].lower()
            ):
                words, start = rest, start + len(first) + 1
        if kind == "name":  # "I" is capitalised too.
            words = re.sub(r"(?:^| )I(?:['’]\w+)?\b(?= |$)", "", words).strip()
        if key := frozenset(roots(words)):
            found.append(Value(kind, words, start, key))
    return found


def are_alike(one: Value, other: Value) -> bool:
    """Whether one could stand in the other's place."""
    types = {one.type, other.type}
    return len(types) == 1 or types in _INTERCHANGEABLE
