"""A file, a member of an archive or standard input, read as text in whatever encoding it has."""

import codecs
import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import IO

from erstwhile.core import limits
from erstwhile.core.errors import InvalidInputError
from erstwhile.core.text import clean, digest
from erstwhile.transcripts.left_out import LeftOut

_BLOCK = limits.MEGABYTE
_SAMPLE = 65_536
_LONG_ASCII = re.compile(rb"([\t-~]{24})[\t-~]+([\t-~]{24})")
# Unicode, and what Windows saves. Each rarer candidate would make a short file's guess worse.
_ENCODINGS = """ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1250 cp1251 cp1252 cp1253 cp1254 cp1255
cp1256 koi8-r cp932 euc-jp gb18030 big5hkscs cp949""".split()
_CONTROL = re.compile("[\x01-\x08\x0e-\x1a]")


@dataclass
class Document:
    name: str  # For messages.
    path: str  # Within the folder or archive that was named.
    size: int
    open: Callable[[], IO[bytes]]
    origin: str | None = None
    folder: str = ""
    slack_users: dict[str, str] = field(default_factory=dict)
    given_encoding: str | None = None
    warnings: list[str] = field(default_factory=list)
    left_out: LeftOut = field(default_factory=LeftOut)
    position: int = 0
    place: str | None = None  # Where the reader is, such as "line 14".

    @classmethod
    def of_file(cls, file: Path, root: Path | None = None) -> "Document":
        try:
            size = file.stat().st_size
        except OSError as error:
            raise InvalidInputError(f"{file}: {error.strerror}.") from None
        path = file.relative_to(root).as_posix() if root else file.name
        whole = file.resolve()
        return cls(
            clean(str(file)), clean(path), size, lambda: file.open("rb"), digest(whole), whole.parent.name
        )

    @classmethod
    def of_messages(cls) -> "Document":
        """Stands for messages that are already in memory."""
        return cls("The list of messages", "session", 0, open=io.BytesIO)

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.path).suffix.lower()

    @property
    def stem(self) -> str:
        return PurePosixPath(self.path).stem

    @contextmanager
    def named_in_errors(self) -> Iterator[None]:
        try:
            yield
        except InvalidInputError as error:
            place = f", {self.place}" if self.place else ""
            raise InvalidInputError(f"{self.name}{place}: {error} Nothing was stored from it.") from None

    def blocks(self) -> Iterator[str]:
        """The text, with every line ending as a newline. Half a character at the very end is left out."""
        decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(self.encoding)("replace"), True)
        self.position = 0
        for block in self._bytes():
            self.position += len(block)
            text = decoder.decode(block).replace("\ufeff", "")
            if self.position == len(block):
                _require_text(text[:4096])
            self._warn_of_encoding(text)
            yield text
        if decoder.getstate()[1] & 1:
            yield "\n"  # A carriage return that was waiting for its newline.

    def head(self) -> str:
        return next(self.blocks(), "")[:200_000]

    def whole_text(self, most: int = limits.RECORD_BYTES) -> str:
        if self.size > min(4 * most, limits.RECORD_BYTES):
            raise InvalidInputError(
                f"It has {self.size:,} bytes; the limit for this format is {most:,} characters."
            )
        return "".join(self.blocks())

    def _warn_of_encoding(self, text: str) -> None:
        if not self.given_encoding and not self.encoding.startswith("utf"):
            warning = f"It is not UTF-8, and was read as {self.encoding}. If its accents are wrong, pass --encoding."
        elif "\ufffd" in text:
            warning = f"It has bytes that are not valid {self.encoding.upper()}, which are shown as \ufffd."
        else:
            return
        if warning not in self.warnings:
            self.warnings.append(warning)

    def _bytes(self) -> Iterator[bytes]:
        if self.size > limits.FILE_BYTES:
            raise InvalidInputError(f"It has {self.size:,} bytes; the limit is {limits.FILE_BYTES:,}.")
        try:
            with self.open() as stream:
                left = self.size  # A live log grows, and every pass must see the same bytes.
                while block := stream.read(min(_BLOCK, left)):
                    left -= len(block)
                    yield block
        except (OSError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
            cause = getattr(error, "strerror", None) or str(error).partition("<")[0] or "it is cut short"
            raise InvalidInputError(f"It can't be read: {cause}.") from None

    @cached_property
    def encoding(self) -> str:
        if self.given_encoding:
            return self.given_encoding
        # Plain ASCII tells no encodings apart. A log may begin with much of it, and more would drown the rest.
        telling = (block for block in self._bytes() if not block.isascii() or b"\0" in block)
        lines = io.BytesIO(_LONG_ASCII.sub(rb"\1\2", next(telling, b""))).readlines(_SAMPLE)
        if not lines:
            return "utf-8"
        import chardet

        found = chardet.detect(b"".join(lines), include_encodings=_ENCODINGS, compat_names=False)["encoding"]
        return "utf-8" if found in (None, "ascii") else str(found)


def _require_text(start: str) -> None:
    if start.startswith("%PDF-"):
        raise InvalidInputError("It is a PDF. Save its text as a text file.")
    if len(_CONTROL.findall(start)) + start.rstrip("\0").count("\0") > 4 + len(start) / 50:
        raise InvalidInputError("It is not a text file.")
