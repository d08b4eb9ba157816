"""A model fitted on one form of a table, in Python or by the command, and used on another."""

from datetime import date, time, timedelta
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
import xlsxwriter
import xlwt
from file_tables import TENNIS, WATERMELON3, read_with_notes, save

from gaintree import CARTClassifier, GaintreeNote, load, read_table

RATES, LABELS = [7, 14, 29, 57, 58, 110], list("aaabbb")


def write_sheet(path, rows, formats=(), merged=()):
    """The table starts at C2. `merged` holds (first row, last row, column), as the table counts them."""
    formats = dict(formats)
    if path.endswith(".xls"):
        book = xlwt.Workbook()
        sheet = book.add_sheet("表", cell_overwrite_ok=True)
    else:
        book = xlsxwriter.Workbook(path)
        sheet = book.add_worksheet("表")
    is_old = isinstance(book, xlwt.Workbook)
    for first, last, column in merged:
        if is_old:
            sheet.merge(first + 1, last + 1, column + 2, column + 2)
        else:
            sheet.merge_range(first + 1, column + 2, last + 1, column + 2, "")
    for row, cells in enumerate(rows, 1):
        for column, cell in enumerate(cells, 2):
            code = formats.get(column - 2, "General")
            if str(cell).startswith("#") and is_old:
                sheet.row(row).set_cell_error(column, cell.replace("#N/A", "#N/A!"))
            elif str(cell).startswith("#"):
                sheet.write_formula(row, column, "=1/0", None, cell)
            elif cell is not None:
                style = xlwt.easyxf(num_format_str=code) if is_old else book.add_format({"num_format": code})
                sheet.write(row, column, cell, style)
    book.save(path) if is_old else book.close()
    return path


def save_rates(form):
    fractions = [["rate", "y"], *([rate / 100, label] for rate, label in zip(RATES, LABELS, strict=True))]
    if form in ("xlsx", "xls"):
        return write_sheet(f"rates.{form}", fractions, {0: "0.0%"})
    spell = {"signs": "{}%".format, "points": str, "fractions": lambda rate: rate / 100}[form]
    return save(Path(f"{form}.csv"), [["rate", "y"], *zip(map(spell, RATES), LABELS, strict=True)])


@pytest.mark.parametrize("marked", ["signs", "xlsx", "xls"])
@pytest.mark.parametrize("other", ["signs", "xlsx", "points", "fractions"])
def test_percentages_however_they_are_written(gaintree, marked, other):
    assert read_table(save_rates(marked))["rate"].to_list() == RATES
    for first, second in (marked, other), (other, marked):
        gaintree("fit", save_rates(first), "-a", "cart", "-o", "model.json")
        if second == "fractions":
            assert "0.5% or for 50%" in gaintree("predict", "model.json", save_rates(second), status=2).err
            continue
        outcome = gaintree("predict", "model.json", save_rates(second))
        assert outcome.column("prediction") == LABELS
        assert ("0.15" in outcome.err) == (other == "fractions")
        pruned = gaintree("fit", save_rates(first), "-a", "cart", "--validation", save_rates(second))
        assert "2 leaves" in pruned.out


@pytest.mark.parametrize("read", [pd.read_excel, read_table])
def test_percentages_for_a_model_from_python(gaintree, read):
    path = save_rates("xlsx")
    table = read(path) if read is read_table else read(path, header=1, usecols="C:D")
    CARTClassifier().fit(table, "y").save("model.json")
    outcome = gaintree("predict", "model.json", path)
    assert outcome.column("prediction") == LABELS
    assert outcome.column("rate") == [f"{rate}%" for rate in RATES]


@pytest.mark.parametrize(("form", "other"), [("${}", "¥30"), ("{} kg", "30 lb"), ("{}%", "€30")])
def test_another_unit_is_refused(gaintree, form, other):
    save(Path("old.csv"), [["x", "y"], *zip(map(form.format, RATES), LABELS, strict=True)])
    gaintree("fit", "old.csv", "-a", "cart", "-o", "model.json")
    assert "at fit" in gaintree("predict", "model.json", save(Path("new.csv"), f"x\n{other}\n"), status=2).err
    assert gaintree("predict", "model.json", save(Path("new.csv"), "x\n60\n")).column("prediction") == ["b"]


@pytest.mark.parametrize("suffix", ["xlsx", "xls"])
def test_a_sheet_is_read_as_it_is_shown(gaintree, suffix):
    rows = [
        ["组", "code", "ratio", "kind", "day"],
        ["甲", 7, 0.5, "u", date(2024, 1, 31)],
        [None, 70, "#DIV/0!", "#N/A", date(2024, 2, 1)],
        ["乙", 700, 1.5, "v", None],
    ]
    table, notes = read_with_notes(write_sheet(f"t.{suffix}", rows, {1: "000", 4: "yyyy/m/d"}, [(1, 2, 0)]))
    assert table.rows() == [
        ("甲", "007", 0.5, "u", date(2024, 1, 31)),
        ("甲", "070", None, None, date(2024, 2, 1)),
        ("乙", "700", 1.5, "v", None),
    ]
    assert "row 4 holds '#DIV/0!'" in notes
    assert "row 4 holds '#N/A'" in notes


