"""Audit a model or an outcome: its rate overall, by group, and in every sizeable slice."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from shatterproof.core.losses.base import Loss
from shatterproof.core.losses.given import GivenLoss, Outcome
from shatterproof.core.losses.rates import AUC, rate_named
from shatterproof.core.parts.dependence import check_across_parts
from shatterproof.core.parts.opening import check_in_parts, glimpsed, refuse_in_parts
from shatterproof.core.parts.study import PartedStudy
from shatterproof.core.result import warns
from shatterproof.core.rows.dependence import check_independent
from shatterproof.core.sampling.labelled import name_the_judge
from shatterproof.core.sampling.options import sampled
from shatterproof.core.shares import DEFAULT_DELTA, Purse
from shatterproof.core.slices.binned import RowValues
from shatterproof.core.slices.columns import offered_columns
from shatterproof.core.slices.lines import Direction
from shatterproof.core.slices.survey import check_search
from shatterproof.core.study import Study
from shatterproof.data.labels import Labels
from shatterproof.data.names import listing
from shatterproof.data.reading import Remembered
from shatterproof.data.spelling import counterparts, exact_key
from shatterproof.errors import InputError, check_choice, quoted
from shatterproof.jobs.audit.result import Audit, check_gate
from shatterproof.runtime.budget import DEFAULT_TIME_LIMIT, Budget

_DIRECTIONS: dict[str, tuple[Direction, ...]] = {
    "higher": ("higher",),
    "lower": ("lower",),
    "both": ("higher", "lower"),
}


@warns
def audit(
    X: Any,
    y: Any = None,
    predictions: Any = None,
    *,
    loss: Any = None,
    outcome: Any = None,
    range: tuple[float, float] | None = None,
    rate: str | Loss = "error",
    baseline: Any = None,
    direction: str | None = None,
    positive: Any = None,
    spelling: str | None = None,
    by: str | Sequence[str] = (),
    reference: Any = None,
    score: Any = None,
    conditions: int | None = None,
    min_share: float = 0.05,
    max_rate: float | None = None,
    min_rate: float | None = None,
    features: Sequence[str] | None = None,
    categorical: Sequence[str] = (),
    groups: Any = None,
    weights: Any = None,
    max_weight: float | None = None,
    judge: Any = None,
    sampling: Any = None,
    independent: bool = False,
    delta: float = DEFAULT_DELTA,
    attempts: int = 1,
    look: int | None = None,
    seed: int = 0,
    time_limit: float | None = DEFAULT_TIME_LIMIT,
    jobs: int | None = None,
    scheduler: Any = None,
) -> Audit:
    """Find where a model fails, or an outcome differs, and prove how far any slice can go.

    All the limits of the result hold together. A model must never have seen these rows.

    Args:
        X: The rows: numbers, dates, categories and missing cells. None if there are no columns.
        y: The true labels, of two classes or more.
        predictions: The model's predicted labels.
        loss: In place of `y` and `predictions`, a loss for each row.
        outcome: In their place, a value that is no model's loss, such as whether a customer left.
        range: The least and the most that `loss` or `outcome` can ever be. Values that are all 0
            or 1, or yes or no, need none.
        rate: The name of a rate, such as "error", "recall" or "f1", or a `Loss`.
        baseline: An old model's predictions, losses or scores. Every figure is then new less old.
        direction: Which slices to seek: "higher", "lower" or "both". The default is the worse
            ones, and both for an outcome.
        positive: The positive label. The default is true, yes, or 1 beside 0.
        spelling: "exact" if labels that look alike, such as c and C, are two; "loose" if one.
        by: Names of columns of `X`. Each of their values gets limits of its own.
        reference: A value of a column of `by`, which each of its other groups is set against.
        score: The model's scores, higher for positives, for limits on the AUC.
        conditions: The most conditions in a slice; with 0 there is no search. The default is 2,
            or 0 for a rate that is no mean over rows.
        min_share: The least share that a slice holds of the population that the rate is over.
        max_rate: The highest acceptable rate. `passed` says whether nothing can be above it.
        min_rate: The lowest acceptable rate, likewise.
        features: The columns that slices may use. The default is all of `X`.
        categorical: Columns of codes, to read as categories.
        groups: Each row's independent unit, such as its customer, where rows share one.
        weights: Each row's weight, for a weighted rate.
        max_weight: The most that a row can ever weigh.
        judge: A cheap judge's score of every row, or its labels beside `y`. The loss, outcome or
            label is then blank but for a random sample of the rows.
        sampling: A `Sampling` of your own, in place of `groups` and `weights`.
        independent: Your word that rows which look dependent are not.
        delta: The chance allowed for any of the limits to be wrong.
        attempts: The number of audits that were planned together, and share `delta`.
        look: The number of this look at a growing table, from 1.
        seed: Fixes the few rows that choose the cuts of slices.
        time_limit: Seconds for the search, or None. One that is cut short may have no ceiling.
        jobs: The number of threads. The default is all cores.
        scheduler: The address of a Dask cluster, whose workers count the rows. `X` is then the path
            of a folder of Parquet parts, and every column is given by its name.

    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> age = rng.integers(20, 70, 2000)
    >>> wrong = rng.random(2000) < np.where(age > 50, 0.5, 0.1)
    >>> audit({"age": age}, loss=wrong).slices[0].rule
    age > 50
    """
    budget, purse = Budget(time_limit, jobs), Purse(delta, attempts, look)
    given = {"y": y, "predictions": predictions, "score": score, "loss": loss, "outcome": outcome}
    measured = _loss_of(given, rate, range, positive, baseline)
    is_gated = (max_rate, min_rate) != (None, None)
    if scheduler is not None:
        refuse_in_parts(groups=groups, weights=weights, judge=judge, sampling=sampling, score=score)
    named = {"features": features, "by": by, "categorical": categorical}
    folder, X, given = glimpsed(scheduler, X, given | {"baseline": baseline}, named)
    offered = offered_columns(X, features, by, categorical, spelling, is_gated, folder)
    units = sampled(sampling, groups=groups, weights=weights, max_weight=max_weight, judge=judge)
    if score is not None and not units.sampling.labels_every_row:
        raise InputError("an AUC has no limit with `judge=`. Leave out that or `score=`.")
    try:
        study = Study.of(
            offered.table, measured, given, units, positive=positive, spelling=spelling, seed=seed
        )
    except InputError:
        name_the_judge(measured, given, units.sampling)
        raise
    if folder is not None:
        study = PartedStudy.over(study, folder, Remembered.of(study.table, ()))
    facts, seen = study.facts() | offered.facts(), study.seen.outcomes()
    if score is not None and measured.role != "score":
        ranked = AUC.observe(given, positive, study.spelling)
        assert isinstance(ranked.labels, Labels)
        facts |= {"roles": facts["roles"] | ranked.roles, "positive": ranked.labels.positive}
        seen.append(ranked.predicted)
    check_independent(
        study.table,
        seen,
        unit=study.design.draws.unit,
        recurring=offered.by,
        independent=independent,
    )
    result = Audit(
        **facts | {"warnings": facts["warnings"] + offered.warnings},
        max_rate=check_gate("max_rate", max_rate, study.loss),
        min_rate=check_gate("min_rate", min_rate, study.loss),
        conditions=_conditions(study, conditions, min_share, offered.features, is_gated),
        min_share=float(min_share),
        directions=_directions(direction, measured, max_rate, min_rate),
        independent=bool(independent),
        delta=purse.delta,
        attempts=purse.attempts,
        look=purse.look,
    )
    if folder is not None:
        check_in_parts(result)
        if not independent:
            check_across_parts(folder, study.table, result.roles.values(), offered.by)
    if not study.measure().n:
        raise InputError(
            f"the {measured.noun} is over the {measured.counts}, and the table has none. "
            'Check `positive=`, or use `rate="error"`.'
        )
    result = replace(result, references=_references(result, study, reference))
    result = result.searched(study, budget).counted_in(study)
    return replace(result, warnings=result.warnings + _restatements(result, study))


def _loss_of(given: dict[str, Any], rate: Any, span: Any, positive: Any, baseline: Any) -> Loss:
    present = {role for role, column in given.items() if column is not None}
    for kind in (GivenLoss, Outcome):
        if kind.role in present:
            if len(present) > 1 or rate != "error" or positive is not None:
                raise InputError(
                    f"`{kind.role}=` takes the place of labels and predictions. Leave those out, "
                    "with `rate=`, `positive=`, `score=`, and the other of `loss=` and `outcome=`."
                )
            return kind.within(span)
    if not present:
        raise InputError("give the labels and `predictions=`, or each row's `loss=` or `outcome=`.")
    if span is not None:
        raise InputError(
            "`range=` is that of `loss=` or `outcome=`. Leave it out with predictions."
        )
    loss = rate_named(rate)
    if baseline is not None and {"score", "predictions"} <= present:
        raise InputError("`baseline=` goes with `predictions=` or with `score=`. Leave one out.")
    return loss


def _directions(asked: str | None, loss: Loss, most: Any, least: Any) -> tuple[Direction, ...]:
    if loss.better == "higher" and most is not None:
        raise InputError(f"a higher {loss.noun} is better, so its gate is `min_rate=`.")
    if loss.better == "lower" and least is not None:
        raise InputError(f"a lower {loss.noun} is better, so its gate is `max_rate=`.")
    usual = {"lower": "higher", "higher": "lower", None: "both"}[loss.better]
    directions = _DIRECTIONS[check_choice("`direction=`", asked or usual, _DIRECTIONS)]
    for needed, gate in (("higher", most), ("lower", least)):
        if gate is not None and needed not in directions:
            raise InputError(
                f"this gate needs the slices that are {needed}. Leave out `direction=`."
            )
    return directions


def _conditions(
    study: Study, asked: Any, min_share: Any, features: tuple[str, ...], is_gated: bool
) -> int:
    check_search(2 if asked is None else asked, min_share)
    if not features or asked == 0:
        return 0
    if RowValues.of(study) is not None:
        return 2 if asked is None else int(asked)
    if asked is None and not is_gated:
        return 0
    if study.seen.judged is not None:
        raise InputError(
            "with `judge=` there is no search for slices, since a slice has too few true labels to "
            "pay for one. Give `conditions=0`, and name the groups that matter in `by=`."
        )
    raise InputError(
        "slices need a rate that is one mean over their rows, and this one is not. Give "
        "`conditions=0`, and name the groups that matter in `by=`."
    )


def _references(result: Audit, study: Study, reference: Any) -> dict[str, str]:
    """The columns of `by` that have this value, each with its own spelling of it."""
    if reference is None:
        return {}
    found, every = dict[str, str](), list[str]()
    for column in result.by_columns:
        values = {exact_key(x): x for x, _ in result.groups_of(study, column) if x is not None}
        every += values.values()
        (key,) = counterparts([reference], list(values), None, column)
        found |= {column: values[key]} if key in values else {}
    if not found:
        hint = f"Its values are {listing(every)}." if every else "Give `by=` too."
        raise InputError(f"`reference=` is {quoted(reference)}, which is no value of `by=`. {hint}")
    return found


def _restatements(result: Audit, study: Study) -> tuple[str, ...]:
    """A warning for a slice that seems to be the outcome under another name."""
    seen = RowValues.of(study) if result.slices and result.loss.better is None else None
    for line in result.slices if seen else ():
        assert seen is not None
        values, inside = (
            seen.facing(line.direction).values,
            line.region.contains(study.table)[seen.rows],
        )
        low, others = np.quantile(values[inside], 0.01), values[~inside]
        if np.mean(others < low) >= 0.9 and np.mean(values < low) >= 0.5 * (
            line.direction == "lower"
        ):
            return (
                f"the slice {line.rule} all but restates the outcome. If its columns were recorded "
                "with the outcome or after it, leave them out with `.drop()`.",
            )
    return ()
