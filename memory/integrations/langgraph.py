"""A store for LangGraph, whose searches also find what memory has learnt from conversations."""

import asyncio
import json
import operator
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from langgraph.store.base import (
    BaseStore,
    GetOp,
    ListNamespacesOp,
    MatchCondition,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
    get_text_at_path,
)

from erstwhile.core import limits
from erstwhile.core.errors import InvalidInputError, NotFoundError
from erstwhile.core.models.pages import Hit, Page, Results
from erstwhile.core.scope import Scope
from erstwhile.core.text import digest
from erstwhile.facade import Memory
from erstwhile.facade.async_memory import AsyncMemory
from erstwhile.integrations._failures import blocking
from erstwhile.notes.storing import note_text

__all__ = ["ErstwhileStore"]

_WING = "langgraph"
_UNINDEXED = f"{_WING}-unindexed"
_RECORD = "item: |-\n  "
_OPERATORS = {"$eq": "eq", "$ne": "ne", "$gt": "gt", "$gte": "ge", "$lt": "lt", "$lte": "le"}
Labels = tuple[str, ...]


class ErstwhileStore(BaseStore):
    """Keeps each item as a note, with its earlier values as history.

    The first of an item's labels is its Erstwhile namespace, unless `namespace` pins one for them all.
    A search with a `query` also returns that namespace's facts, notes and turns.
    """

    def __init__(self, memory: Memory | AsyncMemory, *, namespace: str | None = None) -> None:
        self._memory = blocking(memory)
        self._pinned = None if namespace is None else Scope.of(namespace).name

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        return [self._run(op) for op in ops]

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await asyncio.to_thread(self.batch, list(ops))

    def _run(self, op: Op) -> Result:
        match op:
            case GetOp():
                with suppress(NotFoundError):
                    return self._item_at(_slug(op), self._pinned or op.namespace[0]) if op.namespace else None
            case PutOp(value=None):
                with suppress(NotFoundError):
                    page = self._memory.get(_slug(op), namespace=self._pinned or op.namespace[0])
                    self._memory.retract(page.slug, namespace=page.namespace)
            case PutOp():
                note = _as_note(op, mask=self._memory.config()["mask_credentials"])
                self._memory.put(_slug(op), note, namespace=self._pinned or op.namespace[0])
            case SearchOp():
                return self._search(op)
            case ListNamespacesOp():
                conditions = op.match_conditions or ()
                found = {_record(page)[0] for page in self._pages(())}
                kept = {each[: op.max_depth] for each in found if all(_fits(each, c) for c in conditions)}
                return sorted(kept)[op.offset : op.offset + op.limit]
        return None

    def _namespaces(self, prefix: Labels) -> list[str]:
        if self._pinned or prefix:
            return [self._pinned or prefix[0]]
        return [each.name for each in self._memory.namespaces()]

    def _pages(self, prefix: Labels) -> Iterator[Page]:
        for namespace in self._namespaces(prefix):
            yield from self._memory.list_pages(
                namespace=namespace, type="note", tags=[_tag(prefix)], newest_first=True
            )

    def _item_at(self, slug: str, namespace: str | None, score: float | None = None) -> SearchItem:
        return self._item(self._memory.get(slug, namespace=namespace), score)

    def _item(self, page: Page, score: float | None = None) -> SearchItem:
        first = page if page.version == 1 else self._memory.history(page.slug, namespace=page.namespace)[0]
        return SearchItem(*_record(page), first.valid_from, page.valid_from, score)

    def _search(self, op: SearchOp) -> list[SearchItem]:
        prefix, stop = tuple(op.namespace_prefix), op.offset + op.limit
        items: Iterable[SearchItem]
        if op.query:
            hits = self._hits(prefix, op.query, limits.HITS if op.filter else min(limits.HITS, max(1, stop)))
            items = (
                self._item_at(hit.slug, hit.namespace, hit.score) if _is_item(hit) else _learnt(hit, prefix)
                for hit in sorted(hits, key=lambda hit: -hit.score)
            )
        else:
            items = map(self._item, self._pages(prefix))
        return list(
            islice((item for item in items if _matches(item.value, op.filter or {})), op.offset, stop)
        )

    def _hits(self, prefix: Labels, query: str, limit: int) -> Iterator[Hit]:
        """What was learnt is found only in a namespace that is named, never by a search of them all."""
        for name in self._namespaces(prefix):
            options: dict[str, Any] = {"namespace": name, "limit": limit, "token_budget": None}
            items = self._memory.query(query, types=["note"], tags=[_tag(prefix)], **options)
            yield from {hit.slug: hit for hit in reversed(items) if _UNINDEXED not in hit.tags}.values()
            if self._pinned or prefix:
                yield from (hit for hit in self._memory.query(query, **options) if not _is_item(hit))


