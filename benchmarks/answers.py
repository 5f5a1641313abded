"""Are `ask`'s answers right? A model judges them, on LoCoMo's or Memora's questions, by the prompt in judge.md."""

import argparse
import json
import sys
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

from benchmarks import locomo
from benchmarks.conversations import (
    Conversations,
    add_choice_options,
    capture,
    choose,
    conversations_of,
    read_lines,
)
from benchmarks.models import add_model_options, concurrently, model_settings, print_cost, process
from benchmarks.reporting import add_home_option, interval, print_shares, share, workspace
from erstwhile import Answer, Memory, ModelError
from erstwhile.core.settings import Settings
from erstwhile.llm.client import ModelClient
from erstwhile.llm.meter import Meter
from erstwhile.llm.replies import Reply, ReplyPart

JUDGE_PROMPT = (Path(__file__).parent / "judge.md").read_text(encoding="utf-8")
UNANSWERABLE = "unanswerable"
_ABSTAINS = (
    "Does the response say that it has no answer, or that the question's premise is wrong, "
    "instead of answering the question as asked?"
)


@dataclass(frozen=True)
class Question:
    namespace: str
    category: str
    text: str
    checks: Sequence[tuple[str, str]]  # What to ask the judge, and "yes" or "no" for a right answer.
    as_of: str | None = None


@dataclass(frozen=True)
class Graded:
    question: Question
    response: str
    found: bool
    failed_checks: Sequence[str]


class Verdict(ReplyPart):
    reason: str = ""
    answer: Literal["yes", "no"]


class Verdicts(Reply):
    list_field = "verdicts"
    verdicts: list[Verdict]


def locomo_questions(name: str, sample: dict[str, Any]) -> Iterator[Question]:
    for item in sample["qa"]:
        if "answer" not in item:
            yield Question(name, UNANSWERABLE, item["question"], [(_ABSTAINS, "yes")])
        elif item["category"] != locomo.UNANSWERABLE:  # A few of those have an answer, so they test neither.
            check = f"Does the response give this answer: {item['answer']}"
            yield Question(name, f"category {item['category']}", item["question"], [(check, "yes")])


def load(path: Path) -> tuple[Conversations, list[Question]]:
    if path.suffix == ".json":
        samples = locomo.read_samples(path)
        return {name: locomo.messages_of(sample) for name, sample in samples.items()}, [
            question for name, sample in samples.items() for question in locomo_questions(name, sample)
        ]
    weeks = read_lines(path)
    return conversations_of(weeks), [
        Question(week["id"], item["type"], item["question"], item["checks"], item["asked_on"])
        for week in weeks
        for item in week["questions"]
    ]


def grade(judge: ModelClient, question: Question, answer: Answer) -> Graded:
    """The judge sees the checks, but not which verdicts are wanted. Finding no answer needs no judge."""
    checks = [check for check, _ in question.checks]
    if not answer.found:
        return Graded(question, answer.text, False, [] if question.category == UNANSWERABLE else checks)
    data = {"question": question.text, "response": answer.text, "checks": checks}
    verdicts = judge.ask(JUDGE_PROMPT, data, Verdicts, Meter()).verdicts
    if len(verdicts) != len(checks):
        raise ModelError(
            f"The judge gave {len(verdicts)} verdicts for the {len(checks)} checks of {question.text!r}."
        )
    failed = [
        f"{check} ({verdict.answer}: {verdict.reason})"
        for (check, wanted), verdict in zip(question.checks, verdicts, strict=True)
        if verdict.answer != wanted
    ]
    return Graded(question, answer.text, True, failed)


def print_scores(results: Sequence[Graded]) -> None:
    if answerable := [each for each in results if each.question.category != UNANSWERABLE]:
        print("Answers that pass every check:")
        print_shares(sorted((each.question.category, not each.failed_checks) for each in answerable))
        passed = [1 - len(each.failed_checks) / len(each.question.checks) for each in answerable]
        print(f"Share of a question's checks passed: {interval(passed)}")
        print(f"Found no answer: {share(sum(not each.found for each in answerable), len(answerable))}")
    if abstained := [not each.failed_checks for each in results if each.question.category == UNANSWERABLE]:
        print(f"Abstained where there is no answer: {share(sum(abstained), len(abstained))}")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="locomo10.json, or memora.jsonl.gz")
    parser.add_argument("--categories", nargs="+", help=f"such as 1, {UNANSWERABLE} or reasoning")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="ask only every Nth question")
    parser.add_argument("--show-failures", action="store_true", help="print each wrong answer")
    parser.add_argument("--save", type=Path, help="write every answer and its grade here, as JSON Lines")
    add_home_option(parser)
    add_choice_options(parser)
    add_model_options(parser, "answer", "judge")
    arguments = parser.parse_args()
    if not (arguments.model or arguments.judge_model):
        parser.error("a judge is needed: give --model or --judge-model")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    conversations, questions = load(arguments.data)
    conversations = {name: conversations[name] for name in choose(list(conversations), arguments)}
    questions = [
        question
        for question in questions
        if question.namespace in conversations
        and (not arguments.categories or question.category.split()[-1] in arguments.categories)
    ][:: arguments.every] or sys.exit("No question is left to ask.")
    judging = Settings(**model_settings(arguments, "judge"))
    judge = ModelClient(str(judging.model), judging)
    with workspace(arguments.home) as home:
        with Memory(home, **model_settings(arguments)) as memory:
            capture(memory, conversations)
            process(memory)
            print_cost(memory, conversations)
        with Memory(home, **model_settings(arguments, "answer")) as memory:
            print(f"Answers: {memory.config()['model'] or 'quotes, with no model'}; judge: {judge.model}")

            def ask(question: Question) -> Answer:
                return memory.ask(question.text, namespace=question.namespace, as_of=question.as_of)

            answers = concurrently(ask, questions, arguments.concurrency)
    if warned := [answer.warnings[0] for answer in answers if answer.warnings]:
        print(
            f"{len(warned)} answers came with a warning, and are judged as they are. The first: {warned[0]}"
        )
    try:
        results = concurrently(
            lambda pair: grade(judge, *pair), zip(questions, answers, strict=True), arguments.concurrency
        )
    except ModelError as error:
        sys.exit(f"Judging failed, so nothing was scored: {error}")
    if arguments.save:
        arguments.save.write_text("".join(f"{json.dumps(asdict(each))}\n" for each in results), "utf-8")
    for each in results if arguments.show_failures else ():
        if each.failed_checks:
            print(
                f"{each.question.namespace}, {each.question.category}: {each.question.text}\n  {each.response}"
            )
            print("".join(f"    - {check}\n" for check in each.failed_checks))
    print_scores(results)


if __name__ == "__main__":
    main()
