"""Two runs of a LangChain agent, of which the second remembers the first. Needs langchain-openai and its key."""

from langchain.agents import create_agent
from langchain_core.messages import HumanMessage

from erstwhile import Memory
from erstwhile.integrations.langchain import ErstwhileMiddleware

with Memory("./brain") as memory:
    agent = create_agent("openai:gpt-6-luna", middleware=[ErstwhileMiddleware(memory)])
    for text in ("We decided to host in Frankfurt.", "Where do we host?"):
        state = agent.invoke({"messages": [HumanMessage(text)]}, {"configurable": {"namespace": "acme"}})
        print(state["messages"][-1].text)
