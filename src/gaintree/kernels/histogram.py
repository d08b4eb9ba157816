"""Summing a node's rows by the values of its binned columns, a range of columns at a time.

The histogram has a line for each statistic, with an entry a bin. Three more lines follow them.
"""

from gaintree.kernels.criteria import GINI, SQUARED_ERROR, fold, side_cost
from gaintree.kernels.groups import put_group
from gaintree.kernels.jit import Bytes, inlined, jitable, tail
from gaintree.kernels.state import Arena, Node, Rules, Scratch, Source
from gaintree.tree import Floats, Offsets

BIN_WEIGHT, BIN_ROWS, BIN_COST, MORE_LINES = range(4)


@inlined
def _is_counted(rules: Rules, node: Node) -> bool:
    """Only a limit on a leaf's rows needs their number, and with unit weights that is the weight."""
    return rules.min_leaf > 1 and not node.unit


@inlined
def _add_row(sums: Floats, place: Offsets, bins: Bytes, count: int, amount: float) -> None:
    # Four places are read before any sum is written, so that no read waits to learn where a write goes.
    for j in range(0, count - 3, 4):
        a, b = place[j] + bins[j], place[j + 1] + bins[j + 1]
        c, d = place[j + 2] + bins[j + 2], place[j + 3] + bins[j + 3]
        sums[a] += amount
        sums[b] += amount
        sums[c] += amount
        sums[d] += amount
    for j in range(count & ~3, count):
        sums[place[j] + bins[j]] += amount


@jitable
def fill_histogram(
    rules: Rules, source: Source, arena: Arena, node: Node, scratch: Scratch, first: int, stop: int
) -> None:
    rows, label, weights, values = tail(arena.row, node.start), node.label, node.weight, node.value
    histogram, place, count = scratch.histogram, scratch.cursor, stop - first
    table, n_binned = tail(source.bins, first), source.n_binned
    n_bins = source.bin_start[stop] - source.bin_start[first]
    unit, counted, regression = node.unit, _is_counted(rules, node), rules.criterion >= SQUARED_ERROR
    bin_weight = tail(histogram, (node.width + BIN_WEIGHT) * n_bins)
    bin_rows = tail(histogram, (node.width + BIN_ROWS) * n_bins)
    for index in range((node.width + (BIN_COST if counted else BIN_ROWS)) * n_bins):
        histogram[index] = 0.0
    for j in range(count):
        place[j] = source.bin_start[first + j] - source.bin_start[first]
    for slot in range(node.size):
        bins, k = tail(table, rows[slot] * n_binned), 0 if regression else label[slot]
        _add_row(tail(histogram, k * n_bins), place, bins, count, 1.0 if unit else weights[slot])
        if regression:
            _add_row(tail(histogram, n_bins), place, bins, count, values[slot])
        if counted:
            _add_row(bin_rows, place, bins, count, 1.0)
    for k in range(1 if regression else node.width):
        line = tail(histogram, k * n_bins)
        for index in range(n_bins):
            bin_weight[index] += line[index]


@inlined
def _cost_bins(criterion: int, logs: Floats, histogram: Floats, width: int, n_bins: int) -> None:
    weights = tail(histogram, (width + BIN_WEIGHT) * n_bins)
    costs = tail(histogram, (width + BIN_COST) * n_bins)
    regression = criterion >= SQUARED_ERROR
    for index in range(n_bins):
        costs[index] = histogram[n_bins + index] if regression else 0.0
    for k in range(0 if regression else width):
        line = tail(histogram, k * n_bins)
        for index in range(n_bins):
            costs[index] = fold(criterion, logs, costs[index], line[index])
    for index in range(n_bins):
        costs[index] = side_cost(criterion, logs, weights[index], costs[index])


@jitable
def bound_columns(rules: Rules, source: Source, node: Node, scratch: Scratch, first: int, stop: int) -> None:
    """Set `scratch.bound` to the gain of a branch for each bin, which no split of that column beats."""
    starts, histogram, width, logs = source.bin_start, scratch.histogram, node.width, rules.logs
    n_bins = starts[stop] - starts[first]
    # Given as a constant, a criterion leaves no branch in the loops, and they become vector code.
    if rules.criterion == GINI:
        _cost_bins(GINI, logs, histogram, width, n_bins)
    elif rules.criterion == SQUARED_ERROR:
        _cost_bins(SQUARED_ERROR, logs, histogram, width, n_bins)
    else:
        _cost_bins(rules.criterion, logs, histogram, width, n_bins)
    costs = tail(histogram, (width + BIN_COST) * n_bins)
    for position in range(first, stop):
        bound = scratch.node_cost
        for index in range(starts[position] - starts[first], starts[position + 1] - starts[first]):
            bound -= costs[index]
        scratch.bound[position] = bound


@jitable
def read_bins(
    rules: Rules, source: Source, node: Node, scratch: Scratch, position: int, first: int, stop: int
) -> int:
    """Copy one column's bins to the groups and `missing`, and return the number of groups."""
    width, starts, present = node.width, source.bin_start, scratch.order
    bins, step = tail(scratch.histogram, starts[position] - starts[first]), starts[stop] - starts[first]
    n_rows = tail(bins, (width + (BIN_ROWS if _is_counted(rules, node) else BIN_WEIGHT)) * step)
    missing_bin, n_groups = starts[position + 1] - starts[position] - 1, 0
    if not (node.unit or _is_counted(rules, node)):
        for index in range(missing_bin + 1):
            n_rows[index] = n_rows[index] > 0.0  # one row stands for any number
    for index in range(missing_bin):
        present[n_groups] = index
        n_groups += n_rows[index] > 0.0
    for group in range(n_groups):
        index = present[group]
        scratch.group_value[group] = source.bin_base[position] + index
        put_group(scratch, width, group, tail(bins, index), step, n_rows[index])
    for k in range(width):
        scratch.missing[k] = bins[k * step + missing_bin]
    scratch.missing[width] = n_rows[missing_bin]
    return n_groups
