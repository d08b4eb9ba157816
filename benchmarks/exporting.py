"""Time and size of every export, and of the model file, for trees of 1,000 and 10,000 leaves.

python benchmarks/exporting.py [--memory]
"""

import sys
import tempfile
import time
import tracemalloc
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import gaintree

SIZES = 1_000, 10_000
DIALECTS = "sqlite", "duckdb", "postgres", "mysql", "bigquery", "snowflake", "spark"
OTHERS = "python", "matlab", "onnx", "pmml", "dot", "mermaid"
LEARNERS = {
    "ID3": gaintree.ID3Classifier,
    "CART": gaintree.CARTClassifier,
    "CART with surrogates": partial(gaintree.CARTClassifier, missing="surrogate"),
    "CART regression": gaintree.CARTRegressor,
}


def table(n_rows=80_000):
    """Six numeric and four text columns with 2% gaps, and a noisy target."""
    rng = np.random.default_rng(0)
    numbers, codes = rng.normal(size=(6, n_rows)), rng.integers(5, size=(4, n_rows))
    columns = {f"x{at}": column for at, column in enumerate(numbers)}
    columns |= {f"c{at}": np.array(list("abcde"))[column] for at, column in enumerate(codes)}
    X = pl.DataFrame(columns).select(
        pl.when(pl.Series(rng.random(n_rows) > 0.02)).then(pl.col(name)) for name in columns
    )
    return X, numbers[0] + numbers[1] * (codes[0] - 2) + 2 * rng.normal(size=n_rows)


def measure(work):
    """The least CPU time of three runs, and the result."""
    times = []
    for _ in range(3):
        start = time.process_time()
        result = work()
        times.append(time.process_time() - start)
    return min(times), result


def peak_megabytes(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def jobs(model, path):
    """Each job returns the size of what it wrote or read."""

    def exported(format, **options):
        return len(model.export(format, **options))

    def on_file(action):
        action(path)
        return path.stat().st_size

    return {
        **{f"sql {dialect}": partial(exported, "sql", dialect=dialect) for dialect in DIALECTS},
        **{format: partial(exported, format) for format in OTHERS},
        "save": partial(on_file, model.save),
        "load": partial(on_file, gaintree.load),
    }


def main():
    warnings.simplefilter("ignore")
    X, score = table()
    classes = np.array(["low", "middle", "high"])[np.digitize(score, [-1, 1])]
    with tempfile.TemporaryDirectory() as folder:
        for name, learner in LEARNERS.items():
            y = score if "regression" in name else classes
            small, large = (learner(max_leaf_nodes=size).fit(X, y) for size in SIZES)
            leaves = small.get_n_leaves(), large.get_n_leaves()
            print(
                f"\n{name}: {leaves[1]:,} leaves, depth {large.get_depth()}; in brackets {leaves[0]:,} leaves"
            )
            small_jobs = jobs(small, Path(folder, "small.json"))
            for job, work in jobs(large, Path(folder, "large.json")).items():
                try:
                    seconds, size = measure(work)
                except gaintree.GaintreeError as error:
                    print(f"  {job:14} refused: {error}")
                    continue
                memory = f", peak {peak_megabytes(work):.0f} MB" if "--memory" in sys.argv else ""
                per_leaf = f"{size / leaves[1]:5.0f} ({small_jobs[job]() / leaves[0]:.0f}) bytes a leaf"
                print(f"  {job:14} {seconds:5.2f} s, {per_leaf}{memory}")


if __name__ == "__main__":
    main()
