import os
import shutil
import sys
from pathlib import Path

from tests.support.processes import run

ROOT = Path(__file__).parents[1]


def test_the_wheel_runs_the_demo_beside_an_apps_own_memory_and_prompts(tmp_path):
    source, site, app = (tmp_path / name for name in ("source", "site", "app"))
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__"))
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--no-build-isolation", "--target", site, source)
    shipped = {file.name for file in (site / "erstwhile").rglob("*") if file.is_file()}
    written = {
        file.name for top in ("memory", "extractors", "prompts") for file in (source / top).rglob("*.*")
    }
    assert written <= shipped

    app.mkdir()
    for name in ("memory.py", "prompts.py", "extractors.py"):
        (app / name).write_text("raise RuntimeError('the app has its own')")
    options = {"cwd": app, "env": {"PYTHONPATH": os.fspath(site)}}
    assert (
        str(site)
        in run(sys.executable, "-c", "import erstwhile; print(erstwhile.__file__)", **options).stdout
    )
    assert "$55" in run(sys.executable, "-m", "erstwhile", "demo", **options).stdout
