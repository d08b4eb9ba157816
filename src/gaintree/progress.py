"""Reports from long work to whoever is listening. The library itself draws nothing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

# Called with what is being done, how much is done, and the total if it is known.
Listener = Callable[[str, float, float | None], None]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def listening(listener: Listener | None) -> Iterator[None]:
    """Send this thread's reports to `listener`; None silences the inner steps of a larger job."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def report(doing: str, done: float, total: float | None) -> None:
    listener = _listener.get()
    if listener is not None:
        listener(doing, done, total)


def is_heard() -> bool:
    """Whether a report would reach anyone, for callers to whom making one costs time."""
    return _listener.get() is not None
