"""A discrepancy in words, and its region over the points."""

from typing import TYPE_CHECKING, Literal

import numpy as np

from shatterproof.arrays import Bools, Floats
from shatterproof.data.columns import Column, Features
from shatterproof.report.summary import Summary, confidence, draw, percent, rounded, summarize
from shatterproof.report.wording import one_line
from shatterproof.theory.discrepancy.discrepancy import Discrepancy
from shatterproof.theory.discrepancy.drift import ColumnShift

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_DOTS = 5000
_MOST_DIFFERENCES = 12
_PIXELS = 500
_SHADE = "#f2c14e"
_SOURCES = {
    "dkw": "The Dvoretzky-Kiefer-Wolfowitz inequality",
    "kuiper": "The law of Kuiper's statistic",
    "bracketing": "Hoeffding's inequality over a grid of regions",
    "growth": "Serfling's inequality over the patterns of the class",
    "columns": "Fisher's exact test of the conditions on each column",
    "permutations": "A permutation test of the largest gap",
    "kolmogorov-smirnov": "The exact law of the Kolmogorov-Smirnov distance",
}


@summarize.register
def _summarize(result: Discrepancy) -> Summary:
    name, gap = result.hypothesis_class, rounded(result.discrepancy, digits=6)
    held = f"{result.inside:,} of {result.n:,} rows ({percent(result.share)})"
    if result.inside_against is None:
        other, alike = "the uniform law", "uniform random points stay"
        held += f" in {percent(result.share_against)} of the volume"
        name += " within the bounds" * (name == "ball")
    else:
        other, alike = "the second sample", "two samples of one population stay"
        held += (
            f", against {result.inside_against:,} of {result.n_against:,} "
            f"({percent(result.share_against)}) in the second sample"
        )
    if result.group is not None:
        held += f"; these are one row from each {result.group}"
    if result.optimal:
        extent = f"{gap}; no {name} has a larger gap"
    else:
        upper = rounded(result.discrepancy_upper, "up", 6)
        extent = f"between {rounded(result.discrepancy, 'down', 6)} and {upper}; time ran out"
    lines = [("Discrepancy", extent), ("Region", result.region_text), ("Inside", held)]
    least = "" if result.optimal else "at least "
    brief = rounded(result.discrepancy, "nearest" if result.optimal else "down")
    claim = f"Over the class {name}, the sample differs from {other} by {least}{brief}"
    # The limit is cruder than a permutation test, and beside one would seem to contradict it.
    if result.p_value is None:
        limit, sure = rounded(result.limit, "up"), confidence(result.delta)
        verdict = "; this gap is above that" if result.discrepancy > result.limit else ""
        lines.append(("By chance", f"{alike} under {limit}, with {sure} confidence{verdict}"))
    else:
        lines.append(("p-value", rounded(result.p_value, "up") + _basis(result)))
        claim += f" (p-value {rounded(result.p_value, 'up')})"
    if result.differences:
        lines.insert(0, ("Differs in", _differences(result)))
    page = "audit" if result.p_value_method == "columns" else "rademacher"
    source = _SOURCES[result.p_value_method or result.bound]
    return Summary(
        claim=claim + ".",
        lines=lines,
        assumptions=result.assumptions,
        source=f"{source}; proved in docs/proofs/{page}.md.",
    )


def _differences(result: Discrepancy) -> str:
    said = [one_line(_difference(each)) for each in result.differences[:_MOST_DIFFERENCES]]
    if len(result.differences) > len(said):
        said.append(f"and {len(result.differences) - len(said):,} more; `to_dict()` has all")
    if any(each.change == "shifted" for each in result.differences):
        said.append(f"with {confidence(result.delta)} confidence, none of these shifts is chance")
    return "\n".join(said)


def _difference(each: ColumnShift) -> str:
    if each.change == "shifted":
        return (
            f"{each.region_text}: {percent(each.share)} of the first sample, "
            f"but {percent(each.share_against)} of the second"
        )
    lacking, other = ("second", "first") if each.share_against == 1 else ("first", "second")
    if each.change == "absent":
        return f"the column {each.column} is missing from the {lacking} sample"
    filled = percent(1 - min(each.share, each.share_against))
    return f"{each.column} is empty in the {lacking} sample, but filled in {filled} of the {other}"


def _basis(result: Discrepancy) -> str:
    if result.p_value_method == "kolmogorov-smirnov":
        return ", from the exact Kolmogorov-Smirnov law"
    if result.p_value_method == "columns":
        return ", from the shift in one column"
    if result.p_value_method == "growth":
        return ", from the growth function, with no need for permutations"
    return f", from {result.permutations:,} permutations" if result.permutations else ""


