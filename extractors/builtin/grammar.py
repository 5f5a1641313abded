"""A shallow reading of an English clause: its subject, its verb and the rest."""

import re
from dataclasses import dataclass
from functools import lru_cache

from erstwhile.extractors.builtin import cues, lexicon
from erstwhile.language.terms import stem
from erstwhile.language.word_classes import BASE_FORMS

_TOKEN = re.compile(r"[$€£#@]?\w(?:[\w&@/+-]|[.,:](?=\d)|\.(?=\w))*(?:['’]\w+)?|[,:;]")
_CONTRACTED = re.compile(
    r"(.+)'(m|re|ve|ll|d|s)|(i)(m|ve|ll|d)|(we|they|you)(ve)|(they|you)(re)|(it|he|she|that|there|here)(s)"
)
_SPELLED_OUT = {"m": "am", "re": "are", "ve": "have", "ll": "will", "d": "would", "s": "is"}
_NEGATED = re.compile(r"(do|does|did|is|are|was|were|have|has|had|could|would|should|wo|ca)n'?t|(can)not")
_APPOSED = re.compile(r" \([^()]{1,40}\)|, (?:the |an? )?[A-Z][\w -]{1,30},(?= (?:is|are|has|\w+s)\b)")
_GOING_TO = re.compile(rf"\b(?:going to|gonna)(?= (?:be|{'|'.join(sorted(lexicon.VERBS - {'work'}))})\b)")
_BEFORE_OBJECT = lexicon.VERBS | lexicon.PREPOSITIONS
_LONGEST_SUBJECT = 9


@dataclass(frozen=True)
class Token:
    word: str  # In lower case, with a contraction spelled out.
    start: int
    is_capitalised: bool = False


@dataclass(frozen=True)
class Clause:
    subject: tuple[str, ...]
    helpers: tuple[str, ...]  # Auxiliaries, adverbs and "not".
    verb: str
    rest: tuple[str, ...]
    start: int  # Offsets in the statement.
    verb_start: int
    rest_start: int

    @property
    def root(self) -> str:
        return "be" if self.verb in lexicon.BE else "have" if self.verb in ("has", "had") else stem(self.verb)

    @property
    def is_own(self) -> bool:
        """Whether the speaker is the subject, alone or with others."""
        return self.subject[-1] in ("i", "we") or self.subject[0] in ("i", "me")

    @property
    def is_past(self) -> bool:
        helpers = set(self.helpers)
        if helpers & {"was", "were", "did"}:
            return True
        is_present = helpers & {"am", "is", "are", "be", "will", "would"}
        return not is_present and (is_past_form(self.verb) or self.verb in ("was", "were", "had", "did"))

    @property
    def is_negated(self) -> bool:
        return not {"not", "never"}.isdisjoint(self.helpers)


def is_past_form(word: str) -> bool:
    is_regular = word.endswith("ed") and not word.endswith("eed") and len(word) > 3
    return is_regular or word in lexicon.PAST_FORMS or (word in BASE_FORMS and word not in lexicon.NOT_PAST)


def tokens(text: str) -> list[Token]:
    found = list(_TOKEN.finditer(text))
    result: list[Token] = []
    for match, following in zip(found, [*(other[0].lower() for other in found[1:]), ""], strict=False):
        word = match[0].lower().replace("’", "'")
        parts = ["May" if match[0] == "May" and match.start() else word]  # The month is no verb.
        if negated := _NEGATED.fullmatch(word):
            helper = negated[1] or negated[2]
            parts = [{"wo": "will", "ca": "can"}.get(helper, helper), "not"]
        elif word == "its" and result and result[-1].word.removesuffix("s") in _BEFORE_OBJECT:
            pass  # A possessive, and no "it's" typed in haste.
        elif contracted := _CONTRACTED.fullmatch(word):
            head, tail = filter(None, contracted.groups())
            is_verb = (
                following in lexicon.AFTER_VERB
                or following.endswith(("ing", "been"))
                or (following.endswith("ed") and bool(cues.CHANGES.match(following)))
            )
            if tail != "s" or head in lexicon.PRONOUNS or (is_verb and head != "let"):
                parts = [head, _SPELLED_OUT[tail]]
        result.append(Token(parts[0], match.start(), match[0][0].isupper()))
        result += [Token(part, match.end() - 1) for part in parts[1:]]
    return result


