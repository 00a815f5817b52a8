"""The member of one class with the least loss on the rows, or the best that meets a goal."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from shatterproof.arrays import Floats, Ints
from shatterproof.classes.base import Constant, HypothesisClass, Region
from shatterproof.core.bound import Setting
from shatterproof.core.losses.base import Loss
from shatterproof.core.losses.error import ERROR
from shatterproof.core.losses.goals import SHORTFALLS
from shatterproof.data.labels import Labels
from shatterproof.errors import InputError, quoted
from shatterproof.jobs.certify import goals
from shatterproof.jobs.certify.bounds.any_loss import AnchoredMeans
from shatterproof.jobs.certify.bounds.base import Losses, RuleBound
from shatterproof.jobs.certify.bounds.choice import choose_bound
from shatterproof.jobs.certify.learner import Learner, Proposal, Selection
from shatterproof.jobs.certify.task import Task
from shatterproof.runtime.budget import Budget, Turn

_SEARCHES_FOR_A_GOAL = 13
_FIRST_TILTS = (0.0, 3.0, -3.0, 8.0, -8.0)
_STEPS = 2**20


@dataclass(frozen=True)
class InClass(Learner):
    """Searches `family`, which is `base` or else `base` on the best few of its features."""

    base: HypothesisClass
    family: HypothesisClass

    @property
    def dim(self) -> int:  # type: ignore[override]
        return self.family.dim

    @property
    def name(self) -> str:
        return self.base.name

    @property
    def symmetric(self) -> bool:
        return self.base.symmetric

    @property
    def takes_missing(self) -> bool:
        return self.family.on_any_columns().traits.any_columns

    @property
    def charged(self) -> HypothesisClass:
        return self.family

    def has(self, region: Region) -> bool:
        return self.family.has(region)

    def learn(
        self, task: Task, setting: Setting, delta: float, bound: str | None, budget: Budget
    ) -> Selection:
        paying = {}
        for loss, share in goals.shares(task.goal, setting.loss, delta, self.twentieths).items():
            paying[loss] = _bound_for(replace(setting, loss=loss), share, bound), share
            paying[loss][0].check_sample(task.sample)

        def certified(region: Region) -> Proposal:
            self._check_member(region, task)
            claims = []
            for loss, (each, share) in paying.items():
                chosen = replace(setting, loss=loss, region=region)
                evidence = each.gather(chosen, task.sample, budget)
                claims.append(each.claim_for(chosen, evidence, share))
            return goals.candidate(region, claims, task.goal)

        if task.goal is not None:
            return Selection(self._meeting_goal(task, certified, budget))
        weights = setting.loss.weights(_sides(task))
        plain = setting.loss == ERROR and task.sample.groups is None
        weights = weights if plain else _whole(weights, task)
        region, errors_lower, ended = self._heaviest(task, weights, budget)
        is_least = ended and not plain and _is_faithful(weights, setting.loss, task)
        return Selection(certified(region), errors_lower * plain, is_least=is_least)

    def fit(self, task: Task, budget: Budget) -> tuple[Region, int]:
        return self._heaviest(task, ERROR.weights(_sides(task)), budget)[:2]

    def typical_limit(self, setting: Setting, rate: float, delta: float) -> float:
        bound = choose_bound(setting, delta)
        return bound.limit(setting, Losses.at_rate(rate, setting.n), delta)

    def flaws(self, selection: Selection, setting: Setting) -> list[str]:
        return ["a named class has no table of sizes."] if selection.sizes else []

    def _meeting_goal(
        self, task: Task, certified: Callable[[Region], Proposal], budget: Budget
    ) -> Proposal:
        """Search at several costs of a miss. The bounds cover every member, so any will do."""
        assert task.goal is not None
        goal, positive = task.goal, _sides(task).is_positive
        odds = (np.count_nonzero(~positive) + 1) / (np.count_nonzero(positive) + 1)
        place = list(SHORTFALLS).index(goal.rate)
        tried: dict[float, Proposal] = {}

        def merit(tilt: float) -> tuple[bool, float]:
            found = tried[tilt]
            share = 1.0 if isinstance(found.region, Constant) else found.rates[place].limit
            return (False, found.limit) if goal.allows(share) else (True, share)

        for step in range(_SEARCHES_FOR_A_GOAL):
            if step < len(_FIRST_TILTS):
                tilt = _FIRST_TILTS[step]
            elif budget.expired():
                break
            else:
                # Halve the wider of the gaps beside the best so far, or that towards fewer errors.
                passing = not min(map(merit, tried))[0]
                onward = -1 if goal.rate == "recall" else 1
                best = min(tried, key=lambda tilt: (merit(tilt), -onward * tilt))
                gaps = [gap for gap in pairwise([-16, *sorted(tried), 16]) if best in gap]
                gap = gaps[onward > 0] if passing else max(gaps, key=lambda g: g[1] - g[0])
                tilt = sum(gap) / 2
            weights = _whole(np.where(positive, odds * 2**tilt, -1.0), task)
            seconds = budget.remaining() / (_SEARCHES_FOR_A_GOAL - step)
            turn = budget if math.isinf(seconds) else Turn(budget, seconds, budget.jobs)
            tried[tilt] = certified(self._heaviest(task, weights, turn)[0])
        best = min(tried, key=merit)
        failed, share = merit(best)
        if failed:
            raise goals.OutOfReach(share)
        return tried[best]

    def _heaviest(self, task: Task, weights: Ints, budget: Budget) -> tuple[Region, int, bool]:
        """The member found, a floor under errors with their weights, and whether it is best."""
        features = task.searched
        with budget.catching_ctrl_c():
            found = self.family.on(len(features.columns)).heaviest(features, weights, budget)
        weight = int(np.einsum("i,i", weights, features.inside(found.region)))
        if weight != found.weight:
            raise RuntimeError(
                f"the search of {self.name} reported a weight of {found.weight}, but its rule "
                f"holds {weight}. This is a bug in that search."
            )
        floor = max(0, int(np.count_nonzero(task.labels.truth)) - found.upper)
        return found.region, floor, weight == found.upper

    def _check_member(self, region: Region, task: Task) -> None:
        if self.has(region):
            return
        if task.left_out:
            name = quoted(task.left_out[0])
            raise InputError(
                f"column {name} only names or counts the rows, and this class would read it. "
                f"Leave it out with `.drop(columns={name})`."
            )
        raise RuntimeError(f"the search left the class {self.name}. This is a bug in that search.")


def _bound_for(setting: Setting, delta: float, wanted: str | None) -> RuleBound[Any]:
    """The bound that is charged. The rows have no say in which."""
    grouped_precision = setting.groups is not None and setting.loss == SHORTFALLS["precision"]
    if grouped_precision and wanted is None and not AnchoredMeans().supports(setting):
        raise InputError(
            "with `groups=`, a goal needs auto or a class such as stump or box. "
            "This class has no limit on the precision within a group."
        )
    return choose_bound(setting, delta, wanted)


def _sides(task: Task) -> Labels:
    assert isinstance(task.labels, Labels)
    return task.labels


def _by_group(gains: Floats | Ints, task: Task) -> Floats | Ints:
    groups = task.sample.groups
    return gains if groups is None else gains / np.bincount(groups)[groups]


def _is_faithful(whole: Ints, loss: Loss, task: Task) -> bool:
    """Whether all the rounding of the gains comes to less than half of the lightest row's."""
    gains = np.abs(_by_group(loss.gains(_sides(task)), task))
    rounded = np.abs(whole) * (gains.max() / max(1, np.abs(whole).max()))
    return bool(np.abs(rounded - gains).sum() < gains[gains > 0].min(initial=np.inf) / 2)


def _whole(gains: Floats | Ints, task: Task) -> Ints:
    """What each row gains by lying inside, in small whole numbers. Groups weigh the same."""
    gains = _by_group(gains, task)
    if gains.dtype.kind == "f":
        gains = np.rint(gains * (_STEPS / (np.abs(gains).max() or 1)))
    whole = gains.astype(np.int64, copy=False)
    return np.asarray(whole // max(1, np.gcd.reduce(whole)))
