"""How long a tree of 10,000 leaves takes to print, to list as rules, to draw and to report.

Run `python benchmarks/drawing.py`. Each figure is the best of three runs, from a freshly loaded model to the
finished text or file, beside scikit-learn's text and Graphviz source for a tree of as many leaves. The report
skips cross-validation. The exit status is 1 if a limit is passed.
"""

import argparse
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.tree import DecisionTreeClassifier, export_graphviz, export_text

import gaintree


def noisy_table(n_rows):
    random = np.random.default_rng(0)
    numbers = random.normal(size=(n_rows, 8))
    levels = random.integers(12, size=(n_rows, 2))
    signal = numbers[:, 0] + numbers[:, 1] * numbers[:, 2] + levels[:, 0] % 3 + 2 * random.normal(size=n_rows)
    X = pl.DataFrame(numbers, schema=[f"x{k}" for k in range(8)]).with_columns(
        pl.Series(f"group{k}", [f"level {code}" for code in levels[:, k]]) for k in range(2)
    )
    return X, np.column_stack([numbers, levels]), signal


def measure(work, prepare):
    """The least seconds on the clock and of CPU, and the peak of memory allocated in MB."""
    runs = []
    for _ in range(3):
        subject = prepare()
        start = time.perf_counter(), time.process_time()
        work(subject)
        runs.append((time.perf_counter() - start[0], time.process_time() - start[1]))
    subject = prepare()
    tracemalloc.start()
    work(subject)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return *np.min(runs, axis=0), peak / 1e6


def run(model, X, y, folder, peer):
    """Prints a line a job, and returns whether all kept to their limits."""
    model.fit(X, y).save(folder / "model.json")
    print(f"\n{type(model).__name__}: {model.get_n_leaves():,} leaves, depth {model.get_depth()}")
    jobs = [
        ("text", 1, "text", lambda fresh: fresh.to_text()),
        ("rules", 1, "text", lambda fresh: fresh.rules().to_text()),
        ("picture", 3, "dot", lambda fresh: fresh.plot(folder / "tree.svg")),
        ("picture, every leaf", 3, "dot", lambda fresh: fresh.plot(folder / "tree.svg", max_depth=10**6)),
        ("report", 3, "dot", lambda fresh: fresh.report(folder / "tree.html", X, y, folds=0)),
    ]
    print(f"{'':20}{'seconds':>9}{'CPU':>7}{'limit':>7}{'peak MB':>9}  against scikit-learn")
    kept = True
    for name, limit, rival, work in jobs:
        seconds, cpu, peak = measure(work, lambda: gaintree.load(folder / "model.json"))
        kept &= seconds < limit
        ratio = f"{seconds / peer[rival]:.2f} x its {rival}"
        print(f"{name:20}{seconds:9.2f}{cpu:7.2f}{limit:7}{peak:9.0f}  {ratio}")
    print(f"The report is {(folder / 'tree.html').stat().st_size / 1e6:.1f} MB.")
    return kept


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--leaves", type=int, default=10_000)
    leaves = parser.parse_args().leaves
    X, coded, signal = noisy_table(7 * leaves)
    rival = DecisionTreeClassifier(max_leaf_nodes=leaves, random_state=0).fit(coded, signal > 1)
    peer = {
        "text": measure(lambda tree: export_text(tree, max_depth=10**6), lambda: rival)[0],
        "dot": measure(export_graphviz, lambda: rival)[0],
    }
    print(
        f"scikit-learn, {rival.get_n_leaves():,} leaves: text {peer['text']:.2f} s, dot {peer['dot']:.2f} s"
    )
    with tempfile.TemporaryDirectory() as folder:
        kept = [
            run(gaintree.CARTClassifier(max_leaf_nodes=leaves), X, signal > 1, Path(folder), peer),
            run(gaintree.CARTRegressor(max_leaf_nodes=leaves), X, signal, Path(folder), peer),
        ]
    sys.exit(not all(kept))


if __name__ == "__main__":
    main()
