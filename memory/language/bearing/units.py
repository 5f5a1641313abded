"""Reads the unit that goes with a number, how often something recurs, and times of day."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from erstwhile.language.numbers import Number, numbers_in

# For each kind of measure, the size of each unit and the ways to write it.
_MEASURES = {
    "dollar": {"1": "$ usd dollar buck доллар", "0.01": "¢ cent"},
    "euro": {"1": "€ eur euro евро", "0.01": "cent"},
    "sterling": {"1": "£ gbp pound quid", "0.01": "p pence"},
    "yen": {"1": "¥ jpy yen cny yuan rmb"},
    "rupee": {"1": "₹ inr rupee"},
    "rouble": {"1": "₽ rub rouble ruble руб рублей рубля"},
    "franc": {"1": "chf franc"},
    "share": {"1": "% percent pct"},
    "time": {
        "0.001": "ms millisecond",
        "1": "s sec second",
        "60": "m min minute",
        "3600": "h hr hour",
        "86400": "d day night",
        "604800": "wk week",
        "1209600": "fortnight",
    },
    "calendar": {"1": "mo month", "3": "quarter", "12": "y yr year", "120": "decade"},
    "mass": {
        "0.000001": "mcg µg μg microgram",
        "0.001": "mg milligram мг",
        "1": "g gram",
        "1000": "kg kilo kilogram кг",
        "28.35": "oz ounce",
        "453.6": "lb pound",
    },
    "length": {
        "0.001": "mm millimetre millimeter",
        "0.01": "cm centimetre centimeter",
        "1": "m metre meter",
        "1000": "km kilometre kilometer км",
        "0.0254": "inch inche",
        "0.3048": "ft foot feet",
        "1609": "mi mile",
    },
    "volume": {"0.001": "ml millilitre milliliter", "1": "l litre liter", "3.785": "gallon"},
    "data": {
        "1": "kb kib kilobyte",
        "1e3": "mb mib megabyte",
        "1e6": "gb gib gig gigabyte",
        "1e9": "tb terabyte",
    },
    "celsius": {"1": "°c celsius"},
    "fahrenheit": {"1": "°f fahrenheit"},
}
CURRENCIES = frozenset(["dollar", "euro", "sterling", "yen", "rupee", "rouble", "franc"])
Unit = tuple[str, Decimal]
_UNITS: dict[str, set[Unit]] = {}
for _kind, _sizes in _MEASURES.items():
    for _size, _spellings in _sizes.items():
        for _spelling in _spellings.split():
            _UNITS.setdefault(_spelling, set()).add((_kind, Decimal(_size)))

_BEFORE = re.compile(r"([$€£¥₹₽]|\b(?:usd|eur|gbp|chf|inr|jpy)) ?$", re.IGNORECASE)
_AFTER = re.compile(r"\+?[ \u00a0-]?(?:more |business |working )?([$€£¥₹₽¢%]|°?[^\W\d_]+)")
_UNCOUNTED = re.compile(r"\b(half )?an? (\w+)( and a half)?", re.IGNORECASE)
_PERIOD = re.compile(
    r"(?:\b(?:an?|per|each|every) |/ ?)(hour|hr|day|night|morning|evening|week|month|mo|quarter|year|yr|annum)\b"
    r"(?! (?:ago|from|later|early|late|before|after|and a))"
    r"|(?<![-\w])(hourly|daily|nightly|weekly|monthly|quarterly|yearly|annual(?:ly)?)\b",
    re.IGNORECASE,
)
_PERIODS = {"h": "hour", "d": "day", "ni": "day", "mor": "day", "e": "day", "w": "week", "mo": "month"}
_PERIODS |= {"q": "quarter", "y": "year", "a": "year"}
_CLOCK = re.compile(
    r"(?<![\d:.])(?P<hour>[01]?\d|2[0-4])(?:(?::|\.(?=\d\d ?[ap]\.?m))(?P<minute>[0-5]\d)(?![:\d])|(?= ?[ap]\.?m\b))"
    r"(?: ?(?P<half>[ap])\.?m\b)?",
    re.IGNORECASE,
)
_DAY = 24 * 60


@dataclass(frozen=True)
class Amount:
    number: Number
    units: frozenset[Unit]  # Several, if the word is ambiguous, as "pounds" is.
    noun: str  # The word after the number, in the singular.

    def equals(self, other: "Amount") -> bool:
        """The same number in units that may be the same, or the same measure in other units."""
        if self.kinds & CURRENCIES and 0 < max(self.number.values) * 1000 <= other.number.value:
            return False  # "$75" is not "75k".
        if self.number.values & other.number.values and (
            not self.units or not other.units or self.units & other.units
        ):
            return True
        return any(
            kind == other_kind
            and size != other_size
            and abs(self.number.value * size - other.number.value * other_size) * 40
            <= self.number.value * size
            for kind, size in self.units
            for other_kind, other_size in other.units
        )

    @property
    def kinds(self) -> set[str]:
        return {kind for kind, _ in self.units}


def amounts_in(text: str) -> list[Amount]:
    found = []
    for number in numbers_in(text):
        before = _BEFORE.search(text[max(0, number.start - 5) : number.start])
        after = _AFTER.match(text, number.stop)
        noun = after[1].lower() if after else ""
        units = _units_named(before[1].lower()) if before else _units_named(noun)
        found.append(Amount(number, units, noun.removesuffix("s")))
    return found


def uncounted_amounts(text: str) -> Iterator[Amount]:
    """Such as "an hour and a half", where the article is the number."""
    for match in _UNCOUNTED.finditer(text):
        value = Decimal("0.5" if match[1] else "1.5" if match[3] else "1")
        if units := _units_named(match[2].lower()):
            yield Amount(Number(value, *match.span()), units, match[2].lower())


def _units_named(word: str) -> frozenset[Unit]:
    return frozenset(_UNITS.get(word) or _UNITS.get(word.removesuffix("s") if len(word) > 2 else "") or ())


def periods_in(text: str) -> dict[str, str]:
    """How often, from "a month" or "weekly", with the words that say so."""
    return {
        next(
            period for start, period in _PERIODS.items() if (match[1] or match[2]).lower().startswith(start)
        ): (match[0])
        for match in _PERIOD.finditer(text)
    }


def clock_times(text: str) -> Iterator[tuple[re.Match[str], set[int]]]:
    """Each written time of day, with the minutes since midnight that it may mean."""
    for match in _CLOCK.finditer(text):
        hour, minute, half = int(match["hour"]), int(match["minute"] or 0), (match["half"] or "").lower()
        if half:
            yield match, {(hour % 12 + 12 * (half == "p")) * 60 + minute}
        else:
            yield match, _either_half(hour, minute)


def possible_times(text: str) -> set[int]:
    """Every time of day that a text may name, also as "at ten", "nine thirty" or "half past nine"."""
    times = {time for _, readings in clock_times(text) for time in readings}
    spoken = _CLOCK.sub(" ", text).lower()
    if re.search(r"\b(?:noon|midday|midnight)\b", spoken):
        times |= _either_half(12, 0)
    numbers = list(numbers_in(spoken))
    for number, following in zip(numbers, [*numbers[1:], None], strict=False):
        before = spoken[max(0, number.start - 16) : number.start]
        hour, minute = int(number.value), int(number.value % 1 * 100) if number.value < 25 else 0
        if 100 <= hour < 2400:
            hour, minute = divmod(hour, 100)
        elif re.search(r"(?:half|past|to|after) $", before):
            times |= {time for step in range(-30, 35, 5) for time in _either_half(hour, step)}
        elif following and following.start - number.stop == 1 and following.value < 60:
            minute = int(following.value)
        if hour <= 24:
            times |= _either_half(hour, minute)
    return times


def _either_half(hour: int, minute: int) -> set[int]:
    return {(hour * 60 + minute + shift) % _DAY for shift in ((0, _DAY // 2) if hour <= 12 else (0,))}
