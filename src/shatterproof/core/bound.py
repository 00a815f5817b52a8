"""What a bound has to offer."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, ClassVar, Generic, TypeVar

from shatterproof.classes.base import HypothesisClass, Region
from shatterproof.core.claims import Claim, Evidence, Side
from shatterproof.core.losses.base import Loss
from shatterproof.core.losses.error import ERROR
from shatterproof.core.sampling.base import ROWS, Sampling
from shatterproof.registry import Registry

Counts = TypeVar("Counts", bound=Evidence)
Kind = TypeVar("Kind", bound="type[Bound[Any]]")


@dataclass(frozen=True, kw_only=True)
class Setting:
    """What a bound may know besides its evidence. Only `region` depends on the rows."""

    n: int
    dim: int = 1
    """The number of features offered."""
    family: HypothesisClass | None = None
    """The class that the rule was chosen from, where it is one class."""
    loss: Loss = ERROR
    sampling: Sampling = ROWS
    region: Region | None = None
    """The rule. None stands for a typical member of `family`."""
    groups: int | None = None
    """How many groups the rows form, where every row of each is used."""


class Bound(Generic[Counts]):
    """A theorem that turns evidence into a limit.

    Claims are saved under `name`, so what a bound computes may never change. To improve on one,
    add another.
    """

    name: ClassVar[str] = ""
    source: ClassVar[str] = ""
    """The idea in a sentence, and where it is proved."""
    side: ClassVar[Side] = "upper"
    evidence_type: ClassVar[type[Evidence]]
    trusted: ClassVar[Mapping[str, str]] = {}
    """What `verify` cannot check even with the table, and why."""

    def supports(self, setting: Setting) -> bool:
        """Whether the theorem covers this class, loss and sampling. When in doubt it does not."""
        return False

    def limit(self, setting: Setting, evidence: Counts, delta: float) -> float:
        """The limit, rounded to the safe side. Impossible evidence raises `InputError`."""
        raise NotImplementedError

    def event(self, evidence: Counts) -> Hashable | None:
        """For a bound that covers many claims at once: a key that all of those claims share."""
        return None

    def in_words(self, claim: Claim) -> str | None:
        """What a claim says, where its quantity and limit would not tell a reader."""
        return None

    def claim(
        self, quantity: str, setting: Setting, evidence: Counts, delta: float, is_share: bool = True
    ) -> Claim:
        """The claim that this evidence supports."""
        return Claim(
            quantity=quantity,
            side=self.side,
            limit=self.limit(setting, evidence, delta),
            delta=delta,
            bound=self.name,
            evidence=evidence,
            is_share=is_share,
        )

    def recheck(self, claim: Claim, setting: Setting) -> list[str]:
        """Recompute a claim. One sentence for each mismatch."""
        if not self.supports(setting) or type(claim.evidence) is not self.evidence_type:
            return [f"the bound {self.name} does not cover this class, loss and sampling."]
        evidence: Any = claim.evidence
        limit = self.limit(setting, evidence, claim.delta)
        if (claim.side, claim.limit) == (self.side, limit):
            return []
        return [f"the {self.side} limit on {claim.quantity} should be {limit}."]


BOUNDS: Registry[Bound[Any]] = Registry("bound")


def register_bound(kind: Kind) -> Kind:
    """Let claims name this bound."""
    BOUNDS.add(kind.name, kind())
    return kind


def spent(claims: Iterable[Claim]) -> Fraction:
    """At least the chance that any of the claims is wrong."""
    shares: dict[Hashable, float] = {}
    for place, claim in enumerate(claims):
        event = BOUNDS[claim.bound].event(claim.evidence)
        shares[place if event is None else (event, claim.delta)] = claim.delta
    return sum(map(Fraction, shares.values()), Fraction(0))
