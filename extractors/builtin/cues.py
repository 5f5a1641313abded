"""The English phrases that the built-in extractor listens for."""

import re

from erstwhile.core.masking import MASK


def _any(phrases: str) -> re.Pattern[str]:
    """Alternatives separated by commas. People may leave out a straight apostrophe, but not a curly one."""
    phrases = re.sub("['’]", lambda mark: "['’]?" if mark[0] == "'" else "['’]", phrases)
    alternatives = re.split(r",\s+", phrases.strip())
    return re.compile(rf"\b(?:{'|'.join(alternatives)})\b", re.IGNORECASE)


AGREED = "Agreed: "  # Stands before a proposal that a person accepted.
MASKED = re.compile(re.escape(MASK))

# What opens a sentence and adds nothing to it.
_FILLER = _any(
    """ok, okay, so, well, oh+, ah+, um+, ugh, hey, hi, hello, yes, yeah, yea, yep, nope, no(?=[,.!]), and,
    but, anyways?, also, fyi, btw, by the way, thanks, please, sorry, right(?=,), lol, ha(?:ha)+, wow, omg,
    hm+, sure, then, plus, you know(?=,), i mean, honestly, personally, to be honest, absolutely,
    definitely, of course, however, additionally, in addition, in fact, for example, unfortunately,
    for the record, heads up, long story short, just so you know,
    (?:it turns|turns|(?:i )?(?:just )?found) out(?: that)?(?= (?:i|my|we|our|the|it)\\b),
    (?:good|bad|big) news(?=[,:]), reminder, (?:speaking|talking) of [^,;:]{1,60}(?=,),
    (?:it|that|which|this) reminds me(?: that| how much| of how)?,
    (?:remember|note|mention|(?:keep|bear) in mind)(?: that|(?=:)),
    i(?:'ve| have)? (?:just )?(?:remembered|reali[sz]ed|noticed|found|find|must say|(?:have to|must) admit)"""
    r"(?: that| how much)?(?=,? (?:i|my|we|our)\b)"
)
LEAD_IN = re.compile(rf"(?:[\s,:;!.–—-]*{_FILLER.pattern}(?![-'’]))*[\s,:;!.–—-]*", re.IGNORECASE)

