"""From a user's table to the typed rows that a rule is searched on. Nothing types them again."""

from typing import NamedTuple

import numpy as np

from shatterproof.arrays import Ints
from shatterproof.classes.monotone import Monotone
from shatterproof.core.losses.goals import Goal
from shatterproof.core.parts.dependence import counters_in
from shatterproof.core.parts.folder import Folder
from shatterproof.core.rows.identifiers import counts_rows, is_grid
from shatterproof.core.sampling.sample import Sample
from shatterproof.data.columns import Column, Features
from shatterproof.data.labels import Labels, check_lengths
from shatterproof.data.names import listing
from shatterproof.data.outcomes import Outcomes
from shatterproof.errors import InputError, quoted

_FEWEST_IDENTIFIERS = 20
_OR_COUNTER = ", a row number or a time stamp,"
_IF_MEASURED = " If it is a grid of measurements, `independent=True` keeps it."


class Task(NamedTuple):
    """`sample` has every column offered, and all are paid for. Only the `usable` are searched.

    `mixed` names the columns that are categories only because words stand among other cells.
    The units from one place of the shuffle to another are `moved` to its end. `style` is the one
    kind of rule that a pilot may offer, if there is one.
    """

    sample: Sample
    usable: tuple[str, ...]
    warnings: tuple[str, ...]
    goal: Goal | None = None
    max_size: int | None = None
    mixed: tuple[str, ...] = ()
    monotone: Monotone | None = None
    style: str | None = None
    moved: tuple[int, int] = (0, 0)

    @classmethod
    def of(cls, sample: Sample, mixed: tuple[str, ...]) -> "Task":
        """The task on every column that neither names nor counts the rows."""
        names = without_identifiers(sample.features).names
        return cls(sample, tuple(x for x in names if x not in sample.counters), (), mixed=mixed)

    @property
    def order(self) -> Ints:
        return turned(self.sample.order, self.moved)

    @property
    def offered(self) -> Features:
        return self.sample.features

    @property
    def searched(self) -> Features:
        return self.offered.select(self.usable)

    @property
    def labels(self) -> Outcomes:
        return self.sample.labels

    @property
    def left_out(self) -> list[str]:
        usable = set(self.usable)
        return [name for name in self.offered.names if name not in usable]


def turned(order: Ints, moved: tuple[int, int]) -> Ints:
    """`order` with the places from one to another `moved` to its end."""
    start, end = moved
    return np.concatenate([order[:start], order[end:], order[start:end]]) if end else order


def prepare(
    offered: Features,
    labels: Outcomes,
    seed: int = 0,
    *,
    independent: bool = False,
    folder: Folder | None = None,
) -> Task:
    """The task of predicting `labels` from the columns `offered`."""
    if not offered.columns:
        raise InputError("there is no feature to build a rule from. Offer at least one column.")
    check_lengths(offered, labels)
    # The user's word that the rows are independent speaks for what may be a grid of measurements.
    counting = counters_in(folder, offered, [] if independent else [labels.truth])
    sample = Sample(offered, labels, seed, counters=counting)
    task = Task.of(sample, tuple(column.name for column in offered.columns if column.doubtful))
    if not task.usable:
        raise InputError(
            f"every feature ({listing(task.left_out)}) only names or counts the rows, "
            "so no rule can be built. Offer a column of measurements or categories."
        )
    warnings = tuple(
        f"column {quoted(name)} looks like an identifier{_OR_COUNTER * (name in sample.counters)} "
        f"and was left out. It is still paid for; `.drop(columns={quoted(name)})` avoids that."
        + _IF_MEASURED
        * (is_grid(offered[name]) and not counts_rows(offered[name]))
        for name in task.left_out
    )
    if isinstance(labels, Labels) and (labels.truth.all() or not labels.truth.any()):
        warnings += ("every row has the same label.",)
    return task._replace(warnings=warnings)


def without_identifiers(features: Features) -> Features:
    kept = tuple(column for column in features.columns if not _identifier_like(column))
    return Features(kept, features.n)


def _identifier_like(column: Column) -> bool:
    """Text in which nine cells in ten hold a value that no other cell does."""
    if column.kind != "category":
        return False
    counts = np.bincount(column.values[~column.missing()].astype(np.int64))
    single = int(np.count_nonzero(counts == 1))
    return single >= _FEWEST_IDENTIFIERS and 10 * single >= 9 * int(counts.sum())
