"""How cost grows with facts, turns and namespaces, and what a command costs as a whole process."""

import argparse
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median, quantiles
from typing import Any

from starlette.testclient import TestClient

from benchmarks import locomo
from benchmarks.reporting import timed, workspace
from benchmarks.synthetic import SESSION_TURNS, FactATurn, about_people, made_up_vectors, name_of, spliced
from erstwhile import Memory
from erstwhile.server.app import ServerOptions, build_app

_ROUNDS = 9
_PARTS = ("facts", "idle", "turns", "namespaces")


def fill(memory: Memory, namespace: str, turns: Iterator[dict[str, Any]], size: int) -> None:
    """Captures and indexes, without extracting."""
    for done in range(0, size, 1000):
        memory.ingest(islice(turns, min(1000, size - done)), namespace=namespace, process=False)
    memory.reindex(namespace=namespace)


def query_times(home: Path, namespace: str, questions: list[str]) -> list[float]:
    """Each question is asked once, so no answer comes from a cache that an earlier round filled."""
    with Memory(home) as memory:
        return [timed(memory.query, question, namespace=namespace) for question in questions][20:]


Operations = dict[str, Callable[[int], object]]


def operations(memory: Memory, turns: Iterator[dict[str, Any]], questions: list[str]) -> Operations:
    """Each takes the round's number."""
    slugs = [page.slug for page in memory.list_pages(limit=500)]
    browser = TestClient(build_app(memory, ServerOptions(worker=False)), "http://localhost")

    def person(number: int) -> str:
        return f"people/{name_of(1 + number % 20).lower().replace(' ', '-')}"

    def view(path: str, **query: str) -> None:
        browser.get(path, params={"namespace": "@global", **query}).raise_for_status()

    def after_a_write(number: int) -> None:
        memory.add_turn("live", "assistant", next(turns)["content"])
        memory.query(questions[-number])

    return {
        "query": lambda number: memory.query(questions[number]),
        "brief": lambda number: memory.brief(),
        "get, a fact": lambda number: memory.get(slugs[number]),
        "get, a person": lambda number: memory.get(person(number)),
        "status": lambda number: memory.status(),
        "the page: brief": lambda number: view("/"),
        "the page: list": lambda number: view("/search"),
        "the page: a fact": lambda number: view("/page", slug=slugs[number]),
        "the page: a person": lambda number: view("/entity", slug=person(number)),
        "a turn, then a query": after_a_write,
    }


def by_facts(folder: Path, messages: list[dict[str, Any]], questions: list[str], sizes: list[int]) -> None:
    """With extraction on. The stores are timed in turns, since a shared machine's speed drifts."""
    with ExitStack() as stack:
        stores = []
        for size in sizes:
            memory = stack.enter_context(Memory(folder / f"facts-{size}", extractor=FactATurn()))
            turns, held = about_people(messages), memory.status().turns
            with made_up_vectors(messages):
                memory.ingest(islice(turns, held, max(held, size)))
            stores.append((memory, turns))
        print(f"With {' and '.join(f'{memory.status().facts:,}' for memory, _ in stores)} current facts:")
        each = [operations(memory, turns, questions) for memory, turns in stores]
        for name in each[0]:
            compare(name, [store[name] for store in each], 150)

        def extract(memory: Memory, turns: Iterator[dict[str, Any]], number: int) -> None:
            memory.ingest(islice(turns, SESSION_TURNS))

        compare("one window's extraction", [partial(extract, *store) for store in stores], 8)


def compare(name: str, actions: list[Callable[[int], object]], rounds: int) -> None:
    times = [[timed(action, number) for action in actions] for number in range(rounds)][rounds // 4 :]
    small, large = (1000 * median(column) for column in zip(*times, strict=True))
    print(f"  {name:<26}{small:7.1f} ms {large:7.1f} ms {large / small:6.2f}", flush=True)


def when_idle(folder: Path, sizes: tuple[int, int] = (50, 500)) -> None:
    with ExitStack() as stack:
        memories = [stack.enter_context(Memory(folder / f"idle-{size}")) for size in sizes]
        for memory, size in zip(memories, sizes, strict=True):
            for number in range(len(memory.namespaces()), size):
                memory.add_turn("s", "user", "We deploy on Fridays.", namespace=f"client-{number}")
            memory.process()
        print(f"With {sizes[0]} and {sizes[1]} namespaces, and nothing to do:")
        compare("process()", [partial(lambda memory, _: memory.process(), each) for each in memories], 40)
        shares = []
        for memory in memories:
            threading.Timer(10, (stop := threading.Event()).set).start()
            began = time.process_time()
            memory.work(stop)
            shares.append((time.process_time() - began) / 10)
        print(f"  the worker uses {shares[0]:.2%} and {shares[1]:.2%} of a core")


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
    parser.add_argument("--facts", type=int, nargs=2, default=[1000, 10_000])
    parser.add_argument("--only", choices=_PARTS, nargs="+", default=_PARTS)
    arguments = parser.parse_args()
    conversations, asked = locomo.load(arguments.data)
    messages, questions = [m for each in conversations.values() for m in each], [q.text for q in asked]
    with workspace(arguments.home) as folder:
        if "facts" in arguments.only:
            by_facts(folder, messages, questions, arguments.facts)
        if "idle" in arguments.only:
            when_idle(folder)
        if "turns" in arguments.only:
            by_turns(folder, messages, questions, arguments.turns)
            for size in arguments.turns:
                print(f"On {size:,} turns:")
                as_processes(folder / str(size))
        if "namespaces" in arguments.only:
            by_namespaces(folder, messages, questions, arguments.namespaces)


if __name__ == "__main__":
    main()
