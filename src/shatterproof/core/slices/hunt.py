"""Choosing the slices to list. The whole family is paid for, so any way of choosing is valid."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from msgspec import structs

from shatterproof.arrays import Bools, Floats, Ints
from shatterproof.classes.slices import Condition, Slice
from shatterproof.core.slices.binned import Binned, Crossed, Crossing
from shatterproof.core.slices.counting import HeldRows, SearchRows, UncountedError
from shatterproof.core.slices.family import ColumnGrid, Family
from shatterproof.runtime.budget import Budget
from shatterproof.theorems.risk.betting import STEPS

MOST_SLICES, ALIKE = 5, 2.3

_SURPLUS, _LOWER = range(2)
_TRIED = 3
_FEWEST_POLISHED = 500
# For rows, the rough test is never out by more than this in its log-likelihood ratio.
_HOPELESS = -4
# A round cut gives way only to this much more.
_CLEAR_GAIN = 2
# In standard errors. The best of many ordinary slices leads by about three.
_STANDS_OUT = 4


class _Found(NamedTuple):
    score: float
    conditions: tuple[Condition, ...]


class _Left(NamedTuple):
    """The rows that no `chosen` slice holds, with values that are high in a `direction`."""

    direction: str
    chosen: tuple[Slice, ...] = ()

    def names(self, *conditions: Sequence[Condition]) -> set[str]:
        """The columns that it takes to find them, and to test these conditions."""
        every = (*(region.conditions for region in self.chosen), *conditions)
        return {each.feature for some in every for each in some}

    def fields(self, rows: HeldRows, held: Sequence[Condition] = ()) -> Ints:
        """Each row's mass, total and square, which are 0 unless it is left and meets `held`."""

        def make() -> Ints:
            values = rows.seen.facing(self.direction).values
            fields, part = np.empty((rows.n, 3), np.int64), rows.masses * self.rows(rows)
            for power in range(3):
                fields[:, power] = np.rint(part * values**power)
            return fields

        fields = rows.kept("fields", self, make)
        return fields * rows.inside(held)[:, None] if held else fields

    def rows(self, rows: HeldRows) -> Bools:
        left = np.ones(rows.n, bool)
        for region in self.chosen:
            left &= ~rows.inside(region.conditions)
        return left


def _sums(left: _Left, regions: Sequence[Sequence[Condition]], rows: HeldRows) -> list[Ints]:
    """For each region: the fields, and then how many of its rows are left, and how many it has."""
    fields, still = left.fields(rows), left.rows(rows)
    return [
        np.r_[np.einsum("i,ij", x, fields), np.count_nonzero(x & still), np.count_nonzero(x)]
        for x in map(rows.inside, regions)
    ]


def _is_news(own: Ints, every: Ints) -> bool:
    """From `_sums`: whether a slice is more than the earlier ones with ordinary rows added."""
    left, size = own[3:]
    if left == size:
        return True
    return bool(2 * left >= size and _lead(own[:3], (every - own)[:3]) > _STANDS_OUT)


def _lead(one: Ints, other: Ints) -> float:
    """From the fields of two sets of rows: by how many standard errors the first mean is higher."""
    if min(one[0], other[0]) <= 0:
        return 0.0
    mean, squares = (one + other)[1:] / (one + other)[0]
    variance = (squares - mean**2) * (STEPS / one[0] + STEPS / other[0])
    return float((one[1] / one[0] - other[1] / other[0]) / math.sqrt(max(variance, 1e-18)))


