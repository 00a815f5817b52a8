"""Has a rate of a deployed rule gone past its limit?"""

from numbers import Real
from typing import Any

from shatterproof.core.cascade import Cascade
from shatterproof.core.claimed import Claimed
from shatterproof.core.losses.base import Loss
from shatterproof.core.losses.given import GivenLoss
from shatterproof.core.losses.rates import rate_named
from shatterproof.core.result import warns
from shatterproof.core.rows.scored import check_delta
from shatterproof.core.sampling.base import ROWS, Sampled, Sampling
from shatterproof.core.sampling.stream import why_not_streamed
from shatterproof.core.shares import Purse
from shatterproof.core.verify import verify
from shatterproof.data.labels import Label
from shatterproof.data.ranges import UNIT, check_range
from shatterproof.data.raw import text_of
from shatterproof.data.spelling import check_spelling, exact_key
from shatterproof.errors import InputError, quoted
from shatterproof.jobs.monitor.evidence import is_floor
from shatterproof.jobs.monitor.promise import Promise, digest_of, rule_of
from shatterproof.jobs.monitor.settings import continued
from shatterproof.jobs.monitor.sources import Source, check_streamed
from shatterproof.jobs.monitor.watch import Monitor


@warns
def monitor(
    losses: Any = None,
    y: Any = None,
    *,
    limit: float | None = None,
    predictions: Any = None,
    certificate: Claimed | None = None,
    X: Any = None,
    weights: Any = None,
    rate: str | Loss | None = None,
    positive: Label | None = None,
    spelling: str | None = None,
    range: tuple[float, float] | None = None,
    groups: Any = None,
    sampling: Sampling | Sampled | None = None,
    independent: bool = False,
    delta: float = 0.05,
    attempts: int = 1,
    resume: Monitor | None = None,
) -> Monitor:
    """Watch rows in the order they arrived, with an alarm if a rate goes past its limit.

    You may look after every row and stop at any. Give later batches to the result's `update`.

    Args:
        losses: Each row's loss. With no rows at all, the monitor starts empty.
        y: Each row's label, for `predictions` or a `certificate`.
        limit: The highest acceptable rate, or the lowest where higher is better. By default it is
            the certificate's.
        predictions: The label that was predicted for each row.
        certificate: A certificate whose claim is watched. Its rule is applied to `X`.
        X: The columns that the certificate's rule reads, which may also be given first. Any table
            given here is checked for rows that depend on each other.
        weights: Each row's weight, if the certificate has weights.
        rate: A name such as "recall" or "f1", or a `Loss`. By default the error. With a
            certificate it picks a limit, such as "loss" or "fpr"; for "recall" and "precision",
            the loss and its limit are then one minus those.
        positive: The positive label, for a rate such as recall.
        spelling: "exact" or "loose": whether labels such as c and C are two classes or one.
        range: The least and the most that a loss can ever be. Needed unless all are 0 or 1.
        groups: Each row's group. A group's rows stand together, and count once the next begins.
        sampling: A `Sampling` that says which rows form one independent unit.
        independent: Your word that rows which look dependent are not.
        delta: The chance allowed for an alarm or a limit ever to be false.
        attempts: This is one of so many monitors, all listed beforehand; it gets delta/attempts.
        resume: A monitor with the same settings to go on from, such as one from `load`.

    >>> watch = monitor([0] * 95 + [1] * 5, limit=0.1)
    >>> watch.alarm
    False
    >>> watch.update([0, 1] * 50).alarm_row
    109
    """
    named = {"losses": losses, "y": y, "predictions": predictions, "X": X, "weights": weights}
    given = {role: column for role, column in named.items() if column is not None}
    if isinstance(sampling, Sampled):
        groups, sampling = sampling.columns.get("groups", groups), sampling.sampling
    fixed = certificate is not None or rate is not None
    if range is not None and (fixed or (y is not None and check_range(range) != UNIT)):
        raise InputError("`range=` is for a column of losses. This rate has its own: leave it out.")
    if certificate is None:
        loss = GivenLoss.within(range) if rate is None else rate_named(rate)
        source = Source(loss.is_share, {})
    else:
        promise, rule = Promise.of(certificate, rate), rule_of(certificate)
        if rule is not None and positive is not None:
            raise InputError("a certified rule has its own positive label. Leave out `positive=`.")
        loss, sampling = promise.loss, sampling or promise.sampling
        if isinstance(limit, Real) and resume is None:
            promise.check_own(float(limit), rate)
        own_limit = limit is None and sampling == promise.sampling
        limit = _limit_of(promise) if limit is None else limit
        source = Source(
            loss.is_share,
            {},
            None if rule is None else digest_of(rule.to_saved(), loss),
            promise.rate,
            certificate.delta if own_limit else None,
            isinstance(rule, Cascade),
        )
        spelling = spelling or certificate.spelling
        if rule is None and (own := getattr(certificate, "positive", None)) is not None:
            if positive is not None and exact_key(positive) != exact_key(own):
                raise InputError(
                    f"this certificate's positive label is {quoted(own)}. Leave out `positive=`."
                )
            positive = own
    check_streamed(loss)
    if isinstance(limit, bool) or not isinstance(limit, Real):
        wrong = "" if limit is None else f", not {quoted(limit)}"
        end = "lowest" if is_floor(loss) else "highest"
        what = loss.noun if rate is not None else "mean loss"
        raise InputError(f"give `limit=`, the {end} acceptable {what}, as a number{wrong}.")
    start = Monitor(
        n=0,
        delta=check_delta(delta),
        attempts=Purse(delta, attempts).attempts,
        limit=float(limit),
        range=(loss.extent.low, loss.extent.high),
        loss=loss,
        positive=None if positive is None else text_of(positive),
        spelling=check_spelling(spelling),
        independent=bool(independent),
        source=source,
        sampling=_checked(ROWS if sampling is None else sampling),
        _certificate=certificate,
    ).started()
    if resume is not None:
        start = continued(checked_state(resume), start.settled(given, groups), bool(given))
    return start.fed(given, groups)


def checked_state(state: object) -> Monitor:
    """Return `state` if it is a valid monitor."""
    if not isinstance(state, Monitor):
        raise InputError("the state to resume from is not that of a monitor.")
    if problems := verify(state).problems:
        raise InputError(f"the state to resume from is not valid: {problems[0]}")
    return state


def _limit_of(promise: Promise) -> float:
    if promise.limit is None:
        raise InputError(
            f"this certificate has no limit on the {promise.loss.noun}. Give `limit=`, or "
            "another `rate=`."
        )
    span = promise.loss.extent
    if promise.limit <= span.low if is_floor(promise.loss) else promise.limit >= span.high:
        raise InputError("this certificate's limit can never be exceeded. Give `limit=`.")
    return promise.limit


def _checked(sampling: object) -> Sampling:
    if not isinstance(sampling, Sampling):
        raise InputError(f"`sampling=` takes a Sampling, not {quoted(sampling)}.")
    if reason := why_not_streamed(sampling):
        raise InputError(f"a stream cannot take this sampling: {reason}. Use rows or `groups=`.")
    return sampling
