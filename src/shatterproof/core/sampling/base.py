"""What is independent in a table, and so how its rows become the units of a limit."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from shatterproof.arrays import Bools, Floats, Ints
from shatterproof.core.losses.base import Loss
from shatterproof.core.losses.terms import Term, shared_rows
from shatterproof.core.rows.observations import Observations
from shatterproof.core.sampling.draws import Draws, by_appearance
from shatterproof.core.sampling.pooling import pooled
from shatterproof.core.units import Measure, Units, wrong_weight
from shatterproof.data.columns import Column, Features
from shatterproof.data.frames import one_column
from shatterproof.data.kinds import typed
from shatterproof.data.spelling import Spelling
from shatterproof.errors import InputError
from shatterproof.registry import Registry

INDEPENDENT = "independent rows from the population you will predict on"

_IN_PARTS = (
    "in a slice, or at a value of `by=`, a group weighs the share of its rows for that rate that "
    "lie there"
)


class Sampling(msgspec.Struct, frozen=True, tag_field="type", forbid_unknown_fields=True):
    """How the rows of a table came about. A subclass gives a `tag`; its fields are saved.

    Most subclasses only say which rows form one independent unit, in `unit_of`, and what the user
    vouches for. One that needs more than each unit's mean also gives `units`.
    """

    @property
    def independent_rows(self) -> bool:
        """Whether the rows are independent draws from one population."""
        return False

    @property
    def weighs_units_equally(self) -> bool:
        """Whether a rate is the plain mean of each unit's own, so that any units can test it."""
        return type(self).units is Sampling.units

    @property
    def labels_every_row(self) -> bool:
        """Whether each row has its true outcome, so that the rows can be set against each other."""
        return True

    @property
    def group(self) -> str | None:
        """The name of the column that names each row's unit, if one does."""
        return None

    @property
    def noun(self) -> str:
        """What its independent units are called."""
        return "rows" if self.group is None else "groups"

    def roles(self) -> dict[str, str]:
        """The name of each column that it reads, by argument."""
        return {} if self.group is None else {"groups": self.group}

    def on_every_row(self) -> "Sampling":
        """The sampling of the same units that uses all of their rows. It is nearly always this."""
        return self

    def on(self, **columns: Any) -> "Sampled":
        """This sampling with the columns of its `roles`, as `sampling=` takes it."""
        return Sampled(self, columns)

    def read(self, n: int, columns: Mapping[str, Any]) -> dict[str, Any]:
        """Its columns as arrays of `n` numbers. By default, equal cells get equal codes."""
        return {role: unit_codes(columns[role], n, role) for role in self.roles()}

    def observe(
        self, loss: Loss, given: Mapping[str, Any], positive: object, spelling: Spelling
    ) -> Observations:
        """Read the columns of a loss. By default, no cell may be blank."""
        return loss.observe(given, positive, spelling)

    def check(self, done: Mapping[str, Observations], design: "Design") -> None:
        """Refuse rows that cannot have come about in this way. `done` is by model, or by ""."""

    def check_columns(
        self, done: Mapping[str, Observations], design: "Design", table: Features
    ) -> None:
        """The same, where it is other columns of these rows that show it."""

    def unit_of(self, n: int, columns: Mapping[str, NDArray[Any]]) -> Ints | None:
        """Each row's independent unit, given what was `read`, or None if each row is one."""
        return columns.get("groups")

    def units(self, term: Term, design: "Design") -> Units:
        """Independent bounded values, each of which has the term's rate as its mean."""
        return pooled(term, design.draws)

    @property
    def adds_up(self) -> bool:
        """Whether the rate in any part of the table is its rows' mean, weighted by `masses`."""
        return type(self).units is Sampling.units

    def masses(self, term: Term, design: "Design") -> Floats | None:
        """The share of its unit that each counted row is. None stands for rows that are units."""
        if design.draws.unit is None:
            return None
        unit = design.draws.unit[term.rows()]
        return np.asarray(1 / np.bincount(unit)[unit])

    def size(self, term: Term, design: "Design") -> int:
        """How many rows or groups lie behind those values."""
        unit = design.draws.unit
        if unit is None:
            return design.draws.n if term.counted is None else int(np.count_nonzero(term.counted))
        return int(np.count_nonzero(np.bincount(unit[term.rows()])))

    @property
    def weighing(self) -> str:
        """How rows count towards a share of the population, unless they are independent."""
        return "with every group counting equally"

    def in_parts(self, *, grouped: bool) -> tuple[str, ...]:
        """What a rate means in a part of the table, where that needs saying."""
        return (_IN_PARTS,) * grouped

    def caveats(self, loss: Loss) -> tuple[str, ...]:
        """What the reader of a limit must know about this rate on such units."""
        return loss.caveats(self.noun != "rows")

    def assumption(self) -> str:
        """What the user vouches for."""
        raise NotImplementedError


