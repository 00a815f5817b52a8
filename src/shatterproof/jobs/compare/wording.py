"""The words and the figures that the views of a comparison share."""

from decimal import Decimal
from functools import partial

from shatterproof.core.losses.given import Given
from shatterproof.data.names import listing
from shatterproof.jobs.compare.comparison import Comparison, Difference
from shatterproof.jobs.compare.gate import PartChange
from shatterproof.report.judges import judge_line
from shatterproof.report.looks import more_rows
from shatterproof.report.summary import Side, to_places
from shatterproof.report.wording import one_line
from shatterproof.theorems.sequential.looks import Look

_LEFT_OUT = {
    "names": "names of the rows",
    "runs": "count of the runs",
    "about": "not compared",
}
_WEIGHED = {
    "groups": "with equal weight for each value of {}",
    "strata": "with equal weight for each value of {}",
    "weights": "weighted by {}",
}
_MOST_PLACES = 12


def unit_of(result: Comparison) -> str:
    """What is independent."""
    return result.sampling.noun.replace("rows", "items")


def weighed(result: Comparison) -> str:
    """The rate, and how its items are weighed."""
    roles = result.sampling.roles().items()
    said = [_WEIGHED[role].format(one_line(name)) for role, name in roles if role in _WEIGHED]
    return result.loss.noun + (f", {' and '.join(said)}," if said else "")


def columns_line(result: Comparison) -> str:
    """What each column was taken for."""
    layout, parts = result.read_as(), dict[str, list[str]]()
    if layout.candidate is None or layout.score is None:
        held = "scores" if isinstance(result.loss, Given) else result.loss.role.rstrip("s") + "s"
        parts[f"candidates' {held}"] = list(result.ranking)
    else:
        parts |= {"candidates": [layout.candidate], "scores": [layout.score]}
    parts["items"] = list(layout.item)
    for role, name in (result.roles | result.sampling.roles()).items():
        parts.setdefault("labels" if role == "y" else role.partition("_")[0], []).append(name)
    for name, use in result.left_out.items():
        parts.setdefault(_LEFT_OUT[use], []).append(name)
    lines = [f"{part}: {listing(names)}" for part, names in parts.items() if names]
    return "\n".join(lines + ["each row is an item"] * (not layout.item))


def judge_lines(result: Comparison, name: str) -> list[tuple[str, str]]:
    """What any judge said of one candidate, and whom it would have put first."""
    said = {one.name: one.judge for one in result.candidates if one.judge is not None}
    if name not in said:
        return []
    written, about = partial(figure, result), f" for {one_line(name)}"
    key, text = judge_line(said[name], result.roles["judge"], unit_of(result), written, about)
    sign = -1 if result.lower_is_better else 1
    means = {each: sign * judge.mean for each, judge in said.items() if judge.mean is not None}
    if len(means) == len(said) and (first := max(means, key=means.__getitem__)) != result.winner:
        text += f"\nalone, it would have put {one_line(first)} first"
    return [(key, text)]


def ways_to_grow(result: Comparison, later: Look, fresh: int | None) -> list[str]:
    """How to come by more items, and keep the guarantee."""
    unit = unit_of(result)
    ways = more_rows(result.delta, result.look, result.n, later, fresh, unit)
    if result.sampling.labels_every_row:
        return ways
    same = f"give true scores to the same share of the {unit} as here"
    return [*(way.replace(" labelled ", " ") for way in ways), same]


def first_of(listed: int, count: int) -> str:
    """What a title adds where its table is cut short."""
    return f" (the first {listed} of {count:,}; `to_dict()` has all)" if count > listed else ""


def figure(result: Comparison, value: float, side: Side = "nearest") -> str:
    """A rate with enough places for the range, and for the number of items."""
    return _written(result, to_places(value, _places(result), side))


def signed(result: Comparison, change: float, side: Side = "nearest") -> str:
    """A change. It gets more places if it would otherwise read as 0, or as the margin."""
    marks = {Decimal(str(sign * (result.margin or 0.0))) for sign in (-1, 0, 1)}
    exact, places = Decimal(str(change)), _places(result)
    for more in range(_MOST_PLACES):
        shown = to_places(change, places + more, side)
        if all(shown.compare(mark) == exact.compare(mark) for mark in marks):
            break
    return "+" * (shown > 0) + _written(result, shown)


def span(result: Comparison, one: Difference | PartChange) -> str:
    """The limits on a change."""
    return f"{signed(result, one.lower, 'down')} to {signed(result, one.upper, 'up')}"


def proven(result: Comparison, one: Difference | PartChange) -> str:
    """Which way a change is proven to go."""
    if one.lower <= 0 <= one.upper:
        return "not proven"
    return "better" if (one.lower > 0) != result.lower_is_better else "worse"


def _places(result: Comparison) -> int:
    low, high = result.range
    size = max(abs(one.estimate) for one in result.candidates) or high - low
    digits = 4 if result.n >= 10_000 else 3
    places = digits - min(Decimal(high - low).adjusted(), Decimal(str(size)).adjusted() + 1)
    # Costs can lie far apart, and the least should still have two digits.
    least = min((abs(one.estimate) for one in result.candidates if one.estimate), default=size)
    return max(places, min(1 - Decimal(str(least)).adjusted(), places + 3))


def _written(result: Comparison, shown: Decimal) -> str:
    return f"{shown.scaleb(2):,f}%" if result.is_share else f"{shown:,f}"
