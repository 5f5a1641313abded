"""Google Meet's transcripts, saved as text or Markdown: a line for each speech, between time marks."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from erstwhile.transcripts.document import Document
from erstwhile.transcripts.model import Conversation, ReadOptions
from erstwhile.transcripts.text.labels import Label, lines_of, plain_line
from erstwhile.transcripts.text.speakers import anyone_speaks, is_name
from erstwhile.transcripts.text.turns import conversation_from, said_by_name

_MARK = re.compile(r"[#* ]*(\d\d:\d\d:\d\d)\**(?: \{#[\d:]+\})?")
_SPEECH = re.compile(r"\**([^\W\d][^:*]{0,60}):\**\s+(.*)")
_END = re.compile(r"[#* ]*(?:Transcription|Meeting) ended after \d\d:\d\d:\d\d.{0,10}")
_DISCLAIMER = re.compile(r"\**This editable transcript was computer generated.*")
# In other languages only its shape tells the closing line: a few words and the length of the call.
_ANY_END = re.compile(r"[#* ]*[^:]{5,60} \d\d:\d\d:\d\d[^:]{0,20}")


def recognises(head: str) -> bool:
    lines = [plain_line(line).strip() for line in lines_of(head)]
    marks = [at for at, line in enumerate(lines) if _MARK.fullmatch(line)]
    ends = [at for at, line in enumerate(lines) if _END.fullmatch(line) or _DISCLAIMER.fullmatch(line)]
    if not (marks or ends) or anyone_speaks(lines[: min(marks + ends)]) or not (labels := _labels(lines)):
        return False
    others = sum(map(bool, lines[labels[0].line :])) - len(labels) - len(marks)
    has_assistant = any(label.role == "assistant" for label in labels)
    return bool(ends) or (others <= 2 + len(labels) / 4 and not has_assistant)


def read(document: Document, options: ReadOptions) -> Iterator[Conversation]:
    lines = [plain_line(line).strip() for line in lines_of(document.whole_text())]
    labels = _labels(lines)
    last = labels[-1].line if labels else len(lines)
    end = next((at for at in range(last + 1, len(lines)) if _ANY_END.fullmatch(lines[at])), len(lines))
    document.left_out.add("notices", sum(map(bool, lines[end:])))
    spoken = ["" if _MARK.fullmatch(line) or _DISCLAIMER.fullmatch(line) else line for line in lines[:end]]
    yield conversation_from(spoken, labels, document, options, said_by_name)


def _labels(lines: list[str]) -> list[Label]:
    labels, mark = [], ""
    for at, line in enumerate(lines):
        if found := _MARK.fullmatch(line):
            mark = found[1]
        elif speech := _SPEECH.fullmatch(line):
            labels.append(Label(at, "plain", speech[1].replace("\\", "").strip(), mark, speech[2]))
    counts = Counter(label.name for label in labels)
    labels = [label for label in labels if counts[label.name] > 1 or is_name(label.name)]
    # Notes on the meeting may stand above it, with labels of their own.
    start = max((at for at in range(len(lines)) if lines[at].strip("#* ").endswith("Transcript")), default=-1)
    labels = [label for label in labels if label.line > start or label.stamp] or labels
    return [replace(label, stamp=label.stamp or "00:00:00") for label in labels]
