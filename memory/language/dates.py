"""Finds the dates that a text names, written ("4 March") or relative ("next Friday").

English throughout, and written dates in Russian. Weeks begin on Monday. What could be something else, such as
"may", "$2024" or "3/4", is no date.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Literal

from dateutil.relativedelta import relativedelta

from erstwhile.core.models.base import Precision
from erstwhile.language.word_classes import MONTHS

Leaning = Literal["past", "future", "nearest"]

WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()


@dataclass(frozen=True)
class DateMention:
    start: int  # Offsets in the text. A preposition before the date is left out.
    stop: int
    first: date
    last: date  # Inclusive.
    precision: Precision  # A quarter has a month's. A part, such as "end of March", has that of its whole.
    has_year: bool = False  # Whether the year was written.
    relative: bool = False  # Whether it was counted from today, as "Friday" and "last week" are.


def dates_in(text: str, today: date, *, leaning: Leaning = "nearest") -> list[DateMention]:
    """In order, without overlaps. `leaning` chooses which Friday or which March, where the words don't."""
    found: list[DateMention] = []
    for mention in sorted(_readings(text, today, leaning), key=lambda one: (one.start, -one.stop)):
        if found and found[-1].relative and _is_weekday_of(text, found[-1], mention):
            found[-1] = replace(mention, start=found[-1].start)
        elif not found or mention.start >= found[-1].stop:
            found.append(mention)
    return [_narrowed(text, mention, today) for mention in found]


@dataclass(frozen=True)
class _Span:
    first: date
    last: date
    precision: Precision


@dataclass(frozen=True)
class _Phrase:
    """A match, with the day from which it is read."""

    match: re.Match[str]
    today: date
    leaning: Leaning

    def __getitem__(self, group: str) -> str:
        return (self.match.groupdict().get(group) or "").lower()

    def follows(self, pattern: str) -> bool:
        before = self.match.string[max(0, self.match.start() - 30) : self.match.start()]
        return bool(re.search(rf"(?:{pattern})[ -]?$", before, re.IGNORECASE))

    def precedes(self, pattern: str) -> bool:
        return bool(re.compile(pattern, re.IGNORECASE).match(self.match.string, self.match.end()))

    def choose(self, spans: list[_Span]) -> _Span | None:
        """One of the times that the words could mean, which are given in order."""
        if self["way"] == "last":
            return next((span for span in reversed(spans) if span.last < self.today), None)
        if self["way"] in ("next", "coming", "this coming"):
            return next((span for span in spans if span.first > self.today), None)
        if self.leaning == "past":
            return next((span for span in reversed(spans) if span.first <= self.today), None)
        if self.leaning == "future":
            return next((span for span in spans if span.last >= self.today), None)
        return min(spans, key=lambda span: max(span.first - self.today, self.today - span.last), default=None)

    def in_its_year(self, span_in: Callable[[int], _Span]) -> _Span | None:
        if self["year"]:
            return span_in(int(self["year"]))
        if self["years_off"]:
            return span_in(self.today.year + _STEPS[self["years_off"]])
        spans = []
        for year in range(self.today.year - 4, self.today.year + 5):  # Enough to hold a 29 February.
            try:
                spans.append(span_in(year))
            except ValueError:
                continue
        return self.choose(spans)


def _day(day: date) -> _Span:
    return _Span(day, day, "day")


def _around(day: date, unit: str) -> _Span:
    """The day, weekend, week, month, quarter or year in which a day falls."""
    monday = day - timedelta(day.weekday())
    match unit:
        case "day":
            return _day(day)
        case "weekend":
            return _Span(monday + timedelta(5), monday + timedelta(6), "week")
        case "week" | "fortnight":
            return _Span(monday, monday + timedelta(6), "week")
    months = _UNITS[unit].months + 12 * _UNITS[unit].years
    first = date(day.year, day.month - (day.month - 1) % months, 1)
    return _Span(first, first + relativedelta(months=months, days=-1), "year" if unit == "year" else "month")


def _month_number(name: str) -> int:
    if name.isascii():
        return [month[:3] for month in MONTHS["en"]].index(name[:3]) + 1
    return next(number for number, root in enumerate(MONTHS["ru"], 1) if name.startswith(root))


def _written(phrase: _Phrase) -> _Span | None:
    month, day = _month_number(phrase["month"]), int(phrase["day"] or 0)
    if not phrase["year"] and _is_another_word(phrase):
        return None
    return phrase.in_its_year(lambda year: _around(date(year, month, day or 1), "day" if day else "month"))


