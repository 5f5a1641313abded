"""Reads the times that programs stamp on turns: epochs, zones, clocks, and a file's order of day and month.

Dates within sentences are language/dates.py's job.
"""

import re
import unicodedata
import warnings
from collections.abc import Iterable, Sequence
from datetime import UTC, date, datetime, timedelta

from erstwhile.core.errors import InvalidInputError
from erstwhile.core.times import parse_time
from erstwhile.transcripts.model import DateOrder

# fmt: off
ZONES = {
    "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2, "EET": 2, "EEST": 3,
    "WAT": 1, "SAST": 2, "EAT": 3, "MSK": 3, "GST": 4, "PKT": 5, "IST": 5.5, "ICT": 7, "WIB": 7, "SGT": 8, "HKT": 8,
    "PHT": 8, "AWST": 8, "JST": 9, "KST": 9, "ACST": 9.5, "ACDT": 10.5, "AEST": 10, "AEDT": 11, "NZST": 12,
    "NZDT": 13, "BRT": -3, "NST": -3.5, "NDT": -2.5, "AST": -4, "ADT": -3, "EST": -5, "EDT": -4, "CST": -6, "CDT": -5,
    "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "AKST": -9, "AKDT": -8, "HST": -10,
}
# fmt: on
_SHARED_ZONES = {
    "CST": "US Central time, not China's",
    "IST": "India's time, not Ireland's or Israel's",
    "BST": "British summer time, not Bangladesh's time",
    "AST": "Atlantic time, not Arabia's",
}
# What phones write for AM and PM. A night runs past midnight, and a noon past one o'clock.
_PERIODS = {
    "am": "morgens|vorm\\.|vormittags|in the morning|da manhã|de la mañana|du matin|ap\\.|fm|pagi|"
    "da madrugada|de la madrugada|上午|早上|清晨|凌晨|午前|오전|새벽|ص|ÖÖ|утра|π\\.μ\\.|सुबह",
    "pm": "nachm\\.|nachmittags|abends|in the afternoon|in the evening|da tarde|de la tarde|de l’après-midi|"
    "du soir|ip\\.|em|sore|下午|傍晚|午後|오후|저녁|م|ÖS|вечера|μ\\.μ\\.|शाम",
    "noon": "mittags|noon|del mediodía|meio-dia|siang|中午|дня|दोपहर",
    "night": "nachts|at night|midnight|da noite|de la noche|malam|晚上|午夜|밤|ночи|रात",
}
DAY_PERIOD = f"(?:{'|'.join(sorted('|'.join(_PERIODS.values()).split('|'), key=len, reverse=True))})"
AT_TIME = r"(?:à|às|at|um|klo|kl\.?|a las?|alle|om|в|г\.|ч\.|godz\.|pukul)"
_CLOCK = re.compile(
    rf"(?<![\d.:/+-])(?:(?P<before>{DAY_PERIOD}) ?)?(?P<hour>\d\d?)(?:[:.]| ?h ?)(?P<minute>\d\d)"
    rf"(?:[:.](?P<second>\d\d))?(?![\d/-]|\.\d)(?: ?(?P<after>{DAY_PERIOD})(?!\w)| (?:Uhr|ч\.))?"
)
_DAY_AND_MONTH = re.compile(r"\s*(\d{1,2})([/.-]) ?(\d{1,2})\2 ?(\d{4}|\d\d)(?!\d)\.?")
_YEAR_FIRST = re.compile(r"(\d{4})[/.年년-] ?(\d\d?)[/.月월-] ?(\d\d?)(?!\d)[.日일]?")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_TIME_ALONE = re.compile(r"(\d{1,3}):(\d\d)(?::(\d\d))?([.,]\d+)?\s*(?:([ap])\.? ?m\.?)?", re.IGNORECASE)
_TWELVE_HOUR = re.compile(r"\d\s*[ap]\.?\s?m\b", re.IGNORECASE)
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