SINGULAR = _any("i, im, ive, my, me, mine")
FIRST_PERSON = _any(f"{SINGULAR.pattern}, we, weve, our, us")
SECOND_PERSON = _any("you, u, ur, your, yours, you're, yourself")
_SUBJECT = "(?:you|u|i|we|it|there|that|this|they|he|she|my|our|the|anyone)"
QUESTION = _any(
    f"""what, what's, how, how's, why, where's, any, anyone,
    (?:who|which|where|when) (?:is|are|do|does|should),
    (?:can|could|would|should|shall|will|do|does|did|is|are|was|were|have|has|am) {_SUBJECT}"""
)
SPEECH = re.compile(
    rf"{FIRST_PERSON.pattern}|{SECOND_PERSON.pattern}|[.!?] \w|\b(?:is|are|has|will)\b", re.IGNORECASE
)
PASTES = re.compile(
    _any(
        """says, writes, translate, proofread, rewrite, rephrase, summari[sz]e, grammar, edit this, example, sample,
        dummy,
        (?:this|following|here(?:'s| is) (?:an?|the|my)) (?:\\w+ )?(?:e?mail|text|message|article|draft|post|letter)"""
    ).pattern
    + r"(?![,)])[^:.?!\n]{0,120}:(?=\s)",
    re.IGNORECASE,
)
DEPENDS = _any("because, which, where, although, whoever, whatever")
SUPPOSES = _any("if, unless, maybe, perhaps, i (?:think|hope|wish)")
# Words whose meaning lies in another message, or in a photo.
POINTS = _any(
    """(?:this|these|those)(?! (?:morning|afternoon|evening|days|week\\w*|month|year|summer|winter|quarter)),
    them, him+, he, she, (?:love|like|enjoy|hate)d? that, here(?! at| in), there(?!'| is| are), above,
    (?:that|it|one)(?=\\W*$)"""
)
UNASSERTED = _any(
    """if(?! that (?:matters|helps)), unless, whether, maybe, perhaps, might, could, probably, hopefully,
    possibly, may (?:be|have|need), (?:thinking|wondering|\\w*dreaming) (?:about|of), considering, not sure,
    undecided, haven't decided, someday, one day, in theory, rumou?r\\w*, apparently, supposedly,
    (?:we|i|it|that|they) would(?! (?:prefer|rather)), (?:i|we|it|that)’d(?! (?:prefer|rather)),
    should(?! (?:be|have been|read) [$€£\\d]| have (?:said|read)), (?:tell(?:s|ing)|told) (?:me|us) to,
    claim(?:s|ed|ing), (?:is|are) convinced, reckons, jk, yeah right, suggest(?:s|ed)?,
    propos(?:es|ed) (?:to|that|we), i (?:think|guess)(?=\\W*$)"""
)
MAKE_BELIEVE = _any(
    """(?<!i )suppose, (?<!i )(?<!can )(?<!t )imagine, pretend, hypothetical\\w*, let's say, what if,
    role.?play\\w*, in character, (?:just|only) (?:kidding|joking), dream(?:t|ed) (?:that|i),
    had (?:a|the) (?:\\w+ )?dream"""
)
LAUGHS = re.compile(r"(?i)\b(?:lol|lmf?ao|rofl|(?:ha){2,}h?)\b|(?<!\S)/s\b|[😂🤣😆😜🙃🙄🤡]")
PASSING = _any(
    """right now, at the moment, about to, on my way, doing (?:well|good|fine), for now, in a (?:bit|sec),
    in \\w+ minutes?, so far"""
)
REASON = re.compile(r",? \b(?:because|bc|since(?! \d| last| then| [A-Z])|so that)\b (.{8,})")
ASIDE = re.compile(
    rf"{REASON.pattern}|,? (?:which|so|although|though|when|while)\b.*|, (?:to(?= [a-z])|as|for) .*|;.*"
)

DECISION = _any(
    """decided, resolved to, decision, agreed, settled on, (?:it|that)'s settled, chose, chosen,
    picked(?! up), go(?:ing|ne) with, voted, approved, we will, we’ll, we’re going to,
    let's (?:use|go with|switch|move|charge|do|hold|make|keep|set), change of plans?, signed off"""
)
RULE = _any("always, never, from now on, call me, no \\w+(?: \\w+)? (?:before|after|on)")
DISLIKES = _any("hat(?:e|es|ed), dislik(?:e|es|ed|ing), can't stand, gone off")
LIKES = _any(
    """prefer(?:s|red)?, favou?rites?, lov(?:e|es|ed|ing), enjoy(?:s|ed|ing)?, adore, fan of, keen on,
    rather, drawn to, fond of, interested in, passionate about, obsessed with, always wanted, likes, liked,
    (?:i|we|\\w+ly|just|also|do|don't|not|to|still|both) like,
    (?:i'm|am|been|be|not|\\w+ly|got|gotten) into"""
)
VITAL = _any(
    "allerg\\w+, anaphyla\\w+, intoleran\\w+, co?eliac, diabet\\w+, epilep\\w+, asthma\\w*, pacemaker"
)
NEGATES = _any("not, never, no longer, don't, doesn't, didn't, isn't, aren't, haven't, hasn't, won't, can't")
TO_DO = _any("(?:need|needs|have|has|got) to, must, gotta")
REMINDS = _any("remind me to, to-?do(?=:), action item(?=:)")
FINISHED = _any("finished, completed, done, taken care of, managed to, able to, got a?round to")
ALREADY = _any("already")
UNFINISHED = _any("almost, nearly, half, partly, started, began")
NOT_NEEDED = _any(
    """no longer, (?:don't|doesn't|do not) (?:need|have) to, no need to, won't, will not, not going to,
    cancell?ed, dropped, scrapped, called off"""
)
FORMERLY = _any("(?<!get )(?<!got )(?<!getting )(?<!am )(?<!is )(?<!are )(?<!m )(?<!be )used to")
HISTORY = _any(f"{FORMERLY.pattern}, back (?:then|when|in), years ago, previously, formerly, grew up")

