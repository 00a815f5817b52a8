import json
import math
import sqlite3
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

import shatterproof
from shatterproof import InputError, effect
from shatterproof.core.bound import spent
from shatterproof.core.sampling.options import sampled
from shatterproof.core.study import Study
from shatterproof.jobs.effect.arms import Arms
from shatterproof.jobs.effect.trial import RandomizedTrial


def experiment(n=6000, seed=0, chance=0.5, lift=0.3):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"member": rng.integers(0, 2, n), "age": rng.uniform(20, 70, n)})
    mailed = rng.random(n) < chance
    usual = np.where(X["age"] > 45, 0.6, 0.05)
    return X, rng.random(n) < usual + lift * X["member"].to_numpy() * mailed, mailed


def trial_of(result, X, y, mailed, **columns):
    return result.study_of(X, {"outcome": y, "treatment": mailed} | columns)


def test_it_finds_the_subgroup_and_the_rule():
    X, y, mailed = experiment()
    result = effect(X, y, mailed, propensity=0.5, cost=0.15, by="member")
    assert result.overall.lower < 0.15 < result.overall.upper
    assert [x.lower < true < x.upper for x, true in zip(result.by, (0, 0.3), strict=True)] == [1, 1]
    assert str(result.slices[0].rule) == "member = 1"
    assert result.floor < 0 < 0.3 < result.ceiling < 0.8
    assert (result.rule.predict(X) == (X["member"] == 1)).all()
    assert 0.03 < result.gain_over_none < 0.075
    assert 0.03 < result.gain_over_all < 0.075
    assert result.beats_both
    assert spent(result.claims) <= 0.05


def test_the_columns_cut_the_variance():
    X, y, mailed = experiment(lift=0)
    plain, adjusted = (effect(x, y, mailed, propensity=0.5, conditions=0) for x in (None, X))
    assert plain.overall.estimate == pytest.approx(y[mailed].mean() - y[~mailed].mean())
    widths = [x.overall.upper - x.overall.lower for x in (plain, adjusted)]
    assert adjusted.adjusted
    assert widths[1] < 0.9 * widths[0]


def test_no_tested_row_has_a_say_in_the_centre():
    X, y, mailed = experiment(2000)
    trial = trial_of(effect(X, y, mailed, propensity=0.5, conditions=0), X, y, mailed)
    assert trial.pilot.any()
    assert not (trial.terms[0].counted & trial.pilot).any()
    assert trial.measure().terms[0].n == min(np.bincount(mailed[~trial.pilot]))
    seen = trial.loss.observe({"outcome": np.where(trial.pilot, y, ~y)})
    other = RandomizedTrial(
        trial.table, trial.loss, seen, trial.design, arms=trial.arms, features=("member", "age")
    )
    assert np.array_equal(other.centre.values, trial.centre.values)


def test_fixed_arms_are_weighed_by_their_real_sizes():
    mailed = np.arange(100) < 45
    study = Study.of(
        None, effect(None, mailed, mailed, propensity=0.5).loss, {"outcome": mailed}, sampled()
    )
    trial = RandomizedTrial(
        **vars(study), arms=Arms.read(100, mailed, 0.5, (None, None), None), features=()
    )
    assert trial.terms[0].values[[0, -1]] == pytest.approx([0.5 / 0.45, 0.5 / 0.55])


def test_the_levels_follow_the_proof():
    X, y, mailed = experiment()
    result = effect(X, y, mailed, propensity=0.5, cost=0.15)
    stump = 1 / 2 * 49 / 50 / 2 * 17 / 20 / 2 * 3 / 4
    assert result.claims[0].delta == pytest.approx(0.05 * 16 / 99 / 2)
    assert result.claims[-1].delta == pytest.approx(0.05 * 40 / 99 * stump / 2)
    assert all(worst.suited for worst in result.extremes.values())
    assert result.gains.over_none.n == 6000 - 3 * math.isqrt(6000)


def test_a_centre_that_was_chosen_after_looking_is_paid_for():
    X, y, mailed = experiment()
    result = effect(X, y, mailed, propensity=np.full(6000, 0.5))
    assert result.claims[0].delta == pytest.approx(0.05 * 16 / 59 / 2 / 9)
    assert result.overall.measure.terms[0].uneven
    assert not result.claims[2].evidence.apart


def test_an_unlikely_cut_pays_for_its_row_and_leaves_it_out():
    X, y, mailed = experiment(3000)
    X = X.assign(member=X["member"] + X["age"] / 100)
    result = effect(X, y, mailed, propensity=0.5, cost=0.15, conditions=0, hypothesis_class="stump")
    assert result.gains.weight == pytest.approx(49 / 50 / 2 * 17 / 20 / 2 / 4 / 3000)
    assert result.gains.over_none.n == 3000 - 3 * math.isqrt(3000) - 1


