"""Reading and writing as the commands do it."""

import csv
import io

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
