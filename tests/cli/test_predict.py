"""Prediction reads by the model's kinds, and gives every row back as it came."""

import codecs
import zipfile
from datetime import date

import polars as pl
import pytest
from file_tables import TENNIS, WATERMELON, save, save_workbook

from gaintree import ID3Classifier, read_table


@pytest.fixture
def fit(gaintree, tmp_path):
    def fit(content, *options):
        gaintree("fit", save(tmp_path / "train.csv", content), "-a", "id3", "-o", "m.json", *options)

    return fit


@pytest.fixture
def predict(gaintree, tmp_path):
    def predict(content, *options, status=0):
        return gaintree("predict", "m.json", save(tmp_path / "new.csv", content), *options, status=status)

    return predict


@pytest.mark.parametrize(("code", "answer"), [("007", "a"), ("07", "b"), ("7", "c"), ("7.0", "c")])
def test_a_lone_code_is_not_a_number(fit, predict, code, answer):
    fit("code,y\n007,a\n07,b\n7,c\n")
    assert predict(f"code\n{code}\n").rows == [["code", "prediction"], [code, answer]]


def test_columns_are_found_by_name_and_cells_come_back_as_typed(fit, predict):
    fit(TENNIS)
    header = ["", "Windy", "note", "HUMIDITY", "note", "temperature", "outlook"]
    rows = [
        ["1", "FALSE", " 0.50 ", "7e1", "NA", "", " Sunny"],
        ["2", "true", "?", "90 %", "007", "", "sunny"],
    ]
    assert predict([header, *rows]).rows == [[*header, "prediction"], [*rows[0], "yes"], [*rows[1], "no"]]


@pytest.mark.parametrize("copies", [1, 10_000])
def test_every_row_gives_a_row(fit, predict, copies):
    fit(TENNIS)
    header, known = "outlook,temperature,humidity,windy\n", "sunny,85,85,false\n" * copies * 2
    outcome = predict(header + known + ",,,\n\n" + "foggy,,,\n" + ",,,\n")
    assert outcome.column("outlook") == ["sunny"] * copies * 2 + ["", "foggy", ""]
    assert outcome.column("prediction")[-4:] == ["no", "yes", "yes", "yes"]
    assert "1 row has a level not seen" in outcome.err
    assert predict(header + ",,,\n").column("prediction") == ["yes"]
    assert predict(header).rows == [[*TENNIS[0][:4], "prediction"]]


def test_an_empty_cell_of_a_one_column_file_is_a_row(fit, predict):
    fit("x,y\n1,a\n2,a\n3,b\n")
    assert predict('x\n3\n\n3\n""\n').column("prediction") == ["b", "a", "b", "a"]


def test_the_training_files_habits_carry_over(fit, predict):
    fit("day,y\n01/25/2024,a\n02/25/2024,b\n")
    assert predict("day\n03/01/2024\n").column("prediction") == ["b"]
    assert predict("day\n20/01/2024\n").column("prediction") == ["a"]
    fit("x,y\n1,a\n5,b\n6,b\n-999,b\n", "--na-values=-999")
    assert predict("x\n-999\n0\n").column("prediction") == ["b", "a"]
    fit("x\ty\n0,5\ta\n9,5\tb\n")
    assert predict("x\tnote\n1,250\t\n").column("prediction") == ["a"]


def test_a_model_from_python_keeps_its_own_levels(predict):
    X = {"wind speed": ["?", "?", " high", " high"], "grade": [1, 2, 1, 2]}
    ID3Classifier(categorical_features=["grade"]).fit(pl.DataFrame(X), [*"abcd"]).save("m.json")
    outcome = predict("Wind_Speed,grade\n?,2\nhigh,1.0\nhigh,NA\n")
    assert outcome.column("prediction") == [*"bcc"]
    assert "not seen" not in outcome.err


def test_a_model_without_names_takes_columns_by_position(predict):
    ID3Classifier().fit([[1, "u"], [2, "u"]], [0, 1]).save("m.json")
    assert predict("size,kind,label\n2,u,1\n1,u,0\n").column("prediction") == ["1", "0"]


def test_mistakes_in_the_new_rows(fit, predict):
    fit(TENNIS)
    header = "outlook,temperature,humidity,windy\n"
    assert "row 3 holds 'high'" in predict(header + "rain,1,2,true\nrain,1,high,true\n", status=2).err
    assert (
        "Did you mean 'humid'"
        in predict(header.replace("humidity", "humid") + "rain,1,2,true\n", status=2).err
    )


