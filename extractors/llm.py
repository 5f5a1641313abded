"""Extraction by a language model: one call to find a window's facts, and one to relate them."""

import re
from calendar import monthrange
from collections.abc import Container, Sequence
from contextlib import suppress
from datetime import date, timedelta
from typing import Any

from erstwhile.core.models.base import Precision
from erstwhile.core.text import shorten
from erstwhile.extractors.protocol import (
    Comparison,
    Evidence,
    ProposedFact,
    Statement,
    Verdict,
    Window,
    WindowTurn,
)
from erstwhile.extractors.replies import (
    ExtractReply,
    FactReply,
    ReconcileReply,
    TaskReply,
    TimeReply,
    VerdictReply,
)
from erstwhile.extractors.small_models import held_to_its_topic, without_copied_dates
from erstwhile.llm.client import ModelClient
from erstwhile.llm.errors import BadReplyError, RefusedError, TooLargeError
from erstwhile.llm.meter import Meter
from erstwhile.llm.requests import is_local
from erstwhile.prompts import load_prompt

_DATE = re.compile(r"(week of )?(\d{4})(?:-(\d\d)(?:-(\d\d))?)?(?!\d)")
_AS_PRECISE = {"day": "%Y-%m-%d", "week": "week of %Y-%m-%d", "month": "%Y-%m", "year": "%Y"}


class LLMExtractor:
    uses_network = True

    def __init__(self, client: ModelClient) -> None:
        self.name = client.model
        self._client, self._is_small = client, is_local(client.model)

    def extract(self, window: Window, meter: Meter) -> list[ProposedFact]:
        # A small model would record the facts that introduce the subjects, in place of the turns' own.
        subjects = list(window.subjects) if self._is_small else dict(window.subjects)
        given = {"instructions": window.instructions, "subjects": subjects}
        data = _present(given) | {"earlier": _turns(window.earlier), "turns": _turns(window.turns)}
        # It also loses the thread of a long prompt. The owner's wishes must have the last word, though.
        reminder = load_prompt("reminder") if self._is_small and not window.instructions else ""
        reply = self._client.ask(load_prompt("extract"), data, ExtractReply, meter, reminder)
        facts = [_proposed(fact) for fact in reply.facts]
        return [without_copied_dates(fact, window) for fact in facts] if self._is_small else facts

    def reconcile(self, comparisons: Sequence[Comparison], meter: Meter) -> dict[int, Verdict]:
        asked = {comparison.new.id: comparison.new for comparison in comparisons}
        known = {fact.id: fact for each in comparisons for fact in each.candidates if fact.id not in asked}
        data = {
            "known": [_statement(known[number]) for number in sorted(known)],
            "new": [_comparison(comparison) for comparison in comparisons],
        }
        try:
            reply = self._client.ask(load_prompt("reconcile"), data, ReconcileReply, meter)
        except (TooLargeError, RefusedError):
            if not (half := len(comparisons) // 2):
                raise
            return self.reconcile(comparisons[:half], meter) | self.reconcile(comparisons[half:], meter)
        shown = asked | known
        verdicts = {each.id: _verdict(each, shown) for each in reply.verdicts if each.id in asked}
        if reply.verdicts and not verdicts:
            raise BadReplyError("The model's reply can't be used: it judges none of the new facts.")
        if self._is_small:
            return {id_: held_to_its_topic(verdict, asked[id_], shown) for id_, verdict in verdicts.items()}
        return verdicts


def _present(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}


def _turns(turns: Sequence[WindowTurn]) -> list[dict[str, Any]]:
    """A date stands only where it changes, and so does the mark of another conversation."""
    shown = []
    for before, turn in zip([None, *turns], turns, strict=False):
        is_another = before is not None and before.session != turn.session
        is_dated = before is None or is_another or before.said_at.date() != turn.said_at.date()
        extras = {
            "new_conversation": is_another,
            "date": is_dated and f"{turn.said_at:%Y-%m-%d %A}",
            "speaker": turn.speaker,
        }
        shown.append({"turn": turn.number, "role": turn.role, **_present(extras), "text": turn.content})
    return shown


def _proposed(fact: FactReply) -> ProposedFact:
    time, task = fact.time or TimeReply(), fact.task or TaskReply()
    occurred_at, precision = _day(time.on)
    return ProposedFact(
        text=fact.text,
        kind=fact.kind,
        topic=fact.topic or fact.text,
        evidence=[Evidence(item.turn, item.quote) for item in fact.evidence],
        rationale=fact.rationale,
        about=fact.about,
        valid_from=_day(time.start)[0],
        valid_until=_day(time.until, is_last=True)[0],
        occurred_at=occurred_at,
        precision=precision,
        owner=task.owner,
        due=_day(task.due, is_last=True)[0],
        state=task.state,
        basis=fact.basis,
        vital=fact.vital,
        previously=fact.was,
    )


def _day(written: str | None, *, is_last: bool = False) -> tuple[date | None, Precision]:
    """The first or last day of a date that may be only a month or a year."""
    if match := _DATE.match((written or "").strip().lower()):
        with suppress(ValueError, OverflowError):
            year, month = int(match[2]), int(match[3] or (12 if is_last else 1))
            day = date(year, month, int(match[4] or (monthrange(year, month)[1] if is_last else 1)))
            if match[1]:
                return day + timedelta(6 - day.weekday() if is_last else 0), "week"
            return day, "day" if match[4] else "month" if match[3] else "year"
    return None, "day"


def _statement(fact: Statement) -> dict[str, Any]:
    dates = {"from": fact.valid_from, "until": fact.valid_until, "due": fact.due}
    extras = {
        # The topic tells apart facts whose words are too few to.
        "topic": fact.topic if len(fact.text) < 40 and fact.topic != fact.text else None,
        "speaker": fact.speaker if fact.speaker and fact.speaker.split()[0] not in fact.text else None,
        **{name: day and day.isoformat() for name, day in dates.items()},
        "on": fact.occurred_at and fact.occurred_at.strftime(_AS_PRECISE[fact.precision]),
        "task": fact.state,
        "previous": [shorten(text, 300) for text in fact.previous],
    }
    return {"id": fact.id, "text": shorten(fact.text, 600), "said": f"{fact.said_at:%Y-%m-%d}"} | _present(
        extras
    )


def _comparison(comparison: Comparison) -> dict[str, Any]:
    """The quote comes with the words before it, where "typo" or "also" tends to stand."""
    said, quotes = comparison.new.turn_text, [evidence.quote for evidence in comparison.proposed.evidence]
    quote = next((quote for quote in quotes if quote in said), "")
    at = said.find(quote)
    around = shorten(said[max(0, at - 70) : at + min(len(quote), 120) + 30], 220)
    return _statement(comparison.new) | {
        "quote": around,
        "candidates": [each.id for each in comparison.candidates],
    }


def _verdict(reply: VerdictReply, shown: Container[int]) -> Verdict:
    """A model may see a link that similarity didn't, but only to something earlier that it was shown."""
    targets, done, dropped = (
        [number for number in dict.fromkeys(numbers) if number < reply.id and number in shown]
        for numbers in (reply.targets, reply.done, reply.dropped)
    )
    if reply.relation == "new" or not targets:
        return Verdict(done=done, dropped=dropped)
    return Verdict(reply.relation, targets, reply.reason, reply.text, reply.rest, done, dropped)
