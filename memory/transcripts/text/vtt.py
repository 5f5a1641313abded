"""WebVTT captions, as Teams and Zoom write them, and SubRip, whose cues are alike."""

import html
import re
from collections.abc import Iterator
from dataclasses import replace

from erstwhile.core.errors import InvalidInputError
from erstwhile.core.text import clean
from erstwhile.transcripts.document import Document
from erstwhile.transcripts.model import Conversation, Message, ReadOptions

_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s+([^<>]{1,200})>")
_TAG = re.compile(r"</?[a-zA-Z\d][^<>]{0,200}>")
_LABEL = re.compile(r"([^\s:.!?][^:!?]{0,60}):\s+(.*)", re.DOTALL)
_UTTERANCE = re.compile(r"(.+/\d+)-\d+")


def recognises(head: str) -> bool:
    return bool(re.match(r"\s*(?:WEBVTT|\d+\s*\n[\d:,]+ -->)", head))


def read(document: Document, options: ReadOptions) -> Iterator[Conversation]:
    text = clean(document.whole_text())
    if not recognises(text):
        raise InvalidInputError("A WebVTT file begins with WEBVTT.")
    has_voices = bool(_VOICE.search(text))
    messages: list[Message] = []
    utterances: dict[tuple[str, str | None], int] = {}
    for cue_id, payload in _cues(text):
        utterance = _UTTERANCE.fullmatch(cue_id)
        for speaker, words in _voices(payload) if has_voices else [_labelled(payload)]:
            key = (utterance[1] if utterance else "", speaker)
            runs_on = (
                messages and messages[-1].speaker == speaker and messages[-1].content[-1:] not in ".!?。"
            )
            place = utterances.get(key, len(messages) - 1 if runs_on else None)
            if place is None or len(messages[place].content) > 2000:
                place = len(messages)
                messages.append(Message("user", words, speaker))
            else:
                messages[place] = replace(messages[place], content=f"{messages[place].content} {words}")
            if utterance:
                utterances[key] = place
    yield Conversation(messages)


def _cues(text: str) -> Iterator[tuple[str, str]]:
    for block in re.split(r"\n\s*\n", text):
        lines = [line.strip() for line in block.strip().split("\n")]
        timing = next((at for at, line in enumerate(lines[:3]) if "-->" in line), None)
        if timing is not None and not re.match(r"(?:NOTE|STYLE|REGION)\b", lines[0]):
            yield lines[timing - 1] if timing else "", " ".join(lines[timing + 1 :])


def _voices(payload: str) -> list[tuple[str | None, str]]:
    pieces = [None, *_VOICE.split(payload)]
    spans = [
        (name and html.unescape(name), _plain(words or ""))
        for name, words in zip(pieces[::2], pieces[1::2], strict=True)
    ]
    return [(name, words) for name, words in spans if words]


def _labelled(payload: str) -> tuple[str | None, str]:
    match = _LABEL.fullmatch(_plain(payload))
    is_name = match and sum(word[0].islower() for word in match[1].split()) <= 2
    return (match[1], match[2]) if match and is_name else (None, _plain(payload))


def _plain(words: str) -> str:
    return html.unescape(_TAG.sub("", words)).strip()
