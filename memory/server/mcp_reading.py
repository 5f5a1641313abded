"""The MCP tools that search and read."""

from typing import Annotated, Any, Literal

from mcp.server.mcpserver import Context
from pydantic import Field

from erstwhile.core.models.pages import Page
from erstwhile.core.models.processing import RejectedFact, Status
from erstwhile.retrieval.arguments import DECLARED, LIST_FILTERS, Mode
from erstwhile.server import mcp_replies as replies
from erstwhile.server.mcp_replies import Conversations, Hits, Items, PagePart, Versions
from erstwhile.server.mcp_tools import AsOf, Limit, Namespace, Offset, Slug, Tools, with_options

# Exact matches aren't ranked, and each argument costs the agent context.
_RANKING = ("min_score", "rerank", "explain", "short_query", "rephrased_query", "expected_answer")


class ReadingTools(Tools):
    @with_options()
    def memory_query(
        self,
        context: Context,
        options: dict[str, Any],
        query: Annotated[str, Field(description="The question as asked, or [[slug]] for one page.")],
        mode: Annotated[
            Mode, Field(description="research runs semantic search and exact matching side by side.")
        ] = "hybrid",
        offset: Offset = 0,
    ) -> Hits:
        """Search memory by meaning and keywords. Use this first, for any question.

        Always fill short_query, rephrased_query and expected_answer, in the language of the stored text: they
        improve the ranking markedly. Cite each hit that you use by its slug and its source's speaker and date.
        """
        results = self._memory.query(query, mode=mode, **self._access(context).searching(options))
        return replies.hits_page(results, offset)

    @with_options()
    def memory_search(
        self, context: Context, options: dict[str, Any], query: str, offset: Offset = 0
    ) -> Hits:
        """Search by keywords alone. Use it when you know the words and want nothing that is merely similar."""
        return replies.hits_page(
            self._memory.search(query, **self._access(context).searching(options)), offset
        )

    @with_options(name for name in DECLARED if name not in _RANKING)
    def memory_grep(
        self,
        context: Context,
        options: dict[str, Any],
        pattern: str = "",
        regex: bool = False,
        glob: Annotated[
            str | None, Field(description="Narrows by slug or path, like meetings/2026-*.")
        ] = None,
        ignore_case: bool = False,
        offset: Offset = 0,
    ) -> Hits:
        """Find exact text or a regular expression. Use it for an id, an amount or an error message."""
        allowed = self._access(context).searching(options)
        results = self._memory.grep(pattern, regex=regex, glob=glob, ignore_case=ignore_case, **allowed)
        return replies.hits_page(results, offset)

    def memory_get(
        self,
        context: Context,
        slug: Slug,
        namespace: Namespace = None,
        version: Annotated[int | None, Field(description="An earlier version.")] = None,
        as_of: AsOf = None,
        offset: Offset = 0,
    ) -> PagePart:
        """Read a fact or note with its sources, or all that holds about an entity such as people/dana-whitfield.

        A search shows only a note's best passage. A long page comes in parts.
        """
        namespace = self._access(context).reading(namespace)
        return replies.page_part(
            self._memory.get(slug, namespace=namespace, version=version, as_of=as_of), offset
        )

    @with_options(LIST_FILTERS)
    def memory_list(
        self,
        context: Context,
        options: dict[str, Any],
        namespace: Namespace = None,
        type: Literal["fact", "note"] | None = None,
        limit: Limit = 50,
        offset: Offset = 0,
    ) -> Items[Page]:
        """List current pages. Use it to browse, such as for every decision. Follow next_offset for a whole list."""
        namespace = self._access(context).reading(namespace)
        found = self._memory.list_pages(
            namespace=namespace, type=type, limit=limit + 1, offset=offset, **options
        )
        summaries = [page.model_copy(update={"content": page.summary}) for page in found]
        return replies.items_page(summaries, offset, limit)

    def memory_history(
        self, context: Context, slug: Slug, namespace: Namespace = None, offset: Offset = 0
    ) -> Versions:
        """Every version of a page, oldest first. Superseded ones were true once; retracted ones were mistakes."""
        namespace = self._access(context).reading(namespace)
        return replies.versions_page(self._memory.history(slug, namespace=namespace), offset)

    def memory_sessions(
        self,
        context: Context,
        session_id: Annotated[str | None, Field(description="The conversation to read.")] = None,
        around: Annotated[
            str | None, Field(description="A source's turn_id: read only the `limit` turns around it.")
        ] = None,
        namespace: Namespace = None,
        limit: Limit = 20,
        offset: Offset = 0,
        start: Annotated[int, Field(ge=0, description="The last reply's next_start.")] = 0,
    ) -> Conversations:
        """List the logged conversations, or with session_id read one word for word, as to see a quote in context."""
        namespace = self._access(context).reading(namespace)
        if session_id is None:
            sessions = self._memory.sessions(namespace=namespace, limit=limit + 1, offset=offset)
            page = replies.items_page(sessions, offset, limit)
            return Conversations(items=page.items, next_offset=page.next_offset)
        if around:
            found = self._memory.turns(session_id, namespace=namespace, limit=limit, around=around)[offset:]
        else:
            found = self._memory.turns(session_id, namespace=namespace, limit=limit + 1, offset=offset)
        return replies.turns_page(found, offset, limit, start)

    def memory_status(self, context: Context, namespace: Namespace = None) -> Status:
        """Counts, the extraction backlog and its errors. Check it if a recent fact can't be found."""
        return replies.trimmed(self._memory.status(namespace=self._access(context).reading(namespace)))

    def memory_rejected(
        self, context: Context, namespace: Namespace = None, limit: Limit = 20, offset: Offset = 0
    ) -> Items[RejectedFact]:
        """Proposed facts that their quotes didn't bear out, with the reasons. They are not to be relied on."""
        namespace = self._access(context).reading(namespace)
        found = self._memory.rejected(namespace=namespace, limit=limit + 1, offset=offset)
        return replies.items_page(found, offset, limit)
