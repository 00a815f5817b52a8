"""A user's table as a scorecard, or a refusal where it could mean more than one thing."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from shatterproof.arrays import Ints
from shatterproof.core.losses.base import Loss
from shatterproof.core.losses.given import GivenScore
from shatterproof.core.rows.dependence import check_copies, check_sources
from shatterproof.core.sampling.base import Sampled
from shatterproof.data.columns import Features
from shatterproof.data.names import listing
from shatterproof.errors import InputError
from shatterproof.jobs.compare import roles
from shatterproof.jobs.compare.layout import Layout, key_codes, named, one_row_each
from shatterproof.jobs.compare.scorecard import Scorecard

# The check of independence needs only so many of the candidates, and of the other columns.
_MOST_CHECKED = 24


def scorecard_of(
    table: Any,
    layout: Layout,
    columns: Sequence[str] | None,
    loss: Loss,
    sampled: Sampled,
    *,
    independent: bool,
    y: Any,
    **options: Any,
) -> tuple[Scorecard, dict[str, roles.Role]]:
    """The scorecard, and what each other column was taken for. `options` are `Scorecard.read`'s."""
    long = layout.candidate is not None or layout.score is not None
    if long and not (layout.item and layout.candidate and layout.score and columns is None):
        raise InputError("a long table takes `item=`, `candidate=` and `score=`, not `columns=`.")
    if columns is not None and not columns:
        raise InputError("`columns=` names no candidate. Give at least one.")
    table, names = named(table), [layout.score] if layout.score else list(columns or ())
    rest = roles.unnamed_columns(table, [*names, *layout.keys], {"y": y, **sampled.columns})
    cells = None
    if layout.item:
        keys = Layout(layout.keys).read(table, (), loss)
        cells = key_codes(keys.columns, "item or the candidate" if long else "item")
    found = [] if names else roles.find_candidates(rest, loss, cells)
    chosen = set(found)
    others = [column for column in rest if column.name not in chosen]
    if cells is not None:
        roles.check_runs(others, layout, cells)
    elif others:
        if not independent:
            unit = sampled.design(len(others[0].codes)).draws.unit
            roles.check_rows(others, unit, roles.unnamed_columns(table, (), {}))
        roles.check_pooled(others, alone=len(names or found) == 1)
    roles.check_candidates(rest, found, loss, cells)
    features = layout.read(table, names or found, loss)
    card = Scorecard.read(features, layout, loss, sampled, y=y, **options)
    if not sampled.sampling.labels_every_row:
        about = roles.unnamed_columns(table, [*names, layout.candidate or ""], sampled.columns)
        sampled.sampling.check_columns(card.done, card.design, _of_items(about, card.item))
    if not independent:
        _check_items(card, others)
    return card, roles.roles_of(others, cells)


def item_and_score(
    rest: Mapping[str, Any], item: list[str] | None, score: str | None
) -> tuple[list[str], str]:
    """For tables of a candidate each: the columns given, or else the only ones that can be."""
    columns = roles.unnamed_columns(rest, (), {}) if rest else []
    ids = [column.name for column in columns if column.named_as_id and column.could_name]
    if not item and len(ids) != 1:
        raise InputError(
            "the files are joined on their items. Name the columns that tell those with `item=`"
            + (f", from {listing(ids)}." if ids else ".")
        )
    others = [column for column in columns if item or column.name not in ids]
    found = [score] if score else roles.find_candidates(others, GivenScore.within(None), None)
    if len(found) > 1:
        raise InputError(
            f"each file could have the scores {listing(found)}. Choose one with `score=`."
        )
    if not score:
        roles.check_candidates(others, found, GivenScore.within(None), None)
    return item or ids, found[0]


def _of_items(columns: Sequence[roles.Unnamed], item: Ints) -> Features:
    """Those columns that say the same on every row of an item, with a row for each."""
    rows = one_row_each(item)
    fixed = (x.settled for x in columns if np.array_equal(x.codes, x.codes[rows][item]))
    return Features(tuple(column.take(rows) for column in fixed if column is not None), len(rows))


def _check_items(card: Scorecard, others: Sequence[roles.Unnamed]) -> None:
    """Refuse items that are copies, or that share a source which a column names."""
    rows, done = one_row_each(card.item), list(card.done.values())[:_MOST_CHECKED]
    keys = [column for column in others if column.could_name and not column.all_differ]
    keys.sort(key=lambda column: column.numbers is not None and column.count <= 2)
    outcomes = [*card.seen.outcomes()[1:], *(seen.outcomes()[0] for seen in done)]
    unit, about = (
        card.design.draws.unit,
        tuple(x.as_key().take(rows) for x in others[:_MOST_CHECKED]),
    )
    for columns in dict.fromkeys([0, len(about)]):
        check_copies(Features(about[:columns], len(rows)), outcomes, unit)
    # One at a time: that a source's items are alike in length or topic is no fault of the scores.
    for key in keys[:_MOST_CHECKED]:
        check_sources(Features((key.as_key().take(rows),), len(rows)), outcomes, unit)
