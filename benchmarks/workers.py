"""One worker against four, on PostgreSQL and a Chroma server, with a scripted model that answers slowly."""

import argparse
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from erstwhile import Memory
from tests.support.model import ScriptedModel
from tests.support.processes import ERSTWHILE, environment_of, eventually, started
from tests.support.servers import ChromaServer, Postgres
from tests.support.stores import FILLING


def drain(servers: dict[str, Any], model: Any, workers: int, windows: int, namespaces: int) -> float:
    """The clock starts once every worker has loaded its libraries and done a window."""
    settings = environment_of(servers | model.settings | {"concurrency": 1, "window_tokens": 100})
    with Memory(**servers) as memory, ExitStack() as stack:

        def queue_and_wait(name: str, count: int) -> None:
            for number in range(count):
                text = model.knows(f"The {name} server {number} is in rack {number}.", f"{name} {number}")
                # Without the filling, the number of windows would depend on when a worker wakes.
                turns = [{"role": "user", "content": text}, {"role": "assistant", "content": FILLING}]
                client = f"client-{number % namespaces}"
                memory.ingest(turns, session_id=f"{name}-{number}", namespace=client, process=False)
            eventually(lambda: not memory.status().pending, 3600)

        for _ in range(workers):
            stack.enter_context(started(ERSTWHILE, "worker", env=settings))
        queue_and_wait("spare", 8)
        facts_before, began = memory.status().facts, time.perf_counter()
        queue_and_wait("main", windows)
        assert memory.status().facts == facts_before + windows
        return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--windows", type=int, default=32)
    parser.add_argument("--delay", type=float, default=1.0, help="seconds that each model call takes")
    parser.add_argument("--namespaces", type=int, default=8)
    arguments = parser.parse_args()
    with ExitStack() as stack:
        chroma = stack.enter_context(
            closing(ChromaServer(Path(stack.enter_context(tempfile.TemporaryDirectory()))))
        )
        postgres, seconds = stack.enter_context(closing(Postgres())), {}
        for workers in (1, 4):
            model = stack.enter_context(closing(ScriptedModel()))
            model.intercept = lambda request: time.sleep(arguments.delay)
            servers = {"database_url": postgres.new_database(), "chroma_url": chroma.url}
            seconds[workers] = drain(servers, model, workers, arguments.windows, arguments.namespaces)
            print(f"{workers} working: {seconds[workers]:.1f} s, {len(model.requests)} calls", flush=True)
    print(f"Four finish {seconds[1] / seconds[4]:.2f} times sooner.")


if __name__ == "__main__":
    main()
