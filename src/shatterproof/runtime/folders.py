"""Which files of a folder hold its rows. Readers, and the checks that protect them, must agree."""

import os
import re
from pathlib import Path

from shatterproof.errors import InputError, quoted

PARQUET_SUFFIXES = (".parquet", ".pq")

_LOG_NAME = re.compile(r".*\.(eval|jsonl?)(\.(gz|bz2|xz))?")


def files_in(folder: Path) -> list[Path]:
    """The files at any depth that are not hidden, from the folder. part.2 comes before part.10."""
    found, seen = list[Path](), set[str]()
    for place, inner, names in os.walk(folder, followlinks=True):
        if (real := os.path.realpath(place)) in seen:
            raise InputError(f"a link leads to {quoted(real)} a second time. Remove that link.")
        seen.add(real)
        inner[:] = [name for name in inner if name[0] != "."]
        found += [Path(place, name) for name in names if name[0] != "."]
    return sorted((path.relative_to(folder) for path in found if path.is_file()), key=_naturally)


def is_parquet(path: Path) -> bool:
    """Whether a file starts as Parquet does."""
    return _start(path).startswith(b"PAR1")


def may_be_log(path: Path) -> bool:
    """Whether a file is named as an evaluation log is, and is no saved result."""
    return bool(_LOG_NAME.fullmatch(path.name)) and b"shatterproof certificate" not in _start(path)


def data_files(path: Path) -> list[Path]:
    """A file itself, or the Parquet parts and possible logs of a folder. A pipe has none."""
    if not path.is_dir():
        return [path] if path.is_file() else []
    return [x for name in files_in(path) if is_parquet(x := path / name) or may_be_log(x)]


def _start(path: Path) -> bytes:
    try:
        with path.open("rb") as stream:
            return stream.read(64)
    except OSError as error:
        raise InputError(f"cannot read {quoted(path)}: {error.strerror}.") from error


def _naturally(path: Path) -> tuple[str, Path]:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.as_posix()), path
