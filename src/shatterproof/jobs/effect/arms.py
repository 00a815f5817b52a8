"""Who was treated and with what chance, and the signs that this was not left to chance."""

from collections.abc import Callable, Iterator, Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from shatterproof.arrays import Bools, Floats, Ints
from shatterproof.core.rows.observations import number_column
from shatterproof.core.rule import LabelValue
from shatterproof.core.sampling.draws import Draws
from shatterproof.data.columns import Column, Features
from shatterproof.data.frames import raw_column
from shatterproof.data.labels import distinct_labels
from shatterproof.data.names import listing
from shatterproof.data.spelling import Spelling, counterparts, loose_key
from shatterproof.errors import InputError, check_length, quoted
from shatterproof.runtime.budget import progress

REFUSAL_LEVEL = 1e-5
"""The chance that each of the checks refuses a sound experiment."""
_PARTS, _MOST_LEVELS = 8, 40


class Arms(NamedTuple):
    """The `rows` of the two arms, those that `are_treated`, and their `chance` of that."""

    rows: Bools
    are_treated: Bools
    chance: float | Floats
    treated: LabelValue
    control: LabelValue
    roles: dict[str, str]

    @classmethod
    def read(
        cls, n: int, treatment: Any, propensity: Any, names: Sequence[Any], spelling: Spelling
    ) -> "Arms":
        """`names` are the treated and the control arm, or None where that is plain."""
        raw = raw_column(treatment, "treatment")
        shown, keys, codes = distinct_labels(raw, names[1], spelling)
        check_length(len(codes), n, "treatments", "rows")
        pair = _two_arms(raw.name, shown, names, spelling)
        treated, control = (
            np.array([x == key for x in keys])[codes.astype(np.intp)] for key in pair
        )
        rows, roles = treated | control, {"treatment": raw.name}
        if propensity is None or isinstance(propensity, Real | str):
            if not (isinstance(propensity, Real) and 0 < float(propensity) < 1):
                raise InputError(
                    "`propensity=` is the chance of treatment: a number between 0 and 1, such as "
                    f"0.5, or a column of them, not {quoted(propensity)}."
                )
            return cls(rows, treated, float(propensity), shown[pair[0]], shown[pair[1]], roles)
        column = number_column(propensity, "propensity")
        check_length(len(column.values), n, "chances", "rows")
        impossible = rows & ~((column.values >= 1e-6) & (column.values <= 1 - 1e-6))
        if impossible.any():
            raise InputError(
                f"{column.place(int(impossible.argmax()))}: the chance of treatment must lie "
                "between 0 and 1, and be neither. Leave out the rows that were not randomized."
            )
        chances = np.where(rows, column.values, column.values[rows][0]).astype(np.float64)
        roles["propensity"] = column.name
        return cls(rows, treated, chances, shown[pair[0]], shown[pair[1]], roles)

    def take(self, rows: slice) -> "Arms":
        chance = self.chance if isinstance(self.chance, float) else self.chance[rows]
        return self._replace(
            rows=self.rows[rows], are_treated=self.are_treated[rows], chance=chance
        )

    def check_units(self, unit: Ints | None) -> None:
        """Refuse a group that was not assigned as one."""
        for name, values in (("arm", self.are_treated + 2 * self.rows), ("chance", self.chance)):
            if unit is not None and isinstance(values, np.ndarray):
                first = values[np.unique(unit, return_index=True)[1]]
                if (first[unit] != values).any():
                    raise InputError(
                        f"the rows of a group differ in their {name}, and `groups=` names what was "
                        "assigned as a whole. If each row was assigned alone, leave it out and "
                        "give `independent=True` if the rows are."
                    )

    def check_random(self, table: Features, draws: Draws) -> None:
        """Refuse counts that contradict the chance, and a column that differs between the arms."""
        rows = draws.one_row_each(np.flatnonzero(self.rows))
        treated, chances = self.are_treated[rows], np.broadcast_to(self.chance, draws.n)[rows]
        arms = (len(rows), int(treated.sum())) if isinstance(self.chance, float) else None

        def counts(part: Bools) -> tuple[int, int, float]:
            size = int(np.count_nonzero(part))
            chance = self.chance if arms else chances[part].sum() / max(size, 1)
            return int(np.count_nonzero(treated & part)), size, float(chance)

        parts = [np.ones(len(rows), bool)]
        parts += [] if arms else _parts(Column("", "number", chances))
        for part in parts:
            self.check_count(*counts(part), REFUSAL_LEVEL / len(parts))
        if name := _odd_column(table, rows, counts, arms):
            raise InputError(
                f"column {quoted(name)} provably differs between the arms, so it was measured "
                "after the treatment, or the chance of treatment depends on it. Leave it out with "
                f"`.drop(columns={name!r})` in the first case, and give `propensity=` each row's "
                "own chance in the second. But if it names clusters that were assigned whole, "
                "give it as `groups=`."
            )
        if not self.rows.all():
            self._check_others(table, draws.one_row_each(np.arange(draws.n)))

    def _check_others(self, table: Features, rows: Ints) -> None:
        """Refuse further arms that took more of some rows, since the two then stand for fewer."""
        kept = self.rows[rows]

        def counts(part: Bools) -> tuple[int, int, float]:
            return int(np.count_nonzero(kept & part)), int(np.count_nonzero(part)), 0.0

        if name := _odd_column(table, rows, counts, (len(rows), int(kept.sum()))):
            raise InputError(
                f"column {quoted(name)} provably differs between these two arms and the others, "
                "so the two are no sample of all rows. Keep a part of the table in which every "
                "row had the same chance of landing in them. If the column was measured after the "
                f"treatment, leave it out with `.drop(columns={name!r})`."
            )

    def check_count(self, count: int, size: int, chance: float, level: float) -> None:
        """Refuse a `count` of treated units that their mean `chance` cannot explain."""
        if _is_odd(count, size, chance, level):
            raise InputError(
                f"{count:,} of {size:,} were treated, which a chance of {chance:.4g} cannot "
                f"explain. `propensity=` is the chance of {quoted(self.treated)} among those in "
                f"{quoted(self.treated)} or {quoted(self.control)}. If it is right, the experiment "
                "is broken: look for rows that were lost or assigned by hand. If clusters were "
                "assigned whole, name them with `groups=`."
            )


