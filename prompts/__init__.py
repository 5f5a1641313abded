"""The prompts, kept as text files beside this loader."""

from functools import cache
from importlib.resources import files
from typing import Literal


@cache
def load_prompt(name: Literal["extract", "reminder", "reconcile", "answer"]) -> str:
    return files(__name__).joinpath(f"{name}.md").read_text(encoding="utf-8")
