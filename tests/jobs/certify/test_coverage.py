"""Simulations from known risks. Each counts how often a certified limit is below the truth."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import shatterproof
from shatterproof.classes.trees.tree import Trees
from shatterproof.core.bound import BOUNDS
from shatterproof.data.columns import Column, Features
from shatterproof.theorems.risk import binomial

DELTA = 0.2
EFFORT = [1, pytest.param(25, marks=pytest.mark.slow)]


def within_delta(violations):
    """False only if so many violations would be a one-in-a-thousand event at a rate of delta."""
    return stats.binom.sf(sum(violations) - 1, len(violations), DELTA) > 1e-3


def noise_violations(name, runs, features=1000, **options):
    """With coin-flip labels every rule's risk is exactly one half."""
    rng = np.random.default_rng(0)
    return [
        shatterproof.certify(
            rng.random((200, features)), rng.integers(0, 2, 200), name, delta=DELTA, **options
        ).risk_upper
        < 0.5
        for _ in range(runs)
    ]


def single_rule_bound(bound, setting, evidence, delta):
    return binomial.upper_limit(evidence.total, setting.n, delta)


class MixedPopulation:
    """Finitely many kinds of row, with a category and missing values, so every risk is exact."""

    def __init__(self, signal):
        cells = np.array(list(product([*range(12), np.nan], range(10), [*range(5), np.nan])))
        self.features = Features(
            (
                Column("amount", "number", cells[:, 0].copy()),
                Column("noise", "number", cells[:, 1].copy()),
                Column("region", "category", cells[:, 2].copy(), tuple("abcde")),
            ),
            len(cells),
        )
        risky = (cells[:, 0] > 7) | np.isnan(cells[:, 0]) | (cells[:, 2] == 1)
        self.chance = np.where(risky, 0.5 + signal, 0.5 - signal)

    def sample(self, rng, n):
        rows = rng.integers(0, self.features.n, n)
        return self.features.take(rows), rng.random(n) < self.chance[rows]

    def risk(self, rule):
        return np.where(rule.contains(self.features), 1 - self.chance, self.chance).mean()


@pytest.mark.parametrize("effort", EFFORT)
@pytest.mark.parametrize("bound", ["anchored", "hypergeometric"])
@pytest.mark.thorough
def test_stumps_on_a_thousand_noise_features(bound, effort):
    assert within_delta(noise_violations("stump", 40 * effort, bound=bound))


@pytest.mark.parametrize("effort", EFFORT)
@pytest.mark.parametrize("name", ["threshold", "interval", "intervals:3", "tree:2", "auto"])
@pytest.mark.thorough
def test_other_classes_on_noise(name, effort):
    assert within_delta(noise_violations(name, 30 * effort, features=12))


@pytest.mark.parametrize(("name", "features"), [("stump", 1000), ("tree:2", 12), ("auto", 12)])
@pytest.mark.thorough
def test_the_check_fails_for_a_single_rule_bound(name, features, monkeypatch):
    for bound in BOUNDS:
        monkeypatch.setattr(type(bound), "limit", single_rule_bound)
    assert not within_delta(noise_violations(name, 20, features))


@pytest.mark.thorough
def test_the_check_fails_when_only_one_feature_is_paid_for(monkeypatch):
    honest = Trees.anchoring
    monkeypatch.setattr(Trees, "anchoring", lambda family, *rest: honest(family.on(1), *rest))
    assert not within_delta(noise_violations("stump", 30))


@pytest.mark.parametrize("effort", EFFORT)
@pytest.mark.parametrize("signal", [0, 0.2, 0.47])
@pytest.mark.parametrize("name", ["stump", "tree:2", pytest.param("auto", marks=pytest.mark.slow)])
def test_categories_and_missing_values(name, signal, effort):
    population, rng = MixedPopulation(signal), np.random.default_rng(1)
    violations = []
    for seed in range(30 * effort):
        result = shatterproof.certify(*population.sample(rng, 300), name, delta=DELTA, seed=seed)
        violations.append(result.risk_upper < population.risk(result.rule))
    assert within_delta(violations)


@pytest.mark.parametrize("effort", EFFORT)
@pytest.mark.thorough
def test_auto_on_sorted_files_with_one_seed(effort):
    population, rng, violations = MixedPopulation(0.3), np.random.default_rng(5), []
    for _ in range(30 * effort):
        features, labels = population.sample(rng, 240)
        order = np.lexsort((features["amount"].values, labels))
        result = shatterproof.certify(features.take(order), labels[order], delta=DELTA)
        violations.append(result.risk_upper < population.risk(result.rule))
    assert within_delta(violations)


