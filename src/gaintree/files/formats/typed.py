"""Formats that name their columns and give them types: Parquet, JSON Lines and ARFF."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO

import polars as pl

from gaintree.errors import GaintreeError
from gaintree.files.formats.header import distinct_names
from gaintree.files.formats.source import Source, decode
from gaintree.files.options import ReadOptions
from gaintree.files.raw import RawTable, numbered


def read_parquet(source: Source) -> RawTable:
    with reading_parquet(source):
        return typed_table(source, "Parquet", pl.scan_parquet(source.content, glob=False).collect())


@contextmanager
def reading_parquet(source: Source) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        if "_interval" in str(error):
            raise GaintreeError(
                f"{source.name} has a column of the type INTERVAL, which cannot be read. "
                "Export it as a number of days or seconds."
            ) from None
        raise _damaged(source, "Parquet", error) from None


def read_json(source: Source, options: ReadOptions) -> RawTable:
    text, _ = decode(source.read(), options.encoding, source.name)
    reader = pl.read_json if text.lstrip().startswith("[") else pl.read_ndjson
    try:
        return typed_table(source, "JSON Lines", reader(BytesIO(text.encode()), infer_schema_length=None))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        if re.match(r'\s*\{\s*"format"\s*:\s*"gaintree', text):
            raise GaintreeError(f"{source.name} is a model, and a table is needed here.") from None
        raise _damaged(source, "JSON Lines, with one object on each line", error) from None


def read_arff(source: Source, options: ReadOptions) -> RawTable:
    import arff

    text, _ = decode(source.read(), options.encoding, source.name)
    # The library knows neither dates, which are typed later like any text, nor Weka's ranges of numbers.
    attribute = r"""(?im)^(\s*@attribute\s+(?:'[^']*'|"[^"]*"|\S+)\s+)"""
    text = re.sub(attribute + r"date\b.*$", r"\1string", text.replace("\r\n", "\n"))
    text = re.sub(attribute + r"(?:numeric|real|integer)\b.*$", r"\1numeric", text)
    try:
        parsed = arff.loads(re.sub(r"(?im)^(\s*@\w+)\t", r"\1 ", text))
    except (arff.ArffException, ValueError, IndexError) as error:
        raise _damaged(source, "ARFF", error) from None
    columns = []
    for position, (name, declared) in enumerate(parsed["attributes"]):
        plain = pl.Float64() if declared == "NUMERIC" else pl.String()
        dtype = pl.Enum([*dict.fromkeys(filter(None, declared))]) if isinstance(declared, list) else plain
        columns.append(pl.Series(name, [row[position] for row in parsed["data"]], dtype, strict=False))
    return typed_table(source, "ARFF", pl.DataFrame(columns))


def typed_table(source: Source, form: str, cells: pl.DataFrame) -> RawTable:
    cells.columns = list(distinct_names(cells.columns))
    return RawTable(source.name, form, cells, numbered(1, cells.height))


def _damaged(source: Source, form: str, error: BaseException) -> GaintreeError:
    cause = str(error).partition("\n")[0][:200]
    return GaintreeError(f"{source.name} cannot be read as {form} ({cause}). Save or export it again.")
