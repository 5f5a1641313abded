"""Finding and reading what memory holds."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, Literal, Unpack

from erstwhile.core import priority
from erstwhile.core.kinds import Kind
from erstwhile.core.local_days import LocalDays
from erstwhile.core.models.answers import Answer
from erstwhile.core.models.base import Listed
from erstwhile.core.models.conversations import Session, Turn
from erstwhile.core.models.pages import Conflict, Hit, Page, Results
from erstwhile.core.times import When, micros_of
from erstwhile.facade.base import Base, check_paging
from erstwhile.retrieval.arguments import DEFAULT_TOKEN_BUDGET, Mode, SearchArguments
from erstwhile.retrieval.options import SearchOptions, query_text
from erstwhile.store import days, turns, views
from erstwhile.store.database import Tx
from erstwhile.store.listing import IS_KEPT, IS_LISTED, Listing, count_listed, in_period, list_versions


class Recalling(Base):
    def query(self, text: str, *, mode: Mode = "hybrid", **options: Unpack[SearchArguments]) -> Results:
        """The page that `text` names as a slug or [[slug]], or else the best hits by keywords and meaning."""
        checked = SearchOptions.of(options)
        with priority.urgent():
            return self._services.searcher.query(text, mode, checked).results(checked)

    def search(self, text: str, **options: Unpack[SearchArguments]) -> Results:
        """Keyword search, ranked by BM25. It loads no model."""
        checked = SearchOptions.of(options)
        with priority.urgent():
            return self._services.searcher.search(text, checked).results(checked)

    def grep(
        self,
        pattern: str = "",
        *,
        regex: bool = False,
        glob: str | None = None,
        ignore_case: bool = False,
        **options: Unpack[SearchArguments],
    ) -> Results:
        """Exact matches in the stored text. `glob` narrows by slug or path, and may be given alone."""
        checked = SearchOptions.of(options)
        return self._services.searcher.grep(pattern, regex, glob, ignore_case, checked).results(checked)

    def ask(self, question: str, **options: Unpack[SearchArguments]) -> Answer:
        """An answer across pages, with numbered citations. Without a model it is the best quotes."""
        from erstwhile.answers.asking import answer

        return answer(self._services.searcher, self._services.client, question, SearchOptions.of(options))

    def similar(self, slug: str, *, namespace: str | None = None, limit: int = 5) -> list[Hit]:
        """Other current facts that resemble this page, and so may be outdated by it."""
        page, options = (
            self.history(slug, namespace=namespace)[-1],
            SearchOptions.of({"namespace": namespace, "limit": limit}),
        )
        return self._services.searcher.similar(page, options)

    def recent(self, *, namespace: str | None = None, token_budget: int = DEFAULT_TOKEN_BUDGET) -> Results:
        """The newest current facts, decisions and preferences first: what to recall when there is no question."""
        options = SearchOptions.of({"namespace": namespace, "token_budget": token_budget, "limit": 100})
        return self._services.searcher.recent(options).results(options)

    def get(
        self,
        slug: str,
        *,
        namespace: str | None = None,
        version: int | None = None,
        as_of: When | None = None,
    ) -> Page:
        """A page's version in force or asked for, or an entity's page. A retracted page is in `history` only."""
        from erstwhile.entities.pages_by_slug import page_at

        with self._reading(namespace) as tx:
            return page_at(tx, query_text(slug, "slug"), version, micros_of(as_of, end_of_day=True))

    def history(self, slug: str, *, namespace: str | None = None) -> list[Page]:
        """A page's versions, oldest first."""
        with self._reading(namespace) as tx:
            return views.to_pages(tx, views.existing_history(tx, query_text(slug, "slug")))

    def list_pages(
        self,
        *,
        namespace: str | None = None,
        type: Literal["fact", "note"] | None = None,
        kind: Kind | None = None,
        wing: str | None = None,
        collection: str | None = None,
        tags: Sequence[str] | None = None,
        include_superseded: bool = False,
        as_of: When | None = None,
        newest_first: bool = False,
        limit: int | None = None,
        offset: int = 0,
        about: str | None = None,
        speaker: str | None = None,
        session_id: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        known_at: When | None = None,
        since: When | None = None,
        until: When | None = None,
        include_relocated: bool = True,
    ) -> Listed[Page]:
        """Current pages, by slug. In history, a `relocated` version is the record of a fact that `restore` moved."""
        from erstwhile.retrieval.page_filters import page_filter, viewpoint

        check_paging(limit, offset)
        options = SearchOptions.of(
            {
                "kind": kind,
                "wing": wing,
                "collection": collection,
                "tags": tags,
                "about": about,
                "speaker": speaker,
                "session_id": session_id,
                "metadata": metadata,
                "include_superseded": include_superseded,
                "as_of": as_of,
                "known_at": known_at,
                "since": since,
                "until": until,
            }
        )
        listing = Listing(viewpoint(options), "newest" if newest_first else "slug", limit, offset)
        with self._reading(namespace) as tx:
            wanted = replace(page_filter(tx, options), type=type)
            period = in_period(options.since, options.until)
            shown = IS_KEPT if include_relocated else IS_LISTED
            found = list_versions(tx, wanted, listing, shown, period)
            is_whole = not offset and len(found) != limit
            total = len(found) if is_whole else count_listed(tx, wanted, listing.viewpoint, shown, period)
            return Listed(views.to_pages(tx, found), total)

    def conflicts(self, *, namespace: str | None = None) -> list[Conflict]:
        """Pairs of current facts that may not both be true."""
        with self._reading(namespace) as tx:
            return views.conflicts(tx)

    def sessions(
        self, *, namespace: str | None = None, limit: int | None = None, offset: int = 0
    ) -> list[Session]:
        check_paging(limit, offset)
        with self._reading(namespace) as tx:
            return turns.list_sessions(tx, limit, offset)

    def last_session(self, *, namespace: str | None = None) -> Session | None:
        """The one with the turn that was said last."""
        with self._reading(namespace) as tx:
            return turns.last_session(tx)

    def local_days(self, *, namespace: str | None = None) -> LocalDays:
        """Turns UTC times into the speakers' own dates and back. A bare date elsewhere is a day in UTC."""

        def when_asked(read: Callable[[Tx, Any], Any]) -> Callable[[Any], Any]:
            def answer(key: Any) -> Any:
                with self._reading(namespace) as tx:
                    return read(tx, key)

            return cache(answer)

        return LocalDays(when_asked(days.offset_at), when_asked(days.span_of))

    def turns(
        self,
        session_id: str,
        *,
        namespace: str | None = None,
        limit: int | None = None,
        offset: int = 0,
        around: str | None = None,
    ) -> list[Turn]:
        """A session's turns, in order. `around` is a turn's id, on which `limit` turns are centred."""
        check_paging(limit, offset)
        with self._reading(namespace) as tx:
            session = turns.existing_session(tx, session_id)
            if around and limit and (centre := turns.find_turn(tx, session.id, query_text(around))):
                offset = max(0, centre.position - limit // 2)
            stop = session.turn_count if limit is None else min(session.turn_count, offset + limit)
            return [
                turn.public(tx)
                for turn in turns.turn_range(tx, session.id, offset, stop)
                if not turn.is_erased
            ]
