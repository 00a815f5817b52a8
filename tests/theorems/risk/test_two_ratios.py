from itertools import combinations_with_replacement

import numpy as np
import pytest
from msgspec import structs
from scipy.stats import beta, multinomial

from shatterproof import InputError, compare
from shatterproof.theorems.risk.two_ratios import lower_limit

NONE = (0, 0, 0)


@pytest.mark.parametrize("rows", [50, 3000])
def test_the_level_of_the_paired_test_where_two_models_agree(rows):
    table = (NONE, (0, rows // 5, 0), (0, 0, rows - rows // 5))
    exact = (0.8 * 0.05) ** (1 / rows) - 1
    assert exact - 2e-5 < lower_limit(table, 1.0, 0.05) <= exact


def test_the_level_of_each_share_where_the_paired_test_cannot_help():
    # One row against very many: no limit may be below that of the two shares alone.
    table = ((0, 1, 0), (3000, 0, 0), (7000, 0, 0))
    alone = beta.ppf(0.005, 7000, 3001) - beta.isf(0.005, 1, 1)
    assert alone - 2e-5 < lower_limit(table, 1.0, 0.05) < alone + 0.05
    table = ((0, 3000, 7000), NONE, (2, 0, 0))
    alone = beta.ppf(0.005, 2, 1) - beta.isf(0.005, 7001, 3000)
    assert alone - 2e-5 < lower_limit(table, 1.0, 0.05) < alone + 0.02


@pytest.mark.parametrize(
    ("weight", "law"),
    [
        (1.0, {(2, 2): 0.3, (2, 0): 0.35, (1, 0): 0.15, (0, 1): 0.2}),
        (0.5, {(2, 2): 0.1, (2, 1): 0.45, (1, 2): 0.35, (0, 1): 0.1}),
    ],
)
@pytest.mark.thorough
def test_coverage_over_every_small_table(weight, law):
    def table_of(amounts):
        table = np.zeros((3, 3), type(amounts[0]))
        table[tuple(zip(*law, strict=True))] = amounts
        return table

    n, level, chances, wrong = 7, 0.6, [*law.values()], 0
    first, second = (x[2] / (x[2] + weight * x[1]) for x in map(table_of(chances).sum, (1, 0)))
    for rows in combinations_with_replacement(range(4), n):
        counts = np.bincount(rows, minlength=4).tolist()
        limit = lower_limit(tuple(map(tuple, table_of(counts).tolist())), weight, level)
        wrong += multinomial.pmf(counts, n, chances) * (limit > first - second)
    assert 0.02 < wrong <= level


def models(n, seed, shift=0.0):
    rng = np.random.default_rng(seed)
    y = rng.random(n) < 0.3
    score = y + rng.normal(0, 0.5, n)
    return y, {"old": score > 0.5, "new": score + rng.normal(0, 0.1, n) > 0.5 + shift}


@pytest.mark.parametrize("rate", ["f1", "precision", "npv", "macro-f1"])
@pytest.mark.parametrize(("shift", "most"), [(0, 0.35), (0.6, 1)])
def test_pairing_is_narrower_than_one_limit_less_another(rate, shift, most):
    y, table = models(2000, 0, shift)
    result = compare(table, y=y, rate=rate, baseline="old")
    (one,), apart = result.differences, structs.replace(result.claims[-1].evidence, both=())
    assert one.lower < one.estimate < one.upper
    assert one.upper - one.lower < most * (apart.limit("upper", 0.02) - apart.limit("lower", 0.02))


@pytest.mark.slow
@pytest.mark.parametrize(("rate", "shift"), [("f1", 0.4), ("precision", 0)])
def test_coverage_of_both_limits(rate, shift):
    def difference(n, seed):
        y, table = models(n, seed, shift)
        asked = {"rate": rate, "baseline": "old", "delta": 0.3, "independent": True}
        return compare(table, y=y, **asked).differences[0]

    true, runs = difference(10**6, 0).estimate, [difference(600, k) for k in range(1, 151)]
    assert np.mean([not one.lower <= true <= one.upper for one in runs]) <= 0.24


def test_impossible_pairs_are_refused():
    y, table = models(200, 0)
    measure = compare(table, y=y, rate="f1", baseline="old").claims[-1].evidence
    with pytest.raises(InputError, match="does not pair"):
        structs.replace(measure, both=((0, 0, 0, 199),)).check(200)
