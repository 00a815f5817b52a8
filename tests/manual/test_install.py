"""A wheel and a git URL each give a working command, away from the checkout."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from shatterproof.cli.app import build
from shatterproof.cli.registry import COMMANDS

from support.example_files import write_example_files

ROOT = Path(__file__).parents[2]
RACE = """
import shatterproof
scores = lambda name, items: [name == "good"] * len(items)
print(shatterproof.race(["good", "bad"], scores, range(100)).contenders)
"""


def run(*arguments, status=0, **options):
    done = subprocess.run(arguments, capture_output=True, text=True, check=False, **options)
    assert done.returncode == status, (arguments, done.stderr)
    return done


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_every_command_runs_from_a_clean_install(source, tmp_path, monkeypatch):
    # Either would let the checkout, or its compiled kernels, stand in for what was installed.
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    tools = tmp_path / "venv" / "bin"
    run(sys.executable, "-m", "venv", tools.parent)
    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run(tools / "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT)
        (package,) = tmp_path.glob("*.whl")
    run(tools / "pip", "install", package)
    write_example_files(tmp_path)
    first = run(tools / "shatterproof", "certify", "--example", "breast-cancer", cwd=tmp_path)
    assert "New rows" in first.stdout
    build()
    notes = ""
    for command in sorted(COMMANDS, key=lambda command: command.position):
        done = run(tools / "shatterproof", *shlex.split(command.example), cwd=tmp_path)
        assert done.stdout
        notes += done.stderr
    assert "Compiling" in notes
    run(tools / "python", ROOT / "examples" / "tables.py", cwd=tmp_path)
    for line in re.findall(r"^\$ shatterproof (.*)", (ROOT / "README.md").read_text(), re.M):
        status = int("--margin" in line)
        run(tools / "shatterproof", *shlex.split(line), cwd=tmp_path, status=status)
    assert "FAIL" in (tmp_path / "gate.html").read_text()
    assert run(tools / "python", "-c", RACE, cwd=tmp_path).stdout == "('good',)\n"
    page = ["plan", "--class", "stump", "--epsilon", "0.1", "--report", "plan.html"]
    run(tools / "shatterproof", *page, cwd=tmp_path)
    assert (
        "<svg" in (tmp_path / "plan.html").read_text()
        or "<img" in (tmp_path / "plan.html").read_text()
    )


@pytest.mark.thorough
def test_it_runs_where_no_cache_can_be_written(tmp_path):
    # Numba is left with one place for its cache, and that place lies beneath a file.
    (tmp_path / "file").touch()
    nowhere = {
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
        "NUMBA_CACHE_DIR": str(tmp_path / "file" / "cache"),
    }
    (tmp_path / "rows.csv").write_text("x,y\n1,0\n2,1\n3,0\n")
    command = ["certify", tmp_path / "rows.csv", "--label", "y", "--class", "interval"]
    done = run(sys.executable, "-m", "shatterproof", *command, env=os.environ | nowhere)
    assert "1 if 2 <= x <= 2" in done.stdout
    assert "Compiling" in done.stderr
