"""Tells whether a later statement gives a new value for the very thing that an earlier one spoke of."""

from dataclasses import dataclass
from enum import IntEnum

from erstwhile.extractors.builtin import cues, lexicon
from erstwhile.extractors.builtin.reading import Reading, Slot, topic_of

_MOST_UNSAID = 7  # A statement with more words that its successor lacks says too much else to be hidden.


class Fit(IntEnum):
    NONE = 0
    DOUBTFUL = 1  # Both stay current, marked as a conflict.
    CLOSE = 2
    EXACT = 3


def new_value_fit(old: Reading, new: Reading) -> Fit:
    is_addition = new.says(cues.ADDS) or new.says_nearby(cues.BESIDES)
    are_states = new.is_correction or (old.is_state and new.is_state)
    if is_addition or not are_states or old.is_denial or new.is_denial:
        return Fit.NONE
    if old.owners - new.around or new.owners - old.around:
        return Fit.NONE
    given = [slot for slot in new.slots if not slot.value.terms <= old.words]
    fits = {was: _Pair(old, was, new, now).fit() for now in given[:1] for was in old.slots}
    if not (fit := max(fits.values(), default=Fit.NONE)):
        return Fit.NONE
    later = old.slots[list(fits.values()).index(fit) + 1 :]
    restated = {slot.value.type for slot in given[1:]}
    hides_more = any(not slot.value.terms & new.around and slot.value.type not in restated for slot in later)
    hides_more = hides_more or len(topic_of(old.claim) - new.around) > _MOST_UNSAID
    return Fit.DOUBTFUL if hides_more or _is_of_another_matter(old, new) else fit


def _is_of_another_matter(old: Reading, new: Reading) -> bool:
    """As when "the deadline" is said once of a lease and once of a tax return."""
    was, now = topic_of(old.statement.context), topic_of(new.statement.context)
    return bool(was and now and not was & new.around and not now & old.around) and not new.is_correction


def _missing(words: set[str], others: set[str]) -> set[str]:
    """People clip words, so "prod" counts as "production"."""
    long = [word for word in others if len(word) > 3 and word.isalpha()]
    clipped = {
        word
        for word in words
        if len(word) > 3 and any(word.startswith(one) or one.startswith(word) for one in long)
    }
    return words - others - clipped


