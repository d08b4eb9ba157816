"""Files as users save them give the tree of the clean file."""

import re

import pytest
from file_tables import TENNIS, WATERMELON, WATERMELON3, as_text, save, save_workbook, uci_mushrooms

FRENCH = {
    "outlook": "météo", "temperature": "température", "humidity": "humidité", "sunny": "ensoleillé",
    "yes": "oui", "no": "non",
}  # fmt: skip
TENNIS_IN_FRENCH = [[FRENCH.get(cell, cell) for cell in row] for row in TENNIS]
TENNIS_IN_DEGREES = [[cell.replace("temperature", "temp °F") for cell in row] for row in TENNIS]
BUYERS = [["age", "income", "buys"], *([20 + 3 * n, 3000 + n % 5 * 900, "否是"[n > 5]] for n in range(12))]
PRICES = [["price", "sold"], *([10 + 5 * n, "yes" if n < 6 else "no"] for n in range(12))]


def decimal_commas(rows):
    return as_text(rows, ";").replace(".", ",")


def padded_title(rows):
    width = len(rows[0])
    return as_text([["西瓜数据集 2.0", *[""] * (width - 1)], [""] * width, *rows, [""] * width, [""] * width])


def with_index(rows):
    return as_text([[number if number >= 0 else "", *row] for number, row in enumerate(rows, -1)])


def in_euros(rows):
    return re.sub(r"(?m)^(?=\d)", "€", as_text(rows))


@pytest.mark.parametrize(
    ("rows", "write", "encoding", "shown", "said"),
    [
        (WATERMELON, as_text, "gbk", "色泽 = 浅白", "GBK"),
        (WATERMELON, lambda rows: as_text(rows, "\t"), "utf-16", "色泽 = 浅白", "UTF-16"),
        (WATERMELON, padded_title, "utf-8-sig", "色泽 = 浅白", "header in row 3"),
        (WATERMELON3, decimal_commas, "utf-8", "密度 <= 0.3815", "separator ';'"),
        (BUYERS, as_text, "gbk", "age <= 36.5: 否", "GBK"),
        (TENNIS_IN_FRENCH, lambda rows: as_text(rows, ";"), "cp1252", "météo = ensoleillé", "Windows-1252"),
        (TENNIS_IN_DEGREES, as_text, "cp1252", "humidity <= 77.5", "temp °F"),
        (PRICES, in_euros, "cp1252", "price <= 37.5: yes", "1 numeric"),
        (TENNIS, with_index, "utf-8", "humidity <= 77.5", "Unnamed: 0 (identifier)"),
    ],
)
def test_text_files(gaintree, tmp_path, rows, write, encoding, shown, said):
    clean = gaintree("fit", save(tmp_path / "clean.csv", rows), "-a", "id3", "-o", "model.json")
    path = save(tmp_path / "saved.csv", write(rows), encoding)
    saved = gaintree("fit", path, "-a", "id3")
    assert saved.out == clean.out
    assert shown in saved.out
    assert said in saved.err
    assert gaintree("predict", "model.json", path).column("prediction") == [row[-1] for row in rows[1:]]


def test_workbook_with_a_merged_title(gaintree, tmp_path):
    cells = [[float(cell) if cell[0].isdigit() else cell for cell in row] for row in WATERMELON3]
    book = save_workbook(tmp_path / "melons.xlsx", {"西瓜": cells}, "西瓜数据集 3.0")
    clean = gaintree("fit", save(tmp_path / "clean.csv", WATERMELON3), "-a", "id3")
    assert gaintree("fit", book, "-a", "id3").out == clean.out


def test_uci_layout(gaintree, tmp_path):
    rows = uci_mushrooms(40)
    path = save(tmp_path / "mushroom.data", rows)
    assert "--no-header" in gaintree("fit", path, status=2).err
    fit = gaintree("fit", path, "--no-header", "--target", 1, "-a", "id3", "-o", "model.json")
    assert f"{len(rows)} rows" in fit.err
    classes = [row[0] for row in rows]
    unlabelled = save(tmp_path / "new.data", [row[1:] for row in rows])
    for new in path, unlabelled:
        assert gaintree("predict", "model.json", new, "--no-header").column("prediction") == classes
    assert "100.0%" in gaintree("evaluate", path, "--no-header", "--model", "model.json").out


def test_one_line_says_what_was_read(gaintree, tmp_path):
    rows = [["id", "day", "size", "kind", "blank", "remark", "y"]]
    rows += [[n, f"2024-01-{n:02}", n / 2, "uv"[n % 2], "", "x", "ab"[n > 4] * (n > 1)] for n in range(1, 9)]
    save(tmp_path / "t.csv", rows)
    assert (
        "Read t.csv (UTF-8): 7 rows; columns: 1 numeric (size), 1 date (day), 1 categorical (kind); "
        "target y (classification, 2 classes); "
        "left out: id (identifier), blank (empty), remark (ignored), 1 row with no target."
    ) in gaintree("fit", "t.csv", "--ignore", "remark").err.splitlines()


