"""Lays facts out on one axis of time, to show what held when. Places are percentages of its width."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import groupby

from erstwhile.core.models.pages import Page

_MOST_ROWS = 30
_MOST_TICKS = 5
_LEAST_SPAN = timedelta(days=45)
_REACH = timedelta(days=730)  # One date of birth must not squeeze all else into a sliver.
_MARGIN = 0.06
_LEAST_WIDTH = 1.0


@dataclass(frozen=True)
class Row:
    page: Page
    left: float
    width: float  # 0 for something that happened at one time.


@dataclass(frozen=True)
class Chart:
    groups: list[list[Row]]  # The versions of each page.
    ticks: list[tuple[float, str]]
    today: float
    left_out: int


def chart_of(versions: Sequence[Page], now: datetime) -> Chart | None:
    """A mistake never held, so it isn't drawn. What never changed is drawn last, if there is room."""
    held = [page for page in versions if page.status != "retracted"]
    if not held:
        return None
    changing = {page.slug for page in held if page.valid_to or page.upcoming or page.occurred_at}
    shown = sorted(held, key=lambda page: (page.slug in changing, _start(page)))[-_MOST_ROWS:]
    first, last = _axis(shown, now)

    def place(moment: datetime) -> float:
        return round(100 * min(1, max(0, (moment - first) / (last - first))), 2)

    def row(page: Page) -> Row:
        left = min(place(_start(page)), 100 - _LEAST_WIDTH)
        is_moment = page.occurred_at or page.state in ("done", "dropped")
        return Row(
            page, left, 0 if is_moment else round(max(_LEAST_WIDTH, place(page.valid_to or last) - left), 2)
        )

    shown.sort(key=lambda page: (page.slug, page.valid_from))
    groups = [[row(page) for page in pages] for _, pages in groupby(shown, lambda page: page.slug)]
    groups.sort(key=lambda rows: (rows[0].page.slug not in changing, rows[0].left))
    ticks = [(place(moment), label) for moment, label in _ticks(first, last)]
    return Chart(groups, [tick for tick in ticks if 4 < tick[0] < 96], place(now), len(held) - len(shown))


def _start(page: Page) -> datetime:
    return page.occurred_at or page.valid_from


def _axis(shown: Sequence[Page], now: datetime) -> tuple[datetime, datetime]:
    moments = [now, *map(_start, shown), *(page.valid_to for page in shown if page.valid_to)]
    first_said = min(now, *(page.said_at or page.valid_from for page in shown))
    last = min(max(moments), now + _REACH)
    first = min(max(min(moments), first_said - _REACH), last - _LEAST_SPAN)
    margin = (last - first) * _MARGIN
    return first - margin / 2, last + margin


def _ticks(first: datetime, last: datetime) -> Iterator[tuple[datetime, str]]:
    """The starts of months or years, evenly spaced."""
    start, stop = (moment.year * 12 + moment.month for moment in (first, last))
    needed = (stop - start) / _MOST_TICKS
    step = next((months for months in (1, 2, 3, 6) if months >= needed), 12 * (int(needed / 12) + 1))
    for month in range(start + -start % step, stop, step):
        moment = datetime(month // 12, month % 12 + 1, 1, tzinfo=UTC)
        yield moment, f"{moment:%Y}" if step >= 12 else f"{moment:%b ’%y}"
