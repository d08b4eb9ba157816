"""One thread's working memory for growth, and the steps of a node as methods."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gaintree.grow.archive import Archive, archive_for_nodes
from gaintree.grow.preparation import MOST_BINS, new_arena
from gaintree.grow.thresholds import thresholds_for
from gaintree.kernels import growth, layout
from gaintree.kernels.criteria import ABSOLUTE_ERROR
from gaintree.kernels.groups import GROUP
from gaintree.kernels.histogram import MORE_LINES
from gaintree.kernels.jit import room
from gaintree.kernels.state import (
    CANDIDATE,
    COLUMN,
    ENTRY,
    HIGH,
    LOW,
    SPREAD_ROWS,
    USE_SURROGATES,
    Arena,
    Node,
    Rules,
    Scratch,
    Source,
    Stack,
)
from gaintree.kernels.subsets import N_SUBSETS, ORDERING_CLASSES
from gaintree.kernels.surrogates import MOST_SURROGATES
from gaintree.schema import Column
from gaintree.threads import in_parallel, in_shares
from gaintree.tree import SPREAD, Floats

_HISTOGRAM_FLOATS = 1 << 15
_SPARE_SLOTS = 1 << 16


class Pending(NamedTuple):
    """A node that waits to be opened."""

    parent: int
    branch: int
    start: int
    size: int
    depth: int
    arena: Arena
    limit: int  # where its room in the arena ends


# A node whose rows are copied only when its turn comes.
Task = Pending | Callable[[], Pending]


@dataclass(eq=False)
class Job:
    """What the threads that grow one tree share."""

    source: Source
    rules: Rules
    n_rows: int
    steps: float  # an estimate of the work, for choosing between plain Python and compiled code
    columns: tuple[Column, ...] = ()  # for the thresholds of surrogates

    def __post_init__(self) -> None:
        self.advance, self._steps_done = growth.advance.ready(self.steps), 0.0
        self.nodes = archive_for_nodes(self.rules, self.source.weighted)
        self.surrogates = Archive([]) if self.rules.missing == USE_SURROGATES else None
        self.spreads = self.rules.missing == SPREAD_ROWS and bool(self.source.has_missing.any())
        starts = self.source.level_start
        self.most_levels = int((starts[1:] - starts[:-1]).max()) if starts[-1] else 0
        self.most_codes = self.most_levels and int(self.source.n_levels.max())

    def count_slots(self, n_slots: int) -> None:
        """Note work done in plain Python. A tree much deeper than foreseen may be worth compiling for."""
        steps = n_slots * (self.source.n_columns / 2 + 1)
        self._steps_done += steps
        if self._steps_done > 2 * self.steps:
            self.advance = growth.advance.ready(steps)

    def select(
        self,
        parent: Pending,
        slots: NDArray[Any],
        fractions: Floats | None = None,
        threads: int = 1,
        lanes: bool = True,
    ) -> Pending:
        """A copy of some of a node's slots, in an arena of its own."""
        source, old, size = self.source, parent.arena, len(slots)
        # A spread row takes a slot in every child.
        spare = min(size * max(self.most_levels, 2) + 64, _SPARE_SLOTS)
        limit = size + (spare if self.spreads else 0)
        new = new_arena(source.n_lanes * lanes, limit + 1, self.spreads or fractions is not None)
        rows = new.row[:size] = old.row[parent.start :][slots]
        if new.fractional:
            new.fraction[:size] = 1.0 if fractions is None else fractions
        if source.n_lanes and lanes:
            destination = np.full(parent.size, -1, np.int32)
            flags = source.label[rows] != source.label[rows[0]] if self.rules.n_classes else False
            destination[slots] = np.arange(0, 2 * size, 2, dtype=np.int32) + flags
            selection = layout.Selection(start=parent.start, size=parent.size, destination=destination)
            copy = layout.select_lanes.ready(parent.size * source.n_lanes / 4)
            in_shares(partial(copy, old, new, selection), source.n_lanes, threads)
        return parent._replace(start=0, size=size, arena=new, limit=limit)