def read_time(
    value: object, order: DateOrder | None = None, notes: list[str] | None = None
) -> datetime | None:
    """None for a missing time, or a time of day without a date. A zone that had to be guessed goes in `notes`."""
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
        return _from_text(text[:100], order, [] if notes is None else notes)
    except InvalidInputError:
        raise
    except (ValueError, OverflowError, OSError, ArithmeticError):
        raise InvalidInputError(
            f"The time {str(value)[:60]!r} can't be read. Write it like 2026-03-04T09:30."
        ) from None


def read_clock(text: str, *, in_minutes: bool = False) -> timedelta | None:
    """A time without a date. With `in_minutes`, 12:30 is a recording's twelve and a half minutes."""
    if not (match := _TIME_ALONE.fullmatch(text.strip())):
        return None
    first, second, third, _, half = match.groups()
    if in_minutes and not third and not half:
        return timedelta(minutes=int(first), seconds=int(second))
    hours = int(first) % 12 + 12 * (half in "pP") if half else int(first)
    return timedelta(hours=hours, minutes=int(second), seconds=int(third or 0))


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


def _from_text(text: str, order: DateOrder | None, notes: list[str]) -> datetime:
    try:
        return parse_time(text)
    except InvalidInputError:
        from dateutil import parser

    def zone_offset(name: str | None, offset: int | None) -> int | None:
        return _offset_of(name, notes) if name and offset is None else offset

    spelling = _as_dateutil_reads(text, order)
    with warnings.catch_warnings(action="ignore"):
        # Two defaults show whether the text gave the whole date.
        first, second = (
            parser.parse(spelling, default=datetime(2000 + n, n, n), tzinfos=zone_offset)  # noqa: DTZ001
            for n in (1, 3)
        )
    if first != second:
        raise ValueError("not a whole date")
    return parse_time(first)


def _offset_of(zone: str, notes: list[str]) -> int:
    if zone in _SHARED_ZONES or zone not in ZONES:
        note = f"The zone {zone} was read as {_SHARED_ZONES.get(zone, 'UTC')}. To be exact, write it like +08:00."
        if note not in notes:
            notes.append(note)
    return round(ZONES.get(zone, 0) * 3600)


def _as_dateutil_reads(text: str, order: DateOrder | None) -> str:
    """Settles the order of day and month, and drops each locale's own digits and words."""
    text = "".join(str(unicodedata.decimal(character, character)) for character in text).replace("،", ",")
    if not (order := order or evident_order([text])):
        raise InvalidInputError(
            f"The day and month of {text[:60]!r} are ambiguous. Pass --date-order dmy or mdy."
        )
    day = ""
    if match := _YEAR_FIRST.match(text):
        day, text = str(date(*map(int, match.groups()))), text[match.end() :]
    elif match := _DAY_AND_MONTH.match(text):
        number, month = (match[1], match[3]) if order == "dmy" else (match[3], match[1])
        year = int(match[4]) + (2000 if len(match[4]) == 2 else 0)
        day, text = str(date(year, int(month), int(number))), text[match.end() :]
    text = _CLOCK.sub(_on_24_hours, re.sub(rf"(?<!\w){AT_TIME}(?=[ ,]+\d)", "", text), count=1)
    text = re.sub(r"(?i)(?<![a-z])([ap])\. ?m\.?", r"\1m", text)
    text = re.sub(r"(?<=[+-]\d{4}) \(.*", "", text)  # JavaScript spells the zone out after its offset.
    text = re.sub(r"\(?(?:GMT|UTC) ?([+-][\d:]+)\)?", r"\1", text)  # dateutil would reverse the sign.
    return f"{day} {text.lstrip(', ')}"


def _on_24_hours(clock: re.Match[str]) -> str:
    hour, word = int(clock["hour"]), clock["before"] or clock["after"]
    if word and hour <= 12:
        period = next(name for name, words in _PERIODS.items() if re.fullmatch(words, word))
        is_late = {"am": False, "pm": True, "noon": hour % 12 < 6, "night": hour % 12 >= 6}[period]
        hour = hour % 12 + 12 * is_late
    return f"{hour}:{clock['minute']}:{clock['second'] or '00'}"
