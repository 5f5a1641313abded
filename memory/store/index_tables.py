"""The tables that search reads. All of them are derived from turns and versions."""

import sqlalchemy as sa
from sqlmodel import Field

from erstwhile.store.dialect import TERM
from erstwhile.store.rows import Row, big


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
    revision: int = big()
    type: int
    owner_id: int = big()
    head: int = big()  # The owner's first passage.
    link: int = big()  # The head of the turn before, or of a fact's source turn; -1 for none.
    session_id: int = big()
    length: int
    flags: int
    status: int
    valid_from: int = big()
    valid_to: int = big()
    speaker: str
    digest: str
    line: int | None = None
    heading: str
    text: str
    embed_text: str | None = None  # None when the text itself is embedded.
    said_at: int = big()
    ended_at: int = big()
    expires_at: int = big()
    occurred_at: int = big()  # When it was said, unless it is an event.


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
    since: int = big()


class VectorRow(Row, table=True):
    __tablename__ = "vectors"

    namespace_id: int = Field(primary_key=True, sa_type=sa.BigInteger)
    seq: int = Field(primary_key=True, sa_type=sa.BigInteger)
    vector: bytes


class BlockRow(Row, table=True):
    """The numbers of about a thousand passages, packed."""

    __tablename__ = "passage_blocks"

    namespace_id: int = Field(primary_key=True, sa_type=sa.BigInteger)
    number: int = Field(primary_key=True)
    epoch: str
    revision: int = big()
    numbers: bytes


class OutdatedTermRow(Row, table=True):
    """A term that sets an ended fact apart, by which the assistant's repeats of it are found."""

    __tablename__ = "outdated_terms"
    __table_args__ = (sa.Index("ix_outdated_terms_version_id", "version_id"), {"sqlite_with_rowid": False})

    namespace_id: int = Field(primary_key=True, sa_type=sa.BigInteger)
    term: str = Field(sa_column=sa.Column(TERM, primary_key=True))
    version_id: int = Field(primary_key=True, sa_type=sa.BigInteger)
