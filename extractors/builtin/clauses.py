"""Cuts a turn into sentences and clauses, each an exact stretch of its text."""

import re
from collections.abc import Iterator

from erstwhile.extractors.builtin import cues

# Code, quoted speech and pasted passages are somebody else's words.
_BORROWED = re.compile(
    r"```.*?(?:```|\Z)|^>[^\n]*|[\"“«](?=(?:[^\"”»\s]+\s+){5})[^\"“”«»]*[\"”»]", re.DOTALL | re.MULTILINE
)
_SENTENCE_END = re.compile(r"(?<=[.!?…])[\"”')]*\s+|(?<=[。！？])|\s*\n\s*")
_ABBREVIATION = re.compile(
    r"(?:\b(?:mr|mrs|ms|dr|st|prof|vs|e\.g|i\.e|approx|incl)|(?-i:\b[A-Z]))\.\s*$", re.IGNORECASE
)
_JOINT = re.compile(r";\s+|\s[-–—]\s|,\s+(?:(?:and|but|so|then)\s+)?|\s(?:and|but)\s")
_DEPENDENT = re.compile(
    r"(?:which|who|that|because|since|as|if|when|while|where|unless|although|though|not|with|to)\b",
    re.IGNORECASE,
)
_PRONOUN = re.compile(r"(?:it|it['’]?s|he|she|they|they['’]?re)\b", re.IGNORECASE)
_OPENS_WITH_SUBJECT = re.compile(
    r"(?:(?:it|he|she)['’]?s|(?:we|they)['’]re|\w+['’]s \w+ing)\b", re.IGNORECASE
)
_LONGEST = 600


def sentences(text: str) -> Iterator[str]:
    for stretch in _BORROWED.split(text):
        start = 0
        for end in _SENTENCE_END.finditer(stretch):
            if not _ABBREVIATION.search(stretch[max(start, end.start() - 8) : end.end()]) or "\n" in end[0]:
                yield from _sized(stretch[start : end.end()])
                start = end.end()
        yield from _sized(stretch[start:])


def _sized(sentence: str) -> Iterator[str]:
    """What runs on for longer is a log or a document, and stays searchable as its turn."""
    if 0 < len(sentence := sentence.strip().lstrip("-*• ")) <= _LONGEST:
        yield sentence


def clauses(sentence: str) -> list[str]:
    """Parts that each stand alone, so that replacing one hides no other."""
    parts, start = [], 0
    joints = list(_JOINT.finditer(sentence))
    for joint, following in zip(joints, [*joints[1:], None], strict=False):
        left, right = (
            sentence[start : joint.start()],
            sentence[joint.end() : following.start() if following else None],
        )
        if _is_clause(left) and (
            _is_question(right) or (_has_own_subject(right) and not _DEPENDENT.match(left))
        ):
            parts.append(left)
            start = joint.end()
    return [*parts, sentence[start:]]


def asides(clause: str) -> Iterator[str]:
    """What follows a request or a remark and could stand alone: "Ask Ines, she's our lawyer"."""
    for joint in _JOINT.finditer(clause):
        rest = clause[joint.end() :]
        if joint[0].strip() != "and" and _OPENS_WITH_SUBJECT.match(rest):
            yield rest


def _is_clause(text: str) -> bool:
    core = cues.LEADING_FILLERS.sub("", text)
    return len(core.split()) >= 3 and bool(
        cues.VERB.search(core) or cues.FIRST_PERSON.match(core) or _is_question(core)
    )


def _is_question(text: str) -> bool:
    return bool(cues.QUESTION.match(text)) and not _DEPENDENT.match(text)


def _has_own_subject(text: str) -> bool:
    verb = cues.VERB.search(text)
    has_subject = bool(cues.FIRST_PERSON.match(text) or (verb and verb.start() > 0))
    return len(text.split()) >= 3 and has_subject and not _DEPENDENT.match(text) and not _PRONOUN.match(text)
