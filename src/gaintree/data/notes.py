"""Notes to the user, shown at the user's own line."""

import sys
import warnings

from gaintree.errors import GaintreeNote


def note(text: str) -> None:
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("gaintree."):
        frame, level = frame.f_back, level + 1
    warnings.warn(text, GaintreeNote, stacklevel=level)
