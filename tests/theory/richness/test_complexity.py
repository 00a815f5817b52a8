import itertools
import math

import numpy as np
import pytest
from flint import arb
from scipy import integrate

import shatterproof
from shatterproof.data.columns import Features
from shatterproof.jobs.certify.bounds.sign_draws import estimate
from shatterproof.runtime.budget import Budget
from shatterproof.theorems.complexity import dudley, massart
from shatterproof.theorems.risk import rademacher

CLASSES = ["threshold", "stump", "intervals:2", "box", "halfspace", "ball"]


def threshold_average(n):
    """The mean of the highest point of a random walk, from Spitzer's identity."""
    steps = range(1, n + 1)
    return sum(math.comb(k - 1, (k - 1) // 2) / 2**k for k in steps) / n


@pytest.mark.parametrize("name", CLASSES)
def test_the_exact_average_matches_a_search_for_every_sign_vector(name):
    points = np.random.default_rng(0).integers(0, 5, (7, 2)).astype(float)
    family, features = shatterproof.hypothesis_class(name, 2), Features.of(points)
    signs = np.array(list(itertools.product([-1, 1], repeat=7)))
    weights = np.array([family.heaviest(features, row, Budget()).weight for row in signs])
    result = shatterproof.complexity(points, name)
    assert result.exact
    assert result.rademacher == pytest.approx(weights.mean() / 7)
    assert result.patterns == np.sum(weights == (signs > 0).sum(axis=1))
    assert result.rademacher <= min(result.massart, result.dudley, result.vc_bound)


@pytest.mark.parametrize("name", ["threshold", "interval", "halfspace"])
@pytest.mark.thorough
def test_simulation_agrees_with_enumeration_at_fourteen_rows(name, monkeypatch):
    points = np.random.default_rng(1).random((14, 2))
    exact = shatterproof.complexity(points, name)
    monkeypatch.setattr("shatterproof.theory.richness.complexity.EXACT_UP_TO", 0)
    simulated = shatterproof.complexity(points, name, draws=400)
    assert exact.exact
    assert not simulated.exact
    assert simulated.rademacher_lower < exact.rademacher < simulated.rademacher_upper
    assert simulated.rademacher == pytest.approx(exact.rademacher, abs=0.015)


@pytest.mark.thorough
def test_the_interval_covers_a_known_average():
    truth, misses = threshold_average(40), 0
    for seed in range(100):
        result = shatterproof.complexity(range(40), "threshold", draws=3, delta=0.5, seed=seed)
        misses += not result.rademacher_lower <= truth <= result.rademacher_upper
    assert 0 < misses <= 50
    assert shatterproof.complexity(range(12), "threshold").rademacher == threshold_average(12)


def test_with_no_time_the_limits_still_hold():
    result = shatterproof.complexity(range(10), "threshold", time_limit=0)
    assert not result.exact
    assert not result.optimal
    assert result.rademacher_lower <= threshold_average(10) <= result.rademacher


def test_a_draw_that_is_cut_short_counts_at_its_upper_limit():
    family = shatterproof.hypothesis_class("halfspace", 2)
    features = Features.of(np.random.default_rng(2).random((30, 2)))
    whole, cut = (
        estimate(family, features, draws=20, seed=0, budget=Budget(limit)) for limit in (None, 0)
    )
    assert 0.1 * 600 < whole < 0.4 * 600 < cut


def test_the_certificate_is_the_stated_formula():
    average = 5000 / (1000 * 200) + math.sqrt(2 * math.log(1e9) / (1000 * 200))
    expected = 0.1 + 2 * average + 3 * math.sqrt(math.log(2 / 0.05) / 2000)
    assert rademacher.upper_limit(100, 1000, 0.05, 5000, 200) == pytest.approx(expected)
    assert rademacher.upper_limit(5, 10, 0.05, 20, 10) == 1


def test_the_certificate_covers_a_class_rich_enough_to_need_its_average():
    family, rng, n = shatterproof.hypothesis_class("intervals:40"), np.random.default_rng(3), 1000
    for seed in range(5):
        features, labels = Features.of(rng.random((n, 1))), rng.integers(0, 2, n)
        errors = labels.sum() - family.heaviest(features, 2 * labels - 1, Budget()).weight
        total = estimate(family, features, draws=20, seed=seed, budget=Budget())
        assert rademacher.upper_limit(int(errors), n, 0.5, 0, 20) < 0.5
        assert rademacher.upper_limit(int(errors), n, 0.5, total, 20) >= 0.5


def test_dudleys_sum_is_just_above_the_integral():
    def root(u):
        return math.sqrt(math.log(4 * math.e) + 3 * math.log(2 * math.e / u**2))

    n = 10**6
    least = min(4 * a + 0.012 * integrate.quad(root, a, 1)[0] for a in np.geomspace(1e-6, 1, 60))
    bound = dudley.average_limit(n, lambda u: dudley.boolean_log_cover(u, 3, arb(2) ** n))
    assert least * 0.999 <= bound <= least * 1.02


def test_the_allowance_covers_a_single_rule_whose_draws_vary_most():
    n, draws = 50, 20
    centred = np.random.default_rng(4).binomial(n * draws, 0.5, 20_000) / (n * draws) - 0.5
    allowance = rademacher.centred_allowance(n, draws, 0.05)
    assert np.mean(abs(centred) > allowance) <= 0.05 < np.mean(abs(centred) > allowance / 1.5)


def test_massarts_limit_covers_many_random_patterns():
    rng, n, patterns = np.random.default_rng(5), 200, 2000
    totals = rng.choice([-1.0, 1.0], (200, n)) @ rng.integers(0, 2, (n, patterns))
    limit = massart.average_limit(n, arb(patterns))
    assert limit == pytest.approx(math.sqrt(2 * math.log(patterns) / n))
    assert limit / 3 < totals.max(axis=1).mean() / n <= limit
