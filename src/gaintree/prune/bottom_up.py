"""The pass that several pruners share."""

import numpy as np

from gaintree.tree import Flags, Floats, Tree


def prune_bottom_up(
    tree: Tree, as_leaf: Floats, staying: Floats, margin: Floats | float
) -> tuple[Flags, Floats]:
    """Mark each split whose loss as a leaf is at most `margin` above that of its subtree, pruned first.

    `staying` is the loss that a node keeps for itself while it splits. Returns the marks, and the loss of
    each node's subtree.
    """
    as_subtree, pruned = staying.copy(), np.zeros(tree.n_nodes, np.bool_)
    bar = np.where(tree.is_leaf, -np.inf, as_leaf - margin)
    for tier in reversed(tree.tiers):
        pruned[tier] = bar[tier] <= as_subtree[tier]
        if tier.start:
            np.add.at(as_subtree, tree.parent[tier], np.where(pruned[tier], as_leaf[tier], as_subtree[tier]))
    return pruned & ~tree.is_leaf, as_subtree
