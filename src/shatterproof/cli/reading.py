"""The options of every command that reads a table."""

import csv
import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from shatterproof.errors import InputError, quoted

if TYPE_CHECKING:
    from shatterproof.core.claimed import Claimed
    from shatterproof.data.raw import Notation
    from shatterproof.readers.tables.parted import PartedTable
    from shatterproof.readers.tables.tables import Table

_LOG = logging.getLogger(__name__)
_PANEL = "Reading the table"


@dataclass(frozen=True)
class Reading:
    """The option group that says how a table is written."""

    encoding: Annotated[
        str,
        Option(metavar="NAME", help="The text encoding, such as cp1252.", rich_help_panel=_PANEL),
    ] = "utf-8"
    decimal: Annotated[
        str | None,
        Option(
            metavar="MARK",
            help='The decimal mark, "." or ",", where 1,234 could be read two ways.',
            rich_help_panel=_PANEL,
        ),
    ] = None
    date_format: Annotated[
        str | None,
        Option(
            metavar="FORMAT",
            help="For dates that do not start with the year, such as %d/%m/%Y.",
            rich_help_panel=_PANEL,
        ),
    ] = None
    sheet: Annotated[
        str | None,
        Option(metavar="NAME", help="The sheet of a workbook to read.", rich_help_panel=_PANEL),
    ] = None
    header: Annotated[
        bool | None,
        Option(
            "--header/--no-header",
            help="The first row holds names, even if it looks like data; or it is data, and the "
            "columns are x0, x1 and so on.",
            show_default=False,
            rich_help_panel=_PANEL,
        ),
    ] = None

    records: Annotated[
        str | None,
        Option(
            metavar="A.B",
            help="Where the list or mapping of rows is in a JSON document.",
            rich_help_panel=_PANEL,
        ),
    ] = None
    where: Annotated[
        list[str] | None,
        Option(
            metavar="COL=VALUE",
            help="Keep only the rows with this value. Repeat it for more columns, or more values.",
            rich_help_panel=_PANEL,
        ),
    ] = None

    def check_unused(self, source: str) -> None:
        """Refuse these options where the rows come from a `source` that none of them is for."""
        if self != Reading():
            raise InputError(f"the options for reading a table do not go with {source}.")

    def as_certified(self, notation: "Notation") -> "Reading":
        """These options, with a certificate's own in place of any that were not given."""
        for flag, given, kept in (
            ("--decimal", self.decimal, notation.decimal),
            ("--date-format", self.date_format, notation.date_format),
        ):
            if kept and not given:
                _LOG.info(
                    "note: reading with %s %s, as the certificate did; %s gives another.",
                    flag,
                    quoted(kept),
                    flag,
                )
        return replace(
            self,
            decimal=self.decimal or notation.decimal,
            date_format=self.date_format or notation.date_format,
        )

    def table(
        self,
        path: Path | Sequence[Path],
        *expected_columns: str | None,
        only: bool = False,
        scoring: bool = False,
        scheduler: str | None = None,
    ) -> "Table":
        """Read a table whose header holds these columns. None stands for an option not given.

        With `only`, no other column will be asked for, so none is kept. `scoring` is for a job that
        takes logs. Several paths are a candidate each.
        """
        from shatterproof.readers.tables.tables import read_table

        return read_table(
            *([path] if isinstance(path, Path) else path),
            expect=[name for name in expected_columns if name is not None],
            only=only,
            scheduler=scheduler,
            encoding=self.encoding,
            decimal=self._decimal,
            date_format=self.date_format,
            sheet=self.sheet,
            header=self.header,
            records=self.records,
            where=self.where or (),
            scoring=scoring,
        )

    def parted(self, path: Path, scheduler: str, *expected_columns: str | None) -> "PartedTable":
        """The glimpse of a folder that stays on a cluster. It has every value of these columns."""
        from shatterproof.data.raw import Notation
        from shatterproof.readers.tables.parted import read_parted

        if self.where:
            raise InputError("`where=` does not go with `scheduler=`. Leave one out.")
        expect = [name for name in expected_columns if name is not None]
        return read_parted(path, scheduler, expect, Notation(self._decimal, self.date_format))

    def countable(
        self, paths: Sequence[Path], scheduler: str | None, why_not: str | None, *names: str | None
    ) -> "PartedTable | None":
        """`parted`, unless there is no cluster, or a reason why the table must be read here."""
        if scheduler is None or len(paths) > 1:
            return None
        folder = self.parted(paths[0], scheduler, *names)
        if why_not is None or folder.is_whole:
            return folder
        _LOG.warning("note: the workers cannot count %s, so this machine reads the table.", why_not)
        return None

    @property
    def _decimal(self) -> str | None:
        return {"point": ".", "comma": ","}.get(self.decimal or "", self.decimal)


def as_saved(table: "Table", saved: "Claimed | None") -> "Table":
    """A table as the release that wrote a `saved` result read it."""
    return table.undeclared() if saved is not None and saved._upgraded else table


def split_names(option_value: str | Iterable[str] | None) -> list[str] | None:
    """The names in an option such as --features a,b. A name with a comma goes in double quotes."""
    if option_value is None:
        return None
    values = [option_value] if isinstance(option_value, str) else option_value
    rows = csv.reader((" ".join(value.splitlines()) for value in values), skipinitialspace=True)
    return [name.strip() for row in rows for name in row if name.strip()]
