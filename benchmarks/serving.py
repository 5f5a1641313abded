"""A server in a process of its own, and a client of it."""

import json
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, NamedTuple


class Reply(NamedTuple):
    status: int
    seconds: float
    body: bytes


@contextmanager
def served(home: Path) -> Iterator[str]:
    """The address of `erstwhile serve`, with its worker."""
    command = [sys.executable, "-m", "erstwhile", "serve", "--port", "0", "--home", str(home)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            yield re.findall(r"http://(\S+)", server.stderr.readline())[0]
        finally:
            server.terminate()


class Client:
    def __init__(self, address: str, namespace: str | None = None) -> None:
        self._connection = HTTPConnection(address, timeout=600)
        self._query = f"?namespace={namespace}" if namespace else ""

    def call(self, path: str, body: Any = None) -> Reply:
        """A GET unless there is a body, which is sent as JSON."""
        sent = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        began = time.perf_counter()
        self._connection.request(
            "GET" if sent is None else "POST", path + self._query, sent, {"Content-Type": "application/json"}
        )
        read = (response := self._connection.getresponse()).read()
        return Reply(response.status, time.perf_counter() - began, read)

    def status(self) -> Any:
        return json.loads(self.call("/v1/status").body)
