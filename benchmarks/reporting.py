"""What the benchmarks share: a store to work in, a clock, intervals, and each lane's contribution."""

import argparse
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields, replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from erstwhile.retrieval import weights


def search_arguments(description: str | None, data_help: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help=data_help)
    parser.add_argument("--home", type=Path, help="keep the store here, so that a second run only searches")
    parser.add_argument("--no-lanes", action="store_true", help="skip the runs that switch off each lane")
    parser.add_argument("--rerank", action="store_true", help="search with the cross-encoder")
    return parser


@contextmanager
def workspace(home: Path | None = None) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="erstwhile-bench-") as scratch:
        yield home or Path(scratch)


def timed(action: Callable[..., object], *arguments: Any, **options: Any) -> float:
    began = time.perf_counter()
    action(*arguments, **options)
    return time.perf_counter() - began


def interval(scores: Sequence[float], *, signed: bool = False) -> str:
    """The mean and its 95% bootstrap interval over questions."""
    values = np.array(scores)
    means = np.random.default_rng(0).choice(values, (2000, len(values))).mean(axis=1)
    low, high = np.percentile(means, [2.5, 97.5])
    style = "+.3f" if signed else ".3f"
    return f"{values.mean():{style}} [{low:{style}}, {high:{style}}]"


def print_lanes(scores: Sequence[float], run: Callable[[], Sequence[float]]) -> None:
    """A lane's contribution is what the score loses without it."""
    print("What each lane adds:")
    for lane in fields(weights.WEIGHTS):
        with patch.object(weights, "WEIGHTS", replace(weights.WEIGHTS, **{lane.name: 0.0})):
            gains = np.subtract(scores, run())
        print(
            f"  {lane.name:<11} {interval(gains.tolist(), signed=True) if gains.any() else 'no effect here'}"
        )
