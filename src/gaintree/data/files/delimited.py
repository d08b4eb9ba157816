"""The cells of a CSV or TSV file.

Polars reads large, well-formed files. Python's `csv` reads the rest: it forgives stray quotes and old line
ends, and it can name the row that is wrong.
"""

import csv
from collections.abc import Collection
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl

from gaintree.data.files.layout import Layout, csv_reader, sniff_layout
from gaintree.data.files.numbers import CODE, TWO_WAY
from gaintree.data.files.options import ReadOptions, pick_columns
from gaintree.data.files.raw import RawTable, counted, empty_rows, note, numbered, without_rows
from gaintree.data.files.source import HEAD_BYTES, Source, decode
from gaintree.data.files.words import GAP_WORDS, GAPS, PADDING
from gaintree.errors import GaintreeError

_Cells = tuple[pl.DataFrame, pl.Series]  # and the rows' numbers


def read_delimited(
    source: Source, options: ReadOptions, expected: Collection[str] = (), as_typed: bool = False
) -> RawTable:
    """`as_typed` keeps every cell as text, and the rows whose cells are all empty."""
    is_large = len(source.head) == HEAD_BYTES
    if is_large and (head := utf8_head(source, options)):
        layout = sniff_layout(head, source.name, options, expected)
        if table := _read_quickly(source, head, layout, options, as_typed):
            return table
    text, encoding = decode(source.read(), options.encoding, source.name)
    head = _whole_lines(text)
    layout = sniff_layout(head, source.name, options, expected)
    if is_large and len(content := text.encode(errors="replace")) != len(source.read()):
        if table := _read_quickly(replace(source, content=content), head, layout, options, as_typed):
            return replace(table, form=encoding)
    cells, rows = _read_carefully(text, layout, source.name, as_typed)
    return RawTable(source.name, encoding, cells, rows, layout.header, layout.separator, layout.gaps)


def utf8_head(source: Source, options: ReadOptions) -> str | None:
    """The first whole lines of a file that starts as UTF-8 and has several of them there."""
    if options.encoding is not None and options.encoding.lower().replace("-", "") != "utf8":
        return None
    try:
        head = source.head[: source.head.rfind(b"\n") + 1].decode("utf-8-sig")
    except UnicodeError:
        return None
    return head if head.count("\n") > 2 else None


def _whole_lines(text: str) -> str:
    end = HEAD_BYTES
    for _ in range(3):  # one row of a very wide table can be longer than the head
        end = text.find("\n", end) + 1 or len(text)
    return text[:end]


def scan_cells(
    content: Path | bytes,
    layout: Layout,
    types: dict[str, pl.DataType] | None = None,
    null_values: dict[str, str] | None = None,
) -> pl.LazyFrame:
    """The rows of UTF-8 text with this layout, as text but for the columns in `types`."""
    return pl.scan_csv(
        content,
        has_header=False,
        separator=layout.separator,
        skip_lines=layout.lines_above,
        schema={name: (types or {}).get(name, pl.String()) for name in layout.header.names},
        null_values=null_values or None,
        missing_columns="insert",
        glob=False,
    )


def _read_quickly(
    source: Source, head: str, layout: Layout, options: ReadOptions, as_typed: bool
) -> RawTable | None:
    if layout.spaced or not layout.separator.isascii() or head.count("\r") > head.count("\r\n"):
        return None
    types, null_values = ({}, {}) if as_typed else plain_numbers(head, layout, options)
    if pl.Int64 in types.values() and _has_leading_zeros(source.content, layout.separator):
        # Such a column may turn out to hold codes, and 007 must not be parsed as 7.
        types = {name: dtype for name, dtype in types.items() if dtype != pl.Int64}
    for attempt in [types, {}] if types else [{}]:
        try:
            gaps = {name: word for name, word in null_values.items() if name in attempt}
            cells = scan_cells(source.content, layout, attempt, gaps).collect()
        except pl.exceptions.PolarsError:
            continue
        rows = numbered(layout.header.start + 1, cells.height)
        empty = empty_rows(cells)
        if as_typed and len(empty):
            return None  # Polars cannot tell a blank line from a row of missing values
        table = RawTable(source.name, "UTF-8", cells, rows, layout.header, layout.separator, layout.gaps)
        return without_rows(table, empty)
    return None


