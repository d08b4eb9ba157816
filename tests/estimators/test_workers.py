"""The same tree from threads, from forked and spawned workers, and from a read-only install."""

import multiprocessing
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import gaintree

# Long enough for the compiled kernels and for the package's own threads.
PROGRAM = """
import hashlib
import numpy as np
import polars as pl
import gaintree

def fingerprint(n_jobs=None, n_rows=40_000):
    random = np.random.default_rng(0)
    X = {f"x{j}": np.where(random.random(n_rows) < 0.05, np.nan, random.random(n_rows)) for j in range(3)}
    X["colour"] = random.choice(np.array(["red", "green", "blue"], object), n_rows)
    y = (X["x0"] > X["x1"]) ^ (X["colour"] == "red") ^ (random.random(n_rows) < 0.1)
    X["shade"] = pl.Series(X["colour"][::-1].tolist())
    X["size"] = pl.Series(["S", None, "L", "S"] * (n_rows // 4), dtype=pl.Enum(["S", "L"]))
    X["count"] = pl.Series([1, 2, 3, None] * (n_rows // 4))
    digest = hashlib.sha256()
    for estimator in gaintree.C45Classifier, gaintree.CARTRegressor:
        model = estimator(max_depth=7, n_jobs=n_jobs).fit(X, y * 1)
        digest.update(model.to_text().encode() + model.predict(X).tobytes())
    return digest.hexdigest()
"""


def run(tmp_path, main, **options):
    script = tmp_path / "program.py"
    script.write_text(f"{PROGRAM}\nif __name__ == '__main__':\n    {main}\n")
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


@pytest.fixture(scope="module")
def fingerprint():
    namespace = {}
    exec(PROGRAM, namespace)
    return namespace["fingerprint"]


def test_threads(fingerprint):
    with ThreadPoolExecutor(4) as threads:
        assert set(threads.map(fingerprint, [None, None, 2, 1])) == {fingerprint(1)}


@pytest.mark.parametrize("method", sorted({"fork", "spawn"} & set(multiprocessing.get_all_start_methods())))
def test_workers_started_after_a_fit(fingerprint, method, tmp_path):
    expected = fingerprint(1)
    main = f"""import multiprocessing
    pl.Series([1, None]).fill_null(0)  # starts Polars' threads, which a fork leaves behind
    first = fingerprint()
    with multiprocessing.get_context({method!r}).Pool(2) as workers:
        print(first, *workers.map_async(fingerprint, [None, None]).get(200))"""
    assert run(tmp_path, main) == [expected] * 3


def test_an_install_where_no_cache_can_be_written(fingerprint, tmp_path):
    package = tmp_path / "site" / "gaintree"
    shutil.copytree(Path(gaintree.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    # A file where each cache folder would be stops the superuser too, whom permissions do not.
    for module in package.rglob("__init__.py"):
        (module.parent / "__pycache__").touch()
    blocked = str(package / "__pycache__" / "cache")
    places = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR", "LOCALAPPDATA"], blocked)
    environment = {**os.environ, **places, "PYTHONPATH": str(package.parent), "GAINTREE_JIT": "never"}
    before = set(package.rglob("*"))
    # Compiling the kernel that predicts meets the same missing cache as the grower's would, and is quicker.
    main = """import os
    print(gaintree.__file__, fingerprint(None, 500))
    model = gaintree.ID3Classifier().fit([[0], [1]], ["a", "b"])
    os.environ["GAINTREE_JIT"] = "always"
    print(*model.predict([[1]]))"""
    found = run(tmp_path, main, env=environment)
    assert found == [str(package / "__init__.py"), fingerprint(1, 500), "b"]
    assert set(package.rglob("*")) == before
