"""The schema. Times are microseconds since 1970, and every row of user data names its namespace."""

from typing import Any, ClassVar

import sqlalchemy as sa
from sqlalchemy.orm import registry
from sqlmodel import Field, SQLModel

from erstwhile.store.dialect import ID, TERM, only_where


class Row(SQLModel, registry=registry()):  # The default registry is shared with the host application.
    __table__: ClassVar[sa.Table]


def _id() -> Any:
    return Field(default=None, sa_column=sa.Column(ID, primary_key=True))


def _owner(table: str, *, nullable: bool = False, index: bool = True) -> Any:
    column = sa.Column(ID, sa.ForeignKey(f"{table}.id"), nullable=nullable, index=index)
    return Field(default=None, sa_column=column)


def _big(default: int | None = 0) -> Any:
    return Field(default=default, sa_type=sa.BigInteger)


def _json(factory: type[list[Any]] | type[dict[str, Any]]) -> Any:
    return Field(default_factory=factory, sa_type=sa.JSON)


class NamespaceRow(Row, table=True):
    __tablename__ = "namespaces"

    id: int = _id()
    name: str = Field(unique=True)
    epoch: str  # Changes whenever passages or vectors are removed, which voids caches and Chroma's copy.
    revision: int = _big()
    passage_count: int = _big()
    embedded_count: int = _big()  # The embedding outbox is every passage from here on.
    published_count: int = _big()  # Passages that Chroma was given, in this epoch.
    embedding_model: str | None = None
    calls: int = _big()
    tokens: int = _big()
    rejections: dict[str, int] = _json(dict)


class SessionRow(Row, table=True):
    __tablename__ = "sessions"
    __table_args__ = (
        sa.UniqueConstraint("namespace_id", "name"),
        sa.Index("ix_sessions_origin", "namespace_id", "origin"),
        sa.Index("ix_sessions_opening", "namespace_id", "opening"),
    )

    id: int = _id()
    namespace_id: int = _owner("namespaces", index=False)
    name: str
    turn_count: int = 0
    last_passage: int | None = _big(None)
    # These recognise a transcript that has no id of its own when it comes again.
    origin: str | None = None
    opening: str | None = None


class TurnRow(Row, table=True):
    __tablename__ = "turns"
    __table_args__ = (
        sa.UniqueConstraint("session_id", "position"),
        sa.UniqueConstraint("session_id", "name"),
    )

    id: int = _id()
    namespace_id: int = _owner("namespaces")
    session_id: int = _owner("sessions", index=False)
    position: int
    name: str
    role: str
    speaker: str | None = None
    content: str
    said_at: int = _big()
    utc_offset: int = 0
    extra: dict[str, Any] = _json(dict)
    fingerprint: str
    first_passage: int | None = _big(None)


class JobRow(Row, table=True):
    """Turns `start` up to `stop` of a session await extraction. A finished job is deleted."""

    __tablename__ = "jobs"
    __table_args__ = (sa.Index("ix_jobs_order", "said_at", "id"),)

    id: int = _id()
    namespace_id: int = _owner("namespaces")
    session_id: int = _owner("sessions")
    start: int
    stop: int
    said_at: int = _big()
    queued_at: int = _big()
    due_at: int = _big()
    attempts: int = 0
    error: str | None = None
    failed_at: int = _big()
    lease: str | None = Field(default=None, index=True)
    leased_until: int = _big()


class CollectionRow(Row, table=True):
    __tablename__ = "collections"
    __table_args__ = (sa.UniqueConstraint("namespace_id", "name"),)

    id: int = _id()
    namespace_id: int = _owner("namespaces", index=False)
    name: str
    path: str
    chunk_by: str


class PageRow(Row, table=True):
    __tablename__ = "pages"
    __table_args__ = (sa.UniqueConstraint("namespace_id", "slug"),)

    id: int = _id()
    namespace_id: int = _owner("namespaces", index=False)
    slug: str
    type: str


