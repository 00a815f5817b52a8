"""Read a table in which only some rows are labelled, and refuse labels that were hand-picked."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from shatterproof.arrays import Bools, Floats, Ints
from shatterproof.core.losses.base import Loss
from shatterproof.core.losses.change import Change
from shatterproof.core.losses.given import Given
from shatterproof.core.rows.observations import Observations, number_column
from shatterproof.core.sampling.base import Sampling
from shatterproof.data.columns import Column, value_text
from shatterproof.data.frames import raw_column
from shatterproof.data.labels import MISSING_LABELS
from shatterproof.data.measurements import finite_values
from shatterproof.data.raw import RawColumn
from shatterproof.data.spelling import Spelling, label_key, loose_key
from shatterproof.errors import InputError, check_length, quoted

FALSE_ALARM = 1e-3
"""A limit on the chance that a random sample is refused. Its columns add a tenth of that."""
OR_A_JUDGE = "If only a random sample is labelled, give a cheap judge of every row as `judge=`."

_BANDS, _LEAST_ALIKE, _RARE = 20, 0.05, 0.005


def observed(
    loss: Loss, given: Mapping[str, Any], positive: object, spelling: Spelling
) -> Observations:
    """What `loss.observe` gives, with the rows that are labelled and the judge's loss on all."""
    own = loss.of if isinstance(loss, Change) else loss
    if isinstance(loss, Given):
        return judged_values(loss, loss.column_of(given, loss.role), given["judge"])
    if isinstance(own, Given):
        raise InputError(
            "one `judge=` cannot score two models. Give their difference and the judge's, with "
            "its `range=`, and leave out `baseline=`."
        )
    refusal = InputError(
        "`judge=` needs a rate that is one mean over all rows, such as the error, and the "
        f"{own.noun} is not. Leave one of them out."
    )
    if type(own).counted is not Loss.counted or own.mapping or own.role != "predictions":
        raise refusal
    y, judge = raw_column(own.column_of(given, "y"), "y"), raw_column(given["judge"], "judge")
    (texts, blank), (verdicts, absent) = _cells(y), _cells(judge)
    check_length(len(verdicts), len(texts), "labels of the judge", "rows")
    _check_blanks(y.name, blank)
    if absent.any():
        raise judge.error(int(absent.argmax()), "the judge's label is missing. Fill it in.")
    true = {loose_key(label_key(text)) for text in texts[~blank]}
    if np.mean([loose_key(label_key(text)) in true for text in verdicts[~blank]]) < _LEAST_ALIKE:
        raise InputError(
            f"beside true labels, `judge=` takes the judge's labels, and column "
            f"{quoted(judge.name)} holds others than {quoted(y.name)} does. Write both in the same "
            "way. For a judge's score, give each row's `loss=` in place of the labels."
        )
    by_judge = loss.observe({**given, "y": judge}, positive, spelling)
    filled = RawColumn.of(y.name, np.where(blank, verdicts, texts).tolist(), y.notation)
    seen = loss.observe({**given, "y": replace(filled, lines=y.lines)}, positive, spelling)
    term, *others = loss.terms(by_judge)
    if others or term.strata is not None or term.counted is not None:
        raise refusal
    return replace(seen, judged=term.values * 1.0, labelled=~blank)


def judged_values(loss: Given, given: Any, judge: Any) -> Observations:
    """A column of values with blanks, beside the judge's scores."""
    as_loss = loss.better == "lower"
    column = number_column(given, loss.role, as_loss=as_loss)
    scores = number_column(judge, "judge", as_loss=as_loss)
    check_length(len(scores.values), len(column.values), "scores of the judge", "rows")
    blank = column.missing()
    _check_blanks(column.name, blank)
    filled = replace(column, values=np.where(blank, loss.low, column.values))
    seen = loss.observe({loss.role: filled})
    return replace(seen, judged=finite_values(scores), labelled=~blank)


def by_item(runs: Observations, rows: Ints, item: Ints, name: str) -> Observations:
    """The `rows` of one model, with the runs of each `item` averaged."""
    assert runs.judged is not None
    assert runs.labelled is not None
    count, known = int(item.max()) + 1, rows[runs.labelled[rows]]
    sizes, labels = (np.bincount(item[each], minlength=count) for each in (rows, known))
    if not sizes.all():
        raise InputError(
            f"{quoted(name)} has no row for {np.count_nonzero(sizes == 0):,} of the items. The "
            "judge must score every candidate on every item."
        )
    if not labels.any():
        raise InputError(
            f"{quoted(name)} has no true score, and a judge alone proves nothing. Label a random "
            "sample of its items."
        )
    if np.ptp(sizes) and not labels.all() and (labels % sizes).any():
        raise InputError(
            f"{quoted(name)} has more runs on some items, which were then likelier to get a "
            "label. Draw items at random, and label all of their runs."
        )
    values = np.bincount(item[known], runs.predicted[known], count) / np.maximum(labels, 1)
    values = np.clip(values, runs.predicted.min(), runs.predicted.max())
    judged = np.bincount(item[rows], runs.judged[rows], count) / sizes
    return Observations(values, judged=judged, labelled=labels > 0)


def name_the_judge(loss: Loss, given: Mapping[str, Any], sampling: Sampling) -> None:
    """For a job that takes `judge=`: refuse a blank outcome that has none, and say so."""
    role = loss.role if isinstance(loss, Given) else "y"
    if given.get(role) is None or not sampling.labels_every_row:
        return
    column: Column | RawColumn
    if isinstance(loss, Given):
        column = number_column(given[role], role)
        blank = column.missing()
    else:
        column = raw_column(given[role], role)
        blank = _cells(column)[1]
    if blank.any():
        place = Column(column.name, "number", blank * 1.0, lines=column.lines).place
        raise InputError(
            f"{place(int(blank.argmax()))}: the {'label' if role == 'y' else role} is missing "
            f"({np.count_nonzero(blank):,} in all). Fill it in, or remove the row. {OR_A_JUDGE}"
        )


