"""One client does its worst while another logs turns and queries, and a monitor asks for /health."""

import argparse
import io
import json
import random
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice, takewhile
from pathlib import Path
from statistics import median, quantiles
from typing import Any

from benchmarks import locomo
from benchmarks.reporting import workspace
from benchmarks.serving import Client, Reply, served
from benchmarks.synthetic import spliced
from erstwhile import Memory

_THINKING_SECONDS = 0.02
_FLOOD = 16


class Neighbours:
    """What the troublesome clients do. Each method is a row, and may return a remark."""

    def __init__(self, address: str, home: Path, turns: Iterator[dict[str, Any]], seconds: float) -> None:
        self._address, self._home, self._seconds = address, home, seconds
        words, chance = [f"w{number}x" for number in range(20_000)], random.Random(0)
        said = [{"role": "user", "content": " ".join(chance.choices(words, k=14))} for _ in range(30_000)]
        self._upload = json.dumps({"messages": said, "session_id": "big", "process": False}).encode()
        self._logs = json.dumps(
            {"messages": list(islice(turns, 1500)), "process": False}, default=str
        ).encode()
        self._flooded = [{"role": "user", "content": turn["content"]} for turn in islice(turns, 200)]
        self._long = " ".join(turn["content"] for turn in islice(turns, 8000))[:900_000]

    def rows(self) -> dict[str, Callable[[], str | None]]:
        return {
            "Nothing": lambda: time.sleep(self._seconds),
            "Runs slow greps": self.grep,
            "Sends 100,000 combining marks": lambda: self.say("marks", "a" + "\u0301\u0316" * 50_000),
            "Backfills old logs": self.backfill,
            "Is erased during a slow export": self.erase_during_export,
            "Sends one long turn": lambda: self.say("long", self._long),
            "Uploads a 4 MB conversation": lambda: self._call("bulk", "/v1/ingest", self._upload),
            "Is erased": lambda: self._call("bulk", "/v1/erase", {"everything": True}),
            f"Keeps {_FLOOD} queries running": self.flood,
        }

    def grep(self) -> str:
        self._call("grep", "/v1/turns", {"session_id": "s", "role": "user", "content": "a" * 60 + "!"})
        own, waits, slow = Client(self._address, "grep"), [], {"pattern": "(a|aa)+$", "regex": True}
        with ThreadPoolExecutor(1) as pool:
            greps = [pool.submit(Client(self._address, "grep").call, "/v1/grep", slow) for _ in range(2)]
            while not greps[-1].done():
                waits.append(own.call("/v1/search", {"query": "anything"}).seconds)
                time.sleep(0.5)
        return f"a grep took {greps[0].result().seconds:.0f} s; its own searches, at most {1000 * max(waits):.0f} ms"

    def flood(self) -> str:
        self._call("flood", "/v1/ingest", {"messages": self._flooded, "process": False})
        until = time.monotonic() + self._seconds

        def ask(_: int) -> int:
            own, answered = Client(self._address, "flood"), 0
            for turn in takewhile(lambda _: time.monotonic() < until, cycle(self._flooded)):
                answered += own.call("/v1/query", {"query": turn["content"][:60]}).status == 200
            return answered

        with ThreadPoolExecutor(_FLOOD) as pool:
            return f"it got {sum(pool.map(ask, range(_FLOOD))) / self._seconds:.0f} answers a second"

    def say(self, namespace: str, text: str) -> str:
        took = self._call(namespace, "/v1/turns", {"session_id": "s", "role": "user", "content": text})
        self._call(namespace, "/v1/sessions/close", {"session_id": "s"})
        time.sleep(self._seconds)  # While it is embedded and extracted.
        self._call(namespace, "/v1/erase", {"everything": True})
        return took

    def backfill(self) -> str:
        quiet = self._time_to_extract()
        self._call("backfill", "/v1/ingest", self._logs)
        beside_embedding, backfilling = self._time_to_extract(), Client(self._address, "backfill")
        while not backfilling.status()["facts"]:
            time.sleep(0.5)
        beside_extraction, until = self._time_to_extract(), time.monotonic() + self._seconds
        while backfilling.status()["pending"] and time.monotonic() < until:
            time.sleep(0.5)
        return (
            f"another's turn is extracted in {quiet:.1f} s before, {beside_embedding:.1f} s while the logs are "
            f"embedded, {beside_extraction:.1f} s while they are extracted"
        )

    def erase_during_export(self) -> str:
        is_reading, seconds = threading.Event(), self._seconds

        class SlowPipe(io.StringIO):
            def write(self, text: str) -> int:
                if not is_reading.is_set():
                    is_reading.set()
                    time.sleep(seconds)
                return super().write(text)

        with Memory(self._home) as memory, ThreadPoolExecutor(1) as pool:
            export = pool.submit(memory.export, SlowPipe(), namespace="grep")
            is_reading.wait()
            took = self._call("backfill", "/v1/erase", {"everything": True})
            export.result()
        return took

    def _time_to_extract(self) -> float:
        self._call(
            "live", "/v1/turns", {"session_id": "s", "role": "user", "content": "We deploy on Fridays."}
        )
        self._call("live", "/v1/sessions/close", {"session_id": "s"})
        began, live = time.perf_counter(), Client(self._address, "live")
        while live.status()["pending"]:
            time.sleep(0.1)
        return time.perf_counter() - began

    def _call(self, namespace: str, path: str, body: Any) -> str:
        reply = Client(self._address, namespace).call(path, body)
        if reply.status >= 300:
            sys.exit(f"{path} answered {reply.status}: {reply.body[:300]!r}")
        return f"it took {reply.seconds:.1f} s"


