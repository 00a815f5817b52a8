"""The result of comparing candidates, and the checks that `verify` makes of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations, pairwise
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from shatterproof.arrays import Bools
from shatterproof.core.claimed import register_kind
from shatterproof.core.claims import Side
from shatterproof.core.losses.base import Loss
from shatterproof.core.losses.given import Given, GivenScore
from shatterproof.core.measures import Ledger
from shatterproof.core.result import Drawable
from shatterproof.core.sampling.worth import JudgeWorth
from shatterproof.core.study import Studied, Study
from shatterproof.core.units import Measure
from shatterproof.errors import InputError
from shatterproof.jobs.compare.advice import Separation, Shortfall
from shatterproof.jobs.compare.evidence import (
    Contenders,
    Duels,
    InFieldAtLeast,
    InFieldAtMost,
    InOrder,
    Several,
    Standing,
    beats,
)
from shatterproof.jobs.compare.gate import Gate, PartChange, Ruling, Verdict, check_margin, gravest
from shatterproof.jobs.compare.layout import Layout
from shatterproof.jobs.compare.parts import Breakdown, by_columns, by_role
from shatterproof.jobs.compare.ranks import Rank, order_of, ranks_of
from shatterproof.jobs.compare.roles import Role
from shatterproof.jobs.compare.scorecard import Scorecard
from shatterproof.jobs.compare.shares import Shares
from shatterproof.runtime.budget import progress


@dataclass(frozen=True)
class Candidate:
    """A mean score, and a limit on the side where it could disappoint. Only ranks give both."""

    name: str
    estimate: float
    lower: float | None
    upper: float | None
    beaten_by: str | None
    """The rival whose lead on these items rules it out, or None for a contender.

    That does not prove the rival better. Only `differences` make claims about pairs.
    """
    judge: JudgeWorth | None = None


@dataclass(frozen=True)
class Difference:
    """The mean score of `name` less that of `against`."""

    name: str
    against: str
    estimate: float
    lower: float
    upper: float


class _Counts(NamedTuple):
    """The evidence of all the claims. Only a `Field` needs the winner's `leads`."""

    scores: Sequence[Measure]
    leads: tuple[Measure, ...]
    duels: Duels | None
    differences: Sequence[Measure]
    pairs: tuple[Measure, ...]
    """The leads behind the ranks."""
    parts: Sequence[tuple[Measure, ...]]
    """For each new candidate and each column of `by=`, the change in each of its parts."""


