"""A fitted tree and everything that one does with it, without scikit-learn.

Each method only encodes its input and hands on. Imports are late, so that a command loads what it uses.
"""

from __future__ import annotations

import copy
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from gaintree import predict as routing
from gaintree.data.dataset import Columns, Dataset
from gaintree.data.encode import encode_labelled, encode_validation, unseen_rows
from gaintree.data.encode_new_rows import RowEncoder
from gaintree.data.libraries import is_lazy
from gaintree.data.notes import note
from gaintree.data.table import as_table
from gaintree.errors import GaintreeError
from gaintree.fitted import Fitted, SizeCurve
from gaintree.schema import UNSEEN
from gaintree.tree import Floats, Tree

if TYPE_CHECKING:
    from collections.abc import Callable
    from os import PathLike

    from gaintree.render.reasons import Reasons
    from gaintree.render.rules import RuleList, Rules
    from gaintree.render.steps import Steps


class Learnt:
    """A fit, with what prediction derives from it once."""

    def __init__(self, fitted: Fitted, class_dtype: np.dtype[Any] | None = None) -> None:
        self.fitted = fitted
        self.class_dtype = class_dtype

    def __reduce__(self) -> tuple[Any, ...]:
        return Learnt, (self.fitted, self.class_dtype)

    @cached_property
    def encoder(self) -> RowEncoder:
        tree = self.fitted.tree
        used = {*np.unique(tree.tests.column).tolist(), *np.unique(tree.surrogates.column).tolist()}
        return RowEncoder(tree.schema, used - {-1})

    @cached_property
    def classes(self) -> NDArray[Any]:
        classes = self.fitted.tree.schema.classes
        if classes is None:
            raise AttributeError("A regression tree has no classes.")
        if self.class_dtype is None and isinstance(classes[0], str):
            return np.array(classes, object)
        return np.array(classes, self.class_dtype)


