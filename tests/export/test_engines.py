"""Exported rules against `predict`: SQL on real engines, and Python."""

import math
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import shatterproof
from shatterproof.classes.base import Region
from shatterproof.classes.score_cut import ScoreCut
from shatterproof.classes.shapes.ball import Ball
from shatterproof.classes.shapes.box import Box, Side
from shatterproof.classes.shapes.halfspace import Halfspace
from shatterproof.classes.slices import Condition, Slice
from shatterproof.classes.sums import Formula, Highest, Linear, Points, Sum, Times
from shatterproof.classes.trees.cuts import INSIDE, OUTSIDE, Answer, Split
from shatterproof.classes.trees.intervals import IntervalUnion
from shatterproof.core.rule import Rule
from shatterproof.data.reading import Remembered
from shatterproof.export.python import as_python
from shatterproof.export.sql import answers_as_sql, as_sql
from shatterproof.export.walk import ExportedBranch, Leaf, translate

from support import databases

pytestmark = pytest.mark.filterwarnings("ignore:.*has never seen")

HOSTILE = "x\"`); DROP TABLE t; */ --'\\"
TEXTS = [HOSTILE, "a\\", "a\\b", "it's", "\\' OR 1=1 -- ", "two\nlines", "é", "e", "😀", "😁"]
DOUBLE = "DOUBLE PRECISION"


@pytest.fixture(
    scope="module",
    params=[
        databases.duck,
        databases.sqlite,
        pytest.param(databases.postgresql, marks=pytest.mark.slow),
        pytest.param(databases.mysql, marks=pytest.mark.slow),
    ],
)
def database(request):
    with request.param() as opened:
        yield opened


def run_python(source, rows):
    namespace = {}
    exec(source, namespace)
    return [namespace["predict"](row) for row in rows]


def agree(database, regions, kind, bits=None, **columns):
    """Check each region on the loaded table, which `predict` is given as `columns`."""
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    kinds = dict.fromkeys(columns, kind)
    for region in regions:
        rule = Rule(region, kinds, 1, 0, Remembered(bits=bits or {}))
        expected = rule.predict(pd.DataFrame(columns)).tolist()
        assert run_python(rule.to_python(), rows) == expected, region
        assert database.select(rule.to_sql(dialect=database.dialect)) == expected, region
        if database.dialect == "postgresql":
            assert database.select(rule.to_sql()) == expected, region


def cut(test, value=None, missing_passes=None):
    return Split("x", test, value, INSIDE, OUTSIDE, missing_passes)


def cuts(limits):
    sides = (cut("at_most", limit, passes) for limit in limits for passes in (False, True))
    return [cut("missing"), *sides]


def ranges(limits):
    return [
        region
        for limit in limits
        for region in (
            Box((Side("x", limit, None),)),
            Box((Side("x", None, limit),)),
            IntervalUnion("x", ((limit, limit),)),
            ScoreCut("x", float(limit), higher=True),
            ScoreCut("x", float(limit), higher=False),
        )
    ]


def test_zero_is_not_missing_and_nan_is(database):
    cells = [0.0, -0.0, 1.0, -2.5, None]
    if database.dialect != "mysql":  # It stores none of these.
        cells += [math.nan, -math.nan, math.inf, -math.inf]
    database.load("x", DOUBLE, cells)
    agree(database, cuts([0, -1.0, 1e308, -1e308]), "number", x=cells)
    for region in (Box((Side("x", 0, None),)), Halfspace(("x",), (Decimal(1),), Decimal(0))):
        answers = database.select(as_sql(region, {"x": "number"}, 1, 0, database.dialect))
        assert answers == [int(cell is not None and cell >= 0) for cell in cells]


def test_doubles_next_to_the_cut(database):
    # The last three are decimals almost halfway between two floats.
    limits = [0.1, 0.1 + 0.2, 1 / 3, 1e-30, 1e22, 1e300, float(np.float32(0.1))]
    limits += [-0.98994612487243, 0.4177045915461087, 2.058754461585383]
    cells = [math.nextafter(x, to) for x in limits for to in (-math.inf, x, math.inf)]
    database.load("x", DOUBLE, cells)
    agree(database, ranges(limits), "number", x=cells)


