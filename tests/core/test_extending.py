"""A class, a bound, a loss and a job, each written outside the package."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import pytest
from flint import arb
from scipy import optimize, special, stats

import shatterproof
from shatterproof import Claimed, InputError, Losses, Purse, register
from shatterproof.data import frames
from shatterproof.jobs.certify.bounds import any_loss
from shatterproof.jobs.certify.bounds.fixed import Fixed
from shatterproof.theorems.risk import chernoff

from support import toy_bound, toy_class, toy_loss


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    rows = rng.integers(0, 20, (400, 3)).astype(float)
    return rows, (rows[:, 1] % 2 == 1) ^ (rng.random(400) < 0.1)


def saved_and_verified(result, folder, *table):
    shatterproof.save(result, folder / "result.json")
    opened = shatterproof.load(folder / "result.json")
    assert opened == result
    checked = shatterproof.verify(opened, *table)
    assert (checked.problems, checked.recounted) == ((), bool(table))
    return checked


def test_a_class(table, tmp_path):
    result = shatterproof.certify(*table, toy_class.Odds())
    assert str(result.rule) == "True if x1 is odd, otherwise False"
    assert result.risk_upper == pytest.approx(
        stats.beta.isf(0.05 / 3, result.errors + 1, 400 - result.errors)
    )
    assert "not part of shatterproof" in saved_and_verified(result, tmp_path, *table).trust["class"]


def test_a_bound(table, tmp_path):
    result = shatterproof.certify(*table, "odd", bound=toy_bound.Hoeffding.name)
    assert result.risk_upper == pytest.approx(result.errors / 400 + 0.07154, abs=1e-5)
    assert "Hoeffding" in str(shatterproof.report.registry.summary_of(result).source)
    assert "hoeffding" in saved_and_verified(result, tmp_path, *table).trust["bound"]
    with pytest.raises(InputError, match="does not cover the class stump"):
        shatterproof.certify(*table, "stump", bound="hoeffding")


def test_a_loss(tmp_path):
    rng = np.random.default_rng(1)
    x = rng.random(2000)
    labels = rng.random(2000) < x
    result = shatterproof.certify(x, labels, "stump", loss=toy_loss.DearAlarms(4.0))
    costs = [np.mean(4.0 * ((x > cut) & ~labels) + ((x <= cut) & labels)) for cut in x]
    assert result.claims[0].evidence.total == pytest.approx(2000 * min(costs))
    assert "the mean cost of a new row is at most 0." in str(result)
    saved_and_verified(result, tmp_path, x, labels)


@pytest.mark.parametrize(
    ("name", "bound"), [("halfspace", "anchored"), ("stump", "hypergeometric")]
)
def test_a_bound_that_does_not_know_a_loss_says_no(name, bound, table):
    with pytest.raises(InputError, match="with this loss"):
        shatterproof.certify(*table, name, loss=toy_loss.DearAlarms(), bound=bound)


def test_a_loss_outside_its_range_is_refused(table):
    class Understated(toy_loss.DearAlarms, frozen=True, tag="understated"):
        largest = 1.0

    with pytest.raises(InputError, match="outside the range"):
        shatterproof.certify(*table, "stump", loss=Understated(1.01))


@pytest.mark.thorough
def test_a_bounded_loss_is_covered_on_noise_only_if_the_search_is_paid_for(monkeypatch):
    def violations():
        rng, loss = np.random.default_rng(2), toy_loss.DearAlarms(1.0)
        tables = ((rng.random((200, 300)), rng.integers(0, 2, 200)) for _ in range(25))
        found = (shatterproof.certify(*t, "stump", loss=loss, delta=0.2) for t in tables)
        return sum(result.risk_upper < 0.5 for result in found)

    assert violations() <= 10
    monkeypatch.setattr(any_loss, "anchoring_of", lambda *_: (1, arb(1)))
    assert violations() > 10


@pytest.mark.parametrize(("total", "n"), [(0, 10), (3.5, 10), (100.25, 5000), (9.9, 10)])
def test_the_limit_in_relative_entropy_solves_its_equation(total, n):
    def gap(mean):
        seen = total / n
        return n * (special.rel_entr(seen, mean) + special.rel_entr(1 - seen, 1 - mean)) - np.log(
            20
        )

    root = 1.0 if gap(1 - 1e-15) < 0 else optimize.brentq(gap, total / n, 1 - 1e-15, xtol=1e-15)
    assert root - 1e-14 <= chernoff.upper_limit(total, n, 0.05) <= root + 1e-11


@register
@dataclass(frozen=True, kw_only=True, repr=False)
class TwoCoins(Claimed):
    kind = "two-coins"
    counted = ("n", "heads")

    heads: tuple[int, ...]

    def derived(self):
        share, setting = self.purse().each(len(self.heads)), self.setting()
        claims = (
            Fixed().claim(f"the chance of coin {place}", setting, Losses(self.n, count), share)
            for place, count in enumerate(self.heads)
        )
        return {"claims": tuple(claims)}


def test_a_new_job_is_printed_saved_and_verified_by_its_claims(tmp_path):
    result = TwoCoins(n=100, delta=0.1, heads=(0, 50)).completed()
    assert "the chance of coin 0 is at most 2.96%" in str(result)
    assert "these hold together with 90% confidence" in str(result)
    assert {"heads", "n", "delta"} <= saved_and_verified(result, tmp_path).trust.keys()


def test_claims_that_overspend_do_not_verify():
    single = TwoCoins(n=100, delta=0.1, heads=(5,)).completed().claims
    assert shatterproof.verify(Claimed(n=100, delta=0.1, claims=single))
    doubled = shatterproof.verify(Claimed(n=100, delta=0.1, claims=single * 2))
    assert doubled.problems == ("its claims spend more than delta.",)


def test_the_purse_rounds_down_and_refuses_to_overspend():
    purse = Purse(0.1, attempts=3, look=2)
    shares = [purse.take(Fraction(1, 7)) for _ in range(7)]
    assert (
        Fraction(0.1) / 18 * (1 - Fraction(1, 10**14))
        < sum(map(Fraction, shares))
        <= Fraction(0.1) / 18
    )
    with pytest.raises(RuntimeError, match="is left"):
        purse.take(Fraction(1, 10**9))


@pytest.mark.parametrize(
    ("base", "names"),
    [
        (shatterproof.HypothesisClass, {"family": "threshold"}),
        (shatterproof.HypothesisClass, {"family": "auto"}),
        (shatterproof.HypothesisClass, {"family": "odd"}),
        (shatterproof.RuleBound, {"name": "anchored"}),
        (shatterproof.Claimed, {"kind": "rule"}),
        (object, {}),
    ],
)
def test_a_name_in_use_is_refused(base, names):
    shatterproof.certify([0, 1], [0, 1], "stump")
    with pytest.raises(InputError):
        register(type("Impostor", (base,), names))


def test_a_table_is_typed_once(monkeypatch):
    honest, names = frames.typed, []
    monkeypatch.setattr(
        frames, "typed", lambda raw, *a, **k: names.append(raw.name) or honest(raw, *a, **k)
    )
    table = {"age": list(range(60)), "town": ["a", "b", "c"] * 20}
    str(shatterproof.certify(table, [0, 1, 1] * 20, target=0.01))
    assert names == ["age", "town"]
