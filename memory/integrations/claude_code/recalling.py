"""What Claude is told when a session starts, and with each prompt."""

from erstwhile.core.models.pages import AWAITING_VECTORS, Hit, Results
from erstwhile.facade import Memory
from erstwhile.integrations._recall import bearing_on, distinct

_BRIEF_TOKENS, _RECAP_TOKENS = 1400, 700
_MOST_CHARS = 10_000  # Claude Code shows only the start of a longer context.


def at_start(memory: Memory, namespace: str, session_id: str, source: object) -> str:
    """The brief, and the recap of the last session: this one after compaction, and none if it is resumed."""
    hits: list[Hit] = memory.brief(namespace=namespace, token_budget=_BRIEF_TOKENS)
    if source != "resume" and (sessions := memory.sessions(namespace=namespace)):
        own = session_id if source == "compact" else None
        last = max(sessions, key=lambda each: (each.session_id == own, each.last_turn_at))
        hits = hits + memory.recap(last.session_id, namespace=namespace, token_budget=_RECAP_TOKENS)
    return _as_context(distinct(hits))


def for_prompt(memory: Memory, namespace: str, prompt: str, session_in_sight: str) -> tuple[str, list[str]]:
    """The context, and why the search was worse than it might be. Claude needs no turn that it can still see."""
    hits = bearing_on(memory, namespace, prompt, lambda said: said.session_id == session_in_sight)
    return _as_context(hits), [warning for warning in hits.warnings if AWAITING_VECTORS not in warning]


def _as_context(hits: list[Hit]) -> str:
    while len(context := Results(hits).as_context()) > _MOST_CHARS:
        hits = hits[:-1]
    return context
