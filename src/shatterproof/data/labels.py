"""Which rows are positive, and what the user calls the two sides."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from shatterproof.arrays import Bools, Floats, Ints
from shatterproof.data.columns import Features
from shatterproof.data.frames import raw_column
from shatterproof.data.names import listing
from shatterproof.data.raw import RawColumn, text_of
from shatterproof.data.spelling import (
    NUMERAL,
    Spelling,
    counterparts,
    keys_of,
    label_key,
    loose_key,
)
from shatterproof.errors import InputError, quoted, suggestion

Label = str | int | float | bool
Rows = Ints | Bools | slice
PositiveFrom = Literal["name", "custom", "order"]
"""Why a label is positive: the user named it, it is such as yes or 1, or it just sorts last."""

# Fewer than in a column of numbers: "none" and "-" are ordinary labels.
MISSING_LABELS = ("", "na", "n/a", "#n/a", "<na>", "nan", "null", "?")
_YES, _NO = ("1", "true", "yes"), ("0", "false", "no")
_OPPOSITE = dict(zip(_YES + _NO, _NO + _YES, strict=True))


@dataclass(frozen=True, eq=False)
class Labels:
    """A column of labels as two sides, each with the user's own value."""

    name: str
    is_positive: Bools
    positive: Label
    negative: Label
    weights: Floats | None = field(default=None, kw_only=True)
    """What each row's loss is multiplied by, for a loss that asks."""
    positive_from: PositiveFrom = field(default="name", kw_only=True)

    @property
    def truth(self) -> Bools:
        """What a rule's outputs are compared with."""
        return self.is_positive

    def require_both(self) -> "Labels":
        """Refuse labels that are all on one side."""
        if self.is_positive.all() or not self.is_positive.any():
            value = self.positive if self.is_positive.any() else self.negative
            raise InputError(
                f"column {quoted(self.name)} has only one label value (one class), "
                f"{quoted(value)}. Rows with each of two values are needed."
            )
        return self

    def take(self, rows: Rows) -> "Labels":
        """The labels of some of the rows."""
        weights = None if self.weights is None else self.weights[rows]
        return replace(self, is_positive=self.is_positive[rows], weights=weights)


class Distinct(NamedTuple):
    """Each label's spelling by its key, commonest first; and row i has the key `keys[codes[i]]`."""

    shown: dict[str, Label]
    keys: list[str]
    codes: NDArray[Any]


def as_labels(
    y: Any, positive: object = None, *, symmetric: bool = False, spelling: Spelling = None
) -> Labels:
    """Labels from an array, list or series.

    `positive` is set against all other values. It defaults to true or yes, or to 1 beside 0 or -1.
    With `symmetric`, the caller does not mind which of two other values it is, and takes the later.
    """
    if isinstance(y, Labels):
        return y
    return labels_of(raw_column(y, "y"), positive, symmetric=symmetric, spelling=spelling)


def distinct_labels(
    raw: RawColumn, positive: object = None, spelling: Spelling = None, known: Sequence[Label] = ()
) -> Distinct:
    """The labels of a stored column, and any that are `known` from elsewhere.

    A missing one is an error, unless it is `positive`.
    """
    values, counts, codes = tally(raw.naming([positive, *known]))
    wanted = None if positive is None else label_key(positive)
    absent = [
        j
        for j, key in enumerate(map(label_key, values))
        if key in MISSING_LABELS and (key != wanted or not key)
    ]
    if absent:
        row = int(np.argmax(np.isin(codes, absent)))
        cell = text_of(values[int(codes[row])]).strip()
        problem = f"{quoted(cell)} marks a missing label" if cell else "the label is empty (NaN)"
        raise raw.error(row, f"{problem}. Fill it in, or remove the row.")
    values, counts = [*values, *known], [*counts, *(0 for _ in known)]
    keys = keys_of(values, spelling, raw.name)
    return Distinct(_spellings(keys, values, counts, from_file=raw.lines is not None), keys, codes)


def labels_of(
    raw: RawColumn,
    positive: object = None,
    *,
    symmetric: bool = False,
    found: Distinct | None = None,
    spelling: Spelling = None,
) -> Labels:
    """Labels from a stored column, whose distinct labels may have been `found` already."""
    shown, keys, codes = found or distinct_labels(raw, positive, spelling)
    if positive is None:
        chosen = _default_positive(raw, shown, keys, codes, symmetric)
    else:
        chosen = _named_positive(raw.name, shown, positive, spelling)
    others = [value for key, value in shown.items() if key != chosen]
    if chosen in shown:
        first = shown[chosen]
    else:
        first = _opposite(others[0]) if positive is None else _plain(positive)
    second = others[0] if len(others) == 1 else f"not {first}" if others else _opposite(first)
    sides = np.array([key == chosen for key in keys])
    if not (codes.dtype == bool and sides.tolist() == [False, True]):
        codes = sides[codes.astype(np.intp, copy=False)]
    unasked: PositiveFrom = "custom" if _usual_positive([first, second]) == 0 else "order"
    why = unasked if positive is None else "name"
    return Labels(raw.name, codes, first, second, positive_from=why)


