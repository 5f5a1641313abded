"""Checks a fact's names against its quotes."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from erstwhile.language.bearing.clauses import (
    Word,
    clause_around,
    keys_in,
    keys_of,
    plain_words,
    word_set,
    words_in,
)
from erstwhile.language.bearing.evidence import Doubt, QuotedFact
from erstwhile.language.bearing.name_forms import (
    KINDS_OF_NAME,
    Name,
    is_inflected,
    is_same_word,
    is_short_for,
    may_be_one,
    names_in,
    parts_of,
)
from erstwhile.language.terms import stem

NAME = "a name is not the quote's"

_OWN = word_set("i me my mine myself we us our ours")
_MUTUAL = word_set("and or with is are was married met meets dating vs versus like")
_COMMON_ENDING = re.compile(r"(?:ing|ion|ment|ness|ity|ance|ence|ly|ed|[^aeiou]s|age|ure)$")
_IDENTIFIER = re.compile(r"\b[^\W\d][\w-]{0,80}(?:_\w{1,80}|(?<=\w\w)\.[a-z]{1,4})\b")
_GERMAN = word_set("der die das des ist hat ein eine und ich nicht im mit nutzer benutzer")


def doubt_about_names(fact: QuotedFact) -> Doubt | None:
    if fact.is_translated:
        return None
    stated, said = names_in(fact.text), names_in(fact.clauses)
    if not fact.in_english:
        return _doubt_in_another_language(stated, said, fact)
    rivals = [name for name in said if _is_left_out(name, stated, fact)]
    for name in stated:
        if _is_invented(name, rivals, fact) or _is_swapped(name, said, rivals, fact):
            return Doubt(NAME, name.text)
    return _doubt_about_order(stated, said, fact) or _doubt_about_identifiers(fact)


def _is_left_out(name: Name, stated: Sequence[Name], fact: QuotedFact) -> bool:
    """Whether the fact does without a name that is quoted, and not just as a form of address."""
    before, after = fact.clauses[: name.words[0].start], fact.clauses[name.words[-1].stop :]
    return (
        any(name.words[0].text in quote.words for quote in fact.quotes)
        and not any(may_be_one(name.parts, other.parts) for other in stated)
        and not keys_of(name.words) <= fact.keys
        and not (after.startswith(",") and not name.is_certain)
        and not (before.endswith(", ") and after[:1] in ("!", "?"))
    )


def _is_invented(name: Name, rivals: Sequence[Name], fact: QuotedFact) -> bool:
    missing = [word for word in name.words if not _is_mentioned(word, name, fact)]
    if not missing:
        return False
    if not name.is_certain:
        rest = fact.keys - keys_of(name.words)
        return not _COMMON_ENDING.search(name.parts[0]) and any(
            _stand_alike(name, rival, fact) and len(rest - keys_in(fact.sentences)) <= rival.is_certain
            for rival in rivals
        )
    if any(rival.is_certain for rival in rivals) and len(missing) == len(name.words):
        return True
    # General knowledge gives "CEO", "Microsoft Excel", "Harvard University" and "Lisbon, Portugal".
    is_placed = re.search(r"\b[A-Z]\w+, $", fact.text[: name.words[0].start][-40:]) and not (
        fact.text[name.words[-1].stop :].startswith((",", " and "))
    )
    last = [word for word in name.words if word.plain not in KINDS_OF_NAME][-1:]
    return any(word in missing and not word.text.isupper() for word in last) and not is_placed


def _is_mentioned(word: Word, name: Name, fact: QuotedFact) -> bool:
    if any(word.key in _vocabulary(text) for text in fact.context):
        return True
    near = plain_words(fact.sentences)
    if any(is_same_word(word.plain, other) for other in near):
        return True
    capitalised = [each.plain for each in words_in(fact.sentences) if not each.text.islower()]
    initials = "".join(each.plain[:1] for each in words_in(fact.sentences) if each.key)
    if any(is_short_for(other, name.parts) for other in capitalised) or (
        word.text.isupper() and word.plain in initials
    ):
        return True
    is_joined = len(word.plain) > 5 and word.plain in re.sub(r"[ -]", "", fact.sentences.lower())
    return is_joined or _is_written(re.sub(r"['’]s$", "", word.text), fact)


def _is_written(letters: str, fact: QuotedFact) -> bool:
    turns = [*(quote.content for quote in fact.quotes), *(text for _, text in fact.around.turns)]
    return any(letters in text for text in [*turns, *fact.around.known])


@lru_cache(maxsize=512)
def _vocabulary(text: str) -> frozenset[str]:
    return frozenset(stem(word) for word in plain_words(text) if word)


def _is_swapped(name: Name, said: Sequence[Name], rivals: Sequence[Name], fact: QuotedFact) -> bool:
    """Whether a name from elsewhere stands where the quote has another."""
    if not name.is_certain and not _is_known_as_a_name(name, fact):
        return False
    for same in (other for other in said if may_be_one(name.parts, other.parts)):
        clause = clause_around(fact.clauses, same.words[0].start, same.words[-1].stop)
        if (fact.shares(clause) - keys_of(name.words)) or keys_in(clause) <= keys_of(same.words):
            return False
    if keys_of(name.words) <= keys_in(fact.clauses) - {key for other in said for key in keys_of(other.words)}:
        return False
    is_speaker = any(may_be_one(name.parts, parts_of(quote.speaker)) for quote in fact.quotes)
    if (is_speaker and plain_words(fact.clauses) & _OWN) or any(
        _is_a_nickname(each, name, fact) for each in rivals
    ):
        return False
    return any(
        (rival.is_certain or _is_a_subject(rival, name, fact)) and _stand_alike(name, rival, fact)
        for rival in rivals
    )


def _is_a_nickname(short: Name, name: Name, fact: QuotedFact) -> bool:
    """One that a known fact gives, or "Kasia" for "Katarzyna Wrobel" where no other Kasia is known."""
    if any(short.parts[0] in parts_of(speaker) for speaker in fact.speakers):
        return False
    if len(short.parts) == 2 and short.parts[1] == name.parts[0]:  # "Tech Sam", to tell two Sams apart.
        return True
    given = re.compile(rf"(?:known as|goes by|called|nickname\w*(?: is)?|\() ?\W?{re.escape(short.text)}\b")
    if facts := [known for known in fact.around.known if short.text in known]:
        return any(name.words[0].text in known and given.search(known) for known in facts)
    return (
        len(name.words) > 1
        and short.parts[0][:2] == name.parts[0][:2]
        and len(short.text) < len(name.parts[0])
    )


def _is_a_subject(rival: Name, name: Name, fact: QuotedFact) -> bool:
    """Whether the word that opens a quote is a name, as in "Dana is" and not in "Final list"."""
    has_verb = re.match(r" (?:is|was|has|will|\w+s)\b", fact.clauses[rival.words[-1].stop :])
    return bool(has_verb or name.words[0].start == 0) and _is_known_as_a_name(rival, fact)


def _is_known_as_a_name(name: Name, fact: QuotedFact) -> bool:
    """For a word that opens a sentence: it is someone's name, or is never written in lower case."""
    if any(name.parts[0] in parts_of(speaker) for speaker in fact.speakers):
        return True
    lowered = re.compile(rf"\b{re.escape(name.text.lower())}\b")
    return not _COMMON_ENDING.search(name.parts[0]) and not any(map(lowered.search, fact.context))


