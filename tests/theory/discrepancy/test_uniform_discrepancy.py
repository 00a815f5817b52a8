import itertools
import math

import numpy as np
import pytest
from scipy import stats
from scipy.stats import qmc

import shatterproof
from shatterproof import InputError
from shatterproof.search.discrepancy import disc_discrepancy, refine


def samples(seed, count, most, dim=2):
    """Small sets: in general position, clustered, and on lattices that touch the walls."""
    rng = np.random.default_rng(seed)
    for case in range(count):
        points = rng.random((rng.integers(1, most + 1), dim))
        steps = rng.choice([2, 4, 5, 10])
        yield [points, np.round(points * steps) / steps, points**3, points / 3 + 0.3][case % 4]


def naive_boxes(points, anchored):
    """Every closed and every open box with faces on coordinates or walls."""
    faces = [np.unique([0, *column, 1]) for column in points.T]
    ranges = [
        [(0, high) for high in face]
        if anchored
        else itertools.combinations_with_replacement(face, 2)
        for face in faces
    ]
    boxes = np.array(list(itertools.product(*ranges)))[:, None]
    low, high = boxes[..., 0], boxes[..., 1]
    volume = (high - low).prod(axis=2)[:, 0]
    closed = ((low <= points) & (points <= high)).all(axis=2).mean(axis=1)
    opened = ((anchored | (low < points)) & (points < high)).all(axis=2).mean(axis=1)
    return max((closed - volume).max(), (volume - opened).max())


def best_at_centres(points, centres):
    """For each centre, the largest gap over every radius that stays inside the square."""
    n = len(points)
    wall = np.minimum(centres, 1 - centres).min(axis=1, keepdims=True)
    distances = np.sort(np.linalg.norm(centres[:, None] - points, axis=2))
    excess = np.where(distances <= wall, np.arange(1, n + 1) / n - np.pi * distances**2, 0)
    radii = np.minimum(np.hstack([distances, wall]), wall)
    return np.hstack([excess, np.pi * radii**2 - np.arange(n + 1) / n]).max(axis=1)


def dense_discs(points, steps=60):
    """A grid of centres and the points themselves, then finer grids about the best."""
    grid = np.mgrid[0 : steps + 1, 0 : steps + 1].reshape(2, -1).T / steps
    centres, zoom = np.vstack([grid, points]), np.mgrid[-3:4, -3:4].reshape(2, -1).T / (3 * steps)
    for _ in range(12):
        values = best_at_centres(points, centres)
        best = centres[np.argsort(values)[-6:]]
        centres, zoom = np.clip(best[:, None] + zoom, 0, 1).reshape(-1, 2), zoom / 2
    return values.max()


def check_disc(result, points):
    centre, radius = np.array(result.region.centre, float), float(result.region.radius)
    assert radius <= min(*centre, *(1 - centre)) + 1e-11
    inside = np.hypot(*(points - centre).T) <= radius
    assert inside.sum() == result.inside
    assert abs(inside.mean() - math.pi * radius**2) == pytest.approx(result.discrepancy, abs=1e-11)


def clipped_area(normal, offset):
    """The area of the square where normal . x >= offset, by the shoelace formula."""
    corners, polygon = np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]]), []
    for a, b in itertools.pairwise(corners):
        above_a, above_b = normal @ a - offset, normal @ b - offset
        polygon += [a] * int(above_a >= 0)
        if above_a * above_b < 0:
            polygon.append(a + (b - a) * above_a / (above_a - above_b))
    edges = itertools.pairwise(polygon + polygon[:1])
    return sum(a[0] * b[1] - a[1] * b[0] for a, b in edges) / 2


@pytest.mark.parametrize(
    ("points", "expected"),
    [
        ([[0.5, 0.5]], 0.75),
        ([[0.25, 0.75], [0.75, 0.25]], 0.5625),
        (qmc.Sobol(2, scramble=False).random(16), 0.171875),
    ],
)
def test_known_star_discrepancies(points, expected):
    assert shatterproof.discrepancy(points, "anchored-box").discrepancy == expected


@pytest.mark.parametrize("name", ["anchored-box", "box"])
@pytest.mark.parametrize(("dim", "most"), [(1, 30), (2, 12), (3, 5)])
def test_boxes_match_enumeration_and_recount(name, dim, most):
    for points in samples(dim, 24, most, dim):
        result = shatterproof.discrepancy(points, name)
        assert result.discrepancy == pytest.approx(naive_boxes(points, name != "box"), abs=1e-12)
        volume = math.prod(side.upper - (side.lower or 0) for side in result.region.sides)
        assert abs(result.contains(points).mean() - volume) == pytest.approx(result.discrepancy)
        assert result.optimal


