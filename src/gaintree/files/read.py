"""Files as tables."""

import os
import re
from collections.abc import Collection, Iterable, Sequence

import polars as pl

from gaintree.data.notes import note
from gaintree.errors import GaintreeError
from gaintree.files.columns.kinds import ColumnReader
from gaintree.files.columns.words import tidy_name
from gaintree.files.formats.delimited import read_delimited
from gaintree.files.formats.margins import without_margins
from gaintree.files.formats.source import Source, open_source
from gaintree.files.formats.typed import read_arff, read_json, read_parquet
from gaintree.files.options import ReadOptions, pick_columns
from gaintree.files.raw import RawTable, listed

FilePath = str | os.PathLike[str]
Picks = str | int | Iterable[str | int]

NOT_A_NUMBER = "Correct it, or name it in --na-values if it marks a missing value."


def read_table(
    path: FilePath,
    *,
    encoding: str | None = None,
    sep: str | None = None,
    header: bool | None = None,
    sheet: str | int | None = None,
    na_values: str | float | Iterable[str | float] = (),
    decimal: str | None = None,
    date_order: str | None = None,
    ignore: Picks = (),
    categorical: Picks = (),
    numeric: Picks = (),
) -> pl.DataFrame:
    """Read a table from a file, with each column typed as numbers, dates or text.

    Parameters
    ----------
    path : str or path
        A CSV, TSV, xlsx, xls, Parquet, JSON Lines or ARFF file, compressed or not. `"-"` is standard input.
    encoding : str, optional
        Needed only if the text is not UTF-8, UTF-16, GBK or Windows-1252.
    sep : str, optional
        The character between cells.
    header : bool, optional
        False if no row names the columns, which are then `x1`, `x2`, ... True if one does although it
        looks like data.
    sheet : str or int, optional
        A workbook's sheet, by name or by position from 1. The default is the first that holds a table.
    na_values : str, number or list of them
        Further cells that mean a missing value.
    decimal : {".", ","}, optional
        The decimal mark, for files in which `1,234` could be read either way.
    date_order : {"dmy", "mdy", "ymd"}, optional
        How to read `01/02/03`, for files in which no date settles it.
    ignore, categorical, numeric : str, int or list of them
        Columns to leave out, to keep as text exactly as spelt, and to read as numbers. Each is a name or
        a position from 1.

    Returns
    -------
    polars.DataFrame
        Missing values are null.

    Raises
    ------
    GaintreeError
        If the file cannot be read, or could be read in two ways. An option that the message names, such
        as `--na-values`, is the parameter of the same name.
    """
    options = ReadOptions(
        encoding, sep, header, sheet, _texts(na_values), decimal, date_order,
        _texts(ignore), _texts(categorical), _texts(numeric),
    )  # fmt: skip
    table = read_cells(path, options)
    ignored = pick_columns(options.ignore, table.cells.columns, "--ignore")
    reader = ColumnReader(table, options)
    frame = type_columns(reader, [name for name in table.cells.columns if name not in ignored])
    tell_bare_na(reader, frame.columns)
    declared = pick_columns(options.categorical, table.cells.columns, "--categorical")
    return pl.DataFrame([column.cast(pl.String) if column.name in declared else column for column in frame])


def _texts(values: object) -> tuple[str, ...]:
    if values is None:
        return ()
    return tuple(
        map(str, values if isinstance(values, Iterable) and not isinstance(values, str) else [values])
    )


def read_cells(
    path: FilePath | RawTable, options: ReadOptions, expected: Collection[str] = (), as_typed: bool = False
) -> RawTable:
    """A file's cells under their names. `expected` names help to find the header and the sheet.

    `as_typed` keeps text cells exactly as they are in the file, and the rows whose cells are all empty.
    Cells that have been read already, such as a part of a large file, are given back as they are.
    """
    if isinstance(path, RawTable):
        return path
    source = open_source(path)
    form = format_of(source)
    if options.sheet is not None and form != "workbook":
        raise GaintreeError(f"{source.name} is not a workbook, so it has no sheets. Leave out --sheet.")
    if form == "parquet":
        return read_parquet(source)
    if form == "json":
        return read_json(source, options)
    if form == "arff":
        return read_arff(source, options)
    if form == "workbook":
        from gaintree.files.formats.workbook import read_workbook

        table = read_workbook(source, options, expected)
    else:
        table = read_delimited(source, options, expected, as_typed)
    table = without_margins(table)
    for name, heading in zip(table.cells.columns, table.headings, strict=True):
        if (typed := tidy_name(heading)) and typed != name:
            note(f"Several columns are named {typed!r}, so one of them is now {name!r}.")
    return table


def format_of(source: Source) -> str:
    """Content decides before the name does: exports often call a text file `.xls`."""
    head = source.head.removeprefix(b"\xef\xbb\xbf").lstrip()
    if not head:
        raise GaintreeError(f"{source.name} is empty. Check that it was saved or exported in full.")
    if head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return "workbook"
    if head.startswith(b"PAR1\x15") or source.suffix == ".parquet":
        return "parquet"
    if re.match(rb'(\[\s*)?\{\s*"', head) or source.suffix in (".jsonl", ".ndjson"):
        return "json"
    if re.match(rb"(%[^\n]*\n\s*)*+@relation\b", head, re.IGNORECASE) or source.suffix == ".arff":
        return "arff"
    if re.match(rb"<(!doctype|html|\?xml|table)", head, re.IGNORECASE):
        raise GaintreeError(
            f"{source.name} is a web page or XML. Open it in Excel and save it as xlsx or CSV."
        )
    return "text"


def type_columns(reader: ColumnReader, names: Sequence[str]) -> pl.DataFrame:
    """The named columns, each as the kind that the options give it or else as its cells show."""
    everything = reader.table.cells.columns
    levels = set(pick_columns(reader.options.categorical, everything, "--categorical"))
    numbers = set(pick_columns(reader.options.numeric, everything, "--numeric"))
    if both := sorted(levels & numbers):
        raise GaintreeError(f"Both --categorical and --numeric name {listed(both)}. Choose one.")

    def read(name: str) -> pl.Series:
        if name in numbers:
            return reader.as_numbers(name, NOT_A_NUMBER)
        return reader.as_declared_levels(name) if name in levels else reader.as_found(name)

    return reader.read_all(read, names)


def tell_bare_na(reader: ColumnReader, names: Sequence[str]) -> None:
    if holding := [name for name in names if name in reader.holding_na]:
        note(
            f"'NA' is read as a level in {listed(holding)}. If it marks a missing value, pass --na-values NA."
        )
