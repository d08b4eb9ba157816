"""The entry to the growth kernels: one step of one node, or every step of a subtree, depth first."""

from gaintree.kernels.jit import kernel
from gaintree.kernels.opening import open_node
from gaintree.kernels.partition import assign, move_lanes, place_children, record_split
from gaintree.kernels.search import choose, search
from gaintree.kernels.state import Arena, Grown, Node, Rules, Scratch, Source, Stack

# The steps, as bits, in the order in which a node goes through them.
OPEN, SEARCH, CHOOSE, ASSIGN, PLACE, MOVE = (1 << bit for bit in range(6))
EVERY_STEP = (1 << 6) - 1

# What `advance` returns, besides the reason for a leaf and the column that CHOOSE picked.
DONE, NO_ROOM, RECORDS_FULL = -100, -101, -102


@kernel
def advance(
    rules: Rules,
    source: Source,
    arena: Arena,
    node: Node,
    scratch: Scratch,
    stack: Stack,
    grown: Grown,
    steps: int,
    column: int,
    part: int,
    n_parts: int,
    budget: int,
) -> int:
    """Take a node through the given steps; with a budget of rows, go on with the next ones on the stack.

    One entry serves every step because each further entry would compile its own copy of them all.
    """
    most_levels = source.level_start[source.n_columns]
    while True:
        if steps & OPEN:
            if grown.count == grown.capacity or grown.level_count + most_levels > grown.level_capacity:
                return RECORDS_FULL
            column = open_node(rules, source, arena, node, scratch, stack, grown)
        if steps & SEARCH and column >= 0:
            search(rules, source, arena, node, scratch, part, n_parts)
        if steps & CHOOSE and column >= 0:
            column = choose(rules, source, node)
        if column >= 0:
            if steps & ASSIGN:
                assign(source, arena, node, scratch, column, record_split(rules, source, node, grown, column))
            if steps & PLACE and not place_children(rules, arena, node, scratch, stack, grown):
                return NO_ROOM
            if steps & MOVE:
                move_lanes(source, arena, node, scratch, part, n_parts)
        if budget == 0:
            return column
        budget -= node.size
        if budget <= 0 or stack.size == 0:
            return DONE
