"""The command line: a thin adapter over Memory."""

import atexit
import gc
import logging
import os
import sys

from erstwhile.core.errors import ErstwhileError


def main() -> None:
    # Collecting garbage among freshly imported modules, and again at exit, is a quarter of a short command.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy's pool would start, and never be used.
    from erstwhile.cli.app import app
    from erstwhile.cli.output import problem

    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    logging.basicConfig(level=logging.WARNING, format="%(message)s", stream=sys.stderr)
    logging.getLogger("LiteLLM").setLevel(logging.CRITICAL)  # We report its failures ourselves.
    for stream in (sys.stdout, sys.stderr):
        if reconfigure := getattr(stream, "reconfigure", None):
            reconfigure(errors="backslashreplace")
    try:
        app(prog_name="erstwhile")
    except SystemExit as ending:
        # Options put before `hook` fail before that command can keep the status from blocking Claude Code.
        is_hook = "hook" in sys.argv and sys.argv[1].startswith("-")
        sys.exit(1 if ending.code == 2 and is_hook else ending.code)
    except (ErstwhileError, OSError) as error:
        problem(str(error))
        sys.exit(1)
    except Exception as error:
        if os.environ.get("ERSTWHILE_DEBUG"):
            raise
        problem(f"Unexpected {type(error).__name__}. This is a bug; ERSTWHILE_DEBUG=1 shows where.")
        sys.exit(1)
