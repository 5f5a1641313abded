"""Numbers, dates and states, in the page's words."""

import math
import re
from datetime import UTC, datetime

from erstwhile.core.models.answers import Answer
from erstwhile.core.models.pages import Entry
from erstwhile.core.text import counted

_EVENT_DATES = {
    "day": "on {day}",
    "week": "in the week of {day}",
    "month": "in {0:%B %Y}",
    "year": "in {0:%Y}",
}
_UNITS = (("year", 730, 365), ("month", 60, 30), ("day", 1, 1))  # From how many days, and how many make one.


def calendar_day(moment: datetime) -> str:
    return f"{moment.day} {moment:%b %Y}"


def event_date(entry: Entry) -> str:
    moment = entry.occurred_at or entry.valid_from
    return _EVENT_DATES[entry.occurred_precision or "day"].format(moment, day=calendar_day(moment))


def from_now(moment: datetime) -> str:
    """To the day."""
    days = (moment.date() - datetime.now(UTC).date()).days
    if abs(days) <= 1:
        return ("today", "tomorrow", "yesterday")[days]
    length = next(
        counted(round(abs(days) / size), unit) for unit, least, size in _UNITS if abs(days) >= least
    )
    return f"in {length}" if days > 0 else f"{length} ago"


def soon(moment: datetime) -> str:
    minutes = math.ceil((moment - datetime.now(UTC)).total_seconds() / 60)
    return f"within {counted(minutes, 'minute')}, at {moment:%H:%M} UTC" if minutes > 0 else "now"


def standing(entry: Entry) -> str:
    """The word on its badge, which is also its style. Only a fact or a note can be called current."""
    if entry.type == "turn":
        return "said" if entry.status == "current" else "outdated"
    if entry.type == "entity":
        return "entity"
    if getattr(entry, "relocated", False):
        return "moved"
    if entry.overdue:
        return "overdue"
    if entry.status != "current":
        return entry.status
    return "upcoming" if entry.upcoming else entry.state or "current"


def split_at(text: str, opening: str, length: int = 0) -> tuple[str, str, str]:
    """What comes before a quote, the quote, and the rest. A link gives only its opening and its length."""
    start = text.find(opening) if opening else -1
    end = start + max(length, len(opening))
    return (text, "", "") if start < 0 else (text[:start], text[start:end], text[end:])


def cited_pieces(answer: Answer) -> list[str | int]:
    """An answer's text, with each [1] that names one of its citations as that number."""
    numbers = {f"[{citation.number}]": citation.number for citation in answer.citations}
    return [numbers.get(piece, piece) for piece in re.split(r"(\[\d{1,4}\])", answer.text)]
