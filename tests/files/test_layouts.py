"""A table gives the same frame however it was saved."""

import bz2
import csv
import gzip
import json
import unicodedata
from datetime import date, datetime

import polars as pl
import pytest
from file_tables import TENNIS, WATERMELON3, as_text, read_with_notes, save, save_workbook
from hypothesis import given, settings
from hypothesis import strategies as st

from gaintree import GaintreeError, read_table
from gaintree.files.formats.source import HEAD_BYTES
from gaintree.files.options import ReadOptions
from gaintree.files.read import read_cells

pytestmark = pytest.mark.filterwarnings("ignore::gaintree.GaintreeNote")


def commas(rows):
    return [[cell.replace(".", ",") for cell in row] for row in rows]


SAVINGS = {
    "gbk": lambda rows: as_text(rows).encode("gbk"),
    "utf-16": lambda rows: as_text(rows, "\t").encode("utf-16"),
    "bom": lambda rows: as_text(rows).encode("utf-8-sig"),
    "old mac": lambda rows: as_text(rows, line_end="\r"),
    "mixed line ends": lambda rows: as_text(rows[:5]) + as_text(rows[5:], line_end="\n"),
    "no last line end": lambda rows: as_text(rows).rstrip(),
    "bars": lambda rows: as_text(rows, "|"),
    "wide commas": lambda rows: as_text(rows, "，"),
    "aligned with spaces": lambda rows: as_text(rows, "\t").replace("\t", "   "),
    "decimal commas": lambda rows: as_text(commas(rows), ";"),
    "quoted decimal commas": lambda rows: as_text(commas(rows)),
    "tabs and decimal commas": lambda rows: as_text(commas(rows), "\t"),
    "all quoted": lambda rows: as_text(rows, quoting=csv.QUOTE_ALL),
    "spaces before quotes": lambda rows: as_text(rows, quoting=csv.QUOTE_ALL).replace(",", ", "),
    "spaces around cells": lambda rows: [[f" {cell}\xa0" for cell in row] for row in rows],
    "title": lambda rows: [["西瓜, 2024", "", ""], [], *rows],
    "export details": lambda rows: [["Exported", "2024-01-31"], ["By", "sales"], *rows],
    "comments": lambda rows: "# a, b, c, d, e, f, g, h, i, j\n" + as_text(rows),
    "group names": lambda rows: [["looks"] * 7 + ["tests"] * 3, *rows],
    "sep line": lambda rows: "sep=;\n" + as_text(rows, ";"),
    "empty rows": lambda rows: [[], *rows[:3], [], [""] * 10, ["  "], *rows[3:], [""] * 10, []],
    "empty columns": lambda rows: [["", *row[:4], "", *row[4:], "", ""] for row in rows],
    "separator ends data rows": lambda rows: [rows[0], *([*row, ""] for row in rows[1:])],
    "totals": lambda rows: [*rows, ["合计", *[""] * 6, "9.055", "3.618", ""]],
    "footnote": lambda rows: [*rows, [], ["Source: the market"]],
    "two files joined": lambda rows: [*rows[:9], rows[0], *rows[9:]],
    "gzip": lambda rows: gzip.compress(as_text(rows).encode("gbk")),
    "bzip2": lambda rows: bz2.compress(as_text(rows).encode()),
}


def typed(rows):
    header, *body = rows
    frame = pl.DataFrame(body, header, orient="row")
    return frame.cast({"编号": pl.Int64, "密度": pl.Float64, "含糖率": pl.Float64})


@pytest.mark.parametrize("copies", [1, 400], ids=["small", "large"])
@pytest.mark.parametrize("saving", SAVINGS)
def test_every_saving_gives_the_clean_table(tmp_path, saving, copies):
    rows = [WATERMELON3[0], *WATERMELON3[1:] * copies]
    assert (len(as_text(rows).encode("gbk")) > HEAD_BYTES) == (copies > 1)
    table = read_table(save(tmp_path / "melons.csv", SAVINGS[saving](rows)))
    assert table.schema == typed(rows).schema
    assert table.equals(typed(rows))


@pytest.mark.parametrize("text", ["€", "£", "°C", "Zürich", "是", "Рале"])
def test_utf8_is_never_taken_for_another_encoding(tmp_path, text):
    assert read_table(save(tmp_path / "t.csv", f"a,b\n{text},1\nx,2\n"))["a"][0] == text


