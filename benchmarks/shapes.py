"""The tables of the speed benchmark. Each changes one thing from 50,000 x 20 numbers with two classes."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
import tables

ROWS = 50_000


@dataclass
class Shape:
    name: str
    make: object  # returns (X, y) or (X, y, weights)
    depths: tuple = (3, 8, None)
    over_sklearn: float = 10  # the targets, as speed-ups
    over_fastest: float = 1


def _given_as(convert, make):
    def converted():
        X, y = make()
        return convert(X), y

    return converted


def _numbers(rows=ROWS, columns=20, **options):
    return lambda: tables.numeric(rows, columns, **options)


def _text(rows=ROWS, **options):
    return lambda: tables.categorical(rows, **options)


def _few_valued():
    X, y = tables.numeric(ROWS)
    return np.clip(np.rint(2 * X), -7, 7).astype(np.int64), y


def _mixed():
    X, y = tables.numeric(ROWS)
    labels = [f"band{index}" for index in np.random.default_rng(0).permutation(8)]
    frame = pl.DataFrame(X)
    bands = [pl.col(name).qcut(8, labels=labels).cast(pl.String) for name in frame.columns[::2]]
    return frame.with_columns(bands), y


def _weighted():
    return *tables.numeric(ROWS), np.random.default_rng(0).uniform(0.5, 2, ROWS)


def _real(name):
    def read():
        table = pl.read_csv(Path(os.environ["GAINTREE_SHARED"], "reference", "data", f"{name}.csv"))
        y = table[:, -1].to_numpy()
        y = y.astype(float) if y.dtype.kind == "i" else np.unique(y, return_inverse=True)[1]
        return table[:, :-1].to_pandas(), y

    return read


def _digits():
    from sklearn.datasets import load_digits

    return load_digits(return_X_y=True)


def _as_pandas(dtype):
    return lambda X: X.to_pandas().astype(dtype)


HEADLINE = {"depths": (8, None), "over_sklearn": 35, "over_fastest": 2}
CATEGORICAL = {"depths": (8, None), "over_sklearn": 15, "over_fastest": 2}
SMALL = {"over_sklearn": 5, "over_fastest": 0}

SHAPES = [
    Shape("200,000 x 20", _numbers(200_000), **HEADLINE),
    Shape("1,000,000 x 20", _numbers(1_000_000), **HEADLINE),
    Shape(
        "200,000 x 20 text, pandas category", _given_as(_as_pandas("category"), _text(200_000)), **CATEGORICAL
    ),
    Shape("200,000 x 20 text, pandas object", _given_as(_as_pandas(object), _text(200_000)), **CATEGORICAL),
    Shape(
        "200,000 x 20 text, pandas string",
        _given_as(_as_pandas("string[pyarrow]"), _text(200_000)),
        **CATEGORICAL,
    ),
    Shape("200,000 x 20 text, Polars", _text(200_000), **CATEGORICAL),
    Shape("200,000 x 20 text, Arrow", _given_as(pl.DataFrame.to_arrow, _text(200_000)), **CATEGORICAL),
    Shape("100 x 5", _numbers(100, 5), over_sklearn=1, over_fastest=0),
    Shape("100 x 20", _numbers(100), over_sklearn=1, over_fastest=0),
    Shape("1,000 x 20", _numbers(1000), **SMALL),
    Shape("10,000 x 20", _numbers(10_000)),
    Shape("5,000,000 x 20", _numbers(5_000_000), depths=(3, 8)),
    Shape("5 columns", _numbers(columns=5)),
    Shape("10,000 x 200", _numbers(10_000, 200)),
    Shape("10,000 x 2,000", _numbers(10_000, 2000), depths=(3, 8)),
    Shape("10 classes", _numbers(classes=10)),
    Shape("100 classes", _numbers(classes=100)),
    Shape("regression", _numbers(classes=0)),
    Shape("15-valued integers", _few_valued),
    Shape("2 levels", _text(levels=2)),
    Shape("100 levels", _text(levels=100)),
    Shape("10,000 levels", _text(levels=10_000)),
    Shape("6 levels, 10 classes", _text(classes=10)),
    Shape("6 levels, regression", _text(classes=0)),
    Shape("mixed columns", _mixed),
    Shape("10% gaps", _numbers(gaps=0.1)),
    Shape("weights", _weighted),
    Shape("float32", _given_as(lambda X: X.astype(np.float32), _numbers())),
    Shape("Fortran order", _given_as(np.asfortranarray, _numbers())),
    Shape("numbers, pandas", _given_as(lambda X: pl.DataFrame(X).to_pandas(), _numbers())),
    Shape("numbers, Polars", _given_as(pl.DataFrame, _numbers())),
    Shape("numbers, Arrow", _given_as(lambda X: pl.DataFrame(X).to_arrow(), _numbers())),
    Shape("digits (1,797 rows)", _digits, **SMALL),
]
if "GAINTREE_SHARED" in os.environ:
    SHAPES += [
        Shape("adult (32,561 rows)", _real("adult")),
        Shape("mushroom (8,124 rows)", _real("mushroom"), **SMALL),
        Shape("ames (2,930 rows)", _real("ames"), **SMALL),
    ]
