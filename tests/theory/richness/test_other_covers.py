import math
from fractions import Fraction
from itertools import combinations, product

import numpy as np
import pytest

from shatterproof import InputError, catalogue, complexity, cover, entropy_integral, trace
from shatterproof.theorems.complexity import lipschitz


@pytest.mark.parametrize("norm", ["sup", "l2"])
@pytest.mark.parametrize("seed", range(8))
def test_real_covers_equal_a_naive_search(seed, norm):
    rng = np.random.default_rng(seed)
    whole, radius = np.unique(rng.integers(-9, 9, (8, 3)), axis=0), int(rng.integers(3, 14))
    gaps = abs(whole[:, None] - whole)
    near = gaps.max(axis=2) <= radius if norm == "sup" else gaps**2 @ [1, 2, 1] <= 4 * radius**2
    subsets = [list(s) for size in range(9) for s in combinations(range(len(whole)), size)]
    result = cover(whole * 3 / 10, radius * 3 / 10, norm=norm, weights={"l2": [1, 2, 1]}.get(norm))
    assert result.covering == min(len(s) for s in subsets if near[s].any(axis=0).all())
    assert result.packing == max(len(s) for s in subsets if near[np.ix_(s, s)].sum() == len(s))


@pytest.mark.parametrize("epsilon", [0.1, 0.13, 0.25, 0.34, 0.5])
def test_the_lipschitz_net_covers(epsilon):
    result, rng = cover("lipschitz", epsilon, norm="sup"), np.random.default_rng(0)
    net, x = set(result.centres), np.linspace(0, 1, 241)
    assert len(net) == result.covering_upper
    assert math.log(len(net)) <= float(lipschitz.log_net_size(epsilon)) + 1e-9
    for _ in range(200):
        slopes = np.repeat(rng.choice([-1, 1, 0, 0.3], 8), 30) / 240
        f = np.clip(rng.uniform(-0.1, 1.1) + np.cumsum([0, *slopes]), 0, 1)
        centre = result.centre_for(lambda at, f=f: np.interp(at, x, f))
        assert centre in net
        assert abs(np.interp(x, np.linspace(0, 1, len(centre)), centre) - f).max() < epsilon + 1e-9


def test_the_lipschitz_packing_is_apart():
    # Walks of 7 steps are 2/7 apart, which is more than 1/4. Those of 8 steps are not.
    walks = [
        np.cumsum([start, *steps]) for start in (0, 2, 4, 6) for steps in product((-1, 1), repeat=7)
    ]
    walks = np.array([walk for walk in walks if walk.min() >= 0 and walk.max() <= 7])
    assert np.sort(abs(walks[:, None] - walks).max(axis=2))[:, 1].min() == 2
    assert cover("lipschitz", 0.125, norm="sup").covering_lower == len(walks)
    assert lipschitz.apart_in_l2(Fraction(1, 100)) == 2**14


@pytest.mark.parametrize("epsilon", [0.1, 0.02])
def test_the_lipschitz_limits_are_close(epsilon):
    result = cover("lipschitz", epsilon, norm="sup")
    assert result.log_covering_lower <= result.log_covering_upper < 1.2 * result.log_covering_lower


def test_thresholds():
    result = cover("threshold", 0.1)
    assert (result.covering, result.packing, result.centres[0]) == (50, 100, "x0 <= 1/100")
    assert cover("threshold", 0.1, distribution="norm").covering == 50
    assert cover("threshold", 0.1, distribution="bernoulli:0.5").covering_lower == 1


@pytest.mark.parametrize("name", ["threshold", "stump", "interval", "signed-interval", "ball"])
@pytest.mark.thorough
def test_limits_under_a_law_agree_with_a_grid(name):
    # The patterns on 24 cells are members at their true distances, and lie within 2/48 of any.
    grid, named = trace(name, range(24)), cover(name, 0.5)
    assert cover(grid, 0.5, time_limit=0.3).packing_lower <= named.packing_upper
    assert named.packing_lower <= cover(grid, 0.5, time_limit=0.3).packing_upper
    assert cover(grid, 0.5 + 0.21, time_limit=0.3).covering_lower <= named.covering_upper


@pytest.mark.parametrize("dim", [1, 2, 3])
def test_every_named_class_has_limits_in_order(dim):
    for entry in catalogue(dim=dim).classes:
        if entry.name in ("auto", "lipschitz"):
            continue
        for epsilon, norm in product((0.05, 0.45, 0.9, 1), ("l2", "sup")):
            result = cover(entry.hypothesis_class, epsilon, norm=norm, dim=entry.dim, time_limit=0)
            assert 1 <= result.covering_lower <= (result.covering_upper or math.inf), entry.name
            assert result.packing_lower <= (result.packing_upper or math.inf), entry.name
            assert "Covering" in repr(result)


def test_the_sup_norm(cli):
    shown = cli("cover", "--class", "threshold", "--epsilon", 0.9, "--norm", "sup", "--json").json
    assert (shown["infinite"], shown["covering_upper"]) == (True, None)
    assert shown["separated"] == [f"x0 <= {x}" for (x,) in shown["witness"]]
    assert cover("parity", 0.9, norm="sup", dim=3).covering == 8


def test_the_entropy_integral_is_above_the_average_and_never_trivial():
    matrix = np.random.default_rng(0).random((30, 10)) * 4
    signs = np.array(list(product((-1, 1), repeat=10)))
    result = entropy_integral(matrix)
    assert (signs @ matrix.T).max(axis=1).mean() / 10 <= result.dudley <= result.trivial <= 2
    # Two constants: one ball at a radius of their distance, and two below it.
    two = entropy_integral([[0.5], [3.5]], 10**4)
    assert two.dudley == pytest.approx(3 * 12 * math.sqrt(math.log(2)) / 100, rel=1e-3)
    assert entropy_integral("lipschitz", 10).deviation == 1
    assert entropy_integral("box", 10**7, dim=2).dudley < 0.03
    assert complexity([1, 2, 3], "interval").dudley == 0.5
    assert complexity([0.1, 0.5], "lipschitz").plot().axes


@pytest.mark.parametrize(
    ("system", "options"),
    [
        ("lipschitz", {"epsilon": 0}),
        ("lipschitz", {"epsilon": 0.1, "dim": 2}),
        ("box", {"epsilon": 0.1, "sample": True}),
        ("box", {"epsilon": 0.1, "norm": "sup", "distribution": "norm"}),
        ([[0.5]], {"epsilon": 0.1, "distribution": "norm"}),
    ],
)
def test_refusals(system, options):
    with pytest.raises(InputError):
        cover(system, **options)
