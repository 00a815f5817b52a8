"""An audit in words, and its picture."""

from functools import partial
from typing import TYPE_CHECKING

from shatterproof.core.slices.lines import Rate
from shatterproof.data.names import listing
from shatterproof.jobs.audit.records import FOUR_FIFTHS, Auc, Gap
from shatterproof.jobs.audit.result import Audit
from shatterproof.report.claims import sources
from shatterproof.report.judges import judge_line
from shatterproof.report.looks import look_line
from shatterproof.report.summary import (
    Grid,
    Summary,
    as_given,
    confidence,
    draw,
    rounded,
    summarize,
)
from shatterproof.report.surveys import (
    extreme_text,
    figure,
    forest,
    limits,
    points,
    seen,
    unit,
    value_text,
)
from shatterproof.report.wording import one_line

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_GAPS, _MOST_COLUMNS = 10, 20
_EXTREMES = {"higher": "Ceiling", "lower": "Floor"}


@draw.register(Audit)
def _draw(result: Audit, picture: "Figure") -> None:
    gates = ((result.max_rate, "highest acceptable"), (result.min_rate, "lowest acceptable"))
    marks = [(value, text) for value, text in gates if value is not None]
    if result.judge is not None and result.judge.mean is not None:
        marks.append((result.judge.mean, "the judge alone"))
    forest(result, picture, _noun(result), marks + [(0.0, "no change")] * _is_change(result))


@summarize.register
def _summarize(result: Audit) -> Summary:
    noun, overall, sure = _noun(result), result.overall, confidence(result.delta)
    heading = "Change" if _is_change(result) else noun[0].upper() + noun[1:]
    wrong = " wrong" * (overall.errors is not None and bool(result.loss.takes))
    counted = f"{seen(overall)} {_counted(result)}{wrong}"
    if "weights" in result.roles:
        effective = min(units.effective_n for units in overall.evidence.terms)
        counted += f", weighted by {one_line(result.roles['weights'])}"
        counted += f"; an effective size of about {effective:,.0f}"
    counted += ", and the judge" * (result.judge is not None)
    of = f" in the {_noun(result, False)}, new less old" * _is_change(result)
    lines = [
        (heading, f"{figure(result, overall.estimate)}{of} ({counted})"),
        (_new(result).capitalize(), limits(result, overall) + _verdict(result, overall, "; ")),
    ]
    claim = f"The {noun} on {_new(result)} is from {limits(result, overall)}"
    if result.judge is not None:
        written = partial(figure, result)
        lines.append(judge_line(result.judge, result.roles["judge"], unit(result), written))
    if result.positive is not None:
        lines.append(("Positive", one_line(result.positive)))
    if result.auc is not None:
        lines.append(("AUC", _auc_line(result, result.auc)))
    lines += [("Gaps", _gap_line(result, column)) for column in result.by_columns]
    if result.conditions:
        extremes = [(_EXTREMES[each], extreme_text(result, each)) for each in result.directions]
        lines += [("Slices", _slices_line(result)), *extremes]
        lines.append(("Slices use", one_line(listing(result.features, _MOST_COLUMNS))))
        proved = [text for _, text in extremes if text.startswith("no slice")]
        claim += _found(result) or "".join(f", and {text}" for text in proved)
    if result.passed is not None:
        lines.append(("Gate", _gate_line(result)))
    lines += [("Confidence", f"all of these limits hold together with {sure} confidence")]
    return Summary(
        claim=f"{claim}, with {sure} confidence.",
        lines=lines + look_line(result.delta, result.look, result.attempts),
        grids=[grid for grid in _grids(result) if grid.rows],
        assumptions=result.assumptions,
        source=sources(result.claims),
    )


def _found(result: Audit) -> str:
    """The first slice, for the headline."""
    if not result.slices:
        return ""
    first = result.slices[0]
    if first.direction == "higher":
        return f", but at least {figure(result, first.lower, 'down')} where {first.rule}"
    return f", but at most {figure(result, first.upper, 'up')} where {first.rule}"


