"""Streams the records of a JSON or JSON Lines file, holding one at a time and knowing its line."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from erstwhile.core import limits
from erstwhile.core.errors import InvalidInputError
from erstwhile.transcripts.document import Document

_DECODER = json.JSONDecoder()
_VISIBLE = re.compile(r"[^\s\x00\x1a]")
_WRAPPED_EXPORT = re.compile(r'\{[^\[\]]{0,2000}"conversations"\s*:\s*(?=\[)')
_UNFINISHED_END = re.compile(
    r"\s*(?:t(?:ru?)?|f(?:a(?:ls?)?)?|n(?:ul?)?|[-.eE+]{1,2}|\\?u[0-9a-fA-F\\u]{0,10})?"
)


@dataclass(frozen=True)
class Record:
    value: Any
    group: int  # Which top-level array holds it; 0 for a value that stands alone.


class _Unfinished(Exception):
    """The file ends in the middle of a value."""


class _Cursor:
    def __init__(self, document: Document) -> None:
        self._document, self._blocks = document, document.blocks()
        self.text, self.at, self.line = "", 0, 1

    def advance(self, to: int) -> None:
        self.line += self.text.count("\n", self.at, to)
        self.at = to

    def peek(self) -> str:
        """Skips space, and returns the next character or "" at the end."""
        while not (visible := _VISIBLE.search(self.text, self.at)):
            self.advance(len(self.text))
            if not self._read_more():
                return ""
        self.advance(visible.start())
        self._document.place = f"line {self.line}"
        return visible[0]

    def value(self, *, one_line: bool) -> Any:
        while True:
            try:
                value, end = _DECODER.raw_decode(self.text, self.at)
            except json.JSONDecodeError as error:
                if not (
                    error.msg.startswith("Unterminated") or _UNFINISHED_END.fullmatch(self.text, error.pos)
                ):
                    self.advance(self.at if one_line else error.pos)
                    self._document.place = f"line {self.line}"
                    raise InvalidInputError(f"Not valid JSON ({error.msg.removesuffix(' at')}).") from None
                if not self._read_more():
                    raise _Unfinished from None
            except RecursionError:
                raise InvalidInputError("The JSON is nested too deeply.") from None
            except ValueError:
                raise InvalidInputError("The JSON holds a number that is too long.") from None
            else:
                if end < len(self.text) or not self._read_more():
                    self.advance(end)
                    return value

    def _read_more(self) -> bool:
        """At least doubles what is held, so a long record is parsed only a few times."""
        parts = [self.text[self.at :]]
        if len(parts[0]) > limits.RECORD_BYTES:
            raise InvalidInputError(
                f"One record is longer than the limit of {limits.RECORD_BYTES:,} characters."
            )
        for block in self._blocks:
            parts.append(block)
            if sum(map(len, parts[1:])) >= len(parts[0]):
                break
        if len(parts) > 1:
            self.text, self.at = "".join(parts), 0
        return len(parts) > 1


def records(document: Document) -> Iterator[Record]:
    """The items of each top-level array, and every other top-level value."""
    cursor, arrays = _Cursor(document), 0
    by_line = document.suffix in (".jsonl", ".ndjson")
    if cursor.peek() == "{" and (wrapper := _WRAPPED_EXPORT.match(cursor.text, cursor.at)):
        start = cursor.text[wrapper.end() : wrapper.end() + 20_000]
        if re.search(r'"(?:mapping|chat_messages)"\s*:', start):
            cursor.advance(wrapper.end())
            yield from _items(cursor, document, 1)
            return
    while opening := cursor.peek():
        line = cursor.line
        if opening == "[":
            arrays += 1
            yield from _items(cursor, document, arrays)
        else:
            try:
                yield Record(cursor.value(one_line=by_line), 0)
            except _Unfinished:
                if not by_line or "\n" in cursor.text[cursor.at :]:
                    raise InvalidInputError("Not valid JSON (it ends in the middle of a value).") from None
                document.warnings.append(f"Line {line} is unfinished, and waits for the next run.")
                return
        by_line = cursor.line == line


def _items(cursor: _Cursor, document: Document, group: int) -> Iterator[Record]:
    cursor.advance(cursor.at + 1)
    try:
        while (following := cursor.peek()) != "]":
            if not following:
                raise _Unfinished
            yield Record(cursor.value(one_line=False), group)
            if (following := cursor.peek()) == ",":
                cursor.advance(cursor.at + 1)
            elif following not in ("]", ""):
                raise InvalidInputError("Not valid JSON (Expecting ',' or ']').")
    except _Unfinished:
        raise InvalidInputError("Not valid JSON (it ends before its list is closed).") from None
    cursor.advance(cursor.at + 1)


def objects(document: Document) -> Iterator[dict[str, Any]]:
    return (as_object(record.value, "A record") for record in records(document))


def as_object(value: object, what: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InvalidInputError(f"{what} should be an object, not {type(value).__name__}.")
    return value


def as_list(value: object, what: str) -> list[Any]:
    if value is not None and not isinstance(value, list):
        raise InvalidInputError(f"{what} should be a list, not {type(value).__name__}.")
    return value or []


def dig(value: Any, *keys: str) -> Any:
    """A nested field that may be missing."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
