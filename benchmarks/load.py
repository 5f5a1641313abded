"""Clients read and write through `erstwhile serve` at once. No request may fail, and no turn may be lost."""

import argparse
import json
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.client import HTTPConnection
from itertools import count
from pathlib import Path
from statistics import median, quantiles

from benchmarks import locomo
from benchmarks.reporting import workspace
from erstwhile import Memory

Request = tuple[str, int, float]
_NAMESPACES = 4


def converse(
    address: str, texts: list[str], questions: list[str], until: float, client: int
) -> list[Request]:
    """Logs a turn, then asks a question, as an agent does. Returns each request's route, status and time."""
    connection = HTTPConnection(address, timeout=120)
    done: list[Request] = []
    for number in count(client * 97):
        if time.monotonic() > until:
            break
        turn = {"session_id": f"client-{client}", "role": "user", "content": texts[number % len(texts)]}
        for route, body in (("turns", turn), ("query", {"query": questions[number % len(questions)]})):
            began, path = time.perf_counter(), f"/v1/{route}?namespace=team-{client % _NAMESPACES}"
            connection.request("POST", path, json.dumps(body), {"Content-Type": "application/json"})
            (response := connection.getresponse()).read()
            done.append((route, response.status, time.perf_counter() - began))
    return done


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="locomo10.json, or a file with some of its conversations")
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=60)
    arguments = parser.parse_args()
    conversations, asked = locomo.load(arguments.data)
    texts = [message["content"] for each in conversations.values() for message in each]
    with workspace() as home:
        command = [sys.executable, "-m", "erstwhile", "serve", "--port", "0", "--home", str(home)]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
            try:
                assert server.stderr
                [address] = re.findall(r"http://(\S+)", server.stderr.readline())
                client = partial(
                    converse, address, texts, [q.text for q in asked], time.monotonic() + arguments.seconds
                )
                with ThreadPoolExecutor(arguments.clients) as pool:
                    requests = [
                        request for done in pool.map(client, range(arguments.clients)) for request in done
                    ]
            finally:
                server.terminate()
        with Memory(home) as memory:
            stored = memory.status().turns
    for name in ("turns", "query"):
        times = [1000 * seconds for route, _, seconds in requests if route == name]
        rate, p99 = len(times) / arguments.seconds, quantiles(times, n=100)[-1]
        print(f"{name}: {rate:.0f} a second, median {median(times):.0f} ms, p99 {p99:.0f} ms")
    errors = sum(status != 200 for _, status, _ in requests)
    lost = sum(route == "turns" and status == 200 for route, status, _ in requests) - stored
    print(f"{len(requests):,} requests, {errors} errors, {lost} turns lost")
    sys.exit(bool(errors or lost))


if __name__ == "__main__":
    main()
