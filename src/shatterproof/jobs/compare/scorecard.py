"""From a wide or a long table to what each candidate did on each item."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from shatterproof.arrays import Floats, Ints
from shatterproof.core.losses.base import Loss
from shatterproof.core.losses.change import Change
from shatterproof.core.losses.given import Given
from shatterproof.core.losses.terms import Term
from shatterproof.core.rows.observations import Observations, number_column
from shatterproof.core.sampling.base import Design, Sampled
from shatterproof.core.sampling.draws import Draws, by_appearance
from shatterproof.core.sampling.labelled import OR_A_JUDGE, by_item, judged_values
from shatterproof.core.study import Study
from shatterproof.core.units import Measure
from shatterproof.data.columns import Column, Features
from shatterproof.data.spelling import Spelling
from shatterproof.errors import InputError, check_seed, quoted
from shatterproof.jobs.compare.layout import Layout, key_codes, one_row_each
from shatterproof.jobs.compare.parts import Breakdown, by_role, split_items

MOST_CANDIDATES = 2000
_MOST_SCORES = 10**9
_WORST = 'or count it as the worst score with `missing="worst"`'


@dataclass(frozen=True, eq=False, kw_only=True)
class Scorecard(Study):
    """A study of several candidates. Its design, and what each has `done`, are by item.

    `item` numbers the item of each row of the table, and `filled` counts the missing scores that
    were taken as the worst. A candidate that has some is in `unscored`, with their share of its
    runs on each item.
    """

    done: Mapping[str, Observations]
    item: Ints
    filled: int
    unscored: Mapping[str, Floats] = field(default_factory=dict)
    splits: tuple[tuple[Breakdown, Ints], ...] = ()
    """For each column of `by=`: its values, and the place among them of each item's."""
    _measured: dict[tuple[str, str | None], Measure] = field(default_factory=dict)

    @classmethod
    def read(
        cls,
        table: Features,
        layout: Layout,
        loss: Loss,
        sampled: Sampled,
        *,
        y: Any,
        worst: float,
        positive: object,
        spelling: Spelling,
        seed: int,
    ) -> Self:
        """`table` is from `layout.read`. The runs of a candidate on an item are averaged."""
        item = key_codes([table[key] for key in layout.item]) if layout.item else np.arange(table.n)
        columns = [column for column in table.columns if column.name not in layout.keys]
        check_field_size(len(columns), int(item.max()) + 1)
        filled, unscored = 0, dict[str, Floats]()
        if (judge := sampled.columns.get("judge")) is not None:
            done = _judged(table, columns, layout, item, loss, judge, worst)
        elif isinstance(loss, Given):
            scores, filled, unscored = _scores(table, columns, layout, item, loss, worst)
            done = {name: Observations(values) for name, values in scores.items()}
        elif item.max() + 1 < table.n or layout.candidate is not None:
            raise InputError(
                "a rate takes a row for each item and a column for each candidate. If several "
                "rows belong together, name them with `groups=` in place of `item=`."
            )
        else:
            done = {
                c.name: loss.observe({"y": y, loss.role: c}, positive, spelling) for c in columns
            }
        in_order = [done[name] for name in sorted(done)]
        warnings = tuple(dict.fromkeys(text for one in in_order for text in one.warnings))
        roles = {"y": in_order[0].roles["y"]} if "y" in in_order[0].roles else {}
        seen = replace(in_order[0], roles=roles, warnings=warnings)
        design = _by_item(sampled, item, check_seed(seed), in_order)
        design.sampling.check(done, design)
        gaps: dict[str, Any] = {"filled": filled, "unscored": unscored}
        return cls(table, loss, seen, design, spelling, done=done, item=item, **gaps)

    def split_by(self, columns: Mapping[str, Any]) -> Self:
        """This scorecard with those of the `columns` whose role is that of `by=`."""
        roles = [role for role in map(by_role, range(len(columns))) if role in columns]
        splits = tuple(split_items(columns[role], self.item, self.spelling) for role in roles)
        names = {role: split.column for role, (split, _) in zip(roles, splits, strict=True)}
        for split, places in splits:
            values = tuple(value or "" for value in split.values)
            parts = Features((Column(split.column, "category", places * 1.0, values),), len(places))
            self.design.sampling.check_columns(self.done, self.design, parts)
        return replace(self, splits=splits, seen=replace(self.seen, roles=self.seen.roles | names))

    @property
    def n(self) -> int:
        return self.design.draws.count

    @cached_property
    def terms_of(self) -> dict[str, tuple[Term, ...]]:
        return {name: self.loss.judged_terms(seen) for name, seen in self.done.items()}

    def rate(self, name: str, less: str | None = None) -> Measure:
        """The evidence about a candidate's rate, or about that `less` another's."""
        if (name, less) not in self._measured:
            terms = self.terms_of[name]
            if less is not None:
                terms = Change(self.loss).between(terms, self.terms_of[less])
            self._measured[name, less] = self.design.measure(terms, None, self.loss.mapping)
        return self._measured[name, less]

    def changes(self, name: str, less: str) -> list[tuple[Measure, ...]]:
        """For each of the `splits`, the evidence about a difference in each of its parts."""
        terms = Change(self.loss).between(self.terms_of[name], self.terms_of[less])
        mapping = self.loss.mapping
        return [
            tuple(
                self.design.about(part).measure([x.part(part) for x in terms], None, mapping)
                for part in (places == place for place in range(len(split.values)))
            )
            for split, places in self.splits
        ]

    def at_best(self, name: str, *, lower: bool) -> Self:
        """This scorecard with the best score wherever one candidate has none."""
        low, high = self.loss.extent
        gain = self.unscored[name] * (low - high if lower else high - low)
        seen = Observations(np.clip(self.done[name].predicted + gain, low, high))
        return replace(self, done={**self.done, name: seen}, _measured={})

    def digest(self) -> str:
        arrays = [array for name in sorted(self.done) for array in self.done[name].arrays()]
        digest = hashlib.sha256()
        for array in (*arrays, *self.design.columns.values(), *(x for _, x in self.splits)):
            digest.update((np.asarray(array, "<f8") + 0.0).data)
        return digest.hexdigest()


