"""When each version stops holding: at the end that its own words give, or when what replaced it starts."""

from collections.abc import Mapping, Sequence

from erstwhile.core.times import FOREVER
from erstwhile.store.pages import Version


def ends_of(chain: Sequence[Version], elsewhere: Mapping[int, Version]) -> dict[int, int | None]:
    """Each version's `valid_to`. `elsewhere` holds the successors that are on other pages."""
    known = {**elsewhere, **{version.id: version for version in chain}}
    taken_over: dict[int, int] = {}
    ends: dict[int, int | None] = {}
    for version in reversed(chain):
        end = FOREVER if version.ended_at is None else version.ended_at
        successor = known.get(version.successor_id or 0)
        if version.status == "superseded" and successor and successor.placed_at == version.ended_at:
            # A later version may reach back past the one between, as when a planned change is brought forward.
            end = min(successor.valid_from, taken_over.get(successor.id, FOREVER))
        if version.status != "retracted":
            taken_over[version.id] = end
            end = min(end, FOREVER if version.expires_at is None else version.expires_at)
        ends[version.id] = None if end == FOREVER else max(end, version.valid_from)
    return ends
