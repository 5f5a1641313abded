"""The English words and phrases that the built-in extractor listens for."""

import re


def _any(words: str, *, at_start: bool = False) -> re.Pattern[str]:
    """Alternatives separated by commas. An apostrophe may be curly, or missing as people type."""
    alternatives = (entry.strip().replace("'", "['’]?") for entry in re.split(r",(?!\d)", words))
    return re.compile(rf"{'^' if at_start else ''}\b(?:{'|'.join(alternatives)})\b", re.IGNORECASE)


AGREED = "Agreed: "  # Stands before a proposal that a person accepted.
FILLERS = """ok, okay, so, well, oh, ah, um, ugh, hey, hi, hello, yes, yeah, yep, no, nope, and, but, anyway,
    also, fyi, btw, by the way, thanks, thank you, please, sorry, right, lol, haha, wow, omg, hmm,
    sure, then, just, now"""
LEADING_FILLERS = re.compile(rf"^(?:\W*{_any(FILLERS).pattern})+\W*", re.IGNORECASE)

FIRST_PERSON = _any("i, i'm, i've, i'll, i'd, my, me, mine, we, we've, our, us")
_SUBJECT = "(?:you|u|i|we|it|there|that|this|they|he|she|my|our|anyone)"
QUESTION = _any(
    f"""what, what's, how, how's, why, where, where's, which, who, who's, any, anyone,
    when (?:is|are|do|does|did|should|can|will),
    (?:can|could|would|should|shall|will|do|does|did|is|are|was|were|have|has|am) {_SUBJECT}""",
    at_start=True,
)
REQUEST = _any(
    """write, draft, give, tell, show, help, explain, list, make, create, generate, find, suggest,
    recommend, pick, fix, translate, summari[sz]e, rewrite, check, look, let me, send, add, put, try,
    keep, go, take, have, enjoy, see, talk, run, read, compare, describe, review, plan, be, get, hope,
    wish, glad, good luck, congrats, congratulations, can't wait""",
    at_start=True,
)
COMMENT = _any(
    """you, you're, your, that's, that (?:is|was|sounds|looks|must|would|makes|seems), sounds, looks,
    this is, what a, it (?:sounds|looks|must|seems), (?:good|great|nice|glad|lovely) to, thanks,
    i (?:bet|hope|wish|guess|agree|see|know|feel|appreciate|wonder),
    i'm (?:so |really )?(?:glad|sorry|sure|happy|excited|proud|tired)""",
    at_start=True,
)
TELLS_US = re.compile(
    r"^.{0,30}?\b(?:remember|note|mention|in mind|record|know|reminder)(?: that|:)\s+", re.IGNORECASE
)
UNASSERTED = _any(
    """^if, (?<=: )if, if (?:we|i|they) (?:ever|were|went|had|moved|switched|did), what if, suppose, supposing,
    imagine, pretend, hypothetical\\w*, let's say, maybe, perhaps, might, could,
    (?:thinking|wondering|dreaming) (?:about|of|if|whether), think about it, considering, toying with,
    tempted, not sure, undecided, haven't decided, someday, one day, wish, in theory, rumou?r\\w*,
    apparently, supposedly, (?:we|i|it|that|they) would(?! (?:like|prefer|rather)), (?:we|it|that)'d,
    suggest(?:s|ed)?, propos(?:es|ed), should we, kidding, joking, yeah right"""
)
MAKE_BELIEVE = _any(
    """suppose, imagine, pretend, hypothetical\\w*, let's say, what if, role.?play\\w*, in character,
    fiction\\w*, made.up(?! \\w+ minds?), make.believe, (?:just|only) (?:kidding|joking), sarcas\\w+,
    for the sake of argument, thought experiment"""
)
PASTES_TEXT = _any(
    "translate, proofread, rewrite, rephrase, summari[sz]e, grammar, edit this, example, sample, dummy"
)

DECISION = _any(
    """decid\\w+, decision, agreed, settled on, chose, chosen, picked, going with, go with, voted,
    approved, we will, we'll, we're going to, let's (?:use|go|switch|move|charge), change of plans?,
    signed off"""
)
PREFERENCE = _any(
    """prefer\\w*, favou?rite, i (?:really |don't |do not )?(?:like|love|hate|dislike|enjoy), can't stand,
    i'd rather, ^always, ^never, from now on"""
)
ACTION = _any(
    """i'll, i will, (?:i|we) (?:need|have) to, remind me, to-?do, action item,
    will (?:send|do|prepare|draft|write|call|follow)"""
)
RATIONALE = re.compile(r",? \b(?:because|since(?! \d| last| then| [A-Z])|so that)\b (.{8,})")

