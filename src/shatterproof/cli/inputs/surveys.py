"""The options of the commands that search a table for slices."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from shatterproof.cli import options
from shatterproof.cli.inputs.dependence import check_file
from shatterproof.cli.reading import split_names
from shatterproof.errors import InputError, quoted

if TYPE_CHECKING:
    from shatterproof.readers.tables.tables import Table


@dataclass(frozen=True)
class Slicing:
    """The option group that says which groups and slices get limits, and on what terms."""

    by: Annotated[
        list[str] | None, Option(metavar="A,B", help="Give limits for each value of these columns.")
    ] = None
    conditions: Annotated[
        int | None,
        Option(metavar="K", help="The most conditions in a slice; 0 skips the search. Default: 2."),
    ] = None
    min_share: Annotated[
        float | None,
        Option(
            metavar="SHARE", help="The least share of all counted rows in a slice. Default: 0.05."
        ),
    ] = None
    features: Annotated[
        list[str] | None,
        Option(metavar="A,B", help="The columns for slices. Default: all the others."),
    ] = None
    ignore: options.Ignore = None
    categorical: options.Categorical = None
    group: options.Group = None
    independent: options.Independent = False
    spelling: options.SpellingName = None
    delta: options.Delta = 0.05
    attempts: options.Attempts = 1
    look: options.Look = None
    seed: options.Seed = 0
    time_limit: options.TimeLimit = 60.0
    jobs: options.Jobs = None

    def arguments(self, table: "Table", flags: Mapping[str, str | None]) -> dict[str, Any]:
        """`X` and these options as Python takes them. `flags` names the columns in other roles."""
        from shatterproof.core.slices.columns import with_twins_apart

        taken = _distinct(table, {**flags, "group": self.group})
        by = [table.resolve(name) for name in split_names(self.by) or ()]
        ignored, named = (
            {*map(table.resolve, split_names(self.ignore) or ())},
            split_names(self.features),
        )
        if named == []:
            raise InputError("--features names no column. Name some, or give --conditions 0.")
        groups = [] if self.group is None else [table.resolve(self.group)]
        left_out = ignored | {*(taken if named is None else groups)}
        offered = [
            name for name in map(table.resolve, named or table.names) if name not in left_out
        ]
        if named is not None:
            used = [name for name in taken if name not in groups]
            check_file(
                table,
                used,
                groups=groups,
                ignore=ignored,
                recurring=by,
                independent=self.independent,
            )
        forced, read = split_names(self.categorical) or (), [*offered, *by]
        X = table.features(read, categorical=forced) if read else None
        own = ("conditions", "independent", "spelling", "delta", "attempts", "look", "seed")
        return {
            "X": X and with_twins_apart(X, table.raw, offered, by, self.spelling),
            "by": by,
            "features": None if named is None and {*by} <= {*offered} else offered,
            "groups": table.column(groups[0], "category") if groups else None,
            **({} if self.min_share is None else {"min_share": self.min_share}),
            **{name: getattr(self, name) for name in (*own, "time_limit", "jobs")},
        }


def _distinct(table: "Table", flags: Mapping[str, str | None]) -> dict[str, str]:
    """The columns that some flags name, which must all differ."""
    owners: dict[str, str] = {}
    for flag, name in flags.items():
        if name is not None and owners.setdefault(table.resolve(name), flag) != flag:
            raise InputError(
                f"--{owners[table.resolve(name)]} and --{flag} both name the column "
                f"{quoted(name)}. Give two different ones."
            )
    return owners