def new_node(job: Job) -> Node:
    source, size, width = job.source, job.n_rows, max(job.rules.n_classes, 2)
    n_levels, n_children = int(source.level_start[-1]), max(job.most_levels, 2)
    return Node(  # type: ignore[call-arg]
        totals=room(width),
        local_class=room(width),
        label=room(size),
        weight=room(size),
        value=room(0 if job.rules.n_classes else size),
        branch=room(size),
        destination=room(size),
        ranked=room(size * (job.rules.criterion == ABSOLUTE_ERROR)),
        every_column=job.rules.by_ratio or job.rules.c45,
        allowed=np.ones(source.n_columns, np.bool_),
        candidates=np.zeros((source.n_columns, CANDIDATE)),
        level_code=room(n_levels),
        level_branch=room(n_levels),
        child_size=room(n_children),
        child_start=room(n_children),
        child_share=room(n_children),
        child_label=room(n_children),
    )


def new_scratch(job: Job, tracing: bool = False) -> Scratch:
    source, size, stride = job.source, job.n_rows, max(job.rules.n_classes, 2) + 1
    absolute = job.rules.criterion == ABSOLUTE_ERROR
    n_groups, n_codes = max(job.most_levels, MOST_BINS) + 2, max(job.most_codes, MOST_BINS) + 1
    n_keys = max(n_groups, size) if absolute else n_groups
    n_lines = stride - 1 + MORE_LINES
    histogram_size = min(
        source.bin_start.item(-1) * n_lines, max(_HISTOGRAM_FLOATS, (MOST_BINS + 1) * n_lines)
    )
    many_classes = job.rules.n_classes > 2
    n_entries = (size + stride) * many_classes
    # A lane's block table never holds more numbers than the lane has rows.
    table_size = max(size + 2 * stride, (ORDERING_CLASSES + 1) * n_groups * many_classes)
    return Scratch(  # type: ignore[call-arg]
        whole=room(stride),
        left=room(stride),
        missing=room(stride),
        groups=room(GROUP * n_groups),
        entry_start=np.zeros(n_groups + 1, np.int32),
        entry_class=room(n_entries),
        entry_weight=room(n_entries),
        class_turn=room(stride),
        subsets=room(3 * N_SUBSETS * many_classes),
        listed=room(n_groups),
        table_size=table_size,
        table=room(table_size),
        group_value=room(n_groups),
        slot_group=room(size),
        group_of_code=np.zeros(n_codes, np.int32),
        keys=room(n_keys),
        order=room(n_keys),
        spare=room(n_keys),
        histogram_size=histogram_size,
        histogram=room(histogram_size),
        bound=room(source.n_binned),
        branch_of_code=room(n_codes),
        cursor=room(max(n_groups, source.n_binned)),
        spill=room(size + 1),
        spill_fraction=room(size),
        gain_at=room((size + 1) * absolute),
        fenwick=room((2 * size + 2) * absolute),
        votes=room(size * (job.surrogates is not None)),
        tracing=tracing,
        trace=room(2 * size * source.n_columns * 5 * tracing),
    )


