"""Faults of the machine: one line, and a status that no result has."""

import gc
import os
import signal
import stat
import subprocess
import sys

import pytest

from shatterproof.cli import progress
from shatterproof.readers.tables import tables


@pytest.fixture
def loans(tmp_path):
    rows = "".join(
        f"{row + row * row % 97 / 100},{row**3 % 211 / 10},{int(row > 90)}\n" for row in range(200)
    )
    (tmp_path / "loans.csv").write_text("income,debt,late\n" + rows)
    return tmp_path / "loans.csv"


@pytest.mark.parametrize(
    ("fault", "status", "said"),
    [
        (KeyboardInterrupt, 130, "interrupted"),
        (MemoryError, 3, "out of memory"),
        (ZeroDivisionError("a bug\nof ours"), 3, "SHATTERPROOF_TRACEBACK"),
    ],
)
def test_a_fault_gets_one_line(fault, status, said, cli, loans, monkeypatch):
    def fail(*_, **__):
        raise fault

    monkeypatch.delenv("SHATTERPROOF_TRACEBACK")
    monkeypatch.setattr(tables, "read_table", fail)
    run = cli("certify", loans, "--label", "late")
    assert (run.status, run.out, run.err.count("\n")) == (status, "", 1)
    assert said in run.err


def test_ctrl_c_spares_existing_files_and_writes_new_ones(cli, loans, tmp_path, monkeypatch):
    def press_once(_line, text):
        if text.startswith("auto") and presses:
            signal.raise_signal(presses.pop())

    presses, old = [signal.SIGINT], tmp_path / "rule.json"
    old.write_text("last week's")
    monkeypatch.setattr(progress.ProgressLine, "show", press_once)
    run = cli("certify", loans, "--label", "late", "--save", old, "--sql", tmp_path / "rule.sql")
    assert (run.status, old.read_text()) == (130, "last week's")
    assert "rule.interrupted-1.json" in run.err
    assert cli("verify", tmp_path / "rule.interrupted-1.json").status == 0
    assert "CASE" in (tmp_path / "rule.sql").read_text()
    assert cli("certify", loans, "--label", "late", "--save", old).status == 0
    assert cli("verify", old).status == 0


def test_files_get_the_usual_permissions_or_keep_their_own(cli, loans, tmp_path):
    new, private = tmp_path / "rule.sql", tmp_path / "rule.json"
    private.touch(0o600)
    cli("certify", loans, "--label", "late", "--class", "stump", "--save", private, "--sql", new)
    assert new.stat().st_mode == loans.stat().st_mode
    assert stat.S_IMODE(private.stat().st_mode) == 0o600
    assert private.stat().st_size


@pytest.mark.parametrize("days", [("2020-01-05", "9999-12-31"), ("0001-01-01", "2020-01-05")])
@pytest.mark.parametrize(
    "command", ["certify --label y --class stump", "band --column due", "discrepancy --class box"]
)
def test_dates_at_the_ends_of_the_calendar_are_drawn(command, days, cli, tmp_path):
    table = tmp_path / "due.csv"
    table.write_text("due,y\n" + f"{days[0]},0\n{days[1]},1\n" * 15)
    name, *options = command.split()
    options += ["--against", table] if name == "discrepancy" else []
    assert cli(name, table, *options, "--plot", tmp_path / "a.svg").status == 0
    assert "<svg" in (tmp_path / "a.svg").read_text()


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full and ulimit")
@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("{} > /dev/full", 3),
        ("{} >&-", 2),
        ("ulimit -f 1; PYTHONUNBUFFERED=1 {} > out.json", 3),
        ("set -o pipefail; {} | true", 141),
    ],
)
@pytest.mark.thorough
def test_output_that_is_not_whole_is_no_success(line, status, tmp_path, monkeypatch):
    monkeypatch.delenv("SHATTERPROOF_TRACEBACK")
    script = line.format(f"'{sys.executable}' -B -m shatterproof classes --json")
    run = subprocess.run(["bash", "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert (run.returncode, run.stderr.count("\n")) == (status, status != 141)


@pytest.mark.slow
def test_a_damaged_cache_is_rebuilt(tmp_path):
    (tmp_path / "tiny.py").write_text(
        "import logging\nfrom shatterproof.search.kernel import kernel\n"
        "logging.basicConfig(level='INFO')\n"
        "@kernel\ndef double(x):\n    return 2 * x\nprint(double(21))\n"
    )

    def run():
        cache = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        done = subprocess.run(
            [sys.executable, "tiny.py"], cwd=tmp_path, env=cache, capture_output=True
        )
        assert done.stdout == b"42\n"
        return b"being rebuilt" in done.stderr

    assert not run()
    for path in tmp_path.glob("cache/*/*.nb?"):
        path.write_bytes(path.read_bytes()[:40])
    assert [run(), run()] == [True, False]


def test_a_command_imports_no_other():
    script = (
        "import sys; from shatterproof.cli.app import build; build('plan'); "
        "print([name for name in sys.modules if 'commands.' in name or 'scores' in name])"
    )
    shown = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert shown == "['shatterproof.cli.commands.plan']\n"


def test_garbage_is_collected_again_after_a_fault(cli, tmp_path):
    assert cli("band", tmp_path / "absent.csv", "--column", "x").status == 2
    assert gc.isenabled()
