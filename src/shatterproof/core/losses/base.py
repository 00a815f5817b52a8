"""What a loss has to offer."""

import math
from collections.abc import Mapping
from dataclasses import replace
from itertools import chain
from numbers import Real
from typing import Any, ClassVar, Literal, NamedTuple

import msgspec
import numpy as np
from flint import arb
from numpy.typing import NDArray

from shatterproof.arrays import Bools, Floats, Ints
from shatterproof.core.losses.terms import Term
from shatterproof.core.rows.matching import matched
from shatterproof.core.rows.observations import Observations, number_column
from shatterproof.data.labels import Labels
from shatterproof.data.measurements import finite_values
from shatterproof.data.outcomes import Amounts, Classes
from shatterproof.data.ranges import Range
from shatterproof.data.spelling import Spelling
from shatterproof.errors import InputError, check_length, quoted
from shatterproof.registry import Registry

# A search adds whole numbers. Costs are rounded to this many steps, for the search alone.
_STEPS = 2**20


class Tally(NamedTuple):
    """How many rows count, and at least the sum of their losses."""

    rows: int
    total: int | float


class Loss(msgspec.Struct, frozen=True, tag_field="type", forbid_unknown_fields=True):
    """What a prediction is worth on one row, from 0 to `largest`. Its mean is a rate.

    A subclass gives a `tag`, a `quantity` and `values`. Its fields are saved in certificates. A
    row's value, and whether it counts, must depend on that row alone.
    """

    quantity: ClassVar[str] = "the mean loss on new rows"
    """What a limit on this loss is a limit on."""
    all_or_nothing: ClassVar[bool] = False
    """Whether every value is 0 or 1, so that the total is binomial and the mean is a share."""
    takes: ClassVar[tuple[type, ...]] = (Labels,)
    """The outcomes that `values` understands. `predicted` is then of the kind of their `truth`."""
    noun: ClassVar[str] = "mean loss"
    """What its rate is called."""
    better: ClassVar[Literal["lower", "higher"] | None] = "lower"
    counts: ClassVar[str] = "rows"
    """What the rows that count are called."""
    counts_by_label: ClassVar[bool] = False
    """Whether `counted` looks at the labels alone, so that all models count the same rows."""
    wrong_weight: ClassVar[float | None] = None
    """Where `shown` is the share of ones once each 0 is given this weight, as a half gives F1."""
    on_groups: ClassVar[str] = ""
    """What the rate means with groups, if that is not the mean of each group's own."""
    role: ClassVar[str] = "predictions"
    """The argument that `predicted` is read from."""

    @property
    def name(self) -> str:
        """What `rate=` calls it."""
        return str(self.__struct_config__.tag)

    @property
    def extent(self) -> Range:
        """The least and the most that a row's value, and so the rate, can be."""
        return Range(0.0, self.largest)

    @property
    def is_share(self) -> bool:
        """Whether the rate reads as a percentage."""
        return self.all_or_nothing

    @property
    def caveat(self) -> str:
        """What the reader of a limit must know about this rate, if anything."""
        return ""

    def caveats(self, grouped: bool) -> tuple[str, ...]:
        """`caveat`, and what the rate means if the rows are `grouped`."""
        mapped = (
            f"the {self.noun} is worked out from a mean over groups, and is not the mean of theirs"
        )
        meaning = self.on_groups or ("" if self.mapping is None else mapped)
        return tuple(filter(None, (meaning * grouped, self.caveat)))

    @staticmethod
    def shown(mean: arb) -> arb:
        """The rate that a mean stands for. It must rise with the mean, and keep `extent`."""
        return mean

    @property
    def mapping(self) -> str | None:
        """The name under which evidence finds `shown` again, if that changes the mean."""
        if type(self).shown is Loss.shown:
            return None
        return str(register_loss(type(self)).__struct_config__.tag)

    @property
    def is_paired(self) -> bool:
        """Whether the change in this rate between two models is the mean of each row's change."""
        same_rows = self.counts_by_label or type(self).counted is Loss.counted
        return same_rows and self.mapping is None

    @property
    def largest(self) -> float:
        """The most that a row can cost. It must be fixed before the rows are seen."""
        return 1.0

    def values(self, predicted: NDArray[Any], labels: Any) -> Floats | Bools:
        """The loss of each row. With two labels, `predicted` marks the rows called positive."""
        raise NotImplementedError

    def counted(self, predicted: NDArray[Any], labels: Any) -> Bools | None:
        """The rows that the mean is taken over, as recall is over the positives. None is all."""
        return None

    def gains(self, labels: Labels) -> Floats:
        """What each row gains by lying inside, so that the heaviest region has the least loss."""
        everywhere = np.ones(len(labels.is_positive), bool)
        return np.asarray(1.0 * self.values(~everywhere, labels) - self.values(everywhere, labels))

    def weights(self, labels: Labels) -> Ints:
        """Those gains in whole steps."""
        return np.asarray(np.rint(self.gains(labels) * (_STEPS / self.largest)), np.int64)

    def observe(
        self, given: Mapping[str, Any], positive: object = None, spelling: Spelling = None
    ) -> Observations:
        """Read the columns that this loss needs from those `given`, which go by argument.

        A stream also gives the `match` of its labels, since that depends on its earlier rows.
        """
        y, predictions = self.column_of(given, "y"), self.column_of(given, self.role)
        if Labels not in self.takes and Classes not in self.takes:
            truth, guess = number_column(y, "y"), number_column(predictions, self.role)
            check_length(len(guess.values), len(truth.values), "predictions", "labels")
            roles = {"y": truth.name, self.role: guess.name}
            return Observations(
                finite_values(guess), Amounts(truth.name, finite_values(truth)), roles
            )
        match = given.get("match") or matched(y, predictions, spelling)
        roles = {"y": match.raw.name, self.role: match.name}
        if Classes in self.takes:
            return Observations(match.predicted, match.classes(), roles, match.warnings)
        labels, flagged = match.sides(positive)
        return Observations(flagged, labels, roles, match.warnings)

    def column_of(self, given: Mapping[str, Any], role: str) -> Any:
        """One of the columns that `observe` needs."""
        if given.get(role) is None:
            what = "the true labels" if role == "y" else f"`{role}=`"
            raise InputError(f"the {self.noun} needs {what}. Give that too.")
        return given[role]

    def terms(self, seen: Observations) -> tuple[Term, ...]:
        """The row values whose means make up the rate. Most rates are one mean."""
        return (self._term(seen.predicted, seen.labels),)

    def judged_terms(self, seen: Observations) -> tuple[Term, ...]:
        """Its `terms`, with what any judge said of their rows."""
        plain = self.is_share and self.extent == Range()
        return tuple(
            replace(term, judged=seen.judged, labelled=seen.labelled, yes_or_no=plain)
            for term in self.terms(seen)
        )

    def checked(self, predicted: NDArray[Any], labels: Any) -> Floats | Bools:
        """The losses of the rows that count, which must lie in the declared range."""
        term = self._term(predicted, labels)
        return term.values[term.rows()]

    def _term(self, predicted: NDArray[Any], labels: Any) -> Term:
        counted = self.counted(predicted, labels)
        term = Term(np.asarray(self.values(predicted, labels)), self.extent, counted)
        if term.values.dtype != bool or not term.span.low <= 0 < 1 <= term.span.high:
            values = term.values[term.rows()]
            allowed = np.isin(values, (0, 1)) if self.all_or_nothing else values >= term.span.low
            if not (allowed & (values <= term.span.high)).all():
                raise InputError(
                    f"the loss {type(self).__name__} gave a value outside the range it declares."
                )
        return term

    def tally(self, predicted: NDArray[Any], labels: Any) -> Tally:
        """The rows that count, and their total loss, rounded up."""
        values = self.checked(predicted, labels)
        if values.dtype == bool or self.all_or_nothing:
            return Tally(len(values), int(np.count_nonzero(values)))
        terms = np.asarray(values[values != 0], np.float64).data
        total = math.fsum(terms)
        short = math.fsum(chain(terms, [-total])) > 0
        return Tally(len(values), math.nextafter(total, math.inf) if short else total)


def check_scale(name: str, value: object) -> float:
    """Return `value` as a float if it is a number above 0 that a loss can be multiplied by."""
    if isinstance(value, bool) or not isinstance(value, Real) or not 1e-12 <= float(value) <= 1e18:
        raise InputError(f"`{name}=` must be a number from 1e-12 to 1e18, not {quoted(value)}.")
    return float(value)


LOSSES: Registry[type[Loss]] = Registry("loss")


def register_loss(kind: type[Loss]) -> type[Loss]:
    """Let certificates name this loss."""
    return LOSSES.add(str(kind.__struct_config__.tag), kind)
