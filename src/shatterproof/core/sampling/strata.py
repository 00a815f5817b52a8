"""Rows from several fixed sources, such as benchmarks, that are to count equally."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from shatterproof.core.losses.base import Loss
from shatterproof.core.losses.terms import Term
from shatterproof.core.sampling.base import Design, Layered, register_sampling, unit_codes
from shatterproof.core.sampling.pooling import pooled
from shatterproof.core.units import Units
from shatterproof.errors import InputError


@register_sampling
class Strata(Layered, frozen=True, tag="strata"):
    """A rate is the equal-weight mean over the strata, and speaks of no other stratum."""

    role = "strata"

    def assumption(self) -> str:
        spanning = ", and in each a group weighs the share of its rows for that rate that lie there"
        return (
            f"within each stratum ({self.column}), {self.of.assumption()}; a rate is the "
            f"equal-weight mean over just these strata{spanning * (self.group is not None)}"
        )

    def caveats(self, loss: Loss) -> tuple[str, ...]:
        mapped = (
            f"but the {loss.noun} is worked out from such a mean, and is not the mean of theirs"
        )
        return (mapped,) * (loss.mapping is not None) + super().caveats(loss)

    def in_parts(self, *, grouped: bool) -> tuple[str, ...]:
        shown = "a part of the table has the mean over only those strata in which it has rows here"
        return (*super().in_parts(grouped=grouped), shown)

    def read(self, n: int, columns: Mapping[str, Any]) -> dict[str, Any]:
        return self.of.read(n, columns) | {self.role: unit_codes(columns[self.role], n, self.role)}

    def units(self, term: Term, design: Design) -> Units:
        if term.strata is not None:
            raise InputError(
                "this rate sets classes against each other, and has no limit with `strata=`. "
                "Leave those out, or take a rate such as accuracy."
            )
        strata = design.columns[self.role]
        # A stratum in which no row counts has an unknown rate, and so then has the mean.
        needed = len(np.unique(strata if design.scope is None else strata[design.scope]))
        return pooled(replace(term, strata=strata, needed_strata=max(1, needed)), design.draws)
