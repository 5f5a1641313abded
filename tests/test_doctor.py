import os
import shutil
import time

import pytest

from erstwhile import Memory
from erstwhile.index import vector_index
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


def test_a_copy_that_lost_its_files_times_is_sound(home, tmp_path, monkeypatch):
    monkeypatch.setattr(vector_index, "EXACT_UP_TO", 0)
    with Memory() as memory:
        for name in ("kept", "erased"):
            memory.remember("Our puppy needs a vaccination.", namespace=name)
        memory.process()
    copy = shutil.copytree(home, tmp_path / "copy", copy_function=shutil.copy)
    for file in copy.glob("chroma/*/*/*"):  # As if they were copied last.
        os.utime(file, (time.time() + 1,) * 2)
    with Memory(copy) as memory:
        assert memory.doctor() == []
        memory.erase(namespace="erased")
        assert memory.doctor() == []
        assert "puppy" in memory.query("dog vet", mode="semantic", namespace="kept")[0].summary
        assert memory.doctor() == []


@pytest.mark.parametrize("meanwhile", ["write", "erase"])
def test_what_others_do_during_the_check_is_no_problem(local, monkeypatch, meanwhile):
    local.remember("Lunch is at noon.", slug="facts/lunch")
    local.process()
    chroma = local._services.index.chroma

    def numbers(epoch, read=chroma.numbers):
        local.remember("Tea is at four.") if meanwhile == "write" else local.erase(namespace="@global")
        local.process()
        return read(epoch)

    monkeypatch.setattr(chroma, "numbers", numbers)
    assert local.doctor() == []


@pytest.mark.parametrize(
    ("damage", "check"),
    [
        ("UPDATE entities SET merged_into = 3 - id, merged_via = 3 - id", "entities"),
        ("UPDATE entities SET merged_into = 99 WHERE merged_into", "entities"),
        ("UPDATE entities SET merged_via = id WHERE merged_into", "entities"),
        ("DELETE FROM entity_names", "entities"),
        ("UPDATE subjects SET entity_id = entity_id + 90 WHERE version_id = 1", "entities"),
        ("UPDATE versions SET owner_id = 99 WHERE state = 'open'", "entities"),
        ("UPDATE versions SET state = NULL", "chains"),
        ("UPDATE versions SET valid_to = NULL", "chains"),
        ("UPDATE passages SET valid_to = 5", "keywords"),
    ],
)
def test_damage_to_entities_actions_and_validity_is_repaired(local, home, damage, check):
    local.remember("Dana works from Lisbon.", about="people/Dana Whitfield", valid_to="2099-06-30")
    local.remember("Book the audit.", owner="Dee")
    local.merge("Dana", "Dee")
    assert local.doctor() == []
    sql(home, damage)
    assert check in {problem.check for problem in local.doctor()}
    assert all(problem.fixed for problem in local.doctor(fix=True))
    assert (local.doctor(), len(local.actions()), len(local.search("Lisbon"))) == ([], 1, 1)
    assert local.list_pages(about="Dana")
