"""The extractor for when no model is named. It lifts statements word for word, and relates them with caution.

Its rules are for English. docs/builtin.md says what it keeps, what it replaces and what it misses.
"""

from collections.abc import Sequence

from erstwhile.extractors.builtin.facts import lift_facts
from erstwhile.extractors.builtin.relations import judge
from erstwhile.extractors.protocol import Comparison, ProposedFact, Verdict, Window
from erstwhile.llm.meter import Meter

NAME = "builtin"


class BuiltinExtractor:
    name = NAME
    uses_network = False

    def extract(self, window: Window, meter: Meter) -> list[ProposedFact]:
        return lift_facts(window)

    def reconcile(self, comparisons: Sequence[Comparison], meter: Meter) -> dict[int, Verdict]:
        return judge(comparisons)