ACCEPTS = _any(
    """yes, yep, yeah, ok, okay, sure, agreed, deal, perfect, sold, approved, fine,
    (?:sounds|looks) (?:good|great|right), love it, go with (?:that|it), go ahead, go for it,
    do (?:that|it), that one, that works, works for me, make it so, lock it in, brilliant,
    good (?:idea|call)"""
)
COMMITS = _any(
    """go(?:ing)? with (?:that|it|your), go ahead, go for it, do(?:ing)? (?:that|it), that one,
    that works, works for me, make it so, lock (?:it|that) in, agreed, deal, approved, sold,
    good (?:idea|call), use (?:that|it), (?:book|take|ship|set) (?:it|that), sounds good"""
)
DECLINES = _any("no, not, nope, nah, don't, won't, but, maybe, think about, later, rather, instead, unless")
PROPOSES = _any(
    """i'd, i would, suggest, recommend, propose, how about, what about, could, should, shall, let's,
    why not, go with, best"""
)

CORRECTS = _any(
    """typo, i meant, meant to (?:say|type|write), correction, my (?:mistake|bad|error), wrong,
    mis(?:spoke|read|typed|heard|remembered|took|quoted), mixed (?:\\w+ )?up, mix.up, incorrect,
    i was mistaken, should (?:be|have been|read), not what i (?:said|told)"""
)
REVISES = _any(
    """actually, scratch that, make (?:that|it), change of plans?, changed (?:my|our) minds?,
    on second thoughts?, sorry, wait"""
)
NOW = _any("now, nowadays, these days, currently, again, new, this time")
IS_NOW = _any(
    """(?:is|are|it's|its) now, now (?:is|are|uses?|runs?),
    (?:is|are|it's|on|in|at|with|using) \\S+ (?:\\S+ )?(?:now|again)"""
)
EVENT = _any("ago, yesterday, recently, last (?:night|week\\w*|month|year|mon|tue|wed|thu|fri|sat|sun)\\w*")
DENIES = re.compile(r"\b(?:not|from|of|than|was)\s+(?:\w+ )?$", re.IGNORECASE)
SINGULAR = _any("i, i'm, i've, my, me")
MANY_AT_ONCE = _any(
    """lik(?:e|es), lov(?:e|es), enjoys?, speaks?, plays?, supports?, supported, accepts?, offers?,
    sells?, integrates?, allergic, learning, visited, won, bought, tried, (?:went|been) to,
    (?:a|an) \\w+ (?:called|named)"""
)
FEELING = _any(
    """great, awesome, amazing, cool, nice, fun, wonderful, beautiful, incredible, inspir\\w+, special,
    excit\\w+, happy, grateful, thankful, proud, passion\\w*, joy, lucky, important, feel\\w*, felt,
    can't wait, so much, really, definitely, totally, super"""
)
LAUGHS = _any("lol, lmao, ha(?:ha)+, jk, kidding, joking")
SECOND_PERSON = _any("you, your, you're, let's")
GREETING = re.compile(
    r"^\W*(?:hey|hi|hello|thanks|thank you|sorry|bye|wow|congrats|cheers)\b,? [A-Z]\w+[,!.]", re.IGNORECASE
)
CHANGES = _any(
    """from now on, going forward, as of, instead, after all, (?:back|up|down|over) (?:to|on|in|at|with),
    chang(?:e|ed|ing), switch(?:ed|ing)?, mov(?:ed|ing), migrat(?:ed|ing), relocat(?:ed|ing),
    replac(?:ed|es|ing), swapp(?:ed|ing), renam(?:ed|ing), updated?, (?:up|down)grad(?:ed|ing),
    rais(?:ed|ing), lower(?:ed|ing), increas(?:ed|ing), (?:reduc|decreas)(?:ed|ing), bump(?:ed|ing),
    cut, dropp(?:ed|ing), (?:pushed|pulled|brought) (?:\\w+ )?(?:back|forward|to|out), postponed,
    rescheduled, slipped, extended, shifted, revis(?:ed|ing), revers(?:ed|ing), revert(?:ed|ing),
    roll(?:ed|ing) back, undid, overruled, overturned, t(?:ook|aken|aking|akes) over, promoted, became,
    (?:go|going|went|gone) back"""
)
ENDS = _any(
    """no longer, any ?more, stopped, (?<!never )(?<!not )(?<!t )quit, cancell?ed, sold, ended,
    terminated, removed, deleted, retired, discontinued, decommissioned, scrapped, abandoned, ditched,
    dropped, killed, lifted, revoked, withdrawn, expired, closed, disabled, resigned, left,
    (?:gave|given) (?:\\w+ ){0,2}(?:up|away), (?:got|gotten) rid of, passed away, died, called off,
    shut (?:\\w+ ){0,3}down, (?:turned|switched|paid) (?:\\w+ ){0,3}off,
    (?:took|taken|ripped) (?:\\w+ ){0,3}out, is (?:off|over|gone)"""
)
ADDS = _any(
    """(?<!^)(?<![.!?] )also, too(?! \\w), as well, in parallel, another, second, third, additional\\w*,
    in addition, alongside, on top of, besides, both, plus, extra, added, adding, the other"""
)
UNDOES = _any(
    """roll(?:ed|ing) (?:\\w+ ){0,3}back, rollback, revert(?:ed|ing), undid, undone,
    (?:put|changed|switched|moved) it back,
    back (?:to|on|at|in|with) (?:what|where|how|the (?:old|previous|original|first|earlier))"""
)
ADDS_NEARBY = _any(
    """as well, in parallel, in addition, alongside, on top of, both, too(?! \\w), still, unchanged,
    stay(?:s|ing), keeping"""
)
PERSISTS = _any(
    """still, as (?:i|we) (?:said|mentioned), as always, as usual, same, remains?, unchanged,
    stay(?:s|ing), keeping, sticking"""
)
HANDS_OVER = _any(
    """t(?:ook|aken|aking|akes) over, replac(?:ed|es|ing), instead, from now on,
    is (?:now )?(?:the|our) new, now (?:owns|leads|runs)"""
)
REVISION_LEAD = re.compile(
    r"(?:[,:;–—-]|\b(?:meant|that|it|its|it['’]s|be|been|say|type|write|read|to|is|was))\s*(?:(?:a|an|the|actually|on|at|in)\s+)?$",
    re.IGNORECASE,
)
VAGUE = _any(
    """get, gets, got, going, go, goes, one, thing, things, really, like, ok, okay, fyi, btw, yes, today,
    please, also, agreed"""
)
NEGATES = _any("not, never, no, don't, doesn't, isn't, aren't, won't, can't")
PAST = _any(
    """(?<!get )(?<!got )(?<!getting )used to, back (?:then|when|in \\d+), years ago, previously,
    formerly, as a (?:kid|child), grew up"""
)