def test_a_32_bit_float_is_the_decimal_that_it_prints_as(database):
    if database.dialect == "sqlite":
        pytest.skip("SQLite has no 32-bit floats")
    limits = [0.1, 0.7, 16.8, -0.1, 0.12345678, 1234567.9, 1e20, 1 / 3, 0.1 + 0.2]
    limits += [float(np.float32(x)) for x in (0.1, 0.7)]
    near = np.float32(limits)
    cells = np.concatenate([near, *(np.nextafter(near, np.float32(to)) for to in (-1e30, 1e30))])
    database.load("x", "FLOAT" if database.dialect == "mysql" else "REAL", cells.tolist())
    assert database.select(as_sql(cuts([0.1])[1], {"x": "number"}, 1, 0, database.dialect))[0] == 1
    agree(database, cuts(limits) + ranges(limits), "number", x=cells)
    if database.dialect != "mysql":  # It cannot tell this cell from a 64-bit one.
        database.load("x", "REAL", [0.5])
        agree(database, cuts([0.49999999999, 0.5 - 2**-54]), "number", x=np.float32([0.5]))


@pytest.mark.parametrize("narrow", [np.float32, np.float16])
def test_a_rule_fitted_on_narrow_floats_rounds_wider_ones(database, narrow):
    limits = [0.1, -0.7, 0.0, 3.0, 1 / 3]
    near = narrow(limits)
    sides = [np.nextafter(near, narrow(to)).astype(float) for to in (-9, 9)]
    halfway = np.concatenate([(near.astype(float) + side) / 2 for side in sides])
    cells = [*limits, *near.tolist()]
    cells += [math.nextafter(x, to) for x in halfway.tolist() for to in (-9, x, 9)]
    database.load("x", DOUBLE, cells)
    agree(database, ranges(limits), "number", {"x": np.finfo(narrow).bits}, x=cells)


def test_times_of_day(database):
    cells = ["12:30:00", "12:30:00.500000", "12:30:00.050000", "12:30:10", None]
    database.load("x", "TIME(6)" if database.dialect == "mysql" else "TIME", cells)
    agree(database, [cut("equals", level) for level in cells[:-1]], "category", x=cells)


def test_decimals(database):
    cells = ["0.1", "16.8", "0.100001", "-7.3", "1234567.891"]
    database.load("x", "DECIMAL(38, 18)", cells)
    agree(database, ranges(map(float, cells)), "number", x=list(map(Decimal, cells)))


def test_64_bit_integers(database):
    limits = [2**53, 2**53 + 1, 2**60 + 1, float(2**60), -(2**60) - 1, 2**63 - 2, 0.5]
    cells = [int(limit) + step for limit in limits for step in (-1, 0, 1)]
    regions = cuts([*limits, 1e19]) + ranges(limits)
    database.load("x", "BIGINT", cells)
    agree(database, regions, "number", x=cells)
    floats = [math.nextafter(x, to) for x in limits for to in (-math.inf, x, math.inf)]
    database.load("x", DOUBLE, floats)
    agree(database, regions, "number", x=floats)


@pytest.mark.parametrize(("column_type", "size"), [("INTEGER", 2**31 - 1), ("BIGINT", 2**63 - 1)])
def test_sums_and_squares_do_not_overflow(database, column_type, size):
    x, y = [size, -size, size, 0, 3], [size, -size, -size, 0, 4]
    database.load_all({"x": (column_type, x), "y": (column_type, y)})
    regions = [
        Halfspace(("x", "y"), (Decimal(7), Decimal(-3)), Decimal(9)),
        Ball(("x", "y"), (Decimal(-size), Decimal(-size)), Decimal(size)),
        Ball(("x", "y"), (Decimal(0), Decimal(0)), Decimal(5)),
    ]
    agree(database, regions, "number", x=x, y=y)


def test_postgresql_decides_a_row_on_a_boundary_exactly(database):
    if database.dialect != "postgresql":
        pytest.skip("the others compute in floating point")
    database.load_all({"x": ("REAL", [0.1]), "y": (DOUBLE, [0.7])})
    region = Halfspace(("x", "y"), (Decimal(1), Decimal(1)), Decimal("0.8"))
    kinds = {"x": "number", "y": "number"}
    assert database.select(as_sql(region, kinds, 1, 0, "postgres")) == [1]


def test_booleans(database):
    truths = [True, False, None]
    stored = [("BOOLEAN", truths), ("INTEGER", [1, 0, None]), ("TEXT", ["True", "false", ""])]
    if database.dialect == "mysql":
        stored.append(("BIT(1)", [1, 0, None]))
    for column_type, cells in stored:
        database.load("x", column_type, cells)
        agree(database, cuts([0.0, 1.0]), "boolean", x=truths)
    if database.dialect in ("duckdb", "postgresql"):
        database.load("x", "BOOLEAN", truths)
        agree(database, [cut("equals", "True"), cut("equals", "False")], "category", x=truths)


