"""In-memory tables into the encoded columns that the kernels take."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property, lru_cache
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from gaintree.data.cells import Cells, CellTypeError, Coded, Numbers
from gaintree.data.dataset import Columns, Dataset
from gaintree.data.identifiers import is_identifier, named_like_identifier
from gaintree.data.levels import LevelFinder, as_coded, as_level, choose_levels
from gaintree.data.libraries import from_column
from gaintree.data.limits import MAX_COLUMNS, MAX_LEVELS
from gaintree.data.quantities import choose_floats, read_floats, settle
from gaintree.data.table import Table, as_table, no_such_column, positions_of, refuse_duplicates
from gaintree.data.target import known_target, new_target
from gaintree.errors import GaintreeError, GaintreeNote
from gaintree.schema import MISSING, UNSEEN, Column, Kind, LeftOut, Schema
from gaintree.threads import in_parallel, thread_count

Result = TypeVar("Result")

_ROWS_WORTH_THREADS = 20_000


def encode_training(
    X: Any,
    y: Any,
    *,
    regression: bool,
    sample_weight: Any = None,
    categorical_features: Any = None,
    keep: Any = (),
    ignore: Any = (),
    n_jobs: int | None = None,
) -> Dataset:
    """Decide each column's kind and levels, and encode the rows that have a target.

    `y` may be the name of one of X's columns. `categorical_features`, `keep` (row identifiers to use all
    the same) and `ignore` pick columns by name, by position or by a flag for each.
    """
    table, y, target_name = split_target(X, y)
    names = _training_names(table)
    target = new_target(y, table.n_rows, sample_weight, regression=regression, name=target_name)
    if isinstance(categorical_features, str) and categorical_features not in names:
        shorthands = {"from_dtype": (), "all": range(table.width)}
        categorical_features = shorthands.get(categorical_features, categorical_features)
    forced = positions_of(categorical_features, names, "categorical_features")
    kept, ignored = positions_of(keep, names, "keep"), positions_of(ignore, names, "ignore")
    named = table.names is not None

    plain = not (forced or ignored or target.rows is not None or (named and _has_identifier_name(names)))
    if table.matrix is not None and plain:
        schema = Schema(_numeric_columns(names), target.name, target.classes, (), named)
        return Dataset(schema, table.matrix, target.values, target.weight)

    def encode(position: int, cells: Cells) -> tuple[Column, NDArray[Any]] | None:
        name = names[position]
        if target.rows is not None:
            cells = cells.take(target.rows)
        if position not in kept and is_identifier(name, cells):
            return None
        return _new_column(name, as_coded(cells) if position in forced else settle(cells, name))

    wanted = [position for position in range(table.width) if position not in ignored]
    results = _each_column(encode, table, wanted, names, n_jobs)
    found = {position: result for position, result in zip(wanted, results, strict=True) if result}
    left_out = tuple(
        LeftOut(name, position, "ignored" if position in ignored else "identifier")
        for position, name in enumerate(names)
        if position not in found
    )
    _tell_left_out(left_out, any_remain=bool(found))
    columns, arrays = zip(*found.values(), strict=True)
    schema = Schema(columns, target.name, target.classes, left_out, named)
    return Dataset(schema, list(arrays), target.values, target.weight)


def split_target(X: Any, y: Any) -> tuple[Table, Any, str | None]:
    """The table, the target, and the target's name if `y` names one of the table's columns."""
    table = as_table(X)
    if not isinstance(y, str):
        return table, y, None
    if table.names is None:
        raise GaintreeError(
            f"The target is given as the name {y!r}, but X has no column names. Pass its values."
        )
    if y not in table.names:
        raise no_such_column(y, table.names, "is given as the target")
    refuse_duplicates(table.names, [y])
    position = table.names.index(y)
    return table.without(position), table.column(position), y


def _training_names(table: Table) -> tuple[str, ...]:
    if table.n_rows == 0:
        raise GaintreeError("The table has no rows, so there is nothing to learn from.")
    if table.width == 0:
        raise GaintreeError(
            f"X has 0 feature(s) (shape=({table.n_rows}, 0)) while a minimum of 1 is required. "
            "The table needs a column besides the target."
        )
    if table.width > MAX_COLUMNS:
        raise GaintreeError(
            f"The table has {table.width:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Check that each row is one case, or choose fewer columns."
        )
    if table.names is None:
        return _default_names(table.width)
    refuse_duplicates(table.names)
    return tuple(table.names)


@lru_cache(maxsize=4)
def _default_names(width: int) -> tuple[str, ...]:
    return tuple(f"x{number}" for number in range(1, width + 1))


@lru_cache(maxsize=4)
def _numeric_columns(names: tuple[str, ...]) -> tuple[Column, ...]:
    return tuple(map(Column, names))


def _has_identifier_name(names: Iterable[str]) -> bool:
    return any(map(named_like_identifier, names))


def _each_column(
    work: Callable[[int, Cells], Result],
    table: Table,
    positions: Sequence[int],
    names: Sequence[str],
    n_jobs: int | None,
) -> list[Result]:
    def run(job: tuple[int, Any]) -> Result:
        position, column = job
        try:
            cells = from_column(column)
        except CellTypeError as error:
            raise CellTypeError(f"The column {names[position]!r} cannot be used. {error}") from None
        return work(position, cells)

    # A frame is not safe to index from several threads, so its columns are fetched here.
    jobs = [(position, table.column(position)) for position in positions]
    if table.n_rows < _ROWS_WORTH_THREADS:
        return [run(job) for job in jobs]
    return in_parallel(run, jobs, thread_count(n_jobs))


def _new_column(name: str, cells: Cells) -> tuple[Column, NDArray[Any]]:
    if isinstance(cells, Numbers):
        kind, floats = choose_floats(cells, name)
        return Column(name, kind), floats
    if len(cells.values) > MAX_LEVELS + 1:
        raise GaintreeError(
            f"The column {name!r} has {len(cells.values):,} levels, and the limit is {MAX_LEVELS:,}. "
            "Group its values, or leave it out."
        )
    levels, codes = choose_levels(cells)
    return Column(name, Kind.ORDINAL if cells.ordered else Kind.CATEGORICAL, levels), codes


def _tell_left_out(left_out: Sequence[LeftOut], *, any_remain: bool) -> None:
    notes = [
        f"Left out {column.name!r}, which identifies rows. To use it, pass keep=[{column.name!r}] in Python "
        f"or --keep {column.name!r} on the command line."
        for column in left_out
        if column.reason == "identifier"
    ]
    if not any_remain:
        raise GaintreeError(" ".join(["No column is left to learn from.", *notes]))
    for note in notes:
        warnings.warn(note, GaintreeNote, stacklevel=3)


class RowEncoder:
    """Reads new rows by a fitted schema. Keep one to encode many small tables quickly.

    Only the columns at the indexes `used` are converted, if it is given; the others read as missing.
    """

    def __init__(self, schema: Schema, used: Iterable[int] | None = None) -> None:
        self.schema = schema
        self._used = range(len(schema.columns)) if used is None else sorted(used)
        self.coded = [index for index in self._used if schema.columns[index].has_levels]
        self._input_names = schema.input_names
        self._takes_matrix = not schema.left_out and all(
            column.kind is Kind.NUMERIC for column in schema.columns
        )

    @cached_property
    def _finders(self) -> dict[int, LevelFinder]:
        return {index: LevelFinder(self.schema.columns[index].levels) for index in self.coded}

    @cached_property
    def _positions_at_fit(self) -> list[int]:
        return self._positions(self._input_names)

    def encode(self, X: Any, n_jobs: int | None = None) -> tuple[Columns, int]:
        table = as_table(X)
        names = self._names_in(table)
        if table.matrix is not None and self._takes_matrix and names is self._input_names:
            return table.matrix, table.n_rows
        columns = self.schema.columns
        no_codes, no_floats = _blanks(table.n_rows)
        arrays = [no_codes if column.has_levels else no_floats for column in columns]
        positions = self._positions_at_fit if names is self._input_names else self._positions(names)
        if table.n_rows == 0:
            return arrays, 0
        index_at = {positions[index]: index for index in self._used}
        finders = self._finders

        def read(position: int, cells: Cells) -> None:
            index = index_at[position]
            column = columns[index]
            arrays[index] = (
                finders[index].codes(cells)
                if index in finders
                else read_floats(cells, column.kind, column.name)
            )

        _each_column(read, table, list(index_at), names, n_jobs)
        return arrays, table.n_rows

    def labelled(self, X: Any, y: Any, sample_weight: Any = None) -> Dataset:
        table, y, _ = split_target(X, y)
        columns, n_rows = self.encode(table)
        if n_rows == 0:
            raise GaintreeError("The table has no rows.")
        target = known_target(y, n_rows, sample_weight, self.schema)
        if target.rows is not None:
            columns = [column[target.rows] for column in columns]
        return Dataset(self.schema, columns, target.values, target.weight)

    def cell_reader(self, table: Table) -> Callable[[int, int], Any]:
        """From the index of a column with levels, and a row, to the cell as the table has it."""
        positions = self._positions(self._names_in(table))

        @cache
        def coded(index: int) -> Coded:
            return as_coded(from_column(table.column(positions[index])))

        def cell(index: int, row: int) -> Any:
            code = coded(index).codes[row]
            return None if code == MISSING else as_level(coded(index).values[code])

        return cell

    def _names_in(self, table: Table) -> list[str]:
        """The table's own names, or those at fit if its columns are taken by position."""
        if table.names == self._input_names or (table.n_rows == 0 and table.width == 0):
            return self._input_names
        if table.names is not None and self.schema.named:
            # pandas numbers the columns of a frame that has no names.
            numbered = all(name == str(position) for position, name in enumerate(table.names))
            if not numbered or self.schema.columns[0].name in table.names:
                return table.names
        if table.width != len(self._input_names):
            raise GaintreeError(
                f"X has {table.width} features, but this tree is expecting {len(self._input_names)} "
                "features as input. Pass the columns that it was fitted on, in the same order."
            )
        return self._input_names

    def _positions(self, names: Sequence[str]) -> list[int]:
        wanted = [column.name for column in self.schema.columns]
        refuse_duplicates(names, wanted)
        position_of = {name: position for position, name in enumerate(names)}
        for name in wanted:
            if name not in position_of:
                others = [other for other in names if other not in self._input_names]
                raise no_such_column(name, others or names, "the model was fitted on")
        return [position_of[name] for name in wanted]


