"""Any amount of conversation, and an extractor that makes a fact of each turn. For timing, never for quality."""

import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from itertools import count
from typing import Any
from unittest.mock import patch
from zlib import crc32

import numpy as np

from erstwhile import Comparison, Evidence, ProposedFact, Verdict, Window
from erstwhile.core.kinds import Kind
from erstwhile.core.settings import DEFAULT_EMBEDDING_MODEL
from erstwhile.index import embedding
from erstwhile.index.arrays import Floats

SESSION_TURNS = 20
_KINDS: tuple[Kind, ...] = (*("fact",) * 6, "preference", "preference", "decision", "action_item")
_FACTS_A_PERSON = 25


def spliced(messages: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """Endless distinct turns of real length, each the start of one LoCoMo turn and the end of another."""
    chance, start = random.Random(0), datetime(2022, 1, 1, tzinfo=UTC)
    for number in count():
        first, second = chance.sample(messages, 2)
        opening, ending = first["content"].split(), second["content"].split()
        yield {
            "role": "user",
            "name": first["name"],
            "content": " ".join(opening[: len(opening) // 2] + ending[len(ending) // 2 :]),
            "session_id": f"session-{number // SESSION_TURNS}",
            "timestamp": start + timedelta(minutes=number),
        }


@contextmanager
def made_up_vectors(messages: list[dict[str, Any]]) -> Iterator[None]:
    """Meanwhile a passage's vector is a blend of three real ones, chosen by its text. Queries use the model."""
    sample = [message["content"] for message in random.Random(0).sample(messages, min(300, len(messages)))]
    real = embedding.embed(DEFAULT_EMBEDDING_MODEL, sample)

    def blend(name: str, texts: Sequence[str], **_: object) -> Floats:
        keys = np.array([crc32(text.encode()) for text in texts])
        blended = sum(real[keys // len(real) ** place % len(real)] / (1 + place) for place in range(3))
        return np.asarray(blended / np.linalg.norm(blended, axis=1, keepdims=True), np.float32)

    with patch.object(embedding, "embed", blend):
        yield


def about_people(messages: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """Each turn opens with a person's name. New people keep coming, as they do in a client's years."""
    chance = random.Random(0)
    for number, turn in enumerate(spliced(messages)):
        person = max(0, number // _FACTS_A_PERSON - chance.randrange(10))
        yield turn | {"content": f"{name_of(person)}: {turn['content']}"}


def name_of(person: int) -> str:
    chance = random.Random(person)
    words = (
        "".join(chance.choice("bdfgklmnprst") + chance.choice("aeiou") for _ in range(3)) for _ in range(2)
    )
    return " ".join(words).title()


class FactATurn:
    """One fact in ten replaces its first candidate."""

    name, uses_network = "synthetic", False

    def extract(self, window: Window, meter: object) -> list[ProposedFact]:
        return [
            ProposedFact(
                turn.content,
                _KINDS[crc32(turn.content.encode()) % len(_KINDS)],
                " ".join(turn.content.split()[:6]),
                [Evidence(turn.number, turn.content)],
                about=[f"people/{turn.content.partition(':')[0]}"],
                lifted=True,
            )
            for turn in window.turns
        ]

    def reconcile(self, comparisons: Sequence[Comparison], meter: object) -> dict[int, Verdict]:
        return {
            each.new.id: Verdict("supersedes", [each.candidates[0].id])
            for each in comparisons
            if crc32(each.new.text.encode()) // 10 % 10 == 0
        }
