"""One tree from each library, on the user's table: any conversion that a library needs is part of its time.

Each function takes (X, y, weights, depth, regression) and raises Unsupported for a job that it cannot do.
"""

import os
import warnings

import numpy as np
import pandas as pd

THREADS = len(os.sched_getaffinity(0))


class Unsupported(Exception):
    pass


def _with_categories(X):
    """An array as it is, or any frame as pandas with its text as categories."""
    if isinstance(X, np.ndarray):
        return X
    frame = X if isinstance(X, pd.DataFrame) else X.to_pandas()
    text = [name for name, dtype in frame.dtypes.items() if dtype.kind == "O" and dtype != "category"]
    return frame.astype(dict.fromkeys(text, "category")) if text else frame


def _categories(X):
    return [] if isinstance(X, np.ndarray) else list(X.select_dtypes("category"))


def gaintree(X, y, weights, depth, regression):
    from gaintree import CARTClassifier, CARTRegressor

    return (CARTRegressor if regression else CARTClassifier)(max_depth=depth).fit(X, y, weights)


def scikit_learn(X, y, weights, depth, regression):
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    X, options = _with_categories(X), {}
    if categories := _categories(X):
        # Its own categorical splits take two classes and 255 levels. Past that, users give it level codes.
        if (regression or y.max() < 2) and all(len(X[name].cat.categories) <= 255 for name in categories):
            options = {"categorical_features": "from_dtype"}
        else:
            X = X.assign(**{name: X[name].cat.codes for name in categories})
    learner = DecisionTreeRegressor if regression else DecisionTreeClassifier
    return learner(max_depth=depth, random_state=0, **options).fit(X, y, weights)


def ydf(X, y, weights, depth, regression):
    import ydf

    if isinstance(X, np.ndarray):
        data = {f"x{j}": X[:, j] for j in range(X.shape[1])}
    else:
        data = X if isinstance(X, pd.DataFrame) else X.to_pandas()
        data = {name: data[name].to_numpy() for name in data}
    learner = ydf.CartLearner(
        label="y",
        weights=None if weights is None else "w",
        task=ydf.Task.REGRESSION if regression else ydf.Task.CLASSIFICATION,
        max_depth=depth + 1 if depth else -1,
        min_examples=1,
        validation_ratio=0.0,
        min_vocab_frequency=1,
        max_vocab_count=-1,
        num_threads=THREADS,
    )
    return learner.train({**data, "y": y, **({} if weights is None else {"w": weights})}, verbose=0)


def lightgbm(X, y, weights, depth, regression):
    import lightgbm

    if not depth or (not regression and y.max() > 1):
        raise Unsupported  # it has a leaf limit, and grows a tree for each class
    options = {
        "objective": "regression" if regression else "binary",
        "max_depth": depth,
        "num_leaves": 2**depth,
        "min_data_in_leaf": 1,
        "num_threads": THREADS,
        "verbose": -1,
    }
    return lightgbm.train(options, lightgbm.Dataset(_with_categories(X), y, weight=weights), 1)


def xgboost(X, y, weights, depth, regression):
    import xgboost

    if not depth:
        raise Unsupported
    options = {"max_depth": depth, "nthread": THREADS, "min_child_weight": 0}
    if not regression and y.max() > 1:
        options |= {
            "objective": "multi:softprob",
            "num_class": y.max() + 1,
            "multi_strategy": "multi_output_tree",
        }
    elif not regression:
        options |= {"objective": "binary:logistic"}
    matrix = xgboost.QuantileDMatrix(
        _with_categories(X), y, weight=weights, enable_categorical=True, nthread=THREADS
    )
    return xgboost.train(options, matrix, 1)


def intelex(X, y, weights, depth, regression):
    from sklearnex.ensemble import RandomForestClassifier, RandomForestRegressor

    X = _with_categories(X)
    if _categories(X) or np.isnan(np.asarray(X[:1000], float)).any():
        raise Unsupported  # it has no categorical splits, and hands gaps over to scikit-learn
    learner = RandomForestRegressor if regression else RandomForestClassifier
    with warnings.catch_warnings(action="ignore"):
        forest = learner(n_estimators=1, bootstrap=False, max_features=None, max_depth=depth, n_jobs=THREADS)
        return forest.fit(X, y, weights)


PEERS = {
    "scikit-learn": scikit_learn,
    "YDF": ydf,
    "LightGBM": lightgbm,
    "XGBoost": xgboost,
    "intelex": intelex,
}
