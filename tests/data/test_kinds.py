"""Numbers, dates, Booleans and categories."""

import contextlib
import itertools
from decimal import Decimal

import numpy as np
import pytest

from shatterproof.errors import InputError

NAN = np.nan
DAY = 86400


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", " 2 ", "+3", ".5", "5.", "007", "1E3"], [1, 2, 3, 0.5, 5, 7, 1000]),
        (["\N{MINUS SIGN}2", "-inf", "\N{FULLWIDTH DIGIT TWO}"], [-2, -np.inf, 2]),
        (["1", "", "NA", "n/a", "#N/A", "NULL", "?", "nan", "-"], [1] + [NAN] * 8),
        (["1,234", "1,234,567"], [1234, 1234567]),
        (["1,234", "2,000.5", "12,34,567"], [1234, 2000.5, 1234567]),
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1.234", "1.234,5"], [1234, 1234.5]),
        (["1\N{NO-BREAK SPACE}234,5", "2"], [1234.5, 2]),
        (["1\N{FULLWIDTH FULL STOP}5", "2"], [1.5, 2]),
        (["1.234", "2.345"], [1.234, 2.345]),
        (["1"] * 5000 + ["3.7"], [1] * 5000 + [3.7]),
    ],
)
def test_numbers(column, cells, values):
    read = column(*cells)
    assert read.kind == "number"
    np.testing.assert_array_equal(read.values, values)


def test_floats_are_correctly_rounded(column):
    rng = np.random.default_rng(0)
    floats = rng.normal(size=500) * 10.0 ** rng.integers(-300, 12, 500)
    halfway = [(Decimal(x) + Decimal(np.nextafter(x, np.inf))) / 2 for x in floats.tolist()]
    cells = [*map(repr, floats.tolist()), *map(str, halfway), "9007199254740993", "4.9e-324"]
    assert column(*cells).values.tolist() == list(map(float, cells))


def test_large_whole_numbers_stay_apart(column):
    stamps = [1_700_000_000_000_000_001, 1_700_000_000_000_000_002, -5]
    assert column(*stamps).values.tolist() == stamps
    assert column(10**30, 1).values.tolist() == [1e30, 1]


def test_a_number_that_reads_two_ways_needs_the_option(column):
    with pytest.raises(InputError, match=r'line 3: "1,234" could be read two ways.*`decimal='):
        column("0.5", "1,234")
    with pytest.raises(InputError, match=r'"1\.234" could be read two ways'):
        column("5", "1.234", separator=";")
    assert column("1,234", decimal=".").values.tolist() == [1234]
    assert column("1,234", "1.234", decimal=",").values.tolist() == [1.234, 1234]


def test_other_columns_show_whether_a_point_may_group(table):
    assert table("a;b\n0.5;1.234\n").column("b").values.tolist() == [1.234]
    with pytest.raises(InputError, match="`decimal="):
        table("a\tb\n0,5\t1.234\n").column("b")


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1", "2", "ask"], 'line 4: "ask" is not a number. Correct it.$'),
        (["1", "ask", "", "NA", ""], '"ask" is not a number'),
        (["1", "2", "1_000"], '"1_000" is not a number'),
        (["1", "2", "true"], '"true" is not a number'),
        (["0,5", "0,6", "0.7"], '"0.7" is written for a decimal point'),
        (["$5", "$6"], "not a plain number"),
        (["5%", "6%"], "not a plain number"),
        (["2024-01-02", "2024-02-30"], 'line 3: "2024-02-30" is not a date'),
        (["2024-01-02", "2024-01-03", "soon"], '"soon" is not a date'),
        (["01/02/2024", "03/04/2024"], '`date_format="%d/%m/%Y"` or `date_format="%m/%d/%Y"`'),
        (["1 Feb 2024", "3 Apr 2024"], '`date_format="%d %b %Y"`'),
    ],
)
def test_a_stray_cell_is_an_error(column, cells, message):
    with pytest.raises(InputError, match=message):
        column(*cells)


