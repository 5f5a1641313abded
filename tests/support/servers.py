"""Real PostgreSQL and Chroma servers on loopback."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import psycopg
import pytest

from tests.support.processes import eventually


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def require(program, what):
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")
    return program


class Postgres:
    def __init__(self):
        initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
        self._bin = Path(require(initdb, "PostgreSQL")).resolve().parent
        self._folder, self._port = Path(tempfile.mkdtemp(prefix="erstwhile-pg-")), free_port()
        self._user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run("initdb", "--auth=trust", "--username=test", "--encoding=UTF8", "--no-sync")
        self.control("start")

    def control(self, action):
        options = f"-h 127.0.0.1 -p {self._port} -k {self._folder} -c fsync=off"
        self._run("pg_ctl", action, "--wait", "--mode=immediate", "-l", self._folder / "log", "-o", options)

    def new_database(self):
        name, server = f"test_{secrets.token_hex(6)}", f"postgresql://test@127.0.0.1:{self._port}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    def close(self):
        self.control("stop")
        shutil.rmtree(self._folder)

    def _run(self, program, *arguments):
        command = [self._bin / program, "-D", self._folder / "data", *arguments]
        subprocess.run(command, user=self._user, cwd=self._folder, check=True, capture_output=True)


class ChromaServer:
    def __init__(self, folder):
        self._port = free_port()
        self.url = f"http://127.0.0.1:{self._port}"
        self.start(folder)

    def start(self, folder):
        program = Path(sys.executable).with_name("chroma")
        command = [program, "run", "--path", folder, "--host", "127.0.0.1", "--port", str(self._port)]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        eventually(self._is_listening)

    def close(self):
        self.process.kill()
        self.process.wait()

    def _is_listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self._port)) == 0
