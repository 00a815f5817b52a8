"""`shatterproof effect`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from shatterproof.cli import options
from shatterproof.cli.inputs.surveys import Slicing
from shatterproof.cli.output import Pictured, save_as_printed
from shatterproof.cli.reading import Reading, split_names
from shatterproof.cli.registry import Question, command
from shatterproof.errors import InputError

_OUTPUT = "Output"


@command(
    Question.RULE,
    "effect trial.csv --outcome bought --treatment mailed --propensity 0.5 --cost 0.04",
    position=3,
)
def effect(
    slicing: Slicing,
    output: Pictured,
    reading: Reading,
    file: options.TableFile,
    outcome: Annotated[str, Option(metavar="COL", help="The column with each row's outcome.")],
    treatment: Annotated[str, Option(metavar="COL", help="The column with each row's arm.")],
    propensity: Annotated[
        str,
        Option(
            metavar="P|COL",
            help="The chance of treatment within the two arms, such as 0.5 or 1/3, or its column.",
        ),
    ],
    treated: Annotated[
        str | None, Option(metavar="VALUE", help="The treated arm. Default: true, yes or 1.")
    ] = None,
    control: Annotated[
        str | None, Option(metavar="VALUE", help="The control arm, if there are several others.")
    ] = None,
    value_range: options.ValueRange = None,
    cost: Annotated[
        float | None,
        Option(metavar="C", help="Find whom to treat, at this cost in units of the outcome."),
    ] = None,
    lower_is_better: Annotated[
        bool, Option("--lower-is-better", help="The rule should lower the outcome.")
    ] = False,
    class_name: Annotated[
        str | None,
        Option(
            "--class", metavar="tree:D", help="Search these rules exactly. Default: small ones."
        ),
    ] = None,
    scheduler: options.Counting = None,
    save: options.Save = None,
    sql: Annotated[
        Path | None, Option(metavar="FILE", help="Write the rule as SQL.", rich_help_panel=_OUTPUT)
    ] = None,
    sql_dialect: options.SqlDialect = None,
    python: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write the rule as Python.", rich_help_panel=_OUTPUT),
    ] = None,
) -> None:
    """Find for whom a treatment works, and whom to treat, from a randomized experiment.

    Offer only columns that were measured before the treatment. All the limits hold together.
    """
    from shatterproof.jobs.effect.effect import effect as run
    from shatterproof.runtime.files import write_atomically

    dialect = options.dialect_of(sql_dialect, sql)
    if (sql or python) and cost is None:
        raise InputError("--sql and --python write the rule for whom to treat. Give --cost too.")
    chance = _number(propensity)
    column = propensity if chance is None else None
    flags = {"outcome": outcome, "treatment": treatment, "propensity": column}
    named = (*flags.values(), *(split_names(slicing.by) or ()))
    folder = None if scheduler is None else reading.parted(file, scheduler, *named)
    table = folder or reading.table(file, *flags.values(), slicing.group)
    result = run(
        **slicing.arguments(table, flags),
        outcome=table.raw(outcome),
        treatment=table.raw(treatment),
        propensity=chance if column is None else table.raw(column),
        treated=treated,
        control=control,
        range=options.range_of(value_range),
        cost=cost,
        lower_is_better=lower_is_better,
        hypothesis_class=class_name,
        scheduler=folder,
    )
    if save:
        save_as_printed(result, save)
    output.emit(result)
    if sql and result.rule:
        from shatterproof.cli.inputs.exports import write_sql

        write_sql(sql, result.rule.to_sql(dialect), dialect, table, result.rule.uses)
    if python and result.rule:
        write_atomically(python, result.rule.to_python().encode() + b"\n")


def _number(text: str) -> float | None:
    above, slash, below = text.partition("/")
    try:
        return float(above) / float(below if slash else 1)
    except (ValueError, ZeroDivisionError):
        return None
