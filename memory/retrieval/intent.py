"""What kind of answer a query wants, judged by its form. The cues are English, and only nudge the ranking."""

import re
from dataclasses import dataclass

_TOLD = (
    r"said|told|gave|wrote|made|came up|(?:suggest|recommend|mention|provid|list|explain|describ|propos|advis"
    r"|shar|creat|generat|outlin|answer|show|offer|draft|nam|us)ed"
)
_OF_ASSISTANT = re.compile(
    rf"\b(?:you|assistant|agent|bot)(?:['’](?:ve|d)| have| had)? (?:\w+ )?(?:{_TOLD})\b"
    r"|\b(?:did|had) (?:you|the (?:assistant|agent|bot))\b|\byour (?:\w+ )?(?:advice|answer|suggestion|recommendation)"
    r"|\b(?:our|the|that) (?:previous|earlier|last|past) (?:chat|conversation|discussion)\b"
    r"|\bour (?:chat|conversation|discussion) (?:about|on|regarding)\b|\bwe (?:discussed|talked about)\b"
    r"|\b(?:was|were) (?:suggested|recommended)\b|\bremind me\b(?!.*\b(?:i|my|we|our)\b)"
)
_OF_SELF = re.compile(r"\b(?:i|my|mine|myself|user|я|мо[йяие])\b")
_OF_TIME = re.compile(
    r"\b(?:when|ago|how long|(?:what|which) (?:day|date|month|year)|how many (?:days|weeks|months|years)"
    r"|first|earliest|latest|order|когда)\b"
)
_OF_QUANTITY = re.compile(
    r"\b(?:how (?:many|much|long|old|often|far)|total|number|amount|price|cost|average|percentage|сколько)\b"
)
_OF_MONEY = re.compile(r"\b(?:pric\w+|costs?|money|pay|paid|budget|salary|fees?|expenses?|charge|цен\w+)\b")
_OF_DECISION = re.compile(
    r"\b(?:decid\w+|decisions?|agreed?|settled?|cho(?:o?se|sen)|concluded?|did we think|решил\w*)\b"
)
_OF_THE_PAST = re.compile(
    r"\b(?:before|previous(?:ly)?|earlier|original(?:ly)?|initial(?:ly)?|formerly|used to|use to|at first|old|раньше)\b"
)
_OF_ASKING = re.compile(r"\b(?:ask(?:ed)?|questions?|спрашивал\w*)\b")
_FRAME = re.compile(
    r"\b(?:what|which) (?:(?:did|do|have|had) \w+ (?:\w+ )?(?:decided?|agreed?|settled?|concluded?"
    r"|think|thought|say|said|know)"
    r"|(?:was|is|were) (?:\w+ ){1,2}decisions?)(?: (?:before|earlier|originally|previously|at first|in the end))?"
    r"(?: (?:about|on|for|regarding)\b|\W*$)",
    re.IGNORECASE,
)
_FOR_ADVICE = re.compile(
    r"\b(?:recommend|suggest|recommendations?|suggestions?|advice|tips|ideas|should i|help me)\b"
)
_FIGURE = re.compile(r"\d")


@dataclass(frozen=True)
class Intent:
    of_assistant: bool  # What the assistant said.
    of_self: bool
    of_time: bool
    of_quantity: bool
    of_money: bool
    of_decision: bool
    of_the_past: bool
    of_asking: bool
    for_advice: bool
    names_a_figure: bool


def intent_of(query: str) -> Intent:
    text = query.lower()
    cues = (
        _OF_ASSISTANT,
        _OF_SELF,
        _OF_TIME,
        _OF_QUANTITY,
        _OF_MONEY,
        _OF_DECISION,
        _OF_THE_PAST,
        _OF_ASKING,
        _FOR_ADVICE,
        _FIGURE,
    )
    return Intent(*(bool(cue.search(text)) for cue in cues))


def without_frame(query: str) -> str:
    """In "what did we decide about pricing?", "decide" would match every decision. Only "pricing" is sought."""
    return _FRAME.sub("", query).strip()
