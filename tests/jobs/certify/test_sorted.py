"""Every sorted table of a small population, at the default seed: the exact chance of a false limit.

The feature is constant or has two values, so the table gives the shuffle next to no randomness.
"""

from itertools import product

import numpy as np
import pytest
from scipy import stats

import shatterproof

DELTA = 0.05
CHANCES = np.linspace(0.005, 0.995, 199)
slow = pytest.mark.slow


def worst_chance(n, options, rows_each=1, miss_cost=1):
    """Each of `n` units is positive with one chance, and the rule can only be a constant."""
    limits, flags, flat = [], [], np.zeros(n * rows_each)
    for positives in range(n + 1):
        labels = np.repeat(np.arange(n) < positives, rows_each)
        result = shatterproof.certify(flat, labels, independent=True, **options)
        limits.append(result.risk_upper)
        flags.append(result.rule.contains(flat[:1])[0])
    risks = np.where(flags, 1 - CHANCES[:, None], miss_cost * CHANCES[:, None])
    chances = stats.binom.pmf(np.arange(n + 1), n, CHANCES[:, None])
    return (chances * (risks > limits)).sum(axis=1).max()


@pytest.mark.parametrize("n", [12, 30, 200, *(pytest.param(n, marks=slow) for n in (50, 100, 400))])
@pytest.mark.thorough
def test_the_error_of_auto(n):
    assert worst_chance(n, {}) <= DELTA


@pytest.mark.parametrize("n", [30, pytest.param(200, marks=slow)])
@pytest.mark.parametrize("name", ["auto", "stump"])
@pytest.mark.thorough
def test_costs_weights_numbers_and_groups(name, n):
    asked = {"hypothesis_class": name}
    assert worst_chance(n, asked | {"miss_cost": 3}, miss_cost=3) <= DELTA
    assert worst_chance(n, asked | {"weights": np.ones(n), "max_weight": 2}) <= DELTA
    assert worst_chance(n, asked | {"groups": np.arange(2 * n) // 2}, rows_each=2) <= DELTA


@pytest.mark.parametrize("bound", ["anchored", pytest.param("rademacher", marks=slow)])
def test_the_bounds_of_a_named_class(bound):
    assert worst_chance(40, {"hypothesis_class": "stump", "bound": bound}) <= DELTA


@slow
@pytest.mark.parametrize("goal", [{}, {"recall": 0.2}, {"precision": 0.2}, {"fpr": 0.8}])
def test_a_feature_of_two_values(goal):
    """A table is its counts of true negatives, misses, false alarms and hits of the rule x = 1."""
    n, x, y = 18, np.array([0.0, 0, 1, 1]), np.array([False, True, False, True])
    tables = [(*t, n - sum(t)) for t in product(range(n + 1), repeat=3) if sum(t) <= n]
    laws = np.random.default_rng(0).dirichlet([2] * 4, 2000)
    false = np.zeros(len(laws))
    for counts in tables:
        rows, labels = np.repeat(x, counts), np.repeat(y, counts)
        result = shatterproof.certify(rows, labels, delta=0.2, independent=True, **goal)
        if result.rule is None:
            continue
        said = result.rule.contains(x)
        wrong = laws @ (said != y) > result.risk_upper
        if goal:
            hits, alarms = laws @ (said & y), laws @ (said & ~y)
            wrong |= hits < result.recall_lower * (laws @ y)
            wrong |= hits < result.precision_lower * (hits + alarms)
            wrong |= alarms > result.fpr_upper * (laws @ ~y)
        false += wrong * stats.multinomial.pmf(counts, n, laws)
    assert false.max() <= 0.2
