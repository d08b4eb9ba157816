"""The line under a newly fitted tree: its size, and its score on the rows that it learnt from."""

import math

import numpy as np

from gaintree import predict
from gaintree.data.dataset import Dataset
from gaintree.fitted import Fitted
from gaintree.parameters import ALGORITHM_NAMES
from gaintree.render.language import Wording
from gaintree.render.phrases import number_text, percent_text

_SIZE = Wording(
    "{algorithm}: {n} leaves, depth {depth}. ",
    "{algorithm}：{n} 个叶结点，深度 {depth}。",
    one="{algorithm}: 1 leaf. ",
)
_ACCURACY = Wording("Training accuracy {score}", "训练集准确率 {score}")
_RMSE = Wording("Training RMSE {score}", "训练集均方根误差 {score}")
_CAUTION = Wording(
    "; for the score on new rows, run `gaintree evaluate`.",
    "；在新样本上的表现请用 `gaintree evaluate` 估计。",
)


def training_score_text(fitted: Fitted, dataset: Dataset, lang: str) -> str:
    tree = fitted.tree
    rows = tree, dataset.columns, dataset.n_rows, fitted.recipe.n_jobs
    if tree.schema.is_regression:
        error = np.average((predict.answers(*rows)[:, 0] - dataset.target) ** 2, weights=dataset.weight)
        score = _RMSE(lang, score=number_text(math.sqrt(error), 4))
    else:
        right = np.average(predict.labels(*rows) == dataset.target, weights=dataset.weight)
        score = _ACCURACY(lang, score=percent_text(float(right), 1))
    algorithm = ALGORITHM_NAMES[fitted.recipe.algorithm]
    size = _SIZE(lang, algorithm=algorithm, n=f"{tree.n_leaves:,}", depth=len(tree.tiers) - 1)
    return size + score + _CAUTION(lang)
