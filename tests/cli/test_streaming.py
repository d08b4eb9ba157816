"""Files read in parts give what one file read whole gives."""

import gzip
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from stream_tables import assert_same_tree, limits, mixed_table

from gaintree import load

CART = "-a", "cart", "--max-depth", 4
LIMIT = "--memory-limit", "1GB"


@pytest.fixture(autouse=True)
def small_head(monkeypatch):
    """Most rows come after those that decide the columns' kinds."""
    monkeypatch.setattr("gaintree.stream.sources.files.head_rows", lambda _: 300)


@pytest.fixture
def streaming(gaintree):
    def command(*arguments, status=0):
        with limits(250, 120):
            return gaintree(*arguments, status=status)

    return command


def write_parts(table, suffix, rows=600):
    for number, part in enumerate(table.iter_slices(rows), 9):
        getattr(part, f"write_{suffix}")(f"part-{number}.{suffix}")
    getattr(table, f"write_{suffix}")(f"whole.{suffix}")


def check_fit(gaintree, streaming, whole, parts, *options):
    expected = gaintree("fit", whole, *options, "-o", "whole.json")
    found = streaming("fit", parts, *options, *LIMIT, "-o", "parts.json")
    assert_same_tree(load("parts.json").tree_, load("whole.json").tree_)
    assert load("parts.json").fitted_.habits == load("whole.json").fitted_.habits
    assert found.out == expected.out
    return found


@pytest.mark.parametrize("suffix", ["parquet", "csv"])
@pytest.mark.parametrize("classes", [3, 0])
def test_fit_predict_and_evaluate(gaintree, streaming, suffix, classes):
    write_parts(mixed_table(classes=classes), suffix)
    whole, parts = f"whole.{suffix}", f"part-*.{suffix}"
    found = check_fit(gaintree, streaming, whole, parts, *CART)
    assert "Read 3 files (part-9." in found.err
    assert "1,500 rows" in found.err
    for command in (("predict", "whole.json", "--leaf", "--why"), ("evaluate", "--model", "whole.json")):
        expected = gaintree(*command, whole).out
        assert streaming(*command, parts).out == expected
        assert streaming(*command, whole, *LIMIT).out == expected


def test_scores_of_spread_rows_with_weights(gaintree, streaming):
    write_parts(mixed_table().insert_column(0, pl.Series("w", np.arange(1500) % 3)), "parquet")
    check_fit(gaintree, streaming, "whole.parquet", "part-*", "-a", "c45", "--max-depth", 3, "--weight", "w")
    command = "evaluate", "--model", "whole.json", "--weight", "w"
    assert streaming(*command, "part-*").out == gaintree(*command, "whole.parquet").out


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".xlsx"])
def test_predictions_to_a_file(gaintree, streaming, suffix):
    write_parts(mixed_table(600), "parquet", 250)
    gaintree("fit", "whole.parquet", *CART, "-o", "model.json")
    gaintree("predict", "model.json", "whole.parquet", "--proba", "-o", "a" + suffix)
    streaming("predict", "model.json", "part-*", "--proba", "-o", "b" + suffix)
    read = {".csv": pl.read_csv, ".parquet": pl.read_parquet, ".xlsx": pl.read_excel}[suffix]
    assert read("b" + suffix).equals(read("a" + suffix))
    assert "is an input" in streaming("predict", "model.json", "part-*", "-o", "part-9.parquet", status=2).err


@pytest.mark.parametrize(("encoding", "packed"), [("utf-8-sig", False), ("gbk", True)])
def test_a_file_as_a_spreadsheet_saves_it(gaintree, streaming, encoding, packed):
    rng, lines = np.random.default_rng(0), ["月度报告;;;;", "编号;价格;日期;备注;结果"]
    for row in range(1200):
        price, word = (
            rng.integers(100, 999_999) / 100,
            rng.choice(["yes", "no", '"two\nlines; one cell"', "?"]),
        )
        word = "Yes " if word == "yes" and row > 900 else word
        result = "NA" if row % 97 == 0 else "好" if (price > 4000) ^ (word == "no") else "坏"
        lines.append(
            f"{row};{price:.2f};{row % 28 + 1:02}/{row // 100 + 1:02}/2024;{word};{result}".replace(".", ",")
        )
    content = "\r\n".join(lines).encode(encoding)
    Path("table.csv").write_bytes(gzip.compress(content) if packed else content)
    found = check_fit(gaintree, streaming, "table.csv", "table.csv", *CART)
    assert "'Yes' is read as 'yes'" in found.err
    assert "Left out 13 rows with no value for the target" in found.err
    command = "predict", "whole.json", "table.csv"
    assert streaming(*command, *LIMIT).out == gaintree(*command).out


