"""`shatterproof monitor`."""

import sys
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from shatterproof.cli import options
from shatterproof.cli.destinations import check_outputs
from shatterproof.cli.inputs.dependence import Dependence, check_file
from shatterproof.cli.inputs.logs import MissingScores, Watched
from shatterproof.cli.output import NOT_CERTIFIED, Pictured, save_as_printed, warn
from shatterproof.cli.reading import Reading, as_saved, split_names
from shatterproof.cli.registry import Question, command
from shatterproof.errors import InputError, quoted

if TYPE_CHECKING:
    from shatterproof.jobs.monitor.watch import Monitor
    from shatterproof.saved.monitor_state import Visit

_DAILY = "For a daily job"
_WAYS = "give --certificate, or --label with --prediction, or --loss, or --score."


@command(Question.SCORES, example="monitor served.csv --loss wrong --limit 0.2", position=5)
def monitor(
    file: options.TableFile,
    reading: Reading,
    output: Pictured,
    dependence: Dependence,
    certificate: Annotated[
        Path | None, Option(metavar="CERT", help="Watch this saved rule against its own limit.")
    ] = None,
    label: Annotated[str | None, Option(metavar="COL", help=options.LABEL_HELP)] = None,
    prediction: Annotated[
        str | None, Option(metavar="COL", help="The column with the predicted labels.")
    ] = None,
    loss: Annotated[str | None, Option(metavar="COL", help="A column of losses.")] = None,
    score: Annotated[
        str | None, Option(metavar="COL", help="A column of scores, where higher is better.")
    ] = None,
    missing: MissingScores = "error",
    limit: Annotated[
        float | None,
        Option(metavar="L", help="The highest acceptable rate; the lowest if higher is better."),
    ] = None,
    rate: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="What to watch, such as error, recall, fpr or f1. With --certificate, which of "
            "its limits, such as loss; recall and precision are then one minus the rate.",
        ),
    ] = None,
    range: options.ValueRange = None,
    positive: options.Positive = None,
    spelling: options.SpellingName = None,
    delta: options.Delta = 0.05,
    attempts: options.Attempts = 1,
    state: Annotated[
        Path | None,
        Option(
            metavar="STATE.json",
            help="Go on from this file if it exists, and keep the new state there.",
            rich_help_panel=_DAILY,
        ),
    ] = None,
    new_rows: Annotated[
        bool,
        Option(
            "--new-rows",
            help="The rows are new, although the file looks like an earlier one.",
            rich_help_panel=_DAILY,
        ),
    ] = False,
    scheduler: options.Counting = None,
    save: options.Save = None,
) -> None:
    """Watch rows in the order they arrived, and raise an alarm if a rate goes past its limit.

    Give --certificate; or --label, --prediction and --limit; or --loss or --score, and --limit.
    An evaluation log needs only --limit. You may look after every row. Exits with 1 on an alarm.
    """
    import shatterproof
    from shatterproof.jobs.monitor.monitor import checked_state
    from shatterproof.saved.monitor_state import Visit, file_mark, locked

    check_outputs({"--state": state}, [file, certificate])
    names = {"y": label, "predictions": prediction, "losses": loss, "groups": dependence.group}
    names |= {"score": score} if score else {}
    settings: dict[str, Any] = {
        "limit": limit,
        "rate": rate,
        "range": options.range_of(range),
        "positive": positive,
        "spelling": spelling,
        "delta": delta,
        "attempts": attempts,
    }
    with nullcontext() if state is None else locked(state):
        old = visit = result = None
        if state is not None:
            old = checked_state(shatterproof.load(state)) if state.exists() else None
            asked = [names, settings, reading, certificate and file_mark(certificate)]
            visit = Visit.of(file, reading.where or (), asked)
        if old is not None and visit is not None and not new_rows:
            result = _repeated(visit, old)
        is_new = result is None
        if result is None:
            saved = None if certificate is None else shatterproof.load(certificate)
            if old is not None and old.independent:
                dependence = replace(dependence, independent=True)
            given, questions = _columns(
                file, reading, dependence, names, saved, scheduler, settings, missing
            )
            visit = visit and visit.asking(questions, None if new_rows else old)
            if rate not in (None, "loss"):
                given.pop("weights", None)
            result = shatterproof.monitor(
                **settings | given,
                certificate=saved,
                independent=dependence.independent,
                resume=old,
            )
        if save is not None:
            save_as_printed(result, save)
        output.emit(result)
        # The state moves last, so that a run which failed can simply be run again.
        sys.stdout.flush()
        if state is not None and visit is not None and is_new:
            save_as_printed(visit.recorded(result, old), state)
    if result.alarm:
        raise typer.Exit(NOT_CERTIFIED)