def plain_numbers(
    head: str, layout: Layout, options: ReadOptions
) -> tuple[dict[str, pl.DataType], dict[str, str]]:
    """The columns that hold only bare numbers in the head, and the word for a gap in those that have one."""
    try:
        cells = scan_cells(head.encode(), layout).collect()
    except pl.exceptions.PolarsError:
        return {}, {}
    declared = pick_columns(options.categorical, cells.columns, "--categorical")
    gap_words = {*GAPS, *GAP_WORDS, *map(str.lower, options.na_values)}
    types: dict[str, pl.DataType] = {}
    null_values = {}
    for name in set(cells.columns).difference(declared):
        column = cells[name].alias("").drop_nulls()
        is_word = column.cast(pl.Float64, strict=False).is_null()
        if is_word.any():
            column = column.str.strip_chars_start(" ")  # as Polars does in a column of numbers
            is_word = column.cast(pl.Float64, strict=False).is_null()
            words = cells[name].drop_nulls().filter(is_word).unique()
            if len(words) > 1 or not {word.strip().lower() for word in words} <= gap_words:
                continue
            null_values.update({name: word for word in words})
            column = column.filter(~is_word)
        if column.is_empty():
            continue
        if not column.cast(pl.Int64, strict=False).has_nulls():
            if not column.str.contains(CODE).any():
                types[name] = pl.Int64()
        elif options.decimal != ",":
            points = column.filter(column.str.contains(r"\d[.eE]|\.\d"))
            if len(points) and (layout.separator == "," or not points.str.contains(TWO_WAY).all()):
                types[name] = pl.Float64()
    return types, null_values


def _has_leading_zeros(content: Path | bytes, separator: str) -> bool:
    """Whether any cell might start with a zero and another digit."""
    data = np.memmap(content, mode="r") if isinstance(content, Path) else np.frombuffer(content, np.uint8)
    data = np.asarray(data)
    for start in range(0, len(data), HEAD_BYTES):
        block = data[start : start + HEAD_BYTES + 2]
        before = block[:-2]
        starts_cell = (before <= ord('"')) | (before == ord(separator))
        if (starts_cell & (block[1:-1] == ord("0")) & (block[2:] - np.uint8(ord("0")) < 10)).any():
            return True
    return False


def _records(text: str, layout: Layout, source: str) -> list[list[str]]:
    try:
        return list(csv_reader(text, layout.separator, layout.spaced, strict=True))
    except csv.Error:
        pass
    # A quote is out of place. That is harmless unless it swallows a line end.
    records = list(csv_reader(text + "\n", layout.separator, layout.spaced))
    for number, record in enumerate(records, 1):
        if any("\n" in cell or "\r" in cell for cell in record):
            raise GaintreeError(
                f"In {source}, a quotation mark in row {number} or after it is not closed. "
                'Close it, or write a quotation mark inside a cell twice: "5"" pipe".'
            )
    return records


def _read_carefully(text: str, layout: Layout, source: str, as_typed: bool) -> _Cells:
    start, width = layout.header.start, len(layout.header.names)
    records = _records(text.removesuffix("\x1a"), layout, source)
    kept: dict[int, list[str]] = {}
    short, empty_run = [], []
    for number, record in enumerate(islice(records, start, None), start + 1):
        if not any(cell.strip(PADDING) for cell in record):
            if not as_typed or (width > 1 and len(record) < 2):
                continue
            empty_run.append(number)
        else:
            empty_run = []
            if any(cell.strip(PADDING) for cell in record[width:]):
                raise GaintreeError(
                    f"In {source}, row {number} has {len(record)} cells where the table has "
                    f"{counted(width, 'column')}. Put quotation marks around a cell that holds "
                    f"{layout.separator!r}, or name the separator with --sep."
                )
            if 1 < len(record) < width and any(layout.header.headings[len(record) :]):
                short.append(number)
        kept[number] = record if len(record) == width else (record + [""] * width)[:width]
    # Spreadsheets pad a table with runs of bare separators, and editors with blank lines.
    if len(empty_run) < len(kept):
        for number in empty_run:
            if (len(empty_run) > 1) if width > 1 else not records[number - 1]:
                del kept[number]
    if short:
        note(
            f"{source} has {counted(len(short), 'row')} with too few cells, first row {short[0]}. "
            "The last columns are taken as missing there."
        )
    columns = zip(*kept.values(), strict=True) if kept else [()] * width
    cells = {
        name: pl.Series(name, [cell or None for cell in column], pl.String)
        for name, column in zip(layout.header.names, columns, strict=True)
    }
    return pl.DataFrame(cells), pl.Series(list(kept), dtype=pl.UInt32)
