"""Does memory follow a week's changes, and keep what lasts? Scored on Memora's labelled items."""

import argparse
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from benchmarks.conversations import add_choice_options, capture, choose, conversations_of, read_lines
from benchmarks.models import (
    add_model_options,
    calls_in_sequence,
    model_settings,
    print_cost,
    process,
    timing_calls,
)
from benchmarks.reporting import add_home_option, share, workspace
from erstwhile import Memory, Page

Item = dict[str, Any]
Fate = Literal["followed", "stale", "unrecorded", "kept", "hidden", "missed"]


def citing(item: Item, versions: Sequence[Page]) -> list[Page]:
    return [page for page in versions if any(source.turn_id in item["turns"] for source in page.sources)]


def holds(version: Page) -> bool:
    return version.status == "current" and getattr(version, "state", None) in (None, "open")


def fate(item: Item, versions: Sequence[Page]) -> Fate:
    """An item that ended has one of the first three fates, and one that lasts has one of the others."""
    holding = [holds(version) for version in citing(item, versions)]
    if item["ended_in"]:
        return "unrecorded" if not holding else "stale" if all(holding) else "followed"
    return "missed" if not holding else "kept" if any(holding) else "hidden"


def to_do_faults(
    items: Sequence[Item], versions: Sequence[Page], listed: Sequence[Page]
) -> dict[str, list[str]]:
    """How the open actions differ from the open to-dos. An action is a to-do if a version of it cites that."""
    left = {action.slug: action.content for action in listed}
    faults: dict[str, list[str]] = {"missing": [], "ended": []}
    to_dos = [item for item in items if item["type"] == "todo_list"]
    for item in sorted(to_dos, key=lambda item: bool(item["ended_in"])):
        slug = next((page.slug for page in citing(item, versions) if page.slug in left), None)
        if slug:
            del left[slug]
        if bool(slug) == bool(item["ended_in"]):
            faults["ended" if slug else "missing"].append(item["item"])
    return faults | {"other": list(left.values())}


def print_fates(fates: Sequence[tuple[str, Fate]]) -> None:
    print(f"{'':<16}{'changes followed':>22}{'lasting kept':>22}{'lasting hidden':>22}")
    for name in [*sorted({kind for kind, _ in fates}), "all"]:
        count = Counter(each for kind, each in fates if name in (kind, "all"))
        ended = count["followed"] + count["stale"] + count["unrecorded"]
        lasting = count.total() - ended
        print(
            f"{name:<16}{share(count['followed'], ended):>22}"
            f"{share(count['kept'], lasting):>22}{share(count['hidden'], lasting):>22}"
        )


def score_week(memory: Memory, week: dict[str, Any], *, show_failures: bool) -> list[tuple[str, Fate]]:
    name, items = week["id"], week["items"]
    versions = memory.list_pages(namespace=name, type="fact", include_superseded=True)
    fates = [(item["type"], fate(item, versions)) for item in items]
    listed: list[Page] = getattr(memory, "actions", lambda namespace: [])(namespace=name)
    faults = to_do_faults(items, versions, listed)
    still_open = sum(item["type"] == "todo_list" and not item["ended_in"] for item in items)
    print(
        f"{name}: {len(versions)} versions; open to-dos listed {'inexactly' if any(faults.values()) else 'exactly'}: "
        f"{still_open - len(faults['missing'])} of {still_open}, "
        f"with {len(faults['ended'])} that ended and {len(faults['other'])} other actions"
    )
    if show_failures:
        print(
            "".join(f"  to-do list, {fault}: {text}\n" for fault in faults for text in faults[fault]), end=""
        )
        for item, (kind, outcome) in zip(items, fates, strict=True):
            if outcome not in ("followed", "kept"):
                print(f"  {outcome}: {kind} {item['item']!r} in {item['turns']}, ended in {item['ended_in']}")
                for page in citing(item, versions):
                    print(f"    {page.slug}@{page.version} {page.status}: {page.content}")
    return fates


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="memora.jsonl.gz: a week a line")
    parser.add_argument("--show-failures", action="store_true", help="print each item that went wrong")
    parser.add_argument(
        "--latency",
        type=float,
        default=0,
        help="make each call last this many seconds: instant replies don't overlap, so all count as in sequence",
    )
    add_home_option(parser)
    add_choice_options(parser)
    add_model_options(parser)
    arguments = parser.parse_args()
    rows = {row["id"]: row for row in read_lines(arguments.data)}
    weeks = [rows[name] for name in choose(list(rows), arguments)]
    with workspace(arguments.home) as home, Memory(home, **model_settings(arguments)) as memory:
        capture(memory, conversations_of(weeks))
        with timing_calls(memory, arguments.latency) as spans:
            process(memory)
        print_fates(
            [
                each
                for week in weeks
                for each in score_week(memory, week, show_failures=arguments.show_failures)
            ]
        )
        print_cost(memory, [week["id"] for week in weeks])
    if spans:
        print(f"{calls_in_sequence(spans)} of this run's {len(spans)} calls ran in sequence")


if __name__ == "__main__":
    main()
