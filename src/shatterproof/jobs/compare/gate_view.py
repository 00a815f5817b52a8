"""A gate in words, for a log that is read from the top and in a hurry."""

from decimal import Decimal

from shatterproof.jobs.compare.comparison import Comparison, Difference
from shatterproof.jobs.compare.gate import PartChange, part_name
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
from shatterproof.report.summary import Grid, Summary, confidence, percent
from shatterproof.report.wording import one_line
from shatterproof.theorems.sequential.looks import Look

_LISTED = 40


def gate_summary(result: Comparison) -> Summary:
    """The verdict, the worst change, and then the rest."""
    changes = worst_first(result)
    lead = changes[0]
    parts = [one for one in result.by if one.name == lead.name]
    headline = change_line(result, lead) if result.margin is None else _headline(result, lead)
    lines = [("Verdict", headline)] * (result.margin is not None)
    if parts:
        lines.append(("Worst", _part_line(result, parts[0])))
    lines.append(("Overall" if parts else "Change", change_line(result, lead)))
    lines += judge_lines(result, lead.name)
    if result.needed is not None:
        lines.append(("To decide", _needed(result)))
    lines += [
        ("Guarantee", _guarantee(result)),
        *look_line(result.delta, result.look, result.attempts),
        ("Columns", columns_line(result)),
    ]
    grids = [_candidates(result, changes)] * (len(changes) > 1)
    return Summary(
        claim=f"{headline}.",
        lines=lines,
        grids=grids + [_parts(result)] * bool(parts),
        assumptions=result.assumptions,
        source=sources(result.claims),
    )


def worst_first(result: Comparison) -> list[Difference]:
    """The new candidates' changes, by the gravity of their verdicts and then by size."""
    ruled, gain = {one.name: one.verdict for one in result.rulings}, result.gate().gain
    return sorted(
        result.differences,
        key=lambda x: (ruled.get(x.name) != "fail", ruled.get(x.name) == "pass", gain(x.estimate)),
    )


def change_line(result: Comparison, one: Difference) -> str:
    """One candidate against the baseline."""
    rates = {x.name: figure(result, x.estimate) for x in result.candidates}
    how = proven(result, one)
    how = (
        "neither is proven better"
        if how == "not proven"
        else f"{one_line(one.name)} is proven {how}"
    )
    return (
        f"the {weighed(result)} goes from {rates[one.against]} ({one_line(one.against)}) to "
        f"{rates[one.name]} ({one_line(one.name)}) on {result.n:,} {unit_of(result)}\n"
        f"that is {signed(result, one.estimate)}, and the true change is {span(result, one)}"
        # Beside a pass, to say that nothing is proven would read as its denial.
        + f": {how}" * (result.margin is None or proven(result, one) != "not proven")
        + ", but within the margin" * (_status(result, one) == "worse, within the margin")
    )


def margin_of(result: Comparison) -> str:
    """The margin, with the digits that the user gave."""
    assert result.margin is not None
    # A percentage would read as a part of the baseline's rate.
    size = Decimal(str(result.margin)).scaleb(2 * result.is_share).normalize()
    return f"{size:,f}" + f" point{'s' * (size != 1)}" * result.is_share


def _headline(result: Comparison, lead: Difference) -> str:
    name, old, count = one_line(lead.name), one_line(lead.against), len(result.rulings)
    worse = f"more than {margin_of(result)} worse" if result.margin else "worse"
    columns = " and ".join(one_line(split.column) for split in result.splits)
    if result.verdict == "pass":
        who = name if count == 1 else f"each of {count:,} candidates"
        everywhere = f", overall and in each value of {columns}" * bool(columns)
        return f"PASS: {who} is proven no {worse} than {old}{everywhere}"
    assert result.verdict is not None
    alike = sum(one.verdict == result.verdict for one in result.rulings)
    others = f"; the same goes for {alike - 1:,} more of the {count:,} candidates" * (alike > 1)
    parts = [x for x in result.by if (x.name, x.verdict) == (lead.name, result.verdict)]
    places = ["overall"] * (result.gate().verdict(lead.lower, lead.upper) == result.verdict)
    places += [f"where {part_name(one.column, one.value)}" for one in parts[:1]]
    places += [f"in {len(parts) - 1:,} more of the parts below"] * (len(parts) > 1)
    where = f" {', and '.join(places)}" * bool(columns)
    if result.verdict == "fail":
        return f"FAIL: {name} is proven {worse} than {old}{where}{others}"
    return f"UNDECIDED: {name} may or may not be {worse} than {old}{where}{others}"


