import signal
from decimal import Decimal
from fractions import Fraction
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest

from shatterproof import InputError, SetSystem, cover
from shatterproof.finite import covering, dimension

from support.set_systems import random_matrix


def nearness(matrix, weights, epsilon):
    shares = np.array([Fraction(str(weight)) for weight in weights])
    squares = (matrix[:, None] ^ matrix).astype(object) @ shares / shares.sum()
    return (squares <= Fraction(str(epsilon)) ** 2).astype(bool)


def naive_numbers(near):
    choices = [list(c) for k in range(1, len(near) + 1) for c in combinations(range(len(near)), k)]
    return (
        min(len(rows) for rows in choices if near[rows].any(axis=0).all()),
        max(len(rows) for rows in choices if near[np.ix_(rows, rows)].sum() == len(rows)),
    )


@pytest.mark.parametrize("seed", range(30))
def test_agrees_with_enumeration(seed, monkeypatch):
    generator = np.random.default_rng(seed)
    matrix = SetSystem(random_matrix(seed, 10, 8)).matrix()
    n = matrix.shape[1]
    weights = [np.ones(n), generator.random(n), np.r_[1, generator.integers(3, size=n - 1)]][
        seed % 3
    ]
    epsilon = generator.choice([0.3, 0.4, 0.5, 0.6, 0.7])
    near = nearness(matrix, weights, epsilon)
    result = cover(matrix, epsilon, weights=weights)
    assert (result.covering, result.packing) == naive_numbers(near)
    assert near[list(result.centres)].any(axis=0).all()
    assert near[np.ix_(result.separated, result.separated)].sum() == result.packing
    wider = cover(matrix, 2 * epsilon, weights=weights)
    assert wider.packing <= result.covering <= result.packing <= result.dimension_bound

    hurried = cover(matrix, epsilon, weights=weights, time_limit=0)
    monkeypatch.setattr(covering, "MOST_SOLVED", 0)
    for limits in (hurried, cover(matrix, epsilon, weights=weights)):
        assert limits.covering_lower <= result.covering <= limits.covering_upper
        assert limits.packing_lower <= result.packing <= limits.packing_upper


def test_known_codes():
    """Radius 1 in the 5-cube: the best covering code has 7 words, and parity gives 16 apart."""
    result = cover(list(product((0, 1), repeat=5)), 0.45)
    assert (result.covering, result.packing) == (7, 16)


def test_a_distance_of_exactly_epsilon_is_within_it():
    pair = np.array([np.arange(100) < 49, np.zeros(100, bool)])
    assert (cover(pair, 0.7).packing, cover(pair, 0.6999999999).packing) == (1, 2)
    assert cover(pair, Decimal("0.69999999999999999999")).packing == 2
    assert cover(["000", "110"], 0.5, weights=[1, 1e-30, 3]).packing == 2
    assert cover(["000", "100"], 0.5, weights=[1, 1e-30, 3]).packing == 1


@pytest.mark.thorough
def test_sup_norm_grows_with_the_points_and_l2_does_not():
    thresholds = np.tri(201, 200, -1)
    assert cover(thresholds, 0.5, norm="sup").covering == 201
    assert cover(thresholds, 1, norm="sup").covering == 1
    result = cover(thresholds, 0.5)
    assert (result.covering, result.packing, result.dimension) == (2, 4, 1)
    assert result.dimension_bound == pytest.approx(np.e * 2 * 2 * np.e * 4)


def test_sample_keeps_the_packing_apart():
    matrix = np.random.default_rng(0).random((30, 5000)) < 0.5
    result = cover(matrix, 0.6, sample=True)
    drawn = matrix[list(result.separated)][:, np.repeat(result.sample.points, result.sample.counts)]
    least = min((first ^ second).mean() for first, second in combinations(drawn, 2)) ** 0.5
    assert drawn.shape == (30, result.sample.n)
    assert result.sample.n < 100
    assert 0.3 < least == pytest.approx(result.sample.distance)


def test_half_of_first_samples_pass():
    thresholds = np.tri(41, 40, -1)
    attempts = [cover(thresholds, 0.3, sample=True, seed=s).sample.attempts for s in range(20)]
    assert attempts.count(1) >= 10


@pytest.mark.parametrize("epsilon", [1, 1e308])
def test_one_ball_of_radius_one_holds_everything(epsilon):
    result = cover(np.eye(3), epsilon, time_limit=0)
    assert (result.covering, result.packing) == (1, 1)


def test_empty_class():
    assert (cover([], 0.5).covering, cover([], 0.5).packing) == (0, 0)
    assert "no members" in cover([], 0.5).warnings[0]


@pytest.mark.parametrize(("module", "stage"), [(dimension, "reduced"), (covering, "greedy_net")])
def test_ctrl_c_keeps_the_limits(monkeypatch, module, stage):
    original = getattr(module, stage)

    def pressed(*arguments):
        monkeypatch.setattr(module, stage, original)
        signal.raise_signal(signal.SIGINT)
        return original(*arguments)

    matrix = np.random.default_rng(0).random((40, 12)) < 0.5
    exact = cover(matrix, 0.5, time_limit=None)
    monkeypatch.setattr(module, stage, pressed)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        result = cover(matrix, 0.5, time_limit=None)
    finally:
        signal.signal(signal.SIGINT, before)
    assert result.covering_lower <= exact.covering <= result.covering_upper
    assert result.packing_lower <= exact.packing <= result.packing_upper
    assert not result.optimal


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"epsilon": -1}, "epsilon must"),
        ({"weights": [1]}, "2 points but 1 weights"),
        ({"weights": 3}, "a list or a dict"),
        ({"weights": [1, -1]}, "a weight must"),
        ({"weights": [0, 0]}, "every weight is 0"),
        ({"norm": "sup", "sample": True}, "l2 norm"),
        ({"epsilon": 0, "sample": True}, "past the limit"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(InputError, match=message):
        cover(["01", "10"], **{"epsilon": 0.5, **options})


def test_command(cli, tmp_path):
    path = tmp_path / "sets.txt"
    path.write_text("a\na b\na b c\n")
    assert cli("cover", path, "--epsilon", 0.5, "--json").json["packing"] == 3
    for weights in ("c=9,b=1", "0,1,9"):
        assert (
            cli("cover", path, "--epsilon", 0.5, "--weights", weights, "--json").json["packing"]
            == 2
        )
    assert "every pair was checked" in cli("cover", path, "--epsilon", 0.5, "--sample").out
    assert cli("cover", path, "--epsilon", 0.5, "--weights", "a=x").status == 2


def test_a_series_of_weights_is_read_by_its_names():
    system = SetSystem(["00", "10"], points="ab")
    assert cover(system, 0.5, weights=pd.Series({"b": 1, "a": 0})).covering == 1
    assert cover(system, 0.5, weights=pd.Series([1, 0])).covering == 2
    for points in ([1, 0], "10"):
        shuffled = SetSystem(["00", "10"], points=points)
        assert cover(shuffled, 0.5, weights=pd.Series({0: 1, 1: 0})).covering == 1
    with pytest.raises(InputError, match="twice"):
        cover(system, 0.5, weights=pd.Series([1, 2], index=["a", "a"]))
