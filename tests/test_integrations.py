"""Each hook against the real framework, with a scripted model behind it."""

import asyncio

import litellm
import pytest
from agents import Agent, OpenAIChatCompletionsModel, RunConfig, Runner
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langgraph.graph import START, MessagesState, StateGraph
from openai import AsyncOpenAI

from erstwhile import AsyncMemory, Memory
from erstwhile.integrations.langchain import ErstwhileChatMessageHistory, ErstwhileRetriever
from erstwhile.integrations.openai_agents import ErstwhileSession
from tests.support.processes import eventually
from tests.support.stores import assistant, contents, say, user


def test_litellm_logs_each_turn_once_and_never_our_own_calls(model, log_to):
    with Memory(**model.settings) as memory:
        log_to(memory)
        messages = [{"role": "system", "content": "Be brief."}, user(model.knows("We use Rust", "language"))]
        litellm.completion(messages=messages, **model.settings)
        eventually(lambda: contents(memory))
        assert memory.process().facts == 1
        recalled = memory.query("language", namespace="acme").as_context()

        async def follow_up():
            await litellm.acompletion(
                messages=[*messages, assistant("Noted."), user(f"{recalled}\nWhy?")], **model.settings
            )
            await asyncio.to_thread(eventually, lambda: len(contents(memory)) > 2)

        asyncio.run(follow_up())
        assert contents(memory) == ["We use Rust", "Noted.", "Why?", "Noted."]


@pytest.mark.parametrize("metadata", [{}, {"session_id": 42}])
def test_litellm_logs_a_completion_that_repeats_an_earlier_one(local, model, log_to, metadata):
    log_to(AsyncMemory(local))
    for number, day in enumerate(("Fridays", "Mondays", "Fridays"), 1):
        litellm.completion(messages=[user(f"We deploy on {day}.")], metadata=dict(metadata), **model.settings)
        eventually(lambda wanted=2 * number: len(contents(local)) == wanted)
    assert contents(local)[::2] == ["We deploy on Fridays.", "We deploy on Mondays.", "We deploy on Fridays."]


def run_agent(model, session, text):
    chat = OpenAIChatCompletionsModel("scripted", AsyncOpenAI(base_url=model.url, api_key="scripted"))
    run = Runner.run(
        Agent("Helper", model=chat), text, session=session, run_config=RunConfig(tracing_disabled=True)
    )
    return asyncio.run(run).final_output


def test_an_agents_session_is_captured_and_resumed(local, model):
    for text in ("We use Rust.", "Which language?"):
        assert run_agent(model, ErstwhileSession(local, "call", namespace="acme"), text) == "Noted."
    assert contents(local) == ["We use Rust.", "Noted.", "Which language?", "Noted."]
    assert "We use Rust." in str(model.requests[-1]["body"])


def test_a_langgraph_node_saves_its_state_and_recalls(local):
    say(local, "We decided to host in Frankfurt.", namespace="acme")
    history = ErstwhileChatMessageHistory(local, "call", namespace="acme")
    retriever = ErstwhileRetriever(memory=local, namespace="acme", options={"limit": 1})

    def answer(state):
        [document] = retriever.invoke(state["messages"][0].content)
        return {
            "messages": [
                ToolMessage("lookup", tool_call_id="1"),
                AIMessage(f"{document.page_content}\nThere."),
            ]
        }

    graph = StateGraph(MessagesState).add_node(answer).add_edge(START, "answer").compile()
    state = graph.invoke({"messages": [HumanMessage("Where do we host?")]})
    assert "Frankfurt" in state["messages"][-1].content
    for _ in range(2):
        history.add_messages(state["messages"])
    assert [(m.type, m.content) for m in history.messages] == [
        ("human", "Where do we host?"),
        ("ai", "There."),
    ]


def test_a_failure_in_capture_is_logged_and_never_breaks_the_host(local, model, caplog):
    assert run_agent(model, ErstwhileSession(local, "call", namespace=" "), "We use Rust.") == "Noted."
    ErstwhileChatMessageHistory(local, "call", namespace=" ").add_user_message("We use Rust.")
    assert "capturing agent items" in caplog.text and "capturing LangChain" in caplog.text
    assert "Rust" not in caplog.text
