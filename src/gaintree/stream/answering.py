"""Predicting and scoring chunk by chunk."""

import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np

from gaintree.data.dataset import Dataset
from gaintree.data.notes import note
from gaintree.errors import GaintreeNote
from gaintree.predict import answers
from gaintree.tree import Floats, Tree

if TYPE_CHECKING:
    import polars as pl

_COUNT = re.compile(r"(?<![\d,])(\d[\d,]*) rows?( has| have)?")
_MOST_DISTINCT_CELLS = 4_000_000
_COARSE_DIGITS = 3


@contextmanager
def notes_summed() -> Iterator[Callable[[], None]]:
    """Give each note once, at the end, with the chunks' counts of rows added up.

    Yields a function to call after each chunk.
    """
    texts: dict[str, str] = {}
    counts: dict[str, int] = defaultdict(int)
    others: list[warnings.WarningMessage] = []

    def end_chunk() -> None:
        others.extend(each for each in caught if each.category is not GaintreeNote)
        for text in dict.fromkeys(str(each.message) for each in caught if each.category is GaintreeNote):
            key = re.sub(r"(the first is )?row \d+", "", _COUNT.sub("", text, 1))
            texts.setdefault(key, text)
            counts[key] += int(found[1].replace(",", "")) if (found := _COUNT.search(text)) else 0
        caught.clear()

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", GaintreeNote)
        yield end_chunk
        end_chunk()
    for each in others:
        warnings.warn(each.message, stacklevel=1)
    for key, text in texts.items():
        total = rf"{counts[key]:,} rows{' have' * bool((found := _COUNT.search(text)) and found[2])}"
        note(_COUNT.sub(total, text, 1) if counts[key] > 1 else text)


def _weights(chunk: Dataset) -> Floats:
    return np.ones(chunk.n_rows) if chunk.weight is None else chunk.weight


def distinct_answers(tree: Tree, chunks: Iterable[Dataset]) -> tuple[int, Any, Floats, Floats, Any]:
    """The number of rows; and each distinct outcome's true class, weight, probabilities and predicted class.

    Rows that end in the same leaf with the same class score alike, so these few stand for the whole table.
    """
    import polars as pl

    def merged(frames: Sequence["pl.DataFrame"]) -> "pl.DataFrame":
        return pl.concat(frames).group_by(pl.exclude("weight"), maintain_order=True).sum()

    found: list[pl.DataFrame] = []
    n_rows, coarse = 0, False
    for chunk in chunks:
        shares, weight = answers(tree, chunk.columns, chunk.n_rows), _weights(chunk)
        frame = pl.DataFrame(shares, orient="row")
        frame = frame.with_columns(target=chunk.target, predicted=tree.decide(shares), weight=weight).filter(
            weight > 0
        )
        n_rows += frame.height
        found = [merged([*found, frame])]
        if coarse := coarse or found[0].height * found[0].width > _MOST_DISTINCT_CELLS:
            found = [merged([found[0].with_columns(pl.col("^column_.*$").round_sig_figs(_COARSE_DIGITS))])]
    if coarse:
        note(
            "Rows with missing values got so many different probabilities that the AUC and the log loss are "
            f"from probabilities rounded to {_COARSE_DIGITS} digits."
        )
    table = found[0]
    shares = table.drop("target", "predicted", "weight").to_numpy()
    return (
        n_rows,
        table["target"].to_numpy(),
        table["weight"].to_numpy(),
        shares,
        table["predicted"].to_numpy(),
    )
