"""What an experiment proves: the effect overall and in parts, and the gain of a rule."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

from shatterproof.arrays import Ints
from shatterproof.classes.base import Region
from shatterproof.classes.trees.cuts import INSIDE, OUTSIDE
from shatterproof.core.claimed import register_kind
from shatterproof.core.losses.base import Loss
from shatterproof.core.losses.change import Change
from shatterproof.core.measures import Ledger
from shatterproof.core.parts.folder import Folder
from shatterproof.core.rule import LabelValue, Rule
from shatterproof.core.slices.survey import Survey
from shatterproof.core.study import Study
from shatterproof.data.reading import Remembered
from shatterproof.errors import InputError
from shatterproof.jobs.effect.arms import Arms
from shatterproof.jobs.effect.centre import CONSTANTS
from shatterproof.jobs.effect.parted import PartedTrial, Trial
from shatterproof.jobs.effect.policy import Gains, Policies
from shatterproof.jobs.effect.trial import RandomizedTrial
from shatterproof.numerics.balls import share_of
from shatterproof.runtime.budget import Budget

_ONE_CHANCE = (
    "the treatment was really assigned at random, by a coin or by drawing arms of fixed sizes from "
    "all of the {}"
)
_CHANCES = (
    "the treatment was really assigned at random with these chances, to the {} one by one or by "
    "drawing fixed numbers within strata; none can have a chance beyond those in the table"
)
_BEFORE = "the columns were measured before the treatment, and no row was dropped after it"
_NO_SPILL = "an outcome does not depend on how the other {} were treated"
_OTHER_ARMS = "all {} had the same chance of landing in one of these two arms, and not another"


@register_kind
@dataclass(frozen=True, kw_only=True, repr=False)
class Effect(Survey):
    """The effect of a treatment: the mean outcome with it, less that without it.

    It is bounded `overall`, in the groups `by`, and in the `slices` whose effect provably differs
    from the rest's. In every slice of at most `conditions` conditions that holds `min_share` of the
    population, it is from `floor` to `ceiling`. Given a `cost`, treating by `rule` gains at least
    `gain_over_none` and `gain_over_all` on an average row, or group if there are any, after that
    cost. All limits hold together, except with probability `delta`.
    `optimal` is False if time ran out.
    """

    kind = "effect"
    counted: ClassVar[tuple[str, ...]] = ("fitted", "adjusted", "gains")
    premises = (
        *("treated", "control", "other_arms", "propensity"),
        *("cost", "lower_is_better", "class", "paired"),
    )

    # Effects are noisy, and the best of a hundred needless conditions reaches about this.
    alike = 3.0

    treated: LabelValue
    control: LabelValue
    propensity: float | None
    """None where each row has its own."""
    other_arms: bool = False
    """Whether some rows are in neither arm, and were left out."""
    paired: bool = True
    """Whether the arms were set against each other in pairs, as one chance allows in one place."""
    fitted: bool = False
    """Whether the outcome to expect was fitted on rows that are left out."""
    adjusted: bool = False
    """Whether the columns were of use in that."""
    cost: float | None = None
    lower_is_better: bool = False
    hypothesis_class: str | None = None
    rule: Rule | None = None
    gains: Gains | None = None
    gain_over_none: float | None = None
    gain_over_all: float | None = None
    beats_both: bool | None = None

    @property
    def measured(self) -> Loss:
        return Change(self.loss)

    @property
    def quantity(self) -> str:
        return "the effect"

    @property
    def independent_parts(self) -> bool:
        return self.apart and self.paired

    def parts(self) -> dict[str, int]:
        return super().parts() | {"overall": 16, "rule": 40 * (self.cost is not None)}

    def shares(self) -> dict[str, float]:
        """A centre that was chosen after looking is paid for, but where it cancels in each pair."""
        free = {"overall"} if self.paired else set()
        free |= {"by", "slices", "far side"} if self.independent_parts else set()
        return {
            name: share if self.fitted or name in free else share_of(share, CONSTANTS)
            for name, share in super().shares().items()
        }

    def vouched_for(self) -> tuple[str, ...]:
        noun, design = self.sampling.noun, _CHANCES if self.propensity is None else _ONE_CHANCE
        others = (_OTHER_ARMS.format(noun),) * self.other_arms
        return (
            design.format(noun),
            *others,
            _BEFORE,
            _NO_SPILL.format(noun),
            *super().vouched_for(),
        )

    def suits_its_range(self) -> bool:
        # A range follows from the centre, which only the table gives.
        measures = [x.measure for x in (self.overall, *self.by, *self.slices)]
        return all(x is not None and len(x.terms) == 1 and x.plain for x in measures) and not any(
            worst.mapping or worst.total for worst in self.extremes.values()
        )

    def flaws(self) -> list[str]:
        rule, gains = self.rule, self.gains
        fits = (rule is None) == (gains is None) == (self.cost is None)
        if fits and rule is not None and gains is not None:
            fits = (
                (rule.features, rule.labels) == (self.kinds, (self.control, self.treated))
                and set(rule.region.uses()) <= set(self.features)
                and rule.region.suits(self.kinds)
                and (gains.over_none is None) == (rule.region == OUTSIDE)
                and (gains.over_all is None) == (rule.region == INSIDE)
            )
        facts = {
            "its rule is not one for these arms and columns.": fits,
            "its chance of treatment is neither a number nor a column.": (self.propensity is None)
            == ("propensity" in self.roles)
            and self.fitted <= self.paired <= (self.propensity is not None),
        }
        return super().flaws() or [flaw for flaw, holds in facts.items() if not holds]

    def trusted(self, recounted: bool) -> dict[str, str]:
        reasons = super().trusted(recounted)
        if self.rule is not None:
            reasons["rule"] = (
                "that it is the best; the table confirms its gains, and not its search"
            )
        return reasons

    def study_of(self, X: Any, columns: Mapping[str, Any]) -> RandomizedTrial:
        study, chance = super().study_of(X, columns), self.propensity or columns["propensity"]
        names = self.treated, self.control
        arms = Arms.read(study.n, columns["treatment"], chance, names, self.spelling)
        return RandomizedTrial(**vars(study), arms=arms, features=self.features, paired=self.paired)

    def why_not_in_parts(self) -> str | None:
        return "an effect whose arms were paired" if self.paired else super().why_not_in_parts()

    def in_parts(self, glimpse: Study, folder: Folder) -> Study:
        assert isinstance(glimpse, RandomizedTrial)
        return PartedTrial.of_folder(glimpse, folder, self.reading)

    def pilot(self, study: Study) -> Ints:
        assert isinstance(study, Trial)
        return study.pilot_rows

    def count(self, study: Study) -> dict[str, Any]:
        assert isinstance(study, Trial)
        gains = None if self.rule is None else self._policies(study).gains(self.rule.region)
        adjusted = study.is_fitted and study.held.centre.uses_columns
        own = {"fitted": study.is_fitted, "adjusted": adjusted, "gains": gains}
        return super().count(study) | own

    def limits(self, ledger: Ledger, shares: dict[str, float]) -> dict[str, Any]:
        found, (low, high) = super().limits(ledger, shares), self.measured.extent

        def possible(line: Any) -> Any:
            # A row's estimate has a wider range than an effect has.
            estimate = None if line.estimate is None else min(max(line.estimate, low), high)
            ends = {"lower": max(line.lower, low), "upper": min(line.upper, high)}
            return replace(line, estimate=estimate, **ends)

        gains = (None, None) if self.gains is None else self._gained(ledger, self.gains, shares)
        return {
            "overall": possible(found["overall"]),
            "by": tuple(map(possible, found["by"])),
            "slices": tuple(map(possible, found["slices"])),
            "floor": max(found["floor"], low),
            "ceiling": min(found["ceiling"], high),
            "gain_over_none": gains[0],
            "gain_over_all": gains[1],
            "beats_both": None if self.gains is None else all(x and x > 0 for x in gains),
            "assumptions": self.vouched_for(),
        }

    def with_rule(self, trial: Trial, budget: Budget) -> tuple[Self, bool]:
        """This result with the rule that is surest to beat both, and whether the search ended."""
        policies, shares = self._policies(trial), self.shares()
        with budget.catching_ctrl_c():
            regions, optimal = policies.search(budget)

        def merit(region: Region) -> list[float]:
            return sorted(self._gained(Ledger(self.setting()), policies.gains(region), shares))

        def timely() -> Iterator[Region]:
            # Testing a rule takes every row. The constants and the first tree are always tested.
            for place, region in enumerate(regions):
                if place < 3 or not budget.expired():
                    budget.progress(f"testing rule {place + 1} of {len(regions)}")
                    yield region

        best = max(timely(), key=merit) if len(regions) > 1 else regions[0]
        optimal &= len(regions) <= 3 or not budget.expired()
        reading = Remembered.of(trial.outline, best.uses())
        return replace(
            self, rule=Rule(best, self.kinds, self.treated, self.control, reading)
        ), optimal

    def _policies(self, trial: Trial) -> Policies:
        sign = -1 if self.lower_is_better else 1
        return Policies(trial, self.hypothesis_class, sign, self.cost or 0.0)

    def _gained(self, ledger: Ledger, gains: Gains, shares: dict[str, float]) -> tuple[float, ...]:
        level = share_of(math.nextafter(shares["rule"] * gains.weight, 0), 2)
        if not (level > 0 and gains.weight <= 1):
            raise InputError("its rule is not among those that were paid for.")
        return tuple(
            0.0
            if measure is None
            else ledger.limit("lower", f"the gain over {what}", measure, level, self.loss.is_share)
            for what, measure in (
                ("treating none", gains.over_none),
                ("treating all", gains.over_all),
            )
        )
