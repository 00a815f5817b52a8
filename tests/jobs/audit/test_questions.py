"""Other rates and samplings, outcomes, baselines and fairness reviews."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import shatterproof
from shatterproof import audit
from shatterproof.core.losses.rates import RATES

from support.toy_rate import Omissions
from support.toy_sampling import Twins

RNG = np.random.default_rng(0)
N = 3000
X = pd.DataFrame({"age": RNG.integers(18, 70, N), "region": RNG.choice(["north", "south"], N)})
Y = RNG.random(N) < 0.4
OLD = Y ^ (RNG.random(N) < 0.25)
NEW = Y ^ (RNG.random(N) < np.where(X["age"] > 60, 0.6, 0.05))
SCORE = NEW + RNG.normal(0, 0.3, N)


def recounted(result, folder, y=Y, **columns):
    shatterproof.save(result, folder / "audit.json")
    opened = shatterproof.load(folder / "audit.json")
    assert (opened, str(opened)) == (result, str(result))
    return shatterproof.verify(opened, X, y, **columns).problems == ()


@pytest.mark.parametrize("rate", [*RATES, Omissions()])
def test_every_rate_is_audited_and_recounted(rate, tmp_path):
    columns = {"score": SCORE} if rate == "auc" else {"predictions": NEW}
    result = audit(X, Y, rate=rate, by="region", **columns)
    assert recounted(result, tmp_path, **columns)
    assert all(x.lower < x.estimate < x.upper for x in (result.overall, *result.by, *result.slices))
    assert result.conditions == 2 * (rate not in ("auc", "balanced-accuracy", "macro-f1"))
    if result.conditions:
        assert (result.slices[0].rule.contains(X) == (X["age"] > 60)).mean() > 0.85
        assert result.floor < result.slices[0].estimate < result.ceiling


def test_where_higher_is_better_worse_means_lower():
    result = audit(X, Y, NEW, rate="recall", min_rate=0.8)
    assert {each.direction for each in result.slices} == {"lower"}
    assert (0.1 < result.floor < 0.4, result.ceiling, result.passed) == (True, 1, False)
    assert "worse than the rest" in str(result)
    assert "failed: the slice where age > 6" in str(result)


@pytest.mark.parametrize(
    "options",
    [
        {"sampling": Twins()},
        {"groups": np.arange(N) // 3},
        {"weights": 1 + 4.0 * (X["region"] == "north"), "max_weight": 5},
        {"weights": RNG.uniform(1, 2, N), "max_weight": 2, "groups": np.arange(N) // 2},
    ],
)
def test_every_sampling_finds_the_slice_and_is_recounted(options, tmp_path):
    result, old = audit(X, Y, NEW, by="region", **options), X["age"] > 60
    weights = np.asarray(options.get("weights", np.ones(N)))
    inside = result.slices[0].rule.contains(X)
    assert (inside == old).mean() > 0.9
    assert result.slices[0].estimate == pytest.approx(
        np.average((Y != NEW)[inside], weights=weights[inside])
    )
    assert 0.6 < result.ceiling < 0.97
    columns = {role: options[role] for role in result.sampling.roles()}
    assert recounted(result, tmp_path, predictions=NEW, **columns)


def test_an_outcome_has_segments_in_both_directions_and_no_model(tmp_path):
    chance = np.select([X["age"] < 30, X["age"] > 55], [0.5, 0.03], 0.2)
    left = pd.Series(np.where(RNG.random(N) < chance, "Yes", "no"), name="left")
    result = audit(X, outcome=left)
    first = {each.direction: each for each in reversed(result.slices)}
    assert first["higher"].lower > 0.35 > 0.1 > first["lower"].upper
    assert result.floor < 0.03 < 0.5 < result.ceiling
    assert not {"worse", "model", "wrong"} & set(str(result).split())
    assert "Rate of left" in str(result)
    assert not result.warnings
    assert recounted(result, tmp_path, None, outcome=left)
    assert {x.direction for x in audit(X, outcome=left, direction="lower").slices} == {"lower"}


def test_a_slice_that_restates_the_outcome_draws_a_warning():
    rows = X.assign(left_on=np.where(Y, RNG.random(N), np.nan))
    assert "restates the outcome" in audit(rows, outcome=Y).warnings[0]


def test_a_sharp_fine_cut_is_found_on_a_large_table():
    values = RNG.random((60_000, 2))
    result = audit(values, outcome=RNG.random(60_000) < np.where(values[:, 1] > 0.9173, 0.6, 0.1))
    (cut,) = result.slices[0].region.conditions
    assert (cut.feature, cut.test, cut.value) == ("x1", "above", pytest.approx(0.9173, abs=1e-3))


def test_a_baseline_shows_where_a_better_model_got_worse(tmp_path):
    result = audit(X, Y, NEW, baseline=OLD, by="region", max_rate=0.05)
    assert result.overall.estimate == pytest.approx(np.mean(NEW != Y) - np.mean(OLD != Y))
    assert result.overall.upper < 0 < result.slices[0].lower < 0.35 < result.ceiling < 0.7
    assert ("proven better" in str(result), "proven worse" in str(result)) == (True, True)
    assert (result.passed, result.gaps[0].ratio) == (False, None)
    assert result.plot().axes
    assert recounted(result, tmp_path, predictions=NEW, baseline=OLD)


@pytest.mark.parametrize(("rate", "judged"), [("selection", True), ("error", False)])
def test_the_four_fifths_rule_is_not_for_errors(rate, judged):
    result = audit(X, Y, NEW, rate=rate, by="region", reference="north", conditions=0)
    assert "ratio" in str(result)
    assert ("below 0.8?" in str(result)) == judged


def test_a_selection_ratio_is_proved_below_four_fifths(cli, tmp_path):
    hired = np.r_[np.arange(300) < 90, np.arange(300) < 180] * 1
    rows = pd.DataFrame({"region": ["north"] * 300 + ["south"] * 300, "hired": hired})
    rows.to_csv(file := tmp_path / "t.csv", index=False)
    asked = ("audit", file, "--outcome", "hired", "--by", "region", "--conditions", 0)
    (gap,) = cli(*asked, "--reference", "South", "--json").json["gaps"]
    assert (gap["value"], gap["against"], gap["ratio"]) == ("north", "south", 0.5)
    assert 0.35 < gap["ratio_lower"] < 0.5 < gap["ratio_upper"] < 0.8
    assert "yes, proven" in cli(*asked, "--reference", "south").out
    below, above = cli(*asked, "--reference", "north", "--json").json["gaps"]
    assert below == pytest.approx(gap)
    assert (above["value"], above["ratio"]) == ("south", 2)
    normal = 2 * stats.norm.isf(0.025) * np.sqrt((0.21 + 0.24) / 300)
    assert 1 < (gap["upper"] - gap["lower"]) / normal < 1.3


@pytest.mark.slow
def test_a_later_snapshot_is_better_overall_and_far_worse_on_one_answer(reference_data):
    runs = pd.read_csv(reference_data / "models" / "llmdrift-prime.csv.gz")
    rows = runs.pivot(index=["id", "ref_answer"], columns="model", values="correct").reset_index()
    new, old = (1 - rows[f"gpt-3.5-turbo-{date}"] for date in ("0613", "0301"))
    result = audit(rows[["ref_answer"]], loss=new, baseline=old, by="ref_answer")
    no = next(group for group in result.by if group.value.lower() == "no")
    assert result.overall.upper < 0 < 0.2 <= min(no.lower, result.slices[0].lower)
