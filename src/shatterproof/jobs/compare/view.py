"""A comparison of candidates, in words."""

from shatterproof.jobs.compare.comparison import Candidate, Comparison
from shatterproof.jobs.compare.gate_view import change_line, gate_summary
from shatterproof.jobs.compare.picture import draw_comparison
from shatterproof.jobs.compare.wording import (
    columns_line,
    figure,
    first_of,
    judge_lines,
    proven,
    signed,
    span,
    unit_of,
    ways_to_grow,
    weighed,
)
from shatterproof.report.claims import sources
from shatterproof.report.looks import look_line
from shatterproof.report.summary import Grid, Summary, confidence, draw, summarize
from shatterproof.report.wording import one_line
from shatterproof.theorems.sequential.looks import Look

_LISTED, _MOST_LISTED = 15, 60

draw.register(Comparison, draw_comparison)


@summarize.register
def _summarize(result: Comparison) -> Summary:
    if result.is_gate:
        return gate_summary(result)
    winner, count, unit = one_line(result.winner), len(result.ranking), unit_of(result)
    side = "at most" if result.lower_is_better else "at least"
    promise = f"{side} {_limit(result, result.candidates[0])}"
    sure = f"with {confidence(result.delta)} confidence"
    promised = f"its {weighed(result)} is {promise}, {sure}"
    seen = f"{figure(result, result.winner_estimate)} on {result.n:,} {unit}"
    if result.rows != result.n:
        seen += f" ({result.rows:,} rows)"
    paid = "; that pays for choosing it" * (count > 1)
    lines = [
        *_against_baseline(result),
        ("Winner", f"{winner}, of {count:,} candidate{'s' * (count > 1)}: {seen}"),
        (f"New {unit}", promised + paid),
        *([("Contenders", _contenders(result))] if count > 1 else []),
        *judge_lines(result, result.winner),
        *look_line(result.delta, result.look, result.attempts),
    ]
    if result.ranked and count > 1:
        every = count * (count - 1) // 2
        lines.append(("Pairs", f"{result.separated:,} of {every:,} proven apart"))
    if result.advice is not None:
        lines.append(("Advice", _advice(result)))
    lines.append(("Columns", columns_line(result)))
    listed = max(_LISTED, min(len(result.contenders) + 1, _MOST_LISTED))
    rows = [
        [one.name, figure(result, one.estimate), _limit(result, one), _status(result, one)]
        for one in result.candidates[:listed]
    ]
    title = f"Candidates{first_of(listed, count)}"
    if result.shares().in_field:
        title += "; the winner's limit gets more of delta than the others do"
    grids = [Grid(title, ["candidate", f"your {unit}", side, "the best?"], rows)] * (count > 1)
    if result.ranked:
        grids = [_ranks(result)]
    if result.differences:
        grids.append(_differences(result))
    return Summary(
        claim=f"{winner} wins among {count:,}. On new {unit} {promised}.",
        lines=lines,
        grids=grids,
        assumptions=result.assumptions,
        source=sources(result.claims),
    )


def _limit(result: Comparison, one: Candidate) -> str:
    if one.lower is not None and not result.lower_is_better:
        return figure(result, one.lower, "down")
    assert one.upper is not None
    return figure(result, one.upper, "up")


def _status(result: Comparison, one: Candidate) -> str:
    if one.beaten_by is not None:
        return f"no: lost to {one.beaten_by} here"
    return "may be" if len(result.contenders) > 1 else "yes"


def _contenders(result: Comparison) -> str:
    names = [one_line(name) for name in result.contenders]
    if len(names) == 1:
        return f"{names[0]} alone: it is the true best"
    return f"the true best is one of these {len(names):,}: {_some(names)}"


def _advice(result: Comparison) -> str:
    advice, unit = result.advice, unit_of(result)
    assert advice is not None
    rival = one_line(advice.runner_up)
    if advice.more_items is None or advice.next_look is None:
        return f"the winner and {rival} are as good as tied, so more {unit} may never part them"
    later = Look(advice.next_look, result.n + advice.more_items)
    ways = ways_to_grow(result, later, advice.fresh_items)
    return "\n".join(
        [f"to part the winner from {rival}, if their gap is real (no guarantee):", *ways]
    )


def _differences(result: Comparison) -> Grid:
    rows = [
        [
            one.name,
            one.against,
            signed(result, one.estimate),
            span(result, one),
            proven(result, one),
        ]
        for one in result.differences[:_MOST_LISTED]
    ]
    title = "Differences" + first_of(_MOST_LISTED, len(result.differences))
    return Grid(title, ["candidate", "less", f"your {unit_of(result)}", "true", "verdict"], rows)


def _against_baseline(result: Comparison) -> list[tuple[str, str]]:
    """What leads where a baseline was named: it is the question, though nothing is gated on it."""
    changes = [one for one in result.differences if one.against == result.baseline]
    if not changes:
        return []
    found = [proven(result, one) for one in changes]
    said = change_line(result, changes[0])
    if len(changes) > 1:
        worse = [one_line(x.name) for x, how in zip(changes, found, strict=True) if how == "worse"]
        said = (
            f"of {len(changes):,} others, {found.count('better'):,} proven better than "
            f"{one_line(changes[0].against)} and {len(worse):,} proven worse"
        ) + f": {_some(worse)}" * bool(worse)
    return [("Change", said), ("Gate", "none was asked for; `margin=` gives a pass or a failure")]


def _ranks(result: Comparison) -> Grid:
    rows = [
        [
            one.name,
            figure(result, one.estimate),
            f"{figure(result, one.lower or 0, 'down')} to {figure(result, one.upper or 0, 'up')}",
            f"{rank.best} to {rank.worst}" if rank.best < rank.worst else str(rank.best),
        ]
        for one, rank in zip(result.candidates, result.ranks, strict=True)
    ]
    return Grid("Ranks", ["candidate", f"your {unit_of(result)}", "true", "true rank"], rows)


def _some(names: list[str]) -> str:
    rest = f" and {len(names) - _LISTED:,} more" if len(names) > _LISTED else ""
    return ", ".join(names[:_LISTED]) + rest
