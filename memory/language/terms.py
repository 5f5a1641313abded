"""Cuts text into the terms that keyword search matches."""

from functools import lru_cache

import regex
import Stemmer

from erstwhile.core.priority import give_way
from erstwhile.core.text import normalized
from erstwhile.language.word_classes import BASE_FORMS, STOP_WORDS

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
_WORD = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}\ufe0f]]+"
_TOKEN = regex.compile(rf"([{_UNSPACED}]+)|({_WORD}(?:[-_./:@]{_WORD})*(?:\+\+|#(?!\w))?)", regex.V1)
_PART = regex.compile(_WORD, regex.V1)
RUN = regex.compile(rf"[{_UNSPACED}]+|{_WORD}", regex.V1)  # A word, or a stretch of a script without spaces.
_THOUSANDS = regex.compile(r"(?<![\d.,])\d{1,3}(?:[,\u00a0\u202f]\d{3})+(?!\d)")
_HUMP = regex.compile(r"(?<=\p{Ll}{2})(?=\p{Lu}\p{Ll})|(?<=\d)(?=\p{L}{2})|(?<=\p{L}{2})(?=\d)")
_ACCENT = regex.compile(r"(?<=[\p{Latin}\p{Greek}\p{Arabic}\p{Hebrew}])\p{M}+|(?<=е)\u0308")
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_LONGEST = 64

_ENGLISH = Stemmer.Stemmer("english")
_RUSSIAN = Stemmer.Stemmer("russian")


def fold(text: str) -> str:
    """Lower case without accents. Russian й keeps its mark, since the stemmer needs it."""
    if text.isascii():
        return text.lower()
    bare = _ACCENT.sub("", normalized("NFKD", text.casefold()))
    return normalized("NFC", bare).translate(_PLAIN_LETTERS)


def terms(text: str) -> list[str]:
    """Stems without stop words, whole identifiers beside their parts, and pairs of unspaced characters."""
    give_way()
    found: list[str] = []
    text = _THOUSANDS.sub(lambda number: regex.sub(r"\D", "", number[0]), text)
    for unspaced, token in _TOKEN.findall(text):
        found += _of_token(token) if token else _of_unspaced(fold(unspaced))
    return found


def words(text: str) -> list[str]:
    return _PART.findall(fold(text))


def stem(word: str) -> str:
    if not word.isalpha():
        return word
    stemmer = _RUSSIAN if "а" <= word[-1] <= "я" else _ENGLISH
    return str(stemmer.stemWord(BASE_FORMS.get(word, word)))


@lru_cache(maxsize=50_000)
def _of_token(token: str) -> tuple[str, ...]:
    parts = _PART.findall(token)
    is_identifier = parts != [token] and not token.replace("-", "").isalpha()
    if len(token) <= _LONGEST:
        parts += [piece for part in parts if len(pieces := _HUMP.split(part)) > 1 for piece in pieces]
    found = [stem(word[:_LONGEST]) for part in parts if (word := fold(part)) and word not in STOP_WORDS]
    return (*found, fold(token)[:_LONGEST]) if is_identifier else tuple(found)


def _of_unspaced(run: str) -> list[str]:
    pairs = [run[start : start + 2] for start in range(len(run) - 1)]
    return [*pairs, *(character for character in run if not pairs or "\u4e00" <= character <= "\u9fff")]


def topic_words(text: str, most: int = 4) -> str:
    """A few words to name a page by. Numbers are left out, since they are what changes."""
    spoken = _PART.findall(text.lower())
    return " ".join([word for word in spoken if word not in STOP_WORDS and not word[0].isdigit()][:most])


def beginnings(*texts: str) -> set[str]:
    """The first letters of each term, which a word mostly keeps when it is reworded."""
    return {term[:4] for text in texts for term in terms(text)}
