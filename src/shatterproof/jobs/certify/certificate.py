"""A rule with a proven limit on its loss, and the checks that `verify` makes of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, ClassVar

from msgspec import structs

from shatterproof.classes.base import Region
from shatterproof.classes.monotone import Monotone, check_monotone, is_monotone
from shatterproof.classes.names import has_name
from shatterproof.core.bound import BOUNDS, Setting
from shatterproof.core.certified import Certified
from shatterproof.core.claimed import Columns, Replay, register_kind
from shatterproof.core.claims import Claim
from shatterproof.core.losses.base import Loss
from shatterproof.core.losses.distance import Distance
from shatterproof.core.losses.error import ERROR
from shatterproof.core.losses.goals import SHORTFALLS, Goal
from shatterproof.core.losses.weighted import Weighted, unweighted, weighed
from shatterproof.core.sampling.base import Sampling
from shatterproof.core.sampling.sample import Sample
from shatterproof.core.shares import Purse
from shatterproof.data.columns import Features
from shatterproof.data.labels import Labels, PositiveFrom
from shatterproof.data.outcomes import Amounts, Classes, Outcomes, as_amounts, as_classes
from shatterproof.errors import MOST_ROWS, InputError, check_count, check_seed
from shatterproof.jobs.certify import advice, goals
from shatterproof.jobs.certify.auto.learner import Auto
from shatterproof.jobs.certify.bands import ScoreBand, counted_bands, with_limits
from shatterproof.jobs.certify.bounds.base import Losses, Outlook, RuleBound, tally
from shatterproof.jobs.certify.bounds.class_trees import ClassLosses
from shatterproof.jobs.certify.bounds.pilot import FROM_THE_PILOT, PILOT_KEYS, PilotCounts
from shatterproof.jobs.certify.counts import Confusion, counts_of, errors_in, rates_in
from shatterproof.jobs.certify.learner import Learner, Proposal, Selection, Size
from shatterproof.jobs.certify.learners import learner_for
from shatterproof.jobs.certify.request import check_target
from shatterproof.jobs.certify.task import Task
from shatterproof.registry import foreign_types
from shatterproof.theorems.risk import binomial
from shatterproof.theorems.sequential.looks import Look

_LIMIT_KEYS = {"recall": "recall_lower", "precision": "precision_lower", "fpr": "fpr_upper"}
_TWO_LABELS = "no third label; a label that you name as positive is set against all others"


@dataclass(frozen=True, kw_only=True)
class FlatEvidence:
    """The key `evidence`: the claim's evidence under a fixed set of names, None where unused."""

    anchors: tuple[int, ...] | None = None
    test_rows: int | None = None
    test_errors: int | None = None
    draws: int | None = None
    draws_total: int | None = None

    @classmethod
    def of(cls, evidence: Losses) -> "FlatEvidence":
        return cls(**{item.name: getattr(evidence, item.name, None) for item in fields(cls)})


