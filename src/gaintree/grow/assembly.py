"""Turning the records of grown nodes into a Tree."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gaintree.grow.bench import CHUNK_IDS
from gaintree.grow.preparation import Prepared
from gaintree.grow.settings import Settings
from gaintree.grow.thresholds import data_thresholds, thresholds_for
from gaintree.kernels import layout, state
from gaintree.kernels.state import Grown
from gaintree.predict import recount
from gaintree.schema import Schema
from gaintree.tree import MEAN, SPREAD, STAY, VARIANCE, Floats, Ints, Offsets, Tests, Tree, offsets, spans


class Records(NamedTuple):
    """Grown nodes level by level, with cuts that have no thresholds yet."""

    table: Floats
    tests: Tests

    @classmethod
    def of(cls, table: Floats, level_start: Offsets, level_code: Ints, level_branch: Ints) -> "Records":
        column, unset = table[:, state.COLUMN].astype(np.int32), np.full(len(table), np.nan)
        return cls(
            table, Tests(column, unset, np.zeros(len(table), np.bool_), level_start, level_code, level_branch)
        )


def _level_order(parent: Offsets, branch: Offsets, n_children: Offsets) -> Offsets:
    """An order that does not depend on which thread grew what."""
    n_nodes = len(parent)
    children_start = offsets(n_children)
    # The root has the parent -1, which files it last.
    children = np.empty(n_nodes, np.int64)
    children[children_start[parent] + branch] = np.arange(n_nodes)
    order = np.full(n_nodes, children[-1])
    family = layout.Family(n_nodes=n_nodes, children_start=children_start, children=children, order=order)
    layout.order_by_level.ready(n_nodes)(family)
    return order


def _gather(chunks: list[Grown]) -> tuple[Records, Offsets]:
    """The records, and the id of each."""
    chunks.sort(key=lambda chunk: chunk.first_id)
    counts = np.array([chunk.count for chunk in chunks])
    ids, starts = spans(np.arange(len(chunks)) * CHUNK_IDS, counts)
    codes = np.concatenate([chunk.level_code[: chunk.level_count] for chunk in chunks])
    branches = np.concatenate([chunk.level_branch[: chunk.level_count] for chunk in chunks])
    fields = [state.PARENT, state.BRANCH, state.N_CHILDREN, state.TABLE_LENGTH]
    parent, branch, n_children, lengths = np.concatenate(
        [chunk.table[: chunk.count, fields].T.astype(np.int64) for chunk in chunks], axis=1
    )
    parent = np.where(parent < 0, -1, starts[parent // CHUNK_IDS] + parent % CHUNK_IDS)
    order = _level_order(parent, branch, n_children)
    entries, level_start = spans((lengths.cumsum() - lengths)[order], lengths[order])
    place = np.empty_like(order)
    place[order] = np.arange(len(order))
    table = np.empty((len(order), chunks[0].stride))
    while chunks:
        chunk = chunks.pop()
        table[place[starts[len(chunks)] : starts[len(chunks) + 1]]] = chunk.table[: chunk.count]
    return Records.of(table, level_start, codes[entries], branches[entries]), ids[order]


def records_of(chunks: list[Grown]) -> Records:
    return _gather(chunks)[0]


def stored_thresholds(
    prepared: Prepared, rows: NDArray[Any] | None, column: NDArray[Any], low: Floats, high: Floats
) -> Floats:
    """The thresholds of cuts in a tree grown on `rows`."""
    if not prepared.settings.c45:
        return thresholds_for(prepared.dataset.schema.columns, column, low, high)
    thresholds = np.empty(len(column))
    for index in np.unique(column):
        at, ascending = column == index, np.sort(prepared.values(index, rows)).astype(np.float64, copy=False)
        thresholds[at] = data_thresholds(ascending, low[at], high[at], prepared.source.min_gap.item(index))
    return thresholds


def tree_of_records(
    schema: Schema, settings: Settings, table: Floats, tests: Tests, scale: float = 1.0
) -> Tree:
    """The tree of records that stand level by level, with the statistics that the criterion saw."""
    n_children = table[:, state.N_CHILDREN].astype(np.int32)
    weight, impurity = table[:, state.NODE_WEIGHT].copy(), table[:, state.IMPURITY] * scale
    saw_missing = table[:, state.SAW_MISSING] > 0
    stats = table[:, state.STATS : state.STATS + len(schema.classes or range(3))].copy()
    if schema.is_regression:
        with np.errstate(over="ignore"):
            stats[:, MEAN] *= scale
            stats[:, VARIANCE] = stats[:, VARIANCE] * scale * scale
            impurity *= scale if settings.criterion == "squared_error" else 1.0
        value = (
            table[:, [state.MEDIAN]] * scale if settings.criterion == "absolute_error" else stats[:, [MEAN]]
        )
    else:
        value = stats / stats.sum(axis=1, keepdims=True)

    inner = n_children.nonzero()[0]
    missing, share = np.full(len(table), STAY, np.int32), np.ones(len(table))
    if len(inner):
        counts = n_children[inner]
        first = counts.cumsum() - counts + 1
        share[1:] = weight[1:] / np.add.reduceat(weight, first).repeat(counts)
        lead = share[first] - share[first + 1]
        larger = lead < 1e-9
        if settings.missing == "spread":
            missing[inner] = SPREAD
        elif settings.missing == "learn":
            missing[inner] = np.where(saw_missing[inner], table[inner, state.SIDE], larger)
        else:
            missing[inner] = np.where(np.abs(lead) < 1e-9, STAY, larger)
    return Tree(
        schema=schema,
        multiway=settings.multiway,
        n_children=n_children,
        tests=tests,
        missing=missing,
        saw_missing=saw_missing,
        surrogates=Tests.blank(0),
        surrogate_start=np.zeros(len(table) + 1, np.int64),
        share=share,
        rows=table[:, state.ROWS].copy(),
        stats=stats,
        weight=weight,
        impurity=impurity,
        value=np.ascontiguousarray(value),
    )


def assemble(
    prepared: Prepared, rows: NDArray[Any] | None, chunks: list[Grown], surrogates: Mapping[int, list[Tests]]
) -> Tree:
    (table, tests), ids = _gather(chunks)
    column, threshold = tests.column, tests.threshold.copy()
    cuts = ((column >= 0) & (table[:, state.TABLE_LENGTH] == 0)).nonzero()[0]
    threshold[cuts] = stored_thresholds(
        prepared, rows, column[cuts], table[cuts, state.CUT_LOW], table[cuts, state.CUT_HIGH]
    )
    tests = replace(tests, threshold=threshold)
    tree = tree_of_records(prepared.dataset.schema, prepared.settings, table, tests, prepared.scale)
    if surrogates:
        lists = [surrogates.get(node, []) for node in ids.tolist()]
        tree = replace(
            tree,
            surrogates=Tests.join([test for each in lists for test in each]),
            surrogate_start=offsets(np.array([len(each) for each in lists])),
        )
    if prepared.settings.class_weight is not None:
        real_rows, stats = recount(tree, prepared.dataset if rows is None else prepared.dataset.take(rows))
        tree = replace(tree, rows=real_rows, stats=stats)
    return tree
