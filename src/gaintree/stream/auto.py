"""Auto on a streamed table: a tree grown best first on most rows, and its size chosen on the rest."""

from dataclasses import replace

from gaintree.auto import size_by_holdout
from gaintree.fitted import SizeCurve
from gaintree.plan import Plan
from gaintree.stream.growth import grow_streamed, recount_streamed
from gaintree.stream.setup import Setup, take_census
from gaintree.stream.table.streamed import StreamedTable
from gaintree.tree import Tree

_HELD_SHARE, _ENOUGH_HELD = 0.2, 1_000_000
# Auto keeps far fewer. A limit is what keeps the tree of a noisy table from outgrowing memory.
_LEAVES_TRIED = 512


def learn_auto_streamed(table: StreamedTable, plan: Plan) -> tuple[Tree, SizeCurve | None]:
    recipe = plan.recipe
    most, held = table.hold_out(min(_HELD_SHARE, _ENOUGH_HELD / table.n_rows), recipe.random_state or 0)
    census, mean = take_census(most)
    leaves = plan.settings.max_leaf_nodes or max(round(_LEAVES_TRIED * recipe.effort), 2)
    grown = grow_streamed(
        Setup.of(most, replace(plan.settings, max_leaf_nodes=leaves), census), census.n_rows, mean
    )
    tree, curve = size_by_holdout(grown, recount_streamed(held, grown).stats, plan)
    return recount_streamed(table, tree), curve
