"""Finding a node's split: sum each column's rows, scan them, and choose among the columns."""

import math

from gaintree.kernels.candidate import begin_column
from gaintree.kernels.criteria import ENTROPY, SQUARED_ERROR
from gaintree.kernels.histogram import drain_bins, fill_histogram
from gaintree.kernels.jit import cell, inlined, jitable, tail
from gaintree.kernels.scan_groups import scan_groups
from gaintree.kernels.scan_lane import scan_lane
from gaintree.kernels.state import (
    CANDIDATE,
    GAIN,
    INSEPARABLE,
    LOW_GAIN,
    N_LEVELS,
    PENALTY,
    SPLIT_COST,
    Arena,
    Node,
    Rules,
    Scratch,
    Source,
)
from gaintree.tree import Floats, Ints


@jitable
def count_up_to(source: Source, column: int, lane: Ints, rows: Ints, size: int, limit: float) -> int:
    """How many of a lane's entries have a value that is known and at most `limit`."""
    low, high = 0, size
    while low < high:
        middle = (low + high) >> 1
        value = cell(source.cells, column, rows[lane[middle] >> 1])
        if value <= limit and not (source.has_levels[column] and value < 0):
            low = middle + 1
        else:
            high = middle
    return low


@inlined
def _add_slot(rules: Rules, node: Node, stats: Floats, slot: int) -> None:
    weight = 1.0 if node.unit else node.weight[slot]
    if rules.criterion >= SQUARED_ERROR:
        stats[0] += weight
        stats[1] += node.value[slot]
    else:
        stats[node.label[slot]] += weight
    stats[node.width] += 1.0


@jitable
def _search_lane(
    rules: Rules, source: Source, arena: Arena, node: Node, scratch: Scratch, column: int
) -> None:
    lane = tail(arena.lanes, source.place[column] * arena.capacity + node.start)
    rows, stride, n_known = tail(arena.row, node.start), node.width + 1, node.size
    if source.has_missing[column]:
        n_known = count_up_to(source, column, lane, rows, node.size, math.inf)
    for k in range(stride):
        scratch.missing[k] = 0.0
    for i in range(n_known, node.size):
        _add_slot(rules, node, scratch.missing, lane[i] >> 1)
    begin_column(rules, source, node, scratch, column)
    if n_known == 0:
        return
    if not source.unordered[column]:
        scan_lane(rules, source, arena, node, scratch, lane, n_known)
        return
    # Three plain loops, since one that branched at each new level would mostly guess wrong.
    codes, first_of, cells, n_groups, previous = scratch.spill, scratch.group_first, source.cells, 0, -1
    for i in range(n_known):
        codes[i] = int(cell(cells, column, rows[lane[i] >> 1]))
    for i in range(n_known):
        first_of[n_groups] = i
        n_groups += codes[i] != previous
        previous = codes[i]
    groups, group, previous = scratch.groups, -1, -1
    for at in range(n_groups * stride):
        groups[at] = 0.0
    for i in range(n_known):
        group += codes[i] != previous
        previous = scratch.group_value[group] = codes[i]
        _add_slot(rules, node, tail(groups, group * stride), lane[i] >> 1)
    scratch.group_first[n_groups] = n_known
    scan_groups(rules, source, node, scratch, lane, n_groups)


@inlined
def _gain_by_luck(rules: Rules, source: Source, node: Node, column: int) -> float:
    """The bits that name one of a column's splits, as a gain: for cuts under entropy, C4.5's penalty."""
    if source.unordered[column]:
        bits = max(node.candidates[column * CANDIDATE + N_LEVELS] - 2.0, 0.0)
    else:
        bits = math.log2(max(min(rules.n_values[column], node.total_weight) - 1.0, 1.0))
    # A bit is 2 ln 2 on the chi-squared scale, which is that of the other criteria's gain over impurity.
    return bits if rules.criterion == ENTROPY else bits * 1.386 * node.cost / node.total_weight


