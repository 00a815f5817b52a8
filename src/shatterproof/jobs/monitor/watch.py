"""What a monitor knows after some rows. It is both the result and the state to resume from."""

import math
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any, Self

import numpy as np
from msgspec import structs

from shatterproof.arrays import Ints
from shatterproof.core.bound import Setting
from shatterproof.core.claimed import Claimed, Columns, register_kind
from shatterproof.core.losses.base import Loss
from shatterproof.core.losses.error import ERROR
from shatterproof.core.losses.given import GivenLoss
from shatterproof.core.result import Drawable, warns
from shatterproof.core.sampling.base import ROWS, Sampling
from shatterproof.core.sampling.stream import OpenGroup, finished_units, grouped, unit_names
from shatterproof.core.spread import Spread
from shatterproof.data.ranges import UNIT
from shatterproof.errors import MOST_ROWS, InputError, check_count, check_probability
from shatterproof.jobs.monitor.evidence import (
    CeilingAlarm,
    FloorAlarm,
    RunningLower,
    RunningUpper,
    Stakes,
    is_floor,
    rate_of,
)
from shatterproof.jobs.monitor.promise import rule_of
from shatterproof.jobs.monitor.sources import (
    Batch,
    Source,
    check_rows,
    check_streamed,
    name_of,
    of_columns,
    of_rule,
)
from shatterproof.jobs.monitor.vocabulary import FEWEST_JUDGED, Matcher, Vocabulary
from shatterproof.theorems.risk.betting import STEPS
from shatterproof.theorems.sequential import alarm, running

_MOST_POINTS = 128
_BATCH = 2**16
_ALARM, _EACH_SIDE = Fraction(3, 4), Fraction(1, 8)


@dataclass(frozen=True)
class Point:
    """The rate on the first `n` losses, which end at `row`, and its limits, for the picture."""

    n: int
    row: int
    estimate: float
    lower: float
    upper: float


