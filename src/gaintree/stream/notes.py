"""The notes of many chunks, given as those of one table."""

import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from gaintree.data.notes import note
from gaintree.errors import GaintreeNote

_COUNT = re.compile(r"(?<![\d,])(\d[\d,]*) rows?( has| have)?")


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