def test_gbk_that_starts_after_the_head(tmp_path):
    path = save(tmp_path / "t.csv", "age,buys\n" + "20,no\n" * 50_000 + "30,购买\n" * 300, "gbk")
    assert read_table(path).row(-1) == (30, "购买")


def test_encoding_and_separator_can_be_named(tmp_path):
    path = save(tmp_path / "t.csv", "город:n\nМосква:1\n", "cp1251")
    assert read_table(path, encoding="cp1251", sep=":").to_dicts() == [{"город": "Москва", "n": 1}]


def test_accents_are_stored_one_way(tmp_path):
    text = unicodedata.normalize("NFD", "é,n\ncafé,1\n") + "café,2\n"
    assert read_table(save(tmp_path / "t.csv", text))["é"].to_list() == ["café", "café"]


@pytest.mark.parametrize("padding", [0, 50_000])
def test_a_quotation_mark_inside_a_cell_is_text(tmp_path, padding):
    path = save(tmp_path / "t.csv", "part,n\n" + "nail,1\n" * padding + '5" pipe,2\nbolt,3\n7" pipe,4\n')
    assert read_table(path).tail(3).rows() == [('5" pipe', 2), ("bolt", 3), ('7" pipe', 4)]


@pytest.mark.parametrize("padding", [1, 50_000])
@pytest.mark.parametrize(
    ("lines", "cause"),
    [('"nut,2\nbolt,3\n', "quotation mark in row {}"), ("nut,big,2\nbolt,3\n", "row {} has 3 cells")],
)
def test_a_broken_row_is_named(tmp_path, padding, lines, cause):
    path = save(tmp_path / "t.csv", "part,n\n" + "nail,1\n" * padding + lines)
    with pytest.raises(GaintreeError, match=cause.format(padding + 2)):
        read_table(path)


def test_a_short_row_is_reported(tmp_path):
    table, notes = read_with_notes(save(tmp_path / "t.csv", "a,b,c\n1,2,3\n4,5\n6,7,8\n"))
    assert table.row(1) == (4, 5, None)
    assert "too few cells, first row 3" in notes


def test_r_row_names_and_bare_na(tmp_path):
    path = save(tmp_path / "t.txt", '"size" "colour"\n"1" 1.5 "dark red"\n"2" NA NA\n"3" 2 "blue"\n')
    assert read_table(path).to_dict(as_series=False) == {
        "Unnamed: 0": [1, 2, 3],
        "size": [1.5, None, 2],
        "colour": ["dark red", None, "blue"],
    }


@pytest.mark.parametrize("above", ["Sales, final, v2", "Exported,2024-01-31", "Source:,sales\nBy:,hand"])
def test_a_title_as_wide_as_a_narrow_table(tmp_path, above):
    assert read_table(save(tmp_path / "t.csv", f"{above}\nx,y\n1,a\n2,b\n")).rows() == [(1, "a"), (2, "b")]


@pytest.mark.parametrize("header", [",,,y", "a,b,c,y"])
def test_a_row_of_data_is_not_lost_to_the_header(tmp_path, header):
    assert read_table(save(tmp_path / "t.csv", f"{header}\n1,2,3,u\n4,5,6,v\n")).height == 2


def test_a_row_of_data_may_equal_the_header(tmp_path):
    assert (
        read_table(save(tmp_path / "t.csv", "a,b,y\nb,a,n\na,b,y\nb,b,n\na,b,n\n"), header=True).height == 4
    )


def test_repeated_names_are_told_apart(tmp_path):
    table, notes = read_with_notes(save(tmp_path / "t.csv", "a,a,a_2\n1,2,3\n"))
    assert table.columns == ["a", "a_3", "a_2"]
    assert "'a_3'" in notes


@pytest.mark.parametrize("header", ["0,1,2", "2022,2023,2024", "a,b,class", "^a$,*,.*"])
def test_odd_names_are_still_a_header(tmp_path, header):
    table = read_table(save(tmp_path / "t.csv", f"{header}\n0,1,2\n1,0,1\n0,0,x1\n"), categorical=3)
    assert table.columns == header.split(",")
    assert table.height == 3


