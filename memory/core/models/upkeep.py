"""Reports on the store as a whole."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from erstwhile.core.models.base import Result


class Namespace(Result):
    name: str
    facts: int
    notes: int
    sessions: int
    turns: int


class EraseReport(Result):
    dry_run: bool
    sessions: int = 0
    turns: int = 0
    redacted_turns: int = 0
    pages: int = 0
    versions: int = 0
    entities: int = 0
    slugs: list[str] = Field(default=[], description="The pages that lose versions, unless all of them do.")
    warnings: list[str] = Field(default=[], description="Where anything of it still remains.")


class Problem(Result):
    check: Literal[
        "database", "chains", "quotes", "entities", "keywords", "vectors", "erasure", "permissions", "model"
    ]
    namespace: str | None = None
    message: str
    fixed: bool = False


class TransferReport(Result):
    namespaces: int = 0
    turns: int = 0
    pages: int = 0
    versions: int = 0
    left_out: dict[str, int] = Field(default={}, description="What an import didn't keep, and how often.")


class Key(Result):
    id: str
    namespace: str
    read_only: bool
    created_at: datetime
    revoked: bool
    secret: str | None = Field(default=None, description="Shown once, when the key is created.")
