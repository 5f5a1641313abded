"""What a stored statement says: of which subject it gives which value."""

import re
from dataclasses import dataclass
from functools import cached_property

from erstwhile.extractors.builtin import cues, lexicon
from erstwhile.extractors.builtin.clauses import clauses, spoken_clause
from erstwhile.extractors.builtin.grammar import Clause, Token, is_past_form, parse, tokens
from erstwhile.extractors.builtin.prose import sentences
from erstwhile.extractors.builtin.timing import RESOLVED
from erstwhile.extractors.builtin.values import Value, content_of, values_in
from erstwhile.extractors.protocol import Statement
from erstwhile.language.terms import terms

_NEAR_CHARS = 600
_FORMER = re.compile(
    r"(?i)\b(?:from|not|instead of|rather than|replaced|forget|traded in) (?:the |an? |my |our )?$"
)
_WHEN = re.compile(r"(?i)\b(?:starting|beginning|effective|as of|(?<!ed )until|since)(?: on| in| from)? $")
_LINK = re.compile(r"(?i)\b(in|on|at|to|with|by|for|as|through|from|of|about)(?: the| an?)? $")
_SEGMENT_END = re.compile(r", | and | but |$")
_TO = re.compile(r"(?:,? (?!but |and )[^ ]+){0,9}? (?:in)?to |(?<=ed) (?:until|till) ")
_NEXT_VERB = re.compile(rf" and (?:{'|'.join(sorted(lexicon.VERBS))})s? ")
_FRAME = (
    cues.REVISES,
    cues.CORRECTS,
    cues.CHANGES,
    cues.NOW,
    cues.INSTEAD,
    cues.DECISION,
    cues.PROPOSES,
    cues.TOLD_WHEN,
)
_LINKING = frozenset(terms("use run set hold call name located scheduled let stay starting effective"))
_PRICES = frozenset(terms("price cost charge"))


def topic_of(text: str) -> set[str]:
    """The words that say what a text is about, without those that only join them or announce a change."""
    for cue in _FRAME:
        text = cue.sub(" ", text)
    return {"price" if word in _PRICES else word for word in content_of(text) - _LINKING}


def _leads_to_value(verb: re.Match[str]) -> bool:
    is_noun = re.search(r"\b(?:an?|the|on) $", verb.string[: verb.start()])  # "On push to main".
    return not is_noun and bool(_TO.match(verb.string, verb.end()))


def _second_clause(claim: str) -> Clause | None:
    parts = [part for sentence in sentences(claim) for part in clauses(sentence)]
    return parse(parts[-1].text, parts[-1].start) if len(parts) > 1 else None


@dataclass(frozen=True)
class Phrase:
    """A run of words that name something, or a verb."""

    link: str  # "subject", "verb", or the preposition before it.
    words: set[str]
    head: str
    start: int
    stop: int


@dataclass(frozen=True, eq=False)
class Slot:
    """One value, and the words that say what it is the value of."""

    value: Value
    before: set[str]
    after: set[str]
    phrases: list[Phrase]
    link: str = ""  # The preposition before the value.
    unit: str = ""
    relation: str = ""  # "role", or a key of `cues.ONE_AT_A_TIME`.

    @property
    def is_wordy(self) -> bool:
        return self.value.type in ("name", "word")


