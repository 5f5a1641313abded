"""Reads the numbers of a text, whether in digits or in English words."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import count

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen""".split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_SMALL_ORDINALS = """first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth
    thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth""".split()
_CARDINALS = dict(zip(_SMALL, count())) | dict(zip(_TENS, count(20, 10)))
_ORDINALS = dict(zip(_SMALL_ORDINALS, count(1))) | {f"{ten[:-1]}ieth": _CARDINALS[ten] for ten in _TENS}
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "grand": 10**3, "k": 10**3, "lakh": 10**5}
_SCALES |= {"million": 10**6, "mil": 10**6, "mn": 10**6, "crore": 10**7}
_SCALES |= {"billion": 10**9, "bn": 10**9, "trillion": 10**12}
_SCALES |= {"тыс": 10**3, "тысяч": 10**3, "тысячи": 10**3, "млн": 10**6, "млрд": 10**9, "mio": 10**6}
_SCALES |= {"千": 10**3, "万": 10**4, "亿": 10**8}
# "5m" is metres or minutes as often as millions, unless it is money.
_MONEY_SCALES = {"m": 10**6, "mm": 10**6, "b": 10**9}
_WHOLE_WORDS = {"twice": "2", "thrice": "3", "half": "0.5", "½": "0.5", "¼": "0.25", "¾": "0.75"}
_OPENERS = {*_CARDINALS, *_ORDINALS, *_WHOLE_WORDS, "dozen", "hundred", "thousand", "million", "billion"}
_BEFORE_A_PRONOUN = frozenset(
    "the this that which no any some each every other another new old first second third last next".split()
)

_TOKEN = re.compile(
    r"\d{1,3}(?:[,'\u00a0\u202f]\d{3}){1,8}(?!\d)(?:\.\d{1,30})?"
    r"|\d{1,2}(?:,\d\d){1,4},\d{3}(?!\d)"
    r"|\d{1,3}(?:\.\d{3}){1,8},\d\d?(?!\d)"
    r"|[1-9]\d{0,2}(?:\.\d{3}){2,8}(?!\.?\d)"
    r"|(?<![\d,])\d{1,30},\d\d?(?!,?\d)"
    r"|\d{1,30}(?:\.\d{1,30})?|(?<![\w.])\.\d{1,30}"
    r"|[千万亿½¼¾]|[^\W\d_]+"
)
_RANGE_END = re.compile(r" ?(?:[-–]|to|and|or) ?[$€£]?\d[\d.]{0,30} ?([^\W\d]{1,9})\b")


@dataclass(frozen=True)
class Number:
    value: Decimal
    start: int
    stop: int
    # Other ways to take the same characters: "1.150" is also 1150, and "5m" also five million.
    readings: frozenset[Decimal] = frozenset()

    @property
    def values(self) -> frozenset[Decimal]:
        return self.readings | {self.value}


def stated_numbers(text: str) -> set[Decimal]:
    """The values of "forty-two", "75k", "1,150", "two and a half", "a dozen", "twice" and "third"."""
    return {number.value for number in numbers_in(text)}


def numbers_in(text: str) -> Iterator[Number]:
    tokens = list(_TOKEN.finditer(text))
    at = 0
    while at < len(tokens):
        word = tokens[at][0].lower()
        number, used = None, 1
        if word[-1].isdecimal() or word in _OPENERS:
            number, used = _read(text, _run(text, tokens[at : at + 24]))
        if number and not (used == 1 and at and _is_no_number(word, tokens[at - 1][0].lower())):
            yield number
        at += used


def _is_no_number(word: str, before: str) -> bool:
    if word == "second":
        return before in ("a", "per", "one") or before[-1].isdecimal()
    return word == "one" and before in _BEFORE_A_PRONOUN


def _run(text: str, tokens: Sequence[re.Match[str]]) -> Sequence[re.Match[str]]:
    """The leading tokens that only a space or a hyphen parts."""
    for at in range(1, len(tokens)):
        if text[tokens[at - 1].end() : tokens[at].start()] not in ("", " ", "-", "\u00a0"):
            return tokens[:at]
    return tokens


def _read(text: str, run: Sequence[re.Match[str]]) -> tuple[Number, int]:
    """The number that a run of tokens starts with, and how many of them it takes."""
    words = [token[0].lower() for token in run]
    start = run[0].start()
    value, used = _leading_value(words)
    number = Number(value, start, run[used - 1].end(), _other_readings(words[:used]))
    if words[0][-1].isdecimal() and used == 1 and (scale := _MONEY_SCALES.get("".join(words[1:2]))):
        if text[start - 1 : start] in ("$", "€", "£") or run[1][0] == "M":
            return Number(value * scale, start, run[1].end(), frozenset([value])), 2
        return replace(number, readings=number.readings | {value * scale}), 1
    shared = _RANGE_END.match(text, number.stop)  # As in "40-50k".
    if shared and (scale := (_SCALES | _MONEY_SCALES).get(shared[1].lower())):
        return replace(number, readings=number.readings | {value * scale}), used
    return number, used


def _leading_value(words: Sequence[str]) -> tuple[Decimal, int]:
    total, group, used = Decimal(0), Decimal(0), 0
    last_scale = room = 10**30  # What follows "twenty" must be under ten, and "hundred" under a hundred.
    while used < len(words):
        word, rest = words[used], list(words[used + 1 : used + 4])
        if not used and (word[-1].isdecimal() or word in _WHOLE_WORDS):
            group, room = Decimal(_WHOLE_WORDS.get(word) or _plain_digits(word)), 0
            used += word == "half" and rest[:1] == ["a"] and "".join(rest[1:2]) in _SCALES
        elif word in _ORDINALS and _ORDINALS[word] < room and not (used and word == "second" and rest):
            return total + group + _ORDINALS[word], used + 1
        elif word in _CARDINALS and _CARDINALS[word] < room:
            group, room = group + _CARDINALS[word], 10 if word in _TENS else 0
        elif word in _SCALES and _SCALES[word] < last_scale and (group or not used):
            group, room = (group or 1) * Decimal(_SCALES[word]), _SCALES[word]
            if room >= 1000:
                total, group, last_scale = total + group, Decimal(0), room
        elif word == "and" and rest[:2] == ["a", "half"]:
            group, room, used = group + Decimal("0.5"), 0, used + 2
        elif word == "point" and rest and rest[0] in _SMALL[:10] and words[0] in _CARDINALS:
            place = Decimal(1)
            while used + 1 < len(words) and words[used + 1] in _SMALL[:10]:
                used, place, room = used + 1, place / 10, 0
                group += place * _CARDINALS[words[used]]
        elif not (word == "and" and room >= 100 and rest and rest[0] in _CARDINALS):
            break
        used += 1
    return total + group, used


def _plain_digits(written: str) -> str:
    if re.search(r",\d\d?$", written) or written.count(".") > 1:
        return written.replace(".", "").replace(",", ".")
    return re.sub(r"[^\d.]", "", written)


def _other_readings(words: Sequence[str]) -> frozenset[Decimal]:
    if not words[0][-1].isdecimal():
        return frozenset()
    readings = {Decimal(_plain_digits(words[0]))}
    if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", words[0]):
        readings.add(Decimal(words[0].replace(".", "")))
    return frozenset(readings)