def _part_line(result: Comparison, one: PartChange) -> str:
    where = f"where {part_name(one.column, one.value)}"
    if one.estimate is None:
        return f"{where}, there are no {result.loss.counts} to give the {result.loss.noun}"
    return (
        f"{where}: {signed(result, one.estimate)} on {one.n:,} {unit_of(result)}, and the true "
        f"change is {span(result, one)}"
    )


def _needed(result: Comparison) -> str:
    needed, unit = result.needed, unit_of(result)
    assert needed is not None
    where = f" where {part_name(needed.column, needed.value)}" if needed.column else ""
    if needed.more_items is None or needed.next_look is None:
        return (
            f"the change of {one_line(needed.name)}{where} lies at the margin, or has too little "
            f"to count, so more {unit} may never decide it"
        )
    later = Look(needed.next_look, result.n + needed.more_items)
    return "\n".join(
        [
            f"if the change{where} is as it seems, {one_line(needed.name)} would likely "
            f"{needed.towards} on about {needed.items:,} {unit} in all (no guarantee)",
            *ways_to_grow(result, later, needed.fresh_items),
        ]
    )


def _guarantee(result: Comparison) -> str:
    together = f"everything here holds together with {confidence(result.delta)} confidence"
    if result.margin is None:
        return f"{together}; `margin=` would give a pass or a failure"
    shares, new, columns = result.shares(), len(result.rulings), len(result.splits)
    passes = new * (shares.worst + columns * (shares.floor + shares.parts_worst))
    fails = new * (shares.difference + columns * shares.parts_best)
    passed, failed = (percent(float(f"{risk:.12g}"), "up", 2) for risk in (passes, fails))
    own = f"the chance of a wrong pass is at most {passed}, and of a wrong failure {failed}"
    return f"{together}\n{own}"


def _status(result: Comparison, one: Difference | PartChange) -> str:
    verdict, how = result.gate().verdict(one.lower, one.upper), proven(result, one)
    if verdict is None:
        return how
    if verdict == "pass":
        return {"better": "better", "worse": "worse, within the margin"}.get(
            how, "within the margin"
        )
    if verdict == "fail":
        return "worse, beyond the margin"
    return "worse, may be beyond the margin" if how == "worse" else "undecided"


def _candidates(result: Comparison, changes: list[Difference]) -> Grid:
    ruled = {one.name: one.verdict for one in result.rulings}
    rates = {one.name: figure(result, one.estimate) for one in result.candidates}

    def verdict(one: Difference) -> str:
        alike = ruled[one.name] == result.gate().verdict(one.lower, one.upper)
        return ruled[one.name] + ", for a part below" * (not alike)

    rows = [
        [
            one.name,
            rates[one.name],
            signed(result, one.estimate),
            span(result, one),
            _status(result, one),
        ]
        + ([verdict(one)] if ruled else [])
        for one in changes[:_LISTED]
    ]
    header = ["candidate", f"your {unit_of(result)}", "change", "true change", "overall"]
    title = f"Against {result.baseline}, the worst first{first_of(_LISTED, len(changes))}"
    return Grid(title, header + ["verdict"] * bool(ruled), rows)


def _parts(result: Comparison) -> Grid:
    several = len(result.differences) > 1
    rows = [
        [one.name] * several
        + [part_name(one.column, one.value), f"{one.n:,}"]
        + ["none" if one.estimate is None else signed(result, one.estimate)]
        + [span(result, one), _status(result, one)]
        for one in result.by[:_LISTED]
    ]
    header = ["candidate"] * several + ["where", unit_of(result), "change", "true change", "proven"]
    return Grid(f"Parts, the worst first{first_of(_LISTED, len(result.by))}", header, rows)
