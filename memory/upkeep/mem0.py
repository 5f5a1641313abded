"""Imports what mem0's get_all returns, saved as JSON. Each user becomes a namespace."""

from collections.abc import Iterable
from typing import Any

from erstwhile.core.errors import InvalidInputError
from erstwhile.core.models.upkeep import TransferReport
from erstwhile.core.scope import Scope
from erstwhile.history.remembering import Remembering, remember
from erstwhile.store import pages
from erstwhile.store.database import Database
from erstwhile.transcripts.model import as_name
from erstwhile.transcripts.records import dig
from erstwhile.transcripts.timestamps import read_time


def import_memories(database: Database, values: Iterable[Any], into: Scope | None) -> TransferReport:
    by_owner: dict[str | None, list[Remembering]] = {}
    for value in values:
        wrapped = next(
            (found for key in ("results", "memories") if isinstance(found := dig(value, key), list)), None
        )
        for memory in [value] if wrapped is None else wrapped:
            if not isinstance(text := dig(memory, "memory"), str):
                raise InvalidInputError("This is neither an Erstwhile export nor a list of mem0 memories.")
            owner = as_name(memory.get("user_id") or memory.get("agent_id") or memory.get("run_id"))
            when = read_time(memory.get("updated_at") or memory.get("created_at"))
            source = f"mem0 {as_name(memory.get('id')) or ''}".strip()
            by_owner.setdefault(owner, []).extend(
                [Remembering(text, timestamp=when, source=source)] * bool(text.strip())
            )
    if into and len(by_owner) > 1:
        raise InvalidInputError(
            "It holds several users' memories. Import it without a namespace, to keep them apart."
        )
    report = TransferReport(namespaces=len(by_owner))
    with database.transaction(write=True) as connection:
        for owner, requests in by_owner.items():
            with database.bind_writer(connection, into or Scope.of(owner), True) as tx:
                newest = pages.newest_version_id(tx)
                report.pages += len(
                    {version.id for request in requests if (version := remember(tx, request)).id > newest}
                )
    report.versions = report.pages
    return report
