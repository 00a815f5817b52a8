"""Each axis-parallel search against naive enumeration, on inputs full of ties."""

import numpy as np
import pytest

import shatterproof
from shatterproof.classes.trees.cuts import INSIDE, OUTSIDE, Split
from shatterproof.data.columns import Column, Features
from shatterproof.runtime.budget import Budget

from support import naive_rules
from support.naive_rules import tied_features


def signed_weights(rng, n):
    return rng.choice([-1, 1], n) if rng.random() < 0.5 else rng.integers(-9, 10, n) * 10**10


def check(name, features, weights, expected, budget=None):
    family = shatterproof.hypothesis_class(name, len(features.columns))
    found = family.heaviest(features, weights, budget or Budget())
    assert (found.weight, found.upper) == (expected, expected)
    assert weights[found.region.contains(features)].sum() == expected
    assert family.has(found.region)


@pytest.mark.parametrize("mixed", [False, True])
@pytest.mark.parametrize(("depth", "cases"), [(1, 400), (2, 300), (3, 150), (4, 15)])
@pytest.mark.thorough
def test_trees_match_enumeration(depth, cases, mixed):
    rng = np.random.default_rng([depth, mixed])
    for _ in range(cases):
        n = rng.integers(1, 45)
        features, weights = tied_features(rng, n, mixed), signed_weights(rng, n)
        check(
            f"tree:{depth}", features, weights, naive_rules.heaviest_tree(features, weights, depth)
        )


@pytest.mark.parametrize(("depth", "n"), [(2, 70), (3, 24)])
def test_trees_match_enumeration_without_ties(depth, n):
    rng = np.random.default_rng(depth)
    for _ in range(6):
        features, weights = Features.of(rng.random((n, 2))), signed_weights(rng, n)
        check(
            f"tree:{depth}", features, weights, naive_rules.heaviest_tree(features, weights, depth)
        )


def test_thresholds_match_enumeration():
    rng = np.random.default_rng(0)
    for _ in range(300):
        n = rng.integers(1, 45)
        features, weights = tied_features(rng, n, False), signed_weights(rng, n)
        check("threshold", features, weights, naive_rules.heaviest_threshold(features, weights))


@pytest.mark.parametrize("pieces", [1, 2, 3])
def test_intervals_match_enumeration(pieces):
    rng = np.random.default_rng(pieces)
    for _ in range(60):
        n = rng.integers(1, 25)
        features, weights = tied_features(rng, n, False), signed_weights(rng, n)
        expected = naive_rules.heaviest_intervals(features, weights, pieces)
        check(f"intervals:{pieces}", features, weights, expected)


@pytest.mark.parametrize("spread", [1e-310, 1e-9, 1.0, 1e305])
def test_buckets_lose_no_cut_on_long_skewed_columns(spread):
    rng = np.random.default_rng(1)
    for n in (3000, 150_000):
        points = np.clip(rng.standard_cauchy((n, 3)), -1e3, 1e3).round(3) * spread
        weights = np.where(rng.random(n) < 0.5 + 0.02 * np.sign(points[:, 1]), 1, -1)
        expected = 0
        for column in points.T:
            below = np.bincount(np.unique(column, return_inverse=True)[1], weights).cumsum()
            expected = max(expected, below.max(), weights.sum() - below.min())
        check("stump", Features.of(points), weights, expected)


@pytest.mark.parametrize("name", ["threshold", "stump", "interval", "tree:2", "tree:3"])
@pytest.mark.parametrize(
    "values",
    [
        1 + np.arange(40) * 1e-9,
        1 + np.arange(40) * 2.0**-52,
        1_700_000_000 + np.arange(40),
        1_700_000_000_000_000_000 + np.arange(40),
    ],
    ids=["steps of 1e-9", "adjacent floats", "seconds", "nanoseconds"],
)
def test_close_values_stay_apart(name, values):
    labels = np.arange(40) < 13
    result = shatterproof.fit(values, labels, name)
    assert (result.errors, result.optimal) == (0, True)
    assert np.array_equal(result.rule.predict(values), labels)


