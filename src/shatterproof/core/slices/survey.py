"""A rate overall, in named groups and in slices, with limits on every slice at once.

`audit` asks this of a model's loss, and `effect` of a treatment's effect.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import partial
from typing import Any, ClassVar, Self
from weakref import WeakKeyDictionary

import numpy as np
from msgspec import structs

from shatterproof.arrays import Bools, Ints
from shatterproof.classes.slices import Slice, check_width
from shatterproof.core.claimed import Columns
from shatterproof.core.claims import Side
from shatterproof.core.gaps import TwoRates, gap_bound
from shatterproof.core.losses.base import Loss
from shatterproof.core.losses.change import Change
from shatterproof.core.losses.terms import Term
from shatterproof.core.measures import Ledger
from shatterproof.core.parts.folder import Folder
from shatterproof.core.parts.study import PartedStudy
from shatterproof.core.result import Drawable
from shatterproof.core.rows.observations import levels
from shatterproof.core.sampling.base import ROWS
from shatterproof.core.sampling.pooling import pooled
from shatterproof.core.slices.binned import RowValues
from shatterproof.core.slices.ceiling import SliceCeiling, SliceFloor, Worst, due_size, worst_slice
from shatterproof.core.slices.counting import rows_of
from shatterproof.core.slices.family import Family, pilot_size
from shatterproof.core.slices.hunt import ALIKE, Hunt
from shatterproof.core.slices.lines import Direction, GroupRate, Rate, SliceRate, SliceRule
from shatterproof.core.study import Studied, Study
from shatterproof.core.units import Units
from shatterproof.data.spelling import loose_key
from shatterproof.errors import MOST_ROWS, InputError, check_count, check_seed
from shatterproof.numerics.balls import share_of
from shatterproof.runtime.budget import Budget, Turn, progress
from shatterproof.theorems.slices.ceiling import least_rows
from shatterproof.theorems.slices.prior import MOST_CONDITIONS

_SIDES: dict[Direction, tuple[Side, Side]] = {
    "higher": ("lower", "upper"),
    "lower": ("upper", "lower"),
}
_FAMILIES = WeakKeyDictionary[Study, dict[Any, tuple[Ints, Family]]]()
_CHOSEN_FIRST = "the columns, how they are read and the options were fixed before looking"
_ALL_VALUES = "the table shows every value that a column of `by=` can take"
_OUT_OF_TIME = (
    "time ran out. Every limit holds, but slices may have been missed, and a limit on all of them "
    "may be lacking; raise `time_limit=`."
)


@dataclass(frozen=True, kw_only=True, repr=False)
class Survey(Studied, Drawable):
    """A rate `overall`, in the groups `by`, and in the `slices` that provably differ from the rest.

    Every slice of at most `conditions` conditions that holds `min_share` of the population has a
    rate from `floor` to `ceiling`. Of those two, only the ones in `directions` were sought.
    """

    alike: ClassVar[float] = ALIKE
    """How plainly a further condition must matter to be listed; see `Hunt`."""

    overall: Rate = field(default_factory=Rate)
    by: tuple[GroupRate, ...] = ()
    slices: tuple[SliceRate, ...] = ()
    ceiling: float = 1.0
    floor: float = 0.0
    optimal: bool = True
    conditions: int
    min_share: float
    directions: tuple[Direction, ...] = ("higher",)
    features: tuple[str, ...]
    by_columns: tuple[str, ...] = ()
    declared: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The values that a column of `by` declares, whether or not a row has them."""
    apart: bool = True
    """Whether each row is a unit, so that the parts of a table are independent of each other."""
    extremes: dict[Direction, Worst] = field(default_factory=dict)
    """What sets the ceiling and the floor."""

    @property
    def measured(self) -> Loss:
        """The loss whose mean every figure is."""
        return Change(self.loss) if "baseline" in self.roles else self.loss

    @property
    def quantity(self) -> str:
        return f"the {'change in the ' * ('baseline' in self.roles)}{self.loss.noun}"

    @property
    def slice_form(self) -> str:
        """Which slices the ceiling and the floor cover."""
        size = "one condition" if self.conditions == 1 else f"up to {self.conditions} conditions"
        share = f"{self.min_share * 100:.10g}%"
        held = f"slice of {size} that holds {share} of all new {self.loss.counts}"
        return held if self.sampling.independent_rows else f"{held} ({self.sampling.weighing})"

    @property
    def independent_parts(self) -> bool:
        """Whether the limits on a slice and on its rest are independent of each other."""
        return self.apart

    def parts(self) -> dict[str, int]:
        """How delta is divided. What was not asked for has no part."""
        search = self.conditions > 0
        by = bool(self.by_columns)
        return {
            "overall": 4,
            "by": 6 * by,
            "slices": 32 * search,
            "far side": search,
            "all": 10 * search,
        }

    def shares(self) -> dict[str, float]:
        parts, purse = self.parts(), self.purse()
        total = sum(parts.values())
        return {name: purse.take(Fraction(part, total)) for name, part in parts.items() if part}

    def premise_keys(self) -> tuple[str, ...]:
        own = ("features", "by_columns", "declared", "conditions", "min_share", "directions")
        return (*super().premise_keys(), *own)

    def counted_keys(self) -> tuple[str, ...]:
        return (*super().counted_keys(), "overall", "by", "slices", "apart", "extremes")

    def trusted(self, recounted: bool) -> dict[str, str]:
        reasons = super().trusted(recounted)
        if not recounted and self.slices:
            reasons["slices"] = (
                "their counts and weights come from the table; give it to recount them"
            )
        elif self.slices:
            reasons["slices.rule.reading"] = "how the cells were written"
        return reasons

    def vouched_for(self) -> tuple[str, ...]:
        in_parts = bool(self.by_columns or self.conditions)
        listed = bool(self.by_columns) and not self.apart
        return (
            *super().vouched_for(),
            *self.sampling.in_parts(grouped=not self.apart) * in_parts,
            *(_ALL_VALUES,) * listed,
            _CHOSEN_FIRST,
        )

    def flaws(self) -> list[str]:
        check_search(self.conditions, self.min_share)
        check_count("n", self.n, 1, MOST_ROWS)
        check_seed(self.seed)
        offered, rules = set(self.features), [x.rule for x in self.slices]
        facts = {
            "it uses a column that it does not list.": len(offered) == len(self.features)
            and {*self.features, *self.by_columns} <= set(self.kinds)
            and all(set(rule.region.uses()) <= offered for rule in rules),
            "a rule is not that of a slice.": all(
                (rule.features, rule.positive, rule.negative) == (self.kinds, True, False)
                and rule.region.suits(self.kinds)
                for rule in rules
            ),
            "it has slices or a ceiling that no search gave.": len({*self.directions})
            == len(self.directions)
            > 0
            and {*self.extremes, *(x.direction for x in self.slices)} <= {*self.directions}
            and bool(
                (self.conditions and offered) or not (self.conditions or rules or self.extremes)
            ),
            "its groups are not those of its columns.": len({*self.by_columns})
            == len(self.by_columns)
            and {group.column for group in self.by} == {*self.by_columns},
            "its counts do not suit its rate and range.": self.suits_its_range(),
        }
        return [flaw for flaw, holds in facts.items() if not holds]

    def suits_its_range(self) -> bool:
        """Whether the evidence can be that of `measured`."""
        loss, lines = self.measured, (self.overall, *self.by, *self.slices)
        return all(line.measure is None or line.measure.suits(loss) for line in lines) and all(
            (x.low, x.high, x.mapping) == (*loss.extent, loss.mapping)
            for x in self.extremes.values()
        )

    def count(self, study: Study) -> dict[str, Any]:
        progress("counting the groups and the slices")
        values = {x: [value for value, _ in self.groups_of(study, x)] for x in self.by_columns}
        groups = study.measures(partial(_groups, values), values) if values else []
        named = ((column, value) for column in values for value in values[column])
        by = tuple(
            GroupRate(column=column, value=value, measure=measure)
            for (column, value), measure in zip(named, groups, strict=True)
        )
        slices = self.slices
        if slices:
            asked = [(line.region, line.direction) for line in slices]
            slices = _counted(asked, study, *self._family(study))
        overall, apart = Rate(measure=study.measure()), study.design.draws.unit is None
        return {"overall": overall, "by": by, "slices": slices, "apart": apart}

    def columns(self) -> Columns:
        return super().columns()._replace(listed=self.by_columns)

    def why_not_in_parts(self) -> str | None:
        if self.sampling != ROWS:
            return "rows that are grouped, weighted or judged"
        return "a ceiling for more than two conditions" if self.conditions > 2 else None

    def in_parts(self, glimpse: Study, folder: Folder) -> Study:
        """The study of a whole folder, from that of its glimpse."""
        return PartedStudy.over(glimpse, folder, self.reading)

    def check_folder(self, folder: Folder, X: Any, columns: Mapping[str, Any]) -> list[str]:
        return self.check_study(self.in_parts(self.study_of(X, columns), folder))

    def groups_of(self, study: Study, column: str) -> Iterable[tuple[str | None, Bools]]:
        """Each value of a column of `by`, with its rows."""
        values, codes = levels(study.table[column], self.spelling, self.declared.get(column, ()))
        return ((value, codes == code) for code, value in enumerate(values))

    def derived(self) -> dict[str, Any]:
        ledger = Ledger(self.setting())
        derived = self.limits(ledger, self.shares())
        return derived | {"claims": tuple(ledger.claims)}

    def limits(self, ledger: Ledger, shares: dict[str, float]) -> dict[str, Any]:
        """The derived fields but for the claims, which the `ledger` keeps."""
        loss, quantity = self.measured, self.quantity
        overall = self.with_limits(ledger, self.overall, quantity, loss, shares["overall"])
        by = self.each_with_limits(ledger, self.by, quantity, loss, shares.get("by", 0))
        slices = tuple(self._slice(ledger, line, shares) for line in self.slices)
        if not all(line.gap_lower > 0 for line in slices):
            raise InputError("a slice that it lists does not provably differ from the rest.")
        floor, ceiling = loss.extent if self.conditions else (overall.lower, overall.upper)
        for direction, worst in self.extremes.items():
            bound = SliceCeiling() if direction == "higher" else SliceFloor()
            what = f"{quantity} in every {self.slice_form}"
            level = share_of(shares["all"], len(self.directions))
            ledger.claims.append(bound.claim(what, ledger.setting, worst, level, loss.is_share))
            limit = ledger.claims[-1].limit
            floor, ceiling = (floor, limit) if direction == "higher" else (limit, ceiling)
        return {"overall": overall, "by": by, "slices": slices, "ceiling": ceiling, "floor": floor}

    def with_limits(
        self, ledger: Ledger, line: Any, quantity: str, loss: Loss, delta: float
    ) -> Any:
        """A line with both of its limits, which cost `delta`."""
        line.evidence.check(self.n)
        if line.evidence.estimate is None:
            return line.between(*loss.extent, loss)
        return line.between(*ledger.limits(quantity, line.evidence, delta, loss.is_share), loss)

    def each_with_limits(
        self, ledger: Ledger, lines: Sequence[Any], quantity: str, loss: Loss, delta: float
    ) -> tuple[Any, ...]:
        """The lines of `by`. Their columns share `delta`, and so do the groups in each."""
        sizes = {c: sum(line.column == c for line in lines) for c in self.by_columns}
        return tuple(
            self.with_limits(
                ledger,
                line,
                f"{quantity} where {line.name}",
                loss,
                share_of(delta, len(sizes) * sizes[line.column]),
            )
            for line in lines
        )

    def _slice(self, ledger: Ledger, line: SliceRate, shares: dict[str, float]) -> SliceRate:
        if line.tested is None or line.rest is None or not 0 < line.weight <= 1:
            raise InputError("a slice is not among those that were paid for.")
        line.evidence.check(self.n)
        (near, far), loss = _SIDES[line.direction], self.measured
        level, far_level = (
            share_of(np.nextafter(shares[name] * line.weight, 0).item(), len(self.directions))
            for name in ("slices", "far side")
        )
        what, rates = (
            f"{self.quantity} where {line.rule}",
            TwoRates(line.tested, line.rest, self.independent_parts),
        )
        asked = {what: structs.replace(rates, figure="first"), f"{what}, less the rest's,": rates}
        for quantity, evidence in asked.items():
            claim = gap_bound(near).claim(quantity, ledger.setting, evidence, level, loss.is_share)
            ledger.claims.append(claim)
        own, gap = (claim.limit for claim in ledger.claims[-2:])
        other = ledger.limit(far, what, line.tested, far_level, loss.is_share)
        if line.direction == "higher":
            return replace(line.between(own, other, loss), gap_lower=gap)
        return replace(line.between(other, own, loss), gap_lower=0.0 - gap)

    def searched(self, study: Study, budget: Budget) -> Self:
        """This survey with its slices, and with what sets its ceiling and its floor."""
        if not self.conditions or RowValues.of(study) is None:
            return self
        check_width(len(self.features), self.conditions)
        turn = Turn(budget, budget.remaining() / 2, budget.jobs)
        with budget.catching_ctrl_c():
            slices = self._hunted(study, turn)
            hunted = not turn.expired()
            extremes = self._extremes(study, budget)
        optimal = hunted and len(extremes) == len(self.directions)
        warnings = self.warnings + (() if optimal else (_OUT_OF_TIME,))
        return replace(self, slices=slices, extremes=extremes, optimal=optimal, warnings=warnings)

    def replay(self, study: Study) -> list[str]:
        again = self._extremes(study, Budget()) if self.extremes and RowValues.of(study) else {}
        same = all(again.get(direction) == worst for direction, worst in self.extremes.items())
        return [] if same else ["the table gives another ceiling or floor."]

    def _family(self, study: Study) -> tuple[Ints, Family]:
        """The rows that test no slice, and the family that they fix."""
        known, key = _FAMILIES.setdefault(study, {}), (self.features, self.conditions)
        if key not in known:
            aside = self.pilot(study)
            pilot = study.taken(study.only_eligible(aside), self.features)
            known[key] = aside, Family.of(pilot, self.conditions)
        return known[key]

    def pilot(self, study: Study) -> Ints:
        """The rows that fix the family."""
        return study.aside(pilot_size(study.eligible_units))

    def _hunted(self, study: Study, budget: Budget) -> tuple[SliceRate, ...]:
        if budget.expired():
            return ()
        (aside, family), shares = self._family(study), self.shares()
        if not family.grids:
            return ()
        rows, level = rows_of(study, aside), shares["slices"] / len(self.directions)
        hunt = Hunt(rows, family, self.min_share, level, budget, self.alike)
        asked = replace(self, apart=study.design.draws.unit is None)
        is_plain = rows.seen.masses is None
        least = least_rows(self.min_share, study.counted_rows) if is_plain else 0
        lines: list[SliceRate] = []
        for direction in self.directions:
            found: list[SliceRate] = []

            def is_proved(
                region: Slice, direction: Direction = direction, found: list[SliceRate] = found
            ) -> bool:
                (line,) = _counted([(region, direction)], study, aside, family)
                if line.weight and line.evidence.n >= least:
                    line = asked._slice(Ledger(self.setting()), line, shares)
                found += [line] * (line.gap_lower > 0)
                return line.gap_lower > 0

            hunt.slices(direction, is_proved)
            lines += sorted(found, key=lambda x: -x.lower if x.direction == "higher" else x.upper)
        return tuple(lines)

    def _extremes(self, study: Study, budget: Budget) -> dict[Direction, Worst]:
        if budget.expired():
            return {}
        level = share_of(self.shares()["all"], len(self.directions))
        rows = rows_of(study)
        units, masses = rows.n, None
        if rows.seen.masses is not None:
            masses = _unit_masses(study)
            units = masses.n
        least, found = due_size(units, masses, self.min_share, level), {}
        span, mapping = rows.seen.span, study.loss.mapping
        for direction in self.directions:
            worst = worst_slice(
                rows, self.features, direction, self.conditions, least, level, budget
            )
            if worst is not None:
                found[direction] = structs.replace(
                    worst, low=span.low, high=span.high, mapping=mapping
                )
        return found


