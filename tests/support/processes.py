"""Runs the product as users do: in processes of its own."""

import json
import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

ERSTWHILE = str(Path(sys.executable).with_name("erstwhile"))


def eventually(condition, seconds=90):
    """The deadline only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.05)
    return value


def run(*command, env=None, status=0, **options):
    done = subprocess.run(
        [str(part) for part in command],
        env=os.environ | (env or {}),
        capture_output=True,
        text=True,
        timeout=600,
        check=False,
        **options,
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stdout + done.stderr
    return done


def erstwhile(*arguments, **options):
    return run(ERSTWHILE, *arguments, **options)


def erstwhile_json(*arguments, **options):
    return json.loads(erstwhile(*arguments, "--json", **options).stdout)


def python(code, *arguments, **options):
    return run(sys.executable, "-c", code, *arguments, **options)


@contextmanager
def started(*command, env=None, **options):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(
        [str(part) for part in command], env=os.environ | (env or {}), text=True, **pipes | options
    ) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def serving(*arguments, env=None):
    """Yields the process of `erstwhile serve`, with its address as `url`."""
    with started(ERSTWHILE, "serve", "--port", "0", *arguments, env=env) as process:
        line = process.stderr.readline()
        address = re.search(r"http://\S+", line)
        assert address, line + process.stderr.read()
        process.url = address[0]
        yield process


def environment_of(settings):
    return {f"ERSTWHILE_{name.upper()}": str(value) for name, value in settings.items()}
