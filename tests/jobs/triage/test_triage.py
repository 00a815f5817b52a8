"""Triage in Python: the guarantee on the hardest batches, and how `check` is called."""

import pickle
import random
from itertools import product

import numpy as np
import pytest
from scipy import stats

from shatterproof import InputError, triage, verify
from shatterproof.jobs.triage.draw import Draw
from shatterproof.jobs.triage.triage import Terms, progress
from shatterproof.theorems.scores import finite_batch

from support.scores import most_failures

N = 2000
RANKS = np.arange(N)
WRONG = {
    "at the top": RANKS < 120,
    "all": RANKS >= 0,
    "evenly spread": RANKS % 16 == 0,
    "one too many": (RANKS % 19 == 0) & (RANKS < 19 * 101),
    "in runs": RANKS % 100 < 7,
}


@pytest.fixture(autouse=True)
def repeatable_system(monkeypatch):
    """The system's randomness differs from call to call, but not from run to run."""
    monkeypatch.setattr("secrets.randbits", random.Random(0).getrandbits)


def batch(n=N):
    rng = np.random.default_rng(0)
    scores = rng.random(n).round(2)
    return scores, rng.random(n) > 0.5 * (1 - scores) ** 2


@pytest.mark.parametrize(
    "order", [x if x == "evenly spread" else pytest.param(x, marks=pytest.mark.slow) for x in WRONG]
)
def test_any_order_of_wrong_answers_stays_within_delta_under_the_default_seed(order):
    rng, wrong, failures = np.random.default_rng(0), WRONG[order], 0
    for _ in range(300):
        scores = -np.sort(rng.random(N))
        result = triage(scores, lambda rows: ~wrong[rows], max_error=0.05, delta=0.2)
        failures += (result.accepted & wrong).sum() > 100
    assert failures <= most_failures(300, 0.2)
    assert failures > 35 or order != "evenly spread"


@pytest.mark.parametrize("delta", [0.01, 0.1, 0.6, 0.95])
@pytest.mark.parametrize("most", [0, 1, 3, 10, 17])
def test_no_spread_of_wrong_answers_over_blocks_beats_the_binomial(most, delta):
    plan = finite_batch.design(most, delta)
    size, block = most + 1 + plan.allowed, plan.block(most)

    def spreads(left, largest):
        if not left:
            yield ()
        for first in range(1, min(left, largest) + 1):
            yield from ((first, *rest) for rest in spreads(left - first, first))

    for spread in spreads(size, block):
        law = np.ones(1)
        for count in spread:
            law = np.convolve(law, [1 - count * plan.rate, count * plan.rate])
        assert law[: plan.allowed + 1].sum() <= delta


def test_a_glance_settles_a_large_batch_that_is_good_enough():
    right = np.arange(100_000) % 100 > 0
    result = triage(np.zeros(100_000), right.__getitem__, max_error=0.05)
    assert result.checked.sum() < result.claims[0].evidence.rate * 100_000 / 3


@pytest.mark.slow
def test_a_glance_keeps_to_its_share_of_delta():
    wrong, glances, failures = np.arange(8000) % 4 == 0, 0, 0
    for seed in range(600):
        asked = {"max_error": 0.247, "delta": 0.3, "seed": seed}
        result = triage(np.zeros(8000), lambda rows: ~wrong[rows], **asked)
        failed = (result.accepted & wrong).sum() > result.most_wrong
        glances += failed and result.sampled < 4000 * result.claims[0].evidence.rate
        failures += failed
    assert 0 < glances <= most_failures(600, 0.03)
    assert failures <= most_failures(600, 0.3)


def test_every_place_is_sampled_at_the_rate():
    plan, counts = finite_batch.design(30, 0.1), np.zeros(23)
    for seed in range(2000):
        counts[Draw(np.arange(23), 7).sample(plan, 30, seed)[0]] += 1
    assert counts / 2000 == pytest.approx(plan.rate, abs=0.035)


@pytest.mark.parametrize(("n", "size"), list(product([1, 30, N], [None, 64])))
def test_each_row_is_accepted_or_checked_once(n, size):
    (scores, right), calls = batch(n), []

    def check(rows):
        calls.append(rows.tolist())
        return right[rows].tolist()

    result = triage(scores, check, max_error=0.05, batch_size=size)
    assert sorted(np.concatenate([[], *calls])) == np.flatnonzero(~result.accepted).tolist()
    assert len(calls) <= 2 if size is None else all(len(rows) <= size for rows in calls)
    assert (result.done, result.error_upper) == (True, 0.05)
    assert np.array_equal(result.wrong, ~right & ~result.accepted)
    assert verify(result)
    assert result.plot().axes


def test_the_order_is_that_of_a_stable_sort():
    scores = np.r_[batch()[0], np.inf, -np.inf, np.inf]
    assert np.array_equal(Draw.of(scores).order, np.argsort(-scores, kind="stable"))


def test_the_budget_is_the_share_as_written():
    assert [finite_batch.budget(100, x) for x in (0.29, 0.07, 0.005, 1e-9)] == [29, 7, 0, 0]


