"""The estimators that give a branch to each level: ID3 and C4.5."""

from typing import Any

from gaintree.estimators.base import TreeClassifier


class ID3Classifier(TreeClassifier):
    """The textbook tree: a branch for each level, thresholds on numbers, grown in full.

    A row with a missing value goes down every branch with a part of its weight.

    Parameters
    ----------
    criterion : {"entropy", "gain_ratio", "gini", "misclassification"}, default="entropy"
    max_depth, min_samples_split, min_samples_leaf, min_weight_fraction_leaf, min_impurity_decrease, \
max_leaf_nodes, class_weight
        As in scikit-learn's trees. An empty branch is exempt from `min_samples_leaf`.
    priors : dict, list, "uniform" or "empirical", optional
        The classes' shares in the population, where the table's own differ.
    cost : square table, optional
        The cost of each [true class, predicted class], with the classes sorted, or named in a pandas frame
        or in a dict of dicts.
    first_split : str or int, optional
        The column that the root must ask.
    holdout : {"post", "pre"}, default="post"
        How `fit(..., validation=...)` prunes: reduced-error pruning, or pre-pruning.
    categorical_features : names, positions, flags or "all", optional
        Columns of numbers to treat as levels. Text, boolean and categorical columns always are.
    keep : names or positions, optional
        Columns to use although they look like row identifiers.
    n_jobs : int, optional
        Threads; every core by default. The tree does not depend on it.
    random_state : int, optional
        Accepted for scikit-learn's ensembles. Growth has no random step.

    Examples
    --------
    >>> model = ID3Classifier().fit([["sunny"], ["sunny"], ["rain"]], ["go", "go", "stay"])
    >>> model.predict([["rain"]]).tolist()
    ['stay']
    """

    _algorithm = "id3"

    def __init__(
        self,
        *,
        criterion: str = "entropy",
        max_depth: int | None = None,
        min_samples_split: int | float = 2,
        min_samples_leaf: int | float = 1,
        min_weight_fraction_leaf: float = 0.0,
        min_impurity_decrease: float = 0.0,
        max_leaf_nodes: int | None = None,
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


class C45Classifier(TreeClassifier):
    """C4.5 release 8, as Weka's J48 gives it: gain ratio, and error-based pruning with subtree raising.

    Parameters
    ----------
    confidence : float, default=0.25
        J48's C, above 0 and at most 0.5. Lower prunes more.
    min_samples_leaf : int or float, default=2
        J48's M: the weight that at least two branches of a split must hold.
    prune : bool, default=True
        False gives the unpruned tree.

    The other parameters are those of `ID3Classifier`.
    """

    _algorithm = "c45"

    def __init__(
        self,
        *,
        criterion: str = "gain_ratio",
        confidence: float = 0.25,
        prune: bool = True,
        max_depth: int | None = None,
        min_samples_split: int | float = 2,
        min_samples_leaf: int | float = 2,
        min_weight_fraction_leaf: float = 0.0,
        min_impurity_decrease: float = 0.0,
        max_leaf_nodes: int | None = None,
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
