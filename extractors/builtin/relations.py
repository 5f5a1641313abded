"""Judges how a lifted statement relates to older ones.

No single signal is safe. A fact is replaced only when the two are about the same thing, give different values,
show no sign of being about different subjects, and something says that there can be only one.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from erstwhile.errors import ModelError
from erstwhile.extractors.builtin import cues
from erstwhile.extractors.builtin.dates import RESOLVED
from erstwhile.extractors.builtin.values import Value, values_in
from erstwhile.extractors.protocol import Comparison, Statement, Verdict
from erstwhile.terms import stem, terms

Embed = Callable[[Sequence[str]], NDArray[np.float32]]

# Cosines are all-MiniLM-L6-v2's, whichever model the namespace is searched with.
_SAME_MEANING = 0.9
_REPLACE_AT = 1.0
_CONFLICT_AT = 0.9
_MARGIN = 0.05
_CONTRASTS = [{stem(word) for word in group} for group in cues.CONTRASTS]
_SYNONYMS = {"mum": "mother", "mom": "mother", "dad": "father", "prod": "product", "dev": "develop"}


class _Reading:
    """What can be told about one statement without a parser."""

    def __init__(self, statement: Statement, context: str) -> None:
        self.statement = statement
        self.text = RESOLVED.sub("", statement.text)
        self.context = context
        self.words = _words(self.text)

    @cached_property
    def values(self) -> list[Value]:
        return values_in(self.text)

    @cached_property
    def around(self) -> set[str]:
        return self.words | _words(self.context)

    @cached_property
    def subject(self) -> str:
        core = cues.LEADING_FILLERS.sub("", self.text.rpartition(": ")[2])
        verbs = [match.start() for cue in (cues.VERB, cues.CHANGES, cues.ENDS) if (match := cue.search(core))]
        return core[: min(verbs)] if verbs else ""

    @cached_property
    def frames(self) -> set[str]:
        return {name for name, pattern in cues.ONE_AT_A_TIME.items() if pattern.search(self.text)}

    def says(self, cue: re.Pattern[str]) -> bool:
        return bool(cue.search(self.text))

    def nearby_says(self, cue: re.Pattern[str]) -> bool:
        return bool(cue.search(self.context.rpartition("\n")[2]))


@dataclass(frozen=True)
class _Pair:
    earlier: _Reading
    later: _Reading
    similarity: float

    @cached_property
    def swap(self) -> tuple[Value, Value] | None:
        """An old and a new value of one type, other than the subject's name."""
        gone = [
            value
            for value in self.earlier.values
            if not value.terms & self.later.words or self._is_denied(value)
        ]
        come = [value for value in self.later.values if not value.terms & self.earlier.words]
        gone = [value for value in gone if value.text not in self.earlier.subject] or gone
        pairs = [(old, new) for old in gone for new in come if _same_type(old, new)]
        return max(
            pairs, key=lambda pair: (pair[0].type != "name", pair[0].type == pair[1].type), default=None
        )

    def _is_denied(self, value: Value) -> bool:
        return bool(
            re.search(rf"(?i)\b(?:not|from|of|than|was)\s+(?:\w+ )?{re.escape(value.text)}", self.later.text)
        )

    @cached_property
    def shared(self) -> set[str]:
        return self.earlier.words & self.later.words

    @cached_property
    def same_frame(self) -> bool:
        return bool(self.earlier.frames & self.later.frames)

    def has_different_subjects(self) -> bool:
        old, new = self.earlier, self.later
        if old.statement.speaker != new.statement.speaker and any(
            re.search(r"(?i)\b(?:i|my|im|me)\b", r.text) for r in (old, new)
        ):
            return True
        for group in _CONTRASTS:
            ours, theirs = _nearest(old, group), _nearest(new, group)
            if (
                ours
                and theirs
                and not ours & theirs
                and not (
                    self.swap is None and new.says(cues.CHANGES) and (old.words & group) - _words(old.subject)
                )
            ):
                return True
        old_names, new_names = _subject_names(old), _subject_names(new)
        if old_names - new.around and new_names - old.around:
            return True
        is_mine = [
            bool(
                re.fullmatch(r"(?i)\s*(?:i|we)(?: \w+)?\s*", r.subject) or re.match(r"(?i)i['’]?m\b", r.text)
            )
            for r in (old, new)
        ]
        is_anothers = [
            bool(names or _words(r.subject) & _CONTRASTS[0])
            for r, names in ((old, old_names), (new, new_names))
        ]
        if self.same_frame and ((is_mine[0] and is_anothers[1]) or (is_mine[1] and is_anothers[0])):
            return bool(old_names - new.words or new_names - old.words or not (old_names or new_names))
        return False

    def evidence(self) -> float:
        """How strongly the later statement replaces the earlier."""
        old, new = self.earlier, self.later
        if self.has_different_subjects() or new.says(cues.PAST):
            return 0
        topic = old.words - {term for value in old.values for term in value.terms if term not in new.around}
        topic = {word for word in topic if not _is_cue(word)}
        in_text, in_context = len(topic & new.words), len(topic & new.around)
        overlap = (in_text + in_context) / 2 / max(2, len(topic)) ** 0.5
        aboutness = self.similarity + 0.3 * min(overlap, 1.3) + 0.3 * self.same_frame
        if not (in_context or self.same_frame or self.similarity > 0.5):
            return 0
        ends = new.says(cues.ENDS)
        if not ends and not new.words - old.words:
            return 0
        revises = (
            new.says(cues.CORRECTS)
            or new.says(cues.REVISES)
            or new.says(cues.CHANGES)
            or self._was_accepted()
        )
        hinted = new.nearby_says(cues.CORRECTS) or new.nearby_says(cues.CHANGES) or new.nearby_says(cues.ENDS)
        cue = 0.3 if ends or revises else 0.15 if hinted else 0.0
        if self.swap:
            value = 0.25 if self.swap[0].type != "name" else 0.15
        elif ends:
            value = 0.1
        else:
            restated = old.values and all(value.terms & new.words for value in old.values)
            value = -0.25 if restated and not new.values else -0.05
        if not cue and not self._has_one_value():
            cue = -0.35
        doubt = (
            0.5 * (new.says(cues.ADDS) and not ends)
            + 0.3 * new.says(cues.PERSISTS)
            + 0.1 * new.nearby_says(cues.ADDS)
        )
        return aboutness + cue + value - doubt

    def _was_accepted(self) -> bool:
        return self.later.text.startswith("Agreed:")

    def _has_one_value(self) -> bool:
        """ "The port is 80" and "I live in Oslo" allow one value. "I like tennis" doesn't."""
        old, new = _words(self.earlier.subject), _words(self.later.subject)
        is_quantity = self.swap is not None and self.swap[0].type != "name"
        is_attribute = bool(old and new) and (old <= self.later.words or new <= self.earlier.words)
        is_definite = all(
            re.search(r"(?i)\b(?:my|our|the)\b|['’]s\b", r.subject) and re.search(r"\b(?:is|are)\b", r.text)
            for r in (self.earlier, self.later)
        )
        return (
            self.same_frame
            or (is_attribute and (is_quantity or (is_definite and bool(self.swap))))
            or (is_quantity and len(self.shared) >= 3)
        )