def test_na_in_the_target_is_no_class_unless_asked_for(gaintree, tmp_path):
    path = save(tmp_path / "t.csv", "x,region\n1,EU\n2,EU\n3,NA\n4,NA\n5,AS\n6,AS\n")
    fit = gaintree("fit", path, "-a", "id3")
    assert "NA" not in fit.out
    assert "Left out 2 rows" in fit.err
    assert "--categorical 'region'" in fit.err
    assert ": NA" in gaintree("fit", path, "-a", "id3", "--categorical", "region", "-o", "m.json").out
    assert "6 rows" in gaintree("evaluate", path, "--model", "m.json").out


@pytest.mark.parametrize(
    ("targets", "options", "task"),
    [
        ([0, 0, 1, 1], [], "classification, 2 classes"),
        (["1.0", "2.0", "3.0"] * 2, [], "classification, 3 classes"),
        ([199, 253, 253, 132, 290, 381, 749], [], "regression"),
        ([*range(30)] * 2, [], "regression"),
        ([*range(30)] * 2, ["-a", "c45"], "classification, 30 classes"),
        ([0.5, 0.5, 1.5, 1.5], [], "regression"),
        ([0.5, 0.5, 1.5, 1.5], ["--task", "classification"], "classification, 2 classes"),
        ([0, 0, 1, 1], ["--task", "regression"], "regression"),
    ],
)
def test_the_task_is_decided_and_said(gaintree, tmp_path, targets, options, task):
    path = save(tmp_path / "t.csv", [["x", "y"], *enumerate(targets)])
    assert f"target y ({task})" in gaintree("fit", path, *options).err


@pytest.mark.parametrize("algorithm", ["id3", "c45"])
@pytest.mark.parametrize("targets", [[0.5, 1.5, 2.5], [*range(100, 130), 100, 101]])
def test_a_continuous_target_points_to_cart(gaintree, tmp_path, algorithm, targets):
    path = save(tmp_path / "t.csv", [["x", "y"], *enumerate(targets)])
    assert "--algorithm cart" in gaintree("fit", path, "-a", algorithm, status=2).err


@pytest.mark.parametrize("algorithm", ["id3", "c45", "cart"])
@pytest.mark.parametrize(
    "cells",
    [
        ["1700000001", "1700000002", "1700000003", "1700000004"],
        ["1e-9", "2e-9", "3e-9", "4e-9"],
        ["1", "1", "1.0000000000000002", "1.0000000000000002"],
        ["1", "2", "inf", "inf"],
        ["-inf", "-inf", "1", "2"],
        ["None", "NA", "null", "null"],
        ["007", "07", "7", "7"],
        ["Joe's", "C:\\new", "[red]", "</script>"],
        ["2024-01-30", "2024-01-31", "2024-02-01", "2024-02-02"],
    ],
)
def test_edge_values_survive_the_file_the_fit_and_the_model(gaintree, tmp_path, algorithm, cells):
    path = save(tmp_path / "t.csv", [["R&D <2", "y"], *[*zip(cells, "aabb", strict=True)] * 5])
    assert "R&D <2" in gaintree("fit", path, "-a", algorithm, "-o", "m.json").out
    predicted = gaintree("predict", "m.json", path)
    assert predicted.column("R&D <2") == cells * 5
    assert predicted.column("prediction") == [*"aabb"] * 5


def test_serial_dates_are_pointed_out(gaintree, tmp_path):
    rows = [["joined", "y"], *([45_000 + day, "ab"[day > 2]] for day in range(6))]
    assert "serial dates" in gaintree("fit", save(tmp_path / "t.csv", rows)).err


def test_a_rare_level_is_kept_as_itself(gaintree, tmp_path):
    assert "outlook = overcast: yes" in gaintree("fit", save(tmp_path / "t.csv", TENNIS), "-a", "id3").out


def test_column_overrides(gaintree, tmp_path):
    path = save(tmp_path / "t.csv", "id,grade,code,y,w\n1,10,01,a,1\n2,2,02,b,3\n3,1,03,a,1\n")
    options = ["--categorical", "Grade", "--numeric", "3", "--keep", "id", "--weight", "w", "-a", "id3"]
    fit = gaintree("fit", path, *options)
    assert "2 numeric (id, code), 1 categorical (grade); target y" in fit.err
    assert re.findall(r"grade = (\d+)", fit.out) == ["1", "2", "10"]
    assert "Did you mean 'grade'" in gaintree("fit", path, "--target", "grads", status=2).err
