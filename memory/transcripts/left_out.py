"""Counts what a reader passes over, so that a user can be told."""

from collections import Counter
from dataclasses import dataclass, field

from erstwhile.core.models.ingestion import LeftOutKind
from erstwhile.core.text import counted, shorten

_EXAMPLES = 3


@dataclass
class LeftOut:
    counts: Counter[LeftOutKind] = field(default_factory=Counter)
    examples: list[str] = field(
        default_factory=list
    )  # Of what wasn't understood: where or what, never its words.

    def add(self, kind: LeftOutKind, count: int = 1) -> None:
        if count:
            self.counts[kind] += count

    def not_understood(self, example: str) -> None:
        """For text that may be someone's words, unlike that which is left out on purpose."""
        self.add("not_understood")
        if len(self.examples) < _EXAMPLES and (short := shorten(example, 80)) not in self.examples:
            self.examples.append(short)

    def warnings(self) -> list[str]:
        if not (count := self.counts["not_understood"]):
            return []
        places = counted(count, "place")
        return [f"Text in {places} was not understood, and was left out: {'; '.join(self.examples)}."]