@pytest.mark.parametrize("suffix", ["xlsx", "csv"])
def test_an_error_far_down(gaintree, suffix):
    count = 1000 if suffix == "xlsx" else 60_000
    rows = [["x", "y"], *([n + 0.5, "a"] for n in range(count)), ["#VALUE!", "b"]]
    path = write_sheet("t.xlsx", rows) if suffix == "xlsx" else save(Path("t.csv"), rows)
    table, notes = read_with_notes(path)
    assert table["x"].to_list()[-2:] == [count - 0.5, None]
    assert f"row {count + 2 + (suffix == 'xlsx')} holds '#VALUE!'" in notes


def test_an_old_workbook_gives_the_same_tree(gaintree):
    rows = [[float(cell) if cell[0].isdigit() else cell for cell in row] for row in WATERMELON3]
    clean = gaintree("fit", save(Path("clean.csv"), WATERMELON3), "-a", "id3").out
    assert gaintree("fit", write_sheet("old.xls", rows), "-a", "id3", "--sheet", "表").out == clean


@pytest.mark.parametrize(
    "classes",
    [("0,5", "1", "1,5"), ("1,000", "2,000"), ("5%", "10%"), ("31/01/2024", "01/02/2024"), ("€1", "€2")],
)
def test_classes_that_are_numbers_or_dates(gaintree, classes):
    save(Path("t.csv"), "x;y\n" + "".join(f"{x};{label}\n" for x, label in enumerate(classes)) * 3)
    gaintree("fit", "t.csv", "-a", "id3", "--task", "classification", "-o", "model.json")
    assert "accuracy  100.0%" in gaintree("evaluate", "t.csv", "--model", "model.json").out


@pytest.mark.parametrize(
    ("at_fit", "later"),
    [
        (("TRUE", "FALSE"), ("1", "0")),
        (("True", "False"), ("t", "f")),
        (("01", "09"), ("1", "9")),
        (("2024-01-31", "2024-02-01"), ("2024/1/31", "2024/2/1")),
    ],
)
def test_levels_that_another_program_has_respelt(gaintree, at_fit, later):
    save(Path("old.csv"), [["x", "y"], *zip(at_fit, "ab", strict=True)])
    gaintree("fit", "old.csv", "--header", "-a", "id3", "--categorical", "x", "-o", "model.json")
    outcome = gaintree("predict", "model.json", save(Path("new.csv"), [["x"], *zip(later)]))
    assert outcome.column("prediction") == ["a", "b"]
    assert "not seen" not in outcome.err


def test_a_code_stays_apart_where_the_zeros_were_kept(gaintree):
    gaintree("fit", save(Path("old.csv"), "x,y\n007,a\n008,b\n"), "-a", "id3", "-o", "model.json")
    assert (
        "1 row has a level not" in gaintree("predict", "model.json", save(Path("n.csv"), "x\n007\n8\n")).err
    )


def test_a_word_that_pandas_took_for_a_gap(gaintree):
    save(Path("t.csv"), "x,y\nu,a\nu,a\nv,b\nNA,b\n")
    CARTClassifier().fit(pd.read_csv("t.csv"), "y").save("model.json")
    outcome = gaintree("predict", "model.json", "t.csv")
    assert outcome.column("prediction") == list("aabb")
    assert "not seen" not in outcome.err


def test_a_frame_with_numbered_columns(gaintree):
    CARTClassifier().fit(pd.DataFrame([[0, 1], [10, 11]]), ["a", "b"]).save("model.json")
    assert gaintree("predict", "model.json", save(Path("t.csv"), "u,v\n0,1\n9,9\n")).rows[1:] == [
        ["0", "1", "a"],
        ["9", "9", "b"],
    ]


@pytest.mark.parametrize("values", [(time(3), time(9)), (timedelta(hours=3), timedelta(days=2))])
def test_times_and_durations(gaintree, values):
    pl.DataFrame({"x": values, "y": ["a", "b"]}).write_parquet("t.parquet")
    gaintree("fit", "t.parquet", "-a", "cart", "-o", "model.json")
    assert gaintree("predict", "model.json", "t.parquet").column("prediction") == ["a", "b"]


def test_a_workbooks_times_in_a_text_file(gaintree):
    write_sheet("t.xlsx", [["x", "y"], [time(8, 30), "a"], [time(17), "b"]], {0: "h:mm"})
    gaintree("fit", "t.xlsx", "-a", "cart", "-o", "model.json")
    new = save(Path("t.csv"), "x\n8:30\n5:00 PM\n")
    assert gaintree("predict", "model.json", new).column("prediction") == ["a", "b"]


