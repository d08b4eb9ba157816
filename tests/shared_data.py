"""Reference tables and peers' answers, which are kept outside the project."""

import json
import os
from pathlib import Path

import pytest


def shared_path(*parts):
    """A path under GAINTREE_SHARED. The calling test is skipped when that is not set."""
    root = os.environ.get("GAINTREE_SHARED")
    if not root:
        pytest.skip("set GAINTREE_SHARED to the folder of reference data", allow_module_level=True)
    return Path(root, *parts)


def reference_json(*parts):
    return json.loads(shared_path("reference", *parts).read_text(encoding="utf-8"))


def reference_table(name, peer_order=False):
    """X as a Polars frame and y as a series. `peer_order` declares levels as the peers saw them."""
    import polars as pl

    about = reference_json("datasets.json")[name]
    table = pl.read_csv(shared_path("reference", about["file"]), infer_schema=False)
    types = {
        column: pl.Float64 if levels == "numeric" else pl.Enum(levels) if peer_order else pl.String
        for column, levels in about["columns"].items()
    }
    table = table.select(pl.col(column).cast(dtype) for column, dtype in types.items())
    target = table[about["target"]]
    return table.drop(target.name), target if target.dtype.is_numeric() else target.cast(pl.String)
