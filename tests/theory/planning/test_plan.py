import pickle
import subprocess
import sys

import pytest

from shatterproof import InputError, SetSystem, hypothesis_class, plan

TABLE = [
    ("threshold", 1, 0.1, 0.05, 56_684, 300, 200),
    ("interval", 1, 0.05, 0.01, 444_059, 3000, 1600),
    ("halfspace", 3, 0.05, 0.05, 774_976, 5800, 1700),
    ("vc:0", 1, 0.1, 0.05, 16_241, 185, 1),
]


@pytest.mark.parametrize(("name", "dim", "epsilon", "delta", "textbook", "best", "fails"), TABLE)
@pytest.mark.thorough
def test_the_textbook_the_best_and_the_other_side(name, dim, epsilon, delta, textbook, best, fails):
    found = plan(name, dim=dim, epsilon=epsilon, delta=delta, compare=True)
    rows = {answer.bound: answer.n for answer in found.compared}
    assert rows["textbook"] == textbook
    assert found.n == rows[found.bound] == min(rows.values())
    assert fails <= found.fails_at < found.n <= best
    assert found.n <= found.proven_from <= rows["hypergeometric"]


@pytest.mark.parametrize(
    ("name", "dim", "epsilon", "delta", "n", "lhs", "rhs"),
    [
        ("threshold", 1, 0.1, 0.05, 57_000, 17.8125, 17.719128),
        ("interval", 1, 0.05, 0.01, 450_000, 35.15625, 34.718617),
        ("halfspace", 3, 0.05, 0.05, 800_000, 62.5, 60.672053),
    ],
)
def test_textbook_checks(name, dim, epsilon, delta, n, lhs, rhs):
    found = plan(name, dim=dim, epsilon=epsilon, delta=delta, bound="textbook", check=n)
    assert (found.holds, found.lhs, round(found.rhs, 6)) == (True, lhs, rhs)


def test_the_textbook_form_is_not_used_below_half_the_dimension():
    assert not plan("vc:1000", epsilon=0.9, bound="textbook", check=1).holds


def test_the_1971_form():
    assert plan("vc:10", epsilon=0.05, bound="vc1971").n == 452_957


@pytest.mark.parametrize(("epsilon", "n"), [(0.1, 29), (0.05, 59), (0.01, 299), (0.005, 598)])
def test_one_rule_with_no_errors(epsilon, n):
    assert plan("finite:1", epsilon=epsilon, goal="realizable").n == n


@pytest.mark.parametrize("goal", ["uniform", "excess", "realizable"])
@pytest.mark.parametrize("name", ["stump", "finite:7", "vc:5"])
@pytest.mark.thorough
def test_every_bound_is_tight_and_inverts_three_ways(name, goal):
    for answer in plan(name, epsilon=0.2, goal=goal, compare=True).compared:
        asked = {"goal": goal, "bound": answer.bound}
        at, below = (plan(name, epsilon=0.2, check=n, **asked) for n in (answer.n, answer.n - 1))
        assert (at.holds, below.holds) == (True, False)
        assert at.lhs >= at.rhs
        assert below.lhs < below.rhs
        assert 0.19 < plan(name, n=answer.n, **asked).epsilon <= 0.2
        assert 0.03 < plan(name, n=answer.n, epsilon=0.2, **asked).delta <= 0.05


@pytest.mark.parametrize(
    ("name", "dim", "epsilon", "goal", "most", "fails"),
    [
        ("halfspace", 3, 0.05, "realizable", 460, 50),
        ("halfspace", 3, 0.05, "excess", 9700, 900),
        ("vc:10", 1, 0.05, "uniform", 18_000, 4000),
        ("vc:10", 1, 0.05, "excess", 24_000, 4000),
        ("vc:1000", 1, 0.05, "uniform", 1_800_000, 200_000),
        ("finite:1000", 1, 0.05, "uniform", 1700, 1600),
        ("threshold", 1, 0.1, "excess", 400, 350),
    ],
)
def test_how_little_room_is_left(name, dim, epsilon, goal, most, fails):
    found = plan(name, dim=dim, epsilon=epsilon, goal=goal)
    assert fails <= found.fails_at < found.n <= most
    assert found.larger_n_proven