def test_categories_ignore_the_collation(database):
    cells = ["yes", "Yes", "YES", " yes ", "yes\t\r", "", " ", None, "nan", "True", "true"]
    cells += ["7", "7.0", "7.00", "7.", "70", "07", "0", "0.0", *TEXTS]
    levels = ["yes", "Yes", "nan", "True", "7", "70", "0", *map(str.strip, TEXTS)]
    regions = [cut("missing"), *(cut("equals", level) for level in levels)]
    collations = {
        "duckdb": ["NOCASE.NOACCENT"],
        "sqlite": ["NOCASE", "RTRIM"],
        "postgresql": ["nocase"],
        "mysql": ["utf8mb4_general_ci"],
    }
    collated = [f"VARCHAR(50) COLLATE {name}" for name in collations[database.dialect]]
    for column_type in ("TEXT", "CHAR(50)", *collated):
        database.load("x", column_type, cells)
        agree(database, regions, "category", x=cells)


def test_accents_written_apart_or_partly_so(database):
    cells = ["Vi\u1ec7t", "Vie\u0323\u0302t", "Vi\xea\u0323t", "Viet"]
    database.load("x", "TEXT", cells)
    agree(database, [cut("equals", cells[j]) for j in (0, 2, 3)], "category", x=cells)


def test_codes_stored_as_numbers(database):
    regions = [cut("missing"), *(cut("equals", level) for level in ("7", "70", "0", "-3", "2.5"))]
    gap = None if database.dialect == "mysql" else math.nan
    for column_type, more in (("INTEGER", []), (DOUBLE, [2.5, gap])):
        cells = [7, 70, 0, -3, None, *more]
        database.load("x", column_type, cells)
        agree(database, regions, "category", x=cells)


@pytest.mark.thorough
def test_dates_and_times(database):
    marks = [datetime(2024, 3, 1), datetime(2024, 3, 1, 9, 30, 59, 999700), datetime(1931, 5, 6)]
    marks.append(datetime(2200, 1, 1, 0, 0, 0, 123456))
    moments = [mark + timedelta(microseconds=step) for mark in marks for step in (-1, 0, 1)]
    limits = [mark.replace(tzinfo=UTC).timestamp() for mark in marks]
    plane = Halfspace(("x",), (Decimal(2),), Decimal(2 * int(limits[0]) + 1))
    stamp = "DATETIME(6)" if database.dialect == "mysql" else "TIMESTAMP"
    stored = [
        (stamp, [str(moment) for moment in moments]),
        ("TEXT", [moment.isoformat() for moment in moments]),
        ("DATE", [str(moment.date()) for moment in moments]),
    ]
    if database.dialect != "mysql":
        stored.append(("TIMESTAMPTZ", [f"{at + timedelta(hours=2)}+02:00" for at in moments]))
    for column_type, cells in stored:
        database.load("x", column_type, cells)
        agree(database, [*ranges(limits), plane], "date", x=cells)
        database.load("x", column_type, [*cells, None])
        agree(database, cuts(limits), "date", x=[*cells, None])


def test_a_table_imported_as_text(database):
    if database.dialect not in ("sqlite", "mysql"):
        pytest.skip("the others refuse text that is no number")
    cells = ["0", "9", "10", "2.5", "", "NA", "1e3", *["-inf"] * (database.dialect == "sqlite")]
    database.load("x", "TEXT", cells)
    agree(database, cuts([0, 9.0]), "number", x=cells)


