"""The one path: a table is read once into a study, and a result is counted from that study."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from shatterproof.arrays import Bools, Ints
from shatterproof.classes.base import Constant
from shatterproof.core.bound import Setting
from shatterproof.core.claimed import Claimed, Columns
from shatterproof.core.losses.base import Loss
from shatterproof.core.losses.change import Change
from shatterproof.core.losses.error import ERROR
from shatterproof.core.losses.terms import Term
from shatterproof.core.rows.observations import Observations
from shatterproof.core.rule import LabelValue, Rule
from shatterproof.core.sampling.base import ROWS, Design, Sampled, Sampling
from shatterproof.core.sampling.draws import Draws
from shatterproof.core.units import Measure
from shatterproof.data.columns import Features, Kind
from shatterproof.data.digest import Words, digestible, ordered_digests
from shatterproof.data.labels import Labels
from shatterproof.data.reading import Remembered
from shatterproof.data.spelling import Spelling, check_spelling
from shatterproof.errors import InputError, check_length, check_seed
from shatterproof.runtime.budget import progress

Answer = TypeVar("Answer")
Subsets = Callable[["Study"], Iterable[Bools | None]]
"""Gives some sets of the rows of a study, or of one of its parts. None is all of them."""
Terms = Callable[[Any], Iterable[Term]]


@dataclass(frozen=True, eq=False)
class Study:
    """The columns of a `table`, what was `seen` on each row, its `loss`, and the rows' `design`."""

    table: Features
    loss: Loss
    seen: Observations
    design: Design
    spelling: Spelling = None
    given: Mapping[str, Any] = field(default_factory=dict)
    """The user's own columns, by argument."""
    start: int = 0
    """Of one part of a table: how many rows come before it."""

    @classmethod
    def of(
        cls,
        table: Features | None,
        loss: Loss,
        given: Mapping[str, Any],
        sampled: Sampled | None = None,
        *,
        positive: object = None,
        spelling: str | None = None,
        seed: int = 0,
    ) -> Self:
        """Read the columns that are `given` by argument. A baseline makes the loss a change."""
        spelling, sampled = check_spelling(spelling), sampled or ROWS.on()
        loss = loss if given.get("baseline") is None else Change(loss)
        seen = sampled.sampling.observe(loss, {**given, **sampled.columns}, positive, spelling)
        rows = Features((), seen.n) if table is None else table
        check_length(seen.n, rows.n, "outcomes", "rows")
        return replace(cls.from_seen(rows, loss, seen, sampled, spelling, seed), given=given)

    @classmethod
    def from_seen(
        cls,
        rows: Features,
        loss: Loss,
        seen: Observations,
        sampled: Sampled,
        spelling: Spelling,
        seed: int = 0,
    ) -> Self:
        """The study of what has been read."""

        def contents() -> Iterator[list[NDArray[Any]]]:
            yield seen.arrays()
            yield from ([seen.predicted, digestible(column)] for column in rows.columns)

        design = sampled.design(seen.n, check_seed(seed), contents)
        design.sampling.check({"": seen}, design)
        design.sampling.check_columns({"": seen}, design, rows)
        return cls(rows, loss, seen, design, spelling)

    @property
    def n(self) -> int:
        """The size that its result states."""
        return self.table.n

    @cached_property
    def terms(self) -> tuple[Term, ...]:
        return self.loss.judged_terms(self.seen)

    def measure(self, inside: Bools | None = None) -> Measure:
        """The evidence about the rate on some of the rows, or on all of them."""
        return self.design.about(inside).measure(
            [term.part(inside) for term in self.terms], None, self.loss.mapping
        )

    def each(self, work: Callable[[Any], Answer], names: Iterable[str] = ()) -> Iterator[Answer]:
        """What `work` makes of each part, of which it reads the columns `names`. This has one."""
        yield work(self)

    def measures(self, subsets: Subsets, names: Iterable[str]) -> list[Measure]:
        """`measure` of some sets of rows, which the columns `names` define."""
        return [self.measure(rows) for rows in subsets(self)]

    def measures_of(self, terms: Terms, names: Iterable[str]) -> list[Measure]:
        """The evidence about the mean of each of some terms, which read the columns `names`."""
        return [self.design.measure([term]) for term in terms(self)]

    @property
    def outline(self) -> Features:
        """Its columns with all of their levels, and perhaps with no rows."""
        return self.table

    def taken(self, rows: Ints, names: Iterable[str]) -> Features:
        """Some columns on a few rising rows."""
        return self.table.select(names).take(rows)

    def marked(self, rows: Ints) -> Bools:
        """Which of its rows are among these rows of the whole table."""
        marks, own = np.zeros(self.table.n, bool), rows - self.start
        marks[own[(own >= 0) & (own < len(marks))]] = True
        return marks

    @property
    def draws(self) -> Draws:
        """The seeded draws among all of its units."""
        return self.design.draws

    @property
    def eligible(self) -> Bools:
        """The rows that a pilot is drawn from."""
        counted = self.terms[0].counted
        return np.ones(self.table.n, bool) if counted is None else counted

    @property
    def eligible_units(self) -> int:
        return len(self.draws.holding(self.eligible))

    @property
    def counted_rows(self) -> int:
        """How many rows its first term is over."""
        counted = self.terms[0].counted
        return self.n if counted is None else int(np.count_nonzero(counted))

    def aside(self, count: int) -> Ints:
        """The rows of a pilot of so many units."""
        return np.flatnonzero(self.draws.aside(count, self.draws.holding(self.eligible)))

    def only_eligible(self, rows: Ints) -> Ints:
        """Those rows of a pilot that count."""
        return rows if self.design.draws.unit is None else rows[self.eligible[rows]]

    def fingerprint(self) -> Words:
        """A word for each column that was read. Those of the parts add up to the whole's."""
        progress("hashing the table")
        columns = chain(self.hashed(), map(digestible, self.table.columns))
        return ordered_digests(columns, self.start, self.table.n)

    def hashed(self) -> list[NDArray[Any]]:
        """What was read beside the table."""
        return [*self.seen.arrays(), *self.design.columns.values()]

    def digest(self) -> str:
        """A hash of all that was read, which is the same whatever files held it."""
        return hashlib.sha256(self.fingerprint().astype("<u8").tobytes()).hexdigest()

    def facts(self) -> dict[str, Any]:
        """The fields that every `Studied` result takes from its study."""
        labels, sampling = self.seen.labels, self.design.sampling
        return {
            "n": self.n,
            "loss": self.loss.of if isinstance(self.loss, Change) else self.loss,
            "sampling": sampling,
            "seed": self.design.draws.seed,
            "spelling": self.spelling,
            "positive": labels.positive if isinstance(labels, Labels) else None,
            "roles": self.seen.roles | sampling.roles(),
            "kinds": {column.name: column.kind for column in self.table.columns},
            "reading": Remembered.of(self.table, ()),
            "data_sha256": self.digest(),
            "warnings": self.seen.warnings,
        }


