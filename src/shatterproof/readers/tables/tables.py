"""A table in a file, whatever its format."""

import errno
import logging
import lzma
import os
import weakref
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from numpy.typing import NDArray

from shatterproof.data.cells import Cells
from shatterproof.data.columns import Column, Features, Kind
from shatterproof.data.kinds import plain_numbers, typed
from shatterproof.data.labels import Labels, labels_of
from shatterproof.data.names import Names, check_size, is_row_index
from shatterproof.data.raw import Notation, RawColumn
from shatterproof.data.spill import in_turn, spilled
from shatterproof.errors import InputError
from shatterproof.readers.logs.where import conditions_of, rows_where
from shatterproof.readers.tables.opening import read_stored
from shatterproof.readers.tables.stored import ReadRequest, Stored
from shatterproof.runtime.budget import progress, reading_counts

Answer = TypeVar("Answer")

_LOG = logging.getLogger(__name__)
_MOST_CELLS_HELD, _MOST_ROWS_HELD = 2**25, 2**22
_SHORT, _CELLS_AT_ONCE = 2**11, 2**16


class Table:
    """Named columns. Each is loaded only when it is asked for, so one left out may hold anything.

    `names` leaves out any column that has no name, and `lines` holds each row's line in the file.
    `label` is the column that the file itself calls the label, if its format has one, and `log` is
    set if an evaluation tool wrote it.
    """

    def __init__(self, stored: Stored, path: Path = Path(), scheduler: str | None = None) -> None:
        if scheduler is not None and not stored.parts:
            raise InputError(
                "`scheduler=` needs a folder of Parquet parts. Give one, or leave it out."
            )
        self._stored, self._path, self._scheduler = stored, path, scheduler
        named = ["" if is_row_index(name) else name for name in stored.names]
        self._index = Names(named, fold=True)
        self.names = tuple(filter(None, named))
        self.log, self.abridged = stored.log, stored.abridged
        self.lines, self.n, self.label = stored.lines, len(stored.lines), stored.label
        self.source = stored.source

    def __contains__(self, name: str) -> bool:
        return name in self._index

    def undeclared(self) -> "Table":
        """This table as saved formats 1 and 2 read it, which passed over most declared types."""
        # The file is open for as long as this table lives, so the new one must refer to it.
        bare = self._stored._replace(load=lambda j: self._stored.load(j).undeclared())
        return Table(bare, self._path)

    def resolve(self, name: str) -> str:
        """A column's name as the file spells it."""
        return self._stored.names[self._index.position(name)]

    def spelt(self, name: str) -> str:
        """`resolve`, with any spaces that the file has round the name."""
        return (self._stored.spelt or self._stored.names)[self._index.position(name)]

    def column(self, name: str, kind: Kind | None = None) -> Column:
        """One column, read as `kind` or else as the kind that its cells show."""
        with reading_counts():
            return typed(self.raw(name), kind)

    def amounts(self, name: str) -> Column:
        """`column`, for a job that has no use for categories: codes go without their labels."""
        with reading_counts():
            return typed(replace(self.raw(name), value_labels=None))

    def features(
        self,
        names: Iterable[str] | None = None,
        *,
        exclude: Iterable[str] = (),
        categorical: Iterable[str] = (),
    ) -> Features:
        """The columns named, or all of them, less those in `exclude`."""
        left_out = {self._stored.names[j] for name in exclude for j in self._index.positions(name)}
        forced = set(map(self.resolve, categorical))
        offered = self.names if names is None else dict.fromkeys(map(self.resolve, names))
        chosen = [name for name in offered if name not in left_out]
        if not chosen:
            raise InputError(
                "no columns are left to use as features. Check `features=` and `ignore=`, "
                "and that cells are separated by commas, semicolons or tabs."
            )
        for j, name in enumerate(self._stored.names) if names is None else ():
            if j and not name and any(map(str.strip, self._stored.load(j).distinct()[0])):
                _LOG.info("note: column %d has no name, so it is left out.", j + 1)
        kinds: dict[str, Kind | None] = {x: "category" if x in forced else None for x in chosen}
        return self._typed(kinds, optional=True)

    def as_fitted(self, kinds: Mapping[str, Kind]) -> Features:
        """The columns that a rule needs, under its names and read as its kinds."""
        return self._typed(kinds, optional=False)

    def _typed(self, kinds: Mapping[str, Kind | None], *, optional: bool) -> Features:
        """Each column is typed whole and alone. Those of a large table then go to disk."""
        columns = list[Column]()
        large = self.n > _MOST_ROWS_HELD or self.n * len(kinds) > _MOST_CELLS_HELD
        left, step = iter(kinds), 1 if self.n > _SHORT else _CELLS_AT_ONCE // self.n
        with reading_counts():
            while names := list(islice(left, step)):
                progress(f"reading: column {len(columns) + 1:,} of {len(kinds):,}")
                raws = list(map(self._raw_as, names))
                numeric = all(kinds[name] in (None, "number") for name in names)
                some = (numeric and plain_numbers(raws)) or (
                    typed(raw, kinds[raw.name], optional=optional) for raw in raws
                )
                columns += map(Column.on_disk, some) if large else some
                del raws, some  # Or they would be in memory beside the next ones.
        found = {column.name: column.kind for column in columns}

        def remote(work: Callable[[Features], Any], names: Iterable[str]) -> list[Any] | None:
            return self.on_cluster(work, {name: found[name] for name in names})

        return Features(tuple(columns), self.n, None if self._scheduler is None else remote)

    def _raw_as(self, name: str) -> RawColumn:
        raw = self.raw(name)
        return raw if raw.name == name else replace(raw, name=name)

    def on_cluster(
        self, work: Callable[[Features], Answer], kinds: Mapping[str, Kind]
    ) -> list[Answer] | None:
        """`work` on `as_fitted(kinds)` of each part, or None if it has to be done here."""
        if self._scheduler is None:
            return None
        from shatterproof.readers.tables.on_cluster import on_parts

        columns = {name: (self._index.position(name), kind) for name, kind in kinds.items()}
        return on_parts(self._scheduler, self._stored.parts, work, columns)

    def text(self, name: str) -> list[str]:
        """One column's cells as they were written."""
        return next(self.texts(name, self.n))

    def as_written(self) -> list[tuple[str, list[str]]]:
        """Every column's name and `text` in order, even where the name is blank or repeated."""
        with blaming(self._path):
            columns = [self._stored.load(j).distinct() for j in range(len(self._stored.names))]
        cells = [[texts[code] for code in codes.tolist()] for texts, codes in columns]
        # Reading drops the spaces before a cell.
        rows = {line: row for row, line in enumerate(self.lines.tolist())}
        for line, written in self.source.rows() if self.source else ():
            for column, cell in zip(cells, written, strict=False) if line in rows else ():
                if cell.lstrip(" ") == column[rows[line]]:
                    column[rows[line]] = cell
        return list(zip(self._stored.spelt or self._stored.names, cells, strict=True))

    def texts(self, name: str, rows: int) -> Iterator[list[str]]:
        """`text`, this many rows at a time."""
        raw = self.raw(name)
        starts = range(0, self.n, rows)
        stored = raw.text() if raw.text else raw.stored
        if isinstance(stored, Cells):
            cells = iter(stored)
            return (list(islice(cells, rows)) for _ in starts)
        array = spilled(stored) if rows < self.n else stored
        parts = (RawColumn(name, in_turn(array)[at : at + rows]).distinct() for at in starts)
        return ([texts[code] for code in codes.tolist()] for texts, codes in parts)

    def labels(self, name: str, positive: object = None, *, symmetric: bool = False) -> Labels:
        """One column as labels; see `as_labels`."""
        with reading_counts():
            return labels_of(self.raw(name), positive, symmetric=symmetric)

    def raw(self, name: str) -> RawColumn:
        """One column as it is stored, for a job that settles its kind."""
        position = self._index.position(name)
        with blaming(self._path):
            return self._stored.load(position)

    def first_cells(self, name: str, rows: int) -> Cells | NDArray[Any]:
        """The start of one column as it is stored. No more is read than the format needs."""
        position, head = self._index.position(name), self._stored.head
        with blaming(self._path):
            return (head(rows) if head else self._stored).load(position).stored[:rows]


