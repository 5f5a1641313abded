"""Keeps the garbage collector from walking freshly imported modules, which is a tenth of a first query."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def paused() -> Iterator[None]:
    """It leaves the collector alone in a program that has turned it off or frozen objects of its own."""
    if not gc.isenabled() or gc.get_freeze_count():
        yield
        return
    try:
        gc.disable()
        yield
    finally:
        gc.freeze()  # With the next line, it moves everything to the oldest generation without a walk.
        gc.unfreeze()
        gc.enable()
