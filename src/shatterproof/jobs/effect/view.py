"""An experiment in words, and its forest plot."""

from typing import TYPE_CHECKING

from shatterproof.classes.trees.cuts import INSIDE, OUTSIDE
from shatterproof.core.slices.lines import Rate
from shatterproof.data.names import listing
from shatterproof.jobs.effect.result import Effect
from shatterproof.report.claims import sources
from shatterproof.report.looks import look_line
from shatterproof.report.summary import Grid, Summary, confidence, draw, summarize
from shatterproof.report.surveys import figure, forest, limits, points, unit, value_text
from shatterproof.report.wording import one_line

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_COLUMNS = 20


@draw.register(Effect)
def _draw(result: Effect, picture: "Figure") -> None:
    marks = [(0.0, "no effect")]
    if result.cost:
        marks = [(-result.cost if result.lower_is_better else result.cost, "worth its cost")]
    forest(result, picture, f"effect {_subject(result)}", marks)


@summarize.register
def _summarize(result: Effect) -> Summary:
    overall, sure, new = result.overall, confidence(result.delta), f"new {result.sampling.noun}"
    seen = f"{overall.n:,} {unit(result)}{', adjusted for the columns' * result.adjusted}"
    lines = [
        ("Effect", f"{figure(result, overall.estimate)} {_subject(result)} ({seen})"),
        (new.capitalize(), limits(result, overall) + _verdict(overall, "; ")),
    ]
    if result.conditions:
        lines += [("Slices", _slices_line(result)), ("Any slice", _extremes_line(result))]
        lines.append(("Slices use", one_line(listing(result.features, _MOST_COLUMNS))))
    if result.rule is not None:
        lines += [("Rule", str(result.rule)), *_gain_lines(result)]
    lines += [("Confidence", f"all of these limits hold together with {sure} confidence")]
    beats = ", and the rule below beats treating all or none" if result.beats_both else ""
    return Summary(
        claim=f"The effect {_subject(result)} on {new} is from {limits(result, overall)}{beats}, "
        f"with {sure} confidence.",
        lines=lines + look_line(result.delta, result.look, result.attempts),
        grids=[grid for grid in _grids(result) if grid.rows],
        assumptions=result.assumptions,
        source=sources(result.claims),
    )


def _subject(result: Effect) -> str:
    arms = f"{result.roles['treatment']} {result.treated} against {result.control}"
    return one_line(f"on {result.roles['outcome']}, of {arms}")


def _verdict(line: Rate, before: str) -> str:
    if line.lower <= 0 <= line.upper:
        return ""
    return f"{before}proven to {'raise' if line.lower > 0 else 'lower'} it"


def _slices_line(result: Effect) -> str:
    if count := len(result.slices):
        return f"{count} {'has' if count == 1 else 'have'} provably another effect than the rest"
    ending = "" if result.optimal else " before time ran out"
    return f"none was found whose effect provably differs from the rest's{ending}"


def _extremes_line(result: Effect) -> str:
    if (result.floor, result.ceiling) == result.measured.extent:
        why = f"there are too few {unit(result)}" if result.optimal else "time ran out"
        return f"nothing can be proved of every {result.slice_form}: {why}"
    ends = f"{figure(result, result.floor, 'down')} to {figure(result, result.ceiling, 'up')}"
    return f"the effect is from {ends} in every {result.slice_form}"


def _gain_lines(result: Effect) -> list[tuple[str, str]]:
    assert result.rule is not None
    region, gains = result.rule.region, (result.gain_over_none, result.gain_over_all)
    named = zip(gains, ("none", "all"), (OUTSIDE, INSIDE), strict=True)
    proved = " and ".join(
        f"{points(result, gain or 0.0, 'down')} over treating {whom}"
        for gain, whom, same in named
        if region != same
    )
    verdict = "this rule is proven to beat both treating all and treating none"
    if not result.beats_both:
        which = "this rule is not" if result.hypothesis_class else "no rule is"
        verdict = f"{which} proven to beat both treating all and treating none"
        if region in (INSIDE, OUTSIDE):
            is_proved = max(gain or 0.0 for gain in gains) > 0
            better = f"treating {'all' if region == INSIDE else 'none'} is the better of the two"
            verdict += f"; {better if is_proved else 'nor is either of those proven the better'}"
    aim = f"counting a {'lower' if result.lower_is_better else 'higher'} outcome as better"
    proved += " on an average group, large and small alike" * (not result.apart)
    lines = [("Gain", f"at least {proved}, after a cost of {result.cost:.10g} and {aim}")]
    if result.hypothesis_class and result.optimal:
        lines.append(
            ("Search", f"no rule of {result.hypothesis_class} gains more on the rows tested")
        )
    return [*lines, ("Verdict", verdict)]


def _grids(result: Effect) -> list[Grid]:
    header = [unit(result), "effect", f"new {result.sampling.noun}"]

    def cells(line: Rate) -> list[str]:
        known = "unknown: an arm is empty" if line.estimate is None else limits(result, line)
        return [f"{line.n:,}", figure(result, line.estimate), known]

    grids = [
        Grid(
            f"Slices with a {direction} effect than the rest",
            [*header, "by at least", "slice"],
            [
                [*cells(each), points(result, each.gap_lower, "down"), str(each.rule)]
                for each in result.slices
                if each.direction == direction
            ],
        )
        for direction in result.directions
    ]
    for column in result.by_columns:
        rows = [[value_text(x.value), *cells(x)] for x in result.by if x.column == column]
        grids.append(Grid(f"By {column}", [column, *header], rows))
    return grids