@pytest.mark.parametrize(
    "text", [as_text(TENNIS[1:]), "5.1,3.5,setosa\n4.9,3.0,virginica\n6.1,2.2,virginica\n"]
)
def test_a_missing_header_is_noticed(tmp_path, text):
    path = save(tmp_path / "t.csv", text)
    with pytest.raises(GaintreeError, match="--no-header"):
        read_table(path)
    assert read_table(path, header=False).height == text.count("\n")
    assert read_table(path, header=True).height == text.count("\n") - 1


def test_workbook_cells_keep_their_exact_values(tmp_path):
    rows = [
        ["tiny", "long", "code", "day", "moment", "word", "flag"],
        [1e-12, 1.23456789012345, "007", date(2024, 2, 1), datetime(2024, 2, 1, 9, 30), "NA", True],
        [2.5e-12, "N/A", 7, date(2024, 1, 2), datetime(2024, 1, 2), "null", False],
    ]
    assert read_table(save_workbook(tmp_path / "t.xlsx", {"data": rows}, "A title")).rows() == [
        (1e-12, 1.23456789012345, "007", date(2024, 2, 1), datetime(2024, 2, 1, 9, 30), "NA", "true"),
        (2.5e-12, None, "7", date(2024, 1, 2), datetime(2024, 1, 2), "null", "false"),
    ]


def test_sheets(tmp_path):
    sheets = {"Notes": [["Read me"]], "Empty": [], "Tennis": TENNIS, "Melons": WATERMELON3}
    path = save_workbook(tmp_path / "t.xlsx", sheets)
    table, notes = read_with_notes(path)
    assert table.columns == TENNIS[0]
    assert "--sheet" in notes
    assert read_table(path, sheet="melons").equals(typed(WATERMELON3))
    assert read_table(path, sheet=4).equals(typed(WATERMELON3))
    with pytest.raises(GaintreeError, match=r"no sheet 'Sales'.*'Melons'"):
        read_table(path, sheet="Sales")
    with pytest.raises(GaintreeError, match=r"'Empty' .* is empty"):
        read_table(path, sheet="Empty")


def test_parquet_and_json_lines(tmp_path):
    table = typed(WATERMELON3).with_columns(day=date(2024, 1, 31), zone=pl.lit("1"))
    table.write_parquet(tmp_path / "t [1].parquet")
    assert read_table(tmp_path / "t [1].parquet").equals(table)
    lines = "".join(json.dumps(row, default=str) + "\n" for row in table.drop("zone").to_dicts())
    assert read_table(save(tmp_path / "t.jsonl", lines)).equals(table.drop("zone"))


def test_nested_columns_must_be_ignored(tmp_path):
    path = save(tmp_path / "t.jsonl", '{"a": 1, "tags": ["x"]}\n{"a": null, "tags": []}\n')
    with pytest.raises(GaintreeError, match="--ignore 'tags'"):
        read_table(path)
    assert read_table(path, ignore="tags")["a"].to_list() == [1, None]


def test_arff_keeps_declared_levels(tmp_path):
    path = save(
        tmp_path / "t.arff",
        "% a comment\n@RELATION t\n@attribute 'deg malig' {3, 1, 2}\n@attribute size real [0,9]\n"
        "@attribute\tday date 'yyyy-MM-dd'\n@attribute 类 {是,'不 是'}\n@data\n"
        "1,1.5,2024-01-31,是\n3,?,?,'不 是'\n",
    )
    table = read_table(path)
    assert table.rows() == [("1", 1.5, date(2024, 1, 31), "是"), ("3", None, None, "不 是")]
    assert table["deg malig"].dtype == pl.Enum(["3", "1", "2"])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.csv", b"", "is empty"),
        ("t.csv", b",,\r\n,,\r\n", "is empty"),
        ("t.csv.gz", gzip.compress(b"a,b\n1,2\n" * 99, mtime=0)[:-12], "cut off"),
        ("t.xlsx", b"PK\x03\x04 cut off", "as a workbook"),
        ("t.parquet", b"PAR1\x15 cut off", "as Parquet"),
        ("t.jsonl", b'{"a": 1}\n{"a": ', "as JSON Lines"),
        ("t.arff", b"@relation t\n@attribute a {x}\n@data\ny\n", "as ARFF"),
        ("t.xls", b"<html><table></table></html>", "web page"),
        ("t.png", b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not .*text"),
    ],
)
def test_a_file_that_is_no_table(tmp_path, name, content, cause):
    with pytest.raises(GaintreeError, match=cause):
        read_table(save(tmp_path / name, content))


