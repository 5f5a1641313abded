"""Plain BM25 over whole turns: what keywords find with no memory system. It shares no code with Erstwhile."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Mapping

import Stemmer

_K1, _B = 1.2, 0.75  # Lucene's defaults.
_STEMMER = Stemmer.Stemmer("english")


def _stems(text: str) -> list[str]:
    return list(_STEMMER.stemWords(re.findall(r"\w+", text.casefold())))


class BM25:
    def __init__(self, texts: Mapping[str, str]) -> None:
        counts = {name: Counter(_stems(text)) for name, text in texts.items()}
        mean_length = sum(each.total() for each in counts.values()) / len(counts)
        self._size = len(counts)
        self._postings: dict[str, dict[str, float]] = defaultdict(dict)
        for name, each in counts.items():
            damping = _K1 * (1 - _B + _B * each.total() / mean_length)
            for stem, count in each.items():
                self._postings[stem][name] = count / (count + damping)

    def ranked(self, query: str) -> list[str]:
        scores: dict[str, float] = defaultdict(float)
        for stem in _stems(query):
            postings = self._postings.get(stem, {})
            rarity = math.log(1 + (self._size - len(postings) + 0.5) / (len(postings) + 0.5))
            for name, weight in postings.items():
                scores[name] += rarity * weight
        return sorted(scores, key=scores.__getitem__, reverse=True)
