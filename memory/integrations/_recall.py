"""Chooses what of memory goes into a prompt."""

from collections.abc import Callable, Iterable

from erstwhile.core.models.pages import Hit, Results, Source
from erstwhile.facade import Memory
from erstwhile.retrieval import budget
from erstwhile.retrieval.weights import RELEVANT_SCORE

_SEARCHED, _SHOWN = 20, 5
_LINE_TOKENS = 250


def recalled(memory: Memory, namespace: str, said: list[tuple[str, str]], tokens: int) -> Results:
    """The brief, and what bears on the user's last words. `said` holds each message's role and text."""
    prompt = next((text for role, text in reversed(said) if role == "user"), "")
    standing = memory.brief(namespace=namespace, token_budget=tokens // 2)
    # A conversation that has just ended isn't in the brief yet, so a looser match must do.
    is_behind = standing.pending and all(role == "user" for role, _ in said)

    def is_in_sight(source: Source) -> bool:
        return any(source.quote in text for _, text in said)

    least = None if is_behind else RELEVANT_SCORE
    room = tokens - 30 - sum(map(budget.line_cost, standing))
    asked = bearing_on(memory, namespace, prompt, is_in_sight, room, least)
    return Results(distinct([*asked, *standing]))


def bearing_on(
    memory: Memory,
    namespace: str,
    prompt: str,
    is_in_sight: Callable[[Source], bool],
    tokens: int = 1000,
    min_score: float | None = RELEVANT_SCORE,
) -> Results:
    """The best hits, without the turns that the model can already see."""
    found = memory.query(prompt, namespace=namespace, limit=_SEARCHED, min_score=min_score, token_budget=None)
    unseen = [hit for hit in found if hit.type != "turn" or not any(map(is_in_sight, hit.sources))]
    shown = budget.within_budget([budget.cut(hit, _LINE_TOKENS) for hit in unseen[:_SHOWN]], tokens)
    return Results(shown, found.pending, found.warnings)


def distinct(hits: Iterable[Hit]) -> list[Hit]:
    return list({(hit.slug, hit.version): hit for hit in hits}.values())
