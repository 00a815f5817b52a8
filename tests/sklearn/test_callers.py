"""The estimators inside scikit-learn's searches, which do not tell them everything."""

import numpy as np
import pytest
from sklearn import config_context
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.feature_selection import SelectFromModel, SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    HalvingGridSearchCV,
    RandomizedSearchCV,
    cross_val_score,
    cross_validate,
)
from sklearn.pipeline import Pipeline, make_pipeline, make_union
from sklearn.preprocessing import StandardScaler

from shatterproof import CertifiedClassifier, CertifiedRegressor, InputError

RNG = np.random.default_rng(0)
GROUPS = np.repeat(range(30), 6)
X = RNG.normal(size=(30, 2))[GROUPS] + RNG.normal(size=(180, 2))
Y = (X[:, 0] > 0) * 1
FOLDS = GroupKFold(2)


def piped(**settings):
    return Pipeline([("rule", CertifiedClassifier("stump", **settings))])


@pytest.mark.parametrize(
    "search",
    [
        GridSearchCV(CertifiedClassifier("stump"), {}, cv=FOLDS),
        GridSearchCV(CertifiedRegressor("stump", range=(0, 1)), {}, cv=FOLDS, n_jobs=2),
        RandomizedSearchCV(piped(), {}, n_iter=1, cv=FOLDS),
        HalvingGridSearchCV(piped(), {}, cv=FOLDS),
        GridSearchCV(Pipeline([("rule", None)]), {"rule": [piped()]}, cv=FOLDS, scoring="accuracy"),
    ],
)
def test_a_search_that_withholds_its_groups_is_refused(search):
    with pytest.raises(InputError, match="enable_metadata_routing"):
        search.fit(X, Y, groups=GROUPS)


def test_cross_validation_is_refused_only_if_it_keeps_the_certificates():
    asked = {"groups": GROUPS, "cv": FOLDS}
    assert cross_val_score(piped(), X, Y, **asked).min() > 0.9
    with pytest.raises(InputError, match="enable_metadata_routing"):
        cross_validate(piped(), X, Y, return_estimator=True, **asked)
    told = cross_validate(
        piped(), X, Y, return_estimator=True, params={"rule__groups": GROUPS}, **asked
    )
    assert told["estimator"][0][-1].certificate_.sampling.group


def test_groups_that_reach_the_estimator_are_used():
    search, direct = GridSearchCV(piped(), {}, cv=FOLDS), piped().fit(X, Y, rule__groups=GROUPS)
    expected = direct[-1].certificate_
    assert expected.sampling.group
    search.fit(X, Y, groups=GROUPS, rule__groups=GROUPS)
    assert search.best_estimator_[-1].certificate_ == expected
    with config_context(enable_metadata_routing=True):
        assert search.fit(X, Y, groups=GROUPS).best_estimator_[-1].certificate_ == expected
    vouched = GridSearchCV(piped(independent=True), {}, cv=FOLDS).fit(X, Y, groups=GROUPS)
    assert vouched.best_estimator_[-1].certificate_.sampling.group is None


@pytest.mark.parametrize(("given", "paid"), [(1, 3), (3, 3), (10, 10)])
def test_the_best_of_a_search_pays_for_every_candidate(given, paid):
    model = CertifiedClassifier("stump", attempts=given)
    search = GridSearchCV(model, {"random_state": [0, 1, 2]}, cv=2).fit(X, Y)
    assert search.best_estimator_.certificate_.attempts == paid


@pytest.mark.parametrize(
    "step", [SelectKBest(k=1), make_union(StandardScaler(), SelectFromModel(Ridge()))]
)
def test_a_step_that_was_fitted_on_the_same_labels_is_refused(step):
    with pytest.raises(InputError, match="earlier in the pipeline"):
        make_pipeline(step, piped()).fit(X, Y)
    frozen = FrozenEstimator(step.fit(X[:90], Y[:90]))
    assert make_pipeline(frozen, StandardScaler(), piped()).fit(X[90:], Y[90:]).score(X, Y) > 0.9


class Doubling(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        return self

    def transform(self, X):
        return 2 * X


class Encoding(Doubling):
    def fit(self, X, y=None):
        self.means_ = {value: y[X[:, 0] == value].mean() for value in X[:, 0]}
        return self


class Choosing(Doubling):
    def fit(self, X, y=None):
        self.column_ = np.argmax(y @ X)
        return self


class Forwarding(StandardScaler):
    def fit(self, X, y=None, sample_weight=None):
        return super().fit(X, y, sample_weight)

    def fit_transform(self, X, y=None):
        return self.fit(X, y).transform(X)


class Inheriting(Encoding):
    def fit(self, X, y=None):
        return super().fit(X, y)


def test_a_step_of_ones_own_is_refused_only_if_it_uses_the_labels():
    rng = np.random.default_rng(0)
    X, y = rng.random((100, 2)), rng.integers(2, size=100)
    assert (
        make_pipeline(Doubling(), Forwarding(), CertifiedClassifier("stump"))
        .fit(X, y)[-1]
        .certificate_.n
        == 100
    )
    for step in (Encoding(), Choosing(), Inheriting(), make_union(Doubling(), Encoding())):
        with pytest.raises(InputError, match="was fitted on these rows' labels"):
            make_pipeline(step, CertifiedClassifier("stump")).fit(X, y)
