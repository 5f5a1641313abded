"""Which words of a turn state something that has ended. Nothing here touches storage."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from erstwhile.language.terms import terms

GAP = "[…]"
_SENTENCE_END = re.compile(r"(?<=[.!?])[\"”')]?\s+(?=\S)|(?<=[。！？])|\n+")
_CLAUSE_END = re.compile(r"[,;]\s+|\s[-–—]\s|—|[，；]|\s(?=(?:and|but|also|plus|и|а|но)\s)")
_GIVES_A_REASON = re.compile(r"\W*(?:because|since|as|so that|which)\b", re.IGNORECASE)
_REACH = 2000  # How far around a quote its sentence is looked for.


def _pieces(text: str, within: range, boundary: re.Pattern[str]) -> Iterator[range]:
    cuts = [
        within.start,
        *(match.end() for match in boundary.finditer(text, within.start, within.stop)),
        within.stop,
    ]
    return (range(start, stop) for start, stop in pairwise(cuts) if start < stop)


def sentences(text: str, within: range | None = None) -> Iterator[range]:
    return _pieces(text, range(len(text)) if within is None else within, _SENTENCE_END)


def overlap(one: range, other: range) -> bool:
    return max(one.start, other.start) < min(one.stop, other.stop)


def _terms(text: str, span: range) -> set[str]:
    return set(terms(text[span.start : span.stop]))


def stating(text: str, quote: range, fact: str, live: Sequence[tuple[range, str]]) -> list[range]:
    """The clauses in which a quote states the fact. `live` holds the turn's other quotes, with their facts."""
    around = range(max(0, quote.start - _REACH), min(len(text), quote.stop + _REACH))
    quoted = [
        list(_pieces(text, span, _CLAUSE_END)) for span in sentences(text, around) if overlap(span, quote)
    ]
    touched = [clause for clauses in quoted for clause in clauses if overlap(clause, quote)]
    words = set(terms(fact))
    # A long quote may take in other matters, which share no word with the fact.
    stated = [clause for clause in touched if _terms(text, clause) & words] or touched

    def is_needed(clause: range) -> bool:
        others = {term for span, other in live if overlap(span, clause) for term in terms(other)}
        said = _terms(text, clause)
        return bool(said & (others - words)) and not said & (words - others)

    outdated = [clause for clause in stated if not is_needed(clause)]
    for clauses in quoted:
        left = [clause for clause in clauses if clause not in outdated]
        if len(left) < len(clauses):
            outdated += [clause for clause in left if _is_a_scrap(text, clause) and not is_needed(clause)]
    return outdated


def _is_a_scrap(text: str, clause: range) -> bool:
    words = text[clause.start : clause.stop]
    return not has_substance(words) or bool(_GIVES_A_REASON.match(words))


def has_substance(text: str) -> bool:
    found = terms(text)
    return len(found) > 1 or any(not term.isalpha() for term in found)


def without(text: str, within: range, spans: Sequence[range]) -> str:
    """That part of the text, with a mark where words are left out."""
    kept, at = [], within.start
    for span in sorted((span for span in spans if overlap(span, within)), key=lambda span: span.start):
        kept.append(text[at : max(at, span.start)].strip())
        at = max(at, span.stop)
    kept.append(text[at : within.stop].strip())
    joined = f" {GAP} ".join(kept)
    return re.sub(rf"{re.escape(GAP)}(?:\s+{re.escape(GAP)})+", GAP, joined).strip()
