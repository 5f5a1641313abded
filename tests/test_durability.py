import os
import subprocess
import sys
from pathlib import Path

import pytest

from erstwhile import Memory
from tests.support.processes import python, run
from tests.support.stores import say

_FILL_THE_DISK = """
import resource, signal
from erstwhile import Memory, StorageError
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
with Memory() as memory:
    memory.query("loads the model")
    resource.setrlimit(resource.RLIMIT_FSIZE, (600_000, resource.RLIM_INFINITY))
    try:
        for number in range(10_000):
            memory.add_turn("call", "user", f"Walrus {number} " * 200)
    except StorageError as error:
        assert "was not made" in str(error)
    assert memory.query("walrus")
    resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    memory.add_turn("call", "user", "There is room again.")
    print(number + 1)
"""
_WITHOUT_WRITE_ACCESS = """
import ctypes, os, sys
if os.geteuid() == 0:  # Root ignores permissions until it gives up its capabilities.
    assert ctypes.CDLL(None).capset((ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()) == 0
from erstwhile.cli import main
main()
"""
_MANY_NAMESPACES = """
import resource
resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))
from erstwhile import Memory
from erstwhile.index import vector_index
vector_index.EXACT_UP_TO = 0  # Or namespaces this small would be searched without Chroma.
with Memory() as memory:
    for number in range(300):
        memory.remember(f"Our puppy {number} needs a vaccination.", namespace=f"client-{number}")
    assert memory.process().errors == []
    for number in range(300):
        results = memory.query("dog vet", mode="semantic", namespace=f"client-{number}")
        assert ([hit.summary.split()[2] for hit in results], results.degraded) == ([str(number)], False)
    print(memory.doctor())
"""


def test_killed_writers_lose_nothing_that_they_acknowledged():
    report = run(
        sys.executable, "-m", "benchmarks.crash", "--kills", "22", cwd=Path(__file__).parents[1]
    ).stdout
    assert all(
        f"inside {what}" in report for what in ("a Chroma write", "a migration", "a merge", "an erasure")
    )
    assert "turns missing: 0" in report


def test_a_full_disk_refuses_the_write_and_keeps_the_rest(local):
    acknowledged = int(python(_FILL_THE_DISK).stdout)
    assert 1 < len(local.turns("call")) == acknowledged < 10_000
    assert (local.process().errors, local.doctor()) == ([], [])


@pytest.mark.skipif(os.geteuid() == 0 and sys.platform != "linux", reason="root can write anywhere")
def test_a_read_only_folder_can_be_searched_and_refuses_writes_plainly(home):
    with Memory() as memory:
        say(memory, "We decided to use Rust.")
    subprocess.run(["chmod", "-R", "a-w", home], check=True)
    try:
        for command in ("search", "query", "grep"):
            assert "Rust" in python(_WITHOUT_WRITE_ACCESS, command, "Rust").stdout
        assert "readonly" in python(_WITHOUT_WRITE_ACCESS, "remember", "More.", status=1).stderr
    finally:
        subprocess.run(["chmod", "-R", "u+w", home], check=True)


def test_three_hundred_namespaces_work_with_few_descriptors():
    assert python(_MANY_NAMESPACES).stdout == "[]\n"
