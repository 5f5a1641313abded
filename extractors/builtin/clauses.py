"""Cuts a sentence into parts that each make one statement, so that replacing one hides no other."""

import re
from collections.abc import Iterator

from erstwhile.extractors.builtin import cues, lexicon
from erstwhile.extractors.builtin.grammar import Clause, is_past_form, parse
from erstwhile.extractors.builtin.prose import Span

_JOINT = re.compile(r"[;:] +| [-–—] |—|, +(?:(?:and|but|so|then) +)?| (?:and|but|so) ")
_PREAMBLE = re.compile(
    r"[^,:]{1,60}[,:] +|(?:(?:after|before|for|in|at|on|as of|since|these) [\w ]{1,30}?(?= (?:i|we)\b)|"
    r"now|actually|lately|recently|currently|today|yesterday|tomorrow|usually|"
    r"(?:last|this|next|on) \w+|from (?:now on|today)|at least|(?:in|for) \w+(?= (?:it|he|she|they|my|our|the)\b)|"
    r"[\w ]{1,30} (?:decided|agreed)(?: that|(?= (?:the|we|our)\b))) +",
    re.IGNORECASE,
)
_NO_SUBJECT = re.compile(
    r"(?i)(?:(?:just|finally|already) )?(\w+) (?:the|my|our|an?|on|up|(?:\w+ ){1,3}(?:to|as))\b"
)


def without_lead_in(span: Span) -> Span:
    lead_in = cues.LEAD_IN.match(span.text)
    return span.cut(lead_in.end() if lead_in else 0)


def main_clause(text: str) -> Clause | None:
    """Looks past openings such as "For the audit," and "Last week"."""
    at = without_lead_in(Span(0, text)).start
    for _ in range(3):
        preamble = _PREAMBLE.match(text, at)
        is_adverb = preamble and not preamble[0].rstrip().endswith((",", ":"))
        if not is_adverb and (clause := parse(text[at:], at)):
            return clause
        if not preamble:
            break
        at = without_lead_in(Span(0, text).cut(preamble.end())).start
    return None


def spoken_clause(text: str) -> Clause | None:
    """The main clause, also where the speaker left out "I", as in "Just signed the lease"."""
    verb = opening[1].lower() if (opening := _NO_SUBJECT.match(text)) else ""
    if is_past_form(verb) or (verb.endswith("ing") and cues.CHANGES.match(verb)):
        return parse(f"I {text}", -len("I "))
    return main_clause(text)


def clauses(sentence: Span) -> Iterator[Span]:
    rest, at = without_lead_in(sentence), 0
    while joint := _JOINT.search(rest.text, at):
        left, right = rest.cut(0, joint.start()), without_lead_in(rest.cut(joint.end()))
        if _parts_at(left.text, joint[0].strip(), right.text):
            yield left
            rest, at = right, 0
        else:
            at = joint.end()
    if rest.text:
        yield rest


def _parts_at(left: str, joint: str, right: str) -> bool:
    opening = left.partition(" ")[0].lower()
    if re.search(r"\bbetween (?!.* and )", left) or left.count('"') % 2 or left.count("(") > left.count(")"):
        return False
    if cues.QUESTION.match(right) and joint != "and":
        return True
    if (opening in lexicon.SUBORDINATORS and not cues.QUESTION.match(left)) or (
        cues.FORMERLY.search(left) and joint != ";"
    ):
        return False  # "I used to, but now" is one statement.
    next_part = _JOINT.split(right, maxsplit=1)[0]
    is_short = len(next_part.split()) <= 2 and next_part.islower() and joint != ","
    if not (clause := main_clause(next_part) or (main_clause(right) if is_short else None)):
        return False
    is_pronoun = clause.subject[0] in lexicon.PRONOUNS
    if spoken_clause(left):
        # A bare noun may only be the next of a list.
        is_marked = (
            clause.subject[0] in lexicon.DETERMINERS
            or right[0].isupper()
            or (joint == ", and" and ", " not in left)
        )
        is_finite = not {"is", "has", "will"}.isdisjoint([*clause.helpers, clause.verb])
        return (
            is_pronoun
            or is_finite
            or joint not in (",", "and", ", and")
            or (is_marked and (joint != "and" or not is_past_form(clause.verb)))
        )
    return joint == ", so" or (
        len(left.split()) >= 3
        and opening not in lexicon.PREPOSITIONS
        and (is_pronoun or joint not in (",", "and"))
    )


def task_of(text: str) -> str | None:
    """What is to be done, from its verb on."""
    if reminder := cues.REMINDS.match(text):
        return text[reminder.end() :].lstrip(": ")
    if not (clause := main_clause(text)) or clause.is_negated or "longer" in clause.helpers:
        return None
    if duty := cues.TO_DO.match(text, clause.verb_start):
        return text[duty.end() :].strip() if clause.is_own and "will" not in clause.helpers else None
    is_promise = {"will", "must"} & set(clause.helpers) and "be" not in clause.helpers
    return text[clause.verb_start :] if is_promise else None
