"""The REST routes for briefs, recaps, actions, changes, entities and a namespace's settings."""

from typing import Annotated, Literal

from fastapi import Query

from erstwhile.core.models.pages import Change, Entity, Page
from erstwhile.core.models.processing import NamespaceSettings, RejectedFact
from erstwhile.retrieval.arguments import BRIEF_TOKEN_BUDGET, DEFAULT_TOKEN_BUDGET
from erstwhile.server import schemas
from erstwhile.server.dependencies import Limit, Offset, Readable, Store, Writable
from erstwhile.server.rest_router import new_router
from erstwhile.server.schemas import Overview, Paged, paged

router = new_router()
TokenBudget = Annotated[int, Query(ge=1, description="The most tokens in `context`.")]


@router.get("/brief", tags=["overviews"])
def brief(
    memory: Store,
    namespace: Readable,
    query: str | None = None,
    about: str | None = None,
    token_budget: TokenBudget = BRIEF_TOKEN_BUDGET,
    as_of: str | None = None,
) -> Overview:
    """Preferences, people, decisions, open actions and changes, with the hits for `query`."""
    return Overview.of(memory.brief(query, about, token_budget, as_of, namespace=namespace))


@router.get("/recap", tags=["overviews"])
def recap(
    session_id: str, memory: Store, namespace: Readable, token_budget: TokenBudget = DEFAULT_TOKEN_BUDGET
) -> Overview:
    """A session's goal, decisions, findings, work done and what it left open."""
    return Overview.of(memory.recap(session_id, namespace=namespace, token_budget=token_budget))


@router.get("/actions", tags=["overviews"])
def actions(
    memory: Store,
    namespace: Readable,
    owner: str | None = None,
    state: Literal["open", "done", "dropped", "all"] = "open",
    overdue: bool = False,
    due_before: str | None = None,
    as_of: str | None = None,
    about: str | None = None,
    limit: Limit = 100,
    offset: Offset = 0,
) -> Paged[Page]:
    """Action items, soonest due first."""
    found = memory.actions(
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
    return paged(found, limit, offset)


@router.post("/actions/close", tags=["overviews"])
def close_action(body: schemas.Closing, memory: Store, namespace: Writable) -> Page:
    """Mark an action item done or dropped, or open again."""
    return memory.close_action(body.slug, body.state, namespace=namespace)


@router.get("/changes", tags=["overviews"])
def changes(
    memory: Store,
    namespace: Readable,
    since: str | None = None,
    until: str | None = None,
    about: str | None = None,
    limit: Limit = 100,
    offset: Offset = 0,
) -> Paged[Change]:
    """The facts that were added, replaced, corrected or withdrawn, newest first."""
    found = memory.changes(since, until, about, namespace=namespace, limit=limit + 1, offset=offset)
    return paged(found, limit, offset)


@router.get("/entities", tags=["entities"])
def entities(
    memory: Store, namespace: Readable, wing: str | None = None, limit: Limit = 100, offset: Offset = 0
) -> Paged[Entity]:
    """Those with the most facts first. `/v1/pages/{slug}` gives one's page."""
    return paged(memory.entities(wing, namespace=namespace)[offset:], limit, offset)


@router.post("/alias", tags=["entities"])
def alias(body: schemas.Alias, memory: Store, namespace: Writable) -> Entity:
    """Give an entity another name."""
    return memory.alias(body.slug, body.name, namespace=namespace)


@router.post("/merge", tags=["entities"])
def merge(body: schemas.Merger, memory: Store, namespace: Writable) -> Entity:
    """Make two entities one."""
    return memory.merge(body.keep, body.other, namespace=namespace)


@router.post("/unmerge", tags=["entities"])
def unmerge(body: schemas.PageName, memory: Store, namespace: Writable) -> Entity:
    """Undo a merge, named by either side."""
    return memory.unmerge(body.slug, namespace=namespace)


@router.get("/configure", tags=["upkeep"])
def settings(memory: Store, namespace: Readable) -> NamespaceSettings:
    """The namespace's own settings."""
    return memory.configure(namespace=namespace)


@router.post("/configure", tags=["upkeep"])
def configure(body: schemas.Configuration, memory: Store, namespace: Writable) -> NamespaceSettings:
    """Change the settings that are given. Null clears one."""
    return memory.configure(**body.model_dump(exclude_unset=True), namespace=namespace)


@router.get("/rejected", tags=["upkeep"])
def rejected(
    memory: Store, namespace: Readable, limit: Limit = 100, offset: Offset = 0
) -> Paged[RejectedFact]:
    """The proposed facts that failed a check, newest first."""
    return paged(memory.rejected(namespace=namespace, limit=limit + 1, offset=offset), limit, offset)
