"""Kills writers that share a folder, and migrations, merges and erasures. Nothing acknowledged may be lost."""

import argparse
import multiprocessing
import random
import sys
import time
from collections import Counter
from contextlib import suppress
from itertools import count
from multiprocessing.context import ForkServerContext
from multiprocessing.process import BaseProcess
from pathlib import Path

from benchmarks.crash_upkeep import kill_upkeep
from benchmarks.reporting import workspace
from erstwhile import Memory
from erstwhile.index import vector_index

_THINGS = (
    "anchor banjo compass drum easel flask globe harp kettle ladder mirror oar piano rake saddle tent "
    "barrel candle dagger funnel goblet helmet jigsaw kayak lantern magnet net pillow quilt rug sled torch"
).split()
_FLUSHES_FROM = 1000  # Chroma writes its index files once it has this many new vectors.
_EMPTY_INDEX_BYTES = 200_000
_PRELOADED = [  # Or most kills would land in an import.
    *("chromadb", "onnxruntime", "alembic.command", "erstwhile.facade", "erstwhile.extraction.worker"),
    *("erstwhile.upkeep.erasing.erase", "erstwhile.upkeep.upgrade"),
]

vector_index.EXACT_UP_TO = 0  # Or a store this small would be searched without Chroma.


def sentence(marker: str) -> str:
    """Unlike the others. One that named the same things would replace this one, and outrank it."""
    first, second, third, fourth, fifth = random.Random(marker).sample(_THINGS, 5)
    return f"We keep the {first} {second} and the {third} {fourth} beside the {fifth} in crate {marker}."


def write_forever(home: Path, name: str, receipts: Path) -> None:
    """A receipt is written only after add_turn has returned."""
    with Memory(home) as memory, receipts.open("ab", buffering=0) as log:
        for number in count():
            marker = f"{name}x{number}"
            memory.add_turn(marker, "user", sentence(marker))
            log.write(f"{marker}\n".encode())
            if number % 2:
                memory.process()
                memory.query(sentence(marker))
            time.sleep(0.05)


def is_writing_chroma(home: Path) -> bool:
    with suppress(OSError):
        return any(state.read_text().startswith("dirty") for state in home.glob("chroma/*/generation"))
    return False


def is_flushing(home: Path) -> bool:
    with suppress(OSError):
        files = [file.stat() for file in home.glob("chroma/*/*/data_level0.bin")]
        growing = any(f.st_size > _EMPTY_INDEX_BYTES and time.time() - f.st_mtime < 0.02 for f in files)
        return growing and is_writing_chroma(home)
    return False


def kill_writers(
    context: ForkServerContext, home: Path, receipts: Path, kills: int, chance: random.Random
) -> Counter[str]:
    """Two writers run at a time. A kill during a write forces a rebuild, whose flush is the next target."""
    writers: list[BaseProcess] = []
    landed: Counter[str] = Counter()
    names = (f"w{number}" for number in count())
    try:
        for round_ in count():
            while len(writers) < 2:
                writers.append(context.Process(target=write_forever, args=(home, next(names), receipts)))
                writers[-1].start()
            aim = (None, None, None, is_writing_chroma, is_flushing)[round_ % 5]
            deadline = time.monotonic() + (30 if aim else chance.uniform(0.05, 1.5))
            time.sleep(0.2 if aim else 0)
            while time.monotonic() < deadline and not (aim and aim(home)):
                time.sleep(0.0005)
            # Either may hold Chroma's lock, so an aimed kill takes both.
            victims = list(writers) if aim else [chance.choice(writers)]
            for victim in victims:
                landed["died unprompted"] += not victim.is_alive()
                victim.kill()
            for victim in victims:
                victim.join()
                writers.remove(victim)
            landed["kills"] += len(victims)
            if aim and is_writing_chroma(home):
                landed["inside a flush" if aim is is_flushing else "inside a Chroma write"] += 1
            if landed["kills"] >= kills:
                break
    finally:
        for writer in writers:
            writer.kill()
            writer.join()
    return landed


def losses(memory: Memory, markers: list[str]) -> Counter[str]:
    report = memory.process()
    stored = {session.session_id: session.turns for session in memory.sessions()}
    pages = memory.list_pages(include_superseded=True)
    cited = Counter(source.session_id for page in pages for source in page.sources)
    lost = Counter({"failed windows": report.failed, "doctor's findings": len(memory.doctor())})
    for marker in markers:
        lost["turns missing"] += stored.get(marker) != 1
        lost["not extracted exactly once"] += cited[marker] != 1
        for way, hits in (
            ("keyword", memory.search(marker, include_superseded=True)),
            ("vector", memory.query(sentence(marker), mode="semantic", include_superseded=True)),
        ):
            lost[f"not found by {way}"] += all(s.session_id != marker for hit in hits for s in hit.sources)
    return lost


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200, help="half for the writers, half for upkeep")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    context, chance = multiprocessing.get_context("forkserver"), random.Random(arguments.seed)
    context.set_forkserver_preload(_PRELOADED)
    with workspace() as folder:
        home, receipts = folder / "home", folder / "receipts"
        with Memory(home) as memory:
            memory.ingest([{"role": "assistant", "content": f"Line {n}"} for n in range(_FLUSHES_FROM + 50)])
        landed = kill_writers(context, home, receipts, arguments.kills // 2, chance)
        markers = receipts.read_text().split()
        with Memory(home) as memory:
            lost = losses(memory, markers)
        more_landed, more_lost = kill_upkeep(context, folder, arguments.kills - landed["kills"], chance)
        landed.update(more_landed)
        lost.update(more_lost)
    for name, number in {**landed, "acknowledged turns": len(markers), **lost}.items():
        print(f"{name}: {number}")
    sys.exit(lost.total() + landed["died unprompted"] > 0 or not markers)


if __name__ == "__main__":
    main()
