"""Folders of notes that are kept in sync."""

import sqlalchemy as sa

from erstwhile.core.models.ingestion import Collection
from erstwhile.core.scope import Scope
from erstwhile.store.database import Tx, own
from erstwhile.store.pages import PAGES, VERSIONS
from erstwhile.store.tables import CollectionRow, NamespaceRow

COLLECTIONS = CollectionRow.__table__
_NAMESPACES = NamespaceRow.__table__


def listed(connection: sa.Connection, scope: Scope | None) -> list[Collection]:
    statement = (
        sa.select(COLLECTIONS.c.name, COLLECTIONS.c.path, COLLECTIONS.c.chunk_by, _NAMESPACES.c.name)
        .join(_NAMESPACES)
        .where(_NAMESPACES.c.name == scope.name if scope else sa.true())
        .order_by(COLLECTIONS.c.id)
    )
    return [
        Collection(name=name, path=path, chunk_by=chunk_by, namespace=Scope(namespace).public_name)
        for name, path, chunk_by, namespace in connection.execute(statement)
    ]


def save(tx: Tx, name: str, path: str, chunk_by: str) -> None:
    remove(tx, name)
    tx.add(COLLECTIONS, name=name, path=path, chunk_by=chunk_by)


def remove(tx: Tx, name: str) -> bool:
    return bool(tx.run(sa.delete(COLLECTIONS).where(own(COLLECTIONS), COLLECTIONS.c.name == name)).rowcount)


def synced_files(tx: Tx, name: str) -> dict[str, tuple[str, str, bool]]:
    """For each path last seen: its page's slug, its digest, and whether that version is current."""
    statement = (
        sa.select(VERSIONS.c.path, PAGES.c.slug, VERSIONS.c.digest, VERSIONS.c.status)
        .join(PAGES)
        .where(own(VERSIONS), VERSIONS.c.collection == name)
        .where(sa.or_(VERSIONS.c.status == "current", VERSIONS.c.ending == "withdrawn"))
        .order_by(VERSIONS.c.id)
    )
    return {path: (slug, digest, status == "current") for path, slug, digest, status in tx.run(statement)}
