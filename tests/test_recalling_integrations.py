"""Each one-line integration against the real library: what one conversation says reaches the next one's prompt."""

import asyncio
from contextlib import closing
from types import SimpleNamespace

import agents
import litellm
import pydantic_ai
import pytest
from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, convert_to_openai_messages
from langchain_core.outputs import ChatGeneration, ChatResult
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from openai import AsyncOpenAI
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from erstwhile import AccessError, AsyncMemory, InvalidInputError, Memory
from erstwhile.integrations import langchain, openai_agents
from erstwhile.integrations.litellm import ErstwhileLiteLLM, ErstwhileLogger
from erstwhile.integrations.pydantic_ai import ErstwhileCapability
from tests.support.assistant import Assistant
from tests.support.processes import eventually, python
from tests.support.stores import assistant, contents, user

TOLD, ASKED = "We decided to host in Frankfurt.", "Where do we host?"
UNTRACED = agents.RunConfig(tracing_disabled=True)


@pytest.fixture
def host():
    with closing(Assistant()) as server:
        yield server


class Chat(BaseChatModel):
    """Calls any tool that it is given, once."""

    settings: dict
    tool: str | None = None
    _llm_type = "loopback"

    def bind_tools(self, tools, **_):
        return self.model_copy(update={"tool": tools[0].name})

    def _generate(self, messages, stop=None, run_manager=None, **_):
        reply = litellm.completion(messages=convert_to_openai_messages(messages), **self.settings)
        message = AIMessage(reply.choices[0].message.content)
        if self.tool and messages[-1].type == "human":
            message = AIMessage("", tool_calls=[{"name": self.tool, "args": {}, "id": "1"}])
        return ChatResult(generations=[ChatGeneration(message=message)])


def look_up():
    """Looks something up."""
    return "The tool's secret."


def by_litellm(method, **options):
    def talk(memory, host, text, namespace):
        prompt = {"input": text} if "responses" in method else {"messages": [user(text)]}
        call = getattr(ErstwhileLiteLLM(memory), method)

        async def awaited():
            reply = await call(namespace=namespace, **prompt, **options, **host.settings)
            return [chunk async for chunk in reply] if options else reply

        if method.startswith("a"):
            return asyncio.run(awaited())
        reply = call(namespace=namespace, **prompt, **options, **host.settings)
        return list(reply) if options else reply

    return talk


def an_agent(host):
    model = agents.OpenAIResponsesModel("gpt-4o", AsyncOpenAI(base_url=host.url, api_key="scripted"))
    return agents.Agent("Helper", instructions="Be brief.", model=model)


def by_agents_sdk(memory, host, text, namespace):
    options = openai_agents.with_memory(memory, namespace=namespace, run_config=UNTRACED)
    asyncio.run(agents.Runner.run(an_agent(host), text, **options))


def by_middleware(memory, host, text, namespace):
    middleware = [langchain.ErstwhileMiddleware(memory)]
    agent = create_agent(
        Chat(settings=host.settings), [look_up], system_prompt="Be brief.", middleware=middleware
    )
    state = agent.invoke({"messages": [text]}, context={"namespace": namespace})
    assert "erstwhile-memory" not in str(state)


def by_async_middleware(memory, host, text, namespace):
    agent = create_agent(Chat(settings=host.settings), middleware=[langchain.ErstwhileMiddleware(memory)])
    asyncio.run(agent.ainvoke({"messages": [text]}, {"configurable": {"namespace": namespace}}))


def a_graph(memory, host):
    model = langchain.with_memory(Chat(settings=host.settings), memory)
    graph = StateGraph(MessagesState).add_node(
        "talk", lambda state: {"messages": model.invoke(state["messages"])}
    )
    return graph.add_edge(START, "talk").compile(checkpointer=InMemorySaver())


def by_langgraph(memory, host, text, namespace):
    a_graph(memory, host).invoke(
        {"messages": [text]}, {"configurable": {"namespace": namespace, "thread_id": text}}
    )


def a_pydantic_agent(memory, host, **options):
    model = OpenAIChatModel("gpt-4o", provider=OpenAIProvider(base_url=host.url, api_key="scripted"))
    return pydantic_ai.Agent(model, capabilities=[ErstwhileCapability(memory, **options)])


def by_pydantic_ai(memory, host, text, namespace):
    asyncio.run(a_pydantic_agent(memory, host).run(text, metadata={"namespace": namespace}))


def by_pydantic_ai_stream(memory, host, text, namespace):
    async def streamed():
        agent = a_pydantic_agent(AsyncMemory(memory), host, namespace=lambda ctx: ctx.deps.client)
        async with agent.run_stream(text, deps=SimpleNamespace(client=namespace)) as run:
            await run.get_output()

    asyncio.run(streamed())


LITELLM = ("completion", "acompletion", "responses", "aresponses")
WAYS = {
    **{method: by_litellm(method) for method in LITELLM},
    **{f"{method}-stream": by_litellm(method, stream=True) for method in LITELLM},
    "agents": by_agents_sdk,
    "middleware": by_middleware,
    "middleware-async": by_async_middleware,
    "langgraph": by_langgraph,
    "pydantic-ai": by_pydantic_ai,
    "pydantic-ai-stream": by_pydantic_ai_stream,
}


