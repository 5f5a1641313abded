"""The benchmarks score as docs/benchmarks.md says, on tiny invented data."""

import argparse
import json
from contextlib import closing
from types import SimpleNamespace

import pytest

from benchmarks import answers, coding, engagements, memora, phrases, realtalk, recall, revisions
from benchmarks.bm25 import BM25
from benchmarks.conversations import add_choice_options, choose
from benchmarks.models import add_model_options, calls_in_sequence, model_settings
from tests.support.model import Reply, ScriptedModel


def version(turn="t1", status="current", state=None, slug="a", content=""):
    sources = [SimpleNamespace(turn_id=turn)]
    return SimpleNamespace(sources=sources, status=status, state=state, slug=slug, content=content)


def item(turn="t1", ended_in=None):
    return {"type": "todo_list", "item": f"task of {turn}", "turns": [turn], "ended_in": ended_in}


def parsed(add_options, line, *roles):
    parser = argparse.ArgumentParser()
    add_options(parser, *roles)
    return parser.parse_args(line.split())


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """Runs a benchmark on a file of rows, and returns what it printed, with single spaces."""

    def run_main(main, rows, *options, name="data.jsonl"):
        (tmp_path / name).write_text("\n".join(map(json.dumps, rows)))
        monkeypatch.setattr("sys.argv", ["benchmark", str(tmp_path / name), *options])
        main()
        return " ".join(capsys.readouterr().out.split())

    return run_main


def test_recall_counts_the_first_ten_distinct_turns():
    question = recall.Question("chat", "?", frozenset({"9", "10"}), "1")
    assert question.recall([None, "0", "0", *map(str, range(20))]) == 0.5


@pytest.mark.parametrize(
    ("cited", "is_right"),
    [(["x", "new", "old"], True), (["new"], True), (["old", "new"], False), ([*"0123456789", "new"], False)],
)
def test_a_new_value_must_be_among_the_ten_and_before_the_old(cited, is_right):
    question = recall.Question("chat", "?", frozenset({"new"}), "update", frozenset({"old"}))
    assert question.puts_new_first(cited) is is_right


def test_bm25_prefers_rare_words_and_short_turns():
    turns = {
        "long": "the kiln was fired on a wet day",
        "short": "the kilns",
        "common": "the day",
        "no": "glaze",
    }
    assert BM25(turns).ranked("The kiln?") == ["short", "long", "common"]


@pytest.mark.parametrize(
    ("versions", "if_ended", "if_lasting"),
    [
        ([version(turn="other")], "unrecorded", "missed"),
        ([version()], "stale", "kept"),
        ([version(state="open")], "stale", "kept"),
        ([version(state="done")], "followed", "hidden"),
        ([version(status="superseded")], "followed", "hidden"),
        ([version(status="superseded"), version()], "followed", "kept"),
    ],
)
def test_an_items_fate_follows_from_the_versions_that_cite_it(versions, if_ended, if_lasting):
    assert memora.fate(item(ended_in="s2"), versions) == if_ended
    assert memora.fate(item(), versions) == if_lasting


def test_open_to_dos_are_matched_one_to_one_through_any_version():
    items = [item("t1"), item("t2"), item("t3", ended_in="s9"), item("t4", ended_in="s9")]
    listed = [version("t7", slug="postponed"), version("t3", slug="stale"), version("t8", content="Stray")]
    versions = [version("t1", "superseded", slug="postponed"), version("t4", slug="closed"), *listed]
    faults = memora.to_do_faults(items, versions, listed)
    assert faults == {"missing": ["task of t2"], "ended": ["task of t3"], "other": ["Stray"]}


@pytest.mark.parametrize(
    ("current", "replaced", "passes_and_hides"),
    [
        (["Port 81"], ["port 70"], (True, False)),
        (["Port 81, not 70"], [], (True, False)),
        (["Port 81"], [], (False, False)),
        (["Port 81", "Port 70"], [], (False, False)),
        (["Port 81", "Port 99"], ["Port 70"], (False, False)),
        (["Port 70"], ["Port 81"], (False, True)),
    ],
)
def test_a_revision_passes_only_with_the_old_value_in_history(current, replaced, passes_and_hides):
    case = {"current": ["port 81"], "retired": ["70"], "never": ["99"]}
    versions = [version(content=text) for text in current]
    versions += [version(content=text, status="superseded") for text in replaced]
    assert revisions.judge(case, current, versions) == passes_and_hides


def test_texts_need_a_phrase_of_each_group_and_none_that_is_excluded():
    texts = ["Ada runs the KILN.", "She was a baker."]
    assert phrases.faults(texts, [["oven", "kiln"], ["baker"]], ["pilot"]) == []
    assert phrases.faults(texts, [["kiln"], ["glaze"]], ["Baker"]) == ["lacks 'glaze'", "has 'Baker'"]


