"""Tells whether a later statement says that a task is done, off or put off."""

from typing import Literal

from erstwhile.extractors.builtin import cues
from erstwhile.extractors.builtin.clauses import task_of
from erstwhile.extractors.builtin.reading import Reading
from erstwhile.extractors.builtin.values import content_of, first_phrase, undated
from erstwhile.language.terms import terms

Outcome = Literal["done", "dropped", "postponed"]


def outcome_of(task: Reading, new: Reading) -> Outcome | None:
    """A statement must name both the work and what it is done to."""
    verb, _, rest = undated(task_of(task.claim) or "", task.statement.said_at.date()).partition(" ")
    things = content_of(first_phrase(rest))
    names_work, named = not new.words.isdisjoint(terms(verb)), things & new.words
    if not named or not new.clause or len(named) < len(things) * (0.5 if names_work or new.second else 0.66):
        return None
    told = cues.FINISHED.sub(
        "", first_phrase(undated(new.claim[new.clause.rest_start :], new.statement.said_at.date()))
    )
    if things - named and content_of(told) - task.around:
        return None  # "The Acme invoice" is not "the Globex invoice".
    if new.statement.kind == "action_item":
        is_same = bool(new.second) or (names_work and named == things and content_of(told) <= task.words)
        return "postponed" if is_same and new.statement.due not in (None, task.statement.due) else None
    if new.says(cues.NOT_NEEDED) and (names_work or named == things):
        return "done" if new.says_nearby(cues.FINISHED, cues.ALREADY) else "dropped"
    if new.says(cues.NEGATES, cues.HISTORY, cues.UNFINISHED) or "will" in new.clause.helpers:
        return None
    is_passive = not new.clause.is_own and not new.clause.verb.endswith(("s", "ing"))
    did_it = new.clause.root in terms(verb) and (new.clause.is_past or is_passive)
    is_finished = new.says_nearby(cues.FINISHED) if new.clause.is_past else new.says(cues.FINISHED)
    return "done" if did_it or is_finished else None