def _counted(result: Audit) -> str:
    return "labelled " * (not result.sampling.labels_every_row) + unit(result)


def _is_change(result: Audit) -> bool:
    return "baseline" in result.roles


def _noun(result: Audit, with_change: bool = True) -> str:
    noun = result.loss.noun
    if "outcome" in result.roles:
        noun = (
            f"{'rate' if result.loss.is_share else 'mean'} of {one_line(result.roles['outcome'])}"
        )
    return f"change in the {noun}" if with_change and _is_change(result) else noun


def _new(result: Audit) -> str:
    return f"new {result.sampling.noun}"


def _word(result: Audit, direction: str) -> str:
    """What a rate in this direction is."""
    if result.loss.better is None:
        return direction
    return "better" if direction == result.loss.better else "worse"


def _verdict(result: Audit, line: Rate, before: str = "") -> str:
    if not _is_change(result) or line.lower <= 0 <= line.upper:
        return ""
    return f"{before}proven {_word(result, 'higher' if line.lower > 0 else 'lower')}"


def _auc_limits(line: Auc) -> str:
    return f"{rounded(line.lower, 'down')} to {rounded(line.upper, 'up')}"


def _auc_line(result: Audit, line: Auc) -> str:
    if line.estimate is None:
        return "unknown, since the rows hold only one class"
    return f"{rounded(line.estimate)}; on {_new(result)} {_auc_limits(line)}"


def _gap_line(result: Audit, column: str) -> str:
    gaps, name = [gap for gap in result.gaps if gap.column == column], one_line(column)
    if not gaps:
        return f"{name} has no two groups with {unit(result)} to set against each other"
    gap = gaps[0]
    if gap.is_proved:
        side, size = ("above", gap.lower) if gap.lower > 0 else ("below", -gap.upper)
        text = f"{value_text(gap.value)} is {side} {value_text(gap.against)} by at least"
        return f"by {name}, {text} {points(result, size, 'down')}"
    groups = sum(group.column == column for group in result.by)
    if 2 * len(gaps) < groups * (groups - 1):
        return f"by {name}, no gap is proved"
    # The group that looks better may really be the worse one, and by more, if it is small.
    widest = max(max(gap.upper, -gap.lower) for gap in gaps)
    return f"by {name}, no gap is proved, and none is above {points(result, widest, 'up')}"


def _slices_line(result: Audit) -> str:
    parts = []
    for direction in result.directions:
        count = sum(each.direction == direction for each in result.slices)
        found = f"{count} {'is' if count == 1 else 'are'}" if count else "none was found to be"
        parts.append(f"{found} provably {_word(result, direction)} than the rest")
    ending = "; see below" if result.slices else "" if result.optimal else " before time ran out"
    return ", and ".join(parts) + ending


def _gate_line(result: Audit) -> str:
    named = [("the overall rate", result.overall)]
    named += [(f"the group where {group.name}", group) for group in result.by]
    sliced = [(f"the slice where {each.rule}", each) for each in result.slices]
    bounded = {
        (True, True): "no group and no sizeable slice is",
        (False, True): "no sizeable slice is",
        (True, False): "with no search for slices, neither the overall rate nor a group is",
        (False, False): "with no search for slices, the overall rate is not",
    }[bool(result.by), result.conditions > 0]
    verdicts = []
    for sign, gate, word in ((1, result.max_rate, "above"), (-1, result.min_rate, "below")):
        if gate is None:
            continue
        goal = f"{word} {as_given(gate, 'nearest') if result.measured.is_share else f'{gate:.10g}'}"
        ends = {name: sorted((sign * x.lower, sign * x.upper)) for name, x in named + sliced}
        proved = max(ends, key=lambda name: ends[name][0])
        doubts = {name: ends[name][::-1] for name, _ in named}
        doubts["some slice"] = [sign * (result.ceiling if sign > 0 else result.floor), -sign * gate]
        doubt = max(doubts, key=lambda name: doubts[name][0])
        if doubts[doubt][0] <= sign * gate:
            verdicts.append((0, f"passed: {bounded} {goal}"))
        elif ends[proved][0] > sign * gate:
            verdicts.append((2, f"failed: {one_line(proved)} is provably {goal}"))
        else:
            verdicts.append((1, f"not certified: {one_line(doubt)} may be {goal}"))
    return "; ".join(text for rank, text in verdicts if rank == max(verdicts)[0])


