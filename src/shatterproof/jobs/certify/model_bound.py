"""How good is a model that was fitted elsewhere?"""

from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

import numpy as np

from shatterproof.classes import names
from shatterproof.classes.base import HypothesisClass
from shatterproof.classes.trees.sized_tree import TreesOfSize
from shatterproof.core.bound import Setting
from shatterproof.core.claimed import register_kind
from shatterproof.core.claims import Claim, Side
from shatterproof.core.losses.base import Loss
from shatterproof.core.losses.error import ERROR
from shatterproof.core.losses.rates import BalancedAccuracy
from shatterproof.core.measures import Ledger, Limits
from shatterproof.core.result import SAID
from shatterproof.core.study import Studied, Study
from shatterproof.core.units import Measure, Units
from shatterproof.errors import MOST_ROWS, InputError, check_count
from shatterproof.jobs.certify.bounds.base import Losses
from shatterproof.jobs.certify.bounds.choice import class_wide_bound
from shatterproof.numerics.balls import share_of

_FIXED = "the kind of model and its features were fixed before seeing the rows"
_SIZED = "any degree, and any number of features to select, were not tuned on these rows"
_FRESH = "these rows had no part in fitting, tuning or choosing the model"


@register_kind
@dataclass(frozen=True, kw_only=True, repr=False)
class ModelBound(Studied):
    """With probability 1 - delta, the model's `rate` on new rows is from `lower` to `upper`.

    `estimate` is the rate on these rows. For the error, `risk_upper` is `upper`, which has all of
    delta, and `errors` counts the wrong rows. For other rates those two are None.

    `hypothesis_class` says what was paid for on `dim` features, and is None for a test on fresh
    rows. `cuts` is the size of a tree, whose class is then such as "cuts:3". A saved limit holds
    these counts, and not the model.
    """

    kind = "model"
    counted = ("measure", "errors", "model", "class", "dim", "cuts")

    model: str
    measure: Measure = field(default_factory=lambda: Measure(0, ()))
    errors: int | None = None
    hypothesis_class: str | None = None
    dim: int | None = None
    cuts: int | None = None
    rate: str = field(default="", metadata=SAID)
    estimate: float | None = None
    lower: float = 0.0
    upper: float = 1.0
    risk_upper: float | None = None
    bound: str = ""

    def count(self, study: Study) -> dict[str, Any]:
        fresh = self.hypothesis_class is None
        wrong = int(np.count_nonzero(study.terms[0].values)) if self.loss == ERROR else None
        return {"measure": study.measure() if fresh else _tallies(study), "errors": wrong}

    def columns(self) -> None:  # type: ignore[override]
        return None

    def setting(self) -> Setting:
        check_count("n", self.n, 1, MOST_ROWS)
        return super().setting()

    def setting_of(self, claim: Claim) -> Setting:
        if self.hypothesis_class is None or not isinstance(claim.evidence, Losses):
            return self.setting()
        return self._class_on(claim.evidence.rows)

    def flaws(self) -> list[str]:
        self.measure.check(self.setting().n)
        if self.hypothesis_class is None:
            fits = self.dim is None and self.cuts is None
        else:
            family = self._family()
            fits = self.hypothesis_class == family.name if self.cuts is None else self._names_cuts()
        if not fits:
            return ["class is not the class that is paid for."]
        if self.loss != ERROR:
            agrees = self.errors is None
        else:
            check_count("errors", self.errors, 0, self.n)
            agrees = self.measure.n < self.n or self.measure.ones in (None, self.errors)
        return [] if agrees else ["errors does not follow from the counts."]

    def _names_cuts(self) -> bool:
        return self.hypothesis_class == trees_named(self.cuts or 0)

    def derived(self) -> dict[str, Any]:
        fresh = self.hypothesis_class is None
        limits, claims, bound = self._on_fresh_rows() if fresh else self._on_training_rows()
        sized = str(self.hypothesis_class).startswith(("choose:", "polynomial:"))
        return {
            "rate": self.loss.name,
            "estimate": self.measure.estimate,
            **limits._asdict(),
            "risk_upper": limits.upper if self.loss == ERROR else None,
            "claims": tuple(claims),
            "bound": bound,
            "assumptions": (*self.vouched_for(), _FRESH if fresh else _FIXED, *(_SIZED,) * sized),
        }

    def _on_fresh_rows(self) -> tuple[Limits, list[Claim], str]:
        ledger, loss = Ledger(self.setting()), self.loss
        asked = loss.quantity, self.measure, self.purse().take(), loss.is_share
        limits = (
            Limits(0.0, ledger.limit("upper", *asked)) if loss == ERROR else ledger.limits(*asked)
        )
        binomial = all(units.ones is not None for units in self.measure.terms)
        return limits, ledger.claims, "binomial" if binomial else "gaffke"

    def _on_training_rows(self) -> tuple[Limits, list[Claim], str]:
        """Each claim is an upper limit on how often an event of the model's class occurs."""
        parts, terms = class_wide_parts(self.loss), self.measure.terms
        if len(terms) != len(parts) or any(not x.n or x.ones is None for x in terms):
            raise InputError(f"these rows give no {self.loss.noun}: none of them counts for it.")
        sides: list[Side] = ["lower"] * (self.loss.better != "lower")
        sides += ["upper"] * (self.loss.better != "higher")
        # A tree's size was chosen on the rows, so each size has a share. The shares sum to 1.
        part = Fraction(1, 1 if self.cuts is None else (self.cuts + 1) * (self.cuts + 2))
        share = share_of(self.purse().take(part), len(sides) * len(parts))
        # A saved limit is recomputed under the bound that it names.
        fewest = self._class_on(min(units.n for units in terms))
        bound = class_wide_bound(fewest, share, self.bound or None)
        claims, means = [], {"lower": Fraction(1), "upper": Fraction(1)}
        for side in sides:
            for quantity, units in zip(parts, terms, strict=True):
                ones, upper = units.ones or 0, side == "upper"
                events = Losses(units.n, ones if upper else units.n - ones)
                claim = bound.claim_for(self._class_on(units.n), events, share)
                claims.append(replace(claim, quantity="one minus " * (not upper) + quantity))
            means[side] = sum(Fraction(x.limit) for x in claims[-len(parts) :]) / Fraction(
                len(parts)
            )
        limits = Limits(max(0.0, -_above(means["lower"] - 1)), _above(means["upper"]))
        return limits, claims, bound.label

    def _family(self) -> HypothesisClass:
        dim = check_count("dim", self.dim, 1, names.MOST_FEATURES)
        if self.cuts is None:
            return names.hypothesis_class(str(self.hypothesis_class), dim)
        return TreesOfSize(dim=dim, size=check_count("cuts", self.cuts, 0, MOST_ROWS))

    def _class_on(self, rows: int) -> Setting:
        family = self._family()
        return Setting(n=rows, dim=family.dim, family=family)


