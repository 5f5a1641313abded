"""Finds which of the assistant's proposals a person accepted."""

import re
from collections.abc import Sequence

from erstwhile.extractors.builtin import cues
from erstwhile.extractors.builtin.clauses import sentences
from erstwhile.extractors.builtin.values import values_in
from erstwhile.extractors.protocol import Evidence, WindowTurn
from erstwhile.language.terms import terms

_ORDINALS = ("first", "second", "third", "fourth")
_BY_PLACE = re.compile(rf"\b({'|'.join(_ORDINALS)}) (?:one|option)\b|\boption ([1-4])\b", re.IGNORECASE)
_LIST_ITEM = re.compile(r"^\s*(?:\d[.)]|[-*•])\s+(.+)", re.MULTILINE)
_MOST_SENTENCES = 6


def accepted_proposal(turn: WindowTurn, before: Sequence[WindowTurn]) -> tuple[Evidence, Evidence] | None:
    """The proposal and its acceptance. In a group, one other remark may stand between them."""
    offer = next((other for other in reversed(before[-2:]) if other.role == "assistant"), None)
    if not offer or not (acceptance := _acceptance(turn.content, is_next=offer is before[-1])):
        return None
    offered = list(sentences(offer.content))
    proposals = [sentence for sentence in offered if cues.PROPOSES.search(sentence)]
    if by_place := _BY_PLACE.search(acceptance):
        place = _ORDINALS.index(by_place[1].lower()) if by_place[1] else int(by_place[2]) - 1
        options = _LIST_ITEM.findall(offer.content) or proposals
        proposal = options[place] if len(options) > max(place, 1) else ""
    elif len(offered) <= _MOST_SENTENCES and (proposals or cues.COMMITS.search(acceptance)):
        proposal = max(proposals or offered[:2], key=lambda sentence: bool(values_in(sentence)), default="")
    else:
        return None
    if len(terms(proposal)) < 2 or re.search(r"\bor\b", proposal):
        return None  # Which of several was accepted can't be told.
    return Evidence(offer.number, proposal), Evidence(turn.number, acceptance)


def _acceptance(reply: str, *, is_next: bool) -> str | None:
    opening = list(sentences(reply))[:2]
    for count, sentence in enumerate(opening, 1):
        so_far = " ".join(opening[:count])
        if cues.DECLINES.search(so_far) or "?" in so_far:
            return None
        picks = _BY_PLACE.search(sentence) and (cues.ACCEPTS.search(so_far) or cues.DECISION.search(sentence))
        if picks or cues.COMMITS.search(sentence):
            return None if any(re.match(r"(?i)but\b", rest) for rest in opening[count:]) else sentence
    is_plain_yes = opening and cues.ACCEPTS.match(opening[0]) and re.match(r"(?i)y|sure|perfect", opening[0])
    return opening[0] if is_plain_yes and is_next else None
