import os
import shutil
import socket
from contextlib import closing

import numpy as np
import pytest

from erstwhile import Memory
from erstwhile.core.settings import DEFAULT_EMBEDDING_MODEL
from erstwhile.index import chroma, embedders, vector_index
from erstwhile.index.chroma import Chroma
from erstwhile.index.chroma_embedded import EmbeddedChroma
from erstwhile.index.cpus import cpu_limit
from erstwhile.index.onnx_minilm import OnnxMiniLM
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


def test_the_optimised_copy_gives_the_same_vectors_and_is_never_needed(tmp_path, monkeypatch, capfd):
    def embed(cache):
        monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", cache)
        return OnnxMiniLM().embed([PUPPY]).tolist()

    (tmp_path / "a file").touch()
    original = embed(tmp_path / "a file")
    assert embed(tmp_path) == embed(tmp_path) == original
    [weights] = tmp_path.rglob("weights")
    os.truncate(weights, 50_000_000)
    assert embed(tmp_path) == original
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("name", [DEFAULT_EMBEDDING_MODEL, embedders.canonical_name(OTHER_MODEL)])
def test_the_end_of_a_chunk_over_the_token_limit_is_read(name):
    start = "会议讨论了明年的预算和新办公室的租约。" * 24
    endings = ["我们的小狗下周要去看兽医，打疫苗。" * 6, "那艘帆船的帆破了，需要在港口修理。" * 6]
    texts = [start + ending for ending in endings]
    vectors = embedders.embedder(name).embed([*texts, *endings])
    assert (vectors[2:] @ vectors[:2].T).argmax(axis=1).tolist() == [0, 1]
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-4)


def test_a_text_within_the_token_limit_gets_the_models_own_vector():
    texts = ["", PUPPY, "word " * 254]
    own = embedders._from_hub("SentenceTransformer", DEFAULT_EMBEDDING_MODEL).encode(texts)
    vectors = embedders.embedder(DEFAULT_EMBEDDING_MODEL).embed(
        [*texts, "word " * 999, " " * 9999 + "好" * 999]
    )
    assert np.allclose(vectors[:3], own, atol=1e-5)


@pytest.mark.parametrize(
    ("membership", "files", "limit"),
    [
        ("0::/", {"cpu.max": "150000 100000"}, 2),
        ("0::/", {"cpu.max": "max 100000"}, None),
        ("0::/a/b", {"a/cpu.max": "300000 100000", "a/b/cpu.max": "max 100000"}, 3),
        (
            "2:cpu,cpuacct:/x",
            {"cpu,cpuacct/cpu.cfs_quota_us": "500", "cpu,cpuacct/cpu.cfs_period_us": "1000"},
            1,
        ),
        ("1:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, None),
    ],
)
def test_a_containers_cpu_quota_is_found(tmp_path, monkeypatch, membership, files, limit):
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (files | {"proc/self/cgroup": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert cpu_limit(tmp_path) == limit


def test_many_queries_are_sent_within_chroma_clouds_quota(home, monkeypatch):
    from chromadb.api.models.Collection import Collection

    sizes, query = [], Collection.query

    def counted(self, **options):
        sizes.append(len(options["query_embeddings"]))
        return query(self, **options)

    monkeypatch.setattr(Collection, "query", counted)
    home.mkdir()
    with closing(EmbeddedChroma(home / "chroma")) as folder:
        folder.append("epoch", range(45), np.eye(45, dtype=np.float32))
        assert folder.nearest("epoch", np.eye(45, dtype=np.float32), 1) == [[n] for n in range(45)]
    assert max(sizes) == 20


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
        assert summaries(memory.query("puppy")) == [PUPPY]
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
        lambda folder: (folder / "chroma.sqlite3").unlink(),
        lambda folder: (folder / "generation").write_text("dirty".ljust(32)),
    ],
)
def test_a_lost_or_corrupt_chroma_folder_is_rebuilt(home, damage):
    with Memory() as memory:
        fill(memory)
    [folder] = (home / "chroma").iterdir()
    damage(folder)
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
    assert list(home.glob("chroma/*/chroma.sqlite3"))
    assert files_holding(home / "chroma", "walrus") == files_holding(home / "chroma", "pangolin") == []


@pytest.mark.parametrize("count", [3, 1500])
def test_chroma_keeps_none_of_this_process_s_memory(home, count):
    """glibc fills what it hands out with the complement of this byte."""
    home.mkdir()
    python(
        "import os, pathlib, numpy; from erstwhile.index.chroma_embedded import EmbeddedChroma;"
        "chroma = EmbeddedChroma(pathlib.Path(os.environ['ERSTWHILE_HOME']) / 'chroma');"
        f"chroma.append('a' * 32, range({count}), vectors := numpy.random.rand({count}, 8)); chroma.close();"
        "assert chroma.nearest('a' * 32, vectors[2:3], 1) == [[2]]",
        env={"MALLOC_PERTURB_": str(255 - ord("q"))},
    )
    assert files_holding(home, "q" * 16) == []


def test_a_chroma_server_that_never_answers_degrades_the_search(monkeypatch):
    monkeypatch.setattr(chroma, "_SERVER_WAIT_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        memory = Memory(chroma_url=f"http://127.0.0.1:{silent.getsockname()[1]}")
        fill(memory)
        results = memory.query("puppy")
        memory.close()
    assert (summaries(results), results.degraded) == ([PUPPY], True)
