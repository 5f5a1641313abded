import asyncio
import inspect

from erstwhile import AsyncMemory, Memory


def test_async_memory_has_every_method():
    methods = [name for name, _ in inspect.getmembers(Memory, inspect.isfunction) if not name.startswith("_")]
    assert [
        name for name in methods if not inspect.iscoroutinefunction(getattr(AsyncMemory, name, None))
    ] == []

    async def use():
        async with AsyncMemory() as memory:
            await asyncio.gather(*(memory.add_turn("call", "user", f"Line {n}") for n in range(20)))
            return await memory.turns("call")

    assert len(asyncio.run(use())) == 20
