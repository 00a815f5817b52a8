import array
import csv
import math
import signal
from itertools import combinations, product

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

from shatterproof import InputError, SetSystem, read_sets, vc_dimension
from shatterproof.finite import dimension
from shatterproof.finite.incidence import Incidence
from shatterproof.finite.local_search import climb
from shatterproof.runtime.budget import Budget

from support.set_systems import naive_shattered_sets, patterns, random_matrix

FOUR = np.array([[0, 0, 1], [0, 1, 0], [1, 0, 0], [1, 1, 1]])


class Tensor:
    """Like PyTorch's, it converts to an array, and its own cells are never equal."""

    def __array__(self, dtype=None, copy=None):
        return FOUR

    def __iter__(self):
        return ([object() for _ in row] for row in FOUR)


def search(matrix, size):
    """The exact search alone, without the local search that would hide a set that it missed."""
    question = dimension._Question(Incidence.of_dense(matrix), np.arange(matrix.shape[1]), size)
    assert question.settle(Budget(jobs=2), "")
    assert question.witness is None or patterns(matrix, question.witness) == 2**size
    return question.witness


def cube(size):
    return np.array(list(product([False, True], repeat=size)))


@pytest.mark.parametrize(
    "source",
    [
        FOUR,
        FOUR.astype(float),
        FOUR.tolist(),
        ["001", "010", "100", "111"],
        FOUR.astype(str).tolist(),
        [row for _, row in pd.DataFrame(FOUR).iterrows()],
        [array.array("b", row) for row in FOUR.tolist()],
        pl.Series(FOUR.tolist()),
        pd.Series(["001", "010", "100", "111"]),
        Tensor(),
        [{"c"}, {"b"}, {"a"}, {"a", "b", "c"}],
        [[2], [1], [0], [0, 1, 2]],
        {"p": {3}, "q": {2}, "r": {1}, "s": {1, 2, 3}, "again": {1}},
        sparse.csr_array(FOUR),
        sparse.coo_matrix(FOUR),
        pd.DataFrame(FOUR, columns=list("abc")),
        pl.DataFrame(FOUR, schema=list("abc")),
    ],
)
def test_every_kind_of_source(source):
    result = vc_dimension(source)
    assert (result.dimension, result.size, result.n) == (2, 4, 3)
    assert SetSystem(source).shatters(result.witness)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (np.array([[0, 2]]), 'row 0, column 1: "2"'),
        (np.array([[0, np.nan]]), "nan"),
        (pd.DataFrame({"a": [0, None], "b": [0, 1]}, dtype="Int64"), "row 1, column 0"),
        (sparse.csr_array([[0, 3]]), '"3"'),
        (["01", "0x"], 'row 1, column 1: "x"'),
        ([[0, 0, 1], [0, 1]], "row 1 has 2 entries"),
        (np.zeros(3), "shape"),
        ("sets.txt", "read_sets"),
        ([1, 2], "member 0"),
        ([b"01", b"10"], "member 0"),
        ([{"a": 0, "b": 1}, {"a": 1, "b": 0}], "member 0 is a dict"),
        ([["0", "0", "1"], ["0", "1", "?"]], 'row 1, column 2: "?"'),
    ],
)
def test_bad_sources(source, message):
    with pytest.raises(InputError, match=message):
        vc_dimension(source)


def test_smallest_classes():
    for single in (["0110"], [set()], np.zeros((3, 0))):
        assert (vc_dimension(single).dimension, vc_dimension(single).witness) == (0, ())
    for empty in ([], np.zeros((0, 3))):
        result = vc_dimension(empty, members=True, growth=1, shattered_sets=True)
        assert (result.lower, result.upper, result.shattered_sets) == (-1, -1, ())
        assert "no members" in result.warnings[0]


