"""Reading and typing a CSV file with `read_table`, beside a bare `polars.read_csv`.

    python benchmarks/reading.py [--rows 1000000] [--budget 2]

Each reader runs in a process of its own, so that the peak memory is its own. The time is the best of
several, after the imports. Each table is also read at a tenth of the size, to show how the cost grows.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from timing import best_time, extra_peak_bytes

from gaintree import read_table

COLUMNS = 20
LEVELS = ["north", "south", "east", "west", "north-east", "not yet recorded"]
KINDS = {
    "decimals": ["decimal"],
    "whole numbers": ["whole"],
    "text": ["text"],
    "mixed": ["decimal", "whole", "text", "decimal with gaps", "decimal"],
}


def make_column(kind, rows, random):
    if kind == "whole":
        return pl.Series(random.integers(0, 10_000, rows))
    if kind == "text":
        return pl.Series(LEVELS).gather(random.integers(0, len(LEVELS), rows))
    values = random.normal(size=rows).round(6)
    if kind == "decimal with gaps":
        values[random.random(rows) < 0.1] = np.nan
    return pl.Series(values, nan_to_null=True)


def write_table(path, kinds, rows):
    random = np.random.default_rng(0)
    columns = {f"x{at}": make_column(kinds[at % len(kinds)], rows, random) for at in range(COLUMNS)}
    pl.DataFrame(columns).write_csv(path)


def measure_here(reader, path, budget):
    read = partial(read_table if reader == "gaintree" else pl.read_csv, path)
    megabytes = extra_peak_bytes(read) / 2**20
    print(json.dumps({"seconds": best_time(read, budget), "megabytes": megabytes}))


def measure(reader, path, budget):
    command = [sys.executable, __file__, "--budget", str(budget), "--only", reader, str(path)]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--budget", type=float, default=2, help="seconds spent on repeating each read")
    parser.add_argument("--only", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.only:
        measure_here(*options.only, options.budget)
        return
    print(f"{options.rows:,} rows x {COLUMNS} columns. The target is a time ratio of at most 2.\n")
    print("| Table | Polars | gaintree | Time ratio | Peak MB, Polars; gaintree | Growth from a tenth |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for name, kinds in KINDS.items():
            write_table(path, kinds, options.rows // 10)
            tenth = measure("gaintree", path, options.budget)
            write_table(path, kinds, options.rows)
            bare, ours = (measure(reader, path, options.budget) for reader in ("polars", "gaintree"))
            print(
                f"| {name} | {bare['seconds']:.3f} s | {ours['seconds']:.3f} s "
                f"| {ours['seconds'] / bare['seconds']:.2f} "
                f"| {bare['megabytes']:.0f}; {ours['megabytes']:.0f} "
                f"| time {ours['seconds'] / tenth['seconds']:.1f}x, "
                f"memory {ours['megabytes'] / tenth['megabytes']:.1f}x |",
                flush=True,
            )


if __name__ == "__main__":
    main()
