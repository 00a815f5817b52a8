"""What `auto` finds, and the conditions that its proof rests on."""

import signal
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from msgspec import structs

import shatterproof
from shatterproof import Setting
from shatterproof.classes.outputs import outputs
from shatterproof.classes.sums import style_of
from shatterproof.data.frames import as_features
from shatterproof.data.outcomes import as_outcomes
from shatterproof.jobs.certify.auto.offers import offers
from shatterproof.jobs.certify.auto.schedule import turns
from shatterproof.jobs.certify.task import prepare
from shatterproof.runtime.budget import Budget, progress_to
from shatterproof.search.pilot import splits
from shatterproof.search.pilot.examples import Examples
from shatterproof.search.pilot.menu import MenuLimits

from support.clocks import Looks


def exclusive_or(n, seed=0):
    rng = np.random.default_rng(seed)
    rows = rng.random((n, 4))
    return rows, (rows[:, 0] > 0.5) ^ (rows[:, 2] > 0.4) ^ (rng.random(n) < 0.05)


def offered(rows, labels, budget=None):
    """The offers when the shuffle leaves the rows in their order."""
    task = prepare(as_features(rows), as_outcomes(labels, symmetric=True))
    vars(task.sample)["order"] = np.arange(len(labels))
    setting = Setting(n=len(labels), dim=len(task.offered.columns))
    return task, offers(task, setting, MenuLimits(), budget or Budget())


def test_it_finds_a_tree_whose_first_cut_gains_nothing():
    result = shatterproof.certify(*exclusive_or(3000))
    assert result.risk_upper < 0.09
    assert {"x0", "x2"} <= set(result.rule.uses)
    assert result.risk_upper == min(size.risk_upper for size in result.tradeoff)


def test_it_finds_a_linear_rule_and_keeps_it_short_on_request():
    rows = np.random.default_rng(1).normal(size=(1500, 8))
    labels = rows @ [3, -2, 2, 0.5, 0.5, 0.5, 0, 0] > 0
    whole, short = (shatterproof.certify(rows, labels, max_size=size) for size in (None, 3))
    assert (style_of(whole.rule.region), style_of(short.rule.region)) == ("linear", "linear")
    assert set(short.rule.uses) == {"x0", "x1", "x2"}
    assert whole.risk_upper < 0.04 < short.risk_upper < 0.11
    assert max(size.cuts for size in short.tradeoff) == short.size == 3


def test_it_finds_a_scorecard_with_small_whole_points():
    rows = np.random.default_rng(2).integers(0, 4, (2000, 7)).astype(float)
    labels = (rows > [0, 2, 0, 2, 1, 2, 0]) @ [3, 2, 2, 1, 1, 1, 1] > 6
    result = shatterproof.certify(rows, labels, max_size=7)
    assert style_of(result.rule.region) == "scorecard"
    assert {term.factor for term in result.rule.region.total.terms} <= set(range(1, 10))
    assert result.risk_upper < 0.04


def test_one_cut_on_a_set_of_categories():
    codes = np.random.default_rng(0).integers(0, 20, 2000)
    region = np.array(list("ABCDEFGHIJKLMNOPQRST"))[codes]
    result = shatterproof.certify({"region": region}, codes % 2)
    assert (result.errors, result.size, result.rule.region.test) == (0, 1, "among")


@pytest.mark.parametrize("n", [40, 600, 8000])
@pytest.mark.thorough
def test_a_noiseless_cut_makes_no_error_and_costs_few_rows(n):
    for seed in range(3):
        rows = np.random.default_rng(seed).random((n, 2))
        result = shatterproof.certify(rows, rows[:, 1] > 0.4)
        assert (result.errors, result.size) == (0, 1)
        # A hold-out that tests on two thirds of the rows gets 7.1 / n from its one usual error.
        assert result.risk_upper * n < (7.1 if n > 500 else 8)


@pytest.mark.parametrize("later", ["other values", "a third label"])
def test_the_test_rows_have_no_say_in_the_offers(later):
    rng = np.random.default_rng(2)
    rows, labels = exclusive_or(600)
    table = pd.DataFrame(rows).add_prefix("x").assign(town=rng.choice(["bath", "york"], 600))
    labels = np.where(labels ^ (table["town"] == "york"), "p", "q")
    task, before = offered(table, labels)
    first = max(offer.pilot for offer in before)
    table.iloc[first:, :4] = np.where(rng.random((600 - first, 4)) < 0.1, np.nan, 7)
    table.iloc[first:, 4] = rng.choice(["ayr", "hull", "york"], 600 - first)
    labels[first:] = "q" if later == "other values" else "a"
    changed, after = offered(table, labels)
    assert [offer[1:] for offer in after] == [offer[1:] for offer in before]
    for old, new in zip(before, after, strict=True):
        for features in (task.offered, changed.offered):
            places = outputs(new.regions[0], features) - (later == "a third label") * 1
            assert (places == outputs(old.regions[0], features)).all()


