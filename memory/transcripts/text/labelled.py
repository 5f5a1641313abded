"""Plain text, Markdown and WhatsApp logs: a label names the speaker, and the text runs to the next label."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from erstwhile.core.errors import InvalidInputError
from erstwhile.core.text import clean
from erstwhile.transcripts.content import visible_text, without_spans
from erstwhile.transcripts.document import Document
from erstwhile.transcripts.model import ROLE_OF, Conversation, Message, ReadOptions, cleaned
from erstwhile.transcripts.timestamps import assume_order, read_time

_CLOCK = r"\d\d?[:.]\d\d(?:[:.]\d\d(?:[.,]\d+)?)?(?:\s?[AaPp]\.?\s?[Mm]\.?)?(?:Z|\s?[+-]\d\d:?\d\d| UTC)?"
_DATE = r"(?:\d{1,4}[/.-] ?\d\d?[/.-] ?\d{1,4}\.?|\d\d?[ -]\w{3,9}\.?[ -]\d{2,4}|\w{3,9}\.? \d\d?,? \d{4})"
_STAMP = re.compile(
    rf"\s*(?:[\[(]({_DATE}(?:[, T]+{_CLOCK})?|{_CLOCK})[\])]|({_DATE}[, T]+{_CLOCK}))\s*(?:[-–]\s)?"
)
_NAME = r"~?\s?([^\s:*#>|`\"\[-][^:*\n]{0,59}?)"
_STYLES = {
    "heading": re.compile(rf"#{{1,6}}\s+\**{_NAME}\**(?::\**\s*(.*)|\s*)"),
    "bold": re.compile(rf"(?:\*\*|__){_NAME}(?::(?:\*\*|__)|(?:\*\*|__):|\*\*\s*$)\s*(.*)"),
    "plain": re.compile(rf"{_NAME} ?(?::(?:\s+|$)|：)(.*)"),
}
_TIME_AFTER_NAME = re.compile(rf"\s*[\[(]({_DATE}(?:[, T]+{_CLOCK})?|{_CLOCK})[\])](?=\**:)")
_TIME_TAG = re.compile(r'<time\b[^<>]*?datetime="([^"]*)"[^<>]*>[^<]*</time>')
_FRONT_MATTER = re.compile(r"\A\s*---\n.*?\n---\n", re.DOTALL)
_NOTICE = re.compile(
    r"<Media omitted>|<attached: .*>|.*\(file attached\)"
    r"|(?:image|video|audio|sticker|GIF|Contact card|.*document) omitted"
    r"|(?:This message was deleted|You deleted this message)\.?|Messages and calls are end-to-end encrypted.*"
    r"|Missed (?:voice|video) call.*|null"
)
_FIELD_WORDS = frozenset(
    """action actions address agenda aliases answer attendees author budget caution cons context created
    date deadline decision description details due edit email error example examples from fyi goal
    important input location nb next note notes option options output owner participants phone price
    priority problem pros ps question re reason reasoning reminder result solution source status step steps
    subject summary tags template thinking thought time tip title to todo topic total transcript type
    update url warning""".split()
)
_NAME_PARTICLES = frozenset(
    "al bin binti da das de del della den der di do dos du el la le van von y".split()
)
_GENERIC_NAMES = ("user", "human", "you", "me", "assistant", "ai", "bot")


@dataclass(frozen=True)
class _Label:
    line: int
    style: str
    name: str  # Empty for a dated notice that nobody wrote.
    stamp: str
    text: str

    @property
    def role(self) -> str | None:
        role = ROLE_OF.get(re.sub(r"\s+said$|\s*\(.*\)$|^\W+", "", self.name.lower()))
        # Where lines are dated the speakers are people, and a person may be called Claude.
        return None if self.name.lower() in ("claude", "bing", "bard") and "/" in self.stamp else role


def recognises(head: str) -> bool:
    """A note has labels too, so this asks for turns taken between speakers."""
    labels = [label for label in _speaker_labels(_lines(head)) if label.name]
    recurring = [name for name, count in Counter(label.name for label in labels).items() if count > 1]
    headings, bullets = (len(re.findall(start, head, re.MULTILINE)) for start in ("^#", "^[-*] "))
    in_turns = sum(bool(label.text) for label in labels) >= max(headings, 3 * (headings - 1)) + bullets
    return {"user", "assistant"} <= {label.role for label in labels} or (len(recurring) > 1 and in_turns)


def read(document: Document, options: ReadOptions) -> Iterator[Conversation]:
    lines = _lines(document.whole_text())
    if not (labels := _speaker_labels(lines)):
        raise InvalidInputError(
            "No line begins with a speaker, like 'Ada: hello'. To store a note, pass --format note."
        )
    order = options.date_order or assume_order([label.stamp for label in labels], document.warnings)
    messages = []
    for label, stop in zip(labels, [*(following.line for following in labels[1:]), len(lines)], strict=True):
        document.place = f"line {label.line + 1}"
        role = label.role or "user"
        text = "\n".join(line.rstrip() for line in [label.text, *lines[label.line + 1 : stop]])
        tag = _TIME_TAG.search(text)
        text = _TIME_TAG.sub("", text).replace("<This message was edited>", "").replace("\u200e", "").strip()
        text = re.sub(r"\n\s*(?:---+|\*\*\*)\Z", "", text)
        if role == "assistant":
            text = visible_text(without_spans(text, "details"), role)
        # WhatsApp on iOS marks its own notices, in any language, with an invisible character.
        if label.name and not (label.stamp and (label.text.startswith("\u200e") or _NOTICE.fullmatch(text))):
            speaker = None if label.name.lower().removesuffix(" said") in _GENERIC_NAMES else label.name
            messages.append(
                cleaned(Message(role, text, speaker, read_time(tag[1] if tag else label.stamp, order)))
            )
    yield Conversation(messages)


def _lines(text: str) -> list[str]:
    return _FRONT_MATTER.sub(lambda matter: "\n" * matter[0].count("\n"), clean(text)).split("\n")


def _speaker_labels(lines: list[str]) -> list[_Label]:
    labels = list(_all_labels(lines))
    dated = [label for label in labels if label.stamp]
    opens_dated = labels and labels[0].stamp and labels[0].name
    # An assistant's answer may hold a timetable.
    has_undated_roles = {"user", "assistant"} <= {label.role for label in labels if not label.stamp}
    if opens_dated or (sum(bool(label.name) for label in dated) * 3 >= len(labels) and not has_undated_roles):
        return dated
    labels = [label for label in labels if label.name and _is_name(label)]
    with_roles = [label for label in labels if label.role in ("user", "assistant")]
    styles = [label.style for label in with_roles or labels if label.style != "heading" or with_roles]
    labels = [label for label in labels if label.style == (styles or ["heading"])[0]]
    roles = {label.role for label in labels}
    # An assistant doesn't answer itself, so a lone label between two of its turns is a person.
    answered = {
        label.name
        for before, label, after in zip(labels, labels[1:], labels[2:], strict=False)
        if before.role == after.role == "assistant"
    }
    if {"user", "assistant"} <= roles:
        return [label for label in labels if label.role or label.name in answered]
    counts = Counter([*(label.name for label in labels), *answered])
    # Beside an assistant, a label that comes once is more likely a heading of its answer.
    return [
        label
        for label in labels
        if label.role or "assistant" not in roles or counts[label.name] > 1 or label is labels[0]
    ]


def _is_name(label: _Label) -> bool:
    words = [word for word in label.name.split() if word not in _NAME_PARTICLES] or [label.name]
    is_short = len(words) == 1 or (
        len(words) <= 4 and not any(word[0].islower() for word in (words[0], words[-1]))
    )
    is_field = (
        words[0].lower() in _FIELD_WORDS
        or words[0][0].isdigit()
        or re.search(r"[!?/=<]", label.name.partition("(")[0])
    )
    return bool(label.role) or (is_short and not is_field)


def _all_labels(lines: list[str]) -> Iterator[_Label]:
    fence = None
    for number, raw in enumerate(lines):
        line = raw.lstrip("\u200e").replace("\u202f", " ").replace("\u00a0", " ").rstrip()
        stamp = _STAMP.match(line) or _TIME_AFTER_NAME.search(line[:120])
        if marks := re.match(r"\s*(`{3,}|~{3,})[^`]*$", line) or (
            not fence and re.search(r":\s*(`{3,})\w*$", line)
        ):
            was_open, fence = fence, (None if fence and marks[1].startswith(fence) else fence or marks[1])
            if was_open or not marks.start():
                continue
        elif fence and not (stamp and not stamp.start()):
            continue
        when = next(filter(None, stamp.groups())) if stamp else ""
        rest = line[: stamp.start()] + line[stamp.end() :] if stamp else line
        for style, pattern in _STYLES.items():
            if match := pattern.fullmatch(rest):
                name = match[1].strip("\u200e ")
                is_in_quote = len(re.findall('["“”]', name)) % 2  # As in a notice of a group's new name.
                yield _Label(number, style, "" if is_in_quote else name, when, match[2] or "")
                break
        else:
            if stamp and not stamp.start() and re.search(_DATE, when):
                yield _Label(number, "plain", "", when, rest)
