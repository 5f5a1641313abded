"""The MCP tools. Their descriptions are written for the agent that calls them."""

from typing import Annotated, Any, Literal

from mcp.server.mcpserver import Context
from pydantic import BaseModel, Field

from erstwhile.core import limits
from erstwhile.core.errors import AccessError
from erstwhile.core.models.base import Kind
from erstwhile.core.models.conversations import Turn
from erstwhile.core.models.pages import Page, Remembered
from erstwhile.core.models.processing import Status
from erstwhile.facade import Memory
from erstwhile.retrieval.options import Mode
from erstwhile.server.access import Access
from erstwhile.server.schemas import Found, Paged, paged

Namespace = Annotated[
    str | None,
    Field(description="The client or project. Omit it for this server's own, or else the global one."),
]
Slug = Annotated[str, Field(description="A page's slug, such as decisions/pricing.")]
Limit = Annotated[int, Field(ge=1, le=limits.HITS)]
Wing = Annotated[str | None, Field(description="The first part of a slug, such as decisions or people.")]
History = Annotated[bool, Field(description="Also return replaced facts, for 'what did we think before?'.")]
AsOf = Annotated[str | None, Field(description="An ISO date or time: what was true then.")]


class Closed(BaseModel):
    session_id: str


class Versions(BaseModel):
    versions: list[Page]


