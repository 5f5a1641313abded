"""Finding a quote in its turn."""

import random

from erstwhile.language.quoting import find_quote


def test_a_quote_is_found_whatever_its_case_spacing_and_marks():
    chance = random.Random(1)
    for _ in range(200):
        words = [f"{chance.choice(['İz', 'it’s', 'ΟΔΟΣ', 'a–b', 'Да'])}{n}x" for n in range(8)]
        spaced = [word + chance.choice([" ", "  ", "\n\n ", "\t"]) for word in words]
        first, last = sorted(chance.sample(range(9), 2))
        quote = " ".join(words[first:last]).replace("’", "'").replace("–", "-").upper()
        assert find_quote(quote, "".join(spaced)) == "".join(spaced[first:last]).strip()


def test_a_quote_never_cuts_a_number():
    assert find_quote("5 mg", "It is 2.5 mg.") is None
    assert find_quote("5 mg", "It was 2.5 mg, and is 5  MG.") == "5  MG"