def _scores(
    table: Features,
    columns: Sequence[Column],
    layout: Layout,
    item: Ints,
    loss: Given,
    worst: float,
) -> tuple[dict[str, Floats], int, dict[str, Floats]]:
    """Each candidate's mean score on each item, with `filled` and `unscored`."""
    read = [_filled(column, layout, loss, worst) for column in columns]
    filled, count = sum(len(gaps) for _, gaps in read), int(item.max()) + 1

    def missed(cells: Ints, gaps: Ints, size: int) -> Floats:
        runs = np.bincount(cells, minlength=size)
        return np.where(runs > 0, np.bincount(cells[gaps], minlength=size) / runs.clip(1), 1.0)

    def means(cells: Ints, values: Floats, size: int) -> Floats:
        if size == len(cells) and layout.candidate is None:
            return values
        runs = np.bincount(cells, minlength=size)
        found = np.bincount(cells, values, size) / np.maximum(runs, 1)
        return np.where(runs > 0, np.clip(found, *loss.extent), worst)

    if layout.candidate is None:
        named = {column.name: each for column, each in zip(columns, read, strict=True)}
        unscored = {name: missed(item, x, count) for name, (_, x) in named.items() if len(x)}
        return {name: means(item, x, count) for name, (x, _) in named.items()}, filled, unscored
    entrant = key_codes([table[layout.candidate]], "candidate")
    names = [_cell(table[layout.candidate], row) for row in one_row_each(entrant)]
    check_field_size(len(names), count)
    cells = entrant * count + item
    absent = np.flatnonzero(np.bincount(cells, minlength=len(names) * count) == 0)
    if len(absent) and layout.missing == "error":
        place, code = divmod(int(absent[0]), count)
        which = ", ".join(_cell(table[key], one_row_each(item)[code]) for key in layout.item)
        raise InputError(
            f"the score of {quoted(names[place])} on the item {quoted(which)} is missing "
            f"({len(absent):,} in all). Add a row for it, {_WORST}."
        )
    scores = means(cells, read[0][0], len(names) * count).reshape(len(names), count)
    unscored = {}
    if filled or len(absent):
        shares = missed(cells, read[0][1], len(names) * count).reshape(len(names), count)
        unscored = {name: x for name, x in zip(names, shares, strict=True) if x.any()}
    by_name = {name: scores[names.index(name)] for name in sorted(names)}
    return by_name, filled + len(absent), unscored


