"""Checks a fact's numbers, units and times of day against its quotes."""

import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import lru_cache

from erstwhile.language.bearing.clauses import keys_in
from erstwhile.language.bearing.dates import without_dates
from erstwhile.language.bearing.evidence import Doubt, QuotedFact
from erstwhile.language.bearing.units import (
    CURRENCIES,
    Amount,
    amounts_in,
    clock_times,
    periods_in,
    possible_times,
    uncounted_amounts,
)

NUMBER = "a number is not in the quote"
UNIT = "a unit is not the quote's"

_IMPLIED = {
    1: r"an?|once|single|only|\w+ly|every|each",
    2: r"couple|pair|both|twins?|double\w*|other|another|again|bi-?\w+ly|fortnight\w*",
    0: r"no|none|free|nothing",
    3: r"triple\w*|quarterly",
    12: r"noon|midday|midnight",
    100: r"all|full|fully",
}
# These are as often turns of phrase as counts: "one of her clients", "a second dog".
_WEAK = frozenset(["one", "first", "second", "half"])
_STEP = re.compile(r"\b(?:more|another|added|extra|fewer|less|plus|minus|left|to go|by)\b", re.IGNORECASE)
_LONG_DIGITS = re.compile(r"\d(?:[ ().-]{0,2}\d){6,24}")


def doubt_about_amounts(fact: QuotedFact) -> Doubt | None:
    text = without_dates(fact.text, fact)
    for match, readings in clock_times(text):
        if not _is_time_given(readings, fact):
            return Doubt(NUMBER, match[0])
        text = text.replace(match[0], " " * len(match[0]), 1)
    text = _without_regrouped_digits(text, fact.sentences)
    stated, said = amounts_in(text), [*_amounts_of(fact.clauses), *uncounted_amounts(fact.clauses)]
    unused = _unused(fact)
    for amount in stated:
        written = text[amount.number.start : amount.number.stop]
        if same := [other for other in said if amount.equals(other)]:
            if _counts_something_else(amount, same, said):
                return Doubt(NUMBER, written)
            if _is_foreign_currency(amount, same, fact):
                return Doubt(UNIT, written)
        elif any(other.number.value == amount.number.value for other in _amounts_of(fact.clauses)):
            return Doubt(UNIT, written)
        elif not _is_from_elsewhere(amount, text, unused, fact):
            return Doubt(NUMBER, written)
    return _doubt_about_period(fact)


def _is_time_given(readings: set[int], fact: QuotedFact) -> bool:
    if readings & possible_times(fact.sentences):
        return True
    if any(clock_times(fact.clauses)):
        return any(times & possible_times(fact.text) for _, times in clock_times(fact.clauses)) and any(
            readings & possible_times(text) for text in fact.context
        )
    return not fact.in_english or any(readings & possible_times(text) for text in fact.context)


def _without_regrouped_digits(text: str, said: str) -> str:
    """Blanks telephone numbers and the like, whose digits may be grouped in another way."""
    runs = {re.sub(r"\D", "", run) for run in _LONG_DIGITS.findall(said)}
    return _LONG_DIGITS.sub(
        lambda run: (
            " " * len(run[0])
            if re.sub(r"\D", "", run[0]) in runs and (run[0].count(".") != 1 or run[0] in said)
            else run[0]
        ),
        text,
    )


def _unused(fact: QuotedFact) -> list[Amount]:
    """The numbers of the quotes that the fact leaves out. One of them may be what it misread."""
    stated = amounts_in(fact.text)
    quoted = without_dates("\n\n".join(quote.words for quote in fact.quotes), fact)
    return [
        amount
        for amount in amounts_in(quoted)
        if not any(amount.equals(other) for other in stated)
        and quoted[amount.number.start : amount.number.stop].lower() not in _WEAK
    ]


def _counts_something_else(amount: Amount, same: Sequence[Amount], said: Sequence[Amount]) -> bool:
    """As "2 cats" does, on "3 cats and 2 dogs"."""

    def is_alike(other: Amount) -> bool:
        return bool(amount.units & other.units or (amount.noun == other.noun and keys_in(amount.noun)))

    return all(keys_in(other.noun) and not other.units and not is_alike(other) for other in same) and any(
        is_alike(other) and other.number.value != 1 for other in said
    )


