"""Memory for the OpenAI Agents SDK: a session that captures, and the arguments of a run that also recalls."""

import asyncio
from dataclasses import replace
from inspect import isawaitable
from typing import Any
from uuid import uuid4

from agents import RunConfig, Session, SQLiteSession, TResponseInputItem
from agents.run import CallModelData, ModelInputData

from erstwhile.facade import Memory
from erstwhile.facade.async_memory import AsyncMemory
from erstwhile.integrations._binding import TOKEN_BUDGET, Binding, field_of, joined
from erstwhile.integrations._failures import blocking, never_raising
from erstwhile.integrations._history import edit_history, replayed_turns

__all__ = ["ErstwhileSession", "with_memory"]


def with_memory(
    memory: Memory | AsyncMemory,
    session_id: str | None = None,
    *,
    namespace: str | None = None,
    token_budget: int = TOKEN_BUDGET,
    auto_process: bool = True,
    inner: Session | None = None,
    run_config: RunConfig | None = None,
) -> dict[str, Any]:
    """A run's `session` and `run_config`: `Runner.run(agent, text, **with_memory(memory, "call-1"))`.

    Every agent of the run, handoffs included, gets memory in its instructions. Without a `session_id` the run
    is a conversation of its own.
    """
    binding, config = Binding(memory, namespace, token_budget, auto_process), run_config or RunConfig()

    async def add_recall(call: CallModelData[Any]) -> ModelInputData:
        data = call.model_data
        recalled = await asyncio.to_thread(binding.recall, binding.namespace_of(call), data.input)
        data = replace(data, instructions=joined(data.instructions, recalled) or None)
        if not config.call_model_input_filter:
            return data
        filtered = config.call_model_input_filter(replace(call, model_data=data))
        return await filtered if isawaitable(filtered) else filtered

    return {
        "session": ErstwhileSession(memory, session_id or f"run-{uuid4()}", namespace=namespace, inner=inner),
        "run_config": replace(config, call_model_input_filter=add_recall),
    }


class ErstwhileSession:
    """Captures what is said, and resumes from it in a later process.

    Memory keeps no tool traffic, so the run's full items live in `inner`: by default a session in memory
    that starts from the stored turns. What is popped or cleared is never replayed, but memory still holds it:
    `Memory.erase` forgets for good.
    """

    def __init__(
        self,
        memory: Memory | AsyncMemory,
        session_id: str,
        *,
        namespace: str | None = None,
        inner: Session | None = None,
    ) -> None:
        self.session_id = session_id
        self._memory, self._namespace = blocking(memory), namespace
        self._inner = inner or SQLiteSession(session_id)
        self._is_resumed = inner is not None
        self.session_settings = self._inner.session_settings

    async def get_items(self, limit: int | None = None) -> list[TResponseInputItem]:
        return await (await self._resumed()).get_items(limit)

    async def add_items(self, items: list[TResponseInputItem]) -> None:
        await (await self._resumed()).add_items(items)
        with never_raising("capturing agent items"):
            await asyncio.to_thread(
                self._memory.add_messages, self.session_id, items, namespace=self._namespace
            )

    async def pop_item(self) -> TResponseInputItem | None:
        item = await (await self._resumed()).pop_item()
        if field_of(item, "role") in ("user", "assistant"):
            await asyncio.to_thread(edit_history, self._memory, self.session_id, self._namespace, "pop")
        return item

    async def clear_session(self) -> None:
        await (await self._resumed()).clear_session()
        await asyncio.to_thread(edit_history, self._memory, self.session_id, self._namespace, "clear")

    async def _resumed(self) -> Session:
        if not self._is_resumed:
            self._is_resumed = True
            turns = await asyncio.to_thread(replayed_turns, self._memory, self.session_id, self._namespace)
            items: list[Any] = [{"role": turn.role, "content": turn.content} for turn in turns]
            await self._inner.add_items(items)
        return self._inner
