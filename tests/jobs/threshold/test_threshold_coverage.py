"""Violations on populations that are as hard as can be, at a delta large enough to see them."""

import numpy as np
import pytest

from shatterproof import choose_threshold

from support.scores import Population, most_failures

FLAT = Population.of([0.895] * 500)
JUST_SHORT = Population.of([0.8999] * 500)
# From the top down, precision dips below 0.9 at each power of two and recovers in between.
_BLOCKS = 2.0 ** np.arange(6, -1, -1).repeat(2)
DIPS = Population.of([0, 1] * 7, _BLOCKS * np.tile([0.1001, 0.8999], 7))
LATE_DIP = Population.of([0.3] * 10 + [0.85] * 200 + [0.99] * 100 + [0.7] * 10)
TEN_VALUES = Population.of([0.02, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 0.87, 0.89, 0.905])
_TEN = TEN_VALUES.rates(7)

CASES = {
    "flat": (FLAT, 400, {"precision": 0.9}),
    "flat, with a pilot": (FLAT, 2000, {"precision": 0.9}),
    "just short": (JUST_SHORT, 900, {"precision": 0.9}),
    "just short, with a pilot": (JUST_SHORT, 2000, {"precision": 0.9}),
    "dips": (DIPS, 900, {"precision": 0.9}),
    "dips, with a pilot": (DIPS, 2000, {"precision": 0.9}),
    "late dip": (LATE_DIP, 2000, {"precision": 0.88}),
    "ten values, precision": (TEN_VALUES, 2000, {"precision": _TEN["precision"] + 1e-4}),
    "ten values, recall": (TEN_VALUES, 400, {"recall": _TEN["recall"] + 1e-4}),
    "ten values, fpr": (TEN_VALUES, 400, {"fpr": _TEN["fpr"] - 1e-4}),
    "ten values, two": (
        TEN_VALUES,
        400,
        {"recall": _TEN["recall"] + 1e-4, "fpr": TEN_VALUES.rates(6)["fpr"] - 1e-4},
    ),
    "another prevalence": (
        TEN_VALUES,
        600,
        {"precision": TEN_VALUES.rates(6, 0.1)["precision"] + 1e-4, "prevalence": 0.1},
    ),
}


def violations(case, trials, delta):
    population, n, targets = CASES[case]
    rng = np.random.default_rng(1)
    found = (
        choose_threshold(*population.draw(rng, n), delta=delta, **targets).threshold
        for _ in range(trials)
    )
    return sum(population.violates(threshold, **targets) for threshold in found)


@pytest.mark.parametrize("case", CASES)
@pytest.mark.thorough
def test_violations_stay_within_delta(case):
    assert 0 < violations(case, 300, 0.25) <= most_failures(300, 0.25)


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES)
def test_violations_stay_within_a_small_delta(case):
    assert violations(case, 4000, 0.05) <= most_failures(4000, 0.05)


def test_a_sorted_file_stays_within_delta_under_the_default_seed():
    # At this size, a pilot placed by the seed alone can hide negatives in every sample.
    population, rng = Population.of([0.857, 1], [0.7, 0.3]), np.random.default_rng(0)
    failures = 0
    for _ in range(500):
        scores, y = population.draw(rng, 2238)
        order = np.lexsort((-scores, ~y))
        found = choose_threshold(scores[order], y[order], precision=0.9).threshold
        failures += population.violates(found, precision=0.9)
    assert 0 < failures <= most_failures(500, 0.05)


def test_the_limits_at_a_fixed_threshold_hold_together():
    rng = np.random.default_rng(0)
    results = (choose_threshold(*TEN_VALUES.draw(rng, 400), at=6, delta=0.3) for _ in range(200))
    failures = sum(TEN_VALUES.violates(6, **result.limits) for result in results)
    assert 0 < failures <= most_failures(200, 0.3)