def test_na_is_no_class_in_a_dictionary_column(gaintree):
    y = pl.Series(["a", "b", "NA", ""], dtype=pl.Categorical)
    pl.DataFrame({"x": [1, 2, 3, 4], "y": y}).write_parquet("t.parquet")
    assert "2 classes); left out: 2 rows" in gaintree("fit", "t.parquet", "-a", "cart").err


def test_the_weight_column_is_remembered(gaintree):
    save(Path("t.csv"), "x,y,w\n1,a,3\n2,b,1\n4,a,2\n5,b,2\n")
    gaintree("fit", "t.csv", "-a", "cart", "--weight", "3", "-o", "model.json")
    gaintree("report", "model.json", "t.csv", "-o", "report.html", "--folds", "0")
    weighed = gaintree("rules", "model.json", "--simplify", "t.csv", "--weight", "w").out
    assert gaintree("rules", "model.json", "--simplify", "t.csv").out == weighed
    unweighed = save(Path("v.csv"), "x,y\n1,a\n5,b\n")
    assert (
        "weight 1" in gaintree("fit", "t.csv", "-a", "cart", "--weight", "w", "--validation", unweighed).err
    )


def test_python_is_told_of_the_commands_missing_values(gaintree):
    save(Path("t.csv"), "x,y\n1,a\n2,a\n8,b\n-999,b\n")
    gaintree("fit", "t.csv", "-a", "cart", "--na-values", "-999", "-o", "model.json")
    with pytest.warns(GaintreeNote, match=r"na_values=\['-999'\]"):
        load("model.json")


def test_numbered_days_identify_rows(gaintree):
    days = ["Day", *(f"D{number}" for number in range(1, 15))]
    save(Path("t.csv"), [[day, *row] for day, row in zip(days, TENNIS, strict=True)])
    outcome = gaintree("fit", "t.csv", "-a", "id3")
    assert "Day (identifier)" in outcome.err
    assert outcome.out == gaintree("fit", save(Path("clean.csv"), TENNIS), "-a", "id3").out


def test_a_criterion_among_several_algorithms(gaintree):
    outcome = gaintree("evaluate", save(Path("t.csv"), TENNIS), "-a", "c45,cart", "--criterion", "entropy")
    assert "C4.5" in outcome.out


def test_columns_of_bytes(gaintree):
    keys = [bytes([255, number]) for number in range(4)]
    pl.DataFrame({"uuid": keys, "x": [b"u", b"v"] * 2, "y": ["a", "b"] * 2}).write_parquet("t.parquet")
    outcome = gaintree("fit", "t.parquet", "-a", "id3", "-o", "model.json")
    assert "uuid (identifier)" in outcome.err
    assert "x = u: a" in outcome.out
    assert gaintree("predict", "model.json", "t.parquet").column("prediction") == ["a", "b"] * 2


def test_one_row_with_the_unit_of_the_fit(gaintree):
    save(Path("t.csv"), [["age", "y"], *([f"{age}岁", "ab"[age > 30]] for age in range(20, 40))])
    gaintree("fit", "t.csv", "-a", "cart", "-o", "model.json")
    assert gaintree("predict", "model.json", save(Path("n.csv"), "age\n35岁\n")).column("prediction") == ["b"]


@pytest.mark.parametrize(
    ("at_fit", "new"), [(["10%", "30%"], "0.5"), (["2%", "6%"], "0.5"), ([0.1, 0.3], "1%")]
)
def test_one_row_that_could_be_a_percentage_or_a_fraction(gaintree, at_fit, new):
    save(Path("t.csv"), [["rate", "y"], *zip(at_fit * 2, "abab", strict=True)])
    gaintree("fit", "t.csv", "-a", "cart", "-o", "model.json")
    assert "% signs" in gaintree("predict", "model.json", save(Path("n.csv"), f"rate\n{new}\n"), status=2).err


def test_fractions_above_one(gaintree):
    CARTClassifier().fit({"growth": [1.2, 1.8]}, ["a", "b"]).save("model.json")
    new = save(Path("t.csv"), "growth\n120%\n180%\n")
    assert gaintree("predict", "model.json", new).column("prediction") == ["a", "b"]


def test_a_letter_is_no_boolean_among_other_levels(gaintree):
    gaintree("fit", save(Path("t.csv"), "x,y\nM,a\nW,b\n0,c\n"), "-a", "id3", "-o", "model.json")
    assert "not seen" in gaintree("predict", "model.json", save(Path("n.csv"), "x\nF\n")).err


def test_a_first_row_of_new_words_is_no_second_header(gaintree):
    gaintree("fit", save(Path("t.csv"), "name,y\nann,a\ncy,b\n"), "-a", "id3", "-o", "model.json")
    new = save(Path("n.csv"), "name,,remark\nann,u,\ncy,v,late\ned,w,early\n")
    assert gaintree("predict", "model.json", new).column("name") == ["ann", "cy", "ed"]