CORRECTS = _any(
    """typo, i meant, correction, my (?:mistake|bad|error), i was (?:wrong|mistaken),
    mis(?:spoke|read|typed|heard|remembered|quoted),
    (?:i|we) (?:had|got|gave|told|said|wrote|read|typed|copied|quoted)(?= (?:\\w+ ){0,4}wrong),
    should have (?:said|read), that(?:'s| is| was) (?:not right|wrong|incorrect),
    (?:mixed|messed) (?:\\w+ )?up, muddled, corrected me,
    the wrong(?= (?:\\w+ )?(?:number|figure|date|day|time|name))"""
)
REVISES = _any(
    """scra(?:tch|p) (?:that|the), wait,? no(?=[,:]), make (?:that|it)(?= (?-i:[$€£\\dA-Z])),
    change of (?:plans?|heart), changed (?:my|our) minds?, disregard, reconsidered,
    (?:on|had) second thoughts?, revers(?:ed|ing), overturned, overruled,
    (?:rescinded|withdrew|withdrawn|undid|revisited) (?:\\w+ ){1,3}(?:decision|choice|plan|vote|resolution),
    update(?=:)"""
)
INSTEAD = _any("instead, after all, replaced, renamed, traded in, t(?:ook|aken|aking|akes) over, ^forget")
UNDOES = _any(
    """undid, roll(?:ed|ing) (?:\\w+ ){0,4}back, reverted, back (?:to|on) (?:what|how),
    what it was (?:before|originally)"""
)
RETURNS = _any("back, again, return(?:ed|ing), restored, reinstated, re-\\w+ed")
NOW_HOLDS = _any("now, (?:my|our|the) new, new job, ^new, became")
HENCEFORTH = _any("nowadays, these days, going forward, as of, from (?:now|here) on")
NOW = _any(f"{NOW_HOLDS.pattern}, {HENCEFORTH.pattern}, starting, actually, again, once more, becomes")
TOLD_WHEN = _any("today, tonight, (?:last|this) (?:night|morning|afternoon|evening|week|month|year|time)")
WISHES = _any(
    "(?:wants?|wanted|hopes?|hoping|offered|asked|threatened|tried|trying) to, (?:my|our) (?:old|former)"
)
MOVES = _any("mov(?:e|es|ed|ing), relocat(?:ed|ing), transferred")
CHANGES = _any(
    f"""{MOVES.pattern}, chang(?:e|es|ed|ing), switch(?:es|ed|ing)?, migrat(?:ed|ing), swapp(?:ed|ing),
    renam(?:e|ed|ing), updated?, (?:up|down)grad(?:e|ed|ing), rais(?:e|ed|ing), lower(?:ed|ing)?, rose,
    fell, (?:in|de)creas(?:e|ed|ing), reduc(?:e|ed|ing), bump(?:ed|ing)?, cut, dropp(?:ed|ing),
    push(?:ed|ing)?, grew, postponed, rescheduled, slipped, extended, shifted, revised, reverted, promoted,
    doubled, lengthen(?:ed)?, shorten(?:ed)?, flipped, set(?:ting)?(?= (?:the|my|our|your|it)\\b),
    (?:go|goes|going|went|gone|is|are) (?:back|up|down), upped, delayed, returned(?= to),
    (?:put|rolled|turned|scaled)(?= (?:\\w+ ){{0,4}}(?:back|up|down)), go(?:es)?(?= to [$€£\\d])"""
)
ENDS = _any(
    """(?:dropp|ditch)(?:ed|ing)(?= (?-i:[A-Z])), stopped, quit, cancell?ed, sold, ended, terminated,
    removed, retired, discontinued, decommissioned, scrapped, abandoned, lifted, revoked, withdrawn,
    expired, stepped down, resigned, closed(?= (?:down|the|my|our)\\b),
    (?:gave|given)(?= (?:\\w+ ){0,3}away), left(?= (?-i:[A-Z])), (?:dropped|pulled) out of,
    (?:is|are) (?:over|off|gone)(?=,|\\W*$), (?:gave|given) up, c[ao]me off, (?:got|gotten) rid of,
    called off, shut down, paid off, moved (?:out|off)"""
)
CHANGES_IT = re.compile(rf"(?i)^(?:\S+ ){{0,2}}{CHANGES.pattern} (?:it|them)\b|\b(?:it|them)\b.* instead\b")
NO_LONGER = _any("no longer, any ?more")
ADDS = _any(
    """also, too(?! \\w), as well, another, second, additional, in addition, alongside, extra, add, added,
    other, include"""
)
BESIDES = _any("as well, in addition, on top of, alongside, both")

