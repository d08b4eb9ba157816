"""A table that has been read once into chunks, and the passes that can be made over it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from gaintree import progress
from gaintree.data.cells import SECONDS_A_DAY
from gaintree.data.dataset import Dataset
from gaintree.data.limits import MAX_CLASSES
from gaintree.data.notes import note
from gaintree.data.target import new_target
from gaintree.errors import GaintreeError
from gaintree.kernels import feed, judge, tally  # noqa: F401  (kernels that are known are compiled together)
from gaintree.schema import Column, Kind, LeftOut, Level, Schema
from gaintree.stream.chunks import Binned, Coding, bin_chunk, bin_edges, dataset_of
from gaintree.stream.runner import Result, Runner, Tick
from gaintree.stream.survey import Raw, Survey, Wanted, many_classes, merge_surveys, scan_chunk, survey_of
from gaintree.tree import Floats, Offsets


def head_rows(n_columns: int) -> int:
    """How many of a table's first rows tell its row identifiers, and the kinds of a text file's columns."""
    return max(1000, min(100_000, 4_000_000 // max(n_columns, 1)))


def ticker(doing: str, sizes: Sequence[int], total: int | None = None) -> Tick:
    """Reports the rows of the tasks that have ended."""
    done, total = 0, sum(sizes) if total is None else total

    def tick(position: int) -> None:
        nonlocal done
        done += sizes[position]
        progress.report(f"{doing}: {done:,} of {total:,} rows", done, total + 1)

    return tick


@dataclass(frozen=True, eq=False)
class Scanned:
    """The chunks as first read, before the schema is fixed."""

    runner: Runner
    wanted: Wanted
    raws: list[Any]
    survey: Survey


def scan(runner: Runner, chunks: Iterable[tuple[str, Any]], wanted: Wanted, tick: Tick) -> Scanned:
    """Read each chunk once. A chunk is its name for messages, and a frame or a function that gives one."""
    raws = runner.keep(scan_chunk, chunks, wanted, tick)
    survey = runner.total(survey_of, merge_surveys, [(raw,) for raw in raws], None, None)
    if not sum(survey.sizes):
        raise GaintreeError(
            f"The target {wanted.target!r} is missing in every row. Check that it is the right column."
        )
    return Scanned(runner, wanted, raws, survey)


@dataclass(frozen=True, eq=False)
class StreamedTable:
    runner: Runner
    schema: Schema
    chunks: list[tuple[Any, Any, Any]]  # handles on a `Raw`, a `Binned`, and the weights or None
    sizes: list[int]
    unit: bool  # every row's weight is 1, or 0
    has_gaps: bool
    n_bins: Offsets
    low: Floats  # [column, bin]: the least and the greatest of a numeric column's values in each bin
    high: Floats
    extent: Floats  # [column or target, (least, greatest)] of the finite values
    label_dtype: np.dtype[Any] | None

    @property
    def n_rows(self) -> int:
        return sum(self.sizes)

    @property
    def steps(self) -> float:
        """The work of a fit, for choosing between plain Python and compiled code."""
        return _steps(self.n_rows, self.schema)

    @cached_property
    def bare_schema(self) -> Schema:
        """The schema with a range for each list of levels, which would be sent out with every pass."""
        columns: Any = [("", column.kind, range(len(column.levels))) for column in self.schema.columns]
        return replace(self.schema, columns=tuple(Column(*column) for column in columns))

    def total(
        self,
        doing: str,
        work: Callable[[Any, Dataset], Result],
        merge: Callable[..., Any],
        shared: Any,
    ) -> Result:
        """`work(shared, chunk)` for every chunk, merged in order."""
        job = self.bare_schema, work, shared
        return self.runner.total(_on_dataset, merge, self.chunks, job, ticker(doing, self.sizes))

    def hold_out(self, share: float, seed: int) -> tuple["StreamedTable", "StreamedTable"]:
        """The table without a share of its rows, and those rows, which are drawn by their place in it."""
        firsts = np.cumsum([0, *self.sizes]).tolist()
        inputs = [(weight, *firsts[at : at + 2]) for at, (_, _, weight) in enumerate(self.chunks)]

        def part(held: bool) -> "StreamedTable":
            weights = self.runner.keep(_weights_of_part, inputs, (share, seed, held), None)
            return replace(
                self,
                chunks=[(*chunk[:2], weight) for chunk, weight in zip(self.chunks, weights, strict=True)],
            )

        return part(False), part(True)

    def on_all_rows(self, work: Callable[[Any, Dataset], Result], shared: Any) -> Result:
        """`work(shared, rows)` as one task that has all the rows in memory."""
        ticks = ticker("Collecting", self.sizes), ticker("Learning", [self.n_rows])
        job = self.bare_schema, _as_list, None
        return self.runner.shuffle(
            _on_dataset, _on_joined, self.chunks, job, [(self.schema, work, shared)], ticks
        )[0]

    def collect(self) -> Dataset:
        """All the rows, in memory."""
        return join_datasets(self.schema, self.total("Collecting", _as_list, list.__add__, None))


def _steps(n_rows: int, schema: Schema) -> float:
    return 30.0 * n_rows * len(schema.columns)


def _on_dataset(
    job: tuple[Schema, Callable[..., Result], Any], raw: Raw, binned: Binned, weight: Floats | None
) -> Result:
    schema, work, shared = job
    return work(shared, dataset_of(schema, raw, binned, weight))


def _on_joined(_: Any, order: tuple[Schema, Callable[..., Result], Any], parts: list[Dataset]) -> Result:
    schema, work, shared = order
    rows = join_datasets(schema, parts)
    parts.clear()
    return work(shared, rows)


def _as_list(_: None, chunk: Dataset) -> list[Dataset]:
    return [chunk.take(np.arange(chunk.n_rows))]


def join_datasets(schema: Schema, parts: Sequence[Dataset]) -> Dataset:
    weights = [part.weight for part in parts if part.weight is not None]
    return Dataset(
        schema,
        [np.concatenate(pieces) for pieces in zip(*(part.columns for part in parts), strict=True)],
        np.concatenate([part.target for part in parts]),
        np.concatenate(weights) if weights else None,
    )


def _weights_of_part(job: tuple[float, int, bool], weight: Floats | None, start: int, stop: int) -> Floats:
    share, seed, held = job
    # One stream of draws serves the whole table, so the choice does not depend on where chunks end.
    draws = np.random.Generator(np.random.PCG64(seed).advance(start)).random(stop - start)
    return ((draws < share) == held) * (1.0 if weight is None else weight)


def _weight_of(_: None, raw: Raw) -> Floats | None:
    return raw.weight


def _bin_ranges(_: None, binned: Binned) -> tuple[Floats, Floats]:
    return binned.low.copy(), binned.high.copy()


def _widest(first: tuple[Floats, Floats], second: tuple[Floats, Floats]) -> tuple[Floats, Floats]:
    return np.minimum(first[0], second[0]), np.maximum(first[1], second[1])


def _classes(wanted: Wanted, survey: Survey) -> tuple[Level, ...] | None:
    if wanted.regression:
        return None
    occurring = [level for level, count in survey.columns[wanted.target].counts.items() if count]
    if len(occurring) > MAX_CLASSES:
        raise many_classes(wanted.target)
    labels = np.array(occurring, object)
    return new_target(labels, len(labels), None, regression=False, name=wanted.target).classes


def settle_table(
    scanned: Scanned, left_out: Sequence[LeftOut], respelt: Mapping[str, Mapping[Level, Level]] | None = None
) -> StreamedTable:
    """Fix the schema, and code and bin the chunks. `respelt` has, by column, levels to read as others."""
    runner, wanted, survey, respelt = scanned.runner, scanned.wanted, scanned.survey, respelt or {}
    if count := survey.n_without_target:
        note(f"Left out {count:,} row{'s' * (count > 1)} with no value for the target {wanted.target!r}.")
    for name, spellings in respelt.items():
        for level in spellings:
            del survey.columns[name].counts[level]
    unused, everything = {column.name for column in left_out}, [*wanted.features, wanted.target]
    places = [place for place, name in enumerate(everything) if name not in unused]
    if len(places) < 2:
        raise GaintreeError("No column is left to learn from.")
    seen = [survey.columns[everything[place]] for place in places]
    columns = tuple(each.column(everything[place]) for each, place in zip(seen[:-1], places, strict=False))
    schema = Schema(columns, wanted.target, _classes(wanted, survey), tuple(left_out))

    units = np.array([SECONDS_A_DAY if each.kind is Kind.DATE else 1 for each in seen])
    edges, n_bins = np.full((len(columns), tally.BYTE_VALUES), np.nan), np.empty(len(columns), np.int64)
    for index, column in enumerate(columns):
        own = bin_edges(seen[index].sample / units[index])
        edges[index, : len(own)] = own
        n_bins[index] = len(column.levels) + 1 if column.has_levels else len(own) + 2
    steps = _steps(sum(survey.sizes), schema)
    tally.bin_numbers.ready(steps)  # here, where the listener hears of any wait for the compiler
    coding = Coding(schema, places, [respelt.get(name, {}) for name in everything], edges, n_bins, steps)
    sizes = [size for size in survey.sizes if size]
    raws = [(raw,) for raw, size in zip(scanned.raws, survey.sizes, strict=True) if size]
    binned = runner.keep(bin_chunk, raws, coding, ticker("Binning", sizes))
    low, high = runner.total(_bin_ranges, _widest, [(each,) for each in binned], None, None)
    weights = [None] * len(raws) if wanted.weight is None else runner.keep(_weight_of, raws, None, None)
    return StreamedTable(
        runner,
        schema,
        [(raw, *rest) for (raw,), *rest in zip(raws, binned, weights, strict=True)],
        sizes,
        wanted.weight is None,
        any(each.n_known < sum(sizes) for each in seen),
        n_bins,
        low,
        high,
        np.array([(each.least, each.most) for each in seen]) / units[:, None],
        survey.label_dtype,
    )