def as_remembered(table: Features, reading: Remembered) -> Features:
    """Typed columns at the precision that a result remembers."""
    kinds = {column.name: column.kind for column in table.columns}
    return Rule(Constant(True), kinds, True, False, reading).table(table) if kinds else table


@dataclass(frozen=True, kw_only=True, repr=False)
class Studied(Claimed):
    """A result that is counted from a `Study`.

    A job's function makes its choice, which may take a search, and keeps it in fields of its own.
    `count` then gives the evidence for that choice, and `derived` the claims. `verify` reruns those
    two. `roles` names the column behind each argument, and `kinds` has the other columns.
    """

    loss: Loss = ERROR
    sampling: Sampling = ROWS
    seed: int = 0
    positive: LabelValue | None = None
    roles: dict[str, str] = field(default_factory=dict)
    kinds: dict[str, Kind] = field(default_factory=dict)
    reading: Remembered = field(default_factory=Remembered)
    data_sha256: str = ""

    def count(self, study: Study) -> dict[str, Any]:
        """The fields that hold evidence. It must not search, nor depend on the time."""
        raise NotImplementedError

    def counted_in(self, study: Study) -> Self:
        """This result with its evidence, and all that follows from that."""
        return replace(self, **self.count(study)).completed()

    def setting(self) -> Setting:
        return Setting(n=self.n, loss=self.loss, sampling=self.sampling)

    def premise_keys(self) -> tuple[str, ...]:
        return (*super().premise_keys(), "loss", "sampling", "seed", "positive")

    def counted_keys(self) -> tuple[str, ...]:
        return (*super().counted_keys(), "n", "data_sha256")

    def vouched_for(self) -> tuple[str, ...]:
        """What the user vouches for about the rows and the rate."""
        return self.sampling.assumption(), *self.sampling.caveats(self.loss)

    def columns(self) -> Columns:
        return Columns(self.kinds, self.roles, self.reading.notation())

    def table_of(self, X: Any, columns: Mapping[str, Any]) -> Features | None:
        """The columns of `kinds`, read as they were, once it is sure that all are given."""
        needed = [f"`{role}=`" for role in self.roles if role not in columns]
        if needed or (X is None and self.kinds):
            raise InputError(f"to recount this, give {' and '.join(needed) or 'the rows'} too.")
        reader = Rule(Constant(True), self.kinds, True, False, self.reading)
        return reader.table(X) if self.kinds else None

    def study_of(self, X: Any, columns: Mapping[str, Any]) -> Study:
        """The table, read as it was when this result was made."""
        table, given = self.table_of(X, columns), {role: columns.get(role) for role in self.roles}
        return Study.of(
            table,
            self.loss,
            given,
            self.sampling.on(**given),
            positive=self.positive,
            spelling=self.spelling,
            seed=self.seed,
        )

    def check_table(self, X: Any, columns: Mapping[str, Any]) -> list[str]:
        return self.check_study(self.study_of(X, columns))

    def check_study(self, study: Study) -> list[str]:
        """`check_table`, once the table has been read."""
        if (study.n, study.digest()) != (self.n, self.data_sha256):
            return ["the table is not the one that was used: its size or its hash differs."]
        mine, theirs = self.to_saved(), self.counted_in(study).to_saved()
        differing = [key for key in mine if mine[key] != theirs[key]]
        return [f"{key} differs from the table's." for key in differing] or self.replay(study)

    def replay(self, study: Study) -> list[str]:
        """Repeat any choice that the proof depends on. One sentence for each mismatch."""
        return []
