"""Recall@10 on LoCoMo's long conversations, through the whole default pipeline."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from benchmarks.reporting import interval, print_lanes, search_arguments, workspace
from erstwhile import Memory


@dataclass(frozen=True)
class Question:
    namespace: str
    text: str
    evidence: frozenset[str]
    category: int

    def recall(self, cited: Iterable[str | None]) -> float:
        first_ten = list(dict.fromkeys(turn for turn in cited if turn))[:10]
        return len(self.evidence.intersection(first_ten)) / len(self.evidence)


def load(path: Path) -> tuple[dict[str, list[dict[str, Any]]], list[Question]]:
    """Each conversation's messages, and the questions of categories 1 to 4 whose evidence exists."""
    conversations, questions = {}, []
    for sample in json.loads(path.read_text(encoding="utf-8")):
        talk, name = sample["conversation"], sample["sample_id"]
        conversations[name] = [
            {
                "role": "user",
                "name": turn["speaker"],
                "content": turn["text"]
                + (f" [photo: {turn['blip_caption']}]" if turn.get("blip_caption") else ""),
                "timestamp": datetime.strptime(talk[f"{session}_date_time"], "%I:%M %p on %d %B, %Y").replace(
                    tzinfo=UTC
                ),
                "turn_id": turn["dia_id"],
                "session_id": session,
            }
            for session in talk
            if re.fullmatch(r"session_\d+", session)
            for turn in talk[session]
        ]
        known = {message["turn_id"] for message in conversations[name]}
        for item in sample["qa"]:
            named = re.findall(r"D\d+:\d+", " ".join(item["evidence"]))  # A few entries hold several ids.
            if item["category"] <= 4 and (evidence := frozenset(named) & known):
                questions.append(Question(name, item["question"], evidence, item["category"]))
    return conversations, questions


def recalls(memory: Memory, questions: list[Question], **options: Any) -> list[float]:
    return [
        question.recall(
            source.turn_id
            for hit in memory.query(question.text, namespace=question.namespace, **options)
            for source in hit.sources
        )
        for question in questions
    ]


def main() -> None:
    arguments = search_arguments(
        __doc__, "locomo10.json, or a file with some of its conversations"
    ).parse_args()
    conversations, questions = load(arguments.data)
    with workspace(arguments.home) as home, Memory(home) as memory:
        for name, messages in conversations.items():
            memory.ingest(messages, namespace=name)
        scores = recalls(memory, questions, rerank=arguments.rerank)
        print(
            f"recall@10 {interval(scores)} on {len(questions)} questions; extractor {memory.status().extractor}"
        )
        for category in sorted({question.category for question in questions}):
            chosen = [score for score, q in zip(scores, questions, strict=True) if q.category == category]
            print(f"  category {category}: {interval(chosen)} on {len(chosen)}")
        if not arguments.no_lanes:
            print_lanes(scores, lambda: recalls(memory, questions, rerank=arguments.rerank))


if __name__ == "__main__":
    main()
