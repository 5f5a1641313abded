"""A capability for Pydantic AI's agents."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Iterator
from typing import Any

from pydantic_ai import AgentRunResult, RunContext
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.messages import ModelMessage, TextContent, TextPart, UserPromptPart

from erstwhile.facade import Memory
from erstwhile.facade.async_memory import AsyncMemory
from erstwhile.integrations._binding import TOKEN_BUDGET, Binding, ChooseNamespace

__all__ = ["ErstwhileCapability"]


class ErstwhileCapability(AbstractCapability[Any]):
    """Puts memory in the agent's instructions, and captures each run in the session of its `conversation_id`.

    A run's `metadata` or `deps` may give its `namespace`. A `namespace` function gets the run's context.
    """

    def __init__(
        self,
        memory: Memory | AsyncMemory,
        *,
        namespace: ChooseNamespace = None,
        token_budget: int = TOKEN_BUDGET,
        auto_process: bool = True,
    ) -> None:
        super().__init__()
        self._binding = Binding(memory, namespace, token_budget, auto_process)

    @classmethod
    def get_serialization_name(cls) -> None:
        """An open memory can't be written in an agent's spec."""

    def get_instructions(self) -> Callable[[RunContext[Any]], Awaitable[str]]:
        async def recalled(ctx: RunContext[Any]) -> str:
            said = [*_said(ctx.messages), {"role": "user", "content": _text_of(ctx.prompt)}]
            return await asyncio.to_thread(self._binding.recall, self._namespace(ctx), said)

        return recalled

    async def after_run(self, ctx: RunContext[Any], *, result: AgentRunResult[Any]) -> AgentRunResult[Any]:
        session_id, said = str(ctx.conversation_id or ctx.run_id), list(_said(result.new_messages()))
        await asyncio.to_thread(self._binding.capture, self._namespace(ctx), session_id, said)
        return result

    def _namespace(self, ctx: RunContext[Any]) -> str:
        return self._binding.namespace_of(ctx, ctx.metadata, ctx.deps)


def _said(messages: Iterable[ModelMessage]) -> Iterator[dict[str, str]]:
    for part in (part for message in messages for part in message.parts):
        if isinstance(part, UserPromptPart):
            yield {"role": "user", "content": _text_of(part.content)}
        elif isinstance(part, TextPart):
            yield {"role": "assistant", "content": part.content}


def _text_of(prompt: Any) -> str:
    parts = [prompt] if isinstance(prompt, str) else prompt or []
    texts = (part.content if isinstance(part, TextContent) else part for part in parts)
    return "\n".join(text for text in texts if isinstance(text, str))
