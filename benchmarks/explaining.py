"""How long trees of 10,000 leaves take to put into words, beside scikit-learn's `export_text`.

Run `python benchmarks/explaining.py`. Each figure is the best of three runs on a freshly loaded model, up to
the finished string. The exit status is 1 if text or rules take a second or more.
`--all` adds reasons, steps and the simplified rule list.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from sklearn.tree import DecisionTreeClassifier, export_text
from timing import extra_peak_bytes

import gaintree

LEAVES = 10_000
ROWS = 100_000
LIMIT = 1.0


def workloads():
    """Noisy tables, so that every tree reaches its limit of leaves."""
    random = np.random.default_rng(0)
    numbers = random.normal(size=(ROWS, 10))
    signal = numbers[:, 0] + numbers[:, 1] * numbers[:, 2] + 2 * random.normal(size=ROWS)
    holed = np.where(random.random(numbers.shape) < 0.1, np.nan, numbers)
    codes = np.digitize(numbers, [-1, -0.4, 0, 0.4, 1])
    words = np.array([f"level {code}" for code in range(6)], object)[codes]
    limit = {"max_leaf_nodes": LEAVES}
    yield "CART, numbers", gaintree.CARTClassifier(**limit), numbers, signal > 0
    yield "CART, levels", gaintree.CARTClassifier(**limit), words, signal > 0
    yield "CART, regression with gaps", gaintree.CARTRegressor(**limit), holed, signal
    related = holed + 0.7 * numbers[:, :1]
    yield "CART, surrogates", gaintree.CARTClassifier(missing="surrogate", **limit), related, signal > 0
    yield "ID3, levels", gaintree.ID3Classifier(**limit), words, signal > 0


def seconds(work, fresh):
    """The least time on the clock, and of CPU."""
    runs = []
    for _ in range(3):
        subject = fresh()
        start = time.perf_counter(), time.process_time()
        work(subject)
        runs.append((time.perf_counter() - start[0], time.process_time() - start[1]))
    return np.min(runs, axis=0)


def run(name, model, X, y, file, peer):
    """Prints a line a job, and returns whether text and rules kept to the limit."""
    model.fit(X, y).save(file)
    print(f"\n{name}: {model.get_n_leaves():,} leaves, depth {model.get_depth()}")
    limited = {
        "text": lambda tree: tree.to_text(),
        "numbered text": lambda tree: tree.to_text("numbered"),
        "rules": lambda tree: tree.rules().to_text(),
    }
    others = {
        "reasons, 10,000 rows": lambda tree: tree.why(X[:10_000]).lines(),
        "steps, top levels": lambda tree: tree.steps(X, y).to_text(),
        "simplified rules": lambda tree: tree.simplified_rules(X, y).to_text(),
    }
    within = True
    for job, work in (limited | others if "--all" in sys.argv else limited).items():
        clock, cpu = seconds(work, lambda: gaintree.load(file))
        tree = gaintree.load(file)
        peak = extra_peak_bytes(lambda: work(tree)) / 1e6  # noqa: B023
        against = f"{peer / clock:5.2f}x export_text" if job in limited else ""
        print(f"  {job:22}{clock:6.2f} s {cpu:6.2f} s CPU {peak:5.0f} MB  {against}")
        within &= job not in limited or clock < LIMIT
    return within


def main():
    jobs = list(workloads())
    peer = DecisionTreeClassifier(max_leaf_nodes=LEAVES).fit(*jobs[0][2:])
    peer_time = seconds(lambda tree: export_text(tree, max_depth=10**6, show_weights=True), lambda: peer)[0]
    print(f"scikit-learn's export_text, {peer.get_n_leaves():,} leaves: {peer_time:.2f} s")
    with tempfile.TemporaryDirectory() as folder:
        return all([run(*job, Path(folder, "model.json"), peer_time) for job in jobs])  # noqa: C419


if __name__ == "__main__":
    sys.exit(not main())