@register_kind
@dataclass(frozen=True, kw_only=True, repr=False)
class Comparison(Studied, Drawable):
    """The `winner`, the `contenders` among which the true best is, and limits on `differences`.

    Everything holds together, except with probability `delta`. The winner's true mean is at least
    `winner_lower` or, where lower is better, at most `winner_upper`. `n` counts the independent
    items or groups, and `ranking` and `candidates` start with the winner. `left_out` says what each
    column that was not compared was taken for.

    With a `margin`, `verdict` is the gravest of the `rulings` on the new candidates, and `needed`
    says what would decide it. `by` has the change in each part of the items, the worst first. With
    `ranks`, `separated` counts the pairs that are proven apart.
    """

    kind = "comparison"
    counted: ClassVar[tuple[str, ...]] = ("rows", "items", "filled", "claims", "kinds", "splits")
    premises = ("baseline", "pairs", "lower_is_better", "margin", "ranked")

    verdict: Verdict | None = None
    winner: str = ""
    winner_estimate: float = 0.0
    winner_lower: float | None = None
    winner_upper: float | None = None
    contenders: tuple[str, ...] = ()
    candidates: tuple[Candidate, ...] = ()
    differences: tuple[Difference, ...] = ()
    rulings: tuple[Ruling, ...] = ()
    by: tuple[PartChange, ...] = ()
    ranks: tuple[Rank, ...] = ()
    separated: int | None = None
    advice: Separation | None = None
    needed: Shortfall | None = None
    ranking: tuple[str, ...]
    rivals: tuple[int, ...] = ()
    """For each candidate after the winner, the place of the one that it had its duel with."""
    rows: int = 0
    items: int = 0
    filled: int = 0
    baseline: str | None
    pairs: bool
    margin: float | None = None
    splits: tuple[Breakdown, ...] = ()
    ranked: bool = False
    lower_is_better: bool
    loss: Loss = field(default_factory=GivenScore)
    range: tuple[float, float] = (0.0, 1.0)
    layout: Layout
    left_out: dict[str, Role] = field(default_factory=dict)

    @property
    def is_share(self) -> bool:
        """Whether its figures read as percentages."""
        return self.loss.is_share

    @property
    def is_gate(self) -> bool:
        """Whether the question is about the baseline alone, and not about who is best."""
        return self.margin is not None or bool(self.splits)

    @property
    def has_both_limits(self) -> bool:
        """Whether each candidate has two limits, as ranks and a judge's bias need."""
        return self.ranked or not self.sampling.labels_every_row

    def gate(self) -> Gate:
        """What the changes from the baseline are held against."""
        return Gate(self.baseline or "", self.margin, self.lower_is_better)

    def read_as(self) -> Layout:
        """How its table was laid out."""
        return self.layout

    def asked(self) -> list[tuple[int, int]]:
        """The places in `ranking` of the candidates whose difference is claimed."""
        places = range(len(self.ranking))
        if self.baseline is None:
            return list(combinations(places, 2)) if self.pairs else []
        base = self.ranking.index(self.baseline)
        others = [place for place in places if place != base]
        return [(place, base) for place in others] + list(
            combinations(others if self.pairs else (), 2)
        )

    def shares(self) -> Shares:
        """The delta of each kind of claim."""
        if self.ranked and not self.is_gate:
            return Shares.of_ranks(self.purse(), len(self.ranking), len(self.asked()))
        plain = isinstance(self.loss, Given) and self.sampling.roles().keys() <= {"groups"}
        if self.is_gate:
            shares = Shares.of_gate(self.purse(), len(self.ranking), len(self.splits))
        else:
            shares = Shares.of(self.purse(), len(self.ranking), len(self.asked()), plain)
        return shares._replace(candidate=shares.candidate / (1 + self.has_both_limits))

    def lead_of(self, card: Scorecard, ahead: int, behind: int) -> Measure:
        """By how much the candidate in one place is better than that in another."""
        first, second = (behind, ahead) if self.lower_is_better else (ahead, behind)
        return card.rate(self.ranking[first], self.ranking[second])

    def count(self, study: Study) -> dict[str, Any]:
        assert isinstance(study, Scorecard)
        names, shares = self.ranking, self.shares()
        duels = tuple(self.lead_of(study, i, j) for j, i in enumerate(self.rivals, 1))
        counts = _Counts(
            [study.rate(name) for name in names],
            tuple(self.lead_of(study, 0, j) for j in range(1, len(names)) if shares.in_field),
            Duels(self.rivals, duels, shares.tests) if shares.duels else None,
            [study.rate(names[one], names[other]) for one, other in self.asked()],
            tuple(
                self.lead_of(study, *pair)
                for pair in combinations(range(len(names)) if shares.order else (), 2)
            ),
            [
                measures
                for one, other in (self.asked() if self.splits else ())
                for measures in study.changes(names[one], names[other])
            ],
        )
        return {
            "claims": self._concluded(counts)["claims"],
            "rows": study.table.n,
            "items": study.seen.n,
            "filled": study.filled,
            "kinds": {column.name: column.kind for column in study.table.columns},
        }

    def flaws(self) -> list[str]:
        count = len(self.ranking)
        if not 0 < count == len(set(self.ranking)) or self.baseline not in (None, *self.ranking):
            return ["its ranking does not name each candidate, and the baseline, once."]
        if self.pairs and count * (count - 1) > len(self.claims):
            return ["it lacks the claims about some pairs."]
        if self.is_gate and (self.baseline is None or count < 2 or self.pairs or self.ranked):
            return ["a gate sets candidates against a baseline, and gives no pairs or ranks."]
        if self.ranked and self.baseline is not None and not self.pairs:
            return ["its ranks lack the differences of some pairs."]
        if self.margin is not None:
            check_margin(self.margin, self.loss)
        sizes = [len(split.values) for split in self.splits] * (count - 1)
        if 0 in sizes or sum(sizes) > len(self.claims):
            return ["it lacks the claims about some parts of the items."]
        shares = self.shares()
        kinds: list[type] = [Standing if shares.in_field else Measure] * count
        kinds += [Duels] * bool(shares.duels) + [Measure] * (2 * len(self.asked()))
        kinds += [Measure] * (count * self.has_both_limits) + [Several] * bool(shares.order)
        kinds += [kind for size in sizes for kind in (Several, *[Measure] * (2 * size))]
        if [type(claim.evidence) for claim in self.claims] != kinds:
            return ["its claims are not those of such a comparison."]
        counts, span = self._counts(), self.loss.extent
        changes = [
            *counts.leads,
            *(counts.duels.leads if counts.duels else ()),
            *counts.differences,
            *counts.pairs,
        ]
        every_pair = count * (count - 1) // 2 * bool(shares.order)
        if (len(counts.pairs), list(map(len, counts.parts))) != (every_pair, sizes):
            return ["its evidence is not for these pairs and parts."]
        parts = [measure for measures in counts.parts for measure in measures]
        apart = span.less(span) if self.loss.is_paired else span
        for measures, extent in ((counts.scores, span), (changes + parts, apart)):
            for measure in measures:
                measure.check(self.n)
                spans = {(units.low, units.high) for units in measure.terms + measure.less}
                if (spans, measure.mapping) != ({extent}, self.loss.mapping):
                    return ["its evidence is not for this rate and range."]
        if any(measure.estimate is None for measure in (*counts.scores, *changes)):
            return ["its evidence has no rows."]
        if len(self.rivals) != (count - 1) * bool(shares.duels):
            return ["it does not have one duel for each candidate after the winner."]
        sign = -1 if self.lower_is_better else 1
        if any(a < b for a, b in pairwise(sign * (x.estimate or 0) for x in counts.scores)):
            return ["its ranking does not follow from the scores."]
        return []

    def derived(self) -> dict[str, Any]:
        return self._concluded(self._counts())

    def study_of(self, X: Any, columns: Mapping[str, Any]) -> Scorecard:
        # A column of `by=` that is not given apart is in the table.
        inside = {by_role(k): one.column for k, one in enumerate(self.splits) if X is not None}
        columns = dict(columns) | {
            role: by_columns(X, name)["by"] for role, name in inside.items() if role not in columns
        }
        if X is None or self.roles.keys() != columns.keys():
            others = "".join(f" and `{role}=`" for role in self.roles) or " alone"
            raise InputError(f"to recount this, give the table of scores{others}.")
        return Scorecard.read(
            self.layout.read(X, self.ranking, self.loss),
            self.layout,
            self.loss,
            self.sampling.on(**columns),
            y=columns.get("y"),
            worst=self.loss.extent[self.lower_is_better],
            positive=self.positive,
            spelling=self.spelling,
            seed=self.seed,
        ).split_by(columns)

    def counted_in(self, study: Study) -> Self:
        assert isinstance(study, Scorecard)
        if study.done.keys() != set(self.ranking):
            raise InputError("the table has other candidates.")
        split = replace(self, splits=tuple(split for split, _ in study.splits))
        return super(Comparison, split).counted_in(study)

    def trusted(self, recounted: bool) -> dict[str, str]:
        chosen = "that no candidate was left out, added or tuned after a look at these items"
        reasons = dict.fromkeys(("layout", "left_out"), "how the table was laid out")
        return super().trusted(recounted) | reasons | {"ranking": chosen}

    def _counts(self) -> _Counts:
        evidence: list[Any] = [claim.evidence for claim in self.claims]
        count, shares = len(self.ranking), self.shares()
        scores, start = evidence[:count], count + bool(shares.duels)
        several = [one.measures for one in evidence if isinstance(one, Several)]
        return _Counts(
            [standing.scores for standing in scores] if shares.in_field else scores,
            scores[0].leads if shares.in_field else (),
            Duels(self.rivals, evidence[count].leads, shares.tests) if shares.duels else None,
            evidence[start : start + 2 * len(self.asked()) : 2],
            several[0] if shares.order else (),
            several if self.splits else (),
        )

    def _concluded(self, counts: _Counts) -> dict[str, Any]:
        """The fields that follow from the evidence."""
        names, shares, ledger = self.ranking, self.shares(), Ledger(self.setting())
        limits = [self._limit(place, counts, shares, ledger) for place in range(len(names))]
        beaten = self._duelled(counts.duels, shares, ledger)
        differences, ahead_of = list[Difference](), np.zeros((len(names), len(names)), bool)
        levels = list(self.gate().levels(shares.worst or shares.difference, shares.difference))
        for (one, other), measure in zip(self.asked(), counts.differences, strict=True):
            progress(f"limits: {len(differences):,} of {len(counts.differences):,} pairs")
            quantity = f"the {self.loss.noun} of {names[one]} less that of {names[other]}"
            lower, upper = (
                ledger.limit(side, quantity, measure, level, self.is_share)
                for side, level in levels
            )
            gap = measure.estimate or 0.0
            differences.append(Difference(names[one], names[other], gap, lower, upper))
            if lower > 0 or upper < 0:
                ahead, behind = (
                    (one, other) if (lower > 0) != self.lower_is_better else (other, one)
                )
                ahead_of[ahead, behind] = ahead < behind
        others = self._other_limits(counts, shares, ledger)
        if shares.order:
            ahead_of = self._ordered(counts.pairs, shares, ledger)
        for ahead, behind in np.argwhere(ahead_of).tolist():
            beaten[behind] = min(ahead, beaten.get(behind, ahead))
        gated = self._gated(differences, counts, shares, ledger)
        lowers, uppers = (others, limits) if self.lower_is_better else (limits, others)
        candidates = tuple(
            Candidate(
                name,
                counts.scores[place].estimate or 0.0,
                lowers[place],
                uppers[place],
                names[beaten[place]] if place in beaten else None,
                JudgeWorth.of(counts.scores[place], lowers[place], uppers[place]),
            )
            for place, name in enumerate(names)
        )
        return {
            "claims": tuple(ledger.claims),
            "winner": names[0],
            "winner_estimate": candidates[0].estimate,
            "winner_lower": None if self.lower_is_better else limits[0],
            "winner_upper": limits[0] if self.lower_is_better else None,
            "contenders": tuple(one.name for one in candidates if one.beaten_by is None),
            "candidates": candidates,
            "differences": tuple(differences),
            "ranks": ranks_of(names, ahead_of) if self.ranked else (),
            "separated": int(ahead_of.sum()) if self.ranked else None,
            **gated,
            "range": tuple(self.loss.extent),
            "assumptions": self._assumptions(),
        }

    def _limit(self, place: int, counts: _Counts, shares: Shares, ledger: Ledger) -> float:
        bound = InFieldAtMost() if self.lower_is_better else InFieldAtLeast()
        quantity, scores = f"the {self.loss.noun} of {self.ranking[place]}", counts.scores[place]
        if not shares.in_field:
            return ledger.limit(bound.side, quantity, scores, shares.candidate, self.is_share)
        standing = Standing(len(self.ranking), scores, () if place else counts.leads)
        claim = bound.claim(quantity, ledger.setting, standing, shares.candidate, self.is_share)
        ledger.claims.append(claim)
        return claim.limit

    def _other_limits(
        self, counts: _Counts, shares: Shares, ledger: Ledger
    ) -> Sequence[float | None]:
        """How good each candidate can be, where that is paid for."""
        if not self.has_both_limits:
            return [None] * len(self.ranking)
        side: Side = "lower" if self.lower_is_better else "upper"
        noun, level = self.loss.noun, shares.candidate
        return [
            ledger.limit(side, f"the {noun} of {name}", scores, level, self.is_share)
            for name, scores in zip(self.ranking, counts.scores, strict=True)
        ]

    def _ordered(self, leads: tuple[Measure, ...], shares: Shares, ledger: Ledger) -> Bools:
        quantity = "the number of pairs that the ranks put in a wrong order"
        claim = InOrder().claim(quantity, ledger.setting, Several(leads), shares.order, False)
        ledger.claims.append(claim)
        return order_of(len(self.ranking), leads, shares.order)

    def _gated(
        self, differences: Sequence[Difference], counts: _Counts, shares: Shares, ledger: Ledger
    ) -> dict[str, Any]:
        gate, measures, by, rulings = self.gate(), iter(counts.parts), [], []
        for one in differences:
            parts = [
                part
                for split in self.splits
                for part in gate.changes(one.name, split, next(measures), shares, ledger)
            ]
            by += parts
            if overall := gate.verdict(one.lower, one.upper):
                rulings.append(Ruling(one.name, gravest([overall, *(x.verdict for x in parts)])))
        return {
            "verdict": gravest(one.verdict for one in rulings) if rulings else None,
            "rulings": tuple(rulings),
            "by": tuple(sorted(by, key=lambda x: gate.order(x.lower, x.upper, x.estimate))),
        }

    def _duelled(self, duels: Duels | None, shares: Shares, ledger: Ledger) -> dict[int, int]:
        """The place of each candidate that a duel rules out, and that of its rival."""
        if duels is None:
            return {}
        quantity, setting = "the lead of the best candidate over the best contender", ledger.setting
        ledger.claims.append(
            Contenders().claim(quantity, setting, duels, shares.duels, self.is_share)
        )
        return {
            place: rival
            for place, (rival, lead) in enumerate(zip(duels.rivals, duels.leads, strict=True), 1)
            if beats(lead, duels.candidates, duels.tests, setting, shares.duels)
        }

    def _assumptions(self) -> tuple[str, ...]:
        drawn, *caveats = self.vouched_for()
        drawn = drawn.replace("independent rows", "independent items")
        drawn = drawn.replace("you will predict on", "that you care about")
        runs = len(self.ranking) if self.layout.candidate else 1
        if self.rows > self.items * runs:
            drawn += "; all runs of an item count as one score, their mean"
        said = [
            drawn,
            "the candidates and the options were fixed before any was scored on these items",
        ]
        if isinstance(self.loss, Given) and self.loss.declared:
            said.append(f"every score lies in the range {self.loss.extent}")
        if self.splits:
            columns = " and ".join(split.column for split in self.splits)
            said.append(f"the values of {columns} that matter are just those in this table")
            said += self.sampling.in_parts(grouped=self.sampling.noun != "rows")
        if self.look is not None:
            said.append("every look has its own number, and a size that the scores did not set")
        return (*said, *caveats)
