"""Proposed facts that failed a check, kept so that a user can see them."""

from collections import Counter
from collections.abc import Sequence

import sqlalchemy as sa

from erstwhile.core.models.processing import RejectedFact
from erstwhile.core.times import from_micros
from erstwhile.store import turns
from erstwhile.store.database import Tx, among, batches, own
from erstwhile.store.page_tables import Rejection, RejectionRow

REJECTIONS = RejectionRow.__table__
_REJECTIONS = sa.select(*(REJECTIONS.c[name] for name in Rejection.model_fields)).where(own(REJECTIONS))


def record(tx: Tx, rejections: Sequence[Rejection]) -> None:
    """One that is rejected again, as when its turn is extracted again, is kept once."""
    in_turns = _REJECTIONS.where(among(REJECTIONS.c.turn_id))
    cited = batches({rejection.turn_id for rejection in rejections})
    held = {(row.turn_id, row.text) for batch in cited for row in tx.run(in_turns, ids=batch)}
    new = [each for key, each in {(r.turn_id, r.text): r for r in rejections}.items() if key not in held]
    tx.add_all(REJECTIONS, [rejection.model_dump(exclude={"id"}) for rejection in new])
    tx.namespace.rejections = dict(Counter(tx.namespace.rejections) + Counter(each.reason for each in new))


def newest_first(tx: Tx, limit: int | None = None, offset: int = 0) -> list[Rejection]:
    return [
        Rejection.of(row)
        for row in tx.run(_REJECTIONS.order_by(REJECTIONS.c.id.desc()).limit(limit).offset(offset))
    ]


def shown(tx: Tx, rejections: Sequence[Rejection]) -> list[RejectedFact]:
    cited = turns.turns_by_id(tx, {rejection.turn_id for rejection in rejections})
    return [
        RejectedFact(
            **rejection.model_dump(include={"text", "quote", "reason", "detail", "extractor"}),
            rejected_at=from_micros(rejection.rejected_at),
            namespace=tx.scope.public_name,
            session_id=cited[rejection.turn_id].session_name,
            turn_id=cited[rejection.turn_id].name,
        )
        for rejection in rejections
    ]
