"""Columns that number or name the rows, and say nothing about them."""

import operator
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from shatterproof.arrays import Ints
from shatterproof.data.columns import Column, Features

Meaning = Literal["unit", "identifier", "category", "measurement"]

GLANCE = 2000
_FEWEST_ROWS = 20
_MOST_TIES = 16
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_NUMBERED = re.compile(r"(.*?)(\d{1,18})(\D*)")
# From 1990 to 2100: in seconds and so on down to nanoseconds, and written as 19900101.
_EPOCHS = [(6.3e8 * 1000**k, 4.1e9 * 1000**k) for k in range(4)] + [(1.99e7, 2.1e7)]
_OPAQUE = re.compile(r"\S+@\S+\.\w+|(?=.*\d)[\da-fA-F-]{16,}|.*\d.*\.[a-z][a-z\d]{2,3}")


class Tallied(NamedTuple):
    """Different values in rising order, and how many cells have each."""

    values: NDArray[Any]
    counts: Ints


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_UNITS = _words(
    "patient subject participant person individual user customer client member account household "
    "family student employee speaker author writer donor animal session conversation device bidder "
    "respondent driver player borrower mrn pid uid subj usubj seqn eid cust visitor"
)
# These may be a sample of many such sources, or the whole of a short list.
_SOURCES = _words(
    "hospital clinic school site centre center store shop farm doctor teacher case email video "
    "file recording document image scan"
)
_IDENTIFIERS = _words("id uuid guid key index idx row rowid rownum record serial seq counter")
_NUMBERS = _words("no nr num number code name ref hash")
_CATEGORIES = _words(
    "code zip zipcode postcode postal product sku category type class kind region city town county "
    "state country district brand model make plan language occupation diagnosis icd airport tag"
)
_MEASUREMENTS = _words(
    "age year score count amount price cost income salary dose size length height weight area "
    "duration distance total balance rate birth dob tenure days months years hours minutes seconds "
    "latency tokens population revenue value temperature"
)


def _words_in(name: str) -> set[str]:
    return {word.lower() for word in _WORD.findall(name)}


@lru_cache(maxsize=2**15)
def meaning(name: str) -> Meaning | None:
    """What a column's name suggests that it holds.

    >>> [meaning(name) for name in ("patientID", "patient_age", "zip_code", "doc_id", "x3")]
    ['unit', 'measurement', 'category', 'identifier', None]
    """
    words = _words_in(name)
    words |= {"id"} if any(word.removesuffix("id") in _UNITS - {word} for word in words) else set()
    if words & _UNITS and (words <= _UNITS | _NUMBERS or words & _IDENTIFIERS):
        return "unit"
    if words & _MEASUREMENTS and "id" not in words:
        return "measurement"
    if words & _CATEGORIES:
        return "category"
    named = "id" in words or (words & _IDENTIFIERS and words <= _IDENTIFIERS | _NUMBERS)
    return "identifier" if named else None


def names_units(column: Column) -> bool:
    """Whether a column is an id of units past doubt, by a name such as `patient_id`."""
    return meaning(column.name) == "unit" and not _words_in(column.name) <= _UNITS


def hints_at_units(column: Column) -> bool:
    """Whether a name like `clinic`, or cells like subj-17, hashes or addresses, suggest units."""
    words = _words_in(column.name)
    if words & _SOURCES and words <= _SOURCES | _NUMBERS:
        return True

    def hints(cell: str) -> bool:
        numbered = _NUMBERED.fullmatch(cell)
        return bool(_OPAQUE.fullmatch(cell) or (numbered and _words_in(cell) & (_UNITS | _SOURCES)))

    cells = column.levels[:20]
    return sum(hints(cell[:200]) for cell in cells) > 0.8 * len(cells)


def counters(table: Features, outcomes: Sequence[NDArray[Any]] = ()) -> tuple[str, ...]:
    """The columns that count the rows: row numbers, running ids, and time stamps in file order.

    In a table sorted by its label, a rule on such a column is right on every row and on no new one.
    The only column of a table counts as one by its name alone. What could as well be a grid of
    measurements counts as one only where it puts one of `outcomes` in order, and another column
    is left.
    """
    alone = len(table.columns) == 1
    found = tuple(x.name for x in table.columns if _counts(x, outcomes, alone=alone))
    return counters(table) if outcomes and len(found) == len(table.columns) else found


def counts_rows(column: Column) -> bool:
    """Whether a column would be among the `counters` of a wider table."""
    return _counts(column, (), alone=False)


