"""An audit: a survey of a model's rate, with the gaps between groups, the AUC and a gate."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from shatterproof.arrays import Bools
from shatterproof.core.claimed import register_kind
from shatterproof.core.losses.base import Loss
from shatterproof.core.losses.rates import AUC
from shatterproof.core.measures import Ledger
from shatterproof.core.sampling.worth import JudgeWorth
from shatterproof.core.slices.lines import GroupRate
from shatterproof.core.slices.survey import Survey
from shatterproof.core.study import Study
from shatterproof.errors import InputError
from shatterproof.jobs.audit.records import Auc, Gap, gap_of, pairs_of
from shatterproof.numerics.balls import share_of

_UNSEEN = "these rows had no part in fitting, tuning or choosing the model"


@register_kind
@dataclass(frozen=True, kw_only=True, repr=False)
class Audit(Survey):
    """A `rate`: `overall`, in the groups `by`, and in `slices` that provably differ from the rest.

    Every slice of at most `conditions` conditions that holds `min_share` of the population has a
    rate from `floor` to `ceiling`. All limits hold together, except with probability `delta`.
    `optimal` is False if time ran out, which leaves them true. `passed` says whether the overall
    rate, every group and every such slice are certified to lie from `min_rate` to `max_rate`.
    """

    kind = "audit"
    counted: ClassVar[tuple[str, ...]] = ("auc", "auc_by")
    premises = ("max_rate", "min_rate", "references")

    rate: str = ""
    range: tuple[float, float] = (0.0, 1.0)
    gaps: tuple[Gap, ...] = ()
    auc: Auc | None = None
    auc_by: tuple[Auc, ...] = ()
    references: dict[str, str] = field(default_factory=dict)
    """For a column of `by`, the value that its other groups are set against."""
    max_rate: float | None = None
    min_rate: float | None = None
    passed: bool | None = None
    judge: JudgeWorth | None = None

    @property
    def has_auc(self) -> bool:
        """Whether scores were given beside another rate."""
        return "score" in self.roles and self.loss.role != "score"

    def parts(self) -> dict[str, int]:
        return super().parts() | {"gaps": 12 * bool(self.by_columns), "auc": 6 * self.has_auc}

    def flaws(self) -> list[str]:
        for name, rate in (("max_rate", self.max_rate), ("min_rate", self.min_rate)):
            check_gate(name, rate, self.measured)
        aucs = (*filter(None, [self.auc]), *self.auc_by)
        named = [(line.column, line.value) for line in self.auc_by]
        fits = (self.auc is not None) == self.has_auc and all(
            line.measure is None or line.measure.suits(AUC) for line in aucs
        )
        fits &= named == [(line.column, line.value) for line in self.by] * self.has_auc
        return super().flaws() or ["its AUCs are not those of its scores and groups."] * (not fits)

    def why_not_in_parts(self) -> str | None:
        return "an AUC" if "score" in self.roles else super().why_not_in_parts()

    def count(self, study: Study) -> dict[str, Any]:
        if not self.has_auc:
            return super().count(study)
        seen = AUC.observe(study.given, self.positive, self.spelling)
        (term,) = AUC.terms(seen)

        def line(rows: Bools, **names: Any) -> Auc:
            assert term.strata is not None
            negatives, positives = np.bincount(term.strata[rows], minlength=2).tolist()
            measure = study.design.measure([term.part(rows)])
            return Auc(measure=measure, positives=positives, negatives=negatives, **names)

        by = (
            line(rows, column=column, value=value)
            for column in self.by_columns
            for value, rows in self.groups_of(study, column)
        )
        return super().count(study) | {"auc": line(np.ones(self.n, bool)), "auc_by": tuple(by)}

    def limits(self, ledger: Ledger, shares: dict[str, float]) -> dict[str, Any]:
        found = super().limits(ledger, shares)
        if self.auc is not None:
            each = share_of(shares["auc"], 1 + bool(self.by_columns))
            found["auc"] = self.with_limits(ledger, self.auc, "the AUC", AUC, each)
            found["auc_by"] = self.each_with_limits(ledger, self.auc_by, "the AUC", AUC, each)
        gaps = (self._gaps(ledger, found["by"], column, shares) for column in self.by_columns)
        overall = found["overall"]
        return found | {
            "judge": JudgeWorth.of(overall.evidence, overall.lower, overall.upper),
            "gaps": tuple(gap for each in gaps for gap in each),
            "rate": self.loss.name,
            "range": tuple(self.measured.extent),
            "passed": self.passes(found),
            "assumptions": self.vouched_for() + (_UNSEEN,) * (self.loss.role != "outcome"),
        }

    def passes(self, found: dict[str, Any]) -> bool | None:
        """The verdict of the gate on the limits that were `found`."""
        lines, verdicts = (found["overall"], *found["by"]), []
        if self.max_rate is not None:
            verdicts.append(max(found["ceiling"], *(x.upper for x in lines)) <= self.max_rate)
        if self.min_rate is not None:
            verdicts.append(min(found["floor"], *(x.lower for x in lines)) >= self.min_rate)
        return all(verdicts) if verdicts else None

    def _gaps(
        self, ledger: Ledger, by: tuple[GroupRate, ...], column: str, shares: dict[str, float]
    ) -> list[Gap]:
        pairs = pairs_of([x for x in by if x.column == column], self.references.get(column))
        each = share_of(shares["gaps"], len(self.by_columns) * max(1, len(pairs)))
        gaps = [gap_of(ledger, *pair, self.measured, self.apart, each) for pair in pairs]
        if column in self.references and self.measured.better is None:
            # The four-fifths rule protects the reference too.
            gaps[:0] = [turned for gap in gaps if (turned := gap.turned()).is_below_four_fifths]
        return sorted(gaps, key=lambda gap: -max(gap.lower, -gap.upper))


def check_gate(name: str, rate: Any, loss: Loss) -> float | None:
    """Return `rate` as a float if the loss can have it."""
    low, high = loss.extent
    if rate is not None and not (isinstance(rate, float | int | np.number) and low <= rate <= high):
        raise InputError(f"`{name}=` must be a number from {loss.extent}, not {rate}.")
    return None if rate is None else float(rate)