class Sampled(NamedTuple):
    """A sampling, and the columns that it reads, by argument."""

    sampling: Sampling
    columns: Mapping[str, Any]

    def design(
        self,
        n: int,
        seed: int = 0,
        contents: Callable[[], Iterable[Iterable[NDArray[Any]]]] = tuple,
    ) -> "Design":
        """The sampling on a table of `n` rows. `contents` is as for `Draws`."""
        if absent := self.sampling.roles().keys() - self.columns.keys():
            raise InputError(f"this sampling reads `{min(absent)}=`. Give that column too.")
        columns = self.sampling.read(n, self.columns)
        unit = self.sampling.unit_of(n, columns)
        unit = None if unit is None else by_appearance(unit)
        return Design(self.sampling, columns, Draws(n, unit, seed, contents))


@dataclass(frozen=True, eq=False)
class Design:
    """A sampling on one table: the `columns` that it has read, and its units and their `draws`."""

    sampling: Sampling
    columns: Mapping[str, NDArray[Any]]
    draws: Draws
    scope: Bools | None = None
    """The rows of the part of the table that is asked about, if it is not the whole."""

    def about(self, part: Bools | None) -> "Design":
        """For a question about a named part of the table, which may lie in only some strata."""
        return replace(self, scope=part)

    def measure(
        self, terms: Sequence[Term], inside: Bools | None = None, mapping: str | None = None
    ) -> Measure:
        """The evidence about a rate on the rows `inside`, from its loss's terms and `mapping`."""
        terms = [term.within(inside) for term in terms]
        added, less = (
            tuple(self.sampling.units(term, self) for term in terms if term.subtracted == side)
            for side in (False, True)
        )
        masks = [term.counted for term in terms if term.counted is not None]
        counted = np.logical_or.reduce(masks) if len(masks) == len(terms) else None
        size = self.sampling.size(replace(terms[0], counted=counted), self)
        by_row = self.sampling.independent_rows and self.draws.unit is None
        paired = by_row and len(added) == len(less) and wrong_weight(mapping)
        return Measure(size, added, less, mapping, shared_rows(terms) if paired else ())


SAMPLINGS: Registry[type[Sampling]] = Registry("sampling")


def register_sampling(kind: type[Sampling]) -> type[Sampling]:
    """Let certificates name this sampling."""
    return SAMPLINGS.add(str(kind.__struct_config__.tag), kind)


@register_sampling
class Rows(Sampling, frozen=True, tag="rows"):
    """Every row is an independent draw."""

    @property
    def independent_rows(self) -> bool:
        return True

    def assumption(self) -> str:
        return INDEPENDENT


ROWS = Rows()


@register_sampling
class Groups(Sampling, frozen=True, tag="groups"):
    """Groups are independent, and every row counts towards the mean of its own group."""

    column: str

    @property
    def group(self) -> str:
        return self.column

    def assumption(self) -> str:
        return (
            f"independent groups ({self.column}) from the population you will predict on; a rate "
            "is taken within each group that has rows for it, and averaged with equal weight for "
            "large and small groups"
        )


class Layered(Sampling, frozen=True):
    """A sampling that reads one more `column`, on top `of` independent rows or groups."""

    role: ClassVar[str]
    """The argument that gives the column."""

    column: str
    of: Rows | Groups = ROWS

    @property
    def group(self) -> str | None:
        return self.of.group

    def roles(self) -> dict[str, str]:
        return self.of.roles() | {self.role: self.column}


def unit_codes(given: Any, n: int, role: str) -> Ints:
    """A column that names a group or a stratum on each of `n` rows, as numbers from 0."""
    return by_appearance(unit_column(given, n, role).ranked().values)


def unit_column(given: Any, n: int, role: str) -> Column:
    """Such a column. Text is never read as a number, or the groups 3.1 and 3.10 would be one."""
    column = one_column(given, role)
    if not isinstance(column, Column):
        stored = isinstance(column.stored, np.ndarray) and column.text is None
        column = typed(column, None if stored else "category")
    check_groups(column, n)
    return column


def check_groups(groups: Column, n: int) -> None:
    """Refuse groups unless there is one for each of `n` rows."""
    if len(groups.values) != n:
        raise InputError(
            f"there are {n:,} rows but {len(groups.values):,} groups. Give one for each row."
        )
    if groups.missing().any():
        place = groups.place(int(np.argmax(groups.missing())))
        raise InputError(f"{place}: the group is empty. Fill it in, or remove the row.")
