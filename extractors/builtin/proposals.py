"""Finds which proposal a person accepted."""

import re
from collections.abc import Sequence

from erstwhile.extractors.builtin import cues, lexicon
from erstwhile.extractors.builtin.clauses import without_lead_in
from erstwhile.extractors.builtin.grammar import parse
from erstwhile.extractors.builtin.prose import Span, sentences
from erstwhile.extractors.builtin.values import content_of, values_in
from erstwhile.extractors.protocol import Evidence, WindowTurn

_PLACES = {"first": 0, "former": 0, "second": 1, "middle": 1, "third": 2, "last": -1, "latter": -1}
_BY_PLACE = re.compile(
    r"(?i)\b(first|second|middle|third|last)(?= one\b| option\b)|(?<=the )(former|latter)\b|(?<=option )([1-4])\b"
)
_BARE = re.compile(r"(?i)(?:the )?\w+(?: one| option)?(?: then| please)?(?:[,.!]|$)")  # "The middle one."
_LIST_ITEM = re.compile(r"^ *(?:\d[.)]|[-*•]) +(.+)", re.MULTILINE)
_COUNT = re.compile(r"(?i)\b(?:two|three|four|few|several|couple)\b")
_ORDER = re.compile(r"(?:Then )?\w+ (?:the|it|them|an?|your|with|for|to|[A-Z])")
_ASKS_ADVICE = re.compile(
    r"(?i)\b(?:should|shall|which|ideas?|suggest\w*|recommend\w*|what (?:would|do i)|need an?|choose|decide|pick)\b"
)
_MOST_SENTENCES = 6
_LONGEST_REPLY = 12


def accepted_proposal(turn: WindowTurn, before: Sequence[WindowTurn]) -> tuple[Evidence, Evidence] | None:
    """The proposal and its acceptance. In a group, other remarks may stand between an assistant's and it."""
    offers = [other for other in before if other.role == "assistant"]
    offers = offers or [other for other in before[-1:] if other.speaker != turn.speaker]
    if not offers or not (acceptance := _acceptance(turn.content)):
        return None
    offer = offers[-1]
    is_asked_for = any(_ASKS_ADVICE.search(one.content) for one in before[: before.index(offer)][-1:])
    place = _BY_PLACE.search(acceptance.text)
    proposal = (
        _at(place[0].lower(), offer.content) if place else _chosen(offer, acceptance.text, is_asked_for)
    )
    if not proposal or not content_of(proposal) - lexicon.EVERYDAY or " or " in proposal:
        return None  # Which of several was accepted can't be told.
    reply = turn.content[acceptance.start : acceptance.stop]
    return Evidence(offer.number, proposal), Evidence(turn.number, reply)


def _acceptance(reply: str) -> Span | None:
    opening = list(sentences(reply))[:2]
    for count, sentence in enumerate(opening, 1):
        so_far = " ".join(span.text for span in opening[:count])
        if cues.DECLINES.search(so_far) or "?" in so_far or len(sentence.text.split()) > _LONGEST_REPLY:
            return None
        is_willing = cues.ACCEPTS.search(so_far) or cues.DECISION.search(so_far) or _BARE.match(sentence.text)
        if (is_willing and _BY_PLACE.search(sentence.text)) or cues.COMMITS.search(sentence.text):
            return None if any(rest.text.lower().startswith("but") for rest in opening[count:]) else sentence
    return None


def _at(word: str, offer: str) -> str | None:
    """An item of a list, or else a sentence after any that announces how many there are."""
    found = [offer[span.start : span.stop] for span in sentences(offer)]
    is_announced = bool(found and _COUNT.search(found[0]) and len(found[0].split()) <= 8)
    options: list[str] = _LIST_ITEM.findall(offer) or (found[1:] if is_announced else [])
    place = int(word) - 1 if word.isdigit() else _PLACES[word]
    return options[place] if len(options) > max(place, 1) else None


def _chosen(offer: WindowTurn, acceptance: str, is_asked_for: bool) -> str | None:
    spans = map(without_lead_in, sentences(offer.content))
    offered = [offer.content[span.start : span.stop] for span in spans if span.text]
    if not offered or len(offered) > _MOST_SENTENCES:
        return None
    if offer.role != "assistant":  # People agree to much in passing, so theirs must name an amount.
        has_amount = any(value.type != "name" for value in values_in(offered[-1], offer.said_at.date()))
        is_offer = cues.PROPOSES.search(offered[-1]) or (
            offered[-1].endswith("?") and not cues.QUESTION.match(offered[-1])
        )
        return offered[-1] if has_amount and is_offer and not cues.SECOND_PERSON.match(offered[-1]) else None
    if named := {term for value in values_in(acceptance, offer.said_at.date()) for term in value.terms}:
        offered = [one for one in offered if named <= content_of(one)]  # "I'll take the Plus plan."
        is_asked_for = len(offered) == 1
    proposals = [one for one in offered if cues.PROPOSES.search(one)]
    told = [one for one in offered[:2] if not one.endswith("?") and not cues.ACKNOWLEDGES.match(one)]
    orders = [one for one in told if _ORDER.match(one) and not parse(one)]
    answers = told if is_asked_for and len(offered) <= 3 and not _COUNT.search(" ".join(told[:1])) else []
    return next(iter(proposals or orders or answers), None) if len(proposals) < 2 else None
