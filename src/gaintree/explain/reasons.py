"""Why a row gets its answer: the turns that it takes, in its own values."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np

from gaintree import predict
from gaintree.conditions import Condition, conditions_of, read_split
from gaintree.data.dataset import Columns
from gaintree.schema import MISSING, UNSEEN, Level
from gaintree.tree import Tree

# The user's own cell at a column of the schema and a row. Encoding forgets an unseen level's text.
Original = Callable[[int, int], Any]


class State(StrEnum):
    KNOWN = "known"
    MISSING = "missing"
    UNSEEN = "unseen"  # a level that training never saw
    UNLISTED = "unlisted"  # a level that no training row at this node had


class Answered(NamedTuple):
    """A row's cell as one test saw it."""

    column: int
    state: State
    value: Any  # a level, or a number as encoded; None if missing, or unseen and not given
    condition: Condition | None = None  # what a known value met


class Turn(NamedTuple):
    """What a row did at one node. Nodes are numbered from 1."""

    node: int
    cell: Answered
    to: tuple[int, ...]  # one child; every child if the row is spread; none if the node answers
    surrogate: Answered | None = None  # the cell that stood in


class End(NamedTuple):
    """Where a row, or a part of it, is answered."""

    node: int
    share: float


@dataclass(frozen=True)
class Reason:
    """One row's way through the tree.

    Attributes
    ----------
    turns : tuple of Turn
        In the order of an indented listing. They form one path unless a missing value spread the row.
    ends : tuple of End
    answer : class or float
    probabilities : tuple of float, or None in regression
    """

    turns: tuple[Turn, ...]
    ends: tuple[End, ...]
    answer: Level
    probabilities: tuple[float, ...] | None


class Tracer:
    """Explains rows one at a time. The router says where they end, so that cannot differ from `predict`."""

    def __init__(self, tree: Tree, columns: Columns, n_rows: int, original: Original | None = None) -> None:
        self._tree = tree
        # Copies, since reasons are made on demand and the columns may be views of the user's table.
        asked = np.unique(np.append(tree.tests.column[~tree.is_leaf], tree.surrogates.column)).tolist()
        self._columns = {column: np.array(columns[column]) for column in asked}
        self._original = original
        rows, nodes, shares = predict.reach(tree, columns, n_rows)
        order = np.argsort(rows, kind="stable")
        self._nodes, self._shares = nodes[order], shares[order]
        self._starts = np.searchsorted(rows[order], np.arange(n_rows + 1))
        self._answers = predict.answers(tree, columns, n_rows)
        self._labels = None if tree.schema.is_regression else tree.decide(self._answers)
        self._splits: dict[int, list[list[Condition]]] = {}

    def _tests(self, node: int) -> list[list[Condition]]:
        """The conditions of a node's test, and then of each of its surrogates."""
        if node not in self._splits:
            split = read_split(self._tree, node)
            self._splits[node] = [conditions_of(test) for test in (split.test, *split.surrogates)]
        return self._splits[node]

    def _ask(self, conditions: list[Condition], row: int) -> Answered:
        column = conditions[0].column
        cell = value = self._columns[column].item(row)
        if conditions[0].levels is None:
            if math.isnan(cell):
                return Answered(column, State.MISSING, None)
        elif cell == MISSING:
            return Answered(column, State.MISSING, None)
        elif cell == UNSEEN:
            return Answered(column, State.UNSEEN, self._original and self._original(column, row))
        else:
            value = self._tree.schema.columns[column].levels[cell]
        for condition in conditions:
            if condition.admits(cell):
                if self._columns[column].dtype == np.float32 and condition.admits(
                    short := float(str(np.float32(cell)))
                ):
                    value = short
                return Answered(column, State.KNOWN, value, condition)
        return Answered(column, State.UNLISTED, value)

    def _turn(self, node: int, to: list[int], row: int) -> Turn:
        own, *surrogates = self._tests(node)
        cell = self._ask(own, row)
        stand_in = None
        if cell.state is not State.KNOWN and to:
            asked = (self._ask(conditions, row) for conditions in surrogates)
            stand_in = next((other for other in asked if other.state is State.KNOWN), None)
        return Turn(node + 1, cell, tuple([child + 1 for child in to]), stand_in)

    def reason(self, row: int) -> Reason:
        tree = self._tree
        pieces = slice(self._starts.item(row), self._starts.item(row + 1))
        shares = dict(zip(self._nodes[pieces].tolist(), self._shares[pieces].tolist(), strict=True))
        taken: dict[int, list[int]] = {node: [] for node in shares}
        for node in shares:
            while node:
                parent = tree.parent.item(node)
                if parent in taken:
                    taken[parent].append(node)
                    break
                taken[parent], node = [node], parent
        turns, ends, pending = [], [], [0]
        while pending:
            node = pending.pop()
            to = sorted(taken[node])
            if tree.n_children.item(node):
                turns.append(self._turn(node, to, row))
            if node in shares:
                ends.append(End(node + 1, shares[node]))
            pending += reversed(to)
        if self._labels is None or tree.schema.classes is None:
            return Reason(tuple(turns), tuple(ends), self._answers.item(row, 0), None)
        answer = tree.schema.classes[self._labels.item(row)]
        return Reason(tuple(turns), tuple(ends), answer, tuple(self._answers[row].tolist()))
