"""`shatterproof compare`."""

from collections import Counter
from typing import Annotated, Any

from typer import Option

from shatterproof.cli import options
from shatterproof.cli.inputs.gating import Gating
from shatterproof.cli.inputs.logs import CandidateFiles, Contest
from shatterproof.cli.output import Pictured, save_as_printed
from shatterproof.cli.reading import Reading, split_names
from shatterproof.cli.registry import Question, command

_LONG = "For a table with a row for each run"
_RATE = "For predictions beside their labels"


@command(Question.SCORES, example="compare prompts.csv --baseline plain", position=4)
def compare(
    files: CandidateFiles,
    reading: Reading,
    output: Pictured,
    gating: Gating,
    columns: Annotated[
        list[str] | None, Option(metavar="A,B", help="The candidates. Default: all that can be.")
    ] = None,
    ignore: options.Ignore = None,
    item: Annotated[
        str | None,
        Option(metavar="A,B", help="The columns that name an item. Its runs are averaged."),
    ] = None,
    candidate: Annotated[
        str | None, Option(metavar="COL", help="The column of candidates.", rich_help_panel=_LONG)
    ] = None,
    score: Annotated[
        str | None, Option(metavar="COL", help="The column of scores.", rich_help_panel=_LONG)
    ] = None,
    baseline: Annotated[
        str | None, Option(metavar="NAME", help="Give each difference from this candidate.")
    ] = None,
    pairs: Annotated[bool, Option("--pairs", help="Give the difference of every pair.")] = False,
    lower_is_better: Annotated[
        bool, Option("--lower-is-better", help="The scores are losses.")
    ] = False,
    range: options.ValueRange = None,
    label: Annotated[
        str | None,
        Option(
            metavar="COL",
            help="The true labels. The candidates are then predictions.",
            rich_help_panel=_RATE,
        ),
    ] = None,
    rate: Annotated[
        str | None,
        Option(
            metavar="NAME", help=f"{options.RATE_HELP} Default: accuracy.", rich_help_panel=_RATE
        ),
    ] = None,
    positive: options.Positive = None,
    spelling: options.SpellingName = None,
    group: options.Group = None,
    independent: options.Independent = False,
    strata: Annotated[
        str | None,
        Option(metavar="COL", help="Each row's benchmark, for the equal-weight mean over those."),
    ] = None,
    weight: options.Weight = None,
    max_weight: options.MaxWeight = None,
    judge: options.JudgeColumn = None,
    missing: Annotated[
        str, Option(metavar="error|worst", help="Refuse a missing score, or count it as the worst.")
    ] = "error",
    delta: options.Delta = 0.05,
    attempts: options.Attempts = 1,
    look: options.Look = None,
    seed: options.Seed = 0,
    save: options.Save = None,
) -> None:
    """Pick the best of many models or prompts, with a limit that pays for the choice.

    The table has a row for each item and a column for each candidate, or else --item, --candidate
    and --score. If you may add items and run again, start with --look 1. With --baseline and
    --margin it is a gate, whose status is 0 on a pass and otherwise 1.

    A log of lm-evaluation-harness, Inspect or promptfoo names its own items, models and scores.
    """
    import shatterproof

    names, items = split_names(columns), split_names(item)
    parts = {"y": label, "groups": group, "strata": strata, "weights": weight, "judge": judge}
    asked = Contest(names, items, candidate, score, options.range_of(range), lower_is_better)
    table, asked = asked.read(
        files,
        reading,
        *parts.values(),
        *gating.columns(),
        ignore=ignore,
        blanks=bool(judge) or missing != "error",
        scoring=not label,
    )
    names, items, candidate, score, span, lower_is_better = asked
    left_out = {*map(table.resolve, split_names(ignore) or ())}
    if names is not None:
        names = [name for name in map(table.resolve, names) if name not in left_out]
    items = items and [*map(table.resolve, items)]
    candidate, score = (name and table.resolve(name) for name in (candidate, score))
    given = {role: table.raw(table.resolve(name)) for role, name in parts.items() if name}
    needed = {*(names or ()), *(items or ()), candidate, score}
    left_out |= {column.name for column in given.values()}
    if names or score:
        # A column that is not compared may share its name with another.
        left_out |= {name for name, times in Counter(table.names).items() if times > 1}
    kept = [name for name in table.names if name in needed or name not in left_out]
    policy: Any = missing
    result = shatterproof.compare(
        {name: table.raw(name) for name in kept},
        columns=names,
        item=items,
        candidate=candidate,
        score=score,
        baseline=baseline,
        pairs=pairs,
        lower_is_better=lower_is_better,
        range=span,
        y=given.get("y"),
        rate=rate,
        positive=positive,
        spelling=spelling,
        groups=None if group is None else table.column(group, "category"),
        independent=independent,
        strata=given.get("strata"),
        weights=given.get("weights"),
        max_weight=max_weight,
        judge=given.get("judge"),
        missing=policy,
        delta=delta,
        attempts=attempts,
        look=look,
        seed=seed,
        **gating.arguments(table),
    )
    if save is not None:
        save_as_printed(result, save)
    output.emit(result)
    gating.finish(result.verdict)
