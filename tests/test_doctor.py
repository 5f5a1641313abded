import shutil

import pytest

from erstwhile import Memory
from tests.support.processes import erstwhile
from tests.support.stores import say, sql


@pytest.fixture
def store(local):
    say(local, "We'll charge $40 a seat.")
    say(local, "Change of plan: $55 a seat.")
    return local


@pytest.mark.parametrize(
    ("damage", "check"),
    [
        ("UPDATE versions SET valid_to = NULL", "chains"),
        ("UPDATE versions SET valid_to = 5 WHERE status = 'current'", "chains"),
        ("UPDATE citations SET quote = 'Never said'", "quotes"),
        ("DELETE FROM citations", "quotes"),
        ("DELETE FROM postings WHERE term = 'seat'", "keywords"),
        ("DELETE FROM passages WHERE seq = 0", "keywords"),
        ("DELETE FROM vectors WHERE seq = 1", "vectors"),
        ("UPDATE vectors SET vector = x'00' WHERE seq = 1", "vectors"),
    ],
)
def test_damage_is_named_and_repaired(store, home, damage, check):
    assert store.doctor() == []
    sql(home, damage)
    problems = store.doctor()
    assert check in {problem.check for problem in problems}
    assert store.doctor() == problems
    assert all(problem.fixed for problem in store.doctor(fix=True))
    assert store.doctor() == []
    assert "$55" in store.query("price of a seat")[0].summary


def test_the_command_fails_until_all_is_fixed(store, home):
    home.chmod(0o755)
    assert "Other users" in erstwhile("doctor", status=1).stdout
    assert "Fixed" in erstwhile("doctor", "--fix").stdout
    assert "sound" in erstwhile("doctor").stdout


def test_a_file_that_is_no_database_gets_a_plain_message(home):
    home.mkdir()
    (home / "erstwhile.db").write_bytes(b"junk" * 1000)
    assert "not a database" in erstwhile("doctor", status=1).stderr
    assert (home / "erstwhile.db").read_bytes() == b"junk" * 1000


def test_vectors_that_chroma_lost_are_a_problem_and_those_it_awaits_are_not(home):
    with Memory() as memory:
        memory.remember("Lunch is at noon.")
        memory.query("lunch")
        assert memory.doctor() == []
        memory.process()
    shutil.rmtree(home / "chroma")
    with Memory() as memory:
        assert [(problem.check, problem.fixed) for problem in memory.doctor(fix=True)] == [("vectors", True)]
