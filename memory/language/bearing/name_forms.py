"""Finds the names in a sentence, and tells whether two ways to write a name may mean the same."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from rapidfuzz.distance import OSA

from erstwhile.language.bearing.clauses import Word, word_set, words_in
from erstwhile.language.dates import WEEKDAYS
from erstwhile.language.numbers import stated_numbers
from erstwhile.language.word_classes import MONTHS

# What a name may be completed with from general knowledge.
KINDS_OF_NAME = word_set(
    """inc ltd llc gmbh corp co company group partners university college school hospital bank city street road
    avenue island islands park airport cloud code day eve"""
)
_NO_NAMES = word_set(
    """mr mrs ms dr prof sir am pm usd eur gbp chf inr jpy kb mb gb yes yeah yep ok okay oh well please
    thanks sorry hi hey hello fine great good sure right maybe let assistant today tomorrow yesterday"""
) | {name for day in WEEKDAYS for name in (day, f"{day}s")}
# Forms of one name that their letters don't give away.
_VARIANTS = [
    set(group.split("/"))
    for group in """robert/bob/bobby/rob william/bill/billy/liam richard/dick/rick margaret/peggy/meg/maggie
    elizabeth/liz/beth/betty/lizzie james/jim/jimmy john/jack michael/mike/mick katherine/catherine/kate/katie
    edward/ted/ned/eddie theodore/ted anthony/tony andrew/drew/andy thomas/tom joseph/joe charles/chuck/charlie
    henry/harry/hank david/dave stephen/steven/steve nicholas/nick rebecca/becky jacob/jake susan/sue
    alexander/alexandra/sasha jose/pepe francisco/paco netherlands/dutch/holland france/french spain/spanish
    uk/britain/british/england/english/kingdom us/usa/america/american/states switzerland/swiss wales/welsh
    denmark/danish poland/polish ireland/irish greece/greek finland/finnish norway/norwegian scotland/scottish
    portugal/portuguese kubernetes/k8s javascript/js typescript/ts postgresql/pg/psql christmas/xmas""".split()
]
_PLACE_ENDING = re.compile(r"(?<=\w{4})(?:ian|ean|an|ese|ish|ium|ey|en|ia|[aeioy])$")


@dataclass(frozen=True)
class Name:
    words: Sequence[Word]
    is_certain: bool  # A single word that opens a sentence has a capital anyway.

    @property
    def text(self) -> str:
        return " ".join(re.sub(r"['’]s$", "", word.text) for word in self.words)

    @property
    def parts(self) -> list[str]:
        return [word.plain for word in self.words]


def names_in(text: str) -> list[Name]:
    """Runs of capitalised words."""
    runs: list[list[Word]] = []
    for word in words_in(text):
        if not _may_be_a_name(word):
            continue
        last = runs[-1][-1] if runs else None
        if last and text[last.stop : word.start] in (" ", "-") and not re.search(r"['’]s$", last.text):
            runs[-1].append(word)
        else:
            runs.append([word])
    return [
        Name(run, len(run) > 1 or not run[0].text[1:2].islower() or not _opens_a_sentence(text, run[0]))
        for run in runs
        if len(run) > 1 or not _is_a_month(text, run[0])
    ]


def _may_be_a_name(word: Word) -> bool:
    return (
        bool(word.key)
        and len(word.plain) > 1
        and word.text[0].isalpha()
        and word.text != word.text.lower()
        and word.plain not in _NO_NAMES
        and not (word.text.isalpha() and stated_numbers(word.text))
    )


def _is_a_month(text: str, word: Word) -> bool:
    is_short = word.plain in [month[:3] for month in MONTHS["en"]] or word.plain == "sept"
    return word.plain in MONTHS["en"] or (
        is_short and any(map(str.isdigit, text[max(0, word.start - 3) : word.stop + 3]))
    )


def _opens_a_sentence(text: str, word: Word) -> bool:
    before = text[max(0, word.start - 8) : word.start].rstrip(" \"“'*`(¿¡-")
    return not before or (before[-1] in ".!?:\n" and not re.search(r"\b(?:Dr|Mrs?|Ms)\.$", before))


def is_same_word(one: str, other: str) -> bool:
    """Allows for a short form, a typing slip, a plural, and "Italian" for "Italy". Both are plain."""
    if one == other:
        return True
    short, long = sorted((one, other), key=len)
    if short[:1] == long[:1] and (
        (len(short) >= 3 and long.startswith(short))
        or (len(short) >= 6 and OSA.distance(short, long, score_cutoff=1) <= 1)
        or (len(short) >= 5 and _PLACE_ENDING.sub("", short) == _PLACE_ENDING.sub("", long))
    ):
        return True
    return any(one in group and other in group for group in _VARIANTS)


def is_inflected(one: str, other: str) -> bool:
    """For languages that change the ends of words."""
    shared = max(2, min(len(one), len(other)) - 2, max(len(one), len(other)) - 4)
    return one[:shared] == other[:shared]


def is_short_for(short: str, parts: Sequence[str]) -> bool:
    """Initials, as "NYC" and "D.W." are, or a pet form, as "Immy" is of "Imogen"."""
    if len(parts) > 1 and len(short) > 1 and short in "".join(part[0] for part in parts):
        return True
    is_pet_form = len(short) <= 5 and short.endswith(("y", "ie", "s", "z")) and len(short) < len(parts[0])
    return is_pet_form and short[:2] == parts[0][:2]


def may_be_one(some: Sequence[str], others: Sequence[str]) -> bool:
    """Whether two names may be one's: "Dana" and "Dana Whitfield" may, two Daniels with surnames may not."""
    short, long = sorted((some, others), key=len)
    if not short:
        return False
    if len(short) == 1 and (is_short_for(short[0], long) or is_short_for(long[0], short)):
        return True
    return all(any(is_same_word(part, other) for other in long) or is_short_for(part, long) for part in short)


def parts_of(name: str | None) -> list[str]:
    return [word.plain for word in words_in(name or "") if word.plain not in _NO_NAMES]
