"""Extraction in a process of its own, which outlives the hook and ends when the queue is empty."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from erstwhile.core.errors import InvalidInputError
from erstwhile.core.text import digest
from erstwhile.facade import Memory
from erstwhile.integrations.claude_code.logs import capture
from erstwhile.integrations.claude_code.state import forget_old_sessions, state_folder

_LOG_LAG_SECONDS = 1.5  # Claude Code may write a reply's last lines after Stop.
_START_WAITS_SECONDS = 10
_PROGRAM = f"import sys; from {__name__} import work; work(*sys.argv[1:])"
_WINDOWS_DETACHED = 0x08000200  # No window, and a process group of its own.


def start(home: Path, namespace: str, session_id: str = "", log: str = "") -> None:
    subprocess.Popen(
        # With -P, no module in the user's project can stand in for one of ours.
        [sys.executable, "-P", "-c", _PROGRAM, os.fspath(home), namespace, session_id, log],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,  # Claude Code waits until the hook's pipes are closed.
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=_WINDOWS_DETACHED if os.name == "nt" else 0,
    )


def wait_for_facts(memory: Memory, namespace: str) -> None:
    """After /clear, or a quick restart, the last session's facts are still on their way."""
    if not (status := memory.status(namespace=namespace)).pending:
        return
    start(memory.home, namespace)
    deadline = time.monotonic() + _START_WAITS_SECONDS
    while status.pending and not (status.failed or status.over_budget) and time.monotonic() < deadline:
        time.sleep(0.2)
        status = memory.status(namespace=namespace)


def work(home: str, namespace: str, session_id: str, log: str) -> None:
    """One process extracts and one waits to follow it. Any other leaves its turns to the one that waits."""
    from filelock import FileLock, Timeout

    time.sleep(_LOG_LAG_SECONDS if log else 0)
    locks = state_folder(Path(home)) / digest(namespace)
    waiting, running = FileLock(f"{locks}.waiting"), FileLock(f"{locks}.running")
    with Memory(home) as memory, suppress(Timeout):
        with suppress(InvalidInputError):  # The hook has told the user.
            capture(memory, namespace, session_id, log, salvage=True)
        with waiting.acquire(blocking=False):
            running.acquire()
        try:
            memory.process(namespace=namespace, retry_set_aside=False)
            forget_old_sessions(Path(home))
        finally:
            running.release()