def _is_foreign_currency(amount: Amount, same: Sequence[Amount], fact: QuotedFact) -> bool:
    """A bare number may be given a currency, unless the conversation only uses others."""
    if not amount.kinds or not amount.kinds <= CURRENCIES or any(other.units for other in same):
        return False
    used = {kind for other in _amounts_around(fact) for kind in other.kinds} & CURRENCIES
    return bool(used) and not used & amount.kinds


def _is_from_elsewhere(amount: Amount, text: str, unused: Sequence[Amount], fact: QuotedFact) -> bool:
    """Whether a number that no quoted clause has may still be right."""
    number = amount.number
    rivals = [other for other in unused if not (amount.kinds and other.kinds) or amount.kinds & other.kinds]
    if _is_part_of_a_name(text, number.start, number.stop, fact) or _is_worked_out(amount, unused, fact):
        return True
    if not fact.in_english:
        year = fact.quotes[-1].said_on.year
        scaled = {other.number.value * 10**power for other in rivals for power in (3, 6, 9)}
        is_scaled = number.value in scaled and any(
            other.noun[:3] in ("mil", "tau", "тыс") for other in rivals
        )
        return not rivals or is_scaled or abs(number.value - year) <= 1
    if rivals:
        return False
    if text[number.start : number.stop].lower() in _WEAK or _is_implied(number.value, fact.sentences):
        return True
    return any(amount.equals(other) for other in _amounts_around(fact))


def _is_part_of_a_name(text: str, start: int, stop: int, fact: QuotedFact) -> bool:
    """As in "SOC 2" or "k8s", written so elsewhere, where the quote has no other number in that place."""
    lead = re.search(
        r"(?:\b[A-Za-z]{1,20}|(?<!^)\b\w{0,20}[A-Z]\w{0,20}[ -])$", text[max(0, start - 42) : start]
    )
    if not lead or re.search(rf"{re.escape(lead[0])}\d", fact.clauses, re.IGNORECASE):
        return False
    name = re.compile(rf"{re.escape(lead[0] + text[start:stop])}(?!\d)", re.IGNORECASE)
    return any(name.search(passage) for passage in fact.context)


def _is_worked_out(amount: Amount, unused: Sequence[Amount], fact: QuotedFact) -> bool:
    """50% for "half", 80,000 for "make it 80" in talk of thousands, or a total after "two more"."""
    value, said = amount.number.value, [other.number.value for other in _amounts_of(fact.clauses)]
    if "share" in amount.kinds and value / 100 in said:
        return True
    is_large = any(value / 10 <= other.number.value <= value * 10 for other in _amounts_around(fact))
    if is_large and {value / 10**3, value / 10**6} & {
        other.number.value for other in unused if not other.units
    }:
        return True
    if not _STEP.search(fact.clauses):
        return False
    earlier = {other.number.value for other in _amounts_around(fact) if other.noun == amount.noun}
    return any({value - step, value + step} & earlier for step in said if step)


def _is_implied(value: Decimal, said: str) -> bool:
    if value > 100 or value % 1:
        return False
    if (words := _IMPLIED.get(int(value))) and re.search(rf"\b(?:{words})\b", said, re.IGNORECASE):
        return True
    listed = len(re.findall(r",(?! and)|\band\b", said)) + 1
    return " and " in said and 2 <= value <= listed <= value + 1


def _amounts_around(fact: QuotedFact) -> Iterable[Amount]:
    return (amount for text in fact.context for amount in _amounts_of(text))


@lru_cache(maxsize=512)
def _amounts_of(text: str) -> Sequence[Amount]:
    return amounts_in(text)


def _doubt_about_period(fact: QuotedFact) -> Doubt | None:
    stated, said = periods_in(fact.text), periods_in(fact.clauses)
    if stated and said and not stated.keys() & said.keys():
        return Doubt(UNIT, next(iter(stated.values())))
    return None
