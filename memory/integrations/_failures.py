"""What every integration shares: memory's failures are logged, and never reach the host agent."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from erstwhile.core.errors import cause_of
from erstwhile.facade import Memory
from erstwhile.facade.async_memory import AsyncMemory


def blocking(memory: Memory | AsyncMemory) -> Memory:
    return memory.memory if isinstance(memory, AsyncMemory) else memory


@contextmanager
def never_raising(doing: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        logging.getLogger("erstwhile").warning("Erstwhile failed while %s: %s", doing, cause_of(error))