@pytest.mark.parametrize("talk", WAYS.values(), ids=WAYS)
def test_a_fact_reaches_the_next_conversation_in_its_namespace_alone(host, talk):
    with Memory(debounce_seconds=0) as memory:
        talk(memory, host, TOLD, "acme")
        eventually(lambda: memory.list_pages(namespace="acme"))
        talk(memory, host, ASKED, "acme")
        assert "(current, decision" in host.last_prompt and "Frankfurt" in host.last_prompt
        talk(memory, host, ASKED, "bob")
        assert "Frankfurt" not in host.last_prompt
        assert contents(memory) == [TOLD, "Noted.", ASKED, "Noted."]


def test_words_are_recalled_before_their_facts_are_due(local, host):
    by_agents_sdk(local, host, TOLD, "acme")
    by_agents_sdk(local, host, "Which region should the new server go in?", "acme")
    assert "Frankfurt" in host.last_prompt and "Be brief." in host.last_prompt


def test_closing_extracts_what_was_not_yet_due():
    with Memory(auto_process=True) as memory:
        memory.add_turn("call", "user", TOLD)
    with Memory() as memory:
        assert [page.kind for page in memory.list_pages()] == ["decision"]


def test_a_run_extracts_what_an_earlier_one_left_waiting(local, host):
    local.add_turn("call", "user", TOLD, namespace="acme")
    with Memory() as memory:
        by_pydantic_ai(memory, host, "Hello", "acme")
    assert "(current, decision" in host.last_prompt


def test_a_continued_conversation_is_stored_once_and_not_recalled_to_itself(local, host, log_to):
    said = ["Is the websocket test flaky?", "Noted.", "Why is the websocket test flaky?", "Noted."]
    graph, agent = a_graph(local, host), a_pydantic_agent(local, host, namespace="pydantic")
    for text in said[::2]:
        graph.invoke({"messages": [text]}, {"configurable": {"namespace": "graph", "thread_id": "t"}})
    first = asyncio.run(agent.run(said[0]))
    asyncio.run(agent.run(said[2], message_history=first.all_messages()))
    log_to(local)
    llm = ErstwhileLiteLLM(local, namespace="acme")
    for messages in ([user(said[0])], [user(said[0]), assistant(said[1]), user(said[2])]):
        llm.completion(messages=messages, **host.settings)
    for namespace in ("graph", "pydantic", "acme"):
        assert contents(local, namespace) == said and len(local.sessions(namespace=namespace)) == 1
    assert "erstwhile" not in str(host.requests)


def test_a_dropped_stream_still_keeps_what_the_user_said(local, host):
    next(
        ErstwhileLiteLLM(local, namespace="acme").completion(
            messages=[user(TOLD)], stream=True, **host.settings
        )
    )
    assert contents(local) == [TOLD, "No"]


def test_a_pinned_integration_refuses_a_call_for_another_namespace(local, host, log_to, caplog):
    with pytest.raises(AccessError, match=r"acme.*bob"):
        ErstwhileLiteLLM(local, namespace="acme").responses(TOLD, namespace="bob", **host.settings)
    with pytest.raises(InvalidInputError, match="returned None"):
        ErstwhileLiteLLM(local, namespace=lambda call: call.get("user")).responses(TOLD, **host.settings)
    assert host.requests == []
    log_to(local)
    litellm.completion(messages=[user(TOLD)], metadata={"namespace": "bob"}, **host.settings)
    eventually(lambda: "pinned to namespace 'acme'" in caplog.text)
    assert local.status().turns == 0


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("field", ["metadata", "litellm_metadata"])
def test_the_logger_captures_responses(local, host, log_to, stream, field):
    log_to(local)
    litellm.callbacks[:] = [ErstwhileLogger(local)]
    options = {field: {"namespace": "bob", "session_id": "call"}, "stream": stream}
    list(litellm.responses(input=TOLD, **options, **host.settings))
    assert eventually(lambda: contents(local, "bob"), 20) == [TOLD, "Noted."]
    assert local.turns("call", namespace="bob")


def test_a_broken_store_never_breaks_the_host(local, host, monkeypatch, caplog):
    for name in ("brief", "add_messages"):
        monkeypatch.setattr(local, name, None)
    by_middleware(local, host, TOLD, "acme")
    assert "recalling" in caplog.text and "capturing" in caplog.text and "Frankfurt" not in caplog.text


def test_what_is_cleared_or_popped_is_not_replayed_by_a_new_session(local):
    def session():
        return openai_agents.ErstwhileSession(local, "call")

    async def use():
        await session().add_items([user("One"), assistant("Two")])
        await session().clear_session()
        assert await session().get_items() == []
        await session().add_items([user("Three"), assistant("Four")])
        await session().pop_item()
        assert await session().get_items() == [user("Three")]

    asyncio.run(use())
    langchain.ErstwhileChatMessageHistory(local, "call").clear()
    assert langchain.ErstwhileChatMessageHistory(local, "call").messages == []
    assert local.process().errors == [] and local.search("two") and not local.search("cleared")


def test_the_rest_of_langchain_works_without_its_deprecated_history():
    python(
        f"import sys; sys.modules['langchain_core.chat_history'] = None\nfrom {langchain.__name__} import "
        "ErstwhileMiddleware, ErstwhileRetriever, with_memory"
    )
