"""Decision trees: the members of `threshold`, `stump`, `tree:D` and `auto`."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from shatterproof.arrays import Bools
from shatterproof.classes.base import Constant, Region
from shatterproof.data.columns import Column, Features, Kind, at_least, at_most, value_text
from shatterproof.errors import quoted
from shatterproof.search.trees.nodes import finite

Test = Literal["at_most", "equals", "among", "missing"]
Step = tuple["Split", bool]
"""A cut, and whether a row passes it."""

MOST_DEPTH = 64


class Answer(Region, frozen=True, tag="answer"):
    """A leaf that gives the place of a class among the rule's classes or, as a float, a number."""

    value: int | float

    def __post_init__(self) -> None:
        if not abs(self.value) < 1e300:
            raise ValueError("a leaf must hold a finite number")

    def uses(self) -> tuple[str, ...]:
        return ()


class Split(Region, frozen=True, tag="split", omit_defaults=True):
    """Rows that pass a test on one feature go on to `yes`, and the others to `no`.

    A missing value passes the test `missing`, and passes `at_most` if `missing_passes`. That field
    is None where the column had no missing value, and one then fails. A category passes `among`
    if it is one of several. The leaves are all `Constant`, or all `Answer`.
    """

    feature: str
    test: Test
    value: int | float | str | tuple[str, ...] | None
    yes: "Split | Constant | Answer"
    no: "Split | Constant | Answer"
    missing_passes: bool | None = None
    shown_as: Literal["number", "date", "boolean"] = "number"

    def __post_init__(self) -> None:
        fits = {
            "at_most": isinstance(self.value, int | float) and math.isfinite(self.value),
            "equals": isinstance(self.value, str),
            "among": isinstance(self.value, tuple) and len(set(self.value)) == len(self.value) > 1,
            "missing": self.value is None,
        }
        if not fits[self.test] or (self.missing_passes and self.test != "at_most"):
            raise ValueError(f"the test {self.test} cannot have the value {self.value!r}")
        if type(next(leaves(self.yes))) is not type(next(leaves(self.no))):
            raise ValueError("the leaves of a tree must be of one type")
        if depth(self) > MOST_DEPTH:
            raise ValueError(f"a tree is at most {MOST_DEPTH} cuts deep")

    def passes(self, column: Column) -> Bools:
        """Which cells pass this cut's own test."""
        if self.value is None:
            return column.missing()
        if isinstance(self.value, str):
            level = column.levels.index(self.value) if self.value in column.levels else -1
            return np.asarray(column.values == level)
        if isinstance(self.value, tuple):
            named = set(self.value)
            codes = [code for code, level in enumerate(column.levels) if level in named]
            return np.isin(column.values, codes)
        below = at_most(column.exact(), self.value)
        return below | column.missing() if self.missing_passes else below

    def anchors(self, column: Column) -> Bools:
        """Which cells hold this cut's own value."""
        if isinstance(self.value, int | float):
            return _holding(column, self.value)
        return self.passes(column)

    def contains(self, features: Features) -> Bools:
        passing = self.passes(features[self.feature])
        return (passing & self.yes.contains(features)) | (~passing & self.no.contains(features))

    def uses(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(cut.feature for cut in cuts(self)))

    def suits(self, kinds: Mapping[str, Kind]) -> bool:
        return all(cut._reads(kinds[cut.feature]) for cut in cuts(self))

    def _reads(self, kind: Kind) -> bool:
        if self.test == "at_most":
            return self.shown_as == kind
        return self.shown_as == "number" and (self.test == "missing" or kind == "category")

    def off_rows(self, features: Features) -> list[str]:
        return [cut.feature for cut in cuts(self) if not cut.anchors(features[cut.feature]).any()]

    def condition(self) -> str:
        clauses = self.clauses()
        if len(clauses) > 1:
            clauses = [f"({text})" if " and " in text else text for text in clauses]
        return " or ".join(clauses) or "never"

    def clauses(self) -> list[str]:
        """The condition as alternatives, one for each leaf inside."""
        return [
            " and ".join(cut.wording(passed, is_long) for cut, passed in way)
            for way, is_long in self.ways()
        ]

    def ways(self) -> list[tuple[list["Step"], bool]]:
        """For each leaf inside: the steps that it needs, and whether it lies below several cuts."""
        return [(list(_needed(path)), len(path) > 1) for path in _paths_inside(self, ())]

    def wording(self, passed: bool, bracket: bool = False) -> str:
        """This cut's own test, or its opposite, in words."""
        if self.value is None:
            return f"{self.feature} is {'' if passed else 'not '}missing"
        if self.shown_as == "boolean" and self.value == 1:
            if self.missing_passes:
                return "always" if passed else "never"
            return f"{self.feature} is {'not ' if passed else ''}missing"
        if isinstance(self.value, str):
            return f"{self.feature} is {'' if passed else 'not '}{quoted(self.value)}"
        if isinstance(self.value, tuple):
            listed = ", ".join(map(quoted, self.value))
            return f"{self.feature} is {'one' if passed else 'none'} of {listed}"
        if self.shown_as == "boolean":
            text = f"{self.feature} is {'false' if passed else 'true'}"
        else:
            sign = "<=" if passed else ">"
            text = f"{self.feature} {sign} {value_text(self.value, self.shown_as)}"
        if self.missing_passes is not passed:
            return text
        return f"({text} or missing)" if bracket else f"{text} or missing"