def trees_named(cuts: int) -> str:
    """The key that is saved for the class of a tree with this many cuts."""
    return f"cuts:{cuts}"


def class_wide_parts(loss: Loss) -> tuple[str, ...]:
    """The shares of rows whose mean is this rate. A rate that has none is refused."""
    if isinstance(loss, BalancedAccuracy):
        return tuple(f"the accuracy on new rows of the {x} class" for x in ("first", "second"))
    if not loss.all_or_nothing or type(loss).terms is not Loss.terms:
        reason = "it is no share of rows, which is what the class-wide bounds count"
    elif not loss.is_paired:
        reason = "it is not a share of rows that their labels pick, whatever the model says"
    else:
        return (loss.quantity,)
    raise InputError(
        f"the {loss.noun} cannot be certified on a model's training rows: {reason}. Pass rows that "
        'had no part in fitting it, with `fresh=True`, or use a rate such as `rate="recall"`.'
    )


def _tallies(study: Study) -> Measure:
    """For each part of the rate, its count on independent rows: of groups, one row from each."""
    (term,), draws = study.terms, study.design.draws
    drawn = draws.one_row_each(np.arange(draws.n)[term.rows()])
    # A balanced accuracy has a part for each label, and a group is in that of its drawn row.
    parts = [drawn] if term.strata is None else [drawn[term.strata[drawn] == k] for k in (0, 1)]
    terms = [Units.of_count(int(np.count_nonzero(term.values[x])), len(x)) for x in parts]
    return Measure(terms[0].n if len(terms) == 1 else draws.count, tuple(terms))


def _above(value: Fraction) -> float:
    nearest = float(value)
    return nearest if nearest >= value else float(np.nextafter(nearest, np.inf))
