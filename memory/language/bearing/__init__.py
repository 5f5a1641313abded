"""Checks that the words quoted for a fact bear it out.

No model is asked. Each check doubts only what plainly differs, since a true fact thrown away is a fault too.
"""

import re
from collections.abc import Sequence

from erstwhile.language.bearing.amounts import doubt_about_amounts
from erstwhile.language.bearing.clauses import keys_in, keys_of, plain_words, sentences_in, word_set
from erstwhile.language.bearing.dates import doubt_about_dates
from erstwhile.language.bearing.evidence import Doubt, Quoted, QuotedFact, Surroundings, both_ends
from erstwhile.language.bearing.name_forms import names_in
from erstwhile.language.bearing.names import doubt_about_names
from erstwhile.language.bearing.negation import NEGATION, doubt_about_negation
from erstwhile.language.bearing.replies import UNACCEPTED, doubt_about_reply, is_assent, is_refusal
from erstwhile.language.bearing.speakers import doubt_about_speaker
from erstwhile.language.numbers import stated_numbers

__all__ = ["Doubt", "Quoted", "Surroundings", "doubt_about", "doubt_about_task"]

UNRELATED = "the quote says nothing of it"
TOO_LONG = "too long to check"

# Each part of a fact is compared with each part of its quotes. A fact is one sentence, so this is ample.
_LONGEST = 1_500

_POINTERS = word_set("it that this those these them one there he she they him her back same")
_NOT_YET = re.compile(r"\b(?:(?:has|have|had|did)(?: not|n['’]?t)|yet|still|forget|forgot)\b", re.IGNORECASE)
_CHECKS = (
    doubt_about_reply,
    doubt_about_speaker,
    doubt_about_dates,
    doubt_about_amounts,
    doubt_about_names,
    doubt_about_negation,
)


def doubt_about(text: str, quotes: Sequence[Quoted], around: Surroundings) -> Doubt | None:
    """Why the quotes, given in the order said, don't bear the fact out, if they plainly don't."""
    if len(text) > _LONGEST:
        return None if any(text == quote.sentence for quote in quotes) else Doubt(TOO_LONG, "")
    telling = [quote for quote in quotes if _has_substance(quote)]
    if not telling:
        return Doubt(UNRELATED, "")
    if any(quote.role == "user" for quote in quotes) and all(quote.role != "user" for quote in telling):
        return Doubt(UNACCEPTED, "")
    fact = _with_what_is_answered(QuotedFact(text, telling, around))
    if _is_unrelated(fact):
        return Doubt(UNRELATED, "")
    return next((doubt for check in _CHECKS if (doubt := check(fact))), None)


def doubt_about_task(
    text: str, quotes: Sequence[Quoted], around: Surroundings, *, is_open: bool
) -> Doubt | None:
    """A task keeps its wording when it is over, or "still hasn't" been done, so those negations are no fault."""
    doubt = doubt_about(text, quotes, around)
    is_undone = any(_NOT_YET.search(quote.sentence) for quote in quotes)
    return None if doubt and doubt.reason == NEGATION and (is_undone or not is_open) else doubt


def _has_substance(quote: Quoted) -> bool:
    """Words such as "the" have none, but "No" and "I do" have as a reply."""
    if keys_in(quote.words) or stated_numbers(quote.words):
        return True
    is_whole = plain_words(quote.words) == plain_words(quote.clause)
    return is_whole or is_assent(quote.words) or (is_refusal(quote.words) and is_refusal(quote.sentence))


def _with_what_is_answered(fact: QuotedFact) -> QuotedFact:
    """A bare "Yes" means what it answers, so the sentence most like the fact is read as if it were quoted."""
    reply = fact.quotes[0]
    if len(fact.quotes) > 1 or fact.shares(reply.sentence):
        return fact
    if not (is_assent(reply.sentence) or is_refusal(reply.sentence)):
        return fact
    asked = [
        Quoted(sentence, 0, len(sentence), "user" if speaker else "assistant", speaker, reply.said_on)
        for speaker, turn in fact.around.turns
        for sentence in sentences_in(both_ends(turn))
    ]
    best = max(asked, key=lambda quote: len(fact.shares(quote.content)), default=None)
    return QuotedFact(fact.text, [best, reply], fact.around) if best and fact.shares(best.content) else fact


def _is_unrelated(fact: QuotedFact) -> bool:
    """A short fact may share no word with its quote, as "is vegetarian" shares none with "no meat"."""
    said = {key[:4] for key in keys_in(fact.sentences)}
    if not fact.in_english or said & {key[:4] for key in fact.keys}:
        return False
    if stated_numbers(fact.text) & stated_numbers(fact.sentences):
        return False
    if all(_says_nothing_alone(quote.sentence) for quote in fact.quotes):
        return True
    stated = fact.keys - {key for name in names_in(fact.text) for key in keys_of(name.words)}
    if len(stated) < 3:
        return False
    is_completed = 2 * len(stated & {key for text in fact.context for key in keys_in(text)}) >= len(stated)
    if plain_words(fact.sentences) & _POINTERS:
        return not is_completed and not any(stated & keys_in(quote.nearby) for quote in fact.quotes)
    return not (is_completed and len(said) <= 3)


def _says_nothing_alone(sentence: str) -> bool:
    is_request = sentence.endswith("?") and not plain_words(sentence) & {"i", "my", "we", "our"}
    return is_request or (len(keys_in(sentence)) <= 1 and is_assent(sentence))