def test_added_columns(fit, predict):
    fit(TENNIS)
    outcome = predict([["prediction", *TENNIS[0]], ["old", *TENNIS[1]]], "--proba", "--leaf", "--why")
    assert outcome.rows[0][-5:] == ["prediction_2", "probability_no", "probability_yes", "leaf", "why"]
    assert outcome.rows[1][0] == "old"
    assert outcome.rows[1][-5:-2] == ["no", "1.0", "0.0"]
    assert "85" in outcome.rows[1][-1]


def test_simplified_rules_predict(fit, predict):
    fit(TENNIS)
    assert predict(TENNIS, "--simplify", "train.csv").column("prediction") == [row[-1] for row in TENNIS[1:]]


FORMULAS = ["=1+1", "@SUM(A1)", "+A1", "-2+3", " =1", "-1+cmd|' /C calc'!A0"]
HARMLESS = ["-1.5", "+3", "-1e-3", "-1,234.5", "-5%", "-$4", "+", "-", "a=b"]


def test_csv_keeps_formulas_inert_and_changes_nothing_else(fit, predict):
    fit("x,y\n1,=A1\n2,-1\n")
    outcome = predict([["=note", "x"], *([cell, 1] for cell in FORMULAS), *([cell, 2] for cell in HARMLESS)])
    assert outcome.column("'=note") == ["'" + cell for cell in FORMULAS] + HARMLESS
    assert outcome.column("prediction") == ["'=A1"] * len(FORMULAS) + ["-1"] * len(HARMLESS)


def test_a_csv_file_with_chinese_has_the_mark_that_excel_needs(fit, predict, tmp_path):
    fit(WATERMELON)
    printed = predict(WATERMELON).out
    assert predict(WATERMELON, "-o", "out.csv").out == ""
    assert (tmp_path / "out.csv").read_bytes() == codecs.BOM_UTF8 + printed.encode()


def test_xlsx_holds_text_numbers_and_dates(fit, predict, tmp_path):
    fit("x,y\n1,是\n2,否\n")
    rows = [["x", "text", "day"], ["1.00", "=1+1", "2024-01-31"], ["2", "007", ""], ["2", "{=A1}", ""]]
    predict(rows, "-o", "out.xlsx")
    assert pl.read_excel(tmp_path / "out.xlsx").rows() == [
        (1, "=1+1", date(2024, 1, 31), "是"),
        (2, "007", None, "否"),
        (2, "{=A1}", None, "否"),
    ]
    assert b"<f" not in zipfile.ZipFile(tmp_path / "out.xlsx").read("xl/worksheets/sheet1.xml")


def test_typed_files_keep_their_types(fit, gaintree, tmp_path):
    fit("code,day,y\n007,2024-01-01,a\n7,2024-01-01,b\n7,2024-03-01,c\n")
    table = pl.DataFrame({"code": [7, 7], "day": [date(2023, 1, 1), date(2025, 1, 1)], "tags": [["x"], []]})
    table.write_parquet(tmp_path / "new.parquet")
    gaintree("predict", "m.json", "new.parquet", "-o", "out.parquet")
    assert pl.read_parquet(tmp_path / "out.parquet").equals(
        table.with_columns(prediction=pl.Series(["b", "c"]))
    )
    for name in "out.tsv", "out.xlsx":
        gaintree("predict", "m.json", "new.parquet", "-o", name)
        assert read_table(tmp_path / name)["prediction"].to_list() == ["b", "c"]
    save_workbook(tmp_path / "new.xlsx", {"rows": [["day", "code"], [date(2025, 1, 1), 7]]})
    assert gaintree("predict", "m.json", "new.xlsx").rows[1] == ["2025-01-01", "7", "c"]


def test_a_table_too_large_for_a_sheet_is_refused(fit, predict, tmp_path, monkeypatch):
    fit("x,y\n1,a\n2,b\n")
    assert "32,767" in predict([["x", "note"], [1, "n" * 40_000]], "-o", "out.xlsx", status=2).err
    monkeypatch.setattr("gaintree.files.write.MAX_SHEET_ROWS", 3)
    assert ".parquet" in predict("x\n1\n2\n3\n", "-o", "out.xlsx", status=2).err
    assert not (tmp_path / "out.xlsx").exists()