def _repeated(visit: "Visit", old: "Monitor") -> "Monitor | None":
    """The state's own answer if it has counted this file, and None if the file is new."""
    if visit.stamp in old.runs:
        reason = (
            f"this state has already counted {quoted(visit.path.name)}, so it is left as it is."
        )
    elif (overlap := visit.overlap(old)) is None:
        visit.check_filter(old)
        return None
    elif old.alarm:
        reason = f"{overlap} This is the state's earlier alarm."
    else:
        raise InputError(overlap)
    warn([reason])
    return old.without_files()


def _columns(
    file: Path,
    reading: Reading,
    dependence: Dependence,
    names: dict[str, str | None],
    certificate: Any,
    scheduler: str | None,
    settings: dict[str, Any],
    missing: str,
) -> tuple[dict[str, Any], str | None]:
    """The arguments that the file holds, once it is checked, and a digest of a log's questions."""
    from shatterproof.core.losses.given import GivenScore
    from shatterproof.jobs.monitor.promise import rule_of

    names = dict(names)
    score, ignore = names.pop("score", None), split_names(dependence.ignore) or []
    label, prediction, loss = names["y"], names["predictions"], names["losses"]
    rule = rule_of(certificate)
    if rule is not None:
        if prediction or loss or score:
            raise InputError(
                "this certificate's rule predicts. Leave out --prediction, --loss and --score."
            )
        needed = certificate.columns()
        roles = {role: name for role, name in needed.roles.items() if role != "score"}
        names = names | {role: names.get(role) or name for role, name in roles.items()}
        reading = reading.as_certified(needed.notation)
    elif sum(map(bool, (prediction, loss, score))) > 1 or (label and not prediction):
        raise InputError(_WAYS)
    elif score and (certificate or settings["rate"]):
        raise InputError("--score is a rate of its own. Leave out --certificate and --rate.")
    uses = {} if rule is None else rule.uses
    table = reading.table(
        file,
        *names.values(),
        score,
        *uses,
        only=dependence.independent,
        scoring=rule is None,
        scheduler=scheduler,
    )
    table = as_saved(table, None if rule is None else certificate)
    labelled, own = bool(rule or prediction), dict[str, Any]()
    if not (labelled or loss or score or (table.log and not certificate and not settings["rate"])):
        raise InputError(_WAYS)
    watched = Watched(table, loss, score, settings["range"]).by_item(
        [*names.values(), *uses, *ignore],
        missing=missing,
        labelled=labelled,
        steady=not certificate,
    )
    table, names["losses"] = watched.table, watched.loss or watched.score
    if watched.score:
        own = {"rate": GivenScore.within(watched.range), "range": None}
    elif not certificate:
        own = {"range": watched.range}
    read = {role: name for role, name in names.items() if name is not None}
    if label and prediction and table.resolve(label) == table.resolve(prediction):
        raise InputError("--label and --prediction name the same column. Give two different ones.")
    given: dict[str, Any] = {
        role: table.column(name, "category") if role == "groups" else table.raw(name)
        for role, name in read.items()
    }
    check_file(
        table,
        [name for role, name in read.items() if role != "groups"],
        groups=[read["groups"]] if "groups" in read else [],
        ignore=ignore,
        independent=dependence.independent,
    )
    if "predictions_2" in given:
        given["predictions"] = [given.pop(role) for role in list(given) if "predictions" in role]
    return given | (own if rule is None else {"X": table.as_fitted(uses)}), watched.questions
