"""Extraction by a language model: one call to find a window's facts, and one to relate them."""

from collections.abc import Sequence
from typing import Any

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
from erstwhile.extractors.replies import ExtractReply, ReconcileReply
from erstwhile.llm.client import ModelClient
from erstwhile.llm.errors import BadReplyError, TooLargeError
from erstwhile.llm.meter import Meter
from erstwhile.prompts import load_prompt


class LLMExtractor:
    uses_network = True

    def __init__(self, client: ModelClient) -> None:
        self.name = client.model
        self._client = client

    def extract(self, window: Window, meter: Meter) -> list[ProposedFact]:
        data = {
            "earlier": [_turn(turn) for turn in window.earlier],
            "turns": [_turn(turn) for turn in window.turns],
        }
        return [
            ProposedFact(
                text=fact.text,
                kind=fact.kind,
                topic=fact.topic or fact.text,
                evidence=[Evidence(item.turn, item.quote) for item in fact.evidence],
                rationale=fact.rationale,
            )
            for fact in self._client.ask(load_prompt("extract"), data, ExtractReply, meter).facts
        ]

    def reconcile(self, comparisons: Sequence[Comparison], meter: Meter) -> dict[int, Verdict]:
        asked = {comparison.new.id for comparison in comparisons}
        known = {
            fact.id: fact
            for comparison in comparisons
            for fact in comparison.candidates
            if fact.id not in asked
        }
        data = {
            "known": [_statement(known[number]) for number in sorted(known)],
            "new": [_comparison(comparison) for comparison in comparisons],
            "verdicts_wanted_for": sorted(asked),
        }
        try:
            reply = self._client.ask(load_prompt("reconcile"), data, ReconcileReply, meter)
        except TooLargeError:
            if not (half := len(comparisons) // 2):
                raise
            return self.reconcile(comparisons[:half], meter) | self.reconcile(comparisons[half:], meter)
        verdicts = {}
        for verdict in reply.verdicts:
            # A model may see a link that similarity didn't, but only to something that it was shown.
            targets = [
                t for t in dict.fromkeys(verdict.targets) if t < verdict.id and (t in known or t in asked)
            ]
            if verdict.id in asked:
                is_new = verdict.relation == "new" or not targets
                verdicts[verdict.id] = (
                    Verdict() if is_new else Verdict(verdict.relation, targets, verdict.reason, verdict.text)
                )
        if reply.verdicts and not verdicts:
            raise BadReplyError("The model's reply can't be used: it judges none of the new facts.")
        return verdicts


def _turn(turn: WindowTurn) -> dict[str, Any]:
    speaker = {"speaker": turn.speaker} if turn.speaker else {}
    date = f"{turn.said_at:%Y-%m-%d %A}"
    return {"turn": turn.number, "role": turn.role, **speaker, "date": date, "text": turn.content}


def _statement(fact: Statement) -> dict[str, Any]:
    extras = {"speaker": fact.speaker, "previous": [shorten(text, 300) for text in fact.previous]}
    said = {"id": fact.id, "text": shorten(fact.text, 600), "said": f"{fact.said_at:%Y-%m-%d %H:%M}"}
    return said | {key: value for key, value in extras.items() if value}


def _comparison(comparison: Comparison) -> dict[str, Any]:
    """A quote comes with the words around it, where "typo" or "also" tends to stand."""
    quotes = []
    for evidence in comparison.proposed.evidence:
        at = comparison.new.turn_text.find(evidence.quote)
        around = comparison.new.turn_text[max(0, at - 120) : at + len(evidence.quote) + 80]
        quotes.append(shorten(around if at >= 0 else evidence.quote, 600))
    return _statement(comparison.new) | {
        "quotes": quotes,
        "candidates": [c.id for c in comparison.candidates],
    }