@pytest.mark.parametrize("effort", EFFORT)
def test_the_floor_under_the_best_member(effort):
    rng, above, gaps = np.random.default_rng(2), [], []
    for _ in range(150 * effort):
        x = rng.random(400)
        labels = (x <= 0.5) ^ (rng.random(400) < 0.2)
        floor = shatterproof.certify(x, labels, "threshold", delta=DELTA).best_risk_lower
        above.append(floor > 0.2)
        gaps.append(0.2 - floor)
    assert within_delta(above)
    assert np.mean(gaps) < 0.03


def test_groups_restore_the_guarantee_that_copies_break():
    rng, plain, grouped = np.random.default_rng(3), [], []
    for _ in range(30):
        groups = np.repeat(np.arange(60), 8)
        rows, labels = rng.random((60, 5))[groups], rng.integers(0, 2, 60)[groups]
        for found, given in ((plain, None), (grouped, groups)):
            options = {"groups": given, "independent": given is None}
            result = shatterproof.certify(rows, labels, "stump", delta=DELTA, **options)
            found.append(result.risk_upper < 0.5)
    assert within_delta(grouped)
    assert not within_delta(plain)


@pytest.mark.parametrize(
    "model", [DecisionTreeClassifier(max_leaf_nodes=6, random_state=0), LogisticRegression()]
)
def test_models_fitted_on_the_same_rows(model):
    rng, honest, as_if_fresh = np.random.default_rng(4), [], []
    for _ in range(20):
        rows, labels = rng.normal(size=(300, 20)), rng.integers(0, 2, 300)
        model.fit(rows, labels)
        for found, fresh in ((honest, False), (as_if_fresh, True)):
            result = shatterproof.certify_model(model, rows, labels, delta=DELTA, fresh=fresh)
            found.append(result.risk_upper < 0.5)
    assert within_delta(honest)
    assert not within_delta(as_if_fresh)


def test_sorted_files_with_equal_label_counts_do_not_share_a_shuffle():
    rng, pilots = np.random.default_rng(6), set()
    labels = shatterproof.Labels("y", np.arange(200) >= 100, 1, 0)
    for _ in range(5):
        rows = np.sort(rng.random((200, 1)), axis=0)
        weighed = replace(labels, weights=rows[:, 0])
        pilots.add(tuple(shatterproof.Sample(Features.of(rows), labels).order))
        pilots.add(tuple(shatterproof.Sample(Features.of(0 * rows), weighed).order))
    assert len(pilots) == 10


@pytest.mark.parametrize("effort", EFFORT)
@pytest.mark.thorough
def test_adding_rows_until_the_target_is_met(effort):
    """The one member errs on just over the target, so every certificate that meets it is false."""
    rng, always = np.random.default_rng(7), shatterproof.SetSystem([{"a"}])
    numbered, unpaid = [], []
    for _ in range(60 * effort):
        labels = rng.random(40 << 5) > 0.301
        sizes = [(look, 40 << look - 1) for look in range(1, 7)]
        numbered.append(
            any(
                shatterproof.certify(
                    ["a"] * n, labels[:n], always, delta=DELTA, look=look
                ).risk_upper
                <= 0.3
                for look, n in sizes
            )
        )
        unpaid.append(
            any(binomial.upper_limit(n - int(labels[:n].sum()), n, DELTA) <= 0.3 for _, n in sizes)
        )
    assert within_delta(numbered)
    assert not within_delta(unpaid)


def test_looks_share_out_delta_and_all_advice_names_them():
    x = np.random.default_rng(8).random(300)
    labels = (x > 0.5) ^ (np.arange(300) % 10 == 0)
    third = shatterproof.certify(x, labels, "stump", look=3, delta=0.12, target=0.15)
    assert third.risk_upper == pytest.approx(
        shatterproof.certify(x, labels, "stump", delta=0.01).risk_upper
    )
    assert "run with `look=" in " ".join(str(third).split())
    assert "`look=1`" in str(shatterproof.certify(x, labels, "stump", target=0.15))
    assert "`look=" in str(shatterproof.certify(x, np.arange(300) % 2, "stump"))
