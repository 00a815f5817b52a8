"""A few rows with a true label, among many that only a cheap judge has scored."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from shatterproof.arrays import Bools, Floats, Ints
from shatterproof.core.losses.base import Loss
from shatterproof.core.losses.terms import Term
from shatterproof.core.rows.identifiers import counts_rows
from shatterproof.core.rows.observations import Observations
from shatterproof.core.sampling.base import Design, Layered, register_sampling
from shatterproof.core.sampling.correction import corrected
from shatterproof.core.sampling.draws import Draws
from shatterproof.core.sampling.labelled import (
    check_column,
    check_random,
    marks_the_labels,
    observed,
)
from shatterproof.core.sampling.pooling import pooled
from shatterproof.core.units import Judged, Units
from shatterproof.data.columns import Column, Features
from shatterproof.data.spelling import Spelling

_MOST_INSPECTED = 200
# Below this many labelled rows to a labelled group, one row of each group stands for it.
_SPARSE = 1.25
# Two limits at half of the level are as wide as a paired one on this share of the labels.
_LEAST_SHARED = 0.38


@register_sampling
class Judge(Layered, frozen=True, tag="judge"):
    """A random sample of the rows is labelled, and the judge in `column` has scored them all.

    The rate is that of the true labels. The judge only narrows its limits.
    """

    role = "judge"

    @property
    def labels_every_row(self) -> bool:
        return False

    def assumption(self) -> str:
        drawn = "the labelled rows are a random sample of them"
        if self.group is not None:
            drawn = (
                "labels went to a random sample of the groups or, where groups differ in size and "
                "only some have labels, on some rows, to a random sample of the rows"
            )
        return (
            f"{self.of.assumption()}; {drawn}; the judge ({self.column}) was not tuned on these "
            "labels, and scored every row in the same way"
        )

    def read(self, n: int, columns: Mapping[str, Any]) -> dict[str, Any]:
        return self.of.read(n, columns)

    def observe(
        self, loss: Loss, given: Mapping[str, Any], positive: object, spelling: Spelling
    ) -> Observations:
        return observed(loss, given, positive, spelling)

    def check(self, done: Mapping[str, Observations], design: Design) -> None:
        for name, seen in done.items():
            assert seen.judged is not None
            assert seen.labelled is not None
            labelling = _Labelling(seen.labelled, design.draws)
            for what, (picked, values, weights) in labelling.samples(seen.judged).items():
                check_random(picked, values, weights, what.format(self.column), name, len(done))

    def check_columns(
        self, done: Mapping[str, Observations], design: Design, table: Features
    ) -> None:
        # The first rows of a shuffled file are a random sample.
        counting = {column.name for column in table.columns if counts_rows(column)}
        for name, seen in done.items():
            assert seen.labelled is not None
            columns = [
                column
                for column in table.columns
                if column.name not in counting and not marks_the_labels(column, seen.labelled)
            ]
            if seen.labels is not None:
                columns += [Column("", "number", x * 1.0) for x in _predictions(seen)]
            rows = _Labelling(seen.labelled, design.draws).drawn()
            for column in columns:
                check_column(column, *rows, name, len(done) * len(columns))

    def size(self, term: Term, design: Design) -> int:
        parts = _apart(term) or (term,)
        labelled = np.logical_or.reduce([_labelled(part) for part in parts])
        return super().size(term.within(labelled), design)

    def units(self, term: Term, design: Design) -> Units:
        if sides := _apart(term):
            first, second = (self.units(side, design) for side in sides)
            if first.mean is None or second.mean is None:
                return Units(low=term.span.low, high=term.span.high)
            gap = first.mean - second.mean
            return Units(low=term.span.low, high=term.span.high, seen=gap, sides=(first, second))
        assert term.judged is not None
        draws, labelling = design.draws, _Labelling(_labelled(term), design.draws)
        alone, scores = labelling.alone(term), term.judged[term.rows()]
        if alone.mean is None:
            return alone
        on_scale = term.span.low <= scores.min() and scores.max() <= term.span.high
        own = pooled(replace(term, values=term.judged), draws).mean if on_scale else None
        alone = structs.replace(alone, judged=Judged(super().size(term, design), own))
        values, judged, rest = labelling.units(term)
        if not (ways := corrected(values, judged, rest, term.span, term.yes_or_no)):
            return alone
        estimate = round(float(term.span.scaled(_regressed(values, judged, rest))), 9)
        estimate = term.span.low + estimate * (term.span.high - term.span.low)
        seen = min(max(estimate, term.span.low), term.span.high)
        return structs.replace(alone, seen=seen, ways=ways)


def _predictions(seen: Observations) -> list[NDArray[Any]]:
    return [each.predicted for each in (seen, seen.baseline) if each is not None]


def _labelled(term: Term) -> Bools:
    assert term.labelled is not None
    return term.labelled


def _apart(term: Term) -> tuple[Term, ...]:
    """The two sides of a difference, if too few rows are labelled for both to pair them."""
    sides = tuple(replace(side, counted=term.counted, whole=term.whole) for side in term.sides)
    sizes = [np.count_nonzero(_labelled(each)) for each in (term, *sides)]
    return sides if sides and sizes[0] < _LEAST_SHARED * min(sizes[1:]) else ()


def _regressed(values: Floats, judged: Floats, rest: Floats) -> Any:
    """The least-squares estimate of the mean. No limit rests on it."""
    # Where the judge leaves the range of the labelled units, a straight line is a wild guess.
    every = np.clip(np.concatenate((judged, rest)), judged.min(), judged.max())
    if not np.ptp(judged):
        return values.mean()
    centred, shift = ((x - judged.mean()) / np.ptp(judged) for x in (judged, every.mean()))
    return values.mean() + shift * (centred @ values) / (centred @ centred)


@dataclass(frozen=True, eq=False)
class _Labelling:
    """Which rows are `labelled`, and what that means for their units."""

    labelled: Bools
    draws: Draws

    @cached_property
    def unit(self) -> Ints:
        return np.arange(self.draws.n) if self.draws.unit is None else self.draws.unit

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.unit)

    @cached_property
    def labels(self) -> Ints:
        return np.bincount(self.unit[self.labelled], minlength=len(self.sizes))

    @property
    def is_whole(self) -> bool:
        """Whether no unit is labelled in part."""
        return bool(((self.labels == 0) | (self.labels == self.sizes)).all())

    @property
    def is_even(self) -> bool:
        """Whether large units were no likelier to get labels, as they are if rows are drawn."""
        return self.is_whole or bool(self.labels.all()) or not np.ptp(self.sizes)

    def means(self, values: NDArray[Any], rows: Ints | slice) -> Floats:
        """For each unit, the mean over those of these rows that it has."""
        unit, count = self.unit[rows], len(self.sizes)
        totals = np.bincount(unit, values[rows], count)
        return np.asarray(totals / np.maximum(np.bincount(unit, minlength=count), 1))

    def samples(self, judged: Floats) -> dict[str, tuple[Floats, Floats, Floats | None]]:
        """What must look like a random sample: those picked, all, and the weights of all."""
        scores, size = "the scores in {}", "the sizes of the groups"
        every: dict[str, Any]
        if self.is_whole:
            picked, means = self.labels > 0, self.means(judged, slice(None))
            every = {scores: means, size: self.sizes * 1.0}
        elif self.is_even:
            drawn, _, weights = self.drawn()
            return {scores: (judged[drawn], judged, weights)}
        else:
            picked, every = self.labelled, {scores: judged, size: self.sizes[self.unit] * 1.0}
        return {what: (values[picked], values, None) for what, values in every.items()}

    def drawn(self) -> tuple[Ints, Ints, Floats | None]:
        """Rows that must look like a random sample: those picked, all, and the weights of all."""
        labelled, every = np.flatnonzero(self.labelled), np.arange(self.draws.n)
        if not self.is_even:
            return labelled, every, None
        return self.draws.one_row_each(labelled), every, 1 / self.sizes[self.unit]

    def alone(self, term: Term) -> Units:
        """The units of the labels alone."""
        known = term.within(self.labelled)
        if not self.is_even:
            return pooled(replace(known, whole=np.ones(self.draws.n, bool)), self.draws)
        return pooled(replace(known, whole=self.labelled), self.draws)

    def units(self, term: Term) -> tuple[Floats, Floats, Floats]:
        """In a shuffled order: the labelled units' values and scores, and the others' scores."""
        assert term.judged is not None
        order, has_labels = self.draws.order, self.labels > 0
        inside = np.ones(self.draws.n, bool) if term.counted is None else term.counted
        if self.draws.unit is None:
            order = order[inside[order]]
            known, rest = order[has_labels[order]], order[~has_labels[order]]
            return term.values[known] * 1.0, term.judged[known], term.judged[rest]
        # A few unlabelled groups show whether this part of the table cuts through groups.
        unlabelled = order[~has_labels[order]]
        few, rest = np.split(unlabelled, [min(len(unlabelled) // 10, _MOST_INSPECTED)])
        if not self.is_even or (self.means(inside * 1.0, slice(None))[few] % 1).any():
            return np.zeros(0), np.zeros(0), np.zeros(0)
        drawn = self.draws.one_row_each(np.flatnonzero(self.labelled | ~has_labels[self.unit]))
        is_kept, rows = self.means(inside * 1.0, drawn) > 0, np.flatnonzero(inside)
        if not self.is_whole and self.labels.sum() < _SPARSE * has_labels.sum():
            rows = drawn
        values = self.means(term.values * 1.0, rows[self.labelled[rows]])
        scores, known = self.means(term.judged, rows), order[(has_labels & is_kept)[order]]
        return np.clip(values[known], *term.span), scores[known], scores[rest[is_kept[rest]]]
