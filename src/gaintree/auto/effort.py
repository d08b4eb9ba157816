"""Sharing out the work. It is counted in greedy growths of the table, so every machine does the same."""

import math
from dataclasses import dataclass

from gaintree.grow import Prepared

# Up to this many cases, a fit must be quick with no compiled code: so many steps of plain Python.
_LIGHT_CASES, _LIGHT_STEPS = 700, 900_000
_MOST_GROWTHS = 160
# On a large table, the growths times the table's cells.
_MOST_CELLS = 48_000_000
# Beyond this many cases a forest has little to add.
_MOST_TAUGHT_CASES, _MOST_TAUGHT_CLASSES = 25_000, 32
# In growths: a tree of the forest with its answers, and growing from one blend of each case.
_TREE_COST, _BLEND_COST = 0.6, 1.6
_MOST_TREES, _MOST_BLENDS, _MOST_WIDTH = 48, 8, 6


@dataclass(frozen=True)
class Effort:
    growths: float
    steps: float  # of plain Python, in all
    scale: float  # the user's factor

    @classmethod
    def of(cls, prepared: Prepared, scale: float) -> "Effort":
        source, n_cases = prepared.source, prepared.dataset.n_rows
        per_case = (0.5 * source.n_binned + 1.5 * source.n_lanes + 2) * (0.8 * math.log2(n_cases) + 1)
        growths = min(_MOST_GROWTHS, _MOST_CELLS / (n_cases * max(source.n_columns, 1)))
        if n_cases <= _LIGHT_CASES:
            growths = min(growths, _LIGHT_STEPS / (n_cases * per_case))
        return cls(growths * scale, growths * scale * n_cases * per_case, scale)

    @property
    def is_light(self) -> bool:
        return self.steps <= _LIGHT_STEPS * 1.001

    def trials(self, folds: int) -> int:
        """How many of the folds can be held out in turn."""
        return min(folds, max(1, int(self.growths / 3)))

    def teaching(self, left: float, n_cases: int, n_classes: int) -> tuple[int, int]:
        """The trees of the forest and the number of blends; none if the growths `left` are too few."""
        n_trees = int(min(0.3 * left / _TREE_COST, _MOST_TREES * self.scale))
        if n_trees < 8 or n_cases > _MOST_TAUGHT_CASES or n_classes > _MOST_TAUGHT_CLASSES:
            return 0, 0
        per_case = min(0.22 * left / _BLEND_COST, _MOST_BLENDS * self.scale**0.5, max(12_000 * self.scale / n_cases, 1.5))
        return n_trees, int(per_case * n_cases)

    def searching(self, left: float, n_trees: int, size: float, n_criteria: int, allotted: bool) -> tuple[int, int]:
        """The criteria to use and the columns that each proposes, on rows `size` times as many as the cases."""
        passes = (left - n_trees * _TREE_COST) / size / (1.0 if allotted else 2.5)
        n_criteria = n_criteria if passes >= 4 else 1
        return n_criteria, int(min(passes / n_criteria / 1.3, _MOST_WIDTH * self.scale))
