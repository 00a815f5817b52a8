"""Checklists, scorecards and short linear rules, and the directions that they keep."""

import itertools
import sqlite3
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from msgspec import structs
from scipy import stats

import shatterproof
from shatterproof.classes.monotone import is_monotone
from shatterproof.classes.sums import Linear, Points, Sum, Times
from shatterproof.classes.trees.cuts import INSIDE, OUTSIDE, Split
from shatterproof.errors import InputError
from shatterproof.report.points import points_table
from shatterproof.search.pilot.checklists import ChecklistSearch
from shatterproof.search.pilot.examples import Examples

FORMS = ["any:3", "scorecard:6", "linear:3"]


def loans(n=900, seed=0):
    """The risk is high at both ends of age, so a free rule is not monotone in it."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"age": rng.integers(18, 90, n), "debt": rng.random(n).round(2)})
    table["home"] = rng.choice(["own", "rent", "other"], n)
    odds = abs(table["age"] - 60) / 7 + 4 * table["debt"] + (table["home"] == "rent") - 6
    table.loc[rng.random(n) < 0.05, "debt"] = np.nan
    return table, (rng.logistic(size=n) < odds).to_numpy()


X, Y = loans()


@pytest.fixture(scope="module")
def card():
    return shatterproof.certify(X, Y, "scorecard:6")


@pytest.mark.parametrize("share", [0.05, 0.3])
def test_any_recovers_four_planted_findings_among_twenty(share):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.random((1500, 20)) < share).add_prefix("f")
    planted = ["f2", "f5", "f11", "f17"]
    ill = table[planted].any(axis=1) ^ (rng.random(1500) < 0.03)
    result = shatterproof.certify(table, ill, "any:6")
    assert (result.rule.contains(table) == table[planted].any(axis=1)).all()
    assert str(result).count("or if") == 3


def test_the_best_item_of_a_checklist_by_enumeration():
    rng = np.random.default_rng(1)
    for _ in range(30):
        values = rng.integers(0, 5, (3, 30)).astype(float)
        values[1, rng.random(30) < 0.2] = np.nan
        gains, kinds = rng.normal(size=30), np.array([False, False, True])
        examples = Examples(values, kinds, ~kinds, 1 * (gains > 0), abs(gains), "label", {0: 1})
        sets = (s for k in range(6) for s in itertools.combinations(range(5), k))
        sides = [np.isin(values[2], each) for each in sets] + [np.isnan(values[1])]
        sides += [values[0] > cut for cut in np.unique(values[0])]
        cuts = np.unique(values[1][~np.isnan(values[1])])[:-1]
        sides += [side for cut in cuts for side in (values[1] <= cut, values[1] > cut)]
        search = ChecklistSearch(examples, np.arange(30))
        gain, item = search.best(gains)
        assert gain == pytest.approx(max(gains[side].sum() for side in sides))
        assert gain == pytest.approx(gains[search.flags([item] if item else [])].sum())


@pytest.mark.parametrize("name", [*FORMS, "auto"])
@pytest.mark.parametrize("options", [{}, {"recall": 0.9}, {"time_limit": 0}])
@pytest.mark.thorough
def test_a_direction_is_kept_over_the_whole_range_and_verified(name, options, tmp_path):
    monotone = {"age": "down", "debt": "up"}
    result = shatterproof.certify(X, Y, name, monotone=monotone, **options)
    grid = itertools.product(range(-10, 130), np.linspace(-1, 2, 61), ["own", "rent"])
    said = result.rule.contains(pd.DataFrame(grid, columns=X.columns)).reshape(140, 61, 2) * 1
    assert said.any()
    assert np.diff(said, axis=0).max() <= 0 <= np.diff(said, axis=1).min()
    shatterproof.save(result, tmp_path / "rule.json")
    assert shatterproof.verify(shatterproof.load(tmp_path / "rule.json"), X, Y).valid
    assert not shatterproof.verify(replace(result, monotone={"age": "up", "debt": "down"})).valid


def test_what_counts_as_monotone():
    low, high = (
        Split("a", "at_most", 1, *sides) for sides in [(INSIDE, OUTSIDE), (OUTSIDE, INSIDE)]
    )
    rising = [high, Linear(Sum(0, (Points(2, high), Points(-1, low), Times(1.0, "a", 0.0))))]
    bent = [
        Split("a", "at_most", 5, high, OUTSIDE),
        Linear(Sum(0, (Points(2, high), Points(1, low)))),
    ]
    assert [is_monotone(each, {"a": "up"}) for each in rising + bent] == [True, True, False, False]
    assert not any(is_monotone(each, {"a": "down"}) for each in rising + bent)


def test_the_table_of_points_adds_up_to_the_score(card):
    def fits(text, cell):
        if text == "missing" or pd.isna(cell):
            return text == "missing" and pd.isna(cell)
        if isinstance(cell, str):
            return text in (f'"{cell}"', "any other")
        return "up to" not in text or cell <= float(text.split()[-1])

    blocks = points_table(card.rule.region.total).items()
    by_hand = [
        sum(
            next(points for text, points in block if fits(text, row[name]))
            for name, block in blocks
        )
        for row in X.to_dict("records")
    ]
    assert card.rule.score(X).tolist() == by_hand
    cut_off = int(str(card).split("add up to ")[1].split()[0])
    assert (card.rule.contains(X) == (np.array(by_hand) >= cut_off)).all()


@pytest.mark.parametrize("name", FORMS[1:])
def test_the_exports_give_the_scores(name):
    rule, space = shatterproof.certify(X, Y, name).rule, {}
    exec(rule.to_python(), space)
    assert [space["score"](row) for row in X.to_dict("records")] == rule.score(X).tolist()
    database = sqlite3.connect(":memory:")
    X.to_sql("loans", database)
    found = database.execute(f"SELECT {rule.to_sql('sqlite', scores=True)} FROM loans").fetchall()
    database.close()
    assert [each for (each,) in found] == pytest.approx(rule.score(X))


def test_the_level_of_the_bands(card):
    found, scores = card.claims[0].evidence, card.rule.score(X)
    order, (start, end) = card.sample_of(X, {"y": Y}).order, found.moved
    tested = np.r_[order[:start], order[end:], order[start:end]][found.pilot :]
    level = 0.05 / 4 * found.weight / (2 * len(card.bands))
    assert card.claims[0].delta == pytest.approx(0.05 * 3 / 4)
    assert len(card.bands) >= 3
    assert sum(band.rows for band in card.bands) == len(Y)
    for band in card.bands:
        inside = (scores >= band.low) & (scores <= (np.inf if band.high is None else band.high))
        counts = [(each.sum(), (~each).sum()) for each in (Y[inside], Y[tested][inside[tested]])]
        lower = min(stats.beta.ppf(level, yes, no + 1) if yes else 0 for yes, no in counts)
        upper = max(stats.beta.isf(level, yes + 1, no) if no else 1 for yes, no in counts)
        assert (band.lower, band.upper) == pytest.approx((lower, upper), rel=1e-4)


def test_an_edited_band_fails(card):
    first, *others = card.bands
    for edit in ({"upper": first.upper / 2}, {"high": first.high + 1}, {"positives": 999}):
        edited = replace(card, bands=(structs.replace(first, **edit), *others))
        assert not shatterproof.verify(edited, X, Y).valid


def test_a_rule_of_another_form_or_size_is_no_member(card):
    for name in ("any:6", "linear:6", "scorecard:1"):
        assert "no member" in shatterproof.verify(replace(card, hypothesis_class=name)).problems[0]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("any", {}, "needs a size"),
        ("scorecard:0", {}, "needs a size"),
        ("linear:3", {"max_size": 2}, "size in its name"),
        ("stump", {"monotone": {"age": "up"}}, "is for auto"),
        ("auto", {"monotone": {"home": "up"}}, "no order"),
        ("auto", {"monotone": {"agee": "up"}}, "not among the features"),
        ("auto", {"monotone": {"age": "rising"}}, "direction"),
    ],
)
def test_refusals(name, options, message):
    with pytest.raises(InputError, match=message):
        shatterproof.certify(X, Y, name, **options)


def test_a_tree_has_no_scores():
    with pytest.raises(InputError, match="no scores"):
        shatterproof.certify(X, Y, "any:2").rule.score(X)


@pytest.mark.parametrize("name", ["x", pytest.param("code", marks=pytest.mark.slow)])
@pytest.mark.thorough
def test_three_thousand_codes_are_all_used(name):
    codes = np.repeat(np.arange(3000), 30)
    labels = np.random.default_rng(0).integers(0, 2, 3000)[codes]
    assert (
        shatterproof.certify({name: np.char.add("c", codes.astype(str))}, labels).risk_upper < 0.02
    )


@pytest.mark.parametrize(("name", "rows"), [("patient_id", 20), ("patient_id", 30)])
def test_units_are_not_taken_for_codes(name, rows):
    rng, codes = np.random.default_rng(0), np.repeat(np.arange(3000), rows)
    table = {name: np.char.add("c", codes.astype(str)), "dose": rng.random(len(codes))}
    with pytest.raises(InputError, match="independent"):
        shatterproof.certify(table, rng.integers(0, 2, 3000)[codes])


def test_a_scorecard_on_the_command_line(cli, tmp_path):
    file, saved, sql = (tmp_path / name for name in ("loans.csv", "card.json", "points.sql"))
    X.assign(late=Y).to_csv(file, index=False)
    asked = ("certify", file, "--label", "late", "--class", "scorecard:4", "--monotone")
    printed = cli(*asked, "age:down,debt:up", "--save", saved, "--score-sql", sql, "--json").json
    assert printed["monotone"] == {"age": "down", "debt": "up"}
    rule = shatterproof.load(saved).rule
    assert sql.read_text().strip() == rule.to_sql(scores=True)
    lines = cli("predict", saved, file, "--scores").out.splitlines()[1:]
    assert [int(line.split(",")[1]) for line in lines] == rule.score(X).tolist()
    assert cli(*asked, "age").status == cli(*asked, "age:up,age:down").status == 2
