"""The worked steps: each node's calculation, then the pruning."""

from gaintree.render.steps.whole import Steps, steps

__all__ = ["Steps", "steps"]
