"""Which files of a folder hold its rows. Readers, and the checks that protect them, must agree."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from shatterproof.errors import InputError, quoted

PARQUET_SUFFIXES = (".parquet", ".pq")

_LOG_NAME = re.compile(r".*\.(eval|jsonl?)(\.(gz|bz2|xz))?")


def files_in(folder: Path) -> list[Path]:
    """The files at any depth that are not hidden, from the folder. part.2 comes before part.10."""
    found, top = list[Path](), folder.resolve()
    seen = {top, *top.parents}

    def is_new(place: Path) -> bool:
        """A link is followed only to a folder that would otherwise be missed."""
        real = place.resolve()
        if real in seen or (place.is_symlink() and real.is_relative_to(top)):
            return False
        seen.add(real)
        return True

    for place, inner, names in os.walk(folder, followlinks=True):
        inner[:] = [name for name in sorted(inner) if name[0] != "." and is_new(Path(place, name))]
        found += [Path(place, name) for name in names if name[0] != "."]
    return sorted((path.relative_to(folder) for path in found if path.is_file()), key=_naturally)


def is_parquet(path: Path) -> bool:
    """Whether a file starts as Parquet does."""
    return _start(path).startswith(b"PAR1")


def may_be_log(path: Path) -> bool:
    """Whether a file is named as an evaluation log is, and is no saved result."""
    return bool(_LOG_NAME.fullmatch(path.name)) and b"shatterproof certificate" not in _start(path)


def data_files(path: Path) -> list[Path]:
    """A file itself, or a folder's Parquet parts or else its possible logs. A pipe has none."""
    if not path.is_dir():
        return [path] if path.is_file() else []
    names = files_in(path)
    parts = [path / name for name in not_private(names) if is_parquet(path / name)]
    return parts or [path / name for name in names if may_be_log(path / name)]


def not_private(names: Iterable[Path]) -> list[Path]:
    """Without the files that writers of Parquet keep for themselves, such as _SUCCESS."""
    return [name for name in names if not any(part[0] == "_" for part in name.parts)]


def _start(path: Path) -> bytes:
    try:
        with path.open("rb") as stream:
            return stream.read(64)
    except OSError as error:
        raise InputError(f"cannot read {quoted(path)}: {error.strerror}.") from error


def _naturally(path: Path) -> tuple[str, Path]:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.as_posix()), path