def test_a_wrong_name_suggests_the_nearest(tmp_path):
    path = save(tmp_path / "tennis.csv", TENNIS)
    with pytest.raises(GaintreeError, match=r"Did you mean .*tennis\.csv"):
        read_table(tmp_path / "tenis.csv")
    with pytest.raises(GaintreeError, match="Did you mean 'humidity'"):
        read_table(path, ignore="humidty")


def test_limits(tmp_path, monkeypatch):
    with pytest.raises(GaintreeError, match="100,001 columns, and the limit is 100,000"):
        read_table(save(tmp_path / "t.csv", [[f"c{n}" for n in range(100_001)]] * 2))
    monkeypatch.setattr("gaintree.files.formats.source.MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(GaintreeError, match="unpacks to more than the limit"):
        read_table(save(tmp_path / "t.csv.gz", gzip.compress(b"a,b\n" * 1000, mtime=0)))


@settings(max_examples=100, deadline=None, derandomize=True)
@given(
    st.lists(
        st.tuples(*[st.text('ab ,;"\n\t|é是', max_size=6).map(lambda text: f"x{text}y")] * 3), min_size=1
    ),
    st.sampled_from(",;\t|"),
)
def test_any_text_survives_quoting(tmp_path_factory, rows, separator):
    text = as_text([("one", "two", "three"), *rows], separator)
    path = save(tmp_path_factory.getbasetemp() / "quoting.csv", text)
    assert read_table(path, categorical=[1, 2, 3]).rows() == rows


@settings(max_examples=300, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from([*',,,;"\n\n\n\r\t .-/:?%(\0', *"0127ab是", "NA", "2024", "Total", "1e5"])))
def test_any_file_gives_a_table_or_a_clear_error(tmp_path_factory, pieces):
    try:
        table = read_table(save(tmp_path_factory.getbasetemp() / "noise.csv", "".join(pieces)))
    except GaintreeError as error:
        assert str(error).endswith((".", ")"))
    else:
        assert table.height <= len(pieces)


@pytest.mark.parametrize(
    "header",
    [
        "编号,外观,,,,好瓜\n,色泽,根蒂,纹理,密度,\n",
        "编号,外观,,其他,,好瓜\n编号,色泽,根蒂,纹理,密度,好瓜\n",
        "西瓜,,,,,\n编号,外观,,纹理,密度,好瓜\n,色泽,根蒂,,,\n",
        "编号,色泽,根蒂,纹理,密度,好瓜\n---,---,---,---,---:,---\n",
    ],
)
def test_a_header_of_two_rows(tmp_path, header):
    table = read_table(save(tmp_path / "t.csv", header + "1,青,蜷,清,0.5,是\n2,黑,硬,糊,0.7,否\n" * 2))
    assert table.columns == ["编号", "色泽", "根蒂", "纹理", "密度", "好瓜"]
    assert table["密度"].to_list() == [0.5, 0.7] * 2


@pytest.mark.parametrize("words", [["NA"], ["?", "?"], ["NA", "?"], ["#DIV/0!"]])
def test_gaps_that_start_after_the_head(tmp_path, words):
    path = save(tmp_path / "t.csv", "a,b,c\n" + "1,2.5,x\n" * 40_000 + "".join(f"{w},{w},y\n" for w in words))
    table = read_table(path)
    assert table.dtypes == [pl.Int64, pl.Float64, pl.String]
    assert table.rows()[39_999:] == [(1, 2.5, "x"), *[(None, None, "y")] * len(words)]
    by_polars = read_cells(path, ReadOptions()).cells.dtypes == table.dtypes
    assert by_polars == (words in (["NA"], ["?", "?"]))


@pytest.mark.parametrize("copies", [20, 40_000], ids=["small", "large"])
def test_na_values_mind_letter_case_in_a_file_of_any_size(tmp_path, copies):
    path = save(tmp_path / "t.csv", "a,b\n1.5,x\nLost,x\n" + "2.5,x\n10.25,y\n" * copies)
    assert read_table(path, na_values="Lost")["a"].null_count() == 1
    with pytest.raises(GaintreeError, match="row 3 holds 'Lost'"):
        read_table(path, na_values="lost")
