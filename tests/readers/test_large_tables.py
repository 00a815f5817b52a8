"""Commands answer alike from memory, from temporary files in batches, and from a cluster."""

import errno
import json
import tempfile

import numpy as np
import pandas as pd
import pytest

from shatterproof.cli.inputs import rows
from shatterproof.readers.tables import on_cluster, tables
from shatterproof.runtime import budget
from shatterproof.runtime.budget import Budget, progress_to


@pytest.fixture
def folder(tmp_path):
    generator = np.random.default_rng(0)
    frame = pd.DataFrame({"a": generator.normal(size=240).astype("float32"), "id": range(240)})
    frame["kind"] = [*generator.choice(["p", "q"], 200), *["r"] * 40]
    frame["y"] = np.where((frame.a > 0) & (frame.kind != "q"), "yes", "no")
    (tmp_path / "parts").mkdir()
    for part in range(3):
        frame[80 * part : 80 * part + 80].to_parquet(tmp_path / "parts" / f"{part}.parquet")
    frame.to_csv(tmp_path / "whole.csv", index=False)
    return tmp_path / "parts"


def answers(cli, path, *options):
    saved = path.parent / "rule.json"
    runs = [
        cli("certify", path, "--label", "y", "--ignore", "id", "--save", saved, "--json", *options),
        cli("verify", saved, path, "--json", *options),
        cli("predict", saved, path, "--keep", "id,kind", *options),
        cli("predict", saved, path, "--keep", "id,kind", "--json", *options),
        cli("monitor", path, "--certificate", saved, "--json", *options),
    ]
    assert [run.status for run in runs] == [0] * 5, [run.err for run in runs]
    assert len(runs[3].json["prediction"]) == runs[2].out.count("\n") - 1 == 240
    return [json.loads(saved.read_text()), *(run.out for run in runs[1:])]


@pytest.mark.parametrize("name", ["parts", "whole.csv"])
@pytest.mark.thorough
def test_batches_change_nothing(cli, folder, as_if_large, monkeypatch, name):
    in_memory = answers(cli, folder.parent / name)
    as_if_large(900)
    monkeypatch.setattr(rows, "_BATCH_ROWS", 7)
    assert answers(cli, folder.parent / name) == in_memory


@pytest.mark.slow
def test_a_cluster_changes_nothing(cli, folder, monkeypatch):
    distributed = pytest.importorskip("distributed")
    here, counted, on_parts = answers(cli, folder), [], on_cluster.on_parts

    def watched(scheduler, parts, work, columns):
        found = on_parts(scheduler, parts, work, columns)
        counted.extend([found is not None] if columns else [])
        return found

    monkeypatch.setattr(on_cluster, "on_parts", watched)
    with distributed.LocalCluster(
        n_workers=1,
        host="127.0.0.1",
        dashboard_address=None,
        worker_dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        silence_logs=100,
    ) as cluster:
        option = ("--scheduler", cluster.scheduler_address)
        assert answers(cli, folder, *option) == here
        saved = folder.parent / "rule.json"
        for command in (["monitor", "--certificate", saved], ["predict", saved]):
            counted.clear()
            assert cli(*command, folder, *option).status == 0
            assert counted
            assert all(counted)


def test_a_full_temporary_folder_is_named(cli, folder, as_if_large, monkeypatch):
    def full():
        raise OSError(errno.ENOSPC, "No space left on device")

    as_if_large()
    monkeypatch.setattr(tempfile, "TemporaryFile", full)
    assert "TMPDIR" in cli("band", folder.parent / "whole.csv", "--column", "a").err


def test_a_cluster_needs_a_folder(cli, folder):
    run = cli("certify", folder.parent / "whole.csv", "--label", "y", "--scheduler", "unused")
    assert (run.status, "--scheduler needs a folder" in run.err) == (2, True)


def test_reading_shows_progress_and_is_charged_to_the_time_limit(table, monkeypatch):
    shown, ticks = [], iter(range(0, 10**6, 10))
    with progress_to(shown.append):
        with monkeypatch.context() as patch:
            patch.setattr(budget.time, "monotonic", lambda: next(ticks))
            table("a,b\n1,2\n").features()
        assert Budget(100).remaining() <= 80
        assert Budget(100).remaining() > 90
    assert shown == ["reading: 1 rows", "reading: column 1 of 2"]


def test_reading_past_the_time_limit_says_so_and_still_certifies(cli, folder, monkeypatch):
    command = ("certify", folder, "--label", "y", "--ignore", "id", "--json", "--time-limit")
    least, read = cli(*command, 0), tables.read_stored

    def slowly(*arguments):
        budget._reading.get().append(500)
        return read(*arguments)

    monkeypatch.setattr(tables, "read_stored", slowly)
    late = cli(*command, 100)
    assert "all of --time-limit" in " ".join(late.err.split())
    assert (late.status, late.json["rule"]) == (0, least.json["rule"])
