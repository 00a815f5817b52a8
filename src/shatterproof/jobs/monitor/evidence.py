"""The bounds behind a monitor: its alarm, and its two running limits."""

import math

import numpy as np
from flint import arb

from shatterproof.core.bound import Bound, Counts, Setting, register_bound
from shatterproof.core.claims import Claim, Evidence, Side
from shatterproof.core.losses.base import Loss
from shatterproof.core.sampling.stream import why_not_streamed
from shatterproof.core.spread import Spread
from shatterproof.data.ranges import Range, check_range
from shatterproof.errors import InputError, check_count
from shatterproof.numerics.balls import float_above, float_below, precisely
from shatterproof.theorems.risk.betting import STEPS
from shatterproof.theorems.sequential import alarm, running


class Stakes(Evidence, frozen=True, tag="stakes"):
    """What the bets against `limit` hold after `seen` losses. They stop at an alarm."""

    limit: float
    low: float
    high: float
    seen: int
    capital: tuple[float, ...]

    def bar(self, loss: Loss) -> float:
        """The mean that is bet against, as a share of the range from its better end."""
        span = check_range((self.low, self.high))
        if not span.low < self.limit < span.high:
            raise InputError(
                f"`limit=` must lie strictly inside the range {span}, not {self.limit}."
            )
        floor = is_floor(loss)
        share = share_behind(loss, span, self.limit, "lower" if floor else "upper")
        return 1 - share if floor else share


def is_floor(loss: Loss) -> bool:
    """Whether a limit on this rate is the least that is acceptable, and not the most."""
    return loss.better == "higher"


@precisely
def share_behind(loss: Loss, span: Range, rate: float, side: Side) -> float:
    """Where in its range the mean lies that is shown as `rate`, rounded to this side."""
    if loss.mapping is None:
        return float(span.scaled(np.array(rate)))
    below, above, width = 0, STEPS, arb(span.high) - span.low
    while above - below > 1:
        middle = (below + above) // 2
        shown = loss.shown(span.low + width * middle / STEPS)
        if shown > rate if side == "upper" else not shown < rate:
            above = middle
        else:
            below = middle
    return (above if side == "upper" else below) / STEPS


@precisely
def rate_of(loss: Loss, mean: float, side: Side | None = None) -> float:
    """The rate that a mean stands for, rounded to this side."""
    if loss.mapping is None:
        return mean
    shown, span = loss.shown(arb(mean)), loss.extent
    if side is None:
        return round(float(shown.mid()), 9)
    return (
        min(span.high, float_above(shown)) if side == "upper" else max(span.low, float_below(shown))
    )


class _OfAStream(Bound[Counts]):
    source = "Bets on each loss in turn, and Ville's inequality. Proof in docs/proofs/monitor.md."

    def supports(self, setting: Setting) -> bool:
        chosen = setting.family is not None or setting.region is not None
        return not chosen and why_not_streamed(setting.sampling) is None


class _Alarm(_OfAStream[Stakes]):
    evidence_type = Stakes

    def supports(self, setting: Setting) -> bool:
        return super().supports(setting) and is_floor(setting.loss) == (self.side == "upper")

    def limit(self, setting: Setting, evidence: Stakes, delta: float) -> float:
        seen, capital = check_count("seen", evidence.seen, 0, setting.n), evidence.capital
        sizes = alarm.bets(evidence.bar(setting.loss))
        if len(capital) != len(sizes) or not all(0 <= held < math.inf for held in capital):
            raise InputError("its evidence does not hold the capital of each bet.")
        if alarm.is_raised(capital, seen, delta):
            return evidence.limit
        return evidence.low if self.side == "lower" else evidence.high

    def in_words(self, claim: Claim) -> str | None:
        assert isinstance(claim.evidence, Stakes)
        return None if claim.limit == claim.evidence.limit else "no alarm has been raised"


@register_bound
class CeilingAlarm(_Alarm):
    name = "stream-alarm"
    side = "lower"


@register_bound
class FloorAlarm(_Alarm):
    name = "stream-floor-alarm"
    side = "upper"


class _Running(_OfAStream[Spread]):
    evidence_type = Spread

    @precisely
    def limit(self, setting: Setting, evidence: Spread, delta: float) -> float:
        evidence.check(setting.n)
        seen, low, width = evidence.histogram, evidence.low, arb(evidence.high) - evidence.low
        if self.side == "lower":
            mean = max(low, float_below(low + width * running.lower_limit(seen, delta)))
        else:
            mean = min(evidence.high, float_above(low + width * running.upper_limit(seen, delta)))
        return rate_of(setting.loss, mean, self.side)


@register_bound
class RunningLower(_Running):
    name = "stream-lower"
    side = "lower"


@register_bound
class RunningUpper(_Running):
    name = "stream-upper"
    side = "upper"
