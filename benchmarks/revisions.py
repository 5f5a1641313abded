"""Does the memory end up right? Ingests conversations in which facts change, and checks what is current."""

import argparse
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchmarks.conversations import capture_session, read_lines
from benchmarks.models import add_model_options, model_settings, print_cost, process
from benchmarks.phrases import mentions
from benchmarks.reporting import add_home_option, interval, workspace
from erstwhile import Memory, Page

Case = dict[str, Any]
CASES = Path(__file__).parent / "data" / "revisions.jsonl"


def ingest_side_by_side(memory: Memory, cases: Sequence[Case]) -> None:
    """Every case's first session, then every second one: some cases turn on an old log that arrives late."""
    for number in range(max(len(case["sessions"]) for case in cases)):
        for case in cases:
            if number < len(case["sessions"]):
                capture_session(memory, case["sessions"][number], f"{case['id']}-{number}", case["id"])
        process(memory)


def first_of_each_category(cases: Sequence[Case], most: int) -> list[Case]:
    seen, chosen = Counter[str](), []
    for case in cases:
        seen[case["category"]] += 1
        chosen += [case] if seen[case["category"]] <= most else []
    return chosen


def judge(case: Case, top_five: list[str], versions: list[Page]) -> tuple[bool, bool]:
    """Whether the case passes, and whether it hides a true fact."""
    current = [version.content for version in versions if version.status == "current"]
    replaced = [version.content for version in versions if version.status != "current"]

    without_new_value = [
        text for text in current if not any(mentions([text], new) for new in case["current"])
    ]
    passes = (
        all(mentions(top_five, new) for new in case["current"])
        and all(
            mentions(current + replaced, old) and not mentions(without_new_value, old)
            for old in case["retired"]
        )
        and not any(mentions(current, never) for never in case["never"])
    )
    return passes, any(mentions(replaced, new) and not mentions(current, new) for new in case["current"])


def score(memory: Memory, case: Case, *, show_failure: bool) -> tuple[bool, bool]:
    hits = memory.query(case["question"], namespace=case["id"], types=["fact"], limit=5)
    versions = memory.list_pages(namespace=case["id"], type="fact", include_superseded=True)
    passes, hides = judge(case, [hit.summary for hit in hits], versions)
    if show_failure and not passes:
        print(f"{case['id']} wants {case['current']}, retired {case['retired']}, never {case['never']}")
        print("".join(f"    {version.status}: {version.content}\n" for version in versions))
    return passes, hides


def print_table(cases: Sequence[Case], outcomes: Sequence[tuple[bool, bool]]) -> None:
    groups: dict[str, list[tuple[bool, bool]]] = {case["category"]: [] for case in cases}
    groups |= {"retire something": [], "retire nothing": [], "all": []}
    for case, outcome in zip(cases, outcomes, strict=True):
        for name in (case["category"], "retire something" if case["retired"] else "retire nothing", "all"):
            groups[name].append(outcome)
    print(f"{'':<22}{'cases':>6}{'pass':>6}{'pass rate':>24}{'hide a true fact':>18}")
    for name, group in groups.items():
        if group:
            passes, hides = zip(*group, strict=True)
            hidden = f"{sum(hides)}, {sum(hides) / len(group):.1%}"
            print(f"{name:<22}{len(group):>6}{sum(passes):>6}{interval(passes):>24}{hidden:>18}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", default=CASES)
    parser.add_argument("--per-category", type=int, help="run only the first N cases of each category")
    parser.add_argument(
        "--show-failures", action="store_true", help="print what memory held in each failed case"
    )
    add_home_option(parser)
    add_model_options(parser)
    arguments = parser.parse_args()
    cases = read_lines(arguments.data)
    cases = first_of_each_category(cases, arguments.per_category or len(cases))
    with workspace(arguments.home) as home, Memory(home, **model_settings(arguments)) as memory:
        ingest_side_by_side(memory, cases)
        print_table(cases, [score(memory, case, show_failure=arguments.show_failures) for case in cases])
        print_cost(memory, [case["id"] for case in cases])


if __name__ == "__main__":
    main()
