"""The levels that an audit uses against formulas, and its limits against known rates."""

import itertools
import math
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from msgspec import structs
from scipy import stats

import shatterproof
from shatterproof import audit
from shatterproof.classes.slices import Slice
from shatterproof.core.bound import spent
from shatterproof.core.gaps import TwoRates
from shatterproof.core.slices import ceiling
from shatterproof.core.slices.binned import RowValues
from shatterproof.core.slices.counting import HeldRows
from shatterproof.core.slices.family import Family
from shatterproof.core.units import Measure, Units
from shatterproof.data.frames import as_features
from shatterproof.data.ranges import UNIT
from shatterproof.runtime.budget import Budget
from shatterproof.theorems.risk import gaffke, two_samples
from shatterproof.theorems.risk.betting import STEPS

from support.naive_slices import all_slices, awkward_table


def planted(rng, n, rate):
    """A tenth of the rows have the `rate`, and the others 10% or, where `d` is low, 5%."""
    X = {
        "a": rng.random(n),
        "b": rng.integers(0, 4, n),
        "c": rng.normal(size=n).round(1),
        "d": rng.integers(0, 30, n),
        "e": np.where(rng.random(n) < 0.2, np.nan, rng.random(n)),
    }
    inside = (X["a"] > 0.6) & (X["b"] == 3)
    return X, inside, np.where(inside, rate, 0.1 - 0.05 * (X["d"] < 9) * (rate != 0.1))


@pytest.fixture(scope="module")
def found():
    rng = np.random.default_rng(0)
    X, _, chances = planted(rng, 3000, 0.5)
    y = rng.random(3000) < 0.5
    columns = {"predictions": y ^ (rng.random(3000) < chances), "score": y + rng.normal(size=3000)}
    return audit(X, y, by="b", **columns), X, y, columns


def test_each_line_is_at_its_own_level(found):
    result = found[0]
    part = 0.05 / (4 + 6 + 32 + 1 + 10 + 12 + 6)
    for line, level in ((result.overall, 2 * part), (result.by[2], 6 * part / 8)):
        right = line.n - line.errors
        assert line.lower == pytest.approx(stats.beta.ppf(level, line.errors, right + 1))
        assert line.upper == pytest.approx(stats.beta.isf(level, line.errors + 1, right))
    for line, level in ((result.auc, 6 * part / 4), (result.auc_by[0], 6 * part / 16)):
        assert line.lower == pytest.approx(line.measure.limit("lower", level))
    worst, gap = result.slices[0], result.gaps[0]
    rates = TwoRates(worst.tested, worst.rest, True)
    assert worst.gap_lower == pytest.approx(rates.limit("lower", 32 * part * worst.weight))
    assert worst.upper == pytest.approx(worst.tested.limit("upper", part * worst.weight))
    assert worst.tested.n + worst.rest.n == 3000 - 3000 // 32
    pair = [next(x.measure for x in result.by if x.value == v) for v in (gap.value, gap.against)]
    assert gap.lower == pytest.approx(TwoRates(*pair, True).limit("lower", 12 * part / 12))
    top = result.extremes["higher"]
    assert result.ceiling == pytest.approx(
        stats.beta.isf(7.5 * part, top.total + 1, top.size - top.total)
    )
    assert spent(result.claims) <= Fraction(0.05)


def test_the_ceiling_covers_slices_as_small_as_chance_can_make_one():
    result = audit(np.random.default_rng(0).random((1000, 1)), loss=np.zeros(1000))
    level, size = 0.05 * 10 / 47, result.extremes["higher"].size
    assert stats.binom.cdf(size - 1, 1000, 0.05) <= level / 4 < stats.binom.cdf(size, 1000, 0.05)
    assert result.ceiling == pytest.approx(1 - (0.75 * level) ** (1 / size))
    assert result.ceiling <= 0.15
    least = ceiling.due_size(400, Units.of_count(400, 400), 0.2, 0.04)
    assert 0.0002 < stats.binom.cdf(least - 1, 400, 0.2) <= 0.005