@pytest.mark.parametrize(
    ("hits", "passes"),
    [
        (["x", "a lock timed out", "dns"], True),
        (["a lock", "timed out"], False),
        (["dns", "lock timed out"], False),
    ],
)
def test_a_coding_answer_stands_in_one_hit_and_the_first_is_not_outdated(hits, passes):
    assert (not coding.faults({"includes": [["lock"], ["timed out"]], "outdated": ["DNS"]}, hits)) is passes


def test_calls_that_overlap_are_not_in_sequence():
    assert calls_in_sequence([(0, 9), (0, 1), (0.5, 1.5), (2, 3), (3, 4)]) == 3


@pytest.mark.parametrize(
    ("line", "chosen"), [("", "abcde"), ("--part tune", "ace"), ("--part check", "bd"), ("--only 4 a", "ad")]
)
def test_the_split_is_fixed_by_place_in_the_file(line, chosen):
    assert choose(list("abcde"), parsed(add_choice_options, line)) == list(chosen)


def test_a_key_never_follows_a_role_to_another_endpoint():
    line = "--model a --api-base https://a.example --api-key k --judge-model b --answer-api-base https://c.example"
    arguments = parsed(add_model_options, line, "answer", "judge")
    chosen = [tuple(model_settings(arguments, role).values())[:3] for role in (None, "judge", "answer")]
    assert chosen == [("a", "https://a.example", "k"), ("b", None, None), ("a", "https://c.example", None)]


def turns_of(*texts):
    return [
        {"session_id": "s", "role": "user", "turn_id": f"t{n}", "content": text, "timestamp": f"2025-03-0{n}"}
        for n, text in enumerate(texts, 1)
    ]


def test_recall_runs_on_a_kept_store_with_the_same_result(run, home):
    questions = [{"question": "Where is the kiln?", "type": "place", "evidence": ["t1", "absent"]}]
    rows = [{"id": "chat", "turns": turns_of("The kiln is in the barn.", "Nice."), "questions": questions}]
    first, second = (run(realtalk.main, rows, "--home", str(home)) for _ in range(2))
    assert "place 1 0.500 [0.500, 0.500] 0.500" in first
    assert first == second


def test_an_engagement_reports_each_failed_check_with_what_came_back(run):
    session = {
        "id": "s",
        "at": "2025-03-01",
        "turns": [{"role": "user", "content": "We chose the gas kiln."}],
    }
    checks = [
        {"type": "decided", "question": "which kiln?", "includes": [[fuel]]} for fuel in ("gas", "wood")
    ]
    printed = run(
        engagements.main, [{"id": "pots", "today": "2025-04-01", "sessions": [session], "checks": checks}]
    )
    assert "lacks 'wood' - We chose the gas kiln. decided 1 of 2" in printed


def test_answers_are_judged_at_their_own_endpoint_without_the_wanted_verdicts(run, model):
    checks = [["Does it say barn?", "yes"], ["Does it say shed?", "no"]]
    questions = [
        {"type": kind, "question": "Where is the kiln?", "asked_on": "2025-03-09", "checks": checks[::order]}
        for kind, order in (("right", 1), ("wrong", -1))
    ]
    rows = [{"id": "week", "turns": turns_of("The kiln is in the barn."), "questions": questions}]
    model.intercept = lambda request: {"found": True, "answer": "In the barn. [1]"}
    with closing(ScriptedModel()) as judge:
        judge.intercept = lambda request: Reply({"verdicts": [{"answer": "yes"}, {"answer": "no"}]})
        options = f"--answer-model openai/a --answer-api-base {model.url} --judge-model openai/j"
        printed = run(answers.main, rows, *options.split(), "--judge-api-base", judge.url)
    assert "right 1 of 1, 1.000 wrong 0 of 1" in printed
    seen = [json.loads(request["data"]) for request in judge.requests]
    assert [sorted(each["checks"]) for each in seen] == [["Does it say barn?", "Does it say shed?"]] * 2
    assert all("In the barn." in each["response"] for each in seen)


def test_finding_no_answer_is_right_only_where_there_is_none():
    qa = [{"question": "?", "category": 5}, {"question": "?", "category": 2, "answer": 2021}]
    nothing = SimpleNamespace(found=False, text="No answer.")
    graded = [
        answers.grade(None, question, nothing) for question in answers.locomo_questions("c", {"qa": qa})
    ]
    assert [bool(each.failed_checks) for each in graded] == [False, True]
