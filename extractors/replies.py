"""The response models of the prompts that extract and reconcile."""

import re
from typing import Annotated, Any, get_args

from pydantic import (
    AliasChoices,
    BeforeValidator,
    Field,
    model_validator,
)

from erstwhile.core.models.base import Kind
from erstwhile.extractors.protocol import Relation
from erstwhile.llm.replies import Reference, Reply, ReplyPart, as_list


def _known_kind(value: Any) -> Any:
    kind = re.sub(r"[\s-]+", "_", str(value).strip().lower()).removesuffix("s")
    return kind if kind in get_args(Kind) else "fact"


def _known_relation(value: Any) -> Any:
    spelled = str(value).strip().lower()
    return next((relation for relation in get_args(Relation) if spelled[:6] == relation[:6]), value)


class EvidenceReply(ReplyPart):
    turn: Reference = -1
    quote: str = ""

    @model_validator(mode="before")
    @classmethod
    def _bare_quote(cls, value: Any) -> Any:
        return {"quote": value} if isinstance(value, str) else value


class FactReply(ReplyPart):
    evidence: Annotated[list[EvidenceReply], BeforeValidator(as_list)] = Field(
        [], validation_alias=AliasChoices("evidence", "quotes", "quote", "sources")
    )
    text: str = Field(validation_alias=AliasChoices("text", "fact", "statement", "summary", "content"))
    kind: Annotated[Kind, BeforeValidator(_known_kind)] = Field(
        "fact", validation_alias=AliasChoices("kind", "type")
    )
    topic: str | None = None
    rationale: str | None = None


class ExtractReply(Reply):
    list_field = "facts"
    facts: list[FactReply]


class VerdictReply(ReplyPart):
    id: Reference
    reason: str | None = None
    relation: Annotated[Relation, BeforeValidator(_known_relation)]
    targets: Annotated[list[Reference], BeforeValidator(as_list)] = Field(
        [], validation_alias=AliasChoices("targets", "target")
    )
    text: str | None = None


class ReconcileReply(Reply):
    list_field = "verdicts"
    verdicts: list[VerdictReply]
