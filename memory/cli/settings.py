"""Commands that show and change settings."""

import typer

from erstwhile.cli import output
from erstwhile.cli.options import Home, Json, Unused
from erstwhile.cli.output import say

commands = typer.Typer()
config_commands = typer.Typer(help="Show and change settings.")
commands.add_typer(config_commands, name="config")


@config_commands.callback(invoke_without_command=True)
def config(
    context: typer.Context, home: Home = None, as_json: Json = False, namespace: Unused = None
) -> None:
    if context.invoked_subcommand is None:
        list_settings(home, as_json)
    elif home:
        raise typer.BadParameter(f"Put --home after '{context.invoked_subcommand}'.")


@config_commands.command("list")
def list_settings(home: Home = None, as_json: Json = False, namespace: Unused = None) -> None:
    """Show every setting in force."""
    from erstwhile.core.settings import find_home, load_settings

    shown = {"home": str(find_home(home))} | load_settings(find_home(home), {}).shown()
    output.emit(shown, as_json, lambda _: output.table(("Setting", "Value"), list(shown.items()), ""))


@config_commands.command("get")
def get_setting(key: str, home: Home = None, as_json: Json = False, namespace: Unused = None) -> None:
    """Show one setting."""
    from erstwhile.core.settings import check_setting_name, find_home, load_settings

    check_setting_name(key)
    output.emit(
        load_settings(find_home(home), {}).shown()[key],
        as_json,
        lambda value: say("" if value is None else str(value)),
    )


@config_commands.command("set")
def set_setting(key: str, value: str, home: Home = None, namespace: Unused = None) -> None:
    """Save a setting, for every namespace, in the data folder's config.toml."""
    from erstwhile.core.settings import find_home, save_setting

    save_setting(find_home(home), key, value)
    output.note(f"Saved {key}." + " Run `erstwhile reindex` to use it." * (key == "embedding_model"))


@config_commands.command("unset")
def unset_setting(key: str, home: Home = None, namespace: Unused = None) -> None:
    """Return a setting to its default."""
    from erstwhile.core.settings import find_home, save_setting

    save_setting(find_home(home), key, None)
    output.note(f"Removed {key}.")
