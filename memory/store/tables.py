"""The tables of namespaces, conversations and the queue. Every row of user data names its namespace."""

from typing import Any

import sqlalchemy as sa
from sqlmodel import Field

from erstwhile.store.rows import Row, big, json_of, key, owned_by


class NamespaceRow(Row, table=True):
    __tablename__ = "namespaces"

    id: int = key()
    name: str = Field(unique=True)
    epoch: str  # Changes whenever passages or vectors are removed, which voids caches and Chroma's copy.
    revision: int = big()
    passage_count: int = big()
    embedded_count: int = big()  # The embedding outbox is every passage from here on.
    published_count: int = big()  # Passages that Chroma was given, in this epoch.
    embedding_model: str | None = None
    calls: int = big()
    tokens: int = big()
    rejections: dict[str, int] = json_of(dict)
    cost: float = 0
    clock: int = big()  # When the last turn arrived. It never runs back, even if the machine's does.
    instructions: str | None = None
    daily_tokens: int | None = big(None)
    needs_upgrade: bool = False  # Set by a migration that leaves derived data to be made again.
    packed_count: int = big()  # The passages that the blocks hold, and as of when.
    packed_revision: int = big()
    # Set while an upload is under way. Sessions and turns after these ids are its own, and are not read yet.
    uploader: str | None = None
    upload_until: int = big()
    last_session: int | None = big(None)
    last_turn: int | None = big(None)


class SpendingRow(Row, table=True):
    __tablename__ = "spending"

    namespace_id: int = Field(primary_key=True, sa_type=sa.BigInteger)
    day: int = Field(primary_key=True)  # Days since 1970, in UTC.
    calls: int = big()
    tokens: int = big()
    cost: float = 0


class SessionRow(Row, table=True):
    __tablename__ = "sessions"
    __table_args__ = (
        sa.UniqueConstraint("namespace_id", "name"),
        sa.Index("ix_sessions_origin", "namespace_id", "origin"),
        sa.Index("ix_sessions_opening", "namespace_id", "opening"),
    )

    id: int = key()
    namespace_id: int = owned_by("namespaces", index=False)
    name: str
    turn_count: int = 0
    last_passage: int | None = big(None)
    # These recognise a transcript that has no id of its own when it comes again.
    origin: str | None = None
    opening: str | None = None


class TurnRow(Row, table=True):
    __tablename__ = "turns"
    __table_args__ = (
        sa.UniqueConstraint("session_id", "position"),
        sa.UniqueConstraint("session_id", "name"),
        sa.Index("ix_turns_speaker", "namespace_id", "speaker"),
        sa.Index("ix_turns_said", "namespace_id", "said_at"),
    )

    id: int = key()
    namespace_id: int = owned_by("namespaces")
    session_id: int = owned_by("sessions", index=False)
    position: int
    name: str
    role: str
    speaker: str | None = None
    content: str
    said_at: int = big()
    utc_offset: int = 0
    extra: dict[str, Any] = json_of(dict)
    fingerprint: str
    first_passage: int | None = big(None)
    ordered_at: int = big()  # `said_at`, but never after its arrival nor before the turn that it follows.


class JobRow(Row, table=True):
    """Turns `start` up to `stop` of a session await extraction. A finished job is deleted."""

    __tablename__ = "jobs"
    __table_args__ = (sa.Index("ix_jobs_turn", "namespace_id", "said_at", "id"),)

    id: int = key()
    namespace_id: int = owned_by("namespaces")
    session_id: int = owned_by("sessions")
    start: int
    stop: int
    said_at: int = big()
    queued_at: int = big()
    due_at: int = big()
    attempts: int = 0
    error: str | None = None
    failed_at: int = big()
    lease: str | None = Field(default=None, index=True)
    leased_until: int = big()
    outages: int = 0  # Failures that were the provider's fault, and so aren't `attempts`.


class CollectionRow(Row, table=True):
    __tablename__ = "collections"
    __table_args__ = (sa.UniqueConstraint("namespace_id", "name"),)

    id: int = key()
    namespace_id: int = owned_by("namespaces", index=False)
    name: str
    path: str
    chunk_by: str


class KeyRow(Row, table=True):
    __tablename__ = "api_keys"

    id: str = Field(primary_key=True)
    secret_hash: str = Field(unique=True)
    namespace: str
    read_only: bool
    created_at: int = big()
    revoked: bool = False


class ScrubRow(Row, table=True):
    """Written with an erasure and deleted once its bytes are gone, so a crash between them is noticed."""

    __tablename__ = "scrubs"

    epoch: str = Field(primary_key=True)
