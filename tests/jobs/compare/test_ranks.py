import numpy as np
import pandas as pd
import pytest
from scipy.stats import beta, binom

import shatterproof
from shatterproof import compare


def coins(rates, n, seed=0):
    return (np.random.default_rng(seed).random((n, len(rates))) < rates) * 1.0


def holm(scores, delta):
    """Who is ahead of whom, by McNemar's exact tests and whatever follows from them."""
    wins, count = scores.T @ (1 - scores), scores.shape[1]
    chances, ahead = binom.sf(wins - 1, wins + wins.T, 0.5), np.zeros((count, count), bool)
    for _ in range(count**2):
        ahead |= (chances <= delta / (count * (count - 1) - ahead.sum())) | (ahead @ ahead)
    return ahead


def test_the_ranks_are_those_of_holms_steps():
    for seed in range(25):
        scores = coins(np.linspace(0.2, 0.8, 7), 150, seed)
        ahead, result = holm(scores, 0.045), compare(scores, ranks=True)
        assert result.separated == ahead.sum()
        for one in result.ranks:
            k = int(one.name[1:])
            assert (one.best, one.worst) == (1 + ahead[:, k].sum(), 7 - ahead[k].sum())
            assert (one.name in result.contenders) == (one.best == 1)
    right = scores[:, int(result.winner[1:])].sum()
    limits = beta.ppf(0.005 / 14, right, 151 - right), beta.isf(0.005 / 14, right + 1, 150 - right)
    assert (result.candidates[0].lower, result.candidates[0].upper) == pytest.approx(limits)


def test_equal_candidates_are_seldom_parted():
    runs = (compare(coins([0.5] * 6, 100, seed), ranks=True, delta=0.3) for seed in range(60))
    assert sum(result.separated > 0 for result in runs) <= 0.3 * 60


@pytest.mark.parametrize("asked", [{"pairs": True}, {"baseline": "x1"}])
def test_ranks_and_differences_agree(asked):
    result = compare(coins(np.linspace(0.3, 0.7, 6), 200), ranks=True, **asked)
    assert result.separated == sum(x.lower > 0 or x.upper < 0 for x in result.differences) > 0


@pytest.mark.parametrize("count", [1, 4])
@pytest.mark.parametrize("asked", [{}, {"lower_is_better": True}, {"pairs": True}])
def test_ranks_are_saved_verified_and_drawn(count, asked, tmp_path):
    scores = coins(np.linspace(0.2, 0.8, count), 150)
    result = compare(scores, ranks=True, **asked)
    shatterproof.save(result, tmp_path / "a.json")
    opened = shatterproof.load(tmp_path / "a.json")
    assert (opened, shatterproof.verify(opened, scores).problems) == (result, ())
    assert all(one.lower < one.estimate < one.upper for one in result.candidates)
    assert (result.ranks[0].best, "true rank" in str(result)) == (1, True)
    assert result.plot().axes[1].get_xlabel() == "true rank"


@pytest.mark.thorough
def test_a_public_leaderboard(reference_data):
    table = pd.read_csv(reference_data / "models" / "mbppplus.csv.gz")
    assert compare(table, ranks=True).separated >= 860