class Judge:
    def __init__(self, embed: Embed) -> None:
        self._embed = embed

    def verdicts(self, comparisons: Sequence[Comparison]) -> dict[int, Verdict]:
        readings = {c.new.id: _Reading(c.new, c.proposed.context) for c in comparisons}
        for candidate in (candidate for comparison in comparisons for candidate in comparison.candidates):
            if candidate.id not in readings:
                readings[candidate.id] = _Reading(candidate, candidate.turn_text[:1200].replace("\n", " "))
        worth_it = {
            c.new.id: [
                readings[old.id] for old in c.candidates if _may_relate(readings[c.new.id], readings[old.id])
            ]
            for c in comparisons
        }
        vectors = self._vectors(
            {r.text for new, olds in worth_it.items() if olds for r in (readings[new], *olds)}
        )
        verdicts = {}
        for comparison in comparisons:
            new = readings[comparison.new.id]
            pairs = {old.statement.id: _paired(new, old, vectors) for old in worth_it[comparison.new.id]}
            recent = [readings[old.id] for old in comparison.candidates if comparison.proposed.refers_back]
            if verdict := _repeat(new, pairs) or _bare_revision(new, recent) or _replacement(new, pairs):
                verdicts[comparison.new.id] = verdict
        return verdicts

    def _vectors(self, texts: set[str]) -> dict[str, NDArray[np.float32]]:
        try:
            return dict(zip(texts, self._embed(list(texts)), strict=True)) if texts else {}
        except ModelError:
            return {}


def _may_relate(new: _Reading, old: _Reading) -> bool:
    """A cheap test that spares most pairs the embedding model."""
    earlier, later = _in_order(new, old)
    if len(new.words & old.words) * 2 >= min(len(new.words), len(old.words)) or new.frames & old.frames:
        return True
    return any(
        later.nearby_says(cue) or later.says(cue)
        for cue in (cues.CHANGES, cues.ENDS, cues.CORRECTS, cues.REVISES)
    ) or later.text.startswith("Agreed:")


