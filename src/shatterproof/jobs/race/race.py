"""Which candidate is best, for as few scores as it takes?"""

import hashlib
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import islice
from numbers import Integral, Real
from pathlib import PurePath
from typing import Any

import numpy as np

from shatterproof.arrays import Floats, Ints
from shatterproof.core.result import warns
from shatterproof.core.rows.observations import number_column
from shatterproof.core.sampling.draws import Draws, fresh_seed
from shatterproof.data.ranges import Range, check_range
from shatterproof.errors import InputError, check_count, check_probability, check_seed, quoted
from shatterproof.jobs.race.result import Ending, Entrant, Name, Race
from shatterproof.jobs.race.track import Track
from shatterproof.numerics.series import least_passing

MOST_CANDIDATES = 2000
# A round adds a tenth to the items, so at most that much is spent on one who has already lost.
_GROWTH = 10


@warns
def race(
    candidates: Iterable[Name],
    evaluate: Callable[[Any, Any], Any],
    items: Any,
    tolerance: float = 0,
    budget: int | None = None,
    *,
    range: tuple[float, float] | None = None,
    lower_is_better: bool = False,
    delta: float = 0.05,
    batch: int = 8,
    seed: int | None = None,
    progress: bool | Callable[[Race], object] = False,
    resume: Race | Mapping[str, Any] | None = None,
) -> Race:
    """Score candidates on shuffled items, and drop each as soon as it is proven not the best.

    If `evaluate` raises, or you press Ctrl-C, the race so far is returned with a warning, for
    `resume`. Only where no score has been paid for is the exception passed on. Scores that cannot
    be read raise an `InputError`, which holds the `race` so far and what was `given`.

    Args:
        candidates: Their names, as text or whole numbers.
        evaluate: Called as `evaluate(name, some_items)`, it gives a score for each. No candidate is
            asked about an item twice.
        items: A list, an array or a pandas table of independent items, in any order.
        tolerance: Stop once the winner is proven at most this much worse than the best.
        budget: The most scores to ask for, those of a resumed race included.
        range: The least and the most that a score can ever be. By default, 0 and 1.
        lower_is_better: Whether the scores are losses.
        delta: The chance allowed for the best to be dropped, or for `within` to be wrong.
        batch: The fewest items in a round.
        seed: Fixes the shuffle. By default a fresh one is drawn, and kept in the result.
        progress: True for a line on standard error after each round, or a function to be given
            the race so far.
        resume: An earlier race of these candidates on these items, or its `to_dict()`.

    >>> skill = {"small": 5, "medium": 7, "large": 9}
    >>> def evaluate(name, items):
    ...     return [item % 10 < skill[name] for item in items]
    >>> result = race(skill, evaluate, range(10_000), seed=0)
    >>> result.contenders, result.calls < 300
    (('large',), True)
    """
    names, (count, taken, digest) = _names(candidates), _items(items)
    span, delta = check_range(range), check_probability("delta", delta)
    tolerance, batch = _tolerance(tolerance, span), check_count("batch", batch, 1)
    budget = None if budget is None else check_count("budget", budget, len(names))
    if not callable(evaluate):
        raise InputError("`evaluate=` must be a function of a candidate's name and some items.")
    fixed: dict[str, Any] = {
        "items": count,
        "items_sha256": digest,
        "delta": delta,
        "range": None if range is None else tuple(span),
        "lower_is_better": bool(lower_is_better),
    }
    if seed is not None or resume is None:
        fixed["seed"] = fresh_seed() if seed is None else check_seed(seed)
    entrants = tuple(map(Entrant, names))
    if resume is not None:
        earlier = _resumed(resume, names, fixed)
        entrants, fixed["seed"] = earlier.candidates, earlier.seed
    track = Track(entrants, span, bool(lower_is_better), delta)
    order = Draws(count, seed=fixed["seed"]).order

    def so_far(stopped: Ending, raised: BaseException | None = None) -> Race:
        result = _standing(track, order, stopped, tolerance=tolerance, budget=budget, **fixed)
        return result if raised is None else _cut_short(result, raised)

    try:
        while not isinstance(end := _next_round(track, count, batch, tolerance, budget), str):
            for name in track.running:
                if len(places := order[len(track.scores[name]) : end]):
                    _record(evaluate(name, taken(places)), track, name, len(places))
            track.drop_losers()
            if progress:
                (progress if callable(progress) else _tell)(so_far("running"))
    except _UnreadableScoresError as error:
        error.race = so_far("error", error)
        raise
    except (Exception, KeyboardInterrupt) as error:
        if not track.calls:
            raise
        return so_far("error" if isinstance(error, Exception) else "interrupted", error)
    return so_far(end)


class _UnreadableScoresError(InputError):
    race: Race
    given: Any


def _names(candidates: Iterable[Name]) -> list[Name]:
    listed = isinstance(candidates, Iterable) and not isinstance(candidates, str)
    given: list[Any] = list(candidates) if listed else []
    if not given or not all(isinstance(name, str | Integral) for name in given):
        raise InputError("`candidates=` must be a list of names, as text or whole numbers.")
    check_count("the number of candidates", len(given), 1, MOST_CANDIDATES)
    names = [str(name) if isinstance(name, str) else int(name) for name in given]
    name, times = Counter(names).most_common(1)[0]
    if times > 1:
        raise InputError(f"the candidate {quoted(name)} is listed {times:,} times. List each once.")
    return names