@pytest.mark.parametrize("column_type", [DOUBLE, "TEXT"])
def test_the_default_dialect_is_right_or_fails(database, column_type):
    # SQLite's import leaves a blank as text even in a column of numbers.
    as_text = column_type == "TEXT" or database.dialect == "sqlite"
    database.load("x", column_type, ["-1", "" if as_text else None, "2"])
    kinds, gate = {"x": "number"}, ScoreCut("x", 0.5, higher=False)
    cases = [
        (as_sql(cut("at_most", 0.5, False), kinds, 1, 0), [1, 0, 0]),
        (as_sql(Slice((Condition("x", "missing", None),)), kinds, 1, 0), [0, 1, 0]),
        (as_sql(gate, kinds, 1, 0), [1, 0, 0]),
        (as_sql(Linear(Sum(-1, (Times(1.0, "x", 5.0),))), kinds, 1, 0), [0, 1, 1]),
        (answers_as_sql([(gate, "place")], kinds), [0, None, None]),
    ]
    for expression, expected in cases:
        if database.dialect in ("sqlite", "mysql"):
            with pytest.raises(Exception, match="export the rule in that dialect"):
                database.select(expression)
        elif as_text:
            with pytest.raises(Exception, match=r"(?i)convert|invalid input"):
                database.select(expression)
        else:
            assert database.select(expression) == expected


@pytest.mark.parametrize("words", [("t", "f"), ("Yes", "No"), ("TRUE", "FALSE")])
def test_categories_that_duckdb_loads_as_booleans(words, tmp_path):
    (tmp_path / "t.csv").write_text(f"place,x\n0,{words[0]}\n1,{words[1]}\n")
    with databases.duck() as database:
        database.cursor.execute("CREATE TABLE t AS FROM read_csv(?)", [str(tmp_path / "t.csv")])
        assert database.select("x") == [True, False]
        agree(database, [cut("equals", word) for word in words], "category", x=list(words))


def test_names_and_labels_stay_text(database):
    modes = {
        "postgresql": [f"SET standard_conforming_strings = {mode}" for mode in ("off", "on")],
        "mysql": ["SET sql_mode = 'ANSI,NO_BACKSLASH_ESCAPES'", "SET sql_mode = DEFAULT"],
    }
    database.load(HOSTILE, DOUBLE, [0.0, 2.0])
    region, kinds = Split(HOSTILE, "at_most", 1, INSIDE, OUTSIDE), {HOSTILE: "number"}
    pairs = [*((text, "no") for text in TEXTS), (True, False), (-1, 1), (0.25, 2.5)]
    for mode in modes.get(database.dialect, ["SELECT 1"]):
        database.cursor.execute(mode)
        for yes, no in pairs:
            assert database.select(as_sql(region, kinds, yes, no, database.dialect)) == [yes, no]
            assert database.select(as_sql(OUTSIDE, kinds, no, yes, database.dialect)) == [yes, yes]
            if database.dialect == "postgresql":
                assert database.select(as_sql(region, kinds, yes, no)) == [yes, no]


def test_a_column_that_is_absent_is_an_error(database):
    database.load("other", DOUBLE, [1.0])
    with pytest.raises(Exception, match=r"(?i)column"):
        database.select(as_sql(cut("missing"), {"x": "category"}, 1, 0, database.dialect))


@pytest.mark.slow
def test_the_largest_rules_parse(database):
    cells = [0.0, 1.5, 62.5, 1998.5, 1999.5]
    database.load("x", DOUBLE, cells)
    chain = OUTSIDE
    for limit in range(63, 0, -1):
        chain = Split("x", "at_most", limit, INSIDE if limit % 2 else OUTSIDE, chain)
    union = IntervalUnion("x", tuple((2 * i, 2 * i + 1) for i in range(1000)))
    agree(database, [chain, union], "number", x=cells)


@pytest.mark.parametrize("name", ["tree:2", "intervals:2", "box", "halfspace", "ball"])
def test_fitted_rules(database, name):
    table = pd.DataFrame(np.random.default_rng(1).normal(size=(60, 2)), columns=["x", "y"])
    region = shatterproof.fit(table, (table**2).sum(axis=1) - table["y"] < 1.5, name).rule.region
    assert region.uses()
    columns = table.to_dict("list")
    database.load_all({name: (DOUBLE, cells) for name, cells in columns.items()})
    agree(database, [region], "number", **columns)


MIXED = {
    "total": (DOUBLE, [0.1, 0.2, None, -3.0, 7.5, 0.0, 0.0, 2.0]),
    "label": ("TEXT", ["fig", " nut\t", "Fig", None, "a\\b", "", "yam", "nut"]),
    "k": ("BIGINT", [1, 2, 3, None, 1_700_000_123, 1_700_000_124, 2**60 + 1, 2**60 + 2]),
}