class Tools:
    def __init__(self, memory: Memory, pinned: str | None, *, over_http: bool) -> None:
        self._memory, self._pinned, self._over_http = memory, pinned, over_http

    def _access(self, context: Context) -> Access:
        if not self._over_http:
            return Access(self._pinned)
        access = getattr(getattr(context.request_context.request, "state", None), "access", None)
        if not isinstance(access, Access):
            raise AccessError("The request didn't pass the server's guard.")
        return access

    def memory_query(
        self,
        context: Context,
        query: Annotated[str, Field(description="The question as asked, or [[slug]] for one page.")],
        namespace: Namespace = None,
        collection: str | None = None,
        wing: Wing = None,
        limit: Limit = 10,
        include_superseded: History = False,
        as_of: AsOf = None,
        short_query: Annotated[
            str | None, Field(description="The topic in two or three keywords, as a title would put it.")
        ] = None,
        rephrased_query: Annotated[str | None, Field(description="The same question in other words.")] = None,
        expected_answer: Annotated[
            str | None, Field(description="One sentence that could stand in the answer. A guess is fine.")
        ] = None,
        kind: Kind | None = None,
        mode: Annotated[
            Mode, Field(description="research runs semantic search and exact matching side by side.")
        ] = "hybrid",
    ) -> Found:
        """Search memory by meaning and keywords. Use this first, for any question.

        Always fill short_query, rephrased_query and expected_answer, in the language of the stored text: they
        improve the ranking markedly. Cite each hit that you use by its slug and its source's speaker and date.
        """
        return Found.of(
            self._memory.query(
                query,
                namespace=self._access(context).reading(namespace),
                collection=collection,
                wing=wing,
                limit=limit,
                include_superseded=include_superseded,
                as_of=as_of,
                short_query=short_query,
                rephrased_query=rephrased_query,
                expected_answer=expected_answer,
                kind=kind,
                mode=mode,
            )
        )

    def memory_search(
        self,
        context: Context,
        query: str,
        namespace: Namespace = None,
        collection: str | None = None,
        wing: Wing = None,
        limit: Limit = 10,
        include_superseded: History = False,
        as_of: AsOf = None,
    ) -> Found:
        """Search by keywords alone. Use it when you know the words and want nothing that is merely similar."""
        namespace = self._access(context).reading(namespace)
        return Found.of(
            self._memory.search(
                query,
                namespace=namespace,
                collection=collection,
                wing=wing,
                limit=limit,
                include_superseded=include_superseded,
                as_of=as_of,
            )
        )

    def memory_grep(
        self,
        context: Context,
        pattern: str = "",
        regex: bool = False,
        glob: Annotated[
            str | None, Field(description="Narrows by slug or path, like meetings/2026-*.")
        ] = None,
        ignore_case: bool = False,
        namespace: Namespace = None,
        limit: Limit = 10,
        include_superseded: History = False,
    ) -> Found:
        """Find exact text or a regular expression. Use it for an id, an amount or an error message."""
        namespace = self._access(context).reading(namespace)
        return Found.of(
            self._memory.grep(
                pattern,
                regex=regex,
                glob=glob,
                ignore_case=ignore_case,
                namespace=namespace,
                limit=limit,
                include_superseded=include_superseded,
            )
        )

    def memory_get(self, context: Context, slug: Slug, namespace: Namespace = None) -> Page:
        """Read a whole page, with its sources. A search shows only a note's best passage."""
        return self._memory.get(slug, namespace=self._access(context).reading(namespace))

    def memory_list(
        self,
        context: Context,
        namespace: Namespace = None,
        wing: Wing = None,
        kind: Kind | None = None,
        type: Literal["fact", "note"] | None = None,
        limit: Limit = 50,
        offset: Annotated[int, Field(ge=0)] = 0,
    ) -> Paged[Page]:
        """List current pages. Use it to browse, such as for every decision or action item."""
        namespace = self._access(context).reading(namespace)
        found = self._memory.list_pages(
            namespace=namespace, wing=wing, kind=kind, type=type, limit=limit + 1, offset=offset
        )
        # Whole notes would flood the caller's context.
        return paged([page.model_copy(update={"content": page.summary}) for page in found], limit, offset)

    def memory_history(self, context: Context, slug: Slug, namespace: Namespace = None) -> Versions:
        """Every version of a page, oldest first. Superseded ones were true once; retracted ones were mistakes."""
        return Versions(
            versions=self._memory.history(slug, namespace=self._access(context).reading(namespace))
        )

    def memory_status(self, context: Context, namespace: Namespace = None) -> Status:
        """Counts, the extraction backlog and its errors. Check it if a recent fact can't be found."""
        return self._memory.status(namespace=self._access(context).reading(namespace))

    def memory_add_turn(
        self,
        context: Context,
        session_id: str,
        role: Annotated[str, Field(description="user or assistant.")],
        content: str,
        timestamp: Annotated[
            str | None, Field(description="ISO time at which it was said. Default: now.")
        ] = None,
        metadata: dict[str, Any] | None = None,
        namespace: Namespace = None,
        speaker: str | None = None,
        turn_id: Annotated[str | None, Field(description="Makes a retry harmless.")] = None,
    ) -> Turn:
        """Log one turn of a conversation, word for word. It is searchable at once; its facts follow shortly."""
        namespace = self._access(context).writing(namespace)
        return self._memory.add_turn(
            session_id,
            role,
            content,
            timestamp=timestamp,
            metadata=metadata,
            namespace=namespace,
            speaker=speaker,
            turn_id=turn_id,
        )

    def memory_close_session(self, context: Context, session_id: str, namespace: Namespace = None) -> Closed:
        """Say that a conversation has ended, so that its facts are extracted now."""
        self._memory.close_session(session_id, namespace=self._access(context).writing(namespace))
        return Closed(session_id=session_id)

    def memory_remember(
        self,
        context: Context,
        text: Annotated[
            str,
            Field(description="One claim in a sentence that stands alone, with names and calendar dates."),
        ],
        quote: Annotated[str | None, Field(description="The person's exact words that it rests on.")] = None,
        kind: Kind | None = None,
        slug: Annotated[
            str | None, Field(description="Subject and attribute without the value, like decisions/pricing.")
        ] = None,
        supersedes: Annotated[
            str | None, Field(description="The slug of the fact that this one replaces.")
        ] = None,
        session_id: Annotated[str | None, Field(description="A logged session that holds the quote.")] = None,
        namespace: Namespace = None,
    ) -> Remembered:
        """Save a lasting decision, preference, fact or action item that a person stated or accepted.

        The reply lists similar current facts. If one of them can no longer be true, call again with the same
        text and its slug as supersedes. Don't save what you have just recalled from memory.
        """
        namespace = self._access(context).writing(namespace)
        page = self._memory.remember(
            text,
            quote=quote,
            kind=kind,
            slug=slug,
            supersedes=supersedes,
            session_id=session_id,
            namespace=namespace,
        )
        return Remembered(**dict(page), similar=self._memory.similar(page.slug, namespace=namespace))

    def memory_put(self, context: Context, slug: Slug, markdown: str, namespace: Namespace = None) -> Page:
        """Save a Markdown note, or a new version of one. Send its whole text; the earlier text is kept."""
        return self._memory.put(slug, markdown, namespace=self._access(context).writing(namespace))

    def memory_correct(self, context: Context, slug: Slug, text: str, namespace: Namespace = None) -> Page:
        """Replace a fact that was never true. For one that has changed, use memory_remember with supersedes."""
        return self._memory.correct(slug, text, namespace=self._access(context).writing(namespace))
