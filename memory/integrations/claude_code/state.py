"""What one run of the hook leaves for the next: empty files, named by digests, that hold no text."""

import time
from contextlib import suppress
from pathlib import Path

from erstwhile.core.settings import make_home
from erstwhile.core.text import digest

_KEPT_SECONDS = 90 * 86_400  # Claude Code keeps a session's log for 30 days unless told otherwise.


def state_folder(home: Path) -> Path:
    make_home(home)
    (folder := home / "claude-code").mkdir(mode=0o700, exist_ok=True)
    return folder


class SessionState:
    def __init__(self, home: Path, namespace: str, session: str) -> None:
        self._home, self._key = home, (namespace, session)

    def has(self, happened: str) -> bool:
        return self._file(happened).exists()

    def note(self, happened: str) -> bool:
        """Returns whether it is news."""
        is_news = not self.has(happened)
        with suppress(OSError):
            self._file(happened).touch(0o600)
        return is_news

    def _file(self, happened: str) -> Path:
        return state_folder(self._home) / f"{digest(*self._key, happened)}.seen"


def forget_old_sessions(home: Path) -> None:
    for file in state_folder(home).glob("*.seen"):
        with suppress(OSError):
            if file.stat().st_mtime < time.time() - _KEPT_SECONDS:
                file.unlink()
