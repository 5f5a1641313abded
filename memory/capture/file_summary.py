"""Sums up how a file was read: a preview for a dry run, and warnings of whatever was guessed or dropped."""

from collections import Counter
from collections.abc import Iterable, Iterator

from erstwhile.core.models.ingestion import FilePreview
from erstwhile.transcripts.document import Document
from erstwhile.transcripts.model import Conversation


class FileSummary:
    def __init__(self, document: Document, format: str) -> None:
        self._document = document
        self._preview = FilePreview(name=document.name, format=format)
        self._speakers: Counter[str] = Counter()
        self.has_undated = False

    def watching(self, conversations: Iterable[Conversation]) -> Iterator[Conversation]:
        for conversation in conversations:
            preview, messages = self._preview, conversation.messages
            preview.sessions += 1
            preview.turns += len(messages)
            preview.dated_by = preview.dated_by or conversation.dated_by
            self._speakers.update(message.speaker or message.role for message in messages)
            self.has_undated = self.has_undated or not conversation.dated_by
            said = (preview.first_at, preview.last_at, *(message.said_at for message in messages))
            if times := [time for time in said if time]:
                preview.first_at, preview.last_at = min(times), max(times)
            yield conversation

    def preview(self) -> FilePreview:
        left_out = dict(self._document.left_out.counts.most_common())
        return self._preview.model_copy(
            update={"speakers": dict(self._speakers.most_common()), "left_out": left_out}
        )

    def warnings(self) -> list[str]:
        preview = self.preview()
        if preview.turns:
            return self._document.left_out.warnings()
        dropped = f" Left out: {preview.describe_left_out()}." if preview.left_out else ""
        nothing = f"Read as {preview.format}, it holds no turns, so nothing was stored.{dropped}"
        return [nothing, *self._document.left_out.warnings()]


def undated_warning(names: list[str]) -> str:
    """One for a whole folder."""
    others = f" (and {len(names) - 1:,} more)" if len(names) > 1 else ""
    return (
        f"{names[0]}{others}: It has no date, so its turns count as said now, and can replace newer facts. If it is "
        "older, pass --date (or `timestamp`) or put the date in its name, after erasing any session that it "
        "has made."
    )
