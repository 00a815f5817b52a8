"""The default seed on files that are sorted."""

import numpy as np
import pytest

import shatterproof

from support.scores import most_failures


def p_value(first, second, permutations):
    options = {"permutations": permutations, "time_limit": None, "jobs": 1}
    return shatterproof.discrepancy(first, "threshold", against=second, **options).p_value


@pytest.mark.thorough
def test_p_values_are_valid_on_sorted_samples():
    # With one shuffle the test rejects half the time. A shuffle that all samples share is biased.
    rng = np.random.default_rng(0)
    for n in (200, 300, 900):
        small = sum(p_value(*np.sort(rng.random((2, n))), 1) <= 0.5 for _ in range(200))
        assert 65 <= small <= most_failures(200, 0.5)


def test_the_order_of_the_rows_has_no_say_in_a_p_value():
    rng = np.random.default_rng(1)
    first, second = rng.random(60).round(1), rng.random(70).round(1)
    assert p_value(first, second, 199) == p_value(np.sort(first), np.sort(second)[::-1], 199)


@pytest.mark.slow
def test_sorted_samples_do_not_share_one_error_of_simulation():
    rng, n = np.random.default_rng(2), 30
    options = {"draws": 1, "time_limit": None, "jobs": 1}
    found = [
        shatterproof.complexity(np.sort(rng.random(n)), "threshold", **options) for _ in range(100)
    ]
    truth = shatterproof.complexity(np.arange(n), "threshold", draws=1000, jobs=1).rademacher
    figures = [result.rademacher for result in found]
    assert min(figures) < truth < max(figures)
    assert abs(np.mean(figures) - truth) < 0.025
    assert sum(not x.rademacher_lower <= truth <= x.rademacher_upper for x in found) <= 5