def test_long_text_parts_are_parsed_quickly_and_alike(gaintree):
    rng = np.random.default_rng(0)
    x, code = rng.normal(size=30_000), rng.choice(["1", "2", "3+"], 30_000)
    code[10_000:] = rng.choice(["1", "2"], 20_000)
    pl.DataFrame({"x": x, "rooms": code, "target": (x > 0.3) ^ (code == "2")}).write_csv("table.csv")

    def streaming(*arguments):
        with limits(12_000, 5000):
            return gaintree(*arguments)

    check_fit(gaintree, streaming, "table.csv", "table.csv", *CART)


def test_a_target_that_starts_like_classes(gaintree, streaming):
    table = mixed_table(classes=0)
    write_parts(
        table.with_columns(target=pl.when(pl.int_range(1500) < 400).then(0).otherwise("target")), "csv"
    )
    assert "(regression)" in check_fit(gaintree, streaming, "whole.csv", "part-*", *CART).err


def test_a_table_that_would_not_fit_is_streamed_with_a_note(streaming, monkeypatch):
    monkeypatch.setattr("gaintree.cli.streaming._SURELY_SMALL", 0)
    mixed_table().write_parquet("table.parquet")
    found = streaming("fit", "table.parquet", "--max-leaf-nodes", 4)
    assert "so it is streamed" in found.err
    assert "Auto, training accuracy" in found.out


def test_parts_that_fit_in_memory_have_every_option(gaintree):
    write_parts(mixed_table(400), "parquet", 150)
    options = "-a", "cart", "--cp", "cv", "--missing", "surrogate", "--max-depth", 2
    assert gaintree("fit", "part-*", *options).out == gaintree("fit", "whole.parquet", *options).out
    assert gaintree("evaluate", "part-*", *CART).out == gaintree("evaluate", "whole.parquet", *CART).out


@pytest.mark.parametrize(
    ("command", "name"),
    [
        (("fit", "-a", "cart", "--cp", "cv"), "--cp cv"),
        (("fit", "-a", "cart", "--missing", "surrogate"), "--missing surrogate"),
        (("fit", "--report", "report.html"), "--report"),
        (("evaluate",), "Cross-validation"),
    ],
)
def test_options_that_need_every_row(streaming, command, name):
    write_parts(mixed_table(), "parquet")
    assert streaming(*command, "part-*", *LIMIT, status=2).err.startswith(f"Error: {name} needs all the rows")


def cut_short(path):
    path.write_bytes(path.read_bytes()[:-40])


def rewritten(change):
    def spoil(path):
        change(pl.read_parquet(path.read_bytes())).write_parquet(path)

    return spoil


def with_line(line):
    return lambda path: path.write_text(path.read_text() + line)


@pytest.mark.parametrize(
    ("suffix", "spoil", "message"),
    [
        ("parquet", cut_short, "part-10.parquet cannot be read as Parquet"),
        (
            "parquet",
            rewritten(lambda part: part.rename({"town": "city"})),
            "part-10.parquet are not those of",
        ),
        ("parquet", rewritten(lambda part: part.cast({"steps": pl.String})), "and text in part-10.parquet"),
        ("csv", with_line("oops,1,1,red,town 1,2020-01-01,1,1,class 0\n"), "part-10.csv: 'smooth'"),
        (
            "csv",
            with_line("1,1,1,red,town 1,2020-01-01,1,1,class 0,1\n"),
            "part-10.csv, row 602 has 10 cells",
        ),
        ("csv", lambda path: path.write_text("a,b\n1,2\n"), "part-10.csv are not those of part-9.csv"),
        ("csv", lambda path: path.write_text(""), "part-10.csv is empty"),
    ],
)
def test_a_bad_part_is_named(gaintree, streaming, suffix, spoil, message):
    write_parts(mixed_table(), suffix)
    gaintree("fit", f"whole.{suffix}", *CART, "-o", "model.json")
    spoil(Path(f"part-10.{suffix}"))
    assert message in streaming("fit", "part-*", *CART, *LIMIT, status=2).err
    assert message in streaming("predict", "model.json", "part-*", "-o", "out.csv", status=2).err
    assert not list(Path().glob("out*")) + list(Path().glob(".*"))


def test_mistakes_in_the_options(gaintree):
    mixed_table(100).write_csv("table.csv")
    assert "No file matches" in gaintree("fit", "parts/*.csv", status=2).err
    assert "such as 1GB, not '1'" in gaintree("fit", "table.csv", "--memory-limit", 1, status=2).err
    assert "needs a file" in gaintree("fit", "-", *LIMIT, status=2).err
