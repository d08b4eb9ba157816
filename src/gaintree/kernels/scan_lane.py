"""The best cut of a column that has a lane.

A first pass sums the rows in blocks and bounds the gain of any cut inside each. Only the blocks whose bound
reaches the best gain known are then scored row by row, so the result is that of scoring every cut.
"""

import math

from gaintree.kernels.candidate import MARGIN, finish_cut, offer, send_missing_left, sizes_allow
from gaintree.kernels.criteria import (
    ABSOLUTE_ERROR,
    ENTROPY,
    SQUARED_ERROR,
    TWOING,
    cost_of,
    cost_of_rest,
    fold,
    pair_cost,
    side_cost,
    two_way_gain,
    weight_of,
)
from gaintree.kernels.jit import cell, jitable, tail
from gaintree.kernels.medians import absolute_gains
from gaintree.kernels.state import CANDIDATE, GAIN, LEARN_SIDE, Arena, Node, Rules, Scratch, Source
from gaintree.tree import Ints

SMALLEST_BLOCK = 16


@jitable
def _score_rows(
    rules: Rules, source: Source, node: Node, scratch: Scratch, lane: Ints, rows: Ints, first: int, stop: int
) -> None:
    """Score the cut after each of the lane's entries in a range, `scratch.left` summing those before."""
    criterion, logs, width, unit = rules.criterion, rules.logs, node.width, node.unit
    label, weights, values, left, whole = node.label, node.weight, node.value, scratch.left, scratch.whole
    whole_cost, whole_weight, bar, column = (
        scratch.whole_cost,
        scratch.whole_weight,
        scratch.bar,
        scratch.column,
    )
    left_weight, second = weight_of(criterion, left, width), left[1]
    # With more than two classes, running sums keep the work for a cut independent of their number.
    folded_left = folded_right = 0.0
    if width > 2:
        for k in range(width):
            folded_left = fold(criterion, logs, folded_left, left[k])
            folded_right = fold(criterion, logs, folded_right, whole[k] - left[k])
    for i in range(first, stop):
        slot = lane[i] >> 1
        weight = 1.0 if unit else weights[slot]
        left_weight += weight
        right_weight = whole_weight - left_weight
        if criterion == ABSOLUTE_ERROR:
            gain = scratch.gain_at[scratch.missing_left + i + 1]
        elif criterion >= SQUARED_ERROR:
            second += values[slot]
            gain = whole_cost - side_cost(criterion, logs, left_weight, second)
            gain -= side_cost(criterion, logs, right_weight, whole[1] - second)
        elif width == 2:
            second += weight * label[slot]
            gain = whole_cost - pair_cost(criterion, logs, left_weight - second, second)
            gain -= pair_cost(criterion, logs, right_weight - (whole[1] - second), whole[1] - second)
        else:
            k = label[slot]
            before = left[k]
            left[k] = before + weight
            if criterion <= ENTROPY:
                rest = whole[k] - before
                folded_left += fold(criterion, logs, 0.0, before + weight) - fold(
                    criterion, logs, 0.0, before
                )
                folded_right += fold(criterion, logs, 0.0, rest - weight) - fold(criterion, logs, 0.0, rest)
                gain = whole_cost - side_cost(criterion, logs, left_weight, folded_left)
                gain -= side_cost(criterion, logs, right_weight, folded_right)
            else:
                gain = two_way_gain(criterion, logs, left, whole, width, whole_cost)
        if gain > bar and sizes_allow(rules, scratch, scratch.missing_left + i + 1, left_weight, second):
            low, high = (
                cell(source.cells, column, rows[slot]),
                cell(source.cells, column, rows[lane[i + 1] >> 1]),
            )
            if low + source.min_gap[column] < high:
                offer(node, scratch, gain, left_weight, low, high)
                bar = scratch.bar


