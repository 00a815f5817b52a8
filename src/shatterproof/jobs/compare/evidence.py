"""The bounds behind a comparison: limits, contenders, ranks, and a floor under many means."""

from collections.abc import Hashable

from flint import arb

from shatterproof.core.bound import Bound, Counts, Setting, register_bound
from shatterproof.core.claims import Claim, Evidence
from shatterproof.core.measures import MeanAtLeast
from shatterproof.core.units import Measure
from shatterproof.errors import MOST_ROWS, InputError, check_count
from shatterproof.numerics.balls import precisely, share_of
from shatterproof.theorems.candidates.best import Field, Lead


class Standing(Evidence, frozen=True, omit_defaults=True, tag="place"):
    """One candidate's scores in a `Field`. The winner has `leads` over each of the others too."""

    candidates: int
    scores: Measure
    leads: tuple[Measure, ...] = ()


class Duels(Evidence, frozen=True, omit_defaults=True, tag="rivals"):
    """For each candidate after the winner: the place of a rival, and that rival's lead.

    The claim's share of delta pays for so many `tests`. With none, the duels are a `Field`'s.
    """

    rivals: tuple[int, ...]
    leads: tuple[Measure, ...]
    tests: int = 0

    @property
    def candidates(self) -> int:
        return len(self.leads) + 1


class Several(Evidence, frozen=True, tag="several"):
    """The measures of several rates."""

    measures: tuple[Measure, ...]


def beats(lead: Measure, candidates: int, tests: int, setting: Setting, delta: float) -> bool:
    """Whether a lead rules out the one behind. `tests` and `delta` are those of the `Duels`."""
    if tests:
        return lead.limit("lower", share_of(delta, tests)) > 0
    return Field(candidates, setting.n, delta).beats(_scaled(lead, setting))


def _scaled(lead: Measure, setting: Setting) -> Lead:
    low, high = setting.loss.extent
    return lambda level: arb(lead.limit("lower", level)) / (arb(high) - low)


class _OfCandidates(Bound[Counts]):
    source = (
        "A limit for every candidate, and paired tests of each against its strongest rival, all by "
        "Gaffke's limit. Proof in docs/proofs/compare.md."
    )

    def supports(self, setting: Setting) -> bool:
        return MeanAtLeast().supports(setting)

    def event(self, evidence: Counts) -> Hashable | None:
        assert isinstance(evidence, Standing | Duels)
        alone = isinstance(evidence, Duels) and evidence.tests
        return None if alone else ("field", evidence.candidates)


class _InField(_OfCandidates[Standing]):
    evidence_type = Standing

    @precisely
    def limit(self, setting: Setting, evidence: Standing, delta: float) -> float:
        count = check_count("candidates", evidence.candidates, 2, MOST_ROWS)
        if len(evidence.leads) not in (0, count - 1):
            raise InputError("the winner needs a lead over every other candidate.")
        for measure in (evidence.scores, *evidence.leads):
            measure.check(setting.n)
        field = Field(count, setting.n, delta)
        leads = [_scaled(lead, setting) for lead in evidence.leads]
        level = field.winner_level(leads) if leads else field.each_level()
        return evidence.scores.limit(self.side, level)


@register_bound
class InFieldAtLeast(_InField):
    name, side = "field-lower", "lower"


@register_bound
class InFieldAtMost(_InField):
    name, side = "field-upper", "upper"


@register_bound
class Contenders(_OfCandidates[Duels]):
    """The contenders are those whom no duel rules out, so the limit is always 0."""

    name = "field-contenders"
    evidence_type = Duels

    def in_words(self, claim: Claim) -> str:
        return "the best candidate is among the contenders"

    def limit(self, setting: Setting, evidence: Duels, delta: float) -> float:
        for lead in evidence.leads:
            lead.check(setting.n)
        ahead = all(0 <= rival < place for place, rival in enumerate(evidence.rivals, 1))
        if not ahead or len(evidence.rivals) != len(evidence.leads):
            raise InputError("each candidate after the winner needs one rival that is ahead of it.")
        return 0.0


class _OfSeveral(Bound[Several]):
    evidence_type = Several

    def supports(self, setting: Setting) -> bool:
        return MeanAtLeast().supports(setting)


@register_bound
class InOrder(_OfSeveral):
    """The ranks are those that the leads of all pairs leave open, so the limit is always 0."""

    name = "field-order"
    source = "Paired tests by Gaffke's limit, with Holm's steps. Proof in docs/proofs/compare.md."

    def in_words(self, claim: Claim) -> str:
        return "the ranks put no pair in a wrong order"

    def limit(self, setting: Setting, evidence: Several, delta: float) -> float:
        for lead in evidence.measures:
            lead.check(setting.n)
        return 0.0


class _OfAll(_OfSeveral):
    source = (
        "The weakest of several limits holds for all of their means at the level of one. "
        "Proof in docs/proofs/compare.md."
    )

    def limit(self, setting: Setting, evidence: Several, delta: float) -> float:
        if not evidence.measures:
            raise InputError("its evidence has no measure.")
        for measure in evidence.measures:
            measure.check(setting.n)
        weakest = min if self.side == "lower" else max
        return weakest(measure.limit(self.side, delta) for measure in evidence.measures)


@register_bound
class AllAtLeast(_OfAll):
    name, side = "all-lower", "lower"


@register_bound
class AllAtMost(_OfAll):
    name, side = "all-upper", "upper"