def test_running_short_of_memory_changes_only_the_order(monkeypatch):
    points = np.random.default_rng(0).random((40, 3))
    roomy = shatterproof.discrepancy(points, "box").discrepancy
    monkeypatch.setattr(refine, "_MOST_FLOATS_IN_ORDER", 500)
    monkeypatch.setattr(refine, "_MOST_CELLS_A_ROUND", 100)
    assert shatterproof.discrepancy(points, "box").discrepancy == pytest.approx(roomy, abs=1e-12)


def test_one_feature_classes_take_the_worst_feature():
    points = np.random.default_rng(1).random((50, 3)) ** [1, 2, 1]
    test = stats.kstest(points[:, 1], "uniform")
    result = shatterproof.discrepancy(points, "threshold")
    assert result.discrepancy == pytest.approx(test.statistic)
    assert result.region.uses() == ("x1",)
    kuiper = naive_boxes(points[:, 1:2], anchored=False)
    assert shatterproof.discrepancy(points, "interval").discrepancy == pytest.approx(kuiper)


def test_discs_are_never_below_a_dense_search_and_recount():
    for points in samples(2, 40, 25):
        result = shatterproof.discrepancy(points, "ball")
        assert result.optimal
        assert result.discrepancy >= dense_discs(points) - 1e-11
        check_disc(result, points)


def test_pruning_loses_no_disc_that_contacts_fix():
    for points in samples(3, 60, 32):
        rim, discs = np.unique(points, axis=0), np.empty((40_000, 3))
        discs = discs[: disc_discrepancy._fixed_discs(rim, len(rim), discs)]
        discs = discs[np.isfinite(discs).all(axis=1)]
        discs = discs[discs[:, 2] <= np.minimum(discs[:, :2], 1 - discs[:, :2]).min(axis=1) + 1e-12]
        beyond = np.linalg.norm(discs[:, None, :2] - points, axis=2) - discs[:, 2:]
        area = np.pi * discs[:, 2] ** 2
        gaps = (beyond < 1e-12).mean(axis=1) - area, area - (beyond < -1e-12).mean(axis=1)
        found = shatterproof.discrepancy(points, "ball").discrepancy
        assert found == pytest.approx(np.max(gaps), abs=1e-11)


RING = 0.5 + 0.5 * np.exp(2j * np.pi * np.arange(100) / 100).view(float).reshape(-1, 2)


@pytest.mark.parametrize(
    ("points", "expected"),
    [
        pytest.param([[0, 0]], 1, id="a disc of no radius"),
        pytest.param([[0.4, 0.5], [0.6, 0.5]], 1 - math.pi * 0.01, id="on a diameter"),
        pytest.param([[0, 0], [0, 1], [1, 0], [1, 1]], math.pi / 4, id="inscribed and empty"),
        pytest.param([[0.3, 0], [0.4, 0.1]], 1 - math.pi * 0.01, id="tangent at a point"),
        pytest.param([[0.4, 0.05], [0.6, 0.05]], 1 - math.pi * 0.125**2, id="pushed off a wall"),
        pytest.param(RING, math.pi / 4, id="all on the inscribed circle"),
        pytest.param(0.4 + RING / 5, 1 - math.pi * 0.01, id="all on a small circle"),
        pytest.param(0.4 + RING[:51] / 5, 1 - math.pi * 0.01, id="all on half a circle"),
    ],
)
def test_degenerate_discs(points, expected):
    result = shatterproof.discrepancy(points, "ball")
    assert result.discrepancy == pytest.approx(expected, abs=1e-11)
    check_disc(result, np.array(points))


@pytest.mark.thorough
def test_discs_are_exact_at_a_thousand_points():
    points = np.random.default_rng(4).random((1000, 2))
    result = shatterproof.discrepancy(points, "ball")
    assert result.optimal
    assert result.discrepancy >= dense_discs(points)
    check_disc(result, points)


def test_halfplanes_are_never_below_lines_through_pairs_or_a_fan():
    fan = np.exp(2j * np.pi * np.arange(24) / 24).view(float).reshape(-1, 2)
    for points in samples(5, 16, 7):
        result = shatterproof.discrepancy(points, "halfspace")
        terms = dict(zip(result.region.features, result.region.coefficients, strict=True))
        normal = np.array([terms.get(name, 0) for name in result.features], float)
        area = clipped_area(normal, float(result.region.threshold))
        assert result.contains(points).mean() - area == pytest.approx(result.discrepancy, abs=1e-10)
        for pivot in points:
            for normal in [*fan, *((points - pivot) @ [[0, 1], [-1, 0]])]:
                share = np.mean((points - pivot) @ normal >= -1e-15)
                if normal.any():
                    gap = abs(share - clipped_area(normal, normal @ pivot))
                    assert gap <= result.discrepancy + 1e-10


