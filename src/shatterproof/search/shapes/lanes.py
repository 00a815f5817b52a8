"""One pass over the boxes of directions, shared out among threads.

A long pass splits into lanes, each a stack of boxes. In a round every lane does a fixed amount of
work from the same best cost, and between rounds an idle lane takes over a waiting box. Nothing here
depends on the clock or on the number of threads, so neither does the cell that is found.
"""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from shatterproof.arrays import Floats, Ints
from shatterproof.runtime.budget import Budget
from shatterproof.search.shapes import cell_kernel as kernel
from shatterproof.search.shapes.knots import KNOT_WORK, Knot
from shatterproof.search.shapes.passes import QUOTA, doubled

Answer = TypeVar("Answer")

_MOST_LANES = 16
_ROUNDS_ALONE = 4
# A lane needs room for a few lists of this length, which limits the memory that lanes add.
_LONGEST_MOVED = 100_000
_MOVED = np.iinfo(np.int64).max


class Problem(NamedTuple):
    """The arguments of `cell_kernel.descend` that every lane shares."""

    vectors: Floats
    costs: Ints
    required: int
    margin: float


class Round(NamedTuple):
    """The work done, the boxes left to exact arithmetic, and any direction that beat the best."""

    work: int
    knots: list[Knot]
    best: int
    direction: Floats | None
    finished: bool


class Lanes:
    """The state of a pass. Its memory is kept between passes, since touching more is slow."""

    def __init__(self, size: int, n: int, budget: Budget) -> None:
        self._size, self._n, self._budget = size, n, budget
        self._lanes = [_Lane(size, n, 8 * n + 512)]
        self._rounds, self._helpers = 0, ThreadPoolExecutor(max(1, budget.jobs - 1))

    def start(self) -> None:
        """Begin a pass, with every face of the cube still to come in the first lane."""
        for lane in self._lanes:
            lane.stack.state[[kernel.HEIGHT, kernel.FACE]] = 0, 2 * self._size
        self._lanes[0].stack.state[kernel.FACE] = self._rounds = 0

    def advance(self, problem: Problem, best: int, slack: int, quota: int = QUOTA) -> Round:
        """One round, in which each busy lane does about `quota` of work."""
        self._rounds += 1
        # Once a pass has been long, the next is likely to be longer.
        if self._rounds > _ROUNDS_ALONE or len(self._lanes) > 1:
            self._share_out(best - slack)
        busy = [lane for lane in self._lanes if lane.busy()]
        rounds = self._at_once([partial(lane.run, problem, best, slack, quota) for lane in busy])
        return min(rounds, key=lambda each: each.best)._replace(
            work=sum(each.work for each in rounds),
            knots=[knot for each in rounds for knot in each.knots],
            finished=all(each.finished for each in rounds),
        )

    def _share_out(self, ceiling: int) -> None:
        """Give the largest waiting boxes to the idle lanes."""
        idle = [lane for lane in self._lanes if not lane.busy()]
        wanted = len(idle) + _MOST_LANES - len(self._lanes)
        waiting = sorted(
            (depth, number, place)
            for number, lane in enumerate(self._lanes if wanted else ())
            for depth, place in lane.waiting(ceiling)
        )
        moves = []
        for _, number, place in waiting[:wanted]:
            if not idle:
                idle.append(_Lane(self._size, min(self._n, _LONGEST_MOVED), 0))
                self._lanes.append(idle[0])
            moves.append(partial(idle.pop().take, self._lanes[number], place))
        self._at_once(moves)

    def _at_once(self, tasks: Sequence[Callable[[], Answer]]) -> list[Answer]:
        """This thread works too: a round is short, and an idle core is slow to wake."""
        answers, places = dict[int, Answer](), deque(range(len(tasks)))

        def work() -> None:
            while True:
                try:
                    place = places.popleft()
                except IndexError:
                    return
                answers[place] = tasks[place]()

        helping = [self._helpers.submit(work) for _ in range(1, min(len(tasks), self._budget.jobs))]
        work()
        for helper in helping:
            helper.result()
        return [answers[place] for place in range(len(tasks))]


class _Lane:
    def __init__(self, size: int, longest: int, room: int) -> None:
        self.stack, self.lists = kernel.new_stack(size, longest), kernel.new_lists(room)
        self._faces = self.stack.state[kernel.FACE] = 2 * size

    def busy(self) -> bool:
        state = self.stack.state
        return bool(state[kernel.HEIGHT] or state[kernel.FACE] < self._faces)

    def waiting(self, ceiling: int) -> list[tuple[int, int]]:
        """The depth and the place of each box that could move. The top one stays."""
        entries = self.stack.entries[: max(0, self.stack.state[kernel.HEIGHT] - 1)].tolist()
        return [
            (depth, place)
            for place, (_, count, lower, depth, since) in enumerate(entries)
            # A box whose list did not shrink may be part of a knot, which one lane must see whole.
            if lower < ceiling and count <= _LONGEST_MOVED and since == depth
        ]

    def take(self, other: "_Lane", place: int) -> None:
        """Move a box and its list from the stack of `other` to this empty one."""
        entry = other.stack.entries[place]
        start, count = entry[kernel.START], entry[kernel.COUNT]
        if len(self.lists.row) < 4 * count + 512:
            self.lists = kernel.new_lists(4 * count + 512)
        for own, theirs in zip(self.lists, other.lists, strict=True):
            own[:count] = theirs[start : start + count]  # type: ignore[index]
        self.stack.entries[0], self.stack.boxes[0] = entry, other.stack.boxes[place]
        self.stack.entries[0, kernel.START], self.stack.state[kernel.HEIGHT] = 0, 1
        entry[kernel.LOWER] = _MOVED

    def run(self, problem: Problem, best: int, slack: int, quota: int) -> Round:
        stack, state = self.stack, self.stack.state
        state[kernel.BEST], state[kernel.SLACK], state[kernel.WORK] = best, slack, 0
        knots, status = [], kernel.FULL
        while status not in (kernel.FINISHED, kernel.PAUSED):
            status = kernel.descend(*problem, stack, self.lists, quota)
            if status == kernel.STUCK:
                start, count, lower, _, since = stack.entries[state[kernel.HEIGHT]].tolist()
                members = self.lists.row[start : start + count].copy()
                knots.append(Knot(lower, stack.path[since].copy(), members))
                state[kernel.WORK] += KNOT_WORK // 20
            elif status == kernel.FULL:
                self.lists = kernel.Lists._make(doubled(np.asarray(part)) for part in self.lists)
        found = int(state[kernel.BEST])
        direction = stack.direction.copy() if found < best else None
        return Round(int(state[kernel.WORK]), knots, found, direction, not self.busy())
