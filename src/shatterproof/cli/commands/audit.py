"""`shatterproof audit`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from shatterproof.cli import options
from shatterproof.cli.inputs.logs import MissingScores, audited
from shatterproof.cli.inputs.surveys import Slicing
from shatterproof.cli.output import NOT_CERTIFIED, Pictured, save_as_printed
from shatterproof.cli.reading import Reading
from shatterproof.cli.registry import Question, command
from shatterproof.errors import InputError

if TYPE_CHECKING:
    from shatterproof.jobs.audit.result import Audit
    from shatterproof.readers.tables.tables import Table

_OUTPUT = "Output"


@command(
    Question.SCORES, "audit tested.csv --label default --prediction predicted --by sex", position=-1
)
def audit(
    slicing: Slicing,
    output: Pictured,
    reading: Reading,
    file: Annotated[Path | None, Argument(metavar="FILE", help=options.TABLE_HELP)] = None,
    label: Annotated[str | None, Option(metavar="COL", help=options.LABEL_HELP)] = None,
    prediction: Annotated[
        str | None, Option(metavar="COL", help="The column with the model's predicted labels.")
    ] = None,
    loss: Annotated[
        str | None, Option(metavar="COL", help="In place of those two, each row's loss.")
    ] = None,
    outcome: Annotated[
        str | None,
        Option(metavar="COL", help="In their place, a value that is no loss, such as churn."),
    ] = None,
    value_range: options.ValueRange = None,
    rate: Annotated[str, Option(metavar="NAME", help=options.RATE_HELP)] = "error",
    baseline: Annotated[
        str | None,
        Option(
            metavar="COL", help="The old model's predictions. Every figure is then new less old."
        ),
    ] = None,
    direction: Annotated[
        str | None,
        Option(
            metavar="higher|lower|both",
            help="Which slices to seek. Default: the worse ones, and both for an outcome.",
        ),
    ] = None,
    positive: options.Positive = None,
    reference: Annotated[
        str | None,
        Option(metavar="VALUE", help="Set each group of --by against this one, with ratios."),
    ] = None,
    score: Annotated[
        str | None,
        Option(
            metavar="COL",
            help="The model's scores, for limits on the AUC; or which score of a log.",
        ),
    ] = None,
    missing: MissingScores = "error",
    max_rate: Annotated[
        float | None,
        Option(metavar="R", help="Exit with 1 unless no group and no slice can be above R."),
    ] = None,
    min_rate: Annotated[
        float | None, Option(metavar="R", help="The same for below R, where higher is better.")
    ] = None,
    weight: options.Weight = None,
    max_weight: options.MaxWeight = None,
    judge: options.JudgeColumn = None,
    example: Annotated[
        str | None, Option(metavar="NAME", help="Audit a model of bundled data: digits.")
    ] = None,
    scheduler: options.Counting = None,
    save: options.Save = None,
    sql: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write a SQL column for each slice.", rich_help_panel=_OUTPUT),
    ] = None,
    sql_dialect: options.SqlDialect = None,
) -> None:
    """Find where a model fails, or an outcome differs, and prove how far any slice can go.

    A model must never have seen these rows. All the limits hold together.
    """
    from shatterproof.jobs.audit.audit import audit as run

    dialect = options.dialect_of(sql_dialect, sql)
    flags = {"label": label, "prediction": prediction, "loss": loss, "outcome": outcome}
    flags |= {"score": score, "baseline": baseline, "weight": weight, "judge": judge}
    usual: dict[str, Any] = {}
    span = options.range_of(value_range)
    if example is not None and file is None and not any([*flags.values(), scheduler]):
        from shatterproof.readers.model_examples import EXAMPLE_SHARE, audited_example

        reading.check_unused("--example")
        table, flags["label"], flags["prediction"] = audited_example(example)
        usual = {"min_share": EXAMPLE_SHARE}
    elif example is not None or file is None:
        raise InputError("give either a FILE and its columns, or --example digits.")
    else:
        table, flags, span = audited(file, reading, slicing, flags, span, missing, scheduler)
        if flags["outcome"] and not outcome and max_rate is None:
            direction = direction or "lower"
    names = {"label": "y", "prediction": "predictions", "weight": "weights"}
    columns: dict[str, Any] = {
        names.get(flag, flag): table.raw(name) for flag, name in flags.items() if name
    }
    result = run(
        **usual | slicing.arguments(table, flags) | columns,
        range=span,
        rate=rate,
        direction=direction,
        positive=positive,
        reference=reference,
        max_rate=max_rate,
        min_rate=min_rate,
        max_weight=max_weight,
        scheduler=scheduler and table,
    )
    if save:
        save_as_printed(result, save)
    output.emit(result)
    if sql:
        _write_sql(result, table, sql, dialect)
    if result.passed is False:
        raise typer.Exit(NOT_CERTIFIED)


def _write_sql(result: "Audit", table: "Table", path: Path, dialect: str) -> None:
    from shatterproof.cli.inputs.exports import write_sql

    uses = {name: kind for each in result.slices for name, kind in each.rule.uses.items()}
    columns = [
        f"{each.rule.to_sql(dialect)} AS slice_{number}"
        for number, each in enumerate(result.slices, 1)
    ]
    write_sql(path, ",\n".join(columns) or "NULL AS no_slice_is_listed", dialect, table, uses)
