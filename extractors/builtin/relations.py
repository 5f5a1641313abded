"""Judges how each lifted statement relates to older ones. In doubt, both stay."""

import re
from collections.abc import Sequence
from dataclasses import replace

from erstwhile.extractors.builtin import cues, lexicon
from erstwhile.extractors.builtin.changes import Fit, new_value_fit
from erstwhile.extractors.builtin.clauses import clauses
from erstwhile.extractors.builtin.endings import ends
from erstwhile.extractors.builtin.grammar import parse
from erstwhile.extractors.builtin.prose import sentences
from erstwhile.extractors.builtin.reading import Reading, topic_of
from erstwhile.extractors.builtin.tasks import outcome_of
from erstwhile.extractors.builtin.values import content_of
from erstwhile.extractors.protocol import REPLACING, Comparison, Relation, Verdict
from erstwhile.language.terms import words

_UNSTRESSED = frozenset("a an the still really actually just also again do".split())


def judge(comparisons: Sequence[Comparison]) -> dict[int, Verdict]:
    verdicts = {}
    for comparison in comparisons:
        new = Reading(comparison.new)
        olds = [old for old in map(Reading, comparison.candidates) if _may_be_of_one_person(old, new)]
        tasks = [old for old in olds if old.statement.kind == "action_item"]
        held = [old for old in olds if old not in tasks] if comparison.new.kind != "action_item" else []
        verdict = (
            _repeat(new, olds)
            or (_bare_revision(new, held) if comparison.proposed.refers_back else None)
            or _undoing(new, held)
            or _ending(new, held)
            or _new_value(new, held)
        )
        verdict = _unless_in_jest(verdict or Verdict(), new, held)
        verdicts[comparison.new.id] = _with_tasks(verdict, new, tasks)
    return {number: verdict for number, verdict in verdicts.items() if verdict != Verdict()}


def _may_be_of_one_person(old: Reading, new: Reading) -> bool:
    """One speaker's "I" is not another's. Anyone may report a task done, by naming its owner or nobody."""
    if old.statement.speaker == new.statement.speaker:
        return True
    if old.statement.kind == "action_item":
        return not new.says(cues.SINGULAR) or not old.says(cues.SINGULAR)
    return not old.says(cues.SINGULAR) and not new.says(cues.SINGULAR)


def _unless_in_jest(verdict: Verdict, new: Reading, olds: list[Reading]) -> Verdict:
    laters = [_in_order(old, new)[1] for old in olds if old.statement.id in verdict.targets]
    if verdict.relation in REPLACING and any(each.ends_in_a_laugh for each in laters):
        return Verdict("conflicts", verdict.targets, "may be a joke")
    return verdict


def _repeat(new: Reading, olds: list[Reading]) -> Verdict | None:
    """The same words of the same matter, give or take "still" and "really"."""

    def gist(reading: Reading) -> tuple[object, ...]:
        said = reading.statement
        spoken = [word for word in words(said.text) if word not in _UNSTRESSED]
        return spoken, re.findall(r"[$€£¥%+#]|-(?=\d)", said.text), said.occurred_at, said.due

    for old in olds:
        was, now = topic_of(old.statement.context), topic_of(new.statement.context)
        is_same_matter = was == now or 2 * len(was & now) >= max(1, min(len(was), len(now))) or not now
        if gist(old) == gist(new) and is_same_matter and old.statement.state in (None, "open"):
            return Verdict("duplicate", [old.statement.id], "says the same")
    return None


def _is_before(one: Reading, other: Reading) -> bool:
    return (one.statement.place, one.statement.said_at) < (other.statement.place, other.statement.said_at)


def _in_order(one: Reading, other: Reading) -> tuple[Reading, Reading]:
    return (other, one) if _is_before(other, one) else (one, other)


def _undoing(new: Reading, olds: list[Reading]) -> Verdict | None:
    """ "I rolled back the timeout change" gives no value, and brings back the one before."""
    if (
        not new.says(cues.UNDOES)
        or new.is_denial
        or any(slot.value.type not in ("word", "date") for slot in new.slots)
    ):
        return None
    named = content_of(cues.UNDOES.sub("", new.text)) - lexicon.EVERYDAY
    changed = [old for old in olds if old.statement.previous and named & old.words]
    if len(changed) != 1 or _is_before(new, changed[0]):
        return None
    undone = changed[0].statement
    return Verdict("supersedes", [undone.id], "the last change was undone", undone.previous[0])