Tree = Split | Constant | Answer

INSIDE, OUTSIDE = Constant(True), Constant(False)


def split(
    column: Column, test: Test, value: Any, missing_passes: bool, yes: Tree, no: Tree
) -> Tree:
    """The cut of `column` at one of its own values, or one leaf in place of two equal ones."""
    if not isinstance(yes, Split) and yes == no:
        return yes
    if test == "missing":
        return Split(column.name, test, None, yes, no)
    if test == "equals":
        return Split(column.name, test, column.levels[int(value)], yes, no)
    side = missing_passes if column.missing().any() else None
    shown = column.kind if column.kind != "category" else "number"
    return Split(column.name, test, column.cell(value), yes, no, side, shown)


def on_rows(column: Column, values: Iterable[float]) -> bool:
    """Whether each of `values` is held by some cell."""
    return all(_holding(column, value).any() for value in values)


def _holding(column: Column, value: float) -> Bools:
    values = replace(column, values=finite(column.values)).exact()
    return at_most(values, value) & at_least(values, value)


def cuts(tree: Region) -> Iterator[Split]:
    """Every cut, each before those of its `yes` branch and those before its `no` branch."""
    if isinstance(tree, Split):
        yield tree
        yield from cuts(tree.yes)
        yield from cuts(tree.no)


def leaves(tree: Region) -> Iterator[Region]:
    """Every leaf, with those of a `yes` branch before those of its `no` branch."""
    if isinstance(tree, Split):
        yield from leaves(tree.yes)
        yield from leaves(tree.no)
    else:
        yield tree


def depth(tree: Region) -> int:
    """The most cuts that any row meets."""
    return 1 + max(depth(tree.yes), depth(tree.no)) if isinstance(tree, Split) else 0


def is_reduced(tree: Region) -> bool:
    """Whether this is a two-sided tree with no cut on a set, and none over two equal leaves.

    The priors of the two-sided classes cover only those.
    """
    return isinstance(next(leaves(tree)), Constant) and not any(
        cut.test == "among" or (isinstance(cut.yes, Constant) and cut.yes == cut.no)
        for cut in cuts(tree)
    )


def _paths_inside(tree: Tree, path: tuple[Step, ...]) -> Iterator[tuple[Step, ...]]:
    if not isinstance(tree, Split):
        if tree == INSIDE:
            yield path
        return
    # Rows that a sibling leaf has put inside already need not be ruled out again.
    for passed, branch, other in sorted(
        [(True, tree.yes, tree.no), (False, tree.no, tree.yes)], key=lambda way: depth(way[1])
    ):
        yield from _paths_inside(branch, path if other == INSIDE else (*path, (tree, passed)))


def _needed(path: tuple[Step, ...]) -> Iterator[Step]:
    """The steps that no later step implies."""
    for index, (cut, passed) in enumerate(path):
        if not any(
            way == passed and _tightens(later, cut, passed) for later, way in path[index + 1 :]
        ):
            yield cut, passed


def _tightens(later: Split, cut: Split, passed: bool) -> bool:
    return (
        isinstance(later.value, int | float)
        and isinstance(cut.value, int | float)
        and (later.feature, later.missing_passes) == (cut.feature, cut.missing_passes)
        and (later.value <= cut.value if passed else later.value >= cut.value)
    )