@jitable
def _bound_pairs(rules: Rules, node: Node, scratch: Scratch, lane: Ints, n_known: int, block: int) -> None:
    """Fill in the block table for two classes or regression. The gain peaks at a corner of a block's box."""
    criterion, logs, unit = rules.criterion, rules.logs, node.unit
    label, weights, values, table = node.label, node.weight, node.value, scratch.groups
    whole_first, whole_second, whole_cost = scratch.whole[0], scratch.whole[1], scratch.whole_cost
    first, second = scratch.left[0], scratch.left[1]
    flags_mark_second = criterion < SQUARED_ERROR and label[0] == 0
    at_end = two_way_gain(criterion, logs, scratch.left, scratch.whole, 2, whole_cost)
    line = 0
    for start in range(0, n_known, block):
        stop = min(start + block, n_known)
        table[line], table[line + 1] = first, second
        first_before, least, most = first, second, second
        if criterion >= SQUARED_ERROR:
            for i in range(start, stop):
                slot = lane[i] >> 1
                first += 1.0 if unit else weights[slot]
                second += values[slot]
                least, most = min(least, second), max(most, second)
        elif unit:
            flagged = 0
            for i in range(start, stop):
                flagged += lane[i] & 1
            in_second = flagged if flags_mark_second else stop - start - flagged
            first += stop - start - in_second
            most = second = second + in_second
        else:
            for i in range(start, stop):
                slot = lane[i] >> 1
                share = weights[slot] * label[slot]
                first += weights[slot] - share
                second += share
            most = second
        lowest = pair_cost(criterion, logs, first_before, most)
        lowest += pair_cost(criterion, logs, whole_first - first_before, whole_second - most)
        other = pair_cost(criterion, logs, first, least)
        lowest = min(lowest, other + pair_cost(criterion, logs, whole_first - first, whole_second - least))
        if criterion >= SQUARED_ERROR:
            other = pair_cost(criterion, logs, first_before, least)
            other += pair_cost(criterion, logs, whole_first - first_before, whole_second - least)
            last = pair_cost(criterion, logs, first, most)
            last += pair_cost(criterion, logs, whole_first - first, whole_second - most)
            # The box of an end block has a corner of no weight, where the gain has no bound.
            lowest = -math.inf if start == 0 or stop == n_known else min(lowest, min(other, last))
        at_start = at_end
        at_end = whole_cost - pair_cost(criterion, logs, first, second)
        at_end -= pair_cost(criterion, logs, whole_first - first, whole_second - second)
        table[line + 2] = at_end
        table[line + 3] = max(whole_cost - lowest, max(at_start, at_end))
        line += 4


@jitable
def _bound_classes(rules: Rules, node: Node, scratch: Scratch, lane: Ints, n_known: int, block: int) -> None:
    """Fill in the block table for many classes. At best, a block's own rows add nothing to the cost."""
    criterion, logs, width, unit = rules.criterion, rules.logs, node.width, node.unit
    label, weights, left, line = node.label, node.weight, scratch.left, scratch.groups
    left_cost = cost_of(criterion, logs, left, width)
    for start in range(0, n_known, block):
        for k in range(width):
            line[k] = left[k]
        for i in range(start, min(start + block, n_known)):
            slot = lane[i] >> 1
            left[label[slot]] += 1.0 if unit else weights[slot]
        saved = scratch.whole_cost - cost_of_rest(criterion, logs, left, scratch.whole, width)
        line[width + 1] = saved - left_cost
        left_cost = cost_of(criterion, logs, left, width)
        line[width] = saved - left_cost
        line = tail(line, width + 2)


