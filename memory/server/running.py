"""Background work beside a server, and the stdio server."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from erstwhile.core.scope import Scope
from erstwhile.facade import Memory
from erstwhile.server.mcp_server import build_mcp

_SHUTDOWN_SECONDS = 20


@contextmanager
def background(memory: Memory, namespace: str | None) -> Iterator[None]:
    """The worker and the collection watcher. A window in flight at the end goes back to the queue."""
    stop = threading.Event()
    threads = [
        threading.Thread(target=job, args=(stop,), kwargs={"namespace": namespace}, daemon=True)
        for job in (memory.work, memory.watch)
    ]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        for thread in threads:
            thread.join(_SHUTDOWN_SECONDS)


def run_stdio(memory: Memory, namespace: str | None) -> None:
    pinned = None if namespace is None else Scope.of(namespace).name
    # The SDK points stdout at stderr while it serves; a stray print must not wait in a buffer until after.
    if reconfigure := getattr(sys.stdout, "reconfigure", None):
        reconfigure(line_buffering=True)
    with suppress(KeyboardInterrupt), background(memory, pinned):
        build_mcp(memory, pinned, over_http=False).run("stdio")
