"""The state of the queue and indexes, for one namespace or the whole store. It holds no conversation text."""

from collections import Counter

from erstwhile.core.models.processing import Status
from erstwhile.core.scope import Scope
from erstwhile.index.storage import Storage
from erstwhile.store import counts, jobs


def status(storage: Storage, scope: Scope | None) -> Status:
    with storage.database.transaction() as connection:
        states = storage.database.namespace_states(scope, connection)
        held = counts.of_namespaces(connection, states)
        conflicts = counts.of_conflicts(connection, states)
        pending, overdue, failures = jobs.backlog(connection, scope)
    rejections = sum((Counter(state.rejections) for state in states), Counter[str]())
    models = {storage.index.model_name(state) for state in states} or {storage.index.model_name(None)}
    return Status(
        extractor=storage.settings.model or "builtin",
        embedding_model=", ".join(sorted(models)),
        **{
            name: sum(getattr(each, name) for each in held)
            for name in ("sessions", "turns", "facts", "notes")
        },
        conflicts=conflicts,
        pending=pending,
        overdue_seconds=round(overdue, 1),
        unembedded=sum(state.passage_count - state.embedded_count for state in states),
        failed=len(failures),
        failures=failures[:50],
        rejected=rejections.total(),
        rejected_by_reason=dict(rejections),
        calls=sum(state.calls for state in states),
        tokens=sum(state.tokens for state in states),
        warnings=[warning for state in states if (warning := storage.index.mismatch(state))][:10],
    )
