import re
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

from typer import Option

from shatterproof.cli.inputs.points import PointOptions
from shatterproof.cli.options import Attempts, Delta, Group, Independent, Look, TableFile, TimeLimit
from shatterproof.cli.output import Pictured
from shatterproof.cli.reading import Reading
from shatterproof.cli.registry import Question, command
from shatterproof.cli.trials import TrialOptions
from shatterproof.errors import InputError, quoted


@command(Question.THEORY, example="discrepancy march.csv --against april.csv")
def discrepancy(
    file: TableFile,
    points: PointOptions,
    trials: TrialOptions,
    reading: Reading,
    output: Pictured,
    hypothesis_class: Annotated[
        str | None,
        Option(
            "--class",
            metavar="NAME",
            help="The class of regions. Default: anchored-box, or slices for two samples with "
            "categories, missing cells or over four columns.",
        ),
    ] = None,
    against: Annotated[
        Path | None, Option(metavar="FILE", help="A second sample, to set against the first.")
    ] = None,
    bounds: Annotated[
        str | None,
        Option(
            metavar="LOW:HIGH",
            help="The range of the uniform law, or one for each feature, such as 0:10,-1:1. "
            "Default: 0:1.",
        ),
    ] = None,
    permutations: Annotated[
        int | None,
        Option(help="With --against: shuffles for the p-value; 0 skips it. Default: up to 200."),
    ] = None,
    group: Group = None,
    independent: Independent = False,
    delta: Delta = 0.05,
    attempts: Attempts = 1,
    look: Look = None,
    time_limit: TimeLimit = 60.0,
) -> None:
    """Find where a sample differs most from the uniform law, or from a second sample.

    Alone, the classes are threshold, interval, anchored-box (the star discrepancy), box, and on two
    features ball and halfspace. With --against, any class that has a search.
    """
    import shatterproof

    if against is None:
        first, second = points.read(file, reading), None
    else:
        first, second = _with_group(points, group).read_both(file, against, reading)
    result = shatterproof.discrepancy(
        first,
        hypothesis_class,
        against=second,
        bounds=None if bounds is None else _pairs(bounds),
        permutations=permutations,
        groups=group,
        independent=independent,
        delta=delta,
        attempts=attempts,
        look=look,
        time_limit=time_limit,
        **asdict(trials),
    )
    output.emit(result)


def _with_group(points: PointOptions, group: str | None) -> PointOptions:
    """The same choice of columns, with that of the groups among them and read as categories."""
    if group is None:
        return points
    name = '"' + group.replace('"', '""') + '"'
    features = points.features and [*points.features, name]
    return replace(points, features=features, categorical=[*(points.categorical or ()), name])


def _pairs(text: str) -> list[float]:
    """Lows and highs in turn. With colons, a comma that might be a decimal mark is refused."""
    try:
        if ":" in text and any(pair.count(":") != 1 for pair in text.split(",")):
            raise ValueError(text)
        # As a float, a time in nanoseconds would lose its last digits.
        ends = [end.strip() for end in re.split("[:,]", text)]
        return [int(end) if re.fullmatch(r"[-+]?\d{1,19}", end) else float(end) for end in ends]
    except ValueError:
        raise InputError(
            f"--bounds takes LOW:HIGH, or one for each feature as in 0:10,-1:1, not {quoted(text)}."
        ) from None
