"""Changing facts and notes by hand, and keeping folders of notes in sync."""

import threading
from collections.abc import Callable, Sequence
from pathlib import Path

from erstwhile.core.errors import NotFoundError
from erstwhile.core.kinds import Kind
from erstwhile.core.models.base import ChunkBy
from erstwhile.core.models.ingestion import Collection, SyncReport
from erstwhile.core.models.pages import Page
from erstwhile.core.models.processing import Progress
from erstwhile.core.scope import check_name
from erstwhile.core.slugs import check_slug
from erstwhile.core.times import When
from erstwhile.facade.base import Base, PathLike, one_or_all
from erstwhile.store import collections, views


class Editing(Base):
    def remember(
        self,
        text: str,
        *,
        namespace: str | None = None,
        kind: Kind | None = None,
        slug: str | None = None,
        supersedes: str | None = None,
        timestamp: When | None = None,
        source: str | None = None,
        quote: str | None = None,
        session_id: str | None = None,
        about: str | Sequence[str] | None = None,
        valid_from: When | None = None,
        valid_to: When | None = None,
        occurred_at: When | None = None,
        owner: str | None = None,
        due: When | None = None,
    ) -> Page:
        """Stores a fact as given, with no model judging it. `supersedes` is the slug of the fact that it replaces.

        `source` says in words where it came from. A `quote` is looked for in `session_id`, or in recent turns.
        `about=["people/Dana Whitfield"]` makes the entity if it is new. `owner` or `due` makes an action item.
        """
        from erstwhile.history.remembering import Remembering, remember

        request = Remembering(
            text,
            kind,
            slug,
            supersedes,
            timestamp,
            source,
            quote,
            session_id,
            about,
            valid_from,
            valid_to,
            occurred_at,
            owner,
            due,
        )
        with self._writing(namespace) as tx:
            return views.to_page(tx, remember(tx, request))

    def correct(
        self, slug: str, text: str, *, namespace: str | None = None, version: int | None = None
    ) -> Page:
        """Replaces a mistake. The old text is kept as retracted, and no `as_of` returns it.

        With `version`, it raises ChangedError if that is no longer the current one.
        """
        from erstwhile.history import edits

        with self._writing(namespace) as tx:
            return views.to_page(tx, edits.correct(tx, slug, text, version))

    def retract(self, slug: str, *, namespace: str | None = None, version: int | None = None) -> Page:
        """Withdraws the current version as a mistake, unless `version` is given and is no longer that one."""
        from erstwhile.history import edits

        with self._writing(namespace) as tx:
            return views.to_page(tx, edits.retract(tx, slug, version))

    def restore(self, slug: str, version: int, *, namespace: str | None = None) -> Page:
        """Makes an old fact current again. A newer value moves to a page of its own; a correction is undone."""
        from erstwhile.history import edits
        from erstwhile.notes.storing import restore_note

        with self._writing(namespace) as tx:
            wanted = views.numbered(tx, views.existing_history(tx, check_slug(slug)), version)
            return views.to_page(tx, (restore_note if wanted.type == "note" else edits.restore)(tx, wanted))

    def settle(self, keep: str, other: str, *, namespace: str | None = None, keep_both: bool = False) -> Page:
        """Ends a conflict: `keep` supersedes `other`, unless both are true."""
        from erstwhile.history import edits

        with self._writing(namespace) as tx:
            return views.to_page(tx, edits.settle(tx, keep, other, keep_both=keep_both))

    def put(self, slug: str, markdown: str, *, namespace: str | None = None) -> Page:
        """Stores a Markdown note. Its earlier text is kept as history."""
        from erstwhile.notes.storing import Placement, note_text, store_note

        place = Placement(slug, self._services.settings.chunk_by)
        with self._writing(namespace) as tx:
            return views.to_page(tx, store_note(tx, place, note_text(markdown, mask=tx.masks))[0])

    def add_collection(
        self,
        name: str,
        path: PathLike,
        *,
        namespace: str | None = None,
        chunk_by: ChunkBy | None = None,
        on_progress: Callable[[Progress], None] | None = None,
    ) -> SyncReport:
        """Attaches a folder of Markdown notes and indexes it. The folder is only ever read."""
        from erstwhile.notes.sync import attach

        with self._writing(namespace) as tx:
            attach(tx, name, Path(path), chunk_by or self._services.settings.chunk_by)
        return self.sync(namespace=tx.scope.name, collection=name, on_progress=on_progress)

    def remove_collection(self, name: str, *, namespace: str | None = None) -> None:
        """Stops syncing a folder. Its notes become history."""
        from erstwhile.notes.sync import detach

        with self._writing(namespace) as tx:
            detach(tx, check_name("collection name", name))

    def collections(self, *, namespace: str | None = None) -> list[Collection]:
        with self._services.database.transaction() as connection:
            return collections.listed(connection, one_or_all(namespace))

    def sync(
        self,
        *,
        namespace: str | None = None,
        collection: str | None = None,
        on_progress: Callable[[Progress], None] | None = None,
    ) -> SyncReport:
        """Picks up changes in collections' folders. Only changed passages are embedded again."""
        from erstwhile.notes.sync import sync_collections

        chosen = self._chosen(namespace, collection)
        if collection is not None and not chosen:
            raise NotFoundError(f"There is no collection {collection!r}.")
        return sync_collections(self._services.pipeline, chosen, on_progress)

    def watch(
        self,
        stop: threading.Event,
        *,
        namespace: str | None = None,
        collection: str | None = None,
        on_sync: Callable[[SyncReport], None] | None = None,
    ) -> None:
        """Syncs collections as their files change, until `stop` is set."""
        from erstwhile.extraction import background
        from erstwhile.notes import watching
        from erstwhile.notes.sync import sync_collections

        def sync(changed: Collection) -> None:
            (on_sync or watching.log_failures)(sync_collections(self._services.pipeline, [changed], None))

        def step() -> list[str]:
            watching.watch(lambda: self._chosen(namespace, collection), sync, stop)
            return []

        background.repeat(step, stop)

    def _chosen(self, namespace: str | None, name: str | None) -> list[Collection]:
        return [each for each in self.collections(namespace=namespace) if name in (None, each.name)]
