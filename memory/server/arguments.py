"""Frameworks ignore unknown arguments, and some hosts add their own. A scope or filter must not pass unseen."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches

from erstwhile.core.errors import InvalidInputError
from erstwhile.retrieval.arguments import DECLARED

# Hosts add fields named like these three, such as `sessionId`, to every call.
_GUARDED = DECLARED.keys() - {"session_id", "speaker", "metadata"}


def refuse_strays(given: Iterable[str], known: Collection[str]) -> None:
    """A misspelt `namespace` would otherwise send a client's data to the global one."""
    for name in given:
        if name not in known and get_close_matches(name[:40].lower(), _GUARDED, cutoff=0.8):
            raise InvalidInputError(f"There is no parameter {name[:40]!r}. There are: {', '.join(known)}.")
