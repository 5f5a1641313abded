"""Erstwhile beside mem0 in one run, with the same embedding model and LoCoMo turns."""

import argparse
import sys
import time
from pathlib import Path
from statistics import mean, median

from benchmarks import locomo
from benchmarks.contenders import Conversations, Erstwhile, in_new_process
from benchmarks.conversations import add_choice_options
from benchmarks.recall import Question, chosen_part
from benchmarks.reporting import timed, workspace
from erstwhile.core.settings import DEFAULT_EMBEDDING_MODEL
from erstwhile.index import embedders, embedding

_COLD_STARTS = 9


def measure(
    python: str, system: str, home: Path, conversations: Conversations, questions: list[Question]
) -> dict[str, float]:
    capture = in_new_process(python, system, "capture", home, conversations)
    asked = [(question.text, question.namespace) for question in questions]
    warm = in_new_process(python, system, "query", home, asked)
    return {
        "recall@10": mean(q.recall(cited) for q, cited in zip(questions, warm["cited"], strict=True)),
        "warm query, median (ms)": 1000 * median(warm["seconds"]),
        "capture and index (turns/s)": sum(map(len, conversations.values())) / capture["seconds"],
        "peak memory while querying (MB)": warm["peak"],
    }


def cold_start(python: str, system: str, home: Path, question: Question) -> float:
    began, asked = time.time(), [(question.text, question.namespace)]
    return float(in_new_process(python, system, "query", home, asked)["first_at"] - began)


def against_embedding(folder: Path, conversations: Conversations) -> None:
    """Taken in turns, a conversation at a time, since a shared machine's speed drifts within minutes."""

    def embed(talk: Conversations) -> None:
        texts = [f"{message['name']}: {message['content']}" for each in talk.values() for message in each]
        embedders.embedder(DEFAULT_EMBEDDING_MODEL).embed(texts)

    ways = {
        "embedding alone": embed,
        "add_turn and index": Erstwhile(folder / "by-turn").capture,
        "ingest and index": Erstwhile(folder / "whole").capture_whole,
        "ingest, extract and index": Erstwhile(folder / "extracted").capture_and_extract,
    }
    seconds = dict.fromkeys(ways, 0.0)
    for name, messages in conversations.items():
        for way, run in ways.items():
            run({f"{name}-warm-up": messages[:5]})
            embedding._recent.clear()
            seconds[way] += timed(run, {name: messages})
    for way, taken in seconds.items():
        rate = sum(map(len, conversations.values())) / taken
        print(f"{way}: {rate:.0f} turns/s, {seconds['embedding alone'] / taken:.2f} of embedding alone")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=locomo.DATA_HELP)
    parser.add_argument(
        "--mem0", metavar="PYTHON", default=sys.executable, help="an interpreter that has mem0"
    )
    add_choice_options(parser)
    arguments = parser.parse_args()
    conversations, questions = chosen_part(locomo.load(arguments.data), arguments)
    with workspace() as folder:
        against_embedding(folder, conversations)
        systems = [
            (sys.executable, "erstwhile", folder / "erstwhile"),
            (arguments.mem0, "mem0", folder / "mem0"),
        ]
        ours, theirs = (measure(*system, conversations, questions) for system in systems)
        in_turns = [[cold_start(*system, questions[0]) for system in systems] for _ in range(_COLD_STARTS)]
    for figures, times in zip((ours, theirs), zip(*in_turns, strict=True), strict=True):
        figures["new process to first result (s)"] = median(times)
    print(f"{'':<34}{'Erstwhile':>10}{'mem0':>10}{'ratio':>8}")
    for name in ours:
        print(f"{name:<34}{ours[name]:>10.3f}{theirs[name]:>10.3f}{ours[name] / theirs[name]:>8.2f}")


if __name__ == "__main__":
    main()
