"""The records of a JSON or JSON Lines file, one at a time, with the document's `place` kept up to date.

ijson streams what is too big to hold. The rest goes to `json`, which names lines, and takes the NaN and the huge
integers that Python programs write.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

from erstwhile.core import limits
from erstwhile.core.errors import InvalidInputError
from erstwhile.transcripts.document import Document

HELD_IN_MEMORY = 16 * limits.MEGABYTE
_DECODER = json.JSONDecoder()
_SPACE = re.compile(r"[\s\x00\x1a]*")
_WRAPPED_EXPORT = re.compile(
    r'\s*\{[^\[\]]{0,2000}"conversations"\s*:\s*(?=\[.{0,20000}?"(?:mapping|chat_messages)"\s*:)', re.DOTALL
)
_JSON_LINES = re.compile(r"\s*[{\[][^\n]*[}\]][ \t]*\n\s*[{\[]")
# Half an emoji, as JavaScript leaves when it cuts a string. ijson would fail on it, or invent a character.
_LONE_SURROGATE = re.compile(r"(\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w)|\\ud[89a-f]\w\w", re.IGNORECASE)
_LAST_TOKEN = re.compile(r"[\w\\.+-]{0,12}[\s\x00]*")
_Events = Iterator[tuple[str, Any]]


@dataclass(frozen=True)
class Record:
    value: Any
    group: int  # Which top-level array holds it; 0 for a value that stands alone.


def records(document: Document) -> Iterator[Record]:
    """The items of each top-level array, and every other top-level value."""
    head = document.head()
    by_line = document.suffix in (".jsonl", ".ndjson") or bool(_JSON_LINES.match(head))
    if document.size <= HELD_IN_MEMORY:
        return _Text(document, by_line).records(document.whole_text())
    return _from_lines(document) if by_line else _streamed(document, bool(_WRAPPED_EXPORT.match(head)))


class _Text:
    """Steps from record to record in text that is in memory, counting lines."""

    def __init__(self, document: Document, by_line: bool) -> None:
        self._document, self._by_line = document, by_line
        self._text, self._at, self._line, self._arrays = "", 0, 1, 0

    def records(self, text: str) -> Iterator[Record]:
        self._text, self._at = text, 0
        if wrapper := _WRAPPED_EXPORT.match(text):
            self._go_to(wrapper.end())
            yield from self._items()
            return
        while opening := self._go_to(self._at):
            if opening == "[":
                yield from self._items()
                continue
            try:
                value = self._value()
            except InvalidInputError as error:
                is_last_line = self._by_line and "\n" not in text[self._at :]
                if not is_last_line or not _is_cut_short(error.__context__):
                    raise
                self._document.warnings.append(
                    f"Line {self._line} is unfinished, and waits for the next run."
                )
                return
            yield Record(value, 0)

    def _items(self) -> Iterator[Record]:
        self._arrays += 1
        following = self._go_to(self._at + 1)
        while following != "]":
            if not following:
                raise InvalidInputError("Not valid JSON (it ends before its list is closed).")
            yield Record(self._value(), self._arrays)
            if (following := self._go_to(self._at)) == ",":
                following = self._go_to(self._at + 1)
            elif following not in ("]", ""):
                raise InvalidInputError("Not valid JSON (Expecting ',' or ']').")
        self._at += 1

    def _value(self) -> Any:
        try:
            value, end = _DECODER.raw_decode(self._text, self._at)
        except json.JSONDecodeError as error:
            if not self._by_line:
                self._document.place = f"line {error.lineno}"
            raise InvalidInputError(f"Not valid JSON ({error.msg.removesuffix(' at')}).") from None
        except RecursionError:
            raise InvalidInputError("The JSON is nested too deeply.") from None
        except ValueError:
            raise InvalidInputError("The JSON holds a number that is too long.") from None
        self._line += self._text.count("\n", self._at, end)
        self._at = end
        return value

    def _go_to(self, start: int) -> str:
        """Skips any space there, and returns the next character or "" at the end."""
        space = _SPACE.match(self._text, start)
        assert space
        self._line += self._text.count("\n", self._at, space.end())
        self._at = space.end()
        self._document.place = f"line {self._line}"
        return self._text[self._at : self._at + 1]


def _is_cut_short(error: BaseException | None) -> bool:
    """The fault lies in a string that never closes, or in the last few characters."""
    return isinstance(error, json.JSONDecodeError) and (
        error.msg.startswith("Unterminated") or bool(_LAST_TOKEN.fullmatch(error.doc, error.pos))
    )


def _from_lines(document: Document) -> Iterator[Record]:
    text = _Text(document, by_line=True)
    return chain.from_iterable(map(text.records, _pieces(document, "\n")))


def _pieces(document: Document, separator: str) -> Iterator[str]:
    """The text in large pieces that end with the separator."""
    held: list[str] = []
    for block in document.blocks():
        whole, found, rest = block.rpartition(separator)
        if found:
            yield "".join([*held, whole, found])
            held = []
        held.append(rest)
        _check_size(sum(map(len, held)))
    yield "".join(held)


def _streamed(document: Document, is_wrapped: bool) -> Iterator[Record]:
    import ijson

    pieces = (_LONE_SURROGATE.sub(r"\1", piece).encode() for piece in _pieces(document, ","))
    # Without use_float, a number of thousands of digits crashes ijson's C code.
    events: _Events = ijson.basic_parse(
        ijson.from_iter(filter(None, pieces)), multiple_values=True, use_float=True
    )
    try:
        if is_wrapped:
            next(event for event in events if event == ("map_key", "conversations"))
        for group, event in enumerate(events, 1):
            if event[0] != "start_array":
                yield Record(_built(event, events, document), 0)
                continue
            for number, first in enumerate(iter(events.__next__, ("end_array", None)), 1):
                document.place = f"record {number}"
                yield Record(_built(first, events, document), group)
            if is_wrapped:
                return
    except ijson.JSONError as error:
        raise InvalidInputError(f"Not valid JSON ({str(error).partition(chr(10))[0].rstrip('.')}).") from None


def _built(first: tuple[str, Any], events: _Events, document: Document) -> Any:
    from ijson import ObjectBuilder

    builder, start = ObjectBuilder(), document.position
    depth = 0
    for kind, value in chain([first], events):
        builder.event(kind, value)
        if kind in ("start_map", "start_array"):
            if (depth := depth + 1) > limits.NESTING:
                raise InvalidInputError("The JSON is nested too deeply.")
        elif kind in ("end_map", "end_array"):
            depth -= 1
        if not depth:
            break
        _check_size(document.position - start)
    return builder.value


def _check_size(size: int) -> None:
    if size > limits.RECORD_BYTES:
        raise InvalidInputError(f"One record is longer than the limit of {limits.RECORD_BYTES:,} characters.")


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
