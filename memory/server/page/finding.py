"""The screens that search, list and answer."""

from typing import Annotated, Any, Literal

from fastapi import Depends, Query, Request, Response
from pydantic import BaseModel
from pydantic import Field as Bounded

from erstwhile.core import limits
from erstwhile.core.kinds import HitType, Kind
from erstwhile.core.models.pages import Entry
from erstwhile.server.page.paging import SHOWN, Part
from erstwhile.server.page.routing import new_router
from erstwhile.server.page.screen import Reading, Screen
from erstwhile.server.page.wording import cited_pieces

router = new_router()
_HITS_SHOWN = 20


class Filters(BaseModel):
    """As a form sends them, with an empty string for what isn't chosen."""

    q: str = ""
    type: HitType | Literal[""] = ""
    kind: Kind | Literal[""] = ""
    about: str = ""
    since: str = ""
    until: str = ""
    as_of: str = ""
    history: bool = False
    offset: int = Bounded(0, ge=0, le=1_000_000_000)

    def options(self, screen: Screen) -> dict[str, Any]:
        return {
            "namespace": screen.namespace,
            "kind": self.kind or None,
            "about": self.about or None,
            "since": screen.start_of(self.since),
            "until": screen.end_of(self.until),
            "as_of": screen.end_of(self.as_of),
            "include_superseded": self.history,
        }

    @property
    def are_set(self) -> bool:
        return any((self.type, self.kind, self.about, self.since, self.until, self.as_of))


async def _filters(filters: Annotated[Filters, Query()]) -> Filters:
    return filters


@router.get("/search")
def search(screen: Reading, filters: Annotated[Filters, Depends(_filters)]) -> Response:
    memory, options, offset = screen.memory, filters.options(screen), filters.offset
    part: Part[Entry] = Part([], 0, 0)
    warnings: list[str] = []
    if filters.q.strip():
        end = offset + _HITS_SHOWN
        types = [filters.type] if filters.type else None
        hits = memory.query(
            filters.q, types=types, limit=min(end + 1, limits.HITS), token_budget=None, **options
        )
        is_counted = len(hits) <= end and len(hits) < limits.HITS
        part, warnings = Part(hits[offset:end], offset, len(hits), _HITS_SHOWN, is_counted), hits.warnings
    elif filters.type in ("", "fact", "note"):
        pages = memory.list_pages(
            type=filters.type or None,
            newest_first=True,
            include_relocated=False,
            limit=SHOWN,
            offset=offset,
            **options,
        )
        part = Part(pages, offset, pages.total)
    return screen.render("search", part=part, warnings=warnings, filters=filters)


@router.get("/ask")
def ask(request: Request, screen: Reading, filters: Annotated[Filters, Depends(_filters)]) -> Response:
    """An answer can cost money, so another site's link only fills the form in."""
    is_asked = filters.q.strip() and request.headers.get("sec-fetch-site") not in ("cross-site", "same-site")
    answer = screen.memory.ask(filters.q, **filters.options(screen)) if is_asked else None
    return screen.render("ask", answer=answer, filters=filters, pieces=cited_pieces(answer) if answer else [])
