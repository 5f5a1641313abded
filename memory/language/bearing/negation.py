"""Checks that a fact denies what its quotes deny, and nothing else."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from erstwhile.language.bearing.clauses import (
    Word,
    clauses_in,
    keys_in,
    keys_of,
    word_set,
    words_in,
)
from erstwhile.language.bearing.evidence import Doubt, QuotedFact
from erstwhile.language.bearing.name_forms import is_inflected, names_in, parts_of
from erstwhile.language.bearing.replies import is_refusal
from erstwhile.language.terms import stem

NEGATION = "a negation differs from the quote's"

_NEGATOR = re.compile(
    r"(?<![-\w`])(?:not|never|no|none|neither|nor|nobody|nothing|cannot|without|\w+n['’]t"
    r"|(?:do|does|did|is|are|was|have|has|ca|wo|could|would|should)nt"
    r"|(?:stopped|quit|gave up|given up)(?= \w+ing\b))(?![-\w`])",
    re.IGNORECASE,
)
# What follows a negator that denies nothing.
_IDIOM = re.compile(
    r" (?:only|just|but|wait|believe|help|resist|forget|mind|doubt|wonder|problem|worries|objections?|matter how"
    r"|bad|get enough|stop \w+ing|(?:more|less|later|earlier|fewer) than|(?:been|be|felt) (?:\w+er|more|so)"
    r"|\w+ (?:\w+ ){0,3}(?:enough|more[.!]))(?!\w)",
    re.IGNORECASE,
)
_UNDONE = re.compile(r"\b(?:until|till|unless|without|except|but|before|other than) \w", re.IGNORECASE)
_ENDED = (
    r"stop\w*|quit\w*|(?:gave|given?|giving) up|sold|cancel\w*|scrap\w*|ditch\w*|dropp?\w*|left|leav\w+|ended"
    r"|resign\w*|retir\w+|remov\w+|delet\w+|abandon\w*|discontinu\w+|rid of"
)
# Words that deny, end or exclude something without a negator.
_NEGATIVE = re.compile(
    rf"\b(?:{_ENDED}|avoid\w*|dis(?:lik|abl|allow|agree|continu)\w+|hat(?:e|es|ed|ing)|detest\w*|loath\w+"
    r"|refus\w+|reject\w*|declin\w+|den(?:y|ies|ied)|bans?|bann\w+|forb[ia]d\w*|prohibit\w*|oppos\w+|against|lack\w*"
    r"|miss(?:ing|es|ed)|fail\w*|skip\w*|exclud\w+|omit\w*|ignor\w+|prevent\w*|block\w*|rul\w+ out|turn\w* down"
    r"|free|zero|off|out|over|dead|died|gone|done|finished|lost|broken?|expired|closed|paused|on hold|replac\w+"
    r"|former\w*|ex|used to|previous\w*|instead|rather|other than|except|prefer\w*"
    r"|only|allerg\w+|intoleran\w+|veg(?:etari)?an"
    r"|sober|little|few|rarely|seldom|hardly|barely|too|yet|still|pending|outstanding|late|overdue|optional"
    r"|wrong|false|forg[eo]t\w*|struggl\w+|hard|trouble|difficult\w*|tired of|sick of|away|same|stay\w*|keep\w*"
    r"|un(?!der|til|it|iv|ion|cle)\w{4,}|non-?\w+|\w{3,}less|i(?:n(?:valid|active|compatible|correct|complete|eligible)"
    r"|mpossible|rrelevant))\b",
    re.IGNORECASE,
)
_CHANGE = re.compile(
    r"\b(?:mov|switch|migrat|chang|swap|upgrad)\w+|\b(?:was|were|had|until|from|\w+ed)\b", re.I
)
_TO_COME = re.compile(r"\b(?:will|needs?|must|plans?|wants?|has to|owes?|intends?|hopes?|would like)\b")
_HOLDS = re.compile(r"\b(?:owns|uses|drives|works|lives|attends|subscribes|takes|has an?|is a member)\b")
_GAVE_UP = re.compile(r"\b(?:sold|cancell?ed|quit|ditched|got rid of|stopped using)\b", re.IGNORECASE)
_LIKES = re.compile(r"\b(?:(?<!would )(?<!'d )likes?|loves?|enjoys?|adores?)\b(?= )", re.IGNORECASE)
_DISLIKES = re.compile(r"\b(?:dislikes?|hates?|detests?|loathes?|avoids?|can(?:['’]?t|not) stand)\b", re.I)
# What was once so, or only expected, says nothing against its opposite now.
_BYGONE = re.compile(r"\b(?:used to|(?:thought|expected)(?: \w+)?(?:['’]d| would| to))(?: \w+ly)? $", re.I)
_LIGHT = {
    stem(word)
    for word in word_set("like love enjoy want use own eat drink take need think know team company")
}
_SCOPE_ENDS = word_set("my our that how why what where after before")
_FOREIGN_NEGATOR = re.compile(
    r"\b(?:не|нет|ни|никогда|nicht|kein\w{0,2}|nie|niemals|no|nunca|ne|pas|jamais|non|não|niet|geen)\b|[不没]",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class _Denial:
    negator: str
    clause: str
    scope: Sequence[Word]  # The words with content that follow the negator.

    @property
    def head(self) -> str:
        return self.scope[0].key

    def is_affirmed_by(self, text: str) -> bool:
        """Whether a text has the denied verb, in a place where no other word can be what denies it."""
        if self.negator.lower() in ("no", "without") and not re.search(r"\bno longer\b", self.clause):
            return False
        words = words_in(text)
        return any(
            word.key == self.head
            and (not word.plain.endswith("ing") or word.plain == self.scope[0].plain)
            and (before.plain not in ("to", "from") or f"to {word.text}" in self.clause)
            for before, word in pairwise(words)
        )


def doubt_about_negation(fact: QuotedFact) -> Doubt | None:
    if not fact.in_english:
        return None if fact.is_translated else _doubt_in_another_language(fact)
    clauses = [clause for quote in fact.quotes for clause in _clauses(quote.sentence)]
    if _NEGATOR.search(fact.text):
        added = next((each for each in _denials(_clauses(fact.text)) if _is_added(each, clauses, fact)), None)
        return Doubt(NEGATION, added.negator) if added else None
    dropped = next((each for each in _denials(clauses) if _is_dropped(each, clauses, fact)), None)
    return (
        Doubt(NEGATION, dropped.negator)
        if dropped
        else _doubt_about_opposites(fact) or _doubt_about_habit(fact)
    )


def _clauses(text: str) -> list[str]:
    """Keeps "meat, fish or eggs" in one, and an aside in brackets, since a negator covers them."""
    return list(dict.fromkeys(clauses_in(re.sub(r",(?=(?: [\w-]+,?){0,4} n?or )|[()]", " ", text))))


def _denials(clauses: Sequence[str]) -> Iterator[_Denial]:
    for clause in clauses:
        negators = list(_NEGATOR.finditer(clause))
        if (len(negators) > 1 and negators[1][0].lower() != "nor") or clause.endswith("?"):
            continue
        for match in negators[:1]:
            rest = words_in(clause[match.end() :])
            scope = [word for word in rest if word.key]
            ends = [
                word.start
                for word in rest
                if word.plain in _SCOPE_ENDS and scope and word.start > scope[0].start
            ]
            if scope and not _IDIOM.match(clause, match.end()):
                yield _Denial(match[0], clause, [word for word in scope if not ends or word.start < ends[0]])


def _predicate(fact: QuotedFact) -> set[str]:
    """The fact's words, less its subject's name and verbs that a paraphrase brings in."""
    opening = [name for name in names_in(fact.text)[:1] if name.words[0].start == 0]
    return fact.keys - _LIGHT - {key for name in opening for key in keys_of(name.words)}


def _is_dropped(denial: _Denial, clauses: Sequence[str], fact: QuotedFact) -> bool:
    denied, within = keys_of(denial.scope), keys_in(denial.clause)
    affirmed = {key for clause in clauses if clause != denial.clause for key in keys_in(clause)}
    affirmed |= keys_in(denial.clause.partition(denial.negator)[0])
    if not (denied - affirmed) & fact.keys:
        return False
    if any(not keys_in(word) & keys_in(fact.clauses) for word in _NEGATIVE.findall(fact.text)):
        return False
    if any(not keys_in(word) & within for word in _NEGATIVE.findall(_clauses(fact.text)[0])):
        return False
    if _UNDONE.search(denial.clause.partition(denial.negator)[2]) and not _UNDONE.search(fact.text):
        return False
    if _TO_COME.search(fact.text) and re.search(
        r"\b(?:ha(?:ve|s)n?|yet|did(?:n|\b))|['’]ve\b", denial.clause
    ):
        return False
    if denial.is_affirmed_by(fact.text) and denial.head not in affirmed:
        # "I don't like cats, I like dogs" has the verb on both sides, and "not the red car" denies "red" only.
        others = [clause for clause in clauses if clause != denial.clause]
        is_quoted = any(denial.head in keys_in(quote.clause) for quote in fact.quotes)
        best = max((len(fact.shares(clause)) for clause in others), default=0)
        return is_quoted and (len(fact.keys & within) >= best or denied <= fact.keys)
    is_double = any(not keys_in(word) & fact.keys for word in _NEGATIVE.findall(denial.clause))
    return _predicate(fact) <= within and not is_double


def _is_added(denial: _Denial, clauses: Sequence[str], fact: QuotedFact) -> bool:
    denied = keys_of(denial.scope)
    overlaps = [len(denied & keys_in(clause)) for clause in clauses]
    is_double = _NEGATIVE.fullmatch(denial.scope[0].text) and denial.head not in keys_in(fact.sentences)
    if not any(overlaps) or is_double or any(map(is_refusal, clauses_in(fact.sentences))):
        return False
    closest = [clause for clause, overlap in zip(clauses, overlaps, strict=True) if overlap == max(overlaps)]
    is_repeated = any(denial.head in keys_in(clause) for clause in closest)
    # The same verb must be denied where it stands. A paraphrase, or "but I don't", draws on the whole sentence.
    is_elliptic = any(
        _may_deny(clause, fact) and len(keys_in(_NEGATIVE.sub("", clause))) <= bool(_NEGATOR.search(clause))
        for clause in clauses
    )
    if any(_may_deny(clause, fact) for clause in (closest if is_repeated and not is_elliptic else clauses)):
        return False
    if re.search(r"\b(?:no longer|any ?more)\b", fact.text) and _CHANGE.search(" ".join(closest)):
        arrived = {key for clause in closest for key in keys_in(clause.partition(" to ")[2])}
        return bool(denied & arrived - {denial.head})
    # No list has every word that can deny, so one that the fact leaves out, such as "lifted", might.
    is_all_used = any(keys_in(clause) <= fact.keys for clause in closest) and 2 * max(overlaps) >= len(denied)
    is_main_verb = re.search(
        r"(?:\b(?:is|are|was|were|do|does|did|has|have|will) not|n['’]t|never|cannot) ", denial.clause
    )
    return is_all_used or bool(is_main_verb and any(map(denial.is_affirmed_by, closest)))


def _may_deny(clause: str, fact: QuotedFact) -> bool:
    """With a negator, or with a word such as "dropped" that the fact doesn't repeat."""
    negatives = map(keys_in, _NEGATIVE.findall(clause))
    return bool(_NEGATOR.search(clause)) or any(not keys or not keys <= fact.keys for keys in negatives)


