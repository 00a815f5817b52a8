"""Which of many candidates is best on one set of items, and how good is it really?"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from shatterproof.core.losses.base import Loss
from shatterproof.core.losses.given import Given, GivenScore
from shatterproof.core.losses.rates import rate_named
from shatterproof.core.result import warns
from shatterproof.core.sampling.base import Sampled, Sampling
from shatterproof.core.sampling.options import sampled
from shatterproof.core.shares import Purse
from shatterproof.core.units import Measure
from shatterproof.data.frames import stored_column
from shatterproof.data.names import Names, listing
from shatterproof.data.spelling import check_spelling
from shatterproof.errors import InputError, check_choice, quoted, suggestion
from shatterproof.jobs.compare.advice import Hurdle, Separation, Shortfall, separation, shortfall
from shatterproof.jobs.compare.comparison import Comparison
from shatterproof.jobs.compare.evidence import beats
from shatterproof.jobs.compare.gate import check_margin
from shatterproof.jobs.compare.layout import Layout, Missing
from shatterproof.jobs.compare.parts import by_columns
from shatterproof.jobs.compare.reading import scorecard_of
from shatterproof.jobs.compare.scorecard import Scorecard
from shatterproof.theorems.candidates.best import Field

MOST_PAIRED = 200
_MOST_CHANGES = 20_000
_RIVALS_TRIED = 3


@warns
def compare(
    scores: Any,
    *,
    columns: Iterable[str] | None = None,
    item: str | Iterable[str] | None = None,
    candidate: str | None = None,
    score: str | None = None,
    baseline: str | None = None,
    margin: float | None = None,
    by: Any = None,
    pairs: bool = False,
    ranks: bool = False,
    lower_is_better: bool = False,
    range: tuple[float, float] | None = None,
    y: Any = None,
    rate: str | Loss | None = None,
    positive: object = None,
    spelling: str | None = None,
    groups: Any = None,
    independent: bool = False,
    strata: Any = None,
    weights: Any = None,
    max_weight: float | None = None,
    judge: Any = None,
    sampling: Sampling | Sampled | None = None,
    missing: Missing = "error",
    delta: float = 0.05,
    attempts: int = 1,
    look: int | None = None,
    seed: int = 0,
) -> Comparison:
    """The best of several candidates, with a limit on its score that pays for the choice.

    Args:
        scores: A table with a row for each item and a column for each candidate. With `item`,
            `candidate` and `score`, it has a row for each run of a candidate on an item.
        columns: The candidates of a wide table. By default every column that can be one is.
        item: The column, or the columns, that name the item. Runs of one item are averaged.
            Without it, each row is an item.
        candidate: The column of a long table that names the candidate.
        score: The column of a long table that holds the score.
        baseline: A candidate, to get limits on the difference of every other from it.
        margin: For a `verdict`: by how much every other candidate may be worse than the baseline.
        by: Columns of the table, or each row's value, to get the same in each part of the items.
        pairs: Whether to give limits on the difference of every pair.
        ranks: Whether to give an interval for each candidate's rank.
        lower_is_better: Whether the scores are losses. The limit is then `winner_upper`.
        range: The least and the most that a score can ever be. Needed unless all are 0 or 1.
        y: The true labels. The candidates' columns are then predictions, or scores for "auc".
        rate: What to compare them by: a name such as "f1", or a `Loss`. By default, accuracy.
        positive: The positive label.
        spelling: "exact" keeps labels such as c and C apart, and "loose" takes them for one.
        groups: Each row's group, where the items of a group are not independent.
        independent: Your word that rows which look dependent are not.
        strata: Each row's benchmark, for the equal-weight mean over just those.
        weights: Each row's weight, for a weighted mean.
        max_weight: The most that a row can ever weigh.
        judge: In a long table, a cheap judge's score of every run, or the name of that column.
            `score` is then blank but for a random sample of the items.
        sampling: A `Sampling` of your own, which is applied to the items.
        missing: "error" refuses a missing score, and "worst" counts it as the worst of the range.
        delta: The chance allowed for any of the claims to be wrong.
        attempts: The number of analyses, all listed before looking, that share delta.
        look: If you may add items and run again, the number of this run, from 1.
        seed: Fixes how items are dealt into blocks, for strata, AUC and balanced accuracy.

    >>> result = compare({"old": [1] * 600 + [0] * 400, "new": [1] * 630 + [0] * 370})
    >>> result.winner, result.contenders, round(result.winner_lower, 3)
    ('new', ('new',), 0.595)
    """
    purse, loss = Purse(delta, attempts, look), _loss(y, rate, range, missing, lower_is_better)
    if positive is not None and isinstance(loss, Given):
        raise InputError("`positive=` is for a rate's labels, and not for scores. Leave it out.")
    lower = bool(lower_is_better) or loss.better == "lower"
    keys = (None if name is None else str(name) for name in (candidate, score))
    layout = Layout(tuple(_names(item) or ()), next(keys), next(keys), missing)
    margin, parts = None if margin is None else check_margin(margin, loss), by_columns(scores, by)
    gated = margin is not None or bool(parts)
    _check_question(gated, baseline, pairs or ranks)
    judge = stored_column(scores, judge) if isinstance(judge, str) else judge
    drawn = sampled(
        sampling, groups=groups, weights=weights, max_weight=max_weight, strata=strata, judge=judge
    )
    card, left_out = scorecard_of(
        scores,
        layout,
        _names(columns),
        loss,
        # A column that comes with the sampling is never taken for a candidate.
        drawn._replace(columns={**drawn.columns, **parts}),
        independent=bool(independent),
        y=y,
        worst=loss.extent[lower],
        positive=positive,
        spelling=check_spelling(spelling),
        seed=seed,
    )
    card = card.split_by(parts)
    _check_size(card, gated, "`ranks=True`" if ranks else "`pairs=True`" if pairs else None)
    facts = card.facts()
    if card.filled:
        facts["warnings"] += (
            f"missing scores, {card.filled:,} in all, count as the worst possible.",
        )
    result = Comparison(
        delta=purse.delta,
        attempts=purse.attempts,
        look=purse.look,
        independent=bool(independent),
        ranking=_ranking(card, lower),
        baseline=None if baseline is None else _named(str(baseline), list(card.done)),
        pairs=bool(pairs or (ranks and baseline is not None)),
        margin=margin,
        splits=tuple(split for split, _ in card.splits),
        ranked=bool(ranks),
        lower_is_better=lower,
        layout=layout,
        left_out=left_out,
        **facts,
    )
    result = replace(result, rivals=_rivals(result, card)).counted_in(card)
    _check_pass(result, card)
    return replace(result, advice=_advice(result, card), needed=_needed(result, card))


def _check_question(gated: bool, baseline: str | None, of_all_pairs: bool) -> None:
    if gated and baseline is None:
        raise InputError("`margin=` and `by=` need the old candidate. Name it with `baseline=`.")
    if gated and of_all_pairs:
        raise InputError(
            "`margin=` and `by=` spend delta on the baseline. Leave out `pairs=True` and "
            "`ranks=True`, or ask for those in a run of their own."
        )


def _check_size(card: Scorecard, gated: bool, of_all_pairs: str | None) -> None:
    count = len(card.done)
    if of_all_pairs and count > MOST_PAIRED:
        raise InputError(
            f"{of_all_pairs} takes at most {MOST_PAIRED} candidates, not {count:,}. "
            "Give `baseline=` instead."
        )
    if gated and count == 1:
        raise InputError(
            f"{quoted(next(iter(card.done)))} is the only candidate. Give the scores of both the "
            "old one and the new."
        )
    changes = (count - 1) * sum(len(split.values) for split, _ in card.splits)
    if changes > _MOST_CHANGES:
        raise InputError(
            f"`by=` would give {changes:,} changes, and the limit is {_MOST_CHANGES:,}. Take "
            "fewer candidates, or a column with fewer values."
        )


def _check_pass(result: Comparison, card: Scorecard) -> None:
    """Refuse a pass that may come of items on which the baseline has no score, and so lost."""

    def passed(gated: Comparison) -> set[str]:
        return {one.name for one in gated.rulings if one.verdict == "pass"}

    if not passed(result) or (old := result.gate().baseline) not in card.unscored:
        return
    if passed(result) - passed(result.counted_in(card.at_best(old, lower=result.lower_is_better))):
        unrun = np.count_nonzero(card.unscored[old])
        raise InputError(
            f"the baseline {quoted(old)} has no score for {unrun:,} of the items. As the "
            "worst score, those could let a worse candidate pass. Score it on them, or leave them "
            "out for all. Where it really failed, write the worst score in."
        )


def _names(given: Any) -> list[str] | None:
    if given is None:
        return None
    return [*map(str, [given] if isinstance(given, str | int) else given)]


def _loss(y: Any, rate: str | Loss | None, span: Any, missing: str, lower: bool) -> Loss:
    check_choice("missing", missing, ("error", "worst"))
    if y is None and rate is None:
        return GivenScore.within(span)
    loss = rate_named("accuracy" if rate is None else rate)
    if not isinstance(loss, Given) and (span is not None or missing != "error"):
        raise InputError(
            "`range=` and `missing=` are for scores, and not for a rate's predictions."
        )
    if lower and loss.better == "higher":
        raise InputError(f"a higher {loss.noun} is better. Leave out `lower_is_better=True`.")
    return loss


def _named(baseline: str, names: Sequence[str]) -> str:
    index = Names(names)
    if baseline not in index:
        hint = suggestion(baseline, names) or f" The candidates are {listing(names)}."
        raise InputError(f"the baseline {quoted(baseline)} is not among the candidates.{hint}")
    return names[index.position(baseline)]


def _ranking(card: Scorecard, lower_is_better: bool) -> tuple[str, ...]:
    estimates = {}
    for name in card.done:
        if (estimate := card.rate(name).estimate) is None:
            raise InputError(
                f"{quoted(name)} has no {card.loss.noun}, for want of {card.loss.counts} to count, "
                "overall or in some stratum. Add items, or take another `rate=`."
            )
        estimates[name] = estimate if lower_is_better else -estimate
    return tuple(sorted(estimates, key=estimates.__getitem__))


def _rivals(result: Comparison, card: Scorecard) -> tuple[int, ...]:
    """For each candidate after the winner, a place whose holder rules it out, or else 0."""
    shares, names, setting = result.shares(), result.ranking, result.setting()
    if not shares.duels:
        return ()
    # Any rival may be tried, so a rough measure of how steady each lead is will do.
    values = np.array([card.terms_of[name][0].values for name in names], np.float32)
    values -= values[0].copy()
    values /= max(float(np.ptp(values)), 1e-30)
    products, means = values @ values.T, np.array([card.rate(name).estimate for name in names])
    squares, rivals = np.diag(products), []
    for place in range(1, len(names)):
        spread = np.maximum(squares[:place] + squares[place] - 2 * products[place, :place], 1e-9)
        strength = np.abs(means[:place] - means[place]) / np.sqrt(spread)
        tried = dict.fromkeys([0, *np.argsort(-strength, kind="stable")[:_RIVALS_TRIED].tolist()])
        leads = ((i, result.lead_of(card, i, place)) for i in tried)
        won = (i for i, x in leads if beats(x, len(names), shares.tests, setting, shares.duels))
        rivals.append(next(won, 0))
    return tuple(rivals)


def _advice(result: Comparison, card: Scorecard) -> Separation | None:
    if len(result.contenders) == 1 or result.is_gate:
        return None
    shares, (low, high) = replace(result, look=None).shares(), result.range
    if shares.in_field:
        level = float(Field(len(result.ranking), result.n, shares.duels).duel_level())
    elif shares.order:
        level = shares.order / (len(result.ranking) * (len(result.ranking) - 1))
    else:
        level = shares.difference or shares.duels / shares.tests
    runner_up = result.contenders[1]
    lead = result.lead_of(card, 0, result.ranking.index(runner_up))
    return separation(runner_up, lead, high - low, result.n, level, result.look)


def _needed(result: Comparison, card: Scorecard) -> Shortfall | None:
    """What would decide a gate: any one failure, or else the slowest pass."""
    if result.verdict != "undecided":
        return None
    gate, shares, (low, high) = result.gate(), replace(result, look=None).shares(), result.range

    def hurdle(column: str | None, value: str | None, change: Measure, *levels: float) -> Hurdle:
        room = gate.gain(change.estimate or 0.0) + (gate.margin or 0.0)
        return Hurdle(column, value, change, round(room / (high - low), 9) * (high - low), *levels)

    found = []
    for name in (one.name for one in result.rulings if one.verdict == "undecided"):
        overall = card.rate(name, gate.baseline)
        hurdles = [hurdle(None, None, overall, shares.worst, shares.difference)] + [
            hurdle(split.column, value, change, shares.floor, shares.parts_best / len(changes))
            for split, changes in zip(result.splits, card.changes(name, gate.baseline), strict=True)
            for value, change in zip(split.values, changes, strict=True)
        ]
        found.append(shortfall(name, hurdles, high - low, result.n, result.look))
    failing = [one for one in found if one.towards == "fail"]
    return (min if failing else max)(failing or found, key=lambda one: one.items or np.inf)
