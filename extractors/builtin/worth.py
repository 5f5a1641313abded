"""Judges whether a clause stands alone and is worth keeping, and as which kind of fact.

What people tell an assistant is mostly meant to be known, so less is asked of it than of their chat.
"""

import re
from collections.abc import Sequence
from datetime import date

from erstwhile.core.kinds import Kind
from erstwhile.extractors.builtin import cues, lexicon
from erstwhile.extractors.builtin.clauses import spoken_clause, task_of
from erstwhile.extractors.builtin.grammar import Clause
from erstwhile.extractors.builtin.values import content_of, first_phrase, undated, values_in
from erstwhile.language.dates import dates_in
from erstwhile.language.terms import stem, terms

_OTHER_SCRIPT = re.compile(r"[\u0370-\u1dff\u3040-\ud7af]")
_ORDER_LEAD = re.compile(r"(?i)^(?:let['’]?s|they(?:['’]?ve| have)?) ")


def kind_of(text: str, today: date, to_assistant: bool) -> Kind | None:
    """None for what isn't worth keeping."""
    if len(_OTHER_SCRIPT.findall(text)) > len(text) / 3:  # Only its length can be judged.
        return "fact" if len(terms(text)) >= (3 if " " in text else 7) else None
    claim = cues.ASIDE.sub("", text)
    if _is_task(claim, today, to_assistant):
        return "action_item"
    kind: Kind = "decision" if cues.DECISION.search(claim) else "fact"
    clause = spoken_clause(claim)
    if _is_revision(claim, today) or any(form.search(claim) for form in cues.ROLES):
        return kind
    if not clause:
        if to_assistant and cues.RULE.match(claim.rpartition(": ")[2]):
            return "preference" if substance(cues.RULE.sub("", claim)) else None
        is_settled = cues.DECISION.match(claim.removeprefix("Actually, ")) or cues.NOW_HOLDS.match(claim)
        return kind if is_settled and values_in(claim, today) and substance(claim) else None
    is_to_listener = cues.SECOND_PERSON.search(first_phrase(claim[clause.start :]))
    if cues.PASSING.search(claim) or (is_to_listener and clause.root not in lexicon.TASKS):
        return None
    if not to_assistant and cues.POINTS.search(claim):
        return None
    is_named = clause.is_own or clause.subject[0] not in lexicon.VAGUE
    if cues.VITAL.search(claim) and clause.root in ("be", "have") and is_named:
        return kind
    is_mood = not lexicon.BE.isdisjoint([*clause.helpers, clause.verb]) and has_opinion(
        " ".join([clause.verb, *clause.rest[:2]])
    )
    if clause.is_own and is_mood and not cues.LIKES.search(" ".join(claim[clause.verb_start :].split()[:5])):
        return None
    taste = cues.LIKES.search(claim) or cues.DISLIKES.search(claim)
    if clause.is_own and taste and "," not in claim[clause.start : taste.start()]:
        return "preference" if _is_taste(claim, taste, clause) else None
    is_news = _is_own_news if clause.is_own else _is_news
    if points_elsewhere(clause.rest, clause.is_own) or not is_news(claim, clause, today, to_assistant):
        return None
    return "preference" if taste and kind == "fact" and not clause.is_own else kind


def substance(text: str) -> set[str]:
    """The words that small talk could do without."""
    return content_of(cues.CORRECTS.sub("", cues.REVISES.sub("", text))) - lexicon.EVERYDAY - lexicon.OPINIONS


def has_opinion(text: str) -> bool:
    return not lexicon.OPINIONS.isdisjoint(terms(text))


def points_elsewhere(words: Sequence[str], is_own: bool = True) -> bool:
    """Whether the object is a word like "it", whose meaning lies in another sentence."""
    first, second, *_ = [*(word.strip(".,!") for word in words if word not in lexicon.PREPOSITIONS), "", ""]
    if first in ("its", "their", "his", "her") and not is_own and substance(second):
        return False  # "Acme keeps its books in Xero."
    if first in ("this", "those", "these", "that"):
        return not substance(second) and bool(cues.POINTS.match(f"{first} {second}") or first == "that")
    return first in lexicon.POINTERS | {"how", "what", "when"}


def _is_task(claim: str, today: date, to_assistant: bool) -> bool:
    if not (task := task_of(claim)) or cues.SECOND_PERSON.match(claim):
        return False
    verb, _, rest = task.lower().partition(" ")
    is_remark = stem(verb) in lexicon.REMARKS - lexicon.TASKS or re.match(r"sure|.*\bnow\W*$", rest)
    rest = first_phrase(rest) if rest and not verb.endswith(",") else ""
    if is_remark or points_elsewhere(rest.split()) or not substance(rest):
        return False
    lead, is_work = claim[: -len(task)], stem(verb) in lexicon.TASKS
    is_dated = bool(dates_in(task, today))
    if to_assistant and stem(verb) in lexicon.EDITS and cues.TO_DO.search(lead) and not is_dated:
        return False  # "I need to update the proposal" asks for it to be done there and then.
    if cues.REMINDS.match(claim) or (
        cues.TO_DO.search(lead) and to_assistant and stem(verb) not in lexicon.NO_TASKS
    ):
        return True
    if cues.SINGULAR.search(lead) or cues.TO_DO.search(lead):
        return is_work or (is_dated and bool(re.search(r"\b(?:by|before|in|within)\b", task)))
    return is_work and is_dated and not re.search(r"(?i)\b(?:the|it|this|that|our|he|she|they)\b", lead)


