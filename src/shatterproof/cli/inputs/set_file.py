"""Reading the finite class of `dim` and `cover`."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from shatterproof.cli.reading import split_names
from shatterproof.errors import InputError

if TYPE_CHECKING:
    from shatterproof.finite.system import SetSystem
    from shatterproof.finite.valued.functions import Functions

_PANEL = "The class"

SetPath = Annotated[
    Path | None,
    Argument(metavar="[FILE]", help="Text, which may be gzip, or a .npy or .npz matrix."),
]

InPlaceOfFile = Annotated[
    str | None,
    Option("--class", metavar="NAME", help="In place of a file; see `shatterproof classes`."),
]

ClassFeatures = Annotated[int | None, Option(help="With --class: the number of features.")]

SetHeader = Annotated[
    bool | None,
    Option(
        "--header/--no-header",
        help="Whether a matrix or edge list starts with names. Default: found from the file.",
        show_default=False,
        rich_help_panel="Reading the file",
    ),
]


@dataclass(frozen=True)
class SetFile:
    """The option group of a command that reads a finite class."""

    format: Annotated[
        str | None,
        Option(
            metavar="sets|matrix|edges|dimacs",
            help="A line lists a member's points, is its row of values, or is an edge of a plain "
            "or a DIMACS graph. Default: sets, or matrix where the values need not be 0 and 1.",
            rich_help_panel=_PANEL,
        ),
    ] = None
    neighbourhood: Annotated[
        str,
        Option(
            metavar="closed|open",
            help="For a graph: whether a vertex is its own neighbour.",
            rich_help_panel=_PANEL,
        ),
    ] = "closed"
    separator: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="space, tab, comma or semicolon. Default: found from the file.",
            rich_help_panel=_PANEL,
        ),
    ] = None
    encoding: Annotated[str, Option(help="The file's text encoding.", rich_help_panel=_PANEL)] = (
        "utf-8"
    )
    header: SetHeader = None
    project: Annotated[
        list[str] | None,
        Option(metavar="A,B", help="Keep these points only.", rich_help_panel=_PANEL),
    ] = None
    loss: Annotated[
        list[str] | None,
        Option(
            metavar="A,B",
            help="Take the loss class when these points are labelled 1 and the rest 0.",
            rich_help_panel=_PANEL,
        ),
    ] = None

    def check_choice(self, path: Path | None, name: str | None) -> None:
        if (path is None) == (name is None):
            raise InputError("give either a FILE or --class NAME.")
        if name is not None and self != SetFile():
            raise InputError(
                "the options for reading a file do not go with --class. Leave them out."
            )

    def holds(self, path: Path) -> str | None:
        """What kind of numbers the file holds, if it may be read as a matrix."""
        from shatterproof.readers.functions import numeric_matrix

        if self.format not in (None, "matrix"):
            return None
        found = numeric_matrix(path, self.encoding, self.separator)
        return "values" if found == "whole" and self.format else found

    def read_any(self, path: Path) -> "SetSystem | Functions":
        return self.read_values(path) if self.holds(path) == "values" else self.read(path)

    def read_values(self, path: Path) -> "SetSystem | Functions":
        """The file as a matrix of any values, unless it is said to be something else."""
        from shatterproof.readers.functions import read_functions

        if self.format not in (None, "matrix"):
            return self.read(path)
        if self.loss is not None or self.neighbourhood != "closed":
            raise InputError("a matrix of values has no loss class and no neighbourhoods.")
        found = read_functions(
            path, encoding=self.encoding, separator=self.separator, header=self.header
        )
        return found if self.project is None else found.project(split_names(self.project) or ())

    def read(self, path: Path) -> "SetSystem":
        from shatterproof.readers.sets.sets import read_sets

        system = read_sets(
            path,
            format=self.format or "sets",
            neighbourhood=self.neighbourhood,
            encoding=self.encoding,
            separator=self.separator,
            header=self.header,
        )
        if self.project is not None:
            system = system.project(split_names(self.project) or ())
        if self.loss is not None:
            positives = set(system.project(split_names(self.loss) or ()).points)
            system = system.loss_class([point in positives for point in system.points])
        return system