def test_graphs():
    assert vc_dimension(nx.path_graph(6), neighbourhood="open").dimension == 2
    assert vc_dimension(nx.karate_club_graph()).dimension == 3
    looped = nx.MultiGraph([(0, 0), (0, 1), (0, 1)])
    assert SetSystem(looped, neighbourhood="open").sets() == [{1}, {0}]
    assert SetSystem(looped).sets() == [{0, 1}]
    assert SetSystem(nx.path_graph(2).adj).sets() == [{1}, {0}]
    with pytest.raises(InputError, match="only a graph"):
        vc_dimension([(1, 2), (2, 3)], neighbourhood="open")


@pytest.mark.parametrize("patience", [0, 10**9])
@pytest.mark.thorough
def test_search_agrees_with_enumeration(patience, monkeypatch):
    monkeypatch.setattr(dimension, "_PATIENCE", patience)
    monkeypatch.setattr(dimension, "_BATCHES", 2)
    for seed in range(80):
        matrix = random_matrix(seed, *((70, 9) if seed % 4 else (300, 11)))
        truth = len(naive_shattered_sets(matrix)[-1])
        assert vc_dimension(matrix).dimension == truth
        for size in range(1, truth + 2):
            assert (search(matrix, size) is not None) == (size <= truth), (seed, size)


@pytest.mark.parametrize("patience", [0, 10**9])
@pytest.mark.parametrize(("size", "points"), [(3, 30), (4, 90), (5, 40), (6, 1300), (7, 25)])
def test_search_finds_a_set_with_no_row_to_spare(size, points, patience, monkeypatch):
    monkeypatch.setattr(dimension, "_PATIENCE", patience)
    for seed in range(1 if points > 1000 else 4):
        generator = np.random.default_rng(seed)
        matrix = np.array([generator.permutation(2**size) % 2 == 0 for _ in range(points)]).T
        matrix[:, generator.choice(points, size, replace=False)] = cube(size)
        assert search(matrix, size) is not None


def test_one_missing_pattern_is_noticed():
    for missing in range(32):
        matrix = np.delete(cube(5), missing, axis=0)
        marked = np.column_stack([np.tile(matrix, (2, 1)), np.arange(62) == 0])
        assert search(marked, 5) is None


def test_witness_does_not_depend_on_threads():
    matrix = np.random.default_rng(0).random((150, 60)) < 0.3
    assert vc_dimension(matrix, jobs=1).witness == vc_dimension(matrix, jobs=4).witness


def test_local_search_returns_shattered_sets():
    for seed in range(30):
        matrix = random_matrix(seed)
        found = climb(Incidence.of_dense(matrix), 6)
        assert patterns(matrix, found) == 2 ** len(found)
        assert len(found) >= len(naive_shattered_sets(matrix)[-1]) - 1


def test_limits_hold_when_time_runs_out():
    for seed in range(40):
        matrix = random_matrix(seed)
        result = vc_dimension(matrix, time_limit=0)
        assert result.lower <= len(naive_shattered_sets(matrix)[-1]) <= result.upper
        assert patterns(matrix, result.witness) == 2**result.lower


def test_hard_search_stops_with_a_gap():
    matrix = np.random.default_rng(0).random((1500, 400)) < 0.5
    matrix[:512, :9] = cube(9)
    result = vc_dimension(matrix, time_limit=0.3)
    assert (result.optimal, result.dimension) == (False, None)
    assert 7 <= result.lower <= 9 <= result.upper
    assert "cut short" in repr(result)


def test_search_from_above_reaches_the_dimension():
    for seed in range(30):
        matrix = random_matrix(seed)
        limits = dimension._Search(Incidence.of_dense(matrix), np.zeros(0, int), 7)
        limits.from_above(Budget())
        assert limits.upper == max(1, len(naive_shattered_sets(matrix)[-1]))


def test_members_behind_the_patterns():
    matrix = random_matrix(5)
    result = vc_dimension(matrix, members=True)
    assert len(result.members) == 2**result.lower > 2
    for pattern, row in result.members.items():
        assert "".join(str(int(bit)) for bit in matrix[row, list(result.witness)]) == pattern


