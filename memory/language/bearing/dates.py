"""Checks a fact's dates and weekdays against its quotes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date, timedelta
from functools import lru_cache

from erstwhile.language.bearing.evidence import Doubt, QuotedFact
from erstwhile.language.bearing.units import amounts_in, uncounted_amounts
from erstwhile.language.dates import WEEKDAYS, DateMention, Leaning, dates_in
from erstwhile.language.numbers import numbers_in, stated_numbers

DATE = "a date is not the quote's"

_LEANINGS: tuple[Leaning, ...] = ("past", "future")
_WEEKDAY = re.compile(r"\b(mon|tue|wed|thu|fri|sat|sun)(?:(?:|s|nes|rs|ur)days?|s|rs?)?\b", re.IGNORECASE)
_FULL_WEEKDAY = re.compile(rf"\b({'|'.join(WEEKDAYS)})s?\b", re.IGNORECASE)
_MANY_DAYS = re.compile(
    r"week(?:end|day)|every ?day|daily|\w(?:day)? ?(?:to|through|-|–) ?(?:thu|fri|sat|sun)", re.I
)
# Words from which a date can be worked out, though not by `dates_in`.
_UNREAD_TIME = re.compile(
    r"\b(?:ago|since|christmas|easter|halloween|thanksgiving|new year|spring|summer|autumn|fall|winter|days?"
    r"|weeks?|months?|years?|eo[wmqy]|tmrw?|born|turn(?:s|ed|ing)?|\d\d?(?:st|nd|rd|th)|mon|tue|wed|thu|sat|sun)\b"
    r"|\d[/.]\d|['’]\d\d\b",
    re.IGNORECASE,
)
_FROM_THE_DAY = re.compile(r"\b(?:before|after|as of|prior to|preceding|following) $", re.IGNORECASE)
_ROUGH_YEAR = re.compile(r"(?:(?<=about )|(?<=around )|(?<=roughly ))\d{4}\b")
_FOREIGN_DATE = re.compile(
    r"\b\d\d?\.? (?:de )?([^\W\d]{3,10}) (?:de )?\d{4}\b|(?:\d{4}年)?(\d\d?月)\d\d?[日号]"
)


def doubt_about_dates(fact: QuotedFact) -> Doubt | None:
    today = fact.quotes[-1].said_on
    stated = [mention for mention in _mentions(fact.text, today) if not mention.relative]
    for start in sorted({mention.start for mention in stated}):
        readings = [_as_meant(mention, fact.text) for mention in stated if mention.start == start]
        if not _is_given(readings, stated, fact):
            return Doubt(DATE, fact.text[start : readings[0].stop])
    return _doubt_about_weekdays(fact)


def without_dates(text: str, fact: QuotedFact) -> str:
    """Blanks the written dates, whose numbers are checked as dates."""
    for mention in _mentions(text, fact.quotes[-1].said_on):
        if not mention.relative or text[mention.start : mention.stop].endswith(("st", "nd", "rd", "th")):
            text = text[: mention.start] + " " * (mention.stop - mention.start) + text[mention.stop :]
    if fact.in_english:  # "About 2018" may be worked out from "five years ago".
        counted = [
            span for quote in fact.quotes for span in _spans(quote.clause, quote.said_on) if span.relative
        ]
        years = {str(year) for span in counted for year in (span.first.year, span.last.year)}
        return _ROUGH_YEAR.sub(lambda found: " " * 4 if found[0] in years else found[0], text)
    return _FOREIGN_DATE.sub(
        lambda found: found[0] if (found[1] or found[2]) in fact.sentences else " " * len(found[0]), text
    )


def _is_given(readings: Sequence[DateMention], stated: Sequence[DateMention], fact: QuotedFact) -> bool:
    mention, today = readings[0], fact.quotes[-1].said_on
    written = fact.text[mention.start : mention.stop]
    said = [span for quote in fact.quotes for span in _spans(quote.clause, quote.said_on)]
    if _overlap(readings, said) or re.search(rf"(?<!\w){re.escape(written)}(?!\w)", fact.clauses):
        return True
    if mention.precision == "year" and mention.first.year in stated_numbers(fact.clauses):
        return True
    is_today = mention.first <= today <= mention.last
    if is_today and _FROM_THE_DAY.search(fact.text[: mention.start]):
        return True
    if _has_rival(stated, fact) and not (mention.precision == "year" and not _names_a_year(fact)):
        return False
    if is_today or not fact.in_english or _UNREAD_TIME.search(fact.clauses):
        return True
    return any(_overlap(readings, _spans(text, today)) for text in fact.context)


def _has_rival(stated: Sequence[DateMention], fact: QuotedFact) -> bool:
    """Whether a quote names a date that the fact leaves out."""
    for quote in fact.quotes:
        said = _mentions(_in_digits(quote.words), quote.said_on)
        for start in {mention.start for mention in said}:
            if not _overlap(stated, [mention for mention in said if mention.start == start]):
                return True
    return False


def _names_a_year(fact: QuotedFact) -> bool:
    return any(
        mention.has_year or mention.precision == "year"
        for quote in fact.quotes
        for mention in _mentions(quote.words, quote.said_on)
    )


def _as_meant(mention: DateMention, text: str) -> DateMention:
    if text[: mention.start].lower().endswith(("week of ", "weekend of ")):
        return replace(mention, last=_moved(mention.last, 6))
    if (
        text[: mention.start].lower().endswith(("until ", "through "))
    ):  # The day before something else starts.
        return replace(mention, last=_moved(mention.last, 1))
    return mention


@lru_cache(maxsize=512)
def _mentions(text: str, today: date) -> Sequence[DateMention]:
    """Both ways to read each date, since "Friday" may be past or to come."""
    return list(dict.fromkeys(found for way in _LEANINGS for found in dates_in(text, today, leaning=way)))


@lru_cache(maxsize=512)
def _spans(text: str, today: date) -> Sequence[DateMention]:
    """Every stretch of days that a text may mean."""
    text = _in_digits(text)
    spans = list(_counted_from(text, today))
    for mention in _mentions(text, today):
        spans.append(mention)
        words = text[mention.start : mention.stop].lower()
        if mention.relative and _WEEKDAY.search(words):  # People disagree on which is "next Friday".
            step = -7 if "last" in words else 7 if "next" in words or mention.first == today else 0
            spans.append(replace(mention, first=_moved(mention.first, step), last=_moved(mention.last, step)))
        elif re.search(r"\b(?:until|till|through|before|after)( the)? $", text[: mention.start][-14:]):
            spans.append(replace(mention, first=_moved(mention.first, -1), last=_moved(mention.last, 1)))
    return spans


def _counted_from(text: str, today: date) -> Iterator[DateMention]:
    """The days that a length of time, such as "give me six weeks", leads to in either direction."""
    for amount in [*amounts_in(text), *uncounted_amounts(text)]:
        for kind, size in amount.units:
            if days_in_unit := {"time": float(size) / 86_400, "calendar": float(size) * 30.44}.get(kind):
                days, slack = float(amount.number.value) * days_in_unit, int(days_in_unit / 2)
                for shift in (round(days), -round(days)) if days < 40_000 else ():
                    yield DateMention(0, 0, _moved(today, shift - slack), _moved(today, shift + slack), "day")


def _moved(day: date, days: int) -> date:
    return date.min + timedelta(min(max(day.toordinal() - 1 + days, 0), date.max.toordinal() - 1))


def _in_digits(text: str) -> str:
    """Writes "the sixteenth" as "the 16th"."""
    for number in reversed(list(numbers_in(text))):
        written = text[number.start : number.stop].lower()
        is_ordinal = written[0].isalpha() and written.endswith(("first", "second", "third", "th"))
        if is_ordinal and not text.startswith((" week", " half", " thing", " time", " quarter"), number.stop):
            text = f"{text[: number.start]}{number.value}th{text[number.stop :]}"
    return text


def _overlap(some: Sequence[DateMention], others: Sequence[DateMention]) -> bool:
    return any(one.first <= other.last and other.first <= one.last for one in some for other in others)


def _doubt_about_weekdays(fact: QuotedFact) -> Doubt | None:
    stated = {match[1][:3].lower(): match[0] for match in _FULL_WEEKDAY.finditer(fact.text)}
    if not stated or not fact.in_english or _MANY_DAYS.search(fact.clauses):
        return None
    said = _weekdays(fact.clauses) | {
        WEEKDAYS[mention.first.weekday()][:3]
        for quote in fact.quotes
        for mention in _mentions(_in_digits(quote.clause), quote.said_on)
        if mention.precision == "day"
    }
    quoted = {match[1][:3].lower() for quote in fact.quotes for match in _FULL_WEEKDAY.finditer(quote.words)}
    if not quoted - stated.keys():
        said |= {day for text in fact.context for day in _weekdays(text)}
        said.add(WEEKDAYS[fact.quotes[-1].said_on.weekday()][:3])
    return next((Doubt(DATE, written) for day, written in stated.items() if day not in said), None)


def _weekdays(text: str) -> set[str]:
    return {day.lower() for day in _WEEKDAY.findall(text)}
