"""Tables for the tests of pictures and reports."""

from datetime import date, datetime, timedelta

import numpy as np
import polars as pl

AWKWARD_LEVELS = [
    "</script>",
    "<!--<script>",
    "Joe's",
    "C:\\new",
    "<img src=x onerror=alert(1)>",
    "{n} $& \x1b[1m",
]
AWKWARD_COLUMN = "R&D <2"


def awkward_table():
    """Text that would act if it were not escaped, as a column's name, its levels and the classes."""
    X = pl.DataFrame({AWKWARD_COLUMN: AWKWARD_LEVELS * 4, "</title>": [1.0] * 24})
    return X, pl.Series("<b>y</b>", ["</script>", "a&b", "</svg>"] * 8)


def mixed_table(n_rows=160, seed=0, regression=False, unseen=False):
    """Every kind of column, each with gaps, and a target that depends on them all."""
    random = np.random.default_rng(seed)
    hidden = random.normal(size=n_rows)

    def signal():
        return hidden + random.normal(size=n_rows)

    def gappy(values):
        return [None if random.random() < 0.15 else value for value in values]

    def levels(names):
        return gappy([names[int(np.clip(x + len(names) / 2, 0, len(names) - 1))] for x in signal()])

    sizes = ["S", "M", "L", "XL"]
    colours = ["青绿", "blue", "red", "WWW wide", "grey", "rare"] + ["new"] * unseen
    X = pl.DataFrame(
        {
            "amount": gappy(signal().round(2).tolist()),
            "colour": levels(list(random.permutation(colours)) if unseen else colours),
            "size": pl.Series(levels(sizes), dtype=pl.Enum(sizes)),
            "day": gappy([date(1970, 1, 9) + timedelta(days=int(9 * x)) for x in signal()]),
            "moment": gappy([datetime(2024, 5, 1) + timedelta(seconds=int(99 * x)) for x in signal()]),
            "member": gappy((signal() > 0).tolist()),
        }
    )
    target = (
        1000 * signal()
        if regression
        else np.array(["low", "middle", "high"])[np.digitize(signal(), [-0.6, 0.6])]
    )
    return X, pl.Series("outcome", target)


def wordy_table(n_rows=300, seed=0):
    """Long Chinese and Latin names, many levels and many classes."""
    random = np.random.default_rng(seed)
    names = [f"{'很长的地区名称' * (k % 3)}{'Wm_' * (k % 5)}{k}" for k in range(40)]
    place = random.integers(40, size=n_rows)
    X = pl.DataFrame(
        {
            "客户所在的地区以及最近一次登记的常住地址类型": [names[k] for k in place],
            "AN_UPPER_CASE_COLUMN_WITH_A_VERY_LONG_NAME": random.normal(size=n_rows) * 1e7,
        }
    )
    return X, pl.Series(
        "等级", [f"{'类别' * (k % 4)}phyllosticta-{k % 23}" for k in place + (X[:, 1].to_numpy() > 0)]
    )
