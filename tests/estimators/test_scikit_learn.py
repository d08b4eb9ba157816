"""The estimators among scikit-learn's tools."""

import pickle

import numpy as np
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_diabetes, load_iris, make_classification
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier
from sklearn.metrics import accuracy_score, r2_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils.estimator_checks import check_estimator

import gaintree
from gaintree import C45Classifier, CARTClassifier, CARTRegressor, ID3Classifier

CLASSIFIERS = [ID3Classifier, C45Classifier, CARTClassifier]
ESTIMATORS = [*CLASSIFIERS, CARTRegressor, gaintree.AutoTreeClassifier, gaintree.AutoTreeRegressor]


@pytest.fixture
def shop():
    """Text, a number and gaps. The answer needs two questions."""
    random = np.random.default_rng(0)
    colour, price = random.choice(["red", "blue", "green"], 300), random.integers(0, 10, 300) * 1.0
    y = np.where((colour == "red") & (price < 5), "buy", "leave")
    X = pl.DataFrame({"colour": colour, "price": price, "noise": random.choice([0, 1, np.nan], 300)})
    return X, y


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_check_estimator(estimator):
    results = check_estimator(estimator(), on_fail=None, on_skip=None)
    assert len(results) > 40
    assert [(one["check_name"], one["exception"]) for one in results if one["status"] == "failed"] == []


@pytest.mark.parametrize("estimator", CLASSIFIERS)
@pytest.mark.parametrize("as_frame", [pl.DataFrame.clone, pl.DataFrame.to_pandas])
def test_grid_search_over_a_pipeline_on_text(shop, estimator, as_frame):
    X, y = shop
    pipeline = make_pipeline("passthrough", estimator())
    parameter = f"{estimator.__name__.lower()}__max_depth"
    search = GridSearchCV(pipeline, {parameter: [1, 2]}, cv=3, error_score="raise").fit(as_frame(X), y)
    assert (search.best_params_, search.best_score_) == ({parameter: 2}, 1)


def test_a_pipeline_written_for_scikit_learn_still_works(shop):
    X, y = shop
    encoder = make_column_transformer((OneHotEncoder(), ["colour", "price"]), sparse_threshold=1)
    assert make_pipeline(encoder, CARTClassifier()).fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("estimator", CLASSIFIERS)
def test_bagging_on_text(shop, estimator):
    X, y = shop
    bag = BaggingClassifier(estimator(), 5, random_state=0).fit(X.to_pandas(), y)
    assert bag.score(X.to_pandas(), y) == 1


@pytest.mark.parametrize("estimator", CLASSIFIERS)
def test_boosting_improves_on_a_stump(estimator):
    X, y = load_iris(return_X_y=True)
    stump = estimator(max_depth=1)
    boosted = AdaBoostClassifier(stump, n_estimators=20, random_state=0).fit(X, y)
    assert boosted.score(X, y) > 0.9 > stump.fit(X, y).score(X, y)


@pytest.mark.parametrize("estimator", CLASSIFIERS)
def test_pickle_and_clone(shop, estimator):
    X, y = shop
    model = estimator(max_depth=4).fit(X, y)
    expected = model.predict_proba(X)
    assert np.array_equal(pickle.loads(pickle.dumps(model)).predict_proba(X), expected)
    assert not hasattr(clone(model), "tree_")
    assert clone(model).fit(X, y).to_text() == model.to_text()


def test_changing_the_import_gives_the_same_classifier():
    X, y = make_classification(400, 5, random_state=1)
    X, weight = X.astype(np.float32), np.random.default_rng(0).uniform(0.5, 2, 400)
    parameters = {"max_depth": 3, "min_samples_leaf": 20, "class_weight": "balanced", "ccp_alpha": 0.002}
    ours = CARTClassifier(**parameters).fit(X, y, weight)
    theirs = DecisionTreeClassifier(**parameters).fit(X, y, weight)
    assert (ours.get_n_leaves(), ours.get_depth()) == (theirs.get_n_leaves(), theirs.get_depth())
    assert ours.predict_proba(X) == pytest.approx(theirs.predict_proba(X))
    assert ours.feature_importances_ == pytest.approx(theirs.feature_importances_)
    assert np.array_equal(ours.decision_path(X).sum(axis=1), theirs.decision_path(X).sum(axis=1))
    assert ours.score(X, y, weight) == pytest.approx(accuracy_score(y, ours.predict(X), sample_weight=weight))


def test_changing_the_import_gives_the_same_regressor():
    X, y = load_diabetes(return_X_y=True)
    weight = np.arange(len(y)) % 3
    ours, theirs = CARTRegressor(max_depth=3), DecisionTreeRegressor(max_depth=3)
    path, expected = ours.cost_complexity_pruning_path(X, y), theirs.cost_complexity_pruning_path(X, y)
    assert path.ccp_alphas == pytest.approx(expected.ccp_alphas)
    assert path.impurities == pytest.approx(expected.impurities)
    assert ours.fit(X, y).predict(X) == pytest.approx(theirs.fit(X, y).predict(X))
    assert ours.score(X, y, weight) == pytest.approx(r2_score(y, ours.predict(X), sample_weight=weight))
