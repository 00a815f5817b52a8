"""The searches against exact enumeration, on points chosen to be as degenerate as possible."""

from itertools import product

import numpy as np
import pytest

from shatterproof.classes.base import Constant
from shatterproof.classes.names import hypothesis_class
from shatterproof.data.columns import Column, Features
from shatterproof.errors import InputError
from shatterproof.runtime.budget import Budget
from shatterproof.search.shapes import cells

from support.geometry import heaviest_weight, patterns, search

CLASSES = ["halfspace", "ball", "box", "anchored-box"]

SPOILERS = {
    "whole numbers": lambda grid, random: grid,
    "tenths": lambda grid, random: grid / 10,
    "tenths rounded by floats": lambda grid, random: grid * 0.1,
    "huge": lambda grid, random: grid * 1e150,
    "tiny": lambda grid, random: grid * 1e-150,
    "subnormal": lambda grid, random: grid * 5e-324,
    "near overflow": lambda grid, random: (grid - 1.5) * 1e308,
    "huge beside tiny": lambda grid, random: grid * np.resize([1e150, 1e-150], grid.shape[1]),
    "far from the origin": lambda grid, random: grid / 10 + 1e9,
    "nearly degenerate": lambda grid, random: grid + 1e-13 * random.normal(size=grid.shape),
    "a constant feature": lambda grid, random: np.where(np.arange(grid.shape[1]), grid, 0.3),
    "a repeated feature": lambda grid, random: np.column_stack([grid[:, :-1], 250 * grid[:, 0]]),
}


def agree(name, points, weightings):
    members = np.array(list(patterns(name, points)))
    for weights in weightings:
        found = search(name, points, weights)
        assert found.weight == found.upper == (members @ weights).max()


@pytest.mark.parametrize("name", CLASSES)
@pytest.mark.parametrize("spoiler", SPOILERS)
@pytest.mark.thorough
def test_small_grids(name, spoiler):
    random = np.random.default_rng([CLASSES.index(name), list(SPOILERS).index(spoiler)])
    for dim, n in (1, 9), (2, 12), (3, 7):
        points = SPOILERS[spoiler](random.integers(0, 4, (n, dim)).astype(float), random)
        signs = random.choice([-1, 1], (4, n))
        agree(name, points, [*signs, random.integers(-9, 10, n), signs[0] * 10**15 + signs[1]])


@pytest.mark.parametrize("name", ["halfspace", "ball"])
@pytest.mark.parametrize("spoiler", ["tenths", "tenths rounded by floats", "nearly degenerate"])
@pytest.mark.thorough
def test_knots_are_untied_without_the_help_of_enumeration(name, spoiler, monkeypatch):
    """Small problems normally end by visiting every vertex, which would hide a wrong wall."""
    monkeypatch.setattr(cells, "_vertex_work", lambda n, size: 10**15 if n > 4 * size else 10**5)
    untie, knots = cells.CellSearch._untie, []
    monkeypatch.setattr(cells.CellSearch, "_untie", lambda *a: knots.append(untie(*a)))
    random = np.random.default_rng(1)
    grid = np.array(list(product(range(6), range(3))), float)
    stripes = [np.where(grid[:, 0] % 2, 1, -1) * np.where(grid[:, 1] == k, 5, 1) for k in range(3)]
    agree(name, SPOILERS[spoiler](grid, random), [*stripes, *random.integers(-5, 6, (10, 18))])
    assert knots


@pytest.mark.parametrize("flat", [0, 1])
def test_magnifying_a_knot_again_and_again_keeps_the_integers_short(flat):
    random = np.random.default_rng(8)
    rows = random.integers(-(10**6), 10**6, (30, 4)).astype(object)
    rows[:, 0] += 10**18
    rows[:, 1] = 3 * rows[:, 0] - rows[:, 2] if flat else rows[:, 1] + 10**18
    for level in range(4):
        group = cells.Arrangement(rows, np.ones(30, np.int64), Budget())
        spread = np.linalg.svd(group.frame.vectors, compute_uv=False)
        assert len(spread) == 4 - flat
        assert spread[0] < 3 * spread[-1]
        rows = rows @ group.frame.basis
        assert np.abs(rows).max().bit_length() < 100 + 40 * level


@pytest.mark.parametrize("name", CLASSES)
def test_four_dimensions(name):
    random = np.random.default_rng(2)
    agree(name, random.integers(0, 3, (7, 4)), random.choice([-1, 1], (4, 7)))


def test_cocircular_points_are_cut_in_arcs():
    circle = [(x, y) for x in range(-65, 66) for y in range(-65, 66) if x * x + y * y == 65 * 65]
    circle.sort(key=lambda point: np.arctan2(*point))
    n = len(circle)
    for weights in np.random.default_rng(3).integers(-5, 6, (5, n)):
        arcs = [np.roll(weights, -start)[:k].sum() for start in range(n) for k in range(n + 1)]
        for name in ("ball", "halfspace"):
            found = search(name, np.array(circle) / 100, weights)
            assert found.weight == found.upper == max(arcs)


