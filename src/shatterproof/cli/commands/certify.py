"""`shatterproof certify`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from shatterproof.cli import options
from shatterproof.cli.inputs.dependence import check_file
from shatterproof.cli.output import NOT_CERTIFIED, Pictured, save_as_printed
from shatterproof.cli.reading import Reading, split_names
from shatterproof.cli.registry import Question, command
from shatterproof.errors import InputError, quoted

if TYPE_CHECKING:
    from shatterproof.readers.tables.tables import Table

_GUARDS = "Guards against being misled"
_OUTPUT = "Output"
_LOSS = "What counts as good"


def _aim(metavar: str, text: str) -> Any:
    return Option(metavar=metavar, help=text, rich_help_panel=_LOSS)


@command(Question.RULE, "certify loans.csv --label default --save rule.json")
def certify(
    output: Pictured,
    reading: Reading,
    file: Annotated[Path | None, Argument(metavar="FILE", help=options.TABLE_HELP)] = None,
    label: Annotated[str | None, Option(metavar="COL", help=options.LABEL_HELP)] = None,
    positive: options.Positive = None,
    spelling: options.SpellingName = None,
    features: options.FeatureNames = None,
    ignore: options.Ignore = None,
    categorical: options.Categorical = None,
    class_name: options.ClassName = "auto",
    choose: Annotated[
        int | None, Option(metavar="K", help="Search every K of the features, and pay for all.")
    ] = None,
    max_size: Annotated[
        int | None, Option(metavar="N", help="For auto: at most this many cuts or terms.")
    ] = None,
    monotone: Annotated[
        list[str] | None,
        Option(
            metavar="A:up,B:down",
            help="A higher value of A may only raise the answer, and one of B only lower it.",
        ),
    ] = None,
    miss_cost: Annotated[
        float | None, _aim("C", "A missed positive costs C, and a false alarm 1.")
    ] = None,
    recall: Annotated[
        float | None, _aim("R", "Certify a recall of at least R, with the fewest false alarms.")
    ] = None,
    precision: Annotated[
        float | None, _aim("P", "Certify a precision of at least P, with the most recall.")
    ] = None,
    fpr: Annotated[
        float | None, _aim("F", "Certify a false-positive rate of at most F, with the most recall.")
    ] = None,
    weight: Annotated[str | None, _aim("COL", "Multiply each row's loss by this column.")] = None,
    max_weight: Annotated[float | None, _aim("W", "The most that a row can ever weigh.")] = None,
    loss: Annotated[
        str, _aim("NAME", "error for labels; absolute or squared to predict a number.")
    ] = "error",
    value_range: Annotated[
        str | None,
        Option(
            "--range",
            metavar="LO,HI",
            help="The least and the most that the number can ever be.",
            rich_help_panel=_LOSS,
        ),
    ] = None,
    delta: options.Delta = 0.05,
    target: Annotated[
        float | None,
        Option(metavar="E", help="Exit with 1, and estimate the rows needed, unless loss <= E."),
    ] = None,
    bound: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="For a named class: anchored, ghost, finite, hypergeometric or rademacher.",
        ),
    ] = None,
    example: Annotated[
        str | None, Option(metavar="NAME", help="Use a bundled table: breast-cancer.")
    ] = None,
    group: Annotated[
        str | None,
        Option(
            metavar="COL",
            help="Rows that share this value are not independent. Each group counts the same.",
            rich_help_panel=_GUARDS,
        ),
    ] = None,
    independent: options.Independent = False,
    attempts: Annotated[
        int,
        Option(
            metavar="N",
            help="This is one of N analyses, all listed before looking; it gets delta/N. "
            "An analysis designed after seeing the rows needs fresh rows.",
            rich_help_panel=_GUARDS,
        ),
    ] = 1,
    look: options.Look = None,
    seed: options.Seed = 0,
    time_limit: options.TimeLimit = 60.0,
    jobs: options.Jobs = None,
    scheduler: options.Counting = None,
    save: options.Save = None,
    sql: Annotated[
        Path | None, Option(metavar="FILE", help="Write the rule as SQL.", rich_help_panel=_OUTPUT)
    ] = None,
    sql_dialect: options.SqlDialect = None,
    score_sql: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Write a scorecard's points, or a linear rule's sum, as SQL.",
            rich_help_panel=_OUTPUT,
        ),
    ] = None,
    python: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write the rule as Python.", rich_help_panel=_OUTPUT),
    ] = None,
) -> None:
    """Find the best simple rule on a labelled table, and prove a limit on its loss."""
    from shatterproof.data.labels import Labels
    from shatterproof.data.spelling import check_spelling
    from shatterproof.jobs.certify.certify import certify as run
    from shatterproof.jobs.certify.learners import hypothesis_class
    from shatterproof.jobs.certify.request import goal_of, is_capped, loss_of, outcomes_for
    from shatterproof.runtime.files import write_atomically

    dialect = options.dialect_of(sql_dialect, sql or score_sql)
    directions, family = _directions(split_names(monotone) or []), hypothesis_class(class_name)
    if score_sql and getattr(family, "style", None) not in ("scorecard", "linear"):
        raise InputError("--score-sql needs --class scorecard:K or linear:K.")
    symmetric = family.symmetric and not directions
    span = options.range_of(value_range)
    roles = [name for name in (group, weight) if name is not None]
    special: dict[str, Any] = {
        "--group": group,
        "--weight": weight,
        "--bound": bound,
        "--miss-cost": miss_cost,
    }
    special |= {"--recall": recall, "--precision": precision, "--fpr": fpr}
    special |= {"--loss": None if loss == "error" else loss}
    why_not = next((f"with {flag}" for flag, given in special.items() if given is not None), None)
    folder = reading.countable([file], scheduler, why_not, label, *roles) if file else None
    table, label, usual_positive = _table(reading, file, example, label, roles, scheduler, folder)
    weights = None if weight is None else table.amounts(weight)
    asked = loss_of(loss, span, miss_cost, weights, max_weight)
    goal = goal_of({"recall": recall, "precision": precision, "fpr": fpr}, asked)
    y, spelt = table.raw(label), check_spelling(spelling)
    capped = is_capped(loss, span, y)
    labels = outcomes_for(y, positive or usual_positive, spelt, asked, goal, symmetric)
    if isinstance(labels, Labels):
        labels.require_both()
    offered = split_names(features)
    if labels.name in map(table.resolve, offered or ()):
        raise InputError(f"the label {quoted(labels.name)} cannot be in --features too.")
    exclude = [label, *(split_names(ignore) or ()), *roles]
    if offered:
        # The columns that were not offered may still show that the rows share a source.
        groups = [] if group is None else [group]
        ignored = split_names(ignore) or ()
        check_file(table, [label], groups=groups, ignore=ignored, independent=independent)
    certificate = run(
        table.features(offered, exclude=exclude, categorical=split_names(categorical) or ()),
        y if capped else labels,
        class_name,
        spelling=spelling,
        independent=independent,
        delta=delta,
        choose=choose,
        groups=None if group is None else table.column(group, "category"),
        attempts=attempts,
        look=look,
        loss=loss,
        range=span,
        miss_cost=miss_cost,
        weights=weights,
        max_weight=max_weight,
        recall=recall,
        precision=precision,
        fpr=fpr,
        max_size=max_size,
        monotone={table.resolve(name): way for name, way in directions.items()},
        target=target,
        bound=bound,
        seed=seed,
        time_limit=time_limit,
        jobs=jobs,
        scheduler=folder,
    )
    if certificate.rule is None:
        output.emit(certificate)
        raise typer.Exit(NOT_CERTIFIED)
    if save:
        save_as_printed(certificate, save)
    output.emit(certificate)
    for path, scores in ((sql, False), (score_sql, True)):
        if path:
            from shatterproof.cli.inputs.exports import write_sql

            text = certificate.rule.to_sql(dialect, scores=scores)
            write_sql(path, text, dialect, table, certificate.rule.uses)
    if python:
        write_atomically(python, certificate.rule.to_python().encode() + b"\n")
    if certificate.target_met is False:
        raise typer.Exit(NOT_CERTIFIED)


def _directions(items: list[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for item in items:
        name, _, way = (part.strip() for part in item.rpartition(":"))
        if not name or way.lower() not in ("up", "down"):
            raise InputError(f"--monotone takes COLUMN:up or COLUMN:down, not {quoted(item)}.")
        if found.setdefault(name, way.lower()) != way.lower():
            raise InputError(f"--monotone gives {quoted(name)} both directions.")
    return found


def _table(
    reading: Reading,
    file: Path | None,
    example: str | None,
    label: str | None,
    roles: list[str],
    scheduler: str | None,
    folder: "Table | None",
) -> tuple["Table", str, str | None]:
    if example is not None and file is None and label is None:
        from shatterproof.readers.tables.examples import example_table

        reading.check_unused("--example")
        return example_table(example)
    if example is not None or file is None:
        raise InputError("give either a FILE with --label COL, or --example breast-cancer alone.")
    table = folder or reading.table(file, label, *roles, scheduler=scheduler)
    label = table.label if label is None else label
    if label is None:
        raise InputError("say which column holds the labels, with --label COL.")
    return table, label, None
