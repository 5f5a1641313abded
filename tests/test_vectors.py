import shutil
import socket

import numpy as np
import pytest

from erstwhile import Memory
from erstwhile.core.settings import DEFAULT_EMBEDDING_MODEL
from erstwhile.index import chroma, embedders, vector_index
from erstwhile.index.chroma import Chroma
from tests.support.processes import erstwhile, erstwhile_json, python
from tests.support.stores import files_holding, summaries

PUPPY = "Our puppy needs a vaccination."
OTHER_MODEL = "paraphrase-multilingual-MiniLM-L12-v2"


@pytest.fixture(autouse=True)
def through_chroma(monkeypatch):
    """Small namespaces are otherwise scored without it."""
    monkeypatch.setattr(vector_index, "EXACT_UP_TO", 0)


def fill(memory):
    memory.remember(PUPPY)
    memory.remember("The invoice is overdue.")
    return memory.process()


def test_onnx_gives_the_vectors_of_sentence_transformers():
    texts = ["Hello", "Où est la gare? " * 200, PUPPY]
    reference = embedders._SentenceTransformer(DEFAULT_EMBEDDING_MODEL).embed(texts)
    assert np.all((embedders.embedder(DEFAULT_EMBEDDING_MODEL).embed(texts) * reference).sum(axis=1) > 0.9999)


def test_another_model_is_detected_and_one_command_rebuilds(open_memory):
    fill(open_memory())
    changed = open_memory(embedding_model=OTHER_MODEL)
    results = changed.query("puppy")
    assert (summaries(results), results.degraded) == ([PUPPY], True)
    assert "reindex" in results.warnings[0]
    assert changed.reindex().embedded == 2
    results = open_memory().query("собака")
    assert (results[0].summary, results.degraded, changed.doctor()) == (PUPPY, False, [])


def test_missing_weights_give_keywords_marked_degraded(tmp_path):
    no_weights = {"HF_HOME": str(tmp_path / "empty"), "HF_HUB_OFFLINE": "1"}
    erstwhile("ingest", "-", input=f"User: {PUPPY}\nAssistant: Noted.\n", env=no_weights)
    done = erstwhile("query", "puppy", env=no_weights)
    assert PUPPY in done.stdout
    assert "Keyword results only" in done.stderr
    assert erstwhile_json("status")["unembedded"] == 3
    assert erstwhile_json("query", "dog vet")[0]["summary"] == PUPPY


def test_a_failing_chroma_degrades_and_then_repairs_itself(memory, monkeypatch):
    def fail(*_):
        raise RuntimeError("out of order")

    with monkeypatch.context() as patch:
        patch.setattr(Chroma, "_connected", fail)
        assert "rebuilt" in fill(memory).errors[0]
        results = memory.query("puppy")
        assert (summaries(results), results.degraded) == ([PUPPY], True)
    results = memory.query("dog vet")
    assert (results[0].summary, results.degraded, memory.doctor()) == (PUPPY, False, [])


def scramble(folder):
    for file in folder.rglob("*"):
        if file.is_file() and file.name != "generation":
            file.write_bytes(b"\xff" * 2000)


@pytest.mark.parametrize(
    "damage",
    [
        shutil.rmtree,
        scramble,
        lambda folder: (folder / "chroma.sqlite3").write_bytes(b"junk" * 999),
        lambda folder: (folder / "generation").write_text("dirty".ljust(32)),
    ],
)
def test_a_lost_or_corrupt_chroma_folder_is_rebuilt(home, damage):
    with Memory() as memory:
        fill(memory)
    damage(home / "chroma")
    with Memory() as memory:
        assert memory.query("dog vet")[0].summary == PUPPY
        assert memory.doctor() == []


def test_a_long_lived_process_sees_and_keeps_anothers_vectors(local):
    fill(local)
    local.query("dog")
    python(
        "from erstwhile import Memory; m = Memory(); m.remember('The yacht has a torn sail.'); m.process()"
    )
    assert local.query("boat repair")[0].summary == "The yacht has a torn sail."
    local.remember("Lunch is at noon.")
    local.process()
    assert erstwhile_json("doctor") == []


def test_chroma_holds_no_text_and_no_names(local, home):
    local.remember("The walrus sleeps.", namespace="pangolin")
    local.process()
    assert (home / "chroma" / "chroma.sqlite3").exists()
    assert files_holding(home / "chroma", "walrus") == files_holding(home / "chroma", "pangolin") == []


def test_a_chroma_server_that_never_answers_degrades_the_search(monkeypatch):
    monkeypatch.setattr(chroma, "_SERVER_WAIT_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        memory = Memory(chroma_url=f"http://127.0.0.1:{silent.getsockname()[1]}")
        fill(memory)
        results = memory.query("puppy")
        memory.close()
    assert (summaries(results), results.degraded) == ([PUPPY], True)