def test_many_points_on_two_lines():
    """A halfplane takes any ray of each line, provided that the two point the same way."""
    weights = np.random.default_rng(4).choice([-1, 1], (2, 400))
    points = [(x / 10, line + x * 3 / 100) for line in (0, 100) for x in range(400)]
    points = np.round(points, 2)
    rays = [np.cumsum(w, axis=1).max(axis=1).clip(0).sum() for w in (weights, weights[:, ::-1])]
    found = search("halfspace", points, weights.ravel())
    assert found.weight == found.upper == max(rays)


def test_halfplanes_against_a_sweep():
    random = np.random.default_rng(5)
    points, weights = random.random((300, 2)), random.choice([-1, 1], 300)
    best = 0
    for i in range(300):
        steps = points - points[i]
        left = np.outer(steps[:, 0], steps[:, 1]) > np.outer(steps[:, 1], steps[:, 0])
        sides = left @ weights + weights.clip(0) + max(weights[i], 0)
        best = max(best, np.delete(sides, i).max())
    found = search("halfspace", points, weights)
    assert found.weight == found.upper == best


def test_boxes_against_every_rectangle():
    random = np.random.default_rng(6)
    points, weights = random.integers(0, 30, (700, 2)), random.choice([-1, 1], 700)
    sums = np.zeros((31, 31), int)
    np.add.at(sums, tuple(points.T + 1), weights)
    sums = sums.cumsum(0).cumsum(1)
    strips = [sums[j] - sums[i] for j in range(31) for i in range(j)]
    best = max((strip - np.minimum.accumulate(strip)).max() for strip in strips)
    assert search("box", points, weights)[1:] == (best, best)
    assert search("anchored-box", points, weights)[1:] == (sums.max(), sums.max())


def test_points_collinear_as_decimals_are_collinear():
    # As binary fractions these three make a thin triangle, whose tip could be cut off.
    assert search("halfspace", [[0.1, 0.3], [0.2, 0.6], [0.3, 0.9]], [-1, 1, -1])[1:] == (0, 0)
    assert heaviest_weight("halfspace", [[0.1, 0.3], [0.2, 0.6], [0.3, 0.9]], [-1, 1, -1]) == 0
    bent = [[0.1, 0.3], [0.2, 0.6000000000000001], [0.3, 0.9]]
    assert search("halfspace", bent, [-1, 1, -1])[1:] == (1, 1)


@pytest.mark.parametrize("name", CLASSES)
def test_one_label_and_cancelling_labels(name):
    points = [[0, 1], [2, 3], [2, 3]]
    assert search(name, points, [1, 2, 0]) == (Constant(True), 3, 3)
    assert search(name, points, [-1, -2, 0]) == (Constant(False), 0, 0)
    assert search(name, points, [0, 4, -4]) == (Constant(False), 0, 0)
    assert search(name, [[1, 1], [1, 1]], [3, -1]) == (Constant(True), 2, 2)


@pytest.mark.parametrize("name", CLASSES)
def test_whole_numbers_that_floats_would_merge(name):
    features = Features((Column("t", "number", 2**60 + np.arange(6)),), 6)
    weights = np.array([1, 1, 1, -1, -1, -1])
    found = hypothesis_class(name).heaviest(features, weights, Budget())
    assert found.region.contains(features).tolist() == (weights > 0).tolist()


@pytest.mark.parametrize("name", [*CLASSES, "choose:1:ball"])
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_cell_that_is_no_finite_number_is_named(name, value):
    with pytest.raises(InputError, match='column "x1", row 1'):
        search(name, [[0, 1], [2, value]], [1, 1])


def test_weights_that_could_overflow_are_refused():
    with pytest.raises(InputError, match="too large"):
        search("box", [[0], [1]], [2**62, -(2**62)])


def test_rules_are_tidy_where_there_is_room():
    grid = np.array(list(product(range(10), repeat=2)))
    above, near = grid @ [1, 2] >= 12, ((grid - [4, 5]) ** 2).sum(axis=1) <= 9
    plane = search("halfspace", grid, 2 * above - 1).region
    ball = search("ball", grid, 2 * near - 1).region
    numbers = (*plane.coefficients, plane.threshold, *ball.centre, ball.radius)
    assert max(len(number.as_tuple().digits) for number in numbers) <= 2
    assert search("box", grid, 2 * (grid[:, 1] >= 3) - 1).region.condition() == "x1 >= 3"
    assert search("ball", [[0, 0], [1, 0]], [-1, 1]).region.radius < 10


@pytest.mark.parametrize("name", ["halfspace", "ball"])
def test_units_and_a_wild_outlier_do_not_change_the_optimum(name):
    random = np.random.default_rng(7)
    points = random.integers(0, 1000, (400, 2))
    weights = np.where((points.sum(axis=1) > 1000) ^ (random.random(400) < 0.1), 1, -1)
    expected = search(name, points, weights)
    for exponent in (-310, -150, 150):
        scaled = [[float(f"{x}e{exponent}") for x in point] for point in points]
        assert search(name, scaled, weights)[1:] == expected[1:]
    assert search(name, [*points, (-1e200, 0)], [*weights, -1])[1:] == expected[1:]
