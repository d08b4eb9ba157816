"""Generated tables: a non-linear signal in the first few columns, the rest noise."""

import numpy as np


def _target(rng, signal, classes):
    """Equal-sized classes with 5% of the labels redrawn wrong, or a noisy number if `classes` is 0."""
    if not classes:
        return signal + rng.normal(scale=0.3 * signal.std(), size=len(signal))
    y = np.searchsorted(np.quantile(signal, np.arange(1, classes) / classes), signal)
    noisy = rng.random(len(y)) < 0.05
    y[noisy] = (y[noisy] + rng.integers(1, classes, noisy.sum())) % classes
    return y


def _signal(x):
    return x[:, 0] + 0.8 * x[:, 1] * x[:, 2] + np.sin(2 * x[:, 3]) + 0.5 * np.abs(x[:, 4])


def numeric(rows, columns=20, classes=2, gaps=0.0, seed=0):
    """Normal float64 columns in C order, with the share `gaps` of the cells NaN."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns))
    y = _target(rng, _signal(X), classes)
    if gaps:
        X[rng.random(X.shape) < gaps] = np.nan
    return X, y


def codes(rows, columns=20, classes=2, levels=6, seed=0):
    """Integer columns from 0 to `levels` - 1, whose order means nothing."""
    rng = np.random.default_rng(seed)
    X = rng.integers(levels, size=(rows, columns))
    effects = rng.normal(size=(levels, 5))
    return X, _target(rng, _signal(np.take_along_axis(effects, X[:, :5], axis=0)), classes)


def categorical(rows, columns=20, classes=2, levels=6, gaps=0.0, seed=0):
    """`codes` as a Polars frame of text."""
    import polars as pl

    X, y = codes(rows, columns, classes, levels, seed)
    names = pl.Series([f"level{code}" for code in range(levels)] + [None])
    X[np.random.default_rng(seed + 1).random(X.shape) < gaps] = levels
    return pl.DataFrame({f"c{j}": names.gather(X[:, j]) for j in range(columns)}), y
