"""The facts that are extracted but not stored yet: a window's own, and those of the windows under way before it.

A fact is judged beside these too, so no window has to wait for the last one's verdicts before it asks for its own.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from erstwhile.extraction.quotes import Grounded
from erstwhile.index.arrays import Floats
from erstwhile.language.terms import terms

_PER_FACT = 4
_MOST_COMPARED = 3000
_LEAST_LIKENESS = 0.35
_SAME_TOPIC, _JUST_BEFORE, _SAME_SUBJECT, _SHARED_WORDS = 2.0, 1.0, 0.08, 0.3


@dataclass(frozen=True)
class Unstored:
    earlier: Sequence[Grounded]
    own: Sequence[Grounded]
    vectors: Mapping[Grounded, Floats]

    @cached_property
    def all(self) -> list[Grounded]:
        return [*self.earlier[-_MOST_COMPARED:], *self.own]

    @cached_property
    def _words(self) -> list[set[str]]:
        """Without those that most of the facts have, such as a speaker's name."""
        found = [set(terms(f"{fact.proposed.text} {fact.proposed.topic}")) - {"user"} for fact in self.all]
        words, counts = np.unique([word for each in found for word in each], return_counts=True)
        common = set(words[counts > max(8, len(found) // 5)].tolist())
        return [each - common for each in found]

    def like(self, fact: Grounded) -> list[Grounded]:
        """The likest of those before it, with the likest open action, in the order said."""
        place = self.all.index(fact, len(self.all) - len(self.own))
        scores = {at: self._likeness(place, at) for at in range(max(0, place - _MOST_COMPARED), place)}
        ranked = sorted(
            (at for at in scores if scores[at] >= _LEAST_LIKENESS), key=lambda at: (-scores[at], -at)
        )
        tasks = [at for at in ranked if self.all[at].proposed.kind == "action_item"]
        return [self.all[at] for at in sorted({*ranked[:_PER_FACT], *tasks[:1]})]

    def _likeness(self, place: int, earlier: int) -> float:
        fact, other = self.all[place], self.all[earlier]
        if other.proposed.topic.casefold() == fact.proposed.topic.casefold():
            return _SAME_TOPIC
        if fact.proposed.refers_back and earlier >= place - 2:
            return _JUST_BEFORE
        if other.turn.id == fact.turn.id:  # They were said together, and stand together.
            return 0
        shared = len(self._words[place] & self._words[earlier]) / max(1, len(self._words[place]))
        if fact not in self.vectors or other not in self.vectors:
            return shared + _SAME_SUBJECT
        is_linked = bool(fact.proposed.about) and fact.proposed.about[0] in other.proposed.about
        return (
            float(self.vectors[fact] @ self.vectors[other])
            + _SAME_SUBJECT * is_linked
            + _SHARED_WORDS * shared
        )
