"""How a numbered look reads, and advice on adding rows that keeps the guarantee."""

from decimal import Decimal

from shatterproof.report.summary import confidence, percent
from shatterproof.theorems.sequential.looks import Look, look_share


def look_line(delta: float, look: int | None, attempts: int = 1) -> list[tuple[str, str]]:
    """The lines that say how delta is shared, if there are several attempts or numbered looks."""
    shared = f"this confidence is for all {attempts:,} attempts together"
    lines = [("Attempts", shared)] * (attempts > 1)
    if look is None:
        return lines
    spent, whole = percent(look_share(delta, look)), percent(delta)
    lines.append(("Look", f"number {look:,}, spending {spent} of the {whole} that all looks share"))
    return lines


def more_rows(
    delta: float, look: int | None, n: int, later: Look, fresh: int | None, unit: str = "rows"
) -> list[str]:
    """The ways on after a `look` at `n` rows: to the look `later`, or to `fresh` new rows."""
    step = (
        f"add {later.rows - n:,} labelled {unit}, making {later.rows:,}, "
        f"and run with `look={later.number}`"
    )
    if look is not None:
        return [f"with all else the same, {step}; the table must double with each look number"]
    together = confidence(min(1.0, float(Decimal(str(delta)) * Decimal("1.5"))))
    return [
        f"this run spent all of delta, so to keep {confidence(delta)} confidence start "
        f"again with `look=1` on about {fresh:,} fresh {unit}, which may then grow",
        f"or accept {together} confidence for all runs together: {step}",
    ]
