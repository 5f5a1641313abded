"""Matches a word across Cyrillic and Latin by its sound: "вим" is Vim, and "формулы" are formulas."""

import re
from collections.abc import Iterable
from functools import lru_cache

_CYRILLIC = dict(
    zip(
        "абвгдежзийклмнопрстуфхцчшщъыьэюя",
        "a b v g d e j s i i k l m n o p r s t u f h s h sh sh  i  e u a".split(" "),
        strict=True,
    )
)
_LATIN = {
    "ph": "f",
    "th": "t",
    "ch": "h",
    "ck": "k",
    "qu": "kv",
    "ce": "se",
    "ci": "si",
    "c": "k",
    "x": "ks",
    "y": "i",
    "w": "v",
    "z": "s",
}
_SPELLINGS = re.compile("|".join(_LATIN))
_VOWELS = re.compile("[aeiou]+")
_SHARED_START = 5


@lru_cache(maxsize=100_000)
def _sound(term: str) -> str:
    if term.isascii():
        spoken = _SPELLINGS.sub(lambda letters: _LATIN[letters[0]], term)
    else:
        spoken = "".join(_CYRILLIC.get(letter, letter) for letter in term)
    return re.sub(r"(.)\1", r"\1", spoken)


def sounding_like(term: str, vocabulary: Iterable[str]) -> list[str]:
    """The closest-sounding terms. Vowels shift in borrowing, and endings are the borrower's own."""
    wanted = _sound(term)
    outline = _VOWELS.sub("a", wanted)
    ranked = []
    for other in vocabulary:
        heard = _sound(other) if other.isalpha() else ""
        if heard == wanted:
            ranked.append((0, other))
        elif min(len(heard), len(wanted)) >= _SHARED_START and (
            heard.startswith(wanted) or wanted.startswith(heard)
        ):
            ranked.append((1, other))
        elif (
            abs(len(heard) - len(wanted)) <= 2
            and heard[:1] == wanted[:1]
            and _VOWELS.sub("a", heard) == outline
        ):
            ranked.append((2, other))
    return [other for rank, other in sorted(ranked)[:3] if rank == min(ranked)[0]]
