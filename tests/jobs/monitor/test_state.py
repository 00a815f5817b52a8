"""A daily job: runs at the same time, runs that fail, and runs that are repeated."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import shatterproof
from shatterproof import InputError, monitor
from shatterproof.core.rule import Rule
from shatterproof.saved.monitor_state import locked

RELEASED = Path(__file__).parents[2] / "released" / "format2"


@pytest.fixture
def days(tmp_path):
    for day, rate in enumerate([0.05, 0.5, 0.05]):
        wrong = np.random.default_rng(day).random(600) < rate
        pd.DataFrame({"wrong": 1 * wrong}).to_csv(tmp_path / f"{day}.csv", index=False)
    asked = ["--loss", "wrong", "--limit", "0.1", "--state", str(tmp_path / "s.json"), "--json"]
    return [["monitor", str(tmp_path / f"{day}.csv"), *asked] for day in range(3)]


def started(command, **streams):
    return subprocess.Popen([sys.executable, "-m", "shatterproof", *command], **streams)


@pytest.mark.slow
def test_runs_at_the_same_time_lose_no_day_and_no_alarm(days, tmp_path):
    with locked(tmp_path / "s.json"):
        streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
        runs = [started(command, **streams) for command in (*days, days[1])]
        assert all(b"waiting for another run" in run.stderr.readline() for run in runs)
    for run in runs:
        run.communicate()
    state = shatterproof.load(tmp_path / "s.json")
    assert (state.rows, state.alarm, runs[1].returncode, runs[3].returncode) == (1800, True, 1, 1)


@pytest.mark.thorough
def test_two_processes_both_count(days, tmp_path):
    for run in [started(command, stdout=subprocess.DEVNULL) for command in days[:2]]:
        run.wait()
    state = shatterproof.load(tmp_path / "s.json")
    assert (state.rows, state.alarm) == (1200, True)


@pytest.mark.thorough
def test_a_run_whose_output_fails_leaves_the_state(days, cli, tmp_path):
    cli(*days[0])
    kept, (reader, writer) = (tmp_path / "s.json").read_bytes(), os.pipe()
    os.close(reader)
    run = started(days[1][:-1], stdout=writer, stderr=subprocess.DEVNULL)
    os.close(writer)
    assert run.wait() not in (0, 1)
    assert (tmp_path / "s.json").read_bytes() == kept
    again = cli(*days[1])
    assert (again.status, again.json["rows"]) == (1, 1200)


def test_a_repeated_run_gives_the_same_answer_and_counts_nothing(days, cli, tmp_path):
    for command, status in zip(days[:2], (0, 1), strict=True):
        first, kept = cli(*command), (tmp_path / "s.json").read_bytes()
        again = cli(*command)
        assert (first.status, again.status, again.out) == (status, status, first.out)
        assert "already counted" in again.err
        assert (tmp_path / "s.json").read_bytes() == kept
    assert cli(*days[0]).out == first.out


def test_a_new_file_that_says_the_same_is_not_passed_over_and_hides_no_alarm(days, cli, tmp_path):
    for day, status in ((0, 2), (1, 1)):
        cli(*days[day])
        copy = shutil.copy(tmp_path / f"{day}.csv", tmp_path / "copy.csv")
        run = cli("monitor", copy, *days[day][2:])
        assert (run.status, "--new-rows" in run.err) == (status, True)
    assert shatterproof.load(tmp_path / "s.json").rows == 1200


def patients():
    rng = np.random.default_rng(0)
    wrong = np.repeat(rng.random(40) < 0.3, 20)
    return pd.DataFrame({"patient_id": np.arange(800) // 20 * 7, "wrong": 1 * wrong})


def test_rows_that_share_a_patient_are_refused(cli, tmp_path):
    patients().to_csv(path := tmp_path / "rows.csv", index=False)
    asked = ["monitor", path, "--loss", "wrong", "--limit", 0.95, "--json"]
    run = cli(*asked)
    assert run.status == 2
    assert all(flag in run.err for flag in ("--group", "--ignore", "--independent"))
    assert cli(*asked, "--group", "patient_id").json["n"] == 39
    assert cli(*asked, "--ignore", "patient_id").json["n"] == 800
    assert cli(*asked, "--independent").json["independent"]
    with pytest.raises(InputError, match="groups="):
        monitor(patients()["wrong"], X=patients()[["patient_id"]], limit=0.5)


def test_copies_are_refused():
    losses = np.repeat(np.random.default_rng(0).random(200), 3)
    with pytest.raises(InputError, match="not independent"):
        monitor(losses, limit=0.5, range=(0, 1))
    assert monitor(losses, limit=0.5, range=(0, 1), independent=True).n == 600


@pytest.mark.parametrize("name", ["state-rule", "state-threshold", "state-selective"])
def test_an_older_state_goes_on_after_it_and_its_certificate_are_saved_again(
    name, cli, tmp_path, monkeypatch
):
    entry = json.loads((RELEASED / "index.json").read_text())[name]
    _, _, _, certificate, *more = shlex.split(entry["command"])
    for saved in (certificate, f"{name}.json"):
        shatterproof.save(shatterproof.load(RELEASED / saved), tmp_path / saved)
    asked = ["--certificate", tmp_path / certificate, *more, "--state", tmp_path / f"{name}.json"]
    monkeypatch.setattr(Rule, "__repr__", lambda rule: "other words")
    run = cli("monitor", RELEASED / "day-2.csv", *asked, "--json")
    assert {key: run.json[key] for key in entry["after_day_2"]} == entry["after_day_2"]
    assert cli("monitor", RELEASED / "rows.csv", *asked, "--json").json["rows"] == 1800


def test_an_older_state_refuses_another_rule(cli, tmp_path):
    state = shutil.copy(RELEASED / "state-rule.json", tmp_path)
    limit = shatterproof.load(state).limit
    asked = ["--certificate", RELEASED / "rule-stump.json", "--limit", limit, "--state", state]
    assert "another certificate" in cli("monitor", RELEASED / "day-2.csv", *asked).err


def watching(cli, source, state, *more):
    return cli(
        "monitor", source, "--loss", "wrong", "--limit", 0.9, "--state", state, "--json", *more
    )


@pytest.mark.parametrize("name", ["part.10", "a-first-one"])
def test_a_folder_that_has_grown_is_not_counted_again(cli, tmp_path, name):
    def write(name, seed):
        x = np.random.default_rng(seed).random(200)
        pd.DataFrame({"wrong": 1 * (x < 0.1), "x": x}).to_parquet(tmp_path / f"{name}.parquet")

    for part in range(10):
        write(f"part.{part}", part)
    state = tmp_path / "state.json"
    assert [watching(cli, tmp_path, state).json["rows"] for _ in range(2)] == [2000, 2000]
    write(name, 10)
    assert "only once" in watching(cli, tmp_path, state).err


def test_a_change_of_filter_is_refused(cli, tmp_path):
    for day in range(2):
        wrong, side = np.random.default_rng(day).integers(2, size=(2, 300))
        pd.DataFrame({"wrong": wrong, "side": side}).to_csv(tmp_path / f"{day}.csv", index=False)
    state, today = tmp_path / "state.json", tmp_path / "1.csv"
    assert watching(cli, tmp_path / "0.csv", state, "--where", "side=0").status == 0
    assert '--where "side=0"' in watching(cli, today, state).err
    assert watching(cli, today, state, "--where", "side=1").status == 2
    assert watching(cli, today, state, "--where", "side=0").status == 0