def test_a_feature_with_a_stray_word_has_three_cures(table):
    with pytest.raises(InputError, match=r"Correct it.*columns='a b'.*categorical=.'a b'"):
        table("a b\n1\n2\nask\n").features()


def test_plain_dates_agree_with_dates_read_one_by_one(column):
    ticks = np.random.default_rng(0).integers(-(10**15), 8 * 10**15, 200)
    cells = [*map(str, ticks.astype("datetime64[us]")), "2024-02-29", "2024-02-29 10:00Z", ""]
    cells += ["2024/02/29", "2024/03/01 00:10:05-03:30", "2024-01-01T00:00:00.25+14"]
    np.testing.assert_array_equal(column(*cells).values, column(*cells, "NA").values[:-1])


def test_dates(column):
    read = column("1970-01-02", "1970/1/3", "1970-01-01T01:00+01:00", "1970-01-01 00:00:01.5Z", "")
    assert read.kind == "date"
    np.testing.assert_array_equal(read.values, [DAY, 2 * DAY, 0, 1.5, NAN])
    assert column("02/01/1970", date_format="%d/%m/%Y").values.tolist() == [DAY]
    assert column("02/01/1970", date_format="%m/%d/%Y").values.tolist() == [31 * DAY]


@pytest.mark.parametrize(
    "option", [{"date_format": "%d/%m"}, {"date_format": "%Q"}, {"decimal": ";"}]
)
def test_bad_notation(column, option):
    with pytest.raises(InputError, match="`d"):
        column("1", **option)


def test_booleans(column):
    read = column("TRUE", "false", "")
    assert read.kind == "boolean"
    np.testing.assert_array_equal(read.values, [1, 0, NAN])
    assert column("yes", "0", kind="boolean").values.tolist() == [1, 0]
    assert column("true", "false", "unknown").kind == "category"


def test_categories(column):
    read = column("red ", "Blue", "", "NA", "3.0", "red")
    assert read.levels == ("3", "Blue", "NA", "red")
    np.testing.assert_array_equal(read.values, [3, 1, NAN, 2, 0, 3])
    assert column("007", "7", kind="category").levels == ("007", "7")


@pytest.mark.parametrize("other", ["\uff43af\u00e9", "Caf\u00e9", "caf\u00e9."])
def test_categories_that_look_alike_are_pointed_out(column, caplog, other):
    with caplog.at_level("INFO", "shatterproof"):
        assert len(column("caf\u00e9", other).levels) == 2
    assert "look alike" in caplog.text


def test_only_a_doubtful_level_can_land_in_a_column_of_another_kind(column):
    cells = ["1", "1,5", "1.234", "true", "NA", "inf", "2024-01-02", "2 Jan 24", "red", "yes"]
    option = {"date_format": "%d %b %y"}
    typed = set()
    for pair in itertools.combinations(cells, 2):
        with contextlib.suppress(InputError):
            if column(*pair, **option).kind != "category":
                typed.update(pair)
    mixed = [*cells, "", "1.0", *["red"] * 9]
    assert column(*mixed, **option).doubtful == typed == set(cells) - {"red", "yes"}
    assert not column(*mixed, kind="category").doubtful


@pytest.mark.parametrize("unit", [" lbs", "kg", " km/h", "°C", " %", " m2", " Minutes"])
def test_numbers_with_units_are_named(column, unit):
    cells = [f"{number}{unit}" for number in range(12, 30)]
    with pytest.raises(InputError, match=r'line 3: "12.*not a plain number.*without units'):
        column("", *cells)
    assert len(column(*cells, kind="category").levels) == 18


def test_a_few_amounts_are_categories_with_a_note(column, caplog):
    assert column(*(f"{n}th" for n in range(4, 20))).kind == "category"
    assert column(*(f"{n}{seat}" for n in range(9) for seat in "ABCDEF")).kind == "category"
    assert not caplog.text
    assert column("36 months", "60 months").levels == ("36 months", "60 months")
    assert 'numbers with units, such as "36 months"' in caplog.text
