"""Reading and writing as the commands do it."""

import csv
import io
import shlex

import numpy as np
import pandas as pd
import pytest
from typer.main import get_command

from shatterproof.cli.app import build
from shatterproof.cli.output import check_paths
from shatterproof.errors import InputError

ROWS = [(f"{row + 1},{row:03}", "=1+1" if row < 12 else "-1") for row in range(30)]


@pytest.fixture
def loans(tmp_path):
    path = tmp_path / "loans.csv"
    body = "".join(f"{amount};{label}\n" for amount, label in ROWS)
    path.write_text(f"Prêts\n\n<script>;late\n{body}", encoding="cp1252")
    return path


def test_hostile_names_and_labels_stay_text_from_file_to_page_and_csv(cli, loans, tmp_path):
    saved, page = tmp_path / "rule.json", tmp_path / "page.html"
    reading = ["--encoding", "cp1252", "--decimal", ","]
    certify = ["certify", loans, "--label", "late", "--class", "stump"]
    assert "--encoding" in cli(*certify).err
    assert "--decimal" in cli(*certify, *reading[:2]).err

    run = cli(*certify, *reading, "--save", saved, "--report", page)
    assert run.status == 0
    assert "<script>" in run.out
    assert "&lt;script&gt;" in page.read_text("utf-8")
    assert "<script>" not in page.read_text("utf-8")

    predicted = list(csv.reader(io.StringIO(cli("predict", saved, loans, *reading).out)))
    assert predicted == [["prediction"], *[["'=1+1"]] * 12, *[["-1"]] * 18]


@pytest.mark.parametrize("option", ["--save", "--report", "--sql", "--score-sql", "--python"])
def test_no_output_replaces_the_table(cli, loans, option):
    before = loans.read_bytes()
    run = cli("certify", loans, "--label", "late", option, loans)
    assert (run.status, loans.read_bytes()) == (2, before)
    assert "an input of this command" in run.err


def test_every_file_that_a_command_writes_is_checked(loans):
    written = {
        option.name
        for command in get_command(build()).commands.values()
        for option in command.params
        if getattr(option, "rich_help_panel", None) == "Output"
    } - {"json", "sql_dialect"}
    assert len(written) >= 7
    for name in written:
        with pytest.raises(InputError, match="an input of this command"):
            check_paths({"file": loans, name: loans})


@pytest.fixture
def scored(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(2, size=(300, 3)), columns=["p", "q", "y"])
    frame["t"] = rng.choice(["2", "2.00", "0.5", "0.50"], 300)
    frame.assign(x=rng.random(300), z=rng.random(300)).to_csv(tmp_path / "t.csv", index=False)
    return tmp_path / "t.csv"


def test_no_output_replaces_a_part_of_a_folder(cli, scored, tmp_path):
    part, saved = tmp_path / "0.parquet", tmp_path / "saved.json"
    pd.read_csv(scored).to_parquet(part)
    audit = ("audit", tmp_path, "--loss", "y", "--conditions", 0, "--save")
    assert "an input of this command" in cli(*audit, part).err
    assert [cli(*audit, saved).status for _ in range(2)] == [0, 0]


def test_a_linked_folder_is_read_once(cli, scored, tmp_path):
    for name in ("parts", "elsewhere"):
        (tmp_path / name).mkdir()
        pd.read_csv(scored).to_parquet(tmp_path / name / "0.parquet")
    audit = ("audit", tmp_path / "parts", "--loss", "y", "--conditions", 0, "--independent")
    (tmp_path / "parts" / "more").symlink_to(tmp_path / "elsewhere")
    assert cli(*audit, "--json").json["n"] == 600
    (tmp_path / "parts" / "again").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "elsewhere" / "back").symlink_to(tmp_path)
    assert cli(*audit, "--json").json["n"] == 600


def test_a_filter_goes_by_value_labels_and_by_numbers(cli, scored, tmp_path):
    frame = pd.read_csv(scored)
    band = ("band", scored, "--column", "x", "--json", "--where")
    assert cli(*band, "t=2").json["n"] == (frame.t == 2).sum()
    assert '"0.50" as well as "0.5"' in cli(*band, "t=0.5").err
    grades = pd.Categorical(np.repeat(["1", "2", "3"], [50, 100, 150]))
    frame.assign(grade=grades).to_stata(tmp_path / "t.dta", write_index=False)
    assert '"1 (0)"' in cli("band", tmp_path / "t.dta", *band[2:], "grade=1").err
    assert cli("band", tmp_path / "t.dta", *band[2:], "grade=1 (0)").json["n"] == 50


def test_a_list_of_columns_may_be_given_twice(cli, scored):
    run = cli("compare", scored, "--columns", "p,y", "--columns", "q", "--independent", "--json")
    assert sorted(run.json["ranking"]) == ["p", "q", "y"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("audit FILE --loss y --features ''", "names no column"),
        ("audit --example digits --where a=1", "do not go with --example"),
        ("certify --example breast-cancer --sheet a", "do not go with --example"),
        ("complexity --n 10 --where a=1", "do not go with --n"),
    ],
)
def test_an_option_that_would_be_passed_over_is_refused(cli, scored, line, cause):
    run = cli(*shlex.split(line.replace("FILE", str(scored))))
    assert run.status == 2
    assert cause in run.err
