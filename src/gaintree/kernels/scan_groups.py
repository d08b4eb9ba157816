"""The best split of a column whose rows are summed into groups, one for each value present.

These functions see only `scratch.groups`, `scratch.group_value` and `scratch.missing`, so the sums may
come from anywhere. Absolute error alone looks at rows again, through the lane.
"""

import math

from gaintree.kernels.candidate import finish_cut, offer, send_missing_left, sizes_allow, split_cost
from gaintree.kernels.criteria import (
    ABSOLUTE_ERROR,
    SQUARED_ERROR,
    TWOING,
    cost_of,
    two_way_gain,
    weight_of,
    x_log_x,
)
from gaintree.kernels.jit import jitable, tail
from gaintree.kernels.medians import absolute_gains, sort_indices
from gaintree.kernels.state import (
    CANDIDATE,
    GAIN,
    LEARN_SIDE,
    MISSING_SIDE,
    N_LEVELS,
    SPLIT_COST,
    Node,
    Rules,
    Scratch,
    Source,
)
from gaintree.tree import Ints

# With more than two classes, every subset is tried up to this many groups. Beyond it, the groups are
# put in order of each class's share in turn, for this many of the heaviest classes.
EXHAUSTIVE_GROUPS = 10
ORDERING_CLASSES = 8


@jitable
def _move_and_offer(
    rules: Rules, node: Node, scratch: Scratch, group: int, sign: float, low: float, high: float
) -> int:
    """Move a group to the left (or back) and score the split: 0 if it is too lopsided, 2 if kept, else 1."""
    width, left = node.width, scratch.left
    stats = tail(scratch.groups, group * (width + 1))
    for k in range(width + 1):
        left[k] += sign * stats[k]
    left_rows, left_weight = int(left[width]), weight_of(rules.criterion, left, width)
    if not sizes_allow(rules, scratch, left_rows, left_weight, left[1]):
        return 0
    if rules.criterion == ABSOLUTE_ERROR:
        gain = scratch.gain_at[left_rows]
    else:
        gain = two_way_gain(rules.criterion, rules.logs, left, scratch.whole, width, scratch.whole_cost)
    return 2 if gain > scratch.bar and offer(node, scratch, gain, left_weight, low, high) else 1


@jitable
def _scan_cuts(rules: Rules, source: Source, node: Node, scratch: Scratch, n_groups: int) -> None:
    value, gap, n_cuts = scratch.group_value, source.min_gap[scratch.column], 0
    learning = rules.missing == LEARN_SIDE and scratch.missing[node.width] > 0
    for missing_left in range(2 if learning else 1):
        if missing_left:
            _move_and_offer(rules, node, scratch, n_groups - 1, 1.0, math.inf, math.nan)
            send_missing_left(node, scratch)
        scratch.left[node.width] = scratch.missing_left
        for group in range(n_groups - 1):
            if value[group] + gap < value[group + 1]:
                n_cuts += (
                    _move_and_offer(rules, node, scratch, group, 1.0, value[group], value[group + 1]) > 0
                )
            else:
                for k in range(node.width + 1):
                    scratch.left[k] += scratch.groups[group * (node.width + 1) + k]
    finish_cut(rules, node, scratch, n_cuts)


@jitable
def _score_multiway(rules: Rules, node: Node, scratch: Scratch, n_groups: int, branch: Ints) -> None:
    width, gain, folded, n_large = node.width, scratch.whole_cost, 0.0, 0
    for group in range(n_groups):
        stats = tail(scratch.groups, group * (width + 1))
        weight = weight_of(rules.criterion, stats, width)
        gain -= cost_of(rules.criterion, rules.logs, stats, width)
        folded += x_log_x(rules.logs, weight) if node.every_column else 0.0
        n_large += stats[width] >= rules.min_leaf and weight >= scratch.min_weight
        branch[group] = group
    if n_groups >= 2 and n_large >= (2 if rules.c45 else n_groups):
        best = tail(node.candidates, scratch.column * CANDIDATE)
        best[GAIN] = gain
        best[SPLIT_COST] = split_cost(rules, node, scratch, folded) if node.every_column else 0.0


@jitable
def _try_every_subset(rules: Rules, node: Node, scratch: Scratch, n_groups: int, side: Ints) -> None:
    """In Gray-code order, so that each step moves one group. The last group stays on the right."""
    scratch.left[node.width] = 0.0
    on_left = best = 0
    for step in range(1, 1 << (n_groups - 1)):
        group = 0
        while not step >> group & 1:
            group += 1
        on_left ^= 1 << group
        if (
            _move_and_offer(
                rules, node, scratch, group, 1.0 if on_left >> group & 1 else -1.0, math.nan, math.nan
            )
            == 2
        ):
            best = on_left
    for group in range(n_groups):
        side[group] = best >> group & 1


