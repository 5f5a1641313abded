"""Dates a conversation whose turns have no dates: by what the caller said, its heading, or its file's name."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

from erstwhile.core.errors import InvalidInputError
from erstwhile.core.models.ingestion import DatedBy
from erstwhile.core.times import parse_time
from erstwhile.language.dates import dates_in
from erstwhile.transcripts.document import Document
from erstwhile.transcripts.model import Conversation, Message, ReadOptions
from erstwhile.transcripts.timestamps import ZONES, read_time

_HEADING_LINES = 40
_FIELD = re.compile(r"\W*([^\W\d][^:\d]{0,30}?)\W*:")
_DATE_FIELD = re.compile(
    r"(?i)(?:(?:meeting|call|session|start) )?(?:dat[eau]\w*|fecha|when|time|created|recorded|start|held)"
)
_OTHER_DAY = re.compile(
    r"(?i)\b(?:next|previous|last|due|deadline|until|since|export\w*|updated|modified|printed)\b"
)
_NUMERIC = re.compile(
    r"(?<![\d.])(?:\d{4}[年년.] ?\d\d?[月월.] ?\d\d?[日일]?|\d\d?([/.-])\d\d?\1\d{4}|\d\d?/\d\d?/\d\d)(?![.]?\d)"
)
_TIME_AFTER = re.compile(
    r"(?:[\s,(@·|–-]|at\b|T)*(?P<clock>\d\d?:\d\d(?::\d\d)?(?:\s?[AaPp][Mm]\b)?)"
    rf"(?P<zone>Z\b| ?(?:GMT|UTC) ?[+-]\d\d?(?::?\d\d)?|(?<=:\d\d:\d\d)[+-]\d\d:?\d\d| (?:{'|'.join(ZONES)})\b)?"
)
# A name can hold no colon or slash, so programs write 20250304-090000, 2025_03_04 09_00 or 2025-03-04 09.00.00.
_IN_NAME = re.compile(
    r"(?<![\da-f])((?:19|20)\d\d)([-_. ]?)(\d\d)\2(\d\d)(?:(?:[-_ T]| at )?(\d\d)[-_.h]?(\d\d)(?:[-_.]?(\d\d))?)?(?!\d)"
)
_DAY = timedelta(days=1)
_HOUR = timedelta(hours=1)


def dated(conversation: Conversation, document: Document, options: ReadOptions) -> Conversation:
    if any(message.timestamp for message in conversation.messages):
        return replace(conversation, dated_by="turns")
    source, start = _start(conversation, document, options)
    if not start:
        return conversation
    times = _times(conversation.messages, start)
    messages = [
        replace(one, assumed_time=time) for one, time in zip(conversation.messages, times, strict=True)
    ]
    return replace(conversation, messages=messages, dated_by=source)


def known_by_its_date(conversation: Conversation) -> Conversation:
    """Makes a given date part of what identifies the turns."""
    if conversation.dated_by != "option":
        return conversation
    return replace(
        conversation, messages=[replace(one, timestamp=one.said_at) for one in conversation.messages]
    )


def _start(
    conversation: Conversation, document: Document, options: ReadOptions
) -> tuple[DatedBy, datetime | None]:
    if options.timestamp:
        return "option", options.timestamp
    headed = conversation.started_at or _from_heading(conversation.heading, document, options)
    named = _from_name(document.stem, document, options)
    # Zoom names the folder, to the second. A folder with a bare date may be a backup's.
    if not named and (folder := _from_name(document.folder, document, options)) and _time_of_day(folder):
        named = folder
    if headed and not (named and named.date() == headed.date() and not _time_of_day(headed)):
        return "heading", headed
    return "name", named


def _from_heading(heading: str, document: Document, options: ReadOptions) -> datetime | None:
    """A field for the date comes first, then a title. Other fields and sentences speak of other days."""
    lines = [line.strip()[:300] for line in heading.split("\n") if line.strip()][:_HEADING_LINES]
    fields = {line: field[1] if (field := _FIELD.match(line)) else "" for line in lines}
    stated = [line for line, field in fields.items() if _DATE_FIELD.match(field)]
    titles = [
        line
        for line, field in fields.items()
        if (line == lines[0] or line.startswith("#") or field.lower() in ("", "title", "subject"))
        and not line.endswith((".", "?", "!"))
        and not line.startswith(("- ", "* "))
    ]
    candidates = (line for line in [*stated, *titles] if not _OTHER_DAY.search(line))
    return next((time for line in candidates if (time := _in_line(line, document, options))), None)


def _in_line(line: str, document: Document, options: ReadOptions) -> datetime | None:
    line = re.sub(r"(?<=\d)T(?=\d)", " ", line)
    today = datetime.now(UTC).date()
    days = [(one.first, one.stop) for one in dates_in(line, today) if one.has_year and one.precision == "day"]
    with suppress(InvalidInputError):  # An ambiguous or impossible date is none.
        if (
            not days
            and (numeric := _NUMERIC.search(line))
            and (time := read_time(numeric[0], options.date_order))
        ):
            days = [(time.date(), numeric.end())]
    if len({day for day, _ in days}) != 1 or not _has_come(days[0][0]):
        return None
    day, stop = days[0]
    if clock := _TIME_AFTER.match(line, stop):
        with suppress(InvalidInputError):
            return read_time(f"{day} {clock['clock']}{clock['zone'] or ''}", notes=document.warnings)
    return parse_time(day)


def _from_name(name: str, document: Document, options: ReadOptions) -> datetime | None:
    if not (match := _IN_NAME.search(name)):
        return _in_line(name.replace("_", " "), document, options)
    year, _, month, day, hour, minute, second = match.groups()
    clock = f"{hour}:{minute}:{second or '00'}" if hour and int(hour) < 24 and int(minute) < 60 else ""
    rest = re.sub(r"(?<=\d)_(?=\d\d)", ":", name[match.end() :]) if clock else ""
    return _in_line(f"{year}-{month}-{day} {clock}{rest[:11]}", document, options)


def _has_come(day: date) -> bool:
    """A day still to come is what the talk was about, not when it was."""
    return day <= datetime.now(UTC).date() + _DAY


def _time_of_day(moment: datetime) -> timedelta:
    return moment - moment.replace(hour=0, minute=0, second=0, microsecond=0)


def _times(messages: list[Message], start: datetime) -> Iterator[datetime]:
    """A clock that begins near zero, or well before the start, counts from the start. Any other tells the time."""
    first = next((message.clock for message in messages if message.clock is not None), timedelta())
    is_elapsed = first < max(_HOUR, _time_of_day(start) - _HOUR)
    zero = start if is_elapsed else start - _time_of_day(start)
    latest = first
    for message in messages:
        if message.clock is not None:
            if latest - message.clock > _DAY / 2 and not is_elapsed:
                zero += _DAY
            latest = message.clock
        yield zero + latest
