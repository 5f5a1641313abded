"""Dates as the speakers had them. Times are stored in UTC, where an evening in California is the next day."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from erstwhile.core.times import SECOND, from_micros, parse_time, to_micros


@dataclass(frozen=True)
class LocalDays:
    """One namespace's days, which begin and end where its turns say that they did."""

    offsets: Mapping[int, int]  # By the second in which a turn was said, if UTC gives it another date.
    spans: Mapping[date, tuple[int, int]]  # When each day's first and last turns were said.

    def local(self, moment: datetime) -> datetime:
        """In the zone of a turn said at that moment."""
        offset = None if moment.utcoffset() else self.offsets.get(to_micros(moment) // SECOND)
        return from_micros(to_micros(moment), offset) if offset else moment

    def end_of(self, day: date) -> datetime:
        """For `as_of` and `until`. If turns in different zones overlap, none of this day's is missed."""
        end = to_micros(parse_time(day, end_of_day=True))
        if following := self.spans.get(day + timedelta(days=1)):
            end = min(end, following[0] - 1)
        return from_micros(max(end, self.spans.get(day, (end, end))[1]))

    def start_of(self, day: date) -> datetime:
        """For `since`."""
        start = to_micros(parse_time(day))
        if preceding := self.spans.get(day - timedelta(days=1)):
            start = max(start, preceding[1] + 1)
        return from_micros(min(start, self.spans.get(day, (start, start))[0]))
