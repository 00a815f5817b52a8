"""The options that a log, or several files, fill in for a command."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

from typer import Argument, Option

from shatterproof.cli.reading import Reading, split_names
from shatterproof.errors import InputError, check_choice, quoted

if TYPE_CHECKING:
    from shatterproof.cli.inputs.surveys import Slicing
    from shatterproof.core.claimed import Claimed
    from shatterproof.data.raw import RawColumn
    from shatterproof.readers.logs.items import LoggedRuns
    from shatterproof.readers.tables.tables import Table

Span = tuple[float, float] | None
CandidateFiles = Annotated[
    list[Path],
    Argument(
        metavar="FILE...",
        help="A table, an evaluation log or a folder of logs; or one for each candidate.",
    ),
]
MissingScores = Annotated[
    str,
    Option(metavar="error|worst", help="Refuse a log's missing score, or count it as the worst."),
]

_LOG = logging.getLogger(__name__)


class Contest(NamedTuple):
    """The options of `compare` that say where its scores are."""

    columns: list[str] | None
    item: list[str] | None
    candidate: str | None
    score: str | None
    range: Span
    lower_is_better: bool

    def read(
        self,
        files: Sequence[Path],
        reading: Reading,
        *others: str | None,
        ignore: list[str] | None,
        blanks: bool,
        scoring: bool,
    ) -> tuple["Table", "Contest"]:
        """The table, and these options with what it says of itself. `others` are also read.

        `blanks` is set if the job has been told what a missing score means.
        """
        named = [*(self.columns or ()), *(self.item or ()), self.candidate, self.score, *others]
        table = reading.table(files, *named, scoring=scoring)
        named += split_names(ignore) or []
        if table.log is None:
            return (table, self) if len(files) == 1 else self._of_tables(table, named)
        from shatterproof.readers.logs.items import LoggedRuns
        from shatterproof.readers.logs.log import MODEL

        if self.columns and self.score:
            raise InputError("--columns and --score both name the scores of a log. Give one.")
        candidate = table.resolve(self.candidate or MODEL)
        runs = LoggedRuns(table, table.log, candidate, [*map(table.resolve, self.item or ())])
        wide = self.columns is not None and len(self.columns) > 1
        runs.check(alone=wide)
        scores = [*map(runs.score, self.columns or ())] or [runs.score(self.score)]
        if not blanks:
            for score in scores:
                runs.check_scored(score)
        kept = [*runs.keys, *[candidate] * (not wide), *scores, *named, *runs.fields()]
        found = Contest(
            scores if wide else None,
            runs.keys,
            None if wide else candidate,
            None if wide else scores[0],
            self.range or next(filter(None, (_range_of(runs, x) for x in scores)), None),
            self.lower_is_better or table.log.losses.issuperset(scores),
        )
        return _table_of(map(table.raw, _resolved(table, kept))), found

    def _of_tables(self, table: "Table", named: list[str | None]) -> tuple["Table", "Contest"]:
        from shatterproof.jobs.compare.reading import item_and_score
        from shatterproof.readers.logs.several import FILE

        if self.candidate is not None or len(self.columns or ()) > 1:
            raise InputError(
                "each file is a candidate. Give --score, not --candidate or --columns."
            )
        taken = _resolved(table, named)
        rest = {name: table.raw(name) for name in table.names if name not in (*taken, FILE)}
        score = self.score or next(iter(self.columns or ()), None)
        item, score = item_and_score(rest, self.item, score)
        return table, self._replace(columns=None, item=item, candidate=FILE, score=score)


@dataclass(frozen=True)
class Watched:
    """The one column of a `table` that `audit` or `monitor` takes as a `loss` or as a `score`."""

    table: "Table"
    loss: str | None
    score: str | None
    range: Span
    questions: str | None = None
    """A digest of a log's questions."""

    def by_item(
        self, others: Iterable[str | None], *, missing: str, labelled: bool, steady: bool = False
    ) -> "Watched":
        """A log with a row for each item, and its only score if none was named.

        `others` are the columns that other options name. A `steady` range does not depend on the
        values, since the next file must have the same.
        """
        table, log = self.table, self.table.log
        check_choice("--missing", missing, ("error", "worst"))
        if log is None:
            if missing != "error":
                raise InputError("--missing is for an evaluation log. Fill in the table's blanks.")
            return self
        from shatterproof.data.ranges import check_range
        from shatterproof.readers.logs.items import LoggedRuns

        runs = LoggedRuns(table, log)
        runs.check(alone=True)
        kept = _resolved(table, [*others, *runs.keys[:-1], *runs.fields()])
        if labelled or (self.loss and self.score):
            kept = _resolved(table, [*kept, self.loss, self.score])
            return replace(
                self, table=_table_of(runs.per_item(kept), table), questions=runs.digest()
            )
        name = runs.score(self.loss or self.score)
        if self.loss is not None and name in log.lettered:
            raise InputError(
                f"in {quoted(name)}, C for correct counts as 1, so it is no loss. Give it as "
                "--score."
            )
        if missing == "error":
            runs.check_scored(name)
        lower = self.loss is not None or name in log.losses
        span = self.range or _range_of(runs, name, steady=steady)
        if span is None and runs.has_repeats and _is_binary(runs, name):
            span = (0.0, 1.0)
        if span is None and not _is_binary(runs, name):
            raise InputError(
                f"the log does not say how low or high {quoted(name)} can be. Give --range, such "
                "as --range 0,1."
            )
        extent = check_range(span)
        if runs.has_repeats:
            _LOG.info("note: the runs of each item are averaged, so that it counts once.")
        columns = [
            runs.by_item(name, extent, extent[lower]),
            *runs.per_item(x for x in kept if x != name),
        ]
        return Watched(
            _table_of(columns, table),
            name if lower else None,
            None if lower else name,
            span,
            runs.digest(),
        )

    def for_slices(self, slicing: "Slicing", *used: str | None) -> "Table":
        """The table without its long texts, which serve only to check its independence."""
        from shatterproof.cli.inputs.dependence import check_file
        from shatterproof.data.kinds import typed
        from shatterproof.readers.logs.log import QUESTION

        table, ignore = self.table, split_names(slicing.ignore) or []
        long = {*table.abridged, *[QUESTION] * bool(table.log)}.intersection(table.names)
        if table.log:
            long |= {x for x in table.log.fields if x in table and _is_prose(table.raw(x))}
        long -= {*_resolved(table, [*used, *names_in(slicing), *ignore])}
        if not long and not table.log:
            return table
        outcomes = _resolved(table, [self.loss, self.score, *used])
        groups = _resolved(table, [slicing.group])
        ignore += [name for name in table.names if name not in long]
        check_file(table, outcomes, groups=groups, ignore=ignore, independent=slicing.independent)
        if texts := sorted(long - {QUESTION}):
            from shatterproof.data.names import listing

            _LOG.info("note: free texts are left out of the slices: %s.", listing(texts))

        def sliceable(raw: "RawColumn") -> "RawColumn":
            # Gold answers are often numbers with a few formulas among them.
            if table.log and raw.name not in outcomes:
                with suppress(InputError):
                    typed(raw)
                    return raw
                return replace(raw, is_category=True)
            return raw

        return _table_of(sliceable(table.raw(name)) for name in table.names if name not in long)


