"""Writes namespaces as a folder of Markdown that Obsidian opens as a vault."""

import json
import re
from itertools import groupby
from pathlib import Path

import yaml

from erstwhile.core.errors import InvalidInputError, StorageError
from erstwhile.core.models.pages import Page, Source, time_labels
from erstwhile.core.models.upkeep import TransferReport
from erstwhile.core.scope import Scope
from erstwhile.core.slugs import TURN_WING
from erstwhile.core.text import digest
from erstwhile.entities import compiling
from erstwhile.language.markup import as_markdown
from erstwhile.store import entities, turns, views
from erstwhile.store.database import Database, Tx
from erstwhile.store.listing import Listing, PageFilter, Viewpoint, list_versions
from erstwhile.store.page_tables import StoredEntity
from erstwhile.upkeep.export import snapshot

_UNSAFE = re.compile(
    r'[\\/:*?"<>|#^\[\]]|^[. ]+|[. ]+$|^(?=(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$))', re.IGNORECASE
)
_LINK_AT_THE_END = re.compile(r" \[\[(.+)\]\]$", re.MULTILINE)
_PROPERTIES = {
    *("slug", "title", "kind", "status", "version", "extractor", "basis", "state", "due"),
    *("said_at", "valid_from", "valid_to", "occurred_at", "occurred_precision"),
}


class _Names:
    """Gives each thing a path that is safe on any system, and unique even where case is ignored."""

    def __init__(self) -> None:
        self._paths: dict[tuple[str, ...], str] = {}
        self._taken: set[str] = set()

    def of(self, *parts: str) -> str:
        if parts not in self._paths:
            safe = [
                _UNSAFE.sub("_", part.encode()[:200].decode(errors="ignore")).replace(".md", "_md") or "_"
                for part in parts
            ]
            path = "/".join(safe)
            self._paths[parts] = f"{path}-{digest(*parts)[:6]}" if path.casefold() in self._taken else path
            self._taken.add(self._paths[parts].casefold())
        return self._paths[parts]


def export_vault(database: Database, scope: Scope | None, root: Path) -> TransferReport:
    report, folders = TransferReport(), _Names()
    try:
        if root.exists() and (not root.is_dir() or any(root.iterdir())):
            raise InvalidInputError(f"{root} is not an empty folder. Name a new one.")
        with snapshot(database, scope) as readers:
            root.mkdir(mode=0o700, parents=True, exist_ok=True)
            for tx in readers:
                _Vault(tx, root, "" if scope else f"{folders.of(tx.scope.name)}/", report).write()
    except OSError as error:
        raise StorageError(f"{error.filename or root} can't be written: {error.strerror}.") from None
    return report


