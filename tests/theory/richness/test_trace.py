"""Traces are listed without a search, so they and the searches check each other."""

import math
from fractions import Fraction
from itertools import product

import numpy as np
import pytest

import shatterproof as sp
from shatterproof import InputError, SetSystem, growth, shatter, trace
from shatterproof.theorems.complexity.sauer import sauer_count
from shatterproof.theory.richness.growth import limits

NAMES = """threshold stump interval intervals:2 tree:2 box anchored-box ball halfspace square
    polynomial:2 polygon:2 polygon:3 choose:1:polynomial:2 union:box+ball union:square+square
    intersection:halfspace+ball union:threshold+(intersection:stump+ball) conjunction parity"""


def check_obstacle(result, points, made):
    why = result.obstacle
    assert all(result.unrealizable[row] for row in why.inside)
    assert not any(result.unrealizable[row] for row in why.outside)
    assert not any(
        all(p[r] for r in why.inside) and not any(p[r] for r in why.outside) for p in made
    )
    if why.kind == "radon":
        exact = np.array([[1, *(Fraction(str(x)) for x in row)] for row in points.tolist()])
        inside = np.array(why.inside_weights, object) @ exact[list(why.inside)]
        assert (inside == np.array(why.outside_weights, object) @ exact[list(why.outside)]).all()
        assert min(why.inside_weights + why.outside_weights) > 0


@pytest.mark.parametrize("seeds", [[0], pytest.param(range(1, 13), marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", NAMES.split())
@pytest.mark.thorough
def test_traces_agree_with_the_searches_on_points_full_of_ties(name, seeds):
    for seed in seeds:
        rng = np.random.default_rng(seed)
        points = rng.integers(4 + seed % 3, size=(6 + seed % 2, 2)) / 10
        if name in ("conjunction", "parity"):
            points = rng.integers(2, size=(6, 1 + (seed + 3) % 4))
        result, made = shatter(points, name), set(map(tuple, trace(name, points).matrix().tolist()))
        assert result.optimal
        assert {found.labels for found in result.rules} == made
        assert len(made) <= limits(sp.hypothesis_class(name, points.shape[1]), len(points))[1]
        if not result.shattered:
            check_obstacle(result, points, made)


@pytest.mark.parametrize(("n", "dim"), [(1, 2), (4, 2), (18, 2), (9, 3)])
def test_general_position_gives_covers_counts(n, dim):
    points = np.random.default_rng(n).random((n, dim))
    assert len(trace("halfspace", points)) == 2 * sauer_count(n - 1, dim)
    assert len(trace("ball", points)) == sauer_count(n, dim + 1)


def test_the_reasons():
    square, ring = [[0, 0], [1, 0], [0, 1], [1, 1]], sp.vc_dimension("polygon:3").witness
    assert "(1/2, 1/2)" in shatter(square, "halfspace").reason
    assert shatter(ring, "polygon:2").obstacle.kind == "sides"
    assert shatter([[0, 0], [2, 2], [1, 1]], "box").obstacle.kind == "hull"
    assert "read 1 0 1" in shatter([3, 1, 2], "interval").reason
    assert shatter([[1, 0], [0, 1], [1, 1]], "parity").obstacle.kind == "dependence"
    assert shatter([[0, 2], [4, 2], [2, 1], [2, 3]], "square").obstacle.kind == "size"


def test_sines_agree_with_a_grid_of_frequencies():
    points = np.array([-3, 1, 2, 4, 6])
    grid = np.arange(48)[:, None] * points % 48
    made = set(map(tuple, ((grid > 0) & (grid < 24)).tolist()))
    assert {found.labels for found in shatter(points / 10, "sine").rules} == made
    assert shatter([0, 1], "sine").shattered is False


def test_rectangles():
    counts = [growth("box", n, dim=2) for n in range(10)]
    assert [at.lower for at in counts[:8]] == [1, 2, 4, 8, 16, 28, 49, 77]
    assert all(at.exact for at in counts)
    assert all(len(trace("box", at.witness)) == at.lower for at in counts[5:])
    for n in range(9, 30):
        by_pairs = sum((n - gap) * ((gap + 1) ** 2 // 4) for gap in range(1, n))
        assert limits(sp.hypothesis_class("box", 2), n)[1] == 1 + n + by_pairs


@pytest.mark.parametrize(
    "name", ["threshold", "stump", "interval", "anchored-box", "box", "tree:2"]
)
@pytest.mark.slow
def test_formulas_enclose_the_count_over_every_arrangement(name):
    for n, dim in ((4, 1), (4, 2), (3, 3)):
        rows = np.array(list(product(range(n), repeat=n)))
        orders = rows[(np.sort(rows) == np.arange(n)).all(axis=1)]
        tables = (np.array([orders[0], *rest]).T for rest in product(orders, repeat=dim - 1))
        truth = max(len(trace(name, table)) for table in tables)
        lower, upper = limits(sp.hypothesis_class(name, dim), n)
        assert lower <= truth == growth(name, n, dim=dim).upper <= upper


def test_growth_is_whole_at_any_size():
    assert growth("halfspace", 10**12, dim=9).lower == 2 * sauer_count(10**12 - 1, 9)
    assert growth("sine", 300).upper == 2**300
    assert growth("conjunction", 8, dim=3).lower == 28
    assert growth(SetSystem(["001", "010", "100", "111"]), 3).upper == 4
    ring = [[t, t * t] for t in range(9)]
    assert limits(sp.hypothesis_class("polygon:2"), 9)[0] == len(trace("polygon:2", ring))
    for entry in sp.catalogue(dim=3, n=1000).classes[:-2]:
        wide = growth(entry.hypothesis_class, 1000, dim=entry.dim)
        assert 1 <= wide.lower <= wide.upper
        assert math.log(wide.upper) <= entry.log_growth + 1e-9
    with pytest.raises(InputError, match="digits"):
        growth("sine", 10**18)


def test_operators_and_duals():
    points = np.arange(7)
    rays, one = trace("stump", points), trace("interval", points)
    assert set((one | one).sets()) == set(trace("intervals:2", points).sets())
    assert set((one & one).sets()) == set(one.sets()) == set((rays & rays).sets())
    assert set((SetSystem([{"a"}]) | SetSystem([{"b"}, {"a"}])).sets()) == {
        frozenset("a"),
        frozenset("ab"),
    }
    assert (one.dual().matrix() == one.matrix().T).all()
    assert one.dual().dual().sets() == one.sets()
    assert sp.cover(one, 0.5, weights=[9, 0, 0, 0, 0, 0, 1]).covering == 2


def test_too_many_patterns_are_refused_at_once():
    with pytest.raises(InputError, match="fewer points"):
        trace("ball", np.random.default_rng(0).random((2000, 2)))
