"""Finds a person's names in a text, and tells them from a namesake's. Nothing here touches storage."""

import re
from collections.abc import Collection, Iterator, Sequence

import regex

from erstwhile.entities import names
from erstwhile.language.terms import RUN, fold, stem
from erstwhile.language.word_classes import STOP_WORDS

_ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+")
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")
_AFFILIATION = re.compile(r"[(\[|@]| [-–—] ")
_PARTICLES = frozenset(
    "van von der den de del da di la le al el bin ibn mc jr sr dr mr mrs ms mx prof".split()
)
# Names that are also words. They count only with a capital.
_WORDS_TOO = STOP_WORDS | frozenset(
    """will mark may april june august bill rose grant hope faith joy grace pat rob sue bob art drew frank guy
    jack max nick ray rich chase dawn summer brown green white black gray grey young long king hill hall wood
    stone park price page bell cook baker field ford lane low love day west north best case cash chance law
    banks rivers house read reed ward page major""".split()
)
_VERB_GOES_ON = re.compile(r" (?:I|you|we|it|he|she|they|the|this|that|do|be|my|your|our|\d+)\b")
_MONTHS = ("april", "may", "june", "august")
_BEFORE_A_MONTH = re.compile(
    r"(?:\b(?:in|of|since|until|early|late|last|next|this|mid)|\d(?:st|nd|rd|th)?)[ -]$"
)


class PersonNames:
    def __init__(self, own: Collection[str], aliases: Collection[str], others: Collection[str]) -> None:
        """An alias such as "the new hire" counts only whole. `others` are other people's names."""
        proper = [*own, *(alias for alias in aliases if alias.istitle())]
        self._phrases = {phrase for name in (*own, *aliases) for phrase in _phrases(name)}
        self._parts = {part for name in proper for part in _parts(name)}
        self._parts |= {phrase[0] for phrase in self._phrases if len(phrase) == 1}
        self._phrases = {phrase for phrase in self._phrases if len(phrase) > 1}
        self._stems = {stem(part) for part in self._parts if not part.isascii()}
        self._glued = {"".join(phrase) for phrase in self._phrases if len(phrase[-1]) > 1}
        self._glued |= {phrase[0][0] + phrase[-1] for phrase in self._phrases if len(phrase[-1]) > 5}
        self.namesakes = [name for name in others if self._parts.intersection(_parts(name))]
        self._shared = self._parts & {part for name in self.namesakes for part in _parts(name)}
        self._theirs = {phrase for name in self.namesakes for phrase in _phrases(name) if len(phrase) > 1}
        self._hints = {*self._parts, *self._stems, *(max(phrase, key=len) for phrase in self._phrases)}

    def spans(self, text: str, *, shared_too: bool = False) -> list[range]:
        """`shared_too` takes a first name or surname that a namesake also has to be this person's."""
        folded_text = fold(text)
        if not any(hint in folded_text for hint in self._hints):
            return []
        found = list(RUN.finditer(text))
        folded = [fold(word[0]) for word in found]
        whole = set(_places(folded, self._phrases))
        theirs = set(_places(folded, self._theirs))
        parts = self._parts if shared_too else self._parts - self._shared
        spans = [
            range(*word.span())
            for at, word in enumerate(found)
            if at in whole or (at not in theirs and self._is_name(word, folded[at], parts))
        ]
        for part in filter(_UNSPACED.match, parts):
            spans += [range(*match.span()) for match in re.finditer(re.escape(part), text)]
        for address in _ADDRESS.finditer(text):
            local = fold(address[0].partition("@")[0])
            if any(part in _words(local) or (len(part) > 3 and part in local) for part in parts):
                spans.append(range(*address.span()))
        return spans

    def names_a_namesake(self, text: str) -> bool:
        return bool(self._theirs) and next(_places(_words(text), self._theirs), None) is not None

    def _is_name(self, word: regex.Match[str], folded: str, parts: set[str]) -> bool:
        if folded in _WORDS_TOO:
            return folded in parts and word[0][0].isupper() and not _is_the_word(word, folded)
        if folded in parts or folded in self._glued:
            return True
        if not folded.isascii():
            return stem(folded) in self._stems and any(stem(part) == stem(folded) for part in parts)
        long = [part for part in parts if len(part) > 3 and part not in _WORDS_TOO]
        is_identifier = not (word[0].isalpha() and (word[0][1:].islower() or word[0].isupper()))
        return any(part in folded if is_identifier else folded == f"{part}s" for part in long)


def _is_the_word(word: regex.Match[str], folded: str) -> bool:
    """As in "Will you come?" and "in May"."""
    before = word.string[max(0, word.start() - 8) : word.start()]
    if folded in _MONTHS and (
        _BEFORE_A_MONTH.search(before) or re.match(r" \d", word.string[word.end() :][:2])
    ):
        return True
    opens_sentence = not before.strip() or before.rstrip(" ")[-1] in ".!?\n"
    return opens_sentence and (folded in STOP_WORDS or bool(_VERB_GOES_ON.match(word.string, word.end())))


def _words(text: str) -> list[str]:
    return RUN.findall(fold(text))


def _phrases(name: str) -> set[tuple[str, ...]]:
    forms = (name, _AFFILIATION.split(name)[0], names.folded(name))
    return {tuple(found) for form in forms if (found := _words(form))}


def _parts(name: str) -> list[str]:
    """There are none of "Dana's lawyer" or "Speaker 2"."""
    if re.search(r"['’]s?\s", name) or not names.is_a_name(name):
        return []
    found = _words(_AFFILIATION.split(name)[0])
    return [part for part in found if len(part) > 1 and part not in _PARTICLES and not part.isdigit()]


def _places(folded: Sequence[str], phrases: Collection[tuple[str, ...]]) -> Iterator[int]:
    openers = {phrase[0] for phrase in phrases}
    for at in (at for at, word in enumerate(folded) if word in openers):
        for phrase in phrases:
            if tuple(folded[at : at + len(phrase)]) == phrase:
                yield from range(at, at + len(phrase))
