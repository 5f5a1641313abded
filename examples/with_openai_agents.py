"""Two runs of an OpenAI Agents SDK agent, of which the second remembers the first. Needs OPENAI_API_KEY."""

from agents import Agent, OpenAIChatCompletionsModel, Runner
from openai import AsyncOpenAI

from erstwhile import Memory
from erstwhile.integrations.openai_agents import with_memory

with Memory("./brain") as memory:
    agent = Agent("Planner", model=OpenAIChatCompletionsModel("gpt-6-luna", AsyncOpenAI()))
    for text in ("We decided to host in Frankfurt.", "Where do we host?"):
        print(Runner.run_sync(agent, text, **with_memory(memory, namespace="acme")).final_output)
