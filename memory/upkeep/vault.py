"""Writes namespaces as a folder of Markdown that Obsidian opens as a vault."""

import html
import re
from itertools import groupby
from pathlib import Path

import yaml

from erstwhile.core.errors import InvalidInputError, StorageError
from erstwhile.core.models.pages import Page, Source
from erstwhile.core.models.upkeep import TransferReport
from erstwhile.core.scope import Scope
from erstwhile.core.slugs import TURN_WING
from erstwhile.core.text import digest
from erstwhile.store import turns, views
from erstwhile.store.database import Database, Tx
from erstwhile.store.listing import Listing, PageFilter, Viewpoint, list_versions
from erstwhile.upkeep.export import snapshot

_UNSAFE = re.compile(
    r'[\\/:*?"<>|#^\[\]]|^[. ]+|[. ]+$|^(?=(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$))', re.IGNORECASE
)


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
        for session in turns.all_sessions(self._tx):
            spoken = [turn.public(self._tx) for turn in turns.turn_range(self._tx, session.id)]
            blocks = [
                f"**{_text(turn.speaker or turn.role)}**, {turn.timestamp:%Y-%m-%d %H:%M} "
                f"^{digest(turn.turn_id)[:8]}\n\n{_quoted(turn.content)}\n"
                for turn in spoken
            ]
            self._save(self._names.of(TURN_WING, session.name, "transcript"), "\n".join(blocks))
            self._report.turns += len(spoken)

    def _page_path(self, slug: str) -> str:
        return self._names.of(*slug.split("/"))

    def _fact(self, latest: Page, versions: list[Page]) -> str:
        fields = latest.model_dump(
            mode="json", include={"slug", "title", "kind", "status", "version", "valid_from", "extractor"}
        )
        lines = [
            "---",
            yaml.safe_dump(fields, allow_unicode=True, sort_keys=False).strip(),
            "---",
            "",
            _text(latest.content),
        ]
        lines += [f"\nReason: {_text(latest.rationale)}"] if latest.rationale else []
        lines += [
            f"\nConflicts with [[{self._prefix}{self._page_path(slug)}]]" for slug in latest.conflicts_with
        ]
        lines += ["", "## Timeline"]
        for version in versions:
            lines.append(
                f"\n- **{version.valid_from:%Y-%m-%d}** (v{version.version}, {version.status}) "
                f"{_text(' '.join(version.content.split()))}"
            )
            lines += [
                f'  - "{_text(" ".join(source.quote.split()))}" {self._place(source)}'
                for source in version.sources
            ]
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


def _text(words: str) -> str:
    """What someone said must not become markup, or an image that the vault fetches."""
    return html.escape(words, quote=False).replace("![", "!\\[").replace("[[", "\\[\\[")


def _quoted(words: str) -> str:
    return "\n".join(f"> {line}" for line in _text(words).split("\n"))
