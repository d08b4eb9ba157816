"""Summing a node's rows by the values of its binned columns.

The histogram holds a range of those columns at a time, as [statistic, bin], with the rows' count last.
"""

from gaintree.kernels.criteria import SQUARED_ERROR
from gaintree.kernels.jit import Bytes, inlined, jitable, tail
from gaintree.kernels.state import Arena, Node, Rules, Scratch, Source
from gaintree.tree import Floats, Offsets


@inlined
def _is_counted(node: Node) -> bool:
    """With unit weights the classes sum to the number of rows, but in a small node a count is quicker."""
    return not node.unit or (node.width > 2 and node.size < 256)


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
    unit, counted, regression = node.unit, _is_counted(node), rules.criterion >= SQUARED_ERROR
    counts = tail(histogram, node.width * n_bins)
    for j in range(count):
        place[j] = source.bin_start[first + j] - source.bin_start[first]
    for slot in range(node.size):
        bins, k = tail(table, rows[slot] * n_binned), 0 if regression else label[slot]
        _add_row(tail(histogram, k * n_bins), place, bins, count, 1.0 if unit else weights[slot])
        if regression:
            _add_row(tail(histogram, n_bins), place, bins, count, values[slot])
        if counted:
            _add_row(counts, place, bins, count, 1.0)


@jitable
def drain_bins(
    rules: Rules, source: Source, node: Node, scratch: Scratch, position: int, first: int, stop: int
) -> int:
    """Move one column's bins from the histogram to the groups and `missing`; return the number of groups."""
    width, stride, starts = node.width, node.width + 1, source.bin_start
    bins, step = tail(scratch.histogram, starts[position] - starts[first]), starts[stop] - starts[first]
    missing_bin, n_rows, present = starts[position + 1] - starts[position] - 1, scratch.keys, scratch.order
    for index in range(missing_bin + 1):
        n_rows[index] = bins[width * step + index]
    for k in range(0 if _is_counted(node) else 1 if rules.criterion >= SQUARED_ERROR else width):
        for index in range(missing_bin + 1):
            n_rows[index] += bins[k * step + index]
    n_groups = 0
    for index in range(missing_bin):
        present[n_groups] = index
        n_groups += n_rows[index] > 0.0
    present[n_groups] = missing_bin
    for group in range(n_groups + 1):
        index = present[group]
        stats = tail(scratch.groups, group * stride) if group < n_groups else scratch.missing
        scratch.group_value[group] = source.bin_base[position] + index
        for k in range(stride):
            stats[k] = bins[k * step + index]
            bins[k * step + index] = 0.0
        stats[width] = n_rows[index]
    return n_groups
