"""The tables of pages, their versions, and what versions quote and are about."""

from typing import Any, Literal

import sqlalchemy as sa
from sqlmodel import Field

from erstwhile.core.kinds import Kind
from erstwhile.core.models.base import ActionState, Basis, Precision, VersionStatus
from erstwhile.store.rows import Row, big, json_of, key, owned_by, word

PageType = Literal["fact", "note"]
# How a version stopped being the head of its chain. A "refined" one is contained in its successor, a
# "relocated" one lives on, reworded or on another page, and a "discarded" one should never have been made.
Ending = Literal["replaced", "refined", "corrected", "withdrawn", "removed", "relocated", "discarded"]
NameKind = Literal["name", "alias", "part"]  # A part is a first name, a surname or a company's first word.


class PageRow(Row, table=True):
    __tablename__ = "pages"
    __table_args__ = (sa.UniqueConstraint("namespace_id", "slug"),)

    id: int = key()
    namespace_id: int = owned_by("namespaces", index=False)
    slug: str
    type: str


class VersionFields(Row):
    """What a version says never changes. What is known of it, such as when it ends, does."""

    id: int = key()
    page_id: int = owned_by("pages", index=False)
    number: int = 0
    content: str = ""
    digest: str = ""
    title: str = ""
    wing: str = ""
    kind: Kind | None = word()
    rationale: str | None = None
    extractor: str | None = None
    reason: str | None = None
    collection: str | None = None
    path: str | None = None
    details: dict[str, Any] = json_of(dict)
    basis: Basis | None = word()
    importance: int = 0
    # What was known when. A correction is placed where its mistake stood, which is before it was said.
    said_at: int = big()
    placed_at: int = big()
    status: VersionStatus = word("current")
    ended_at: int | None = big(None)
    successor_id: int | None = owned_by("versions", nullable=True)
    ending: Ending | None = word()
    # When it holds: up to the end that its own words give, or until its successor starts.
    valid_from: int = big()
    expires_at: int | None = big(None)
    valid_to: int | None = big(None)
    # An event's, and an action item's.
    occurred_at: int | None = big(None)
    occurred_precision: Precision | None = word()
    owner_id: int | None = big(None)
    due: int | None = big(None)
    state: ActionState | None = word()


class VersionRow(VersionFields, table=True):
    __tablename__ = "versions"
    __table_args__ = (
        sa.UniqueConstraint("page_id", "number"),
        # The migration makes it partial on PostgreSQL too. Saying so here would import that dialect.
        sa.Index(
            "ix_versions_one_current", "page_id", unique=True, sqlite_where=sa.text("status = 'current'")
        ),
        sa.Index("ix_versions_digest", "namespace_id", "digest"),
        sa.Index("ix_versions_newest", "namespace_id", "id"),
        sa.Index("ix_versions_kind", "namespace_id", "kind", "importance", "said_at"),
        sa.Index("ix_versions_state", "namespace_id", "state", "due", "said_at"),
        sa.Index("ix_versions_open", "namespace_id", "state", "said_at"),
        sa.Index("ix_versions_importance", "namespace_id", "importance", "said_at"),
        sa.Index("ix_versions_holding", "namespace_id", "valid_to", "status", "kind"),
        sa.Index("ix_versions_said", "namespace_id", "said_at"),
        sa.Index("ix_versions_ended", "namespace_id", "ended_at"),
        sa.Index("ix_versions_starting", "namespace_id", "valid_from"),
        sa.Index("ix_versions_occurred", "namespace_id", "occurred_at"),
        sa.CheckConstraint("status IN ('current', 'superseded', 'retracted')", name="known_status"),
    )

    namespace_id: int = owned_by("namespaces", index=False)


class Cite(Row):
    id: int = key()
    version_id: int = owned_by("versions")
    turn_id: int | None = owned_by("turns", nullable=True)
    quote: str
    said_at: int = big()
    label: str | None = None
    start: int | None = None  # The quote's offset in its turn.
    asserts: bool = True  # False for a question or proposal that the fact also rests on.

    def span_in(self, content: str) -> range:
        """Empty if the turn doesn't hold the quote."""
        is_placed = self.start is not None and content.startswith(self.quote, self.start)
        start = (self.start or 0) if is_placed else content.find(self.quote)
        return range(start, start + len(self.quote)) if start >= 0 else range(0)


class CitationRow(Cite, table=True):
    __tablename__ = "citations"

    namespace_id: int = owned_by("namespaces")


class Dispute(Row):
    """Two versions in conflict. It is open while both are current."""

    id: int = key()
    first_id: int = owned_by("versions")
    second_id: int = owned_by("versions")
    reason: str | None = None


class ConflictRow(Dispute, table=True):
    __tablename__ = "conflicts"

    namespace_id: int = owned_by("namespaces")


class StoredEntity(Row):
    """One that was merged keeps its names and its facts, so that the merge can be undone."""

    id: int = key()
    slug: str
    name: str
    wing: str
    merged_into: int | None = Field(default=None, sa_type=sa.BigInteger, index=True)
    merged_via: int | None = big(None)  # What it joined at the time, which may since have joined another.


class EntityRow(StoredEntity, table=True):
    __tablename__ = "entities"
    __table_args__ = (sa.UniqueConstraint("namespace_id", "slug"),)

    namespace_id: int = owned_by("namespaces", index=False)


class EntityName(Row):
    id: int = key()
    entity_id: int = owned_by("entities")
    name: str
    folded: str
    kind: NameKind = word("name")


class EntityNameRow(EntityName, table=True):
    __tablename__ = "entity_names"
    __table_args__ = (sa.Index("ix_entity_names_folded", "namespace_id", "folded"),)

    namespace_id: int = owned_by("namespaces", index=False)


class SubjectRow(Row, table=True):
    __tablename__ = "subjects"
    __table_args__ = (sa.Index("ix_subjects_entity", "namespace_id", "entity_id", "version_id"),)

    version_id: int = Field(primary_key=True, sa_type=sa.BigInteger)
    entity_id: int = Field(primary_key=True, sa_type=sa.BigInteger)
    namespace_id: int = big()
    position: int  # The fact is chiefly about the subject at 0.


class Rejection(Row):
    """A proposed fact that failed a check. Its turn is the one that it cited, or else its window's last."""

    id: int = key()
    turn_id: int = owned_by("turns")
    text: str
    quote: str
    reason: str
    detail: str | None = None
    extractor: str
    rejected_at: int = big()


class RejectionRow(Rejection, table=True):
    __tablename__ = "rejections"

    namespace_id: int = owned_by("namespaces")