def _doubt_about_opposites(fact: QuotedFact) -> Doubt | None:
    """Catches "likes" on "hate" and the reverse, and "owns" on "sold"."""
    for stated, opposite in ((_LIKES, _DISLIKES), (_DISLIKES, _LIKES), (_HOLDS, _GAVE_UP)):
        verb = stated.search(fact.text)
        if not verb or opposite.search(fact.text):
            continue
        thing = keys_in(fact.text[verb.end() :])
        about = [clause for clause in clauses_in(fact.clauses) if thing & keys_in(clause)]
        if not about or not all(
            _governs(opposite, clause, thing) and not stated.search(clause) for clause in about
        ):
            continue
        if stated is _HOLDS:  # "I sold the Volvo to Ann" does bear out that Ann owns it.
            is_whole = thing <= keys_in(about[0]) and not re.search(r"\b(?:to|for|at|in|on)\b", about[0])
            is_plain = is_whole and not _NEGATIVE.search(fact.text) and not _NEGATOR.search(about[0])
        else:
            is_plain = stated is _LIKES or not _may_deny(fact.clauses, fact)
        if is_plain:
            return Doubt(NEGATION, verb[0])
    return None


def _doubt_about_habit(fact: QuotedFact) -> Doubt | None:
    """Catches "lives in Berlin" on "used to live in Berlin"."""
    past = re.search(r"\b(?:I|we|he|she) used to (?:\w+ly )?(\w+)[^.,;\n]*", fact.clauses, re.IGNORECASE)
    if not past or re.search(r"\b(?:still|again)\b", fact.sentences):
        return None
    who, verb, thing = fact.text.partition(f" {past[1]}s ")
    if _NEGATIVE.search(f"{who} {thing}"):
        return None
    is_same = keys_in(thing) and keys_in(thing) <= keys_in(clauses_in(past[0])[0])
    return Doubt(NEGATION, verb.strip()) if is_same else None