class VersionRow(Row, table=True):
    """What a version says never changes. Only its status does: the last four columns."""

    __tablename__ = "versions"
    __table_args__ = (
        sa.UniqueConstraint("page_id", "number"),
        sa.Index("ix_versions_one_current", "page_id", unique=True, **only_where("status = 'current'")),
        sa.Index("ix_versions_digest", "namespace_id", "digest"),
        sa.Index("ix_versions_newest", "namespace_id", "id"),
        sa.CheckConstraint("status IN ('current', 'superseded', 'retracted')", name="known_status"),
    )

    id: int = _id()
    namespace_id: int = _owner("namespaces", index=False)
    page_id: int = _owner("pages", index=False)
    number: int
    content: str
    digest: str
    title: str
    wing: str
    kind: str | None = None
    rationale: str | None = None
    extractor: str | None = None
    reason: str | None = None
    collection: str | None = None
    path: str | None = None
    details: dict[str, Any] = _json(dict)
    valid_from: int = _big()
    status: str
    valid_to: int | None = _big(None)
    successor_id: int | None = _owner("versions", nullable=True)
    ending: str | None = None


class CitationRow(Row, table=True):
    __tablename__ = "citations"

    id: int = _id()
    namespace_id: int = _owner("namespaces")
    version_id: int = _owner("versions")
    turn_id: int | None = _owner("turns", nullable=True)
    quote: str
    said_at: int = _big()
    label: str | None = None


class ConflictRow(Row, table=True):
    """Open while both versions are current."""

    __tablename__ = "conflicts"

    id: int = _id()
    namespace_id: int = _owner("namespaces")
    first_id: int = _owner("versions")
    second_id: int = _owner("versions")
    reason: str | None = None


class PassageRow(Row, table=True):
    """A searchable piece of a version or turn, numbered within its namespace."""

    __tablename__ = "passages"
    __table_args__ = (
        sa.Index("ix_passages_revision", "namespace_id", "revision"),
        sa.Index("ix_passages_owner", "namespace_id", "type", "owner_id"),
        sa.Index("ix_passages_digest", "namespace_id", "digest"),
    )

    namespace_id: int = Field(primary_key=True, sa_type=sa.BigInteger)
    seq: int = Field(primary_key=True, sa_type=sa.BigInteger)
    revision: int = _big()
    type: int
    owner_id: int = _big()
    head: int = _big()  # The owner's first passage.
    link: int = _big()  # The head of the turn before, or of a fact's source turn; -1 for none.
    session_id: int = _big()
    length: int
    flags: int
    status: int
    valid_from: int = _big()
    valid_to: int = _big()
    speaker: str
    digest: str
    line: int | None = None
    heading: str
    text: str
    embed_text: str | None = None  # None when the text itself is embedded.


class PostingRow(Row, table=True):
    __tablename__ = "postings"
    __table_args__ = ({"sqlite_with_rowid": False},)

    namespace_id: int = Field(primary_key=True, sa_type=sa.BigInteger)
    term: str = Field(sa_column=sa.Column(TERM, primary_key=True))
    entry: int = Field(primary_key=True, sa_type=sa.BigInteger)  # The passage's number and the term's count.


class TermRow(Row, table=True):
    """A namespace's vocabulary, for prefixes and typo repair."""

    __tablename__ = "terms"
    __table_args__ = (sa.Index("ix_terms_since", "namespace_id", "since"), {"sqlite_with_rowid": False})

    namespace_id: int = Field(primary_key=True, sa_type=sa.BigInteger)
    term: str = Field(sa_column=sa.Column(TERM, primary_key=True))
    since: int = _big()


class VectorRow(Row, table=True):
    __tablename__ = "vectors"

    namespace_id: int = Field(primary_key=True, sa_type=sa.BigInteger)
    seq: int = Field(primary_key=True, sa_type=sa.BigInteger)
    vector: bytes


class KeyRow(Row, table=True):
    __tablename__ = "api_keys"

    id: str = Field(primary_key=True)
    secret_hash: str = Field(unique=True)
    namespace: str
    read_only: bool
    created_at: int = _big()
    revoked: bool = False


class ScrubRow(Row, table=True):
    """Written with an erasure and deleted once its bytes are gone, so a crash between them is noticed."""

    __tablename__ = "scrubs"

    epoch: str = Field(primary_key=True)
