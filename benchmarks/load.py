"""Clients read and write through `erstwhile serve` at once. No request may fail, and no turn may be lost."""

import argparse
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count
from pathlib import Path
from statistics import mean, median, quantiles

from benchmarks import locomo
from benchmarks.reporting import timed, workspace
from benchmarks.serving import Client, served
from benchmarks.synthetic import spliced
from erstwhile import Memory

Request = tuple[str, int, float]
_NAMESPACES = 4


def converse(
    address: str, texts: list[str], questions: list[str], until: float, client: int
) -> list[Request]:
    """Logs a turn, then asks a question, as an agent does. Returns each request's route, status and time."""
    caller = Client(address, f"team-{client % _NAMESPACES}")
    done: list[Request] = []
    for number in count(client * 997):
        if time.monotonic() > until:
            break
        turn = {"session_id": f"client-{client}", "role": "user", "content": texts[number % len(texts)]}
        for route, body in (("turns", turn), ("query", {"query": questions[number % len(questions)]})):
            done.append((route, *caller.call(f"/v1/{route}", body)[:2]))
    return done


def one_query(memory: Memory, questions: list[str]) -> float:
    """The mean time in one thread of the library, on the store that the clients have filled."""
    memory.process()
    times = [
        timed(memory.query, question, namespace=f"team-{number % _NAMESPACES}")
        for number, question in enumerate(questions[:300])
    ]
    return mean(times[len(times) // 10 :])


def one_exchange(memory: Memory, texts: list[str], questions: list[str]) -> float:
    """Likewise, for a client's whole round: the turn is committed, and embedded for the query that follows."""

    def exchange(text: str, question: str) -> None:
        memory.add_turn("library", "user", text, namespace="team-0")
        memory.query(question, namespace="team-0")

    return mean(timed(exchange, *pair) for pair in zip(texts[-150:], questions[-150:], strict=False))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=locomo.DATA_HELP)
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=60)
    arguments = parser.parse_args()
    conversations, asked = locomo.load(arguments.data)
    turns = spliced([message for each in conversations.values() for message in each])
    texts, questions = [next(turns)["content"] for _ in range(40_000)], [question.text for question in asked]
    with workspace() as home:
        with served(home) as address:
            warming = converse(address, texts, questions, time.monotonic() + 5, arguments.clients)
            client = partial(converse, address, texts, questions, time.monotonic() + arguments.seconds)
            with ThreadPoolExecutor(arguments.clients) as pool:
                requests = [
                    request for done in pool.map(client, range(arguments.clients)) for request in done
                ]
        with Memory(home) as memory:
            stored, single = memory.status().turns, one_query(memory, questions)
            whole = one_exchange(memory, texts, questions)
    for name in ("turns", "query"):
        times = [seconds for route, _, seconds in requests if route == name]
        rate, p99 = len(times) / arguments.seconds, quantiles(times, n=100)[-1]
        print(f"{name}: {rate:.0f} a second, median {1000 * median(times):.0f} ms, p99 {1000 * p99:.0f} ms")
    print(
        f"One library thread takes {1000 * single:.1f} ms a query. The server gives {rate * single:.2f} of its rate, "
        f"with a p99 of {p99 / single:.0f} such queries."
    )
    print(f"If that thread also logs each turn, the server gives {rate * whole:.2f} of its rate.")
    errors = sum(status != 200 for _, status, _ in requests)
    lost = sum(route == "turns" and status == 200 for route, status, _ in (*warming, *requests)) - stored
    print(f"{len(requests):,} requests, {errors} errors, {lost} turns lost")
    sys.exit(bool(errors or lost))


if __name__ == "__main__":
    main()
