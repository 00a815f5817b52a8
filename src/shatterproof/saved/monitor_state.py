"""The state of a daily job: one run has it at a time, and a file counts in it only once."""

import hashlib
import logging
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from shatterproof.data.names import listing
from shatterproof.errors import InputError, quoted
from shatterproof.jobs.monitor.watch import Monitor
from shatterproof.runtime.folders import data_files

_LOG = logging.getLogger(__name__)
_CHUNK = 2**20
_REMEMBERED, _NEWEST, _DIGITS = 400, 2, 16
# Smaller files are too often alike by chance.
_LEAST_BYTES = 1000
_QUIET_SECONDS = 5


@contextmanager
def locked(state: Path) -> Iterator[None]:
    """Wait until no other run has this state. The system frees the lock of one that is killed."""
    target = state.resolve()
    lock = FileLock(target.with_name(f".{target.name}.lock"))
    with ExitStack() as held:
        try:
            held.enter_context(lock.acquire(timeout=_QUIET_SECONDS))
        except Timeout:
            _LOG.info("note: waiting for another run to finish with %s.", quoted(state.name))
            held.enter_context(lock.acquire())
        yield


class Visit(NamedTuple):
    """A run on the table at `path`, whose content has this `mark`.

    Its `stamp` also covers the options and the time at which the file was written. That tells a
    run which is repeated from one on a new file that happens to say the same.
    """

    path: Path
    mark: str | None
    stamp: str | None
    parts: tuple[str, ...]
    """For a folder, a short digest of each of its files, with the newest last."""
    where: tuple[str, ...]
    questions: str | None = None

    @classmethod
    def of(cls, path: Path, where: Iterable[str], options: object) -> "Visit":
        files = data_files(path)
        mark, times = file_mark(path), [part.stat().st_mtime_ns for part in files]
        stamp = hashlib.sha256(ascii([mark, path.name, times, options]).encode()).hexdigest()
        by_age = [file for _, file in sorted(zip(times, files, strict=True)) if file != path]
        parts = tuple(short for file in by_age for short in _remembered((), file_mark(file)))
        return cls(path, mark, mark and stamp[:_DIGITS], parts, tuple(sorted(set(where))))

    def overlap(self, state: Monitor) -> str | None:
        """Why the file seems to hold rows that the state has counted, if it does."""
        name, size = quoted(self.path.name), (state.last_file or "").partition(":")[0]
        if set(_remembered((), self.mark)).intersection(state.earlier_files):
            reason = f"this state has read {name} before"
        elif set(self.parts).intersection(_remembered(state.earlier_files, state.last_file)):
            reason = f"this state has read a file of {name} before"
        elif size.isdecimal() and file_mark(self.path, int(size)) == state.last_file:
            reason = f"{name} starts with the file that this state read last"
        else:
            return None
        return (
            f"{reason}, and a row must count only once. Give just the new rows. If these are new, "
            "add `new_rows=True`."
        )

    def check_filter(self, state: Monitor) -> None:
        """Refuse rows that were picked in another way than those which the state has counted."""
        if self.where != state.where:
            then = f"`where=` {listing(state.where)}" if state.where else "no `where=`"
            raise InputError(
                f"this state last counted rows with {then}, and a stream is of one population. "
                "Give the same. If the change only picks the next rows, add `new_rows=True`."
            )

    def asking(self, questions: str | None, state: Monitor | None) -> "Visit":
        """This visit to a log with these `questions`, unless the state has counted them."""
        if state is not None and questions in state.earlier_files:
            raise InputError(
                f"this state has counted the questions of {quoted(self.path.name)} in another "
                "log, and a question must count only once. Watch new questions, or set the two "
                "logs side by side with compare. If they are new, add `new_rows=True`."
            )
        return self._replace(questions=questions)

    def recorded(self, result: Monitor, before: Monitor | None) -> Monitor:
        """`result` as the next state."""
        earlier = () if before is None else _remembered(before.earlier_files, before.last_file)
        earlier = (*earlier, *self.parts[-_NEWEST:], *filter(None, [self.questions]))
        runs = (*(() if before is None else before.runs), *filter(None, [self.stamp]))
        earlier, runs = earlier[-_REMEMBERED:], runs[-_REMEMBERED:]
        return replace(
            result, last_file=self.mark, earlier_files=earlier, runs=runs, where=self.where
        )


def file_mark(path: Path, size: int | None = None) -> str | None:
    """The size and digest of a file or a folder's files, or of their first `size` bytes.

    A pipe has none, since it cannot be read twice.
    """
    parts = data_files(path)
    size = left = sum(part.stat().st_size for part in parts) if size is None else size
    digest = hashlib.sha256()
    for part in parts:
        try:
            with part.open("rb") as stream:
                while chunk := stream.read(min(left, _CHUNK)):
                    digest.update(chunk)
                    left -= len(chunk)
        except OSError as error:
            raise InputError(f"cannot read {quoted(part)}: {error.strerror}.") from error
    return f"{size}:{digest.hexdigest()}" if parts else None


def _remembered(earlier: tuple[str, ...], last_file: str | None) -> tuple[str, ...]:
    """The digests of the latest earlier files, once `last_file` has become one of them."""
    size, _, digest = (last_file or "").partition(":")
    worth_it = size.isdecimal() and int(size) >= _LEAST_BYTES
    return (*earlier, digest[:_DIGITS])[-_REMEMBERED:] if worth_it else earlier
