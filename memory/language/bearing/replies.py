"""Checks that a fact doesn't rest on a proposal that was refused or put off."""

import re

from erstwhile.language.bearing.clauses import clauses_in, keys_in, sentence_around
from erstwhile.language.bearing.evidence import Doubt, Quoted, QuotedFact
from erstwhile.language.numbers import stated_numbers

UNACCEPTED = "nobody accepted the proposal"

_HARMLESS = r"(?! (?:problem|objections?|worries|doubt|complaints?|brainer|kidding))"
_REFUSAL = re.compile(
    r"\W{0,4}(?:(?:hm+|um+|uh|oh|ah|well|actually|sorry|thanks|honestly|but|and|so|ok|okay|yeah)\W{1,4}){0,3}"
    rf"(?:no{_HARMLESS}(?=\s?[^\w\s]|$| thanks| way| need)|nope|nah|never(?=\W*$| mind)|none(?=\W*$)"
    r"|(?:absolutely|definitely|certainly|of course|probably|let['’]?s|i['’]?d rather|better) not"
    r"|not (?:now|yet|really|that|this|at all|a chance|for|interested|going|happening|any ?more)"
    r"|(?:please )?(?:don['’]?t|do not) (?:do|bother)|(?:i|we) (?:don['’]?t (?:think so|want|agree)|won['’]?t"
    r"|refuse|disagree|(?:do|did|have|am|are|can)(?:n?['’]?t| not)(?=\W*$))|(?:i['’]?ll )?pass(?=\W*$)"
    r"|(?:forget|skip|leave|scrap|drop) (?:it|that)|that['’]?s (?:wrong|not|a (?:bad|terrible))"
    r"|нет|не надо|не буду|nein|non(?=\W*$|,)|não|nee)(?!\w)|\W{0,4}(?:不行|不要|不用|不，|いいえ)",
    re.IGNORECASE,
)
_DEFERRAL = re.compile(
    r"\b(?:think (?:about|it over|on)|sleep on|not sure|maybe|perhaps|we['’]ll see|get back to you|consider"
    r"|let me (?:think|check|ask)|hold (?:off|on)|undecided|(?:haven['’]t|not) decided)\b"
    r"|^\W{0,3}(?:hm+|interesting|i see)\W*$",
    re.IGNORECASE,
)
_ASSENT = re.compile(
    r"\b(?:yes|yeah|yep|yup|ok|okay|sure|fine|agreed?|deal|done|right|correct|exactly|absolutely|definitely"
    r"|perfect|great|good|please|approved?|confirmed|lgtm|works|why not|of course|no (?:problem|objections?)"
    r"|go (?:ahead|with|for)|let['’]?s|will do|do (?:it|that|so)|(?:first|second|third|last|that) (?:one|option)"
    r"|(?:i|we) (?:do|did|am|are|have|will|can)(?=\W*$)|me too|same)\b|👍|\+1",
    re.IGNORECASE,
)
_DECLINES = re.compile(
    r"\b(?:not|no|never|without|against|declin\w+|reject\w*|refus\w+|turned down|rul\w+ out|stays?|keeps?"
    r"|keeping|remains?|still|cancel\w*|scrap\w*|dropp\w+|un\w{4,}|consider\w*|think\w*|may|might|whether"
    r"|propos\w+|suggest\w+|не|nicht|kein\w*|pas|não)\b|n['’]t\b|[不没]",
    re.IGNORECASE,
)
_ADVICE = re.compile(
    r"\b(?:(?:you|we) (?:should|could|might)|suggest|recommend|how about|shall|want me to)\b", re.I
)


def is_refusal(sentence: str) -> bool:
    return bool(_REFUSAL.match(sentence))


def is_assent(sentence: str) -> bool:
    return bool(_ASSENT.search(sentence)) and not is_refusal(sentence) and not _DEFERRAL.search(sentence)


def doubt_about_reply(fact: QuotedFact) -> Doubt | None:
    """There are endless ways to agree, so a reply is doubted only where it plainly doesn't."""
    people = [quote for quote in fact.quotes if quote.role == "user"]
    if not people:
        is_advice = _ADVICE.search(fact.clauses) and re.match(r"The user (?!should|was|can)", fact.text)
        return Doubt(UNACCEPTED, "") if is_advice else None
    reply = people[-1]
    own = [quote for quote in people if quote.speaker == reply.speaker]
    offered = " ".join(quote.sentence for quote in fact.quotes if quote not in own)
    if not offered or _DECLINES.search(fact.text) or _has_own_value(own, offered, fact):
        return None
    is_put_off = _DEFERRAL.search(reply.clause) and not is_assent(reply.sentence[:12])
    return Doubt(UNACCEPTED, reply.words[:60]) if is_put_off or _refuses(reply) else None


def _has_own_value(own: list[Quoted], offered: str, fact: QuotedFact) -> bool:
    """As in "No, make it 50", or where the person says all of the fact themselves."""
    said = " ".join(quote.sentence for quote in own)
    numbers = stated_numbers(fact.text) & stated_numbers(said) - stated_numbers(offered)
    is_restated = fact.shares(said) >= fact.shares(offered) > set()
    return bool(numbers or fact.shares(said) - keys_in(offered) or is_restated)


def _refuses(reply: Quoted) -> bool:
    """In its own sentence, or in a bare "No." just before it."""
    if is_refusal(reply.sentence):
        return not is_assent(" ".join(clauses_in(reply.sentence)[1:]))
    at = reply.content.rfind(reply.sentence, max(0, reply.start - 500), reply.stop + 500)
    before = sentence_around(reply.content, at - 3, at - 2) if at >= 3 else ""
    return is_refusal(before) and len(before) < 16 and not is_assent(reply.sentence)
