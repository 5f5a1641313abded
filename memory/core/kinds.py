"""The kinds of fact and the types of hit. They stand apart from the models, so that `--help` needs no pydantic."""

from typing import Literal

Kind = Literal["decision", "preference", "fact", "action_item"]
HitType = Literal["fact", "note", "turn", "entity"]
