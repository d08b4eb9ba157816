"""The estimators that search for a small, accurate tree and pick its size."""

from typing import Any

from gaintree.estimators.base import TreeClassifier, TreeRegressor


class AutoTreeClassifier(TreeClassifier):
    """A two-way tree that needs no tuning.

    Parameters
    ----------
    effort : float, default=1.0
        How much to search, counted in work and not in time. The time taken grows with it.
    criterion : str, optional
        Any of CART's. By default both entropy and Gini propose splits.
    max_leaf_nodes : int, optional
        Search for the best tree with at most this many leaves.
    cv_folds : int, default=10
        The folds that choose the size. At the default, five serve where ten would cost too much.
    random_state : int, optional
        Seeds the folds and the search. The same tree comes every time without it.

    The other parameters are those of `ID3Classifier`. After `fit`, `size_curve_` holds the sizes tried.
    """

    _algorithm = "auto"

    def __init__(
        self,
        *,
        effort: float = 1.0,
        criterion: str | None = None,
        max_depth: int | None = None,
        min_samples_split: int | float = 2,
        min_samples_leaf: int | float | None = None,
        min_weight_fraction_leaf: float = 0.0,
        min_impurity_decrease: float = 0.0,
        max_leaf_nodes: int | None = None,
        cv_folds: int = 10,
        class_weight: Any = None,
        priors: Any = None,
        cost: Any = None,
        first_split: str | int | None = None,
        holdout: str = "post",
        categorical_features: Any = None,
        keep: Any = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self._store(locals())


class AutoTreeRegressor(TreeRegressor):
    """`AutoTreeClassifier` for a target that is a number, with the same parameters less those of classes."""

    _algorithm = "auto"

    def __init__(
        self,
        *,
        effort: float = 1.0,
        criterion: str | None = None,
        max_depth: int | None = None,
        min_samples_split: int | float = 2,
        min_samples_leaf: int | float | None = None,
        min_weight_fraction_leaf: float = 0.0,
        min_impurity_decrease: float = 0.0,
        max_leaf_nodes: int | None = None,
        cv_folds: int = 10,
        first_split: str | int | None = None,
        holdout: str = "post",
        categorical_features: Any = None,
        keep: Any = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self._store(locals())
