"""Whether quotes bear a fact out."""

import random
import re
from datetime import date
from pathlib import Path

import pytest

from erstwhile.language.bearing import Quoted, Surroundings, doubt_about

TODAY = date(2026, 3, 4)


def conversation(lines):
    quotes, turns, known = [], [], []
    for who, marked in (line.split(": ", 1) for line in lines):
        speaker, content = None if who.islower() else who, re.sub("[«»]", "", marked)
        if who == "known":
            known.append(content)
            continue
        turns.append((speaker, content))
        if "«" in marked:
            span = marked.index("«"), marked.index("»") - 1
            quotes.append(Quoted(content, *span, "user" if speaker else who, speaker, TODAY))
    return quotes, Surroundings(turns, known)


def readings(sign):
    for block in (Path(__file__).parent / "data" / "readings.txt").read_text().split("\n\n")[1:]:
        lines = block.splitlines()
        said = conversation(line for line in lines if line[0] not in "+-")
        yield from (pytest.param(line[2:], *said, id=line[2:]) for line in lines if line[0] == sign)


@pytest.mark.parametrize(("fact", "quotes", "around"), list(readings("+")))
def test_a_true_reading_passes(fact, quotes, around):
    assert doubt_about(fact, quotes, around) is None


@pytest.mark.parametrize(("fact", "quotes", "around"), list(readings("-")))
def test_a_misreading_is_doubted(fact, quotes, around):
    assert doubt_about(fact, quotes, around) is not None


def test_a_doubt_keeps_the_words_at_fault_out_of_its_reason():
    doubt = doubt_about("The price is $400 a seat.", *conversation(["user: «We'll charge $40 a seat»."]))
    assert (doubt.reason, doubt.detail) == ("a number is not in the quote", "400")


def test_a_fact_without_quotes_is_doubted():
    assert doubt_about("The price is $40.", [], Surroundings()) is not None


def test_a_statement_bears_itself_out():
    for case in readings("+"):
        fact = case.values[0]
        assert doubt_about(fact, *conversation([f"user: «{fact}»"])) is None, fact


def test_no_text_breaks_the_check():
    pieces = """not no I my The user 's Dana May Friday 0 1 31 9999 0000 1e9 2.5 1,000 24:00 ½ ² ٣ $ % k million half
        a and . , ? ( ) ` - ago years until week of 万 не İ \u0301 ß [erased] first point""".split()
    pieces += ["\n", "9" * 70]
    chance = random.Random(1)
    for _ in range(1500):
        fact, said = (
            chance.choice([" ", ""]).join(chance.choices(pieces, k=chance.randint(1, 9))) for _ in "ab"
        )
        start = chance.randrange(len(said))
        quote = Quoted(
            said, start, chance.randint(start + 1, len(said)), "user", chance.choice([None, "Dana"]), TODAY
        )
        doubt = doubt_about(fact, [quote], Surroundings([("Bo", said)]))
        assert doubt is None or doubt.reason


def test_a_fact_too_long_to_check_passes_only_word_for_word():
    said = "We sell " + "nuts and bolts and " * 100 + "washers."
    assert doubt_about(said, *conversation([f"user: «{said}»"])) is None
    assert (
        doubt_about(said.replace("sell", "buy"), *conversation([f"user: «{said}»"])).reason
        == "too long to check"
    )
