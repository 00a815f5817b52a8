"""Every rate on every sampling, through a job that is written outside the package."""

import json

import msgspec
import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

import shatterproof
from shatterproof import InputError, Study
from shatterproof.core.losses.given import GivenLoss, Outcome
from shatterproof.core.losses.rates import RATES
from shatterproof.core.sampling.options import sampled

from support.toy_job import best_value
from support.toy_rate import Omissions
from support.toy_sampling import Twins

RNG = np.random.default_rng(0)
N = 600
Y = RNG.random(N) < 0.3
SCORE = np.round(Y + RNG.normal(0, 0.8, N), 1)
GIVEN = {"y": Y, "predictions": SCORE > 0.5, "score": SCORE}
WEIGHTS = RNG.choice([1.0, 5.0], N)
SKLEARN = {
    "error": metrics.zero_one_loss,
    "accuracy": metrics.accuracy_score,
    "recall": metrics.recall_score,
    "precision": metrics.precision_score,
    "fpr": lambda y, p, **k: 1 - metrics.recall_score(~y, ~p, **k),
    "fnr": lambda y, p, **k: 1 - metrics.recall_score(y, p, **k),
    "specificity": lambda y, p, **k: metrics.recall_score(~y, ~p, **k),
    "npv": lambda y, p, **k: metrics.precision_score(~y, ~p, **k),
    "selection": lambda y, p, sample_weight=None: np.average(p, weights=sample_weight),
    "f1": metrics.f1_score,
    "balanced-accuracy": metrics.balanced_accuracy_score,
    "macro-f1": lambda y, p, **k: metrics.f1_score(y, p, average="macro", **k),
    "auc": metrics.roc_auc_score,
}
SAMPLINGS = {
    "rows": {},
    "groups": {"groups": np.arange(N) // 3},
    "twins": {"sampling": Twins()},
    "weights": {"weights": WEIGHTS, "max_weight": 5},
    "weighted groups": {"weights": WEIGHTS, "max_weight": 5, "groups": np.arange(N) // 3},
    "strata": {"strata": np.arange(N) % 7 // 3},
}


def measured(loss, given=GIVEN, **sampling):
    return Study.of(None, loss, given, sampled(**sampling)).measure()


def limits(measure, level=0.025):
    return measure.limit("lower", level), measure.limit("upper", level)


@pytest.mark.parametrize("rate", RATES)
def test_a_rate_is_what_scikit_learn_calls_it(rate):
    columns = Y, GIVEN[RATES[rate].role]
    measure = measured(RATES[rate])
    assert measure.estimate == pytest.approx(SKLEARN[rate](*columns))
    lower, upper = limits(measure)
    assert 0 < lower < measure.estimate < upper < min(1, lower + 0.2)
    if rate not in ("auc", "balanced-accuracy"):
        weighted = measured(RATES[rate], **SAMPLINGS["weights"]).estimate
        assert weighted == pytest.approx(SKLEARN[rate](*columns, sample_weight=WEIGHTS))


@pytest.mark.parametrize("rate", [*RATES, Omissions()])
@pytest.mark.parametrize("sampling", SAMPLINGS)
def test_a_new_job_takes_every_rate_and_sampling_and_is_verified(rate, sampling, tmp_path):
    column, options = {"shop": np.arange(N) % 2}, SAMPLINGS[sampling]
    if rate in ("auc", "balanced-accuracy") and options.keys() & {"weights", "strata"}:
        with pytest.raises(InputError, match="sets classes against each other"):
            best_value(column, rate=rate, **GIVEN, **options)
        return
    result = best_value(column, rate=rate, **GIVEN, **options)
    shatterproof.save(result, tmp_path / "best.json")
    opened = shatterproof.load(tmp_path / "best.json")
    assert (opened, str(opened)) == (result, str(result))
    columns = GIVEN | {role: options[role] for role in result.sampling.roles()}
    assert shatterproof.verify(opened, column, **columns).problems == ()
    assert not shatterproof.verify(opened, column, **(columns | {"y": np.roll(Y, 1)}))


def test_a_file_holds_no_sentence_and_an_edited_count_fails(tmp_path):
    path = tmp_path / "best.json"
    shatterproof.save(best_value({"shop": np.arange(N) % 2}, **GIVEN), path)
    saved = json.loads(path.read_text())
    assert "assumptions" not in saved
    assert "quantity" not in saved["claims"][0]
    for measure in saved["measures"]:
        measure["terms"][0]["counts"][0] += 1
        measure["terms"][0]["counts"][1] -= 1
    path.write_text(json.dumps(saved))
    assert "the counts give" in shatterproof.verify(shatterproof.load(path)).problems[0]


def test_each_term_of_a_rate_is_taken_at_its_own_part_of_the_level():
    right, wrong = GIVEN["predictions"] == Y, int(np.sum(GIVEN["predictions"] != Y))
    shares = [stats.beta.ppf(0.01, np.sum(right & side), wrong + 1) for side in (Y, ~Y)]
    scores = [2 * share / (1 + share) for share in shares]
    assert measured(RATES["f1"]).limit("lower", 0.01) == pytest.approx(scores[0])
    assert measured(RATES["macro-f1"]).limit("lower", 0.02) == pytest.approx(np.mean(scores))


def test_a_change_is_one_mean_only_where_both_models_count_the_same_rows():
    given = GIVEN | {"baseline": SCORE > 0.6}
    recall, precision = (measured(RATES[rate], given) for rate in ("recall", "precision"))
    assert (len(recall.less), len(precision.less)) == (0, 1)
    old = measured(RATES["precision"], GIVEN | {"predictions": SCORE > 0.6})
    new = measured(RATES["precision"])
    assert precision.estimate == pytest.approx(new.estimate - old.estimate)
    apart = msgspec.structs.replace(precision, both=()).limit("lower", 0.05)
    assert precision.limit("lower", 0.05) > apart == pytest.approx(limits(new)[0] - limits(old)[1])
    auc = measured(RATES["auc"], GIVEN | {"baseline": -SCORE})
    assert auc.estimate == pytest.approx(2 * metrics.roc_auc_score(Y, SCORE) - 1)


def delong_width(y, score):
    won = (score[y][:, None] > score[~y]) * 1.0
    return 2 * 1.96 * np.hypot(stats.sem(won.mean(axis=1)), stats.sem(won.mean(axis=0)))


@pytest.mark.parametrize(("positives", "negatives"), [(100, 1900), (500, 500)])
def test_auc_limits_follow_the_variance(positives, negatives):
    rng, y = np.random.default_rng(1), np.arange(positives + negatives) < positives
    for _ in range(5):
        score = rng.normal(1.2 * y)
        lower, upper = limits(measured(RATES["auc"], {"y": y, "score": score}))
        assert 1 < (upper - lower) / delong_width(y, score) < 1.4


@pytest.mark.parametrize("rate", ["auc", "balanced-accuracy"])
@pytest.mark.parametrize("sizes", [(4, 9), (12, 12)])
@pytest.mark.thorough
def test_blocks_cover_every_small_sorted_table_at_the_default_seed(rate, sizes):
    y, (a, b) = np.arange(sum(sizes)) < sizes[0], sizes
    found = np.empty((a + 1, b + 1, 2))
    for i, j in np.ndindex(a + 1, b + 1):
        flagged = np.r_[np.arange(a) < i, np.arange(b) >= j]
        given = {"y": y, "predictions": flagged, "score": flagged * 1.0}
        found[i, j] = limits(measured(RATES[rate], given), 0.1)
    grid = np.linspace(0, 1, 41)
    for p, q in np.array(np.meshgrid(grid, grid)).reshape(2, -1).T:
        chances = np.outer(*(stats.binom.pmf(np.arange(k + 1), k, r) for k, r in ((a, p), (b, q))))
        assert chances[found[..., 0] > (p + q) / 2].sum() <= 0.1
        assert chances[found[..., 1] < (p + q) / 2].sum() <= 0.1


def test_auc_on_groups_is_covered_where_rows_alone_are_not():
    rng, misses = np.random.default_rng(2), {"groups": 0, "rows": 0}
    for _ in range(60):
        groups = np.repeat(np.arange(40), 15)
        y = rng.random(600) < rng.choice([0.1, 0.9], 40)[groups]
        given = {"y": y, "score": rng.normal(size=(40, 2))[groups, y * 1]}
        for name, options in (("groups", {"groups": groups}), ("rows", {})):
            misses[name] += measured(RATES["auc"], given, **options).limit("lower", 0.1) > 0.5
    assert misses["groups"] <= 9 < misses["rows"]


def test_a_mean_over_strata_weighs_them_equally():
    values, strata = np.r_[np.ones(90), np.zeros(10)], ["a"] * 90 + ["b"] * 10
    measure = measured(GivenLoss(), {"loss": values}, strata=strata)
    assert measure.estimate == 0.5
    assert limits(measure)[0] == pytest.approx(0.5 * 0.025**0.1, abs=1e-6)


def test_groups_that_look_like_one_number_stay_apart():
    assert (
        measured(GivenLoss(), {"loss": [0, 1, 1]}, groups=["3.1", "3.10", "3.10"]).estimate == 0.5
    )


def test_a_fraction_needs_a_range_and_yes_is_one():
    with pytest.raises(InputError, match=r"row 1: 0\.3 is neither 0 nor 1. Give `range=`"):
        measured(GivenLoss.within(None), {"loss": [0, 0.3]})
    assert measured(Outcome.within(None), {"outcome": ["Yes", "no", "yes", "true"]}).ones == 3
    assert "would count as 1" in GivenLoss.within(None).caveat


def test_a_stratum_in_which_no_row_counts_leaves_the_mean_unknown():
    rng, source = np.random.default_rng(0), np.repeat(["a", "b"], 1000)
    y = (source == "a") & (rng.random(2000) < 0.5)
    score, strata = y + rng.random(2000) / 2, sampled(strata=source)
    assert shatterproof.choose_threshold(score, y, precision=0.9, sampling=strata).rule is None
    said = {"p": y ^ (rng.random(2000) < 0.05), "q": y ^ (rng.random(2000) < 0.2)}
    with pytest.raises(InputError, match="stratum"):
        shatterproof.compare(said, y=y, rate="recall", strata=source)
    gate = shatterproof.compare(said, y=y, strata=source, baseline="q", margin=0.01, by=source)
    assert gate.verdict == "pass"


def test_each_job_says_when_it_took_the_users_word():
    values = np.random.default_rng(0).random(200)
    for result in (
        shatterproof.band(values, independent=True),
        shatterproof.monitor(values < 0.1, limit=0.5, independent=True),
        shatterproof.audit(None, loss=values < 0.1, independent=True),
        shatterproof.choose_threshold(values, values > 0.3, recall=0.5, independent=True),
    ):
        assert sum("your word" in text for text in result.assumptions) == 1


def test_a_threshold_takes_no_judge():
    values = np.random.default_rng(0).random(200)
    with pytest.raises(InputError, match="a true label on every row"):
        shatterproof.choose_threshold(values, values > 0.3, at=0.5, sampling=sampled(judge=values))


@pytest.mark.parametrize("rate", ["accuracy", "balanced-accuracy", "auc", "a change"])
def test_in_a_part_a_group_weighs_the_share_of_its_rows_that_lie_there(rate):
    """Half of the groups have one row in the part, and get it right. The rest guess at all 20."""
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(2000), 20)
    inside = (groups % 2 == 1) | (np.arange(40_000) % 20 == 0)
    y, guess = rng.random((2, 40_000)) < 0.5
    said, truth = np.where(groups % 2 == 1, guess, y), 11 / 21
    options = {"groups": groups, "independent": True}
    if rate == "a change":
        scores = {"old": np.ones(40_000), "new": said == y}
        lines = shatterproof.compare(scores, baseline="old", by=inside, **options).by
        truth -= 1
    else:
        given = {"score": said * 1.0} if rate == "auc" else {"predictions": said}
        options |= {"rate": rate, "by": "part", "conditions": 0}
        lines = shatterproof.audit({"part": inside}, y, **given, **options).by
    (line,) = (line for line in lines if line.value.lower() == "true")
    assert truth - 0.1 < line.lower < truth < line.upper < truth + 0.1
    assert line.estimate == pytest.approx(truth, abs=0.02)


def test_a_ceiling_on_groups_says_how_a_share_is_counted():
    rng = np.random.default_rng(0)
    rows, wrong = {"x": rng.random(2000)}, rng.random(2000) < 0.1
    result = shatterproof.audit(rows, loss=wrong, groups=np.arange(2000) // 2, conditions=1)
    assert "rows (with every group counting equally)" in " ".join(str(result).split())
