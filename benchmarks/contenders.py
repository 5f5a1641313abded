"""Erstwhile and mem0 behind one interface. Each measurement runs as a process of its own, and prints JSON.

Nothing heavy is imported up here, since start-up is among the things measured.
"""

# mypy: disable-error-code="import-not-found"
# (mem0 and its libraries live in an environment of their own.)

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

Conversations = dict[str, list[dict[str, Any]]]
_WEIGHTS = "Xenova/all-MiniLM-L6-v2"


class Erstwhile:
    def __init__(self, home: Path) -> None:
        from erstwhile import Memory

        self._memory = Memory(home)

    def capture(self, conversations: Conversations) -> None:
        """A turn at a time, as an agent logs them."""
        for name, messages in conversations.items():
            for message in messages:
                fields = {"speaker" if key == "name" else key: value for key, value in message.items()}
                self._memory.add_turn(**fields, namespace=name)
            self._memory.reindex(namespace=name)  # Embeds and fills Chroma, without extracting.

    def capture_whole(self, conversations: Conversations) -> None:
        for name, messages in conversations.items():
            self._memory.ingest(messages, namespace=name, process=False)
            self._memory.reindex(namespace=name)

    def capture_and_extract(self, conversations: Conversations) -> None:
        for name, messages in conversations.items():
            self._memory.ingest(messages, namespace=name)

    def finish(self) -> None:
        self._memory.process()

    def cited(self, question: str, name: str) -> list[str | None]:
        hits = self._memory.query(question, namespace=name)
        assert not hits.degraded
        return [source.turn_id for hit in hits for source in hit.sources]


class Mem0:
    """At its best: on Qdrant, where it has keyword search, with spaCy, and with our weights on fastembed."""

    def __init__(self, home: Path) -> None:
        os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=str(home))
        from fastembed import SparseTextEmbedding, TextEmbedding
        from fastembed.common.model_description import ModelSource, PoolingType
        from mem0 import Memory
        from spacy.lang.en.stop_words import STOP_WORDS

        TextEmbedding.add_custom_model(_WEIGHTS, PoolingType.MEAN, True, ModelSource(hf=_WEIGHTS), dim=384)
        qdrant = {"path": str(home / "qdrant"), "embedding_model_dims": 384}
        self._memory = Memory.from_config(
            {
                "vector_store": {"provider": "qdrant", "config": qdrant},
                "embedder": {"provider": "fastembed", "config": {"model": _WEIGHTS}},
                "llm": {"provider": "openai", "config": {"api_key": "unused"}},  # Built, but never called.
                "history_db_path": str(home / "history.db"),
            }
        )
        # Its own encoder downloads a stop-word list, and if that fails, mem0 goes on without keywords.
        self._memory.vector_store._bm25_encoder = SparseTextEmbedding(
            "Qdrant/bm25", specific_model_path=str(home), stopwords=STOP_WORDS
        )

    def capture(self, conversations: Conversations) -> None:
        for name, messages in conversations.items():
            for message in messages:
                text = f"{message.get('name', message['role'])}: {message['content']}"
                said = [{"role": message["role"], "content": text}]
                self._memory.add(said, user_id=name, metadata={"turn_id": message["turn_id"]}, infer=False)

    def finish(self) -> None:
        """Refuses to be measured with a part off, which mem0 itself only logs."""
        from mem0.utils.spacy_models import get_nlp_full, get_nlp_lemma

        if not (get_nlp_full() and get_nlp_lemma()):
            sys.exit("mem0 can't load spaCy's en_core_web_sm. Install that model.")
        self._memory.add("The kettles were descaled.", user_id="probe", infer=False)
        [hit] = self._memory.search("kettle", filters={"user_id": "probe"}, explain=True)["results"]
        if not hit["score_details"]["bm25_score"]:
            sys.exit("mem0's keyword search is off.")
        self._memory.delete(hit["id"])

    def cited(self, question: str, name: str) -> list[str | None]:
        found = self._memory.search(question, filters={"user_id": name}, top_k=10)
        return [hit["metadata"]["turn_id"] for hit in found["results"]]


def peak_megabytes(process: int | str = "self") -> float:
    """From Linux's own count, since getrusage would include the parent's peak."""
    [line] = (
        line for line in Path(f"/proc/{process}/status").read_text().splitlines() if line.startswith("VmHWM")
    )
    return int(line.split()[1]) / 1024


def in_new_process(python: str, system: str, task: str, home: Path, given: object) -> Any:
    """The task is "capture", given conversations, or "query", given pairs of question and namespace."""
    command = [python, "-m", "benchmarks.contenders", system, task, str(home)]
    done = subprocess.run(
        command, input=json.dumps(given, default=str), capture_output=True, text=True, check=False
    )
    if done.returncode:
        sys.exit(done.stderr)
    return json.loads(done.stdout.splitlines()[-1])


def main() -> None:
    system, task, home = sys.argv[1:]
    given = json.load(sys.stdin)
    contender = Erstwhile(Path(home)) if system == "erstwhile" else Mem0(Path(home))
    if task == "capture":
        name, messages = next(iter(given.items()))
        contender.capture({f"{name}-warm-up": messages[:5]})
        began = time.perf_counter()
        contender.capture(given)
        print(json.dumps({"seconds": time.perf_counter() - began}))
        contender.finish()
        return
    cited, seconds, first_at = [], [], 0.0
    for question, name in given:
        began = time.perf_counter()
        cited.append(contender.cited(question, name))
        seconds.append(time.perf_counter() - began)
        first_at = first_at or time.time()
    print(json.dumps({"cited": cited, "seconds": seconds, "first_at": first_at, "peak": peak_megabytes()}))


if __name__ == "__main__":
    main()
