"""The extractor for when no model is named. It lifts statements word for word, and relates them with caution.

Its cues are English. In other languages it keeps statements and sees repeats, but replaces almost nothing.
"""

from collections.abc import Sequence

from erstwhile.extractors.builtin.relations import judge
from erstwhile.extractors.builtin.scoring import Embed
from erstwhile.extractors.builtin.statements import lift_facts
from erstwhile.extractors.protocol import Comparison, ProposedFact, Verdict, Window
from erstwhile.llm.meter import Meter

NAME = "builtin"


class BuiltinExtractor:
    name = NAME
    uses_network = False

    def __init__(self, embed: Embed) -> None:
        self._embed = embed

    def extract(self, window: Window, meter: Meter) -> list[ProposedFact]:
        return lift_facts(window)

    def reconcile(self, comparisons: Sequence[Comparison], meter: Meter) -> dict[int, Verdict]:
        return judge(comparisons, self._embed)