def _slug(op: GetOp | PutOp) -> str:
    return f"{_WING}/{digest(json.dumps([op.namespace, op.key]))}"


def _tag(prefix: Labels) -> str:
    return f"{_WING}-{digest(json.dumps(prefix))}"


def _is_item(hit: Hit) -> bool:
    return _tag(()) in hit.tags


def _as_note(op: PutOp, *, mask: bool) -> str:
    """The item stands whole in the front matter, and the text to be searched below it."""
    value = dict(op.value or {})
    try:
        record = json.dumps([op.namespace, op.key, value])
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidInputError(f"The value of {op.key!r} can't be stored as JSON: {error}.") from None
    tags = ", ".join(_tag(op.namespace[:depth]) for depth in range(len(op.namespace) + 1))
    tags += f", {_UNINDEXED}" if op.index is False else ""
    indexed = value if op.index is None else [get_text_at_path(value, path) for path in op.index or ()]
    body = "\n\n".join(_texts(indexed))
    note = f"---\ntitle: {json.dumps(op.key)}\ntags: [{tags}]\n{_RECORD}{record}\n---\n{body}\n"
    try:
        _read_record(note_text(note, mask=mask))
    except json.JSONDecodeError:
        raise InvalidInputError(
            f"The value of {op.key!r} holds a credential that can't be masked. Nothing was stored."
        ) from None
    return note


def _texts(value: Any, name: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for key, each in value.items():
            yield from _texts(each, f"{key}: ")
    elif isinstance(value, list | tuple):
        for each in value:
            yield from _texts(each, name)
    elif value is not None:
        yield f"{name}{value}"


def _read_record(note: str) -> Any:
    return json.loads(note.partition(f"\n{_RECORD}")[2].partition("\n")[0])


def _record(page: Page) -> tuple[Labels, str, dict[str, Any]]:
    labels, key, value = _read_record(page.content)
    return tuple(labels), key, value


def _learnt(hit: Hit, prefix: Labels) -> SearchItem:
    value = {"text": hit.summary, "kind": hit.kind or hit.type, "content": Results([hit]).as_context()}
    return SearchItem(prefix, hit.slug, value, hit.valid_from, hit.valid_from, hit.score)


def _fits(labels: Labels, condition: MatchCondition) -> bool:
    path = tuple(condition.path)
    part = labels[: len(path)] if condition.match_type == "prefix" else labels[len(labels) - len(path) :]
    return len(labels) >= len(path) and all(
        wanted in ("*", has) for wanted, has in zip(path, part, strict=True)
    )


def _matches(value: Any, wanted: Any) -> bool:
    if not isinstance(wanted, dict):
        return bool(value == wanted)
    return all(
        _compares(value, key, each)
        if key.startswith("$")
        else isinstance(value, dict) and _matches(value.get(key), each)
        for key, each in wanted.items()
    )


def _compares(value: Any, name: str, other: Any) -> bool:
    if name not in _OPERATORS:
        raise InvalidInputError(f"There is no filter {name!r}. There are: {', '.join(_OPERATORS)}.")
    with suppress(TypeError):  # A missing field is neither more nor less.
        return bool(getattr(operator, _OPERATORS[name])(value, other))
    return False
