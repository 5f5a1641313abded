"""Finds the JSON in a model's reply, and makes the repairs that are safe."""

import json
import re
from typing import Annotated, Any, ClassVar, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator
from pydantic.json_schema import GenerateJsonSchema

from erstwhile.core.settings import describe_invalid
from erstwhile.llm.errors import BadReplyError

_THINKING = re.compile(r"^.*</think(?:ing)?>|<think(?:ing)?>.*", re.DOTALL)
_OPENING = re.compile(r"[\[{]")
_MOST_OPENINGS = 200


def as_list(value: Any) -> Any:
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


class ReplyPart(BaseModel):
    # Defaults forgive a sloppy reply. In the schema that is sent, they would invite one.
    model_config = ConfigDict(json_schema_extra=_require_everything)
    seldom: ClassVar[tuple[str, ...]] = ()  # The fields that mostly don't apply.


class LeanSchema(GenerateJsonSchema):
    """Lets fields be left out. A small model that must write each one invents something to put there."""

    def model_schema(self, schema: Any) -> dict[str, Any]:
        made = super().model_schema(schema)
        return made | {"required": [name for name in made["required"] if name not in schema["cls"].seldom]}


class Reply(ReplyPart):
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
