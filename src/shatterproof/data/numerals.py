"""Reading a whole column of text as numbers or as dates."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from shatterproof.arrays import Floats
from shatterproof.data.text import is_missing, microseconds, plain_number

if TYPE_CHECKING:
    from shatterproof.data.cells import Cells

EXACT_WHOLE = 2**53

Numbers = tuple[NDArray[Any], Floats | None]
"""The `values` and the `rest` of a `Column`."""

# A column of words shows itself in its first cells, and Arrow is slow to refuse each of them.
_GLANCE, _FEW = 4, 256
_ONE_GROUP = re.compile(r"[-+\N{MINUS SIGN}]?[1-9]\d{0,2}[.,]\d{3}")


def number_in(text: str, mark: str) -> float | None:
    """Stripped text as a number with this decimal mark, if it is one."""
    plain = plain_number(text, mark)
    return None if plain is None else float(plain) + 0.0


def date_in(text: str, date_format: str | None = None) -> float | None:
    """Stripped text as the seconds since 1970, if it is a date."""
    ticks = microseconds(text, date_format)
    return None if ticks is None else ticks / 1e6


def read_dates(cells: "Cells") -> Floats | None:
    """The cells as seconds, or None if one is neither missing nor a date with its year first."""
    return _read(cells, cells.dates, date_in)


def read_numbers(cells: "Cells", mark: str) -> Numbers | None:
    """The cells as numbers with this decimal mark, or None if one is not a number or missing."""
    values = _read(cells, partial(cells.numbers, mark), partial(number_in, mark=mark))
    if values is None:
        return None
    if max(-np.fmin.reduce(values, initial=0), np.fmax.reduce(values, initial=0)) < EXACT_WHOLE:
        return values, None
    large = (np.abs(values) >= EXACT_WHOLE) & (np.abs(values) <= 2.0**64)
    if not large.any():
        return values, None
    if (integers := cells.integers()) is not None:
        return integers, None
    whole = [_whole(cell, mark) for cell in cells]
    if None not in whole:
        with suppress(OverflowError):
            return np.array(whole, dtype=np.int64), None
    rest = np.full(len(cells), np.nan)
    for row in np.flatnonzero(large).tolist():
        if (exact := whole[row]) is not None:
            rest[row] = exact - int(values[row])
    return values, None if np.isnan(rest).all() else rest


def _read(
    cells: "Cells", at_once: Callable[[], Floats], read: Callable[[str], float | None]
) -> Floats | None:
    """`read` says what a cell means. It is asked once for each text that `at_once` leaves out."""

    def each(texts: Iterable[str]) -> Floats | None:
        values = []
        for text in map(str.strip, texts):
            values.append(np.nan if is_missing(text) else read(text))
            if values[-1] is None:
                return None
        return np.array(values)

    if len(cells) > _FEW and each(cells[:_GLANCE]) is None:
        return None
    values = at_once()
    if (left := np.isnan(values)).any():
        texts, codes = cells[left].distinct()
        if (others := each(texts)) is None:
            return None
        values[left] = others[codes]
    return values


def whole_numbers(stored: NDArray[Any]) -> Numbers:
    """An array of integers, with no digit lost."""
    if stored.itemsize < 8 or not len(stored):
        return stored.astype(np.float64), None
    largest = max(int(stored.max()), -int(stored.min()))
    if largest < EXACT_WHOLE:
        return stored.astype(np.float64), None
    if stored.dtype.kind == "i" or largest < 2**63:
        return stored.astype(np.int64, copy=False), None
    return stored.astype(np.float64), rounding_loss(stored)


def rounding_loss(whole: NDArray[Any]) -> Floats:
    """What each 64-bit integer loses as a float, or NaN where it is too small to lose anything."""
    values, low = whole.astype(np.float64), whole % 4096
    rest = (whole - low).astype(np.float64) - values + low
    return np.where(np.abs(values) >= EXACT_WHOLE, rest, np.nan)


def _whole(cell: str, mark: str) -> int | None:
    try:
        return int(plain_number(cell.strip(), mark) or "")
    except ValueError:
        return None


def first_ambiguous(cells: "Cells", sign: str) -> int | None:
    """The first row like 1,234, unless another cell shows what `sign` means in this column."""
    first = None
    if cells.holds(sign):
        for row, cell in enumerate(cells):
            if sign in cell and not is_missing(cell.strip()):
                if not _ONE_GROUP.fullmatch(cell.strip()):
                    return None
                first = row if first is None else first
    return first


def marks_shown(texts: Iterable[str]) -> set[str]:
    """The decimal marks that some of these texts cannot be read without."""
    marks = ([mark for mark in ".," if plain_number(text.strip(), mark)] for text in texts)
    return {fitting[0] for fitting in marks if len(fitting) == 1}