@dataclass(frozen=True)
class _Pair:
    """A value in each of two statements."""

    old: Reading
    was: Slot
    new: Reading
    now: Slot

    def fit(self) -> Fit:
        old, was, new, now = self.old, self.was, self.new, self.now
        if was.value.terms <= new.words - new.former:
            return Fit.NONE
        if was.value.terms & new.former:  # "We switched from Slack to Teams."
            is_of_it = now.before & old.around or (not now.before and was.is_wordy)
            return Fit.EXACT if is_of_it else Fit.NONE
        if (
            (new.former and not new.former & old.words)
            or not self._are_rivals()
            or self._are_qualified_apart()
        ):
            return Fit.NONE
        if was.before - lexicon.MEASURES != now.before - lexicon.MEASURES:
            return self._shortened_fit() if new.is_announced else Fit.NONE
        if was.relation and was.relation == now.relation != "role":
            # "We moved to" may be said of a firm or a tool.
            return (
                Fit.DOUBTFUL if new.move and old.says(cues.SINGULAR) != new.says(cues.SINGULAR) else Fit.EXACT
            )
        if was.before & now.before or (was.before == now.before and was.after & now.after):
            return Fit.EXACT if new.is_announced or self._allows_one_value() else Fit.NONE
        return self._shortened_fit() if new.is_announced else Fit.NONE

    def _are_rivals(self) -> bool:
        """Whether the values are of one kind, and one can't stand beside the other."""
        old, was, new, now = self.old, self.was, self.new, self.now
        if was.is_wordy and now.is_wordy:
            return self._are_rival_words()
        if was.unit and now.unit and was.unit not in new.words and now.unit not in old.words:
            return False
        # "I swim on Mondays", and now on Fridays too.
        is_habit = now.value.type in ("date", "clock") and not new.subject and not new.is_revision
        return was.value.type == now.value.type and not (is_habit and not new.says(cues.DECISION))

    def _are_rival_words(self) -> bool:
        old, was, new, now = self.old, self.was, self.new, self.now
        if was.relation and was.relation == now.relation:
            return not new.says(cues.TOLD_WHEN) or new.is_announced
        if old.statement.kind == "preference" and not old.subject:
            return False  # Tastes add up, and end only when they are said to.
        if "role" in (was.relation, now.relation):
            return not was.link and not now.link and was.value.type == now.value.type
        if new.move and new.says(cues.MOVES):  # A car that is moved to Leeds is still a Volvo.
            is_placed = was.link in ("in", "on", "at", "to", "with") or old.verb == "use"
            return is_placed and was.relation != "employer" and bool(now.before or old.subject)
        is_alike = was.link == now.link or {was.link, now.link} <= {"at", "in"} or bool(old.move)
        if "word" in (was.value.type, now.value.type):  # Any last words at all, so the rest must agree.
            is_person = (old.head | new.head) & (lexicon.PEOPLE | lexicon.SEVERAL) and not now.link
            if new.is_revision:
                return is_alike or bool(new.move and was.value.type == "word")
            return (
                is_alike
                and new.is_announced
                and (old.verb == new.verb or bool(now.link))
                and self._takes_one()
                and not is_person
            )
        if new.is_revision:
            return was.link not in ("for", "of", "from") or was.link == now.link
        return (
            self._takes_one()
            and (is_alike or (not now.link and old.verb != "be"))
            and not (was.relation and now.relation)
        )

    def _takes_one(self) -> bool:
        return all(
            one.verb in lexicon.TAKE_ONE or one.move or one.says(cues.DECISION)
            for one in (self.old, self.new)
        )

    def _are_qualified_apart(self) -> bool:
        """Each in its own way: "$5 for students" and "$9 for staff"."""
        was, now = self.was.after - {self.was.unit}, self.now.after - {self.now.unit}
        if self.now.relation and not self.new.is_announced:
            return bool(now - self.old.around)
        return bool(was - self.new.around and now - self.old.around) and not self.new.is_correction

    def _allows_one_value(self) -> bool:
        """Whether saying it again with another value changes it, though no change is announced."""
        old, new, now = self.old, self.new, self.now
        if old.statement.turn == new.statement.turn or (now.before & lexicon.SEVERAL and now.is_wordy):
            return False
        if "role" in (self.was.relation, now.relation):
            return True
        if now.is_wordy:  # "My dentist is" allows one name. "I use" and "Ana is in" allow more.
            is_defined = new.subject.startswith(("my ", "our ", "the ")) or bool(new.owners)
            is_choice = (
                old.says(cues.DECISION) and new.says(cues.DECISION) and bool(now.after & self.was.after)
            )
            return is_choice or (is_defined and new.verb in ("be", "call", "name"))
        if not new.clause or not now.after <= old.around or new.head & lexicon.SEVERAL:
            return False
        return bool(new.subject) or not (new.says(cues.LIKES) or new.clause.verb.endswith("ing"))

    def _shortened_fit(self) -> Fit:
        """The new statement may shorten the subject, but not swap a part of it for another."""
        old, new = self.old, self.new
        subject = self.now.before or self.now.after
        refers_back = bool(new.second) or (not subject and new.is_revision)
        if refers_back:  # What "it" stands for is somewhere before it.
            subject = topic_of(new.with_neighbours) - self.now.value.terms - lexicon.EVERYDAY
        earlier = topic_of(" ".join([old.claim, *old.statement.previous])) - self.was.value.terms
        shared = subject - _missing(subject, earlier)
        added = set() if refers_back else _missing(subject, old.around) - lexicon.MEASURES
        dropped = _missing(self.was.before, new.around) - lexicon.MEASURES
        if refers_back and len(dropped) > len(shared):
            return Fit.NONE
        if not shared or len(added) > (len(shared) > 1 and not dropped):
            return Fit.NONE
        is_head_lost = old.head & dropped and self.was.relation != "role" and not old.says(cues.DECISION)
        if len(shared) == 1 and (
            is_head_lost or (dropped and self.now.value.type == "word" and not new.is_revision)
        ):
            return Fit.NONE
        elsewhere = topic_of(new.statement.context)
        is_vague = dropped and len(shared) == 1 and elsewhere and not elsewhere & old.around
        return Fit.DOUBTFUL if is_vague and old.statement.session != new.statement.session else Fit.CLOSE
