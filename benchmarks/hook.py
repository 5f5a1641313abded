"""How long Claude Code's Stop hook takes for one new exchange, after a short log and after a long one."""

import argparse
import json
import resource
import subprocess
import sys
from pathlib import Path
from statistics import median

from benchmarks.reporting import timed, workspace
from erstwhile import Memory

# The whole command, but for the background process, which would extract 50,000 turns beside the measurement.
_HOOK = """
from erstwhile.cli import main
from erstwhile.integrations.claude_code import background
background.start = lambda *arguments: None
main()
"""


def add_turns(log: Path, numbers: range) -> None:
    with log.open("a", encoding="utf-8") as file:
        for number in numbers:
            role = "assistant" if number % 2 else "user"
            text = f"Could you look at the failing test in module {number}? " * 4
            line = {"type": role, "uuid": f"u{number}", "parentUuid": f"u{number - 1}", "sessionId": "s"}
            said = {"timestamp": "2026-03-04T09:30:00Z", "message": {"role": role, "content": text}}
            file.write(json.dumps(line | said) + "\n")


def stop(log: Path) -> tuple[float, float]:
    """Its seconds on the clock, and of CPU."""
    event = json.dumps({"hook_event_name": "Stop", "session_id": "s", "transcript_path": str(log)})
    command = [sys.executable, "-c", _HOOK, "hook", "--home", log.with_suffix(".home")]
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    seconds = timed(subprocess.run, command, input=event, text=True, check=True)
    return seconds, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, nargs=2, default=[100, 50_000])
    parser.add_argument("--rounds", type=int, default=7)
    arguments = parser.parse_args()
    with workspace() as folder:
        logs = {size: folder / f"{size}.jsonl" for size in arguments.turns}
        times: dict[int, list[tuple[float, float]]] = {size: [] for size in logs}
        for size, log in logs.items():
            add_turns(log, range(size))
            stop(log)
        for added in range(0, 2 * arguments.rounds, 2):
            for size, log in logs.items():
                add_turns(log, range(size + added, size + added + 2))
                times[size].append(stop(log))
        cpu = {size: median(each for _, each in times[size]) for size in logs}
        for size, log in logs.items():
            with Memory(log.with_suffix(".home")) as memory:
                stored = memory.status().turns
            clock = median(each for each, _ in times[size])
            print(f"{size:,} turns: {clock:.2f} s, {cpu[size]:.2f} s of CPU; {stored:,} turns stored")
    print(f"CPU, long log to short: {cpu[max(cpu)] / cpu[min(cpu)]:.2f}")


if __name__ == "__main__":
    main()
