"""Fit, predict and start-up times beside the peers, in one run.

    python benchmarks/speed.py                      everything
    python benchmarks/speed.py fit --only 200,000   one part, and the shapes whose name holds a text

It needs the `benchmark` extra, Linux, and a machine that is doing nothing else.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import peers
import polars as pl
import tables
from shapes import SHAPES
from timing import best_time, extra_peak_bytes

SCRIPT = """
import sys, pandas, sklearn.tree as trees
table = pandas.read_csv(sys.argv[1])
print(trees.export_text(trees.DecisionTreeClassifier(max_depth=8).fit(table.iloc[:, :-1], table.iloc[:, -1])))
"""


def heading(*names):
    print("\n| " + " | ".join(names) + " |\n" + "|---" * len(names) + "|")


def line(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def ms(seconds):
    return f"{seconds * 1000:,.0f}" if seconds >= 0.1 else f"{seconds * 1000:.3g}"


def ratio(value, target):
    return f"{value:.1f}x" + ("" if value >= target else f" (**under {target}x**)")


def fit(only):
    heading("Table", "Depth", "gaintree, ms", "Over scikit-learn", "Fastest peer", "Over it", "Bytes a cell")
    for shape in SHAPES:
        if only and not any(text in shape.name for text in only):
            continue
        X, y, weights = (*shape.make(), None)[:3]
        for depth in shape.depths:

            def run(learner, job=(X, y, weights, depth, y.dtype.kind == "f")):
                return lambda: learner(*job)

            time.sleep(0.2)  # the peers' threads spin for a while after their work
            ours, times = best_time(run(peers.gaintree), 0.6), {}
            memory = extra_peak_bytes(run(peers.gaintree)) / np.prod(X.shape)
            for name, peer in peers.PEERS.items():
                try:
                    times[name] = best_time(run(peer), 0.6)
                except peers.Unsupported:
                    continue
            fastest = min(times, key=times.get)
            line(
                shape.name,
                str(depth or "full"),
                ms(ours),
                ratio(times["scikit-learn"] / ours, shape.over_sklearn),
                fastest,
                ratio(times[fastest] / ours, shape.over_fastest),
                f"{memory:.0f}" if len(y) >= 10_000 else "",
            )


def predict(_):
    heading("Input", "Depth", "Call", "gaintree, ms", "Over scikit-learn")
    X, y = tables.numeric(100_000)
    new, _ = tables.numeric(200_000, seed=1)
    text, text_y = tables.categorical(300_000)
    text = text.to_pandas().astype("category")
    inputs = {
        "NumPy": (X, y, new),
        "NumPy float32": (X.astype(np.float32), y, new.astype(np.float32)),
        "pandas": (pl.DataFrame(X).to_pandas(), y, pl.DataFrame(new).to_pandas()),
        "Polars": (pl.DataFrame(X), y, pl.DataFrame(new)),
        "pandas category": (text[:100_000], text_y[:100_000], text[100_000:]),
    }
    for name, (train, target, rows) in inputs.items():
        for depth in (8, None):
            ours, theirs = (
                each(train, target, None, depth, False) for each in (peers.gaintree, peers.scikit_learn)
            )
            calls = [("predict", rows, 3), ("predict_proba", rows, 3), ("predict", rows[:1], 1)]
            for method, given, goal in calls:
                own, other = (
                    best_time(lambda call=getattr(model, method), given=given: call(given), 0.4)  # noqa: B008
                    for model in (ours, theirs)
                )
                label = f"{method}, {len(given):,} row{'s' * (len(given) > 1)}"
                line(name, str(depth or "full"), label, ms(own), ratio(other / own, goal))


def command_line(_):
    heading("Whole process", "gaintree, ms", "Beside", "Its ms", "Over it")
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONDONTWRITEBYTECODE"}
    program = str(Path(sys.executable).with_name("gaintree"))

    def seconds(*command, **changes):
        return best_time(
            lambda: subprocess.run(command, env=environment | changes, capture_output=True, check=True), 3
        )

    with tempfile.TemporaryDirectory() as folder:
        big, small = Path(folder, "big.csv"), Path(folder, "small.csv")
        for path, rows in ((big, 1_000_000), (small, 17)):
            X, y = tables.numeric(rows, 20 if rows > 17 else 6)
            pl.DataFrame(X).with_columns(y=y).write_csv(path, float_precision=6)
        line("`gaintree --help`", ms(seconds(program, "--help")), "", "", "")
        ours, theirs = seconds(program, "fit", small), seconds(sys.executable, "-c", "import sklearn.tree")
        line(
            "`gaintree fit`, 17 rows", ms(ours), "`import sklearn.tree`", ms(theirs), ratio(theirs / ours, 1)
        )
        fit_big = program, "fit", big, "--algorithm", "cart", "--max-depth", "8"
        ours, theirs = seconds(*fit_big), seconds(sys.executable, "-c", SCRIPT, big)
        script = "pandas and scikit-learn"
        line(
            "`gaintree fit`, 1,000,000 x 20, depth 8", ms(ours), script, ms(theirs), ratio(theirs / ours, 10)
        )
        first = seconds(*fit_big, NUMBA_CACHE_DIR=str(Path(folder, "empty")))
        line("The same, with the one-time compilation", ms(first), "", "", "")


def main():
    parts = {"fit": fit, "predict": predict, "cli": command_line}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="|".join(parts))
    parser.add_argument("--only", action="append")
    arguments = parser.parse_args()
    # Loads every library, and compiles the engine if that has not been done.
    for learner in (peers.gaintree, *peers.PEERS.values()):
        learner(*tables.numeric(50_000), None, 8, False)
    for part in arguments.parts or parts:
        parts[part](arguments.only)


if __name__ == "__main__":
    main()
