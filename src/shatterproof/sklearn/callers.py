"""What a search, a cross-validation or a pipeline that is under way does not tell its estimator.

scikit-learn has no call that asks, so this reads the arguments of its functions on the stack.
"""

import dis
import inspect
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import pairwise
from types import FunctionType
from typing import Any

from sklearn import get_config
from sklearn.base import BaseEstimator
from sklearn.frozen import FrozenEstimator
from sklearn.utils import get_tags

from shatterproof.errors import InputError

_FITS = ("fit", "fit_transform", "fit_resample")


def refuse_withheld_groups() -> None:
    """Refuse a caller that keeps the fitted estimator, and gives its groups to the splitter alone.

    Cloning is the one thing that it does to an estimator before any work goes to another process.
    """
    if get_config()["enable_metadata_routing"]:
        return
    for function, names in _callers("sklearn.model_selection."):
        params = names.get("params") or {}
        if function == "cross_validate":
            grouped = names["return_estimator"] and names["groups"] is not None
            passed = {name.rpartition("__")[2] for name in params}
        elif function == "fit":
            grouped = (
                getattr(names.get("self"), "refit", False) and params.get("groups") is not None
            )
            passed = {name.rpartition("__")[2] for name in params if name != "groups"}
        else:
            continue
        if grouped and "groups" not in passed:
            raise InputError(
                "scikit-learn gives `groups=` to the splitter alone, so the rule would be "
                "certified as if its rows were independent. Call "
                "sklearn.set_config(enable_metadata_routing=True) first, or give the estimator "
                "`independent=True` if they are."
            )


def candidates_tried() -> int:
    """How many settings the searches that are now refitting their best one chose among."""
    count = 1
    for function, names in _callers("sklearn.model_selection."):
        if function == "fit" and "refit_start_time" in names:
            count *= len(names["all_candidate_params"])
    return count


def refuse_steps_that_saw_labels() -> None:
    """Refuse to end a pipeline in which an earlier step was fitted on the same labels."""
    for function, names in _callers("sklearn.pipeline"):
        earlier = getattr(names.get("self"), "steps", [])[:-1] if function == "fit" else []
        for step in _supervised(earlier):
            raise InputError(
                f"{type(step).__name__} was fitted on these rows' labels earlier in the pipeline, "
                "and the limit does not pay for that. Leave it out, use `choose=` to select "
                "features, or fit it on other rows and wrap it in a FrozenEstimator."
            )


def _supervised(part: Any) -> Iterator[Any]:
    """The estimators at any depth whose fit needs labels."""
    if isinstance(part, list | tuple):
        for each in part:
            yield from _supervised(each)
    elif _reads_labels(part):
        yield part
    elif isinstance(part, BaseEstimator) and not isinstance(part, FrozenEstimator):
        settings = part.get_params(deep=False)
        if not settings.get("prefit"):
            # A selector that scores features against the labels is not tagged as needing them.
            if hasattr(part, "score_func") or get_tags(part).target_tags.required:
                yield part
            yield from _supervised(list(settings.values()))


def _reads_labels(step: Any) -> bool:
    """Whether a step from elsewhere uses the labels that it is given. Few have the tag for that."""
    kinds = (kind for kind in type(step).__mro__ if not kind.__module__.startswith("sklearn."))
    methods = (inspect.unwrap(vars(kind)[x]) for kind in kinds for x in _FITS if x in vars(kind))
    return any(_uses_labels(method) for method in methods if inspect.isfunction(method))


def _uses_labels(fit: FunctionType) -> bool:
    """Whether it does more with its second argument than hand it to another `fit` of its own."""
    code, given = fit.__code__, inspect.getfullargspec(fit)
    label = given.args[2] if len(given.args) > 2 else given.varargs
    lines = defaultdict[int | None, list[object]](list)
    for step in dis.get_instructions(code):
        if "LOAD" in step.opname and "CONST" not in step.opname and step.positions:
            # One instruction may load two names.
            names = step.argval if isinstance(step.argval, tuple) else (step.argval,)
            lines[step.positions.lineno] += names
    return any(
        names.count(label) > sum(a in ("self", "super") and b in _FITS for a, b in pairwise(names))
        for names in lines.values()
        if label is not None
    )


def _callers(module: str) -> Iterator[tuple[str, Mapping[str, Any]]]:
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if frame.f_globals.get("__name__", "").startswith(module):
            yield frame.f_code.co_name, frame.f_locals
