"""Commands that keep running, and the keys that guard them."""

import signal
import threading
from typing import Annotated

import typer
from typer import Option

from erstwhile.cli import output
from erstwhile.cli.options import AnyNamespace, Home, Json, Model, open_memory

commands = typer.Typer()
key_commands = typer.Typer(
    help="Keys that bind a client of the server to one namespace.", no_args_is_help=True
)
commands.add_typer(key_commands, name="key")
Pinned = Annotated[str | None, Option("--namespace", "-n", help="Serve only this namespace.")]


@commands.command()
def mcp(namespace: Pinned = None, model: Model = None, home: Home = None) -> None:
    """Serve MCP on standard input and output, extracting in the background."""
    from erstwhile.server.running import run_stdio

    with open_memory(home, model=model) as memory:
        run_stdio(memory, namespace)


@commands.command()
def serve(
    host: Annotated[str, Option(help="Any address but loopback needs a key to exist.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 picks a free one.")] = 8765,
    allow_host: Annotated[list[str] | None, Option(help="A name that clients reach this server by.")] = None,
    worker: Annotated[bool, Option(help="Extract and watch collections in this process.")] = True,
    namespace: Pinned = None,
    model: Model = None,
    home: Home = None,
) -> None:
    """Serve the web page, the REST API and MCP over HTTP."""
    from erstwhile.server.app import ServerOptions
    from erstwhile.server.http import run_http

    with open_memory(home, model=model) as memory:
        options = ServerOptions(host, port, tuple(allow_host or ()), namespace, worker)
        run_http(
            memory,
            options,
            lambda url: output.note(f"Serving {url}  (REST at /v1, MCP at /mcp). Ctrl-C stops.", "green"),
        )


@commands.command()
def worker(namespace: AnyNamespace = None, model: Model = None, home: Home = None) -> None:
    """Extract and index whatever falls due, until stopped."""
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    with open_memory(home, model=model) as memory:
        output.note("Working through the queue. Ctrl-C stops.")
        memory.work(stop, namespace=namespace)


@key_commands.command("create")
def create_key(
    namespace: Annotated[str, Option("--namespace", "-n", help="The one namespace that it opens.")],
    read_only: Annotated[bool, Option("--read-only", help="It can't change anything.")] = False,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """Make a key. From then on, every request for data needs one."""
    with open_memory(home) as memory:
        key = memory.create_key(namespace=namespace, read_only=read_only)
    output.emit(key, as_json, lambda _: print(key.secret))
    output.note(
        f"Key {key.id} opens {key.namespace}. It is shown only now; send it as 'Authorization: Bearer KEY'."
    )


@key_commands.command("list")
def list_keys(namespace: AnyNamespace = None, home: Home = None, as_json: Json = False) -> None:
    """List the keys, without their secrets."""
    with open_memory(home) as memory:
        keys = memory.keys(namespace=namespace)
    rows = [
        (
            k.id,
            k.namespace,
            "revoked" if k.revoked else "read" if k.read_only else "read, write",
            f"{k.created_at:%Y-%m-%d}",
        )
        for k in keys
    ]
    output.emit(
        keys, as_json, lambda _: output.table(("Id", "Namespace", "Access", "Created"), rows, "No keys.")
    )


@key_commands.command("revoke")
def revoke_key(key_id: str, home: Home = None, namespace: AnyNamespace = None) -> None:
    """Revoke a key, at once and on every server."""
    with open_memory(home) as memory:
        memory.revoke_key(key_id, namespace=namespace)
    output.note(f"Revoked {key_id}.")
