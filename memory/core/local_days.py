"""Dates as the speakers had them. Times are stored in UTC, where an evening in California is the next day."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from erstwhile.core.times import SECOND, from_micros, parse_time, to_micros


@dataclass(frozen=True)
class LocalDays:
    """One namespace's days, which begin and end where its turns say that they did."""

    offset_at: Callable[[int], int | None]  # Of a turn said in that second, if UTC gives it another date.
    span_of: Callable[[date], tuple[int, int] | None]  # When the day's first and last turns were said.

    def local(self, moment: datetime) -> datetime:
        """In the zone of a turn said at that moment."""
        offset = None if moment.utcoffset() else self.offset_at(to_micros(moment) // SECOND)
        return from_micros(to_micros(moment), offset) if offset else moment

    def end_of(self, day: date) -> datetime:
        """For `as_of` and `until`. If turns in different zones overlap, none of this day's is missed."""
        end = to_micros(parse_time(day, end_of_day=True))
        if following := self.span_of(day + timedelta(days=1)):
            end = min(end, following[0] - 1)
        return from_micros(max(end, (self.span_of(day) or (end, end))[1]))

    def start_of(self, day: date) -> datetime:
        """For `since`."""
        start = to_micros(parse_time(day))
        if preceding := self.span_of(day - timedelta(days=1)):
            start = max(start, preceding[1] + 1)
        return from_micros(min(start, (self.span_of(day) or (start, start))[0]))