def _is_revision(claim: str, today: date) -> bool:
    """A fragment such as "Change of plan: $55 a seat", or an order such as "Move the launch to May"."""
    if cues.UNDOES.search(claim) and substance(cues.UNDOES.sub("", claim)):
        return True
    is_order = cues.CHANGES.match(_ORDER_LEAD.sub("", claim)) and " to " in claim
    is_revision = is_order or cues.CORRECTS.search(claim) or cues.REVISES.search(claim)
    return bool(is_revision and values_in(claim, today))


def _is_taste(claim: str, taste: re.Match[str], clause: Clause) -> bool:
    liked = claim[taste.end() :]
    if clause.root in lexicon.REMARKS - {"find", "want"}:
        return False
    if points_elsewhere(liked.lower().split()):  # It may be named before: "I read Emma and loved it".
        return bool(substance(claim[: taste.start()]) - {clause.root}) and not points_elsewhere(clause.rest)
    return bool(substance(liked)) and not re.search(r"\bour (?:chat|conversation|discussion)", liked)


def _is_own_news(claim: str, clause: Clause, today: date, to_assistant: bool) -> bool:
    values, rest = values_in(claim, today), claim[clause.rest_start :]
    said = substance(claim) & substance(
        undated(rest, today) if clause.rest or "am" not in clause.helpers else clause.verb
    )
    if "can" in clause.helpers:  # "I can't eat gluten" lasts, and "I can't find the log" doesn't.
        return to_assistant and clause.is_negated and clause.root in ("eat", "drink", "have", "drive", "take")
    if not said or clause.verb == "having":
        return False
    if cues.DECISION.match(claim, clause.verb_start) or cues.NO_LONGER.search(claim):
        return True
    if clause.root in lexicon.REMARKS:
        is_outing = values and clause.root in (("see", "tri", "find") if clause.is_past else ("expect",))
        return bool(is_outing or cues.FORMERLY.search(claim))
    if cues.TO_DO.search(claim) and not cues.NOT_NEEDED.search(claim):
        return False
    if clause.subject == ("i",) and not to_assistant:  # A plan or a count alone is mostly of the moment.
        if "will" in (*clause.helpers, clause.verb) and not any(value.type == "date" for value in values):
            return False
        is_lasting = clause.root in lexicon.LASTING | {"be", "have"}
        values = [value for value in values if is_lasting or value.type not in ("number", "clock")]
    if values or cues.DECISION.search(claim):
        return True
    if "will" in clause.helpers or has_opinion(" ".join(clause.rest[:3]) if to_assistant else rest):
        return False
    if clause.verb.endswith("ing") and "been" not in clause.helpers:
        return clause.root in lexicon.LASTING or (to_assistant and len(said) > 1)
    if clause.root in ("be", "have") and not clause.is_past and not to_assistant:
        return len(clause.rest) == 1 or rest.startswith(("a ", "an ", "from "))
    return to_assistant or clause.root in lexicon.LASTING | lexicon.TASKS or bool(cues.CHANGES.search(claim))


def _is_news(claim: str, clause: Clause, today: date, to_assistant: bool) -> bool:
    """Of someone or something other than the speaker."""
    subject, rest = " ".join(clause.subject), claim[clause.rest_start :]
    has_ended = cues.ENDS.match(claim, clause.verb_start)
    if to_assistant and (subject == "there" or (subject == "they" and clause.is_past)):
        return bool((has_ended or values_in(claim, today)) and substance(rest))
    is_vague = clause.subject[0] in lexicon.VAGUE and not cues.TOLD_WHEN.match(subject)
    if has_ended and len(substance(subject)) > 1:
        return True
    is_remark = clause.root in lexicon.REMARKS - {"want", "say"} and not cues.DECISION.match(clause.verb)
    if is_vague or not content_of(subject) or is_remark:
        return False
    is_ours = bool(cues.FIRST_PERSON.search(subject))
    if has_opinion(cues.LIKES.sub("", first_phrase(rest if is_ours else claim[clause.start :]))):
        return False
    if has_ended or cues.NO_LONGER.search(claim):
        return bool(substance(subject))
    given = {value.type for value in values_in(claim, today) if value.start >= clause.verb_start}
    if given - {"name"} or (given and (to_assistant or is_ours)):
        return True
    if clause.subject[0].endswith("ing") or not substance(rest):
        return False
    if is_ours or any(cue.search(claim) for cue in (cues.DECISION, cues.LIKES, cues.DISLIKES)):
        return to_assistant or clause.root != "be" or not clause.is_past
    if to_assistant:
        return not {"often", "sometimes", "certainly"} & set(clause.helpers)
    # What is said of the world at large is small talk.
    return bool(given) and clause.root in lexicon.LASTING | lexicon.TASKS
