"""What did a coding agent find and fix? Questions on real Claude Code logs, all in one namespace."""

import argparse
import gzip
import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchmarks import phrases
from benchmarks.conversations import read_lines
from benchmarks.models import add_model_options, model_settings, print_cost, process
from benchmarks.reporting import add_home_option, print_shares, workspace
from erstwhile import Memory

_NAMESPACE = "coding"


def faults(question: dict[str, Any], top_five: Sequence[str]) -> list[str]:
    """None if one hit has the whole answer, and the first has nothing that was later found wrong."""
    is_answered = any(not phrases.faults([text], question["includes"]) for text in top_five)
    outdated = [phrase for phrase in question["outdated"] if phrases.mentions(top_five[:1], phrase)]
    return [f"no hit has {question['includes']}"] * (not is_answered) + [
        f"the first hit has {phrase!r}" for phrase in outdated
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "data", type=Path, help="a folder with questions.jsonl and the logs that it names, gzipped"
    )
    parser.add_argument("--show-failures", action="store_true", help="print the hits of each failed question")
    add_home_option(parser)
    add_model_options(parser)
    arguments = parser.parse_args()
    logs, outcomes = read_lines(arguments.data / "questions.jsonl"), []
    with workspace(arguments.home) as home, Memory(home, **model_settings(arguments)) as memory:
        for log in logs:
            content = gzip.decompress((arguments.data / f"{log['path']}.gz").read_bytes())
            memory.ingest(io.BytesIO(content), namespace=_NAMESPACE, process=False)
        process(memory)
        facts_only = bool(memory.config()["model"])
        for question in (question for log in logs for question in log["questions"]):
            hits = memory.query(
                question["question"], namespace=_NAMESPACE, types=["fact"] if facts_only else None, limit=5
            )
            found = faults(question, [hit.summary for hit in hits])
            outcomes.append((question["type"], not found))
            if found and arguments.show_failures:
                print(f"{question['question']}\n  {'; '.join(found)}")
                print("".join(f"    - {hit.type}: {' '.join(hit.summary.split())}\n" for hit in hits))
        print(f"Searching {'facts' if facts_only else 'all types'}:")
        print_shares(outcomes)
        print_cost(memory, [_NAMESPACE])


if __name__ == "__main__":
    main()
