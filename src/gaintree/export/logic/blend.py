"""The answer for a row that is spread over branches, as arithmetic whose size is linear in the tree's.

A node's value is the sum over its branches of a weight, 1 or 0 or the branch's share, times the child's
value. Down the longest path that reads a0 + w0 * (a1 + w1 * (a2 + ...)). Each step is an affine map, and
such maps compose in any grouping, so a long path is folded in blocks and the brackets stay shallow.
"""

import math
from collections.abc import Callable, Sequence
from typing import Generic, Protocol, TypeVar

from gaintree.export.logic.routing import Clause, Routing

Term = TypeVar("Term")

_FOLDS = 4  # each repeats the path's weights once
_LONGEST_RUN = 32


class Algebra(Protocol[Term]):
    """How one language spells the arithmetic."""

    def condition(self, clause: Clause) -> str: ...

    def cases(self, cases: list[tuple[str, float]]) -> Term:
        """The number beside the one condition that holds, or 0."""

    def add(self, terms: Sequence[Term]) -> Term: ...

    def multiply(self, terms: Sequence[Term]) -> Term: ...


def in_runs(combine: Callable[[Sequence[Term]], Term], terms: Sequence[Term]) -> Term:
    """Combine the terms a few at a time, since engines count a long sum as deep."""
    while len(terms) > 1:
        runs = [terms[start : start + _LONGEST_RUN] for start in range(0, len(terms), _LONGEST_RUN)]
        terms = [combine(run) if len(run) > 1 else run[0] for run in runs]
    return terms[0]


class Blend(Generic[Term]):
    """Terms for a tree that has at least one split. None stands for a term that is always 0."""

    def __init__(self, routing: Routing, algebra: Algebra[Term]) -> None:
        self._routing, self._algebra = routing, algebra
        self._stay: dict[int, str] = {}
        self._spread: dict[int, str] = {}
        self._arrives: dict[int, str] = {}
        self._weight: dict[int, Term] = {}
        for node, split in routing.splits.items():
            ways = routing.ways[node]
            if ways.stay:
                self._stay[node] = algebra.condition(ways.stay)
            if ways.spread:
                self._spread[node] = algebra.condition(ways.spread)
            for branch, (child, clause) in enumerate(zip(split.children, ways.children, strict=True)):
                if clause:
                    self._arrives[child] = algebra.condition(clause)
                if child in routing.splits:
                    cases = [(self._arrives[child], 1.0)] if clause else []
                    if ways.spread:
                        cases.append((self._spread[node], split.shares[branch]))
                    if cases:
                        self._weight[child] = algebra.cases(cases)

    def term(self, output: int) -> Term | None:
        """The probability of class `output`, or for 0 in regression the predicted number."""
        values = self._routing.tree.value[:, output].tolist()
        height = self._routing.height
        # For each subtree that is not all 0, its longest path from the bottom up: own term, weight onward.
        paths: dict[int, list[tuple[Term | None, Term | None]]] = {}
        for node, split in reversed(self._routing.splits.items()):
            below = [child for child in split.children if child in paths and child in self._weight]
            below.sort(key=height.__getitem__, reverse=True)
            terms = [self._times(self._fold(paths.pop(child)), self._weight[child]) for child in below[1:]]
            own = self._sum([*terms, self._ends_here(node, values)])
            if below:
                paths[node] = paths.pop(below[0])
                paths[node].append((own, self._weight[below[0]]))
            elif own is not None:
                paths[node] = [(own, None)]
        return self._fold(paths[0]) if 0 in paths else None

    def _ends_here(self, node: int, values: list[float]) -> Term | None:
        """The part of a node's value that comes from itself and from its children that are leaves."""
        splits = self._routing.splits
        split = splits[node]
        leaves = [child for child in split.children if values[child] and child not in splits]
        cases = [(self._arrives[leaf], values[leaf]) for leaf in leaves if leaf in self._arrives]
        if leaves and node in self._spread:
            mixed = sum(split.shares[leaf - split.children.start] * values[leaf] for leaf in leaves)
            cases.append((self._spread[node], mixed))
        if values[node] and node in self._stay:
            cases.append((self._stay[node], values[node]))
        return self._algebra.cases(cases) if cases else None

    def _fold(self, path: list[tuple[Term | None, Term | None]]) -> Term | None:
        size = max(4, math.ceil(len(path) ** (1 / _FOLDS)))
        while len(path) > 1:
            blocks = [path[start : start + size] for start in range(0, len(path), size)]
            path = [self._compose(block) for block in blocks]
        return path[0][0]

    def _compose(self, block: list[tuple[Term | None, Term | None]]) -> tuple[Term | None, Term | None]:
        value, onward = block[0]
        for own, weight in block[1:]:
            value = self._sum([self._times(value, weight), own])
        if onward is None:
            return value, None
        return value, in_runs(self._algebra.multiply, [weight for _, weight in block if weight is not None])

    def _times(self, value: Term | None, weight: Term | None) -> Term | None:
        return None if value is None or weight is None else self._algebra.multiply([value, weight])

    def _sum(self, terms: list[Term | None]) -> Term | None:
        present = [term for term in terms if term is not None]
        return in_runs(self._algebra.add, present) if present else None
