"""The options that choose a language model, and what a run spent on it."""

import argparse
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar
from unittest.mock import patch
from urllib.parse import urlsplit

from erstwhile import Memory

T = TypeVar("T")
R = TypeVar("R")
Span = tuple[float, float]


def add_model_options(parser: argparse.ArgumentParser, *roles: str) -> None:
    """Each role, such as "judge", may have an endpoint of its own."""
    group = parser.add_argument_group("language model")
    group.add_argument("--model", help="a litellm model; the built-in extractor if none is set")
    group.add_argument("--api-base", help="its endpoint, if not the provider's own")
    group.add_argument("--api-key", help="if not in the provider's variable; a loopback endpoint needs none")
    group.add_argument("--concurrency", type=int, default=40, help="calls in flight at once (%(default)s)")
    group.add_argument("--timeout", type=float, default=3600, help="seconds for one call (%(default)s)")
    for role in roles:
        for option in ("model", "api-base", "api-key"):
            group.add_argument(f"--{role}-{option}", help=f"in place of --{option}, to {role}")


def model_settings(arguments: argparse.Namespace, role: str | None = None) -> dict[str, Any]:
    """Keywords for `Memory`. A role's own model inherits no endpoint, and its own endpoint no key."""
    names = ("model", "api_base", "api_key")
    chosen = {name: getattr(arguments, name) for name in names}
    for place, name in enumerate(names):
        if role and (own := getattr(arguments, f"{role}_{name}")):
            chosen |= {name: own} | dict.fromkeys(names[place + 1 :])
    is_local = urlsplit(chosen["api_base"] or "").hostname in ("127.0.0.1", "localhost", "::1")
    if is_local and not chosen["api_key"] and not os.environ.get("ERSTWHILE_API_KEY"):
        chosen["api_key"] = "unused"  # litellm insists on one.
    return chosen | {"concurrency": arguments.concurrency, "model_timeout": arguments.timeout}


def process(memory: Memory) -> None:
    """One pass over every namespace, so that their calls overlap. A half-built store is never scored."""
    if errors := memory.process().errors:
        sys.exit(f"Processing failed, so nothing was scored: {' '.join(errors)}")


def concurrently(action: Callable[[T], R], items: Iterable[T], concurrency: int) -> list[R]:
    with ThreadPoolExecutor(concurrency) as pool:
        return list(pool.map(action, items))


@contextmanager
def timing_calls(memory: Memory, least_seconds: float = 0) -> Iterator[list[Span]]:
    """Notes when each model call begins and ends, and makes it last at least `least_seconds`."""
    spans: list[Span] = []
    if not memory.config()["model"]:
        yield spans
        return
    from erstwhile.llm.library import load_litellm

    complete = load_litellm().completion

    def timed(**request: Any) -> Any:
        began = time.monotonic()
        response = complete(**request)
        time.sleep(max(0, began + least_seconds - time.monotonic()))
        spans.append((began, time.monotonic()))
        return response

    with patch.object(load_litellm(), "completion", timed):
        yield spans


def calls_in_sequence(spans: Iterable[Span]) -> int:
    """The longest series of calls of which each began after the one before it had ended."""
    count, free_at = 0, float("-inf")
    for began, ended in sorted(spans, key=lambda span: span[1]):
        if began >= free_at:
            count, free_at = count + 1, ended
    return count


def print_cost(memory: Memory, namespaces: Iterable[str]) -> None:
    """What extracting these namespaces has cost. A token of conversation is four characters."""
    calls = tokens = rejected = characters = 0
    for name in namespaces:
        status = memory.status(namespace=name)
        calls, tokens, rejected = calls + status.calls, tokens + status.tokens, rejected + status.rejected
        for session in memory.sessions(namespace=name):
            characters += sum(len(turn.content) for turn in memory.turns(session.session_id, namespace=name))
    print(f"Extractor: {memory.status().extractor}; {rejected:,} facts rejected")
    if calls:
        print(f"{calls:,} calls, {tokens:,} tokens, {4 * tokens / characters:.1f} a token of conversation")
