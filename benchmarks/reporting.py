"""What the benchmarks share: a store to work in, a clock, intervals, and each lane's contribution."""

import argparse
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import fields, replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np


def add_home_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--home", type=Path, help="keep the store here, so that a second run only scores it")


def search_arguments(description: str | None, data_help: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help=data_help)
    add_home_option(parser)
    parser.add_argument(
        "--lanes", action=argparse.BooleanOptionalAction, help="search again with each lane switched off"
    )
    parser.add_argument("--rerank", action="store_true", help="search with the cross-encoder")
    parser.add_argument(
        "--servers",
        action="store_true",
        help="start PostgreSQL and a Chroma server, and send even small namespaces' searches through Chroma",
    )
    return parser


@contextmanager
def workspace(home: Path | None = None) -> Iterator[Path]:
    os.environ.pop(
        "PYTHONDONTWRITEBYTECODE", None
    )  # Or each new process would be timed compiling its source.
    with tempfile.TemporaryDirectory(prefix="erstwhile-bench-") as scratch:
        yield home or Path(scratch)


@contextmanager
def searched_store(arguments: argparse.Namespace) -> Iterator[dict[str, Any]]:
    """Keywords for `Memory` that open the store which `search_arguments` asked for."""
    if not arguments.servers:
        with workspace(arguments.home) as home:
            yield {"home": home}
        return
    if arguments.home:
        sys.exit("--servers starts with empty servers, so it can't keep a store in --home.")
    from erstwhile.index import chroma, vector_index
    from tests.support.servers import ChromaServer, Postgres

    with (
        workspace() as folder,
        closing(Postgres()) as postgres,
        closing(ChromaServer(folder)) as server,
        patch.object(vector_index, "EXACT_UP_TO", 0),
        patch.object(chroma.Chroma, "nearest", autospec=True, side_effect=chroma.Chroma.nearest) as nearest,
    ):
        yield {"home": folder / "home", "database_url": postgres.new_database(), "chroma_url": server.url}
        print(f"Chroma answered {nearest.call_count:,} searches.")


def timed(action: Callable[..., object], *arguments: Any, **options: Any) -> float:
    began = time.perf_counter()
    action(*arguments, **options)
    return time.perf_counter() - began


def share(count: int, total: int) -> str:
    return f"{count} of {total}, {count / total:.3f}" if total else "-"


def print_shares(outcomes: Sequence[tuple[str, bool]]) -> None:
    """How many passed in each category, and in all."""
    for name in [*dict.fromkeys(category for category, _ in outcomes), "all"]:
        passes = [passed for category, passed in outcomes if name in (category, "all")]
        print(f"  {name:<14}{share(sum(passes), len(passes)):>20}")


def interval(scores: Sequence[float], *, signed: bool = False) -> str:
    """The mean and its 95% bootstrap interval over questions."""
    values = np.array(scores)
    means = np.random.default_rng(0).choice(values, (2000, len(values))).mean(axis=1)
    low, high = np.percentile(means, [2.5, 97.5])
    style = "+.3f" if signed else ".3f"
    return f"{values.mean():{style}} [{low:{style}}, {high:{style}}]"


def print_lanes(scores: Sequence[float], run: Callable[[], Sequence[float]]) -> None:
    """A lane's contribution is what the score loses without it."""
    from erstwhile.retrieval import weights

    print("What each lane adds:")
    for lane in fields(weights.WEIGHTS):
        with patch.object(weights, "WEIGHTS", replace(weights.WEIGHTS, **{lane.name: 0.0})):
            gains = np.subtract(scores, run())
        print(
            f"  {lane.name:<11} {interval(gains.tolist(), signed=True) if gains.any() else 'no effect here'}"
        )
