"""A rule in the words of format 2. A monitor's state hashed them, so they can never change."""

from decimal import MAX_PREC, Context, Decimal
from typing import Any

from shatterproof.classes.base import Constant, Region
from shatterproof.classes.bits.parity import Parity
from shatterproof.classes.outputs import is_two_sided
from shatterproof.classes.score_cut import ScoreCut
from shatterproof.classes.shapes.ball import Ball
from shatterproof.classes.shapes.box import Box, Side
from shatterproof.classes.shapes.coefficients import decimal_text
from shatterproof.classes.shapes.halfspace import Halfspace
from shatterproof.classes.shapes.square import Square
from shatterproof.classes.slices import Condition, Slice
from shatterproof.classes.sums import Formula, Highest, Linear, Points, Sum
from shatterproof.classes.trees.cuts import Answer, Split
from shatterproof.classes.trees.intervals import IntervalUnion
from shatterproof.core.cascade import Cascade
from shatterproof.core.rule import Rule
from shatterproof.data.columns import value_text
from shatterproof.errors import quoted


def as_hashed(rule: Rule | Cascade) -> dict[str, Any]:
    """A rule as format 2 saved it, with its sentence."""
    if isinstance(rule, Cascade):
        stages = {
            f"stage_{number}": {"gate": as_hashed(gate), "prediction": prediction}
            for number, (gate, prediction) in enumerate(rule.stages, 1)
        }
        arms = (f"accept {x.prediction} if {_inside(x.gate.region)}" for x in rule.active.values())
        return {"text": ", else ".join(arms) + ", otherwise pass the row on", "stages": stages}
    region = rule.region
    if isinstance(region, Constant):
        text = f"always {rule.labels[region.inside]}"
    elif is_two_sided(region):
        text = f"{rule.positive} if {_inside(region)}, otherwise {rule.negative}"
    else:
        text = "always " * isinstance(region, Answer) + _branch(region, rule.labels)
    return {"text": text} | rule.to_saved()


def _branch(region: Region, labels: tuple[object, ...]) -> str:
    match region:
        case Split(yes=yes, no=no):
            first = ("({})" if isinstance(yes, Split) else "{}").format(_branch(yes, labels))
            return f"{first} if {_cut(region, True, False)}, otherwise {_branch(no, labels)}"
        case Highest(classes=classes, totals=totals):
            each = (f"{labels[k]}: {_sum(x)}" for k, x in zip(classes, totals, strict=True))
            return "the highest of " + "; ".join(each)
        case Formula(total=total, low=low, high=high):
            return f"{_sum(total)}, kept between {value_text(low)} and {value_text(high)}"
    assert isinstance(region, Answer)
    return str(labels[int(region.value)]) if labels else value_text(region.value)


def _inside(region: Region) -> str:
    match region:
        case Constant(inside=inside):
            return "always" if inside else "never"
        case Split():
            ways = [" and ".join(_cut(*x, is_long) for x in way) for way, is_long in region.ways()]
            ways = [f"({x})" if len(ways) > 1 and " and " in x else x for x in ways]
            return " or ".join(ways) or "never"
        case Slice(conditions=conditions):
            return " and ".join(_test(each, len(conditions) > 1) for each in conditions)
        case Linear(total=total):
            return f"{_sum(total)} > 0"
        case ScoreCut(feature=name, higher=higher, threshold=threshold):
            return f"{name} {'>=' if higher else '<='} {value_text(threshold)}"
        case IntervalUnion(feature=name, ends=pieces, shown_as=kind):
            ranges = ([value_text(end, kind) for end in ends] for ends in pieces)
            return " or ".join(f"{low} <= {name} <= {high}" for low, high in ranges)
        case Parity(features=names):
            return " xor ".join(names) + " = 1"
        case Box(sides=sides):
            return " and ".join(map(_side, sides))
        case Square():
            ranges = ([_short(low), name, _short(high)] for name, low, high in region.ranges())
            return " and ".join(map(" <= ".join, ranges))
        case Ball(features=names, centre=centre, radius=radius):
            form = "({})" if len(names) > 1 else "{}"
            point, middle = (form.format(", ".join(x)) for x in (names, map(decimal_text, centre)))
            return f"{point} is within {decimal_text(radius)} of {middle}"
        case Halfspace():
            return _plane(region)
    return region.condition()


def _cut(cut: Split, passed: bool, bracket: bool) -> str:
    name, value, verb = cut.feature, cut.value, "is" if passed else "is not"
    if value is None:
        return f"{name} {verb} missing"
    if cut.shown_as == "boolean" and value == 1:
        present = f"{name} is not missing" if passed else f"{name} is missing"
        return _inside(Constant(passed)) if cut.missing_passes else present
    if isinstance(value, str):
        return f"{name} {verb} {quoted(value)}"
    if isinstance(value, tuple):
        return f"{name} is {'one' if passed else 'none'} of {', '.join(map(quoted, value))}"
    return _order(cut, "<=" if passed else ">", cut.missing_passes is passed, bracket)


def _test(test: Condition, bracket: bool) -> str:
    if not isinstance(test.value, int | float):
        verb = "is" if test.test in ("equals", "missing") else "is not"
        return f"{test.feature} {verb} {'missing' if test.value is None else quoted(test.value)}"
    sign = ("<" if test.test == "below" else ">") + "=" * test.inclusive
    return _order(test, sign, test.or_missing, bracket)


def _order(cut: Split | Condition, sign: str, or_missing: bool, bracket: bool) -> str:
    assert isinstance(cut.value, int | float)
    if cut.shown_as == "boolean":
        text = f"{cut.feature} is {'false' if '<' in sign else 'true'}"
    else:
        text = f"{cut.feature} {sign} {value_text(cut.value, cut.shown_as)}"
    return ("({} or missing)" if bracket else "{} or missing").format(text) if or_missing else text


def _sum(total: Sum) -> str:
    return value_text(total.start) + "".join(
        f" {'-' if term.factor < 0 else '+'} {value_text(abs(term.factor))} * "
        + (f"[{_inside(term.when)}]" if isinstance(term, Points) else term.feature)
        for term in total.terms
    )


def _side(side: Side) -> str:
    first, *second = (value_text(end, side.kind) for end in side.ends())
    if side.lower == side.upper:
        return f"{side.feature} = {first}"
    if second:
        return f"{first} <= {side.feature} <= {second[0]}"
    return f"{side.feature} {'<=' if side.lower is None else '>='} {first}"


def _plane(plane: Halfspace) -> str:
    flip, limit = plane.coefficients[0] < 0, plane.threshold
    text = "".join(
        (" - " if (factor < 0) != flip else " + ")
        + (name if factor.copy_abs() == 1 else f"{decimal_text(factor.copy_abs())} * {name}")
        for name, factor in zip(plane.features, plane.coefficients, strict=True)
    )
    limit = limit.copy_negate() if flip and limit else limit
    return f"{text[3:]} {'<=' if flip else '>='} {decimal_text(limit)}"


def _short(number: Decimal) -> str:
    return decimal_text(Context(prec=MAX_PREC).normalize(number))
