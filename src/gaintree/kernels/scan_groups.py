"""The best split of a column whose rows are summed into groups, one for each value present.

These functions see only `scratch.groups`, `scratch.group_value` and `scratch.missing`, so the sums may
come from anywhere. Absolute error alone looks at rows again, through `scratch.slot_group`.
"""

import math

from gaintree.kernels.candidate import (
    finish_cut,
    is_hopeless,
    offer,
    send_missing_left,
    sizes_allow,
    split_cost,
)
from gaintree.kernels.criteria import (
    ABSOLUTE_ERROR,
    SQUARED_ERROR,
    cost_of,
    two_way_gain,
    weight_of,
    x_log_x,
)
from gaintree.kernels.jit import inlined, jitable, tail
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
def _weigh_and_offer(rules: Rules, node: Node, scratch: Scratch, low: float, high: float) -> int:
    """Score the split that `scratch.left` stands for: 0 if it is too lopsided, 2 if it is kept, else 1."""
    width, left = node.width, scratch.left
    left_rows, left_weight = int(left[width]), weight_of(rules.criterion, left, width)
    if not sizes_allow(rules, scratch, left_rows, left_weight, left[1]):
        return 0
    if rules.criterion == ABSOLUTE_ERROR:
        gain = scratch.gain_at[left_rows]
    else:
        gain = two_way_gain(rules.criterion, rules.logs, left, scratch.whole, width, scratch.whole_cost)
    return 2 if gain > scratch.bar and offer(node, scratch, gain, left_weight, low, high) else 1


@inlined
def _move_and_offer(
    rules: Rules, node: Node, scratch: Scratch, group: int, sign: float, low: float, high: float
) -> int:
    """Move a group to the left, or back, and do the same unless its drift rules the split out."""
    width, left = node.width, scratch.left
    stats = tail(scratch.groups, group * (width + 1))
    if width != 2 or node.every_column:
        for k in range(width + 1):
            left[k] += sign * stats[k]
    else:
        first, second = left[0] + sign * stats[0], left[1] + sign * stats[1]
        left[0], left[1], left[2] = first, second, left[2] + sign * stats[2]
        weight = first if rules.criterion >= SQUARED_ERROR else first + second
        drift = second - scratch.mean * weight
        if is_hopeless(
            scratch.drift_scale * drift * drift, weight * (scratch.whole_weight - weight), scratch.bar
        ):
            return 1
    return _weigh_and_offer(rules, node, scratch, low, high)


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
    for group in range(n_groups if best else 0):
        side[group] = best >> group & 1


@jitable
def _absolute_gains_in_order(node: Node, scratch: Scratch, n_groups: int) -> None:
    count = 0
    for i in range(n_groups):
        scratch.cursor[scratch.order[i]] = count
        count += int(scratch.groups[scratch.order[i] * 3 + 2])
    for slot in range(node.size):
        group = scratch.slot_group[slot]
        if group < n_groups:
            scratch.spill[scratch.cursor[group]] = slot
            scratch.cursor[group] += 1
    absolute_gains(node, scratch, count)


@jitable
def _try_in_order(rules: Rules, node: Node, scratch: Scratch, n_groups: int, by: int, side: Ints) -> None:
    """Sort the groups by statistic `by` over their weight, and try each prefix."""
    width, order, keys, groups = node.width, scratch.order, scratch.keys, scratch.groups
    # Keys are rounded to a fine grid, so that equal means tie in whatever order their rows were summed.
    grid, n_weights = 1e-11, width
    if rules.criterion >= SQUARED_ERROR:
        grid *= math.sqrt(node.cost / node.total_weight) + abs(node.totals[1] / node.total_weight)
        n_weights = 1
    for group in range(n_groups):
        stats = tail(groups, group * (width + 1))
        weight = stats[0] + stats[1] if n_weights == 2 else weight_of(rules.criterion, stats, n_weights)
        keys[group] = math.floor(min(max(stats[by] / max(weight * grid, 1e-300), -1e18), 1e18) + 0.5)
    sort_indices(keys, order, scratch.spare, n_groups)
    if rules.criterion == ABSOLUTE_ERROR:
        _absolute_gains_in_order(node, scratch, n_groups)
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
def _scan_subsets(rules: Rules, node: Node, scratch: Scratch, n_levels: int, side: Ints) -> None:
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
                _try_in_order(rules, node, scratch, n_groups, by, side)
    if node.candidates[scratch.column * CANDIDATE + GAIN] == -math.inf:
        return
    first_side = side[0]
    for group in range(n_groups):
        side[group] = 1 if side[group] != first_side else 0
    node.candidates[scratch.column * CANDIDATE + MISSING_SIDE] = side[n_groups - 1]


@jitable
def scan_groups(rules: Rules, source: Source, node: Node, scratch: Scratch, n_groups: int) -> None:
    column = scratch.column
    if not source.unordered[column]:
        _scan_cuts(rules, source, node, scratch, n_groups)
        return
    start = source.level_start[column]
    if rules.multiway:
        _score_multiway(rules, node, scratch, n_groups, tail(node.level_branch, start))
    else:
        _scan_subsets(rules, node, scratch, n_groups, tail(node.level_branch, start))
    if node.candidates[column * CANDIDATE + GAIN] > -math.inf:
        node.candidates[column * CANDIDATE + N_LEVELS] = n_groups
        for group in range(n_groups):
            node.level_code[start + group] = int(scratch.group_value[group])
