import re
import sys
from contextlib import closing
from pathlib import Path

import pytest

from erstwhile import Memory
from erstwhile.core.settings import Settings
from tests.support.assistant import Assistant
from tests.support.processes import python, run

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("example", sorted((ROOT / "examples").glob("with_*.py")), ids=lambda path: path.stem)
def test_each_frameworks_example_recalls_and_extracts(example, tmp_path):
    with closing(Assistant()) as host:
        endpoint = {
            "OPENAI_BASE_URL": host.url,
            "OPENAI_API_KEY": "scripted",
            "OPENAI_AGENTS_DISABLE_TRACING": "1",
        }
        assert "Noted." in run(sys.executable, example, env=endpoint, cwd=tmp_path).stdout
    assert "Where do we host?" in host.last_prompt and "Frankfurt" in host.last_prompt
    with Memory(tmp_path / "brain") as memory:
        assert memory.status(namespace="acme").turns == 4
        assert [page.kind for page in memory.list_pages(namespace="acme")] == ["decision"]


def test_the_quickstart_prints_the_decision_and_its_history(tmp_path):
    printed = run(sys.executable, ROOT / "examples" / "quickstart.py", cwd=tmp_path).stdout
    assert re.search(r"current.*\$55", printed) and re.search(r"superseded.*\$40", printed)


def test_the_readmes_program_prints_the_decision_and_its_history(tmp_path):
    [program] = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    current, superseded = python(program, cwd=tmp_path).stdout.splitlines()
    assert re.match(r"current.*\$55", current)
    assert re.match(r"superseded.*\$40", superseded)


def test_the_reference_lists_every_setting():
    reference = (ROOT / "docs" / "reference.md").read_text()
    assert [name for name in Settings.model_fields if f"`{name}`" not in reference] == []
