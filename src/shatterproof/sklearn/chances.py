"""Estimates of each label's chance, from how the training rows fell under a rule."""

from functools import partial
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from shatterproof.arrays import Floats, Ints
from shatterproof.classes.base import Constant, Region
from shatterproof.classes.sums import sums
from shatterproof.classes.trees.cuts import Answer, Split, leaves
from shatterproof.data.columns import Features

_LARGEST_TOTAL = 1e100


class Chances:
    """The shares of the labels in each leaf or side, or a logistic curve over a rule's totals.

    `truth` holds each row's label, from 0 to below `count`, and every label has a row.
    """

    def __init__(self, region: Region, features: Features, truth: Ints, count: int) -> None:
        self.region = region
        self.curve: Any = None
        if sums(region) and count > 1:
            totals = _totals(region, features)
            # An infinite cell must not set the scale of all the others.
            finite = np.where(np.abs(totals) < _LARGEST_TOTAL, totals, 0)
            self.ends = finite.min(axis=0), finite.max(axis=0)
            # A tenth of the default penalty, whose argument differs between scikit-learn versions.
            stretch = FunctionTransformer(partial(np.multiply, 10**0.5))
            curve = make_pipeline(StandardScaler(), stretch, LogisticRegression(max_iter=1000))
            self.curve = curve.fit(np.clip(totals, *self.ends), truth)
            return
        # One imagined row, divided as all the rows are, keeps a small leaf from claiming certainty.
        overall = np.bincount(truth, minlength=count) / len(truth)
        counts = np.tile(overall, (max(2, len(list(leaves(region)))), 1))
        np.add.at(counts, (_cells(region, features), truth), 1)
        self.shares = counts / counts.sum(axis=1, keepdims=True)

    def of(self, features: Features) -> Floats:
        """One row of chances for each row of `features`."""
        if self.curve is None:
            return np.asarray(self.shares[_cells(self.region, features)])
        totals = np.clip(_totals(self.region, features), *self.ends)
        return np.asarray(self.curve.predict_proba(totals))


def favouring(chances: Floats, said: Ints) -> Floats:
    """`chances`, except that where a label other than `said` leads, `said` just overtakes it."""
    rows = np.flatnonzero(chances.argmax(axis=1) != said)
    chances[rows, said[rows]] = chances[rows].max(axis=1) * (1 + 1e-6)
    return np.asarray(chances / chances.sum(axis=1, keepdims=True))


def _totals(region: Region, features: Features) -> Floats:
    totals = np.column_stack([total.values(features) for total in sums(region)])
    return np.nan_to_num(totals, nan=-np.inf)


def _cells(region: Region, features: Features) -> Ints:
    """The number of each row's leaf or, outside a tree, its side."""
    if isinstance(region, Split):
        passing, before = region.passes(features[region.feature]), len(list(leaves(region.yes)))
        return np.where(passing, _cells(region.yes, features), before + _cells(region.no, features))
    if isinstance(region, Constant | Answer):
        return np.zeros(features.n, np.int64)
    return region.contains(features).astype(np.int64)
