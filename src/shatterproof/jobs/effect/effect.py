"""Analyse a randomized experiment: for whom the treatment works, and whom to treat."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

from shatterproof.core.losses.given import Outcome
from shatterproof.core.parts.dependence import check_across_parts
from shatterproof.core.parts.opening import check_in_parts, glimpsed, refuse_in_parts
from shatterproof.core.result import warns
from shatterproof.core.rows.dependence import check_independent
from shatterproof.core.rows.identifiers import is_time
from shatterproof.core.rows.observations import number_column
from shatterproof.core.sampling.options import sampled
from shatterproof.core.shares import DEFAULT_DELTA, Purse
from shatterproof.core.slices.columns import offered_columns
from shatterproof.core.slices.survey import check_search
from shatterproof.core.study import Study
from shatterproof.data.reading import Remembered
from shatterproof.errors import InputError, quoted
from shatterproof.jobs.effect.arms import REFUSAL_LEVEL, Arms
from shatterproof.jobs.effect.parted import PartedTrial, Trial
from shatterproof.jobs.effect.policy import trees_named
from shatterproof.jobs.effect.result import Effect
from shatterproof.jobs.effect.trial import RandomizedTrial
from shatterproof.runtime.budget import DEFAULT_TIME_LIMIT, Budget, Turn

_UNFINISHED = (
    "time ran out. The rule's limits hold, but a better rule may have been missed; raise "
    "`time_limit=`."
)


@warns
def effect(
    X: Any,
    outcome: Any,
    treatment: Any,
    *,
    propensity: Any,
    treated: Any = None,
    control: Any = None,
    range: tuple[float, float] | None = None,
    cost: float | None = None,
    lower_is_better: bool = False,
    hypothesis_class: str | None = None,
    by: str | Sequence[str] = (),
    conditions: int | None = None,
    min_share: float = 0.05,
    features: Sequence[str] | None = None,
    categorical: Sequence[str] = (),
    spelling: str | None = None,
    groups: Any = None,
    sampling: Any = None,
    independent: bool = False,
    delta: float = DEFAULT_DELTA,
    attempts: int = 1,
    look: int | None = None,
    seed: int = 0,
    time_limit: float | None = DEFAULT_TIME_LIMIT,
    jobs: int | None = None,
    scheduler: Any = None,
) -> Effect:
    """Find for whom a treatment works, and whom to treat, from one randomized experiment.

    All the limits of the result hold together.

    Args:
        X: What was known of each row before the treatment. None if there are no columns.
        outcome: Each row's outcome. None may be missing.
        treatment: The arm that each row was assigned to.
        propensity: The chance of treatment among the rows of the two arms: a number, or a column.
            Give a column if the arms were balanced within strata or blocks.
        treated: The treated arm's value. The default is true, yes or 1.
        control: The control arm's value. The rows of any third arm are left out.
        range: The least and the most that an outcome can ever be. Yes and no need none.
        cost: What treating a row costs, in units of the outcome. It asks for a rule, and may be 0.
        lower_is_better: Whether the rule should lower the outcome, as it should deaths.
        hypothesis_class: "stump" or "tree:D", for the exact best rule of that class. The default
            is a tree of depth up to 2 on a few likely cuts, which costs less to choose.
        by: Names of columns of `X`. Each of their values gets limits of its own.
        conditions: The most conditions in a slice; with 0 there is no search. The default is 2.
        min_share: The least share of the population that a slice holds.
        features: The columns that slices and the rule may use. The default is all of `X`.
        categorical: Columns of codes, to read as categories.
        spelling: "exact" if arms that look alike, such as c and C, are two; "loose" if one.
        groups: Each row's cluster, where whole clusters were assigned.
        sampling: A `Sampling` of your own that names the clusters, in place of `groups`.
        independent: Your word that rows which look dependent are not.
        delta: The chance allowed for any of the limits to be wrong.
        attempts: The number of analyses that were planned together, and share `delta`.
        look: The number of this look at a growing table, from 1.
        seed: Fixes the few rows that are left out, and how the arms are paired.
        time_limit: Seconds for the searches, or None. One that is cut short may have no ceiling.
        jobs: The number of threads. The default is all cores.
        scheduler: The address of a Dask cluster, whose workers count the rows. `X` is then the path
            of a folder of Parquet parts, and every column is given by its name.

    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> member, mailed = rng.random((2, 8000)) < 0.5
    >>> bought = rng.random(8000) < 0.1 + 0.3 * (member & mailed)
    >>> result = effect({"member": member}, bought, mailed, propensity=0.5, cost=0.15)
    >>> result.rule, result.beats_both
    (True if member is true, otherwise False, True)
    """
    budget, purse = Budget(time_limit, jobs), Purse(delta, attempts, look)
    conditions = 2 if conditions is None else conditions
    check_search(conditions, min_share)
    name = _class_for(cost, hypothesis_class, lower_is_better)
    if scheduler is not None:
        refuse_in_parts(groups=groups, sampling=sampling, hypothesis_class=name)
    columns = {"outcome": outcome, "treatment": treatment}
    columns |= {} if isinstance(propensity, Real | None) else {"propensity": propensity}
    named = {"features": features, "by": by, "categorical": categorical}
    folder, X, columns = glimpsed(scheduler, X, columns, named)
    outcome, treatment = columns["outcome"], columns["treatment"]
    propensity = columns.get("propensity", propensity)
    offered = offered_columns(X, features, by, categorical, spelling, folder=folder)
    units = sampled(sampling, groups=groups)
    if not units.sampling.weighs_units_equally:
        raise InputError(
            "an experiment's `sampling=` may only say which rows were assigned as one."
        )
    loss, given = Outcome.within(range), {"outcome": outcome}
    if lower_is_better:
        # It refuses grades in words.
        number_column(outcome, "outcome", lower_is_better=True)
    study = Study.of(offered.table, loss, given, units, spelling=spelling, seed=seed)
    arms = Arms.read(study.n, treatment, propensity, (treated, control), study.spelling)
    draws, paired = study.design.draws, folder is None and isinstance(arms.chance, float)
    glimpse = RandomizedTrial(**vars(study), arms=arms, features=offered.features, paired=paired)
    trial: Trial = glimpse
    if folder is not None:
        trial = PartedTrial.of_folder(glimpse, folder, Remembered.of(study.table, ()))
        sizes, chance = trial.totals.sizes.tolist(), trial.totals.mean_chance
        arms.check_count(sizes[1], sum(sizes), chance, REFUSAL_LEVEL)
    arms.check_units(draws.unit)
    held = trial.held
    # Clusters come first: they too differ between the arms, and must not be left out.
    seen = [study.seen.predicted, arms.are_treated]
    check_independent(study.table, seen, unit=draws.unit, independent=independent)
    # No slice uses a time stamp, but it shows a chance that was raised along the way.
    stamps = [x.name for x in study.table.columns if features is None and is_time(x)]
    compared = dict.fromkeys((*offered.features, *offered.by, *stamps))
    held.arms.check_random(held.table.select(compared), held.draws)
    if not 0 < held.arms.are_treated[held.counted].mean() < 1:
        raise InputError("one arm has too few rows to be compared with the other.")
    facts = trial.facts() | offered.facts()
    facts |= {
        "warnings": facts["warnings"] + offered.warnings,
        "roles": facts["roles"] | arms.roles,
    }
    result = Effect(
        **facts,
        treated=arms.treated,
        control=arms.control,
        other_arms=not arms.rows.all(),
        propensity=arms.chance if isinstance(arms.chance, float) else None,
        cost=None if cost is None else float(cost),
        lower_is_better=bool(lower_is_better),
        hypothesis_class=name,
        paired=paired,
        fitted=trial.is_fitted,
        apart=draws.unit is None,
        conditions=int(conditions) if offered.features else 0,
        min_share=float(min_share),
        directions=("higher", "lower"),
        independent=bool(independent),
        delta=purse.delta,
        attempts=purse.attempts,
        look=purse.look,
    )
    if folder is not None:
        check_in_parts(result)
        if not independent:
            check_across_parts(folder, study.table, [outcome.name, treatment.name])
    finished = True
    if cost is not None:
        seconds = budget.remaining() * (0.7 if result.conditions else 1)
        result, finished = result.with_rule(trial, Turn(budget, seconds, budget.jobs))
    result = result.searched(trial, budget)
    if not finished:
        result = replace(result, optimal=False, warnings=(*result.warnings, _UNFINISHED))
    return result.counted_in(trial)


def _class_for(cost: Any, name: str | None, lower_is_better: bool) -> str | None:
    if cost is None and (name is not None or lower_is_better):
        raise InputError(
            "`hypothesis_class=` and `lower_is_better=` describe a rule for whom to treat. Give "
            "`cost=` too, which may be 0."
        )
    if cost is not None and (
        isinstance(cost, bool) or not (isinstance(cost, Real) and 0 <= float(cost) <= 1e100)
    ):
        raise InputError(
            f"`cost=` must be a number from 0 up, in units of the outcome, not {quoted(cost)}."
        )
    return None if name is None or name == "auto" else trees_named(name).name
