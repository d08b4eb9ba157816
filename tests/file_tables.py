"""Small tables for the tests of reading, and the ways that people save them."""

import csv
import gzip
import io
import warnings

import xlsxwriter

from gaintree import GaintreeNote, datasets, read_table

WATERMELON = list(csv.reader(datasets.path("watermelon").read_text(encoding="utf-8").splitlines()))

# Zhou Zhihua's table 4.3 adds two measurements to table 4.1.
_DENSITY = "697 774 634 608 556 403 481 437 666 243 245 343 639 657 360 593 719"
_SUGAR = "460 376 264 318 215 237 149 211 091 267 057 099 161 198 370 042 103"
WATERMELON3 = [
    [*row[:-1], density, sugar, row[-1]]
    for row, density, sugar in zip(
        WATERMELON,
        ["密度", *(f"0.{digits}" for digits in _DENSITY.split())],
        ["含糖率", *(f"0.{digits}" for digits in _SUGAR.split())],
        strict=True,
    )
]

# Quinlan's weather table with its temperatures and humidities as numbers.
TENNIS = [
    [row[0], temperature, humidity, *row[3:]]
    for row, temperature, humidity in zip(
        csv.reader(datasets.path("tennis").read_text().splitlines()),
        ["temperature", *map(str, (85, 80, 83, 70, 68, 65, 64, 72, 69, 75, 75, 72, 81, 71))],
        ["humidity", *map(str, (85, 90, 78, 96, 80, 70, 65, 95, 70, 80, 70, 90, 75, 80))],
        strict=True,
    )
]


def uci_mushrooms(count):
    """In UCI's layout: no header, one-letter codes, the class first, and ? for a missing value."""
    rows = list(csv.reader(gzip.decompress(datasets.path("mushroom").read_bytes()).decode().splitlines()))
    return [[cell[:1] or "?" for cell in (row[-1], *row[:-1])] for row in rows[1 :: len(rows) // count]]


def as_text(rows, separator=",", line_end="\r\n", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=line_end, **options).writerows(rows)
    return text.getvalue()


def save(path, content, encoding="utf-8"):
    """Write bytes, text, or rows as CSV."""
    content = as_text(content) if isinstance(content, list) else content
    path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
    return path


def save_workbook(path, sheets, title=None):
    with xlsxwriter.Workbook(
        path, {"default_date_format": "dd/mm/yyyy", "strings_to_formulas": False}
    ) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            if title:
                sheet.merge_range(0, 0, 0, len(rows[0]) - 1, title)
            for number, row in enumerate(rows, bool(title)):
                sheet.write_row(number, 0, row)
    return path


def read_with_notes(path, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", GaintreeNote)
        return read_table(path, **options), " ".join(str(note.message) for note in caught)