@register_kind
@dataclass(frozen=True, kw_only=True, repr=False)
class Certificate(Certified):
    """With probability 1 - delta, the mean loss of `rule` on new rows is at most `risk_upper`.

    With a `goal`, the limits on recall, precision and the false-positive rate hold together with
    that one, and `rule` is None if no rule was certified to meet it.
    docs/reference/certificate-format.md describes every field. `completed` fills in those that
    follow from the others, by the code that `verify` checks them with.
    """

    kind = "rule"
    _may_name_retired_bounds: ClassVar[bool] = False
    counted = (
        *("n", "groups", "rule", "data_sha256", "errors", "positives", "evidence"),
        *("confusion", "constant_loss", "short_cuts", "bands"),
    )
    premises: ClassVar[tuple[str, ...]] = (
        *("delta", "class", "choose", "loss", "sampling", "attempts", "look", "seed", "target"),
        *("goal", "max_size", "positive_from", "capped", "counters", "mixed", "monotone"),
    )

    hypothesis_class: str
    dim: int
    choose: int | None
    errors: int | None
    errors_lower: int
    optimal: bool = False
    risk_upper: float = 1.0
    bound: str = ""
    evidence: FlatEvidence = FlatEvidence()
    attempts: int
    seed: int
    group: str | None = None
    positives: int | None
    majority_errors: int | None = None
    best_risk_lower: float | None
    target: float | None
    target_met: bool | None = None
    rows_needed: int | None = None
    tradeoff: tuple[Size, ...]
    loss: Loss = ERROR
    look: int | None = None
    positive_from: PositiveFrom | None = None
    capped: bool = False
    counters: tuple[str, ...] = ()
    mixed: tuple[str, ...] = ()
    groups: int | None = None
    size: int | None = None
    max_size: int | None = None
    mean_loss: float | None = None
    constant_loss: float | None = None
    confusion: Confusion | None = None
    recall: float | None = None
    precision: float | None = None
    fpr: float | None = None
    goal: Goal | None = None
    recall_lower: float | None = None
    precision_lower: float | None = None
    fpr_upper: float | None = None
    within_reach: float | None = None
    short_cuts: tuple[int | float, ...] = ()
    monotone: Monotone | None = None
    bands: tuple[ScoreBand, ...] = ()
    _sample: tuple[Features, Outcomes] | None = field(default=None, compare=False)
    _unnamed: Learner | None = field(default=None, compare=False)

    @property
    def outcome(self) -> type[Outcomes]:
        """What the rule predicts: one of two `Labels`, one of several `Classes`, or `Amounts`."""
        if self.rule is None or self.rule.positive is not None:
            return Labels
        return Amounts if self.rule.classes is None else Classes

    @property
    def has_sides(self) -> bool:
        """Whether one label is known to be the positive one, so that rates have a meaning."""
        return self.outcome is Labels and self.positive_from != "order"

    @property
    def specificity(self) -> float | None:
        """The share of the negative rows that the rule clears."""
        return None if self.fpr is None else 1 - self.fpr

    @property
    def npv(self) -> float | None:
        """The share of negatives among the rows that the rule clears."""
        if not (self.has_sides and self.confusion):
            return None
        (cleared, _), (missed, _) = self.confusion
        return cleared / (cleared + missed) if cleared + missed else None

    @property
    def learner(self) -> Learner:
        """How the rule was chosen."""
        plain = self.loss == ERROR and self.sampling.independent_rows
        return self._unnamed or learner_for(
            self.hypothesis_class, self.dim, self.choose, self.outcome, plain, self.monotone
        )

    @property
    def units(self) -> int:
        """The number of independent draws, which advice is counted in: groups, or else rows."""
        return self.groups or self.n

    @property
    def rate(self) -> float:
        """The mean loss on the rows, or on the test rows if that is more. Advice starts from it."""
        return self._candidate().losses.rate

    def setting(self) -> Setting:
        return Setting(
            n=self.n,
            dim=self.dim,
            family=self.learner.charged,
            loss=self.loss,
            sampling=self.sampling,
            region=None if self.rule is None else self.rule.region,
            groups=self.groups,
        )

    def setting_of(self, claim: Claim) -> Setting:
        pairs = zip(self.claims, self._shares(), strict=False)
        loss = next((loss for each, loss in pairs if each is claim), self.loss)
        return replace(self.setting(), loss=loss)

    def purse(self) -> Purse:
        return Purse(self.delta, self.attempts, self.look)

    def rows_for(self, target: float, delta: float | None = None) -> int | None:
        """About how many `units` in all would certify `target`, if the rule went on as it has.

        Args:
            target: The limit to get below.
            delta: The chance to spend on a fresh table. By default this certificate's own.
        """
        if self.rate >= target:
            return None
        rows = advice.fewest_rows(self._outlook(), target, delta or self.purse().total)
        return rows if delta else rows and max(rows, self.units + 1)

    def look_for(self, target: float) -> Look | None:
        """The first later look at a doubling table that seems to meet `target`."""
        return advice.look_needed(self._outlook(), target, self.purse(), self.units)

    def check_savable(self) -> None:
        super().check_savable()
        if self._unnamed is not None:
            raise InputError(
                "this class has no name to be rebuilt from, so it cannot be saved. "
                "A class of your own gets one from shatterproof.register."
            )

    def columns(self) -> Columns:
        needed = super().columns()
        if not isinstance(self.loss, Weighted):
            return needed
        return needed._replace(roles={**needed.roles, "weights": self.loss.column})

    def flaws(self) -> list[str]:
        n, rule = check_count("n", self.n, 1, MOST_ROWS), self.rule
        if rule is None:
            return ["it certifies no rule."]
        check_seed(self.seed)
        check_target(self.target, self.loss)
        if self.groups is not None or not self.sampling.independent_rows:
            check_count("groups", self.groups, 1, 0 if self.sampling.independent_rows else n)
        if self.dim != len(rule.features):
            return [f"{len(rule.features)} features were offered, but {self.dim} are paid for."]
        if len(set(rule.labels)) != len(rule.labels):
            return ["the rule gives the same label on both sides."]
        if self.outcome not in unweighted(self.loss).takes or (self.goal and self._is_no_error()):
            return ["its loss or its goal is not one for what the rule predicts."]
        if not self._counts_fit():
            return ["n, errors, positives and confusion do not fit one another."]
        check_monotone(self.monotone or {}, rule.features)
        if not is_monotone(rule.region, self.monotone or {}):
            return ["the rule does not keep the directions in monotone."]
        if not self.learner.has(rule.region):
            return [f"the rule is no member of the class {self.hypothesis_class}."]
        if self.max_size is not None and rule.size > self.max_size:
            return ["the rule is larger than max_size."]
        if not rule.region.suits(rule.features):
            return ["the rule does not read or show a column as the kind that it lists."]
        if len(self.claims) != len(self._shares()) or not all(map(self._applies, self.claims)):
            return ["its bound does not cover this class, loss and sampling."]
        if self.goal and not self.goal.allows(self.claims[goals.place_of(self.goal.rate)].limit):
            return ["its limits do not meet its goal."]
        selection = Selection(self._candidate(), self.errors_lower, self.tradeoff)
        return self.learner.flaws(selection, self.setting())

    def derived(self) -> dict[str, Any]:
        purse, family = self.purse(), self.learner.charged
        trusting = () if family is None else family.assumptions
        settled = {
            "hypothesis_class": self.learner.name,
            "group": self.sampling.group,
            "assumptions": (*assumptions(self.sampling, purse), *trusting, *self._of_labels()),
        }
        if self.rule is None:
            return settled | {"target_met": False}
        claims = tuple(map(self._again, self.claims, self._shares().items()))
        claim, best = claims[0], Proposal(self.rule.region, claims[0])
        met = None if self.target is None else claim.limit <= self.target
        floored = self.best_risk_lower is not None and self._has_floor()
        limits = {
            _LIMIT_KEYS[rate]: goals.as_rate(rate, claims[place].limit) if self.goal else None
            for place, rate in enumerate(SHORTFALLS, 1)
        }
        return {
            "risk_upper": claim.limit,
            "claims": claims,
            **settled,
            "dim": len(self.rule.features),
            "bound": best.bound.label,
            "evidence": FlatEvidence.of(best.losses),
            "optimal": self.errors == self.errors_lower or (self.optimal and self._is_weighed()),
            "majority_errors": self._majority_errors(),
            "best_risk_lower": (
                binomial.lower_limit(self.errors_lower, self.n, purse.total) if floored else None
            ),
            "target_met": met,
            "size": self.rule.size,
            "mean_loss": best.losses.total / max(1, best.losses.rows),
            **rates_in(self.confusion if self.has_sides else None),
            **limits,
            "within_reach": None,
            "bands": with_limits(self.bands, best, self.learner.parted(purse.total)[1], self.n),
        }

    def _is_weighed(self) -> bool:
        """Whether a whole class was searched for the least of something other than errors."""
        weighs = self.loss != ERROR or self.groups is not None
        return weighs and self.learner.searches_all and not self.goal

    def trusted(self, recounted: bool) -> dict[str, str]:
        reasons = super().trusted(recounted)
        if self.learner.searches_all:
            searched = "the search for the best member is not run again"
            reasons |= dict.fromkeys(("errors_lower", "optimal", "best_risk_lower"), searched)
        else:
            del reasons["errors_lower"]
            reasons["tradeoff"] = "the rules of the other sizes are not saved"
        if not recounted and isinstance(self._candidate().losses, PilotCounts):
            reasons |= dict.fromkeys(
                PILOT_KEYS, f"{FROM_THE_PILOT}; give the table to run it again"
            )
        if not recounted and (self.loss != ERROR or self.groups is not None):
            counts = "their counts come from the table; give it to have them recounted"
            reasons.setdefault("claims", counts)
        parts = {"class": self.learner.charged, "loss": self.loss, "rule": self._region()}
        for key, part in parts.items():
            if foreign_types(part):
                reasons[key] = "what is said of these by code that is not part of shatterproof"
        return reasons

    def outcomes_of(self, columns: Mapping[str, Any]) -> Outcomes:
        loss = unweighted(self.loss)
        if isinstance(loss, Distance):
            labels: Outcomes = as_amounts(columns["y"], loss.span)
        elif self.outcome is Classes:
            labels = as_classes(columns["y"], self.spelling)
        else:
            labels = super().outcomes_of(columns)
            assert isinstance(labels, Labels)
            labels = replace(labels, positive_from=self.positive_from or "name")
        return weighed(labels, columns.get("weights"), self.loss)

    def sample_of(self, X: Any, columns: Mapping[str, Any]) -> Sample:
        plain = super().sample_of(X, columns)
        unit = self.sampling.on(**columns).design(plain.features.n).draws.unit
        return replace(plain, seed=self.seed, groups=unit, counters=self.counters)

    def chosen_again(self, X: Any, columns: Mapping[str, Any]) -> Replay:
        learner, best = self.learner, self._candidate()
        if not (isinstance(learner, Auto) and isinstance(best.losses, PilotCounts)):
            return Replay()
        from shatterproof.jobs.certify.auto.replay import replayed

        task = Task.of(self.sample_of(X, columns), self.mixed)
        task = task._replace(goal=self.goal, max_size=self.max_size)
        setting = replace(self.setting(), region=None)
        return replayed(best, task, setting, learner, learner.parted(self.purse().total)[0])

    def check_sample(self, sample: Sample) -> list[str]:
        counts = self._counts_of(sample)
        problems = [
            f"{key} is {getattr(self, key):,}, but the table gives {count:,}."
            if isinstance(count, int) and getattr(self, key) is not None
            else f"{key} is not what the table gives."
            for key, count in counts.items()
            if getattr(self, key) != count
        ]
        left_out = Task.of(sample, ()).left_out
        if left_out and self.best_risk_lower is not None and self.sampling.group is None:
            problems.append("best_risk_lower does not hold, since the search left a column out.")
        for claim in self.claims:
            part, setting = Proposal(self._region(), claim), self.setting_of(claim)
            if problems:
                break
            if tally(setting, sample) != (part.losses.rows, part.losses.total):
                return ["the table gives another total loss."]
            problems = part.bound.recount(setting, part.losses, sample)
        return problems

    def _counts_of(self, sample: Sample) -> dict[str, Any]:
        bands = counted_bands(self._candidate(), sample, self.learner.parted(self.purse().total)[1])
        return counts_of(self._region(), sample, self.loss) | {"bands": bands}

    def _of_labels(self) -> tuple[str, ...]:
        """What is said of labels that the table does not show. See class-trees.md."""
        rule = self.rule
        if self.capped:
            return (f"any {self.label} above 1 would count as 1, and below 0 as 0",)
        if rule is None or self.outcome is not Labels:
            return ()
        if isinstance(rule.positive, bool) or rule.negative == f"not {rule.positive}":
            return ()
        either_kind = Classes in unweighted(self.loss).takes and self.goal is None
        if self.positive_from == "name" or not either_kind:
            return (f"any label but {rule.positive} counts as {rule.negative}",)
        # A pilot's rule names its own labels, so its limit counts any other as an error.
        evidence = self.claims[0].evidence
        return () if isinstance(evidence, PilotCounts) and evidence.pilot else (_TWO_LABELS,)

    def _region(self) -> Region:
        return self.certified_rule().region

    def _candidate(self) -> Proposal:
        return goals.candidate(self._region(), self.claims, self.goal)

    def _shares(self) -> dict[Loss, float]:
        learner = self.learner
        delta, _ = learner.parted(self.purse().total)
        return goals.shares(self.goal, self.loss, delta, learner.twentieths)

    def _again(self, claim: Claim, share: tuple[Loss, float]) -> Claim:
        """A claim, worked out afresh from its evidence and the counts of rows."""
        (loss, delta), part = share, Proposal(self._region(), claim)
        evidence = part.losses
        if isinstance(evidence, ClassLosses):
            evidence = structs.replace(evidence, class_rows=tuple(map(sum, self.confusion or ())))
        if loss == ERROR:
            evidence = structs.replace(evidence, rows=self.n, total=self.errors)
        elif self.goal and self.confusion:
            (cleared, alarms), (missed, found) = self.confusion
            pairs = ((missed, found), (alarms, found), (alarms, cleared))
            wrong, right = pairs[list(SHORTFALLS.values()).index(loss)]
            evidence = structs.replace(evidence, rows=wrong + right, total=wrong)
        return part.bound.claim_for(replace(self.setting(), loss=loss), evidence, delta)

    def _outlook(self) -> Outlook:
        best, setting = self._candidate(), self.setting()
        share = self.claims[0].delta / self.purse().total
        own = best.bound.outlook(setting, best.losses)
        outlook = own or advice.outlook_of(self.learner, self.rate, setting)
        return lambda units, delta: outlook(units, delta * share)

    def _applies(self, claim: Claim) -> bool:
        bound = BOUNDS[claim.bound]
        if not isinstance(bound, RuleBound) or bound.retired > self._may_name_retired_bounds:
            return False
        return type(claim.evidence) is bound.evidence_type and bound.supports(
            self.setting_of(claim)
        )

    def _is_no_error(self) -> bool:
        return self.loss != ERROR or self.outcome is not Labels

    def _counts_fit(self) -> bool:
        if self.outcome is Amounts:
            return (self.errors, self.errors_lower, self.positives, self.confusion) == _UNCOUNTED
        errors = check_count("errors", self.errors, 0, self.n)
        check_count("errors_lower", self.errors_lower, 0, errors)
        if self.outcome is Labels:
            check_count("positives", self.positives, 0, self.n)
        if self.confusion is None:
            return False
        size = len(self.certified_rule().labels)
        if {size} != {len(self.confusion), *map(len, self.confusion)}:
            return False
        positives = sum(self.confusion[1]) if self.outcome is Labels else None
        totals = (sum(map(sum, self.confusion)), errors_in(self.confusion), positives)
        return totals == (self.n, errors, self.positives) and min(map(min, self.confusion)) >= 0

    def _majority_errors(self) -> int | None:
        if self.positives is not None:
            return min(self.positives, self.n - self.positives)
        return None if self.confusion is None else self.n - max(map(sum, self.confusion))

    def _has_floor(self) -> bool:
        plain = self.loss == ERROR and self.goal is None and self.sampling.independent_rows
        return plain and self.learner.searches_all


_UNCOUNTED = (None, 0, None, None)


def unnamed(learner: Learner) -> Learner | None:
    """`learner`, unless its name is enough to build it again."""
    return None if learner.charged is None or has_name(learner.charged) else learner


def assumptions(sampling: Sampling, purse: Purse) -> tuple[str, ...]:
    """What the user vouches for."""
    analyses = "one analysis, whose class, features and seed were fixed before seeing the rows"
    if purse.attempts > 1:
        analyses = f"at most {purse.attempts:,} analyses, all listed before seeing the rows"
    if purse.look is None:
        return sampling.assumption(), analyses
    looks = (
        f"this is look {purse.look} at a growing table, every look has its own number, "
        "and no look's size was worked out from the rows"
    )
    return sampling.assumption(), analyses, looks