# Things that a person has one of at a time, whichever verb states them.
ONE_AT_A_TIME = {
    "home": _any(
        "(?:live|lives|living|based|settled) (?:in|at|on), (?:moved|moving|relocated) (?:back |house )?to"
    ),
    "employer": _any("(?:work|works|working) (?:at|for), (?:job|started|starting) at, hired by"),
    "car": _any("(?:i|he|she) drives?"),
    "spouse": _any("married to, engaged to"),
    "manager": _any("reports? to, reporting to"),
    "price": _any("charg(?:e|es|ing), price[sd]?, pricing, costs?"),
    "host": _any("hosted (?:on|in|at|with|by), (?:runs?|running|deployed) on"),
}
# Where a subject ends and what is said of it begins.
VERB = _any(
    """is, are, was, were, am, be, has, have, had, will, does, do, did, can, must, should, i'm, it's,
    we're, they're, he's, she's, i've, we've, we'll, i'll, i'd, we'd,
    (?:us|liv|tak|mak|hat|lik|lov|driv|manag|handl|charg|expir|ow|clos|requir)(?:e|es|ed|ing),
    go(?:es)?,
    (?:run|work|own|pay|cost|lead|start|end|meet|want|need|get|play|prefer|speak|sit|open|report)s?,
    (?:ship|hold|eat|keep|listen|track|bill|put|host|ride|wear|rent|earn)s?"""
)
# Words that tell two like things apart.
CONTRASTS = [
    set(group.split())
    for group in (
        "mother mum mom father dad sister brother son daughter wife husband partner friend "
        "aunt uncle grandma grandpa cousin neighbour neighbor boss colleague",
        "production prod staging dev development test qa sandbox",
        "cat dog",
        "frontend backend",
        "ios android web desktop mobile",
        "personal business work home",
        "minimum maximum min max",
        "monthly annual yearly weekly daily",
        "morning evening",
        "summer winter",
        "internal external public private",
        "primary secondary backup",
        "north south east west",
    )
]
