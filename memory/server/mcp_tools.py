"""What all MCP tools share: the caller's access, and common arguments."""

from collections.abc import Callable, Iterable
from typing import Annotated, Any, TypeVar

from mcp.server.mcpserver import Context
from pydantic import Field

from erstwhile.core import limits
from erstwhile.core.errors import AccessError
from erstwhile.facade import Memory
from erstwhile.retrieval.arguments import DECLARED, spread_options
from erstwhile.server.access import Access
from erstwhile.server.schemas import as_field

R = TypeVar("R")

Namespace = Annotated[
    str | None,
    Field(description="The client or project. Omit it for this server's own, or else the global one."),
]
Slug = Annotated[str, Field(description="A page's slug, such as decisions/pricing.")]
Limit = Annotated[int, Field(ge=1, le=limits.HITS)]
Offset = Annotated[int, Field(ge=0, le=1_000_000_000, description="The last reply's next_offset.")]
AsOf = Annotated[str | None, Field(description=DECLARED["as_of"].help)]
About = Annotated[str | None, Field(description=DECLARED["about"].help)]
Time = Annotated[str | None, Field(description="An ISO date or time.")]


def with_options(names: Iterable[str] = DECLARED) -> Callable[[Callable[..., R]], Callable[..., R]]:
    """Gives a tool these search options as arguments, gathered into its `options` parameter."""
    return spread_options(names, lambda option: Namespace if option.name == "namespace" else as_field(option))


class Tools:
    """A subclass's `memory_` methods are tools. Their docstrings are written for the agent that calls them."""

    def __init__(self, memory: Memory, pinned: str | None, *, over_http: bool) -> None:
        self._memory, self._pinned, self._over_http = memory, pinned, over_http

    def listed(self) -> list[Callable[..., Any]]:
        return [getattr(self, name) for name in vars(type(self)) if name.startswith("memory_")]

    def _access(self, context: Context) -> Access:
        if not self._over_http:
            return Access(self._pinned)
        access = getattr(getattr(context.request_context.request, "state", None), "access", None)
        if not isinstance(access, Access):
            raise AccessError("The request didn't pass the server's guard.")
        return access
