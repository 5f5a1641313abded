"""Keeps each MCP reply small enough for an agent's context: by paging, and by cutting what one item holds."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import Annotated, Any, Generic, TypeVar

from pydantic import BaseModel, Field
from pydantic_core import to_json

from erstwhile.core.models.conversations import Session, Turn
from erstwhile.core.models.pages import Hit, Page, Results, Source, entry_labels
from erstwhile.core.text import estimate_tokens
from erstwhile.server.schemas import Found

M = TypeVar("M", bound=BaseModel)

# Claude Code warns at 10,000 tokens. Our estimate suits prose, and JSON with ids and times is denser.
REPLY_TOKENS = 5_000
RECEIPT_TOKENS = 600  # For what the caller has just sent.
_ENVELOPE_TOKENS = 200
# The most characters in one text, tried in turn. The last still holds any slug or id whole.
_WIDTHS = (20_000, 8_000, 3_000, 1_200, 600)

NextOffset = Annotated[
    int | None, Field(description="Call again with this `offset` for more; null at the end.")
]
Shortened = Annotated[bool, Field(description="Long texts or lists were cut. memory_get reads a whole page.")]


class Hits(Found):
    next_offset: NextOffset
    shortened: Shortened


class Items(BaseModel, Generic[M]):
    items: list[M]
    next_offset: NextOffset
    shortened: Shortened


class Versions(BaseModel):
    versions: list[Page]
    next_offset: NextOffset
    shortened: Shortened


class Line(BaseModel):
    """A hit with no more than a prompt needs, so that a brief fits one reply."""

    section: str | None
    slug: str
    summary: str
    labels: str = Field(description="Whether it holds, its dates, and who said it.")


class QuotedLine(Line):
    sources: list[Source]


class Overview(BaseModel):
    results: list[QuotedLine | Line]
    pending: int = Field(description="Turns whose facts are still to be extracted.")
    warnings: list[str]
    next_offset: NextOffset
    shortened: Shortened


class PagePart(Page):
    next_offset: NextOffset
    shortened: bool = Field(description="Fields beside `content` were cut.")


class Conversations(BaseModel):
    items: list[Turn] | list[Session] = Field(description="Large values in turns' metadata are left out.")
    next_offset: NextOffset
    next_start: int = Field(
        default=0, description="If not 0, the last turn goes on: pass this as `start` too."
    )


def _size(value: object) -> int:
    return estimate_tokens(to_json(value).decode())


def _cut(value: Any, width: int) -> Any:
    if isinstance(value, str):
        return value if len(value) <= width else f"{value[: width - 1]}…"
    if isinstance(value, BaseModel):
        return value.model_copy(update={name: _cut(field, width) for name, field in value})
    if isinstance(value, list):
        return _leading((_cut(each, width) for each in value), width // 2)
    if isinstance(value, dict):
        return dict(_leading((pair for pair in value.items() if _size(pair) <= width // 4), width // 2))
    return value


def _leading(items: Iterable[Any], tokens: int) -> list[Any]:
    """As many as fit, and at least one, so that paging always advances."""
    kept: list[Any] = []
    for item in items:
        tokens -= _size(item)
        if kept and tokens < 0:
            break
        kept.append(item)
    return kept


def _narrowing(items: Sequence[M], tokens: int) -> Iterator[list[M]]:
    return (_leading((_cut(item, width) for item in items), tokens) for width in _WIDTHS)


def _fitting(items: Sequence[M], tokens: int) -> list[M]:
    """All of them, cut no more than they must be; or else as many as fit at the narrowest."""
    kept: list[M] = []
    for kept in _narrowing(items, tokens):
        if len(kept) == len(items) and _size(kept) <= tokens:
            break
    return kept


def trimmed(result: M, tokens: int = REPLY_TOKENS) -> M:
    return _fitting([result], tokens)[0]


def items_page(items: Sequence[M], offset: int, limit: int | None = None) -> Items[M]:
    """`items` starts at `offset`, and holds more than `limit` if there are more."""
    kept = _fitting(items[:limit], REPLY_TOKENS - _ENVELOPE_TOKENS)
    return Items(
        items=kept,
        next_offset=offset + len(kept) if len(kept) < len(items) else None,
        shortened=kept != items[: len(kept)],
    )


def versions_page(versions: Sequence[Page], offset: int) -> Versions:
    page = items_page(versions[offset:], offset)
    return Versions(versions=page.items, next_offset=page.next_offset, shortened=page.shortened)


def hits_page(results: Results, offset: int) -> Hits:
    page = items_page(results[offset:], offset)
    return Hits(
        results=page.items,
        pending=results.pending,
        degraded=results.degraded,
        warnings=_cut(results.warnings, _WIDTHS[-1]),
        next_offset=page.next_offset,
        shortened=page.shortened,
    )


def overview_page(results: Results, offset: int, *, with_quotes: bool) -> Overview:
    page = items_page([_line(hit, with_quotes) for hit in results[offset:]], offset)
    return Overview(
        results=page.items,
        pending=results.pending,
        warnings=_cut(results.warnings, _WIDTHS[-1]),
        next_offset=page.next_offset,
        shortened=page.shortened,
    )


def _line(hit: Hit, with_quote: bool) -> Line:
    summary = hit.summary + (f" Reason: {hit.rationale}" if hit.rationale else "")
    line = Line(section=hit.section, slug=hit.slug, summary=summary, labels=", ".join(entry_labels(hit)))
    return (
        QuotedLine(**dict(line), sources=[hit.main_source] if hit.main_source else []) if with_quote else line
    )


def _piece(text: str, start: int, tokens: int) -> str:
    """The longest stretch from `start` that fits."""
    tokens = max(tokens, _ENVELOPE_TOKENS)
    ahead = text[start : start + 4 * tokens]
    return ahead[: bisect_right(range(1, len(ahead) + 1), tokens, key=lambda end: _size(ahead[:end]))]


def page_part(page: Page, offset: int) -> PagePart:
    """Its content from the character at `offset`."""
    room, bare = REPLY_TOKENS - _ENVELOPE_TOKENS, page.model_copy(update={"content": ""})
    rest = trimmed(bare, max(room // 3, room - _size(page.content[: 4 * room])))
    content = _piece(page.content, offset, room - _size(rest))
    end = offset + len(content)
    return PagePart(
        **dict(rest.model_copy(update={"content": content})),
        next_offset=end if end < len(page.content) else None,
        shortened=rest != bare,
    )


def turns_page(turns: Sequence[Turn], offset: int, limit: int, start: int) -> Conversations:
    """Words are never dropped: a turn that doesn't fit is continued in the next reply."""
    kept: list[Turn] = []
    room = REPLY_TOKENS - _ENVELOPE_TOKENS
    for turn in turns[:limit]:
        bare = trimmed(turn.model_copy(update={"content": ""}), RECEIPT_TOKENS)
        content = _piece(turn.content, start, room - _size(bare))
        part, end = bare.model_copy(update={"content": content}), start + len(content)
        room -= _size(part)
        if kept and (room < 0 or end < len(turn.content)):
            break
        if end < len(turn.content):
            return Conversations(items=[part], next_offset=offset, next_start=end)
        kept.append(part)
        start = 0
    return Conversations(items=kept, next_offset=offset + len(kept) if len(kept) < len(turns) else None)