@pytest.mark.parametrize("name", ["threshold", "stump", "intervals:2", "tree:2", "tree:3"])
def test_repeated_rows_with_opposite_labels_cost_one_each(name):
    result = shatterproof.fit([1.0, 1.0, 2.0, 2.0, 3.0, 3.0], [0, 1, 0, 1, 0, 1], name)
    assert (result.errors, result.errors_lower) == (3, 3)


@pytest.mark.parametrize("name", ["tree:2", "tree:3", "intervals:4"])
def test_a_search_cut_short_brackets_the_optimum(name, monkeypatch):
    rng = np.random.default_rng(2)
    features, weights = Features.of(rng.random((150, 3))), rng.choice([-1, 1], 150)
    family = shatterproof.hypothesis_class(name, 3)
    optimum = family.heaviest(features, weights, Budget()).weight
    gaps = []
    for polls in (0, 2, 4, 6, 9, 12):
        budget, clock = Budget(jobs=1), iter([1.0] * polls)
        monkeypatch.setattr(budget, "remaining", lambda clock=clock: next(clock, 0.0))
        found = family.heaviest(features, weights, budget)
        assert weights[found.region.contains(features)].sum() == found.weight
        assert found.weight <= optimum <= found.upper
        gaps.append(found.upper - found.weight)
    assert gaps[0] > 0


@pytest.mark.parametrize("name", ["tree:2", "tree:3", "auto"])
@pytest.mark.thorough
def test_the_rule_does_not_depend_on_the_number_of_cores(name):
    rng = np.random.default_rng(3)
    points = rng.integers(0, 12, (3000, 3)).astype(float)
    points = np.hstack([points, points])
    labels = (points[:, 0] > 4) ^ (points[:, 1] > 7) ^ (rng.random(3000) < 0.2)
    rules = [shatterproof.fit(points, labels, name, jobs=jobs).rule for jobs in (1, 2, 5)]
    assert rules[0] == rules[1] == rules[2]


def test_the_wording_of_a_tree_means_what_the_tree_does():
    rng = np.random.default_rng(4)
    for _ in range(60):
        points = rng.integers(0, 6, (60, 2)).astype(float)
        rule = shatterproof.fit(points, rng.integers(0, 2, 60), "tree:3").rule
        condition = compile(rule.region.condition(), "rule", "eval")
        worded = [eval(condition, {"x0": a, "x1": b}) for a, b in points]
        assert worded == rule.contains(points).tolist()


@pytest.mark.parametrize("missing_passes", [False, True])
@pytest.mark.parametrize("value", [0.0, 1.0])
@pytest.mark.parametrize("passed", [False, True])
def test_the_wording_of_a_boolean_cut(value, missing_passes, passed):
    column = Column("flag", "boolean", np.array([0.0, 1.0, np.nan]))
    cut = Split("flag", "at_most", value, INSIDE, OUTSIDE, missing_passes, "boolean")
    meanings = {
        "flag is false": [0],
        "flag is true": [1],
        "flag is missing": [2],
        "flag is false or missing": [0, 2],
        "flag is true or missing": [1, 2],
        "flag is not missing": [0, 1],
        "always": [0, 1, 2],
        "never": [],
    }
    assert np.flatnonzero(cut.passes(column) == passed).tolist() == meanings[cut.wording(passed)]


def test_the_ends_of_the_ranges_of_dates_and_integers():
    days = np.array(["2020-01-01", "9999-12-31T23:59:59.999999"], "datetime64[us]")
    assert "9999-12-31" in str(shatterproof.fit(days, [0, 1], "interval"))
    assert shatterproof.fit(np.array([-(2**63), 5, 2**62 + 1]), [1, 0, 0], "interval").errors == 0
