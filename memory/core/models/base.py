"""The base of every result, and the enumerations that results share."""

from collections.abc import Iterable
from typing import Literal, TypeVar

from pydantic import BaseModel, ConfigDict

ChunkBy = Literal["heading", "paragraph", "size"]
ActionState = Literal["open", "done", "dropped"]
Basis = Literal["stated", "accepted", "reported"]
Precision = Literal["day", "week", "month", "year"]
VersionStatus = Literal["current", "superseded", "retracted"]


T = TypeVar("T")


class Listed(list[T]):
    """Part of a list. `total` is the length of the whole, before `limit` and `offset`."""

    def __init__(self, items: Iterable[T] = (), total: int = 0) -> None:
        super().__init__(items)
        self.total = total


class Result(BaseModel):
    model_config = ConfigDict(defer_build=True)  # Most commands use few models; start-up pays for none.
