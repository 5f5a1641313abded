"""Imports what mem0's get_all returns, saved as JSON. Each user becomes a namespace."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from erstwhile.core.errors import InvalidInputError
from erstwhile.core.models.upkeep import TransferReport
from erstwhile.core.scope import Scope
from erstwhile.history.remembering import Remembering, remember
from erstwhile.store import pages
from erstwhile.store.database import Database
from erstwhile.transcripts.model import as_name, clean_metadata
from erstwhile.transcripts.records import dig
from erstwhile.transcripts.timestamps import read_time

_AS_METADATA = ("categories", "agent_id", "run_id", "app_id", "actor_id", "role")
_KEPT = {"id", "memory", "metadata", "user_id", "created_at", "updated_at", *_AS_METADATA}
_MOST_KINDS_NAMED = 30


def import_memories(database: Database, values: Iterable[Any], into: Scope | None) -> TransferReport:
    by_owner: dict[str | None, list[Remembering]] = {}
    left_out: Counter[str] = Counter()
    for memory in _memories(values, left_out):
        owner = as_name(memory.get("user_id") or memory.get("agent_id") or memory.get("run_id"))
        if memory["memory"].strip():
            by_owner.setdefault(owner, []).append(_request(memory, left_out, mask=database.masks))
        else:
            left_out["empty memories"] += 1
    if into and len(by_owner) > 1:
        raise InvalidInputError(
            "It holds several users' memories. Import it without a namespace, to keep them apart."
        )
    report = TransferReport(namespaces=len(by_owner))
    with database.transaction(write=True) as connection:
        for owner, requests in by_owner.items():
            with database.bind_writer(connection, into or Scope.of(owner), True) as tx:
                newest, added = pages.newest_version_id(tx), set()
                for request in requests:
                    version = remember(tx, request)
                    added |= {version.id} if version.id > newest else set()
                    if request.metadata and version.details.get("metadata") != request.metadata:
                        left_out["metadata of a memory whose text was held already"] += 1
                report.pages += len(added)
    report.versions, report.left_out = report.pages, dict(left_out.most_common(_MOST_KINDS_NAMED))
    return report


def _memories(values: Iterable[Any], left_out: Counter[str]) -> Iterator[Mapping[str, Any]]:
    for value in values:
        wrapper = next((key for key in ("results", "memories") if isinstance(dig(value, key), list)), None)
        for key, other in value.items() if wrapper else ():
            if key != wrapper and other and isinstance(other, list | dict):
                left_out[_named(key)] += len(other)
        for memory in value[wrapper] if wrapper else [value]:
            if not isinstance(dig(memory, "memory"), str):
                raise InvalidInputError("This is neither an Erstwhile export nor a list of mem0 memories.")
            yield memory


def _request(memory: Mapping[str, Any], left_out: Counter[str], *, mask: bool) -> Remembering:
    given = memory.get("metadata") or {}
    metadata = dict(given) if isinstance(given, Mapping) else {"metadata": given}
    for key in (key for key in _AS_METADATA if memory.get(key)):
        metadata[key if metadata.get(key, memory[key]) == memory[key] else f"mem0_{key}"] = memory[key]
    left_out.update(_named(key) for key, value in memory.items() if value and key not in _KEPT)
    created, updated = (read_time(memory.get(key)) for key in ("created_at", "updated_at"))
    if created and updated and created != updated:
        left_out["created_at of an updated memory"] += 1
    if not (created or updated) and (memory.get("created_at") or memory.get("updated_at")):
        left_out["unreadable times"] += 1
    return Remembering(
        memory["memory"],
        timestamp=updated or created,
        source=f"mem0 {as_name(memory.get('id')) or ''}".strip(),
        metadata=clean_metadata(metadata, mask=mask),
    )


def _named(key: str) -> str:
    return as_name(key[:60]) or "unnamed"
