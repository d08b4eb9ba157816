"""Surrogate splits: the splits on other columns that best copy a node's own, as in rpart.

Finding one is a search like any other, with the branch that each row took as its class and
misclassification as the criterion.
"""

from dataclasses import replace

import numpy as np

from gaintree.grow.bench import Bench, Job
from gaintree.grow.preparation import NO_INTS, Prepared, rules_for
from gaintree.grow.settings import Settings
from gaintree.grow.thresholds import thresholds_for
from gaintree.kernels.growth import OPEN, SEARCH
from gaintree.kernels.state import GAIN, HIGH, LOW, WHOLE_COST, WHOLE_WEIGHT, Source
from gaintree.predict import first_answers
from gaintree.tree import STAY, Floats, Ints, Tests

MOST_SURROGATES = 5


class Surrogates:
    def __init__(self, prepared: Prepared, job: Job) -> None:
        self.found: dict[int, list[Tests]] = {}  # by node id
        self._dataset = prepared.dataset
        fields = {name: getattr(job.source, name) for name in Source.__annotations__}
        source = Source(**{**fields, "label": np.zeros(prepared.dataset.n_rows, np.int32)})
        rules = rules_for(Settings("misclassification", missing="surrogate"), 2, 1.0)
        self._bench = Bench(Job(source, rules, job.n_rows, job.steps))
        self._bench.node.every_column = True

    def stand_in(self, bench: Bench, column: int) -> None:
        """Find the surrogates of an assigned node, and give a branch to the rows that lack its column."""
        node, source = bench.opened, self._bench.job.source
        branch, rows = bench.node.branch[: node.size], node.arena.row[node.start : node.start + node.size]
        known, lacking = (branch >= 0).nonzero()[0], (branch < 0).nonzero()[0]
        weight = source.weight[rows] if source.weighted else np.ones(node.size)
        sides = np.bincount(branch[known], weight[known], 2).astype(np.float64)
        source.label[rows[known]] = branch[known]
        self._bench.load(self._bench.job.select(node, known))
        # Between equal sides, rpart sends a level to its right child: the one with the higher mean target.
        lead, sums = (
            sides[0] - sides[1],
            np.bincount(branch[known], (weight * self._dataset.target[rows])[known], 2),
        )
        even = abs(lead) <= 1e-9 * sides.sum()
        fallback = int(sums[1] >= sums[0] if even else lead < 0)
        tests = [
            self._test(other, rows[known], branch[known], weight[known], fallback)
            for other in self._best_columns(column, sides)
        ]
        if tests:
            self.found[node.parent] = tests
        if len(lacking):
            branch[lacking] = first_answers(
                Tests.join(tests), self._dataset.schema, source.cells, rows[lacking]
            )
            if not even:
                branch[branch == STAY] = fallback

    def _best_columns(self, primary: int, sides: Floats) -> list[int]:
        """The columns that agree with the node's split more than sending every row to the larger side."""
        bench, unordered = self._bench, self._bench.job.source.unordered
        bench.job.rules.min_leaf = 1
        bench.run(OPEN)
        agreement = np.zeros(len(unordered))
        for columns, fewest_rows in ((unordered, 1), (~unordered, 2)):
            if columns.any():
                bench.node.allowed[:], bench.job.rules.min_leaf = columns, fewest_rows
                bench.run(SEARCH)
                best = bench.node.candidates[columns]
                agreement[columns] = best[:, WHOLE_WEIGHT] - best[:, WHOLE_COST] + best[:, GAIN]
        bench.forget()
        agreement[primary] = 0.0
        lift = np.round((agreement - sides.max()) / sides.sum(), 10)
        return [
            column
            for column in np.argsort(-lift, kind="stable")[:MOST_SURROGATES].tolist()
            if lift[column] > 0
        ]

    def _test(self, column: int, rows: Ints, branch: Ints, weight: Floats, fallback: int) -> Tests:
        values = self._dataset.columns[column][rows]
        test = replace(Tests.blank(1), column=np.array([column], np.int32))
        if self._bench.job.source.unordered[column]:
            present = values >= 0
            codes, group = np.unique(values[present], return_inverse=True)
            lead = np.bincount(group, (weight * (1 - 2 * branch))[present])
            tied = np.abs(lead) <= 1e-9 * weight.sum()
            level_branch = np.where(tied, fallback, lead < 0).astype(np.int32)
            return replace(
                test, level_start=np.array([0, len(codes)]), level_code=codes, level_branch=level_branch
            )
        low, high = self._bench.node.candidates[column, [[LOW], [HIGH]]]
        below = (values <= low) & (values >= 0 if values.dtype.kind == "i" else True)
        flipped = (weight * (1 - 2 * branch))[below].sum(keepdims=True) < 0
        threshold = thresholds_for(self._dataset.schema.columns, test.column, low, high)
        return replace(test, threshold=threshold, flipped=flipped, level_code=NO_INTS)
