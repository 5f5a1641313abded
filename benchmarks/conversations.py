"""Reading, choosing and capturing the conversations of a data set, one namespace each."""

import argparse
import gzip
import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from erstwhile import Memory

Message = dict[str, Any]
Conversations = dict[str, list[Message]]
_PARTS = {"all": slice(None), "tune": slice(0, None, 2), "check": slice(1, None, 2)}


def read_lines(path: Path) -> list[dict[str, Any]]:
    """JSON Lines, gzipped or not."""
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines if line.strip()]


def conversations_of(rows: Sequence[dict[str, Any]]) -> Conversations:
    """From rows whose `turns` are arguments of `add_turn`, to chat messages."""
    return {
        row["id"]: [
            {"name" if key == "speaker" else key: v for key, v in turn.items()} for turn in row["turns"]
        ]
        for row in rows
    }


def add_choice_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--part",
        choices=_PARTS,
        default="all",
        help="tune is the file's 1st, 3rd, 5th... conversation, and check is the rest",
    )
    parser.add_argument(
        "--only", nargs="+", metavar="ID", help="these conversations, by id or by place in the file from 1"
    )


def choose(names: Sequence[str], arguments: argparse.Namespace) -> list[str]:
    known = {str(place): name for place, name in enumerate(names, 1)} | {name: name for name in names}
    if unknown := [name for name in arguments.only or () if name not in known]:
        sys.exit(f"There is no conversation {unknown[0]!r}. There are: {', '.join(names)}.")
    wanted = {known[name] for name in arguments.only or names}
    return [name for name in names[_PARTS[arguments.part]] if name in wanted] or sys.exit(
        "--part and --only leave no conversation."
    )


def capture(memory: Memory, conversations: Conversations) -> None:
    """A turn at a time, as an agent logs them. What a kept store already has is passed over."""
    stored = {namespace.name: namespace.turns for namespace in memory.namespaces()}
    for name, messages in conversations.items():
        for message in messages if stored.get(name, 0) < len(messages) else ():
            fields = {"speaker" if key == "name" else key: value for key, value in message.items()}
            memory.add_turn(**fields, namespace=name)


def capture_session(memory: Memory, session: dict[str, Any], session_id: str, namespace: str) -> None:
    """A session of this project's own sets, whose turns all took place `at` one time."""
    messages = [turn | {"timestamp": session["at"]} for turn in session["turns"]]
    memory.ingest(messages, namespace=namespace, session_id=session_id, process=False)
