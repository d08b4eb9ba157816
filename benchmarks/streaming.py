"""Tables larger than memory: peak memory and linear time under a limit, and speed beside Spark MLlib.

    python benchmarks/streaming.py FOLDER [--rows 50000000] [--only memory|spark|traffic]

The tables are written to FOLDER as Parquet, 160 bytes a row, and are used again when they are there. Every
contender runs in processes of its own on the same cores, from the files to a fitted tree. Needs Linux, and
for Spark pyspark and Java.
"""

import argparse
import json
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import time
from glob import glob
from pathlib import Path

import numpy as np
import polars as pl
import tables

COLUMNS, DEPTH, LIMIT, LIMIT_BYTES = 20, 8, "1GB", 10**9
FILES_IN_A_TENTH, TEST_ROWS = 10, 500_000
CORES = len(os.sched_getaffinity(0))


def write_part(path, rows, seed):
    if not path.exists():
        X, y = tables.numeric(rows, COLUMNS, seed=seed)
        frame = pl.DataFrame(X, [f"x{j}" for j in range(COLUMNS)]).with_columns(y=y)
        path.parent.mkdir(parents=True, exist_ok=True)
        frame.write_parquet(draft := path.with_suffix(".draft"), compression="snappy")
        draft.rename(path)


def table_of(folder, rows, tenths):
    """The pattern of the first tenth of the table, or of all ten."""
    home = folder / f"rows-{rows}"
    for part in range(tenths * FILES_IN_A_TENTH):
        path = home / f"tenth-{part // FILES_IN_A_TENTH}" / f"part-{part:03}.parquet"
        write_part(path, rows // 10 // FILES_IN_A_TENTH, seed=part + 1)
    return str(home / ("tenth-0" if tenths == 1 else "tenth-*") / "*.parquet")


def fit_command(pattern, model, *options):
    return ["fit", pattern, "-a", "cart", "--max-depth", str(DEPTH), "-o", str(model), *options]


def run_command(arguments):
    """The seconds and the peak resident bytes of a whole `gaintree` process."""
    start = time.perf_counter()
    with tempfile.TemporaryFile() as errors:
        command = [sys.executable, "-m", "gaintree", *arguments]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            errors.seek(0)
            sys.exit(errors.read().decode())
    return time.perf_counter() - start, usage.ru_maxrss * 1024


def in_child(task, *arguments):
    """Run one of this file's tasks in a fresh process. The answer is its last line of output."""
    command = [sys.executable, __file__, "--task", json.dumps([task, *map(str, arguments)])]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(done.stderr)
    return json.loads(done.stdout.splitlines()[-1])


def timed(fit, repeats):
    """The last model and each run's seconds. The first run includes warming up."""
    seconds = []
    for _ in range(int(repeats)):
        start = time.perf_counter()
        model = fit()
        seconds.append(time.perf_counter() - start)
    return model, seconds


def gaintree_task(path, pattern, test, repeats):
    began = time.perf_counter()
    import gaintree

    estimator = gaintree.CARTClassifier(max_depth=DEPTH)
    if path == "stream":
        startup = time.perf_counter() - began
        model, seconds = timed(
            lambda: estimator.fit(pl.scan_parquet(pattern), "y", memory_limit=LIMIT), repeats
        )
    else:
        import dask.dataframe as dd
        from distributed import Client

        from gaintree.stream.runners.cluster import local_cluster

        with (
            tempfile.TemporaryDirectory() as scratch,
            local_cluster(CORES, 4 * 10**9, scratch) as cluster,
            Client(cluster),
        ):
            startup = time.perf_counter() - began
            model, seconds = timed(lambda: estimator.fit(dd.read_parquet(pattern), "y"), repeats)
    return startup, seconds, model.score(pl.read_parquet(test), "y")


def spark_task(pattern, test, repeats):
    began = time.perf_counter()
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    from pyspark.ml.classification import DecisionTreeClassifier
    from pyspark.ml.feature import VectorAssembler
    from pyspark.sql import SparkSession

    with tempfile.TemporaryDirectory() as scratch:
        settings = {
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.driver.memory": "8g",
            "spark.ui.enabled": "false",
            "spark.local.dir": scratch,
        }
        spark = SparkSession.builder.master(f"local[{CORES}]").config(map=settings).getOrCreate()
        startup = time.perf_counter() - began
        vectors = VectorAssembler(inputCols=[f"x{j}" for j in range(COLUMNS)], outputCol="features")
        learner = DecisionTreeClassifier(labelCol="y", maxDepth=DEPTH, seed=0)
        model, seconds = timed(
            lambda: learner.fit(vectors.transform(spark.read.parquet(*sorted(glob(pattern))))), repeats
        )
        answered = model.transform(vectors.transform(spark.read.parquet(test)))
        accuracy = answered.selectExpr("avg(int(prediction = y))").first()[0]
        spark.stop()
    return startup, seconds, accuracy


def traffic_task(pattern):
    """For each level, its passes and the bytes that one chunk sends back in them."""
    import gaintree
    from gaintree import progress
    from gaintree.stream.runners.local import LocalRunner

    levels, sent, plain_total = {}, [], LocalRunner.total

    def measured_total(runner, work, merge, inputs, shared, tick):
        def measured(*arguments):
            result = work(*arguments)
            sizes.append(len(pickle.dumps(result, 5)))
            return result

        sizes = []
        sent.append((len(pickle.dumps(shared, 5)), sizes))
        return plain_total(runner, measured, merge, inputs, shared, tick)

    def listen(doing, *_):
        if doing.startswith("Level"):
            levels.setdefault(doing.partition(",")[0], {})[len(sent)] = sent[-1]

    LocalRunner.total = measured_total
    with progress.listening(listen):
        gaintree.CARTClassifier(max_depth=DEPTH).fit(pl.scan_parquet(pattern), "y", memory_limit=LIMIT)
    return [
        (
            level,
            len(passes),
            sum(out for out, _ in passes.values()),
            sum(np.mean(back) for _, back in passes.values()),
        )
        for level, passes in levels.items()
    ]


def memory(folder, rows, scratch):
    print(f"\ngaintree fit --memory-limit {LIMIT}, depth {DEPTH}, {COLUMNS} columns: the whole process")
    seconds = []
    for tenths in (1, 10):
        command = fit_command(table_of(folder, rows, tenths), scratch / "model.json", "--memory-limit", LIMIT)
        runs = [run_command(command) for _ in range(3 if tenths == 1 else 2)]
        seconds.append(min(took for took, _ in runs))
        peak = max(peak for _, peak in runs)
        verdict = ", under the limit" if peak < LIMIT_BYTES else ", OVER the limit"
        print(f"{rows * tenths // 10:>12,} rows {seconds[-1]:8.1f} s   peak {peak / 1e6:5.0f} MB{verdict}")
    print(f"Ten times the rows took {seconds[1] / seconds[0]:.1f} times as long.")


def beside_spark(folder, rows, repeats):
    pattern, test = table_of(folder, rows, 1), folder / "test.parquet"
    write_part(test, TEST_ROWS, seed=0)
    print(
        f"\n{rows // 10:,} x {COLUMNS} rows, depth {DEPTH}, {CORES} cores; seconds, and times Spark's speed"
    )
    print(f"{'':<20}{'start-up':>9}{'first fit':>17}{'best fit':>17}{'test accuracy':>15}")
    results = {
        "Spark MLlib": in_child("spark_task", pattern, test, repeats),
        "gaintree, streamed": in_child("gaintree_task", "stream", pattern, test, repeats),
        "gaintree on Dask": in_child("gaintree_task", "dask", pattern, test, repeats),
    }
    spark = results["Spark MLlib"][1]
    for name, (startup, seconds, accuracy) in results.items():
        first, best = (
            f"{pick(seconds):9.2f} {pick(spark) / pick(seconds):6.1f}x" for pick in (lambda s: s[0], min)
        )
        print(f"{name:<20}{startup:9.2f}{first}{best}{accuracy:15.4f}")


def traffic(folder, rows):
    print(f"\nPasses and kilobytes at each level, on {rows // 10:,} rows")
    print(f"{'':<10}{'passes':>7}{'to a worker':>13}{'from a chunk':>14}")
    for level, passes, out, back in in_child("traffic_task", table_of(folder, rows, 1)):
        print(f"{level:<10}{passes:7}{out / 1e3:13,.0f}{back / 1e3:14,.0f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, nargs="?", help="where the generated tables are kept")
    parser.add_argument("--rows", type=int, default=50_000_000, help="Spark gets a tenth of them")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", choices=["files", "memory", "spark", "traffic"])
    parser.add_argument("--task", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.task:
        task, *arguments = json.loads(given.task)
        print(json.dumps(globals()[task](*arguments)))
        return
    if given.folder is None:
        parser.error("give the folder for the tables")
    if given.only == "files":
        table_of(given.folder, given.rows, 10)
        return
    with tempfile.TemporaryDirectory() as scratch:
        # Fills the cache of compiled code, which is done once for an installation.
        warm_up = table_of(given.folder, 2_000_000, 1)
        run_command(fit_command(warm_up, Path(scratch, "model.json"), "--memory-limit", "100MB"))
        if given.only in (None, "memory"):
            memory(given.folder, given.rows, Path(scratch))
    if given.only in (None, "spark"):
        if shutil.which("java") is None:
            sys.exit("Spark needs Java.")
        beside_spark(given.folder, given.rows, given.repeats)
    if given.only in (None, "traffic"):
        traffic(given.folder, given.rows)


if __name__ == "__main__":
    main()
