"""Weighs whether a later statement replaces an earlier one.

No single signal is safe. The two must be about the same thing, give different values, show no sign of having
different subjects, and something must say that there can be only one.
"""

import re
from dataclasses import dataclass
from functools import cached_property

from erstwhile.extractors.builtin import cues
from erstwhile.extractors.builtin.reading import Reading, words_of
from erstwhile.extractors.builtin.values import Value, are_alike

_CONTRASTS = [words_of(" ".join(group)) for group in cues.CONTRASTS]
_PEOPLE = _CONTRASTS[0]
_NAMED_ONCE = _PEOPLE | _CONTRASTS[1]  # Often named at the start of a turn and not again.
_SINGULAR = re.compile(r"\b(?:i|my|im|me)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Pair:
    earlier: Reading
    later: Reading

    @cached_property
    def swap(self) -> tuple[Value, Value] | None:
        """An old and a new value of one type, other than the subject's name."""
        old, new = self.earlier, self.later
        gone = [value for value in old.values if not value.terms <= new.words or self._is_denied(value)]
        gone = [
            value
            for value in gone
            if value.type != "name" or not value.terms <= new.around or self._is_denied(value)
        ]
        gone = [value for value in gone if value.text not in old.subject] or gone
        come = [value for value in new.values if not value.terms <= old.words]
        pairs = [(one, other) for one in gone for other in come if are_alike(one, other)]
        return max(
            pairs, key=lambda pair: (pair[0].type != "name", pair[0].type == pair[1].type), default=None
        )

    def _is_denied(self, value: Value) -> bool:
        return bool(
            re.search(rf"(?i)\b(?:not|from|of|than|was)\s+(?:\w+ )?{re.escape(value.text)}", self.later.text)
        )

    @cached_property
    def same_frame(self) -> bool:
        old, new = self.earlier.frames, self.later.frames
        return any(old[name] and new[name] and not old[name] & new[name] for name in old.keys() & new.keys())

    @cached_property
    def only_one(self) -> float:
        """How firmly the words say that the later value takes the earlier's place."""
        old, new = self.earlier, self.later
        if new.says(cues.ENDS, cues.CORRECTS, cues.REVISES, cues.CHANGES) or new.was_agreed:
            return 0.3
        is_quantity = bool(self.swap and self.swap[0].type != "name")
        same_attribute = old.attributes & new.attributes and not old.subject_words & _PEOPLE
        if self.same_frame or (same_attribute and self.swap):
            return 0.25
        # What has changed once has one value at a time.
        if new.is_beside(cues.CORRECTS, cues.CHANGES, cues.ENDS, cues.REVISES) or (
            old.says(cues.CHANGES) and len(old.topic & new.topic) > 1
        ):
            return 0.15
        is_decision = old.says(cues.DECISION) and new.says(cues.DECISION)
        return 0.1 if is_quantity or is_decision else -0.4

    def has_different_subjects(self) -> bool:
        old, new = self.earlier, self.later
        if old.statement.speaker != new.statement.speaker and any(
            _SINGULAR.search(each.text) for each in (old, new)
        ):
            return True
        for group in _CONTRASTS:
            ours, theirs = (each.words & group or each.around & group & _NAMED_ONCE for each in (old, new))
            is_the_value = not self.swap and self.only_one > 0 and (old.words & group) - old.subject_words
            if ours and theirs and not ours & theirs and not (is_the_value and group is not _PEOPLE):
                return True
        if old.subject_names - new.around and new.subject_names - old.around:
            return not self._is_handover()
        for one, other in ((old, new), (new, old)):
            is_own = not one.subject_words and _SINGULAR.search(one.text)
            if (
                is_own
                and (other.subject_names | (other.subject_words & _PEOPLE)) - one.around
                and self.same_frame
            ):
                return True
        # "The Lisbon office" is not "the Porto office", however it is capitalised.
        own, theirs = old.subject_words - new.around, new.subject_words - old.around
        return bool(own and theirs and old.subject_words & new.subject_words and self.only_one < 0.3)

    def _is_handover(self) -> bool:
        """In "Ana takes over billing" the subject is the value that changes."""
        old, new = self.earlier, self.later
        return new.says(cues.HANDS_OVER) and len((old.topic - old.subject_words) & new.topic) >= 1

    @cached_property
    def overlap(self) -> float:
        """The share of what the earlier one is about that the later one, or its context, takes up."""
        old, new = self.earlier, self.later
        value_words = self.swap[0].terms if self.swap else frozenset()
        topic = old.topic - value_words
        in_text, in_context = len(topic & new.words), len(topic & new.around)
        inherited = (
            len((old.around - old.words) & new.topic) / 3
            if old.statement.previous or not old.subject_words
            else 0
        )
        return min(1.3, ((in_text + in_context) / 2 + min(inherited, 1)) / max(2, len(topic)) ** 0.5)

    def is_worth_weighing(self) -> bool:
        """The tests that need no embedding model."""
        old, new = self.earlier, self.later
        if old.statement.turn == new.statement.turn or self.only_one < 0 or new.says(cues.PAST):
            return False
        is_anchored = old.subject_words & new.around or not old.subject_words or old.topic & new.subject_words
        brings_news = new.says(cues.ENDS) or new.topic - old.words
        return (
            bool((is_anchored or len(old.topic & new.topic) >= 3 or new.says(cues.ENDS)) and brings_news)
            and not self.has_different_subjects()
        )

    def evidence(self, similarity: float) -> float:
        old, new = self.earlier, self.later
        if not (self.overlap or self.same_frame or similarity > 0.5):
            return 0
        aboutness = similarity + 0.35 * self.overlap + 0.3 * self.same_frame
        ends = new.says(cues.ENDS)
        if self.swap:
            value = 0.25 if self.swap[0].type != "name" else 0.15
        elif ends or self.same_frame:
            value = 0.1
        else:  # Without a new value in place of a plain old one, it is only talk about the same thing.
            repeats = (
                new.values and all(each.terms <= old.words for each in new.values) and not old.subject_names
            )
            value = -0.3 if repeats or any(each.type != "name" for each in old.values) else -0.05
        adds = new.says(cues.ADDS) and not ends and not new.says(cues.CORRECTS)
        doubt = (
            0.6 * adds + 0.3 * new.says(cues.PERSISTS) + 0.35 * (not ends and new.is_beside(cues.ADDS_NEARBY))
        )
        return aboutness + self.only_one + value - doubt
