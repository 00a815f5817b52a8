"""Checking, before the work starts, that the files to be written can be and harm nothing."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from shatterproof.errors import InputError, quoted
from shatterproof.runtime.folders import data_files


def check_outputs(outputs: Mapping[str, Path | None], inputs: Iterable[Path | None] = ()) -> None:
    """Refuse an output that is an input or part of one, another output, or in no folder.

    `outputs` maps each option, such as "--save", to its path. None stands for a path not given.
    """
    taken = [(path, "an input of this command") for path in inputs if path is not None]
    if any(path is not None and path.exists() for path in outputs.values()):
        taken += [(part, use) for path, use in taken if path.is_dir() for part in data_files(path)]
    for option, path in outputs.items():
        if path is None:
            continue
        problem = next((f"it is {use}" for other, use in taken if _same(path, other)), None)
        problem = problem or _unwritable(path)
        if problem:
            raise InputError(
                f"{option} cannot write {quoted(path)}: {problem}. Choose another path."
            )
        taken.append((path, f"also where {option} writes"))


def _same(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:
        return os.path.normcase(os.path.realpath(one)) == os.path.normcase(os.path.realpath(other))


def _unwritable(path: Path) -> str | None:
    folder = os.path.dirname(os.path.realpath(path))
    if os.path.exists(path) and not os.path.isfile(path):
        return "it is not an ordinary file"
    if not os.path.isdir(folder):
        return "its folder does not exist"
    return None if os.access(folder, os.W_OK) else "its folder is read-only"