def _ending(new: Reading, olds: list[Reading]) -> Verdict | None:
    ended = [old for old in olds if old.statement.turn != new.statement.turn and ends(*_in_order(old, new))]
    if not ended or (len(ended) > 1 and any(old.statement.kind != "preference" for old in ended)):
        return None
    return Verdict("supersedes", [old.statement.id for old in ended], "said to have ended")


def _new_value(new: Reading, olds: list[Reading]) -> Verdict | None:
    fits = {old: new_value_fit(*_in_order(old, new)) for old in olds}
    best = max(fits.values(), default=Fit.NONE)
    if not best:
        return None
    targets = [old.statement.id for old, fit in fits.items() if fit == best]
    if best == Fit.DOUBTFUL or len(targets) > 1:
        return Verdict("conflicts", targets, "may give another value for the same thing")
    old = max(fits, key=fits.__getitem__)
    rest = _second_claim(old) if _in_order(old, new)[0] is old else None
    if new.is_correction:
        return Verdict("corrects", targets, "called a mistake", rest=rest)
    return Verdict("supersedes", targets, "a later value for the same thing", rest=rest)


def _second_claim(old: Reading) -> str | None:
    """What "Ana lives in Rome and teaches maths" still says once she has moved."""
    if old.second:
        return next(clauses(next(sentences(old.text)))).text
    if not old.clause or not old.slots or " and " not in (after := old.text[old.slots[0].value.stop :]):
        return None
    remainder = after.partition(" and ")[2]
    subject = " ".join(old.text[old.clause.start :].split()[: len(old.clause.subject)])
    subject = "I" if old.clause.subject == ("i",) else re.sub(r"['’]\w{1,2}$", "", subject)
    joined = parse(f"{subject} {remainder}")
    is_verb = (
        joined
        and (old.subject or joined.verb in lexicon.VERBS or joined.is_past)
        and len(joined.subject) == len(old.clause.subject)
    )
    return f"{subject} {remainder}" if is_verb else remainder if parse(remainder) else None


def _bare_revision(new: Reading, olds: list[Reading]) -> Verdict | None:
    """A line like "Typo, I meant Perth" names no subject. It revises the one value that its words fit."""
    if len(new.slots) != 1 or new.subject or new.slots[0].before:
        return None
    [now] = new.slots
    earlier = [old for old in olds if not _is_before(new, old)]
    if not now.after:  # Then only what was said last can be meant.
        same_session = [old for old in earlier if old.statement.session == new.statement.session]
        last = max((old.statement.turn or 0 for old in same_session), default=None)
        earlier = [old for old in same_session if (old.statement.turn or 0) == last]
    fitting = [
        (old, was.value)
        for old in earlier
        for was in old.slots
        if was.value.type == now.value.type
        and was.value.terms != now.value.terms
        and now.after <= old.words
        and new.former <= old.words
    ]
    if len(fitting) != 1:
        targets = list(dict.fromkeys(old.statement.id for old, _ in fitting))
        return Verdict("conflicts", targets, "revises one of several values") if fitting else None
    [(old, gone)] = fitting
    text = old.claim[: gone.start] + new.claim[now.value.start : now.value.stop] + old.claim[gone.stop :]
    relation: Relation = "corrects" if new.says(cues.CORRECTS) else "supersedes"
    return Verdict(relation, [old.statement.id], "revises the last value given", text)


def _with_tasks(verdict: Verdict, new: Reading, tasks: list[Reading]) -> Verdict:
    outcomes = {
        task.statement.id: outcome
        for task in tasks
        if task.statement.state in (None, "open")
        and not _is_before(new, task)
        and task.statement.turn != new.statement.turn
        and (outcome := outcome_of(task, new))
    }
    if len(outcomes) != 1:  # Which of several is meant can't be told.
        return verdict
    [(number, outcome)] = outcomes.items()
    if outcome == "postponed":
        return Verdict("supersedes", [number], "the same task, with another date")
    return replace(verdict, done=[number]) if outcome == "done" else replace(verdict, dropped=[number])
