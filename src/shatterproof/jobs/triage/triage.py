"""Which cheap answers in one fixed batch must be checked, so that few are left wrong?"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from shatterproof.arrays import Bools, Floats, Ints
from shatterproof.core.bound import Bound, Setting, register_bound
from shatterproof.core.claimed import Claimed
from shatterproof.core.claims import Evidence
from shatterproof.core.result import Drawable, warns
from shatterproof.core.rows.scored import Direction, check_delta, signed_scores
from shatterproof.core.sampling.draws import fresh_seed
from shatterproof.core.shares import Purse
from shatterproof.data.frames import as_column, one_column, untyped
from shatterproof.data.kinds import typed
from shatterproof.errors import InputError, check_count, check_probability, check_seed
from shatterproof.jobs.triage.draw import Draw
from shatterproof.jobs.triage.known import Known
from shatterproof.theorems.scores import finite_batch
from shatterproof.theorems.scores.finite_batch import BatchDesign

ACTIONS = ("accept", "check", "checked")

_ASSUMPTIONS = (
    "every check is right, and an answer found wrong is corrected",
    "the target and the scores were fixed before the sample was drawn",
    "no other sample of this batch was checked and set aside, and a seed that you gave is random",
)


class Terms(NamedTuple):
    """What is fixed before any row is checked."""

    n: int
    max_error: float
    delta: float
    direction: Direction
    seed: int
    attempts: int = 1

    @classmethod
    def of(
        cls,
        n: int,
        max_error: float,
        delta: float,
        direction: Direction,
        seed: int | None,
        attempts: int = 1,
    ) -> Self:
        """The terms, with a fresh seed if none is given."""
        error = check_probability("`max_error=`", max_error)
        purse = Purse(check_delta(delta), attempts)
        seed = fresh_seed() if seed is None else check_seed(seed)
        return cls(n, error, purse.delta, direction, seed, purse.attempts)

    @property
    def level(self) -> float:
        """The chance of failure that this draw may have."""
        return Purse(self.delta, self.attempts).take()


class SampleDesign(Evidence, frozen=True, tag="sampled"):
    """The target, each row's chance of being sampled, and the wrong ones that may be passed."""

    max_error: float
    rate: float
    allowed: int
    glance: int | None


@register_bound
class FiniteBatch(Bound[SampleDesign]):
    """The target, if the sample is dense enough for where it stops."""

    name = "finite-batch"
    source = "A random sample, read from the most confident row down. See docs/proofs/triage.md."
    evidence_type = SampleDesign

    def supports(self, setting: Setting) -> bool:
        return True

    def limit(self, setting: Setting, evidence: SampleDesign, delta: float) -> float:
        most = finite_batch.budget(setting.n, check_probability("max_error", evidence.max_error))
        design = BatchDesign(
            evidence.rate, check_count("allowed", evidence.allowed), evidence.glance
        )
        return evidence.max_error if finite_batch.failure(most, design) <= delta else 1.0


@dataclass(frozen=True, kw_only=True, repr=False)
class Triage(Claimed, Drawable):
    """What stands and what was checked. Once `done`, at most `error_upper` of the batch is wrong.

    `accepted` marks the rows whose cheap answer stands unchecked, `checked` those that were
    checked, and `wrong` those that were found wrong. `to_check` counts the others. Until the
    sample is `settled`, its remaining answers may still take rows out of `accepted`.
    """

    kind = "triage"
    counted = ("n", "accepted", "checked", "wrong", "to_check", "settled", "sampled")
    premises = ("max_error", "direction", "seed")

    max_error: float
    direction: Direction
    seed: int
    done: bool = False
    error_upper: float | None = None
    accepted_share: float = 0.0
    most_wrong: int = 0
    sampled: int
    settled: bool
    to_check: int
    accepted: Bools = field(compare=False)
    checked: Bools = field(compare=False)
    wrong: Bools = field(compare=False)
    _order: Ints = field(compare=False)

    @property
    def action(self) -> NDArray[np.str_]:
        """For each row, "accept", "check" or "checked"."""
        return np.array(ACTIONS)[1 - self.accepted + self.checked]

    @property
    def known(self) -> Known:
        """The answers so far and the seed, as `known=` takes them."""
        terms = tuple(getattr(self, name) for name in Terms._fields)
        return Known.of(np.where(self.checked, ~self.wrong, np.nan), self.seed, terms)

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"action": self.action.tolist()}

    def check_savable(self) -> None:
        raise InputError("a triage is about one batch, so hand on its `action` column or a report.")

    def derived(self) -> dict[str, Any]:
        most, delta = finite_batch.budget(self.n, self.max_error), self.purse().take()
        evidence = SampleDesign(self.max_error, *finite_batch.design(most, delta))
        quantity = "the share of the batch left wrong"
        claim = FiniteBatch().claim(quantity, self.setting(), evidence, delta)
        return {
            "done": not self.to_check,
            "claims": () if self.to_check else (claim,),
            "error_upper": None if self.to_check else claim.limit,
            "accepted_share": int(np.count_nonzero(self.accepted)) / self.n,
            "most_wrong": most,
            "assumptions": _ASSUMPTIONS,
        }


