"""Printing a row for each row of a table, a batch at a time."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import msgspec
from numpy.typing import NDArray

from shatterproof.cli import progress
from shatterproof.errors import InputError, quoted
from shatterproof.export.csv import csv_text
from shatterproof.readers.tables.tables import Table

_BATCH_ROWS = 2**16


def print_rows(
    table: Table,
    kept: Sequence[str],
    added: Mapping[str, Callable[[slice], NDArray[Any]]],
    *,
    json: bool,
) -> None:
    """The `kept` columns as they were written, and `added` ones that give their cells by rows."""

    def batches(cells: Callable[[slice], NDArray[Any]]) -> Iterator[list[Any]]:
        for start in range(0, table.n, _BATCH_ROWS):
            yield cells(slice(start, start + _BATCH_ROWS)).tolist()

    names = dict.fromkeys(map(table.resolve, kept))
    if json and (twice := names.keys() & added.keys()):
        raise InputError(
            f"--keep {quoted(min(twice))} has the name of an answer, and JSON can hold only one. "
            "Rename that column, or leave out --json."
        )
    columns = [(name, table.texts(name, _BATCH_ROWS)) for name in names]
    columns += [(name, batches(cells)) for name, cells in added.items()]
    progress.finish()
    if json:
        _print_json(dict(columns))
        return
    sys.stdout.write(csv_text([name for name, _ in columns], []))
    for cells in zip(*(column for _, column in columns), strict=True):
        sys.stdout.write(csv_text(None, cells))


def _print_json(columns: Mapping[str, Iterator[list[Any]]]) -> None:
    for position, (name, column) in enumerate(columns.items()):
        sys.stdout.write(f"{'],' if position else '{'}{msgspec.json.encode(name).decode()}:[")
        for number, cells in enumerate(column):
            sys.stdout.write("," * bool(number) + msgspec.json.encode(cells).decode()[1:-1])
    print("]}")