def _is_another_word(phrase: _Phrase) -> bool:
    """Some months are verbs too, some are first names, and so are their short forms."""
    name, is_capitalised = phrase["month"], phrase.match["month"].istitle()
    if phrase["ordinal"] or phrase["years_off"] or not name.isascii():
        return False
    if name in ("may", "march", "mar") and not is_capitalised:
        is_dated = phrase.follows(rf"{_LEADS}|\bon") or phrase["way"] in ("last", "next")
        return not is_dated or phrase.precedes(r" (?:be|have|not|well|also|need)\b")
    if phrase["day"] or phrase["way"]:
        return False
    if name not in MONTHS["en"]:
        return name not in ("feb", "sept", "oct", "nov", "dec", "aug", "jan") or not phrase.follows(_LEADS)
    if name in ("april", "may", "june", "august") and (
        phrase.follows(r"\b(?:with|ask|asked|tell|told|met|hi|hey|thanks|named|called)")
        or phrase.precedes(r" (?:said|says|told|asked|wants|thinks|likes|(?-i:[A-Z][a-z]+))\b")
    ):
        return not phrase.follows(r"\bin")
    return name in ("may", "march") and not phrase.follows(rf"{_LEADS}|\b(?:to|for|and|or|is|on)")


def _in_digits(phrase: _Phrase) -> _Span | None:
    day = int(phrase["day"] or 0)
    return _around(date(int(phrase["year"]), int(phrase["month"]), day or 1), "day" if day else "month")


def _year_last(phrase: _Phrase) -> _Span | None:
    one, other = int(phrase["one"]), int(phrase["other"])
    if one > 12 or one == other or phrase["mark"] == ".":
        return _day(date(int(phrase["year"]), other, one))
    return _day(date(int(phrase["year"]), one, other)) if other > 12 else None


def _year(phrase: _Phrase) -> _Span | None:
    year = int(phrase["year"])
    is_counted = phrase.precedes(r" (?!(?:was|is|has|as|this|his)\b)(?-i:[a-z]+s)\b| (?:a|per|each) ")
    is_amount = phrase.follows(r"\b(?:costs?|pay|paid|spent|is|was|at|port|room|number|about)")
    is_likely = -25 <= year - phrase.today.year <= 10 and not is_counted and not is_amount
    is_dated = phrase.follows(r"\b(?:in|since|during|until|till|year|summer|winter|spring|autumn|fall|в)")
    if phrase.precedes(_MEASURES) or not (is_dated or is_likely):
        return None
    return _around(date(year, 1, 1), "year")


def _quarter(phrase: _Phrase) -> _Span | None:
    return phrase.in_its_year(lambda year: _around(date(year, 3 * int(phrase["number"]), 1), "quarter"))


def _day_of_month(phrase: _Phrase) -> _Span | None:
    wanted = int(phrase["day"])
    days = (phrase.today + relativedelta(months=step, day=wanted) for step in range(-2, 3))
    return phrase.choose([_day(day) for day in days if day.day == wanted])


def _weekday(phrase: _Phrase) -> _Span | None:
    if phrase.follows(r"\b(?:every|each|every other|black|good)"):
        return None
    weekday = [name[:3] for name in WEEKDAYS].index(phrase["name"][:3])
    this_week = phrase.today + timedelta(weekday - phrase.today.weekday())
    if phrase["week"]:
        return _day(this_week + timedelta(weeks=_STEPS[phrase["week"]]))
    return phrase.choose([_day(this_week + timedelta(weeks=step)) for step in (-1, 0, 1)])


def _named_day(phrase: _Phrase) -> _Span | None:
    return _day(phrase.today + timedelta(_DAYS[phrase["name"]]))


def _neighbouring(phrase: _Phrase) -> _Span | None:
    if phrase["way"] != "this" and phrase.follows(r"\b(?:the|my|our|his|her|their|its)"):
        return None  # "The last week of the trip" isn't counted from today.
    return _around(phrase.today + _UNITS[phrase["unit"]] * _STEPS[phrase["way"]], phrase["unit"])


def _present(phrase: _Phrase) -> _Span | None:
    return _around(phrase.today, phrase["unit"]) if phrase.follows(_PART) else None


def _counted(phrase: _Phrase) -> _Span | None:
    count = _COUNTS.get(phrase["count"]) or int(phrase["count"])
    day = phrase.today + _UNITS[phrase["unit"]] * (-count if phrase["ago"] else count)
    # "In two weeks" sets a day, while "two weeks ago" is rough.
    return _around(
        day, "day" if phrase["unit"] in ("week", "fortnight") and not phrase["ago"] else phrase["unit"]
    )


_STEPS = {"last": -1, "this": 0, "next": 1}
_UNITS = {
    "day": relativedelta(days=1),
    "weekend": relativedelta(weeks=1),
    "week": relativedelta(weeks=1),
    "fortnight": relativedelta(weeks=2),
    "month": relativedelta(months=1),
    "quarter": relativedelta(months=3),
    "year": relativedelta(years=1),
}
_DAYS = {
    "the day before yesterday": -2,
    **dict.fromkeys(["yesterday", "last night"], -1),
    **dict.fromkeys(["today", "tonight", "this morning", "this afternoon", "this evening", "eod"], 0),
    "tomorrow": 1,
    "the day after tomorrow": 2,
}
_NUMBERS = "one two three four five six seven eight nine ten eleven twelve".split()
_COUNTS = {"a couple of": 2, "a": 1} | {word: number for number, word in enumerate(_NUMBERS, 1)}

