"""How many rows do I need?"""

import math
from dataclasses import replace
from numbers import Real

from shatterproof.classes.base import HypothesisClass
from shatterproof.core.result import warns_without_blas
from shatterproof.errors import InputError, check_choice, check_count, check_seed, quoted
from shatterproof.jobs.certify.advice import rows_needed
from shatterproof.jobs.certify.in_class import InClass
from shatterproof.jobs.certify.learner import Learner
from shatterproof.jobs.certify.learners import Named, learner_for
from shatterproof.runtime.budget import Budget
from shatterproof.theorems.planning.interval_law import IntervalLaw
from shatterproof.theory.planning.methods import (
    BOUNDS,
    LEAST_DELTA,
    LEAST_EPSILON,
    methods_for,
)
from shatterproof.theory.planning.paired import PairedPlan, paired_plan
from shatterproof.theory.planning.power import rows_for_power
from shatterproof.theory.planning.result import ASSUMPTIONS, Plan
from shatterproof.theory.planning.solving import checked, solved, with_larger_n, with_witness
from shatterproof.theory.planning.steps import worked_steps

GOALS = ("uniform", "excess", "realizable")
TIME_LIMIT = 60.0
MOST_ROWS = 10**30

_NUMERIC = "the features are numbers, with none missing"
_AS_EXPECTED = "the rule found errs on no more than the expected share of rows"
_AS_GOOD = "some member's true error is at most the error rate, and the search finds the best"
_FOUND = (
    "some linear rule or cut has a true error of at most the error rate, labels are least certain "
    "near its boundary, and the pilot learns it at the usual pace for this many features"
)
_LEAST_POWER = 0.01
_INFINITE = "the VC dimension is infinite, so no n suffices"
# When delta is the unknown, the simulation is sized to resolve a chance of this much.
_RESOLUTION = 0.01


@warns_without_blas
def plan(
    hypothesis_class: Named | None = None,
    *,
    epsilon: float | None = None,
    delta: float | None = None,
    n: int | None = None,
    dim: int | None = None,
    goal: str = "uniform",
    bound: str = "best",
    check: int | None = None,
    compare: bool = False,
    explain: bool = False,
    error_rate: float | None = None,
    target: float | None = None,
    power: float | None = None,
    gap: float | None = None,
    disagree: float | None = None,
    seed: int = 0,
    time_limit: float | None = TIME_LIMIT,
    jobs: int | None = None,
) -> Plan | PairedPlan:
    """A number of rows that is sufficient, with chance 1 - delta, for a goal at accuracy epsilon.

    The goal ``uniform`` puts every member's training error within epsilon of its true error;
    ``excess`` puts the best member on the rows within epsilon of the best member; ``realizable``
    gives every member with no training errors a true error of at most epsilon.

    Give `epsilon` for n, `n` for epsilon, or both for delta, which is otherwise 0.05 by default.
    Give `error_rate` and `target` in their place for the rows that `certify` needs. With no
    class, give `disagree` and `gap` for the items that `compare` needs, or `disagree` and `n` for
    the least gap that it can show.

    Args:
        hypothesis_class: A name from `catalogue`, or a class object.
        epsilon: The accuracy wanted.
        delta: The chance allowed for the claim to be wrong.
        n: The rows at hand.
        dim: The number of features.
        goal: "uniform", "excess" or "realizable".
        bound: The name of one bound, or "best".
        check: A proposed number of rows to test.
        compare: Whether to list every bound.
        explain: Whether to give the worked steps.
        error_rate: The share of rows that the rule is expected to get wrong.
        target: The limit that `certify` should reach.
        power: The chance wanted of reaching `target`, if `error_rate` is the rule's true error.
            For a `gap`, it is the chance of proving that, and is 0.8 by default.
        gap: By how much one candidate's share of right answers is truly above another's.
        disagree: The share of items on which just one of those two is right.
        seed: Fixes any simulation.
        time_limit: The seconds allowed for simulations.
        jobs: The cores that simulations may use.

    >>> plan("threshold", epsilon=0.1, bound="textbook").n
    56684
    >>> found = plan("threshold", epsilon=0.1)
    >>> found.n, found.bound, found.fails_at
    (299, 'kuiper', 213)
    """
    if gap is not None or disagree is not None:
        others = (hypothesis_class, epsilon, dim, check, error_rate, target)
        changed = compare or explain or (goal, bound) != ("uniform", "best")
        if changed or any(given is not None for given in others):
            raise InputError(
                "`gap=` and `disagree=` plan a comparison, which has no class. Give only `n=`, "
                "`power=` and `delta=` with them."
            )
        delta = 0.05 if delta is None else _in_range("delta", delta, LEAST_DELTA)
        return paired_plan(gap, disagree, n, power, delta)
    if hypothesis_class is None:
        raise InputError("name a class, or give `gap=` and `disagree=` to plan a comparison.")
    learner = learner_for(hypothesis_class, dim)
    check_choice("goal", goal, GOALS)
    check_choice("bound", bound, ("best", *BOUNDS))
    seed, budget = check_seed(seed), Budget(time_limit, jobs)
    delta = None if delta is None else _in_range("delta", delta, LEAST_DELTA)
    if power is not None and None in (error_rate, target):
        raise InputError(
            "`power=` is the chance of reaching a `target=` at a true `error_rate=`. Give both."
        )
    if error_rate is not None or target is not None:
        given = (epsilon, n, check)
        if (
            given != (None, None, None)
            or compare
            or explain
            or (goal, bound) != ("uniform", "best")
        ):
            raise InputError(
                "an error rate and a target plan for the bound that `certify` uses, so leave out "
                "epsilon, n, goal, bound, check, compare and explain."
            )
        return _for_certificate(learner, error_rate, target, delta or 0.05, power)
    family = learner.charged
    if family is None:
        raise InputError(
            f"{learner.name} picks its class after seeing the rows, so it has no plan for an "
            "epsilon. Name a class such as tree:2, or give an error rate and a target."
        )
    check = None if check is None else check_count("check", check, 1, MOST_ROWS)
    unsolved = _question(family, goal, n, epsilon, delta, check, seed)
    if unsolved.reason:
        return unsolved
    share = (unsolved.delta or _RESOLUTION) / family.dim
    methods = methods_for(
        family, goal, lambda pieces, part: IntervalLaw(pieces, share * part, seed, budget)
    )
    if bound not in ("best", *(method.name for method in methods)):
        raise InputError(
            f"the bound {bound} does not cover the goal {goal} for the class {family.name}. "
            f"Use best, {', '.join(method.name for method in methods)}."
        )
    result, usable = solved(unsolved, methods, bound, compare)
    if check is not None:
        result = checked(result, usable, check)
    if result.reason is None:
        result = with_witness(with_larger_n(result, methods), budget)
    if explain:
        result = replace(result, steps=tuple(worked_steps(result, methods)))
    return result


