"""Picks out what a turn asserts: no question, supposition or make-believe."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from erstwhile.core.kinds import Kind
from erstwhile.extractors.builtin import cues, lexicon
from erstwhile.extractors.builtin.clauses import clauses, spoken_clause, task_of
from erstwhile.extractors.builtin.prose import Span, sentences
from erstwhile.extractors.builtin.values import content_of, first_phrase, values_in
from erstwhile.extractors.builtin.worth import has_opinion, kind_of, points_elsewhere, substance
from erstwhile.language.dates import dates_in
from erstwhile.language.terms import stem, terms

_POINTERS = ("it", "he", "she", "they", "her", "his", "their")
_WHO = re.compile(r" (?:for|about|called|named) [A-Z][\w ]+\W*$")
_MOST_WORDS = 45
_MOST_JOINED = 10
_MOST_BETWEEN = len(", and then ")


@dataclass(frozen=True)
class Lifted:
    start: int
    stop: int
    kind: Kind


def statements_in(content: str, today: date, *, to_assistant: bool) -> list[Lifted]:
    found: list[Lifted] = []
    before: Span | None = None
    for part in _asserted_parts(content):
        text = " ".join(part.text.split())
        is_next = before and part.start - before.stop <= _MOST_BETWEEN
        if before and is_next and (kind := _completes(before.text, text, today, to_assistant)):
            while found and found[-1].start >= before.start:
                found.pop()
            found.append(Lifted(before.start, part.stop, kind))
            before = None
            continue
        if kind := kind_of(text, today, to_assistant):
            found.append(Lifted(part.start, part.stop, kind))
        if kind in (None, "action_item"):
            found += [Lifted(one.start, one.stop, "fact") for one in _introductions(part)]
        before = part
    return found


def _asserted_parts(content: str) -> Iterator[Span]:
    for sentence in sentences(content):
        if cues.MAKE_BELIEVE.search(sentence.text):
            return  # What follows belongs to the game.
        for part in clauses(sentence):
            text = " ".join(part.text.split())
            if cues.SUPPOSES.match(text):
                break
            is_secret = cues.MASKED.search(text) and len(terms(text)) < 6
            is_hedged = cues.UNASSERTED.search(cues.ASIDE.sub("", text)) or cues.DEPENDS.match(text)
            if text.rstrip("!\"') ").endswith(("?", "？", ":")) or cues.QUESTION.match(text):
                yield from _introductions(part)
            elif not (is_secret or is_hedged or len(text.split()) > _MOST_WORDS):
                yield part


def _introductions(part: Span) -> Iterator[Span]:
    """A request may name someone in passing: "Write to my landlord, Ana Silva"."""
    for match in cues.BESIDE_NAME.finditer(part.text):
        is_asked = re.search(r"(?i)\b(?:is|was) $", part.text[: match.start()])  # "Is my boss Ana?"
        if stem(match["role"]) in lexicon.PEOPLE and not is_asked:
            yield part.cut(*match.span())


def _gives_value(text: str, today: date) -> bool:
    clause = spoken_clause(text)
    return bool(clause and any(value.start > clause.verb_start for value in values_in(text, today)))


def _completes(before: str, text: str, today: date, to_assistant: bool) -> Kind | None:
    """Joins a clause to the one that names its subject: "I renamed the boat. It's called Ebb now." """
    clause = spoken_clause(text)
    if not clause or not content_of(before) - lexicon.EVERYDAY or 2 * len(before.split()) > _MOST_WORDS:
        return None
    is_to_listener = cues.SECOND_PERSON.search(f"{before} {text}") and not cues.CORRECTS.search(before)
    if is_to_listener or has_opinion(first_phrase(text)):
        return None
    if clause.subject == ("i",) and task_of(text) and points_elsewhere(clause.rest):
        return "action_item" if re.search(r"\bby\b", text) and dates_in(text, today) else None
    is_pointer = clause.subject[0] in _POINTERS or clause.subject[-1] == "one" or clause.rest[:1] == ("it",)
    is_change = any(cue.search(before) for cue in (cues.CHANGES, cues.CORRECTS, cues.REVISES))
    is_change = is_change and not (" to " in before and _gives_value(before, today))
    is_change = is_change or any(cue.search(text) for cue in (cues.NOW, cues.INSTEAD))
    if is_pointer and is_change and substance(text) and (to_assistant or values_in(text, today)):
        return "decision" if cues.DECISION.search(before) else "fact"
    if to_assistant and clause.subject[0] in _POINTERS and _gives_value(text, today):
        # In "a carrier for Rex. He weighs 6 kg", the name only says who is meant.
        named = _WHO.sub("", before) if clause.subject[0] in ("he", "she") else before
        kind = kind_of(before, today, to_assistant)
        is_free = not kind or (kind == "fact" and not _gives_value(named, today))
        is_plain = not clause.is_past and not clause.is_negated and len(text.split()) <= _MOST_JOINED
        if is_free and is_plain and not before.lower().startswith(("that", "this", "it")):
            return "fact"
    is_role = any(form.search(f"{before}, {text}") for form in cues.ROLES)
    return "fact" if clause.subject[0] in ("he", "she") and is_role else None