@jitable
def search(
    rules: Rules, source: Source, arena: Arena, node: Node, scratch: Scratch, part: int, n_parts: int
) -> None:
    """Find the candidates of one of `n_parts` shares of the columns."""
    candidates, bin_start, stride = node.candidates, source.bin_start, node.width + 1
    scratch.best_gain = -math.inf
    # Once a split leaves no impurity, no later column can win.
    perfect, last_useful = math.inf if node.every_column else node.cost - node.tolerance, source.n_columns
    first, stop = source.n_binned * part // n_parts, source.n_binned * (part + 1) // n_parts
    lanes_start, lanes_stop = source.n_lanes * part // n_parts, source.n_lanes * (part + 1) // n_parts
    filled_from = filled_to = first
    for position in range(first, stop + lanes_stop - lanes_start):
        binned = position < stop
        column = (
            source.binned_column[position] if binned else source.lane_column[position - stop + lanes_start]
        )
        candidates[column * CANDIDATE + GAIN] = -math.inf
        wanted = node.allowed[column] != 0 and column < last_useful
        if binned and (wanted or position < filled_to):
            if position >= filled_to:
                filled_from, filled_to = position, position + 1
                # A node of a few rows is often settled by its first columns, so it sums them one at a time.
                room = bin_start[position] + scratch.histogram_size // stride if node.size > 4 else 0
                while filled_to < stop and bin_start[filled_to + 1] <= room:
                    filled_to += 1
                fill_histogram(rules, source, arena, node, scratch, filled_from, filled_to)
            n_groups = drain_bins(rules, source, node, scratch, position, filled_from, filled_to)
            if wanted and n_groups + (scratch.missing[node.width] > 0) > 1:
                begin_column(rules, source, node, scratch, column)
                scan_groups(rules, source, node, scratch, arena.lanes, n_groups)
        elif wanted:
            _search_lane(rules, source, arena, node, scratch, column)
        gain = candidates[column * CANDIDATE + GAIN]
        if rules.caution > 0.0 and gain > -math.inf:
            penalty = rules.caution * _gain_by_luck(rules, source, node, column)
            candidates[column * CANDIDATE + PENALTY] = penalty
            gain -= penalty
        scratch.best_gain = max(scratch.best_gain, gain)
        if gain >= perfect:
            last_useful = column


@jitable
def merit(rules: Rules, node: Node, column: int) -> float:
    """What columns are compared by, on the scale of a gain; minus infinity for one that is no candidate."""
    best = tail(node.candidates, column * CANDIDATE)
    if not rules.by_ratio or best[GAIN] == -math.inf:
        return best[GAIN] - best[PENALTY]
    gain = best[GAIN] - best[PENALTY]
    return gain / best[SPLIT_COST] * node.total_weight if best[SPLIT_COST] > 0.0 else 0.0


@jitable
def c45_gain(source: Source, node: Node, column: int) -> float:
    """The gain less the MDL penalty. A cut must keep some gain to be a candidate."""
    best = tail(node.candidates, column * CANDIDATE)
    gain = best[GAIN] - best[PENALTY]
    return gain if source.unordered[column] or gain > node.tolerance else -math.inf


@jitable
def c45_average_gain(source: Source, node: Node) -> float:
    total, count = 0.0, 0
    for column in range(source.n_columns):
        gain = c45_gain(source, node, column)
        if gain > -math.inf and not source.many_valued[column]:
            total += gain
            count += 1
    return total / count if count else math.inf


@jitable
def is_eligible(rules: Rules, source: Source, node: Node, column: int) -> bool:
    """C4.5 lets a column win only if its gain is about average or better."""
    return not rules.c45 or c45_gain(source, node, column) >= node.average_gain - 1e-3 * node.total_weight


@jitable
def choose(rules: Rules, source: Source, node: Node) -> int:
    """The winning column, or the reason why there is none."""
    chosen, best, any_split = -1, 0.0 if rules.c45 else -math.inf, False
    node.average_gain = c45_average_gain(source, node) if rules.c45 else math.inf
    for column in range(source.n_columns):
        score = merit(rules, node, column)
        any_split |= score > -math.inf
        if score > best + node.tolerance and is_eligible(rules, source, node, column):
            chosen, best = column, score
    if chosen < 0:
        return LOW_GAIN if any_split else INSEPARABLE
    gain = node.candidates[chosen * CANDIDATE + GAIN]
    return LOW_GAIN if rules.min_gain > 0.0 and gain + node.tolerance < rules.min_gain else chosen
