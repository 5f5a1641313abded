"""Reads a query against a namespace: its words with their variants, its exact phrases and its speakers."""

import re
import string
from collections.abc import Sequence

from erstwhile.index.bm25 import Word
from erstwhile.index.passage_cache import PassageCache
from erstwhile.language.loanwords import sounding_like
from erstwhile.language.terms import fold, stem, terms, words
from erstwhile.language.word_classes import STOP_WORDS
from erstwhile.retrieval.intent import without_frame

_MOST_WORDS = 100
_MOST_VARIANTS = 8
_PREFIX_WEIGHT = 0.3
_REPAIR_WEIGHT = 0.8
_QUOTED = re.compile(r"[\"“«`]([^\"“”«»`]{1,200})[\"”»`]")
_SYMBOLIC = re.compile(r"[^\w\s'’.,;:!?()\"“”«»/&–—-]")


def words_of(cache: PassageCache, text: str) -> list[Word]:
    """Each term, the longer terms that it begins, and likely spellings if the namespace doesn't have it."""
    wanted = list(dict.fromkeys(terms(text)))[:_MOST_WORDS]
    postings = cache.postings(wanted)
    typed = {stem(word): word for word in words(text)}
    found: list[Word] = []
    for term in wanted:
        is_known = len(postings[term][0]) > 0
        variants = {}
        if term.isalpha() and len(term) >= (4 if is_known else 3):
            longer = sorted((other for other in cache.terms_starting(term) if other.isalpha()), key=len)
            variants = dict.fromkeys(longer[:_MOST_VARIANTS], _PREFIX_WEIGHT if is_known else _REPAIR_WEIGHT)
        if not is_known and not variants and term.isalpha() and len(typed.get(term, "")) >= 5:
            variants = dict.fromkeys(_respellings(cache, term, typed[term]), _REPAIR_WEIGHT)
        if not is_known and not variants and re.fullmatch("[a-z]{3,}|[а-я]{3,}", term):
            other_script = "абвгдежзиклмнопрстуфхцчшэюя" if term.isascii() else string.ascii_lowercase
            vocabulary = (other for letter in other_script for other in cache.terms_starting(letter))
            variants = dict.fromkeys(sounding_like(term, vocabulary), _REPAIR_WEIGHT)
        found.append(variants | {term: 1.0})
    return found


def _respellings(cache: PassageCache, term: str, typed: str) -> list[str]:
    """The nearest terms with the same first letter. A typo can defeat the stemmer, so both forms are tried."""
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    vocabulary = cache.terms_starting(term[0])
    near = [
        (distance, other)
        for form in {term, typed}
        for other, distance, _ in process.extract(
            form, vocabulary, scorer=OSA.distance, score_cutoff=1 + (len(term) >= 8)
        )
        if other.isalpha() and len(other) >= 4
    ]
    return sorted({other for distance, other in near if distance == min(near)[0]})[:3]


def literals_in(text: str) -> list[str]:
    """What must be matched letter for letter: quoted phrases, symbols, or a query that has no terms."""
    bare = (token.strip(",;?").removesuffix(".") for token in _QUOTED.sub(" ", text).split())
    literals = [*_QUOTED.findall(text), *(token for token in bare if _SYMBOLIC.search(token))]
    literals += [
        run for literal in literals for run in re.findall(r"[^\w\s]{2,}", literal)
    ]  # "==x==" is about "==".
    literals = [literal.strip() for literal in literals or ([] if terms(text) else [text])]
    return list(dict.fromkeys(literal for literal in literals if 0 < len(literal) <= 200))[:5]


def literal_pattern(literal: str) -> re.Pattern[str]:
    before, after = (r"(?<!\w)" if literal[0].isalnum() else ""), (r"(?!\w)" if literal[-1].isalnum() else "")
    spaced = r"\s+".join(map(re.escape, fold(literal).split()))
    return re.compile(
        spaced if re.search("[\u0e00-\u0e7f\u3040-\ud7ff]", literal) else before + spaced + after
    )


def _speakers_by_word(cache: PassageCache) -> dict[str, list[int]]:
    index: dict[str, list[int]] = {}
    for name, code in cache.speakers.items():
        for word in set(words(name)) - STOP_WORDS - {"user", "assistant"}:
            index.setdefault(stem(word), []).append(code)
    return index


def speakers_and_topic(cache: PassageCache, text: str) -> tuple[Sequence[int], str]:
    """The speakers that the query names, in order, and what is left to seek without their names."""
    index = cache.derived(_speakers_by_word)
    named: list[int] = []

    def take(match: re.Match[str]) -> str:
        codes = index.get(stem(fold(match[1])), [])
        named.extend(codes)
        return "" if codes else match[0]

    rest = re.sub(r"(\w+)(?:['’]s)?", take, text) if index else text
    topic = next((each for each in (without_frame(rest), without_frame(text)) if terms(each)), text)
    return list(dict.fromkeys(named)), topic


def naming_terms(cache: PassageCache, text: str) -> list[str]:
    """The query's terms that name a speaker."""
    return list(cache.derived(_speakers_by_word).keys() & terms(text))
