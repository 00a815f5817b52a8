"""Choosing the columns of tables that have no label."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from shatterproof.cli.options import Ignore
from shatterproof.cli.reading import Reading, split_names
from shatterproof.errors import InputError

if TYPE_CHECKING:
    from shatterproof.data.columns import Features
    from shatterproof.readers.tables.tables import Table


@dataclass(frozen=True)
class PointOptions:
    """The option group that picks the features."""

    features: Annotated[
        list[str] | None, Option(metavar="A,B", help="The columns to use. Default: all.")
    ] = None
    ignore: Ignore = None
    categorical: Annotated[
        list[str] | None, Option(metavar="A,B", help="Columns to read as categories.")
    ] = None

    def read(self, path: Path, reading: Reading) -> "Features":
        ignored = split_names(self.ignore) or []
        return self._chosen(self._table(path, reading, *ignored), ignored)

    def read_both(self, first: Path, second: Path, reading: Reading) -> list["Features"]:
        """Two samples. A column to ignore need only be in one of them."""
        import pyarrow as pa

        ignored, seen, samples = split_names(self.ignore) or [], list[str](), list["Features"]()
        for path in (first, second):
            with _blaming(path):
                table = self._table(path, reading)
                seen = [x for x in ignored if x in table or (samples and x not in seen)]
                samples.append(self._chosen(table, seen).on_disk())
            # The text of one file is given up before the next is read, and Arrow would keep it.
            del table
            pa.default_memory_pool().release_unused()
        return samples

    def _table(self, path: Path, reading: Reading, *expected: str) -> "Table":
        return reading.table(path, *(split_names(self.features) or expected))

    def _chosen(self, table: "Table", ignored: list[str]) -> "Features":
        categorical = split_names(self.categorical) or ()
        return table.features(split_names(self.features), exclude=ignored, categorical=categorical)


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        if path.name in str(error):
            raise
        raise InputError(f"{path.name}: {error}") from error
