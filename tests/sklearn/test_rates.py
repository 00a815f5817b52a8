"""`certify_model` on every rate, with groups, and on rows that show dependence."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from sklearn import metrics
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from shatterproof import InputError, certify_model, load, risk_bound, save, verify
from shatterproof.core.losses.rates import RATES

from support.scores import most_failures
from support.toy_rate import Omissions
from support.toy_sampling import Twins

RNG = np.random.default_rng(0)
X = RNG.normal(size=(1000, 2))
Y = (X[:, 0] + RNG.normal(size=1000) / 2 > 0.5).astype(int)
MODEL = LogisticRegression().fit(X, Y)
SAID = MODEL.predict(X)
PEERS = {
    "error": metrics.zero_one_loss(Y, SAID),
    "accuracy": metrics.accuracy_score(Y, SAID),
    "recall": metrics.recall_score(Y, SAID),
    "precision": metrics.precision_score(Y, SAID),
    "fpr": SAID[Y == 0].mean(),
    "fnr": 1 - SAID[Y == 1].mean(),
    "specificity": metrics.recall_score(Y, SAID, pos_label=0),
    "npv": metrics.precision_score(Y, SAID, pos_label=0),
    "selection": SAID.mean(),
    "f1": metrics.f1_score(Y, SAID),
    "balanced-accuracy": metrics.balanced_accuracy_score(Y, SAID),
    "macro-f1": metrics.f1_score(Y, SAID, average="macro"),
    "auc": metrics.roc_auc_score(Y, MODEL.decision_function(X)),
}
ONLY_FRESH = ("precision", "npv", "f1", "macro-f1", "auc")


@pytest.mark.parametrize("fresh", [False, True])
@pytest.mark.parametrize("rate", RATES)
def test_every_rate_is_certified_or_refused_with_a_reason(rate, fresh, tmp_path):
    if rate in ONLY_FRESH and not fresh:
        with pytest.raises(InputError, match=r"training rows: it is.*fresh=True"):
            certify_model(MODEL, X, Y, rate=rate)
        return
    result = certify_model(MODEL, X, Y, rate=rate, fresh=fresh)
    assert result.lower < result.estimate == pytest.approx(PEERS[rate])
    assert result.estimate < result.upper
    assert result.risk_upper == (result.upper if rate == "error" else None)
    save(result, tmp_path / "model.json")
    assert load(tmp_path / "model.json") == result
    assert verify(result)
    assert not verify(replace(result, lower=result.lower + 0.01))
    assert "95% confidence" in str(result)


def test_on_fresh_rows_a_share_gets_the_exact_binomial_limits():
    error = certify_model(MODEL, X, Y, fresh=True, attempts=2)
    wrong = np.count_nonzero(SAID != Y)
    assert stats.binom.cdf(wrong, 1000, error.risk_upper) == pytest.approx(0.025, rel=1e-5)
    assert (error.errors, error.bound) == (wrong, "binomial")
    assert not verify(replace(error, errors=0))
    recall = certify_model(MODEL, X, Y, fresh=True, rate="recall", positive=0)
    exact = stats.binomtest(int(sum(SAID[Y == 0] == 0)), int(sum(Y == 0))).proportion_ci()
    assert (recall.lower, recall.upper) == pytest.approx(exact)
    assert certify_model(MODEL, X, Y, fresh=True, look=3).risk_upper > error.risk_upper


def test_the_class_wide_level_is_shared_and_paid_on_the_rows_that_count():
    def wrong_at_most(label, delta):
        rows = label == Y
        counts = {"n": int(rows.sum()), "errors": int(sum(SAID[rows] != label))}
        return risk_bound("halfspace", dim=2, delta=delta, bound="ghost", **counts).risk_upper

    assert certify_model(MODEL, X, Y, rate="fpr").upper == pytest.approx(wrong_at_most(0, 0.05))
    recall = certify_model(MODEL, X, Y, rate="recall")
    assert (recall.lower, recall.upper) == pytest.approx((1 - wrong_at_most(1, 0.05), 1))
    both = 1 - (wrong_at_most(0, 0.025) + wrong_at_most(1, 0.025)) / 2
    assert certify_model(MODEL, X, Y, rate="balanced-accuracy").lower == pytest.approx(both)


def test_a_model_of_noise_is_never_certified_as_better_than_chance():
    rng, flattered = np.random.default_rng(1), 0
    for _ in range(10):
        rows, flips = rng.random((200, 40)), rng.integers(2, size=200)
        model, asked = RidgeClassifier().fit(rows, flips), {"rate": "balanced-accuracy"}
        assert certify_model(model, rows, flips, **asked).lower <= 0.5
        flattered += certify_model(model, rows, flips, fresh=True, **asked).lower > 0.5
    assert flattered > 3


def test_groups_are_the_units():
    rng, false, as_rows = np.random.default_rng(2), 0, 0
    stump, groups = DecisionTreeClassifier().fit([[0], [1]], [0, 1]), np.repeat(range(30), 20)
    for _ in range(60):
        rows, labels = rng.random((600, 1)) / 3, (rng.random(30) < 0.3)[groups] * 1
        false += certify_model(stump, rows, labels, fresh=True, groups=groups).risk_upper < 0.3
        as_rows += certify_model(stump, rows, labels, fresh=True, independent=True).risk_upper < 0.3
    assert false <= most_failures(60, 0.05) < as_rows
    fitted = certify_model(MODEL, X, Y, groups=np.arange(1000) // 4)
    assert fitted.claims[0].evidence.rows == 250
    assert verify(fitted)
    assert "New groups" in str(fitted)


def test_a_rate_and_a_sampling_from_outside_the_package(tmp_path):
    result = certify_model(MODEL, X, Y, fresh=True, rate=Omissions(), sampling=Twins())
    save(result, tmp_path / "model.json")
    assert verify(load(tmp_path / "model.json"))
    assert "pairs of twins" in str(result)
    with pytest.raises(InputError, match="no other `sampling=`"):
        certify_model(MODEL, X, Y, sampling=Twins())


@pytest.mark.parametrize("kind", [LogisticRegression, RidgeClassifier])
@pytest.mark.parametrize("positive", ["a", "b", "c"])
def test_the_auc_reads_the_score_of_the_positive_label(kind, positive):
    three = np.where(Y, "b", np.where(X[:, 1] > 0, "a", "c"))
    for labels in (three, np.where(three == positive, positive, "aa")):
        model = kind().fit(X, labels)
        assert (
            certify_model(model, X, labels, fresh=True, rate="auc", positive=positive).lower > 0.8
        )


def test_scores_for_pairs_of_classes_give_no_auc():
    labels = Y[:90] + (X[:90, 1] > 0)
    model = SVC(decision_function_shape="ovo").fit(X[:90], labels)
    with pytest.raises(InputError, match="one score for each class"):
        certify_model(model, X[:90], labels, fresh=True, rate="auc", positive=1)


def test_labels_that_look_alike_need_a_spelling():
    labels = np.where(Y, "C", "c")
    model = LogisticRegression().fit(X, labels)
    with pytest.raises(InputError, match="spelling="):
        certify_model(model, X, labels, fresh=True)
    assert certify_model(model, X, labels, spelling="exact").errors == sum(SAID != Y)
    assert certify_model(model, X, labels, fresh=True, spelling="loose").errors == 0


@pytest.mark.filterwarnings("ignore:X has feature names")
@pytest.mark.parametrize("fresh", [False, True])
@pytest.mark.parametrize("form", [np.asarray, pd.DataFrame, sparse.csr_array])
def test_copied_rows_are_refused(form, fresh):
    copies = np.tile(np.arange(200), 3)
    rows, labels = form(X[copies]), Y[copies]
    with pytest.raises(InputError, match="not independent"):
        certify_model(MODEL, rows, labels, fresh=fresh)
    assert certify_model(MODEL, rows, labels, fresh=fresh, groups=copies).measure.n == 200
    assert certify_model(MODEL, rows, labels, fresh=fresh, independent=True).independent


def test_a_row_number_in_a_table_sorted_by_label_is_refused():
    table = pd.DataFrame({"row": range(1000), "noise": X[:, 1]})
    model = DecisionTreeClassifier(max_depth=1).fit(table, np.sort(Y))
    with pytest.raises(InputError, match="counts the rows"):
        certify_model(model, table, np.sort(Y))
    assert certify_model(model, table, Y, fresh=True).risk_upper > 0.3


def test_balanced_accuracy_on_groups_means_the_same_on_training_rows_as_on_fresh_ones():
    """Most positives lie in a few groups where all are missed, so the truth is about 0.655."""
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(2000), 20)
    found = (groups % 10 > 0) & (np.arange(len(groups)) % 20 == 0)
    X, y = (found + rng.random(len(groups)) / 2)[:, None], found | (groups % 10 == 0)
    model = DecisionTreeClassifier(max_depth=1).fit(X, y)
    options = {"groups": groups, "rate": "balanced-accuracy", "independent": True}
    assert 0.5 < certify_model(model, X, y, **options).lower < 0.655
