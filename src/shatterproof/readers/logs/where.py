"""Keeping the rows of a table that have certain values."""

from collections.abc import Sequence

import numpy as np

from shatterproof.data.kinds import look_of
from shatterproof.data.names import Names, listing
from shatterproof.data.spelling import NUMERAL, exact_key, label_key
from shatterproof.data.text import folded, level_of
from shatterproof.errors import InputError, quoted
from shatterproof.readers.tables.stored import Stored, with_rows


def conditions_of(where: Sequence[str]) -> dict[str, list[str]]:
    """The values that each column may have, from texts such as "split=test"."""
    conditions: dict[str, list[str]] = {}
    for text in where:
        name, sign, value = text.partition("=")
        if not sign or not name.strip() or name[-1] in "!<>" or value.startswith("="):
            raise InputError(f"`where=` takes COL=VALUE, such as split=test, not {quoted(text)}.")
        name = next((known for known in conditions if folded(known) == folded(name)), name.strip())
        conditions.setdefault(name, []).append(value)
    return conditions


def rows_where(stored: Stored, conditions: dict[str, list[str]]) -> Stored:
    """The rows that have, in every column named, one of its values."""
    kept = np.ones(len(stored.lines), bool)
    for name, values in conditions.items():
        raw = stored.load(Names(stored.names, fold=True).position(name))
        # A label that could be taken for another code is followed by its own, as in "1 (0)".
        words = (raw.value_labels or {}).values()
        unclear = any(word.startswith(f"{value} (") for word in words for value in values)
        texts, codes = (raw.worded() if unclear else raw.naming(values)).distinct()
        keys, inside = np.array(list(map(_key, texts)), object), np.zeros_like(kept)
        for value in values:
            having = kept & (keys == _key(value))[codes]
            if not having.any():
                left = [texts[code] for code in np.unique(codes[kept])]
                raise InputError(
                    f"no row {'' if kept.all() else 'that is left '}has {quoted(value)} in the "
                    f"column {quoted(name)}. Give `where=` one of {listing(left)}."
                )
            inside |= having
        looks = {_look(value): value for value in values}
        for text in (texts[code] for code in np.unique(codes[kept & ~inside])):
            if value := looks.get(_look(text), ""):
                raise InputError(
                    f"the column {quoted(name)} has {quoted(text)} as well as {quoted(value)}. "
                    "If they are the same, give `where=` each. If not, rename one."
                )
        kept = inside
    return with_rows(stored, kept)


def _key(text: str) -> str:
    return exact_key(level_of(text))


def _look(text: str) -> str:
    return label_key(text) if NUMERAL.fullmatch(text.strip()) else look_of(text.strip())
