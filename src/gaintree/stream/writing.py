"""A table written part by part."""

import codecs
import tempfile
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

import polars as pl

from gaintree import progress
from gaintree.data.limits import MAX_SHEET_ROWS
from gaintree.errors import GaintreeError
from gaintree.files.atomic import replacing
from gaintree.files.write import SEPARATORS, check_table_path, csv_pieces, is_ascii, write_table

# A table's cells under their headings.
Headed = tuple[pl.DataFrame, list[str]]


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