def _judged(
    table: Features,
    columns: Sequence[Column],
    layout: Layout,
    item: Ints,
    loss: Loss,
    judge: Any,
    worst: float,
) -> dict[str, Observations]:
    """For each candidate and item: the mean true score of any labelled runs, and the judge's."""
    if layout.candidate is None or layout.missing != "error" or not isinstance(loss, Given):
        raise InputError(
            "`judge=` takes a long table, with `item=`, `candidate=` and `score=`. A blank score "
            "is then a run without a label, so leave out `missing=` and `rate=`."
        )
    runs = judged_values(loss, _numbers(columns[0], loss, worst), judge)
    entrant, done = key_codes([table[layout.candidate]], "candidate"), {}
    check_field_size(int(entrant.max()) + 1, int(item.max()) + 1)
    for rows in np.split(np.argsort(entrant, kind="stable"), np.cumsum(np.bincount(entrant))[:-1]):
        name = _cell(table[layout.candidate], rows[0])
        done[name] = by_item(runs, rows, item, name)
    return dict(sorted(done.items()))


def _cell(column: Column, row: int) -> str:
    return column.levels[int(column.values[row])]


def _numbers(column: Column, loss: Given, worst: float) -> Column:
    as_loss, lower = loss.better == "lower", worst == loss.high
    return number_column(column, column.name, as_loss=as_loss, lower_is_better=lower)


def _filled(column: Column, layout: Layout, loss: Given, worst: float) -> tuple[Floats, Ints]:
    """The scores, and the rows that had none."""
    column = _numbers(column, loss, worst)
    gaps = column.missing()
    count = int(np.count_nonzero(gaps))
    if count and layout.missing == "error":
        raise InputError(
            f"{column.place(int(np.argmax(gaps)))}: the score is missing ({count:,} in this "
            f"column). Fill it in, {_WORST}." + f" {OR_A_JUDGE}" * (layout.candidate is not None)
        )
    if count:
        column = replace(column, values=np.where(gaps, worst, column.values))
    return loss.observe({loss.role: column}).predicted, np.flatnonzero(gaps)


def _by_item(sampled: Sampled, item: Ints, seed: int, done: Sequence[Observations]) -> Design:
    """The sampling of the items, whose columns must say the same on every row of one."""
    by_row, rows = sampled.design(len(item)), one_row_each(item)
    for role, values in by_row.columns.items():
        if (astray := values != values[rows][item]).any():
            raise InputError(
                f"rows of one item differ in `{role}=`, first on row {np.argmax(astray):,}. Give "
                "an item one value there, and add to `item=` any column that tells items apart."
            )
    columns = {role: values[rows] for role, values in by_row.columns.items()}
    unit = sampled.sampling.unit_of(len(rows), columns)
    unit = None if unit is None else by_appearance(unit)
    draws = Draws(len(rows), unit, seed, lambda: (seen.arrays() for seen in done))
    return Design(sampled.sampling, columns, draws)


def check_field_size(candidates: int, items: int) -> None:
    """Refuse a table beyond the stated limits."""
    if candidates > MOST_CANDIDATES or candidates * items > _MOST_SCORES:
        raise InputError(
            f"there are {candidates:,} candidates and {items:,} items. The limits are "
            f"{MOST_CANDIDATES:,} candidates and {_MOST_SCORES:,} scores. Check which is which."
        )