def audited(
    file: Path,
    reading: Reading,
    slicing: "Slicing",
    flags: Mapping[str, str | None],
    span: Span,
    missing: str,
    scheduler: str | None,
) -> tuple["Table", dict[str, str | None], Span]:
    """For `audit`: the table, the column for each of these `flags`, and the range."""
    if scheduler is None:
        table = reading.table(file, *flags.values(), *names_in(slicing), scoring=True)
    else:
        table = reading.parted(file, scheduler, *flags.values(), *split_names(slicing.by) or ())
    found, labelled = dict(flags), bool(flags["label"] or flags["prediction"])
    named = any(map(flags.get, ("prediction", "loss", "outcome", "score")))
    if not named and (labelled or flags["judge"] or not table.log):
        raise InputError(
            "give --label COL and --prediction COL, or else --loss COL or --outcome COL."
        )
    if table.log and not labelled and not flags["outcome"]:
        found["outcome"], found["score"] = flags["score"], None
    used = [name for flag, name in found.items() if flag not in ("loss", "outcome")]
    others = [*used, *names_in(slicing), *(split_names(slicing.ignore) or ())]
    watched = Watched(table, found["loss"], found["outcome"], span)
    watched = watched.by_item(others, missing=missing, labelled=labelled or bool(flags["judge"]))
    found |= {"loss": watched.loss, "outcome": watched.score}
    return watched.for_slices(slicing, *used), found, watched.range


def names_in(slicing: "Slicing") -> list[str]:
    """The columns that the options for slices ask for."""
    lists = (slicing.by, slicing.features, slicing.categorical)
    named = [name for names in lists for name in split_names(names) or ()]
    return [*named, *filter(None, [slicing.group])]


def as_counted(table: "Table", saved: "Claimed", roles: Mapping[str, str], *others: str) -> "Table":
    """A log with the rows that `Watched.by_item` gave to a saved result."""
    from shatterproof.core.losses.given import Given
    from shatterproof.jobs.compare.comparison import Comparison
    from shatterproof.readers.logs.items import LoggedRuns

    if table.log is None or isinstance(saved, Comparison):
        return table
    runs, loss = LoggedRuns(table, table.log), getattr(saved, "loss", None)
    if runs.has_repeats and table.n == getattr(saved, "n", None):
        return table
    runs.check(alone=True)
    names = _resolved(table, [*roles.values(), *others])
    scored = roles.get(loss.role, roles.get("losses")) if isinstance(loss, Given) else None
    if not isinstance(loss, Given) or scored is None or "judge" in roles:
        return _table_of(runs.per_item(names))
    score = runs.by_item(table.resolve(scored), loss.extent, loss.extent[loss.better == "lower"])
    return _table_of([score, *runs.per_item(name for name in names if name != score.name)])


def _is_prose(raw: "RawColumn") -> bool:
    """Whether most cells are words that no other row has, as the questions themselves are."""
    texts, codes = raw.distinct()
    return 2 * sum(" " in text for text in texts) > len(codes)


def _is_binary(runs: "LoggedRuns", score: str) -> bool:
    import numpy as np

    values = runs.numbers(score)
    return bool(np.isin(values[~np.isnan(values)], (0, 1)).all())


def _range_of(runs: "LoggedRuns", score: str, *, steady: bool = False) -> Span:
    """The range that the log states. Without one, scores of 0 and 1 are shown as counts."""
    needed = steady or not _is_binary(runs, score)
    return (0.0, 1.0) if score in runs.log.shares and needed else None


def _resolved(table: "Table", names: Iterable[str | None]) -> list[str]:
    return list(dict.fromkeys(table.resolve(name) for name in names if name))


def _table_of(columns: Iterable["RawColumn"], source: "Table | None" = None) -> "Table":
    from shatterproof.readers.tables.stored import Stored
    from shatterproof.readers.tables.tables import Table

    held = list(columns)
    assert held[0].lines is not None
    stored = Stored([column.name for column in held], held[0].lines, held.__getitem__)
    return Table(stored._replace(log=source.log, abridged=source.abridged) if source else stored)
