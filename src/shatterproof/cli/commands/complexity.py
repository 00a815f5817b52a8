from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from shatterproof.cli.inputs.points import PointOptions
from shatterproof.cli.inputs.set_file import ClassFeatures
from shatterproof.cli.options import ClassName, Delta, TimeLimit
from shatterproof.cli.output import Pictured
from shatterproof.cli.reading import Reading
from shatterproof.cli.registry import Question, command
from shatterproof.cli.trials import TrialOptions
from shatterproof.errors import InputError


@command(Question.RICHNESS, example="complexity points.csv --class halfspace", position=5)
def complexity(
    points: PointOptions,
    trials: TrialOptions,
    reading: Reading,
    output: Pictured,
    file: Annotated[
        Path | None, Argument(metavar="[FILE]", help="A table with a row for each point.")
    ] = None,
    hypothesis_class: ClassName = "stump",
    draws: Annotated[int, Option(help="Vectors of random signs to try.")] = 200,
    n: Annotated[
        int | None,
        Option("--n", metavar="N", help="In place of a table: Dudley's limit for any N rows."),
    ] = None,
    dim: ClassFeatures = None,
    functions: Annotated[
        Path | None,
        Option(metavar="FILE", help="In place of --class: a matrix with a row for each function."),
    ] = None,
    delta: Delta = 0.05,
    time_limit: TimeLimit = 60.0,
) -> None:
    """Measure how well a class can follow random signs on your rows: its Rademacher average.

    Exact up to 14 rows, and otherwise simulated with an interval. Leave a label column out with
    --ignore.
    """
    import shatterproof

    if (file is None) == (n is None and functions is None) or (file and dim is not None):
        raise InputError("give either a table, or --n N with --class, or --functions FILE.")
    if file is None:
        replace(reading, encoding=Reading.encoding, header=None).check_unused("--n or --functions")
        read = partial(
            shatterproof.read_functions, encoding=reading.encoding, header=reading.header
        )
        system = hypothesis_class if functions is None else read(functions)
        output.emit(shatterproof.entropy_integral(system, n, dim=dim, time_limit=time_limit))
        return
    result = shatterproof.complexity(
        points.read(file, reading),
        hypothesis_class,
        draws=draws,
        delta=delta,
        time_limit=time_limit,
        **asdict(trials),
    )
    output.emit(result)