@lru_cache(maxsize=2048)
def parse(text: str, offset: int = 0) -> Clause | None:
    """None unless the text, which stands at `offset` in its statement, opens with a subject and a verb."""
    found = tokens(_GOING_TO.sub(lambda going: "will".ljust(len(going[0])), _APPOSED.sub(_blanked, text)))
    words = [token.word for token in found]
    if (start := _subject_length(found)) is None:
        return None
    verb = at = start
    while at < len(words) and (words[at] in lexicon.AUXILIARIES or _is_adverb(words[at])):
        verb = at if words[at] in lexicon.AUXILIARIES else verb
        at += 1
    if at < len(words) and (at == start or _is_adverb(words[verb]) or _follows(words[verb], words[at])):
        verb, at = at, at + 1
    if verb >= len(words) or _is_adverb(words[verb]):
        return None
    helpers = tuple(word for place, word in enumerate(words[start:at], start) if place != verb)
    rest_start = found[at].start if at < len(found) else len(text)
    starts = max(0, offset), offset + found[verb].start, offset + rest_start
    return Clause(tuple(words[:start]), helpers, words[verb], tuple(words[at:]), *starts)


def _blanked(match: re.Match[str]) -> str:
    return " " * len(match[0])


def _is_adverb(word: str) -> bool:
    return word in lexicon.ADVERBS or (word.endswith("ly") and word not in lexicon.NOT_ADVERBS)


def _follows(auxiliary: str, word: str) -> bool:
    """Whether a word after an auxiliary is the main verb."""
    if auxiliary in lexicon.BE:
        return word.endswith("ing") or is_past_form(word)
    if auxiliary in ("have", "has", "had"):
        return is_past_form(word)
    return auxiliary in lexicon.AUXILIARIES and word not in lexicon.AFTER_VERB


def _subject_length(found: list[Token]) -> int | None:
    words = [token.word for token in found]
    if (
        len(words) < 2
        or words[0] in lexicon.NO_SUBJECT
        or (words[0] in lexicon.VERBS and words[1] in lexicon.AFTER_VERB)
    ):
        return None
    if _is_adverb(words[0]) and _is_adverb(words[1]):
        return None
    if words[0] in lexicon.PRONOUNS and words[0] not in ("this", "that", "these", "those"):
        return 1
    first_guess = None
    for at, word in enumerate(words[: _LONGEST_SUBJECT + 1]):
        if at and word in ("i", "we"):
            return at + 1 if words[at - 1] == "and" and first_guess is None else first_guess
        if at and word in lexicon.AUXILIARIES:
            break
        if word == "to" and not first_guess and found[at + 1 :] and found[at + 1].is_capitalised:
            continue  # "Invoices to Acme are due".
        if at and (word in lexicon.ENDS_SUBJECT or (first_guess and word[0] in "$€£0123456789")):
            return first_guess
        if at and not first_guess and _looks_like_verb(found, at):
            first_guess = at
            if words[at + 1 : at + 2] and words[at + 1] in lexicon.DETERMINERS:
                return _before_adverbs(words, at)
    else:
        return first_guess and _before_adverbs(words, first_guess)
    return _before_adverbs(words, at)


def _before_adverbs(words: list[str], at: int) -> int:
    while at > 1 and words[at - 1] in lexicon.ADVERBS:
        at -= 1
    return at


def _looks_like_verb(found: list[Token], at: int) -> bool:
    word, before = found[at].word, found[at - 1].word
    if (
        found[at].is_capitalised
        or (
            before in lexicon.DETERMINERS | lexicon.PREPOSITIONS
            and not (at > 1 and found[at - 1].is_capitalised)
        )
        or "'" in before + word
    ):
        return False
    after = found[at + 1] if at + 1 < len(found) else Token(".", 0)
    takes_object = after.word in lexicon.AFTER_VERB or after.is_capitalised or not after.word[0].isalpha()
    if is_past_form(word):
        return takes_object or at > 1 or found[0].is_capitalised or not word.endswith("ed")
    if word in lexicon.VERBS:
        return before.endswith("s") or before in lexicon.ADVERBS
    if not word.endswith("s") or word.endswith(("ss", "us", "is")) or word in lexicon.AFTER_VERB:
        return False
    return (
        word[:-1] in lexicon.VERBS
        or word[:-2] in lexicon.VERBS
        or (takes_object and after.word not in ("of", ".", ",", ":"))
    )
