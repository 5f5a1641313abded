"""Tells whether a later statement gives a new value for the very thing that an earlier one spoke of.

Three things must hold: the values are of one kind, the words around them name one subject, and either a
change is announced or the subject can have only one such value.
"""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

from erstwhile.extractors.builtin import cues, lexicon
from erstwhile.extractors.builtin.reading import Reading, Slot, topic_of

_MOST_UNSAID = 7  # A statement with more words that its successor lacks says too much else to be hidden.
_DEFINITE = ("my ", "our ", "the ")


class Fit(IntEnum):
    NONE = 0
    DOUBTFUL = 1  # Both stay current, marked as a conflict.
    LOOSE = 2
    CLOSE = 3
    EXACT = 4


def new_value_fit(old: Reading, new: Reading) -> Fit:
    if new.is_addition or old.is_denial or new.is_denial:
        return Fit.NONE
    unnamed = old.owners - new.around
    if new.is_announced and not new.subject.startswith(("my ", "our ")) and old.subject.startswith(_DEFINITE):
        unnamed &= lexicon.PEOPLE  # "The van's MOT" may become "the MOT".
    if unnamed or new.owners - old.around:
        return Fit.NONE
    given = [slot for slot in new.slots if not slot.value.terms <= old.words]
    fits = {was: _Pair(old, was, new, now).fit() for now in given[:1] for was in old.slots}
    if not (fit := max(fits.values(), default=Fit.NONE)):
        return Fit.NONE
    later = old.slots[list(fits.values()).index(fit) + 1 :]
    restated = {"word", *(slot.value.type for slot in given[1:])}
    hides_more = any(not slot.value.terms & new.around and slot.value.type not in restated for slot in later)
    hides_more = hides_more or len(topic_of(old.claim) - new.around) > _MOST_UNSAID
    return Fit.DOUBTFUL if hides_more or _is_of_another_matter(old, new) else fit


def _is_of_another_matter(old: Reading, new: Reading) -> bool:
    """As when "the deadline" is said once of a lease and once of a tax return."""
    was, now = topic_of(old.statement.context), topic_of(new.statement.context)
    return bool(was and now and not was & new.around and not now & old.around) and not new.is_correction


def _missing(words: set[str], others: set[str]) -> set[str]:
    """People clip words, so "prod" counts as "production"."""
    long = [word for word in others if len(word) > 2 and word.isalpha()]
    clipped = {
        word
        for word in words
        if len(word) > 2 and any(word.startswith(one) or one.startswith(word) for one in long)
    }
    return words - others - clipped - lexicon.MEASURES


def _takes_one(said: Reading, slot: Slot) -> bool:
    """An app "is hosted in" one place, but "is available in" many."""
    clause = said.second or said.clause
    is_described = clause and any(clause.verb_start < one.start < slot.value.start for one in slot.phrases)
    is_plain = said.verb in lexicon.TAKE_ONE and not (said.verb == "be" and is_described)
    return is_plain or bool(said.move) or said.says(cues.DECISION)