def _unit_masses(study: Study) -> Units:
    """The whole mass of each unit that has rows which count."""
    term, design = study.terms[0], study.design
    masses, values = design.sampling.masses(term, design), np.zeros(study.table.n)
    assert masses is not None
    rows, unit = term.rows(), design.draws.unit
    totals = masses if unit is None else np.bincount(unit[rows], masses)[unit[rows]]
    values[rows] = np.minimum(totals.round(12), 1)
    return pooled(Term(values, counted=term.counted), design.draws)


def _groups(values: Mapping[str, Sequence[str | None]], study: Study) -> Iterator[Bools]:
    """The rows of each of the `values` of some columns. A part may lack one, or respell it."""
    for name in values:
        column = study.table[name]
        is_loose = study.spelling == "loose" and column.kind == "category"
        own, codes = levels(column, study.spelling)
        keys = [loose_key(x) if x and is_loose else x for x in (*own, *values[name])]
        places = {key: place for place, key in enumerate(keys[: len(own)])}
        yield from (codes == places.get(key, -1) for key in keys[len(own) :])


def _sides(regions: Sequence[Slice], aside: Ints, study: Study) -> Iterator[Bools]:
    tested = ~study.marked(aside)
    for inside in (region.contains(study.table) for region in regions):
        yield from (inside, inside & tested, ~inside & tested)


def _counted(
    asked: Sequence[tuple[Slice, Direction]], study: Study, aside: Ints, family: Family
) -> tuple[SliceRate, ...]:
    regions = [region for region, _ in asked]
    names = {name for region in regions for name in region.uses()}
    measures = iter(study.measures(partial(_sides, regions, aside), names))
    return tuple(
        SliceRate(
            rule=SliceRule.on(region, study.outline),
            direction=direction,
            weight=family.weight(region),
            measure=next(measures),
            tested=next(measures),
            rest=next(measures),
        )
        for region, direction in asked
    )


def check_search(conditions: Any, min_share: Any) -> None:
    """Refuse options that no search for slices can have."""
    check_count("`conditions=`", conditions, 0, MOST_CONDITIONS)
    if not (isinstance(min_share, float | int | np.number) and 0 < min_share <= 1):
        raise InputError(
            f"`min_share=` must be above 0 and at most 1, such as 0.05 for 5%, not {min_share}."
        )