def test_a_lowered_ceiling_or_a_raised_weight_fails_the_recount(found):
    result, X, y, columns = found
    top = result.extremes["higher"]
    lower = {"extremes": {"higher": structs.replace(top, total=top.total - 1)}}
    heavier = {"slices": tuple(replace(x, weight=2 * x.weight) for x in result.slices)}
    assert shatterproof.verify(result, X, y, **columns)
    for edit in (lower, heavier):
        assert not shatterproof.verify(replace(result, **edit).completed(), X, y, **columns)


@pytest.mark.parametrize("conditions", [1, 2, 3])
def test_the_weights_of_a_family_sum_to_at_most_one(conditions):
    rng = np.random.default_rng(0)
    table = as_features({"a": rng.random(9), "b": ["x", "y", None] * 3, "c": rng.integers(0, 3, 9)})
    family = Family.of(table, conditions)
    tests = [each for grid in family.grids.values() for each in grid.weights]
    sets = (itertools.combinations(tests, size) for size in range(1, conditions + 1))
    total = math.fsum(family.weight(Slice(each)) for each in itertools.chain(*sets))
    assert 0.8 < total <= 1
    grid = Family.of(as_features({"a": rng.random(40)}), 1).grids["a"]
    numbers = {number for cut, _ in grid.cuts for number in grid.numbers_near(cut)}
    (form, share), _ = grid.between
    finer = {structs.replace(form, value=number) for number in numbers} - grid.weights.keys()
    assert share / 2 < sum(map(grid.weight, finer)) <= share


def test_the_runs_of_a_grid_hold_the_rows_of_its_conditions():
    rng = np.random.default_rng(0)
    for _ in range(30):
        table = awkward_table(rng, 80, 3)
        for name, grid in Family.of(table.take(np.arange(25)), 2).grids.items():
            codes, _, runs = grid.binned(table[name], np.arange(80))
            for each, (low, high, negated) in zip(grid.weights, runs, strict=True):
                if abs(each.value or 0) < 1e300 if not isinstance(each.value, str) else True:
                    assert (
                        each.passes(table[name]) == ((low <= codes) & (codes < high)) ^ negated
                    ).all()


