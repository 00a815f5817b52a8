"""Finding a column, such as a patient's id, whose rows have more in common than other rows."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shatterproof.arrays import Ints
from shatterproof.core.rows.copies import CHANCE, as_if_drawn, digests, run_lengths
from shatterproof.core.rows.identifiers import (
    GLANCE,
    hints_at_units,
    is_label,
    meaning,
    names_units,
)
from shatterproof.data.columns import Column
from shatterproof.errors import quoted

# A value with more rows than this is taken for a category, unless the column's name says otherwise.
_MOST_ROWS = 60
_FEWEST_VALUES, _FEWEST_EVEN, _CATALOGUE = 30, 10, 1000
_FEWEST_CROWDED, _LONGEST_PERIOD = 20, 10
_MOST_COLUMNS, _MOST_PAIRS = 40, 4000
# Of the rows a, a', b, b': the pairs within a value, and the pairs across two.
_PAIRS = (([0, 2], [1, 3]), ([0, 1], [2, 3]))


def is_catalogue(column: Column) -> bool:
    """Whether a column is a long list of categories with many rows each, and no sign of units."""
    meant = meaning(column.name)
    if meant is None:
        listed = column.kind == "category" and not hints_at_units(column)
    else:
        listed = meant == "category" and is_label(column)
    n = len(column.values)
    return listed and n >= 10 * _CATALOGUE and _CATALOGUE <= len(np.unique(column.values)) <= n / 10


def shared_within(
    key: Column, others: Sequence[Column], outcomes: Sequence[NDArray[Any]]
) -> str | None:
    """What the rows with one value of `key` have in common, if that marks it as naming units.

    Draws with replacement are judged by their different rows, since a row that was drawn twice
    shares everything with itself.
    """
    shared = _shared(key, others, outcomes)
    if shared is None:
        return None
    n, meant = len(key.values), meaning(key.name)
    rest = digests([*(column.values for column in others if column is not key), *outcomes], n)
    _, once, counts = np.unique(digests([key.values], n, rest), True, return_counts=True)
    # Where the rest of a row says little, a unit's rows are equal without being one row.
    bare = len(np.unique(rest)) < min(_FEWEST_CROWDED, len(once) / 2)
    doubtful = (bare and meant != "identifier") or (_in_blocks(key) and (bare or meant == "unit"))
    if doubtful or not as_if_drawn(counts):
        return shared
    once.sort()
    others = [column.take(once) for column in others if column is not key]
    return _shared(key.take(once), others, [values[once] for values in outcomes]) and shared


def _shared(key: Column, others: Sequence[Column], outcomes: Sequence[NDArray[Any]]) -> str | None:
    from scipy.special import chdtr

    meant = meaning(key.name)
    named = meant in ("unit", "identifier")
    hinted = meant is None and is_label(key) and (hints_at_units(key) or _in_blocks(key))
    sizes = None if meant == "measurement" else _sizes(key, named=named, hinted=hinted)
    if sizes is None:
        return None
    mean = sizes.mean()
    # Values that were drawn at random would not have such equal numbers of rows.
    even = (
        mean > max(1.9, 4 * sizes.var())
        and chdtr(len(sizes) - 1, len(sizes) * sizes.var() / mean) < 1e-4
    )
    if meant == "category" and (not even or is_catalogue(key)):
        return None
    crowded = not named and (
        sizes @ sizes > _MOST_ROWS * sizes.sum() or sizes.max() > sizes.sum() / 5
    )
    even = even and not crowded
    fewest = (
        _FEWEST_EVEN
        if hints_at_units(key)
        else _FEWEST_CROWDED
        if crowded or hinted
        else _FEWEST_VALUES
    )
    if not (named or even or len(sizes) >= fewest) or (crowded and meant):
        return None
    # Next values of a measurement have like rows too, so they are the ones to compare with.
    fours = _fours(key.values, len(sizes), neighbours=key.kind == "number" and not named)
    if named:
        least, chance = max(0.02, 0.25 * sizes.sum() / (sizes @ (sizes - 1.0))), 100 * CHANCE
    else:
        least, chance = (0.3, 100 * CHANCE) if even else (0.6, CHANCE)
    start = f"{quoted(key.name)} has {len(sizes):,} values, and the rows of each"
    alike = [values for values in outcomes if _likeness(values[fours], chance) >= least]
    if not named and key.kind == "number" and not _in_blocks(key) and (not even or _cycles(key)):
        alike = [values for values in alike if not _is_periodic(key, values)]
    listed = not named and is_catalogue(key)
    if alike and not listed and (hinted or not crowded):
        return f"{start} tend to share their outcome"
    if crowded and not alike:
        return None
    rest = [column for column in others[:_MOST_COLUMNS] if column is not key]
    # One category often lies within another, as a town does in a region.
    rest = [column for column in rest if named or meaning(column.name) != "category"]
    shared = [c for c in rest if _likeness(c.values[fours], CHANCE) >= max(least, 0.3)]
    # The rows of a topic are alike too, but only those of a unit have one and the same measurement.
    sure = named or (even and not listed)
    if shared if sure else len(shared) >= 2 - listed and any(_is_own(c, fours) for c in shared):
        return f"{start} tend to share {' and '.join(quoted(c.name) for c in shared[:2])}"
    if even and not (named or listed) and not _cycles(key) and any(_fixed_by(key, outcomes)):
        return f"{start} share their outcome"
    return None


def _is_own(column: Column, fours: Ints) -> bool:
    """Whether a column of many numbers is all but fixed within each value of the key."""
    cells = column.values[fours]
    many = column.kind != "category" and len(np.unique(cells)) >= _FEWEST_EVEN
    return bool(many and np.mean(cells[0] == cells[1]) >= 0.8 > np.mean(cells[0] == cells[2]))


def _in_blocks(key: Column) -> bool:
    """Whether the rows of each value stand together in the file, as those of a unit mostly do."""
    for part in (key.values[:GLANCE], key.values):
        part = part[~np.isnan(part)]
        starts = part[1:][part[1:] != part[:-1]]
        if len(starts) > 1.1 * len(np.unique(starts)):
            return False
    return True


def _cycles(key: Column) -> bool:
    """Whether a column goes round and round its values, as in a design."""
    period = len(np.unique(key.values))
    return np.array_equal(key.values[period:], key.values[:-period])


def _is_periodic(key: Column, outcome: NDArray[Any]) -> bool:
    """Whether an outcome follows from a number's remainder, so that the number is no mere name."""
    rows = np.flatnonzero(np.isfinite(key.values))[: 10 * GLANCE]
    values, y = key.values[rows], np.unique(outcome[rows], return_inverse=True)[1]
    kinds = int(y.max()) + 1
    for period in range(2, _LONGEST_PERIOD + 1) if kinds <= _LONGEST_PERIOD else ():
        cells = np.bincount((values % period).astype(int) * kinds + y, minlength=period * kinds)
        wrong = len(y) - cells.reshape(period, kinds).max(1).sum()
        if wrong <= (len(y) - np.bincount(y).max()) / 5:
            return True
    return False