def _in_order(new: _Reading, old: _Reading) -> tuple[_Reading, _Reading]:
    return (old, new) if old.statement.said_at <= new.statement.said_at else (new, old)


def _paired(new: _Reading, old: _Reading, vectors: dict[str, NDArray[np.float32]]) -> _Pair:
    lexical = len(new.words & old.words) / max(1, len(new.words | old.words))
    return _Pair(*_in_order(new, old), float(vectors[new.text] @ vectors[old.text]) if vectors else lexical)


def _repeat(new: _Reading, pairs: dict[int, _Pair]) -> Verdict | None:
    for number, pair in pairs.items():
        old = pair.earlier if pair.later is new else pair.later
        same_sense = all(old.says(cue) == new.says(cue) for cue in (cues.NEGATES, cues.ENDS, cues.PAST))
        same_values = [v.terms for v in old.values] == [v.terms for v in new.values]
        same_dates = RESOLVED.findall(old.statement.text) == RESOLVED.findall(new.statement.text)
        adds_nothing = {word for word in new.words - old.words if not cues.PERSISTS.match(word)} == set()
        if (
            same_sense
            and same_values
            and same_dates
            and adds_nothing
            and pair.similarity >= _SAME_MEANING - 0.1
            and not pair.has_different_subjects()
        ):
            return Verdict("duplicate", [number], "says the same")
    return None


def _replacement(new: _Reading, pairs: dict[int, _Pair]) -> Verdict | None:
    apart = {n: pair for n, pair in pairs.items() if pair.earlier.statement.turn != pair.later.statement.turn}
    ranked = sorted(((pair.evidence(), number) for number, pair in apart.items()), reverse=True)
    if not ranked or ranked[0][0] < _CONFLICT_AT:
        return None
    (strength, number), runner_up = ranked[0], ranked[1][0] if len(ranked) > 1 else 0
    pair = pairs[number]
    if strength < _REPLACE_AT or strength - runner_up < _MARGIN:
        return (
            Verdict("conflicts", [number], "may give another value for the same thing") if pair.swap else None
        )
    if pair.later is new and (new.says(cues.CORRECTS) or (pair.swap and new.nearby_says(cues.CORRECTS))):
        return Verdict("corrects", [number], "called a mistake")
    return Verdict("supersedes", [number], "a later statement about the same thing")


def _bare_revision(new: _Reading, candidates: list[_Reading]) -> Verdict | None:
    """ "Typo, I meant Perth" names no subject. It revises the latest statement with a value of that type."""
    said = cues.LEADING_FILLERS.sub("", cues.REVISES.sub(" ", cues.CORRECTS.sub(" ", new.text)))
    rest = _words(said) - {term for value in new.values for term in value.terms}
    earlier = [old for old in candidates if old.statement.said_at <= new.statement.said_at]
    for old in sorted(earlier, key=lambda old: (old.statement.said_at, old.statement.id), reverse=True):
        pair = _Pair(old, new, 0)
        if (
            pair.swap
            and len(rest - old.around) <= (1 if rest & old.words else 0)
            and not pair.has_different_subjects()
        ):
            gone, come = pair.swap
            is_only_one = (
                sum(_same_type(value, come) and value.text not in old.subject for value in old.values) == 1
            )
            text = old.statement.text.replace(gone.text, come.text, 1) if is_only_one else None
            return Verdict(
                "corrects" if new.says(cues.CORRECTS) else "supersedes",
                [old.statement.id],
                "revises the last value given",
                text,
            )
    return None


def _words(text: str) -> set[str]:
    return {_SYNONYMS.get(term, term) for term in terms(text)}


def _is_cue(word: str) -> bool:
    return bool(cues.CHANGES.fullmatch(word) or cues.VERB.fullmatch(word))


def _same_type(one: Value, other: Value) -> bool:
    kinds = {one.type, other.type}
    return len(kinds) == 1 or kinds in (
        {"number", "money"},
        {"number", "percent"},
        {"number", "clock"},
        {"name", "address"},
        {"date", "weekday"},
    )


def _subject_names(reading: _Reading) -> set[str]:
    names = values_in(reading.subject, with_opening_name=True)
    return {term for name in names if name.type in ("name", "number") for term in name.terms}


def _nearest(reading: _Reading, group: set[str]) -> set[str]:
    return reading.words & group or reading.around & group
