"""Reads a Markdown note: its front matter, links, tags, timeline and sections."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import regex

from erstwhile.core.models.base import ChunkBy
from erstwhile.core.text import clean
from erstwhile.language.chunks import split_text

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n((?:.*\n)*?)(?:---|\.\.\.)[ \t]*(?:\n|\Z)")
_FRONT_MATTER_CHARS = 100_000
_FIELD_START = re.compile(r"^(?=[^\s#-])", re.MULTILINE)
_CODE_SPAN = re.compile(r"`[^`\n]+`")
_WIKILINK = re.compile(r"!?\[\[([^\[\]|#\n]*)(#[^\[\]|\n]*)?(?:\|([^\[\]\n]*))?\]\]")
_EMBED = re.compile(r"!\[\[[^\[\]\n]*\]\]|!\[[^\[\]\n]*\]\([^()\n]*\)|</?[a-z][^<>\n]{0,300}>")
_LINK = re.compile(r"\[([^\[\]\n]*)\]\([^()\n]*\)")
_DECORATION = re.compile(r"\[![\w-]+\][+-]?|^[ \t>#]+|\*\*|[|`]|-{3,}", re.MULTILINE)
_TAG = regex.compile(r"(?<!\S)#(?=[\w/-]*[^\W\d])([\w/-]+)")
_TIMELINE_ENTRY = re.compile(
    r"^[ \t]*(?:[-*+]|#+)[ \t]+[*\[]*(\d{4}-\d\d-\d\d)[*\]]*[ \t|:—–-]*(\S.*)", re.MULTILINE
)


@dataclass(frozen=True)
class Chunk:
    text: str
    headings: tuple[str, ...]
    line: int


@dataclass(frozen=True)
class Note:
    title: str | None
    slug: str | None
    wing: str | None
    description: str | None
    aliases: list[str]
    tags: list[str]
    links: list[str]
    timeline: list[dict[str, str]]
    chunks: list[Chunk]


def parse_note(markdown: str, chunk_by: ChunkBy) -> Note:
    fields, body = _split_front_matter(markdown)
    lines = body.split("\n")
    tokens = _parser().parse(body)
    headings = {
        token.map[0]: (int(token.tag[1]), plain_text(inline.content))
        for token, inline in pairwise(tokens)
        if token.type == "heading_open" and token.map and token.level == 0
    }
    blocks = {token.map[0] for token in tokens if token.map and token.level == 0}
    starts = {"heading": set(headings), "paragraph": blocks, "size": set()}[chunk_by]
    prose = _CODE_SPAN.sub(" ", "\n".join(token.content for token in tokens if token.type == "inline"))
    opening = headings.get(min(blocks, default=0), (0, ""))
    listed_tags = [tag for entry in _strings(fields, "tags", "tag") for tag in re.split(r"[,\s]+", entry)]
    return Note(
        title=_string(fields, "title") or (opening[1] if opening[0] == 1 else None),
        slug=_string(fields, "slug"),
        wing=_string(fields, "wing"),
        description=_string(fields, "description"),
        aliases=_unique(_strings(fields, "aliases", "alias")),
        tags=_unique([tag.lstrip("#") for tag in listed_tags] + _TAG.findall(prose)),
        links=_unique([link[1].rstrip("\\") for link in _WIKILINK.finditer(prose)]),
        timeline=[{"date": date, "text": text.strip()} for date, text in _TIMELINE_ENTRY.findall(body)],
        chunks=list(_chunks(lines, sorted(starts | {0}), headings)),
    )


def plain_text(markdown: str) -> str:
    """The words that a reader sees, without link targets and decoration."""
    text = _WIKILINK.sub(lambda link: link[3] or f"{link[1]} {link[2] or ''}", _EMBED.sub(" ", markdown))
    return " ".join(_DECORATION.sub(" ", _LINK.sub(r"\1", text)).split())


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").disable("inline")


def _chunks(lines: list[str], starts: list[int], headings: dict[int, tuple[int, str]]) -> Iterator[Chunk]:
    trail: dict[int, str] = {}
    upcoming = sorted(headings, reverse=True)
    # A heading with nothing under it goes with what follows.
    cuts = [0] + [
        start
        for previous, start in pairwise(starts)
        if previous not in headings or any(line.strip() for line in lines[previous + 1 : start])
    ]
    for start, stop in pairwise([*cuts, len(lines)]):
        section, line, counted = "\n".join(lines[start:stop]), start, 0
        for offset, text in split_text(section):
            line, counted = line + section.count("\n", counted, offset), offset
            first_prose = line
            while first_prose < stop and (first_prose in headings or not lines[first_prose].strip()):
                first_prose += 1
            while upcoming and upcoming[-1] < first_prose:
                level, heading = headings[upcoming.pop()]
                trail = {depth: name for depth, name in trail.items() if depth < level} | {level: heading}
            yield Chunk(text, tuple(trail.values()), line + 1)


def _split_front_matter(markdown: str) -> tuple[dict[str, Any], str]:
    """The fields, and the text with blank lines in their place, so that line numbers hold."""
    match = _FRONT_MATTER.match(markdown[:_FRONT_MATTER_CHARS])
    if not match:
        return {}, markdown
    fields: dict[str, Any] = {}
    for field in _FIELD_START.split(match[1]):  # One at a time, so a broken field costs only itself.
        fields |= _read_field(field)
    if not fields and match[1].strip():
        return {}, markdown  # Prose between two rules.
    return fields, "\n" * match[0].count("\n") + markdown[match.end() :]


def _read_field(source: str) -> dict[str, Any]:
    import yaml

    try:
        field = yaml.load(
            source.replace("\t", "  "), Loader=yaml.BaseLoader
        )  # Strings only: "no" stays "no".
    except (yaml.YAMLError, RecursionError):
        name, colon, value = source.partition("\n")[0].partition(":")
        field = {name: value.strip(" []\"'")} if colon else None
    return (
        {str(name).strip().lower(): value for name, value in field.items()} if isinstance(field, dict) else {}
    )


def _strings(fields: dict[str, Any], *names: str) -> list[str]:
    values = [fields.get(name) for name in names]
    items = [item for value in values for item in (value if isinstance(value, list) else [value])]
    # YAML escapes can spell characters that cleaning took out of the text.
    texts = [clean(item).strip() for item in items if isinstance(item, str)]
    return [" ".join(text.split()) for text in texts if text not in ("", "null", "~")]


def _string(fields: dict[str, Any], name: str) -> str | None:
    return next(iter(_strings(fields, name)), None)


def _unique(items: list[str]) -> list[str]:
    return list(dict.fromkeys(item.strip() for item in items if item.strip()))