def _items(items: Any) -> tuple[int, Callable[[Ints], Any], str]:
    """How many there are, how to take some in the form that they came in, and their digest."""
    if isinstance(items, str | bytes) or not isinstance(items, Iterable):
        raise InputError("`items=` must be a list of the items. For so many ids, give a range.")
    rows = getattr(items, "iloc", items if isinstance(items, np.ndarray) else None)
    if rows is None and hasattr(items, "columns"):
        raise InputError(
            "`items=` is a table that would be read by column. Give a list of its rows."
        )
    listed: Any = list(items) if rows is None else items
    if isinstance(items, set | frozenset):
        # The order of a set of texts differs from one process to the next.
        listed.sort(key=repr)
    if not len(listed):
        raise InputError("`items=` is empty. Give at least one.")
    keys = listed if rows is None or listed.ndim == 1 else ()
    seen = Counter(key for key in keys if isinstance(key, str | Integral))
    if len(seen) < seen.total():
        item, times = seen.most_common(1)[0]
        raise InputError(
            f"the item {quoted(item)} is listed {times:,} times, and copies are not independent. "
            "List it once, and have `evaluate=` give the mean of its runs."
        )
    firsts = rows[:, 0] if rows is not None and listed.ndim == 2 and listed.shape[1] else listed
    digest = hashlib.sha256(ascii(list(map(_sign_of, firsts))).encode()).hexdigest()
    if rows is None:
        return len(listed), lambda places: [listed[place] for place in places.tolist()], digest
    return len(listed), rows.__getitem__, digest


def _sign_of(item: Any) -> str:
    """What tells an item in any process. Of a record it is the first field: others may be added."""
    if isinstance(item, dict | list | tuple):
        return _sign_of(next(iter(item.values() if isinstance(item, dict) else item), None))
    return str(item) if isinstance(item, str | Real | PurePath) else ""


def _tolerance(tolerance: object, span: Range) -> float:
    width = span.high - span.low
    if isinstance(tolerance, Real) and 0 <= float(tolerance) < width:
        return float(tolerance)
    raise InputError(
        f"`tolerance=` must be at least 0 and below {width:g}, the width of the scores' range, "
        f"not {quoted(tolerance)}."
    )


def _resumed(resume: Race | Mapping[str, Any], names: list[Name], fixed: dict[str, Any]) -> Race:
    earlier = resume if isinstance(resume, Race) else Race.from_dict(resume)
    keys = (key for key, value in fixed.items() if getattr(earlier, key) != value)
    changed = list(dict.fromkeys(f"`{key.removesuffix('_sha256')}=`" for key in keys))
    if Counter(names) != Counter(one.name for one in earlier.candidates):
        changed.append("`candidates=`")
    if changed:
        raise InputError(
            f"the race to resume had other {' and '.join(changed)}. Give the same, in the same "
            "order, or start anew."
        )
    return earlier


def _next_round(
    track: Track, count: int, batch: int, tolerance: float, budget: int | None
) -> int | Ending:
    """The items that each will have had after the next round, or else why there is none."""
    if len(track.running) == 1:
        return "decided"
    if tolerance and track.is_within(tolerance):
        return "tolerance"
    if (n := track.n) == count:
        return "items"
    end = min(count, n + max(batch, n // _GROWTH))
    if budget is not None and track.cost(end) > (left := budget - track.calls):
        end = least_passing(lambda size: track.cost(size) > left, end, n, end) - 1
    return end if end > n else "budget"


def _record(given: Any, track: Track, name: Name, asked: int) -> None:
    """Keep the scores. Those that a generator yields before it raises are kept too."""
    if isinstance(given, Iterator):
        yielded, given = given, []
        try:
            given.extend(islice(yielded, asked + 1))
        except BaseException:
            if 0 < len(given) <= asked:
                track.add(name, _scores(given, name, len(given), track))
            raise
    track.add(name, _scores(given, name, asked, track))


def _scores(given: Any, name: Name, asked: int, track: Track) -> Floats:
    try:
        if not isinstance(given, Iterable):
            raise InputError(f"it gave {quoted(given)}. Give a list, with a score for each item.")
        column = number_column(given, "scores", lower_is_better=track.lower_is_better)
        if len(column.values) != asked:
            raise InputError(f"it gave {len(column.values):,} scores. Give one for each item.")
        return track.span.values(column)
    except InputError as error:
        refusal = _UnreadableScoresError(
            f"`evaluate=`, for {quoted(name)} on {asked:,} items: {error}"
        )
        refusal.given = given
        raise refusal from error


def _standing(track: Track, order: Ints, stopped: Ending, **given: Any) -> Race:
    entrants, within = track.entrants(), track.within()
    return Race(
        winner=entrants[0].name,
        contenders=tuple(one.name for one in entrants if one.beaten_by is None),
        within=min(within, given["tolerance"]) if stopped == "tolerance" else within,
        calls=track.calls,
        stopped=stopped,
        error=None,
        n=track.n,
        candidates=entrants,
        order=tuple(order[: max(len(one.scores) for one in entrants)].tolist()),
        **given,
    )


def _cut_short(result: Race, raised: BaseException) -> Race:
    error = f"{type(raised).__name__}: {raised}".removesuffix(": ")
    warning = (
        f"the race was cut short by {error}. Its {result.calls:,} scores are kept; give this "
        "result as `resume=` to go on."
    )
    return replace(result, error=error, warnings=(warning,), _raised=raised)


def _tell(result: Race) -> None:
    print(
        f"race: {len(result.contenders):,} of {len(result.candidates):,} left after {result.n:,} "
        f"items and {result.calls:,} scores; {quoted(result.winner)} leads",
        file=sys.stderr,
        flush=True,
    )
