"""Finds which proposal a person accepted."""

import re
from collections.abc import Sequence

from erstwhile.extractors.builtin import cues
from erstwhile.extractors.builtin.clauses import without_lead_in
from erstwhile.extractors.builtin.grammar import parse
from erstwhile.extractors.builtin.prose import Span, sentences
from erstwhile.extractors.builtin.values import content_of, values_in
from erstwhile.extractors.protocol import Evidence, WindowTurn

_ORDINALS = ("first", "second", "third", "fourth")
_BY_PLACE = re.compile(rf"\b({'|'.join(_ORDINALS)}) (?:one|option)\b|\boption ([1-4])\b", re.IGNORECASE)
_LIST_ITEM = re.compile(r"^ *(?:\d[.)]|[-*•]) +(.+)", re.MULTILINE)
_COUNT = re.compile(r"(?i)\b(?:two|three|four|few|several|couple)\b")
_ORDER = re.compile(r"(?:Then )?\w+ (?:the|it|them|an?|your|with|for|to|[A-Z])")
_MOST_SENTENCES = 6
_LONGEST_REPLY = 12


def accepted_proposal(turn: WindowTurn, before: Sequence[WindowTurn]) -> tuple[Evidence, Evidence] | None:
    """The proposal and its acceptance. In a group, other remarks may stand between an assistant's and it."""
    offers = [other for other in before if other.role == "assistant"]
    offers = offers or [other for other in before[-1:] if other.speaker != turn.speaker]
    if not offers or not (acceptance := _acceptance(turn.content)):
        return None
    proposal = _chosen(offers[-1], acceptance.text)
    if not proposal or len(content_of(proposal)) < 2 or re.search(r"\bor\b", proposal):
        return None  # Which of several was accepted can't be told.
    reply = turn.content[acceptance.start : acceptance.stop]
    return Evidence(offers[-1].number, proposal), Evidence(turn.number, reply)


def _acceptance(reply: str) -> Span | None:
    opening = list(sentences(reply))[:2]
    for count, sentence in enumerate(opening, 1):
        so_far = " ".join(span.text for span in opening[:count])
        if cues.DECLINES.search(so_far) or "?" in so_far or len(sentence.text.split()) > _LONGEST_REPLY:
            return None
        is_willing = cues.ACCEPTS.search(so_far) or cues.DECISION.search(so_far)
        if (is_willing and _BY_PLACE.search(sentence.text)) or cues.COMMITS.search(sentence.text):
            return None if any(rest.text.lower().startswith("but") for rest in opening[count:]) else sentence
    return None


def _options_in_prose(offer: str) -> list[str]:
    """A sentence each, after any that announces how many there are."""
    found = [offer[span.start : span.stop] for span in sentences(offer)]
    is_announced = bool(found and _COUNT.search(found[0]) and len(found[0].split()) <= 8)
    is_offered = is_announced or bool(found and re.match("(?:You|We) could", found[0]))
    return found[is_announced:] if is_offered and len(found) <= _MOST_SENTENCES else []


def _chosen(offer: WindowTurn, acceptance: str) -> str | None:
    if by_place := _BY_PLACE.search(acceptance):
        place = _ORDINALS.index(by_place[1].lower()) if by_place[1] else int(by_place[2]) - 1
        options = _LIST_ITEM.findall(offer.content) or _options_in_prose(offer.content)
        return options[place] if len(options) > max(place, 1) else None
    spans = map(without_lead_in, sentences(offer.content))
    offered = [offer.content[span.start : span.stop] for span in spans if span.text]
    proposals = [sentence for sentence in offered if cues.PROPOSES.search(sentence)]
    if not offered or len(offered) > _MOST_SENTENCES or len(proposals) > 1:
        return None
    if offer.role != "assistant":  # People agree to much in passing, so theirs must name an amount.
        has_amount = any(value.type != "name" for value in values_in(offered[-1], offer.said_at.date()))
        is_offer = cues.PROPOSES.search(offered[-1]) or (
            offered[-1].endswith("?") and not cues.QUESTION.match(offered[-1])
        )
        return offered[-1] if has_amount and is_offer and not cues.SECOND_PERSON.match(offered[-1]) else None
    orders = [one for one in offered[:2] if _ORDER.match(one) and not one.endswith("?") and not parse(one)]
    return next(iter(proposals or [one for one in orders if not cues.ACKNOWLEDGES.match(one)]), None)
