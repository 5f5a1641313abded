"""How cost grows with turns and with namespaces, and what a command costs as a whole process."""

import argparse
import random
import subprocess
import sys
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import count, islice
from pathlib import Path
from statistics import median, quantiles
from typing import Any

from benchmarks import locomo
from benchmarks.reporting import timed, workspace
from erstwhile import Memory

_SESSION_TURNS = 20
_ROUNDS = 9


def spliced(messages: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """Endless distinct turns of real length, each the start of one LoCoMo turn and the end of another."""
    chance, start = random.Random(0), datetime(2022, 1, 1, tzinfo=UTC)
    for number in count():
        first, second = chance.sample(messages, 2)
        opening, ending = first["content"].split(), second["content"].split()
        yield {
            "role": "user",
            "name": first["name"],
            "content": " ".join(opening[: len(opening) // 2] + ending[len(ending) // 2 :]),
            "session_id": f"session-{number // _SESSION_TURNS}",
            "timestamp": start + timedelta(minutes=10 * number),
        }


def fill(memory: Memory, namespace: str, turns: Iterator[dict[str, Any]], size: int) -> None:
    """Captures and indexes, without extracting."""
    for done in range(0, size, 1000):
        memory.ingest(islice(turns, min(1000, size - done)), namespace=namespace, process=False)
    memory.reindex(namespace=namespace)


def query_times(home: Path, namespace: str, questions: list[str]) -> list[float]:
    """Each question is asked once, so no answer comes from a cache that an earlier round filled."""
    with Memory(home) as memory:
        return [timed(memory.query, question, namespace=namespace) for question in questions][20:]


def by_turns(folder: Path, messages: list[dict[str, Any]], questions: list[str], sizes: list[int]) -> None:
    figures = []
    for size in sizes:
        with Memory(folder / str(size)) as memory:
            each = timed(fill, memory, "big", spliced(messages), size) / size
        p95 = quantiles(query_times(folder / str(size), "big", questions), n=20)[-1]
        figures.append((p95, each))
        print(
            f"{size:,} turns: query p95 {1000 * p95:.1f} ms, ingest {1000 * each:.2f} ms a turn", flush=True
        )
    print(
        f"  ratios: query {figures[-1][0] / figures[0][0]:.2f}, ingest {figures[-1][1] / figures[0][1]:.2f}"
    )


def by_namespaces(folder: Path, messages: list[dict[str, Any]], questions: list[str], others: int) -> None:
    for name, number in (("alone", 0), ("crowded", others)):
        with Memory(folder / name) as memory:
            turns = spliced(messages)
            fill(memory, "small", turns, 400)
            for other in range(number):
                fill(memory, f"other-{other}", turns, 5)
    alone, crowded = (median(query_times(folder / name, "small", questions)) for name in ("alone", "crowded"))
    print(
        f"A small namespace: {1000 * alone:.1f} ms alone, {crowded / alone:.2f} times that among {others:,}."
    )


def as_processes(home: Path) -> None:
    with Memory(home) as memory:
        slug = memory.remember("We adopted a dog.", namespace="big").slug
    program, place = (
        str(Path(sys.executable).with_name("erstwhile")),
        ["--home", str(home), "--namespace", "big"],
    )
    commands = {
        "import sqlmodel": [sys.executable, "-c", "import sqlmodel"],
        "search": [program, "search", "adopted dog", *place],
        "get": [program, "get", slug, *place],
    }
    rounds = [
        [timed(subprocess.run, command, check=True, capture_output=True) for command in commands.values()]
        for _ in range(_ROUNDS)
    ]
    medians = [median(times) for times in zip(*rounds, strict=True)]
    for name, seconds in zip(commands, medians, strict=True):
        print(f"{name}: {seconds:.2f} s as a process, {seconds / medians[0]:.2f} times the import")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="locomo10.json, or a file with some of its conversations")
    parser.add_argument("--turns", type=int, nargs=2, default=[10_000, 100_000])
    parser.add_argument("--namespaces", type=int, default=1000)
    parser.add_argument("--home", type=Path, help="an empty folder in which to keep the stores")
    arguments = parser.parse_args()
    conversations, asked = locomo.load(arguments.data)
    messages, questions = [m for each in conversations.values() for m in each], [q.text for q in asked]
    with workspace(arguments.home) as folder:
        by_turns(folder, messages, questions, arguments.turns)
        by_namespaces(folder, messages, questions, arguments.namespaces)
        as_processes(folder / str(arguments.turns[0]))


if __name__ == "__main__":
    main()
