"""Every ranking weight. One set serves conversations and notes, in every language."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Weights:
    # Evidence from the passage itself.
    keyword: float = 1.0
    semantic: float = 0.15
    literal: float = 1.5
    # From the rest of a note.
    page: float = 0.5
    centroid: float = 0.2
    title: float = 0.5
    # From the conversation around a turn, as shares of those turns' own evidence.
    nearby: float = 0.8
    neighbours: float = 0.2
    session: float = 0.4
    # What the query asks for.
    speaker: float = 0.45
    date: float = 0.95
    # Whatever the query.
    substance: float = 0.13
    fact: float = 0.05
    assistant: float = -0.25
    history: float = -0.3


WEIGHTS = Weights()

# The turn two before, the one before, the one after and the one two after.
NEIGHBOUR_SHARES = (0.5, 0.6, 0.5, 0.3)
NEARBY_SHARES = (0.8, 0.8, 0.7, 0.5)
QUESTION_SHARE = 1.2  # More for the turn before, if it asked something.
QUESTION_DISCOUNT = 0.15
OTHER_SPEAKER_SHARE = 0.7  # For a speaker who isn't named first, or is only spoken of.
MANY_CHUNKS_DISCOUNT = 0.2  # Standard deviations for each factor of e in a note's chunks.
AGENT_KEYWORDS = {"short_query": 1.0, "rephrased_query": 0.5, "expected_answer": 0.5}
AGENT_VECTORS = {"rephrased_query": 1.0, "expected_answer": 1.0}
LEAST_SIMILARITY = 0.15
RRF_OFFSET = 60
# As `min_score`, it leaves nothing for a prompt that nothing in memory bears on.
RELEVANT_SCORE = 1.0
