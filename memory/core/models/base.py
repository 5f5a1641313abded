"""The base of every result, and the enumerations that results share."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

Kind = Literal["decision", "preference", "fact", "action_item"]


ChunkBy = Literal["heading", "paragraph", "size"]


HitType = Literal["fact", "note", "turn", "entity"]


ActionState = Literal["open", "done", "dropped"]
Basis = Literal["stated", "accepted", "reported"]
Precision = Literal["day", "week", "month", "year"]
VersionStatus = Literal["current", "superseded", "retracted"]


class Result(BaseModel):
    model_config = ConfigDict(defer_build=True)  # Most commands use few models; start-up pays for none.