def _tables(
    family: Family, left: _Left, held: Sequence[Condition], firsts: Sequence[int], rows: HeldRows
) -> list[Ints]:
    """Each of the columns `firsts` crossed with itself and the later ones. -1 is no column."""

    def binned(name: str) -> Binned:
        return family.grids[name].binned(rows.table[name], rows.index)

    def table(k: int) -> Ints:
        first = Binned.nothing(rows.n, 3) if k < 0 else crossed.columns[k]
        return crossed.sums(first, max(k, 0), fields)

    crossed = rows.kept("bins", family.total, lambda: Crossed(rows.map(binned, [*family.grids], 2)))
    fields = left.fields(rows, held)
    return rows.map(table, firsts, len(family.grids) // 10)


def _along(
    name: str, grid: ColumnGrid, left: _Left, held: Sequence[Condition], rows: HeldRows
) -> list[Ints]:
    places = np.flatnonzero(rows.inside(held))
    column = grid.binned(rows.table[name], rows.seen.rows[places])
    return [Crossed([column]).sums(Binned.nothing(len(places), 3), 0, left.fields(rows)[places])]


class Hunt:
    """The search among some `rows` for slices of `share` or more that lie above the rest.

    `delta` is that of the whole family. A slice gives way to a wider one whose other rows are
    `alike` within so many standard deviations.
    """

    def __init__(
        self,
        rows: SearchRows,
        family: Family,
        share: float,
        delta: float,
        budget: Budget,
        alike: float = ALIKE,
    ) -> None:
        self.rows, self.family, self.budget = rows, family, budget
        self._delta, self._alike, masses = delta, alike, rows.seen.masses
        self._is_rough = masses is not None
        self._least = share * STEPS * (rows.n if masses is None else float(masses.sum()))
        grids = family.grids
        self._conditions = [each for grid in grids.values() for each in grid.weights]
        self._prices = -np.log([float(w) for grid in grids.values() for w in grid.weights.values()])
        self._crossed = Crossed([grid.unfilled for grid in grids.values()])

    def slices(self, direction: str, is_proved: Callable[[Slice], bool]) -> list[Slice]:
        """Each in turn lies furthest in `direction` among the rows that no earlier one holds."""
        left = _Left(direction)
        with suppress(UncountedError):
            while len(left.chosen) < MOST_SLICES:
                self.budget.progress(f"slices: seeking number {len(left.chosen) + 1}")
                region = next(filter(is_proved, self._fresh(left)), None)
                if region is None:
                    break
                left = left._replace(chosen=(*left.chosen, region))
        return list(left.chosen)

    def _fresh(self, left: _Left) -> Iterator[Slice]:
        found = self._candidates(left)
        sums = self._sums(left, [*found, ()]) if left.chosen and found else None
        for k, conditions in enumerate(found):
            if sums is None or _is_news(sums[k], sums[-1]):
                yield Slice(tuple(sorted(set(conditions), key=self._place)))

    def _place(self, condition: Condition) -> tuple[Any, ...]:
        return self.rows.table.names.index(condition.feature), condition.test, str(condition.value)

    def _sums(self, left: _Left, regions: Sequence[Sequence[Condition]]) -> list[Ints]:
        work = partial(_sums, left, regions)
        return self.rows.total(work, left.names(*regions), self.budget) if regions else []

    def _candidates(self, left: _Left) -> list[tuple[Condition, ...]]:
        """Slices with a high lower limit, and then those that are most plainly above the rest."""
        everything = np.r_[self._sums(left, [()])[0][:3], STEPS].astype(np.float64)
        if everything[0] <= self._least:
            return []
        found = self._search((), left, everything, pairs=self.family.conditions > 1)
        longest = [each for best in found for each in best if len(each.conditions) == 2]
        for _ in range(2, self.family.conditions):
            held = dict.fromkeys(each.conditions for each in longest)
            more = [self._search(each, left, everything, pairs=False) for each in held]
            tops = [_top([x for lists in more for x in lists[kind]]) for kind in range(2)]
            found = [_top([*old, *new]) for old, new in zip(found, tops, strict=True)]
            longest = [*tops[0], *tops[1]]
        hopeful = [x for x in found[_SURPLUS] if x.score > _HOPELESS or self._is_rough]
        best = [*self._wider(found[_LOWER][:1], found[_SURPLUS], left), *found[_LOWER]]
        ranked = (*(self._polished(x, left, everything) for x in best[:1]), *best, *hopeful)
        return list(dict.fromkeys(each.conditions for each in ranked))

    def _wider(self, best: list[_Found], others: list[_Found], left: _Left) -> Iterator[_Found]:
        """Those of the `others` that hold the `best` slice, and more like rows, by its columns.

        The highest limit often belongs to a lucky part of the slice that is really there.
        """
        pairs = [
            (narrow.conditions, wide)
            for narrow, wide in product(best, others)
            if {x.feature for x in wide.conditions} <= {x.feature for x in narrow.conditions}
        ]
        regions = [x for a, (_, b) in pairs for x in (a, b, a + b)]
        sums = dict(zip(asked := [*{*regions}], self._sums(left, asked), strict=True))
        for narrow, wide in pairs:
            inner, outer, both = (
                sums[x][:3] for x in (narrow, wide.conditions, narrow + wide.conditions)
            )
            lost, added = inner - both, outer - both
            if added[0] > 0 and lost[0] < inner[0] / 10 and _lead(inner, added) <= self._alike:
                yield wide

    def _search(
        self, held: tuple[Condition, ...], left: _Left, everything: Floats, *, pairs: bool
    ) -> list[list[_Found]]:
        """The best slices by each measure, with one condition beside those `held`, or with two."""
        crossed, lists = self._crossed, []

        def search(table: tuple[int, Ints]) -> list[list[_Found]]:
            k, sums = table
            first = Binned.nothing(0, 3) if k < 0 else crossed.columns[k]
            start = crossed.firsts[max(k, 0)]
            own = [()] if k < 0 else [(x,) for x in self._conditions[start : crossed.firsts[k + 1]]]
            prices = np.zeros(1) if k < 0 else self._prices[start : crossed.firsts[k + 1]]
            prices = prices + price[k >= 0]
            crossing = crossed.crossing(sums, first, max(k, 0))
            scores, partners = self._scan(crossing, prices, self._prices[start:], everything)
            return [
                [
                    _Found(
                        scores[i, kind],
                        (*held, *own[i], self._conditions[start + partners[i, kind]]),
                    )
                    for i in np.argsort(-scores[:, kind], kind="stable")[:_TRIED]
                    if scores[i, kind] > -np.inf
                ]
                for kind in range(2)
            ]

        price = [self._price(held, len(held) + 1 + more) for more in range(1 + pairs)]
        first, *later = crossed.batches(len(crossed.columns)) if pairs else [range(0)]
        for firsts in ([-1, *first], *later):
            work = partial(_tables, self.family, left, held, firsts)
            tables = self.rows.total(work, self.family.grids, self.budget)
            steps = sum(table.size for table in tables) // 10
            lists += self.budget.map(search, zip(firsts, tables, strict=True), steps)
        return [_top([each for found in lists for each in found[kind]]) for kind in range(2)]

    def _price(self, held: tuple[Condition, ...], length: int) -> float:
        """Minus the logarithm of the level of a slice so long, but for its other conditions."""
        weights = [self.family.grids[each.feature].weight(each) for each in held]
        parts: tuple[Any, ...] = (self._delta, self.family.weight_by_length(length), *weights)
        return -sum(math.log(part) for part in parts)

    def _scan(
        self, table: Crossing, prices: Floats, others: Floats, everything: Floats
    ) -> tuple[Floats, Ints]:
        from shatterproof.search.slices.tables import most_unusual

        scores, partners = np.full((len(prices), 2), -np.inf), np.zeros((len(prices), 2), np.int64)
        most_unusual(*table, prices, others, everything, self._least, scores, partners)
        return scores, partners

    def _polished(self, found: _Found, left: _Left, everything: Floats) -> _Found:
        """The slice with each cut moved to a number nearby that marks a plainly sharper edge."""
        conditions = found.conditions
        for place, cut in enumerate(conditions if self.rows.n >= _FEWEST_POLISHED else ()):
            grid, held = (
                self.family.grids[cut.feature],
                conditions[:place] + conditions[place + 1 :],
            )
            form = structs.replace(cut, value=0.0) if cut.is_cut and grid.between else None
            if form is None or (share := dict(grid.between).get(form)) is None:
                continue
            assert isinstance(cut.value, float)
            near: dict[Any, Fraction] = {
                x: share * part for x, part in grid.numbers_near(cut.value).items()
            }
            ends = min(near, default=cut.value), max(near, default=cut.value)
            for number in (x for x, _ in grid.cuts if ends[0] <= x <= ends[1]):
                if weight := grid.weights.get(structs.replace(form, value=number)):
                    near[number] = weight
            near = dict(sorted((near | {cut.value: grid.weight(cut)}).items()))
            weights = {structs.replace(form, value=x): weight for x, weight in near.items()}
            finer = ColumnGrid(weights, tuple((number, False) for number in near))
            work = partial(_along, cut.feature, finer, left, held)
            (sums,) = self.rows.total(work, left.names(conditions), self.budget)
            table = Crossed([finer.unfilled]).crossing(sums, Binned.nothing(0, 3), 0)
            prices = -np.log([float(weight) for weight in weights.values()])
            prices[list(near).index(cut.value)] -= _CLEAR_GAIN
            price = np.array([self._price(held, len(conditions))])
            moved = list(weights)[self._scan(table, price, prices, everything)[1][0, _SURPLUS]]
            conditions = (*held[:place], moved, *held[place:])
        return found._replace(conditions=conditions)


def _top(found: list[_Found]) -> list[_Found]:
    distinct = {frozenset(each.conditions): each for each in sorted(found, key=lambda x: x.score)}
    return sorted(distinct.values(), key=lambda each: -each.score)[:_TRIED]
