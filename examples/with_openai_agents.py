"""Gives an OpenAI Agents SDK agent a session that memory captures. Needs OPENAI_API_KEY."""

from agents import Agent, OpenAIChatCompletionsModel, Runner
from openai import AsyncOpenAI

from erstwhile import Memory
from erstwhile.integrations.openai_agents import ErstwhileSession

with Memory("./brain") as memory:
    text = "We decided to host in Frankfurt."
    recalled = memory.query(text, namespace="acme").as_context()
    model = OpenAIChatCompletionsModel("gpt-6-luna", AsyncOpenAI())
    agent = Agent("Planner", instructions=f"Be brief.\n{recalled}", model=model)
    session = ErstwhileSession(memory, "call-1", namespace="acme")
    print(Runner.run_sync(agent, text, session=session).final_output)
