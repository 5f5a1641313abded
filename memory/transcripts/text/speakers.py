"""Decides, from the whole file, which labels name speakers and which are just words before a colon."""

import re
from bisect import bisect_left
from collections import Counter
from itertools import pairwise

from erstwhile.transcripts.text.labels import DATE, SENTENCE_ENDS, Label, labels_in

_FIELD_WORDS = frozenset(
    """action actions address agenda aliases answer attendees author budget caution channel cons context created
    date deadline debug decision description details due duration edit email error example examples from fyi
    goal guild important info input language license link location meeting name nb next note notes option options output
    owner participants phone price priority problem pros ps question re reason reasoning recorded recording
    reminder result solution source speakers status step steps subject summary tags template thinking thought
    time tip title to todo topic total transcript type update url version warn warning""".split()
)
_FIELDS_OR_PEOPLE = ("owner", "author", "question", "answer")
_SENTENCE_OPENERS = frozenset(
    """actually again also alright and anyway basically btw but correction finally first great hello here hey hi
    however honestly i it lastly listen look no now ok okay plus remember right second so sorry sure thanks that
    then there third this today tomorrow wait we well yeah yes yesterday""".split()
)
_NAME_PARTICLES = frozenset(
    "al bin binti da das de del della den der di do dos du el la le van von y".split()
)
_NO_SPEECH = re.compile(r"<?https?://\S+|\S+@\S+|[\d\W]+\w{0,7}")


def speaker_labels(lines: list[str]) -> list[Label]:
    labels = list(labels_in(lines))
    dated = [label for label in labels if label.stamp]
    opens_dated = labels and labels[0].stamp and labels[0].name
    # An assistant's answer may hold a timetable.
    has_undated_roles = {"user", "assistant"} <= {label.role for label in labels if not label.stamp}
    if opens_dated or (sum(bool(label.name) for label in dated) * 3 >= len(labels) and not has_undated_roles):
        is_a_programs = all(label.name.lower() in _FIELD_WORDS for label in dated if label.name)
        return [] if is_a_programs else _without_pasted(dated)
    labels = _below_heading([label for label in labels if label.name], lines)
    # These head a document as often as they name a person, who would speak in sentences and more than once.
    sentences = Counter(label.name for label in labels if label.text.endswith(SENTENCE_ENDS))
    people = {name for name, count in sentences.items() if count > 1 and name.lower() in _FIELDS_OR_PEOPLE}
    labels = _in_one_style([one for one in labels if one.role or one.name in people or is_name(one.name)])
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
    if "assistant" not in roles:
        return _without_strays(labels, counts, lines)
    # Beside an assistant, a label that comes once is more likely a heading of its answer.
    return [label for label in labels if label.role or counts[label.name] > 1 or label is labels[0]]


def is_name(name: str) -> bool:
    words = [word for word in name.split() if word not in _NAME_PARTICLES] or [name]
    is_short = len(words) == 1 or (
        len(words) <= 4 and not any(word[0].islower() for word in (words[0], words[-1]))
    )
    is_field = (
        words[0].lower() in _FIELD_WORDS
        or words[0][0].isdigit()
        or re.search(r"[!?/=<]", name.partition("(")[0])
    )
    return is_short and not is_field and not opens_sentence(name)


def is_sentence(name: str) -> bool:
    """As before the colon in a notice, like "Ann changed the name to: Trip"."""
    return sum(word.islower() and word not in _NAME_PARTICLES for word in name.split()) > 2


def opens_sentence(name: str) -> bool:
    return all(word in _SENTENCE_OPENERS for word in name.lower().replace(",", " ").split())


def anyone_speaks(lines: list[str]) -> bool:
    """Whether a chat is under way in these lines, so that what follows may only be pasted into it."""
    return any(
        label.role in ("user", "assistant") or (label.stamp and label.name) for label in labels_in(lines)
    )


def take_turns(names: list[str]) -> bool:
    """Whether at least two speakers come back after another has spoken."""
    runs = Counter(name for before, name in pairwise(["", *names]) if name != before)
    return sum(count > 1 for count in runs.values()) > 1


def _without_pasted(labels: list[Label]) -> list[Label]:
    """A stranger's line whose date is spelt unlike the first speaker's was pasted into a message."""
    shapes = [
        (label, re.sub(r"\w+", "0", date[0]) if (date := re.match(DATE, label.stamp)) else "")
        for label in labels
    ]
    usual = next(shape for label, shape in shapes if label.name)
    names = {label.name for label, shape in shapes if label.name and shape == usual}
    return [label for label, shape in shapes if shape in (usual, "") or label.name in names]


def _below_heading(labels: list[Label], lines: list[str]) -> list[Label]:
    """An opening paragraph is a heading if its labels come once, and a third of them are known as fields."""
    counts, start = Counter(label.name for label in labels), 0
    while start < len(labels):
        end = next((at for at in range(labels[start].line, len(lines)) if not lines[at].strip()), len(lines))
        stop = bisect_left(labels, end, key=lambda label: label.line)
        paragraph = labels[start:stop]
        fields = sum(label.name.lower() in _FIELD_WORDS for label in paragraph)
        is_title = all(label.style == "heading" and not label.role for label in paragraph)
        is_heading = 3 * fields >= len(paragraph) and all(counts[label.name] == 1 for label in paragraph)
        is_talk = any(label.text.endswith(SENTENCE_ENDS) and is_name(label.name) for label in paragraph)
        if (
            stop == len(labels)
            or is_talk
            or not (is_heading or (is_title and counts[paragraph[0].name] == 1))
        ):
            break
        start = stop
    return labels[start:]


def _in_one_style(labels: list[Label]) -> list[Label]:
    """That of the first role, or else the one in which names recur most: a heading's fields come once each."""
    if first := next((label for label in labels if label.role in ("user", "assistant")), None):
        return [label for label in labels if label.style == first.style]
    styled = [
        [label for label in labels if label.style == style]
        for style in dict.fromkeys(one.style for one in labels if one.style != "heading")
    ]
    return max(
        styled, key=lambda alike: (len(alike) - len({one.name for one in alike}), len(alike)), default=labels
    )


def _without_strays(labels: list[Label], counts: Counter[str], lines: list[str]) -> list[Label]:
    """A label that comes once may be a guest, so it goes only if it is unlike the regular speakers' in two ways."""
    regular = [label for label in labels if counts[label.name] > 1]
    if not regular:
        return labels
    words, regular_names = set(re.findall(r"\w+", "\n".join(lines))), {label.name for label in regular}

    def habits(label: Label) -> tuple[bool, ...]:
        is_set_apart = not label.line or not lines[label.line - 1].strip()
        return (
            is_set_apart,
            " " in label.name,
            bool(label.text),
            label.text[:1].islower(),
            label.name.isupper(),
        )

    usual = [set(values) for values in zip(*map(habits, regular[1:]), strict=True)]

    def is_stray(label: Label) -> bool:
        if label.line < regular[0].line and (label.text in regular_names or _NO_SPEECH.fullmatch(label.text)):
            return True  # A field of the heading.
        oddities = [habit not in values for habit, values in zip(habits(label), usual, strict=True)]
        is_common_word = (
            not label.name.islower() and label.name.lower() != label.name and label.name.lower() in words
        )
        return sum(oddities[label is labels[0] :]) + is_common_word >= 2

    return [label for label in labels if counts[label.name] > 1 or label.role or not is_stray(label)]