def _sizes(key: Column, *, named: bool, hinted: bool) -> Ints | None:
    """The number of rows with each value, if the values could name units."""
    n = len(key.values)
    if not (is_label(key) or names_units(key)):
        return None
    if not (named or hinted) and n > 10 * GLANCE:
        some = key.values[np.random.default_rng(0).integers(n, size=GLANCE)]
        sizes = run_lengths(np.sort(some))
        if sizes @ (sizes - 1) > 3 * _MOST_ROWS * GLANCE**2 / n + 100:
            return None
    sizes = run_lengths(np.sort(key.values[~key.missing()]))
    fewest = 3 if names_units(key) else 5 if meaning(key.name) == "unit" else _FEWEST_EVEN
    return None if len(sizes) < fewest or sizes @ (sizes - 1.0) < 0.25 * n else sizes


def _fours(values: NDArray[Any], distinct: int, *, neighbours: bool) -> Ints:
    """Disjoint sets of rows a, a', b, b', where a and a' have one value and b and b' another."""
    n, wanted = len(values), 5 * _MOST_PAIRS
    rows = np.arange(n)
    if n > 2 * wanted and distinct < _MOST_PAIRS:
        rows = np.unique(np.random.default_rng(0).integers(n, size=wanted))
    elif n > 2 * wanted:
        # Stretches of values, so that both units and their neighbours stay together.
        rows = np.flatnonzero(
            digests([values >> 3 if values.dtype.kind == "i" else np.floor(values / 8)], n)
            < 2**64 // n * wanted
        )
    rows = rows[~np.isnan(values[rows])]
    # The order of the file may follow the outcome, so it must not decide who is paired.
    rows = rows[np.lexsort((digests([rows], len(rows)), values[rows]))]
    sizes = run_lengths(values[rows])
    place = np.arange(len(rows)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    # A few very common values, such as a default, must not speak for all the others.
    most = np.quantile(np.r_[2, sizes[sizes > 1]], 0.8)
    first = np.flatnonzero((place % 2 == 0) & (place + 1 < np.repeat(sizes, sizes).clip(0, most)))
    within = values[rows[first]] if neighbours else digests([first], len(first))
    first = first[np.lexsort((within, place[first]))]
    a, b = first[: len(first) // 2 * 2].reshape(-1, 2).T
    fours = rows[np.array([a, a + 1, b, b + 1])]
    return np.asarray(fours[:, values[fours[0]] != values[fours[2]]])


def _likeness(cells: NDArray[Any], chance: float) -> float:
    """How much nearer a is to a' than to b: 1 if the key fixes the cell, 0 if it may be chance.

    Were the key idle, swapping a' with b would change nothing, which gives a sign test.
    """
    from scipy.special import bdtrc

    _, codes, counts = np.unique(cells, return_inverse=True, return_counts=True)
    if len(counts) < 2:
        return 0.0
    share, codes = counts / counts.sum(), codes.reshape(cells.shape)
    if len(counts) <= 20:
        within, across = (1.0 * (codes[i] != codes[j]).sum(0) for i, j in _PAIRS)
        usual = 1 - share @ share
    else:
        ranks = np.cumsum(share) - share / 2
        within, across = (((ranks[codes[i]] - ranks[codes[j]]) ** 2).sum(0) for i, j in _PAIRS)
        usual = 2 * share @ (ranks - 0.5) ** 2
    nearer, differing = np.count_nonzero(within < across), np.count_nonzero(within != across)
    if not nearer or bdtrc(nearer - 1, differing, 0.5) >= chance:
        return 0.0
    return float((across - within).mean() / (2 * usual))


def _fixed_by(key: Column, outcomes: Sequence[NDArray[Any]]) -> Iterator[bool]:
    """For each outcome that varies, whether ids that count up fix it, as if given out by class."""
    ids = np.unique(key.values)
    for values in outcomes if len(ids) >= _FEWEST_VALUES and (np.diff(ids) == 1).all() else ():
        pairs = np.unique(digests([key.values, values], len(values)))
        yield len(pairs) == len(ids) and 1 < len(np.unique(values)) < len(ids) / 2
