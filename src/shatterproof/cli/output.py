"""Where a result goes: standard output, and the files that were asked for."""

import shlex
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
from typer import Option

from shatterproof.cli import progress
from shatterproof.cli.destinations import check_outputs
from shatterproof.cli.flags import summary_with_flags, with_flags
from shatterproof.errors import InputError, quoted
from shatterproof.report.registry import summary_of
from shatterproof.report.terminal import as_text, harmless
from shatterproof.runtime.files import write_atomically

if TYPE_CHECKING:
    from shatterproof.core.claimed import Claimed
    from shatterproof.core.result import Result

NOT_CERTIFIED = 1

_PANEL = "Output"
_OUTPUT_OPTIONS = ("save", "csv", "sql", "score_sql", "python", "plot", "report")
_PROSE_KEYS = {"advice", "assumptions", "problems", "reason", "warnings"}
_PICTURE_SUFFIXES = (".png", ".svg", ".pdf")


@dataclass(frozen=True)
class Printed:
    """The option group of a command whose result is text."""

    json: Annotated[
        bool, Option("--json", help="Print JSON in place of text.", rich_help_panel=_PANEL)
    ] = False

    def emit(self, result: "Result") -> None:
        progress.finish()
        warn(result.warnings)
        if self.json:
            print(msgspec.json.format(msgspec.json.encode(_as_json(result))).decode())
        else:
            print(as_text(summary_with_flags(summary_of(result))))


@dataclass(frozen=True)
class Pictured(Printed):
    """The option group of a command whose result is a `Drawable`."""

    plot: Annotated[
        Path | None,
        Option(metavar="FILE", help="Draw to a .png, .svg or .pdf file.", rich_help_panel=_PANEL),
    ] = None
    report: Annotated[
        Path | None,
        Option(metavar="PAGE.html", help="Write a page to hand on.", rich_help_panel=_PANEL),
    ] = None

    def __post_init__(self) -> None:
        if self.plot is not None and self.plot.suffix.lower() not in _PICTURE_SUFFIXES:
            raise InputError(
                f"--plot {quoted(self.plot.name)} does not name a kind of picture. "
                "End it with .png, .svg or .pdf."
            )

    def emit(self, result: "Result") -> None:
        # Neither a closed pipe nor a full disk should cost the user the other output.
        try:
            self._write_files(result)
        finally:
            super().emit(result)

    def _write_files(self, result: "Result") -> None:
        if self.plot is not None:
            from shatterproof.core.result import Drawable
            from shatterproof.report.figures import image

            if not isinstance(result, Drawable):
                raise InputError("this result has no picture. Leave out --plot.")
            write_atomically(self.plot, image(result.plot(), self.plot.suffix[1:].lower()))
        if self.report is not None:
            from shatterproof.report.page import as_page

            page = as_page(
                result,
                shlex.join(["shatterproof", *sys.argv[1:]]),
                summary=summary_with_flags(summary_of(result)),
                warnings=[with_flags(warning) for warning in result.warnings],
            )
            write_atomically(self.report, page.encode())


def save_as_printed(result: "Claimed", path: Path) -> None:
    """Save a result with its warnings naming flags, as they were printed."""
    from shatterproof.saved.certificates import save

    save(replace(result, warnings=tuple(map(with_flags, result.warnings))), path)


def _as_json(result: "Result") -> dict[str, object]:
    shown = result.to_dict()
    for key in shown.keys() & _PROSE_KEYS:
        if isinstance(shown[key], str):
            shown[key] = with_flags(shown[key])
        elif isinstance(shown[key], list):
            shown[key] = [with_flags(text) for text in shown[key]]
    return shown


def warn(warnings: Iterable[str]) -> None:
    """Print warnings on standard error."""
    progress.clear()
    for warning in warnings:
        print(f"warning: {harmless(with_flags(warning))}", file=sys.stderr)


def check_paths(given: Mapping[str, object]) -> list[Path]:
    """Check and return a command's output paths. Each of its other paths is an input."""
    paths = {name: value for name, value in given.items() if isinstance(value, Path)}
    outputs = {f"--{name.replace('_', '-')}": paths.pop(name, None) for name in _OUTPUT_OPTIONS}
    listed = [x for value in given.values() if isinstance(value, list | tuple) for x in value]
    check_outputs(outputs, [*paths.values(), *(x for x in listed if isinstance(x, Path))])
    return [path for path in outputs.values() if path is not None]