@jitable
def _try_in_order(
    rules: Rules, node: Node, scratch: Scratch, lane: Ints, n_groups: int, by: int, side: Ints
) -> None:
    """Sort the groups by statistic `by` over their weight, and try each prefix."""
    width, order = node.width, scratch.order
    # Keys are rounded to a fine grid, so that equal means tie in whatever order their rows were summed.
    grid = 1e-11
    if rules.criterion >= SQUARED_ERROR:
        grid *= math.sqrt(node.cost / node.total_weight) + abs(node.totals[1] / node.total_weight)
    for group in range(n_groups):
        stats = tail(scratch.groups, group * (width + 1))
        steps = stats[by] / max(weight_of(rules.criterion, stats, width) * grid, 1e-300)
        scratch.keys[group] = math.floor(min(max(steps, -1e18), 1e18) + 0.5)
    sort_indices(scratch.keys, order, scratch.spare, n_groups)
    if rules.criterion == ABSOLUTE_ERROR:
        count = 0
        for i in range(n_groups):
            first = scratch.group_first[order[i]]
            for entry in range(first, first + int(scratch.groups[order[i] * 3 + 2])):
                scratch.spill[count] = lane[entry] >> 1
                count += 1
        absolute_gains(node, scratch, count)
    for k in range(width + 1):
        scratch.left[k] = 0.0
    best = -1
    for i in range(n_groups - 1):
        if _move_and_offer(rules, node, scratch, order[i], 1.0, math.nan, math.nan) == 2:
            best = i
    if best >= 0:
        for i in range(n_groups):
            side[order[i]] = 1 if i <= best else 0


@jitable
def _scan_subsets(rules: Rules, node: Node, scratch: Scratch, lane: Ints, n_levels: int, side: Ints) -> None:
    width, n_groups, whole = node.width, n_levels, scratch.whole
    if rules.missing == LEARN_SIDE and scratch.missing[width] > 0:
        for k in range(width + 1):
            scratch.groups[n_levels * (width + 1) + k] = scratch.missing[k]
        n_groups += 1
    if width > 2 and n_groups <= EXHAUSTIVE_GROUPS:
        _try_every_subset(rules, node, scratch, n_groups, side)
    else:
        # One order holds the best subset for two classes and for regression (Breiman et al., 1984).
        for by in range(
            1 if rules.criterion >= SQUARED_ERROR else 0, 1 if rules.n_classes and width == 2 else width
        ):
            heavier = 0
            for k in range(width if width > ORDERING_CLASSES else 0):
                margin = whole[k] - whole[by]
                heavier += margin > node.tolerance or (margin >= -node.tolerance and k < by)
            if heavier < ORDERING_CLASSES:
                _try_in_order(rules, node, scratch, lane, n_groups, by, side)
    first_side = side[0]
    for group in range(n_groups):
        side[group] = 1 if side[group] != first_side else 0
    node.candidates[scratch.column * CANDIDATE + MISSING_SIDE] = side[n_groups - 1]


@jitable
def _is_hopeless(rules: Rules, node: Node, scratch: Scratch, n_groups: int) -> bool:
    """No two-way split gains more than a branch for each group. With many groups that says little."""
    criterion, width = rules.criterion, node.width
    if rules.multiway or n_groups > 32 or scratch.bar <= 0.0:
        return False
    if criterion == ABSOLUTE_ERROR or (criterion == TWOING and width > 2):
        return False
    bound = scratch.whole_cost
    for group in range(n_groups):
        stats = tail(scratch.groups, group * (width + 1))
        bound -= cost_of(criterion, rules.logs, stats, width)
    if rules.missing == LEARN_SIDE and scratch.missing[width] > 0:
        bound -= cost_of(criterion, rules.logs, scratch.missing, width)
    return bound < scratch.bar


@jitable
def scan_groups(
    rules: Rules, source: Source, node: Node, scratch: Scratch, lane: Ints, n_groups: int
) -> None:
    column = scratch.column
    if _is_hopeless(rules, node, scratch, n_groups):
        return
    if not source.unordered[column]:
        _scan_cuts(rules, source, node, scratch, n_groups)
        return
    start = source.level_start[column]
    if rules.multiway:
        _score_multiway(rules, node, scratch, n_groups, tail(node.level_branch, start))
    else:
        _scan_subsets(rules, node, scratch, lane, n_groups, tail(node.level_branch, start))
    node.candidates[column * CANDIDATE + N_LEVELS] = n_groups
    for group in range(n_groups):
        node.level_code[start + group] = int(scratch.group_value[group])