def is_time(column: Column) -> bool:
    """Whether a column holds dates, or numbers that can be time stamps and are not named as ids."""
    values = _filled(column.values)
    is_id = column.kind != "date" and meaning(column.name) in ("identifier", "unit")
    return bool(len(values)) and not is_id and _are_times(values, column)


def _are_times(values: NDArray[Any], column: Column) -> bool:
    low, high = values.min(), values.max()
    return column.kind == "date" or any(start < low and high < end for start, end in _EPOCHS)


def _counts(column: Column, outcomes: Sequence[NDArray[Any]], *, alone: bool) -> bool:
    if column.kind == "number" and not is_label(column) and steps_of(column.values) is None:
        # Most columns end here, and are spared a pass over all their rows.
        return not alone and _is_ordering_count(column, outcomes)
    meant, values = meaning(column.name), _filled(column.values)
    if len(values) < _FEWEST_ROWS:
        return False
    if meant in ("identifier", "unit") and is_label(column) and all_differ(values, 0.8):
        return True
    if alone:
        return False
    if column.kind == "category":
        many = meant != "measurement" and len(column.levels) > len(values) / 2
        return many and _numbered_in_order(column)
    measured, steps = _is_measured(column), steps_of(values)
    if steps is not None and not measured and _are_times(values, column):
        days = int(np.count_nonzero(steps)) + 1
        return days >= _FEWEST_ROWS or any(_separates(values, y) for y in outcomes)
    if is_label(column) and not measured:
        return _runs_on(values, steps)
    return _is_ordering_count(column, outcomes)


def may_count(column: Column, outcomes: Sequence[NDArray[Any]]) -> bool:
    """Whether a column, seen on a few rows of a long table, could be a counter in the whole."""
    is_fine = column.kind == "number" and not is_grid(column) and all_differ(column.values, 0.5)
    return is_fine or _orders(column, outcomes)


def is_stretch_of_count(
    column: Column, outcomes: Sequence[NDArray[Any]], stretch: Tallied, rows: int
) -> bool:
    """For such a column: whether neighbours among its values on all `rows` show a counter."""
    if len(stretch.values) < _FEWEST_ROWS:
        return False
    if _orders(column, outcomes) and (_is_even(stretch) or _is_multiples(stretch)):
        return True
    return not is_grid(column) and _is_run(stretch.values, stretch.counts, rows)


def is_grid(column: Column) -> bool:
    """Whether only the order of some outcome can make a counter of this column."""
    return column.kind == "number" and (_is_measured(column) or not is_label(column))


def _is_measured(column: Column) -> bool:
    counting = _words_in(column.name) & (_IDENTIFIERS | {"count"})
    return meaning(column.name) == "measurement" and not counting


def _orders(column: Column, outcomes: Sequence[NDArray[Any]]) -> bool:
    return column.kind == "number" and any(_separates(column.values, y) for y in outcomes)


def _is_ordering_count(column: Column, outcomes: Sequence[NDArray[Any]]) -> bool:
    return _orders(column, outcomes) and _is_scaled_count(column.values)


def _is_scaled_count(values: NDArray[Any]) -> bool:
    finite = values[np.isfinite(values)]
    distinct, counts = tallied = Tallied(*np.unique(finite, return_counts=True))
    if len(distinct) < _FEWEST_ROWS:
        return False
    gaps, is_centred = np.diff(distinct), abs(finite.mean()) <= finite.std() / 2
    is_rounded = np.ptp(counts) > 0 or np.ptp(gaps) > gaps.min() / 100
    if is_rounded and (is_centred or (distinct[0], distinct[-1]) == (0, 1)) and _is_even(tallied):
        return True
    # People set round fractions that are off centre, and no scaler does.
    is_set = not is_centred and (distinct == distinct.round(3)).all() and (distinct % 1).any()
    return not is_set and _is_multiples(tallied, finite)


def _is_even(tallied: Tallied) -> bool:
    """Whether values could be even steps that were rounded. A sample has crowds and holes."""
    gaps, counts = np.diff(tallied.values), tallied.counts[1:-1]
    return bool(
        np.ptp(counts) <= 1 and gaps.max() < (2.1 if counts.max() == 1 else 1.1) * gaps.min()
    )