def _question(
    family: HypothesisClass,
    goal: str,
    n: int | None,
    epsilon: float | None,
    delta: float | None,
    check: int | None,
    seed: int,
) -> Plan:
    """The plan with its unknown still None."""
    if n is None and epsilon is None:
        raise InputError("give epsilon, such as 0.05; or n; or an error rate and a target.")
    if n is not None and (check is not None or None not in (epsilon, delta)):
        raise InputError(
            "n is for finding epsilon or delta, so leave one of those out. "
            "To test a proposed number of rows, give it as check in place of n."
        )
    solved_for = "n" if n is None else "epsilon" if epsilon is None else "delta"
    dimension = None if _is_infinite(family) else family.dimension()
    return Plan(
        hypothesis_class=family.name,
        dim=family.dim,
        goal=goal,
        solved_for=solved_for,
        n=None if n is None else check_count("n", n, 1, MOST_ROWS),
        epsilon=None if epsilon is None else _in_range("epsilon", epsilon, LEAST_EPSILON),
        delta=None if solved_for == "delta" else delta or 0.05,
        bound=None,
        reason=None if dimension else _INFINITE,
        vc_dimension=dimension.value if dimension else None,
        vc_dimension_exact=dimension.exact if dimension else None,
        seed=seed,
        assumptions=(*ASSUMPTIONS, *_assumed_of(family)),
        _learner=InClass(family, family),
    )


def _assumed_of(family: HypothesisClass) -> tuple[str, ...]:
    return (*(() if family.traits.any_columns else (_NUMERIC,)), *family.assumptions)


def _is_infinite(family: HypothesisClass) -> bool:
    return family.traits.infinite or family.dimension().value == math.inf


def _for_certificate(
    learner: Learner,
    error_rate: float | None,
    target: float | None,
    delta: float,
    power: float | None,
) -> Plan:
    if error_rate is None or target is None:
        raise InputError("give both an error rate and a target, such as 0.1 and 0.15.")
    error_rate, target = (
        _in_range("the error rate", error_rate, 0),
        _in_range("target", target, LEAST_EPSILON),
    )
    family = learner.charged
    infinite = family is not None and _is_infinite(family)
    n = chance = None
    if power is not None:
        power = _in_range("power", power, _LEAST_POWER)
    if not infinite and power is None:
        n = rows_needed(learner, error_rate, target, delta)
    elif not infinite and power is not None:
        n, chance = rows_for_power(learner, error_rate, target, delta, power) or (None, None)
    reason = _INFINITE if infinite else "the target is too close to the error rate"
    if error_rate >= target:
        reason = "the target must be above the error rate"
    return Plan(
        hypothesis_class=learner.name,
        dim=learner.dim,
        goal="certify",
        n=n,
        epsilon=None,
        delta=delta,
        bound="certify" if n else None,
        reason=None if n else reason,
        error_rate=error_rate,
        target=target,
        power=power,
        pass_chance=chance,
        assumptions=(
            *ASSUMPTIONS,
            _AS_EXPECTED if power is None else _AS_GOOD if family else _FOUND,
            *(() if family is None else _assumed_of(family)),
        ),
        _learner=learner,
    )


def _in_range(name: str, value: object, least: float) -> float:
    if isinstance(value, Real) and not isinstance(value, bool) and least <= float(value) < 1:
        return float(value)
    shown = value if isinstance(value, Real) else quoted(value)
    raise InputError(f"{name} must be at least {least:g} and below 1, not {shown}.")