def read_table(
    path: str | os.PathLike[str],
    *others: str | os.PathLike[str],
    expect: Sequence[str] = (),
    only: bool = False,
    encoding: str = "utf-8",
    decimal: str | None = None,
    date_format: str | None = None,
    sheet: str | None = None,
    header: bool | None = None,
    records: str | None = None,
    where: Sequence[str] = (),
    scoring: bool = False,
    scheduler: str | None = None,
) -> Table:
    """Open a table in a file, in a folder, or on standard input if `path` is "-".

    Its header is the first row to hold `expect`, and with `only` no other column will be asked for.
    A header that looks like data is refused, unless `header` is True. If it is False there is no
    header, and the columns are x0, x1 and so on. Formats other than CSV and sheets have names.
    With a Dask `scheduler`, its workers apply rules to the parts of a folder.
    `records` is the path to the table in a JSON document, and `where` has texts like "split=test".
    With `scoring`, a tool's records are a log, and long texts in JSON that are not expected are
    abridged. The rows of `others` come below, with a column that names each file's candidate.
    """
    conditions, paths = conditions_of(where), list(map(Path, (path, *others)))
    if conditions and scheduler is not None:
        raise InputError("`where=` does not go with `scheduler=`. Leave one out.")
    notation, wanted = Notation(decimal, date_format), [*expect, *conditions]
    request = ReadRequest(wanted, only, notation, encoding, sheet, header, records, scoring)
    with ExitStack() as files, reading_counts():
        parts = [_read_part(each, request, files) for each in paths]
        stored, blamed = (
            parts[0],
            Path(" and ".join(each.name for each in paths)) if others else paths[0],
        )
        if others:
            from shatterproof.readers.logs.several import side_by_side

            stored = side_by_side(paths, parts)
        with blaming(blamed):
            table = Table(rows_where(stored, conditions) if where else stored, blamed, scheduler)
            for name in expect:
                table._index.positions(name)
        weakref.finalize(table, files.pop_all().close)
    # A cluster that cannot help should say so before a search, and not after it.
    table.on_cluster(id, {})
    return table


def _read_part(path: Path, request: ReadRequest, files: ExitStack) -> Stored:
    with blaming(path):
        stored = read_stored(path, request, files)
        check_size(len(stored.lines), sum(not is_row_index(name) for name in stored.names))
        if not len(stored.lines) or not stored.names:
            raise InputError("the table has a header but no rows. Export it again with its data.")
        return stored


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Name the file in any message about it."""
    try:
        yield
    except InputError as error:
        name = "standard input" if path == Path("-") else path.name
        raise InputError(f"{name}: {error}") from error
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise InputError(
                f'there is no room for a temporary copy of "{path}". '
                "Set TMPDIR to a folder on a larger disk."
            ) from error
        cause = getattr(error, "strerror", None) or "its compressed data is damaged or cut short"
        raise InputError(f'cannot read "{path}": {cause}. Check the path and the file.') from error
