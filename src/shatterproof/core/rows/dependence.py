"""A guard for the one assumption that matters most: that the rows are independent.

It refuses what the table itself shows. docs/reference/dependence.md says what that is.
"""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shatterproof.arrays import Ints
from shatterproof.core.rows.copies import (
    Digests,
    common_copies,
    copies,
    copies_within,
    digests,
    from_round_counts,
    has_repeats,
    run_lengths,
)
from shatterproof.core.rows.identifiers import (
    GLANCE,
    all_differ,
    counters,
    is_label,
    meaning,
    steps_of,
)
from shatterproof.core.rows.keys import is_catalogue, shared_within
from shatterproof.data.columns import Column, Features
from shatterproof.data.names import listing
from shatterproof.errors import InputError, quoted

__all__ = ["check_copies", "check_independent", "check_sources", "counters"]

_FEWEST_ROWS = 12
_MOST_RUNS, _MOST_MEASURED, _SMALLEST_CLASS, _MOST_TABULATED = 100, 6, 5, 3


def check_independent(
    table: Features,
    outcomes: Sequence[NDArray[Any]],
    *,
    unit: Ints | None = None,
    recurring: Collection[str] = (),
    independent: bool = False,
) -> None:
    """Refuse rows that are copies, or that share a source which a column names.

    `outcomes` are labels, losses or scores, with a value for each row. With `unit`, which numbers
    each row's group, it is the groups that must be independent. `table` may have no columns.
    `recurring` names columns whose values the user has said that new rows will have too.
    """
    if independent or table.n < _FEWEST_ROWS:
        return
    columns, numbers = _without_ids(table, outcomes, unit)
    _refuse_copies(columns, numbers, table.n, unit, recurring)
    _refuse_sources(columns, numbers, unit, recurring)
    if unit is None:
        _check_order(table, numbers)


def check_copies(table: Features, outcomes: Sequence[NDArray[Any]], unit: Ints | None) -> None:
    """The part of `check_independent` that refuses copies."""
    if table.n >= _FEWEST_ROWS:
        _refuse_copies(*_without_ids(table, outcomes, unit), table.n, unit, ())


def check_sources(table: Features, outcomes: Sequence[NDArray[Any]], unit: Ints | None) -> None:
    """The part of `check_independent` that refuses a column of units."""
    if table.n >= _FEWEST_ROWS:
        _refuse_sources(*_without_ids(table, outcomes, unit), unit, ())


def _without_ids(
    table: Features, outcomes: Sequence[NDArray[Any]], unit: Ints | None
) -> tuple[list[Column], list[NDArray[Any]]]:
    columns = [column for column in table.columns if not _names_each(column, unit)]
    return columns, [_as_numbers(values) for values in outcomes]


def _refuse_sources(
    columns: list[Column],
    numbers: list[NDArray[Any]],
    unit: Ints | None,
    recurring: Collection[str],
) -> None:
    if unit is None:
        noun, cure = "row", "Name the column of the independent units with `groups=`"
    else:
        noun, cure = "group", "Give `groups=` a column of larger units"
        columns, numbers = _one_row_each(columns, numbers, unit)
    lists = [column for column in columns if column.name in recurring]
    for key in (column for column in columns if column.name not in recurring):
        shared = shared_within(key, columns, numbers)
        if shared and not any(_follows_from(key, column) for column in lists):
            raise InputError(
                f"the {noun}s do not look independent: {shared}. {cure}. If new rows will have "
                "these same values, give `independent=True`. Leaving the column out with "
                f"`.drop()` is right only if the {noun}s have no source in common."
            )


def _refuse_copies(
    columns: list[Column],
    numbers: list[NDArray[Any]],
    n: int,
    unit: Ints | None,
    recurring: Collection[str],
) -> None:
    if unit is None:
        noun, copied = "row", _copied_rows(columns, numbers, n, recurring)
    else:
        # A digest of each group, whatever the order of its rows.
        noun, sums = "group", np.zeros(int(unit.max()) + 1, np.uint64)
        np.add.at(sums, unit, digests([*(column.values for column in columns), *numbers], n))
        columns, numbers = _one_row_each(columns, numbers, unit)
        copied = copies(sums[np.bincount(unit) > 0], columns or _as_columns(numbers), noun)
    if copied:
        raise InputError(
            f"the {noun}s are not independent: {copied}. Remove the copies, or give copies one "
            "group with `groups=`; `.drop()` on a column does not cure it. If they are equal by "
            "chance, give `independent=True`."
        )


