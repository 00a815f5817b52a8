"""Work on the pieces of a table, for libraries that let go of the interpreter."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import pyarrow as pa

Item = TypeVar("Item")
Answer = TypeVar("Answer")

_MOST_THREADS = 8


def threaded(work: Callable[[Item], Answer], items: Iterable[Item]) -> Iterator[Answer]:
    """`map` on several threads, which takes only a few items ahead of its answers."""
    threads = min(pa.cpu_count(), _MOST_THREADS)
    pending: deque[Future[Answer]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)
