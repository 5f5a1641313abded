"""OpenTelemetry spans and events with GenAI messages, as OTLP JSON or as an SDK's console exporter prints them.

A bare list of such messages is read by chat.py.
"""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from erstwhile.core.errors import InvalidInputError
from erstwhile.transcripts.document import Document
from erstwhile.transcripts.frameworks import chat
from erstwhile.transcripts.model import Conversation, Message, ReadOptions, as_name, spoken
from erstwhile.transcripts.records import as_list, as_object, dig, objects
from erstwhile.transcripts.timestamps import read_time

_INPUT, _OUTPUT = "gen_ai.input.messages", "gen_ai.output.messages"
_HOLDERS = ("resourceSpans", "scopeSpans", "spans", "events", "resourceLogs", "scopeLogs", "logRecords")
_STARTS = ("startTimeUnixNano", "timeUnixNano", "start_time", "startTime", "timestamp")
_ENDS = ("endTimeUnixNano", "end_time", "endTime", *_STARTS)


def recognises(value: Any) -> bool:
    return isinstance(value, dict) and (
        "resourceSpans" in value
        or "resourceLogs" in value
        or any(key in _attributes(span) for span in _spans(value) for key in (_INPUT, _OUTPUT))
    )


def read(document: Document, options: ReadOptions) -> Iterator[Conversation]:
    traces: dict[str, list[list[Message]]] = {}
    session_ids: dict[str, str | None] = {}
    for number, span in enumerate(span for record in objects(document) for span in _spans(record)):
        trace = as_name(span.get("traceId") or span.get("trace_id") or dig(span, "context", "trace_id"))
        trace, attributes = trace or str(number), _attributes(span)
        session_ids[trace] = session_ids.get(trace) or as_name(attributes.get("gen_ai.conversation.id"))
        if call := list(_messages(span, attributes, document, options)):
            traces.setdefault(trace, []).append(call)
    # Each call repeats the history. Without an id, its first turn tells which conversation it continues.
    sessions: dict[tuple[str | None, str], list[list[Message]]] = {}
    merged = {trace: _each_once(calls) for trace, calls in traces.items()}
    for trace, messages in sorted(merged.items(), key=lambda pair: _order(pair[1][0])):
        session_id = session_ids[trace]
        alike = sessions.setdefault((session_id, "" if session_id else messages[0].content), [])
        overlap = _overlap(alike[-1], messages) if alike else 0
        if alike and (session_id or overlap):
            alike[-1] += messages[overlap:]
        else:
            alike.append(messages)
    for (session_id, _), alike in sessions.items():
        yield from (Conversation(messages, session_id) for messages in alike)


def _spans(record: dict[str, Any]) -> Iterator[dict[str, Any]]:
    waiting = [record]
    while waiting:
        yield (span := waiting.pop())
        lists = [span[holder] for holder in _HOLDERS if isinstance(span.get(holder), list)]
        trace = {key: span[key] for key in ("traceId", "trace_id", "context") if key in span}
        waiting += reversed([trace | item for items in lists for item in items if isinstance(item, dict)])


def _attributes(span: dict[str, Any]) -> dict[str, Any]:
    attributes = span.get("attributes", span)
    if isinstance(attributes, list):
        return {str(dig(pair, "key")): _plain(dig(pair, "value")) for pair in attributes}
    return attributes if isinstance(attributes, dict) else {}


def _plain(value: Any) -> Any:
    """OTLP wraps each value in an object that names its type."""
    if isinstance(items := dig(value, "arrayValue", "values"), list):
        return list(map(_plain, items))
    if isinstance(pairs := dig(value, "kvlistValue", "values"), list):
        return _attributes({"attributes": pairs})
    return next(iter(value.values()), None) if isinstance(value, dict) else value


def _messages(
    span: dict[str, Any], attributes: dict[str, Any], document: Document, options: ReadOptions
) -> Iterator[Message]:
    for key, fields in ((_INPUT, _STARTS), (_OUTPUT, _ENDS)):
        items = attributes.get(key)
        try:
            items = as_list(json.loads(items) if isinstance(items, str) else items, key)
        except (ValueError, RecursionError, InvalidInputError):  # Tracers cut long attributes short.
            document.left_out.not_understood(f"{key} at {document.place}")
            continue
        when = read_time(next((span[field] for field in fields if span.get(field)), None)) if items else None
        # Several outputs are choices, of which one is shown.
        for item in items[:1] if key == _OUTPUT else items:
            if message := chat.to_message(as_object(item, "A message"), document, options):
                yield from spoken([replace(message, timestamp=when)], document.left_out, mask=options.mask)


def _order(message: Message) -> float:
    return message.timestamp.timestamp() if message.timestamp else 0


def _each_once(calls: list[list[Message]]) -> list[Message]:
    """An agent's span and those of its calls hold the same turns. Each keeps its earliest time."""
    earliest: dict[tuple[str, str, int], Message] = {}
    for call in sorted(calls, key=lambda call: _order(call[0])):
        seen: Counter[tuple[str, str]] = Counter()
        for message in call:
            seen[message.role, message.content] += 1
            key = (message.role, message.content, seen[message.role, message.content])
            earliest[key] = min(earliest.get(key, message), message, key=_order)
    return sorted(earliest.values(), key=_order)


def _overlap(earlier: list[Message], later: list[Message]) -> int:
    """How many of the later turns are history: those up to a reply that was the last before."""
    last = earlier[-1]
    sizes = (
        at for at in range(min(len(earlier), len(later)), 0, -1) if later[at - 1].content == last.content
    )
    return next(
        (size for size in sizes if size < len(later) and later[0].content == earlier[-size].content), 0
    )