def _follows_from(key: Column, other: Column) -> bool:
    pairs = digests([key.values, other.values], len(key.values))
    return len(np.unique(pairs)) == len(np.unique(other.values))


def _as_numbers(values: NDArray[Any]) -> NDArray[Any]:
    values = np.asarray(values)
    return values if values.dtype.kind in "biuf" else np.unique(values, return_inverse=True)[1]


def _as_columns(outcomes: Sequence[NDArray[Any]]) -> list[Column]:
    return [Column("", "number", values) for values in outcomes if values.dtype.kind == "f"]


def _names_each(column: Column, unit: Ints | None) -> bool:
    """Whether a column tells rows or groups apart, as an id does, and so would hide copies."""
    values = column.values
    if meaning(column.name) == "measurement":
        return False
    if not (is_label(column) or column.kind == "date" or steps_of(values) is not None):
        return False
    if all_differ(values):
        return True
    if unit is None:
        return False
    of_unit = np.zeros(int(unit.max()) + 1, values.dtype)
    of_unit[unit] = values
    return np.array_equal(of_unit[unit], values) and all_differ(of_unit[np.bincount(unit) > 0])


def _copied_rows(
    columns: list[Column], outcomes: list[NDArray[Any]], n: int, recurring: Collection[str]
) -> str | None:
    if all(map(_is_coarse, columns)):
        if len(outcomes) <= _MOST_TABULATED and all(map(_is_coarse, _as_columns(outcomes))):
            features = digests((column.values for column in columns), n)
            if from_round_counts(digests(outcomes, n, features), features):
                return None
        lists = [column for column in columns if is_catalogue(column)]
        chosen = lists or [column for column in columns if column.name in recurring]
        size = _class_size([*(column.values for column in chosen), *_predicted(outcomes)])
        if size and not any(values.dtype.kind == "f" and (values % 1).any() for values in outcomes):
            rows = digests([*(column.values for column in columns), *outcomes], n)
            return copies_within(rows, size, ordered=not lists)
    if len(columns) == 1 and (is_catalogue(columns[0]) or _is_design(columns[0], outcomes)):
        return None
    return _equal_rows(columns, outcomes, n) or _told_apart(columns, outcomes, n)


def _is_coarse(column: Column) -> bool:
    return column.kind == "boolean" or is_label(column)


def _predicted(outcomes: Sequence[NDArray[Any]]) -> list[NDArray[Any]]:
    """The first and the last outcome, if another mostly equals it, as predictions do labels."""
    ends = [*outcomes[:1], *outcomes[1:][-1:]]
    agree = (sum(np.mean(end == other) > 0.5 for other in outcomes) > 1 for end in ends)
    return [end for end, agrees in zip(ends, agree, strict=True) if agrees]


def _class_size(columns: Sequence[NDArray[Any]]) -> float | None:
    """The rows for each value of a column with many values in equal numbers, as in a test set."""
    for values in columns:
        sizes = run_lengths(np.sort(values))
        if len(sizes) >= _SMALLEST_CLASS and sizes.mean() >= max(_SMALLEST_CLASS, 4 * sizes.var()):
            return float(sizes.mean())
    return None


def _told_apart(columns: list[Column], outcomes: list[NDArray[Any]], n: int) -> str | None:
    """Copies that differ in a few columns, such as the run or the file that they came from."""
    # If every row has a copy, then so many rows hold about thirty pairs.
    size = min(n, max(GLANCE, int(8 * n**0.5)))
    some = np.random.default_rng(0).choice(n, size, replace=False)
    tags, rest, measured, runs = [], [], [], 1
    for column in columns:
        values, sizes = np.unique(column.values[some], return_counts=True)
        few = 1 < len(values) <= min(_MOST_RUNS, n / 20) and sizes.max() <= 4 * sizes.min()
        if few and (len(values) <= 10 or _is_coarse(column) or column.kind == "date"):
            tags.append(column)
            runs *= len(values)
            continue
        rest.append(column)
        if size - len(values) >= 4 and not _is_coarse(column):
            gaps = np.diff(values[np.isfinite(values)])
            # A grid is crossed with other columns by design.
            if len(gaps) >= 20 and gaps.max() > 1.5 * gaps.min():
                measured.append(column)

    def may_repeat(kept: list[Column]) -> bool:
        return has_repeats(np.sort(digests((column.values[some] for column in kept), size)))

    def rows(kept: list[Column]) -> Digests:
        return digests([*(column.values for column in kept), *outcomes], n)

    found, kept = None, rest
    if tags and may_repeat(rest):
        if measured or (not rest and not all(map(_is_coarse, _as_columns(outcomes)))):
            found = _equal_rows(rest, outcomes, n)
        elif not _is_crossed(rest):
            found = common_copies(rows(rest), runs)
    even = [column for column in tags if _is_crossed([column])]
    if not found and even:
        # With few values in every column, the one that tells copies apart has equal shares.
        kept = _other_than(even, columns)
        if kept and may_repeat(kept) and not _is_crossed(kept):
            found = common_copies(rows(kept), runs)
    if not found and 0 < len(measured) < len(rest) and may_repeat(measured[:_MOST_MEASURED]):
        kept = measured[:_MOST_MEASURED]
        found = common_copies(rows(kept), _MOST_RUNS if len(kept) > 1 else _SMALLEST_CLASS)
        if not found and even and len(kept) > 1 and not may_repeat([*kept, *even]):
            # Each run of a case may have an outcome of its own.
            most = max(len(np.unique(column.values[some])) for column in even)
            found = common_copies(digests((column.values for column in kept), n), most)
    apart = [column.name for column in _other_than(kept, columns)]
    return found and f"but for {listing(apart, 3)}, {found}"


