"""The tables of the speed benchmark."""

import os
import random
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl
import tables

ARRAYS = {"NumPy": np.asarray, "Fortran order": np.asfortranarray, "float32": lambda X: X.astype(np.float32)}
PANDAS_TEXT = {"pandas object": object, "pandas string": "string[pyarrow]", "pandas category": "category"}


@dataclass(frozen=True)
class Shape:
    rows: int = 50_000
    columns: int = 20
    classes: int = 2  # 0 for regression
    cells: str = "numbers"  # or "integers", "text" or "mixed"; or the name of a real table
    levels: int = 6  # of text
    gaps: bool = False
    weights: bool = False
    given_as: str = ""  # by default NumPy, or Polars if there is text
    depths: tuple = (3, 8, None)
    over_sklearn: float = 10  # the targets, as speed-ups
    over_fastest: float = 1

    @property
    def is_real(self):
        return self.cells not in ("numbers", "integers", "text", "mixed")

    @property
    def name(self):
        cells = {"numbers": "", "integers": "15-valued integers", "text": f"{self.levels:,} levels"}
        classes = {0: "regression", 2: ""}.get(self.classes, f"{self.classes} classes")
        parts = f"{self.rows:,} × {self.columns:,}", cells.get(self.cells, self.cells), classes
        return ", ".join(
            filter(None, (*parts, "10% gaps" * self.gaps, "weights" * self.weights, self.given_as))
        )

    def make(self):
        """X, y and the weights or None."""
        if self.is_real:
            return *_real(self.cells), None
        X, y = self._cells(0.1 * self.gaps)
        weights = np.random.default_rng(0).uniform(0.5, 2, self.rows) if self.weights else None
        return _given_as(X, self.given_as), y, weights

    def _cells(self, gaps):
        if self.cells == "text":
            return tables.categorical(self.rows, self.columns, self.classes, self.levels, gaps)
        X, y = tables.numeric(self.rows, self.columns, self.classes, gaps)
        if self.cells == "integers":
            X = np.clip(np.rint(2 * X), -7, 7).astype(np.float64 if gaps else np.int64)
        if self.cells == "mixed":
            labels = [f"band{index}" for index in np.random.default_rng(0).permutation(8)]
            X = pl.DataFrame(X).fill_nan(None)
            X = X.with_columns(pl.col(name).qcut(8, labels=labels).cast(pl.String) for name in X.columns[::2])
        return X, y


def _given_as(X, form):
    if not form:
        return X
    if form in ARRAYS:
        return ARRAYS[form](X)
    frame = pl.DataFrame(X)
    if form in ("Polars", "Arrow"):
        return frame if form == "Polars" else frame.to_arrow()
    text = [name for name, dtype in frame.schema.items() if dtype == pl.String]
    return frame.to_pandas().astype(dict.fromkeys(text, PANDAS_TEXT.get(form)))


def _real(name):
    if name == "digits":
        from sklearn.datasets import load_digits

        return load_digits(return_X_y=True)
    table = pl.read_csv(Path(os.environ["GAINTREE_SHARED"], "reference", "data", f"{name}.csv"))
    y = table[:, -1].to_numpy()
    y = y.astype(float) if y.dtype.kind == "i" else np.unique(y, return_inverse=True)[1]
    return table[:, :-1].to_pandas(), y


def _drawn(rng):
    rows, columns = rng.choice([(10_000, 20), (10_000, 200), (50_000, 5), (50_000, 20), (200_000, 5)])
    cells = rng.choice(["numbers", "integers", "text", "text", "mixed"])
    has_text = cells in ("text", "mixed")
    return Shape(
        rows,
        columns,
        classes=rng.choice([0, 2, 10, 100]),
        cells=cells,
        levels=rng.choice([2, 6, 30, 200, 1000, min(rows // 5, 10_000)]),
        gaps=rng.random() < 1 / 3,
        weights=rng.random() < 1 / 3,
        given_as=rng.choice(["Polars", "Arrow", *(PANDAS_TEXT if has_text else ["pandas", *ARRAYS])]),
        depths=(rng.choice([3, 8, None]),),
    )


_HEADLINE = Shape(200_000, depths=(8, None), over_sklearn=35, over_fastest=2)
_SMALL = {"over_sklearn": 5, "over_fastest": 0}

# Each of these changes one or two things from 50,000 x 20 numbers with two classes.
SHAPES = [
    _HEADLINE,
    replace(_HEADLINE, rows=1_000_000),
    *(
        replace(_HEADLINE, cells="text", given_as=form, over_sklearn=15)
        for form in (*PANDAS_TEXT, "Polars", "Arrow")
    ),
    *(Shape(100, columns, over_sklearn=1, over_fastest=0) for columns in (5, 20)),
    Shape(1000, **_SMALL),
    Shape(10_000),
    Shape(5_000_000),
    Shape(columns=5),
    *(Shape(10_000, columns) for columns in (200, 2000)),
    *(Shape(classes=classes) for classes in (10, 100, 0)),
    Shape(cells="integers"),
    *(Shape(cells="text", levels=levels) for levels in (2, 100, 10_000)),
    *(Shape(cells="text", classes=classes) for classes in (10, 0)),
    Shape(cells="mixed"),
    Shape(gaps=True),
    Shape(weights=True),
    *(Shape(given_as=form) for form in ("float32", "Fortran order", "pandas", "Polars", "Arrow")),
    Shape(1797, 64, 10, "digits", **_SMALL),
]
if "GAINTREE_SHARED" in os.environ:
    SHAPES += [
        Shape(32_561, 14, 2, "adult"),
        Shape(8124, 22, 2, "mushroom", **_SMALL),
        Shape(2930, 12, 0, "ames", **_SMALL),
    ]

# These change everything at once, at random.
_RNG = random.Random(0)
CROSSED = [_drawn(_RNG) for _ in range(24)]
