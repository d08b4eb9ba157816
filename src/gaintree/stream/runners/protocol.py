"""What a pass asks of the place where its tasks run.

A task is a pure function of one chunk's inputs and of what all the chunks share. Results are merged in an
order that is fixed beforehand, so sums do not depend on which task ends first.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Protocol, TypeVar

from gaintree.stream.runners.memory import Budget

Result = TypeVar("Result")
# For each task, its own arguments. What `keep` returned stands for the value kept.
Inputs = Iterable[tuple[Any, ...]]
# Told the position of each task that has ended.
Tick = Callable[[int], None]


class Runner(Protocol):
    budget: Budget
    threads: int  # tasks that share one budget at a time
    is_local: bool

    def keep(self, work: Callable[..., Any], inputs: Inputs, shared: Any, tick: Tick | None) -> list[Any]:
        """Handles on each `work(shared, *own)`, which lasts as long as its handle."""

    def total(
        self,
        work: Callable[..., Result],
        merge: Callable[[Result, Result], Result],
        inputs: Inputs,
        shared: Any,
        tick: Tick | None,
    ) -> Result:
        """Every `work(shared, *own)`, merged in order. `merge` must leave its arguments as they are."""

    def shuffle(
        self,
        deal: Callable[..., list[Any]],
        finish: Callable[..., Result],
        inputs: Inputs,
        shared: Any,
        orders: Sequence[Any],
        ticks: tuple[Tick, Tick],
    ) -> list[Result]:
        """`finish(shared, order, shares)` for each order; `deal(shared, *own)` gives a share for each."""