@lru_cache(maxsize=2)
def _blanks(n_rows: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """Columns of missing codes and of missing numbers, which take no memory."""
    return np.broadcast_to(np.int32(MISSING), n_rows), np.broadcast_to(np.nan, n_rows)


def encode_rows(X: Any, schema: Schema, used: Iterable[int] | None = None) -> tuple[Columns, int]:
    """The schema's columns of X, found by name if both have names and by position otherwise."""
    return RowEncoder(schema, used).encode(X)


def encode_labelled(X: Any, y: Any, schema: Schema, sample_weight: Any = None) -> Dataset:
    """The rows that have a target, in a fitted model's terms. A class that it never saw is UNSEEN."""
    return RowEncoder(schema).labelled(X, y, sample_weight)


def encode_validation(validation: Any, schema: Schema) -> Dataset | None:
    """Rows given as a pair (X, y), or as one table that holds the target too."""
    if validation is None:
        return None
    if isinstance(validation, tuple) and len(validation) == 2:
        return encode_labelled(validation[0], validation[1], schema)
    if np.isscalar(validation) or not schema.named:
        raise GaintreeError("Give the validation rows as a pair: validation=(X_validation, y_validation).")
    return encode_labelled(validation, schema.target, schema)


def unseen_rows(
    columns: Columns, schema: Schema, among: Iterable[int] | None = None
) -> tuple[int, list[str]]:
    """How many encoded rows hold a level that the model never saw, and the columns where they do."""
    rows: Any = False
    names = []
    for index in range(len(schema.columns)) if among is None else among:
        if schema.columns[index].has_levels and (unseen := columns[index] == UNSEEN).any():
            rows = rows | unseen
            names.append(schema.columns[index].name)
    return int(np.count_nonzero(rows)) if names else 0, names
