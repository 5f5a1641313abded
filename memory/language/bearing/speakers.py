"""Checks that a fact is about the person whom its quotes are about."""

import re
from collections.abc import Sequence

from erstwhile.language.bearing.clauses import clauses_in, keys_in, keys_of, plain_words, word_set, words_in
from erstwhile.language.bearing.evidence import Doubt, Quoted, QuotedFact
from erstwhile.language.bearing.name_forms import (
    KINDS_OF_NAME,
    Name,
    is_inflected,
    may_be_one,
    names_in,
    parts_of,
)

PERSON = "the quote is about someone else"

_I = word_set("i my im ive mine myself me я меня мне мой моя мои ich mein meine yo mi soy tengo je mon")
_WE = word_set("we us our ours мы нас wir nous nosotros")
_YOU = word_set("you your yours u ты тебя тебе вы вас du dein deine tu te usted vous")
_THEY = word_set("he she him her his they them their он она его ее er sie el ella il elle")
_UNSAID_I = re.compile(r"(?:just |finally )?(?:been|got|went|used to|am|\w{3,}ed) ", re.IGNORECASE)
_LIKEWISE = re.compile(
    r"\b(?:too|same|also|as well|so (?:do|am|have|did)|neither|either|likewise|both)\b", re.I
)
_VERB = re.compile(r" (?:is|has|was|will|does|\w+[^s]s|\w+ed)\b")
# Each word for a relative, with the narrowest words that it may stand for.
_RELATIVES = {
    word: set(meanings.split(","))
    for words, meanings in (
        entry.split(":")
        for entry in """mother,mum,mom,mama:mother father,dad,papa:father parent,parents:mother,father
        sister,sisters,sis:sister brother,brothers,bro:brother sibling,siblings:sister,brother son,sons,boy:son
        daughter,daughters,girl:daughter child,children,kid,kids,baby:son,daughter wife:wife husband,hubby:husband
        girlfriend:girlfriend boyfriend:boyfriend spouse,partner:wife,husband,girlfriend,boyfriend aunt:aunt
        uncle:uncle cousin:cousin niece:niece nephew:nephew grandmother,grandma,granny,nan:grandmother
        grandfather,grandpa,grandad:grandfather friend,buddy:friend colleague,coworker:colleague
        boss,manager:boss neighbour,neighbor:neighbour roommate,flatmate:roommate dog,puppy:dog cat,kitten:cat
        pet:dog,cat""".split()
    )
    for word in words.split(",")
}


def doubt_about_speaker(fact: QuotedFact) -> Doubt | None:
    subject, own = "", fact.quotes
    names = names_in(fact.text[:1].upper() + fact.text[1:])
    if user := re.match(r"(?:the )?user\b(?:['’]s)?", fact.text, re.IGNORECASE):
        subject = user[0]
    elif names and names[0].words[0].start == 0:
        subject = fact.text[: names[0].words[-1].stop]
        own = [quote for quote in fact.quotes if may_be_one(names[0].parts, parts_of(quote.speaker))]
        if _takes_anothers_words(names[0], own, fact):
            return Doubt(PERSON, names[0].text)
    if not fact.in_english:
        return None
    if subject and own and _was_said_of_another(subject, own, fact):
        return Doubt(PERSON, subject)
    return _doubt_about_relative(fact)


def _lead(text: str) -> str | None:
    """The first word with content. Two statements that share it are taken to say the same of their subjects."""
    return next((word.key for word in words_in(text[:120]) if word.key), None)


def _leads_after(pronouns: str, text: str) -> set[str | None]:
    return {
        _lead(clause[match.end() :])
        for clause in clauses_in(text)
        for match in re.finditer(rf"\b(?:{pronouns})\b(?:['’]\w+)?", clause, re.IGNORECASE)
    } - {None}


def _takes_anothers_words(subject: Name, own: Sequence[Quoted], fact: QuotedFact) -> bool:
    """Whether what a speaker said of themselves is given to the subject."""
    predicate = fact.text[subject.words[-1].stop :]
    if any(_LIKEWISE.search(quote.sentence) or fact.shares(quote.words) for quote in own):
        return False
    is_present = any(may_be_one(subject.parts, parts_of(speaker)) for speaker in fact.speakers)
    for quote in fact.quotes:
        if quote in own or quote.role != "user" or _is_named(subject, quote.sentence, fact):
            continue
        said = plain_words(quote.clause)
        is_of_self = (said & _I or _UNSAID_I.match(quote.sentence)) and not said & (_WE | _YOU | _THEY)
        is_clear = not _is_named(subject, quote.nearby, fact) or fact.shares(quote.clause) >= keys_in(
            predicate
        )
        if is_present and not own and is_of_self and is_clear:
            return not set(parts_of(quote.speaker)) & plain_words(fact.text)
        is_repeated = _lead(predicate) in _leads_after("i|my|im|ive", quote.clause)
        if is_repeated and (is_present or _is_another_person(subject, quote, fact)):
            return True
    return False


