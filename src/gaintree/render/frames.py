"""Columns of results as the user's kind of data frame."""

from typing import Any

import narwhals as nw

from gaintree.errors import GaintreeError

_BACKENDS = ("polars", "pandas", "pyarrow")


def as_frame(columns: dict[str, list[Any]], backend: Any) -> Any:
    if backend not in _BACKENDS:
        raise GaintreeError(
            f"There is no data frame backend {backend!r}. Use one of: {', '.join(_BACKENDS)}."
        )
    return nw.from_dict(columns, backend=backend).to_native()
