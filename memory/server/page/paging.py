"""Where a screenful stands in its list."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

T = TypeVar("T")
SHOWN = 30


@dataclass(frozen=True)
class Part(Generic[T]):
    items: Sequence[T]
    offset: int
    total: int
    size: int = SHOWN
    is_counted: bool = True  # A search knows only whether more follow.

    @property
    def earlier(self) -> int | None:
        return max(0, min(self.offset - self.size, self.last)) if self.offset else None

    @property
    def later(self) -> int | None:
        return self.offset + self.size if self.offset + self.size < self.total else None

    @property
    def last(self) -> int:
        return max(0, self.total - 1) // self.size * self.size


def part_of(whole: Sequence[T], offset: int, size: int = SHOWN) -> Part[T]:
    return Part(whole[offset : offset + size], offset, len(whole), size)