def test_a_lone_point_halves_the_chord_that_cuts_off_its_corner():
    result = shatterproof.discrepancy([[0.1, 0.3]], "halfspace")
    assert result.discrepancy == pytest.approx(1 - 0.2 * 0.6 / 2)


@pytest.mark.parametrize("name", ["anchored-box", "box", "ball", "halfspace"])
@pytest.mark.parametrize("looks", [0, 3, 8])
def test_limits_hold_when_the_search_is_cut_short(name, looks, monkeypatch):
    points = np.random.default_rng(6).random((400, 2))
    exact = shatterproof.discrepancy(points, name).discrepancy
    answers = itertools.chain([False] * looks, itertools.repeat(True))
    monkeypatch.setattr("shatterproof.runtime.budget.Budget.expired", lambda _: next(answers))
    cut = shatterproof.discrepancy(points, name)
    assert cut.discrepancy - 1e-11 <= exact <= cut.discrepancy_upper + 1e-11
    assert looks or not cut.optimal


@pytest.mark.parametrize("name", ["interval", "anchored-box", "box", "ball", "halfspace"])
@pytest.mark.parametrize("bounds", [(-3, 5), [(100, 101), (-7, 30)]])
def test_bounds_only_change_the_units(name, bounds):
    points = np.random.default_rng(7).random((30, 2))
    low, high = np.broadcast_to(bounds, (2, 2)).T
    moved = low + points * (high - low)
    result = shatterproof.discrepancy(moved, name, bounds=bounds)
    assert result.discrepancy == pytest.approx(shatterproof.discrepancy(points, name).discrepancy)
    assert result.contains(moved).sum() == result.inside


@pytest.mark.parametrize("name", ["threshold", "interval", "anchored-box", "box"])
@pytest.mark.parametrize("width", [1000, 10**14])
def test_times_in_nanoseconds_keep_every_digit(name, width):
    rng, start = np.random.default_rng(9), 1_700_000_000_000_000_077
    for _ in range(10):
        ticks = np.vstack([[0, width], rng.integers(0, width, (11, 2))])
        result = shatterproof.discrepancy(start + ticks, name, bounds=(start, start + width))
        expected = shatterproof.discrepancy(ticks / width, name).discrepancy
        assert result.discrepancy == pytest.approx(expected, abs=1e-12)
        assert result.contains(start + ticks).sum() == result.inside


@pytest.mark.parametrize("name", ["interval", "ball", "halfspace"])
def test_bounds_too_narrow_for_floats_are_refused(name):
    points = 2.0**52 + np.array([[0, 0], [1, 1]])
    with pytest.raises(InputError, match="Subtract the lower bound"):
        shatterproof.discrepancy(points, name, bounds=(2.0**52, 2.0**52 + 1))


@pytest.mark.parametrize(
    ("name", "dim", "most"),
    [("threshold", 1, 1.15), ("interval", 1, 1.15), ("anchored-box", 2, 2), ("ball", 2, 2.5)],
)
def test_random_points_stay_under_the_limit_and_not_by_far(name, dim, most):
    rng = np.random.default_rng(8)
    results = [shatterproof.discrepancy(rng.random((60, dim)), name, delta=0.2) for _ in range(80)]
    gaps, limit = np.array([result.discrepancy for result in results]), results[0].limit
    assert stats.binomtest(int((gaps > limit).sum()), 80, 0.2, alternative="greater").pvalue > 0.01
    assert limit < most * np.quantile(gaps, 0.8)


@pytest.mark.parametrize(
    ("points", "options", "message"),
    [
        ([[0.5, 1.5]], {}, r'"x1", row 0: 1.5 is outside the unit cube.*`bounds='),
        ([[0.5, 3]], {"bounds": (0, 2)}, "outside the bounds"),
        ([[0.5, 0.5]], {"bounds": (1, 0)}, "lower one first"),
        ([[0.5, 0.5]], {"bounds": (0, math.inf)}, "must be finite"),
        ([[0.5, 0.5]], {"bounds": [(0, 1)] * 3}, "a pair for each of the 2"),
        ([[0.5, math.nan]], {}, "missing"),
        ([[0.5] * 3], {"hypothesis_class": "ball"}, "two `features`"),
        ([[0.5]], {"permutations": 9}, "add `against=`"),
    ],
)
def test_bad_input_is_named(points, options, message):
    with pytest.raises(InputError, match=message):
        shatterproof.discrepancy(points, **options)
