import re
import sys
from pathlib import Path

import pytest

from erstwhile import Memory
from erstwhile.core.settings import Settings
from tests.support.processes import python, run

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("example", sorted((ROOT / "examples").glob("*.py")), ids=lambda path: path.stem)
def test_each_example_runs_and_leaves_its_conversation_in_memory(example, model, tmp_path):
    endpoint = {
        "OPENAI_BASE_URL": model.url,
        "OPENAI_API_KEY": "scripted",
        "OPENAI_AGENTS_DISABLE_TRACING": "1",
    }
    assert run(sys.executable, example, env=endpoint, cwd=tmp_path).stdout
    with Memory(tmp_path / "brain") as memory:
        assert memory.status(namespace="acme").turns == 2


def test_the_readmes_program_prints_the_decision_and_its_history(tmp_path):
    [program] = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    current, superseded = python(program, cwd=tmp_path).stdout.splitlines()
    assert re.match(r"current.*\$55", current)
    assert re.match(r"superseded.*\$40", superseded)


def test_the_reference_lists_every_setting():
    reference = (ROOT / "docs" / "reference.md").read_text()
    assert [name for name in Settings.model_fields if f"`{name}`" not in reference] == []
