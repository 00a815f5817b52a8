"""Writing a rule as SQL, if a database would read the file's columns as the rule did."""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from shatterproof.cli.output import warn
from shatterproof.data.columns import Kind
from shatterproof.data.raw import RawColumn
from shatterproof.data.text import is_missing
from shatterproof.errors import InputError, quoted
from shatterproof.export.sql import DuckDB, SQLite, dialect_named
from shatterproof.readers.tables.tables import Table
from shatterproof.runtime.files import write_atomically

_CLEAN = {
    "number": re.compile(r"(?ai)[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf)"),
    "date": re.compile(
        r"(?a)\d{4}([-/])\d\d\1\d\d"
        r"([T ]\d\d:\d\d(:\d\d(\.\d+)?)? ?(Z|UTC|[-+]\d\d(:?\d\d)?)?)?"
    ),
    "boolean": re.compile(r"(?a)[\w.]+"),
}
_EXAMPLES = {"number": "1234.5", "date": "2024-12-31 09:30:00", "boolean": "true"}


def write_sql(path: Path, sql: str, dialect: str, table: Table, uses: Mapping[str, Kind]) -> None:
    """Write SQL on the columns that it `uses`, unless it would not equal `predict` on the table."""
    for name, kind in uses.items():
        problem = _of_name(table, name) or _of_cells(table.raw(name), kind, dialect)
        if problem:
            raise InputError(f"no SQL was written, since it would not equal predict: {problem}")
    write_atomically(path, sql.encode() + b"\n")


def _of_name(table: Table, name: str) -> str | None:
    spelt = table.spelt(name)
    if spelt == spelt.strip():
        return None
    return f"the column name {quoted(spelt)} has spaces round it. Remove them from the header."


def _of_cells(raw: RawColumn, kind: Kind, dialect: str) -> str | None:
    column = f"column {quoted(raw.name)}"
    if raw.value_labels and kind == "category":
        return f"{column} holds codes, and the rule names their labels. Save the labels as text."
    if isinstance(raw.stored, np.ndarray):
        if raw.stored.dtype.kind == "m":
            return f"{column} holds durations. Save them as numbers of seconds."
        return None
    cells = [cell.strip(" ") for cell in raw.distinct()[0]]
    if kind == "category":
        return None if raw.is_category else _of_codes(column, cells, dialect)
    clean, notation = _CLEAN[kind], raw.notation
    for cell in cells:
        regrouped = kind == "number" and "." in cell and notation.decimal == ","
        reordered = kind == "date" and re.match(r"%Y.%d", notation.date_format or "")
        if not is_missing(cell) and (not clean.fullmatch(cell) or regrouped or reordered):
            return (
                f"a database would misread {quoted(cell)} in {column}. Write its cells like "
                f"{_EXAMPLES[kind]}."
            )
    markers = [cell for cell in cells if is_missing(cell) and cell.lower() not in ("", "nan")]
    if markers and kind != "boolean" and issubclass(dialect_named(dialect), DuckDB):
        warn([f"load {quoted(markers[0])} in {column} as NULL, or the SQL will stop at it."])
    return None


def _of_codes(column: str, cells: list[str], dialect: str) -> str | None:
    """SQLite imports text. Other engines load numerals as numbers, and so lose a final zero."""
    numerals = all(_CLEAN["number"].fullmatch(cell) for cell in cells if cell)
    lost = (cell for cell in cells if re.fullmatch(r".*\.\d*[1-9]0+|-?\.\d+|\+.*", cell))
    if dialect_named(dialect) is SQLite or not numerals or not (cell := next(lost, "")):
        return None
    return (
        f"a database would load the category {quoted(cell)} of {column} as a number, and spell it "
        "otherwise. Put a letter before each, or use the sqlite dialect."
    )