def _stand_alike(name: Name, rival: Name, fact: QuotedFact) -> bool:
    """Whether both have the same word beside them, or differ in part of a name only."""
    if set(name.parts) & set(rival.parts) - KINDS_OF_NAME:
        return True
    if _is_possessive(name, fact.text) and not _is_possessive(rival, fact.clauses):
        return False  # "Acme's office" on "the office is in Leeds".
    return bool(_neighbours(name, fact.text) & _neighbours(rival, fact.clauses))


def _is_possessive(name: Name, text: str) -> bool:
    last = name.words[-1]
    return last.text.endswith(("'s", "’s")) or text[last.stop - 1 : last.stop + 1] in ("s'", "s’")


def _neighbours(name: Name, text: str) -> set[str]:
    before = words_in(re.split(r"[.!?;\n]\s", text[: name.words[0].start][-80:])[-1])
    after = words_in(re.split(r"[.!?;\n]\s", text[name.words[-1].stop :][:80])[0])
    return {
        *[f"{word.key} _" for word in before if word.key][-1:],
        *[f"_ {word.key}" for word in after if word.key][:1],
    }


def _doubt_about_order(stated: Sequence[Name], said: Sequence[Name], fact: QuotedFact) -> Doubt | None:
    """Catches "Ana reports to Ben" on "Ben reports to Ana"."""

    def links(names: Sequence[Name], text: str) -> list[tuple[Name, list[str], Name]]:
        return [
            (
                one,
                [
                    word.key or word.plain
                    for word in words_in(text[one.words[-1].stop : other.words[0].start])
                ],
                other,
            )
            for one, other in pairwise(names[:20])
        ]

    for first, between, second in links(stated, fact.text):
        if (
            between
            and not set(between) & {stem(word) for word in _MUTUAL - {"is", "was"}}
            and set(between) - _MUTUAL
        ):
            for one, link, other in links(said, fact.clauses):
                is_reversed = may_be_one(first.parts, other.parts) and may_be_one(second.parts, one.parts)
                if link == between and is_reversed and not may_be_one(first.parts, one.parts):
                    return Doubt(NAME, first.text)
    return None


def _doubt_about_identifiers(fact: QuotedFact) -> Doubt | None:
    """Catches a file or function that is nowhere, in place of one that is quoted."""
    stated = _IDENTIFIER.findall(fact.text)
    if set(_IDENTIFIER.findall(fact.clauses)) <= set(stated):
        return None
    return next((Doubt(NAME, each) for each in stated if not _is_written(each, fact)), None)


def _doubt_in_another_language(
    stated: Sequence[Name], said: Sequence[Name], fact: QuotedFact
) -> Doubt | None:
    """Only a name that is nowhere, in place of one that is quoted. German capitalises every noun."""
    if plain_words(f"{fact.text} {fact.sentences}") & _GERMAN:
        return None

    def is_among(name: Name, words: set[str]) -> bool:
        return any(is_inflected(part, word) for part in name.parts for word in words if len(word) > 2)

    if any(name.is_certain and not is_among(name, plain_words(fact.text)) for name in said):
        for name in stated:
            if name.is_certain and not any(is_among(name, plain_words(text)) for text in fact.context):
                return Doubt(NAME, name.text)
    return None
