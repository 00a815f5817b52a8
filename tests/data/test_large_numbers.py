"""A whole number beyond 2**53 is read exactly, whatever stands in the other rows."""

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import shatterproof
from shatterproof.data.frames import as_column
from shatterproof.errors import InputError
from shatterproof.readers.tables.tables import read_table
from shatterproof.sklearn.estimator import CertifiedClassifier

BIG = 2**60
CELLS = [BIG + step for step in range(8)]
SIDES = [0] * 4 + [1] * 4
ODD = [None, 0.5, 1e300, 2**64 - 1, 10**30]


@pytest.mark.parametrize("odd", ODD)
@pytest.mark.parametrize("name", ["stump", "tree:2", "threshold", "interval", "box"])
def test_a_search_keeps_neighbours_apart(name, odd):
    if odd is None and name not in ("stump", "tree:2"):
        odd = -1.5
    sides = [1 - side for side in SIDES]
    found = shatterproof.fit([*CELLS, odd], [*sides, int((odd or 0) < BIG)], name)
    assert found.errors == 0
    assert found.rule.predict(CELLS).tolist() == sides


@pytest.mark.parametrize("odd", ODD[1:])
@pytest.mark.parametrize("name", ["stump", "interval", "box", "halfspace", "ball"])
def test_a_prediction_ignores_the_other_rows(name, odd):
    rule = shatterproof.fit(CELLS, SIDES, name).rule
    assert rule.predict([*CELLS, odd]).tolist()[:-1] == SIDES


def test_a_search_that_would_round_refuses():
    with pytest.raises(InputError, match=r"row 0.*beyond 2\*\*53"):
        shatterproof.fit([*CELLS, 0.5], [*SIDES, 0], "halfspace")


@pytest.mark.parametrize(
    "hold",
    [
        lambda cells: [[cell] for cell in cells],
        lambda cells: np.array(cells, object),
        lambda cells: np.ma.array([*cells[:-1], 0], mask=[cell is None for cell in cells]),
        lambda cells: pd.array(cells, "Int64"),
        lambda cells: pd.Series(cells, dtype="UInt64"),
        lambda cells: pd.Series(cells, dtype="int64[pyarrow]"),
        lambda cells: pd.Series(pd.array(cells, "Int64")).astype("category"),
        pl.Series,
        pa.array,
    ],
)
def test_a_blank_in_python(hold):
    rule = shatterproof.fit(CELLS, SIDES, "stump").rule
    assert rule.predict(hold([*CELLS, None])).tolist()[:-1] == SIDES


def test_a_blank_among_the_estimators_rows():
    rows = [[cell] for cell in [*CELLS, np.nan]]
    model = CertifiedClassifier("stump").fit(rows, [*SIDES, 1])
    assert model.predict(rows).tolist() == [*SIDES, 1]


@pytest.mark.parametrize("form", ["csv", "large csv", "parquet", "xlsx"])
def test_a_blank_in_a_file(cli, tmp_path, as_if_large, form):
    shatterproof.save(shatterproof.certify({"t": CELLS}, SIDES, "stump"), tmp_path / "rule.json")
    frame, path = pl.DataFrame({"t": [*CELLS, None], "z": range(9)}), tmp_path / "new"
    if form == "xlsx":
        book = openpyxl.Workbook()
        for row in [frame.columns, *frame.cast({"t": str}).rows()]:
            book.active.append(row)
        book.save(path)
    else:
        (frame.write_parquet if form == "parquet" else frame.write_csv)(path)
    if form == "large csv":
        as_if_large()
    lines = cli("predict", tmp_path / "rule.json", path, "--keep", "t").out.split()
    assert lines[1:] == [*(f"{t},{y}" for t, y in zip(CELLS, SIDES, strict=True)), ",1"]


def test_categories_groups_and_labels(tmp_path):
    assert len(as_column([*CELLS, None], "x").ranked().marks) == 8
    pl.DataFrame({"g": [*CELLS, None]}).write_parquet(tmp_path / "t.parquet")
    assert len(read_table(tmp_path / "t.parquet").column("g", "category").levels) == 8
    assert shatterproof.certify(range(9), [*SIDES, 1], "stump", groups=[*CELLS, 0.5]).n == 9
    found = shatterproof.fit([1, 2, 3], [BIG, BIG + 1, 0.5], "stump", positive=BIG)
    assert found.rule.contains([1, 2, 3]).tolist() == [True, False, False]


def test_two_samples_with_blanks():
    found = shatterproof.discrepancy([*CELLS[:4], None], "stump", against=[*CELLS[4:], None])
    assert found.discrepancy == pytest.approx(0.8)


@pytest.mark.parametrize("name", ["auto", "stump"])
@pytest.mark.thorough
def test_coverage_when_some_samples_have_a_blank(name):
    # The first rounds down, so a cut at its float would leave it on the wrong side.
    cells = [BIG + 300, BIG + 600, None]
    sides, chances = np.array([0, 1, 1]), np.array([0.5, 0.497, 0.003])
    generator, failures = np.random.default_rng(0), 0
    for _ in range(30):
        drawn = generator.choice(3, 300, p=chances)
        certificate = shatterproof.certify([cells[j] for j in drawn], sides[drawn], name, jobs=1)
        wrong = [certificate.rule.predict([cell])[0] for cell in cells] != sides
        failures += chances[wrong].sum() > certificate.risk_upper
    assert failures <= 3