def test_answers_known_beforehand_do_not_move_the_stop():
    scores, right = batch()
    plain = triage(scores, right.__getitem__, max_error=0.05, seed=3)
    known = [None if each else False for each in right]
    told = triage(scores, right.__getitem__, max_error=0.05, known=known, seed=3)
    assert np.array_equal(told.accepted, plain.accepted & right)


def test_an_interrupted_run_keeps_its_answers_and_goes_on():
    (scores, right), asked = batch(), []

    def check(rows):
        if len(asked) == 100 and not asked.append(-1):
            raise KeyboardInterrupt
        asked.extend(rows.tolist())
        return right[rows]

    with pytest.raises(KeyboardInterrupt) as stopped:
        triage(scores, check, max_error=0.05, batch_size=50)
    known = pickle.loads(pickle.dumps(stopped.value.known)).copy()
    result = triage(scores, check, max_error=0.05, known=known)
    assert len(asked) == len(set(asked))
    whole = triage(scores, check, max_error=0.05, seed=known.seed)
    assert np.array_equal(result.accepted, whole.accepted)
    assert triage(scores, pytest.fail, max_error=0.05, known=result.known).seed == known.seed
    with pytest.raises(InputError, match="spend delta again"):
        triage(scores, check, max_error=0.05, known=known, seed=known.seed ^ 1)


@pytest.mark.parametrize(
    ("check", "named"),
    [
        (lambda rows: [True], "values for"),
        (lambda rows: [None] * len(rows), "neither True nor False"),
        (lambda rows: rows + 2, "not true or false"),
        (lambda rows: None, "must be an array"),
        ([True], "must be a function"),
    ],
)
def test_a_check_that_gives_no_verdicts_is_refused(check, named):
    with pytest.raises(InputError, match=named):
        triage(range(100), check, max_error=0.1)


def test_batches_with_the_same_scores_fail_no_more_than_delta():
    deciles = np.repeat(np.arange(10, 0, -1), 30)
    unseen = triage(deciles, lambda rows: rows >= 0, max_error=0.05).accepted
    # Under any one seed, every batch with its wrong answers in these places would fail.
    right = ~np.isin(np.arange(300), np.flatnonzero(unseen)[::5][:16])
    runs = [triage(deciles, right.__getitem__, max_error=0.05) for _ in range(300)]
    assert len({run.seed for run in runs}) == 300
    assert sum((run.accepted & ~right).sum() > 15 for run in runs) <= most_failures(300, 0.05)


def test_answers_carried_from_draw_to_draw_stay_within_delta():
    right, failures = np.arange(40) % 8 > 0, 0
    for _ in range(200):
        draw, answers = Draw(np.arange(40), 0), np.full(40, np.nan)
        while (run := progress(draw, Terms.of(40, 0.1, 0.2, "higher", None), answers)).to_check:
            answers = np.where(run.accepted, answers, right)
        failures += (run.accepted & ~right).sum() > 4
    assert failures <= most_failures(200, 0.2)


@pytest.mark.parametrize(("n", "attempts"), [(200, 1), (200, 4), (100_000, 1), (100_000, 4)])
def test_the_sample_is_drawn_at_its_share_of_delta(n, attempts):
    asked = {"max_error": 0.05, "delta": 0.1, "attempts": attempts}
    result = triage(np.zeros(n), lambda rows: rows < 0, **asked)
    plan, most = result.claims[0].evidence, n // 20
    level = stats.binom.cdf(plan.allowed, most + 1 + plan.allowed, plan.rate)
    if plan.glance is not None:
        level += stats.binom.cdf(plan.glance, most + 1 + plan.glance, plan.rate / 4)
    assert 0.899 * 0.1 / attempts <= level <= 0.1 / attempts
    assert result.error_upper == 0.05
    assert abs(result.sampled - n * plan.rate) < 3 * (n * plan.rate) ** 0.5
    places, _ = Draw.of(np.zeros(n)).sample(
        finite_batch.design(most, 0.1 / attempts), most, result.seed
    )
    assert result.sampled == len(places)


@pytest.mark.parametrize("error", [0.02, 0.2])
def test_a_row_once_asked_for_is_never_accepted(error):
    (scores, right), rng = batch(20_000), np.random.default_rng(0)
    draw, terms = Draw.of(scores), Terms.of(20_000, error, 0.05, "higher", 0)
    answers, asked = np.full(20_000, np.nan), np.zeros(20_000, bool)
    for _ in range(30):
        result = progress(draw, terms, answers)
        assert not (result.accepted & asked).any()
        asked |= result.action == "check"
        filled = rng.random(20_000) < np.where(asked, 0.3, 0.002)
        answers[filled] = right[filled]


@pytest.mark.parametrize("change", [{"max_error": 0.08}, {"delta": 0.2}, {"direction": "lower"}])
def test_earlier_answers_go_on_only_under_their_own_terms(change):
    scores, right = np.arange(1000), np.arange(1000) >= 150
    known = pickle.loads(pickle.dumps(triage(scores, right.__getitem__, max_error=0.05).known))
    assert triage(scores, right.__getitem__, max_error=0.05, known=known).done
    with pytest.raises(InputError, match="Go on as it was started"):
        triage(scores, right.__getitem__, **{"max_error": 0.05} | change, known=known)
