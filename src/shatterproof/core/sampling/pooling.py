"""From a term's rows to independent values: a mean for each unit, or blocks of units."""

import numpy as np
from msgspec import structs

from shatterproof.arrays import Floats, Ints
from shatterproof.core.losses.terms import Term
from shatterproof.core.sampling.draws import Draws
from shatterproof.core.units import Units
from shatterproof.data.ranges import UNIT
from shatterproof.theorems.risk.betting import STEPS
from shatterproof.theorems.risk.gaffke import whole_steps

_DEALS = 32


def pooled(term: Term, draws: Draws, weights: Floats | None = None) -> Units:
    """The units of a term. `weights`, from 0 to 1, make its mean a weighted one."""
    if term.strata is not None:
        return _in_blocks(term, draws)
    if draws.unit is None and weights is None and term.values.dtype == bool and term.span == UNIT:
        values = term.values[term.rows()]
        return Units.of_count(int(np.count_nonzero(values)), len(values))
    steps, masses = unit_means(term, draws, weights)
    return structs.replace(Units.of(steps, term.span, masses), uneven=term.uneven)


def unit_means(term: Term, draws: Draws, weights: Floats | None = None) -> tuple[Ints, Ints | None]:
    """For each unit that has counted rows, in order: their mean and their mean weight, in steps."""
    rows = term.rows()
    steps, unit = term.steps(rows), None if draws.unit is None else draws.unit[rows]
    if unit is not None:
        counted = (
            draws.unit[term.whole] if draws.unit is not None and term.whole is not None else unit
        )
        all_rows = np.bincount(counted, minlength=draws.count)
    if weights is None and unit is not None:
        # Sums are of whole steps, so the order of the rows has no say.
        totals, sizes = np.zeros(draws.count, np.int64), np.bincount(unit, minlength=draws.count)
        np.add.at(totals, unit, steps)
        held = sizes > 0
        shares = None if term.whole is None else whole_steps(sizes[held] / all_rows[held] * STEPS)
        return whole_steps(totals[held] / sizes[held]), shares
    if weights is None:
        return steps, None
    masses = weights[rows]
    if unit is None:
        return steps[masses > 0], whole_steps(masses[masses > 0] * STEPS)
    mass, total = (np.bincount(unit, each, draws.count) for each in (masses, masses * steps))
    held = mass > 0
    means = np.minimum(total[held] / mass[held], STEPS)
    return whole_steps(means), whole_steps(mass[held] / all_rows[held] * STEPS)


def _in_blocks(term: Term, draws: Draws) -> Units:
    """Deal the units of every stratum into blocks, so that all blocks have the same mean.

    A group takes the stratum of one row drawn from it, and brings all its rows of that stratum.
    In a part of the table, it is left out unless that row lies there.
    """
    assert term.strata is not None
    rows = np.arange(draws.n)[term.rows()]
    present, codes = np.unique(term.strata[rows], return_inverse=True)
    strata, unit = np.full(draws.n, -1), np.arange(draws.n) if draws.unit is None else draws.unit
    strata[rows] = codes
    whole = rows if term.whole is None else np.flatnonzero(term.whole)
    drawn, role = draws.one_row_each(whole), np.full(draws.count, -1)
    drawn = drawn[strata[drawn] >= 0]
    role[unit[drawn]] = strata[drawn]
    sizes = np.bincount(strata[drawn], minlength=len(present))
    if len(present) < term.needed_strata or not sizes.min():
        return Units(low=term.span.low, high=term.span.high)
    count, kept = term.block_count(sizes), rows[strata[rows] == role[unit[rows]]]

    def values(rows: Ints, blocks: Ints, among: Ints) -> Floats:
        weights, cells = (
            1 / np.bincount(unit[among])[unit[rows]],
            blocks * len(sizes) + strata[rows],
        )
        shares = weights / np.bincount(cells, weights)[cells]
        return np.clip(term.in_blocks(rows, blocks, shares), 0, 1)

    # NumPy sorts narrow integers by radix, which is far quicker.
    narrow = role.astype(np.min_scalar_type(-len(present) - 1))

    def deal(order: Ints) -> Units:
        dealt, block = order[role[order] >= 0], np.zeros(draws.count, np.int64)
        dealt = dealt[np.argsort(narrow[dealt], kind="stable")]
        block[dealt] = (np.arange(len(dealt)) - (np.cumsum(sizes) - sizes)[role[dealt]]) % count
        return Units.of(whole_steps(values(kept, block[unit[kept]], kept) * STEPS), term.span)

    # Few different rows give a seed little to draw on, so there the worst of several deals counts.
    different = len(sizes) * max(2, len(np.unique(term.values[rows[:: 1 + len(rows) // 4096]])))
    first, *others = map(deal, draws.orders(_DEALS // different))
    (overall,) = values(rows, np.zeros(len(rows), np.int64), whole).round(12).tolist()
    seen = min(term.span.low + overall * (term.span.high - term.span.low), term.span.high)
    return structs.replace(first, seen=seen, redealt=tuple(dict.fromkeys(others)))
