"""Checks on the habits of small models, each of which would hide a true fact or keep a stale one."""

import re
from collections.abc import Mapping
from dataclasses import replace

from erstwhile.extractors.protocol import ProposedFact, Statement, Verdict, Window
from erstwhile.language.terms import beginnings

_OF_A_STATE = re.compile(r"\b(?:is|are|am)\b", re.IGNORECASE)


def without_copied_dates(fact: ProposedFact, window: Window) -> ProposedFact:
    """The turn's own date, copied into the wrong field, ends a fact at once or makes an event of it."""
    cited = {evidence.turn for evidence in fact.evidence}
    days = {turn.said_at.date() for turn in window.turns if turn.number in cited}
    if fact.valid_until in days:
        fact = replace(fact, valid_until=None)
    if fact.occurred_at in days and _OF_A_STATE.search(fact.text):
        fact = replace(fact, occurred_at=None)
    return fact


def held_to_its_topic(verdict: Verdict, new: Statement, shown: Mapping[int, Statement]) -> Verdict:
    """They relate whatever they are shown. Where neither fact is on the other's topic, a person decides."""
    alike = [id_ for id_ in verdict.targets if _is_on(new, shown[id_]) or _is_on(shown[id_], new)]
    if alike or verdict.relation in ("new", "refines"):
        return replace(verdict, targets=alike)
    return replace(verdict, relation="conflicts")


def _is_on(fact: Statement, other: Statement) -> bool:
    topic = beginnings(other.topic or other.text) - {"user"}
    return 2 * len(topic & beginnings(fact.text, fact.topic)) > len(topic)