def _grids(result: Audit) -> list[Grid]:
    counted = _counted(result) if result.overall.errors is None else "wrong"
    what = "change" if _is_change(result) else "rate" if result.loss.is_share else "mean"
    header = [counted, what, _new(result)]

    def cells(line: Rate) -> list[str]:
        known = f"{limits(result, line)}{_verdict(result, line, ', ')}"
        unknown = f"unknown: {'one class' if line.n else f'no {_counted(result)}'}"
        return [
            seen(line),
            figure(result, line.estimate),
            unknown if line.estimate is None else known,
        ]

    grids = []
    for direction in result.directions:
        rows = [
            [*cells(each), points(result, each.gap_lower, "down"), str(each.rule)]
            for each in result.slices
            if each.direction == direction
        ]
        title = f"Slices that are {_word(result, direction)} than the rest"
        grids.append(Grid(title, [*header, "by at least", "slice"], rows))
    aucs = {(line.column, line.value): line for line in result.auc_by}
    for column in result.by_columns:
        rows = [
            [value_text(group.value), *cells(group), *_auc_cells(aucs.get((column, group.value)))]
            for group in result.by
            if group.column == column
        ]
        more = ["AUC", _new(result)] if aucs else []
        grids += [Grid(f"By {column}", [column, *header, *more], rows), *_gap_grids(result, column)]
    return grids


def _gap_grids(result: Audit, column: str) -> list[Grid]:
    gaps, header = [gap for gap in result.gaps if gap.column == column], ["gap", _new(result)]

    def cells(gap: Gap) -> list[str]:
        return [figure(result, gap.estimate), limits(result, gap)]

    if column not in result.references:
        proved = [gap for gap in gaps if gap.is_proved]
        rows = [
            [value_text(x.value), value_text(x.against), *cells(x)] for x in proved[:_MOST_GAPS]
        ]
        title = f"Proven gaps by {column}"
        if len(proved) > _MOST_GAPS:
            title += f": {_MOST_GAPS} of {len(proved)}; `to_dict()` has all"
        return [Grid(title, ["higher", "lower", *header], rows)]
    if gaps and gaps[0].ratio_lower is not None:
        # The four-fifths rule is about who is favoured, and a low rate of errors is no harm.
        header += ["ratio", _new(result)] + ["below 0.8?"] * (result.loss.better != "lower")
    return [
        Grid(
            f"By {column}, against {value_text(base)}",
            [column, *header],
            [
                [value_text(x.value), *[*cells(x), *_ratio_cells(x)][: len(header)]]
                for x in gaps
                if x.against == base
            ],
        )
        for base in dict.fromkeys([result.references[column], *(x.against for x in gaps)])
    ]


def _ratio_cells(gap: Gap) -> list[str]:
    if gap.ratio_lower is None:
        return []
    least, most = rounded(gap.ratio_lower, "down"), gap.ratio_upper
    verdict = "no, proven" if gap.ratio_lower >= FOUR_FIFTHS else "maybe"
    return [
        "-" if gap.ratio is None else rounded(gap.ratio),
        f"at least {least}" if most is None else f"{least} to {rounded(most, 'up')}",
        "yes, proven" if gap.is_below_four_fifths else verdict,
    ]


def _auc_cells(line: Auc | None) -> list[str]:
    if line is None:
        return []
    if line.estimate is None:
        return ["-", "unknown: one class"]
    return [rounded(line.estimate), _auc_limits(line)]
