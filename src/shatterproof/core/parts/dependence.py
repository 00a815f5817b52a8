"""The guard for independence, where rows that belong together lie in different parts.

A glimpse seldom holds two such rows. So the workers pick a few values of a column, and send every
row that has one of them.
"""

from collections.abc import Collection, Iterable, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shatterproof.arrays import Ints
from shatterproof.core.parts.folder import Folder, FolderPart
from shatterproof.core.rows.dependence import check_independent
from shatterproof.core.rows.identifiers import (
    Tallied,
    counters,
    hints_at_units,
    is_label,
    is_stretch_of_count,
    may_count,
    meaning,
)
from shatterproof.data.columns import Column, Features
from shatterproof.data.digest import digestible, row_digests
from shatterproof.data.kinds import typed

_MOST_ROWS, _MOST_KEYS, _MOST_CELLS = 2**16, 2, 2**21


def counters_in(
    folder: Folder | None, table: Features, outcomes: Sequence[NDArray[Any]] = ()
) -> tuple[str, ...]:
    """The `counters` of a table, or of the `folder` that it is a glimpse of.

    A few shuffled row numbers look like any sample. Their neighbours in the whole column do not.
    """
    found = counters(table, outcomes)
    if folder is None or folder.is_whole or len(table.columns) == 1:
        return found
    unsure = [x for x in table.columns if x.name not in found and may_count(x, outcomes)]
    if not unsure:
        return found
    size = min(_MOST_ROWS, _MOST_CELLS // len(unsure))
    middles = [np.nanmedian(x.values) for x in unsure]
    parts = folder.each(partial(_following, middles, size), {x.name: x.kind for x in unsure})
    stretches = reduce(lambda old, new: list(map(partial(_merged, size), old, new)), parts)
    found += tuple(
        column.name
        for column, stretch in zip(unsure, stretches, strict=True)
        if is_stretch_of_count(column, outcomes, stretch, folder.rows_in_all)
    )
    return tuple(name for name in table.names if name in found)


def _following(middles: Sequence[float], size: int, part: FolderPart) -> list[Tallied]:
    """For each column, its first `size` different values from a middle one on."""
    pairs = zip((column.values for column in part.table.columns), middles, strict=True)
    found = (
        np.unique(x[(x >= middle) & np.isfinite(x)], return_counts=True) for x, middle in pairs
    )
    return [Tallied(values[:size].copy(), counts[:size].copy()) for values, counts in found]


def _merged(size: int, one: Tallied, other: Tallied) -> Tallied:
    values, places = np.unique(np.r_[one.values, other.values], return_inverse=True)
    counts = np.bincount(places, np.r_[one.counts, other.counts]).astype(np.int64)
    return Tallied(values[:size], counts[:size])


def check_across_parts(
    folder: Folder, glimpse: Features, outcomes: Iterable[str], recurring: Collection[str] = ()
) -> None:
    """`check_independent` on rows that share values. `outcomes` name columns of the folder."""
    keys = [] if folder.is_whole else _keys(glimpse)
    if not keys:
        return
    share = min(_MOST_ROWS, glimpse.n * 8) / folder.rows_in_all
    picked = folder.each(partial(_picked, share), {key.name: key.kind for key in keys})
    samples = [np.concatenate(each) for each in zip(*picked, strict=True)]
    rows = np.unique(np.concatenate(samples))
    if not len(rows):
        return
    some = folder.at(rows)
    table = some.as_fitted({column.name: column.kind for column in glimpse.columns})
    stored = map(some.raw, outcomes)
    values = [typed(x, None if isinstance(x.stored, np.ndarray) else "category") for x in stored]
    for sample in samples:
        # Their order would show gaps that the folder does not have.
        places = np.random.default_rng(0).permutation(np.searchsorted(rows, sample))
        check_independent(
            table.take(places), [x.values[places] for x in values], recurring=recurring
        )


def _keys(glimpse: Features) -> list[Column]:
    """The likeliest ids of units, and the finest other column, in which copies would agree."""
    sizes = {x.name: len(np.unique(x.values)) for x in glimpse.columns}
    fine = [x for x in glimpse.columns if 20 * sizes[x.name] > glimpse.n]

    def is_named(column: Column) -> bool:
        return meaning(column.name) in ("unit", "identifier") or hints_at_units(column)

    labels = sorted(filter(is_label, fine), key=lambda x: (not is_named(x), -sizes[x.name]))
    counting = counters(glimpse)
    keys = [x for x in labels if x.name not in counting or meaning(x.name) == "unit"]
    measured = sorted((x for x in fine if not is_label(x)), key=lambda x: -sizes[x.name])
    return [*keys[:_MOST_KEYS], *measured[:1]]


def _picked(share: float, part: FolderPart) -> list[Ints]:
    found = []
    for column in part.table.columns:
        words = row_digests(digestible(column))
        rows = np.flatnonzero((words < share * 2.0**64) & ~column.missing())
        # A very common value would bring far more than its share.
        found.append(part.start + rows[: 64 + int(4 * share * part.table.n)])
    return found
