"""Checks on the arguments that several views take."""

from numbers import Integral

from gaintree.errors import GaintreeError


def check_counts(**counts: int | None) -> None:
    """Refuse a depth or the like that is given and is not a whole number of 1 or more."""
    for name, value in counts.items():
        if value is not None and not (isinstance(value, Integral) and value >= 1):
            raise GaintreeError(f"{name} must be a whole number of 1 or more, not {value!r}.")
