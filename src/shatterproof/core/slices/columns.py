"""From a user's table to the columns of a survey: those that slices may use, and those of `by`."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from shatterproof.core.parts.dependence import counters_in
from shatterproof.core.parts.folder import Folder
from shatterproof.core.rows.observations import MOST_LEVELS, twin_numbers
from shatterproof.data.columns import Column, Features
from shatterproof.data.frames import as_features, stored_column
from shatterproof.data.kinds import typed
from shatterproof.data.names import Names, listing
from shatterproof.data.raw import RawColumn
from shatterproof.data.spelling import ambiguous
from shatterproof.errors import InputError, quoted

_GLANCE = 2000


class Offered(NamedTuple):
    """A typed `table`, which is None if there is none, and the names of its columns by use."""

    table: Features | None
    features: tuple[str, ...] = ()
    by: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    def facts(self) -> dict[str, Any]:
        """The fields that a `Survey` takes from its columns."""
        columns = [self.table[name] for name in self.by] if self.table else []
        declared = {x.name: tuple(filter(None, x.declared)) for x in columns if x.declared}
        return {"features": self.features, "by_columns": self.by, "declared": declared}


def offered_columns(
    X: Any,
    features: Any,
    by: Any,
    categorical: Sequence[str],
    spelling: str | None = None,
    keep_counters: bool = False,
    folder: Folder | None = None,
) -> Offered:
    """Type `X`. Slices may use the columns named in `features`, or else all but row counters."""
    by_names, named = _names(by, "by"), _names(features, "features")
    if X is None:
        if by_names or named:
            raise InputError("`by=` and `features=` name columns of X. Give X too.")
        return Offered(None)
    table = as_features(X, categorical=categorical)
    index = Names(table.names)
    by_columns, chosen = (
        tuple(dict.fromkeys(table.names[index.position(name)] for name in names))
        for names in (by_names, named)
    )
    offered = table.names if features is None else chosen
    table = with_twins_apart(table, partial(stored_column, X), offered, by_columns, spelling)
    left_out = () if keep_counters or features is not None else counters_in(folder, table)
    warning = f"slices do not use {listing(left_out)}, which only numbers or names the rows."
    usable = tuple(name for name in offered if name not in left_out)
    return Offered(table, usable, by_columns, (warning,) * bool(left_out))


def with_twins_apart(
    table: Features,
    stored: Callable[[str], RawColumn | Column],
    offered: Sequence[str],
    by: Sequence[str],
    spelling: str | None,
) -> Features:
    """The table, with categories for any codes that numbers would merge, as 3.1 and 3.10."""

    def settled(column: Column) -> Column:
        name, is_by = column.name, column.name in by
        if column.kind != "number" or spelling == "loose" or not (is_by or name in offered):
            return column
        few = len(np.unique(column.values[:_GLANCE])) <= MOST_LEVELS
        raw = stored(name) if few else column
        if not isinstance(raw, RawColumn) or (twins := twin_numbers(raw)) is None:
            return column
        if spelling is None and not is_by:
            # As categories they would lose their cuts, and as numbers their equalities.
            raise ambiguous(f"column {quoted(name)} has", *twins)
        return typed(replace(raw, name=name), "category")

    return replace(table, columns=tuple(map(settled, table.columns)))


def _names(given: str | Iterable[str] | None, argument: str) -> list[str]:
    names = [given] if isinstance(given, str) else list(() if given is None else given)
    if not all(isinstance(name, str) for name in names) or hasattr(given, "iloc"):
        raise InputError(f"`{argument}=` takes names of columns of X. Add its values to X.")
    return names