@draw.register(Discrepancy)
def _draw(result: Discrepancy, figure: "Figure") -> None:
    axes = figure.subplots()
    uses = result.region.uses()
    shown = list(dict.fromkeys((*uses, *result.features)))[:2]
    if len(shown) == 1 or (len(uses) == 1 and len(result.features) > 2):
        _distributions(result, shown[0], axes)
    else:
        _points(result, sorted(shown, key=result.features.index), axes)
    axes.set_title(f"Largest gap over {result.hypothesis_class}: {rounded(result.discrepancy)}")
    figure.legend(loc="outside lower center", ncols=3)


def _samples(result: Discrepancy) -> dict[str, slice]:
    if result.n_against is None:
        return {"sample": slice(None)}
    return {"first sample": slice(result.n), "second sample": slice(result.n, None)}


def _distributions(result: Discrepancy, name: str, axes: "Axes") -> None:
    column, span = result._rows[name], _span(result, name)
    for label, rows in _samples(result).items():
        values = np.sort(column.values[rows])
        shares = np.searchsorted(values, span, side="right") / len(values)
        axes.step(span, shares, where="post", label=label)
    if result._walls is not None:
        axes.plot(span[[0, -1]], [0, 1], "--", color="grey", label="uniform law")
    inside = _shading(result, {name: span})
    axes.fill_between(span, 0, 1, where=inside, color=_SHADE, alpha=0.35, lw=0, label="region")
    axes.set(xlabel=name, ylabel="share at or below")
    _name_ticks(column, axes, "x")


def _points(result: Discrepancy, names: list[str], axes: "Axes") -> None:
    across, up = (result._rows[name] for name in names)
    size = float(np.clip(6000 / result._rows.n, 3, 30))
    for label, rows in _samples(result).items():
        every = 1 + len(across.values[rows]) // _MOST_DOTS
        dots = across.values[rows][::every], up.values[rows][::every]
        axes.scatter(*dots, size, alpha=0.7, lw=0, label=label, rasterized=True, zorder=2)
    if set(result.region.uses()) <= set(names):
        x, y = np.meshgrid(*(_span(result, name) for name in names))
        inside = _shading(result, {names[0]: x.ravel(), names[1]: y.ravel()}).reshape(x.shape)
        axes.contourf(x, y, inside.astype(float), [0.5, 1.5], colors=[_SHADE], alpha=0.35)
        axes.fill([], [], color=_SHADE, alpha=0.35, lw=0, label="region")
        # A region with next to no area would not show, so its points are ringed.
        ringed = not inside.mean() > 0.002
    else:
        ringed = True
    if ringed:
        held = np.flatnonzero(result.region.contains(result._rows))
        held = held[:: 1 + len(held) // _MOST_DOTS]
        dots = across.values[held], up.values[held]
        axes.scatter(*dots, 4 * size, _SHADE, lw=0, label="inside", rasterized=True, zorder=1)
    if result._walls is not None:
        x_walls, y_walls = (result._walls[result.features.index(name)] for name in names)
        axes.plot(x_walls[[0, 1, 1, 0, 0]], y_walls[[0, 0, 1, 1, 0]], color="grey", lw=0.8)
        axes.set_box_aspect(1)
    axes.set(xlabel=names[0], ylabel=names[1])
    _name_ticks(across, axes, "x")
    _name_ticks(up, axes, "y")


def _span(result: Discrepancy, name: str) -> Floats:
    """Evenly spaced places along the axis of a column."""
    column = result._rows[name]
    if result._walls is not None:
        low, high = result._walls[result.features.index(name)]
    elif column.kind == "category":
        low, high = -0.49, len(column.levels) - 0.51
    else:
        finite = column.values[np.isfinite(column.values)]
        low, high = (finite.min(), finite.max()) if len(finite) else (0, 1)
        margin = 0.03 * (high - low) or 0.5
        low, high = low - margin, high + margin
    return np.linspace(low, high, _PIXELS)


def _shading(result: Discrepancy, places: dict[str, Floats]) -> Bools:
    columns = []
    for name, values in places.items():
        kind, levels = result._rows[name].kind, result._rows[name].levels
        columns.append(Column(name, kind, np.rint(values) if levels else values, levels))
    return result.region.contains(Features(tuple(columns), len(columns[0].values)))


def _name_ticks(column: Column, axes: "Axes", side: Literal["x", "y"]) -> None:
    axis = axes.xaxis if side == "x" else axes.yaxis
    if column.levels:
        codes = range(0, len(column.levels), 1 + len(column.levels) // 12)
        axis.set_ticks(codes, [column.levels[code][:12] for code in codes])
    elif column.kind == "date":
        axis.set_major_formatter(lambda seconds, _: str(np.datetime64(int(seconds), "s"))[:10])
        axes.locator_params(axis=side, nbins=4)
