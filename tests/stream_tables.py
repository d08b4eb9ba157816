"""Tables for the streaming tests, and the comparison of two trees."""

from contextlib import contextmanager
from datetime import date, timedelta
from unittest.mock import patch

import numpy as np
import polars as pl
from sklearn.base import clone

from gaintree.stream.runners.memory import Budget


def mixed_table(n_rows=1500, seed=0, gaps=0.08, classes=3):
    """Numbers, text, dates and gaps. Only the last rows have the colour "teal"; the first lack `late`."""
    rng = np.random.default_rng(seed)
    smooth, skewed, steps = rng.normal(size=n_rows), rng.lognormal(0, 3, n_rows), rng.integers(0, 7, n_rows)
    colour = rng.choice(["red", "green", "blue", "grey"], n_rows).astype(object)
    colour[-n_rows // 30 :] = "teal"
    town, days = rng.integers(0, 14, n_rows), rng.integers(0, 900, n_rows)
    late = np.where(np.arange(n_rows) < n_rows // 4, np.nan, rng.random(n_rows).round(2))
    signal = smooth + 0.4 * np.log(skewed) * (steps > 2) + (colour == "red") + 3 * (colour == "teal")
    signal += 0.6 * (town % 3) + (days > 600) + np.nan_to_num(late) + rng.normal(scale=0.7, size=n_rows)
    frame = pl.DataFrame(
        {
            "smooth": smooth,
            "skewed": np.where(rng.random(n_rows) < 0.3, 0.0, skewed),
            "steps": steps,
            "colour": colour.tolist(),
            "town": [f"town {code}" for code in town],
            "day": [date(2020, 1, 1) + timedelta(int(count)) for count in days],
            "late": late if gaps else np.nan_to_num(late),
            "noise": rng.normal(size=n_rows).astype(np.float32),
        }
    )
    frame = frame.with_columns(
        pl.when(pl.Series(rng.random(n_rows) >= gaps)).then(column).alias(column.name) for column in frame
    )
    if not classes:
        return frame.with_columns(target=np.round(np.exp(signal / 3), 1))
    code = np.searchsorted(np.quantile(signal, np.arange(1, classes) / classes), signal)
    return frame.with_columns(target=pl.Series([f"class {each}" for each in code]))


def assert_same_tree(found, expected):
    """The same splits exactly, and the same figures but for the order in which they were summed."""
    assert found.schema == expected.schema, (found.schema, expected.schema)
    np.testing.assert_array_equal(found.n_children, expected.n_children)
    for name, array in vars(expected.tests).items():
        np.testing.assert_array_equal(getattr(found.tests, name), array, err_msg=name)
    for name in ("missing", "saw_missing", "label"):
        np.testing.assert_array_equal(getattr(found, name), getattr(expected, name), err_msg=name)
    for name in ("share", "rows", "stats", "weight", "impurity", "value"):
        wanted = getattr(expected, name)
        scale = np.abs(wanted).max(axis=0)
        np.testing.assert_allclose(
            getattr(found, name) / np.where(scale, scale, 1),
            wanted / np.where(scale, scale, 1),
            rtol=1e-9,
            atol=1e-11,
            err_msg=name,
        )


@contextmanager
def limits(chunk_rows, rows_held, table_bytes=1 << 20):
    """Sizes that make a small table behave as a large one does."""
    with (
        patch.object(Budget, "chunk_rows", lambda *_: chunk_rows),
        patch.object(Budget, "rows_held", lambda *_: rows_held),
        patch.object(Budget, "table_bytes", table_bytes),
    ):
        yield


def streamed(estimator, table, chunk_rows=400, rows_held=120, table_bytes=1 << 20, **arguments):
    with limits(chunk_rows, rows_held, table_bytes):
        return clone(estimator).fit(table.lazy(), "target", memory_limit="1GB", **arguments)
