"""The line under a newly fitted tree: its score on the rows that it learnt from."""

import math

import numpy as np

from gaintree import predict
from gaintree.data.dataset import Dataset
from gaintree.fitted import Fitted
from gaintree.parameters import ALGORITHM_NAMES
from gaintree.render.language import Wording
from gaintree.render.phrases import number_text, percent_text

_ACCURACY = Wording("{algorithm}, training accuracy {score}.", "{algorithm}，训练集准确率 {score}。")
_RMSE = Wording("{algorithm}, training RMSE {score}.", "{algorithm}，训练集均方根误差 {score}。")
_CAUTION = Wording(
    " For the score on new rows, run `gaintree evaluate`.", "在新样本上的表现请用 `gaintree evaluate` 估计。"
)


def training_score_text(fitted: Fitted, dataset: Dataset, lang: str) -> str:
    rows = fitted.tree, dataset.columns, dataset.n_rows, fitted.recipe.n_jobs
    if dataset.schema.is_regression:
        error = np.average((predict.answers(*rows)[:, 0] - dataset.target) ** 2, weights=dataset.weight)
        wording, score = _RMSE, number_text(math.sqrt(error), 4)
    else:
        right = np.average(predict.labels(*rows) == dataset.target, weights=dataset.weight)
        wording, score = _ACCURACY, percent_text(float(right), 1)
    return wording(lang, algorithm=ALGORITHM_NAMES[fitted.recipe.algorithm], score=score) + _CAUTION(lang)