def stray_label(raw: RawColumn, found: Distinct) -> None:
    """Refuse a column of yes and no in which a row or two, or under 1%, say something else."""
    first, second, *_ = found.shown
    if {loose_key(first), loose_key(second)} != {"0", "1"} or all(
        map(NUMERAL.fullmatch, found.shown)
    ):
        return
    others = np.array([key not in (first, second) for key in found.keys])[found.codes]
    if np.count_nonzero(others) <= max(2, len(others) // 100):
        _default_positive(raw, *found, symmetric=True)


def later_label(first: Label, second: Label) -> int:
    """Which of two labels is positive where it makes no difference: 0 or 1."""
    usual, keys = _usual_positive([first, second]), [label_key(first), label_key(second)]
    if usual is not None:
        return usual
    ranks: list[Any] = [*map(Decimal, keys)] if all(map(NUMERAL.fullmatch, keys)) else [*keys]
    return int((ranks[1], text_of(second)) > (ranks[0], text_of(first)))


def _usual_positive(labels: Sequence[Label]) -> int | None:
    """Which of one or two labels everyone takes for positive. Of 1 and 2, neither is."""
    keys = list(map(label_key, labels))
    usual = [place for place, key in enumerate(keys) if key in _YES]
    if len(usual) != 1 or ("1" in keys and not set(keys) <= {"1", "-1", *_NO}):
        return None
    return usual[0]


def class_order(shown: dict[str, Label]) -> list[str]:
    """The keys of some labels in order: numbers by size, and then words."""
    return sorted(shown, key=lambda key: (label_order(label_key(shown[key])), key))


def label_order(key: str) -> tuple[int, Decimal, str]:
    """Sorts the keys of labels: numbers by size, and then words."""
    return (0, Decimal(key), "") if NUMERAL.fullmatch(key) else (1, Decimal(0), key)


def check_lengths(features: Features, labels: Any) -> None:
    """Refuse labels unless there is one for each row, and a row at all."""
    if features.n != len(labels.truth):
        raise InputError(
            f"there are {features.n:,} rows but {len(labels.truth):,} labels. "
            "Give one label for each row."
        )
    if not features.n:
        raise InputError("there are no rows. Give at least one.")


def tally(raw: RawColumn) -> tuple[Sequence[Any], list[int], NDArray[Any]]:
    """The distinct values, how often each occurs, and each row's index among them."""
    stored = raw.stored
    values: Sequence[Any]
    if not isinstance(stored, np.ndarray) or raw.text or stored.dtype.kind in "Mm":
        values, codes = raw.distinct()
    else:
        low, high = stored.min(), stored.max()
        is_high = stored if stored.dtype == bool else stored == high
        highs = int(np.count_nonzero(is_high))
        # Two values are the usual case, and need no sort.
        if low < high and highs + np.count_nonzero(stored == low) == len(stored):
            return [low.item(), high.item()], [len(stored) - highs, highs], is_high
        if stored.dtype.kind == "i" and 0 <= low < high < len(stored):
            counts = np.bincount(stored)
            present = np.flatnonzero(counts)
            codes = stored if counts.all() else (np.cumsum(counts > 0) - 1)[stored]
            return present.tolist(), counts[present].tolist(), codes
        distinct, codes = np.unique(stored, return_inverse=True)
        values = distinct.tolist()
    return values, np.bincount(codes).tolist(), codes


def _spellings(
    keys: list[str], values: Sequence[Any], counts: list[int], *, from_file: bool
) -> dict[str, Label]:
    """The commonest spelling of each label, commonest label first."""
    tallies: dict[str, dict[Any, int]] = {}
    for key, value, count in zip(keys, values, counts, strict=True):
        tally = tallies.setdefault(key, {})
        spelling = value.strip() if isinstance(value, str) else value
        tally[spelling] = tally.get(spelling, 0) + count
    order = sorted(tallies, key=lambda key: -sum(tallies[key].values()))
    shown = {
        key: max(sorted(tallies[key], key=text_of), key=tallies[key].__getitem__) for key in order
    }
    if from_file:
        # A 1 in a CSV file is the number that it would be in a Parquet file.
        for number in (int, float):
            with suppress(ValueError, OverflowError):
                if all(str(number(value)) == value for value in shown.values()):
                    return {key: number(value) for key, value in shown.items()}
    return shown


def _default_positive(
    raw: RawColumn, shown: dict[str, Label], keys: list[str], codes: NDArray[Any], symmetric: bool
) -> str:
    if len(shown) > 2:
        rarest = list(shown)[-1]
        row = int(np.argmax(np.array([key == rarest for key in keys])[codes]))
        raise raw.error(
            row,
            f"{quoted(shown[rarest])} is one of {len(shown):,} different labels "
            f"({listing(list(shown.values()), 5)}), and two are needed. "
            "Correct it, or set one value against the rest with `positive=`.",
        )
    order, labels = list(shown), list(shown.values())
    usual = _usual_positive(labels)
    if usual is not None:
        return order[usual]
    if len(shown) == 1 and (symmetric or order[0] in _NO):
        return _OPPOSITE[order[0]] if order[0] in _NO else order[0]
    if not symmetric:
        raise InputError(
            f"column {quoted(raw.name)} has the labels {listing(list(shown.values()))}. "
            "Say which is positive with `positive=`."
        )
    return order[later_label(*labels)]


def _named_positive(
    name: str, shown: dict[str, Label], positive: object, spelling: Spelling
) -> str:
    (wanted,) = counterparts([positive], list(shown), spelling, name)
    if wanted in shown or len(shown) == 1:
        return wanted
    known = [str(value) for value in shown.values()]
    raise InputError(
        f"`positive={quoted(positive)}` is not in column {quoted(name)}, "
        f"whose labels are {listing(known)}.{suggestion(str(positive), known)}"
    )


def _opposite(value: Label) -> Label:
    """A name for the side that has no rows."""
    other = _OPPOSITE.get(label_key(value))
    if other is None:
        return f"not {value}"
    return other if isinstance(value, str) else type(value)(not value)


def _plain(value: object) -> Label:
    item = value.item() if isinstance(value, np.generic) else value
    return item if isinstance(item, Label) else text_of(item)
