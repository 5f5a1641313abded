"""Fits the built-in extractor's weights to revision cases, and writes them beside its code."""

import argparse
import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks import locomo, revisions
from benchmarks.reporting import workspace
from erstwhile import Memory
from erstwhile.core.settings import DEFAULT_EMBEDDING_MODEL
from erstwhile.extractors.builtin import relations, scoring
from erstwhile.extractors.builtin.pairs import Pair
from erstwhile.extractors.builtin.reading import Reading
from erstwhile.index.embedders import embed

WEIGHTS = Path(__file__).parent.parent / "extractors" / "builtin" / "weights.json"
_SHRINKAGE = 0.25
_HIDING_COST = 3
_CHAT_WEIGHT = 0.3
_CROWD_WEIGHT = 0.2


def label(pair: Pair, case: revisions.Case) -> float | None:
    """1 if the later statement gives the value that follows the earlier's. None where the labels can't tell."""
    values = [value.casefold() for value in (*case["retired"], *case["current"])]
    old, new = (
        {value for value in values if value in each.text.casefold()} for each in (pair.earlier, pair.later)
    )
    if not case["retired"] or not old:
        return 0
    if not new - old:
        return 0 if new else None if pair.later.words & pair.earlier.words else 0
    # Values are listed in order, but a current one may also have come first and been returned to.
    return 1 if len(old) == 1 else None


def _cost(pair: Pair, case: revisions.Case, truth: float) -> float:
    """Hiding a true fact is worse than showing two."""
    is_true = any(value.casefold() in pair.earlier.text.casefold() for value in case["current"])
    return _HIDING_COST if is_true and not truth and not case["retired"] else 1


def _is_from(reading: Reading, case_json: str) -> bool:
    return json.dumps(reading.statement.turn_text, ensure_ascii=False) in case_json


def fit(features: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Newton's method, with every weight but the last, the bias, shrunk toward zero and never below it."""
    coefficients = np.zeros(features.shape[1])
    penalty = np.diag([_SHRINKAGE] * (features.shape[1] - 1) + [0])
    for _ in range(30):
        chance = 1 / (1 + np.exp(-features @ coefficients))
        gradient = features.T @ (weights * (chance - labels)) + penalty @ coefficients
        coefficients -= np.linalg.solve(
            features.T * (weights * chance * (1 - chance)) @ features + penalty, gradient
        )
    if (wrong_way := np.append(coefficients[:-1] < -1e-9, False)).any():
        return fit(features * ~wrong_way, labels, weights)
    return coefficients


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path, nargs="+")
    parser.add_argument(
        "--chat", type=Path, help="a LoCoMo file: small talk, in which next to nothing is replaced"
    )
    arguments = parser.parse_args()
    seen: list[Pair] = []
    examples: list[tuple[Pair, float, float]] = []

    def record(pairs: Sequence[Pair], _: object) -> dict[Pair, float]:
        seen.extend(pairs)
        return {}

    with workspace() as home, Memory(home) as memory, patch.object(relations, "log_odds", record):
        cases = [
            json.loads(line) for file in arguments.cases for line in file.read_text("utf-8").splitlines()
        ]
        for case in cases:
            revisions.ingest(memory, case)
            examples += [
                (pair, truth, _cost(pair, case, truth))
                for pair in seen
                if (truth := label(pair, case)) is not None
            ]
            seen.clear()
        # A real namespace is large, so that every statement meets strangers that look a little like it.
        for case in cases:
            revisions.ingest(memory, case, namespace="crowd")
            own = json.dumps(case, ensure_ascii=False)
            strangers = (
                pair for pair in seen if not all(_is_from(each, own) for each in (pair.earlier, pair.later))
            )
            examples += [(pair, 0, _CROWD_WEIGHT) for pair in strangers if not pair.same_frame]
            seen.clear()
        if arguments.chat:
            memory.ingest(next(iter(locomo.load(arguments.chat)[0].values())), namespace="chat")
            examples += [(pair, 0, _CHAT_WEIGHT) for pair in seen]
    pairs, labels, weights = zip(*examples, strict=True)
    similarities = scoring.similarities(pairs, partial(embed, DEFAULT_EMBEDDING_MODEL))
    # Cosines span less than the other signals, so they are stretched to be shrunk no harder.
    rows = [
        pair.signals() | {"similarity": 4 * value, "bias": 1}
        for pair, value in zip(pairs, similarities, strict=True)
    ]
    fitted = dict(
        zip(
            rows[0],
            fit(np.array([list(row.values()) for row in rows]), np.array(labels), np.array(weights)),
            strict=True,
        )
    )
    fitted["similarity"] *= 4
    WEIGHTS.write_text(json.dumps({name: round(value, 2) for name, value in fitted.items()}, indent=2) + "\n")
    print(
        f"Fitted {len(fitted)} weights to {len(rows):,} pairs, of which {sum(labels):.0f} are replacements."
    )


if __name__ == "__main__":
    main()
