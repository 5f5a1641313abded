"""Recall@10 on LoCoMo's long conversations between two people."""

import json
import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from benchmarks import recall
from benchmarks.conversations import Message
from benchmarks.recall import DataSet, Question

DATA_HELP = "locomo10.json, or a file with some of its conversations"
UNANSWERABLE = 5


def read_samples(path: Path) -> dict[str, dict[str, Any]]:
    return {sample["sample_id"]: sample for sample in json.loads(path.read_text(encoding="utf-8"))}


def messages_of(sample: dict[str, Any]) -> list[Message]:
    talk = sample["conversation"]
    return [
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


def load(path: Path) -> DataSet:
    """Each conversation's messages, and the answerable questions whose evidence exists."""
    conversations, questions = {}, []
    for name, sample in read_samples(path).items():
        conversations[name] = messages_of(sample)
        known = {message["turn_id"] for message in conversations[name]}
        for item in sample["qa"]:
            named = re.findall(r"D\d+:\d+", " ".join(item["evidence"]))  # A few entries hold several ids.
            if item["category"] != UNANSWERABLE and (evidence := frozenset(named) & known):
                questions.append(Question(name, item["question"], evidence, str(item["category"])))
    return conversations, questions


if __name__ == "__main__":
    recall.run(__doc__, DATA_HELP, load)
