"""Getting a table ready to grow from: weights, bins, and one sort of each remaining column."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gaintree import progress
from gaintree.data.dataset import Dataset
from gaintree.errors import GaintreeError
from gaintree.grow.settings import Settings
from gaintree.grow.thresholds import TIME_UNITS
from gaintree.kernels import layout
from gaintree.kernels.criteria import CRITERIA, LOGS, SQUARED_ERROR
from gaintree.kernels.jit import Cells
from gaintree.kernels.state import LEARN_SIDE, SPREAD_ROWS, USE_SURROGATES, Arena, Rules, Source
from gaintree.schema import Kind
from gaintree.threads import in_parallel, thread_count
from gaintree.tree import Flags, Floats, Ints, offsets

MOST_ROWS = 1 << 30  # a lane entry is 31 bits
# A column with more values than this is not binned.
MOST_BINS, MOST_ORDERED_BINS = 255, 64
NO_FLOATS, NO_INTS = np.zeros(0), np.zeros(0, np.int32)

_MISSING = {"learn": LEARN_SIDE, "spread": SPREAD_ROWS, "surrogate": USE_SURROGATES}
_CELLS_A_JOB, _CELLS_A_SMALL_JOB = 1 << 19, 1 << 15
_CELLS_WORTH_A_THREAD = 40_000


@dataclass(frozen=True, eq=False)
class Prepared:
    dataset: Dataset
    settings: Settings
    source: Source
    table: Arena  # all the rows, as one node
    scale: float  # the power of two by which `source.target` was divided, so that its squares stay in range

    @cached_property
    def usable(self) -> Flags | None:
        """The rows that count, or None if all do."""
        usable = self.source.weight > 0 if self.source.weighted else None
        if self.settings.missing == "surrogate" and self.source.has_missing.all():
            anything_known = np.any([is_known(column) for column in self.dataset.columns], axis=0)
            if anything_known.any():
                usable = anything_known if usable is None else usable & anything_known
        return None if usable is None or usable.all() else usable

    def values(self, column: int, rows: NDArray[Any] | None = None) -> NDArray[Any]:
        """A column's values in the rows that count, among all or the given ones."""
        values, usable = self.dataset.columns[column], self.usable
        if rows is not None:
            return values[rows if usable is None else rows[usable[rows]]]
        return values if usable is None else values[usable]

    def without_lanes(self) -> "Prepared":
        """For after growth, so that the sorted columns can be freed before the tree is put together."""
        return Prepared(self.dataset, self.settings, self.source, _NO_ROWS, self.scale)

    def under(self, settings: Settings) -> "Prepared":
        """The same layout under other limits or another additive criterion."""
        return replace(self, settings=settings)

    def rules(self, rows: NDArray[Any] | None = None) -> Rules:
        """The settings as the kernels take them, for a tree on the given rows."""
        source, which = self.source, slice(None) if rows is None else rows
        weight = source.weight[which].sum() if source.weighted else len(self.dataset.target[which])
        return rules_for(self.settings, len(self.dataset.schema.classes or ()), float(weight), self.scale)


def rules_for(settings: Settings, n_classes: int, total_weight: float, scale: float = 1.0) -> Rules:
    criterion = CRITERIA[settings.criterion]
    min_gain = settings.min_impurity_decrease * total_weight / scale
    return Rules(
        criterion=criterion,
        n_classes=n_classes,
        multiway=settings.multiway,
        by_ratio=settings.criterion == "gain_ratio",
        c45=settings.c45,
        missing=_MISSING[settings.missing],
        max_depth=MOST_ROWS if settings.max_depth is None else min(settings.max_depth, MOST_ROWS),
        min_split=min(settings.min_samples_split, MOST_ROWS),
        min_leaf=min(settings.min_samples_leaf, MOST_ROWS),
        min_weight=settings.min_weight_leaf,
        min_gain=min_gain / scale if criterion == SQUARED_ERROR else min_gain,
        min_risk=settings.min_risk / scale / scale,
        caution=settings.caution,
        n_values=NO_FLOATS if settings.n_values is None else settings.n_values,
        logs=LOGS,
    )


