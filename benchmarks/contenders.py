"""Erstwhile and mem0 behind one interface. Each measurement runs as a process of its own, and prints JSON.

Nothing heavy is imported up here, since start-up is among the things measured.
"""

import json
import os
import sys
import time
from pathlib import Path
from typing import Any

Conversations = dict[str, list[dict[str, Any]]]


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

    def finish(self) -> None:
        self._memory.process()

    def cited(self, question: str, name: str) -> list[str | None]:
        hits = self._memory.query(question, namespace=name)
        assert not hits.degraded
        return [source.turn_id for hit in hits for source in hit.sources]


class Mem0:
    def __init__(self, home: Path) -> None:
        # It builds an LLM client even when, as here, it never calls one.
        os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=str(home), ANONYMIZED_TELEMETRY="False")
        from mem0 import Memory

        self._memory = Memory.from_config(
            {
                "vector_store": {"provider": "chroma", "config": {"path": str(home / "chroma")}},
                "embedder": {
                    "provider": "huggingface",
                    "config": {"model": "sentence-transformers/all-MiniLM-L6-v2"},
                },
                "llm": {"provider": "openai", "config": {"api_key": "unused"}},
                "history_db_path": str(home / "history.db"),
            }
        )

    def capture(self, conversations: Conversations) -> None:
        for name, messages in conversations.items():
            for message in messages:
                said = [{"role": "user", "content": f"{message['name']}: {message['content']}"}]
                self._memory.add(said, user_id=name, metadata={"turn_id": message["turn_id"]}, infer=False)

    def finish(self) -> None:
        """Nothing is left to do."""

    def cited(self, question: str, name: str) -> list[str | None]:
        found = self._memory.search(question, filters={"user_id": name}, top_k=10)
        return [hit["metadata"]["turn_id"] for hit in found["results"]]


def peak_megabytes() -> float:
    """From Linux's own count, since getrusage would include the parent's peak."""
    [line] = (line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmHWM"))
    return int(line.split()[1]) / 1024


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