def beside(
    action: Callable[[], str | None], address: str, turns: Iterator[dict[str, Any]], questions: Iterator[str]
) -> tuple[str | None, dict[str, list[Reply]]]:
    replies: dict[str, list[Reply]] = {"turns": [], "query": [], "health": []}
    client, monitor = Client(address, "other"), Client(address)
    with ThreadPoolExecutor(1) as pool:
        acting = pool.submit(action)
        while not acting.done() or len(replies["query"]) < 2:
            turn = {
                key: value for key, value in next(turns).items() if key in ("role", "content", "session_id")
            }
            replies["turns"].append(client.call("/v1/turns", turn))
            replies["query"].append(client.call("/v1/query", {"query": next(questions)}))
            replies["health"].append(monitor.call("/health"))
            time.sleep(_THINKING_SECONDS)
        return acting.result(), replies


def p99(replies: list[Reply]) -> float:
    return 1000 * quantiles([reply.seconds for reply in replies], n=100, method="inclusive")[-1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=locomo.DATA_HELP)
    parser.add_argument(
        "--seconds", type=float, default=20, help="for the quiet figure, and for background work"
    )
    parser.add_argument("--only", nargs="+", default=[""], metavar="WORD", help="the rows with these words")
    arguments = parser.parse_args()
    conversations, asked = locomo.load(arguments.data)
    turns = spliced([message for each in conversations.values() for message in each])
    questions, quiet, failures = cycle(question.text for question in asked), dict[str, float](), 0
    with workspace() as home:
        with Memory(home) as memory:
            memory.ingest(islice(turns, 400), namespace="other")
        with served(home) as address:
            neighbours = Neighbours(address, home, turns, arguments.seconds)
            beside(lambda: time.sleep(8), address, turns, questions)
            for name, action in neighbours.rows().items():
                if quiet and not any(word in name for word in arguments.only):
                    continue
                remark, replies = beside(action, address, turns, questions)
                print(f"{name} ({len(replies['query']):,} rounds){f': {remark}' if remark else ''}")
                for route, each in replies.items():
                    times, usual = (
                        [1000 * reply.seconds for reply in each],
                        quiet.setdefault(route, p99(each)),
                    )
                    failures += sum(reply.status != 200 for reply in each)
                    print(
                        f"  {route:<7}median {median(times):4.0f} ms, worst {max(times):5.0f} ms, "
                        f"p99 {p99(each):4.0f} ms: {p99(each) / usual:.1f} times quiet",
                        flush=True,
                    )
    print(f"{failures} requests failed")
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
