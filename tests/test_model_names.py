import re
from pathlib import Path

from erstwhile.llm.library import listing_of
from erstwhile.llm.retirement import retirement_notice

ROOT = Path(__file__).parents[1]
NAME = re.compile(r"\b(?:claude-(?:sonnet|haiku|opus)|gpt-\d|gemini-\d)[\w.-]*\w")


def test_no_model_that_we_recommend_has_a_last_day():
    patterns = ("README.md", "docs/*.md", "examples/*.py", "memory/cli/*.py")
    files = [file for pattern in patterns for file in ROOT.glob(pattern)]
    names = {name for file in files for name in NAME.findall(file.read_text())}
    assert names
    assert [name for name in names if not listing_of(name) or retirement_notice(name)] == []
