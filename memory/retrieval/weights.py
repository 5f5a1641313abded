"""Every ranking weight. One set serves conversations and notes, in every language."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Weights:
    # Evidence from the passage itself.
    keyword: float = 1.0
    coverage: float = 0.3
    semantic: float = 0.25
    literal: float = 1.5
    # From the rest of a note.
    page: float = 0.5
    centroid: float = 0.2
    title: float = 0.5
    # From the conversation around a turn, as shares of those turns' own evidence.
    nearby: float = 1.0
    neighbours: float = 0.15
    reply: float = 0.15
    session: float = 0.5
    hop: float = 1.0
    # What the query asks for.
    speaker: float = 0.8
    subject: float = 0.15
    introduction: float = 1.2
    date: float = 1.3
    answer: float = 0.3
    decision: float = 0.95
    assistant: float = -0.45
    history: float = -0.3
    # Whatever the query.
    substance: float = 0.2
    chatter: float = -0.4
    personal: float = 0.12
    opening: float = 0.25
    fact: float = 0.05
    newer: float = 1.0


WEIGHTS = Weights()

# The turn two before, the one before, the one after and the one two after.
NEIGHBOUR_SHARES = (0.5, 0.6, 0.3, 0.3)
NEARBY_SHARES = (0.8, 0.8, 0.7, 0.5)
QUESTION_SHARE = 2.0  # More for the turn before, if it asked something.
WITH_ASSISTANT_SHARE = 0.5  # Of both, in a chat with an assistant, where each turn stands more on its own.
QUESTION_DISCOUNT = 0.3
OTHER_SPEAKER_SHARE = 0.7  # For a speaker who isn't named first, or is only spoken of.
ONLY_SUBJECT_SHARE = 6.0  # When the query is nothing but a name.
# Shares of the `assistant` weight.
ASKED_OF_SELF_SHARE = 2.0
ASKED_OF_ASSISTANT_SHARE = -0.5
AT_WORK_SHARE = 0.0
# Shares of the `history` weight, for a replaced fact: the query speaks of the past, asks what was held then, or
# asks only that.
PAST_SHARE, FORMER_VIEW_SHARE, NO_TOPIC_SHARE = -1.0, -3.0, -5.0
QUANTITY_SHARE = 0.5  # Of the `answer` weight.
MANY_CHUNKS_DISCOUNT = 0.2  # Standard deviations for each factor of e in a note's chunks.
NOTE_SEMANTIC_SHARE = 0.6  # A note has `centroid` too.
AGENT_KEYWORDS = {"short_query": 1.0, "rephrased_query": 0.5, "expected_answer": 0.5}
AGENT_VECTORS = {"rephrased_query": 1.0, "expected_answer": 1.0}
LEAST_SIMILARITY = 0.15
RRF_OFFSET = 60

# Two passages are on the same matter if they are this alike, and the newer has this share of the query's words.
SAME_MATTER_COSINE, SAME_MATTER_WORDS = 0.5, 0.75
RESTATING_WORDS = 0.5  # Enough if both give a figure and have this share of the query's words.
SAME_CHANGE_COSINE = 0.35  # Enough if the newer says that it changes something.

# The log-odds that a query's best hit bears on it.
BEARING = {"bias": -5.0, "cosine": 10.0, "keyword": 4.0}
BEARING_BY_WORDS = {"bias": -2.5, "keyword": 6.0}
SMALL_TALK_SHARE = 0.4  # Of that chance: "yes, go ahead" matches every earlier "go ahead".
SCORE_DECAY = 0.8  # How fast scores fall with the distance from the best hit's sum of lanes.
# As `min_score`, it leaves nothing for a prompt that nothing in memory bears on.
RELEVANT_SCORE = 0.5
