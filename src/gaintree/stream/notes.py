"""The notes of many chunks, given as those of one table."""

import re
import threading
import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from gaintree.data.notes import note
from gaintree.errors import GaintreeNote

_COUNT = re.compile(r"(?<![\d,])(\d[\d,]*) (row|repeat)s?( has| have)?")
_PLACE = re.compile(r"(the first is )?row \d+")

# `warnings` has one state for the whole process, so the threads that catch notes share one change to it.
_lock, _change = threading.Lock(), ExitStack()
_caught: dict[int, list[list[str]]] = {}  # by thread, the innermost last


def _divert_notes() -> None:
    show_other = warnings.showwarning

    def show(message: Warning | str, category: type[Warning], *rest: Any, **named: Any) -> None:
        if category is GaintreeNote and (own := _caught.get(threading.get_ident())):
            own[-1].append(str(message))
        else:
            show_other(message, category, *rest, **named)

    _change.enter_context(warnings.catch_warnings(action="always", category=GaintreeNote))
    warnings.showwarning = show


@contextmanager
def notes_caught() -> Iterator[list[str]]:
    """Put this thread's notes in a list instead of showing them."""
    thread, texts = threading.get_ident(), list[str]()
    with _lock:
        if not _caught:
            _divert_notes()
        _caught.setdefault(thread, []).append(texts)
    try:
        yield texts
    finally:
        with _lock:
            _caught[thread].pop()
            if not _caught[thread]:
                del _caught[thread]
            if not _caught:
                _change.close()


def tell_summed(chunks: Iterable[Iterable[str]]) -> None:
    """Give each of the chunks' notes once, with their counts of rows added up."""
    alike: dict[str, list[str]] = {}
    for texts in chunks:
        for text in dict.fromkeys(texts):
            alike.setdefault(_PLACE.sub("", _COUNT.sub("", text, 1)), []).append(text)
    for text, *others in alike.values():
        counts = [found for each in (text, *others) if (found := _COUNT.search(each))]
        if len(counts) > 1:
            total = sum(int(found[1].replace(",", "")) for found in counts)
            text = _COUNT.sub(rf"{total:,} \2s{' have' * bool(counts[0][3])}", text, 1)
            text = text.replace("(row ", "(the first is row ", 1)
        note(text)
