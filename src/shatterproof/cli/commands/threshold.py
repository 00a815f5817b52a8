from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from shatterproof.cli import options
from shatterproof.cli.inputs.dependence import Dependence
from shatterproof.cli.inputs.score_options import DirectionName, Prevalence, scores_and_labels
from shatterproof.cli.options import (
    Attempts,
    Delta,
    Label,
    Look,
    Positive,
    Save,
    Seed,
    SpellingName,
    TableFile,
)
from shatterproof.cli.output import NOT_CERTIFIED, Pictured, save_as_printed, warn
from shatterproof.cli.reading import Reading, split_names
from shatterproof.cli.registry import Question, command
from shatterproof.errors import InputError


@command(Question.SCORES, example="threshold scores.csv --score risk --label fraud --precision 0.8")
def threshold(
    file: TableFile,
    reading: Reading,
    output: Pictured,
    dependence: Dependence,
    score: Annotated[
        list[str],
        Option(metavar="COL", help="The column with the model's scores; for a cascade, several."),
    ],
    label: Label,
    precision: Annotated[
        float | None, Option(metavar="P", help="The least share of flagged rows that are positive.")
    ] = None,
    recall: Annotated[
        float | None, Option(metavar="R", help="The least share of positives that are flagged.")
    ] = None,
    fpr: Annotated[
        float | None, Option(metavar="F", help="The largest share of negatives that are flagged.")
    ] = None,
    at: Annotated[
        float | None, Option(metavar="T", help="Give exact limits for this threshold instead.")
    ] = None,
    rate: Annotated[
        str | None,
        Option(metavar="NAME", help="For --at: the rate to give limits on, such as f1 or npv."),
    ] = None,
    best: Annotated[
        str | None,
        Option(metavar="NAME", help="Choose the threshold that is best by a rate, such as f1."),
    ] = None,
    prediction: Annotated[
        list[str] | None,
        Option(metavar="COL", help="For --max-error: the model's answers, one for each --score."),
    ] = None,
    max_error: Annotated[
        float | None,
        Option(metavar="E", help="The largest share of accepted answers that are wrong."),
    ] = None,
    positive: Positive = None,
    spelling: SpellingName = None,
    direction: DirectionName = "higher",
    prevalence: Prevalence = None,
    delta: Delta = 0.05,
    seed: Seed = 0,
    look: Look = None,
    attempts: Attempts = 1,
    save: Save = None,
    sql: Annotated[
        Path | None, Option(metavar="FILE", help="Write the rule as SQL.", rich_help_panel="Output")
    ] = None,
    sql_dialect: options.SqlDialect = None,
) -> None:
    """Choose a threshold on scores with a proven precision, recall, false-positive rate or error.

    With --prediction and --max-error, the model answers where it is confident and passes the other
    rows on. Several scores and predictions make a cascade, cheapest first. With --best, the
    threshold is chosen after looking, and its limit pays for that.

    The scores must come from a model that never saw these rows. Several targets share delta.
    Exits with 1, and gives advice, when no threshold can be certified. If you may add rows and
    run again, start with --look 1.
    """
    import shatterproof
    from shatterproof.cli.inputs.cascades import stages

    dialect = options.dialect_of(sql_dialect, sql)
    way: Any = direction
    columns: tuple[Any, Any]
    group = dependence.group
    if prediction or max_error is not None:
        if not prediction or max_error is None:
            raise InputError("--max-error limits the error of a --prediction column. Give both.")
        table, scores, answers = stages(reading, file, score, prediction, label, group)
        columns, read = (scores, table.raw(label)), split_names([*score, *prediction]) or []
    elif len(set(score)) > 1:
        raise InputError(
            "several --score columns are a cascade, which needs --prediction and --max-error. To "
            "try each alone, run once for each, with their number as --attempts."
        )
    else:
        table, answers, read = reading.table(file, score[0], label, group), None, score[:1]
        columns = scores_and_labels(table, score[0], label, positive, spelling)
    dependence.check(table, *read, label)
    result = shatterproof.choose_threshold(
        *columns,
        predictions=answers,
        max_error=max_error,
        groups=dependence.groups(table),
        independent=dependence.independent,
        spelling=spelling,
        attempts=attempts,
        rate=rate,
        best=best,
        positive=positive,
        precision=precision,
        recall=recall,
        fpr=fpr,
        at=at,
        delta=delta,
        prevalence=prevalence,
        direction=way,
        seed=seed,
        look=look,
    )
    if save is not None and result.rule is not None:
        save_as_printed(result, save)
    output.emit(result)
    if result.rule is None:
        if save is not None or sql is not None:
            warn(["nothing was certified, so nothing was saved."])
        raise typer.Exit(NOT_CERTIFIED)
    if sql is not None:
        from shatterproof.cli.inputs.exports import write_sql

        write_sql(sql, result.rule.to_sql(dialect), dialect, table, result.rule.uses)
