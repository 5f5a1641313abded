"""litellm's four calls, with memory. They are wrapped because no callback can change a blocking call's prompt."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from uuid import uuid4

from erstwhile.facade import Memory
from erstwhile.facade.async_memory import AsyncMemory
from erstwhile.integrations._binding import TOKEN_BUDGET, Binding, ChooseNamespace, field_of, joined
from erstwhile.integrations._failures import never_raising
from erstwhile.integrations.litellm.exchanges import as_messages, capture_exchange, replies_in
from erstwhile.llm.library import load_litellm
from erstwhile.llm.requests import OWN_CALL


@dataclass(frozen=True)
class _Call:
    memory: Memory
    namespace: str
    session_id: Any
    prompt: list[Any]
    request: dict[str, Any]

    def finish(self, response: Any) -> Any:
        if (replies := replies_in(response)) is None:
            return _Stream(response, lambda text: self._capture([{"role": "assistant", "content": text}]))
        self._capture(replies)
        return response

    def _capture(self, replies: list[Any]) -> None:
        with never_raising("capturing a completion"):
            capture_exchange(self.memory, self.prompt, replies, self.namespace, self.session_id, str(uuid4()))


class ErstwhileLiteLLM:
    """Stands in for the `litellm` module, or for the Router given as `client`.

    Each call also takes a `namespace` and a `session_id`, as keywords or in its `metadata`.
    A `namespace` function gets the call's keywords.
    """

    def __init__(
        self,
        memory: Memory | AsyncMemory,
        *,
        namespace: ChooseNamespace = None,
        token_budget: int = TOKEN_BUDGET,
        auto_process: bool = True,
        client: Any = None,
    ) -> None:
        self._binding = Binding(memory, namespace, token_budget, auto_process)
        self._client = client or load_litellm()

    def completion(self, model: str, messages: list[Any], **options: Any) -> Any:
        call = self._prepared({"model": model, "messages": messages, **options})
        return call.finish(self._client.completion(**call.request))

    async def acompletion(self, model: str, messages: list[Any], **options: Any) -> Any:
        call = await asyncio.to_thread(self._prepared, {"model": model, "messages": messages, **options})
        return await asyncio.to_thread(call.finish, await self._client.acompletion(**call.request))

    def responses(self, input: str | list[Any], model: str, **options: Any) -> Any:
        call = self._prepared({"model": model, "input": input, **options})
        return call.finish(self._client.responses(**call.request))

    async def aresponses(self, input: str | list[Any], model: str, **options: Any) -> Any:
        call = await asyncio.to_thread(self._prepared, {"model": model, "input": input, **options})
        return await asyncio.to_thread(call.finish, await self._client.aresponses(**call.request))

    def _prepared(self, options: dict[str, Any]) -> _Call:
        holders = (options, options.get("metadata"), options.get("litellm_metadata"))
        namespace = self._binding.namespace_of(options, *holders)
        session_id = next(filter(None, (field_of(holder, "session_id") for holder in holders)), None)
        request = {name: value for name, value in options.items() if name not in ("namespace", "session_id")}
        is_chat = "messages" in request
        prompt = as_messages(request["messages" if is_chat else "input"])
        if recalled := self._binding.recall(namespace, prompt):
            if is_chat:
                request["messages"] = _with_system_text(prompt, recalled)
            else:
                request["instructions"] = joined(request.get("instructions"), recalled)
        unsent = "metadata" if is_chat else "litellm_metadata"
        request[unsent] = {**(request.get(unsent) or {}), OWN_CALL: True}  # Or a logger would capture it too.
        return _Call(self._binding.memory, namespace, session_id, prompt, request)


def _with_system_text(messages: list[Any], text: str) -> list[Any]:
    """In the one system message, since some models' templates take no second."""
    if not messages or field_of(messages[0], "role") not in ("system", "developer"):
        return [{"role": "system", "content": text}, *messages]
    own = field_of(messages[0], "content")
    content = [*own, {"type": "text", "text": text}] if isinstance(own, list) else joined(own, text)
    return [{**dict(messages[0]), "content": content}, *messages[1:]]


class _Stream:
    """litellm's stream, whose text is captured when it ends, fails or is dropped."""

    def __init__(self, stream: Any, on_end: Callable[[str], None]) -> None:
        self._stream, self._on_end = stream, on_end

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def __iter__(self) -> "_Stream":
        return self

    def __next__(self) -> Any:
        return next(self._chunks)

    def __aiter__(self) -> "_Stream":
        return self

    async def __anext__(self) -> Any:
        return await anext(self._async_chunks)

    @cached_property
    def _chunks(self) -> Iterator[Any]:
        return _watched(self._stream, self._on_end)

    @cached_property
    def _async_chunks(self) -> AsyncIterator[Any]:
        return _watched_async(self._stream, self._on_end)


def _watched(stream: Any, on_end: Callable[[str], None]) -> Iterator[Any]:
    pieces = []
    try:
        for chunk in stream:
            pieces.append(_text_of(chunk))
            yield chunk
    finally:
        on_end("".join(pieces))


async def _watched_async(stream: Any, on_end: Callable[[str], None]) -> AsyncIterator[Any]:
    pieces = []
    try:
        async for chunk in stream:
            pieces.append(_text_of(chunk))
            yield chunk
    finally:
        await asyncio.to_thread(on_end, "".join(pieces))


def _text_of(chunk: Any) -> str:
    if field_of(chunk, "type") == "response.output_text.delta":
        return str(field_of(chunk, "delta"))
    return "".join(
        choice.delta.content or "" for choice in field_of(chunk, "choices") or () if not choice.index
    )
