"""Names for whoever holds a lease, by which another process on the machine can tell that it has died."""

import os
import secrets
import socket


def new_holder() -> str:
    return f"{socket.gethostname()} {os.getpid()} {secrets.token_hex(8)}"


def has_died(holder: str) -> bool:
    host, process, _ = holder.rsplit(" ", 2)
    if os.name != "posix" or host != socket.gethostname():
        return False
    try:
        os.kill(int(process), 0)
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return False
