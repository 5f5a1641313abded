"""Query time and memory in one very large namespace. Its passages' vectors are made up, and nothing is extracted."""

import argparse
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from itertools import islice
from pathlib import Path
from statistics import median, quantiles
from typing import Any

from benchmarks import locomo
from benchmarks.contenders import in_new_process, peak_megabytes
from benchmarks.reporting import timed, workspace
from benchmarks.synthetic import made_up_vectors, spliced
from erstwhile import Memory
from erstwhile.extraction.worker import index_pending

_TURNS_A_FILE = 20_000
_COLD_STARTS = 3


def fill(home: Path, messages: list[dict[str, Any]], size: int) -> None:
    with Memory(home) as memory:
        held = memory.status().turns
        turns, began = islice(spliced(messages), held, max(held, size)), time.perf_counter()
        with made_up_vectors(messages), ThreadPoolExecutor(1) as beside:  # Chroma works on the other cores.
            passes = [beside.submit(index_pending, memory._services.pipeline, None, None)]
            while some := list(islice(turns, _TURNS_A_FILE)):
                memory.ingest(some, namespace="big", process=False)
                passes.append(beside.submit(index_pending, memory._services.pipeline, None, None))
                held += len(some)
                print(f"{held:,} turns after {time.perf_counter() - began:.0f} s", file=sys.stderr)
        if errors := [error for each in passes for error in each.result().errors]:
            sys.exit(errors[0])
        print(f"Filled in {time.perf_counter() - began:.0f} s", flush=True)


def measure(home: Path, questions: list[str]) -> None:
    asked = [(question, "big") for question in questions[:150]]
    warm = in_new_process(sys.executable, "erstwhile", "query", home, asked)
    times = [1000 * seconds for seconds in warm["seconds"][30:]]
    print(f"Warm query: median {median(times):.0f} ms, p95 {quantiles(times, n=20)[-1]:.0f} ms")
    print(f"Peak memory of the querying process: {warm['peak']:,.0f} MB")
    for verb in ("query", "search"):
        command = [sys.executable, "-m", "erstwhile", verb, "--home", home, "--namespace", "big"]
        cold = [
            timed(subprocess.run, [*command, question], check=True, capture_output=True)
            for question in questions[:_COLD_STARTS]
        ]
        print(f"`erstwhile {verb}` as a new process: {median(cold):.1f} s", flush=True)
    with Memory(home) as memory:
        times = []
        for question in questions[150:190]:
            memory.add_turn("live", "user", f"I wonder. {question}", namespace="big")
            times.append(1000 * timed(memory.query, question, namespace="big"))
    print(f"Query just after a new turn: median {median(times[10:]):.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=locomo.DATA_HELP)
    parser.add_argument("--turns", type=int, default=1_000_000, help="each takes about 6 kB of disk")
    place = parser.add_mutually_exclusive_group()
    place.add_argument("--home", type=Path, help="keep the store here, so that a second run only times it")
    place.add_argument("--servers", action="store_true", help="start PostgreSQL and a Chroma server")
    arguments = parser.parse_args()
    conversations, asked = locomo.load(arguments.data)
    with workspace(arguments.home) as folder, ExitStack() as stack:
        if arguments.servers:
            from tests.support.servers import ChromaServer, Postgres

            os.environ["ERSTWHILE_DATABASE_URL"] = stack.enter_context(closing(Postgres())).new_database()
            chroma = stack.enter_context(closing(ChromaServer(folder)))
            os.environ["ERSTWHILE_CHROMA_URL"] = chroma.url
        fill(
            folder / "home", [message for each in conversations.values() for message in each], arguments.turns
        )
        measure(folder / "home", [question.text for question in asked])
        if arguments.servers:
            print(f"Peak memory of the Chroma server: {peak_megabytes(chroma.process.pid):,.0f} MB")
        else:
            size = sum(path.stat().st_size for path in folder.rglob("*"))
            print(f"On disk: {size / 10**9:.1f} GB")


if __name__ == "__main__":
    main()
