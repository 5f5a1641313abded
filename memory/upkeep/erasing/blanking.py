"""Replaces parts of a text with a mark. Nothing here touches storage."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any

from erstwhile.core.text import ERASED
from erstwhile.language.terms import terms

_WORD = re.compile(r"\w(?:[\w./:@,-]*\w)?")
_SPACES = re.compile(r"[ \t]*")


def words_with(text: str, within: range, sought: Collection[str]) -> Iterator[range]:
    words = _WORD.finditer(text, within.start, within.stop) if sought else ()
    return (range(*word.span()) for word in words if any(term in sought for term in terms(word[0])))


def joined(text: str, spans: Iterable[range]) -> list[range]:
    """In order, with those that only spaces part made one."""
    merged: list[range] = []
    for span in sorted(filter(None, spans), key=lambda span: span.start):
        if merged and (span.start <= merged[-1].stop or _SPACES.fullmatch(text, merged[-1].stop, span.start)):
            merged[-1] = range(merged[-1].start, max(merged[-1].stop, span.stop))
        else:
            merged.append(span)
    return merged


def blanked(text: str, spans: Iterable[range], within: range | None = None, mark: str = ERASED) -> str:
    within = range(len(text)) if within is None else within
    pieces, at = [], within.start
    for span in joined(text, spans):
        if span.stop > within.start and span.start < within.stop:
            pieces += [text[at : max(at, span.start)], mark]
            at = span.stop
    return "".join([*pieces, text[at : max(at, within.stop)]])


def blanked_throughout(value: Any, spans_in: Callable[[str], Iterable[range]]) -> Any:
    """For metadata: its keys, strings and numbers, at any depth."""
    if isinstance(value, dict):
        return {blanked_throughout(k, spans_in): blanked_throughout(v, spans_in) for k, v in value.items()}
    if isinstance(value, list):
        return [blanked_throughout(item, spans_in) for item in value]
    if value is None or isinstance(value, bool):
        return value
    spans = list(spans_in(str(value)))
    return blanked(str(value), spans) if spans else value