@pytest.mark.parametrize("name", ["stump", "finite:3", "vc:2"])
def test_excess_is_never_dearer_than_uniform_at_half_the_epsilon(name):
    halved = plan(name, epsilon=0.15, compare=True).compared
    rows = {a.bound: a.n for a in plan(name, epsilon=0.3, goal="excess", compare=True).compared}
    assert all(rows[answer.bound] <= answer.n for answer in halved)
    assert rows["textbook"] == halved[0].n


@pytest.mark.parametrize("name", ["threshold", "interval"])
def test_features_share_delta(name):
    many, one = plan(name, dim=4, epsilon=0.25, delta=0.25), plan(name, epsilon=0.25, delta=0.0625)
    assert (many.n, many.bound) == (one.n, one.bound)


def test_cuts_on_categories_do_not_get_the_law_of_one_cut():
    mixed = hypothesis_class("stump").on_any_columns()
    assert plan(mixed, epsilon=0.1).bound == "ghost"


def test_a_listed_class_is_planned_by_its_size():
    listed = plan(SetSystem(["001", "010", "100", "111"]), epsilon=0.1)
    assert (listed.bound, listed.n) == ("binomial", plan("finite:4", epsilon=0.1).n)


def test_larger_n_are_claimed_only_where_proven():
    found = plan("vc:0", epsilon=0.2)
    verdicts = [plan("vc:0", epsilon=0.2, check=n).holds for n in range(found.n, found.n + 25)]
    assert not found.larger_n_proven
    assert not all(verdicts)
    assert all(verdicts[found.proven_from - found.n :])
    assert plan("halfspace", dim=2, epsilon=0.1).larger_n_proven


@pytest.mark.parametrize("goal", ["uniform", "excess", "realizable"])
@pytest.mark.parametrize("name", ["threshold", "interval", "vc:0", "vc:1000000", "relu:9,9"])
@pytest.mark.parametrize(("epsilon", "delta"), [(1e-4, 1e-12), (1e-6, 1e-30), (0.99, 0.99)])
@pytest.mark.thorough
def test_the_corners_of_the_range_answer(name, goal, epsilon, delta):
    found = plan(name, epsilon=epsilon, delta=delta, goal=goal, compare=True, explain=True)
    assert all(answer.n >= found.n > (found.fails_at or 0) for answer in found.compared)


def test_too_few_rows_is_a_result():
    found = plan("vc:50", n=10)
    assert found.epsilon is None
    assert "below 1" in found.reason


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("stump", {}, "give epsilon"),
        ("stump", {"epsilon": "0.1"}, "at least 1e-06 and below 1"),
        ("stump", {"epsilon": 0.1, "delta": 0.1, "n": 5}, "leave one of those out"),
        ("stump", {"epsilon": 0.1, "goal": "exces"}, 'Did you mean "excess"'),
        ("stump", {"epsilon": 0.1, "check": 0}, "check must be a whole number"),
        ("vc:2", {"epsilon": 0.1, "bound": "kuiper"}, "Use best, textbook"),
        ("auto", {"epsilon": 0.1}, "Name a class"),
        ("stump", {"target": 0.1}, "give both"),
        ("stump", {"target": 0.2, "error_rate": 0.1, "epsilon": 0.1}, "leave out"),
    ],
)
def test_bad_questions(name, options, message):
    with pytest.raises(InputError, match=message):
        plan(name, **options)


@pytest.mark.parametrize("name", ["stump", "auto", "halfspace"])
def test_rows_for_a_certificate(name):
    near, far = (plan(name, dim=5, error_rate=0.1, target=target) for target in (0.12, 0.2))
    assert near.goal == "certify"
    assert 10 * far.n < near.n < 40 * far.n


def test_a_plan_survives_pickling():
    found = plan("threshold", epsilon=0.2, compare=True)
    assert pickle.loads(pickle.dumps(found)) == found


def test_planning_loads_no_heavy_library():
    script = (
        "import sys, shatterproof as s\n"
        "repr(s.plan('halfspace', dim=3, epsilon=0.1))\n"
        "assert 'scipy' not in sys.modules\n"
        "s.plan('interval', epsilon=0.4)\n"
        "s.plan('auto', error_rate=0.1, target=0.2), repr(s.catalogue())\n"
        "print(*{'numba', 'sklearn', 'scipy.stats', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""
