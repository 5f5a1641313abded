"""Two threads of a graph, of which the second remembers the first. Needs langchain-openai and its key."""

from langchain.chat_models import init_chat_model
from langchain_core.messages import HumanMessage
from langgraph.graph import START, MessagesState, StateGraph

from erstwhile import Memory
from erstwhile.integrations.langchain import with_memory
from erstwhile.integrations.langgraph import ErstwhileStore

with Memory("./brain") as memory:
    model, store = with_memory(init_chat_model("openai:gpt-6-luna"), memory), ErstwhileStore(memory)

    def talk(state: MessagesState) -> MessagesState:
        return {"messages": [model.invoke(state["messages"])]}

    graph = StateGraph(MessagesState).add_node(talk).add_edge(START, "talk").compile(store=store)
    for text in ("We decided to host in Frankfurt.", "Where do we host?"):
        state = graph.invoke({"messages": [HumanMessage(text)]}, {"configurable": {"namespace": "acme"}})
        print(state["messages"][-1].text)
    print([item.value["text"] for item in store.search(("acme",), query="Frankfurt")])
