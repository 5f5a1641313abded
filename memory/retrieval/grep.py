"""Exact matching over the stored text itself, which no index can lag behind."""

import math
import time
from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import islice

import numpy as np
import regex

from erstwhile.core import limits
from erstwhile.core.errors import InvalidInputError
from erstwhile.core.models.pages import Page, Source
from erstwhile.index.arrays import Mask
from erstwhile.index.passage_cache import PassageCache
from erstwhile.retrieval import filters
from erstwhile.retrieval.hits import Found, as_hit, pages_of
from erstwhile.retrieval.options import SearchOptions
from erstwhile.store import passages, texts
from erstwhile.store.passages import Flag, Type

_CONTEXT_CHARS = 200
_MOST_REPEATS = 100_000


def compile_pattern(pattern: str, *, is_regex: bool, ignore_case: bool) -> regex.Pattern[str]:
    # The regex engine unrolls counted repeats before any time limit applies.
    if (
        is_regex
        and math.prod(int(count) or 1 for count in regex.findall(r"(?<=[)}]\s*)\{(\d{1,12})", pattern))
        * max(map(int, regex.findall(r"\{(\d{1,12})", pattern)), default=1)
        > _MOST_REPEATS
    ):
        raise InvalidInputError("The pattern's counted repeats are too large.")
    try:
        flags = regex.MULTILINE | (regex.IGNORECASE if ignore_case else 0)
        return regex.compile(pattern if is_regex else regex.escape(pattern), flags)
    except Exception as error:  # The parser raises several kinds on odd input.
        raise InvalidInputError(f"The pattern is not a valid regular expression: {error}.") from None


def grep(
    cache: PassageCache, pattern: regex.Pattern[str], fragment: str, glob: str | None, options: SearchOptions
) -> list[Found]:
    """Facts, then notes, then turns, newest first. `fragment` is text that every match holds, if any is known."""
    allowed = filters.listable(cache, options)
    deadline = time.monotonic() + limits.GREP_SECONDS
    found: list[Found] = []
    for of in Type:
        seqs = np.flatnonzero(allowed & (cache.type == of))
        heads = dict(zip(cache.owner_id[seqs[::-1]].tolist(), seqs[::-1].tolist(), strict=True))
        partial = _partly_outdated(cache, allowed) if of == Type.TURN else {}
        cited = {(source.session_id, source.turn_id) for entry in found for source in entry.hit.sources}
        wanted = options.limit - len(found)
        matches = list(
            islice(
                _matches(cache, of, heads, partial, pattern, fragment, glob, deadline), wanted + len(cited)
            )
        )
        stored = passages.by_seq(cache.tx, [seq for seq, _ in matches])
        for page, (seq, span) in zip(
            pages_of(cache.tx, [stored[seq] for seq, _ in matches]), matches, strict=True
        ):
            page.content = partial.get(stored[seq].owner_id, page.content)
            if of != Type.TURN or (page.sources[0].session_id, page.sources[0].turn_id) not in cited:
                found.append(Found(as_hit(page, 1.0, **(_around(page, *span) if pattern.pattern else {}))))
        if len(found) >= options.limit:
            break
    return found[: options.limit]


def _partly_outdated(cache: PassageCache, allowed: Mask) -> dict[int, str]:
    """What may be listed of each turn that can't be listed whole."""
    is_turn = cache.type == Type.TURN
    withheld = cache.owner_id[is_turn & ~allowed & (cache.flags & Flag.REMAINDER == 0)]
    seqs = np.flatnonzero(is_turn & allowed & np.isin(cache.owner_id, withheld))
    left: dict[int, list[str]] = {}
    for _, passage in sorted(passages.by_seq(cache.tx, seqs.tolist()).items()):
        left.setdefault(passage.owner_id, []).append(passage.text)
    return {owner: "\n".join(pieces) for owner, pieces in left.items()}


def _matches(
    cache: PassageCache,
    of: Type,
    heads: dict[int, int],
    partial: dict[int, str],
    pattern: regex.Pattern[str],
    fragment: str,
    glob: str | None,
    deadline: float,
) -> Iterator[tuple[int, tuple[int, int]]]:
    for owner, names, content in texts.newest_first(cache.tx, of, fragment) if heads else ():
        if owner in heads and (not glob or any(_glob_matches(name, glob) for name in names)):
            try:
                match = pattern.search(
                    partial.get(owner, content),
                    timeout=max(1e-6, deadline - time.monotonic()),
                    concurrent=True,
                )
            except TimeoutError:
                raise InvalidInputError(
                    f"The pattern took more than {limits.GREP_SECONDS:g} s. Simplify it, or narrow the search."
                ) from None
            if match:
                yield heads[owner], match.span()


def _glob_matches(name: str, glob: str) -> bool:
    return fnmatchcase(name, glob) or fnmatchcase(name, glob.replace("**/", ""))


def _around(page: Page, start: int, end: int) -> dict[str, object]:
    """The matching line, in place of a note's or turn's opening."""
    if page.type == "fact":
        return {}
    text = page.content
    line_end = text.find("\n", end)
    first = max(text.rfind("\n", 0, start) + 1, start - _CONTEXT_CHARS)
    quote = text[first : min(len(text) if line_end < 0 else line_end, end + _CONTEXT_CHARS, first + 2000)]
    headings = regex.findall(r"(?m)^#{1,6} +(.+)", text[:start])
    place = {"line": text.count("\n", 0, start) + 1, "heading": headings[-1] if headings else None}
    source: Source = page.sources[0].model_copy(
        update={"quote": quote} | (place if page.type == "note" else {})
    )
    return {"summary": quote, "sources": [source]}