def test_the_class_is_searched_exactly():
    X, y, mailed = experiment(900)
    X = X.assign(age=X["age"] // 10)
    result = effect(X, y, mailed, propensity=0.5, cost=0.1, conditions=0, hypothesis_class="tree:2")
    trial = trial_of(result, X, y, mailed)
    gains = (trial.terms[0].values - 0.1) * ~trial.pilot
    cuts = [(X[name] <= value).to_numpy() for name in X for value in X[name].unique()]

    def stump(rows):
        return max(max(gains[rows & x].sum(), 0) + max(gains[rows & ~x].sum(), 0) for x in cuts)

    assert result.optimal
    best = max(stump(x) + stump(~x) for x in cuts)
    assert gains[result.rule.contains(X)].sum() == pytest.approx(best, abs=1e-3)


@pytest.mark.parametrize("chance", [0.2, 0.5])
@pytest.mark.parametrize("as_column", [False, True])
@pytest.mark.parametrize("lower", [False, True])
def test_gains_estimate_what_they_name(chance, as_column, lower):
    X, y, mailed = experiment(20000, chance=chance)
    result = effect(
        X,
        10 + 5 * (y ^ lower),
        mailed,
        propensity=np.full(len(y), chance) if as_column else chance,
        range=(10, 15),
        cost=0.5,
        lower_is_better=lower,
        conditions=0,
    )
    assert result.overall.estimate == pytest.approx(-0.75 if lower else 0.75, abs=0.1)
    assert result.gains.over_none.estimate == pytest.approx(0.5, abs=0.08)
    assert result.gains.over_all.estimate == pytest.approx(0.25, abs=0.08)


def test_it_says_when_no_rule_beats_both():
    X, y, mailed = experiment(3000, lift=0)
    result = effect(X, y, mailed, propensity=0.5, cost=0.2, conditions=0)
    assert (result.beats_both, result.gain_over_none, str(result.rule)) == (
        False,
        0,
        "always False",
    )
    assert "no rule is proven to beat both" in str(result)
    assert "treating none is the better" in " ".join(str(result).split())


def test_a_third_arm_is_left_out():
    X, y, mailed = experiment()
    arm = np.where(np.arange(6000) % 3, np.where(mailed, "post", "none"), "call")
    result = effect(X, y | (arm == "call"), arm, propensity=0.5, treated="post", control="none")
    assert result.overall.n == 4000
    assert result.overall.lower < 0.15 < result.overall.upper
    with pytest.raises(InputError, match="Name two different arms"):
        effect(X, y, arm, propensity=0.5, treated="post")


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda X, y, t: {"propensity": 0.45}, "cannot explain"),
        (lambda X, y, t: {"propensity": np.where(X["member"], 0.3, 0.7)}, "cannot explain"),
        (lambda X, y, t: {"propensity": 1}, "between 0 and 1"),
        (lambda X, y, t: {"propensity": t * 1.0}, "not randomized"),
        (lambda X, y, t: {"X": X.assign(later=y)}, '"later" provably differs'),
        (lambda X, y, t: {"X": X.assign(dose=np.where(t & (X["age"] > 65), np.nan, 1))}, "dose"),
        (lambda X, y, t: {"outcome": np.r_[np.nan, y[1:]]}, "row 0"),
        (lambda X, y, t: {"outcome": y * 3}, "range="),
        (lambda X, y, t: {"treatment": t[1:]}, "5,999"),
        (lambda X, y, t: {"treatment": t + 1}, "treated="),
        (lambda X, y, t: {"treated": "maybe"}, "maybe"),
        (lambda X, y, t: {"groups": np.arange(6000) // 10}, "differ in their arm"),
        (lambda X, y, t: {"cost": -1}, "from 0 up"),
        (lambda X, y, t: {"hypothesis_class": "stump"}, "`cost=` too"),
        (lambda X, y, t: {"hypothesis_class": "box", "cost": 0}, "stump or tree:D"),
    ],
)
def test_refusals(change, named):
    X, y, mailed = experiment()
    usual = {"X": X, "outcome": y, "treatment": mailed, "propensity": 0.5}
    with pytest.raises(InputError, match=named):
        effect(**usual | change(X, y, mailed))


@pytest.mark.parametrize("design", ["one", "column", "clusters"])
def test_it_is_saved_and_verified(design, tmp_path):
    X, y, mailed = experiment(1500)
    more = {"propensity": np.full(1500, 0.5)} if design == "column" else {}
    if design == "clusters":
        more["groups"] = np.arange(1500) // 3 * 2 + mailed
    result = effect(X, y, mailed, **{"propensity": 0.5} | more, cost=0.1, by="member")
    shatterproof.save(result, tmp_path / "effect.json")
    loaded = shatterproof.load(tmp_path / "effect.json")
    assert str(loaded) == str(result)
    assert shatterproof.verify(loaded, X, outcome=y, treatment=mailed, **more)
    if design != "clusters":
        assert not shatterproof.verify(loaded, X, outcome=y, treatment=~mailed, **more)


