"""Tells whether a later statement says that an earlier one has ended."""

import re

from erstwhile.extractors.builtin import cues, lexicon
from erstwhile.extractors.builtin.reading import Reading, topic_of
from erstwhile.extractors.builtin.values import content_of, first_phrase, undated
from erstwhile.language.terms import terms

_CONTRAST = re.compile(r",? but\b|;")
_PARTICLE = re.compile(r"^ (?:as(?: an?)?|from)\b| (?:away|for good)\b")
_FRAMING = frozenset(terms("think thought idea big huge used find found myself grown started"))


def ends(old: Reading, new: Reading) -> bool:
    if old.statement.occurred_at or not old.clause or not new.clause:
        return False
    if old.statement.kind == "preference" and old.clause.is_own:
        return new.clause.is_own and _ends_taste(old, new)
    if old.says(cues.ENDS, cues.NO_LONGER, cues.HISTORY, cues.NEGATES) or not (ended := _ended(new)):
        return False
    held = topic_of(old.claim)
    if new.subject and not topic_of(new.subject) <= old.around:
        return False
    is_possession = old.verb == "have" and old.subject.startswith("our ")
    if old.subject and not is_possession and not old.head <= new.words | lexicon.MEASURES:
        return False  # "I sold my car" doesn't end "my sister's car is red" or "the car park is full".
    is_covered = len(ended - old.around) <= (len(ended & held) >= 2) and bool(ended & held - lexicon.EVERYDAY)
    return (
        is_covered
        and old.owners <= new.words
        and new.owners <= old.around
        and not _lists_more(old.claim, new)
    )


def _ended(new: Reading) -> set[str]:
    """The words for what is over."""
    clause, claim = new.clause, new.claim
    if not clause:
        return set()
    verb_start = clause.verb_start
    if (
        (ending := cues.ENDS.match(claim, verb_start))
        and not clause.is_negated
        and "will" not in clause.helpers
    ):
        rest = first_phrase(undated(_PARTICLE.sub("", claim[ending.end() :]), new.statement.said_at.date()))
        is_one_of_several = re.match(r" (?:an?|some|one|\d+|by|at|for|to|up)\b", rest) and clause.is_own
        is_of_object = clause.is_own or rest.startswith((" the ", " my ", " our "))
        return set() if is_one_of_several else topic_of(rest if is_of_object else new.subject)
    if "longer" in clause.helpers or (clause.is_negated and new.says(cues.NO_LONGER)):
        return topic_of(f"{new.subject} {first_phrase(claim[verb_start:])}")
    return set()


def _lists_more(phrase: str, new: Reading) -> bool:
    """ "I gave up tennis" leaves half of "I play tennis and golf" true."""
    items = [content_of(item) for item in re.split(r" and | or ", phrase)]
    return len(items) > 1 and any(item and not item & new.words for item in items)


def _taste(text: str) -> tuple[bool, str] | None:
    """Whether something is liked, and the words for it."""
    found = [match for cue in (cues.DISLIKES, cues.LIKES) if (match := cue.search(text))]
    if not (first := min(found, key=lambda match: match.start(), default=None)):
        return None
    is_liked = (first.re is cues.LIKES) != bool(cues.NEGATES.search(text[: first.end()]))
    return is_liked, first_phrase(text[first.end() :])


def _object(phrase: str) -> set[str]:
    return content_of(cues.LIKES.sub("", phrase)) - _FRAMING - lexicon.OPINIONS


def _tastes(reading: Reading) -> tuple[tuple[bool, str] | None, tuple[bool, str] | None]:
    """What was felt once, and what is felt now."""
    if not (former := cues.FORMERLY.search(reading.text)):
        return None, _taste(reading.claim)
    then, now, *_ = [*_CONTRAST.split(reading.text[former.start() :], maxsplit=1), ""]
    was = _taste(then) or (True, first_phrase(then.partition(" to ")[2]))
    if re.search(r"\bstill\b", now):
        return None, was
    present = _taste(now)
    is_of_another = (
        present and _object(present[1]) and not re.match(r" (?:his|her|their|its|them|it)\b", present[1])
    )
    return was, present if is_of_another else (not was[0], was[1])


def _ends_taste(old: Reading, new: Reading) -> bool:
    if not (held := _tastes(old)[1]) or _lists_more(held[1], new):
        return False
    was, now = _tastes(new)
    liked = _object(held[1])
    if was and was[0] == held[0] and _is_one_thing(liked, _object(was[1]), old, new):
        return True
    return bool(now and now[0] != held[0] and liked and _object(now[1]) == liked) or bool(
        now
        and now[0] != held[0]
        and new.says(cues.NO_LONGER)
        and _is_one_thing(liked, _object(now[1]), old, new)
    )


def _is_one_thing(liked: set[str], named: set[str], old: Reading, new: Reading) -> bool:
    """Either may say more than the other, as "Ray's films" does than "Ray", but they may not each."""
    shared = liked & named
    is_name = any(value.type == "name" and value.terms <= shared for value in (*old.values, *new.values))
    return bool(shared - lexicon.EVERYDAY) and (
        is_name or named <= old.around or (liked <= named and len(shared) > 1)
    )
