"""Which requests for a threshold make sense."""

import math
from numbers import Real

from shatterproof.core.losses.base import Loss
from shatterproof.core.rows.scored import check_delta
from shatterproof.core.sampling.base import Sampling
from shatterproof.core.shares import Purse
from shatterproof.data.labels import Labels
from shatterproof.errors import InputError, check_probability, quoted
from shatterproof.jobs.threshold.selective.evidence import least_accuracy
from shatterproof.jobs.threshold.threshold_targets import TITLES, Request


def check_request(
    request: Request,
    at: object,
    max_error: float | None,
    loss: Loss | None,
    sampling: Sampling,
    best: bool,
) -> None:
    """Refuse arguments that are out of range, or that do not go together."""
    Purse(check_delta(request.delta), request.attempts, request.look)
    if at is not None and not (isinstance(at, Real) and math.isfinite(at)):
        raise InputError(
            f"the threshold given with `at=` must be a finite number, not {quoted(at)}."
        )
    if not sampling.labels_every_row:
        raise InputError("a threshold needs a true label on every row. Give just those rows.")
    given: dict[str, object] = {**request.targets, "prevalence": request.prevalence}
    for name, share in given.items():
        if share is not None:
            check_probability(name, share)
    rate = "best" if best else "rate"
    if max_error is not None:
        least_accuracy(max_error)
        refuse_beside("max_error", given | {"at": at, rate: loss})
    elif loss is not None:
        refuse_beside(rate, given | {"at": at if best else None})
        _check_rate(loss, best, at)
    elif best or not set(request.targets) <= set(TITLES) or (at is None and not request.targets):
        raise InputError(
            "give a target (`precision=`, `recall=`, `fpr=` or `max_error=`), a rate to make "
            "`best=`, or a fixed threshold with `at=`."
        )
    if request.prevalence is None:
        return
    if request.targets and "precision" not in request.targets:
        raise InputError(
            "only precision depends on the prevalence. "
            "Add `precision=`, or leave out `prevalence=`."
        )
    if not sampling.independent_rows:
        raise InputError(
            f"a precision at another prevalence needs independent rows of equal weight, and these "
            f"are sampled as {sampling.__struct_config__.tag}. Leave out `prevalence=`."
        )


def refuse_beside(name: str, others: dict[str, object]) -> None:
    """Refuse the first of the `others` arguments that was given."""
    for other, value in others.items():
        if value is not None:
            raise InputError(f"`{other}=` does not go with `{name}=`. Leave one out.")


def check_classes(request: Request, labels: Labels, *, both: bool) -> None:
    """Recall is measured on positives alone, and the false-positive rate on negatives alone."""
    if both:
        labels.require_both()
    lacking = [name for name in request.targets if name not in request.measurable]
    if not lacking:
        return
    only, side = (
        (labels.positive, "positive") if request.positives else (labels.negative, "negative")
    )
    if lacking[0] == "precision":
        cure = "Precision needs rows of both. To accept a model's answers, see `max_error=`."
    else:
        cure = (
            f"It counts as {side}, and a {TITLES[lacking[0]]} needs rows of the other class. "
            "Add some, or say which label is positive with `positive=`."
        )
    raise InputError(
        f"column {quoted(labels.name)} has only one label value (one class), {quoted(only)}. {cure}"
    )


def _check_rate(loss: Loss, best: bool, at: object) -> None:
    if Labels not in loss.takes or loss.role != "predictions":
        raise InputError(
            f"the {loss.noun} is no rate of the rows that a threshold flags, so no threshold "
            "changes it. Use `audit` for it."
        )
    if not best and at is None:
        raise InputError(
            "`rate=` gives limits at a threshold fixed with `at=`. To choose one, use `best=`."
        )
    if best and (loss.better is None or loss.counts_by_label):
        raise InputError(
            f"the {loss.noun} only rises or only falls with the threshold, so none is best. Give a "
            "target such as `recall=` or `fpr=`, or a rate such as f1."
        )
