"""Other learners' out-of-fold answers, computed once and kept in a cache folder."""

import os
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from public_tables import FOLDS, REGRESSION, folds_of, load, one_hot
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

CACHE = Path(os.environ.get("GAINTREE_PEER_CACHE", Path.home() / ".cache" / "gaintree-peers"))
NINE_SIZES = [2, 4, 8, 16, 32, 64, 128, 256, None]
_HERE = Path(__file__).parent


class Answers(NamedTuple):
    """For each row, from the tree that did not see it."""

    leaves: np.ndarray
    label: np.ndarray
    value: np.ndarray  # [row, class] probabilities, or [row, 0] numbers


def out_of_fold(make, X, y, regression, seed=0):
    fold = folds_of(len(y), seed)
    found = Answers(np.zeros(len(y)), np.zeros(len(y)), np.zeros((len(y), 1 if regression else y.max() + 1)))
    for k in range(FOLDS):
        train, test = np.flatnonzero(fold != k), np.flatnonzero(fold == k)
        model = make().fit(X[train], y[train])
        model = getattr(model, "best_estimator_", model)
        found.leaves[test] = model.get_n_leaves()
        if regression:
            found.value[test, 0] = model.predict(X[test])
        else:
            found.label[test] = model.predict(X[test])
            found.value[np.ix_(test, model.classes_)] = model.predict_proba(X[test])
    return found


def plain_tree(regression, leaves=None):
    kind = DecisionTreeRegressor if regression else DecisionTreeClassifier
    return kind(max_leaf_nodes=leaves, random_state=0)


def grid_search(regression):
    return GridSearchCV(
        plain_tree(regression),
        {"max_leaf_nodes": NINE_SIZES},
        scoring="neg_mean_squared_error" if regression else None,
        cv=KFold(5, shuffle=True, random_state=0),
    )


def _through_files(command, table):
    with tempfile.TemporaryDirectory() as folder:
        table.write_csv(given := Path(folder, "in.csv"))
        subprocess.run([*command, given, answered := Path(folder, "out.csv")], check=True)
        out = np.loadtxt(answered, delimiter=",")
    return Answers(out[:, 0], out[:, 1], out[:, 2:])


def _compute(peer, leaves, name):
    X, y = load(name)
    regression, last = name in REGRESSION, {"y": y, "fold": folds_of(len(y))}
    if peer == "sklearn":
        return out_of_fold(
            lambda: plain_tree(regression, leaves) if leaves else grid_search(regression),
            one_hot(X),
            y,
            regression,
        )
    if peer == "streed":
        command = [os.environ["GAINTREE_STREED_PYTHON"], _HERE / "accuracy_streed.py", str(leaves)]
        return _through_files(command, pl.DataFrame(one_hot(X)).with_columns(**last))
    # C5.0 cannot read some punctuation in names and levels, or a column with one level.
    plain = {
        f"x{j}": "v" + column.rank("dense").cast(pl.String) if column.dtype == pl.String else column
        for j, column in enumerate(X)
        if column.n_unique() > 1
    }
    command = [os.environ.get("GAINTREE_RSCRIPT", "Rscript"), _HERE / "accuracy_peers.R", peer]
    return _through_files(command, pl.DataFrame(plain | last))


def peer_answers(peer, name, leaves=None):
    """`peer` is c50, rpart, sklearn (tuned, unless `leaves` is given) or streed."""
    path = CACHE / f"{name}.{peer}{leaves or ''}.npz"
    if not path.exists():
        found = _compute(peer, leaves, name)
        CACHE.mkdir(parents=True, exist_ok=True)
        np.savez_compressed(path, **found._asdict())
    return Answers(**np.load(path))
