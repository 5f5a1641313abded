"""How cost grows with facts, turns and namespaces. The stores are filled with made-up vectors."""

import argparse
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Any

from starlette.testclient import TestClient

from benchmarks import locomo
from benchmarks.reporting import timed, workspace
from benchmarks.synthetic import SESSION_TURNS, FactATurn, about_people, made_up_vectors, name_of, spliced
from erstwhile import Memory
from erstwhile.server.app import ServerOptions, build_app

_ROUNDS, _PROCESSES, _IDLE_SECONDS = 60, 6, 5
_PARTS = ("facts", "turns", "namespaces")


Operations = dict[str, Callable[[int], object]]


def operations(memory: Memory, turns: Iterator[dict[str, Any]], questions: list[str]) -> Operations:
    """Each takes the round's number."""
    for question in questions[_ROUNDS : 3 * _ROUNDS]:  # Warms it up, on questions that aren't timed.
        memory.query(question)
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
        "get, a fact": lambda number: memory.get(slugs[number % len(slugs)]),
        "get, a person": lambda number: memory.get(person(number)),
        "status": lambda number: memory.status(),
        "the page: brief": lambda number: view("/"),
        "the page: list": lambda number: view("/search"),
        "the page: a fact": lambda number: view("/page", slug=slugs[number % len(slugs)]),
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
        times = {name: compare(name, [store[name] for store in each], _ROUNDS) for name in each[0]}

        def extract(memory: Memory, turns: Iterator[dict[str, Any]], number: int) -> None:
            memory.ingest(islice(turns, SESSION_TURNS))

        compare("one window's extraction", [partial(extract, *store) for store in stores], 12)
        small, large = (brief / query for brief, query in zip(times["brief"], times["query"], strict=True))
        print(f"  a brief takes as long as {small:.1f} and {large:.1f} queries")


def compare(name: str, actions: Sequence[Callable[[int], object]], rounds: int) -> list[float]:
    """Prints and returns each action's median, after a quarter of the rounds to warm up."""
    times = [[timed(action, number) for action in actions] for number in range(rounds)][rounds // 4 :]
    small, large = (1000 * median(column) for column in zip(*times, strict=True))
    print(f"  {name:<26}{small:7.1f} ms {large:7.1f} ms {large / small:6.2f}", flush=True)
    return [small, large]


def fill(memory: Memory, messages: list[dict[str, Any]], size: int) -> None:
    """Captures and indexes, without extracting."""
    if not memory.status(namespace="big").turns:
        with made_up_vectors(messages):
            memory.ingest(islice(spliced(messages), size), namespace="big", process=False)
            memory.reindex(namespace="big")


def compare_queries(memories: list[Memory], questions: list[str]) -> None:
    """Each question is asked once, so that no answer comes from a cache that an earlier round filled."""

    def query(memory: Memory, number: int) -> None:
        memory.query(questions[number], namespace="big")

    compare("query", [partial(query, memory) for memory in memories], min(200, len(questions)))


def by_namespaces(
    folder: Path, messages: list[dict[str, Any]], questions: list[str], sizes: list[int]
) -> None:
    with ExitStack() as stack:
        memories = [stack.enter_context(Memory(folder / f"namespaces-{size}")) for size in sizes]
        for memory, size in zip(memories, sizes, strict=True):
            fill(memory, messages, 400)
            for number in range(len(memory.namespaces()), size):
                memory.add_turn("s", "user", "We deploy on Fridays.", namespace=f"client-{number}")
            memory.process()
        print(f"With {sizes[0]} and {sizes[1]} namespaces, and nothing to do:")
        compare_queries(memories, questions)
        compare("process()", [partial(lambda memory, _: memory.process(), each) for each in memories], 40)
        shares = []
        for memory in memories:
            threading.Timer(_IDLE_SECONDS, (stop := threading.Event()).set).start()
            began = time.process_time()
            memory.work(stop)
            shares.append((time.process_time() - began) / _IDLE_SECONDS)
        print(f"  the worker uses {shares[0]:.2%} and {shares[1]:.2%} of a core")


def by_turns(folder: Path, messages: list[dict[str, Any]], questions: list[str], sizes: list[int]) -> None:
    homes = [folder / f"turns-{size}" for size in sizes]
    with ExitStack() as stack:
        memories = [stack.enter_context(Memory(home)) for home in homes]
        for memory, size in zip(memories, sizes, strict=True):
            fill(memory, messages, size)
        print(f"With {sizes[0]:,} and {sizes[1]:,} turns, and nothing extracted:")
        compare_queries(memories, questions)
        for memory in memories:
            memory.put("notes/dog", "We adopted a dog.", namespace="big")

    def search(home: Path, number: int) -> None:
        with Memory(home) as memory:
            memory.search(questions[number], namespace="big")

    def python(*words: str | Path) -> None:
        subprocess.run([sys.executable, *words], check=True, capture_output=True)

    def command(words: list[str], home: Path, _: int) -> None:
        python("-m", "erstwhile", *words, "--home", home, "--namespace", "big")

    compare("search, just opened", [partial(search, home) for home in homes], 20)
    for words in (["search", "adopted dog"], ["get", "notes/dog"]):
        compare(f"`{words[0]}` as a process", [partial(command, words, home) for home in homes], _PROCESSES)
    baseline = median(timed(python, "-c", "import sqlmodel") for _ in range(_PROCESSES))
    print(f"  importing sqlmodel alone takes {1000 * baseline:.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="locomo10.json, or a file with some of its conversations")
    parser.add_argument("--turns", type=int, nargs=2, default=[10_000, 100_000])
    parser.add_argument("--namespaces", type=int, nargs=2, default=[50, 500])
    parser.add_argument(
        "--home", type=Path, help="keep the stores here, so that a second run only times them"
    )
    parser.add_argument("--facts", type=int, nargs=2, default=[1000, 10_000])
    parser.add_argument("--only", choices=_PARTS, nargs="+", default=_PARTS)
    arguments = parser.parse_args()
    conversations, asked = locomo.load(arguments.data)
    messages, questions = [m for each in conversations.values() for m in each], [q.text for q in asked]
    with workspace(arguments.home) as folder:
        if "facts" in arguments.only:
            by_facts(folder, messages, questions, arguments.facts)
        if "turns" in arguments.only:
            by_turns(folder, messages, questions, arguments.turns)
        if "namespaces" in arguments.only:
            by_namespaces(folder, messages, questions, arguments.namespaces)


if __name__ == "__main__":
    main()