def _is_named(subject: Name, text: str, fact: QuotedFact) -> bool:
    """Whether a text speaks of the subject. "Thanks, Ben!" only speaks to him."""
    if not fact.in_english:
        return any(is_inflected(part, word) for part in subject.parts for word in plain_words(text))
    return any(
        subject.parts[0] in plain_words(clause)
        or any(may_be_one(subject.parts, n.parts) for n in names_in(clause))
        for clause in clauses_in(text)
        if len(keys_in(clause) - {"thank", "hey", "hi"}) > 1
    )


def _is_another_person(subject: Name, quote: Quoted, fact: QuotedFact) -> bool:
    """For a subject who takes no part: not a thing, the speaker's firm, or the speaker by another name."""
    if (
        not fact.in_english
        or set(subject.parts) & KINDS_OF_NAME
        or keys_of(subject.words) <= keys_in(quote.clause)
    ):
        return False
    is_a_name = subject.is_certain or _VERB.match(fact.text, subject.words[-1].stop)
    return bool(is_a_name) and not _may_be_the_speaker(subject, fact)


def _may_be_the_speaker(name: Name, fact: QuotedFact) -> bool:
    """Or the speaker's firm or product, whose doings may be called the speaker's."""
    first = re.escape(name.words[0].text.removesuffix("'s"))
    before = r"i['’]?m|i am|name is|name['’]s|call me|this is|user is|user,|called|goes by|at|for|the"
    introduced = re.compile(rf"\b(?:(?:{before}) {first}|{first} here)\b", re.IGNORECASE)
    return any(map(introduced.search, fact.context))


def _was_said_of_another(subject: str, own: Sequence[Quoted], fact: QuotedFact) -> bool:
    """The subject is the speaker, who may have said this of the listener, a relative or someone named."""
    predicate = fact.text[len(subject) :]
    said = "\n\n".join(quote.clause for quote in own if quote.role == "user")
    if not said:
        return _lead(predicate) in _leads_after("i|my", fact.clauses)  # The assistant's own work.
    others = [
        quote for quote in fact.quotes if quote not in own and fact.shares(quote.words) - {_lead(subject)}
    ]
    if others or plain_words(said) & (_WE | {"i", "im", "ive", "me"}) or _LIKEWISE.search(said):
        return False
    if (
        len(fact.speakers) > 1
        and not plain_words(said) & _I
        and _lead(predicate) in _leads_after("you|your", said)
    ):
        return True
    if _relatives(fact.text) or subject.endswith(("'s", "’s")):
        return False
    if re.match(r" (?:has|owns) ", predicate) and re.search(r"\b(?:my|our) \w+ (?:\w+ )?is an? ", said, re.I):
        return False  # "My dog is a terrier", so the speaker has one.
    relative = rf"he|she|(?:my|our) (?:{'|'.join(_RELATIVES)})(?!['’]s)(?-i: [A-Z]\w+)?"
    return _lead(predicate) in _leads_after(relative, said) or any(
        _VERB.match(said, name.words[-1].stop)
        and keys_in(said[name.words[-1].stop :]) == keys_in(predicate)
        and not keys_of(name.words) & fact.keys
        and not plain_words(said) & _I
        and not _may_be_the_speaker(name, fact)
        for name in names_in(said)
    )


def _relatives(text: str) -> set[str]:
    return {meaning for word in plain_words(text) for meaning in _RELATIVES.get(word, ())}


def _doubt_about_relative(fact: QuotedFact) -> Doubt | None:
    """Catches "the user's sister" on "my brother", and on "I"."""
    match = re.search(r"['’]s (\w+)", fact.text)
    if not match or match[1] not in _RELATIVES or _RELATIVES[match[1]] & _relatives(fact.sentences):
        return None
    quoted = " ".join(quote.words for quote in fact.quotes)
    is_own = _lead(fact.text[match.end() :]) in _leads_after("i", fact.clauses)
    others = _relatives(" ".join(re.findall(r"\b(?:[Mm]y|[Oo]ur) (\w+)", quoted))) - _relatives(fact.text)
    return Doubt(PERSON, match[1]) if is_own or (others and not plain_words(quoted) & _THEY) else None
