"""C4.5 beside Weka's J48 and C5.0, cp="cv" beside rpart, and what missing cells cost each algorithm.

Run `python benchmarks/classic.py`. The peers are programs: `java` with the jar named by GAINTREE_WEKA, and
`Rscript` (or GAINTREE_RSCRIPT) with the packages rpart and C50. A peer's time is its own clock around the
fit, so it leaves out start-up and reading; its memory is the whole process's. gaintree's time runs from the
user's array or frame of text to the fitted model, and its memory is what the fit adds. The exit status is 1
if a target is missed or a peer is absent. Targets are for the default size.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import polars as pl
import tables
from timing import best_time, extra_peak_bytes

from gaintree import C45Classifier, CARTClassifier, ID3Classifier

WEKA = os.environ.get("GAINTREE_WEKA", "/usr/share/java/weka.jar")
RSCRIPT = os.environ.get("GAINTREE_RSCRIPT", "Rscript")
TABLES = {"numeric": tables.numeric, "categorical": tables.categorical}
GAPS = 0.2

# The work that cp="cv" does, and no more: no surrogates and no runners-up.
SAME_WORK = "cp = 0, xval = 10, maxsurrogate = 0, maxcompete = 0"
CP_CASES = {
    "grown in full": ({}, f"minsplit = 2, minbucket = 1, {SAME_WORK}"),
    "rpart's leaf sizes": ({"min_samples_split": 20, "min_samples_leaf": 7}, SAME_WORK),
    "depth 8": ({"max_depth": 8}, f"minsplit = 2, minbucket = 1, maxdepth = 8, {SAME_WORK}"),
}
GAP_ALGORITHMS = {
    "CART": CARTClassifier,
    "CART, surrogates": partial(CARTClassifier, missing="surrogate"),
    "C4.5": C45Classifier,
    "ID3": ID3Classifier,
}
# With gaps: the most time, in fits of the complete table, and the most bytes a cell. ID3 grown in full
# spreads rows at every level of a deep tree, so its factor rises with the number of rows.
GAP_BOUNDS = {
    "numeric": {"CART": (2.5, 16), "CART, surrogates": (2.5, 16), "C4.5": (8, 32), "ID3": (200, 80)},
    "categorical": {"CART": (2.5, 16), "CART, surrogates": (2.5, 16), "C4.5": (12, 32), "ID3": (30, 80)},
}


class Run(NamedTuple):
    seconds: float
    leaves: int
    peak: int


class Absent(Exception):
    """A peer that is not installed, or that failed."""


def ours(make, X, y):
    model, times = make(), []
    peak = extra_peak_bytes(lambda: times.append(best_time(lambda: model.fit(X, y), most=1)))
    if times[0] < 5:
        times.append(best_time(lambda: make().fit(X, y), budget=2.0))
    return Run(min(times), model.get_n_leaves(), peak)


def run_program(*command):
    """A program's output and its peak memory."""
    if shutil.which(command[0]) is None:
        raise Absent(f"{command[0]} was not found")
    output, peak = None, 0
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        while output is None:
            # The resource usage that the system reports for a child includes this process's memory.
            if high := re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text()):
                peak = int(high[1]) * 1024
            with suppress(subprocess.TimeoutExpired):
                output = process.communicate(timeout=0.1)[0]
    if process.returncode:
        raise Absent(" ".join(output.split())[:200])
    return output, peak


def write_tables(folder, X, y):
    """The table as CSV for R and as ARFF for Weka."""
    table = pl.DataFrame(X).with_columns(y=pl.Series(y).cast(pl.String) + "c")
    table.write_csv(folder / "table.csv", null_value="?")
    lines = ["@relation generated"]
    for column in table:
        levels = None if column.dtype.is_numeric() else ",".join(column.drop_nulls().unique().sort())
        lines.append(f"@attribute {column.name} " + ("numeric" if levels is None else f"{{{levels}}}"))
    rows = table.write_csv(include_header=False, null_value="?")
    (folder / "table.arff").write_text("\n".join([*lines, "@data", rows]))


