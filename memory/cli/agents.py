"""Claude Code's hook, and the commands that install it and the MCP server."""

import json
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import Argument, Option
from typer.core import TyperCommand

from erstwhile.cli import output
from erstwhile.cli.options import Home, Namespace

if TYPE_CHECKING:
    from erstwhile.integrations._installing.clients import Installation

commands = typer.Typer()
ClientName = Annotated[
    Literal["claude-code", "claude-desktop", "codex", "cursor", "gemini-cli", "vscode", "windsurf"],
    Argument(help="Claude Code gets the hook and the MCP server, and the others the server."),
]
Project = Annotated[Path, Option(exists=True, file_okay=False, help="The project's folder.")]
Local = Annotated[
    bool, Option("--local", help="Use .claude/settings.local.json, which isn't committed, for the hook.")
]
WithHook = Annotated[bool, Option("--hook/--no-hook", help="Include Claude Code's hook.")]
WithMcp = Annotated[bool, Option("--mcp/--no-mcp", help="Include the MCP server.")]
DryRun = Annotated[bool, Option("--dry-run", help="Print the files as they would be, and change nothing.")]


class NeverBlocking(TyperCommand):
    """A usage error's status is 2, on which Claude Code discards the prompt or keeps Claude from stopping."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except typer.TyperException as error:
            output.problem(message := f"The hook's command is wrong. {error}")
            print(json.dumps({"systemMessage": f"Erstwhile: {message}"}))
            raise typer.Exit from None


@commands.command(cls=NeverBlocking)
def hook(namespace: Namespace = None, home: Home = None) -> None:
    """Claude Code's hook, which `erstwhile install claude-code` sets up. It reads an event on standard input."""
    from erstwhile.integrations.claude_code import handle_hook

    if printed := handle_hook(sys.stdin.buffer.read(), home=home, namespace=namespace):
        sys.stdout.buffer.write(f"{printed}\n".encode(errors="replace"))  # Whatever the locale.


@commands.command()
def install(
    client: ClientName,
    namespace: Annotated[
        str | None,
        Option(
            "--namespace", "-n", help="Default: as installed before, or the name of the project's folder."
        ),
    ] = None,
    project: Project = Path(),
    command: Annotated[
        str | None, Option(help="How the client starts Erstwhile. Default: the full path of this one.")
    ] = None,
    local: Local = False,
    hook: WithHook = True,
    mcp: WithMcp = True,
    dry_run: DryRun = False,
    home: Annotated[Path | None, Option(envvar="ERSTWHILE_HOME", help="The data folder.")] = None,
) -> None:
    """Give an agent memory, by adding to its settings. All else in them is kept."""
    from erstwhile.integrations._installing.clients import Installation, Launch

    installation = Installation.of(client, project.resolve(), hook=hook, mcp=mcp, local=local)
    folder = home.expanduser().resolve().as_posix() if home else None
    launch = installation.completed(Launch(_program(command), namespace, folder))
    installation.set(launch)
    if _save(installation, dry_run):
        where = f"the namespace {launch.namespace!r}" if launch.namespace else "the global namespace"
        output.say(f"Memory goes to {where}. Restart {client}, and approve the change if it asks.")


@commands.command()
def uninstall(
    client: ClientName,
    project: Project = Path(),
    local: Local = False,
    hook: WithHook = True,
    mcp: WithMcp = True,
    dry_run: DryRun = False,
) -> None:
    """Take Erstwhile out of an agent's settings. What it remembers is kept."""
    from erstwhile.integrations._installing.clients import Installation

    installation = Installation.of(client, project.resolve(), hook=hook, mcp=mcp, local=local)
    installation.set(None)
    _save(installation, dry_run)


def _program(command: str | None) -> list[str]:
    """Clients start without the shell's PATH or virtual environment."""
    if command is None:
        return [Path(sys.executable).as_posix(), "-P", "-m", "erstwhile"]
    try:
        words = shlex.split(command)
    except ValueError:
        words = []
    if not words or Path(words[-1]).stem != "erstwhile":
        raise typer.BadParameter(
            "It must end with erstwhile, like 'uv run erstwhile'.", param_hint="--command"
        )
    return words


def _save(installation: "Installation", dry_run: bool) -> bool:
    if not (changed := installation.changed):
        output.note("Nothing needs changing.")
    for file in changed:
        if dry_run:
            output.note(f"{file.path} would be:")
            print(file.rendered(), end="")
        else:
            file.save()
            output.say(f"Updated {file.path}.")
    return bool(changed) and not dry_run
