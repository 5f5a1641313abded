"""Which words give an erased fact away. Nothing here touches storage."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from enum import Enum, auto

from erstwhile.language.terms import terms
from erstwhile.language.word_classes import MONTHS

_ACKNOWLEDGING = frozenset(
    terms(
        """got noted note ok okay sure yes yeah right thanks thank great good understood confirmed done will
        remember saved updated erased user now currently"""
    )
)
_EVERYDAY = _ACKNOWLEDGING | frozenset(
    terms(
        " ".join(MONTHS["en"])
        + """ monday tuesday wednesday thursday friday saturday sunday today tomorrow yesterday tonight morning
        afternoon evening night day week weekend month year hour minute time daily weekly monthly date pm
        one two three four five six seven eight nine ten first second third last next half every each many much
        few less lot bit new old big small long short high low early late soon still already always never often
        usually sometimes ever yet since until back away off out up down over under around between without per
        really actually maybe please well even else instead rather however anyway hello hi hey sorry bad best
        better nice fine true whole main another something anything everything nothing someone anyone everyone
        should must might shall cannot won add agree allow ask base become begin bring buy call change check choose
        come continue decide end expect feel find finish follow get give go happen hear help hold hope keep know
        learn leave let like live look love make mean meet mention move need open pay plan prefer put read run
        say see seem send set share show speak start stay stop switch take talk tell think try turn use wait
        want work write thing way part place people team question idea point case kind fact name number word
        assistant"""
    )
)
_AMOUNT = re.compile(r"[$€£¥₽₹]\d[\d.,]*(?<![.,])|(?<![\d.,])\d[\d.,]*%")
_COMMON_NUMBER = re.compile(r".{1,2}|100|(?:19|20)\d\d")


def telling(found: Iterable[str]) -> set[str]:
    """The terms that mean something on their own: not "night" or "2", but "Leeds", "dog" and "4921"."""
    return {
        term
        for term in found
        if (not _COMMON_NUMBER.fullmatch(term) if term[0].isdigit() else term not in _EVERYDAY)
        and len(term) > (2 if term.isascii() else 1)
    }


class Nearness(Enum):
    ECHO = auto()  # The turn that stated the fact, or one that answers it.
    SESSION = auto()
    ELSEWHERE = auto()


@dataclass(frozen=True)
class Secret:
    stated: frozenset[str]
    own: frozenset[str]  # What is blanked where the fact is restated.
    telling: frozenset[str]  # What is blanked anywhere in its session.
    amounts: frozenset[str]

    @classmethod
    def of(cls, fact: str, also_said: str, held: Collection[str]) -> "Secret":
        """`held` are the terms that surviving facts state, which aren't this one's to take."""
        stated = frozenset(terms(fact)) - _ACKNOWLEDGING
        alone = frozenset(term for term in telling([*stated, *terms(also_said)]) if term not in held)
        own = stated - (telling(stated) - alone) if stated & alone else stated
        amounts = {amount for amount in _AMOUNT.findall(fact) if not all(t in held for t in terms(amount))}
        return cls(stated, own, alone, frozenset(amounts))

    def given_away_by(self, sentence: str, said: set[str], nearness: Nearness) -> set[str]:
        """The terms to blank in a sentence, whose terms are `said`."""
        shared = said & self.stated
        is_whole, is_telling = shared == self.stated, bool(shared & self.telling)
        if nearness == Nearness.ELSEWHERE:
            restates = len(shared) >= max(2, 0.75 * len(self.stated)) and (is_whole or is_telling)
            return said & (self.own | self.telling) if restates else set()
        restates = len(shared) >= max(2, len(self.stated) * (0.5 if is_telling else 0.75))
        if nearness == Nearness.ECHO:
            restates |= said <= self.stated | _ACKNOWLEDGING and (
                is_whole or self.own != self.stated or any(term[0].isdigit() for term in shared)
            )
        amounts = self.amounts.intersection(_AMOUNT.findall(sentence))
        return said & (self.telling | (self.own if restates else set()) | set(terms(" ".join(amounts))))
