"""Options that mean the same in every command."""

import re
from decimal import Decimal
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from shatterproof.errors import InputError, quoted

TABLE_HELP = "A table, such as CSV, Parquet, xlsx or JSON Lines; or - for standard input."
LABEL_HELP = "The column with the true labels."

TableFile = Annotated[Path, Argument(metavar="FILE", help=TABLE_HELP)]
CertificateFile = Annotated[Path, Argument(metavar="CERT", help="A file written by --save.")]
Label = Annotated[str, Option("--label", metavar="COL", help=LABEL_HELP)]
Categorical = Annotated[
    list[str] | None,
    Option("--categorical", metavar="A,B", help="Columns of codes, to read as categories."),
]
Positive = Annotated[
    str | None,
    Option(
        "--positive", metavar="VALUE", help="The positive label. Default: true, yes, or 1 beside 0."
    ),
]
FeatureNames = Annotated[
    list[str] | None,
    Option("--features", metavar="A,B", help="The columns to use. Default: all but the label."),
]
Ignore = Annotated[
    list[str] | None, Option("--ignore", metavar="A,B", help="Columns to leave out.")
]
ClassName = Annotated[
    str, Option("--class", metavar="NAME", help="The class of rules; see `shatterproof classes`.")
]
Delta = Annotated[float, Option("--delta", help="The chance allowed for the claim to be wrong.")]
TimeLimit = Annotated[
    float | None,
    Option("--time-limit", metavar="SECONDS", help="Stop then, with what has been proved so far."),
]
Seed = Annotated[int, Option("--seed", help="Fixes every random choice. Pick it before looking.")]
Look = Annotated[
    int | None,
    Option(
        "--look",
        metavar="K",
        help="Number this look at a growing table, from 1, so that all looks hold together.",
    ),
]
Group = Annotated[
    str | None,
    Option(
        "--group",
        metavar="COL",
        help="The column that names the independent units, such as customers.",
    ),
]
ValueRange = Annotated[
    str | None,
    Option(
        "--range",
        metavar="LO,HI",
        help="The least and the most that a value can ever be. Needed unless all are 0 or 1.",
    ),
]
Attempts = Annotated[
    int,
    Option(
        "--attempts",
        metavar="N",
        help="This is one of N analyses, all listed before looking; it gets delta/N.",
    ),
]
Independent = Annotated[
    bool, Option("--independent", help="Your word that rows which look dependent are not.")
]
SpellingName = Annotated[
    str | None,
    Option(
        "--spelling",
        metavar="exact|loose",
        help="Whether labels that look alike, such as c and C, are two classes or one.",
    ),
]
RATE_HELP = (
    "error, accuracy, recall, precision, fpr, fnr, specificity, npv, selection, f1, "
    "balanced-accuracy, macro-f1 or auc."
)
RateName = Annotated[str | None, Option("--rate", metavar="NAME", help=RATE_HELP)]
Weight = Annotated[
    str | None, Option("--weight", metavar="COL", help="Each row's weight, for a weighted mean.")
]
MaxWeight = Annotated[
    float | None, Option("--max-weight", metavar="W", help="The most that a row can ever weigh.")
]
JudgeColumn = Annotated[
    str | None,
    Option(
        "--judge",
        metavar="COL",
        help="A cheap judge's score of every row, where only a random sample has a true one.",
    ),
]
Jobs = Annotated[int | None, Option("--jobs", help="Cores to use. Default: all.")]
Counting = Annotated[
    str | None,
    Option(
        "--scheduler",
        metavar="ADDRESS",
        help="Let the workers of this Dask cluster count a folder of Parquet parts.",
        rich_help_panel="Reading the table",
    ),
]
Save = Annotated[
    Path | None,
    Option(
        "--save", metavar="CERT.json", help="Save the certificate here.", rich_help_panel="Output"
    ),
]
SqlDialect = Annotated[
    str | None,
    Option(
        "--sql-dialect",
        metavar="NAME",
        help="For --sql: duckdb (the default), postgresql, sqlite or mysql.",
        rich_help_panel="Output",
    ),
]


def dialect_of(given: str | None, sql: Path | None) -> str:
    """The name of `--sql-dialect`, checked first so that a misspelt one costs no search."""
    from shatterproof.export.sql import dialect_named

    if given is None:
        return "duckdb"
    if sql is None:
        raise InputError("--sql-dialect needs --sql FILE, which says where to write the rule.")
    dialect_named(given)
    return given


def whole_number(option: str, text: str) -> int:
    """A count as people type it: 1000000, 1,000,000 or 1e6."""
    try:
        number = Decimal(re.sub(r",(?=\d{3}(?!\d))", "", text))
        if number.adjusted() < 30 and number == int(number):
            return int(number)
    except (ArithmeticError, ValueError):
        pass
    raise InputError(f"{option} must be a whole number, not {quoted(text)}.")


def range_of(text: str | None) -> tuple[float, float] | None:
    """The two numbers of `--range`."""
    if text is None:
        return None
    try:
        low, high = map(float, text.split(","))
    except ValueError:
        raise InputError(
            f"--range must be two numbers, such as 0,10, not {quoted(text)}."
        ) from None
    return low, high