def mixed_rules():
    def points(factor, *test, inside=True):
        sides = (INSIDE, OUTSIDE) if inside else (OUTSIDE, INSIDE)
        return Points(factor, Split(*test, *sides))

    def tree(a, b, c):
        rest = Split("k", "at_most", 1_700_000_123, b, Split("k", "at_most", 2**60 + 1, c, a))
        gap = Split("label", "missing", None, c, rest)
        return Split("label", "among", ("fig", "a\\b"), a, gap)

    nut = points(2, "label", "among", ("nut", "yam"))
    card = Sum(-2, (nut, points(1, "total", "at_most", 0.1, inside=False)))
    line = Sum(0.2, (Times(1.0, "total", 1.5), points(-0.3, "label", "equals", "fig")))
    other = Sum(0, (Times(-0.5, "total", 0.0), nut))
    classes = ("it's", "a\\", "z")
    cases = [
        (tree(INSIDE, OUTSIDE, INSIDE), ("y", "n"), None),
        (tree(Answer(2), Answer(0), Answer(1)), (None, None), classes),
        (tree(Answer(0.1), Answer(-2.0), Answer(1e22)), (None, None), None),
        (Answer(1), (None, None), (3, 5, 8)),
        (Linear(card), (1, 0), None),
        (Linear(line), (1, 0), None),
        (Highest((2, 0, 1), (card, line, other)), (None, None), classes),
        (Highest((1, 0), (card, card)), (None, None), (3, 5, 8)),
        (Formula(line, -1.0, 5.0), (None, None), None),
    ]
    kinds = {"total": "number", "label": "category", "k": "number"}
    reading = Remembered(levels={"label": ("fig", "nut")})
    return [Rule(region, kinds, *sides, reading, labels) for region, sides, labels in cases]


@pytest.mark.parametrize("infinite", [False, True])
def test_classes_numbers_sets_and_sums(database, infinite):
    columns = dict(MIXED)
    if infinite:
        if database.dialect == "mysql":
            pytest.skip("it stores no infinities")
        columns["total"] = DOUBLE, [math.inf, -math.inf, math.nan, 1.0] * 2
    database.load_all(columns)
    table = pd.DataFrame({name: cells for name, (_, cells) in columns.items()}, dtype=object)
    undefined = Sum(0, (Times(1.0, "total", 0.0), Times(-1.0, "total", 0.0)))
    *rules, formula = mixed_rules()
    rules += [formula, replace(formula, region=Formula(undefined, -1.0, 5.0))]
    rules += [replace(rules[4], region=Linear(undefined))]
    rules += [replace(rules[6], region=Highest((1, 2), (undefined, formula.region.total)))]
    for rule in rules:
        expected = rule.predict(table).tolist()
        assert run_python(rule.to_python(), table.to_dict("records")) == expected, rule
        plain = database.dialect in ("mysql", "sqlite")
        for dialect in {database.dialect, database.dialect if plain else "duckdb"}:
            answers = database.select(rule.to_sql(dialect))
            assert (answers if rule.labels else list(map(float, answers))) == expected, rule


def test_a_region_from_outside_the_package_takes_one_function(database):
    class Price:
        """3.5 for a fruit, 2 for anything else that is not small, and otherwise a label."""

    @translate.register
    def _(region: Price, language):
        large = language.negation(language.compare("x", "<=", 1))
        rest = ExportedBranch(large, Leaf(language.literal(2.0)), OUTSIDE)
        return ExportedBranch(language.among("y", ["fig", "7"]), Leaf(language.literal(3.5)), rest)

    x, y = [0.0, 0.0, 5.0, None, 0.0], ["fig", "7.0", "nut", None, "Fig"]
    database.load_all({"x": (DOUBLE, x), "y": ("TEXT", y)})
    rule, expected = (Price(), {"x": "number", "y": "category"}, 1.0, 0.0), [3.5, 3.5, 2, 2, 0]
    assert database.select(as_sql(*rule, database.dialect)) == expected
    rows = [{"x": a, "y": b} for a, b in zip(x, y, strict=True)]
    assert run_python(as_python(*rule), rows) == expected


def test_a_region_without_a_translation_is_refused():
    with pytest.raises(shatterproof.InputError, match="cannot be written as SQLite"):
        as_sql(Region(), {}, 1, 0, "sqlite")


def test_python_reads_durations_in_seconds():
    cells = [timedelta(seconds=1.5), pd.Timedelta("2s"), np.timedelta64(1500, "ms"), pd.NaT]
    source = as_python(cut("at_most", 1.5), {"x": "number"}, 1, 0)
    assert run_python(source, [{"x": cell} for cell in cells]) == [1, 0, 1, 0]
