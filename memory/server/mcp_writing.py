"""The MCP tools that write."""

from typing import Annotated, Any

from mcp.server.mcpserver import Context
from pydantic import BaseModel, Field

from erstwhile.core.kinds import Kind
from erstwhile.core.models.base import ActionState
from erstwhile.core.models.conversations import Turn
from erstwhile.core.models.pages import Entity, Page, Remembered
from erstwhile.server.mcp_replies import RECEIPT_TOKENS, trimmed
from erstwhile.server.mcp_tools import Namespace, Slug, Tools

Seen = Annotated[
    int | None, Field(description="The version that you read. Refused if it is no longer current.")
]


class Closed(BaseModel):
    session_id: str


class WritingTools(Tools):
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
        turn = self._memory.add_turn(
            session_id,
            role,
            content,
            timestamp=timestamp,
            metadata=metadata,
            namespace=namespace,
            speaker=speaker,
            turn_id=turn_id,
        )
        return trimmed(turn, RECEIPT_TOKENS)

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
        about: Annotated[
            list[str] | str | None,
            Field(
                description="Its subjects. Put people/, companies/, projects/, places/ or topics/ before a new name."
            ),
        ] = None,
        valid_from: Annotated[
            str | None, Field(description="ISO date from which it holds, if not from now.")
        ] = None,
        valid_to: Annotated[str | None, Field(description="ISO date on which it runs out.")] = None,
        occurred_at: Annotated[str | None, Field(description="ISO date of a one-off event.")] = None,
        owner: Annotated[str | None, Field(description="Whose action item it is.")] = None,
        due: Annotated[str | None, Field(description="ISO date on which the action item is due.")] = None,
        timestamp: Annotated[
            str | None, Field(description="ISO time at which it was said. Default: now.")
        ] = None,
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
            about=about,
            valid_from=valid_from,
            valid_to=valid_to,
            occurred_at=occurred_at,
            owner=owner,
            due=due,
            timestamp=timestamp,
            namespace=namespace,
        )
        similar = [
            trimmed(hit, RECEIPT_TOKENS) for hit in self._memory.similar(page.slug, namespace=namespace)
        ]
        return trimmed(Remembered(**dict(trimmed(page, RECEIPT_TOKENS)), similar=similar))

    def memory_put(self, context: Context, slug: Slug, markdown: str, namespace: Namespace = None) -> Page:
        """Save a Markdown note, or a new version of one. Send its whole text; the earlier text is kept."""
        page = self._memory.put(slug, markdown, namespace=self._access(context).writing(namespace))
        return trimmed(page, RECEIPT_TOKENS)

    def memory_correct(
        self, context: Context, slug: Slug, text: str, namespace: Namespace = None, version: Seen = None
    ) -> Page:
        """Replace a fact that was never true. For one that has changed, use memory_remember with supersedes."""
        page = self._memory.correct(
            slug, text, namespace=self._access(context).writing(namespace), version=version
        )
        return trimmed(page, RECEIPT_TOKENS)

    def memory_retract(
        self, context: Context, slug: Slug, namespace: Namespace = None, version: Seen = None
    ) -> Page:
        """Withdraw a fact that was never true and has no correction. It stays in history, and can be restored."""
        page = self._memory.retract(slug, namespace=self._access(context).writing(namespace), version=version)
        return trimmed(page, RECEIPT_TOKENS)

    def memory_close_action(
        self, context: Context, slug: Slug, state: ActionState = "done", namespace: Namespace = None
    ) -> Page:
        """Mark an action item done or dropped, or open again."""
        page = self._memory.close_action(slug, state, namespace=self._access(context).writing(namespace))
        return trimmed(page, RECEIPT_TOKENS)

    def memory_alias(self, context: Context, slug: Slug, name: str, namespace: Namespace = None) -> Entity:
        """Give a person or other entity another name, such as a nickname."""
        entity = self._memory.alias(slug, name, namespace=self._access(context).writing(namespace))
        return trimmed(entity, RECEIPT_TOKENS)
