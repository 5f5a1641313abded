"""The peak memory of capturing one very large export: a generated conversations.json in Claude.ai's shape."""

import argparse
import json
import random
import resource
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path
from string import ascii_lowercase
from typing import Any

from benchmarks.reporting import timed, workspace
from erstwhile import Memory

_TURNS = 20
_START = datetime(2022, 1, 1, tzinfo=UTC)


def conversation(number: int, words: list[str], chance: random.Random) -> dict[str, Any]:
    def message(place: int) -> dict[str, Any]:
        text = " ".join(chance.choices(words, k=250 if place % 2 else 30))
        return {
            "uuid": f"message-{number}-{place}",
            "sender": "assistant" if place % 2 else "human",
            "created_at": (_START + timedelta(hours=number, minutes=place)).isoformat(),
            "text": text,
            "content": [{"type": "text", "text": text}],
        }

    return {"uuid": f"chat-{number}", "chat_messages": [message(place) for place in range(_TURNS)]}


def write_export(path: Path, size: int) -> int:
    """Returns the number of turns."""
    chance, count = random.Random(0), 0
    words = ["".join(chance.choices(ascii_lowercase, k=chance.randint(3, 9))) for _ in range(300)]
    with path.open("w", encoding="utf-8") as file:
        while file.tell() < size:
            file.write(("," if count else "[") + json.dumps(conversation(count, words, chance)))
            count += 1
        file.write("]")
    return count * _TURNS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=500)
    megabytes = parser.parse_args().megabytes
    with workspace() as folder:
        export, home = folder / "conversations.json", folder / "home"
        written = write_export(export, max(1, megabytes) * 10**6)
        command = [sys.executable, "-m", "erstwhile", "ingest", export, "--no-process", "--home", home]
        seconds = timed(subprocess.run, command, check=True, stdout=subprocess.DEVNULL)
        with Memory(home) as memory:
            stored = memory.status().turns
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024  # Linux counts in kB.
    print(
        f"{megabytes} MB: {stored:,} of {written:,} turns captured in {seconds:.0f} s, with a peak of {peak:.0f} MB"
    )


if __name__ == "__main__":
    main()
