"""Telling copied rows from rows that are equal by chance.

Among independent rows, the number of times that each possible row turns up is all but Poisson, with
a mean of its own. The first tests here look for counts that no choice of those means explains.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shatterproof.arrays import Floats, Ints
from shatterproof.data.columns import Column

Digests = NDArray[np.uint64]

CHANCE = 1e-6
# Copies are let pass while they add less than this share to the variance of a mean.
_HANDFUL = 0.25
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_BATCH = 2**15
_MOST_COLUMNS, _MOST_COMPARED, _MOST_CELLS = 40, 20_000, 48


def digests(columns: Iterable[NDArray[Any]], n: int, start: Digests | None = None) -> Digests:
    """A number for each row, the same for equal rows."""
    mixed = np.zeros(n, np.uint64) if start is None else start.copy()
    for values in columns:
        for at in range(0, n, _BATCH):
            cells, part = values[at : at + _BATCH], mixed[at : at + _BATCH]
            part ^= (cells if cells.itemsize == 8 else cells.astype(np.float64)).view(np.uint64)
            for _ in range(2):
                part ^= part >> np.uint64(32)
                part *= _MIXER
    return mixed


def run_lengths(values: NDArray[Any]) -> Ints:
    """The lengths of the stretches of equal values."""
    return np.diff(np.flatnonzero(np.r_[True, values[1:] != values[:-1], True]))


def has_repeats(ordered: Digests) -> bool:
    """Whether enough of some sorted digests are equal for any test here to find copies."""
    return bool(np.count_nonzero(ordered[1:] == ordered[:-1]) >= 4)


def common_copies(rows: Digests, most: int) -> str | None:
    """What shows that nearly every row stands the same few times, up to `most`."""
    times = _common_factor(run_lengths(np.sort(rows)))
    return f"rows come in sets of {times:,} copies" if times and times <= most else None


def copies(rows: Digests, columns: Sequence[Column], noun: str) -> str | None:
    """What shows that some of these rows, whose features are `columns`, were copied."""
    ordered = np.sort(rows)
    if not has_repeats(ordered):
        return None
    counts = run_lengths(ordered)
    if times := _common_factor(counts) or _spike(counts) or _in_step(rows):
        return f"{noun}s come in sets of {times:,} copies"
    standing_out = _standing_out(rows, counts, columns[:_MOST_COLUMNS])
    if standing_out is None:
        return None
    return (
        f"{len(standing_out):,} {noun}s are copied up to {standing_out.max():,} times, "
        f"and make up {standing_out.sum():,} of the {len(rows):,}"
    )


def copies_within(rows: Digests, size: float, *, ordered: bool) -> str | None:
    """The same where classes of `size` rows were chosen, so that only the rare rows' counts tell.

    `ordered` says whether the order of the rows may tell too.
    """
    counts = run_lengths(np.sort(rows))
    rare = counts[counts < size / 2]
    times = (len(rare) and _common_factor(rare)) or (ordered and _in_step(rows))
    return f"rows come in sets of {times:,} copies" if times else None


def from_round_counts(rows: Digests, features: Digests) -> bool:
    """Whether a few kinds of row were written out from round counts, as in a worked example.

    Such rows follow a fixed pattern, and their `features` do not fix their outcome. Copies of a
    sample keep the disorder of that sample.
    """
    counts = run_lengths(np.sort(rows))
    if len(counts) > _MOST_CELLS or (counts % 5).any():
        return False
    lengths = run_lengths(rows)
    runs = rows[np.cumsum(lengths) - 1]
    steps = len(np.unique(digests((runs[:-1], lengths[:-1], runs[1:]), len(runs) - 1)))
    is_tiled = np.array_equal(rows[len(rows) // 5 :], rows[: -(len(rows) // 5)])
    recurs = steps <= min(1.5 * len(counts), len(runs) / 3) and not (is_tiled or _in_step(rows))
    is_patterned = recurs or len(runs) == len(counts)
    return is_patterned and len(np.unique(features)) <= 0.75 * len(counts)


def as_if_drawn(counts: Ints) -> bool:
    """Whether draws with replacement from a list of equally likely rows could give these counts.

    They would be Poisson counts without the zeros. Their mean fixes that law, and so their spread.
    """
    from scipy.special import gammaln

    mean = rate = float(counts.mean())
    if mean == 1:
        return False
    for _ in range(40):
        # Newton's method, from above, for rate = mean (1 - exp(-rate)).
        rate -= (rate + mean * np.expm1(-rate)) / (1 - mean * np.exp(-rate))
    k = np.arange(1, int(rate + 10 * rate**0.5) + 20)
    chances = np.exp(k * np.log(rate) - rate - gammaln(k + 1)) / -np.expm1(-rate)
    spread = chances @ (k - mean) ** 2
    # What is left of the square's variance once the mean is known.
    left = (k - mean) ** 2 - spread - (k - mean) * (chances @ (k - mean) ** 3) / spread
    z = (counts.var() - spread) / np.sqrt(chances @ left**2 / len(counts))
    return bool(-3.5 < z < 5 and counts.var() > spread / 4)


def _common_factor(counts: Ints) -> int | None:
    """A number that divides nearly all the counts."""
    from scipy.special import bdtrc

    sizes, often = np.unique(counts, return_counts=True)
    factors = {int(sizes[often.argmax()]), int(np.gcd.reduce(sizes)), 2, 3} - {1}
    for k in sorted(factors, reverse=True):
        divided = int(often[sizes % k == 0].sum())
        # No Poisson count above zero is a multiple of k with a greater chance.
        chance = max(1 / k, 0.45 / k**0.5)
        if divided >= 0.8 * len(counts) and bdtrc(divided - 1, len(counts), chance) < CHANCE:
            return k
    return None


def _spike(counts: Ints) -> int | None:
    """A count that far more rows have than have the counts beside it.

    By Cauchy-Schwarz, the expected numbers of rows with each count have
    f(k)^2 <= f(k - 1) f(k + 1) (k + 1) / k.
    """
    from scipy.special import gammainccinv, gammaincinv

    often = np.bincount(np.minimum(counts, 1001), minlength=1003)
    k = np.flatnonzero(often[2:1000]) + 2
    least = gammaincinv(often[k], CHANCE**0.5)
    below, above = (gammainccinv(often[k + step] + 1, CHANCE**0.5) for step in (-1, 1))
    added = k * (k - 1) * often[k] * (least**2 > below * above * (k + 1) / k)
    return int(k[added.argmax()]) if added.sum() >= _HANDFUL * counts.sum() else None


def _in_step(rows: Digests) -> int | None:
    """Where rows take few values, only their order shows copies: side by side, or end to end."""
    runs = run_lengths(rows)
    factor = int(np.gcd.reduce(runs))
    if factor > 1 and len(runs) >= 30 and len(np.unique(runs)) > 2:
        return factor
    for times in (k for k in range(10, 1, -1) if len(rows) % k == 0):
        length = len(rows) // times
        if len(runs) >= 30 * times and np.array_equal(rows[length:], rows[:-length]):
            # A short pattern that goes round and round is a design, and copies no sample.
            block = rows[:length].tobytes()
            return times if (block + block).find(block, 1) == len(block) else None
    return None


def _standing_out(rows: Digests, counts: Ints, columns: Sequence[Column]) -> Ints | None:
    """The counts of unusual rows that stand many times among rows that seldom repeat."""
    sizes = np.unique(counts)
    gaps = sizes[1:][(sizes[1:] >= 3 * sizes[:-1]) & (sizes[1:] >= sizes[:-1] + 5)]
    single = np.count_nonzero(counts == 1)
    if single < max(len(counts) / 2, len(rows) / 10):
        return None
    seldom = np.count_nonzero(counts == 2) <= single / 10
    apart = gaps[0] if len(gaps) else np.inf
    heavy = counts >= min(apart, 4 if seldom else np.inf)
    added = counts * (counts - 1.0)
    if heavy.sum() < 2 or added[heavy].sum() < 2 * _HANDFUL * len(rows):
        return None
    # Counts that fall away from two onwards are those of rows that are merely common.
    if np.count_nonzero(counts == 2) > heavy.sum() and not len(gaps):
        return None
    one_each = np.argsort(rows)[np.cumsum(counts) - 1]
    light = one_each[~heavy][:_MOST_COMPARED]
    if len(light) < 30:
        return None
    surprise = np.zeros(heavy.sum())
    for column in columns:
        surprise += _surprise(column.values[one_each[heavy]], column.values[light])
    surprise /= np.log(len(light))
    counts, added = counts[heavy], added[heavy]
    # A surprise of 1 is that of a single cell which no other row has.
    for least, size, fewest in ((1.5, 0, 2), (1.1, apart, 2), (0.85, apart, 3)):
        found = (surprise >= least) & (counts >= size)
        if found.sum() >= fewest and added[found].sum() >= 2 * _HANDFUL * len(rows):
            return counts[found]
    return None


def _surprise(cells: NDArray[Any], usual: NDArray[Any]) -> Floats:
    """Minus the log of how common each cell is. It is 0 for what may be a default or a cap."""
    usual, own = np.sort(usual), np.sort(cells)

    def equals(among: NDArray[Any]) -> Ints:
        return np.searchsorted(among, cells, "right") - np.searchsorted(among, cells)

    share = np.maximum((equals(usual) + 1) / (len(usual) + 1), (equals(own) - 1) / (len(own) - 1))
    present = usual[np.isfinite(usual)]
    if not len(present):
        return np.zeros(len(cells))
    ordinary = (cells > present[0]) & (cells < present[-1]) & (cells != 0)
    if np.mean(np.round(present, 2) == present) < 0.5:
        ordinary &= np.round(cells, 2) != cells
    return np.where(ordinary, -np.log(share), 0)
