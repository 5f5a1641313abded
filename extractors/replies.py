"""The response models of the prompts that extract and reconcile."""

import re
from typing import Annotated, Any, get_args

from pydantic import (
    AliasChoices,
    BeforeValidator,
    Field,
    model_validator,
)

from erstwhile.core.kinds import Kind
from erstwhile.core.models.base import ActionState, Basis
from erstwhile.extractors.protocol import Relation
from erstwhile.llm.replies import Reference, Reply, ReplyPart, as_list


def _known_kind(value: Any) -> Any:
    kind = re.sub(r"[\s-]+", "_", str(value).strip().lower()).removesuffix("s")
    return kind if kind in get_args(Kind) else "fact"


def _known_relation(value: Any) -> Any:
    spelled = str(value).strip().lower()
    return next((relation for relation in get_args(Relation) if spelled[:6] == relation[:6]), value)


def _one_of(choices: Any) -> BeforeValidator:
    return BeforeValidator(
        lambda value: next((c for c in get_args(choices) if c == str(value).strip().lower()), None)
    )


def _strings(value: Any) -> list[str]:
    return [each for each in as_list(value) if isinstance(each, str)]


# A muddled detail is left out. It mustn't cost the window's other facts.
_Text = Annotated[
    str | None, BeforeValidator(lambda value: str(value) if isinstance(value, str | int) else None)
]
_OBJECT = BeforeValidator(lambda value: value if isinstance(value, dict) else None)
_References = Annotated[list[Reference], BeforeValidator(as_list)]


class EvidenceReply(ReplyPart):
    turn: Reference = -1
    quote: str = ""

    @model_validator(mode="before")
    @classmethod
    def _bare_quote(cls, value: Any) -> Any:
        return {"quote": value} if isinstance(value, str) else value


class TimeReply(ReplyPart):
    seldom = ("from", "until", "on")
    start: _Text = Field(default=None, validation_alias=AliasChoices("from", "start", "valid_from"))
    until: _Text = Field(default=None, validation_alias=AliasChoices("until", "to", "valid_until"))
    on: _Text = None


class TaskReply(ReplyPart):
    seldom = ("due",)
    owner: _Text = None
    due: _Text = None
    state: Annotated[ActionState | None, _one_of(ActionState)] = None


class FactReply(ReplyPart):
    seldom = ("time", "task", "basis", "rationale", "was", "vital")
    evidence: Annotated[list[EvidenceReply], BeforeValidator(as_list)] = Field(
        [], validation_alias=AliasChoices("evidence", "quotes", "quote", "sources")
    )
    text: str = Field(validation_alias=AliasChoices("text", "fact", "statement", "summary", "content"))
    kind: Annotated[Kind, BeforeValidator(_known_kind)] = Field(
        "fact", validation_alias=AliasChoices("kind", "type")
    )
    topic: str | None = None
    about: Annotated[list[str], BeforeValidator(_strings)] = []
    time: Annotated[TimeReply | None, _OBJECT] = None
    task: Annotated[TaskReply | None, _OBJECT] = None
    basis: Annotated[Basis | None, _one_of(Basis)] = None
    rationale: str | None = None
    was: _Text = None
    vital: Annotated[bool, BeforeValidator(lambda value: value in (True, "true"))] = False

    @model_validator(mode="before")
    @classmethod
    def _flat(cls, value: Any) -> Any:
        """Reads dates and a task's fields that were left beside the text."""
        return {"time": value, "task": value} | value if isinstance(value, dict) else value


class ExtractReply(Reply):
    list_field = "facts"
    facts: list[FactReply]


class VerdictReply(ReplyPart):
    seldom = ("text", "rest", "done", "dropped")
    id: Reference
    reason: str | None = None
    relation: Annotated[Relation, BeforeValidator(_known_relation)] = "new"
    targets: _References = Field([], validation_alias=AliasChoices("targets", "target"))
    text: str | None = None
    rest: _Text = None
    done: _References = []
    dropped: _References = []


class ReconcileReply(Reply):
    list_field = "verdicts"
    verdicts: list[VerdictReply]
