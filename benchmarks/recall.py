"""Recall@10 of evidence turns through the whole default pipeline, beside plain BM25, for any set of conversations."""

import argparse
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.bm25 import BM25
from benchmarks.contenders import in_new_process
from benchmarks.conversations import (
    Conversations,
    add_choice_options,
    capture,
    choose,
    conversations_of,
    read_lines,
)
from benchmarks.models import add_model_options, model_settings, print_cost, process
from benchmarks.reporting import interval, print_lanes, search_arguments, searched_store, share, workspace
from erstwhile import Memory

Cited = Sequence[str | None]


def first_ten(cited: Iterable[str | None]) -> list[str]:
    return list(dict.fromkeys(turn for turn in cited if turn))[:10]


@dataclass(frozen=True)
class Question:
    namespace: str
    text: str
    evidence: frozenset[str]
    category: str
    outdated: frozenset[str] = frozenset()

    def recall(self, cited: Iterable[str | None]) -> float:
        return len(self.evidence.intersection(first_ten(cited))) / len(self.evidence)

    def puts_new_first(self, cited: Iterable[str | None]) -> bool:
        """Whether a turn of evidence is among the ten, and before any outdated one."""
        labelled = self.evidence | self.outdated
        return next((turn for turn in first_ten(cited) if turn in labelled), None) in self.evidence


DataSet = tuple[Conversations, list[Question]]


def load_lines(path: Path) -> DataSet:
    """A conversation a line, with its `id`, `turns` and `questions`."""
    rows = read_lines(path)
    return conversations_of(rows), [
        Question(
            row["id"],
            item["question"],
            frozenset(item["evidence"]),
            item["type"],
            frozenset(item.get("outdated", ())),
        )
        for row in rows
        for item in row["questions"]
    ]


def chosen_part(data: DataSet, arguments: argparse.Namespace) -> DataSet:
    conversations, questions = data
    chosen = {name: conversations[name] for name in choose(list(conversations), arguments)}
    return chosen, [question for question in questions if question.namespace in chosen]


def cited_by_memory(memory: Memory, questions: Sequence[Question], **options: Any) -> list[Cited]:
    return [
        [
            source.turn_id
            for hit in memory.query(question.text, namespace=question.namespace, **options)
            for source in hit.sources
        ]
        for question in questions
    ]


def cited_by_bm25(conversations: Conversations, questions: Sequence[Question]) -> list[Cited]:
    indexes = {
        name: BM25({turn["turn_id"]: f"{turn.get('name', '')} {turn['content']}" for turn in turns})
        for name, turns in conversations.items()
    }
    return [indexes[question.namespace].ranked(question.text) for question in questions]


def cited_by_mem0(python: str, conversations: Conversations, questions: Sequence[Question]) -> list[Cited]:
    with workspace() as home:
        in_new_process(python, "mem0", "capture", home, conversations)
        asked = [(question.text, question.namespace) for question in questions]
        return list(in_new_process(python, "mem0", "query", home, asked)["cited"])


def recalls(questions: Sequence[Question], cited: Sequence[Cited]) -> list[float]:
    return [question.recall(turns) for question, turns in zip(questions, cited, strict=True)]


def print_recall(questions: Sequence[Question], systems: dict[str, list[Cited]]) -> None:
    print(f"{'recall@10':<28}{'questions':>10}" + "".join(f"{name:>24}" for name in systems))
    scores = [recalls(questions, cited) for cited in systems.values()]
    for category in ["all", *sorted({question.category for question in questions})]:
        chosen = [n for n, question in enumerate(questions) if category in (question.category, "all")]
        cells = (interval([each[n] for n in chosen]) for each in scores)
        print(f"{category:<28}{len(chosen):>10}" + "".join(f"{cell:>24}" for cell in cells))
    if changed := [n for n, question in enumerate(questions) if question.outdated]:
        right = (sum(questions[n].puts_new_first(cited[n]) for n in changed) for cited in systems.values())
        print(f"{'new value before the old':<38}" + "".join(f"{share(n, len(changed)):>24}" for n in right))


def run(description: str | None, data_help: str, load: Callable[[Path], DataSet]) -> None:
    parser = search_arguments(description, data_help)
    parser.add_argument("--mem0", metavar="PYTHON", help="measure mem0 too, with this interpreter")
    add_choice_options(parser)
    add_model_options(parser)
    arguments = parser.parse_args()
    conversations, questions = chosen_part(load(arguments.data), arguments)
    with searched_store(arguments) as store, Memory(**store, **model_settings(arguments)) as memory:
        capture(memory, conversations)
        process(memory)

        def search() -> list[Cited]:
            return cited_by_memory(memory, questions, rerank=arguments.rerank)

        cited = search()
        systems = {"Erstwhile": cited, "plain BM25": cited_by_bm25(conversations, questions)}
        if arguments.mem0:
            systems["mem0"] = cited_by_mem0(arguments.mem0, conversations, questions)
        print_recall(questions, systems)
        print_cost(memory, conversations)
        if arguments.lanes:
            print_lanes(recalls(questions, cited), lambda: recalls(questions, search()))
