"""A session for the OpenAI Agents SDK."""

import asyncio
from typing import Any

from agents import Session, SQLiteSession, TResponseInputItem

from erstwhile.facade import Memory
from erstwhile.facade.async_memory import AsyncMemory
from erstwhile.integrations._capture import blocking, never_raising, stored_turns

__all__ = ["ErstwhileSession"]


class ErstwhileSession:
    """Captures what is said, and resumes from it in a later process.

    Memory keeps no tool traffic, so the run's full items live in `inner`: by default a session in memory
    that starts from the stored turns. Popping and clearing affect only that; `Memory.erase` forgets for good.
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
        return await (await self._resumed()).pop_item()

    async def clear_session(self) -> None:
        await (await self._resumed()).clear_session()

    async def _resumed(self) -> Session:
        if not self._is_resumed:
            self._is_resumed = True
            turns = await asyncio.to_thread(stored_turns, self._memory, self.session_id, self._namespace)
            items: list[Any] = [{"role": turn.role, "content": turn.content} for turn in turns]
            await self._inner.add_items(items)
        return self._inner
