"""Files read part by part in a fitted model's terms, and a table written part by part."""

import codecs
import tempfile
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

import polars as pl

from gaintree import progress
from gaintree.data.dataset import Dataset
from gaintree.data.limits import MAX_SHEET_ROWS
from gaintree.errors import GaintreeError
from gaintree.files.atomic import replacing
from gaintree.files.columns.dates import DateStyle
from gaintree.files.columns.kinds import ColumnReader
from gaintree.files.columns.numbers import NumberStyle
from gaintree.files.for_model import NewRows, read_inputs, read_labelled, read_new_rows
from gaintree.files.for_training import NoTargetError, Roles
from gaintree.files.options import ReadOptions
from gaintree.files.raw import RawTable
from gaintree.files.write import SEPARATORS, check_table_path, csv_pieces, is_ascii, write_table
from gaintree.fitted import Fitted
from gaintree.stream.answering import notes_summed
from gaintree.stream.memory import Budget
from gaintree.stream.parts import File, refuse_other_columns
from gaintree.stream.survey import naming

# A table's cells under their headings.
Headed = tuple[pl.DataFrame, list[str]]


def _held_to(table: RawTable, fitted: Fitted, options: ReadOptions) -> ReadOptions:
    """Options that read every part's dates and numbers as this one's are read, where it shows one way."""
    reader = ColumnReader(table, options, fitted.reading_habits)
    read_inputs(reader, fitted.tree.schema)
    orders = {
        style.order for style in reader.styles.values() if isinstance(style, DateStyle) and not style.iso
    }
    marks = {
        style.decimal
        for style in reader.styles.values()
        if isinstance(style, NumberStyle) and not style.whole
    }
    return replace(
        options,
        date_order=options.date_order or (orders.pop() if len(orders) == 1 else None),
        decimal=options.decimal or (marks.pop() if len(marks) == 1 else None),
    )


def _tables(
    files: Sequence[File], fitted: Fitted, options: ReadOptions, budget: Budget, doing: str
) -> Iterator[tuple[RawTable, ReadOptions]]:
    expected = [column.name for column in fitted.tree.schema.columns]
    first: tuple[str, list[str]] | None = None
    done, total = 0, sum(file.n_rows for file in files)
    with notes_summed() as end_chunk:
        for part in chain.from_iterable(file.parts(budget, smaller=2) for file in files):
            table = part.read(options, expected, as_typed=True)
            if done == 0:
                with naming(part.name):
                    options = _held_to(table, fitted, options)
            first = first or (part.name, table.cells.columns)
            refuse_other_columns(part.name, table.cells.columns, *first)
            yield replace(table, cells=table.cells[:, first[1]]), options
            end_chunk()
            done += table.cells.height
            progress.report(f"{doing}: {done:,} rows", done, max(done, total) + 1)


def new_rows_by_part(
    files: Sequence[File], fitted: Fitted, options: ReadOptions, budget: Budget
) -> Generator[NewRows]:
    for table, held in _tables(files, fitted, options, budget, "Predicting"):
        with naming(table.source):
            rows = read_new_rows(table, fitted.tree.schema, held, fitted.reading_habits)
        yield rows


def labelled_by_part(
    files: Sequence[File], fitted: Fitted, options: ReadOptions, roles: Roles, budget: Budget
) -> Generator[Dataset]:
    found = False
    for table, held in _tables(files, fitted, options, budget, "Scoring"):
        with suppress(NoTargetError), naming(table.source):
            if table.cells.height:
                yield read_labelled(table, fitted.tree.schema, held, fitted.reading_habits, roles)[0]
                found = True
    if not found:
        raise GaintreeError(
            f"No row of {files[0].name}{' or the other files' * (len(files) > 1)} has a target. "
            "Name its column with --target."
        )


def csv_of_parts(parts: Iterable[Headed], separator: str = ",") -> Iterator[str]:
    for position, (table, headings) in enumerate(parts):
        with progress.listening(None):
            pieces = list(islice(csv_pieces(table, headings, separator), position > 0, None))
        yield from pieces


def write_parts(parts: Iterator[Headed], path: str, plain_answers: bool) -> None:
    """Write the parts as one table, whole or not at all. `plain_answers` says that all classes are ASCII."""
    suffix, first = check_table_path(path), next(parts)
    headings, is_plain = first[1], plain_answers and is_ascii(*first)
    parts = chain([first], parts)
    del first
    if suffix == ".xlsx":
        tables = []
        for table, _ in parts:
            tables.append(table)
            if sum(map(len, tables)) >= MAX_SHEET_ROWS:
                raise GaintreeError(
                    f"The table has more than the {MAX_SHEET_ROWS - 1:,} rows that an Excel sheet holds. "
                    "Write it as .csv or .parquet."
                )
        write_table(pl.concat(tables, how="vertical_relaxed"), path, headings)
        return
    with replacing(path) as stream:
        if suffix != ".parquet":
            stream.write(b"" if is_plain else codecs.BOM_UTF8)
            for text in csv_of_parts(parts, SEPARATORS[suffix]):
                stream.write(text.encode())
            return
        # A column's type in the whole is known only once every part has been seen.
        with tempfile.TemporaryDirectory(prefix="gaintree-") as folder:
            scans = []
            for position, (table, _) in enumerate(parts):
                table.write_parquet(name := Path(folder, f"{position}.parquet"), compression="lz4")
                scans.append(pl.scan_parquet(name, glob=False))
            pl.concat(scans, how="vertical_relaxed", parallel=False).sink_parquet(stream)
