"""Reads times as exports, phones and spreadsheets spell them."""

import re
import warnings
from collections.abc import Iterable, Sequence
from datetime import UTC, date, datetime, timedelta

from erstwhile.core.errors import InvalidInputError
from erstwhile.core.times import parse_time
from erstwhile.transcripts.model import DateOrder

_DAY_AND_MONTH = re.compile(r"\s*(\d{1,2})([/.-]) ?(\d{1,2})\2 ?(\d{4}|\d\d)(?!\d)")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_TIME_ALONE = re.compile(r"\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?\s*(?:[ap]\.?m\.?)?", re.IGNORECASE)
_TWELVE_HOUR = re.compile(r"\d\s*[ap]\.?\s?m\b", re.IGNORECASE)
_ZONES = {"UTC": 0, "GMT": 0, "CET": 1, "CEST": 2, "EST": -5, "EDT": -4, "PST": -8, "PDT": -7, "JST": 9}
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)


def evident_order(spellings: Iterable[str]) -> DateOrder | None:
    """One order for a whole file, if any of its dates settles the matter."""
    dates = [match for text in spellings if (match := _DAY_AND_MONTH.match(text))]
    if any(int(match[1]) > 12 for match in dates):
        return "dmy"
    if any(int(match[3]) > 12 for match in dates):
        return "mdy"
    return None if any(int(match[1]) != int(match[3]) and match[2] != "." for match in dates) else "dmy"


def assume_order(spellings: Sequence[str], notes: list[str]) -> DateOrder:
    """A phone's clock style hints at its locale. Says what was assumed."""
    if order := evident_order(spellings):
        return order
    doubtful = next(text for text in spellings if not evident_order([text]))
    order = "mdy" if _TWELVE_HOUR.search(doubtful) else "dmy"
    assumed, other = ("month first", "dmy") if order == "mdy" else ("day first", "mdy")
    notes.append(
        f"The date {doubtful.strip()} is ambiguous and was read {assumed}. If that is wrong, erase the "
        f"session and ingest it again with --date-order {other}."
    )
    return order


def read_time(value: object, order: DateOrder | None = None) -> datetime | None:
    """None for a missing time, or a time of day without a date."""
    text = " ".join(value.split()) if isinstance(value, str) else ""
    if value is None or (isinstance(value, str) and (not text or _TIME_ALONE.fullmatch(text))):
        return None
    try:
        if isinstance(value, date):
            return parse_time(value)
        if isinstance(value, int | float) and not isinstance(value, bool):
            return _from_number(value)
        if _NUMBER.fullmatch(text) and not re.fullmatch(r"(?:19|20)\d{6}(?:\d{6})?", text):
            return _from_number(float(text.replace(",", ".")))
        return _from_text(text, order)
    except InvalidInputError:
        raise
    except (ValueError, OverflowError, OSError, ArithmeticError):
        raise InvalidInputError(
            f"The time {str(value)[:60]!r} can't be read. Write it like 2026-03-04T09:30."
        ) from None


def _from_number(number: float) -> datetime | None:
    if number == 0:
        return None
    if 20_000 < number < 80_000:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    if number < 100_000_000:
        raise ValueError("too small for a Unix time")
    while 1e11 < number < 1e20:  # Milliseconds, microseconds or nanoseconds.
        number /= 1000
    return parse_time(datetime.fromtimestamp(number, UTC))


def _from_text(text: str, order: DateOrder | None) -> datetime:
    try:
        return parse_time(text)
    except InvalidInputError:
        from dateutil import parser

    if not (order := order or evident_order([text])):
        raise InvalidInputError(
            f"The day and month of {text[:60]!r} are ambiguous. Pass --date-order dmy or mdy."
        )
    if match := _DAY_AND_MONTH.match(text):
        day, month = (match[1], match[3]) if order == "dmy" else (match[3], match[1])
        year = int(match[4]) + (2000 if len(match[4]) == 2 else 0)
        text = f"{date(year, int(month), int(day))} {text[match.end() :].lstrip(', ')}"
    text = re.sub(
        r"(?i)\b([ap])\. ?m\.?", r"\1m", re.sub(r"(?<= )(\d\d?)\.(\d\d)(?:\.(\d\d))?$", _with_colons, text)
    )
    text = re.sub(r"(?:GMT|UTC) ?(?=[+-]\d)", "", text)  # dateutil would reverse the sign.
    zones = {name: hours * 3600 for name, hours in _ZONES.items()}
    with warnings.catch_warnings(action="ignore"):
        # Two defaults show whether the text gave the whole date.
        first, second = (
            parser.parse(text[:100], default=datetime(2000 + n, n, n), tzinfos=zones)  # noqa: DTZ001
            for n in (1, 3)
        )
    if first != second:
        raise ValueError("not a whole date")
    return parse_time(first)


def _with_colons(clock: re.Match[str]) -> str:
    return ":".join(part for part in clock.groups() if part)