@warns
def triage(
    confidence: Any,
    check: Callable[[Ints], Any],
    *,
    max_error: float,
    delta: float = 0.05,
    direction: Direction = "higher",
    attempts: int = 1,
    seed: int | None = None,
    known: Any = None,
    batch_size: int | None = None,
) -> Triage:
    """Check as few cheap answers as leaves at most a share `max_error` of the batch wrong.

    Nothing is assumed of the rows or their order: the chance is over a random sample. `check` gets
    a sample, and then the other rows that cannot be accepted, and never a row twice.

    If `check` raises, or is interrupted, the exception's `known` holds the answers so far and the
    seed. Go on with it as `known=`: starting again would be a second draw.

    Args:
        confidence: A score for each row. A poor one costs checks, and never the guarantee.
        check: Given an array of row positions, says whether each one's cheap answer is right.
        max_error: The largest share of the whole batch that may be left wrong.
        delta: The chance allowed for more to be left wrong.
        direction: "lower" if low scores are the confident ones.
        attempts: The number of triages, of this batch or others, that share `delta`.
        seed: Fixes the sample. By default it is that of `known`, or else drawn afresh.
        known: For each row, True or False if it has been checked already, and else None or NaN.
        batch_size: The most rows in one call of `check`. By default there are at most three calls.

    >>> right = np.arange(1000) >= 150
    >>> result = triage(range(1000), lambda rows: right[rows], max_error=0.1, seed=81)
    >>> bool((result.accepted & ~right).sum() <= 100 and result.accepted.sum() > 800)
    True
    """
    if not callable(check):
        raise InputError("`check` must be a function that says which of some rows are right.")
    scores = signed_scores(as_column(confidence, "confidence"), direction)
    kept = known.seed if isinstance(known, Known) else None
    if None not in (seed, kept) and seed != kept:
        raise InputError(
            f"`known=` comes from the draw with `seed={kept}`. Leave out `seed=` to go on with it, "
            "since a new draw would spend delta again."
        )
    seed = kept if seed is None else seed
    terms = Terms.of(len(scores), max_error, delta, direction, seed, attempts)
    size = terms.n if batch_size is None else check_count("batch_size", batch_size, 1)
    answers = np.full(terms.n, np.nan) if known is None else verdicts(known, "known", terms.n)
    if isinstance(known, Known) and known.terms not in (None, terms):
        raise InputError(
            "`known=` comes from a triage with another `max_error=`, `delta=`, `attempts=` or "
            "`direction=`. Go on as it was started, since a new draw would spend delta again."
        )
    draw = Draw.of(scores)
    try:
        while (result := progress(draw, terms, answers)).to_check:
            wanted = np.flatnonzero(~(result.accepted | result.checked))
            for rows in np.split(wanted, range(size, len(wanted), size)):
                answers[rows] = verdicts(check(rows.copy()), "the result of check", len(rows))
                blank = np.isnan(answers[rows])
                if blank.any():
                    raise InputError(
                        f"`check` said neither True nor False of row {rows[blank][0]}."
                    )
    except BaseException as error:
        vars(error)["known"] = Known.of(answers, terms.seed, tuple(terms))
        error.add_note(
            "The answers so far are in this exception's .known. Pass it as `known=` to go on. "
            f"If you keep them in another form, give `seed={terms.seed}` too."
        )
        raise
    return result


def progress(draw: Draw, terms: Terms, answers: Floats, asked: Bools | None = None) -> Triage:
    """Where a triage stands, given 1 for each answer found right, 0 for wrong, and else NaN.

    Rows that an earlier round `asked` to have checked are never accepted.
    """
    most = finite_batch.budget(terms.n, terms.max_error)
    design = finite_batch.design(most, terms.level)
    places, glanced = draw.sample(design, most, terms.seed)
    checked, wrong = ~np.isnan(answers), answers == 0
    if design.glance is not None and wrong[draw.order[glanced]].sum() <= design.glance:
        places = glanced
    sample = draw.order[places]
    # Only the sample sets the stop, so other answers that happen to be known cannot bias it.
    stops = places[wrong[sample]][design.allowed :]
    stop = int(stops[0]) if len(stops) else terms.n
    accepted = ~(checked if asked is None else checked | asked)
    accepted[sample] = accepted[draw.order[stop:]] = False
    return Triage(
        **terms._asdict(),
        sampled=len(sample),
        settled=bool(checked[sample[places < stop]].all()),
        to_check=terms.n - int(np.count_nonzero(accepted | checked)),
        accepted=accepted,
        checked=checked,
        wrong=wrong,
        _order=draw.order,
    ).completed()


def verdicts(given: Any, name: str, n: int) -> Floats:
    """A column of `n` cells that say right, wrong or nothing, as 1, 0 and NaN."""
    column = one_column(np.asarray(given) if isinstance(given, Known) else given, name)
    values = typed(untyped(column), "boolean").values
    if len(values) != n:
        raise InputError(f"{name} has {len(values):,} values for {n:,} rows. Give one for each.")
    return np.array(values, np.float64)
