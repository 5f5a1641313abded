"""Many requests at once: they are embedded together and compute in order, and each gets what it would alone."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from erstwhile.core import priority, turnstile
from erstwhile.core.scope import Scope
from erstwhile.index import embedding
from erstwhile.index.embedding_queue import EmbeddingQueue
from tests.support.processes import eventually
from tests.support.stores import user

SAID = {
    "sick dog": "Our puppy is ill.",
    "billing": "The invoice went out.",
    "travel plans": "We fly to Lisbon in May.",
    "programming language": "The service is written in Rust.",
}


@pytest.fixture
def crowded(monkeypatch):
    monkeypatch.setattr(priority, "is_crowded", lambda: True)
    monkeypatch.setattr(turnstile, "_line", turnstile._Line())


def test_four_requests_are_a_crowd_and_three_are_not(monkeypatch):
    monkeypatch.setattr(priority, "_BUSY_FOR", 600)
    go_on, crowds = threading.Event(), []

    def request():
        with priority.urgent():
            crowds.append(priority.is_crowded())
            go_on.wait(60)

    with ThreadPoolExecutor(4) as pool:
        for count in range(1, 5):
            pool.submit(request)
            eventually(lambda count=count: len(crowds) == count)
        go_on.set()
    assert (crowds, priority.is_crowded()) == ([False, False, False, True], False)


def test_texts_that_wait_together_are_embedded_together_and_a_failure_is_one_callers():
    calls, go_on = [], threading.Event()

    def embed(keys):
        calls.append(len(keys))
        go_on.wait(60)
        return {key: np.array([int(key[0])]) for key in keys}

    queue = EmbeddingQueue(embed)
    with ThreadPoolExecutor(6) as pool:
        pool.submit(queue.embed, [("0", True)])
        eventually(lambda: calls)
        orders = [pool.submit(queue.embed, [(text, True)]) for text in ("1", "2", "3", "bad")]
        eventually(lambda: queue._orders.qsize() == 4)
        go_on.set()
    assert calls[:2] == [1, 4]
    assert isinstance(orders.pop().exception(), ValueError)
    assert [[vector[0] for vector in order.result().values()] for order in orders] == [[1], [2], [3]]
    assert queue.embed([("4", True)])["4", True] == [4]


def test_a_namespaces_many_requests_do_not_all_go_ahead_of_anothers(crowded, monkeypatch):
    monkeypatch.setattr(turnstile, "_LONGEST_ALONE", 600)
    arrived, order, inside = [], [], threading.Lock()

    def request(name):
        arrived.append(name)
        with turnstile.admitted(Scope(name)):
            order.append((name, inside.acquire(blocking=False)))
            threading.Event().wait(0.05)  # Long enough for another to get in, if it could.
            inside.release()

    with ThreadPoolExecutor(9) as pool, turnstile.admitted(Scope("flood")):
        for name in ["flood"] * 8 + ["other"]:
            pool.submit(request, name)
        eventually(lambda: len(arrived) == 9)
    assert all(was_alone for _, was_alone in order)
    assert (len(order), ("other", True) in order[:6]) == (9, True)


def test_a_request_that_never_ends_holds_up_no_other(crowded, local):
    with ThreadPoolExecutor(1) as pool, turnstile.admitted(Scope("stuck")):
        assert pool.submit(local.add_turn, "call", "user", "Hello.").result(60).content == "Hello."


def test_in_a_crowd_each_query_finds_what_it_finds_alone(open_memory, request):
    memory = open_memory()

    def converse(name):
        memory.add_messages("call", [user(f"{text} ({name[-1]})") for text in SAID.values()], namespace=name)
        return [memory.query(question, namespace=name)[0] for question in SAID]

    alone = [converse(f"alone-{number}") for number in range(8)]
    embedding._recent.clear()
    request.getfixturevalue("crowded")
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(converse, [f"crowd-{number}" for number in range(8)]))
    for number, (hits, expected) in enumerate(zip(together, alone, strict=True)):
        assert [hit.summary for hit in hits] == [f"{text} ({number})" for text in SAID.values()]
        assert [hit.score for hit in hits] == pytest.approx([hit.score for hit in expected], abs=1e-3)
