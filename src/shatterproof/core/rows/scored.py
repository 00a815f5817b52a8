"""Scores with labels, and their counts at every cut: what thresholds and curve bands share."""

import sys
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from shatterproof.arrays import Bools, Floats, Ints
from shatterproof.data.columns import Column
from shatterproof.data.frames import as_column
from shatterproof.data.labels import Labels, as_labels
from shatterproof.data.measurements import score_values
from shatterproof.data.spelling import Spelling
from shatterproof.errors import InputError, check_choice, check_probability, quoted

Direction = Literal["higher", "lower"]

UNSEEN = "the scores come from a model that never saw these rows, in training or in tuning"

LARGEST = sys.float_info.max
"""Thresholds are finite, so they lie from minus this to this."""

_SMALLEST_DELTA = 1e-100


class Cuts(NamedTuple):
    """The distinct scores, highest first, and the positives and negatives at or above each."""

    scores: Floats
    true: Ints
    false: Ints

    @classmethod
    def of(cls, scores: Floats, is_positive: Bools) -> Self:
        rising = np.sort(scores)
        firsts = np.flatnonzero(np.r_[True, rising[1:] != rising[:-1]])
        distinct = rising if len(firsts) == len(rising) else rising[firsts]
        # Only the rarer class is sorted again. The other is what is left.
        few_positives = 2 * np.count_nonzero(is_positive) <= len(scores)
        places = np.searchsorted(distinct, np.sort(scores[is_positive == few_positives]))
        rare = np.bincount(places, minlength=len(distinct))[::-1].cumsum()
        common = len(scores) - firsts[::-1] - rare
        return cls(distinct[::-1], *((rare, common) if few_positives else (common, rare)))

    def without(self, scores: Floats, is_positive: Bools) -> "Cuts":
        """The same cuts, with some of their rows no longer counted."""
        last, rising = len(self.scores) - 1, self.scores[::-1]
        true, false = (
            np.bincount(last - np.searchsorted(rising, np.sort(side)), minlength=last + 1).cumsum()
            for side in (scores[is_positive], scores[~is_positive])
        )
        return Cuts(self.scores, self.true - true, self.false - false)

    def thinned(self, most: int) -> "Cuts":
        """At most this many of the cuts, evenly spread."""
        count = len(self.scores)
        kept = np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)
        return Cuts(self.scores[kept], self.true[kept], self.false[kept])

    def down_to(self, score: float) -> int:
        """How many cuts are at or above `score`."""
        return len(self.scores) - int(np.searchsorted(self.scores[::-1], score))


@dataclass(frozen=True, eq=False)
class Scored:
    """Checked scores and labels. `scores` is signed so that higher always means positive."""

    column: Column
    scores: Floats
    labels: Labels
    direction: Direction

    @classmethod
    def of(
        cls,
        scores: Any,
        y: Any,
        positive: object,
        direction: Direction,
        *,
        one_class: bool = False,
        spelling: Spelling = None,
    ) -> Self:
        """With `one_class`, the labels may all be on one side."""
        column, labels = as_column(scores, "score"), as_labels(y, positive, spelling=spelling)
        if len(column.values) != len(labels.is_positive):
            raise InputError(
                f"there are {len(column.values):,} scores but {len(labels.is_positive):,} labels. "
                "Their lengths must be equal."
            )
        signed = signed_scores(column, direction)
        labels = labels if one_class else labels.require_both()
        return cls(replace(column, kind="number"), signed, labels, direction)

    def capped(self) -> Self:
        """The same rows with the largest float for infinity. No finite threshold parts the two."""
        if self.scores.max() <= LARGEST:
            return self
        return replace(self, scores=np.minimum(self.scores, LARGEST))

    @property
    def name(self) -> str:
        return self.column.name

    @property
    def n(self) -> int:
        return len(self.scores)

    @property
    def positives(self) -> int:
        return int(np.count_nonzero(self.labels.is_positive))

    @property
    def negatives(self) -> int:
        return self.n - self.positives

    @property
    def sign(self) -> float:
        """What turns one of `scores` into the user's own, and back."""
        return 1.0 if self.direction == "higher" else -1.0

    def counts(self, threshold: float) -> tuple[int, int]:
        """The positives and the negatives at or above a signed threshold."""
        flagged = self.scores >= threshold
        true = int(np.count_nonzero(flagged & self.labels.is_positive))
        return true, int(np.count_nonzero(flagged)) - true

    def just_above(self, scores: Floats) -> Floats:
        """The lowest thresholds that leave out these scores, in the column's own type of float.

        NumPy rounds a threshold to its scores' type, which would undo a step of one float64.
        """
        width = np.dtype(f"float{self.column.bits or 64}").type
        with np.errstate(over="ignore"):
            return np.asarray(np.nextafter(scores.astype(width), width(np.inf)), np.float64)

    def direction_warnings(self) -> tuple[str, ...]:
        """A warning when the positives plainly lie at the end that was said to be negative."""
        step = max(1, self.n // 2000)
        scores, is_positive = self.scores[::step], self.labels.is_positive[::step]
        positives, negatives = np.sort(scores[is_positive]), np.sort(scores[~is_positive])
        fewer = min(len(positives), len(negatives))
        if not fewer:
            return ()
        wins = int(np.searchsorted(negatives, positives, "right").sum())
        if wins / len(positives) / len(negatives) >= 0.5 - fewer**-0.5:
            return ()
        other = "lower" if self.direction == "higher" else "higher"
        return (
            f"the positives ({quoted(self.labels.positive)}) tend to have {other} scores. "
            f"If {other} means positive, give `direction={other!r}`.",
        )


def signed_scores(column: Column, direction: Direction) -> Floats:
    """A column of scores, any of which may be infinite, negated if `direction` is "lower"."""
    check_choice("direction", direction, ("higher", "lower"))
    if column.kind == "date":
        raise InputError(f"column {quoted(column.name)} holds dates. Give scores as numbers.")
    values = score_values(column)
    return values if direction == "higher" else -values


def check_delta(delta: object) -> float:
    """Return `delta` as a float if it is a probability that can be split without underflow."""
    checked = check_probability("delta", delta)
    if checked < _SMALLEST_DELTA:
        raise InputError(f"delta must be at least {_SMALLEST_DELTA}, not {checked}.")
    return checked


def prevalence_assumption(prevalence: float | None, positives: int, n: int) -> str:
    """Which share of positives a precision refers to."""
    if prevalence is not None:
        return f"the prevalence (share of positives) is {100 * prevalence:.15g}%, as you gave it"
    return (
        "the prevalence (share of positives) stays that of the source of these rows, about "
        f"{100 * positives / n:.3g}%; `prevalence=` gives another"
    )
