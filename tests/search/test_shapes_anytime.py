"""Searches that are cut short, many dimensions, and subsets of the features."""

from itertools import combinations, count

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_info, threadpool_limits

from shatterproof.classes import subsets
from shatterproof.classes.names import hypothesis_class
from shatterproof.classes.shapes import geometric
from shatterproof.data.columns import Features
from shatterproof.runtime.blas import one_blas_thread
from shatterproof.runtime.budget import Budget
from shatterproof.search.shapes import surfaces
from shatterproof.search.shapes.conflicts import conflict_limits, in_conflict
from shatterproof.search.shapes.descent import Descent
from shatterproof.search.shapes.lifting import Lifting
from shatterproof.search.shapes.points import WeightedPoints

from support.clocks import Looks
from support.geometry import search


def cut_short(name, points, weights, looks):
    features = Features.of(points)
    found = hypothesis_class(name, points.shape[1]).heaviest(features, weights, Looks(looks))
    assert weights @ found.region.contains(features) == found.weight
    return found


def noisy(n, dim, seed, noise=0.15):
    random = np.random.default_rng(seed)
    points = random.normal(size=(n, dim)) * np.geomspace(1, 100, dim)
    labels = (points @ np.geomspace(1, 0.01, dim) > 0.3) ^ (random.random(n) < noise)
    return points, 2 * labels - 1


@pytest.mark.parametrize(
    ("name", "dim"),
    [("halfspace", 2), ("halfspace", 4), ("ball", 2), ("box", 2), ("box", 4), ("choose:2:ball", 3)],
)
def test_the_limit_holds_wherever_the_search_stops(name, dim):
    points, weights = noisy(1200, dim, 0)
    best = search(name, points, weights)
    assert best.weight == best.upper
    stops = [cut_short(name, points, weights, looks) for looks in (0, 2, 5, 8, 12, 20, 50, 200)]
    assert all(found.weight <= best.weight <= found.upper for found in stops)
    assert any(found.weight < found.upper for found in stops)


@pytest.mark.parametrize("name", ["halfspace", "ball", "box"])
def test_a_search_that_stops_just_before_the_deadline_ends_its_budget(name, monkeypatch):
    points, weights = noisy(100, 2, 0)
    kind, budget = hypothesis_class(name, 2), Budget(jobs=1)
    kind.heaviest(Features.of(points), weights, budget)
    assert not budget.expired()
    monkeypatch.setattr(geometric, "Turn", lambda *_: Looks(1))
    kind.heaviest(Features.of(points), weights, budget)
    assert budget.expired()
    assert not budget.interrupted


@pytest.mark.thorough
def test_local_search_finds_a_disc_where_tight_clusters_stall_the_passes(monkeypatch):
    monkeypatch.setattr(surfaces, "QUOTA", 0)
    random = np.random.default_rng(3)
    points = np.where(random.random((300, 2)) < 0.2, -999_999_999, random.random((300, 2)))
    weights = 2 * ((points[:, 0] < 0.5) ^ (random.random(300) < 0.1)) - 1
    assert cut_short("ball", points, weights, 3000).weight > weights.sum() > 0


def test_thirty_dimensions_beat_logistic_regression_and_prove_a_limit():
    points, weights = noisy(400, 30, 1)
    found = cut_short("halfspace", points, weights, 1500)
    standard = points / points.std(axis=0)
    for features, strength in (points, 1), (standard, 1), (standard, 1e6):
        model = LogisticRegression(C=strength, solver="newton-cholesky").fit(features, weights)
        assert found.weight >= weights @ (model.predict(features) > 0)
    assert found.weight < found.upper < weights.clip(0).sum()


@pytest.mark.parametrize(("name", "n", "dim"), [("halfspace", 300, 20), ("ball", 20, 100)])
def test_separable_points_are_solved_in_many_dimensions(name, n, dim):
    points, weights = noisy(n, dim, 2, noise=0)
    assert search(name, points, weights, time_limit=60).weight == weights.clip(0).sum()


def test_a_planted_box_is_found_in_many_dimensions():
    points = np.random.default_rng(3).random((500, 20))
    inside = (points[:, 3] > 0.3) & (np.abs(points[:, 11] - 0.5) < 0.3)
    found = search("box", points, 2 * inside - 1, time_limit=60)
    assert found.weight == inside.sum()


@pytest.mark.parametrize("name", ["halfspace", "ball"])
def test_packed_conflicts_never_exceed_the_least_cost(name):
    for seed in range(5):
        points, weights = noisy(80, 2, seed, noise=0.05)
        weights *= np.random.default_rng(seed).integers(1, 4, 80)
        descent = Descent(
            Lifting(WeightedPoints(list(points.T), weights), name == "ball"), Budget()
        )
        next(descent.rounds())
        limits = conflict_limits(descent, Budget())
        limit = max(next(limits) for _ in range(60))
        assert 0 < limit <= weights.clip(0).sum() - search(name, points, weights).weight


def test_a_conflict_is_confirmed_exactly():
    for middle, expected in (0.6, True), (0.6000000000000001, False):
        columns = [np.array([0.1, 0.2, 0.3]), np.array([0.3, middle, 0.9])]
        lifting = Lifting(WeightedPoints(columns, np.array([1, -1, 1])), ball=False)
        assert in_conflict(lifting, np.arange(3), Budget()) == expected


@pytest.mark.parametrize("base", ["halfspace", "ball", "box", "tree:2"])
def test_choose_takes_the_best_subset_whatever_the_threads(base):
    random = np.random.default_rng(4)
    points, weights = random.integers(0, 5, (30, 5)), random.choice([-1, 1], 30)
    best = max(search(base, points[:, pair], weights).weight for pair in combinations(range(5), 2))
    found = search(f"choose:2:{base}", points, weights)
    assert found.weight == found.upper == best
    assert search(f"choose:2:{base}", points, weights, jobs=3) == found


def test_choose_returns_to_subsets_whose_turn_ran_out(monkeypatch):
    points, weights = noisy(200, 4, 5, noise=0.4)
    expected, turns = search("choose:2:ball", points, weights), count()
    monkeypatch.setattr(subsets, "Turn", lambda *_: Looks(1 + next(turns)))
    assert search("choose:2:ball", points, weights) == expected
    assert next(turns) > 6


@pytest.mark.parametrize("name", ["halfspace", "ball"])
def test_starting_from_a_sample_leaves_the_optimum_unchanged(name, monkeypatch):
    points, weights = noisy(6000, 2, 6)
    expected = search(name, points, weights)
    monkeypatch.setattr(surfaces, "_QUICK_START", 100)
    assert search(name, points, weights)[1:] == expected[1:]


def test_searches_that_overlap_give_the_blas_threads_back():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with threadpool_limits(2, user_api="blas"):
        before, first, second = threads(), one_blas_thread(), one_blas_thread()
        first.__enter__()
        with second:
            first.__exit__(None, None, None)
            assert threads() <= {1}
        assert threads() == before
        search("halfspace", *noisy(30, 12, 0))
        assert threads() == before
