"""The response model of the prompt that answers."""

from typing import Annotated, Any

from pydantic import BeforeValidator, model_validator

from erstwhile.llm.replies import Reference, Reply, ReplyPart, as_list


class Look(ReplyPart):
    tool: str = "search"
    words: str | None = None
    record: Reference | None = None
    since: str | None = None
    until: str | None = None


class AnswerReply(Reply):
    look: Annotated[list[Look], BeforeValidator(as_list)] = []
    found: bool = False
    answer: str | None = None
    partial: Annotated[bool, BeforeValidator(bool)] = False

    @model_validator(mode="before")
    @classmethod
    def _answers_or_looks(cls, value: Any) -> Any:
        if isinstance(value, dict) and value and not value.keys() & {"found", "look"}:
            raise ValueError("it has neither `found` nor `look`")
        return value
