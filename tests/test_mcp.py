"""The MCP server, through the SDK's own client."""

import asyncio
import json
import os
import sys
from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from tests.support.processes import ERSTWHILE, erstwhile_json, eventually, serving, started

READING = {"query", "search", "grep", "get", "list", "history", "status", "sessions", "rejected"}
READING |= {"brief", "recap", "actions", "changes", "entities"}
WRITING = {"add_turn", "close_session", "remember", "put", "correct", "retract", "close_action", "alias"}
HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}


@asynccontextmanager
async def over_stdio(local):
    command = StdioServerParameters(
        command=ERSTWHILE, args=["mcp", "--namespace", "acme"], env=dict(os.environ)
    )
    async with stdio_client(command, errlog=sys.__stderr__) as streams, ClientSession(*streams) as session:
        await session.initialize()
        yield session


@asynccontextmanager
async def over_http(local):
    headers = {"Authorization": f"Bearer {local.create_key(namespace='acme').secret}"}
    with serving() as server:
        async with (
            httpx2.AsyncClient(headers=headers, timeout=60) as client,
            streamable_http_client(f"{server.url}/mcp", http_client=client) as streams,
            ClientSession(*streams[:2]) as session,
        ):
            await session.initialize()
            yield session


@pytest.mark.parametrize("connect", [over_stdio, over_http])
def test_an_agent_logs_remembers_and_recalls_within_its_namespace(local, connect):
    local.remember("Borealis charges 900 kroner a seat.", namespace="borealis")

    async def converse():
        async with connect(local) as session:

            async def call(tool, **arguments):
                result = await session.call_tool(f"memory_{tool}", arguments)
                assert not result.is_error, result.content
                return result.structured_content

            tools = {tool.name.removeprefix("memory_"): tool for tool in (await session.list_tools()).tools}
            assert tools.keys() == READING | WRITING
            assert {name for name, tool in tools.items() if tool.annotations.read_only_hint} == READING
            assert all(tool.output_schema and tool.description for tool in tools.values())

            assert (await session.call_tool("memory_list", {"name_space": "acme"})).is_error
            await call("list", hosts_own_field=1, sessionId="host")
            await call("add_turn", session_id="call", role="user", content="We'll charge $40 a seat.")
            await call("close_session", session_id="call")
            [old] = await asyncio.to_thread(eventually, lambda: local.list_pages(namespace="acme"))
            new = {"text": "We charge $55 a seat.", "quote": "make it $55"}
            assert [hit["slug"] for hit in (await call("remember", **new))["similar"]] == [old.slug]
            await call("remember", **new, supersedes=old.slug)
            found = await call("query", query="what do we charge a seat?", short_query="seat price")
            assert ([hit["summary"] for hit in found["results"]], found["pending"]) == ([new["text"]], 0)

            await call("correct", slug=old.slug, text="We charge $56 a seat.")
            assert len((await call("history", slug=old.slug))["versions"]) == 3
            await call("put", slug="notes/plan", markdown="Launch in May.")
            assert (await call("get", slug="notes/plan"))["content"] == "Launch in May."
            assert len((await call("search", query="launch"))["results"]) == 1
            assert len((await call("grep", pattern="in May"))["results"]) == 1
            assert (len((await call("list"))["items"]), (await call("status"))["facts"]) == (2, 1)

            for name, tool in tools.items():
                arguments = dict.fromkeys(tool.input_schema.get("required", ()), "user")
                refused = await session.call_tool(tool.name, arguments | {"namespace": "borealis"})
                assert refused.is_error, name
                assert "limited to namespace 'acme'" in refused.content[0].text
            assert "no page" in (await session.call_tool("memory_get", {"slug": "nope"})).content[0].text

    asyncio.run(converse())


def exchange(process, number, method, **params):
    process.stdin.write(
        json.dumps({"jsonrpc": "2.0", "id": number, "method": method, "params": params}) + "\n"
    )
    process.stdin.flush()
    reply = json.loads(process.stdout.readline())
    if method == "initialize":
        process.stdin.write('{"jsonrpc": "2.0", "method": "notifications/initialized"}\n')
    return reply["result"]


def test_stdout_stays_json_rpc_when_the_model_name_is_bad():
    with started(
        ERSTWHILE, "mcp", "--model", "no-such-model", env={"ERSTWHILE_DEBOUNCE_SECONDS": "0"}
    ) as process:
        exchange(process, 1, "initialize", **HELLO)
        turn = {"session_id": "call", "role": "user", "content": "We use Rust."}
        exchange(process, 2, "tools/call", name="memory_add_turn", arguments=turn)
        eventually(lambda: erstwhile_json("status")["failed"])
        status = exchange(process, 3, "tools/call", name="memory_status", arguments={})["structuredContent"]
        assert "no-such-model" in status["failures"][0]["error"]
        assert process.communicate()[0] == ""


def test_starting_and_listing_tools_load_nothing_heavy(tmp_path):
    with (
        (tmp_path / "imports").open("w") as log,
        started(
            ERSTWHILE, "mcp", "--model", "openai/x", env={"PYTHONPROFILEIMPORTTIME": "1"}, stderr=log
        ) as process,
    ):
        exchange(process, 1, "initialize", **HELLO)
        assert exchange(process, 2, "tools/list")["tools"]
        process.communicate()
    imported = {line.rpartition("|")[2].strip() for line in (tmp_path / "imports").read_text().splitlines()}
    assert "mcp" in imported
    assert not imported & {"litellm", "chromadb", "torch", "onnxruntime"}
