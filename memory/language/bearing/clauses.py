"""Cuts text into sentences, clauses and words, and widens a span to the sentence or clause around it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from erstwhile.language.terms import fold, stem
from erstwhile.language.word_classes import STOP_WORDS

# How far a sentence is followed on either side of a span, so that a huge turn costs no more than a short one.
REACH = 400

_SENTENCE_END = re.compile(
    r"(?:(?<!\b[A-Z])(?<!\b(?:Dr|Mr|Ms|St|vs))(?<!\b(?:Mrs|e\.g|i\.e))\.|[!?…])[\"”')*]{0,3}(?=\s|$)"
    r"|[。！？]|\n(?![a-zа-я])"
)
_CLAUSE_END = re.compile(
    rf"{_SENTENCE_END.pattern}|[,:](?!\d)|[;()—，；]|\s[-–]{{1,2}}\s|(?<=[a-z])-\s"
    r"|\s(?=(?:and(?! a half)|but|because|so(?! much| many| far)|(?:al)?though|while|whereas|which|who|since"
    r"|when|if|unless|now that|given|except)\s)"
)
_WORD = re.compile(r"\d+(?:[.,]\d+)*(?![^\W_])|(?:[A-Z]\.){2,4}|[^\W_]+(?:['’][^\W_]+)?")
_CLITIC = re.compile(r"'(?:s|m|d|re|ve|ll)$")
_FILLERS = STOP_WORDS | frozenset(
    """will shall should must may might user users one per now currently still really actually yet get got
    go going goes gonna up out as well cannot never longer anymore ever""".split()
)


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


@dataclass(frozen=True)
class Word:
    text: str
    plain: str  # In lower case, without accents or an ending such as 's.
    key: str  # The stem, or nothing for a word that carries no content.
    start: int
    stop: int


def words_in(text: str) -> list[Word]:
    return [Word(match[0], *_forms(match[0]), *match.span()) for match in _WORD.finditer(text)]


@lru_cache(maxsize=20_000)
def _forms(word: str) -> tuple[str, str]:
    plain = _CLITIC.sub("", fold(word[:64].replace("’", "'")))
    plain = plain.replace(",", "") if plain[:1].isdigit() else plain.replace(".", "")
    return plain, "" if not plain or plain in _FILLERS or plain.endswith("n't") else stem(plain)


def keys_of(words: Iterable[Word]) -> set[str]:
    return {word.key for word in words if word.key}


def keys_in(text: str) -> set[str]:
    return set(_keys_in(text))


@lru_cache(maxsize=2_000)
def _keys_in(text: str) -> frozenset[str]:
    return frozenset(keys_of(words_in(text)))


def plain_words(text: str) -> set[str]:
    return {word.plain for word in words_in(text)}


def sentences_in(text: str) -> list[str]:
    return _pieces(text, _SENTENCE_END)


def clauses_in(text: str) -> list[str]:
    return _pieces(text, _CLAUSE_END)


def sentence_around(text: str, start: int, stop: int) -> str:
    return _widened(text, start, stop, _SENTENCE_END)


def clause_around(text: str, start: int, stop: int) -> str:
    return _widened(text, start, stop, _CLAUSE_END)


def _pieces(text: str, ends: re.Pattern[str]) -> list[str]:
    cuts = [0, *(match.end() for match in ends.finditer(text)), len(text)]
    return [piece for start, stop in pairwise(cuts) if (piece := text[start:stop].strip())]


def _widened(text: str, start: int, stop: int, ends: re.Pattern[str]) -> str:
    first, last = max(0, start - REACH), min(len(text), stop + REACH)
    for match in ends.finditer(text, first, last):
        if match.end() <= start:
            first = match.end()
        elif match.end() >= stop:
            return text[first : match.end()].strip()
    return text[first:last].strip()