class TreeMethods:
    """What every fitted tree can do. `Model` and the estimators share these."""

    _learnt: Learnt
    n_jobs: int | None

    @property
    def fitted_(self) -> Fitted:
        """The tree with its recipe: what a model file holds."""
        return self._learnt.fitted

    @property
    def tree_(self) -> Tree:
        """The tree's arrays."""
        return self.fitted_.tree

    @property
    def n_features_in_(self) -> int:
        """The number of columns of X at fit, those left out included."""
        schema = self.tree_.schema
        return len(schema.columns) + len(schema.left_out)

    @property
    def feature_names_in_(self) -> NDArray[Any]:
        """The names of those columns, if X had names."""
        if not self.tree_.schema.named:
            raise AttributeError("X had no column names at fit.")
        return np.array(self.tree_.schema.input_names, object)

    @property
    def feature_importances_(self) -> Floats:
        """Each column's part of the total gain, in the order of X at fit."""
        importances = np.zeros(self.n_features_in_)
        left_out = [column.position for column in self.tree_.schema.left_out]
        importances[np.delete(np.arange(len(importances)), left_out)] = self.tree_.importances()
        return importances

    @property
    def size_curve_(self) -> SizeCurve | None:
        """Error against size, if the fit chose among sizes."""
        return self.fitted_.curve

    def get_n_leaves(self) -> int:
        """The number of leaves, with a multiway tree's empty branches."""
        return self.tree_.n_leaves

    def get_depth(self) -> int:
        """The number of questions on the longest path."""
        return len(self.tree_.tiers) - 1

    def _rows(self, X: Any) -> tuple[Tree, Columns, int, int | None]:
        tree, encoder = self.tree_, self._learnt.encoder
        columns, n_rows = encoder.encode(X, self.n_jobs)
        count, names = unseen_rows(columns, tree.schema, encoder.coded)
        if count:
            outcome = "gets the answer of the node that asks" if tree.multiway else "counts as missing"
            note(
                f"{count:,} row{' has' if count == 1 else 's have'} a level not seen in training, in "
                f"{', '.join(map(repr, names))}. Such a value {outcome}."
            )
        return tree, columns, n_rows, self.n_jobs

    def _routed(self, X: Any, route: Callable[..., NDArray[Any]]) -> NDArray[Any]:
        if not is_lazy(X):
            return route(*self._rows(X))
        from gaintree.stream.sources.frames import answers_by_chunk

        return answers_by_chunk(X, lambda chunk: route(*self._rows(chunk)))

    def predict(self, X: Any) -> NDArray[Any]:
        """The class, or the number, for each row.

        Parameters
        ----------
        X : table
            Columns are found by name if both X and the training table have names, and else by position.
        """
        if self.tree_.schema.classes is None:
            return self._routed(X, routing.answers)[:, 0]
        labels = self._routed(X, routing.labels)
        return self._learnt.classes.take(labels)

    def apply(self, X: Any) -> NDArray[Any]:
        """The number, from 1, of the deepest node that holds the whole of each row.

        That is a leaf, or an inner node where the row meets an empty branch or is spread by a missing value.
        """
        return self._routed(X, routing.apply) + np.intp(1)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy, or R² for a regression tree, over the rows that have a target."""
        tree = self.tree_
        data = self._learnt.encoder.labelled(X, y, sample_weight)
        rows = tree, data.columns, data.n_rows, self.n_jobs
        if tree.schema.classes is not None:
            return float(np.average(routing.labels(*rows) == data.target, weights=data.weight))
        error = np.average((routing.answers(*rows)[:, 0] - data.target) ** 2, weights=data.weight)
        centred = data.target - data.target[0]  # so that a constant target has exactly no spread
        spread = np.average((centred - np.average(centred, weights=data.weight)) ** 2, weights=data.weight)
        return float(1 - error / spread if spread else error == 0)

    def _training_rows(self, X: Any, y: Any, sample_weight: Any) -> Dataset:
        data = encode_labelled(X, y, self.tree_.schema, sample_weight)
        if data.schema.classes is not None and (data.target == UNSEEN).any():
            raise GaintreeError("y holds a class that the model never saw. Pass the rows it was fitted on.")
        return data

    def to_text(self, style: str = "indented", lang: str = "en", max_depth: int | None = None) -> str:
        """The tree as text.

        Parameters
        ----------
        style : {"indented", "numbered"}
            "numbered" is the layout of MATLAB's `view`, a line a node.
        lang : {"en", "zh"}
        max_depth : int, optional
            Show no more than this many levels.
        """
        from gaintree.render.text import to_text

        return to_text(self.tree_, style, lang, max_depth)

    def rules(self, lang: str = "en", sort: str | None = None) -> Rules:
        """An IF-THEN rule for each leaf, with its coverage and its rate.

        Parameters
        ----------
        lang : {"en", "zh"}
        sort : {"coverage", "rate", "low", "answer", "length", "node"}, optional
            By default the rules stand as in the tree's text.
        """
        from gaintree.render.rules import rules

        return rules(self.tree_, lang, sort)

    def simplified_rules(self, X: Any, y: Any, lang: str = "en", *, sample_weight: Any = None) -> RuleList:
        """A short ordered rule list, in the manner of C4.5rules, from the training rows X and y."""
        from gaintree.render.rules import simplified_rules

        return simplified_rules(self.tree_, self._training_rows(X, y, sample_weight), lang)

    def why(self, X: Any, lang: str = "en") -> Reasons:
        """Each row's path through the tree, in its own values."""
        from gaintree.render.reasons import why

        tree, encoder, table = self.tree_, self._learnt.encoder, as_table(X)
        return why(tree, *encoder.encode(table), lang, encoder.cell_reader(table))

    def steps(
        self,
        X: Any,
        y: Any,
        lang: str = "en",
        *,
        depth: int | None = None,
        node: int | None = None,
        decimals: int = 3,
        sample_weight: Any = None,
        validation: Any = None,
    ) -> Steps:
        """The calculation at each node, and each pruning decision.

        Parameters
        ----------
        X, y, sample_weight, validation
            As they were given to `fit`.
        lang : {"en", "zh"}
        depth : int, optional
            The levels to show. By default all of a small tree, and the top of a large one.
        node : int, optional
            Show only the node with this number.
        decimals : int
        """
        from gaintree.render.steps import steps

        data = self._training_rows(X, y, sample_weight)
        return steps(
            data,
            self.fitted_.recipe,
            lang,
            validation=encode_validation(validation, data.schema),
            fitted=self.fitted_,
            depth=depth,
            node=node,
            decimals=decimals,
        )

    def _highlighted(self, row: Any) -> Columns | None:
        if row is None:
            return None
        _, columns, n_rows, _ = self._rows(row)
        if n_rows != 1:
            raise GaintreeError(f"highlight takes one row, such as X[:1], and this table has {n_rows:,}.")
        return columns

    def to_svg(
        self, lang: str = "en", max_depth: int | None = None, highlight: Any = None, **options: Any
    ) -> str:
        """The picture as SVG text. The parameters are those of `plot`."""
        from gaintree.render.picture import picture_svg

        return picture_svg(self.tree_, lang, max_depth, self._highlighted(highlight), **options)

    def plot(
        self,
        path: str | PathLike[str],
        lang: str = "en",
        max_depth: int | None = None,
        highlight: Any = None,
        *,
        direction: str = "auto",
        font: str | None = None,
    ) -> None:
        """Draw the tree to an .svg or a .png file.

        Parameters
        ----------
        path : path
        lang : {"en", "zh"}
        max_depth : int, optional
            Fold the tree below this depth. By default it is folded only if it is too large to read.
        highlight : table of one row, optional
            Mark this row's path.
        direction : {"auto", "down", "right"}
        font : str, optional
            A font's family name or file.
        """
        from gaintree.render.picture import plot

        plot(self.tree_, path, lang, max_depth, self._highlighted(highlight), direction=direction, font=font)

    def report(
        self,
        path: str | PathLike[str],
        X: Any,
        y: Any,
        lang: str = "en",
        *,
        folds: int = 10,
        sample_weight: Any = None,
    ) -> None:
        """Write a one-file HTML report from the training rows X and y. `folds=0` skips cross-validation."""
        from gaintree.files.atomic import write_atomically
        from gaintree.render.report import report_html

        data = self._training_rows(X, y, sample_weight)
        write_atomically(path, report_html(self.fitted_, data, lang, folds))

    def export(self, format: str, **options: Any) -> Any:
        """The tree as "sql", "python", "matlab", "pmml", "dot" or "mermaid" text, or as "onnx" bytes."""
        from gaintree.export import export

        return export(self.tree_, format, **options)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model as JSON, which `gaintree.load` reads."""
        from gaintree.export.model_file import save

        save(self.fitted_, path)

    def collapse(self, *nodes: int) -> Self:
        """A copy in which the given nodes, numbered from 1, are leaves. This model stays as it is."""
        from gaintree.prune.edit import collapse

        if not all(isinstance(node, int | np.integer) for node in nodes):
            raise GaintreeError("Give each node's number as an argument of its own, as in collapse(2, 5).")
        tree = collapse(self.tree_, *(int(node) - 1 for node in nodes))
        edited = copy.copy(self)
        edited._learnt = Learnt(replace(self.fitted_, tree=tree, curve=None), self._learnt.class_dtype)
        return edited


class ClassMethods(TreeMethods):
    """What a classification tree can do besides."""

    @property
    def classes_(self) -> NDArray[Any]:
        """The classes, sorted."""
        self.fitted_  # noqa: B018  (an estimator that is not fitted says so)
        return self._learnt.classes

    @property
    def n_classes_(self) -> int:
        return len(self.classes_)

    def predict_proba(self, X: Any) -> Floats:
        """Each row's probability of each class, in the order of `classes_`."""
        if self.tree_.schema.classes is None:
            raise GaintreeError("A regression tree predicts numbers, and has no probabilities to give.")
        return self._routed(X, routing.answers)

    def predict_log_proba(self, X: Any) -> Floats:
        """The natural logarithm of `predict_proba`."""
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))


class Model(ClassMethods):
    """A fitted tree of any algorithm, for programs that do without scikit-learn."""

    def __init__(self, fitted: Fitted, n_jobs: int | None = None) -> None:
        self._learnt = Learnt(fitted)
        self.n_jobs = n_jobs

    def __repr__(self) -> str:
        return f"<Model: {self.fitted_.recipe.algorithm}, {self.get_n_leaves():,} leaves>"

    def __str__(self) -> str:
        return self.to_text()

    def _repr_svg_(self) -> str:
        return self.to_svg()
