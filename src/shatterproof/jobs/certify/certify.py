"""Which simple rule is best on these rows, and how wrong can it be on new ones?"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from shatterproof.classes.monotone import check_monotone
from shatterproof.core.bound import Setting
from shatterproof.core.certified import data_hash
from shatterproof.core.losses.base import Loss
from shatterproof.core.losses.error import ERROR
from shatterproof.core.losses.weighted import weighed
from shatterproof.core.parts.dependence import check_across_parts
from shatterproof.core.parts.opening import glimpsed, refuse_in_parts
from shatterproof.core.result import warns
from shatterproof.core.rows.dependence import check_independent
from shatterproof.core.rule import Rule
from shatterproof.core.sampling.base import Sampled, Sampling
from shatterproof.core.sampling.options import sampled
from shatterproof.core.shares import DEFAULT_DELTA, Purse
from shatterproof.data.frames import as_column, as_features
from shatterproof.data.labels import Labels
from shatterproof.data.reading import Remembered
from shatterproof.data.spelling import check_spelling
from shatterproof.errors import InputError, check_count, check_seed
from shatterproof.jobs.certify.bands import counted_bands
from shatterproof.jobs.certify.cautions import rule_warnings
from shatterproof.jobs.certify.certificate import Certificate, unnamed
from shatterproof.jobs.certify.counts import counts_of
from shatterproof.jobs.certify.goals import OutOfReach, as_rate
from shatterproof.jobs.certify.in_parts import PartedCertificate, PartedSample
from shatterproof.jobs.certify.learner import Size
from shatterproof.jobs.certify.learners import Named, learner_for
from shatterproof.jobs.certify.request import (
    check_target,
    goal_of,
    is_capped,
    loss_of,
    outcomes_for,
)
from shatterproof.jobs.certify.task import prepare
from shatterproof.runtime.budget import DEFAULT_TIME_LIMIT, Budget

_ROWS_DRAWN = 3000


@warns
def certify(
    X: Any,
    y: Any,
    hypothesis_class: Named = "auto",
    *,
    delta: float = DEFAULT_DELTA,
    positive: Any = None,
    spelling: str | None = None,
    categorical: Sequence[str] = (),
    choose: int | None = None,
    groups: Any = None,
    independent: bool = False,
    sampling: Sampling | Sampled | None = None,
    attempts: int = 1,
    look: int | None = None,
    loss: str | Loss = "error",
    range: tuple[float, float] | None = None,
    miss_cost: float | None = None,
    weights: Any = None,
    max_weight: float | None = None,
    recall: float | None = None,
    precision: float | None = None,
    fpr: float | None = None,
    max_size: int | None = None,
    monotone: Mapping[str, str] | None = None,
    target: float | None = None,
    bound: str | None = None,
    seed: int = 0,
    time_limit: float | None = DEFAULT_TIME_LIMIT,
    jobs: int | None = None,
    scheduler: Any = None,
) -> Certificate:
    """The best rule of a class on the rows `X` with labels `y`, and a limit on its true loss.

    The limit `risk_upper` holds with probability 1 - `delta` if the rows are independent draws from
    the population to be predicted, and every argument was fixed before looking at them.

    Args:
        X: An array, a list of rows, or a pandas or Polars frame.
        y: The labels: two, several, or numbers with `loss`.
        hypothesis_class: A name from `catalogue`. "auto" is whichever tree, linear rule or
            scorecard has the best limit. "any:K" is positive if any of K conditions holds,
            "scorecard:K" gives points for K conditions, and "linear:K" adds up K terms.
        delta: The chance allowed for the limit to be wrong.
        positive: The positive label, set against all others. By default 1, true or yes.
        spelling: "exact" if labels that look alike, such as c and C, are two; "loose" if one.
        categorical: Columns to read as categories even though they hold numbers.
        choose: Search every subset of this many features, and pay for all the subsets.
        groups: For rows that are not independent, each row's group. Every row is used, and
            every group counts the same.
        independent: Your word that rows which look dependent are not.
        sampling: A `Sampling` of your own, which says what the independent units are.
        attempts: The number of analyses, all listed beforehand, that share `delta`.
        look: The number of this look at a growing table. Number every look, the first too, and
            all their limits hold together.
        loss: What a row costs: "error", "absolute" or "squared", or a `Loss` of your own.
        range: With a numeric loss, the least and the most that `y` can ever be.
        miss_cost: What a missed positive row costs, where a false alarm costs 1.
        weights: What each row's loss is multiplied by.
        max_weight: The most that a row can ever weigh.
        recall: Certify at least this recall, with as few false alarms as possible. The result's
            `rule` is None if that is out of reach, here and for the next two.
        precision: Certify at least this precision, with as high a recall as possible.
        fpr: Certify at most this false-positive rate, with as high a recall as possible.
        max_size: For "auto", the most cuts or terms that the rule may have.
        monotone: For some columns, "up" if a higher value may only move the answer towards the
            positive label or a higher number, or "down". For "auto" and the three kinds above.
        target: The mean loss to get below. The result says whether it did, or how many rows would.
        bound: "anchored", "ghost", "finite", "hypergeometric" or "rademacher", in place of the
            class's default. With `groups` or another loss, one of the first two.
        seed: Fixes the shuffle of "auto".
        time_limit: Seconds after which the best rule so far is certified. So does Ctrl-C.
        jobs: The number of threads; by default one a core.
        scheduler: The address of a Dask cluster, whose workers count the rows. `X` is then the path
            of a folder of Parquet parts, and every column is given by its name.

    >>> import numpy as np
    >>> x = np.random.default_rng(0).uniform(0, 100, 1000).round()
    >>> certificate = certify(x, x > 40, "stump")
    >>> certificate.rule, certificate.errors, round(certificate.risk_upper, 4)
    (True if x0 > 40, otherwise False, 0, 0.0107)
    """
    budget, purse = Budget(time_limit, jobs), Purse(delta, attempts, look)
    columns = {"y": y, "groups": groups, "weights": weights}
    folder, X, columns = glimpsed(scheduler, X, columns, {"categorical": categorical})
    y, groups, weights = columns.values()
    folder = None if folder is None or folder.is_whole else folder
    if folder is not None:
        refuse_in_parts(groups=groups, sampling=sampling, weights=weights, bound=bound)
        refuse_in_parts(loss=None if loss in ("error", ERROR) else loss, miss_cost=miss_cost)
        refuse_in_parts(recall=recall, precision=precision, fpr=fpr)
    weights = None if weights is None else as_column(weights, "weights")
    named, loss = loss, loss_of(loss, range, miss_cost, weights, max_weight)
    spelt, units = check_spelling(spelling), sampled(sampling, groups=groups)
    goal = goal_of({"recall": recall, "precision": precision, "fpr": fpr}, loss)
    target = check_target(target, loss)
    max_size = None if max_size is None else check_count("max_size", max_size, 1, 10**9)
    offered = as_features(X, categorical=categorical)
    kinds = {column.name: column.kind for column in offered.columns}
    ways = None if monotone is None else check_monotone(monotone, kinds) or None
    learner = learner_for(hypothesis_class, len(offered.columns) or None, choose, monotone=ways)
    if max_size is not None and learner.name != "auto":
        raise InputError("`max_size=` is for auto. A named class has its size in its name.")
    capped = is_capped(named, range, y)
    labels = weighed(outcomes_for(y, positive, spelt, loss, goal, learner.symmetric), weights, loss)
    task = prepare(offered, labels, check_seed(seed), independent=independent, folder=folder)
    n, sampling = offered.n, units.sampling
    if not sampling.weighs_units_equally:
        raise InputError("a rule needs a `sampling=` whose units all count the same.")
    sample = replace(task.sample, groups=units.design(n).draws.unit)
    check_independent(offered, [labels.truth], unit=sample.groups, independent=independent)
    plain = loss == ERROR and sampling.independent_rows
    learner = learner_for(hypothesis_class, learner.dim, choose, type(labels), plain, ways)
    task = task._replace(sample=sample, goal=goal, max_size=max_size)
    parts = None
    if folder is not None:
        if not independent:
            check_across_parts(folder, offered, [labels.name])
        parts = PartedSample(sample, folder, spelt, Remembered.of(offered, ()))
        sample = parts.pilot()
        task, offered, labels = task._replace(sample=sample), sample.features, sample.labels
        n = offered.n
    setting = Setting(
        n=n,
        dim=learner.dim,
        family=learner.charged,
        loss=loss,
        sampling=sampling,
        groups=None if sample.groups is None else sample.units,
    )
    sizes: tuple[Size, ...] = ()
    best, errors_lower, is_least, reach = None, 0, False, None
    for_rule, for_bands = learner.parted(purse.take())
    try:
        best, errors_lower, sizes, is_least = learner.learn(task, setting, for_rule, bound, budget)
    except OutOfReach as shortfall:
        assert goal is not None
        reach = as_rate(goal.rate, shortfall.share)
    region = best and best.region
    drawn = np.linspace(0, n - 1, min(n, _ROWS_DRAWN)).astype(np.int64)
    cautions = rule_warnings(region, task, loss)
    if parts is None or region is None:
        claims = () if best is None else (best.claim, *best.rates)
        counts = counts_of(region, sample, loss)
        counts |= {"claims": claims, "data_sha256": data_hash(offered, labels)}
    else:
        counts = parts.counts(region, setting, purse.total)
        errors_lower, sizes, is_least = 0, (), False
    certificate = (Certificate if parts is None else PartedCertificate)(
        **counts,
        delta=purse.delta,
        rule=None if region is None else Rule.of(region, offered, labels),
        label=labels.name,
        sampling=sampling,
        hypothesis_class=learner.name,
        dim=learner.dim,
        choose=None if choose is None else int(choose),
        errors_lower=errors_lower,
        optimal=is_least,
        attempts=purse.attempts,
        look=purse.look,
        spelling=spelt,
        independent=bool(independent),
        positive_from=labels.positive_from if isinstance(labels, Labels) else None,
        capped=capped,
        counters=sample.counters,
        mixed=task.mixed,
        loss=loss,
        goal=goal,
        within_reach=reach,
        max_size=max_size,
        monotone=ways,
        bands=() if best is None else counted_bands(best, sample, for_bands),
        seed=sample.seed,
        # Once the rows have decided which columns stay, the best member is no fixed rule.
        best_risk_lower=None if task.left_out or best is None else 0.0,
        target=target,
        tradeoff=sizes,
        warnings=(*task.warnings, *cautions, *_stopped(budget)),
        _unnamed=unnamed(learner),
        _sample=(offered.select(region.uses() if region else ()).take(drawn), labels.take(drawn)),
    ).completed()
    if target is None or certificate.target_met or best is None:
        return certificate
    return replace(certificate, rows_needed=certificate.rows_for(target))


def _stopped(budget: Budget) -> tuple[str, ...]:
    if not budget.stop[0]:
        return ()
    cause = "was interrupted" if budget.interrupted else "reached its time limit"
    return (f"the search {cause}. The certificate holds, but a better rule may exist.",)
