"""Summing one chunk of a streamed table into count tables.

A count table has a *cell* for each column, node and bin, in that order. A column's last bin is for its
missing values.
"""

from gaintree.kernels.jit import Bytes, Cells, cell, jitable, kernel, struct, tail
from gaintree.tree import Floats, Ints, Offsets

BYTE_VALUES = 256
BATCH = 1024


@struct
class Binning:
    cells: Cells
    n_rows: int
    edges: Floats  # [column, BYTE_VALUES]: where each bin but the first starts, and then NaN
    bins: Bytes  # [column, row]
    low: Floats  # [column, BYTE_VALUES]: the least and the greatest value in each bin
    high: Floats


@struct
class Tally:
    """A chunk, and the rows or pieces of rows that it has in the nodes being counted."""

    cells: Cells
    n_rows: int
    bins: Bytes
    n_bins: Offsets  # by column; one with more than BYTE_VALUES is binned by its codes
    first_cell: Offsets

    size: int
    row: Ints
    node: Ints
    label: Ints  # 0 in regression
    weighted: bool  # otherwise `weight` is not filled in, and `counts` takes the place of `sums`
    weight: Floats
    regression: bool
    value: Floats  # weight times the target
    scatter: Floats  # minus the cost of the row on its own

    width: int
    stride: int
    counts: Ints  # [cell, class]
    sums: Floats  # [cell, (statistics, rows, and in regression the scatter)]


@struct
class Probes:
    """Ranges of values inside cells, in order. Each is either cut into parts or has its rows listed."""

    first: Ints  # by cell: its first probe plus one, or 0
    cell_of: Offsets
    count: int
    low: Floats
    high: Floats
    listing: bool
    part_start: Offsets
    part_low: Floats
    part_high: Floats
    n_listed: int
    listed_probe: Ints
    listed_member: Ints
    listed_value: Floats
    batch: Ints


@kernel
def bin_numbers(job: Binning, column: int, missing_bin: int) -> None:
    edges, bins = tail(job.edges, column * BYTE_VALUES), tail(job.bins, column * job.n_rows)
    low, high = tail(job.low, column * BYTE_VALUES), tail(job.high, column * BYTE_VALUES)
    cells, n_rows = job.cells, job.n_rows
    for row in range(n_rows):
        value, at = cell(cells, column, row), 0
        for bit in range(7, -1, -1):
            at += int(edges[at + (1 << bit) - 1] <= value) << bit
        bins[row] = at if value == value else missing_bin
        if value < low[at]:
            low[at] = value
        if value > high[at]:
            high[at] = value


@jitable
def _add(tally: Tally, at: int, member: int) -> None:
    if not tally.weighted:
        tally.counts[at * tally.stride + tally.label[member]] += 1
        return
    sums = tail(tally.sums, at * tally.stride)
    sums[tally.label[member]] += tally.weight[member]
    sums[tally.width] += 1.0
    if tally.regression:
        sums[1] += tally.value[member]
        sums[3] += tally.scatter[member]


@kernel
def count_column(tally: Tally, column: int) -> None:
    row, node, label, size = tally.row, tally.node, tally.label, tally.size
    bins, n_bins, first = (
        tail(tally.bins, column * tally.n_rows),
        tally.n_bins[column],
        tally.first_cell[column],
    )
    if n_bins <= BYTE_VALUES and not tally.weighted:
        stride = tally.stride
        counts = tail(tally.counts, first * stride)
        for member in range(size):
            counts[(node[member] * n_bins + bins[row[member]]) * stride + label[member]] += 1
        return
    for member in range(size):
        code = bins[row[member]] if n_bins <= BYTE_VALUES else int(cell(tally.cells, column, row[member]))
        _add(tally, first + node[member] * n_bins + (code if code >= 0 else n_bins - 1), member)


@jitable
def _last_not_above(probes: Probes, probe: int, value: float) -> int:
    """The last probe of the same cell that starts at or below the value, by steps that double, then halve."""
    own_cell, step, widening = probes.cell_of[probe], 1, True
    while step:
        ahead = probe + step
        fits = ahead < probes.count and probes.cell_of[ahead] == own_cell and probes.low[ahead] <= value
        probe += step * fits
        widening = widening and fits
        step = 2 * step if widening else step >> 1
    return probe


@kernel
def probe_column(tally: Tally, probes: Probes, column: int) -> None:
    """Sum into the probes' parts, or list. A listing needs room for every member."""
    row, node, batch, cells = tally.row, tally.node, probes.batch, tally.cells
    bins, n_bins = tail(tally.bins, column * tally.n_rows), tally.n_bins[column]
    first = tail(probes.first, tally.first_cell[column])
    for start in range(0, tally.size, BATCH):
        # Sifting first keeps a branch that would be a coin toss out of the loop over every member.
        n_sifted = 0
        for member in range(start, min(start + BATCH, tally.size)):
            batch[n_sifted] = member
            n_sifted += first[node[member] * n_bins + bins[row[member]]] != 0
        for i in range(n_sifted):
            member = batch[i]
            value = cell(cells, column, row[member])
            probe = first[node[member] * n_bins + bins[row[member]]] - 1
            if value > probes.high[probe]:
                probe = _last_not_above(probes, probe, value)
            low, high = probes.low[probe], probes.high[probe]
            if value < low or value > high:
                continue
            if probes.listing:
                probes.listed_probe[probes.n_listed] = probe
                probes.listed_member[probes.n_listed] = member
                probes.listed_value[probes.n_listed] = value
                probes.n_listed += 1
                continue
            # Both ends get a part of their own, so that even an infinite range narrows.
            at, last = probes.part_start[probe], probes.part_start[probe + 1] - 1
            if value == high:
                at = last
            elif value > low:
                along = (value - low) / (high - low)
                at = min(at + 1 + (int(along * (last - at - 1)) if along <= 1.0 else 0), last - 1)
            _add(tally, at, member)
            probes.part_low[at] = min(probes.part_low[at], value)
            probes.part_high[at] = max(probes.part_high[at], value)
