"""The binomial and hypergeometric limits against exact rational arithmetic."""

import csv
import math
from fractions import Fraction

import numpy as np
import pytest
from flint import arb, fmpq
from scipy import stats

import shatterproof
from shatterproof.numerics.balls import precisely
from shatterproof.numerics.series import least_passing
from shatterproof.theorems.complexity.sauer import sauer_sum
from shatterproof.theorems.risk import binomial, hypergeometric


def binomial_tail(k, n, p):
    p = Fraction(p)
    return sum(math.comb(n, j) * p**j * (1 - p) ** (n - j) for j in range(k + 1))


def hypergeometric_tail(k, n, marked, pool):
    ways = sum(math.comb(marked, j) * math.comb(pool - marked, n - j) for j in range(k + 1))
    return Fraction(ways, math.comb(pool, n))


@precisely
def holds(ball, exact):
    return ball.overlaps(arb(fmpq(exact.numerator, exact.denominator)))


def test_binomial_limits_are_safe_and_sharp():
    rng = np.random.default_rng(0)
    for _ in range(100):
        n = int(rng.integers(1, 90))
        k, delta = int(rng.integers(0, n)), float(rng.choice([0.9, 0.05, 1e-9]))
        upper, lower = binomial.upper_limit(k, n, delta), binomial.lower_limit(k + 1, n, delta)
        assert binomial_tail(k, n, upper) <= delta < binomial_tail(k, n, upper - 1e-9)
        assert 1 - binomial_tail(k, n, lower) <= delta < 1 - binomial_tail(k, n, lower + 1e-9)
        chance = rng.random()
        assert holds(binomial.tail(k, n, chance), binomial_tail(k, n, chance))


@pytest.mark.parametrize("n", [10**4, 10**6, 10**9])
def test_binomial_limit_at_large_sizes(n):
    limit, reference = (
        binomial.upper_limit(n // 10, n, 0.05),
        stats.beta.isf(0.05, n // 10 + 1, n * 0.9),
    )
    assert reference - 1e-12 <= limit <= reference + 1e-8


def test_a_delta_below_the_range_of_floats():
    assert binomial.upper_limit(0, 10**6, arb(10) ** -500) == pytest.approx(
        1 - 10 ** (-500 / 10**6), rel=1e-8
    )


def test_hypergeometric_limit_is_its_definition():
    rng = np.random.default_rng(1)
    for _ in range(60):
        n, d = int(rng.integers(1, 70)), int(rng.integers(0, 5))
        k, pool = int(rng.integers(0, n)), 7 * n
        level = Fraction(0.05) / (4 * sum(math.comb(pool, j) for j in range(d + 1)))
        marked = next(m for m in range(pool + 1) if hypergeometric_tail(k, n, m, pool) <= level)
        exact = Fraction(max(1, marked - 1 - k), 6 * n)
        limit = shatterproof.risk_bound(f"vc:{d}", n=n, errors=k, bound="hypergeometric").risk_upper
        assert exact <= Fraction(limit) < exact + Fraction(1, 10**15)
        assert holds(
            hypergeometric.tail(k, n, marked, pool), hypergeometric_tail(k, n, marked, pool)
        )


@pytest.mark.parametrize(("points", "dimension"), [(5, 9), (40, 3), (900, 70), (3001, 1500)])
def test_sauer_sum_is_an_upper_limit_and_close(points, dimension):
    exact = sum(math.comb(points, j) for j in range(dimension + 1))
    ratio = precisely(lambda: sauer_sum(points, dimension).upper() / exact)()
    assert not ratio < 1
    assert ratio < 1.0001


def test_least_passing_finds_the_boundary_from_any_guess():
    for boundary in range(12):
        for guess in range(-2, 14):
            assert least_passing(boundary.__le__, guess, 0, 10) == min(boundary, 10)


def test_extreme_sizes():
    assert shatterproof.risk_bound("vc:50", n=10, errors=0).risk_upper == 1
    assert 0.1 < shatterproof.risk_bound("vc:10000", n=1e9, errors=1e8).risk_upper < 0.106
    assert 0 < shatterproof.risk_bound("vc:1000000", n=10**18, errors=0).risk_upper < 1e-9


@pytest.mark.parametrize(
    "bad",
    [{"n": 10.5}, {"n": -3}, {"errors": -1}, {"errors": 0.5}, {"errors": 11}, {"delta": math.nan}],
)
def test_impossible_counts_are_refused(bad, cli):
    given = {"n": 10, "errors": 1, "delta": 0.05} | bad
    with pytest.raises(shatterproof.InputError, match=next(iter(bad))):
        shatterproof.risk_bound("vc:1", **given)
    run = cli("bound", "--class", "vc:1", *(f"--{key}={value}" for key, value in given.items()))
    assert (run.status, run.err.count("\n")) == (2, 1)


def test_the_command_reads_counts_as_people_type_them(cli):
    asked = ("bound", "--class", "vc:10", "--errors", "100", "--bound", "hypergeometric", "--n")
    result = cli(*asked, "1e3", "--json").json
    assert (result["risk_upper"], result["bound"]) == (pytest.approx(0.2655), "hypergeometric")
    assert "26.6%" in cli(*asked, "1,000").out


def test_margins_against_the_published_implementation(reference_data):
    ratios = []
    with (reference_data / "hypergeo-bounds.csv").open() as stream:
        for cell in csv.DictReader(stream):
            n, k, delta = int(cell["n"]), int(cell["errors"]), float(cell["delta"])
            ours = shatterproof.risk_bound(f"vc:{cell['vc']}", n=n, errors=k, delta=delta)
            ratios.append((ours.risk_upper - k / n) / (float(cell["ghost_tuned"]) - k / n))
    assert max(ratios) <= 1
    assert np.median(ratios) <= 0.88


@pytest.mark.parametrize("delta", [1e-20, 0.05, 0.9])
@pytest.mark.parametrize(("errors", "n"), [(0, 9), (3, 5), (4, 5), (70, 100), (10**4, 10**6)])
def test_the_quick_binomial_limit_is_within_one_error_of_the_exact_one(errors, n, delta):
    exact, above = (binomial.upper_limit(k, n, delta) for k in (errors, errors + 1))
    assert exact <= binomial.near_upper_limit(errors, n, delta) <= above + 1e-10
