"""What routes are handed: the memory, and a namespace that the caller may read or write."""

from typing import Annotated

from fastapi import Depends, Query, Request

from erstwhile.core import limits
from erstwhile.facade import Memory
from erstwhile.server.access import Access
from erstwhile.server.arguments import refuse_strays

Limit = Annotated[int, Query(ge=1, le=limits.HITS)]
Offset = Annotated[int, Query(ge=0, le=1_000_000_000)]
Named = Annotated[
    str | None, Query(description="Default: the key's namespace, or without keys the global one.")
]


# These are async only to spare each a trip to the thread pool.
async def _memory(request: Request) -> Memory:
    memory: Memory = request.app.state.memory
    return memory


async def _access(request: Request) -> Access:
    access: Access = request.state.access
    return access


async def refuse_stray_parameters(request: Request) -> None:
    schema = request.app.openapi_schema or request.app.openapi()  # The call walks every route.
    operation = schema["paths"][request.scope["route"].path_format][request.method.lower()]
    refuse_strays(request.query_params, [parameter["name"] for parameter in operation.get("parameters", ())])


Store = Annotated[Memory, Depends(_memory)]
Caller = Annotated[Access, Depends(_access)]


async def _readable(caller: Caller, namespace: Named = None) -> str | None:
    return caller.reading(namespace)


async def _writable(caller: Caller, namespace: Named = None) -> str | None:
    return caller.writing(namespace)


Readable = Annotated[str | None, Depends(_readable)]
Writable = Annotated[str | None, Depends(_writable)]