def _governs(verb: re.Pattern[str], clause: str, thing: set[str]) -> bool:
    match = verb.search(clause)
    if not match or _BYGONE.search(clause[: match.start()]):
        return False
    return bool(thing & {*[word.key for word in words_in(clause[match.end() :]) if word.key][:1]})


def _doubt_in_another_language(fact: QuotedFact) -> Doubt | None:
    """Only where both have the same words but for a negator, so that no other word can carry the denial."""
    stated, said = _FOREIGN_NEGATOR.search(fact.text), _FOREIGN_NEGATOR.search(fact.sentences)
    own = {part for speaker in fact.speakers for part in parts_of(speaker)}
    told, quote = _long_words(fact.text) - own, _long_words(fact.clauses)
    if stated and not said and _covers(told, quote):
        return Doubt(NEGATION, stated[0])
    for clause in clauses_in(fact.clauses) if said and not stated else ():
        negator, is_idiom = (
            _FOREIGN_NEGATOR.search(clause),
            re.search(r"только|nur|s[oó]lo|que|[不没][但仅错]", clause),
        )
        denied = _long_words(clause[negator.end() :]) if negator else set()
        if negator and not is_idiom and _covers(_long_words(clause), told) and _covers(told, denied or told):
            return Doubt(NEGATION, negator[0])
    return None


def _long_words(text: str) -> set[str]:
    text = re.sub(
        r"(?i)пользовател\w*|(?:be)?nutzer\w*|usuari[oa]|utilisateur|utente|用户|[我的了]", " ", text
    )
    text = _FOREIGN_NEGATOR.sub(" ", text)
    characters = re.findall(r"[\u4e00-\u9fff]", text)
    return {*characters} or {word.plain for word in words_in(text) if len(word.plain) > 3}


def _covers(words: set[str], wanted: set[str]) -> bool:
    return bool(wanted) and all(any(is_inflected(one, other) for other in words) for one in wanted)
