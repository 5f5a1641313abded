"""What is open, what changed, and what to know before being asked."""

from typing import Literal

from erstwhile.core.models.base import ActionState, Listed
from erstwhile.core.models.pages import Change, Page, Results
from erstwhile.core.times import When, micros_of
from erstwhile.facade.base import Base, check_paging
from erstwhile.retrieval.arguments import BRIEF_TOKEN_BUDGET, DEFAULT_TOKEN_BUDGET
from erstwhile.retrieval.options import SearchOptions
from erstwhile.store import jobs, views


class Overviews(Base):
    def actions(
        self,
        owner: str | None = None,
        state: ActionState | Literal["all"] | None = "open",
        overdue: bool = False,
        due_before: When | None = None,
        as_of: When | None = None,
        *,
        namespace: str | None = None,
        about: str | None = None,
        limit: int | None = None,
        offset: int = 0,
    ) -> list[Page]:
        """Action items, soonest due first. A `state` of "all" or None lists all, and `due_before` includes its day."""
        from erstwhile.overviews.actions import WantedActions, listed

        check_paging(limit, offset)
        due_by, moment = (micros_of(when, end_of_day=True) for when in (due_before, as_of))
        with self._reading(namespace) as tx:
            wanted = WantedActions(owner, None if state == "all" else state, overdue, due_by, moment, about)
            return listed(tx, wanted, limit, offset)

    def close_action(self, slug: str, state: ActionState = "done", *, namespace: str | None = None) -> Page:
        """Marks an action item done or dropped, or open again, in a new version."""
        from erstwhile.history import edits

        with self._writing(namespace) as tx:
            return views.to_page(tx, edits.close_action(tx, slug, state))

    def changes(
        self,
        since: When | None = None,
        until: When | None = None,
        about: str | None = None,
        *,
        namespace: str | None = None,
        limit: int | None = None,
        offset: int = 0,
    ) -> Listed[Change]:
        """The facts that were first said, replaced, corrected or withdrawn in that time, newest first."""
        from erstwhile.overviews.changes import between

        check_paging(limit, offset)
        wanted = slice(offset, None if limit is None else offset + limit)
        with self._reading(namespace) as tx:
            return between(tx, micros_of(since), micros_of(until, end_of_day=True), about, wanted)

    def brief(
        self,
        query: str | None = None,
        about: str | None = None,
        token_budget: int = BRIEF_TOKEN_BUDGET,
        as_of: When | None = None,
        *,
        namespace: str | None = None,
    ) -> Results:
        """Preferences, people, decisions, open actions and changes, with the hits for `query`. It calls no model.

        Each hit's `section` is its heading. `as_context()` stays within the budget.
        """
        from erstwhile.overviews.brief import compile_brief

        options = SearchOptions.of(
            {"namespace": namespace, "about": about, "as_of": as_of, "token_budget": token_budget, "limit": 6}
        )
        asked = (
            self._services.searcher.query(query, "hybrid", options).results(options) if query else Results()
        )
        with self._reading(namespace) as tx:
            hits = compile_brief(
                tx, asked, options.about, options.token_budget or DEFAULT_TOKEN_BUDGET, options.as_of
            )
            return Results(hits, jobs.pending_turns(tx), asked.warnings)

    def recap(
        self,
        session_id: str,
        *,
        namespace: str | None = None,
        token_budget: int | None = DEFAULT_TOKEN_BUDGET,
    ) -> Results:
        """A conversation's goal, decisions, findings, work done and open actions, each hit under its `section`."""
        from erstwhile.overviews.recap import compile_recap

        options = SearchOptions.of({"token_budget": token_budget})
        with self._reading(namespace) as tx:
            return Results(compile_recap(tx, session_id, options.token_budget), jobs.pending_turns(tx))
