"""No MCP reply floods an agent's context, and paging loses nothing."""

import asyncio
import random

import litellm
import pytest

from erstwhile.server.mcp_server import build_mcp

WARNED_AT = 10_000
SCRIPTS = {
    "latin": 'harbour "crane" ledger OPS-0042 tide\n',
    "cyrillic": "гавань кран прилив\n",
    "cjk": "港の 潮汐 起重机 🚢\n",
}


def prose(script, chars):
    words = SCRIPTS[script].split(" ")
    return " ".join(random.Random(chars).choices(words, k=chars))[:chars].strip()


@pytest.fixture
def call(local):
    server = build_mcp(local, None, over_http=False)

    def call(tool, **arguments):
        reply = asyncio.run(server.call_tool(f"memory_{tool}", arguments))
        assert litellm.token_counter(text=reply.content[0].text) < WARNED_AT, tool
        return reply.structured_content

    return call


def every_reply(call, tool, **arguments):
    replies = [call(tool, **arguments)]
    while (last := replies[-1])["next_offset"] is not None:
        start = {"start": last["next_start"]} if "next_start" in last else {}
        replies.append(call(tool, **arguments, offset=last["next_offset"], **start))
    return replies


def every(call, tool, field, **arguments):
    return [item for reply in every_reply(call, tool, **arguments) for item in reply[field]]


def test_long_lists_come_whole_in_pages(local, call):
    slugs = sorted(local.remember(f"Berth {n} has a crane.", slug=f"facts/berth-{n}").slug for n in range(70))
    assert not call("list")["shortened"]
    for limit in (7, 50, 1000):
        assert [page["slug"] for page in every(call, "list", "items", limit=limit)] == slugs
    for tool, text in (("search", {"query": "crane"}), ("grep", {"pattern": "crane"})):
        hits = every(call, tool, "results", **text, limit=1000, token_budget=None)
        assert sorted(hit["slug"] for hit in hits) == slugs


@pytest.mark.parametrize("script", SCRIPTS)
def test_a_long_note_is_not_echoed_and_is_read_whole_in_parts(local, call, script):
    links = " ".join(f"[[berths/{n}]]" for n in range(1500))
    for size in (30_000, 40_000):
        receipt = call("put", slug="notes/log", markdown=f"{prose(script, size)}\n\n{links}")
        assert len(receipt["content"]) <= 1200
    parts = every_reply(call, "get", slug="notes/log")
    assert "".join(part["content"] for part in parts) == local.get("notes/log").content
    history = call("history", slug="notes/log")
    assert ([each["version"] for each in history["versions"]], history["shortened"]) == ([1, 2], True)
    assert call("list")["items"][0]["slug"] == "notes/log"


@pytest.mark.parametrize("script", SCRIPTS)
def test_a_session_is_read_word_for_word_however_long_its_turns(local, call, script):
    for number, size in enumerate((5, 30_000, 40, 9_000, 9_000, 12)):
        turn = {"turn_id": f"t{number}", "content": prose(script, size), "metadata": {"trace": "x" * 60_000}}
        assert len(call("add_turn", session_id="call", role="user", **turn)["content"]) <= 3000
    for window in ({"limit": 2}, {"limit": 3, "around": "t2"}):
        read = {}
        for piece in every(call, "sessions", "items", session_id="call", **window):
            read[piece["turn_id"]] = read.get(piece["turn_id"], "") + piece["content"]
        stored = local.turns("call")[1:4] if "around" in window else local.turns("call")
        assert list(read.items()) == [(turn.turn_id, turn.content) for turn in stored]
    assert [each["turns"] for each in call("sessions")["items"]] == [6]
    assert call("search", query=SCRIPTS[script].split()[0], token_budget=None)["results"]


def test_long_facts_and_histories_are_cut_and_paged(local, call):
    text = prose("cjk", 9_000)
    for number in range(12):
        local.remember(f"{number} {text}", slug="facts/tide", supersedes="facts/tide" if number else None)
    assert call("remember", text=f"Again {text}", quote=text)["similar"]
    assert [each["version"] for each in every(call, "history", "versions", slug="facts/tide")] == [
        *range(1, 13)
    ]
    parts = every_reply(call, "get", slug="facts/tide", version=3)
    assert "".join(part["content"] for part in parts) == f"2 {text}"


def test_a_search_can_be_limited_to_a_period(local, call):
    for month in (1, 3, 5):
        local.add_turn(f"m{month}", "user", "The crane is booked.", timestamp=f"2026-0{month}-10")
    [hit] = call("search", query="crane", since="2026-02-01", until="2026-04-01")["results"]
    assert hit["sources"][0]["session_id"] == "m3"


def test_overviews_come_whole_in_pages(local, call):
    local.add_turn("call", "user", " ".join(f"Inspect berth {n}." for n in range(80)))
    task = {"session_id": "call", "due": "2020-01-01"}
    slugs = sorted(
        local.remember(f"{n} {prose('cjk', 90)}", quote=f"Inspect berth {n}.", owner=f"Crew {n}", **task).slug
        for n in range(80)
    )
    assert sorted(each["slug"] for each in every(call, "actions", "items")) == slugs
    assert sorted(each["after"]["slug"] for each in every(call, "changes", "items")) == slugs
    assert sorted(each["slug"] for each in every(call, "brief", "results", token_budget=10**6)) == slugs
    assert len(every(call, "recap", "results", session_id="call")) == len(local.recap("call"))
    whole = local.recap("call", token_budget=None)
    assert len(every(call, "recap", "results", session_id="call", token_budget=10**6)) == len(whole) >= 80
    assert len(every(call, "entities", "items")) == 80
    assert call("brief")["next_offset"] is None
