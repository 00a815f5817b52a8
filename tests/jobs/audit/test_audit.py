"""An audit as its user meets it."""

import re
import sqlite3

import duckdb
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import shatterproof
from shatterproof import InputError, audit
from shatterproof.classes.slices import Condition, Slice
from shatterproof.core.slices.lines import SliceRule
from shatterproof.data.frames import as_features


def loans(n=3000, seed=0):
    """The model errs on half of the young in the north, and of those with no income given."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": rng.integers(18, 70, n),
            "region": rng.choice(["north", "south", "west"], n),
            "income": np.where(rng.random(n) < 0.1, np.nan, rng.random(n)),
        }
    )
    hard = ((X["age"] < 35) & (X["region"] == "north")) | X["income"].isna()
    y = rng.random(n) < 0.4
    wrong = rng.random(n) < np.where(hard, 0.5, 0.05)
    return X, y.astype(int), (y ^ wrong).astype(int), y + rng.normal(0, 1, n).round(1)


X, Y, PREDICTED, SCORE = loans()
WRONG = Y != PREDICTED


@pytest.fixture(scope="module")
def result():
    return audit(X, Y, PREDICTED, by="region", score=SCORE)


@pytest.fixture
def file(tmp_path):
    rows = X.assign(y=Y, p=PREDICTED, s=SCORE, cost=3.0 * WRONG, user=np.arange(len(X)) // 2)
    rows.to_csv(tmp_path / "loans.csv", index=False)
    return tmp_path / "loans.csv"


def test_it_finds_each_weak_spot_once_and_the_slices_recount(result):
    young, missing = sorted(str(each.rule) for each in result.slices)
    assert re.fullmatch('age <= 3[2-6] and region is "north"', young)
    assert missing == "income is missing"
    for each in result.slices:
        inside = each.rule.contains(X)
        assert (each.n, each.errors) == (inside.sum(), WRONG[inside].sum())
        assert result.overall.upper < each.lower < each.estimate < each.upper
        assert 0.25 < each.gap_lower < each.estimate - WRONG[~inside].mean()
        assert each.estimate < result.ceiling


def test_groups_gaps_and_auc_are_counted(result):
    for group, auc in zip(result.by, result.auc_by, strict=True):
        rows = X["region"] == group.value
        assert (group.n, group.estimate) == (rows.sum(), WRONG[rows].mean())
        assert auc.lower < auc.estimate == pytest.approx(roc_auc_score(Y[rows], SCORE[rows]))
    assert result.auc.upper > result.auc.estimate == pytest.approx(roc_auc_score(Y, SCORE))
    assert {gap.value for gap in result.gaps if gap.lower > 0} == {"north"}


@pytest.mark.parametrize(("rate", "label"), [("fpr", 0), ("fnr", 1)])
def test_a_rate_is_over_its_own_rows(rate, label):
    found = audit(X, Y, PREDICTED, rate=rate)
    counted = label == Y
    assert (found.overall.n, found.overall.errors) == (counted.sum(), WRONG[counted].sum())
    assert found.slices[0].n == (found.slices[0].rule.contains(X) & counted).sum()


def test_a_loss_keeps_its_units():
    found = audit(X, loss=10 + 5.0 * WRONG, range=(10, 15))
    assert found.overall.estimate == pytest.approx(10 + 5 * WRONG.mean())
    assert 11 < found.slices[0].lower < 12.5 < found.ceiling < 15


def test_copies_of_a_row_count_once_with_groups():
    rows = np.repeat(np.arange(len(X)), 3)
    found = audit(X.iloc[rows], Y[rows], PREDICTED[rows], groups=rows, by="region")
    assert found.overall.n == sum(group.n for group in found.by) == len(X)
    assert found.slices[0].n == found.slices[0].rule.contains(X).sum()
    assert found.overall.upper > audit(X, Y, PREDICTED, conditions=0).overall.upper - 0.002


def test_no_conditions_means_no_search():
    found = audit(None, Y, PREDICTED)
    assert (found.conditions, found.slices, found.ceiling) == (0, (), found.overall.upper)


def test_a_search_cut_short_has_a_looser_ceiling(result):
    hurried = audit(X, Y, PREDICTED, by="region", score=SCORE, time_limit=0)
    assert hurried.ceiling > result.ceiling
    assert "time ran out" in hurried.warnings[0]
    assert shatterproof.verify(hurried, X, Y, predictions=PREDICTED, score=SCORE)


def test_threads_do_not_change_the_answer(result):
    assert audit(X, Y, PREDICTED, by="region", score=SCORE, jobs=1) == result


def test_noise_is_called_noise():
    found = audit(X, Y, Y ^ (np.random.default_rng(1).random(len(Y)) < 0.1))
    assert not found.slices
    assert "none was found to be provably worse" in str(found)


@pytest.mark.parametrize(
    ("y", "predictions", "errors", "warning"),
    [
        (["cat", "dog", "fox", "cat"], ["Cat ", "fox", "fox", "Dog"], 2, None),
        (["yes", "no", "no", "yes"], [1.0, 0.0, 1.0, 1.0], 1, None),
        ([0, 0, 0, 0], [True, False, False, False], 1, "only one class"),
        (["a", "b", "b", "b"], ["a", "a", "a", "a"], 3, "constant"),
        (["a", "b", "b", "b"], ["a", "b", "b", "unsure"], 1, "is no label"),
    ],
)
def test_odd_labels_get_the_right_count(y, predictions, errors, warning):
    found = audit([1, 2, 3, 4], y, predictions)
    assert found.overall.errors == errors
    assert warning in found.warnings[0] if warning else not found.warnings


def test_an_empty_group_is_shown_as_unknown_and_holds_the_gate():
    rows = {"g": ["a", "a", "b", None]}
    found = audit(rows, [0, 0, 1, 0], [0, 1, 1, 0], rate="fpr", by="g", score=[1, 2, 3, 4])
    assert [(each.value, each.n) for each in found.by] == [("a", 2), ("b", 0), (None, 1)]
    assert (found.by[1].estimate, found.by[1].lower, found.by[1].upper) == (None, 0, 1)
    assert "unknown: no negatives" in str(found)
    assert found.plot().axes


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"y": [">50K", "<=50K", ">50K"], "predictions": [1, 0, 1]}, "spelt unlike the labels"),
        ({"y": ["cat", "dog", "dog"], "predictions": ["cat", "dogs", "cat"]}, "spelt unlike"),
        ({"predictions": [0.2, 0.7, 0.9]}, "scores or amounts"),
        ({"predictions": [1, None, 0]}, "row 1: the prediction is missing"),
        ({"predictions": [1, 0]}, "3 labels but 2 predictions"),
        ({"y": [1, 1, 1], "rate": "fpr"}, "the table has none"),
        ({"score": [1, None, 2]}, "the score is missing"),
        ({"loss": [0, 1, 0]}, "takes the place of"),
        ({"y": None, "predictions": None, "loss": [0, 2, 0]}, "Give `range=`"),
        ({"y": None, "predictions": None, "loss": [0, 2, 0], "range": (0, 1)}, "outside the range"),
        ({"y": [1, 2, 2], "predictions": [1, 2, 1], "rate": "fpr"}, "`positive="),
        ({"rate": "recall", "max_rate": 0.5}, "`min_rate=`"),
        ({"rate": "macro-f1", "conditions": 1}, "`conditions=0`"),
        ({"rate": "macro-f1", "min_rate": 0.5}, "`conditions=0`"),
        ({"by": "age", "reference": 4}, "no value of `by=`"),
        ({"by": "agee"}, 'Did you mean "age"'),
        ({"min_share": 5}, "such as 0.05"),
        ({"max_rate": 20}, "from 0 to 1"),
        ({"conditions": -1}, "from 0 to 6"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(InputError, match=message):
        audit({"age": [3, 1, 2]}, **{"y": [0, 1, 1], "predictions": [0, 1, 0]} | options)


@pytest.mark.parametrize(
    "condition",
    [
        Condition("x", "below", 2.0),
        Condition("x", "below", 2.0, or_missing=True),
        Condition("x", "above", 2.0),
        Condition("x", "above", 2.0, or_missing=True),
        Condition("x", "below", 2.0, inclusive=True),
        Condition("x", "above", 2.0, or_missing=True, inclusive=True),
        Condition("x", "equals", 2.0),
        Condition("x", "differs", 2.0),
        Condition("x", "missing"),
        Condition("c", "present"),
        Condition("c", "equals", "it's"),
        Condition("c", "differs", "it's"),
    ],
    ids=Condition.wording,
)
def test_sql_and_python_hold_the_same_rows(condition):
    rows = pd.DataFrame({"x": [1, 2, 3, None], "c": ["it's", None, "b", "it's"]})
    rule = SliceRule.on(Slice((condition,)), as_features(rows))
    expected, lite, scope = rule.contains(rows).tolist(), sqlite3.connect(":memory:"), {}
    rows.to_sql("t", lite)
    exec(rule.to_python(), scope)
    assert [scope["predict"](row) for row in rows.to_dict("records")] == expected
    assert [x for (x,) in lite.execute(f"SELECT {rule.to_sql('sqlite')} FROM t")] == expected
    assert [x for (x,) in duckdb.sql(f"SELECT {rule.to_sql()} FROM rows").fetchall()] == expected
    lite.close()


@pytest.mark.parametrize(
    "options",
    [
        "--label y --prediction p --score s --by region --ignore cost,user,region",
        "--loss cost --range 0,3 --group user --features age,region,income --by region",
    ],
)
def test_a_saved_audit_is_recounted(options, cli, file, tmp_path):
    saved = tmp_path / "audit.json"
    run = cli("audit", file, *options.split(), "--save", saved, "--json")
    assert (run.status, len(run.json["by"])) == (0, 3)
    assert [str(each.rule) for each in shatterproof.load(saved).slices] == [
        each["rule"]["text"] for each in run.json["slices"]
    ]
    assert cli("verify", saved, file).status == 0
    pd.read_csv(file).assign(p=Y, cost=0).to_csv(file, index=False)
    assert cli("verify", saved, file).status == 1


@pytest.mark.parametrize(
    ("most", "status", "said"), [(0.95, 0, "passed"), (0.6, 1, "not certified"), (0.2, 1, "failed")]
)
def test_the_release_gate(most, status, said, cli, file):
    columns = ["--label", "y", "--prediction", "p", "--features", "age,region,income"]
    run = cli("audit", file, *columns, "--max-rate", most)
    assert (run.status, f" {said}: " in run.out) == (status, True)


def test_the_report_and_the_sql(cli, file, tmp_path):
    page, sql = tmp_path / "audit.html", tmp_path / "slices.sql"
    columns = ["--label", "y", "--prediction", "p", "--ignore", "cost,s,user"]
    found = cli("audit", file, *columns, "--report", page, "--sql", sql, "--json").json
    assert "income is missing" in page.read_text()
    held = duckdb.sql(f"SELECT {sql.read_text()} FROM X").df().sum().tolist()
    assert held == [each["n"] for each in found["slices"]]


@pytest.mark.slow
def test_the_example(cli):
    found = cli("audit", "--example", "digits", "--conditions", "1", "--json").json
    assert found["overall"]["upper"] < found["ceiling"] < 1


def test_the_class_serves_certify_and_complexity():
    hard = (X["age"] < 35) & (X["region"] == "north")
    certificate = shatterproof.certify(X, hard, "slice:2")
    assert (certificate.errors, certificate.risk_upper < 0.02) == (0, True)
    assert shatterproof.verify(certificate, X, hard)
    one, two = (shatterproof.complexity(X[:40], f"slice:{k}", draws=20) for k in (1, 2))
    assert 0 < one.rademacher < two.rademacher


@pytest.mark.slow
def test_the_reference_models(cli, reference_data):
    adult, compas = (
        reference_data / "models" / f"{x}.csv.gz" for x in ("adult-lightgbm", "compas")
    )
    columns = ["--label", "income", "--prediction", "prediction", "--ignore", "score"]
    found = cli("audit", adult, *columns, "--json").json
    assert found["slices"][0]["lower"] >= 0.24
    assert found["ceiling"] <= 0.38
    columns = ["--label", "two_year_recid", "--prediction", "high_risk", "--rate", "fpr"]
    found = cli("audit", compas, *columns, "--by", "race", "--json").json
    high, low = (g for g in found["by"] if g["value"] in ("African-American", "Caucasian"))
    assert [(g["errors"], g["n"]) for g in (high, low)] == [(805, 1795), (349, 1488)]
    assert high["lower"] > low["upper"]


def test_the_widest_gap_allows_for_a_small_group_that_looks_better():
    group = np.where(np.arange(len(X)) < 3, "small", "large")
    found = audit({"group": group}, loss=WRONG & (group == "large"), by="group", conditions=0)
    large, small = found.by
    (said,) = re.findall(r"no gap is proved, and none is above ([\d.]+)", str(found))
    assert float(said) / 100 >= -found.gaps[0].lower > 3 * large.upper
    assert small.estimate < large.estimate


def test_one_and_yes_are_the_same_positive_label():
    y = np.where(Y == 1, np.where(X["age"] > 40, "yes", "1"), "no")
    found = audit(None, y, Y, rate="fpr", positive="yes")
    assert (found.overall.errors, found.overall.n) == (0, (Y == 0).sum())
    assert re.search(r"Positive +yes", str(found))


def test_the_ceiling_says_which_columns_it_covers():
    found = audit(X, Y, PREDICTED, features=["age"], conditions=1)
    assert re.search(r'Slices use +"age"\n', str(found))


@pytest.mark.parametrize("seed", range(4))
def test_a_slice_is_not_listed_for_holding_an_earlier_one(seed):
    rng = np.random.default_rng(seed)
    a, b, c = rng.integers(30, size=(3, 20_000))
    wrong = rng.random(20_000) < np.where((a < 8) & (b > 19), 0.3, 0.04)
    assert len(audit({"a": a, "b": b, "c": c}, loss=wrong).slices) == 1


def test_a_gate_vouches_only_for_what_was_bounded():
    assert "sizeable" in str(audit(X, loss=WRONG, max_rate=0.9, conditions=1)).split("Gate")[1]
    said = str(audit(X, loss=WRONG, max_rate=0.3, conditions=0))
    assert "passed: with no search for slices, the overall rate is not above 30%" in said