class Reading:
    def __init__(self, statement: Statement) -> None:
        self.statement = statement
        self.text = RESOLVED.sub("", statement.text).removeprefix(cues.AGREED)
        self.claim = claim = cues.ASIDE.sub("", self.text)
        self.is_agreed = statement.text.startswith(cues.AGREED)
        self.words = set(terms(self.text))
        self.clause = clause = spoken_clause(claim)
        # Two joined clauses: the first names the subject, and the second gives the value.
        self.second = _second_clause(claim)
        self.verb = main.root if (main := self.second or clause) else "be"
        self.subject = (
            " ".join(clause.subject) if clause and not clause.is_own else ""
        )  # Or else the speaker.
        # The subject's own noun: "lead" in "the tech lead for Juniper".
        self.head = topic_of(re.split(r" (?:of|for|at|in|on|with) ", self.subject)[0].rpartition(" ")[2])
        # The verb, where it says that something was changed to a value.
        self.move = next((verb for verb in cues.CHANGES.finditer(claim) if _leads_to_value(verb)), None)
        opening = _NEXT_VERB.split(claim)[0]
        self.is_denial = bool(
            cues.HISTORY.search(claim) or cues.WISHES.search(opening) or (clause and clause.is_negated)
        )
        self._adds = bool(cues.ADDS.search(opening, clause.start if clause else 0))

    @cached_property
    def is_addition(self) -> bool:
        return self._adds or self.says_nearby(cues.BESIDES)

    @cached_property
    def says_change(self) -> bool:
        return bool(self.move) or self.says(cues.INSTEAD)

    def says(self, *wanted: re.Pattern[str]) -> bool:
        return any(cue.search(self.claim) for cue in wanted)

    def says_nearby(self, *wanted: re.Pattern[str]) -> bool:
        return any(cue.search(self.with_neighbours) for cue in wanted)

    @cached_property
    def is_correction(self) -> bool:
        return self.says_nearby(cues.CORRECTS)

    @cached_property
    def is_revision(self) -> bool:
        """Whether it says outright that something is undone. "Now" may only add."""
        return self.says_change or self.is_correction or self.says_nearby(cues.REVISES)

    @cached_property
    def is_announced(self) -> bool:
        return self.is_revision or self.says(cues.NOW) or self.is_agreed

    @cached_property
    def is_state(self) -> bool:
        """What happened once stays true, unless it is called a mistake."""
        clause = self.second or self.clause
        is_past = clause and clause.is_past and not (clause.verb == "got" and "have" in clause.helpers)
        return not is_past or bool(self.move) or self.says(cues.DECISION, cues.INSTEAD, cues.NOW_HOLDS)

    @cached_property
    def _turn(self) -> tuple[str, str]:
        turn, at = self.statement.turn_text, self.statement.turn_text.find(self.text)
        stop = at + len(self.text)
        return (turn[max(0, at - _NEAR_CHARS) : at], turn[stop : stop + _NEAR_CHARS]) if at >= 0 else ("", "")

    @cached_property
    def with_neighbours(self) -> str:
        before, after = ([span.text for span in sentences(text)] for text in self._turn)
        return " ".join([*before[-2:], self.text, *after[:1]])

    @property
    def ends_in_a_laugh(self) -> bool:
        rest_of_sentence = re.split(r"[.!?] +(?=[A-Z])|\n", self._turn[1], maxsplit=1)[0]
        return bool(cues.LAUGHS.search(f"{self.text} {rest_of_sentence}"))

    @cached_property
    def earlier_words(self) -> set[str]:
        return topic_of(" ".join(self.statement.previous))

    @cached_property
    def own_around(self) -> set[str]:
        """Its words, with those of its turn and of its earlier versions."""
        words = set(terms(" ".join([self.text, *self._turn]))) | self.earlier_words
        return words | {"price"} if words & _PRICES else words

    @cached_property
    def around(self) -> set[str]:
        return self.own_around | topic_of(self.statement.context)

    @cached_property
    def owners(self) -> set[str]:
        """Whose thing it is, as in "the van's tyres"."""
        lead = (
            self.claim[: self.slots[0].value.start]
            if self.slots and not self.slots[0].relation
            else self.claim
        )
        possessors = re.findall(r"(\w+)['’]s (?!(?:been|\w+ing|now|the|an?|on|in|at)\b)", lead)
        return topic_of(" ".join(possessors)) - {"year", "month", "week"}

    @cached_property
    def values(self) -> list[Value]:
        return values_in(self.claim, self.statement.said_at.date())

    @cached_property
    def former(self) -> set[str]:
        """The value that it gives as the old one: "from $40", "instead of Jira"."""
        if not self.is_announced or len(self.values) < 2:
            return set()
        types = [value.type for value in self.values]
        return self._terms_after(_FORMER, [value for value in self.values if types.count(value.type) > 1])

    @cached_property
    def _asides(self) -> set[str]:
        """The old value, and the date from which the new one holds."""
        dates = [value for value in self.values if value.type == "date"]
        return self.former | self._terms_after(_WHEN, dates) | self._terms_after(_FORMER, dates)

    def _terms_after(self, lead: re.Pattern[str], values: list[Value]) -> set[str]:
        return {term for value in values if lead.search(self.claim[: value.start]) for term in value.terms}

    @cached_property
    def slots(self) -> list[Slot]:
        for form in cues.ROLES:
            if role := form.search(self.claim):
                holder = Value("name", *role.span("name"), frozenset(terms(role["name"])))
                return [
                    Slot(
                        holder,
                        topic_of(role["role"]) - self.former,
                        set(),
                        self._phrases(*role.span("role")),
                        relation="role",
                    )
                ]
        start = self.clause.verb_start if self.clause else 0
        if self.move and (lead := _TO.match(self.claim, self.move.end())):
            start = self.claim.rindex(" ", 0, lead.end() - 1)
        start = self.second.verb_start if self.second else start
        values = [one for one in self.values if one.start >= start and not one.terms <= self._asides]
        # What has no capital or digit is known only by its place.
        if not values:
            values = [
                Value("word", one.start, one.stop, frozenset(one.words))
                for one in self._phrases(start, self._segment_end(start))
                if one.link != "verb"
            ]
        return [self._slot(value) for value in values if value.terms]

    def _phrases(self, start: int, stop: int) -> list[Phrase]:
        verbs = {one.verb_start for one in (self.clause, self.second) if one}
        runs: list[tuple[str, list[Token]]] = [("", [])]
        for token in tokens(self.claim[:stop]):
            if token.start < start:
                continue
            if self.clause and token.start == self.clause.start and self.subject:
                runs.append(("subject", []))
            if token.start in verbs or is_past_form(token.word):
                runs += [("verb", [token]), ("", [])]
            elif topic_of(token.word) - self._asides:
                runs[-1][1].append(token)
            elif runs[-1][1] or token.word in lexicon.PREPOSITIONS:
                runs.append((token.word if token.word in lexicon.PREPOSITIONS else "", []))
        found = []
        for link, run in runs:
            if words := [word for token in run for word in sorted(topic_of(token.word))]:
                found.append(
                    Phrase(link, set(words), words[-1], run[0].start, run[-1].start + len(run[-1].word))
                )
        return found

    def _segment_end(self, start: int) -> int:
        return next(_SEGMENT_END.finditer(self.claim, start)).start()

    def _slot(self, value: Value) -> Slot:
        stop = self._segment_end(value.stop)
        lead, after = self.claim[: value.start], self.claim[value.stop : stop]
        start = self.clause.start if self.clause and self.clause.start < value.start else 0
        if self.move and topic_of(re.split(" to | from ", lead[self.move.end() :])[0]):
            start = self.move.end()  # Who changed it is no part of its name.
        before, relation = lead[start:], ""
        is_wordy = value.type in ("name", "word")
        for name, phrase in cues.ONE_AT_A_TIME.items():
            is_spelled = value.type == "name" or (is_wordy and self.claim.islower())
            if is_spelled and (found := re.search(rf"(?i){phrase.pattern} (?:the )?$", before)):
                relation, before = name, before[: found.start()]
        link = _LINK.search(lead)
        unit = None if is_wordy else re.match(r"(?: an?| per| each|/)? ?([a-z]+)", after)
        return Slot(
            value,
            topic_of(before) - self._asides,
            topic_of(after) - self._asides,
            self._phrases(self.second.start if self.second else start, value.start)
            + self._phrases(value.stop, stop),
            link[1].lower() if link else "",
            "".join(topic_of(unit[1])) if unit else "",
            relation,
        )