@jitable
def _scan_once(
    rules: Rules, source: Source, node: Node, scratch: Scratch, lane: Ints, rows: Ints, n_known: int
) -> None:
    """Score every cut, with the missing rows wherever `scratch.left` has them."""
    criterion, width, column = rules.criterion, node.width, scratch.column
    block = SMALLEST_BLOCK
    while block * block * 16 < n_known or block < 2 * width:
        block *= 2
    if criterion == ABSOLUTE_ERROR:
        for i in range(scratch.whole_rows):
            scratch.spill[(i + scratch.missing_left) % scratch.whole_rows] = lane[i] >> 1
        absolute_gains(node, scratch, scratch.whole_rows)
    if (
        n_known < 3 * block
        or scratch.tracing
        or criterion == ABSOLUTE_ERROR
        or (criterion == TWOING and width > 2)
    ):
        _score_rows(rules, source, node, scratch, lane, rows, 0, n_known - 1)
        return

    # A line of the table: the statistics before the block, the gain at its end, and its bound.
    if width == 2:
        _bound_pairs(rules, node, scratch, lane, n_known, block)
    else:
        _bound_classes(rules, node, scratch, lane, n_known, block)
    line, margin = scratch.groups, MARGIN * node.tolerance
    for stop in range(block, n_known, block):
        floor = line[width] - margin
        line = tail(line, width + 2)
        if floor > scratch.bar:
            low = cell(source.cells, column, rows[lane[stop - 1] >> 1])
            is_cut = low + source.min_gap[column] < cell(source.cells, column, rows[lane[stop] >> 1])
            left_weight = weight_of(criterion, line, width)
            if is_cut and sizes_allow(rules, scratch, scratch.missing_left + stop, left_weight, line[1]):
                scratch.bar = floor
    line = scratch.groups
    for start in range(0, n_known - 1, block):
        if line[width + 1] + node.tolerance > scratch.bar:
            stop = min(start + block, n_known - 1)
            if cell(source.cells, column, rows[lane[start] >> 1]) < cell(
                source.cells, column, rows[lane[stop] >> 1]
            ):
                for k in range(width):
                    scratch.left[k] = line[k]
                _score_rows(rules, source, node, scratch, lane, rows, start, stop)
        line = tail(line, width + 2)


@jitable
def _count_cuts(source: Source, node: Node, scratch: Scratch, lane: Ints, rows: Ints, n_known: int) -> int:
    """How many cuts pass C4.5's size test."""
    cells, column, unit, weights = source.cells, scratch.column, node.unit, node.weight
    least, most, gap = scratch.min_weight, scratch.whole_weight - scratch.min_weight, source.min_gap[column]
    n_cuts, left_weight, low = 0, 0.0, math.inf
    for i in range(n_known):
        slot = lane[i] >> 1
        high = cell(cells, column, rows[slot])
        n_cuts += (low + gap < high) & (left_weight >= least) & (left_weight <= most)
        left_weight += 1.0 if unit else weights[slot]
        low = high
    return n_cuts


@jitable
def scan_lane(
    rules: Rules, source: Source, arena: Arena, node: Node, scratch: Scratch, lane: Ints, n_known: int
) -> None:
    rows, width = tail(arena.row, node.start), node.width
    learning = rules.missing == LEARN_SIDE and n_known < node.size
    for missing_left in range(2 if learning else 1):
        if missing_left:
            known = scratch.left
            for k in range(width):
                known[k] = scratch.whole[k] - scratch.missing[k]
            if rules.criterion == ABSOLUTE_ERROR:
                gain = scratch.gain_at[n_known]
            else:
                gain = two_way_gain(
                    rules.criterion, rules.logs, known, scratch.whole, width, scratch.whole_cost
                )
            known_weight = weight_of(rules.criterion, known, width)
            if gain > scratch.bar and sizes_allow(rules, scratch, n_known, known_weight, known[1]):
                offer(node, scratch, gain, known_weight, math.inf, math.nan)
            send_missing_left(node, scratch)
        _scan_once(rules, source, node, scratch, lane, rows, n_known)
    counting = rules.c45 and node.candidates[scratch.column * CANDIDATE + GAIN] > 0.0
    finish_cut(
        rules, node, scratch, _count_cuts(source, node, scratch, lane, rows, n_known) if counting else 0
    )
