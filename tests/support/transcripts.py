"""Reads a transcript without a store."""

import io
import json
from dataclasses import dataclass
from datetime import UTC
from pathlib import Path

from erstwhile.capture.file_summary import FileSummary
from erstwhile.transcripts import formats
from erstwhile.transcripts.document import Document
from erstwhile.transcripts.model import ReadOptions

AWKWARD = Path(__file__).parent.parent / "data" / "awkward_transcripts"


@dataclass
class Read:
    format: str
    conversations: list
    warnings: str

    @property
    def messages(self):
        return [message for each in self.conversations for message in each.messages]

    @property
    def said(self):
        return [f"{message.speaker or message.role}: {message.content}" for message in self.messages]

    @property
    def times(self):
        """In UTC."""
        return [one.said_at and f"{one.said_at.astimezone(UTC):%F %R}" for one in self.messages]


def read(content, name="input", **options):
    """Takes a path, bytes, text, or what to write as JSON."""
    if isinstance(content, Path):
        content, name = content.read_bytes(), content.name
    if not isinstance(content, bytes):
        content = (content if isinstance(content, str) else json.dumps(content)).encode()
    chosen = ReadOptions(**options)
    document = Document(name, name, len(content), lambda: io.BytesIO(content), given_encoding=chosen.encoding)
    with document.named_in_errors():
        if (format := formats.detect(document, chosen)) in (None, formats.NOTE):
            return Read(format, [], " ".join(document.warnings))
        summary = FileSummary(document, format)
        conversations = list(summary.watching(formats.read(format, document, chosen)))
    return Read(format, conversations, " ".join([*document.warnings, *summary.warnings()]))


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)
