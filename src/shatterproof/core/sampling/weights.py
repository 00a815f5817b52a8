"""Rows that stand for unequal parts of the population, as in a survey."""

from collections.abc import Mapping
from typing import Any

from shatterproof.arrays import Floats
from shatterproof.core.losses.base import check_scale
from shatterproof.core.losses.terms import Term
from shatterproof.core.rows.observations import number_column
from shatterproof.core.sampling.base import Design, Layered, register_sampling
from shatterproof.core.sampling.pooling import pooled
from shatterproof.core.units import Units
from shatterproof.data.measurements import finite_values
from shatterproof.errors import InputError, check_length


@register_sampling
class Weights(Layered, frozen=True, tag="weights", kw_only=True):
    """Each row has a weight from 0 to `max_weight`, and a rate is the weighted mean."""

    role, adds_up = "weights", True

    max_weight: float

    def __post_init__(self) -> None:
        check_scale("max_weight", self.max_weight)

    def assumption(self) -> str:
        drawn = f"{self.of.assumption()}, once they are weighted by {self.column}"
        if self.group is not None:
            drawn = (
                f"independent groups ({self.group}) from the population you will predict on, once "
                f"they are weighted by {self.column}; a group weighs the mean weight of its rows "
                "that count, and not their sum"
            )
        return f"{drawn}; no weight can ever be above {self.max_weight:.15g}"

    @property
    def weighing(self) -> str:
        return "by weight"

    def read(self, n: int, columns: Mapping[str, Any]) -> dict[str, Any]:
        column = number_column(columns[self.role], self.role)
        weights = finite_values(column)
        check_length(len(weights), n, "weights", "rows")
        outside = (weights < 0) | (weights > self.max_weight)
        if outside.any():
            row = int(outside.argmax())
            raise InputError(
                f"{column.place(row)}: the weight {weights[row]:.15g} lies outside 0 to "
                f"{self.max_weight:.15g}. Correct it, or give `max_weight=` the most that a row "
                "can ever weigh."
            )
        if not weights.any():
            raise InputError("every weight is 0. Give some rows a weight above it.")
        return self.of.read(n, columns) | {self.role: weights / self.max_weight}

    def units(self, term: Term, design: Design) -> Units:
        if term.strata is not None:
            raise InputError(
                "this rate sets classes against each other, and has no limit with `weights=`. "
                "Leave those out, or take a rate such as recall."
            )
        return pooled(term, design.draws, design.columns[self.role])

    def masses(self, term: Term, design: Design) -> Floats:
        shares, weights = super().masses(term, design), design.columns[self.role][term.rows()]
        return weights if shares is None else weights * shares

    def size(self, term: Term, design: Design) -> int:
        return super().size(term.within(design.columns[self.role] > 0), design)
