"""What a command writes, against the file that it read."""

import csv
import sqlite3
from itertools import pairwise, product
from xml.dom import minidom

import duckdb
import pytest

from shatterproof.classes.slices import Condition, Slice
from shatterproof.classes.trees.cuts import INSIDE, OUTSIDE, Split
from shatterproof.core.rule import Rule

ZONES = ["+00", "+0530", "-03:00", "Z", " UTC", ".25+02", ""]


def export(cli, folder, header, cells, dialect, *more):
    path = folder / "t.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        labels = (int(2 * row >= len(cells)) for row in range(len(cells)))
        csv.writer(file).writerows([(header, "y"), *zip(cells, labels, strict=True)])
    asked = (
        "--label",
        "y",
        "--class",
        "stump",
        "--independent",
        "--save",
        folder / "r.json",
        *more,
    )
    return cli("certify", path, *asked, "--sql", folder / "r.sql", "--sql-dialect", dialect)


@pytest.mark.parametrize(
    ("cells", "more"),
    [
        *(([f"2024-01-01 1{hour}:00:00{zone}" for hour in range(8)], ()) for zone in ZONES),
        ([f"2024-01-01T1{hour}:30" for hour in range(8)], ()),
        ([f"2024/01/1{day}" for day in range(8)], ()),
        (["Lyon", "Lyon\u3000", "Paris", "Paris\xa0"], ()),
        (["1e15", "1e15", "2e15", "2e15"], ("--categorical", "x")),
    ],
)
@pytest.mark.parametrize("dialect", ["sqlite", "duckdb"])
@pytest.mark.thorough
def test_sql_equals_predict(cli, tmp_path, cells, more, dialect):
    assert export(cli, tmp_path, "x", cells, dialect, *more).status == 0
    expected = cli("predict", tmp_path / "r.json", tmp_path / "t.csv", "--json").json["prediction"]
    assert set(expected) == {0, 1}
    query = f"SELECT {(tmp_path / 'r.sql').read_text()} FROM t"
    if dialect == "sqlite":
        engine = sqlite3.connect(":memory:")
        engine.execute("CREATE TABLE t (x TEXT)")
        engine.executemany("INSERT INTO t VALUES (?)", zip(cells))
    else:
        engine = duckdb.connect()
        engine.execute("CREATE TABLE t AS FROM read_csv(?)", [str(tmp_path / "t.csv")])
    assert [answer for (answer,) in engine.execute(query).fetchall()] == expected
    engine.close()


def test_a_mark_for_a_missing_number_is_named_where_it_would_stop_the_sql(cli, tmp_path):
    run = export(cli, tmp_path, "x", ["NA", "1", "2", "3"], "duckdb")
    assert (run.status, 'load "NA" in column "x" as NULL' in run.err) == (0, True)


@pytest.mark.parametrize(("dialect", "engine"), [("sqlite", sqlite3), ("duckdb", duckdb)])
def test_every_condition_of_a_slice(dialect, engine):
    cells, database = [None, -1.0, 0.1, 2.0, 3.0], engine.connect(":memory:")
    database.execute("CREATE TABLE t (x DOUBLE)")
    database.executemany("INSERT INTO t VALUES (?)", list(zip(cells)))
    cuts = product(("below", "above"), (0.1, 2), (False, True), ["number"], (False, True))
    ties = product(("equals", "differs"), (0.1, 2))
    for terms in (*cuts, *ties, ["missing"], ["present"]):
        rule = Rule(Slice((Condition("x", *terms),)), {"x": "number"}, 1, 0)
        found = database.execute(f"SELECT {rule.to_sql(dialect)} FROM t").fetchall()
        assert [answer for (answer,) in found] == rule.predict({"x": cells}).tolist(), terms
    database.close()


def test_long_codes_stored_as_floats():
    codes = [1e15, 1e15 + 1, 1e16, 7.0]
    engine = sqlite3.connect(":memory:")
    engine.execute("CREATE TABLE t (x REAL)")
    engine.executemany("INSERT INTO t VALUES (?)", zip(codes))
    for level in ("1000000000000000", "1000000000000001", "1e+16"):
        rule = Rule(Split("x", "equals", level, INSIDE, OUTSIDE), {"x": "category"}, 1, 0)
        found = engine.execute(f"SELECT {rule.to_sql('sqlite')} FROM t").fetchall()
        assert [answer for (answer,) in found] == [float(level) == code for code in codes]
    engine.close()


@pytest.mark.parametrize(
    ("header", "cells", "more", "cause"),
    [
        (" x", ["1", "2", "3", "4"], (), "has spaces round it"),
        ("x", ["0,5", "1,5", "2,5", "3,5"], (), 'misread "0,5"'),
        ("x", [f"0{day}/01/2024" for day in range(1, 5)], ("--date-format", "%d/%m/%Y"), "misread"),
    ],
)
def test_sql_that_would_differ_is_refused(cli, tmp_path, header, cells, more, cause):
    run = export(cli, tmp_path, header, cells, "sqlite", *more)
    assert (run.status, (tmp_path / "r.sql").exists()) == (2, False)
    assert cause in run.err
    assert "0 of 4 wrong" in run.out


@pytest.mark.parametrize("separator", ",;\t")
def test_triage_hands_the_table_back(cli, tmp_path, separator):
    notes = [" Paris", "a\r\nb", "\x1b[1m", "007", "a;=1+1", "a,=1+1", 'a "b"', "=1+1"] * 5
    paths = [tmp_path / f"{turn}.csv" for turn in range(3)]
    with paths[0].open("w", encoding="utf-8-sig", newline="") as file:
        rows = ((f"0.{row:02}0", note) for row, note in enumerate(notes))
        csv.writer(file, delimiter=separator).writerows([("s", " note"), *rows])
    for old, new in pairwise(paths):
        cli("triage", old, "--score", "s", "--correct", "ok", "--max-error", 0.2, "--csv", new)
    assert paths[1].read_bytes() == paths[2].read_bytes()
    assert paths[1].read_bytes().startswith(b"\xef\xbb\xbf")
    assert b'"a;=1+1"' in paths[1].read_bytes()
    with paths[1].open(encoding="utf-8-sig", newline="") as file:
        found = [row[1] for row in csv.reader(file, delimiter=separator)]
    assert found == [" note", *("'" * (note[0] == "=") + note for note in notes)]


@pytest.mark.slow
@pytest.mark.parametrize(
    "asked",
    [
        ("compare", "--columns", "a\x1b\uffff,b"),
        ("audit", "--loss", "b", "--by", "g\x02"),
        ("certify", "--label", "b", "--class", "stump", "--features", "g\x02"),
    ],
)
def test_control_characters_leave_a_picture_well_formed(cli, tmp_path, asked):
    rows = "".join(f"{row % 2},{int(row % 3 == 0)},v\x01{row % 3}\n" for row in range(60))
    (tmp_path / "t.csv").write_text(f"a\x1b\uffff,b,g\x02\n{rows}", encoding="utf-8")
    run = cli(
        asked[0], tmp_path / "t.csv", *asked[1:], "--independent", "--plot", tmp_path / "p.svg"
    )
    assert run.status == 0, run.err
    assert "\\x" in minidom.parse(str(tmp_path / "p.svg")).toxml()
