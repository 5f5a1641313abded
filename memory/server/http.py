"""Runs the HTTP server."""

import gc
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress

import uvicorn

from erstwhile.core.errors import InvalidInputError
from erstwhile.facade import Memory
from erstwhile.server.app import ServerOptions, build_app
from erstwhile.server.guard import is_loopback


def run_http(memory: Memory, options: ServerOptions, on_ready: Callable[[str], None]) -> None:
    keys = memory.keys()
    if not is_loopback(options.host) and all(key.revoked for key in keys):
        raise InvalidInputError(
            f"Refusing to serve on {options.host} without keys. Run `erstwhile key create --namespace NAME` first."
        )
    _raise_descriptor_limit()
    app, is_v6 = build_app(memory, options), ":" in options.host
    try:
        listener = socket.create_server(
            (options.host, options.port), family=socket.AF_INET6 if is_v6 else socket.AF_INET
        )
    except OSError as error:
        raise InvalidInputError(f"Can't listen on {options.host}:{options.port}: {error.strerror}.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    # No access log: its lines would hold slugs and queries.
    config = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,
        timeout_graceful_shutdown=10,
        timeout_keep_alive=75,
        ws="none",
    )
    # A request waits this long for the interpreter each time that it comes back from the database.
    sys.setswitchinterval(0.0005)
    gc.freeze()  # Or each full collection would stop every request to walk the libraries' objects.
    # uvicorn shuts down and then raises the signal again, which should unwind the stack, not kill us.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with listener, suppress(KeyboardInterrupt):
        on_ready(f"http://{f'[{options.host}]' if is_v6 else options.host}:{listener.getsockname()[1]}")
        uvicorn.Server(config).run([listener])


def _raise_descriptor_limit() -> None:
    """Chroma sizes its cache of collections by this limit."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError, OSError):
            resource.setrlimit(
                resource.RLIMIT_NOFILE, (max(soft, 10_240 if hard < 0 else min(hard, 10_240)), hard)
            )
