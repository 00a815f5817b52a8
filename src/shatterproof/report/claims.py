"""How claims read, whichever job made them."""

from collections.abc import Iterable

from shatterproof.core.bound import BOUNDS
from shatterproof.core.claimed import Claimed
from shatterproof.core.claims import Claim
from shatterproof.report.summary import Side, Summary, confidence, percent, rounded, summarize
from shatterproof.report.wording import one_line


@summarize.register
def _summarize(result: Claimed) -> Summary:
    said = claims_text(result.claims, result.delta)
    headline = " ".join(said.split("\n"))
    return Summary(
        headline[0].upper() + headline[1:] + ".",
        [("Claims", said)],
        assumptions=result.assumptions,
        source=sources(result.claims),
    )


def figure_text(claim: Claim) -> str:
    """The limit alone, rounded to the safe side: "at most 14.3%"."""
    side: Side = "up" if claim.side == "upper" else "down"
    figure = (percent if claim.is_share else rounded)(claim.limit, side)
    return f"at {'most' if claim.side == 'upper' else 'least'} {figure}"


def claims_text(claims: Iterable[Claim], delta: float) -> str:
    """One line for each claim, and the confidence with which they all hold."""
    lines = [
        BOUNDS[claim.bound].in_words(claim) or f"{one_line(claim.quantity)} is {figure_text(claim)}"
        for claim in claims
    ]
    if len(lines) < 2:
        return f"{lines[0]}, with {confidence(delta)} confidence" if lines else "nothing is claimed"
    return ";\n".join([*lines, f"these hold together with {confidence(delta)} confidence"])


def sources(claims: Iterable[Claim]) -> str:
    """The bounds behind the claims, and where each is proved."""
    return " ".join(dict.fromkeys(BOUNDS[claim.bound].source for claim in claims))