class Bench:
    def __init__(self, job: Job, scratch: Scratch | None = None) -> None:
        self.job, self.node, self.scratch = job, new_node(job), scratch or new_scratch(job)
        capacity = min(job.n_rows, 1 << 14) + job.most_levels + 2
        self.stack = Stack(
            size=0, slots_taken=0, capacity=capacity, limit=0, entries=np.empty((capacity, ENTRY), np.int64)
        )
        self._scratches = [self.scratch]
        self.grown = self._surrogates = job.nodes.new_batch(job.n_rows, job.most_levels)
        if job.surrogates:
            self._surrogates = job.surrogates.new_batch(job.n_rows, MOST_SURROGATES * job.most_levels)

    def load(self, task: Task) -> Pending:
        """Make a node the only one on the stack."""
        pending = task if isinstance(task, Pending) else task()
        self.arena, self.stack.limit, self.stack.size = pending.arena, pending.limit, 1
        self.stack.entries[0] = pending.parent, pending.branch, pending.start, pending.size, pending.depth
        return pending

    def run(self, steps: int, column: int = 0, budget: int = 0, part: int = 0, n_parts: int = 1) -> int:
        job = self.job
        while True:
            work = job.rules, job.source, self.arena, self.node, self._scratches[part], self.stack
            outcome = job.advance(*work, self.grown, self._surrogates, steps, column, part, n_parts, budget)
            if job.advance is not growth.advance.compiled:
                job.count_slots(self.stack.slots_taken)
                self.stack.slots_taken = 0
            if outcome == growth.NEEDS_THRESHOLDS:
                self._place_surrogate_thresholds()
                steps, column, budget = steps & (growth.STAND_IN | growth.PLACE | growth.MOVE), 0, 0
            elif outcome == growth.RECORDS_FULL:
                job.nodes.file(self.grown)
                if job.surrogates:
                    job.surrogates.file(self._surrogates)
            else:
                return outcome

    def _place_surrogate_thresholds(self) -> None:
        found, best = self._surrogates, self.node.candidates
        columns = found.table[found.count - self.node.n_surrogates : found.count, COLUMN].astype(np.intp)
        cuts = columns[~self.job.source.unordered[columns]]
        best[cuts, LOW] = best[cuts, HIGH] = thresholds_for(
            self.job.columns, cuts, best[cuts, LOW], best[cuts, HIGH]
        )

    def run_shared(self, step: int, threads: int) -> None:
        """Take the open node through SEARCH or MOVE, with the columns shared among threads."""
        self._scratches += [new_scratch(self.job) for _ in range(len(self._scratches), threads)]
        in_parallel(lambda part: self.run(step, part=part, n_parts=threads), range(threads), threads)

    def twin(self, index: int) -> "Bench":
        """A bench for another thread, which takes over the scratch space that the thread has used here."""
        return Bench(self.job, scratch=self._scratches[index] if index < len(self._scratches) else None)

    def forget(self) -> None:
        """Drop the record of the open node, which has not been split."""
        self.grown.count -= 1

    @property
    def record(self) -> Floats:
        return self.grown.table[self.node.record]

    @property
    def opened(self) -> Pending:
        """The open node, as the parent of its children."""
        node = self.node
        return Pending(
            self.grown.first_id + node.record, 0, node.start, node.size, node.depth + 1, self.arena, 0
        )

    def hand_over(self, count: int) -> list[Task]:
        """Take nodes from the bottom of the stack, where the large ones are."""
        stack = self.stack
        tasks: list[Task] = [
            Pending(parent, branch, start, size, depth, self.arena, start + size)
            for parent, branch, start, size, depth in stack.entries[:count].tolist()
        ]
        stack.entries[: stack.size - count] = stack.entries[count : stack.size]
        stack.size -= count
        return tasks

    def children_elsewhere(self) -> list[Task]:
        """The children of a node that had no room for them. Each is copied out when its turn comes."""
        node, parent = self.node, self.opened
        self.stack.limit = node.start  # the parent's slots must last until then
        branch, shares = node.branch[: node.size], node.child_share[: node.n_children].copy()
        order = np.argsort(branch.astype(np.int16) if node.n_children < 1 << 15 else branch, kind="stable")
        firsts = np.searchsorted(branch[order], np.arange(SPREAD, node.n_children + 1))
        spread = order[firsts[0] : firsts[1]]

        def child(index: int) -> Pending:
            known = order[firsts[index + 1] : firsts[index + 2]]
            slots, fractions = np.concatenate([known, spread]), None
            if parent.arena.fractional or len(spread):
                fractions = (
                    parent.arena.fraction[parent.start :][slots]
                    if parent.arena.fractional
                    else np.ones(len(slots))
                )
                fractions[len(known) :] = np.maximum(fractions[len(known) :] * shares[index], 1e-150)
            return self.job.select(parent._replace(branch=index), slots, fractions)

        return [partial(child, index) for index in range(node.n_children)]