@dataclass(frozen=True)
class _Pair:
    """A value in each of two statements."""

    old: Reading
    was: Slot
    new: Reading
    now: Slot

    def fit(self) -> Fit:
        old, was, new, now = self.old, self.was, self.new, self.now
        is_alike = now.value.type == was.value.type or (now.is_wordy and was.is_wordy)
        is_earlier = is_alike and now.value.terms <= old.earlier_words and new.says(cues.RETURNS)
        if is_earlier and (self._shared or (now.link and now.before | now.after <= old.around)):
            return Fit.EXACT  # "I'm back on Obsidian."
        if was.value.terms <= new.words - new.former:
            return Fit.NONE
        # What happened once stays true, unless it is called a mistake.
        if not new.is_correction and not (old.is_state and (new.is_state or new.is_revision)):
            return Fit.NONE
        if new.former:  # "We switched from Slack to Teams."
            is_of_it = now.before & old.around or (not now.before and was.is_wordy)
            return Fit.EXACT if is_of_it and was.value.terms & new.former else Fit.NONE
        return self._fit_by_wording() or (Fit.LOOSE if is_alike and self._is_reversal() else Fit.NONE)

    def _fit_by_wording(self) -> Fit:
        old, was, new, now = self.old, self.was, self.new, self.now
        if not self._are_of_one_kind():
            return Fit.NONE
        is_same = was.before - lexicon.MEASURES == now.before - lexicon.MEASURES
        if is_same and was.relation and was.relation == now.relation != "role":
            if not new.is_announced and (new.says(cues.TOLD_WHEN) or now.after - old.around):
                return Fit.NONE
            # "We moved to" may be said of a firm or a tool.
            is_other = new.move and old.says(cues.SINGULAR) != new.says(cues.SINGULAR)
            return Fit.DOUBTFUL if is_other else Fit.EXACT
        if not self._shared or self._are_named_apart() or not self._is_change(is_same):
            return Fit.NONE
        return Fit.EXACT if is_same else Fit.CLOSE

    def _is_reversal(self) -> bool:
        """Whoever goes back on a decision, or owns up to a mistake, need only name the matter."""
        old, was, new, now = self.old, self.was, self.new, self.now
        if not self._shared - lexicon.EVERYDAY or self._swaps_part_of_a_name():
            return False
        if not now.is_wordy:
            return self._are_of_one_kind() and (
                new.is_correction or (new.is_revision and len(self._shared) > 1)
            )
        if new.is_correction and was.value.type == now.value.type == "name" and was.link == now.link:
            return True
        is_outright = new.says(cues.INSTEAD) or new.says_nearby(cues.REVISES, cues.CORRECTS)
        is_chosen = old.statement.kind == "decision" and not _missing(now.before, old.around)
        return is_outright and (is_chosen or (new.is_agreed and was.link == now.link))

    def _are_of_one_kind(self) -> bool:
        old, was, new, now = self.old, self.was, self.new, self.now
        if not (was.is_wordy and now.is_wordy):
            is_other_unit = was.unit and now.unit and was.unit not in new.words
            return was.value.type == now.value.type and not is_other_unit
        if was.relation and was.relation == now.relation:
            return True
        if old.statement.kind == "preference" and not old.subject:
            return False  # Tastes add up, and end only when they are said to.
        if new.move and new.says(cues.MOVES):  # A car that is moved to Leeds is still a Volvo.
            return was.link in ("in", "on", "at", "to") or old.verb == "use"
        if was.link == now.link or old.move:
            return True
        if was.value.type == now.value.type == "name":
            return new.says_change or (not now.link and was.link not in ("for", "of", "from"))
        return bool(new.move) and was.value.type == "word" and was.link not in ("for", "of", "from")

    @cached_property
    def _shared(self) -> set[str]:
        """The words by which both name their subject. "It" and a bare revision lean on those nearby."""
        old, was, new, now = self.old, self.was, self.new, self.now
        held = was.before | was.after | old.earlier_words
        leans = new.second or (new.is_revision and not (new.says_change and now.before))
        said = topic_of(new.with_neighbours) if leans else now.before | now.after
        if new.says(cues.CHANGES_IT):
            said |= topic_of(new.statement.context)
        shared = held - _missing(held, said) - (lexicon.MEASURES - said) - was.value.terms - now.value.terms
        return shared if shared - lexicon.EVERYDAY or shared & now.before else set()

    def _are_named_apart(self) -> bool:
        """The new statement may shorten a name or add a remark, but not swap a part of a name for another."""
        old, was, new, now, shared = self.old, self.was, self.new, self.now, self._shared
        if was.after - {was.unit} - new.own_around and now.after - {now.unit} - old.own_around:
            return True  # "$5 for students", "$9 for staff".
        for phrase in now.phrases:
            if not (added := _missing(phrase.words, old.around)):
                continue
            if phrase.link == "subject" and not phrase.words & shared:
                return True
            if phrase.words & shared and len(shared) < 2 + (phrase.head in added):
                return True  # "The demo", "the demo rehearsal".
            if phrase.link == "verb" and len(shared) < 2 and not (new.move or old.move or new.is_correction):
                return True  # "Ana earns", "Ana owes".
            parallel = [other for other in was.phrases if other.link == phrase.link not in ("", "verb")]
            if any(_missing(other.words, new.around) == other.words for other in parallel):
                return True  # "The fee for members", "the fee for guests".
        for other in was.phrases:
            lost = _missing(other.words, new.around)
            if other.words & shared and len(shared) < 2 and other.head in lost:
                return True  # "The demo rehearsal", "the demo".
            is_ours = old.subject.startswith(_DEFINITE) and not other.words & lexicon.PEOPLE
            if other.link == "subject" and lost == other.words and not is_ours:
                return True
        return self._swaps_part_of_a_name()

    def _swaps_part_of_a_name(self) -> bool:
        """As from "the staging API" to "the production API"."""
        lost = [was.words for was in self.was.phrases if _missing(was.words, self.new.around)]
        added = [now.words for now in self.now.phrases if _missing(now.words, self.old.around)]
        return any(was & now for was in lost for now in added)

    def _is_change(self, is_same: bool) -> bool:
        old, was, new, now = self.old, self.was, self.new, self.now
        if new.is_revision or (new.is_agreed and len(self._shared) > 1):
            return True
        is_named = len(self._shared) >= len(now.before) and (new.subject or new.is_announced or now.unit)
        if old.move and is_named and now.value.type != "word":
            return True  # What was moved from one value to another has only one.
        if now.value.type in ("date", "clock") and new.says(cues.SINGULAR) and not new.subject:
            return False  # "I swim on Mondays", and now on Fridays too.
        if now.is_wordy and "role" not in (was.relation, now.relation):
            if not (_takes_one(old, was) and _takes_one(new, now)):
                return False
            if "word" in (was.value.type, now.value.type):  # Any words at all, so the rest must agree.
                is_person = (old.head | new.head) & (lexicon.PEOPLE | lexicon.SEVERAL)
                return new.is_announced and (is_same or len(self._shared) > 1) and not is_person
        return new.is_announced or self._allows_one_value(is_same)

    def _allows_one_value(self, is_same: bool) -> bool:
        """Whether saying it again with another value changes it, though no change is announced."""
        old, new, now = self.old, self.new, self.now
        if old.statement.turn == new.statement.turn:
            return False
        if now.is_wordy:  # "My dentist is" allows one name. "I use" and "my friend is" allow more.
            is_defined = (new.subject.startswith(_DEFINITE) or new.owners) and new.verb in (
                "be",
                "call",
                "name",
            )
            is_role = "role" in (self.was.relation, now.relation)
            return is_same and bool(is_role or is_defined) and not now.before & lexicon.SEVERAL
        if not new.clause or not now.after <= old.around or new.head & lexicon.SEVERAL:
            return False
        if new.subject:
            return is_same or topic_of(new.subject) <= self._shared
        return is_same and not new.says(cues.LIKES) and not new.clause.verb.endswith("ing")