def _odd_column(
    table: Features,
    rows: Ints,
    counts: Callable[[Bools], tuple[int, int, float]],
    arms: tuple[int, int] | None,
) -> str | None:
    """The first column with a part of these rows whose `counts` are too rare, as for `_is_odd`."""
    for place, column in enumerate(table.columns, 1):
        progress(f"comparing the arms: column {place:,} of {len(table.columns):,}")
        parts = list(_parts(column.ranked().take(rows)))
        level = REFUSAL_LEVEL / len(parts) / len(table.columns)
        if any(_is_odd(*counts(part), level, arms) for part in parts):
            return column.name
    return None


def _is_odd(
    count: int, size: int, chance: float, level: float, arms: tuple[int, int] | None = None
) -> bool:
    """Whether so many treated are too rare. `arms` are all the units, and all who were treated."""
    mean = size * (arms[1] / arms[0] if arms else chance)
    if abs(count - mean) <= size**0.5:
        return False
    from scipy.stats import binom, hypergeom

    law: Any = hypergeom if arms else binom
    terms = (*arms, size) if arms else (size, chance)
    return bool(min(law.cdf(count, *terms), law.sf(count - 1, *terms)) < level / 2)


def _two_arms(
    column: str, shown: dict[str, LabelValue], names: Sequence[Any], spelling: Spelling
) -> list[str]:
    every, pair = listing([str(value) for value in shown.values()]), list[str | None]()
    for argument, name in zip(("treated", "control"), names, strict=True):
        pair += [None] if name is None else counterparts([name], list(shown), spelling, column)
        if name is not None and pair[-1] not in shown:
            raise InputError(
                f"`{argument}=` is {quoted(name)}, but column {quoted(column)} holds {every}."
            )
    if len(shown) == 2 and pair == [None, None] and {*map(loose_key, shown)} == {"0", "1"}:
        return sorted(shown, key=loose_key, reverse=True)
    others = [key for key in shown if key not in pair]
    if pair.count(None) == len(others) == 1 or None not in pair:
        found = [others[0] if key is None else key for key in pair]
        if found[0] != found[1]:
            return found
    raise InputError(
        f"column {quoted(column)} holds {every}. Name two different arms, with `treated=` and "
        "`control=`."
    )


def _parts(column: Column) -> Iterator[Bools]:
    """The sets of rows to compare the arms on. They depend on the column alone."""
    values, missing = column.values, column.missing()
    yield missing
    present, counts = np.unique(values[~missing], return_counts=True)
    for place in np.argsort(-counts, kind="stable")[:_MOST_LEVELS]:
        if counts[place] >= _PARTS:
            yield values == present[place]
    if column.kind != "category" and len(present) > 2:
        shares = np.r_[0.01, 0.04, np.arange(1, _PARTS) / _PARTS, 0.96, 0.99]
        places = np.unique(np.searchsorted(np.cumsum(counts), shares * counts.sum()))
        for place in places:
            yield from (values <= present[place], values > present[place])
