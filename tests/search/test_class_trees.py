"""The exact search for several classes against naive enumeration."""

import numpy as np
import pytest

from shatterproof.data.columns import Features
from shatterproof.runtime.budget import Budget
from shatterproof.search.trees.nodes import Branch, finite
from shatterproof.search.trees.trees import best_class_tree

from support.naive_rules import heaviest_class_tree, tied_features


def predicted(node, features):
    if not isinstance(node, Branch):
        return np.full(features.n, node)
    cut = node.cut
    values = finite(features.columns[cut.feature].values)
    if cut.test == "at_most":
        passing = (values <= cut.value) | (np.isnan(values) & cut.missing_passes)
    else:
        passing = np.isnan(values) if cut.test == "missing" else values == cut.value
    return np.where(passing, predicted(node.yes, features), predicted(node.no, features))


def search(features, labels, weights, depth, budget=None):
    columns = [column.values for column in features.columns]
    categorical = [column.kind == "category" for column in features.columns]
    found = best_class_tree(columns, categorical, labels, weights, depth, budget or Budget())
    assert weights[predicted(found[0], features) == labels].sum() == found[1]
    return found


@pytest.mark.parametrize("mixed", [False, True])
@pytest.mark.parametrize(("depth", "cases"), [(1, 150), (2, 150), (3, 60)])
@pytest.mark.thorough
def test_tied_rows_match_enumeration(depth, cases, mixed):
    rng = np.random.default_rng([depth, mixed])
    for _ in range(cases):
        n = rng.integers(1, 40)
        features, labels = tied_features(rng, n, mixed), rng.integers(0, rng.integers(1, 11), n)
        weights = np.ones(n, np.int64) if rng.random() < 0.5 else rng.integers(0, 10, n) * 10**10
        expected = heaviest_class_tree(features, labels, weights, depth)
        assert search(features, labels, weights, depth)[1:] == (expected, expected)


@pytest.mark.parametrize(("depth", "n"), [(2, 50), (3, 20)])
def test_rows_without_ties_match_enumeration(depth, n):
    rng = np.random.default_rng(depth)
    for classes in (3, 4, 7):
        features, labels = Features.of(rng.random((n, 2))), rng.integers(0, classes, n)
        weights = np.ones(n, np.int64)
        expected = heaviest_class_tree(features, labels, weights, depth)
        assert search(features, labels, weights, depth)[1:] == (expected, expected)


@pytest.mark.parametrize("depth", [2, 3])
def test_a_search_cut_short_brackets_the_optimum(depth, monkeypatch):
    rng = np.random.default_rng(2)
    table = Features.of(rng.random((120, 3))), rng.integers(0, 4, 120), np.ones(120, np.int64)
    optimum, gaps = search(*table, depth)[1], []
    for polls in (0, 2, 4, 6, 9, 12):
        budget, clock = Budget(jobs=1), iter([1.0] * polls)
        monkeypatch.setattr(budget, "remaining", lambda clock=clock: next(clock, 0.0))
        _, weight, upper = search(*table, depth, budget)
        assert weight <= optimum <= upper
        gaps.append(upper - weight)
    assert gaps[0] > 0


@pytest.mark.parametrize("depth", [2, 3])
def test_the_tree_does_not_depend_on_the_number_of_cores(depth):
    rng = np.random.default_rng(3)
    points = np.tile(rng.integers(0, 12, (3000, 3)).astype(float), 2)
    labels = ((points[:, 0] > 4) + 2 * (points[:, 1] > 7) + (rng.random(3000) < 0.2)) % 4
    table = Features.of(points), labels, np.ones(3000, np.int64)
    trees = [search(*table, depth, Budget(jobs=jobs))[0] for jobs in (1, 2, 5)]
    assert trees[0] == trees[1] == trees[2]
