"""Finds the documents in a folder, a zip archive or a stream."""

import io
import json
import os
import re
import tempfile
import zipfile
from collections.abc import Container, Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from erstwhile.core import limits
from erstwhile.core.errors import InvalidInputError
from erstwhile.core.text import clean, digest
from erstwhile.transcripts.document import Document
from erstwhile.transcripts.exports.slack import DAY_FILE, user_name

_SUFFIXES = tuple(".json .jsonl .ndjson .txt .log .md .markdown .vtt .srt .sbv .csv .tsv .zip".split())
_EXPORT = re.compile(r"conversations(-\d+)?\.json")
_AGENT_SIDECAR = re.compile(r"/(?:sessions-index\.json|agent-[^/]*\.meta\.json|tool-results/toolu_[^/]*)$")
_EXPORT_SIDECARS = ("user.json", "users.json", "message_feedback.json", "projects.json")


class Upload(io.BytesIO):
    """A file's content with its name, which can hold its date and format, and names its session."""

    def __init__(self, content: bytes, file_name: str) -> None:
        super().__init__(content)
        self.file_name = PurePosixPath(file_name).name


def is_archive(document: Document) -> bool:
    with suppress(OSError), document.open() as stream:
        return stream.read(4) in (b"PK\x03\x04", b"PK\x05\x06")
    return False


def in_folder(root: Path, failures: list[str]) -> Iterator[Document]:
    """Hidden files, links that lead outside, and files of other kinds are passed over."""
    documents = []
    for folder, subfolders, names in os.walk(
        root, onerror=lambda e: failures.append(f"{e.filename}: {e.strerror}.")
    ):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        files = (Path(folder, name) for name in sorted(names) if _is_readable(name))
        inside = (file for file in files if file.is_file() and file.resolve().is_relative_to(root.resolve()))
        documents += [Document.of_file(file, root) for file in inside]
    for document in _without_sidecars(documents):
        try:
            yield from in_archive(document) if is_archive(document) else [document]
        except InvalidInputError as error:
            failures.append(str(error))


def in_archive(document: Document) -> Iterator[Document]:
    """Members are streamed, never unpacked. Archives within it are passed over."""
    with document.named_in_errors(), document.open() as stream:
        try:
            archive = zipfile.ZipFile(stream)
        except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError) as error:
            raise InvalidInputError(f"It is not a whole zip archive ({error}).") from None
        if len(archive.infolist()) > limits.ZIP_MEMBERS:
            raise InvalidInputError(f"It has more than {limits.ZIP_MEMBERS:,} files.")
        members = [
            m for m in archive.infolist() if _is_readable(m.filename) and not m.filename.endswith(".zip")
        ]
        expanded = sum(member.file_size for member in members)
        if expanded > min(limits.FILE_BYTES, max(20 * limits.MEGABYTE, limits.ZIP_RATIO * document.size)):
            raise InvalidInputError(
                f"It expands to {expanded:,} bytes; the limit is {limits.ZIP_RATIO} times its size, "
                f"and {limits.FILE_BYTES:,} bytes."
            )
        yield from _without_sidecars(
            [
                Document(
                    name=f"{document.name}:{clean(member.filename)}",
                    path=clean(member.filename),
                    size=member.file_size,
                    open=partial(archive.open, member),
                    origin=document.origin and digest(document.origin, member.filename),
                    folder=PurePosixPath(member.filename).parent.name,
                )
                for member in sorted(members, key=lambda member: member.filename)
            ]
        )


@contextmanager
def opened(source: Path | IO[bytes]) -> Iterator[Document]:
    """A stream or pipe can be read only once and a reader needs several passes, so it is copied."""
    if isinstance(source, Path) and not _is_pipe(source):
        yield Document.of_file(source)
        return
    with tempfile.TemporaryDirectory(prefix="erstwhile-") as folder:
        copy = Path(folder, "input")
        with (
            copy.open("wb") as target,
            source.open("rb") if isinstance(source, Path) else nullcontext(source) as stream,
        ):
            while block := stream.read(limits.MEGABYTE):
                if target.tell() > limits.FILE_BYTES:
                    raise InvalidInputError(
                        f"The input is longer than the limit of {limits.FILE_BYTES:,} bytes."
                    )
                target.write(block.encode(errors="replace") if isinstance(block, str) else block)
        name = clean(source.file_name)[-limits.NAME_CHARS :] if isinstance(source, Upload) else None
        yield Document(name or "The input", name or "input", copy.stat().st_size, lambda: copy.open("rb"))


def _is_pipe(path: Path) -> bool:
    with suppress(OSError):
        return path.is_fifo()
    return False


def _is_readable(path: str) -> bool:
    is_hidden = any(part.startswith((".", "__MACOSX")) for part in PurePosixPath(path).parts)
    return path.lower().endswith(_SUFFIXES) and not is_hidden


def _without_sidecars(documents: list[Document]) -> list[Document]:
    """An export comes with files about accounts and channels, and with attachments. They are no one's words."""
    paths = {PurePosixPath(document.path): document for document in documents}
    exports = {
        p.parent
        for p in paths
        if _EXPORT.fullmatch(p.name) and any(p.parent / s in paths for s in _EXPORT_SIDECARS)
    }
    workspaces = {
        root: _slack_users(paths.get(root / "users.json"))
        for root in {path.parent.parent for path in paths if DAY_FILE.fullmatch(path.name)}
        if root / "users.json" in paths or root / "channels.json" in paths
    }
    kept = []
    for path, document in paths.items():
        document.slack_users = workspaces.get(path.parent.parent, {})
        is_sidecar = (
            path.parent in workspaces and path.suffix == ".json" and not DAY_FILE.fullmatch(path.name)
        )
        is_sidecar = is_sidecar or _is_kept_beside_a_log(path, paths)
        if not is_sidecar and (_EXPORT.fullmatch(path.name) or exports.isdisjoint(path.parents)):
            kept.append(document)
    return kept


def _is_kept_beside_a_log(path: PurePosixPath, paths: Container[PurePosixPath]) -> bool:
    """Coding agents save tools' output and subagents' logs with a session, and Telegram the files that were sent."""
    return bool(_AGENT_SIDECAR.search(f"/{path}")) or any(
        (folder.name in ("tool-results", "subagents") and _has_log(folder.parent, paths))
        or (folder.name in ("files", "chats") and folder.parent / "result.json" in paths)
        for folder in path.parents
    )


def _has_log(session: PurePosixPath, paths: Container[PurePosixPath]) -> bool:
    return any(folder / f"{session.name}.jsonl" in paths for folder in (session, session.parent))


def _slack_users(document: Document | None) -> dict[str, str]:
    """Without the list, speakers are named by what the messages themselves say."""
    with suppress(ValueError, TypeError, KeyError, AttributeError, RecursionError):
        return {
            user["id"]: user_name(user) or user["id"]
            for user in json.loads(document.whole_text() if document else "[]")
        }
    return {}