def test_the_weights_and_the_shares_held_back_sum_to_at_most_one():
    for n in (30, 300, 1500):
        rows, noisy = exclusive_or(n)
        for labels in (noisy, rows[:, 0] > 0.5):
            found = offered(rows, labels)[1]
            unscouted = Fraction(1, 5 if n < 100 else 25 if n < 500 else 100)
            assert sum(Fraction(offer.weight) for offer in found if offer.pilot) + unscouted < 1
            assert all(offer.weight <= unscouted / 8 for offer in found if not offer.pilot)


def test_several_pilots_share_the_weight_and_learn_from_other_rows():
    task, _ = offered(*exclusive_or(1200))
    found = offers(task, Setting(n=1200, dim=4), MenuLimits(3), Budget(), turns(1200, 4, False))
    assert 0.9 < sum(offer.weight for offer in found) < 1
    pilots = [set(task._replace(moved=moved).order[:400]) for moved in {o.moved for o in found}]
    assert set.intersection(*pilots) == set(range(200))
    assert len(set.union(*pilots)) == 200 + 3 * 200


def test_a_search_cut_short_leaves_only_the_standby_weights(monkeypatch):
    budget, clock = Budget(), iter([1.0] * 4)
    monkeypatch.setattr(budget, "remaining", lambda: next(clock, 0.0))
    assert {offer.weight for offer in offered(*exclusive_or(300), budget)[1]} == {1 / 256}


def test_the_search_on_bins_finds_the_best_cut_by_enumeration():
    rng = np.random.default_rng(4)
    for _ in range(20):
        values = rng.integers(0, 6, (3, 40)).astype(float)
        values[1, rng.random(40) < 0.2] = np.nan
        target, mass, rows = rng.integers(0, 3, 40), rng.random(40), np.arange(40)
        examples = Examples(values, np.zeros(3, bool), np.ones(3, bool), target, mass, "label")

        def merit(side, shares=examples.shares):
            sums = np.stack([shares[:, side].sum(axis=1), shares[:, ~side].sum(axis=1)], axis=1)
            return splits.negentropy(sums).sum()

        sides = [s for x in values for c in range(-1, 6) for s in (x <= c, ~(x > c))]
        masses = splits.histogram(examples, rows, target, mass, 3)
        promise = splits.most_promising(examples, masses, splits.negentropy)
        test = splits.placed(examples, rows, examples.shares, promise, splits.negentropy)
        assert merit(test.passes(values[test.feature])) == pytest.approx(max(map(merit, sides)))


@pytest.mark.thorough
def test_every_rule_verifies_against_its_table():
    rng = np.random.default_rng(3)
    for seed in range(15):
        n = int(rng.integers(1, 4 if seed < 4 else 150))
        table = pd.DataFrame(
            {"a": rng.integers(0, 5, n) * 1.0, "b": rng.choice(["p", "q", "r"], n)}
        )
        table = table.mask(rng.random((n, 2)) < 0.1)
        labels = (table["a"].isna() | (table["a"] < 1) | (table["b"] == "q")).to_numpy()
        result = shatterproof.certify(table, labels, seed=seed)
        assert shatterproof.verify(result, table, labels).problems == ()


def test_a_weight_above_one_is_refused():
    result = shatterproof.certify(*exclusive_or(300))
    (claim,) = result.claims
    heavier = replace(claim, evidence=structs.replace(claim.evidence, weight=2.0))
    assert "weight" in shatterproof.verify(replace(result, claims=(heavier,))).problems[0]
    assert "weight" in shatterproof.verify(result).trust["claims"]


def test_without_time_it_still_certifies_one_cut():
    rows, _ = exclusive_or(2000)
    result = shatterproof.certify(rows, rows[:, 1] > 0.5, time_limit=0)
    assert result.risk_upper < 0.03
    assert "time limit" in result.warnings[-1]


def test_ctrl_c_returns_the_best_rule_so_far():
    rows, labels = exclusive_or(2000)
    presses = iter([signal.SIGINT])
    with progress_to(lambda _: [signal.raise_signal(press) for press in presses]):
        result = shatterproof.certify(rows, labels)
    assert "interrupted" in result.warnings[-1]
    assert shatterproof.verify(result, rows, labels)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_wherever_the_clock_cuts_a_stage_it_offers_what_it_would_with_no_time():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(300, 3))
    labels = (rows + rng.normal(size=rows.shape)).argmax(axis=1)
    patient = Looks(10**9)
    whole, none = (offered(rows, labels, budget)[1] for budget in (patient, Looks(0)))
    looks = next(patient.taken)
    assert whole != none
    assert looks > 300
    for cut in (2, 20, looks // 3, looks // 2, looks - 1):
        assert offered(rows, labels, Looks(cut))[1] == none


@pytest.mark.slow
def test_it_beats_a_tuned_hold_out_on_the_reference_tables(reference_data):
    folder, ratios = reference_data / "tables", []
    for file, label, baseline in pd.read_csv(folder / "strong-holdout.csv").to_numpy():
        rows = pd.read_csv(folder / file)
        labels = rows.pop(label)
        limits = [shatterproof.certify(rows, labels, seed=seed).risk_upper for seed in range(5)]
        ratios.append(np.median(limits) / baseline)
    assert max(ratios) <= 1.15
    assert np.exp(np.mean(np.log(ratios))) <= 0.97