def _cells(column: RawColumn) -> tuple[Any, Bools]:
    """Each row's text, and whether it stands for no label."""
    texts, codes = column.distinct()
    blank = np.array([label_key(text) in MISSING_LABELS for text in texts])
    return np.array(texts, object)[codes], blank[codes]


def _check_blanks(name: str, blank: Bools) -> None:
    if blank.all():
        raise InputError(
            f"column {quoted(name)} is blank on every row, and a judge alone proves nothing. "
            "Label a random sample of the rows."
        )


def check_random(
    picked: Floats, values: Floats, weights: Floats | None, what: str, name: str, tests: int
) -> None:
    """Refuse if some stretch of `values` has too many of those `picked`, or too few.

    A job makes this check for `tests` names, of both the scores and the groups' sizes.
    """
    if odd := _odd_stretch(picked, values, weights, FALSE_ALARM / (2 * tests)):
        stretch = (
            f"{odd.low:.4g}" if odd.low == odd.high else f"from {odd.low:.4g} to {odd.high:.4g}"
        )
        raise odd.refusal(name, f"{what} are {stretch}", "")


def check_column(
    column: Column, picked: Ints, rows: Ints, weights: Floats | None, name: str, tests: int
) -> None:
    """The same for one of `tests` columns, on the rows `picked` and on all `rows`."""
    cells, codes, counts = np.unique(column.values, return_inverse=True, return_counts=True)
    if column.kind == "category":
        # Rare values share a code: in their own order, ids would tell a row's place in the file.
        order = np.argsort(-counts, kind="stable")
        last = np.count_nonzero(counts >= _RARE * len(codes))
        cells, codes = cells[order], np.minimum(np.argsort(order), last)[codes]
    level = FALSE_ALARM / (10 * tests)
    if odd := _odd_stretch(codes[picked].astype(float), codes[rows].astype(float), weights, level):
        ends = [_shown(column, x) for x in cells[[int(odd.low), int(odd.high)]]]
        stretch = ends[0] if odd.low == odd.high else "from {} to {}".format(*ends)
        if column.kind == "category" and (odd.low < odd.high or odd.high == last):
            stretch = f"a value such as {ends[0]}"
        cure = (
            " If each of its values had a draw of its own, take their rows one value at a time. "
            "If it was filled in with the labels, leave it out with "
            f"`.drop(columns={column.name!r})`."
        )
        what = f"column {quoted(column.name)}" if column.name else "the prediction"
        raise odd.refusal(name, f"{what} is {stretch}", cure * bool(column.name))


def marks_the_labels(column: Column, labelled: Bools) -> bool:
    """Whether a column is only filled in on the labelled rows, as an annotator's name is."""
    rest = np.unique(column.values[~labelled])
    if len(rest) != 1:
        return False
    unset = np.isnan(rest[0]) or (column.kind != "category" and rest[0] == 0)
    return bool(unset or rest[0] not in column.values[labelled])


def _shown(column: Column, value: float) -> str:
    if np.isnan(value):
        return "missing"
    if column.kind == "category":
        return quoted(column.levels[int(value)])
    return str(bool(value)).lower() if column.kind == "boolean" else value_text(value, column.kind)


class _Stretch(NamedTuple):
    """The values from `low` to `high`, with the share of labels that they `got` and are `due`."""

    low: float
    high: float
    got: float
    due: float

    def refusal(self, name: str, what: str, cure: str) -> InputError:
        return InputError(
            f"the labelled rows{f' of {quoted(name)}' if name else ''} are no random sample: "
            f"{what} on {self.got:.0%} of them, but on {self.due:.0%} of all. "
            f"Draw the rows to label at random, and leave every other label blank.{cure}"
        )


def _odd_stretch(
    picked: Floats, values: Floats, weights: Floats | None, level: float
) -> _Stretch | None:
    """A stretch that a random sample shows with a chance of at most `level`.

    Chernoff's bound holds with or without replacement.
    """
    marks = np.quantile(values, np.arange(1, _BANDS + 1) / _BANDS, method="inverted_cdf")
    # The value just below a mark gives a tie a band of its own.
    marks = np.unique([*marks, *(values[values < x].max(initial=x - 1) for x in np.unique(marks))])
    marks = marks[marks >= values.min()]
    shares, seen = (
        np.concatenate(([0], np.cumsum(np.bincount(np.searchsorted(marks, x), w, len(marks)))))
        for x, w in ((values, weights), (picked, None))
    )
    start, end = np.triu_indices(len(shares), 1)
    due, got = ((each[end] - each[start]) / each[-1] for each in (shares, seen))
    due = np.clip(due, 1e-12, 1 - 1e-12)
    inside, outside = (
        p * np.log(np.maximum(p, 1e-300) / q) for p, q in ((got, due), (1 - got, 1 - due))
    )
    surprise = len(picked) * (inside + outside)
    worst = int(np.argmax(surprise + 1e-6 * (got > due)))
    # Each stretch has two tails.
    if surprise[worst] <= math.log(2 * len(due) / level):
        return None
    low = values[values > marks[start[worst] - 1]].min() if start[worst] else values.min()
    return _Stretch(low, marks[end[worst] - 1], got[worst], due[worst])