@register_kind
@dataclass(frozen=True, kw_only=True, repr=False)
class Monitor(Claimed, Drawable):
    """An `alarm` if the rate has been above `limit`, and limits on the rate so far.

    For a `loss` of which higher is better, the alarm means below `limit`.
    Except with probability `delta`, no alarm is ever false and the limits hold after every row.
    `alarm_row` counts all `rows` from 0. `n` counts the losses: the rows that count, or the
    finished groups. `update` gives the monitor after more rows, and leaves this one as it is.
    """

    kind = "monitor"
    counted = ("n", "rows", "alarm_row", "claims", "open_group", "losses_crc32")
    premises = ("limit", "range", "loss", "positive", "source", "sampling")

    alarm: bool = False
    alarm_row: int | None = None
    estimate: float | None = None
    lower: float = 0.0
    upper: float = 1.0
    limit: float
    range: tuple[float, float]
    rows: int = 0
    loss: Loss = ERROR
    positive: str | None = None
    source: Source
    sampling: Sampling = ROWS
    trace: tuple[Point, ...] = ()
    open_group: OpenGroup | None = None
    losses_crc32: int = 0
    vocabulary: Vocabulary = field(default_factory=Vocabulary, compare=False)
    last_file: str | None = None
    """In a state file: the size and digest of the table that it read last."""
    earlier_files: tuple[str, ...] = ()
    """In a state file: a short digest of each of the latest tables before that one."""
    runs: tuple[str, ...] = ()
    """In a state file: a short digest of each of the latest runs, to know one that is repeated."""
    where: tuple[str, ...] = ()
    """In a state file: the conditions that picked the rows of the last run."""
    _certificate: Claimed | None = field(default=None, compare=False)

    @property
    def quantity(self) -> str:
        """What is watched, in words."""
        what = f"the {self.loss.noun}" + " among accepted answers" * self.source.gated
        return what if self.sampling.noun == ROWS.noun else f"{what} over {self.sampling.noun}"

    @warns
    def update(
        self,
        losses: Any = None,
        y: Any = None,
        *,
        predictions: Any = None,
        X: Any = None,
        weights: Any = None,
        groups: Any = None,
    ) -> Self:
        """A new monitor that has seen these rows too.

        Args:
            losses: Each new row's loss.
            y: Each new row's label.
            predictions: The label that was predicted for each new row.
            X: The columns that a watched certificate's rule reads. They may also be given first.
            weights: Each new row's weight, if the certificate has weights.
            groups: Each new row's group, if the monitor has groups.
        """
        given = {"losses": losses, "y": y, "predictions": predictions, "X": X, "weights": weights}
        return self.fed({key: value for key, value in given.items() if value is not None}, groups)

    def fed(self, given: Mapping[str, Any], groups: Any, judge: bool | None = None) -> Self:
        """`update`, with the arguments that were given by name. A recount does not `judge` them."""
        if self._edited or self._misread:
            raise InputError("this monitor was edited after it was saved, so it cannot go on.")
        if all(hasattr(column, "__len__") and not len(column) for column in given.values()):
            return self
        if self.source.certificate is not None and "X" not in given:
            given = {"X" if role == "losses" else role: x for role, x in given.items()}
        after = self.settled(given, groups)._after(given, groups, judge)
        if judge is None and after.alarm and not self.alarm and after.rows < FEWEST_JUDGED:
            # However few the rows are, no alarm may rest on a class that has been renamed.
            return self.fed(given, groups, judge=True)
        return after

    def settled(self, given: Mapping[str, Any], groups: Any) -> Self:
        """An empty monitor, with what its first batch decides: its columns, and any groups."""
        if self.rows:
            return self
        loss, source, sampling = self.loss, self.source, self.sampling
        if source.certificate is None and given:
            if "losses" in given and loss == ERROR and source.rate is not None:
                loss = GivenLoss(declared=False)
            elif "predictions" in given and isinstance(loss, GivenLoss) and loss.extent == UNIT:
                loss = ERROR
            roles = [role for role in ("losses", "y", "predictions") if role in given]
            names = {x: name_of(given[x], "loss" if x == "losses" else x) for x in roles}
            source = structs.replace(source, columns=names, is_share=loss.is_share)
        if groups is not None:
            sampling = grouped(sampling, name_of(groups, "") or None)
        if sampling.noun != self.sampling.noun:
            # A limit on the mean over rows promises nothing about the mean over groups.
            source = structs.replace(source, certificate_delta=None)
        return replace(self, loss=loss, source=source, sampling=sampling)

    def beside(self, new: "Monitor") -> "Monitor":
        """This monitor in a form whose settings can be compared with those of a `new` one."""
        return self

    def without_files(self) -> Self:
        """This monitor without what only a state file holds."""
        return replace(self, last_file=None, earlier_files=(), runs=(), where=())

    def _batch(self, given: Mapping[str, Any], judge: bool | None) -> Batch:
        matcher = Matcher(self.vocabulary, self.rows, self.spelling, self.positive, judge)
        if self.source.certificate is None:
            return of_columns(self.loss, given, matcher)
        if (rule := rule_of(self._certificate)) is None:
            raise InputError(
                "a saved monitor does not hold its rule. Call `monitor` with `certificate=` and "
                "`resume=`."
            )
        return of_rule(rule, self.loss, given, matcher)

    def _after(self, given: Mapping[str, Any], groups: Any, judge: bool | None) -> Self:
        batch, columns = self._batch(given, judge), {} if groups is None else {"groups": groups}
        if columns and self.sampling.group is None:
            raise InputError("this stream has no groups, so no batch can. Leave out `groups=`.")
        names = unit_names(self.sampling.on(**columns), self.rows, batch.seen.n)
        if not self.independent and judge is not False:
            check_rows(given.get("X"), batch.seen, names)
        steps, rows, last = finished_units(batch.term, names, self.open_group)

        def row_of(place: int) -> int:
            return self.rows + int(place if rows is None else rows[place])

        stakes, raised = self._wagered(steps)
        spread, points = self._counted(steps)
        n = self.n + len(steps)
        trace = [point for point in self.trace if point.n % _stride(n) == 0]
        trace += [self._point(seen, row_of(seen.n - self.n - 1)) for seen in points]
        return replace(
            self.without_files(),
            n=n,
            rows=self.rows + batch.seen.n,
            alarm_row=self.alarm_row if raised is None else row_of(raised),
            trace=tuple(trace),
            open_group=last,
            losses_crc32=zlib.crc32(steps.astype("<u4").data, self.losses_crc32),
            vocabulary=batch.vocabulary,
            warnings=batch.seen.warnings,
        )._holding(stakes, spread)

    def started(self) -> Self:
        """A monitor with these settings that has seen nothing."""
        stakes = Stakes(self.limit, *self.range, 0, ())
        stakes = structs.replace(stakes, capital=(0.0,) * len(alarm.bets(stakes.bar(self.loss))))
        blank = replace(
            self,
            n=0,
            rows=0,
            alarm_row=None,
            trace=(),
            open_group=None,
            losses_crc32=0,
            vocabulary=Vocabulary(),
        )
        return blank._holding(stakes, Spread((), (), *self.range))

    def setting(self) -> Setting:
        return Setting(
            n=check_count("n", self.n, 0, MOST_ROWS), loss=self.loss, sampling=self.sampling
        )

    def flaws(self) -> list[str]:
        if [type(claim.evidence) for claim in self.claims] != [Stakes, Spread, Spread]:
            return ["its claims are not those of a monitor."]
        stakes, spread = self._evidence()
        spread.check(self.setting().n)
        check_count("rows", self.rows, self.n, MOST_ROWS)
        if self.source.certificate_delta is not None:
            check_probability("certificate_delta", self.source.certificate_delta)
        said = (stakes.limit, stakes.low, stakes.high, spread.low, spread.high, spread.n)
        if said != (self.limit, *self.range, *self.range, self.n):
            return ["its evidence is not for this limit, range and number of losses."]
        if check_streamed(self.loss).extent != tuple(self.range) or not self.vocabulary.is_sound():
            return ["its loss or its labels do not fit the rest."]
        if self.alarm_row is not None:
            check_count("alarm_row", self.alarm_row, stakes.seen - 1, self.rows - 1)
        if self.alarm != (self.alarm_row is not None) or (not self.alarm and stakes.seen != self.n):
            return ["its alarm does not fit its rows."]
        return []

    def derived(self) -> dict[str, Any]:
        return self._concluded(*self._evidence())

    def columns(self) -> Columns | None:
        if self.source.certificate is not None:
            return None
        group = {} if self.sampling.group is None else {"groups": self.sampling.group}
        return Columns({}, self.source.columns | group)

    def check_table(self, X: Any, columns: Mapping[str, Any]) -> list[str]:
        given = ({"losses": X} if "losses" in self.source.columns else {}) | dict(columns)
        groups = given.pop("groups", None)
        again = self.started().fed(given, groups, judge=False)
        differing = [key for key in self.counted if getattr(again, key) != getattr(self, key)]
        if again.rows < self.rows:
            return [f"it counted {self.rows:,} rows, not {again.rows:,}. Give them all, in order."]
        return [f"the whole stream gives another {', '.join(differing)}."] if differing else []

    def _evidence(self) -> tuple[Stakes, Spread]:
        stakes, spread = (claim.evidence for claim in self.claims[:2])
        assert isinstance(stakes, Stakes)
        assert isinstance(spread, Spread)
        return stakes, spread

    def _holding(self, stakes: Stakes, spread: Spread) -> Self:
        return replace(self, **self._with_word(self._concluded(stakes, spread)))

    def _concluded(self, stakes: Stakes, spread: Spread) -> dict[str, Any]:
        purse, setting, what = self.purse(), self.setting(), self.quantity
        is_share = self.source.is_share and tuple(self.range) == UNIT
        bets, end = (FloorAlarm(), "lowest") if is_floor(self.loss) else (CeilingAlarm(), "highest")
        worst = bets.claim(f"{what} at its {end}", setting, stakes, purse.take(_ALARM), is_share)
        lower, upper = (
            bound.claim(f"{what} so far", setting, spread, purse.take(_EACH_SIDE), is_share)
            for bound in (RunningLower(), RunningUpper())
        )
        return {
            "claims": (worst, lower, upper),
            "alarm": worst.limit == self.limit,
            "estimate": rate_of(self.loss, spread.mean) if spread.n else None,
            "lower": lower.limit,
            "upper": upper.limit,
            "assumptions": self._assumptions(),
        }

    def _wagered(self, steps: Ints) -> tuple[Stakes, int | None]:
        """The stakes after these losses, and the one of them that raises the alarm."""
        from shatterproof.search.wagers import wager

        stakes, _ = self._evidence()
        if self.alarm:
            return stakes, None
        limit, capital, raised = stakes.bar(self.loss), np.array(stakes.capital), None
        bets, goal = alarm.bets(limit), alarm.goal(self.claims[0].delta)
        steps = STEPS - steps if is_floor(self.loss) else steps
        for start in range(0, len(steps), _BATCH):
            excess = alarm.excess(steps[start : start + _BATCH], limit)
            waiting = alarm.unstaked(self.n + start, self.n + start + len(excess))
            place = wager(excess, waiting, bets, capital, alarm.SHRINK, goal)
            if place >= 0:
                raised = start + place
                break
        seen = self.n + (len(steps) if raised is None else raised + 1)
        return structs.replace(stakes, seen=seen, capital=tuple(capital.tolist())), raised

    def _counted(self, steps: Ints) -> tuple[Spread, list[Spread]]:
        """The histogram after these losses, and at each point of the picture among them."""
        spread, points = self._evidence()[1], []
        stride = _stride(self.n + len(steps))
        step, start = min(stride, _BATCH), 0
        while start < len(steps):
            stop = min(len(steps), start + step - (self.n + start) % step)
            levels, counts = running.merged(spread.histogram, steps[start:stop])
            spread, start = Spread(tuple(levels), tuple(counts), *self.range), stop
            if (self.n + stop) % stride == 0:
                points.append(spread)
        return spread, points

    def _point(self, spread: Spread, row: int) -> Point:
        low, high = self.range
        seen, delta = spread.histogram, self.claims[1].delta
        # Six places, and one further out, leave far more room than the floats need.
        below, above = (
            (high - low)
            * max(0, math.floor(1e6 * running.rough_lower_limit(side, delta)) - 1)
            / 1e6
            for side in (seen, seen.mirrored())
        )
        figures = spread.mean, low + below, high - above
        return Point(
            spread.n, row, *map(rate_of, [self.loss] * 3, figures, (None, "lower", "upper"))
        )

    def _assumptions(self) -> tuple[str, ...]:
        units = self.sampling.assumption()
        if self.sampling.noun == ROWS.noun and not self.open_group:
            units = "rows are independent, though their population may change over time"
        said = (
            f"{self.sampling.noun} come once each, in an order that their losses did not set",
            "the rate, limit and range were fixed in advance, and the model never saw this data",
            units,
            *self.sampling.caveats(self.loss),
        )
        return tuple(filter(None, said))


def _stride(n: int) -> int:
    """The least power of 2 that leaves few enough points."""
    return 1 << (n // _MOST_POINTS).bit_length()
