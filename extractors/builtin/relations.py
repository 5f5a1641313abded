"""Judges how each lifted statement relates to older ones."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from erstwhile.errors import ModelError
from erstwhile.extractors.builtin import cues
from erstwhile.extractors.builtin.dates import RESOLVED
from erstwhile.extractors.builtin.pairs import Pair
from erstwhile.extractors.builtin.reading import Reading, topic_of
from erstwhile.extractors.builtin.values import are_alike
from erstwhile.extractors.protocol import Comparison, Relation, Verdict

Vectors = dict[str, NDArray[np.float32]]
# Must be all-MiniLM-L6-v2, whichever model the namespace is searched with: the thresholds are for its cosines.
Embed = Callable[[Sequence[str]], NDArray[np.float32]]

_REPLACE_AT = 1.0
_CONFLICT_AT = 0.9
_MARGIN = 0.08


def judge(comparisons: Sequence[Comparison], embed: Embed) -> dict[int, Verdict]:
    readings = {c.new.id: Reading(c.new, c.proposed.context) for c in comparisons}
    for candidate in (candidate for comparison in comparisons for candidate in comparison.candidates):
        if candidate.id not in readings:
            readings[candidate.id] = Reading(candidate, " ".join(candidate.turn_text[:1200].split()))
    verdicts, open_pairs = {}, {}
    for comparison in comparisons:
        new, olds = readings[comparison.new.id], [readings[old.id] for old in comparison.candidates]
        referred = olds if comparison.proposed.refers_back else []
        if verdict := _repeat(new, olds) or _bare_revision(new, referred) or _undoing(new, referred):
            verdicts[comparison.new.id] = verdict
        else:
            open_pairs[new] = {
                old.statement.id: pair for old in olds if (pair := _in_order(new, old)).is_worth_weighing()
            }
    texts = {
        each.text
        for pairs in open_pairs.values()
        for pair in pairs.values()
        for each in (pair.earlier, pair.later)
    }
    vectors = _vectors(embed, sorted(texts))
    for new, pairs in open_pairs.items():
        if verdict := _replacement(new, pairs, vectors):
            verdicts[new.statement.id] = verdict
    return verdicts


def _vectors(embed: Embed, texts: list[str]) -> Vectors:
    try:
        return dict(zip(texts, embed(texts), strict=True)) if texts else {}
    except ModelError:
        return {}


def _in_order(new: Reading, old: Reading) -> Pair:
    return Pair(old, new) if old.statement.said_at <= new.statement.said_at else Pair(new, old)


def _similarity(pair: Pair, vectors: Vectors) -> float:
    old, new = pair.earlier, pair.later
    if vectors:
        return float(vectors[old.text] @ vectors[new.text])
    return len(old.words & new.words) / max(1, len(old.words | new.words))


def _repeat(new: Reading, olds: list[Reading]) -> Verdict | None:
    """The same words about the same subject, give or take "still" and "again"."""
    for old in olds:
        if (
            new.topic
            and topic_of(cues.PERSISTS.sub(" ", new.text)) == old.topic
            and all(
                old.says(cue) == new.says(cue)
                for cue in (cues.NEGATES, cues.ENDS, cues.PAST, cues.FIRST_PERSON)
            )
            and [value.terms for value in old.values] == [value.terms for value in new.values]
            and RESOLVED.findall(old.statement.text) == RESOLVED.findall(new.statement.text)
            and old.subject_words == topic_of(cues.PERSISTS.sub(" ", new.subject))
            and not Pair(old, new).has_different_subjects()
        ):
            return Verdict("duplicate", [old.statement.id], "says the same")
    return None


def _replacement(new: Reading, pairs: dict[int, Pair], vectors: Vectors) -> Verdict | None:
    ranked = sorted(
        ((pair.evidence(_similarity(pair, vectors)), number) for number, pair in pairs.items()), reverse=True
    )
    if not ranked or ranked[0][0] < _CONFLICT_AT:
        return None
    strength, number = ranked[0]
    pair = pairs[number]
    others = {n: pairs[n].later if pairs[n].earlier is new else pairs[n].earlier for _, n in ranked}
    # A close runner-up is the same fact again, or else leaves in doubt which of two is meant.
    close = [n for score, n in ranked[1:] if score >= min(_REPLACE_AT, strength - _MARGIN)]
    alike = [n for n in close if pair.swap and pairs[n].swap and pair.swap[0].terms <= others[n].words]
    rivals = [
        n
        for score, n in ranked[1:]
        if score > strength - _MARGIN and _in_order(others[n], others[number]).has_different_subjects()
    ]
    if strength < _REPLACE_AT or rivals:
        return (
            Verdict("conflicts", [number], "may give another value for the same thing") if pair.swap else None
        )
    if pair.later is new and (new.says(cues.CORRECTS) or (pair.swap and new.is_beside(cues.CORRECTS))):
        return Verdict("corrects", [number, *alike], "called a mistake")
    return Verdict("supersedes", [number, *alike], "a later statement about the same thing")


def _bare_revision(new: Reading, olds: list[Reading]) -> Verdict | None:
    """A line like "Typo, I meant Perth" names no subject. It revises the latest value of that type."""
    if (
        len(new.values) > 2
        or not new.values
        or not cues.REVISION_LEAD.search(new.text[: new.values[0].start])
    ):
        return None
    rest = topic_of(cues.LEADING_FILLERS.sub("", new.text)) - {
        term for value in new.values for term in value.terms
    }
    earlier = [old for old in olds if old.statement.said_at <= new.statement.said_at]
    for old in sorted(earlier, key=lambda old: (old.statement.said_at, old.statement.id), reverse=True):
        pair = Pair(old, new)
        if pair.swap and not rest - old.around and not pair.has_different_subjects():
            gone, come = pair.swap
            is_only_one = (
                sum(are_alike(value, come) and value.text not in old.subject for value in old.values) == 1
            )
            text = old.statement.text.replace(gone.text, come.text, 1) if is_only_one else None
            relation: Relation = "corrects" if new.says(cues.CORRECTS) else "supersedes"
            return Verdict(relation, [old.statement.id], "revises the last value given", text)
    return None


def _undoing(new: Reading, olds: list[Reading]) -> Verdict | None:
    """ "We went back to the old one" names no value. It brings back what the changed fact said before."""
    changed = [
        old for old in olds if old.statement.previous and old.statement.said_at <= new.statement.said_at
    ]
    about = [old for old in changed if topic_of(" ".join([old.text, *old.statement.previous])) & new.around]
    if len(about) != 1 or not new.says(cues.UNDOES) or any(value.type != "weekday" for value in new.values):
        return None
    return Verdict(
        "supersedes", [about[0].statement.id], "the last change was undone", about[0].statement.previous[0]
    )