def j48(folder):
    command = "java", "-Xss64m", "-cp", WEKA, "weka.classifiers.trees.J48", "-no-cv", "-t"
    output, peak = run_program(*command, folder / "table.arff")
    seconds = re.search(r"Time taken to build model: ([\d.]+)", output)
    if seconds is None:
        raise Absent(" ".join(output.split())[:200])
    return Run(float(seconds[1]), int(re.search(r"Number of Leaves\s*:\s*(\d+)", output)[1]), peak)


def in_r(call, folder):
    output, peak = run_program(RSCRIPT, Path(__file__).with_suffix(".R"), folder / "table.csv", call)
    seconds, leaves = output.split()[-2:]
    return Run(float(seconds), int(leaves), peak)


def show(name, run, remark=""):
    print(
        f"  {name:<34}{run.seconds:9.3f} s{run.leaves:9,} leaves{run.peak / 2**20:7.0f} MB  {remark}",
        flush=True,
    )


def compare(name, peer, own, target=None):
    """Print a peer's run, and return whether gaintree is `target` times as fast."""
    try:
        run = peer()
    except Absent as reason:
        print(f"  {name:<34}not run: {reason}")
        return False
    ratio = run.seconds / own.seconds
    met = target is None or ratio >= target
    show(name, run, f"{ratio:.1f}x" + (f" (target {target}x{'' if met else ', MISSED'})" if target else ""))
    return met


def time_c45(rows, folder):
    for kind, target in (("numeric", 30), ("categorical", 5)):
        X, y = TABLES[kind](rows)
        write_tables(folder, X, y)
        print(f"C4.5 with pruning, {kind} columns")
        show("gaintree", own := ours(C45Classifier, X, y))
        yield compare("Weka J48", partial(j48, folder), own, target)
        yield compare("C5.0", partial(in_r, 'C5.0(d[names(d) != "y"], d$y)', folder), own, target)


def time_cp(rows, folder):
    X, y = tables.numeric(rows)
    write_tables(folder, X, y)
    for name, (parameters, options) in CP_CASES.items():
        print(f"CART pruned by 10-fold cross-validation, numeric columns, {name}")
        show('gaintree, cp="cv"', own := ours(partial(CARTClassifier, cp="cv", **parameters), X, y))
        yield compare("rpart", partial(in_r, f"rpart(y ~ ., d, {options})", folder), own, 10)
        if name == "rpart's leaf sizes":
            # Less work than ours: the default stops growing at cp = 0.01.
            yield compare("rpart, all defaults", partial(in_r, "rpart(y ~ ., d)", folder), own)


def time_gaps(rows, _):
    for kind, make_table in TABLES.items():
        print(f"{GAPS:.0%} of cells missing, {kind} columns")
        complete, gappy = make_table(rows), make_table(rows, gaps=GAPS)
        for name, make in GAP_ALGORITHMS.items():
            most_times, most_bytes = GAP_BOUNDS[kind][name]
            before, after = ours(make, *complete), ours(make, *gappy)
            times, size = after.seconds / before.seconds, after.peak / (rows * gappy[0].shape[1])
            met = times <= most_times and size <= most_bytes
            remark = (
                f"{times:.1f}x the time (bound {most_times}x), {size:.0f} bytes a cell (bound {most_bytes})"
            )
            show(name, after, remark + ("" if met else " MISSED"))
            yield met


def main():
    parts = {"c45": time_c45, "cp": time_cp, "gaps": time_gaps}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=200_000)
    parser.add_argument("--only", choices=parts, action="append")
    options = parser.parse_args()
    # Large enough to load or compile every kernel before the clock starts.
    for make in (C45Classifier, partial(CARTClassifier, cp="cv")):
        make().fit(*tables.numeric(50_000, gaps=0.01))
    print(f"{options.rows:,} rows x 20 columns, two classes")
    with tempfile.TemporaryDirectory() as folder:
        met = [each for part in options.only or parts for each in parts[part](options.rows, Path(folder))]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
