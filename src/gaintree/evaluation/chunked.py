"""A tree's scores on a test table that comes in chunks."""

from collections.abc import Iterable

import numpy as np

from gaintree.data.dataset import Dataset
from gaintree.evaluation.result import Evaluation, RegressionScores
from gaintree.evaluation.scores import classification_scores
from gaintree.predict import answers
from gaintree.stream.answering import distinct_answers
from gaintree.stream.moments import SQUARES, Moments, measure
from gaintree.tree import MEAN, WEIGHT, Tree


def evaluate_chunks(tree: Tree, chunks: Iterable[Dataset]) -> Evaluation:
    """What `evaluate_model` gives for all the chunks as one table. There must be at least one."""
    if (classes := tree.schema.classes) is None:
        return _evaluate_numbers(tree, chunks)
    n_rows, *outcomes = distinct_answers(tree, chunks)
    scores = classification_scores(classes, *outcomes, tree.stats[0], tree.cost)  # type: ignore[call-arg]
    return Evaluation(None, n_rows, tree.n_leaves, scores)


def _evaluate_numbers(tree: Tree, chunks: Iterable[Dataset]) -> Evaluation:
    sums, moments = np.zeros((2, 2)), Moments(np.zeros(1, np.int64), np.zeros(1), np.zeros((1, 4)), True)
    for chunk in chunks:
        weight = np.ones(chunk.n_rows) if chunk.weight is None else chunk.weight
        kept = np.flatnonzero(weight)
        target, weight = chunk.target[kept], weight[kept]
        errors = np.abs(
            [answers(tree, chunk.columns, chunk.n_rows)[kept, 0] - target, tree.stats[0, MEAN] - target]
        )
        sums += [errors**2 @ weight, errors @ weight]
        moments += measure(1, 0, np.zeros(len(kept), np.int32), target, None, weight, False)
    total, spread = moments.stats[0, [WEIGHT, SQUARES]].tolist()
    (rmse, baseline_rmse), (mae, baseline_mae) = np.sqrt(sums[0] / total).tolist(), (sums[1] / total).tolist()
    r2 = 1 - sums.item(0) / spread if spread else None
    return Evaluation(
        None,
        int(moments.size[0]),
        tree.n_leaves,
        RegressionScores(rmse, mae, r2, baseline_rmse, baseline_mae),
    )
