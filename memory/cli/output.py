"""Printing. Data goes to stdout and all else to stderr, and stored text is never read as markup."""

import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

import typer

from erstwhile.core.text import clean, counted

if TYPE_CHECKING:
    from rich.console import Console

    from erstwhile import Memory
    from erstwhile.core.models.processing import Progress

T = TypeVar("T")


@cache
def console(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    is_terminal = (sys.stderr if stderr else sys.stdout).isatty()
    # Piped text keeps its lines whole, for grep.
    return Console(
        stderr=stderr, markup=False, highlight=False, emoji=False, width=None if is_terminal else 100_000
    )


def say(text: str = "", style: str | None = None) -> None:
    console().print(clean(text), style=style)


def line(*parts: tuple[str, str], lead: str = "") -> None:
    """Styled text whose wrapped lines keep the indent."""
    from rich.text import Text

    text = Text.assemble(*((clean(words), style) for words, style in parts))
    for row in text.wrap(console(), max(20, console().width - len(lead))):
        row.rstrip()
        console().print(Text(lead, "dim") + row)


def note(text: str, style: str = "dim") -> None:
    console(stderr=True).print(clean(text), style=style)


def problem(text: str) -> None:
    note(f"Error: {text}", "red")


def note_if_unknown(memory: "Memory", namespace: str | None) -> None:
    """A mistyped folder or namespace would otherwise pass for an empty one."""
    if not memory.namespaces(namespace=namespace):
        what = f"There is no namespace {namespace!r}" if namespace else "Nothing is stored"
        note(f"{what} in {memory.home}.", "yellow")


def note_pending(turns: int) -> None:
    if turns:
        note(f"{counted(turns, 'turn')} await extraction; `erstwhile process` runs it.")


def finish(errors: Sequence[str], warnings: Iterable[str] = ()) -> None:
    """Reports what went wrong, and exits with 1 if anything failed."""
    for warning in warnings:
        note(warning, "yellow")
    for error in errors:
        problem(error)
    if errors:
        raise typer.Exit(1)


def emit(value: T, as_json: bool, show: Callable[[T], object]) -> None:
    if not as_json:
        show(value)
        return
    from pydantic_core import to_jsonable_python

    is_utf8 = (sys.stdout.encoding or "").lower().startswith("utf")
    text = json.dumps(to_jsonable_python(value), indent=2, ensure_ascii=not is_utf8)
    print(re.sub("[\x7f-\x9f]", lambda control: f"\\u{ord(control[0]):04x}", text))


def table(headers: Sequence[str], rows: Sequence[Sequence[Any]], if_empty: str) -> None:
    from rich.table import Table

    if not rows:
        note(if_empty)
        return
    grid = Table(box=None, header_style="bold", pad_edge=False, show_header=any(headers))
    for header in headers:
        grid.add_column(header, overflow="fold")
    for row in rows:
        grid.add_row(*(clean("" if cell is None else str(cell)) for cell in row))
    console().print(grid)


@contextmanager
def progress() -> Iterator[Callable[["Progress"], None] | None]:
    """A bar for each stage of long work, on a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.progress import Progress as Bars

    with Bars(console=console(stderr=True), transient=True) as bars:
        tasks: dict[str, Any] = {}

        def update(state: "Progress") -> None:
            if state.stage not in tasks:
                tasks[state.stage] = bars.add_task(state.stage.capitalize())
            bars.update(tasks[state.stage], completed=state.done, total=state.total)

        yield update