def test_the_command_hands_on_its_rule(tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)
    X, y, mailed = experiment()
    table = X.assign(bought=y, arm=np.where(mailed, "post", "none"))
    table.to_csv("trial.csv", index=False)
    asked = "trial.csv --outcome bought --treatment arm --control none --propensity 1/2 --cost 0.15"
    written = "--save rule.json --sql rule.sql --python rule.py --report r.html --json"
    assert json.loads(cli("effect", *asked.split(), *written.split()).out)["beats_both"]
    assert json.loads(cli("verify", "rule.json", "trial.csv", "--json").out)["valid"]
    expected = np.where(X["member"], "post", "none").tolist()
    assert cli("predict", "rule.json", "trial.csv").out.split()[1:] == expected
    database = sqlite3.connect(":memory:")
    X.to_sql("t", database)
    query = shatterproof.load("rule.json").rule.to_sql("sqlite")
    assert [row[0] for row in database.execute(f"SELECT {query} FROM t")] == expected
    database.close()
    assert "<img" in (tmp_path / "r.html").read_text()


@pytest.mark.parametrize(("treated", "control"), [(4, 4), (6, 3)])
def test_small_sorted_tables_exactly(treated, control):
    mailed, delta = np.arange(treated + control) < treated, 0.4
    tables = list(product(range(treated + 1), range(control + 1)))
    ends = []
    for a, b in tables:
        y = np.r_[np.arange(treated) < a, np.arange(control) < b]
        found = effect(None, y, mailed, propensity=mailed.mean(), delta=delta).overall
        ends.append((found.lower, found.upper))
    (a, b), (lower, upper) = np.transpose(tables), np.transpose(ends)
    for p, q in product(np.linspace(0, 1, 21), repeat=2):
        chances = binom.pmf(a, treated, p) * binom.pmf(b, control, q)
        assert chances @ (lower > p - q + 1e-12) <= delta / 2
        assert chances @ (upper < p - q - 1e-12) <= delta / 2


@pytest.mark.slow
def test_the_reference_trials(reference_data):
    mail = pd.read_csv(reference_data / "trials" / "hillstrom.csv.gz")
    result = effect(
        mail.iloc[:, :7],
        mail["visit"],
        mail["arm"],
        propensity=0.5,
        treated="W",
        control="N",
        cost=0.04,
    )
    assert (str(result.slices[0].rule), result.slices[0].lower >= 0.05) == ("womens = 1", True)
    assert (result.gain_over_none >= 0.008, result.gain_over_all >= 0.003) == (True, True)
    ist = pd.read_csv(reference_data / "trials" / "ist.csv.gz")
    result = effect(ist.iloc[:, :-2], ist.iloc[:, -1], ist["RXASP"], propensity=0.5, treated="Y")
    assert not result.slices
    assert -0.035 <= result.overall.lower < result.overall.upper <= 0.01


@pytest.mark.parametrize("as_date", [True, False])
def test_a_chance_that_was_raised_over_time_is_refused(as_date):
    rng = np.random.default_rng(0)
    seconds = 1_700_000_000 + np.sort(rng.choice(10**6, 2000, replace=False))
    late = np.arange(2000) >= 1000
    when = pd.to_datetime(seconds, unit="s") if as_date else seconds
    X, chance = pd.DataFrame({"when": when, "x": rng.random(2000)}), np.where(late, 0.8, 0.2)
    shown, bought = rng.random(2000) < chance, rng.random(2000) < 0.2 + 0.4 * late
    with pytest.raises(InputError, match='"when" provably differs'):
        effect(X, bought, shown, propensity=0.5, conditions=0)
    overall = effect(X, bought, shown, propensity=chance, conditions=0).overall
    assert overall.lower < 0 < overall.upper


@pytest.mark.parametrize("schools", [6, 60])
def test_clusters_are_named_as_the_cause(schools):
    school = np.repeat(np.arange(schools), 40)
    passed = np.random.default_rng(0).random(len(school)) < 0.5
    with pytest.raises(InputError, match="`groups=`"):
        effect({"school": [f"s{k}" for k in school]}, passed, school % 2, propensity=0.5)


def test_no_rule_is_sought_for_fewer_successes():
    X, y, mailed = experiment(200)
    grades = np.where(y, "success", "failure")
    with pytest.raises(InputError, match="which one to avoid"):
        effect(X, grades, mailed, propensity=0.5, cost=0, lower_is_better=True)


def test_a_third_arm_that_took_more_of_some_rows_is_refused():
    """The effect is -0.05, and +0.12 on the rows that are left in the two arms."""
    rng = np.random.default_rng(0)
    vip, luck = rng.random(4000) < 0.5, rng.random(4000)
    share = np.where(vip, 0.1, 0.5)
    arm = np.where(luck < share, "mail", np.where(luck < 2 * share, "none", "call"))
    bought = rng.random(4000) < 0.5 + (arm == "mail") * np.where(vip, -0.3, 0.2)
    asked = {"propensity": 0.5, "treated": "mail", "control": "none"}
    with pytest.raises(InputError, match="between these two arms and the others"):
        effect({"vip": vip}, bought, arm, **asked)
    assert "the same chance of landing" in " ".join(effect(None, bought, arm, **asked).assumptions)