@pytest.mark.parametrize("kind", ["whole", "graded", "weighted"])
@pytest.mark.parametrize(
    ("conditions", "bins", "sampled"),
    [(1, 4, 99), (2, 128, 99), (2, 4, 99), (3, 4, 99), (1, 128, 3), (2, 128, 6)],
)
def test_no_slice_has_a_limit_above_the_ceiling(kind, conditions, bins, sampled, monkeypatch):
    monkeypatch.setattr(ceiling, "_MOST_SAMPLED", sampled)
    monkeypatch.setattr(ceiling, "_BINS", bins)
    monkeypatch.setattr(ceiling, "_FINER", 2)
    rng, n, level = (
        np.random.default_rng(conditions),
        60 if conditions < 3 else 36,
        ceiling.levels(0.2)[1],
    )
    for _ in range(5):
        table, least = awkward_table(rng, n, 2), int(rng.integers(n // 8, n // 3))
        values = (rng.random(n) < 0.2) * (1.0 if kind == "whole" else rng.integers(1, 9, n) / 8)
        masses = rng.choice([0.5, 1], n) if kind == "weighted" else None
        seen = RowValues(np.arange(n), values, masses, UNIT)
        asked = table.names, "higher", conditions, least, 0.2, Budget()
        limit = ceiling.worst_slice(HeldRows(table, seen), *asked).share(level)
        weights = np.ones(n) if masses is None else masses
        slices = all_slices(table, conditions, equalities=True)
        slices = slices[slices @ weights >= least]
        sizes, totals = slices @ weights, slices @ (weights * values)
        if kind == "whole":
            most = stats.beta.isf(level, totals + 1, sizes - totals).max()
        else:
            steps = [gaffke.whole_steps(each * STEPS) for each in (values, weights)]
            worst = slices[np.argsort(-(totals + 2) / sizes)[:8]]
            most = max(
                gaffke.upper_limit(gaffke.binned(*(x[s] for x in steps)), level) for s in worst
            )
        assert limit >= most - 1e-7
        assert bins < 128 or sampled < n or limit <= most + (1e-7 if kind == "whole" else 0.2)


@pytest.mark.parametrize(("sizes", "level"), [((12, 12), 0.1), ((6, 40), 0.1), ((25, 15), 0.01)])
def test_a_gap_and_a_ratio_are_covered_for_every_two_rates(sizes, level):
    counts = [[Measure.of(Units.of_count(k, n)) for k in range(n + 1)] for n in sizes]
    gaps, ratios = (
        np.array(
            [
                [TwoRates(a, b, True, figure).limit("lower", level) for b in counts[1]]
                for a in counts[0]
            ]
        )
        for figure in ("gap", "ratio")
    )
    worst = 0
    for p, q in itertools.product(np.linspace(0.001, 0.999, 40), repeat=2):
        chances = np.outer(
            *(stats.binom.pmf(np.arange(n + 1), n, r) for n, r in zip(sizes, (p, q), strict=True))
        )
        worst = max(worst, chances[(gaps > p - q) | (ratios > p / q)].sum())
    assert level / 6 < worst <= level


@pytest.mark.parametrize("level", [0.5, 0.2, 1e-3, 1e-40])
def test_the_corners_leave_out_no_more_than_the_level(level):
    for corners in (two_samples.independent(50, 400, level), two_samples.dependent(level)):
        firsts, seconds = np.array(corners).T
        assert (np.diff(firsts) > 0).all()
        assert (np.diff(seconds) < 0).all()
        assert 0.7 * level < firsts[0] + np.diff(firsts, append=1) @ seconds <= level * (1 + 1e-12)


def trials(runs, rate, n, delta, ordered=False):
    """How many runs list a slice, and how many print anything that is false."""
    rng = np.random.default_rng(int(100 * rate))
    population, _, rates = planted(rng, 200_000, rate)
    listed = false = 0
    for _ in range(runs):
        X, _, chances = planted(rng, n, rate)
        values = rng.random(n) < chances
        if ordered:
            order = np.lexsort((X["b"], values))
            X, values = {name: X[name][order] for name in "bd"}, values[order]
        result = audit(X, outcome=values, by="b", delta=delta, jobs=1)
        by = {x.value: rates[population["b"] == int(x.value)].mean() for x in result.by}
        truths = [(result.overall, rates.mean()), *((x, by[x.value]) for x in result.by)]
        truths += [(gap, by[gap.value] - by[gap.against]) for gap in result.gaps]
        wrong = result.floor > rates.min() or (result.ceiling < rate and not ordered)
        for each in result.slices:
            inside = each.rule.contains(population)
            truths.append((each, rates[inside].mean()))
            gap = rates[inside].mean() - rates[~inside].mean()
            wrong |= each.gap_lower > (gap if each.direction == "higher" else -gap)
        false += wrong or any(not x.lower <= true <= x.upper for x, true in truths)
        listed += bool(result.slices)
    return listed, false


@pytest.mark.parametrize("runs", [8, pytest.param(200, marks=pytest.mark.slow)])
@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize("rate", [0.1, 0.4])
@pytest.mark.thorough
def test_everything_holds_together(rate, ordered, runs):
    listed, false = trials(runs, rate, 2000, 0.2, ordered)
    assert false <= stats.binom.isf(0.01, runs, 0.2)
    assert listed <= false if rate == 0.1 else listed >= 0.8 * runs


def test_rows_that_share_their_luck_make_no_slice_with_groups():
    rng, careless, careful = np.random.default_rng(0), 0, 0
    for _ in range(4):
        user = np.repeat(np.arange(100), 30)
        X, loss = rng.random((100, 2))[user], (rng.random(100) < 0.3)[user]
        careless += bool(audit(X, loss=loss, independent=True).slices)
        careful += bool(audit(X, loss=loss, groups=user).slices)
    assert (careless, careful) == (4, 0)


@pytest.mark.parametrize("blank", [[], [None]])
def test_huge_whole_numbers_keep_their_own_bins(blank):
    rng = np.random.default_rng(0)
    codes, wrong = rng.integers(0, 4, 2000).tolist(), rng.random(2000 + len(blank)) < 0.1
    small, huge = (
        audit({"code": [first + x for x in codes] + blank}, loss=wrong) for first in (0, 2**60)
    )
    assert huge.ceiling == small.ceiling < 0.3
