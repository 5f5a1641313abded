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

_BLOCK = limits.MEGABYTE
_BOMS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]
_OTHER_SCRIPTS = ["cp1251", "koi8_r", "cp1253", "cp1255", "cp1256", "cp932", "gb18030", "big5", "euc_kr"]


@dataclass
class Document:
    name: str  # For messages.
    path: str  # Within the folder or archive that was named.
    size: int
    open: Callable[[], IO[bytes]]
    origin: str | None = None
    folder: str = ""
    slack_users: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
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
            yield decoder.decode(block).replace("\ufeff", "")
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
        start = next(self._bytes(), b"")[:4096]
        if marked := next((encoding for mark, encoding in _BOMS if start.startswith(mark)), None):
            return marked
        for encoding, (zeros, others) in {"utf-16-le": (1, 0), "utf-16-be": (0, 1)}.items():
            if start[zeros::2].count(0) > len(start) / 16 + 8 * start[others::2].count(0):
                return encoding
        if start.startswith(b"%PDF-"):
            raise InvalidInputError("It is a PDF. Save its text as a text file.")
        if len(re.findall(rb"[\x00-\x08\x0e-\x1a]", start)) > 4 + len(start) / 50:
            raise InvalidInputError("It is not a text file.")
        decoder, has_sound_utf8 = codecs.getincrementaldecoder("utf-8")("surrogateescape"), False
        for block in self._bytes():
            text = decoder.decode(block)
            if not text.isascii():
                broken = len(re.findall("[\udc80-\udcff]", text))
                has_sound_utf8 = has_sound_utf8 or len(re.findall("[^\x00-\x7f]", text)) >= 2 * broken
                if broken and not has_sound_utf8:
                    guess = _legacy_encoding(block)
                    self.warnings.append(f"It is not UTF-8, and was read as {guess}. Check its accents.")
                    return guess
                if broken:
                    self.warnings.append("Some bytes are not valid UTF-8, and were replaced with \ufffd.")
        return "utf-8"


def _legacy_encoding(sample: bytes) -> str:
    """Accents stand among plain letters, where other scripts come in runs. Detectors misjudge the first kind."""
    high = len(re.findall(rb"[\x80-\xff]", sample))
    if sum(map(len, re.findall(rb"[\x80-\xff]{3,}", sample))) < high / 2:
        return "cp1252"
    from charset_normalizer import from_bytes

    if guess := from_bytes(sample, cp_isolation=_OTHER_SCRIPTS).best():
        return guess.encoding
    raise InvalidInputError("Its encoding can't be told. Save it as UTF-8.")
