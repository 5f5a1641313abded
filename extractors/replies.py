"""The response model of each prompt, and the repairs that are safe to make to a reply."""

import json
import re
from typing import Annotated, Any, ClassVar, TypeVar, get_args

from pydantic import (
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from erstwhile.extractors.protocol import BadReplyError, Relation
from erstwhile.models import Kind
from erstwhile.settings import describe_invalid

_THINKING = re.compile(r"^.*</think(?:ing)?>|<think(?:ing)?>.*", re.DOTALL)
_OPENING = re.compile(r"[\[{]")
_MOST_OPENINGS = 200


def _known_kind(value: Any) -> Any:
    kind = re.sub(r"[\s-]+", "_", str(value).strip().lower()).removesuffix("s")
    return kind if kind in get_args(Kind) else "fact"


def _known_relation(value: Any) -> Any:
    spelled = str(value).strip().lower()
    return next((relation for relation in get_args(Relation) if spelled[:6] == relation[:6]), value)


def _listed(value: Any) -> Any:
    return value if isinstance(value, list) else [] if value is None else [value]


def _number(value: Any) -> int:
    """An unreadable reference becomes one that is out of range."""
    digits = re.search(r"-?\d{1,9}", str(value))
    return int(digits[0]) if digits else -1


Reference = Annotated[int, BeforeValidator(_number)]


def _require_everything(schema: dict[str, Any]) -> None:
    schema["required"] = list(schema["properties"])
    for field in schema["properties"].values():
        field.pop("default", None)


class _Part(BaseModel):
    # Defaults forgive a sloppy reply. In the schema that is sent, they would invite one.
    model_config = ConfigDict(json_schema_extra=_require_everything)


class Reply(_Part):
    list_field: ClassVar[str | None] = None

    @model_validator(mode="before")
    @classmethod
    def _find_list(cls, value: Any) -> Any:
        """Accepts a bare list, or the only list under another name, unless that one is empty."""
        if cls.list_field is None or (isinstance(value, dict) and cls.list_field in value):
            return value
        if (
            isinstance(value, dict)
            and len(value) == 1
            and isinstance(only := next(iter(value.values())), list)
        ):
            return {cls.list_field: only} if only else value
        return {cls.list_field: value} if isinstance(value, list) else value


class EvidenceReply(_Part):
    turn: Reference = -1
    quote: str = ""

    @model_validator(mode="before")
    @classmethod
    def _bare_quote(cls, value: Any) -> Any:
        return {"quote": value} if isinstance(value, str) else value


class FactReply(_Part):
    evidence: Annotated[list[EvidenceReply], BeforeValidator(_listed)] = Field(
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


class VerdictReply(_Part):
    id: Reference
    reason: str | None = None
    relation: Annotated[Relation, BeforeValidator(_known_relation)]
    targets: Annotated[list[Reference], BeforeValidator(_listed)] = Field(
        [], validation_alias=AliasChoices("targets", "target")
    )
    text: str | None = None


class ReconcileReply(Reply):
    list_field = "verdicts"
    verdicts: list[VerdictReply]


class AnswerReply(Reply):
    found: bool
    answer: str | None = None


R = TypeVar("R", bound=Reply)


def parse_reply(content: str | None, reply_type: type[R]) -> R:
    """The last JSON value in the text that fits. Errors never quote the reply, which is private."""
    if not content or not content.strip():
        raise BadReplyError("The model's reply was empty.")
    values = _json_values(content, whole_only=True) or _json_values(
        _THINKING.sub("", content), whole_only=False
    )
    fault = "it holds no complete JSON"
    for value in reversed(values):
        try:
            return reply_type.model_validate(value)
        except ValidationError as error:
            fault = describe_invalid(error)
    raise BadReplyError(f"The model's reply can't be used: {fault}.")


def _json_values(text: str, *, whole_only: bool) -> list[Any]:
    decoder, values, position = json.JSONDecoder(strict=False), [], 0
    bare = text.strip().removeprefix("```json").strip("`").strip()
    for _ in range(_MOST_OPENINGS):
        if not (opening := _OPENING.search(bare, position)):
            break
        try:
            value, position = decoder.raw_decode(bare, opening.start())
        except (ValueError, RecursionError):
            if re.match(r'\[?\s*\{\s*"', bare[opening.start() : opening.start() + 80]):
                return []  # Broken JSON: a piece from inside it would pass for the whole.
            position = opening.end()
            continue
        is_whole = opening.start() == 0 and position == len(bare)
        if is_whole or (not whole_only and value != []):  # "[]" within prose is not an answer.
            values.append(value)
    return values
