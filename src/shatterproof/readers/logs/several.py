"""Several logs or tables as one: those in a folder, or those that are a candidate each."""

import logging
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from shatterproof.data.cells import Cells
from shatterproof.data.names import Names
from shatterproof.data.raw import RawColumn, text_of
from shatterproof.data.text import folded
from shatterproof.errors import InputError, quoted
from shatterproof.readers.logs import log
from shatterproof.readers.logs.documents import NoTableError
from shatterproof.readers.logs.inspect_ai import UnfinishedError
from shatterproof.readers.tables.stored import Stored, with_column
from shatterproof.runtime.folders import PARQUET_SUFFIXES, files_in, may_be_log

FILE = "file"
"""The column that names the candidate, where several tables are no logs."""

_LOG = logging.getLogger(__name__)


def read_log_folder(folder: Path, read: Callable[[Path], Stored]) -> Stored | None:
    """Every log at any depth, in the order of their names, or None if there is none."""
    inside = sorted(files_in(folder))
    if any(path.suffix.lower() in PARQUET_SUFFIXES for path in inside):
        return None
    logs, unfinished = [], []
    for path in (path for path in inside if may_be_log(folder / path)):
        try:
            with suppress(NoTableError):
                logs.append(_placed(read(folder / path), path))
        except UnfinishedError as error:
            unfinished.append((path, error))
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
    logs = [stored for stored in logs if stored.log]
    for path, reason in unfinished:
        if not logs:
            raise InputError(f"{path}: {reason}")
        _LOG.warning("note: %s is left out, since its run did not finish.", quoted(path.name))
    return stacked(logs) if logs else None


def _placed(stored: Stored, path: Path) -> Stored:
    """A model that its log does not name is told from the others by all of its `path`."""
    if stored.log is None or stored.log.named or len(path.parts) == 1:
        return stored
    place = path.parent if path.name.startswith("samples_") else path.with_suffix("")
    return with_column(stored, log.MODEL, [place.as_posix()] * len(stored.lines))


def side_by_side(paths: Sequence[Path], parts: Sequence[Stored]) -> Stored:
    """The rows of all, with a column that names each row's candidate."""
    labels = _labels(paths)
    if not any(part.log for part in parts):
        if any(FILE in Names(part.names) for part in parts):
            raise InputError(f"the tables have a column {quoted(FILE)} already. Rename it.")
        pairs = zip(parts, labels, strict=True)
        return stacked([with_column(part, FILE, [x] * len(part.lines)) for part, x in pairs])
    _check_one_tool(parts)
    models, tasks = ([_texts(part, name) for part in parts] for name in (log.MODEL, log.TASK))
    runs = [set(zip(*pair, strict=True)) for pair in zip(models, tasks, strict=True)]
    apart = sum(map(len, runs)) == len(set().union(*runs))
    # So a folder's worth of files, one for each model and task, may be given one by one.
    if (
        apart
        and len(set().union(*models)) > 1
        and all(part.log and part.log.named for part in parts)
    ):
        return stacked(parts)
    renamed = []
    for part, label, own in zip(parts, labels, models, strict=True):
        names = [label] * len(own) if len(set(own)) == 1 else [f"{label}/{x}" for x in own]
        part = with_column(part, log.MODEL, names)
        # Two ways to ask the same questions are often two tasks, which the questions' hashes check.
        if all(len(set(each)) == 1 for each in tasks):
            part = with_column(part, log.TASK, [min(each[0] for each in tasks)] * len(own))
        renamed.append(part)
    return stacked(renamed)


def _labels(paths: Sequence[Path]) -> list[str]:
    """The least part of each path that tells it from the others."""
    whole = [Path(os.path.abspath(path)) for path in paths]
    if len({path.resolve() for path in whole}) < len(whole):
        raise InputError("a file is given twice. Give each candidate's once.")
    stems = [path.name if path.is_dir() else path.stem for path in whole]
    folders = [path.parent.name for path in whole]
    # The harness names a file after its task and its date, and the folder after the model.
    first = (folders, stems) if all(x.startswith("samples_") for x in stems) else (stems, folders)
    rests = [path.relative_to(os.path.commonpath(whole)).as_posix() for path in whole]
    return next(names for names in (*first, rests) if len(set(names)) == len(names))


def _texts(stored: Stored, name: str) -> list[str]:
    return _written(stored.load(Names(stored.names).position(name)))


def _written(column: RawColumn) -> list[str]:
    texts, codes = column.distinct()
    return [texts[code] for code in codes.tolist()]


def _check_one_tool(parts: Sequence[Stored]) -> None:
    tools = sorted({f"logs of {x.log.tool}" if x.log else "plain tables" for x in parts})
    if len(tools) > 1:
        raise InputError(
            f"these are {' and '.join(tools)}, which name their items differently. Give one kind."
        )


def stacked(parts: Sequence[Stored]) -> Stored:
    """One table under another. A column that one lacks is missing on its rows."""
    _check_one_tool(parts)
    if len(parts) == 1:
        return parts[0]
    spelt = {folded(name): name for part in reversed(parts) for name in part.names}
    names = [spelt[x] for x in dict.fromkeys(folded(x) for part in parts for x in part.names)]
    names = list(filter(None, names))
    indices = [Names(part.names, fold=True) for part in parts]
    lines = np.concatenate([part.lines for part in parts])

    def load(j: int) -> RawColumn:
        found = [
            part.load(index.position(names[j])) if names[j] in index else None
            for part, index in zip(parts, indices, strict=True)
        ]
        held = [column for column in found if column is not None]
        doubt = any(column.notation.point_may_group for column in held)
        notation = replace(held[0].notation, point_may_group=doubt)
        arrays = [x.stored for x in held if isinstance(x.stored, np.ndarray) and x.text is None]
        if len(arrays) == len(parts) and len({array.dtype for array in arrays}) == 1:
            return RawColumn(names[j], np.concatenate(arrays), lines, notation)
        texts: list[str] = []
        for column, part in zip(found, parts, strict=True):
            if column is None:
                texts += [""] * len(part.lines)
            elif isinstance(column.stored, np.ndarray) and column.stored.dtype == bool:
                texts += ["1" if cell else "0" for cell in column.stored.tolist()]
            elif isinstance(column.stored, np.ndarray) and column.text is None:
                texts += [text_of(cell, notation.decimal) for cell in column.stored]
            else:
                texts += _written(column)
        return RawColumn(names[j], Cells.of(texts), lines, notation)

    logs = [part.log for part in parts if part.log]
    cut = frozenset[str]().union(*(part.abridged for part in parts))
    return Stored(names, lines, load, log=log.merged(logs) if logs else None, abridged=cut)
