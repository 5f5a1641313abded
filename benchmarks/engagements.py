"""Who, when, and what is open: checks on months of meetings with a client."""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks import phrases
from benchmarks.conversations import add_choice_options, capture_session, choose, read_lines
from benchmarks.models import add_model_options, concurrently, model_settings, print_cost, process
from benchmarks.reporting import add_home_option, print_shares, workspace
from erstwhile import ErstwhileError, Memory

ENGAGEMENTS = Path(__file__).parent / "data" / "engagements.jsonl"
TYPES = ("about", "who", "true_on", "decided", "before", "open", "changed", "ask")
Check = dict[str, Any]


@dataclass(frozen=True)
class Checked:
    check: Check
    texts: Sequence[str]
    faults: Sequence[str]


def returned(memory: Memory, check: Check) -> list[str]:
    """The texts that a check is judged on."""
    name, question = check["namespace"], check.get("question", "")
    match check["type"]:
        case "about":
            return [page.content for page in memory.list_pages(about=check["name"], namespace=name)]
        case "who":
            return [hit.title for hit in memory.query(question, wing="people", namespace=name)[:1]]
        case "true_on":
            hits = memory.query(question, as_of=check["date"], types=["fact"], limit=3, namespace=name)
        case "decided":
            hits = memory.query(question, limit=1, namespace=name)
        case "before":
            hits = memory.query(question, include_superseded=True, limit=5, namespace=name)
        case "open":
            actions = memory.actions(
                owner=check["owner"], overdue=check["overdue"], as_of=check["today"], namespace=name
            )
            return [action.content for action in actions]
        case "changed":
            changes = memory.changes(since=check["since"], namespace=name)
            return [change.after.content for change in changes if change.before and change.after]
        case "ask":
            answer = memory.ask(question, namespace=name)
            print("".join(f"Warning: {warning}\n" for warning in answer.warnings), end="")
            return [answer.text]
        case other:
            raise ValueError(f"There is no check of type {other!r}.")
    return [hit.summary for hit in hits]


def run_check(memory: Memory, check: Check) -> Checked:
    try:
        texts = returned(memory, check)
    except ErstwhileError as error:  # Such as a name that memory doesn't know.
        return Checked(check, [], [str(error)])
    includes = [[check["name"]]] if check["type"] == "who" else check["includes"]
    return Checked(check, texts, phrases.faults(texts, includes, check.get("excludes", ())))


def print_failure(checked: Checked) -> None:
    labels = ("namespace", "type", "today", "includes", "excludes")
    asked = ", ".join(f"{key}={value!r}" for key, value in checked.check.items() if key not in labels)
    print(f"{checked.check['namespace']}, {checked.check['type']}: {asked}\n  {'; '.join(checked.faults)}")
    print("".join(f"    - {text}\n" for text in checked.texts))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", default=ENGAGEMENTS)
    parser.add_argument("--types", nargs="+", choices=TYPES, default=TYPES, help="run only these checks")
    parser.add_argument("--no-ask", action="store_true", help="skip the checks that call the model again")
    add_home_option(parser)
    add_choice_options(parser)
    add_model_options(parser)
    arguments = parser.parse_args()
    rows = {row["id"]: row for row in read_lines(arguments.data)}
    names = choose(list(rows), arguments)
    checks = [
        check | {"namespace": name, "today": rows[name]["today"]}
        for name in names
        for check in rows[name]["checks"]
        if check["type"] in arguments.types and not (arguments.no_ask and check["type"] == "ask")
    ]
    with workspace(arguments.home) as home, Memory(home, **model_settings(arguments)) as memory:
        for name in names:
            for session in rows[name]["sessions"]:
                capture_session(memory, session, session["id"], name)
        process(memory)
        print_cost(memory, names)
        results = concurrently(lambda check: run_check(memory, check), checks, arguments.concurrency)
    for checked in results:
        if checked.faults:
            print_failure(checked)
    print_shares([(checked.check["type"], not checked.faults) for checked in results])


if __name__ == "__main__":
    main()
