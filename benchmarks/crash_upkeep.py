"""Kills a migration, a merge or an erasure, then checks that it happened whole or not at all."""

import random
import shutil
import time
import zipfile
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import cycle, islice
from multiprocessing.connection import Connection
from multiprocessing.context import ForkServerContext
from pathlib import Path

from erstwhile import Memory

_FORMAT_1 = Path(__file__).parents[1] / "tests" / "data" / "stores" / "0001-used.zip"
_ACME = "acme"


@dataclass(frozen=True)
class Operation:
    kind: str
    change: Callable[[Memory], object] | None  # None opens the store of format 1, and so migrates it.
    erases: bytes | None = None


_MIGRATION = Operation("migration", None)
_MERGE = Operation("merge", lambda memory: memory.merge("Maya Lind", "May Lindh", namespace=_ACME))
_UNMERGE = Operation("merge", lambda memory: memory.unmerge("people/may-lindh", namespace=_ACME))
OPERATIONS = [
    _MIGRATION,
    _MERGE,
    Operation("erasure", lambda memory: memory.erase(namespace=_ACME, person="Dana Whitfield"), b"whitfield"),
    Operation("erasure", lambda memory: memory.erase(namespace=_ACME), b"peanut"),
    _MIGRATION,
    _UNMERGE,
    Operation("erasure", lambda memory: memory.erase(namespace=_ACME, slug="facts/cfo"), b"the cfo"),
    Operation("erasure", lambda memory: memory.erase(namespace=_ACME, session_id="talk-4"), b"peanut"),
]


def perform(number: int, home: Path, parent: Connection) -> None:
    change = OPERATIONS[number].change
    memory = Memory(home) if change else None
    parent.send("started")
    change(memory) if change and memory else Memory(home)
    parent.send("acknowledged")


def make_stores(folder: Path) -> tuple[Path, Path]:
    """The store of format 1; and the same migrated, with its backup, its vectors and some merged people."""
    with zipfile.ZipFile(_FORMAT_1) as archive:
        old = Path(archive.extract("embedded/erstwhile.db", folder)).parent
    old.chmod(0o700)
    with Memory(new := shutil.copytree(old, folder / "migrated")) as memory:
        for name in ("Maya Lind", "May Lindh", "Mai Lynd", "Maja Lint"):
            memory.remember(f"{name} signs the invoices.", about=f"people/{name}", namespace=_ACME)
        for other in ("Mai Lynd", "Maja Lint"):
            memory.merge("May Lindh", other, namespace=_ACME)
        memory.process()
    return old, new


def contents(memory: Memory) -> list[object]:
    held: list[object] = []
    for name in (each.name for each in memory.namespaces()):
        pages = memory.list_pages(namespace=name, include_superseded=True)
        held += [(page.slug, page.version, page.status, page.content, page.about) for page in pages]
        for session in memory.sessions(namespace=name):
            held += [
                (turn.speaker, turn.content) for turn in memory.turns(session.session_id, namespace=name)
            ]
        held += memory.entities(namespace=name)
        held += [hit.summary for hit in memory.search("seat", namespace=name)]
    return held


def run(context: ForkServerContext, number: int, home: Path, seconds: float | None) -> tuple[bool, float]:
    """Whether the operation was acknowledged before its kill, and how long it ran."""
    ours, theirs = context.Pipe(duplex=False)
    child = context.Process(target=perform, args=(number, home, theirs))
    child.start()
    theirs.close()
    try:
        ours.recv()
        began = time.monotonic()
        is_acknowledged = ours.poll(seconds) and bool(ours.recv())  # An EOFError if it died unprompted.
        return is_acknowledged, time.monotonic() - began
    finally:
        child.kill()
        child.join()


def kill_upkeep(
    context: ForkServerContext, folder: Path, kills: int, chance: random.Random
) -> tuple[Counter[str], Counter[str]]:
    """Where the kills landed, and what went wrong. Only a kill that comes before the acknowledgement counts."""
    old, new = make_stores(folder)
    with Memory(new) as memory:
        untouched = contents(memory)
    landed: Counter[str] = Counter()
    lost = Counter(dict.fromkeys(("half done", "acknowledged but undone", "erased words left"), 0))
    finished: dict[int, list[object]] = {}
    durations: dict[int, float] = {}
    for number, operation in islice(cycle(enumerate(OPERATIONS)), max(0, kills)):
        is_acknowledged = True
        while is_acknowledged:
            home = shutil.copytree(new if operation.change else old, folder / "attempt")
            patience = chance.uniform(0, 1.2 * durations[number]) if number in durations else None
            is_acknowledged, seconds = run(context, number, home, patience)
            if is_acknowledged:
                durations[number] = seconds
            with Memory(home) as memory:
                held = contents(memory)
            is_done = held == finished.setdefault(number, held) != untouched  # The first run is never killed.
            lost["half done"] += not is_done and held != untouched
            lost["acknowledged but undone"] += is_acknowledged and not is_done
            if operation.erases and is_done:
                lost["erased words left"] += is_in_any_file(operation.erases, home)
            with Memory(home) as memory:
                lost["failed windows"] += memory.process().failed
                lost["doctor's findings"] += len(memory.doctor())
            shutil.rmtree(home)
        landed.update(["kills", f"inside {'an' if operation.erases else 'a'} {operation.kind}"])
        landed["of the erasures, after the commit"] += bool(operation.erases and is_done)
    return landed, lost


def is_in_any_file(word: bytes, home: Path) -> bool:
    return any(word in file.read_bytes().lower() for file in home.rglob("*") if file.is_file())
