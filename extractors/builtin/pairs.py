"""The signals of whether a later statement replaces an earlier one.

None is safe alone. Together they ask whether the two are about the same thing, give different values and have
the same subject, and whether something says that there can be only one. weights.json says how much each counts.
"""

from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property

from erstwhile.extractors.builtin import cues
from erstwhile.extractors.builtin.reading import Reading, words_of
from erstwhile.extractors.builtin.values import Value, are_alike

_CONTRASTS = [words_of(" ".join(group)) for group in cues.CONTRASTS]
_PEOPLE = _CONTRASTS[0]
_NAMED_ONCE = _PEOPLE | _CONTRASTS[1]  # Often named at the start of a turn and not again.


@dataclass(frozen=True)
class Pair:
    earlier: Reading
    later: Reading

    @cached_property
    def swap(self) -> tuple[Value, Value] | None:
        """An old and a new value of one type, other than the subject's name."""
        old, new = self.earlier, self.later
        gone = [
            value
            for value in old.values
            if not value.terms
            <= (new.words | words_of(" ".join(new.beside)) if value.type == "name" else new.words)
            or self._is_denied(value)
        ]
        gone = [value for value in gone if value.text not in old.subject] or gone
        come = [value for value in new.values if not value.terms <= old.words]
        pairs = [(one, other) for one in gone for other in come if are_alike(one, other)]
        return max(
            pairs, key=lambda pair: (pair[0].type != "name", pair[0].type == pair[1].type), default=None
        )

    def _is_denied(self, value: Value) -> bool:
        before = self.later.text.partition(value.text)[0]
        return before != self.later.text and bool(cues.DENIES.search(before))

    @cached_property
    def same_frame(self) -> bool:
        old, new = self.earlier.frames, self.later.frames
        return any(old[name] and new[name] and not old[name] & new[name] for name in old.keys() & new.keys())

    def is_possible(self) -> bool:
        """What one turn says stands together, and one person's "I" never replaces another's."""
        old, new = self.earlier, self.later
        is_personal = old.says(cues.SINGULAR) or new.says(cues.SINGULAR)
        by_another = old.statement.speaker != new.statement.speaker
        brings_news = bool(new.topic - old.words) or new.says(cues.ENDS, cues.NEGATES)
        adds = new.says(cues.ADDS) and not new.says(cues.ENDS, cues.CORRECTS, cues.CHANGES)
        is_apart = old.statement.turn != new.statement.turn and not (by_another and is_personal)
        return is_apart and brings_news and not (adds or self._contrast or self.has_different_subjects())

    @cached_property
    def _contrast(self) -> bool:
        """Mother and father, or staging and production, unless that is the very thing that changed."""
        old, new = self.earlier, self.later
        for group in _CONTRASTS:
            ours, theirs = (each.words & group or each.around & group & _NAMED_ONCE for each in (old, new))
            is_the_value = group is not _PEOPLE and not self.swap and (old.words & group) - old.subject_words
            if ours and theirs and not ours & theirs and not is_the_value:
                return True
        return False

    def has_different_subjects(self) -> bool:
        old, new = self.earlier, self.later
        if old.subject_names - new.around and new.subject_names - old.around:
            return not (new.says(cues.HANDS_OVER) and (old.topic - old.subject_words) & new.topic)
        # "The Lisbon office" is not "the Porto office", however it is capitalised.
        own, theirs = old.subject_words - new.around, new.subject_words - old.around
        is_revised = new.says(cues.CHANGES, cues.CORRECTS, cues.ENDS)
        if (own and theirs and not is_revised) or (old.owners - new.around and new.owners - old.around):
            return True
        return self.same_frame and any(
            not one.subject_words
            and one.says(cues.SINGULAR)
            and (other.subject_names | other.subject_words & _PEOPLE) - one.around
            for one, other in ((old, new), (new, old))
        )

    def allows_only_one(self) -> bool:
        """Whatever the odds, something in the wording must say that the two can't both hold."""
        old, new = self.earlier, self.later
        in_common = len(old.topic & new.topic)
        if old.says(cues.EVENT) and not old.says(cues.CHANGES, cues.NOW, cues.DECISION):
            return new.says(cues.CORRECTS) or (
                new.says(cues.ENDS) and in_common > 1
            )  # What happened stays so.
        if self.same_frame or (old.attributes & new.attributes and not old.says(cues.FEELING)):
            return True
        revisions = (cues.CHANGES, cues.CORRECTS, cues.REVISES, cues.ENDS)
        if not self.swap:
            says_so = (
                new.says(*revisions, cues.IS_NOW)
                or new.was_agreed
                or (old.says(cues.DECISION) and new.is_beside(*revisions))
            )
            return (
                says_so
                and bool(old.topic & new.around)
                and not (old.says(cues.FEELING) or new.says(cues.FEELING))
            )
        is_revised = new.says(*revisions, cues.NOW) or new.is_beside(*revisions) or new.was_agreed
        was_settled = old.says(cues.CHANGES, cues.NOW, cues.DECISION) or any(
            set(name.split()) <= new.around for name in old.attributes if not new.subject_words
        )
        return is_revised or was_settled or (self.swap[0].type != "name" and in_common > 0)

    def _differing_spots(self) -> int:
        """In two statements of one pattern, one differing spot is a new value and two are another subject's."""
        matcher = SequenceMatcher(None, self.earlier.sequence, self.later.sequence, autojunk=False)
        return (
            sum(change[0] == "replace" for change in matcher.get_opcodes()) if matcher.ratio() >= 0.55 else 0
        )

    def signals(self) -> dict[str, float]:
        """All but the similarity, which needs the embedding model. Those that speak against are negative."""
        old, new, swap = self.earlier, self.later, self.swap
        topic = old.topic - (swap[0].terms if swap else frozenset())
        scale = max(2, len(topic)) ** 0.5
        is_revised = new.says(cues.CHANGES, cues.CORRECTS, cues.REVISES, cues.ENDS) or new.was_agreed
        is_hinted = new.is_beside(cues.CHANGES, cues.ENDS, cues.CORRECTS, cues.REVISES)
        in_favour = {
            "shared words": min(1.5, len(topic & new.words) / scale),
            "shared with its context": min(1.5, len(topic & new.around) / scale),
            "shared name": any(value.type == "name" and value.terms & new.around for value in old.values),
            "one at a time": self.same_frame,
            "same attribute": bool(old.attributes & new.attributes),
            "attribute mentioned": any(set(name.split()) & new.around for name in old.attributes),
            "new amount": bool(swap and swap[0].type != "name"),
            "new name": bool(swap and swap[0].type == "name"),
            "earlier has a value": bool(old.values),
            "says it changed": new.says(cues.CHANGES),
            "says now": new.says(cues.NOW),
            "says it ended": new.says(cues.ENDS),
            "says it was wrong": new.says(cues.CORRECTS, cues.REVISES),
            "accepted proposal": new.was_agreed,
            "earlier was a change": old.says(cues.CHANGES, cues.NOW) or bool(old.statement.previous),
            "earlier was a decision": old.says(cues.DECISION),
        }
        against = {
            "nothing shared": not (topic & new.around or self.same_frame),
            "amount unanswered": not swap
            and any(value.type != "name" for value in old.values)
            and not new.says(cues.ENDS),
            "same values": bool(old.values)
            and all(value.terms & new.words for value in old.values)
            and not swap,
            "differs in two spots": self._differing_spots() > 1,
            "no word of change": not is_revised and not is_hinted,
            "says also": new.says(cues.ADDS) or new.is_beside(cues.ADDS_NEARBY),
            "says still": new.says(cues.PERSISTS),
            "many can hold": old.says(cues.MANY_AT_ONCE) and not new.says(cues.ENDS, cues.CORRECTS),
            "tells of the past": new.says(cues.PAST),
            "subject not mentioned": bool(old.subject_words and not old.subject_words & new.around),
            "names another subject": bool(new.subject_words and not new.subject_words & old.around),
            "earlier is chat": old.says(cues.FEELING),
            "later is chat": new.says(cues.FEELING),
            "joking": new.says(cues.LAUGHS) or bool(cues.LAUGHS.search(new.context)),
            "same session": old.statement.session == new.statement.session,
        }
        return {name: float(value) for name, value in in_favour.items()} | {
            name: -float(value) for name, value in against.items()
        }
