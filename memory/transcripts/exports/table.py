"""CSV and its relatives, with columns found by their headers. Discord's exports are one such."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass

from erstwhile.core import limits
from erstwhile.core.errors import InvalidInputError
from erstwhile.transcripts.document import Document
from erstwhile.transcripts.exports import discord
from erstwhile.transcripts.model import ROLE_OF, Conversation, Message, ReadOptions, as_name, cleaned
from erstwhile.transcripts.timestamps import evident_order, read_clock, read_time

_HEADERS = {
    "text": "content text message messagetext body messagebody utterance msg comment transcript",
    "role": "role sendertype authortype senderrole authorrole speakerrole",
    "speaker": "speaker speakername author authorname sender sendername name username from user participant who",
    "time": "timestamp datetime createdat sentat date created sent ts time",
    "clock": "time",
    "session": "sessionid conversationid chatid threadid ticketid dialogueid session conversation thread channel",
    "id": "turnid messageid",
    "discord": "authorid",
}
_LINES_ABOVE_HEADER = 20


@dataclass(frozen=True)
class _Layout:
    line: int
    delimiter: str
    header: list[str]
    columns: dict[str, int]


def recognises(head: str) -> bool:
    return _find_layout(head) is not None


def read(document: Document, options: ReadOptions) -> Iterator[Conversation]:
    text = document.whole_text()
    if not (layout := _find_layout(text)):
        raise InvalidInputError(
            "No header names a text column (such as 'message') and a 'speaker' or 'role' column."
        )
    rows = list(_rows(text, layout, document))
    order = options.date_order or evident_order(row.get("time", "") for _, row in rows)
    heading = "\n".join(text.split("\n", layout.line)[: layout.line])
    sessions: dict[str | None, list[Message]] = {}
    for line, row in rows:
        document.place = f"line {line}"
        role = ROLE_OF.get(row.get("role", "").lower()) or (None if "discord" in row else _role_of_name(row))
        speaker = row.get("speaker") or (None if role else row.get("role"))
        if role in ("system", "tool") or ("discord" in row and discord.NOTICE.fullmatch(row["text"])):
            document.left_out.add("tool_traffic" if role == "tool" else "machine_text" if role else "notices")
            continue
        stamp = f"{row.get('time', '')} {row.get('clock', '')}"
        when = read_time(stamp, order, document.warnings)
        message = Message(role or "user", row["text"], speaker, when, row.get("id"), clock=read_clock(stamp))
        sessions.setdefault(as_name(row.get("session")), []).append(cleaned(message, mask=options.mask))
    for session_id, messages in sessions.items():
        times = [message.timestamp for message in messages if message.timestamp]
        is_newest_first = (
            len(times) == len(messages) and times[0] > times[-1] and times == sorted(times, reverse=True)
        )
        yield Conversation(messages[::-1] if is_newest_first else messages, session_id, heading=heading)


def _role_of_name(row: dict[str, str]) -> str | None:
    return None if row.get("role") else ROLE_OF.get(row.get("speaker", "").lower())


def _find_layout(text: str) -> _Layout | None:
    for number, line in enumerate(text.split("\n", _LINES_ABOVE_HEADER)[:_LINES_ABOVE_HEADER]):
        for delimiter in ",;\t|" if len(line) < 5000 and not line.lstrip().startswith("|") else "":
            header = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            names = [re.sub(r"\(.*\)|[\W_]", "", cell.lower()) for cell in header]
            columns: dict[str, int] = {}
            for column, accepted in _HEADERS.items():
                found = (names.index(name) for name in accepted.split() if name in names)
                if (place := next((at for at in found if at not in columns.values()), None)) is not None:
                    columns[column] = place
            if "clock" in columns and names[columns["time"]] != "date":
                del columns["clock"]
            if "text" in columns and ("role" in columns or "speaker" in columns):
                return _Layout(number, delimiter, header, columns)
    return None


def _rows(text: str, layout: _Layout, document: Document) -> Iterator[tuple[int, dict[str, str]]]:
    csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.TURN_CHARS))
    body = "".join(text.split("\n", layout.line + 1)[layout.line + 1 :])
    body = re.sub(rf'"[ ]+(?=[{re.escape(layout.delimiter)}]\s*"|$)', '"', body, flags=re.MULTILINE)
    reader = csv.reader(io.StringIO(body), delimiter=layout.delimiter, skipinitialspace=True, strict=True)
    while True:
        line = layout.line + reader.line_num + 2
        document.place = f"line {line}"
        try:
            cells = next(reader, None)
        except csv.Error as error:
            raise InvalidInputError(f"Not valid CSV ({error}). Check its quotation marks.") from None
        if cells is None:
            return
        if any(cell.strip() for cell in cells[len(layout.header) :]):
            raise InvalidInputError(
                f"The row has more cells than the header. Quote text that holds {layout.delimiter!r}."
            )
        row = {column: cells[at].strip() if at < len(cells) else "" for column, at in layout.columns.items()}
        if row["text"] and cells != layout.header:
            yield line, row
