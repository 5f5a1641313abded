"""A decision, its change, and the history of both. Needs no API key."""

from erstwhile import Memory

with Memory("./brain") as memory:  # Add model="anthropic/claude-sonnet-5-5" to extract with an LLM.
    memory.add_turn("call-1", "user", "We'll charge $40 a seat.", namespace="acme")
    memory.add_turn("call-2", "user", "Change of plan: $55 a seat.", namespace="acme")
    memory.process()
    for hit in memory.query("what did we decide about pricing?", namespace="acme", include_superseded=True):
        print(hit.status, hit.summary, hit.sources[0].quote, sep=" | ")