class _Vault:
    def __init__(self, tx: Tx, root: Path, prefix: str, report: TransferReport) -> None:
        self._tx, self._root, self._prefix, self._report, self._names = tx, root, prefix, report, _Names()

    def write(self) -> None:
        self._report.namespaces += 1
        versions = list_versions(self._tx, PageFilter(), Listing(Viewpoint(with_history=True)))
        for slug, group in groupby(versions, lambda version: version.slug):
            chain = list(group)
            shown = views.to_pages(self._tx, chain)
            latest = shown[chain.index(views.latest(chain))]
            if latest.type == "fact":
                self._save(self._page_path(slug), self._fact(latest, shown))
            for note in (page for page in shown if page.type == "note"):
                earlier = self._names.of("history", *f"{slug} v{note.version}".split("/"))
                self._save(self._page_path(slug) if note.status == "current" else earlier, note.content)
            self._report.pages += 1
            self._report.versions += len(chain)
        for entity in entities.all_entities(self._tx):
            if not entity.merged_into:
                self._save_entity(entity)
        for session in turns.all_sessions(self._tx):
            spoken = [
                turn.public(self._tx) for turn in turns.turn_range(self._tx, session.id) if not turn.is_erased
            ]
            blocks = [
                f"**{_text(turn.speaker or turn.role)}**, {turn.timestamp:%Y-%m-%d %H:%M} "
                f"^{digest(turn.turn_id)[:8]}\n\n{_quoted(turn.content)}\n"
                for turn in spoken
            ]
            self._save(self._names.of(TURN_WING, session.name, "transcript"), "\n".join(blocks))
            self._report.turns += len(spoken)

    def _page_path(self, slug: str) -> str:
        return self._names.of(*slug.split("/"))

    def _link(self, slug: str) -> str:
        return f"[[{self._prefix}{self._page_path(slug)}]]"

    def _save_entity(self, entity: StoredEntity) -> None:
        """What is known of it follows any note of the same slug."""
        page, note = compiling.page_of(self._tx, entity), compiling.own_note(self._tx, entity, None)
        file = self._root / f"{self._prefix}{self._page_path(entity.slug)}.md"
        properties = page.model_dump(include={"slug", "title", "type", "aliases"})
        blocks = [
            file.read_text("utf-8")
            if file.exists()
            else f"{_front_matter(properties)}\n\n# {_text(page.title)}"
        ]
        blocks += [f"See {self._link(note.slug)}"] if note and note.slug != entity.slug else []
        compiled = _without_tags(page.content.removeprefix(note.content.rstrip() if note else "").strip())
        blocks.append(_LINK_AT_THE_END.sub(lambda link: f" {self._link(link[1])}", compiled))
        if dated := [entry for entry in page.timeline if entry.slug]:
            lines = (
                f"- **{entry.date}** {_text(entry.text)} {self._link((entry.slug or '').rpartition('@')[0])}"
                for entry in dated
            )
            blocks.append("## Timeline\n\n" + "\n".join(lines))
        if linked := [
            slug for slug in page.links if slug in page.backlinks and entities.by_slug(self._tx, slug)
        ]:
            blocks.append("## Related\n\n" + "\n".join(f"- {self._link(slug)}" for slug in linked))
        self._save(
            self._page_path(entity.slug), "\n\n".join(block.rstrip() for block in blocks if block) + "\n"
        )

    def _fact(self, latest: Page, versions: list[Page]) -> str:
        properties = latest.model_dump(mode="json", include=_PROPERTIES, exclude_none=True)
        details = {
            "Reason:": _text(latest.rationale or ""),
            "About:": ", ".join(map(self._link, latest.about)),
            "Owner:": latest.owner and self._link(latest.owner),
            "Metadata:": latest.metadata and _text(json.dumps(latest.metadata, ensure_ascii=False)),
            "Conflicts with": ", ".join(map(self._link, latest.conflicts_with)),
        }
        lines = [_front_matter(properties), "", _inert(latest.content)]
        lines += [f"\n{label} {value}" for label, value in details.items() if value]
        lines += ["", "## Timeline"]
        for version in versions:
            labels = ", ".join([f"v{version.version}", version.status])
            times = f" ({'; '.join(found)})" if (found := time_labels(version)) else ""
            said_at = version.said_at or version.valid_from
            lines.append(f"\n- **{said_at:%Y-%m-%d}** ({labels}) {_text(version.content)}{times}")
            lines += [f'  - "{_text(source.quote)}" {self._place(source)}' for source in version.sources]
        return "\n".join(lines) + "\n"

    def _place(self, source: Source) -> str:
        if not source.session_id:
            return f"({_text(source.label or 'entered directly')})"
        path = self._names.of(TURN_WING, source.session_id, "transcript")
        link = f"[[{self._prefix}{path}#^{digest(source.turn_id)[:8]}|source]]"
        return f"({_text(source.speaker or source.role or '')}, {link})"

    def _save(self, path: str, text: str) -> None:
        file = self._root / f"{self._prefix}{path}.md"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")


def _front_matter(properties: dict[str, object]) -> str:
    return f"---\n{yaml.safe_dump(properties, allow_unicode=True, sort_keys=False)}---"


def _inert(words: str) -> str:
    """What someone said must not become markup, or an image that the vault fetches."""
    return _without_tags(as_markdown(words))


def _without_tags(escaped: str) -> str:
    """Not every Markdown reader honours a backslash before a tag."""
    return escaped.replace("\\<", "&lt;")


def _text(words: str) -> str:
    """On one line."""
    return _inert(" ".join(words.split()))


def _quoted(words: str) -> str:
    return "\n".join(f"> {line}" for line in _inert(words).split("\n"))
