"""The MCP tools that give an overview with no question asked."""

from typing import Annotated, Literal

from mcp.server.mcpserver import Context
from pydantic import Field

from erstwhile.core.models.pages import Change, Entity, Page
from erstwhile.retrieval.arguments import BRIEF_TOKEN_BUDGET, DEFAULT_TOKEN_BUDGET
from erstwhile.server import mcp_replies as replies
from erstwhile.server.mcp_replies import Items, Overview
from erstwhile.server.mcp_tools import About, AsOf, Limit, Namespace, Offset, Time, Tools


class OverviewTools(Tools):
    def memory_brief(
        self,
        context: Context,
        query: Annotated[str | None, Field(description="The task at hand, to add what bears on it.")] = None,
        about: About = None,
        token_budget: Annotated[int, Field(ge=1)] = BRIEF_TOKEN_BUDGET,
        as_of: AsOf = None,
        namespace: Namespace = None,
        offset: Offset = 0,
    ) -> Overview:
        """What to know first: standing preferences, who is who, decisions, open and overdue actions, and changes.

        Call it when a conversation starts, or to prepare for a call. memory_get shows any line's quotes.
        """
        namespace = self._access(context).reading(namespace)
        results = self._memory.brief(query, about, token_budget, as_of, namespace=namespace)
        return replies.overview_page(results, offset, with_quotes=False)

    def memory_recap(
        self,
        context: Context,
        session_id: str,
        token_budget: Annotated[int, Field(ge=1)] = DEFAULT_TOKEN_BUDGET,
        namespace: Namespace = None,
        offset: Offset = 0,
    ) -> Overview:
        """One conversation's goal, decisions, findings, work done and what it left open. Use it to resume work."""
        namespace = self._access(context).reading(namespace)
        results = self._memory.recap(session_id, namespace=namespace, token_budget=token_budget)
        return replies.overview_page(results, offset, with_quotes=True)

    def memory_actions(
        self,
        context: Context,
        owner: Annotated[str | None, Field(description="Only this person's: a name or slug.")] = None,
        state: Literal["open", "done", "dropped", "all"] = "open",
        overdue: bool = False,
        due_before: Annotated[str | None, Field(description="An ISO date, which is included.")] = None,
        as_of: AsOf = None,
        about: About = None,
        namespace: Namespace = None,
        limit: Limit = 50,
        offset: Offset = 0,
    ) -> Items[Page]:
        """List action items, soonest due first. Use it, not a search, for what is open, overdue or due."""
        namespace = self._access(context).reading(namespace)
        found = self._memory.actions(
            owner,
            state,
            overdue,
            due_before,
            as_of,
            namespace=namespace,
            about=about,
            limit=limit + 1,
            offset=offset,
        )
        return replies.items_page(found, offset, limit)

    def memory_changes(
        self,
        context: Context,
        since: Time = None,
        until: Time = None,
        about: About = None,
        namespace: Namespace = None,
        limit: Limit = 50,
        offset: Offset = 0,
    ) -> Items[Change]:
        """What was added, replaced, corrected or withdrawn in a period, newest first, with before and after."""
        namespace = self._access(context).reading(namespace)
        found = self._memory.changes(since, until, about, namespace=namespace, limit=limit + 1, offset=offset)
        return replies.items_page(found, offset, limit)

    def memory_entities(
        self,
        context: Context,
        wing: Annotated[
            str | None, Field(description="people, companies, projects, places or topics.")
        ] = None,
        namespace: Namespace = None,
        limit: Limit = 50,
        offset: Offset = 0,
    ) -> Items[Entity]:
        """List who and what memory knows of. memory_get with a slug gives all that holds about one."""
        found = self._memory.entities(wing, namespace=self._access(context).reading(namespace))
        return replies.items_page(found[offset:], offset, limit)
