from itertools import combinations_with_replacement

import numpy as np
import pytest
from flint import fmpq

from shatterproof import plan
from shatterproof.runtime.budget import Budget, progress_to
from shatterproof.theorems.planning.interval_law import (
    IntervalLaw,
    sorted_uniforms,
    worst_deviations,
)
from shatterproof.theorems.planning.pinned_boundary import CELLS, worst_by_cell


def worst_by_enumeration(points, boundaries):
    n = len(points)
    sides = [[i - n * point, i + 1 - n * point] for i, point in enumerate(points)]
    levels = np.array([0, *np.ravel(sides), 0])
    cuts = np.array(list(combinations_with_replacement(range(len(levels)), boundaries)))
    return np.abs(levels[cuts] @ (-1) ** np.arange(boundaries)).max()


@pytest.mark.parametrize(("n", "boundaries"), [(1, 5), (2, 5), (4, 5), (7, 5), (3, 9), (4, 9)])
def test_the_dynamic_program_matches_enumeration_from_above(n, boundaries):
    points = np.sort(np.random.default_rng(n).random((n, 8)), axis=0)
    found = worst_deviations(iter([points[:2], points[2:]]), 8, n, boundaries)
    expected = np.array([worst_by_enumeration(column, boundaries) for column in points.T])
    assert np.all(found >= expected)
    assert found == pytest.approx(expected, rel=1e-4)


def worst_at_share(points, share, intervals):
    n, below = len(points), np.count_nonzero(points < share)
    levels = [0, *np.ravel([[i - n * x, i + 1 - n * x] for i, x in enumerate(points)]), 0]
    middle, signs = below - n * share, (-1) ** np.arange(2 * intervals)
    left, right = (
        np.array(list(combinations_with_replacement(part, 2 * intervals))) @ signs
        for part in ([*levels[: 2 * below + 1], middle], [middle, *levels[2 * below + 1 :]])
    )
    return np.abs(left[:, None] + middle - right).max()


@pytest.mark.parametrize(("n", "intervals"), [(1, 1), (5, 1), (12, 1), (4, 2)])
def test_each_cell_covers_every_share_of_positives_in_it(n, intervals):
    generator = np.random.default_rng(n)
    points = np.sort(generator.random((3, n)), axis=1)
    free = worst_deviations(iter([points.T]), 3, n, 4 * intervals + 1)
    found = worst_by_cell(points, intervals)
    assert found.max(axis=1) == pytest.approx(free, rel=1e-4)
    for row, cells in zip(points, found, strict=True):
        for share in [0, 1, *generator.random(10), *(row - 1e-9), *(row + 1e-9)]:
            cell = min(int(share * CELLS), CELLS - 1)
            assert cells[cell] >= worst_at_share(row, share, intervals) - 1e-5


def test_samples_have_the_moments_of_order_statistics():
    n = 70
    points = np.vstack(list(sorted_uniforms(n, 40_000, np.random.default_rng(0))))
    mean = np.arange(1, n + 1) / (n + 1)
    covariance = np.minimum.outer(mean, mean) * (1 - np.maximum.outer(mean, mean)) / (n + 2)
    assert np.all(np.diff(points, axis=0) > 0)
    assert points.mean(axis=1) == pytest.approx(mean, abs=0.0012)
    assert np.cov(points) == pytest.approx(covariance, abs=0.00012)


def test_the_limit_lies_well_above_the_share_seen_on_fresh_trials():
    n, trials = 100, 20_000
    points = np.sort(np.random.default_rng(7).random((trials, n)), axis=1)
    seen = np.mean(worst_by_cell(points, 1) > 25, axis=0).max()
    limit = IntervalLaw(1, 0.05, 0, Budget()).failure(n, fmpq(1, 4))
    assert seen + 0.005 < limit < seen + 0.025


@pytest.mark.thorough
def test_a_seed_fixes_the_plan_on_any_number_of_cores():
    first, second = (plan("interval", epsilon=0.2, seed=3, jobs=jobs) for jobs in (1, 2))
    assert first == second
    assert first.simulated == ("n", "fails_at")
    assert plan("interval", epsilon=0.2, seed=3, check=first.n).holds


def test_progress_is_shown():
    lines = []
    with progress_to(lines.append):
        plan("interval", epsilon=0.3)
    assert any(line.endswith("100%") for line in lines)


@pytest.mark.parametrize("bound", ["best", "simulated"])
@pytest.mark.parametrize(
    ("options", "cause"),
    [({"epsilon": 0.1, "time_limit": 0}, "time limit"), ({"epsilon": 1e-4}, "would draw more")],
)
def test_past_its_budget_the_plan_falls_back_and_says_so(bound, options, cause):
    found = plan("interval", bound=bound, **options)
    assert found.bound == "ghost"
    assert cause in found.warnings[0]
    assert "closed form" in found.warnings[0]


def test_a_check_too_large_to_simulate_uses_a_closed_form():
    found = plan("interval", epsilon=0.3, bound="simulated", check=10**9)
    assert found.holds
    assert found.check_bound != "simulated"
    assert found.warnings
