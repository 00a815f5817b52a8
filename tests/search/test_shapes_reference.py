"""Known optima on public tables, through the command line."""

import csv

import pytest

SMALL = ("haberman", "wdbc", "transfusion", "banknote", "clmfires_2004")


@pytest.mark.parametrize("small", [True, pytest.param(False, marks=pytest.mark.slow)])
@pytest.mark.thorough
def test_least_errors(cli, reference_data, small):
    tables = reference_data / "tables"
    rows = [
        row
        for row in csv.DictReader((tables / "optima.csv").read_text().splitlines())
        if row["class"] in ("halfspace", "ball", "box") and row["file"].startswith(SMALL) == small
    ]
    assert rows
    for row in rows:
        options = [f"--{key}={row[key]}" for key in ("label", "positive", "features", "class")]
        result = cli("certify", tables / row["file"], *options, "--time-limit=120", "--json").json
        assert (result["errors"], result["optimal"]) == (int(row["errors"]), True), row