def _is_multiples(tallied: Tallied, cells: NDArray[Any] | None = None) -> bool:
    """Whether values are a count times some step. `cells` has them in the order of their rows."""
    # Scaling keeps the ratios of the gaps, so a counter is a whole number of its least gap.
    gaps = np.diff(tallied.values)
    whole = np.round(gaps / np.median(gaps[gaps < 1.5 * gaps.min()]))
    if not np.allclose(whole * gaps.min(), gaps, rtol=0.25, atol=0):
        return False
    places = np.r_[0, np.cumsum(whole)]
    if cells is None:
        return _is_run(places, tallied.counts, 0)
    places = places[np.searchsorted(tallied.values, cells)]
    return _runs_on(places, steps_of(places))


def _is_run(places: NDArray[Any], counts: Ints, rows: int) -> bool:
    cells = np.repeat(places, counts.clip(max=_MOST_TIES))
    return _runs_on(cells, steps_of(cells), rows)


def _runs_on(values: NDArray[Any], steps: NDArray[Any] | None, rows: int = 0) -> bool:
    """Whether whole numbers are too regular for a sample, which has both ties and uneven gaps.

    They may be a stretch of a column that has more `rows`.
    """
    n = len(values)
    with np.errstate(invalid="ignore"):
        moves = np.diff(values[:GLANCE])
    moves = moves[moves != 0]
    # A count may stall, start again or hold a stray cell.
    if len(moves) >= 2 * _FEWEST_ROWS and np.mean(moves == np.median(moves)) >= 0.95:
        return len(np.unique(values)) > n / 2
    if steps is None and not all_differ(values):
        return False
    gaps = np.diff(np.sort(values)) if steps is None else steps
    small, usual, large = np.quantile(gaps[:: 1 + n // GLANCE], [0.25, 0.5, 0.75])
    ties = np.count_nonzero(gaps == 0)
    even = steps is not None and not ties and large < 1.5 * small
    return bool(even or 0 < usual < n / (30 * n / max(n, rows) + 15 * ties))


def _separates(values: NDArray[Any], outcome: NDArray[Any]) -> bool:
    """Whether, in order of these values, the rows of each outcome stand together."""
    for step in (1 + len(values) // GLANCE, 1):
        order = np.argsort(values[::step])[: len(_filled(values[::step]))]
        cells, y = values[::step][order], outcome[::step][order]
        # Rounding can put two outcomes on the value at their border.
        mixed = cells[1:][(cells[1:] == cells[:-1]) & (y[1:] != y[:-1])]
        if len(mixed):
            mixed, kinds = np.unique(mixed), len(np.unique(y))
            if len(mixed) >= kinds or not len(y := y[~np.isin(cells, mixed)]):
                return False
        runs = np.count_nonzero(y[1:] != y[:-1]) + 1
        if runs > len(y) / 2 or runs != len(np.unique(y)):
            return False
    return bool(runs > 1)


def _filled(values: NDArray[Any]) -> NDArray[Any]:
    blank = np.isnan(values)
    return values[~blank] if blank.any() else values


def steps_of(values: NDArray[Any]) -> NDArray[Any] | None:
    """The sizes of the steps from one filled cell to the next, if they all go one way."""
    first = values[:8].tolist()
    if any(map(operator.lt, first, first[1:])) and any(map(operator.gt, first, first[1:])):
        return None
    for part in (values[:GLANCE], values):
        with np.errstate(invalid="ignore"):
            steps = np.diff(_filled(part))
        if not ((steps >= 0).all() or (steps <= 0).all()):
            return None
    return np.abs(steps)


def is_label(column: Column) -> bool:
    """Whether the cells could be names: text, or whole numbers."""
    some = column.values[:: max(1, len(column.values) // GLANCE)]
    whole = column.kind == "number" and not (np.floor(some) < some).any()
    return whole or column.kind == "category"


def all_differ(values: NDArray[Any], share: float = 0.98) -> bool:
    """Whether next to no value stands twice. Blanks are no values."""
    for part in (values[:GLANCE], values):
        ordered = np.sort(_filled(part))
        if np.count_nonzero(ordered[1:] > ordered[:-1]) + 1 < share * len(ordered):
            return False
    return len(ordered) > 1


def _numbered_in_order(column: Column) -> bool:
    codes = column.values[:GLANCE]
    found = [_NUMBERED.fullmatch(column.levels[int(code)]) for code in codes[~np.isnan(codes)]]
    parts = [match.groups() for match in found if match]
    if len(parts) < len(found) or len({(before, after) for before, _, after in parts}) != 1:
        return False
    return steps_of(np.array([int(number) for _, number, _ in parts])) is not None
