"""Does the memory end up right? Ingests conversations in which facts change, and checks what is current."""

import argparse
import json
import time
from collections import Counter
from pathlib import Path
from typing import Any

from benchmarks.reporting import interval, timed, workspace
from erstwhile import Memory, Page
from erstwhile.core.settings import DEFAULT_EMBEDDING_MODEL
from erstwhile.index.embedders import embedder

Case = dict[str, Any]
CASES = Path(__file__).parent / "data" / "revisions.jsonl"


def ingest(memory: Memory, case: Case, namespace: str | None = None) -> Counter[str]:
    used: Counter[str] = Counter()
    for number, session in enumerate(case["sessions"]):
        messages = [turn | {"timestamp": session["at"]} for turn in session["turns"]]
        report = memory.ingest(
            messages, namespace=namespace or case["id"], session_id=f"{case['id']}-{number}"
        )
        used.update(calls=report.calls, tokens=report.tokens, rejected=report.rejected, failed=report.failed)
    return used


def judge(case: Case, top_five: list[str], versions: list[Page]) -> tuple[bool, bool]:
    """Whether the case passes, and whether it hides a true fact."""
    current = [version.content for version in versions if version.status == "current"]
    replaced = [version.content for version in versions if version.status != "current"]

    def holds(texts: list[str], wanted: str) -> bool:
        return any(wanted.casefold() in text.casefold() for text in texts)

    without_new_value = [text for text in current if not any(holds([text], new) for new in case["current"])]
    passes = (
        all(holds(top_five, new) for new in case["current"])
        and all(
            holds(current + replaced, old) and not holds(without_new_value, old) for old in case["retired"]
        )
        and not any(holds(current, never) for never in case["never"])
    )
    return passes, any(holds(replaced, new) and not holds(current, new) for new in case["current"])


def print_table(outcomes: list[tuple[str, Counter[str]]]) -> None:
    columns = ("calls", "tokens", "rejected", "failed")
    print(
        f"{'category':<22}{'cases':>6}{'pass':>7}{'hidden':>8}" + "".join(f"{name:>10}" for name in columns)
    )
    for name in [*dict.fromkeys(category for category, _ in outcomes), "all"]:
        total = sum((counts for category, counts in outcomes if name in (category, "all")), Counter[str]())
        rates = f"{total['cases']:>6}{total['passes'] / total['cases']:>7.2f}{total['hides'] / total['cases']:>8.1%}"
        print(f"{name:<22}{rates}" + "".join(f"{total[column]:>10,}" for column in columns))
    print(f"pass rate {interval([counts['passes'] for _, counts in outcomes])}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", default=CASES)
    parser.add_argument("--model", help="a litellm model; the built-in extractor if none is set")
    parser.add_argument("--per-category", type=int, help="run only the first N cases of each category")
    parser.add_argument(
        "--show-failures", action="store_true", help="print what memory held in each failed case"
    )
    arguments = parser.parse_args()
    cases, seen = [], Counter[str]()
    for case in map(json.loads, arguments.data.read_text(encoding="utf-8").splitlines()):
        seen[case["category"]] += 1
        cases += (
            [case] if seen[case["category"]] <= (arguments.per_category or seen[case["category"]]) else []
        )
    outcomes, seconds, embedding_seconds = [], 0.0, 0.0
    with workspace() as home, Memory(home, model=arguments.model) as memory:
        memory.remember("Loads the models, so that loading isn't timed.")
        memory.process()
        for case in cases:
            began = time.perf_counter()
            counts = ingest(memory, case)
            seconds += time.perf_counter() - began
            for session in case["sessions"]:
                texts = [turn["content"] for turn in session["turns"]]
                embedding_seconds += timed(embedder(DEFAULT_EMBEDDING_MODEL).embed, texts)
            hits = memory.query(case["question"], namespace=case["id"], types=["fact"], limit=5)
            versions = memory.list_pages(namespace=case["id"], include_superseded=True)
            passes, hides = judge(case, [hit.summary for hit in hits], versions)
            outcomes.append((case["category"], counts + Counter(cases=1, passes=passes, hides=hides)))
            if arguments.show_failures and not passes:
                print(
                    f"{case['id']} wants {case['current']}, retired {case['retired']}, never {case['never']}"
                )
                print(
                    "".join(f"    {version.status}: {version.content}\n" for version in versions), flush=True
                )
        print(f"Extractor: {memory.status().extractor}")
    print_table(outcomes)
    ratio = seconds / embedding_seconds
    print(f"Ingesting took {seconds:.1f} s, {ratio:.1f} times as long as embedding the turns.")


if __name__ == "__main__":
    main()
