"""Times: aware datetimes outside, whole microseconds since 1970 in the store."""

import time
from datetime import UTC, date, datetime, timedelta, timezone

from erstwhile.core.errors import InvalidInputError

When = datetime | date | str

SECOND = 1_000_000
DAY = 86_400 * SECOND
FOREVER = 2**62
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_YEARS = range(1000, 9000)


def now() -> int:
    return time.time_ns() // 1000


def parse_time(value: When, *, end_of_day: bool = False) -> datetime:
    """A time without a zone is UTC. A bare date is its first moment, or its last for an upper bound."""
    parsed = _from_iso(value) if isinstance(value, str) else value
    if not isinstance(parsed, date):
        raise InvalidInputError(f"A time must be a datetime or an ISO string, not {type(value).__name__}.")
    if parsed.year not in _YEARS:
        raise InvalidInputError(f"The year {parsed.year} is out of range.")
    if not isinstance(parsed, datetime):
        parsed = datetime.combine(parsed, datetime.max.time() if end_of_day else datetime.min.time())
    return parsed if parsed.utcoffset() is not None else parsed.replace(tzinfo=UTC)


def _from_iso(text: str) -> date:
    text = text.strip()
    try:
        return date.fromisoformat(text) if len(text) <= len("2026-03-04") else datetime.fromisoformat(text)
    except ValueError:
        raise InvalidInputError(
            f"{text[:60]!r} is not an ISO time. Write it like 2026-03-04 or 2026-03-04T09:30:00+01:00."
        ) from None


def to_micros(moment: datetime) -> int:
    return (moment - _EPOCH) // timedelta(microseconds=1)


def offset_minutes(moment: datetime) -> int:
    return (moment.utcoffset() or timedelta()) // timedelta(minutes=1)


def from_micros(micros: int, offset: int = 0) -> datetime:
    moment = _EPOCH + timedelta(microseconds=micros)
    return moment.astimezone(timezone(timedelta(minutes=offset))) if offset else moment


def micros_of(value: When | None, *, end_of_day: bool = False) -> int | None:
    return None if value is None else to_micros(parse_time(value, end_of_day=end_of_day))


def time_of(micros: int | None) -> datetime | None:
    return None if micros is None else from_micros(micros)


def day_of(micros: int | None) -> date | None:
    return None if micros is None else from_micros(micros).date()
