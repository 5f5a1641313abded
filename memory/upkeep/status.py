"""The state of the queue and indexes, for one namespace or the whole store. It holds no conversation text."""

from collections import Counter

from erstwhile.core.models.processing import Status
from erstwhile.core.scope import Scope
from erstwhile.index.storage import Storage
from erstwhile.store import counts, jobs


def status(storage: Storage, scope: Scope | None) -> Status:
    with storage.database.transaction() as connection:
        spaces = storage.database.spaces(scope, connection)
        held = counts.of_namespaces(connection, spaces)
        conflicts = counts.of_conflicts(connection, spaces)
        pending, overdue, failures = jobs.backlog(connection, scope)
    rejections = sum((Counter(space.rejections) for space in spaces), Counter[str]())
    models = {storage.index.model_name(space) for space in spaces} or {storage.index.model_name(None)}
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
        unembedded=sum(space.passage_count - space.embedded_count for space in spaces),
        failed=len(failures),
        failures=failures[:50],
        rejected=rejections.total(),
        rejected_by_reason=dict(rejections),
        calls=sum(space.calls for space in spaces),
        tokens=sum(space.tokens for space in spaces),
        warnings=[warning for space in spaces if (warning := storage.index.mismatch(space))][:10],
    )