def _other_than(some: Sequence[Column], columns: Sequence[Column]) -> list[Column]:
    taken = set(some)
    return [column for column in columns if column not in taken]


def _is_crossed(columns: Sequence[Column]) -> bool:
    """Whether each column has its values in equal numbers, as a grid or a list of stores has."""
    return not any(np.ptp(np.unique(c.values, return_counts=True)[1]) for c in columns)


def _equal_rows(columns: list[Column], outcomes: list[NDArray[Any]], n: int) -> str | None:
    scores = [x.view(np.uint64) for x in outcomes[:1] if x.dtype == np.float64 and not columns]
    if scores and not has_repeats(np.sort(scores[0])):
        return None
    features = digests((column.values for column in columns), n)
    if columns and not has_repeats(np.sort(features)):
        return None
    found = copies(digests(outcomes, n, features), [*columns, *_as_columns(outcomes)], "row")
    if found or not outcomes:
        return found
    # Equal measurements with different outcomes are one case that was judged several times.
    distinct = len(np.unique(features[:GLANCE]))
    fine = (c for c in columns if len(np.unique(c.values[:GLANCE])) > distinct / 2 >= 10)
    measured = (column for column in fine if not is_label(column))
    return copies(features, [], "row") if next(measured, None) and next(measured, None) else None


def _is_design(column: Column, outcomes: list[NDArray[Any]]) -> bool:
    """Whether a column is a ladder of settings, each used as often, which decide the outcome.

    A sample that dense would have had ties before it was copied, and so unequal counts. An outcome
    that jumps about along the ladder, yet never within one setting, still shows copies.
    """
    if column.kind != "number" or not outcomes:
        return False
    settings, counts = np.unique(column.values, return_counts=True)
    if not _FEWEST_ROWS <= len(settings) < len(column.values) or np.ptp(counts):
        return False
    steps, order = np.diff(settings), np.argsort(column.values, kind="stable")
    decided = all(1 < len(run_lengths(y[order])) <= len(np.unique(y)) + 1 <= 10 for y in outcomes)
    return decided and bool(np.isclose(steps, steps.min(), atol=0).mean() >= 0.8)


def _one_row_each(
    columns: list[Column], outcomes: list[NDArray[Any]], unit: Ints
) -> tuple[list[Column], list[NDArray[Any]]]:
    chosen = np.full(int(unit.max()) + 1, -1)
    order = np.random.default_rng(0).permutation(len(unit))
    chosen[unit[order]] = order
    chosen = chosen[chosen >= 0]
    return [column.take(chosen) for column in columns], [values[chosen] for values in outcomes]


def _check_order(table: Features, outcomes: Sequence[NDArray[Any]]) -> None:
    """Refuse a column that could as well be a running id as a measurement, where that matters."""
    for column in table.columns if len(table.columns) > 1 and table.n >= 30 else ():
        steps = steps_of(column.values) if column.kind == "number" else None
        if (
            steps is None
            or len(steps) < 20
            or not steps.all()
            or not is_label(column)
            or meaning(column.name)
        ):
            continue
        in_order = any(1 < len(run_lengths(y)) == len(np.unique(y)) <= 20 for y in outcomes)
        if in_order and column.name not in counters(table):
            raise InputError(
                f"the rows are in order of both their outcome and {quoted(column.name)}. If that "
                f"is a running id, leave it out with `.drop(columns={column.name!r})`; `groups=` "
                "does not cure it. If it is a measurement, give `independent=True`."
            )
