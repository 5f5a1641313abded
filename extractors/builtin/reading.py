"""What can be told about one statement without a parser."""

import re
from functools import cached_property

from erstwhile.extractors.builtin import cues
from erstwhile.extractors.builtin.clauses import sentences
from erstwhile.extractors.builtin.dates import RESOLVED
from erstwhile.extractors.builtin.values import Value, roots, values_in
from erstwhile.extractors.protocol import Statement

_PREAMBLE = re.compile(r"^.*: |^.*, (?:so|but) |^[^,]{0,40}, (?=(?:i|we|my|our|the|it)\b)", re.IGNORECASE)
_DEFINES = re.compile(r"\s*(?:is|are)\b(?! (?!called|named|located|based|held|set)\w+ed\b)")


def words_of(text: str) -> set[str]:
    return set(roots(text))


def topic_of(text: str) -> set[str]:
    """The words that say what a text is about, without those that say that something changed."""
    for cue in (cues.REVISES, cues.CORRECTS, cues.CHANGES, cues.NOW, cues.DECISION, cues.VAGUE):
        text = cue.sub(" ", text)
    return words_of(text)


class Reading:
    def __init__(self, statement: Statement, context: str) -> None:
        """`context` is what was said around the statement. Its last line is from the statement's own turn."""
        self.statement = statement
        self.text = RESOLVED.sub("", statement.text).removeprefix(cues.AGREED)
        self.was_agreed = statement.text.startswith(cues.AGREED)
        self.context = context
        self.words = words_of(self.text)
        self._said: dict[re.Pattern[str], bool] = {}

    @cached_property
    def values(self) -> list[Value]:
        return values_in(self.text)

    @cached_property
    def topic(self) -> set[str]:
        return topic_of(self.text)

    @cached_property
    def sequence(self) -> list[str]:
        return re.findall(r"\w+", self.text.lower())[:40]

    @cached_property
    def owners(self) -> set[str]:
        """Whose thing it is, as in "the van's tyres"."""
        return words_of(" ".join(re.findall(r"(\w+)['’]s\b", self.text)))

    @cached_property
    def around(self) -> set[str]:
        return self.words | words_of(" ".join([self.context, *self.statement.previous]))

    @cached_property
    def beside(self) -> tuple[str, str]:
        """The words of the same turn just before the statement, and just after it."""
        turn = self.context.rpartition("\n")[2]
        before, found, after = turn.partition(self.text)
        if not found:
            return "", ""
        return " ".join(list(sentences(before))[-2:]), " ".join(list(sentences(after))[:1])

    @cached_property
    def subject(self) -> str:
        """What stands before the first verb, past any preamble."""
        for text in (_PREAMBLE.sub("", self.text), self.text):
            core = cues.LEADING_FILLERS.sub("", text)
            starts = [
                match.start() for cue in (cues.VERB, cues.CHANGES, cues.ENDS) if (match := cue.search(core))
            ]
            if starts:
                return subject if len((subject := core[: min(starts)]).split()) <= 8 else ""
        return ""

    @cached_property
    def subject_words(self) -> set[str]:
        return topic_of(self.subject)

    @cached_property
    def subject_names(self) -> set[str]:
        names = values_in(self.subject, with_opening_name=True)
        return {
            term for name in names if name.type == "name" or not name.text.isalpha() for term in name.terms
        }

    @cached_property
    def attributes(self) -> set[str]:
        """Things spoken of as the only one of their kind, such as "my dentist" or "the venue is"."""
        owned = re.findall(
            r"(?i)\b(?:my|our) (\w+(?: \w+){0,3}?)(?=, [A-Z]| (?:is|are) (?!\w+ed\b))", self.text
        )
        is_defined = _DEFINES.match(self.text.partition(self.subject)[2] if self.subject else "")
        phrases = [*owned, self.subject] if is_defined else owned
        return {" ".join(sorted(topic_of(phrase))) for phrase in phrases} - {""}

    @cached_property
    def frames(self) -> dict[str, set[str]]:
        """Each one-at-a-time relation that it states, with the words of its object."""
        found = {name: pattern.search(self.text) for name, pattern in cues.ONE_AT_A_TIME.items()}
        return {name: set(roots(self.text[match.end() :])[:2]) for name, match in found.items() if match}

    def says(self, *wanted: re.Pattern[str]) -> bool:
        for cue in wanted:
            if cue not in self._said:
                self._said[cue] = bool(cue.search(self.text))
        return any(self._said[cue] for cue in wanted)

    def is_beside(self, *wanted: re.Pattern[str]) -> bool:
        return any(cue.search(text) for cue in wanted for text in self.beside)
