"""WebVTT captions, as Teams and Zoom write them, and SubRip and SubViewer, whose cues are alike."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import timedelta

from erstwhile.core.errors import InvalidInputError
from erstwhile.core.text import clean
from erstwhile.transcripts.document import Document
from erstwhile.transcripts.model import Conversation, Message, ReadOptions
from erstwhile.transcripts.text.speakers import opens_sentence
from erstwhile.transcripts.timestamps import read_clock

_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s+([^<>]{1,200})>")
_TAG = re.compile(r"</?[a-zA-Z\d][^<>]{0,200}>")
_LABEL = re.compile(r"([^\s:.!?][^:!?]{0,60}):\s+(.*)", re.DOTALL)
_UTTERANCE = re.compile(r"(.+/\d+)-\d+")
_TIMING = re.compile(r"([\d:.,]+)\s*-->")
_SUBVIEWER_TIMING = re.compile(r"^(\d\d?:\d\d:\d\d\.\d{3}),(?=[\d:.]+$)", re.MULTILINE)
_NO_CUE = re.compile(r"(?:WEBVTT|NOTE|STYLE|REGION)\b")


@dataclass(frozen=True)
class _Cue:
    id: str
    start: timedelta | None
    lines: list[str] = field(default_factory=list)


def recognises(head: str) -> bool:
    return bool(re.match(r"\s*(?:WEBVTT|\d+\s*\n[\d:,]+ -->)", head) or _SUBVIEWER_TIMING.match(head))


def read(document: Document, options: ReadOptions) -> Iterator[Conversation]:
    text = clean(document.whole_text())
    if not recognises(text):
        raise InvalidInputError("A WebVTT file begins with WEBVTT.")
    text = _SUBVIEWER_TIMING.sub(r"\1 --> ", text)
    has_voices = bool(_VOICE.search(text))
    messages: list[Message] = []
    utterances: dict[tuple[str, str | None], int] = {}
    blocks = [
        [line.strip() for line in block.strip().split("\n")] for block in re.split(r"\n\s*\n", text.strip())
    ]
    for cue in _cues(blocks, document):
        payload, utterance = " ".join(cue.lines), _UTTERANCE.fullmatch(cue.id)
        for speaker, words in _voices(payload) if has_voices else [_labelled(payload)]:
            key = (utterance[1] if utterance else "", speaker)
            runs_on = (
                messages and messages[-1].speaker == speaker and messages[-1].content[-1:] not in ".!?。"
            )
            place = utterances.get(key, len(messages) - 1 if runs_on else None)
            if place is None or len(messages[place].content) > 2000:
                place = len(messages)
                messages.append(Message("user", words, speaker, clock=cue.start))
            else:
                messages[place] = replace(messages[place], content=f"{messages[place].content} {words}")
            if utterance:
                utterances[key] = place
    notes = (
        line.removeprefix("WEBVTT").removeprefix("NOTE")
        for block in blocks[:5]
        if _NO_CUE.match(block[0])
        for line in block
    )
    yield Conversation(messages, heading="\n".join(notes))


def _cues(blocks: list[list[str]], document: Document) -> list[_Cue]:
    """Some writers leave a blank line after a cue's timing, and some leave none before it."""
    cues: list[_Cue] = []
    for block in blocks:
        if _NO_CUE.match(block[0]) and not (
            block[0].startswith("WEBVTT") and any("-->" in line for line in block)
        ):
            continue
        if not any(map(_TIMING.match, block)) and (not cues or cues[-1].lines):
            if not block[0].isdigit():
                document.left_out.not_understood(f"a block without a timing, after {len(cues):,} cues")
            continue
        is_first = True
        for before, line, after in zip(["", *block], block, [*block[1:], ""], strict=False):
            if timing := _TIMING.match(line):
                cues.append(_Cue(before if is_first else "", read_clock(timing[1], in_minutes=True)))
                is_first = False
            elif cues and not (_TIMING.match(after) and (is_first or line.isdigit())):
                cues[-1].lines.append(line)
    return cues


def _voices(payload: str) -> list[tuple[str | None, str]]:
    pieces = [None, *_VOICE.split(payload)]
    spans = [
        (name and html.unescape(name), _plain(words or ""))
        for name, words in zip(pieces[::2], pieces[1::2], strict=True)
    ]
    return [(name, words) for name, words in spans if words]


def _labelled(payload: str) -> tuple[str | None, str]:
    match = _LABEL.fullmatch(_plain(payload))
    is_name = (
        match and sum(word[0].islower() for word in match[1].split()) <= 2 and not opens_sentence(match[1])
    )
    return (match[1], match[2]) if match and is_name else (None, _plain(payload))


def _plain(words: str) -> str:
    return html.unescape(_TAG.sub("", words)).strip()
