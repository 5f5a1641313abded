"""What a piece of conversation does, judged by its form: asks, chats, recounts, decides or changes something.

The cues are English, with a little Russian. They only nudge a ranking, so a miss costs little.
"""

import re
from dataclasses import dataclass

from erstwhile.language.terms import terms
from erstwhile.language.word_classes import BASE_FORMS, MONTHS

_SENTENCE = re.compile(r"(?:[^.!?。！？\n]|[.!?](?=\w))+[.!?。！？]*")
_LEAD = r"\W{0,4}(?:(?:and|but|so|also|ok|okay|now|well|oh|hey|hi|please|then|next|first|btw|by the way)\W{1,3}){0,3}"
_OPENS_A_QUESTION = re.compile(
    rf"{_LEAD}(?:wh(?:at|o|om|ose|ich|en|ere|y)|how|any\w*|(?:do|does|did|is|are|was|were|has|have|could|would"
    r"|should)(?:n['’]t)?|can|will|shall|am)\b"
)
_ONLY_PROMPTS = re.compile(
    rf"{_LEAD}(?:(?:let['’]?s|(?:i|we) (?:want|wanted|need|have) to|(?:i|we)['’]d like to|we should|time to) "
    r"(?:talk|discuss|chat|ask|revisit|turn to|move on|go over|look at|think about|(?:get|come) back to)"
    r"|(?:tell|remind|show) me (?:more|about|what|how|wh\w+)|explain|i (?:have|had) a (?:\w+ )?question"
    r"|i (?:was wondering|wonder)"
    r"|let me (?:know|check|look|see|verify|read|run|try|find|investigate|examine|trace)"
    r"|давай(?:те)? (?:обсудим|поговорим))\b"
)
_PLEASANTRIES = frozenset(
    terms(
        """hi hello hey bye goodbye morning afternoon evening night day thanks thank thx cheers welcome please
        sorry ok okay alright sure yes yeah yep nope oh ah wow hm hmm haha lol well good great nice cool awesome
        amazing perfect fine interesting helpful glad happy sounds makes sense got see talk soon later take care
        really much lot hope help appreciate hear worries problem anything else anytime know let right totally
        definitely absolutely exactly will going ahead continue proceed today
        привет спасибо пока хорошо ладно отлично"""
    )
)
_OWN = re.compile(r"\b(?:i|my|we|our|я|мы|мо[йяие]|наш\w{0,2})\b")
_PAST = "|".join([r"\w{2,}[^e\W]ed", "was", "were", "had", "been", "did", *BASE_FORMS])
_RECOUNTS = re.compile(
    rf"\b(?:i|we)(?:['’]ve| have)? (?:(?:just|also|\w+ly|already|even|never) ){{0,2}}(?:{_PAST})\b"
)
_QUANTITY = re.compile(
    r"\d|\b(?:two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|twenty|thirty|hundred|thousand|twice)\b"
)
_TIME = re.compile(
    r"\b(?:yesterday|today|tonight|tomorrow|ago|recently|since|(?:mon|tues|wednes|thurs|fri|satur|sun)day"
    r"|(?:last|next|this|past) (?:few )?(?:night|morning|week|weekend|month|year|summer|winter|spring|autumn|fall)s?"
    rf"|(?:19|20)\d\d|may \d\d?|{'|'.join(month for month in MONTHS['en'] if month != 'may')})\b"
)
_DECIDES = re.compile(
    r"\b(?:decided|decision(?=:| is)|agreed|settled|chose|chosen|opted|approved|(?:go|going|went) (?:ahead )?with"
    r"|(?:stick|sticking|stay|staying) with|change of plans?|new plan|(?:switch|switching|switched) to|make (?:it|that)"
    r"|will be|we(?:['’]ll| will)|let['’]?s|from now on|final"
    r"|решил[иа]?|договорились)\b"
)
_CHANGES = re.compile(
    r"\b(?:now|instead|no longer|any ?more|actually|change of plans?|scratch that|correction|update(?=:)"
    r"|second thoughts?|after all|(?:up|down) to|(?:the|our|my) new|new \w+(?=:)|grown|grew|switching|moving"
    r"|(?:push|bump|dropp|decreas|reach|add)ed"
    r"|(?:chang|updat|switch|mov|rais|lower|increas|reduc|extend|reschedul|postpon|revis|adjust|improv)ed"
    r"|теперь|вместо)\b"
)
_PREFERS = re.compile(
    r"\b(?:i|we) (?:\w+ ){0,2}(?:prefer|like|love|enjoy|hate|dislike|avoid)\b|\bmy favou?rite\b"
    r"|(?:^|[.!] )(?:please )?(?:always|never) "
)
_MONEY = re.compile(r"[$€£¥₹₽] ?\d|\d ?[€₽]|\b(?:dollars?|euros?|bucks|usd|eur|gbp|руб\w*)\b")
_INTRODUCES = re.compile(
    r"(?:\b(?:is|am|became|as)|\bi['’]m|he['’]s)(?: now| also)? (?:the|an?|our|my|their|head of|from)\b"
    r"|\b(?:works? (?:at|as|for|in)|reports? to|promoted to|joined|leads?|runs?|manages?|heads|founded|lives? in)\b"
)
_OF_ANOTHER = re.compile(r"\b(?:his|her|their|(?!(?:it|let|that|there|here|what|user)['’])\w+['’]s)\b")
_SUBJECT_WORDS = 4


@dataclass(frozen=True)
class Tone:
    tells_nothing: bool  # It only asks, or makes small talk.
    is_personal: bool
    recounts: bool
    has_quantity: bool
    has_time: bool
    decides: bool
    changes: bool
    prefers: bool
    has_money: bool
    introduces: bool  # It says who or what someone is.
    is_of_another: bool


def tone_of(text: str) -> Tone:
    """Everything but `tells_nothing` is read from the sentences that tell something."""
    told = " ".join(sentence for sentence in _SENTENCE.findall(text.lower()) if _tells(sentence.strip()))
    cues = (_OWN, _RECOUNTS, _QUANTITY, _TIME, _DECIDES, _CHANGES, _PREFERS, _MONEY, _INTRODUCES, _OF_ANOTHER)
    return Tone(not told, *(bool(cue.search(told)) for cue in cues))


def introduced_in(text: str) -> set[str]:
    """The words just before each "is the" or "works at", among which is whoever is being introduced."""
    text = text.lower()
    return {
        word
        for cue in _INTRODUCES.finditer(text)
        for word in re.findall(r"\w+", re.split(r"[.!?;] ", text[: cue.start() + 1])[-1])[-_SUBJECT_WORDS:]
    }


def is_small_talk(text: str) -> bool:
    return bool(said := terms(text)) and _PLEASANTRIES.issuperset(said)


def _tells(sentence: str) -> bool:
    if _RECOUNTS.search(sentence) and _QUANTITY.search(sentence):  # "Did I say that I paid $40?"
        return True
    if sentence.endswith(("?", "？")) and ("," not in sentence or _OPENS_A_QUESTION.match(sentence)):
        return False
    if _ONLY_PROMPTS.match(sentence) and not _QUANTITY.search(sentence):
        return False
    return len(sentence) > 80 or not _PLEASANTRIES.issuperset(terms(sentence))
