"""Two runs of a Pydantic AI agent, of which the second remembers the first. Needs OPENAI_API_KEY."""

from pydantic_ai import Agent

from erstwhile import Memory
from erstwhile.integrations.pydantic_ai import ErstwhileCapability

with Memory("./brain") as memory:
    agent = Agent("openai-chat:gpt-6-luna", capabilities=[ErstwhileCapability(memory)])
    for text in ("We decided to host in Frankfurt.", "Where do we host?"):
        print(agent.run_sync(text, metadata={"namespace": "acme"}).output)
