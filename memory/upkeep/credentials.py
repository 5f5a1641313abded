"""Masks the credentials in an export's lines, so that each quote is still found in its turn."""

import re
from collections.abc import Collection, Iterator

from erstwhile.core.masking import MASK, mask_credentials
from erstwhile.core.text import digest
from erstwhile.upkeep import archive
from erstwhile.upkeep.erasing.blanking import blanked

_LABELS = ("content", "title", "rationale", "reason", "topic", "context")
_SHORTEST = 4  # A shorter piece of a credential would match other words.


class Credentials:
    """For one namespace. A fact may repeat a credential without the words that marked it as one in its turn."""

    def __init__(self) -> None:
        self._session = ""
        self._turns: dict[
            tuple[str | None, str | None], tuple[str, str]
        ] = {}  # Before and after, if changed.

    def masked(self, line: archive.Line) -> archive.Line:
        match line:
            case archive.SessionLine():
                self._session = line.session_id
            case archive.TurnLine():
                if (content := mask_credentials(line.content)) != line.content:
                    self._turns[self._session, line.turn_id] = line.content, content
                speaker = line.speaker and mask_credentials(line.speaker)
                return line.model_copy(update={"content": content, "speaker": speaker})
            case archive.PageLine():
                return self._page(line)
            case archive.RejectionLine():
                secrets = self._of_turn(line.session_id, line.turn_id)
                return line.model_copy(update=_masked_fields(line, ("text", "quote", "detail"), secrets))
            case archive.ConflictLine():
                return line.model_copy(update=_masked_fields(line, ("reason",), ()))
            case archive.NamespaceLine():
                return line.model_copy(update=_masked_fields(line, ("instructions",), ()))
        return line

    def _page(self, line: archive.PageLine) -> archive.PageLine:
        secrets: set[str] = set()
        for entry in line.versions if line.page_type == "fact" else ():
            secrets |= _secrets(entry.content, mask_credentials(entry.content))
            secrets.update(*(self._of_turn(source.session_id, source.turn_id) for source in entry.sources))
        pieces = {piece.lower() for secret in secrets for piece in re.findall(r"[^\W_]+", secret)}
        pieces = {piece for piece in pieces if len(piece) >= _SHORTEST}
        versions = [
            entry.model_copy(
                update=_masked_fields(entry, _LABELS, secrets)
                | {name: _without(getattr(entry, name), pieces) for name in ("title", "topic") if pieces}
                | {"sources": [self._source(source, secrets) for source in entry.sources]}
            )
            for entry in line.versions
        ]
        page = line.model_copy(update={"versions": versions})
        wing, slash, name = line.slug.rpartition("/")
        if (clean := _without(name, pieces)) != name:
            page.stored_as = f"{wing}{slash}{clean}-{digest(line.slug)[:6]}"
        return page

    def _source(self, source: archive.SourceEntry, secrets: Collection[str]) -> archive.SourceEntry:
        changes = _masked_fields(source, ("label",) if source.turn_id else ("label", "quote"), secrets)
        before, after = self._turns.get((source.session_id, source.turn_id), ("", ""))
        if before and (start := before.find(source.quote)) >= 0:
            quote = blanked(before, _spans(before, after), range(start, start + len(source.quote)), MASK)
            changes |= {"quote": quote if quote in after else MASK, "start": None}
        return source.model_copy(update=changes)

    def _of_turn(self, session_id: str | None, turn_id: str | None) -> set[str]:
        return _secrets(*self._turns.get((session_id, turn_id), ("", "")))


def _spans(before: str, after: str) -> Iterator[range]:
    """Where the masks of `after` stand in `before`."""
    first, *others = after.split(MASK)
    at = len(first)
    for number, kept in enumerate(others, 1):
        stop = len(before) - len(kept) if number == len(others) else max(at, before.find(kept, at + 1))
        yield range(at, stop)
        at = stop + len(kept)


def _secrets(before: str, after: str) -> set[str]:
    found = {before[span.start : span.stop] for span in _spans(before, after)} if before != after else set()
    return {secret for secret in found if len(secret) >= _SHORTEST and secret != MASK}


def _masked_fields(line: object, names: Collection[str], secrets: Collection[str]) -> dict[str, str | None]:
    fields: dict[str, str | None] = {}
    for name in names:
        if text := getattr(line, name):
            for secret in sorted(secrets, key=len, reverse=True):
                text = text.replace(secret, MASK)
            fields[name] = mask_credentials(text)
    return fields


def _without(label: str, pieces: Collection[str]) -> str:
    """A slug or title is made of a fact's words, in lower case and without marks."""
    return re.sub(r"[^\W_]+", lambda word: "redacted" if word[0].lower() in pieces else word[0], label)
