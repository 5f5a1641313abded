"""The state of the queue and indexes, for one namespace or the whole store. It holds no conversation text."""

from collections import Counter

from erstwhile.core.models.processing import Status
from erstwhile.core.scope import Scope
from erstwhile.index.storage import Storage
from erstwhile.store import counts, jobs, spending


def status(storage: Storage, scope: Scope | None, extractor: str) -> Status:
    with storage.database.transaction() as connection:
        states = storage.database.namespace_states(scope, connection)
        held = counts.of_namespaces(connection, states)
        conflicts = counts.of_conflicts(connection, states)
        pending, overdue, failures = jobs.backlog(connection, scope)
        today, over_budget = spending.today(connection), jobs.waiting_for_budget(connection, scope)
    spent = [today[state.id] for state in states if state.id in today]
    mismatches = [warning for state in states if (warning := storage.index.mismatch(state))]
    rejections = sum((Counter(state.rejections) for state in states), Counter[str]())
    models = {storage.index.model_name(state) for state in states} or {storage.index.model_name(None)}
    return Status(
        extractor=extractor,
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
        cost=sum(state.cost for state in states),
        tokens_today=sum(tokens for tokens, _ in spent),
        cost_today=sum(cost for _, cost in spent),
        over_budget=over_budget,
        warnings=[*mismatches, *(spending.spent_budget(Scope(name)) for name in over_budget)][:10],
    )