_NAME = (
    r"(?P<name>(?!(?:The|Our|My|It|This|That|He|She|They|There|Here)\b)"
    r"(?:(?:Dr|Mrs?|Ms)\. )?[A-ZÀ-Þ][\w-]+(?: [A-ZÀ-Þ][\w-]+){0,2})"
)
_ROLE = r"(?P<role>[\w'’ -]+)"
# Who holds a role, where the name comes first or stands beside it.
ROLES = [
    re.compile(
        rf"{_NAME}(?: is| will be|, (?:s?he|who)(?: is|['’]?s))(?: now)? (?=the |our |my |\w+['’]s ){_ROLE}"
    ),
    re.compile(
        rf"{_NAME} (?:has |is )?(?:t(?:ook|aken|aking|akes) over(?: from \w+)? as|became|becomes) {_ROLE}"
    ),
    re.compile(rf"(?<=to ){_NAME}, (?P<role>(?:our|my)(?: (?!is |has |was )[\w-]+){{1,3}})\W*$"),
    re.compile(rf"^(?i:my|our) (?P<role>[a-z ]+?)(?<! is)(?<! are),? {_NAME}$"),
]

BESIDE_NAME = re.compile(rf"\b(?i:my|our) (?:[a-z]+ )?(?P<role>[a-z]+),? {_NAME}")

# What a subject has one of at a time, whichever verb states it.
ONE_AT_A_TIME = {
    "home": _any("(?:live|lives|living|based) (?:now )?(?:in|at), (?:moved|relocated) (?:back |house )?to"),
    "employer": _any("(?:work|works|working) (?:now |as an? \\w+ )?(?:at|for), job at"),
    "car": _any("drives? an?"),
    "spouse": _any("married to"),
    "manager": _any("reports? to, reporting to"),
    "host": _any("host(?:ed|s)? (?:on|in|at|with|by), (?:runs?|running|deployed) on"),
}

COMMITS = _any(
    """go(?:ing)? with (?:that|it|your), go ahead, go for it,
    (?:let's|we'll|i'll|yes,?|ok,?) (?:do|use|try|make|book|buy) (?:that|it), do(?:ing)? (?:that|it),
    good (?:call|idea)(?=\\W+(?:i|we)'ll|\\W*$), fine by me, that one(?=[,.!]|$| then| please), that works,
    works for me, agreed, approved, sounds good, (?:^|(?<=, ))(?:deal|sold|done)(?=[,.!]|$), that's the one,
    consider it done, convinced me, yes,? please, will do, using (?:that|it),
    (?:i|we)'ll (?:take|go with|go for), it is(?=(?:,? then)?\\W*$)"""
)
ACCEPTS = _any("yes, yep, yeah, ok, okay, sure, fine, perfect")
DECLINES = _any("no, not, nope, nah, don't, won't, but, maybe, think about, later, rather, instead, unless")
PROPOSES = _any(
    """i’d(?! (?:be|love|need)), i would(?! be), (?:i|we) (?:suggest|recommend|propose), how about,
    what about, why not, ^try, my (?:pick|suggestion|recommendation|advice), we could, we should,
    you should, let's"""
)
ACKNOWLEDGES = _any(
    "got it, noted, thanks, thank, glad, happy, sorry, congrat\\w*, good, great, welcome, here, want"
)