def is_known(values: NDArray[Any]) -> Flags:
    return values >= 0 if values.dtype.kind == "i" else ~np.isnan(values)


def threads_for(settings: Settings, n_cells: int) -> int:
    return min(thread_count(settings.n_jobs), max(1, n_cells // _CELLS_WORTH_A_THREAD))


def new_arena(n_lanes: int, capacity: int, fractional: bool) -> Arena:
    return Arena(
        capacity=capacity,
        fractional=fractional,
        row=np.empty(capacity, np.int32),
        fraction=np.empty(capacity) if fractional else NO_FLOATS,
        lanes=np.empty((n_lanes, capacity), np.int32),
    )


_NO_ROWS = new_arena(0, 0, False)


def prepare(dataset: Dataset, settings: Settings) -> Prepared:
    n_rows, n_columns = dataset.n_rows, len(dataset.schema.columns)
    if n_rows >= MOST_ROWS:
        raise GaintreeError(
            f"A table in memory can have at most {MOST_ROWS - 1:,} rows; this has {n_rows:,}."
        )
    scale = scale_for(dataset.target) if dataset.schema.is_regression else 1.0
    threads = threads_for(settings, n_rows * n_columns)
    source = _describe(dataset, settings, scale, threads)
    if source.n_binned:
        fill, step = (
            layout.fill_bins.ready(n_rows * source.n_binned / 4),
            max(1, _CELLS_A_JOB // source.n_binned),
        )
        in_parallel(
            lambda start: fill(source, start, min(start + step, n_rows)), range(0, n_rows, step), threads
        )
    table = new_arena(source.n_lanes, n_rows, False)
    table.row[:] = np.arange(n_rows, dtype=np.int32)
    if source.n_lanes:
        _sort_lanes(dataset, source, table, threads)
    prepared = Prepared(dataset, settings, source, table, scale)
    if settings.c45:
        for column in np.flatnonzero(~source.has_levels).tolist():
            source.min_gap[column] = c45_gap(prepared.values(column))
    return prepared


def scale_for(target: Floats) -> float:
    return math.ldexp(1.0, math.frexp(max(target.max(), -target.min()))[1] - 1)


def many_valued(n_levels: NDArray[Any], n_rows: float) -> Flags:
    """The columns that C4.5 leaves out of its average gain."""
    many = n_levels >= 0.3 * n_rows
    return many & ~many.all()


def c45_gap(values: NDArray[Any]) -> float:
    """C4.5 takes values within 1e-5 as equal. That would lose a small-scale column, so there it shrinks."""
    for sample in (values[:256], values):
        finite = sample[np.isfinite(sample)]
        gap = (float(finite.max()) - float(finite.min())) / 1000 if len(finite) else 0.0
        if gap >= 1e-5:
            return 1e-5
    return gap


def _survey(dataset: Dataset, cells: Cells, n_levels: Ints, has_levels: Flags, threads: int) -> layout.Survey:
    n_columns = len(n_levels)
    found = layout.Survey(
        cells=cells,
        n_rows=dataset.n_rows,
        has_levels=has_levels,
        least=np.where(has_levels, 0.0, np.inf),
        most=np.where(has_levels, n_levels - 1.0, -np.inf),
        has_missing=np.zeros(n_columns, np.bool_),
    )
    for column in has_levels.nonzero()[0].tolist():
        found.has_missing[column] = dataset.columns[column].min() < 0
    if not has_levels.all():
        survey = layout.survey.ready(dataset.n_rows * n_columns / 4)
        in_parallel(
            lambda part: survey(
                found, n_columns * part // threads, n_columns * (part + 1) // threads, MOST_ORDERED_BINS
            ),
            range(threads),
            threads,
        )
    return found


def _describe(dataset: Dataset, settings: Settings, scale: float, threads: int) -> Source:
    """Decide how each column is held."""
    columns, n_rows, regression = dataset.schema.columns, dataset.n_rows, dataset.schema.is_regression
    cells = Cells(dataset.columns)
    n_levels = np.array([len(column.levels) for column in columns], np.int32)
    has_levels = np.array([column.has_levels for column in columns], np.bool_)
    unordered = has_levels
    if has_levels.any() and not settings.multiway:
        unordered = np.array([column.kind is Kind.CATEGORICAL for column in columns], np.bool_)
    found = _survey(dataset, cells, n_levels, has_levels, threads)
    n_values = np.maximum(found.most - found.least + 1, 0)
    binned = (n_values <= np.where(unordered, MOST_BINS, MOST_ORDERED_BINS)) & (
        settings.criterion != "absolute_error"
    )
    binned_column, lane_column, coded_column = (
        way.nonzero()[0].astype(np.int32) for way in (binned, ~(binned | unordered), unordered & ~binned)
    )
    place = np.zeros(len(columns), np.int32)
    place[binned_column], place[lane_column] = np.arange(len(binned_column)), np.arange(len(lane_column))

    weight = dataset.weight
    if settings.class_weight is not None:
        weight = settings.class_weight[dataset.target] * (1.0 if weight is None else weight)
    # Sample weights count as repeated rows.
    n_cases = (
        n_rows if dataset.weight is None else max(dataset.weight.sum(), np.count_nonzero(dataset.weight))
    )
    return Source(
        cells=cells,
        n_columns=len(columns),
        has_levels=has_levels,
        unordered=unordered,
        has_missing=found.has_missing,
        min_gap=np.zeros(len(columns)),
        longest_unit=np.array([TIME_UNITS[0] * (column.kind is Kind.DATETIME) for column in columns]),
        many_valued=many_valued(n_levels, float(n_cases)),
        n_levels=n_levels,
        # Each column has a spare entry, for its missing values.
        level_start=offsets((np.minimum(n_levels, n_rows) + 1) * unordered),
        is_binned=binned,
        place=place,
        n_lanes=len(lane_column),
        lane_column=lane_column,
        coded_column=coded_column,
        n_binned=len(binned_column),
        binned_column=binned_column,
        bins=np.empty((n_rows, len(binned_column)), np.uint8),
        bin_base=found.least[binned],
        bin_start=offsets(n_values[binned].astype(np.int64) + 1),
        label=NO_INTS if regression else np.ascontiguousarray(dataset.target),
        target=dataset.target / scale if regression else NO_FLOATS,
        weighted=weight is not None,
        weight=NO_FLOATS if weight is None else np.ascontiguousarray(weight),
    )


def _sort_lanes(dataset: Dataset, source: Source, table: Arena, threads: int) -> None:
    """Sort 64-bit keys that carry their rows, since NumPy's plain sort is far quicker than its argsort."""
    n_rows, n_lanes = dataset.n_rows, source.n_lanes
    pack, unpack = layout.pack_keys.ready(n_rows * n_lanes), layout.unpack_keys.ready(n_rows * n_lanes / 2)
    # The keys of the lanes that are being sorted take at most half as much memory as all the lanes.
    step = max(
        _CELLS_A_SMALL_JOB // n_rows, min(_CELLS_A_JOB // n_rows, source.n_columns // (4 * threads)), 1
    )
    step = min(step, -(-n_lanes // threads))
    buffers = list(np.empty((min(threads, n_lanes), step, n_rows)))

    def sort(first: int) -> None:
        progress.report("Sorting the columns", first, n_lanes)
        count, values = min(step, n_lanes - first), buffers.pop()
        keys = layout.Keys(
            n_rows=n_rows,
            entry_bits=(2 * n_rows).bit_length(),
            values=values,
            keys=values.view(np.int64),
            lost_bits=np.zeros(count, np.int64),
            unsorted=np.zeros(count, np.bool_),
        )
        pack(source, keys, first, count, not dataset.schema.is_regression)
        keys.keys[:count].sort()
        unpack(source, keys, table, first, count)
        buffers.append(values)
        for lane in keys.unsorted.nonzero()[0] + first:
            entries = table.lanes[lane]
            entries[:] = entries[
                np.argsort(dataset.columns[source.lane_column[lane]][entries >> 1], kind="stable")
            ]

    in_parallel(sort, range(0, n_lanes, step), threads)
