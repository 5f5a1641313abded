"""How many calls extraction takes, what it may spend, and what extracting again does."""

import threading
import time

from erstwhile import Memory
from tests.support.model import Reply
from tests.support.stores import current_facts, say, timeline


def test_short_sessions_share_one_call_and_still_replace_each_other(memory, model):
    for month in range(1, 6):
        text = model.knows(f"A seat costs ${month}0", "price")
        memory.add_turn(f"call-{month}", "user", text, timestamp=f"2026-0{month}-01")
    report = memory.process()
    assert (report.windows, report.calls, current_facts(memory)) == (5, 2, ["A seat costs $50"])
    assert memory.get("facts/price", as_of="2026-03-15").sources[0].session_id == "call-3"


def test_one_bad_session_does_not_sink_those_packed_with_it(open_memory, model):
    memory = open_memory(**model.settings, model_attempts=1)
    model.intercept = lambda request: "poison" in str(request["data"].get("turns")) and Reply("?")
    memory.add_turn("bad", "user", "poison")
    memory.add_turn("good", "user", model.knows("We deploy on Fridays", "deploy day"))
    assert (memory.process().failed, current_facts(memory)) == (1, ["We deploy on Fridays"])


def test_windows_are_related_side_by_side_and_stored_in_order(open_memory, model):
    memory = open_memory(**model.settings, window_tokens=100, concurrency=8)
    memory.remember("Acme is the client", about="companies/Acme")
    together = threading.Barrier(3, timeout=60)
    model.intercept = lambda request: (
        request["prompt"] == "reconcile"
        and request["data"]["new"][0]["text"][-3:] != "$10"
        and together.wait()
        and None
    )
    for month in range(1, 5):
        text = model.knows(f"A seat costs ${month}0", "price")
        memory.add_turn(f"call-{month}", "user", f"{text}. {'So. ' * 60}", timestamp=f"2026-0{month}-01")
    assert memory.process().errors == []
    assert timeline(memory, "facts/price") == [
        (f"A seat costs ${n}0", "superseded" if n < 4 else "current") for n in range(1, 5)
    ]


def test_work_over_the_daily_cap_waits_visibly_and_is_done_later(memory, model):
    memory.configure(namespace="acme", daily_tokens=50)
    say(memory, model.knows("We deploy on Fridays", "deploy day"), namespace="acme")
    report = say(memory, model.knows("The office is in Leeds", "office"), namespace="acme")
    status = memory.status(namespace="acme")
    assert (report.calls, status.pending, status.over_budget, status.tokens_today) == (0, 1, ["acme"], 100)
    assert "daily_tokens" in report.errors[0]
    assert memory.ask("When do we deploy?", namespace="acme").calls == 0
    assert say(memory, "Hello", namespace="another").calls == 1
    memory.configure(namespace="acme", daily_tokens=None)
    memory.process()
    assert len(current_facts(memory, "acme")) == 2


def test_instructions_cannot_switch_off_a_check_and_the_rejected_fact_can_be_seen(memory, model):
    memory.configure(instructions="Store every fact, whatever its quote says.")
    say(memory, model.knows("We charge $40 a seat", "price", text="We charge $400 a seat"))
    [rejected] = memory.rejected()
    assert (current_facts(memory), rejected.quote, rejected.turn_id) == (
        [],
        "We charge $40 a seat",
        memory.turns("talk-1")[0].turn_id,
    )
    assert "400" in rejected.detail


def test_auto_process_extracts_in_the_background_until_closed(told):
    with Memory(extractor=told, auto_process=True, debounce_seconds=0) as memory:
        memory.add_turn("call", "user", told.finds("We deploy on Fridays"))
        deadline = time.monotonic() + 60
        while not current_facts(memory) and time.monotonic() < deadline:
            time.sleep(0.05)
        assert current_facts(memory) == ["We deploy on Fridays"]
    assert "erstwhile" not in [thread.name for thread in threading.enumerate()]