_PART = r"\b(?:(?P<early>early|(?:start|beginning) of)|(?P<mid>mid|middle of)|(?P<late>late|end of))"
_LEADS = rf"\b(?:in|of|from|until|till|by|since|before|after|during|through|between|starting)|{_PART}"
_MEASURES = r" ?(?:[%€$£₽]|(?:percent|dollars?|euros?|pounds?|usd|eur|gbp|bucks|k|ms|[kmg]b|km|kg|steps)\b)"
_MONTH = "(?P<month>{}|sept|(?:{})[аеьяй]?|ма[еяй])".format(
    "|".join([*MONTHS["en"], *(name[:3] for name in MONTHS["en"])]),
    "|".join(root for root in MONTHS["ru"] if root != "ма"),
)
_DAY = r"(?P<day>[12]\d|3[01]|0?[1-9])(?P<ordinal>st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_ITS_YEAR = rf"\b(?:\.?,? ?(?:of )?(?:{_YEAR}(?!{_MEASURES})|(?P<years_off>last|this|next) year)\b)?"
_WAY = r"(?:(?P<way>last|next|this coming|coming|this) )?"
_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)}) (?P<unit>day|week|fortnight|month|year)s?"
_WEEKDAY = rf"(?P<name>{'|'.join(WEEKDAYS)}|tues|thurs|fri)"
_NO_NOUN = r"(?= ?(?:[^\w ]|$)| (?:at|and|or|but|so|to|for|in|if|is|i|we|now|then|instead|please|because)\b)"

_Reader = Callable[[_Phrase], _Span | None]
_WRITTEN: list[tuple[str, _Reader]] = [
    (rf"{_DAY} (?:of )?{_MONTH}{_ITS_YEAR}", _written),
    (rf"{_MONTH}\.? (?:the )?{_DAY}(?![.,:]\d\d\d?\b|{_MEASURES}){_ITS_YEAR}", _written),
    (rf"{_WAY}{_MONTH}{_ITS_YEAR}", _written),
    (rf"{_YEAR}(?P<mark>[-/])(?P<month>\d\d)(?:(?P=mark)(?P<day>\d\d)(?:T[\d:]{{2,8}}Z?)?)?", _in_digits),
    (rf"(?P<one>\d\d?)(?P<mark>[./])(?P<other>\d\d?)(?P=mark){_YEAR}", _year_last),
    (rf"(?<!/)(?<!(?-i:[A-Z])-){_YEAR}(?![-/.,]?\d)", _year),
    (rf"q(?P<number>[1-4]){_ITS_YEAR}", _quarter),
]
_RELATIVE: list[tuple[str, _Reader]] = [
    (rf"the (?P<day>\d\d?)(?:st|nd|rd|th){_NO_NOUN}", _day_of_month),
    (rf"{_WAY}{_WEEKDAY}(?: (?:of )?(?P<week>last|this|next) week)?", _weekday),
    (rf"(?P<week>last|this|next) week,? (?:on )?{_WEEKDAY}", _weekday),
    (rf"(?P<name>{'|'.join(_DAYS)})", _named_day),
    (r"(?P<way>last|this|next) (?P<unit>weekend|week|month|quarter|year)", _neighbouring),
    (r"(?:the )?(?P<unit>day|week|month|quarter|year)", _present),
    (rf"{_COUNT} (?:(?P<ago>ago)|from (?:now|today))", _counted),
    (rf"(?:in|within) {_COUNT}(?:['’]? time)?", _counted),
]


def _readings(text: str, today: date, leaning: Leaning) -> Iterator[DateMention]:
    for patterns, relative in ((_WRITTEN, False), (_RELATIVE, True)):
        for pattern, read in patterns:
            for match in re.finditer(rf"(?<![$€£¥#])(?<!\d[.,:])\b(?:{pattern})\b", text, re.IGNORECASE):
                phrase = _Phrase(match, today, leaning)
                try:
                    span = read(phrase)
                except (ValueError, OverflowError):  # No such day.
                    continue
                if span:
                    yield DateMention(
                        *match.span(), span.first, span.last, span.precision, bool(phrase["year"]), relative
                    )


def _is_weekday_of(text: str, earlier: DateMention, mention: DateMention) -> bool:
    """As in "Friday, 6 March", which is one date."""
    return (
        mention.precision == "day"
        and earlier.stop < mention.start <= earlier.stop + len(", the ")
        and text[earlier.stop : mention.start].strip(", ") in ("", "the")
        and text[earlier.start : earlier.stop].lower().endswith(tuple(WEEKDAYS))
    )


def _narrowed(text: str, mention: DateMention, today: date) -> DateMention:
    """The start, middle and end are each a third. A week's end is its last two working days."""
    offset = max(0, mention.start - 20)
    if not (part := re.search(rf"{_PART}[ -]$", text[offset : mention.start], re.IGNORECASE)):
        return mention
    first, last = mention.first, mention.last
    third = timedelta(((last - first).days + 1) // 3)
    if third and part["early"]:
        last = first + third - timedelta(1)
    elif third and part["mid"]:
        first, last = first + third, last - third
    elif third and mention.precision == "week" and today <= first + timedelta(4):
        first, last = first + timedelta(3), first + timedelta(4)
    elif third:
        first = last - third + timedelta(1)
    return replace(mention, start=offset + part.start(), first=first, last=last)
