"""Judges how each lifted statement relates to older ones."""

from collections.abc import Sequence
from datetime import datetime

from erstwhile.extractors.builtin import cues
from erstwhile.extractors.builtin.dates import RESOLVED
from erstwhile.extractors.builtin.pairs import Pair
from erstwhile.extractors.builtin.reading import Reading, topic_of
from erstwhile.extractors.builtin.scoring import CONFLICT_AT, REPLACE_AT, Embed, log_odds
from erstwhile.extractors.builtin.values import are_alike
from erstwhile.extractors.protocol import Comparison, Relation, Verdict

_MARGIN = 0.7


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
            open_pairs[new] = {old: pair for old in olds if (pair := _in_order(new, old)).is_possible()}
    odds = log_odds([pair for pairs in open_pairs.values() for pair in pairs.values()], embed)
    # Of the statements in one turn, only the likeliest may replace a given fact.
    by_odds = sorted(
        (odds[pair], new.statement.id, old.statement.id)
        for new, pairs in open_pairs.items()
        for old, pair in pairs.items()
        if pair in odds
    )
    claims = {
        (readings[new].statement.turn, old): (new, score)
        for score, new, old in by_odds
        if score >= CONFLICT_AT
    }
    for new in open_pairs:
        likely = {
            readings[old]: score
            for (_, old), (claimant, score) in claims.items()
            if claimant == new.statement.id
        }
        if likely and (verdict := _replacement(new, likely)):
            verdicts[new.statement.id] = verdict
    return verdicts


def _in_order(new: Reading, old: Reading) -> Pair:
    return Pair(old, new) if old.statement.said_at <= new.statement.said_at else Pair(new, old)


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
            and (old.statement.speaker == new.statement.speaker or not new.says(cues.SINGULAR))
        ):
            return Verdict("duplicate", [old.statement.id], "says the same")
    return None


def _replacement(new: Reading, odds: dict[Reading, float]) -> Verdict | None:
    best, *others = sorted(odds, key=lambda old: -odds[old])
    pair = _in_order(new, best)
    # A close runner-up is about the same thing too, or else leaves in doubt which of two is meant.
    is_in_doubt = any(
        odds[old] > odds[best] - _MARGIN and _in_order(old, best).has_different_subjects() for old in others
    )
    if odds[best] < REPLACE_AT or is_in_doubt or not pair.allows_only_one():
        return (
            Verdict("conflicts", [best.statement.id], "may give another value for the same thing")
            if pair.swap and not best.says(cues.MANY_AT_ONCE)
            else None
        )
    alike = [
        old
        for old in others
        if odds[old] >= REPLACE_AT
        and old.statement.turn != best.statement.turn
        and old.topic & best.topic
        and not _in_order(old, best).has_different_subjects()
    ]
    targets = [old.statement.id for old in (best, *alike)]
    if pair.later is new and (new.says(cues.CORRECTS) or (pair.swap and new.is_beside(cues.CORRECTS))):
        return Verdict("corrects", targets, "called a mistake")
    return Verdict("supersedes", targets, "a later statement about the same thing")


def _bare_revision(new: Reading, olds: list[Reading]) -> Verdict | None:
    """A line like "Typo, I meant Perth" names no subject. It revises the latest value that its words fit."""
    if (
        len(new.values) > 2
        or not new.values
        or not cues.REVISION_LEAD.search(new.text[: new.values[0].start])
    ):
        return None
    rest = topic_of(cues.LEADING_FILLERS.sub("", new.text)) - {
        term for value in new.values for term in value.terms
    }
    fitting = {
        old: swap
        for old in olds
        if old.statement.said_at <= new.statement.said_at
        and (swap := Pair(old, new).swap)
        and not rest - old.around
        and (old.statement.speaker == new.statement.speaker or not old.says(cues.SINGULAR))
    }
    if not fitting:
        return None

    def fit(old: Reading) -> tuple[int, datetime]:
        return len(rest & old.words), old.statement.said_at

    old, *others = sorted(fitting, key=lambda old: (fit(old), old.statement.id), reverse=True)
    if any(fit(other) == fit(old) and other.statement.turn == old.statement.turn for other in others):
        return Verdict("conflicts", [old.statement.id], "revises one of several values")
    gone, come = fitting[old]
    is_only_one = sum(are_alike(value, come) and value.text not in old.subject for value in old.values) == 1
    text = old.statement.text.replace(gone.text, come.text, 1) if is_only_one else None
    relation: Relation = "corrects" if new.says(cues.CORRECTS) else "supersedes"
    return Verdict(relation, [old.statement.id], "revises the last value given", text)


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
