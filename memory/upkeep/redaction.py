"""Takes an erased page's words out of the conversations that it came from, and leaves the rest."""

import re
from collections.abc import Mapping, Sequence

from erstwhile.core.text import ERASED
from erstwhile.history.repeats import ECHO_DISTANCE, values_only_in
from erstwhile.language.terms import terms
from erstwhile.store import erasure, pages, turns
from erstwhile.store.database import Tx
from erstwhile.store.page_tables import Cite
from erstwhile.store.pages import Version
from erstwhile.store.turns import StoredTurn

_WORD = re.compile(r"\w(?:[\w./:@,-]*\w)?")


def redact_sources(tx: Tx, doomed: Mapping[int, Version]) -> tuple[list[StoredTurn], set[int]]:
    """Returns the turns that changed, and the surviving versions that cite them."""
    erased_cites = [cite for cite in pages.cites_of(tx, doomed) if cite.turn_id]
    sources = turns.turns_by_id(tx, {cite.turn_id for cite in erased_cites if cite.turn_id})
    said = ". ".join(f"{version.content} {version.rationale or ''}" for version in doomed.values())
    redacted, touched = [], set()
    for session_id in {turn.session_id for turn in sources.values()}:
        session = turns.turn_range(tx, session_id)
        kept = [
            cite
            for cite in pages.cites_in(tx, [turn.id for turn in session])
            if cite.version_id not in doomed
        ]
        # Words that a surviving fact states aren't this page's to take.
        surviving = " ".join(
            v.content for v in pages.versions_by_id(tx, {cite.version_id for cite in kept}).values()
        )
        words = set(terms(said)) - set(terms(surviving))
        values = words & values_only_in(said, "") if values_only_in(said, "") != set(terms(said)) else set()
        positions = [turn.position for turn in sources.values() if turn.session_id == session_id]
        for turn in session:
            is_echo = turn.role != "user" and any(0 < turn.position - at <= ECHO_DISTANCE for at in positions)
            secret = words if turn.id in sources or is_echo else values
            own = [cite for cite in kept if cite.turn_id == turn.id]
            quotes = [cite.quote for cite in erased_cites if cite.turn_id == turn.id]
            if _redact(tx, turn, quotes, secret, own):
                redacted.append(turn)
                touched |= {cite.version_id for cite in own}
    return redacted, touched


def _redact(tx: Tx, turn: StoredTurn, quotes: Sequence[str], secret: set[str], kept: Sequence[Cite]) -> bool:
    text = turn.content
    spans = {cite.id: span for cite in kept if (span := cite.span_in(text))}
    hidden = {
        at for quote in quotes for match in re.finditer(re.escape(quote), text) for at in range(*match.span())
    }
    hidden.difference_update(*spans.values())
    hidden.update(
        at for word in _WORD.finditer(text) if secret & set(terms(word[0])) for at in range(*word.span())
    )
    if not hidden:
        return False

    def shown(span: range) -> str:
        return "".join(
            text[at] if at not in hidden else ERASED * (at == span.start or at - 1 not in hidden)
            for at in span
        )

    turn.content = shown(range(len(text)))
    turns.update_turn(tx, turn.id, content=turn.content, extra={})
    for cite_id, span in spans.items():
        erasure.rewrite_cite(tx, cite_id, quote=shown(span), start=None)
    return True