@pytest.mark.parametrize("seed", range(40))
def test_combinatorics_agree_with_enumeration(seed):
    matrix = random_matrix(seed, 40, 7)
    n = matrix.shape[1]
    result = vc_dimension(matrix, chain=True, growth=n, shattered_sets=True)
    assert list(result.shattered_sets) == naive_shattered_sets(matrix)
    assert list(result.growth) == [
        max(patterns(matrix, points) for points in combinations(range(n), size))
        for size in range(n + 1)
    ]
    chain, d = result.chain, result.dimension
    assert 2**d == chain.witness_patterns <= chain.members == patterns(matrix, range(n))
    assert chain.members <= chain.shattered_sets <= chain.sauer_sum <= chain.sauer_bound
    assert chain.sauer_bound == pytest.approx((math.e * n / d) ** d if d else 1)
    system = SetSystem(matrix)
    assert all(system.growth(size) >= count for size, count in enumerate(result.growth))


def test_counts_are_left_out_when_time_runs_out():
    result = vc_dimension(cube(4), chain=True, growth=3, shattered_sets=True, time_limit=0)
    assert (result.chain, result.growth, result.shattered_sets) == (None, None, None)
    assert result.lower <= 4 <= result.upper
    assert ["time ran out" in warning for warning in result.warnings] == [True, True]
    assert vc_dimension(cube(4), chain=True, time_limit=1000).chain.shattered_sets == 16


def test_growth_on_more_points_than_a_word_has_bits():
    assert SetSystem(np.eye(70)).max_patterns(68) == 69


def test_exponential_work_is_refused():
    system = SetSystem(np.random.default_rng(0).random((300, 2000)) < 0.5)
    with pytest.raises(InputError, match="limit of 1,000,000 sets"):
        vc_dimension(system, chain=True)
    with pytest.raises(InputError, match="growth function at 5"):
        vc_dimension(system, growth=5)


@pytest.mark.slow
def test_reference_dimensions(reference_data):
    with (reference_data / "sets" / "dimensions.csv").open() as table:
        for row in csv.DictReader(table):
            system = read_sets(
                reference_data / "sets" / row["file"],
                format=row["format"],
                neighbourhood=row["neighbourhood"] or "closed",
            )
            result = vc_dimension(system)
            assert result.dimension == int(row["vc"]), row
            traces = {member & set(result.witness) for member in system.sets()}
            assert len(traces) == 2**result.dimension


def test_a_frame_may_not_name_two_points_alike():
    frame = pd.DataFrame(list(product((0, 1), repeat=2)), columns=["a", "a"])
    with pytest.raises(InputError, match="same name"):
        vc_dimension(frame, chain=True)
    assert vc_dimension(SetSystem(frame, points="ab"), chain=True).dimension == 2


@pytest.mark.parametrize("time_limit", [None, 100])
def test_ctrl_c_between_searches_keeps_the_limits(monkeypatch, time_limit):
    reduced = dimension.reduced

    def pressed(*arguments):
        signal.raise_signal(signal.SIGINT)
        return reduced(*arguments)

    matrix = np.random.default_rng(0).random((128, 30)) < 0.5
    exact = vc_dimension(matrix).dimension
    monkeypatch.setattr(dimension, "reduced", pressed)
    # A shell that starts the tests in the background leaves the signal ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        result = vc_dimension(matrix, time_limit=time_limit)
    finally:
        signal.signal(signal.SIGINT, before)
    assert result.lower <= exact <= result.upper
    assert not result.optimal


@pytest.mark.parametrize("bits", [9, pytest.param(11, marks=pytest.mark.slow)])
def test_a_symmetric_class_is_settled_by_the_local_search(bits):
    cube = (np.arange(2**bits)[:, None] >> np.arange(bits)) & 1
    parities = cube @ cube.T % 2
    assert vc_dimension(parities, time_limit=0).dimension == bits
    # Nearly all of these points lie in one subspace, which a pool seldom leaves.
    lopsided = parities[:, [*range(2 ** (bits - 1)), 2**bits - 1]]
    assert vc_dimension(lopsided, time_limit=0).dimension == bits
